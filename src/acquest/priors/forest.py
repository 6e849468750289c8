"""Bayesian trees that predict the rate at which similar scopes are constrained.

Each leaf has an unknown rate, with much prior mass near 0 and 1, as real rules have few exceptions.
Trees are sampled split by split from the posterior, so they disagree where the answers are
inconclusive, and their mean is calibrated.
"""

import math

import numpy as np

from acquest.arrays import FloatArray
from acquest.compiled import compile_kernel
from acquest.priors.features import Bitset

RATES = np.array([1e-8, *(1 / (1 + np.exp(-np.linspace(-8.5, 5.0, 28)))), 1 - 1e-5])
_INTERIOR_WEIGHTS = (RATES * (1 - RATES))[1:-1] ** 0.35
_LOG_PRIOR = np.log([0.45, *(0.35 * _INTERIOR_WEIGHTS / _INTERIOR_WEIGHTS.sum()), 0.2])
_MAX_DEPTH = 10
_SPLIT_ODDS = 0.7


class BayesianForest:
    """`classes` has shape (classes, words): the scopes in each evidence class.

    `likelihood` has shape (classes, rates): the log-likelihood of each class at each rate. The last
    `kind_count` classes are constrained scopes by kind of constraint, which a split may also
    separate.
    """

    def __init__(
        self,
        features: Bitset,
        weights: FloatArray,
        classes: Bitset,
        likelihood: FloatArray,
        kind_count: int,
    ) -> None:
        self._features, self._classes = features, classes
        self._likelihood, self._kind_count = likelihood, kind_count
        self._log_weights = np.log(weights * _SPLIT_ODDS / max(weights.sum(), 1e-9))
        self._nodes: dict[bytes, tuple[FloatArray, float]] = {}

    def sample_tree(
        self, all_scopes: Bitset, rng: np.random.Generator
    ) -> list[tuple[Bitset, float]]:
        """Sample one tree, and return the scopes and the mean rate of each leaf."""
        leaves = []
        stack = [(all_scopes, 0)]
        while stack:
            node, depth = stack.pop()
            cumulative_weights, rate = self._get_split_weights(node)
            feature = int(cumulative_weights.searchsorted(rng.random() * cumulative_weights[-1]))
            if feature == len(self._features) or depth == _MAX_DEPTH:
                leaves.append((node, rate))
            else:
                split = self._features[feature]
                stack += [(node & split, depth + 1), (node & ~split, depth + 1)]
        return leaves

    def _get_split_weights(self, node: Bitset) -> tuple[FloatArray, float]:
        """Return the cumulative weights of each split and then of no split, and the leaf rate."""
        key = node.tobytes()
        if key not in self._nodes:
            self._nodes[key] = _score_splits(
                node,
                self._features,
                self._log_weights,
                self._classes,
                self._likelihood,
                self._kind_count,
            )
        return self._nodes[key]


@compile_kernel
def _score_splits(
    node: Bitset,
    features: Bitset,
    log_weights: FloatArray,
    classes: Bitset,
    likelihood: FloatArray,
    kind_count: int,
) -> tuple[FloatArray, float]:
    counts = _count_intersections(features, classes, node)
    total, outside = counts[-1], np.empty(len(classes))
    posterior = np.empty(len(RATES))
    scores = np.full(len(counts), -np.inf)
    has_evidence = False
    for column in range(len(classes)):
        has_evidence |= total[column] > 0
    for feature in range(len(features) if has_evidence else 0):
        if 0 < counts[feature, -1] < total[-1]:
            for column in range(len(classes)):
                outside[column] = total[column] - counts[feature, column]
            scores[feature] = (
                log_weights[feature]
                + _compute_evidence(counts[feature], likelihood, kind_count, posterior)
                + _compute_evidence(outside, likelihood, kind_count, posterior)
            )
    scores[-1] = _compute_evidence(total, likelihood, kind_count, posterior)
    peak, cumulative_weight, rate = -np.inf, 0.0, 0.0
    for score in scores:
        peak = max(peak, score)
    for feature in range(len(scores)):
        cumulative_weight += math.exp(scores[feature] - peak)
        scores[feature] = cumulative_weight
    for index in range(len(RATES)):
        rate += posterior[index] * RATES[index]
    return scores, rate


@compile_kernel
def _compute_evidence(
    counts: FloatArray, likelihood: FloatArray, kind_count: int, posterior: FloatArray
) -> float:
    """Return the log evidence of a leaf with `counts` by class, and fill its `posterior` by rate.

    The evidence of the kinds is approximated by their entropy, and a penalty per kind.
    """
    class_count, peak, total = len(likelihood), -np.inf, 0.0
    for index in range(len(RATES)):
        posterior[index] = _LOG_PRIOR[index]
    for column in range(class_count):
        for index in range(len(RATES) if counts[column] else 0):
            posterior[index] += counts[column] * likelihood[column, index]
    for value in posterior:
        peak = max(peak, value)
    for index in range(len(RATES)):
        is_negligible = posterior[index] < peak - 25
        posterior[index] = 0.0 if is_negligible else math.exp(posterior[index] - peak)
        total += posterior[index]
    for index in range(len(RATES)):
        posterior[index] *= 1 / total
    evidence, constrained_count, present_count = peak + math.log(total), 0.0, 0
    for count in counts[class_count - kind_count : class_count if kind_count > 1 else 0]:
        if count:
            evidence += count * math.log(count) - 0.7
            constrained_count, present_count = constrained_count + count, present_count + 1
    if present_count:
        evidence -= (constrained_count + (present_count - 1) / 2) * math.log(constrained_count)
    return evidence


@compile_kernel
def _count_intersections(features: Bitset, classes: Bitset, node: Bitset) -> FloatArray:
    """Count the scopes of `node` by feature and class. The last row and column hold the totals."""
    counts = np.zeros((len(features) + 1, len(classes) + 1))
    words, members = np.empty(len(node), np.int64), np.empty_like(node)
    for column in range(len(classes) + 1):
        used = 0
        for word in range(len(node)):
            members[used] = (
                node[word] & classes[column, word] if column < len(classes) else node[word]
            )
            if members[used]:
                counts[-1, column] += _count_set_bits(members[used])
                words[used] = word
                used += 1
        for feature in range(len(features)):
            total = 0
            for index in range(used):
                total += _count_set_bits(features[feature, words[index]] & members[index])
            counts[feature, column] = total
    return counts


@compile_kernel
def _count_set_bits(word: np.uint64) -> int:
    count = 0
    while word:  # The compiler turns this loop into one instruction.
        word &= word - np.uint64(1)
        count += 1
    return count
