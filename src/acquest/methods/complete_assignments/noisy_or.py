"""The probability that each case is forbidden, when a negative example covers many unknown cases.

A case is forbidden by a constraint on its own scope, or by a *latent rule*: one candidate on all
scopes that have some feature. Each negative example is a noisy OR of those causes, and belief
propagation apportions the evidence. A latent rule gains evidence from the initial positive
examples, which were not chosen to fit it.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.priors.features import Bitset, compute_scope_features, pack_bits, unpack_bits
from acquest.version_space.bias_arrays import ALLOWED, FORBIDDEN, UNKNOWN, StatusArray
from acquest.version_space.bias_index import BiasIndex
from acquest.version_space.version_space import VersionSpace

_MAX_LATENT_RULE_COUNT = 40  # Per relation table.
_MAX_INITIAL_LOG_ODDS = 3.0  # The most log odds that initial examples give a latent rule.
_FORBIDDEN_WEIGHT = 12.0  # The log odds that a forbidden case gives to each of its rejecters.


class LatentRule(NamedTuple):
    cases: IntArray
    log_odds: float


class _TableModel:
    """The scopes of one relation table. Each has one of the candidates, or none."""

    def __init__(self, bias_index: BiasIndex, scopes: IntArray, start: StatusArray) -> None:
        table = bias_index.get_relation_table(scopes[0])
        self.case_matrix = bias_index.get_case_matrix(scopes)
        self._scope_variables = bias_index.arrays.scope_variables[scopes, : table.arity].T.astype(
            np.int64
        )
        self._violations = table.violation_matrix.astype(np.float32)
        self._satisfaction_rates = np.maximum(
            1 - table.violation_matrix @ table.case_frequencies, 1e-3
        )
        self._possible = self._find_live_candidates(start)
        self._shares = (
            self._satisfaction_rates**3 / (self._satisfaction_rates**3).sum()
        )  # Loose ones are more common.
        self._odds = 0.2 * self._shares / len(bias_index.arrays.table_by_scope)
        self._sets, self._set_priors = _build_feature_sets(
            *compute_scope_features(bias_index.vocabulary, self._scope_variables), len(scopes)
        )

    def _find_live_candidates(self, status: StatusArray) -> np.typing.NDArray[np.bool_]:
        return (status[self.case_matrix] == ALLOWED).astype(np.float32) @ self._violations.T == 0

    def predict_probabilities(self, status: StatusArray, evidence: FloatArray) -> FloatArray:
        """Return probabilities of shape (scopes, cases), and re-estimate the candidates' odds.

        `evidence` holds each case's log odds from the negative examples.
        """
        weights = (
            np.exp(np.minimum(evidence[self.case_matrix] @ self._violations.T, 60)) * self._odds
        )
        weights *= self._find_live_candidates(status)
        weights /= 1 + weights.sum(axis=1, keepdims=True)
        expected = self._possible * self._odds
        expected = (expected / (1 + expected.sum(axis=1, keepdims=True))).sum(axis=0)
        found = weights.sum(axis=0)
        growth = (found.sum() + 0.1) / (expected.sum() + 0.1)
        mix = (found + 3 * self._shares) / (expected * growth + 3 * self._shares)
        self._odds = np.clip(self._odds * growth * mix, 1e-9, 10)
        probabilities = weights @ self._violations
        # A scope that has one constraint may have a second.
        return probabilities + 0.02 * (1 - probabilities) * weights.sum(axis=1, keepdims=True)

    def find_latent_rules(self, status: StatusArray, example_count: int) -> list[LatentRule]:
        """Return the latent rules that no positive example violates, best first.

        Each scope is evidence for one rule only.
        """
        count, sets = len(self.case_matrix), self._sets
        eliminated = [pack_bits(column) for column in ~self._find_live_candidates(status).T]
        candidates, rows = np.argwhere([~(sets & bits).any(axis=1) for bits in eliminated]).T
        priors = self._set_priors[rows] + np.log(self._shares[candidates])
        evidence_per_scope = -example_count * np.log(self._satisfaction_rates[candidates])
        unclaimed = sets[rows]
        found = []
        for _ in range(min(len(rows), _MAX_LATENT_RULE_COUNT)):
            scores = priors + evidence_per_scope * np.bitwise_count(unclaimed).sum(axis=1)
            best = int(scores.argmax())
            rejected = self._violations[candidates[best]] > 0
            cases = self.case_matrix[unpack_bits(sets[rows[best]], count)][:, rejected].ravel()
            found.append(LatentRule(cases, min(float(scores[best]), _MAX_INITIAL_LOG_ODDS)))
            overlapping = self._violations[candidates] @ rejected > 0
            unclaimed[overlapping] &= ~sets[rows[best]] if scores[best] > 0 else ~np.uint64(0)
            priors[best] = -np.inf
        return found


def _build_feature_sets(
    features: Bitset, weights: FloatArray, count: int
) -> tuple[Bitset, FloatArray]:
    """Return scope sets and log priors: all scopes, each feature or its negation, and pairs."""
    all_scopes = pack_bits(np.ones(count, dtype=bool))
    singles = [(all_scopes, 1.0)]
    for bits, weight in zip(features, weights.tolist()):
        # A rule about the few scopes that have a feature is likelier than one about the rest.
        minority, majority = sorted(
            (bits, all_scopes & ~bits), key=lambda b: np.bitwise_count(b).sum()
        )
        singles += [(minority, weight), (majority, weight / 10)]
    top_singles = sorted(singles[1:], key=lambda single: -single[1])[:24]
    pairs = [(a & b, u * v / 20) for (a, u), (b, v) in itertools.combinations(top_singles, 2)]
    ranked = sorted([*singles, *pairs], key=lambda item: item[1])
    distinct = {bits.tobytes(): (bits, weight) for bits, weight in ranked if bits.any()}
    sets, priors = map(np.array, zip(*distinct.values()))
    return sets, np.log(priors / priors.sum())


class NoisyOrPredictor:
    """Create it once the initial positive examples, which no query selected, are recorded."""

    def __init__(
        self, version_space: VersionSpace, example_count: int, expected: list[IntArray]
    ) -> None:
        """`expected` holds the cases of each prior hypothesis."""
        self._version_space, self._example_count = version_space, example_count
        bias_index = version_space.bias_index
        self._table_models = [
            _TableModel(
                bias_index,
                np.flatnonzero(bias_index.arrays.table_by_scope == table_index),
                version_space.status,
            )
            for table_index, table in enumerate(bias_index.relation_tables)
            if table.relations
        ]
        self._prior_rules = [LatentRule(cases, 0.0) for cases in expected if len(cases)]
        self.latent_rules: list[LatentRule] = []
        # By case: log odds from the negative examples.
        self._evidence = np.zeros(bias_index.case_count)
        self._messages: dict[int, FloatArray] = {}  # By clause: what it adds to each of its cases.
        self._violated_rules: dict[
            int, list[bool]
        ] = {}  # By clause: the latent rules that it violates.
        self._rebuild_latent_rules()

    def predict_probabilities(self) -> FloatArray:
        """Return the probability by case: 0 if it is allowed, and 1 if forbidden or masked."""
        status = self._version_space.status
        if (status[self._cases] == ALLOWED).any():
            self._rebuild_latent_rules()
        scope_probabilities = np.zeros(len(status))
        for _ in range(2):
            evidence = np.where(status == FORBIDDEN, _FORBIDDEN_WEIGHT, self._evidence)
            for table in self._table_models:
                scope_probabilities[table.case_matrix] = table.predict_probabilities(
                    status, evidence
                )
            rule_probabilities = self._propagate_beliefs(
                np.clip(scope_probabilities, 1e-9, 1 - 1e-6)
            )
        # An uncertain latent rule is true or false as a whole, so its cases share one cost.
        rule_probabilities = np.where(
            rule_probabilities > 0.5, rule_probabilities, rule_probabilities / np.sqrt(self._sizes)
        )
        log_allowed = np.bincount(
            self._cases, np.repeat(np.log1p(-rule_probabilities), self._sizes), len(status)
        )
        probabilities = np.clip(1 - (1 - scope_probabilities) * np.exp(log_allowed), 1e-9, 0.995)
        return np.where(status == UNKNOWN, probabilities, status != ALLOWED)

    def drop_latent_rule(self, case: int, probabilities: FloatArray, kept_count: int) -> FloatArray:
        """Return `probabilities` without the first latent rule that contains `case`.

        A true rule may lie within it, so the best `kept_count` rules without `case` still apply.
        """
        owners = self._owner[self._cases == case]
        if not len(owners):
            return probabilities
        ranked = np.argsort([-rule.log_odds for rule in self.latent_rules])
        others = self._cases[np.isin(self._owner, ranked[~np.isin(ranked, owners)][:kept_count])]
        freed = np.setdiff1d(self.latent_rules[owners[0]].cases, others)
        relaxed = probabilities.copy()
        relaxed[freed[probabilities[freed] < 1]] = 0.01
        return relaxed

    def _rebuild_latent_rules(self) -> None:
        status = self._version_space.status
        found = [
            r
            for table in self._table_models
            for r in table.find_latent_rules(status, self._example_count)
        ]
        found += [rule for rule in self._prior_rules if (status[rule.cases] != ALLOWED).all()]
        self.latent_rules = found
        self._sizes = np.array([len(rule.cases) for rule in found], dtype=np.int64)
        self._cases = np.concatenate([np.zeros(0, np.int64), *(r.cases for r in found)])
        self._owner = np.repeat(np.arange(len(found)), self._sizes)
        self._violated_rules = {}

    def _propagate_beliefs(self, scope_probabilities: FloatArray) -> FloatArray:
        """Run one round of belief propagation, and return each latent rule's probability."""
        clauses = self._version_space.conflict_clauses
        priors = np.array([rule.log_odds for rule in self.latent_rules])
        if not clauses:
            self._evidence[:] = 0
            return _convert_to_probability(priors)
        sizes = [len(clause) for clause in clauses.values()]
        cases = np.concatenate(list(clauses.values()))
        clause_of = np.repeat(np.arange(len(sizes)), sizes)
        old = np.concatenate([self._get_message(p, size) for p, size in zip(clauses, sizes)])
        # Each clause uses only the other clauses' messages, so that it never supports itself.
        costs = -np.log1p(
            -_convert_to_probability(
                np.log(scope_probabilities[cases] / (1 - scope_probabilities[cases])) - old
            )
        )
        total = np.bincount(clause_of, costs)
        is_violated = np.array(
            [self._find_violated_rules(*item) for item in clauses.items()], dtype=bool
        )
        messages = np.zeros(is_violated.shape)
        for _ in range(6):
            shares = (
                -np.log1p(-_convert_to_probability(priors + messages.sum(axis=0) - messages))
                * is_violated
            )
            total_costs = total + shares.sum(axis=1)
            messages = (
                messages + _compute_support(total_costs[:, None] - shares) * is_violated
            ) / 2
        new = (old + _compute_support(total_costs[clause_of] - costs)) / 2
        self._messages = dict(zip(clauses, np.split(new, np.cumsum(sizes)[:-1])))
        self._evidence[:] = np.bincount(cases, new, len(scope_probabilities))
        return _convert_to_probability(priors + messages.sum(axis=0))

    def _get_message(self, answer_index: int, size: int) -> FloatArray:
        """Return the clause's last message, or its mean if a positive example shortened it."""
        messages = self._messages.get(answer_index, np.zeros(size))
        return messages if len(messages) == size else np.full(size, messages.mean())

    def _find_violated_rules(self, answer_index: int, clause: IntArray) -> list[bool]:
        if answer_index not in self._violated_rules:
            inside = np.isin(self._cases, clause, kind="table")
            hits = np.bincount(self._owner[inside], minlength=len(self.latent_rules))
            self._violated_rules[answer_index] = (hits > 0).tolist()
        return self._violated_rules[answer_index]


def _convert_to_probability(log_odds: FloatArray) -> FloatArray:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 12)))


def _compute_support(other_costs: FloatArray) -> FloatArray:
    """Return a negative example's log odds for one cause, given the other causes' total cost."""
    return -np.log(-np.expm1(-np.maximum(other_costs, math.exp(-9))))
