"""Predict whether each scope of one relation table has a constraint, and which."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import FloatArray, IntArray
from acquest.priors.features import Bitset, compute_scope_features, pack_bits, unpack_bits
from acquest.priors.forest import RATES, BayesianForest
from acquest.priors.status_table import StatusTable
from acquest.version_space.bias_arrays import FORBIDDEN, MASKED
from acquest.version_space.bias_index import BiasIndex
from acquest.version_space.version_space import VersionSpace

# Evidence classes: the probability mass of the candidates eliminated on a scope.
_ELIMINATED_MASSES = np.array([0.02, 0.1, 0.3, 0.55, 0.8, 0.95, 1.0])
_MAX_KIND_COUNT = 12
_DOMINANT_SHARE = 0.5  # A kind with more than this share is the dominant one.


class ScopePrediction(NamedTuple):
    rate: FloatArray  # (scopes,) the probability that a similar scope is constrained
    live_mass: FloatArray  # (scopes,) the mass of the live candidates; inf if it is constrained
    conditional_probability: (
        FloatArray  # (scopes, cases) P(case is forbidden | scope is constrained)
    )


class Leaf(NamedTuple):
    scopes: Bitset
    rate: float
    weight: float  # The share of the trees that have this leaf.


class TablePredictor:
    """All cases of a scope share one distribution over its candidates.

    An answer about one case therefore updates the others, and querying the case with probability
    nearest 0.5 is a binary search on a constant. If one kind of constraint is dominant, one forest
    predicts where any constraint is, and a second where another kind is. A *region* is a set of
    scopes that share a leaf in every tree.
    """

    def __init__(self, bias_index: BiasIndex, scopes: IntArray) -> None:
        table = bias_index.get_relation_table(scopes[0])
        self.scopes = scopes
        self.case_matrix = bias_index.get_case_matrix(scopes)
        self.relations = table.relations
        self.scope_variables = np.ascontiguousarray(
            bias_index.arrays.scope_variables[scopes, : table.arity].T, dtype=np.int64
        )
        # (scopes, relations) multipliers of the forests' kind probabilities. None is all ones.
        self.kind_factors: FloatArray | None = None
        self._features = compute_scope_features(bias_index.vocabulary, self.scope_variables)
        self._frequency = table.case_frequencies
        self._states = StatusTable(table)
        self.state_by_scope = np.zeros(len(scopes), dtype=np.int64)
        self._region_by_scope = self.state_by_scope.copy()
        self.is_stated = np.zeros(len(scopes), dtype=bool)
        self._rate: FloatArray = np.array([0.2])
        self._kind_frequencies = np.zeros(0)  # The frequency of each kind, over all scopes.
        self.is_stale = True

    def observe_statuses(self, rows: IntArray, version_space: VersionSpace) -> None:
        """Read the statuses of `rows`. Stated rules are a biased sample, so they are masked."""
        cases = self.case_matrix[rows]
        status = version_space.status[cases]
        is_stated = version_space.is_stated[cases] & (status == FORBIDDEN)
        status[is_stated], self.is_stated[rows] = MASKED, is_stated.any(axis=1)
        self.state_by_scope[rows] = self._states.get_state_indexes(status)
        self.is_stale = True

    def fit_forests(self, rng: np.random.Generator) -> None:
        states = self._states
        counts = np.bincount(self.state_by_scope, minlength=len(states))
        constrained_count = counts[states.is_constrained].sum()
        self._fit_kind_frequencies(counts)
        is_dominant = (
            (self._kind_frequencies > _DOMINANT_SHARE)
            & (len(self._kind_frequencies) > 1)
            & (constrained_count > 0)
        )
        others = np.where(is_dominant, 1e-9, 1) * self._kind_frequencies
        others /= others.sum()
        has_other_kind = states.is_constrained & ~states.is_sufficient[:, is_dominant].any(axis=1)
        # The other kinds' share is conditional on a constraint: other scopes are no evidence.
        is_evidence = np.ones(len(self.scopes), dtype=bool)
        if is_dominant.any():
            is_evidence = states.is_constrained[self.state_by_scope] | (
                states.is_live[:, is_dominant].any(axis=1)[self.state_by_scope]
                & (self._rate > 0.5)[self._region_by_scope]
            )
        other_kind = self._sample_forest(others, has_other_kind, True, rng, is_evidence)
        any_kind = (
            self._sample_forest(self._kind_frequencies, states.is_constrained, False, rng)
            if is_dominant.any()
            else []
        )
        leaves = [*other_kind, *any_kind]
        self._region_by_scope, within = _find_regions(leaves, len(self.scopes), rng)
        votes = within.T * np.array([leaf.rate * leaf.weight for leaf in leaves])
        other_votes, any_rate = votes[:, : len(other_kind)], votes[:, len(other_kind) :].sum(axis=1)
        other_rate = other_votes.sum(axis=1)
        counts_by_region = np.bincount(
            self._region_by_scope * len(states) + self.state_by_scope,
            is_evidence,
            len(votes) * len(states),
        )
        by_leaf = within[: len(other_kind)] @ counts_by_region.reshape(len(votes), -1)
        rates = np.array([leaf.rate for leaf in other_kind])
        kind = other_votes @ self._estimate_kinds(by_leaf, rates, has_other_kind, others, others)
        kind[:, is_dominant] += np.maximum(1 - other_rate, 0.02)[:, None]
        self._kind_probabilities = kind / kind.sum(axis=1, keepdims=True)
        self._rate = any_rate if any_kind else other_rate
        self.is_stale = False

    def _fit_kind_frequencies(self, counts: IntArray) -> None:
        states = self._states
        states.add_conjunctions(np.flatnonzero(counts))
        self._violations = states.violation_matrix.astype(float)
        # The probability that a scope has one more constraint than any kind seen so far.
        self._extra_constraint_probability = min(
            0.5, (states.conjunction_count + 0.1) / (int(counts @ states.is_constrained) + 1)
        )
        # A solution satisfies many constraints at once, so each tends to be loose.
        looseness = 0.1 + (1 - self._violations @ self._frequency) ** 2
        prior = looseness / looseness.sum()
        start = np.concatenate([self._kind_frequencies, prior[len(self._kind_frequencies) :]])
        rate = np.array([self._rate[self._region_by_scope].mean()])
        self._kind_frequencies = self._estimate_kinds(
            counts[None], rate, states.is_constrained, prior, start
        )[0]

    def _sample_forest(
        self,
        prior: FloatArray,
        is_found: NDArray[np.bool_],
        by_kind: bool,
        rng: np.random.Generator,
        is_evidence: NDArray[np.bool_] | bool = True,
    ) -> list[Leaf]:
        """Sample a forest that locates the states in `is_found`. `prior` is over their kinds."""
        shares = self._states.is_sufficient * prior
        eliminated_mass = 1 - shares.sum(axis=1)
        labels = np.abs(eliminated_mass[:, None] - _ELIMINATED_MASSES).argmin(axis=1)
        labels[eliminated_mass < _ELIMINATED_MASSES[0] / 2] = -1
        labels[is_found] = len(_ELIMINATED_MASSES)
        unambiguous_states = np.flatnonzero(
            is_found & (shares.max(axis=1) > 0.8 * shares.sum(axis=1)) & by_kind
        )
        ranks = np.argsort(np.argsort(-prior, kind="stable"))[shares.argmax(axis=1)]
        labels[unambiguous_states] = (
            len(_ELIMINATED_MASSES) + 1 + np.minimum(ranks[unambiguous_states], _MAX_KIND_COUNT)
        )
        by_scope = np.where(is_evidence, labels.astype(np.int8)[self.state_by_scope], -1)
        present = np.flatnonzero(np.bincount(by_scope + 1, minlength=2)[1:]).tolist() or [0]
        likelihood = [
            np.log1p(-RATES * _ELIMINATED_MASSES[label])
            if label < len(_ELIMINATED_MASSES)
            else np.log(RATES)
            for label in present
        ]
        classes = np.array([pack_bits(by_scope == label) for label in present])
        kind_count = sum(label > len(_ELIMINATED_MASSES) for label in present)
        forest = BayesianForest(*self._features, classes, np.array(likelihood), kind_count)
        all_scopes = pack_bits(np.ones(len(self.scopes), dtype=bool))
        tree_count = min(max(1_500_000 // len(self.scopes), 3), 12)
        leaves: dict[bytes, Leaf] = {}
        for bits, rate in (
            leaf for _ in range(tree_count) for leaf in forest.sample_tree(all_scopes, rng)
        ):
            before = leaves.get(key := bits.tobytes())
            leaves[key] = Leaf(bits, rate, 1 / tree_count + (before.weight if before else 0))
        return list(leaves.values())

    def _estimate_kinds(
        self,
        counts: NDArray[np.number],
        rates: FloatArray,
        is_found: NDArray[np.bool_],
        prior: FloatArray,
        start: FloatArray,
    ) -> FloatArray:
        """Estimate by EM which kind a constrained scope has. Shape: (groups, kinds)."""
        is_sufficient, live = self._states.is_sufficient, self._states.is_live
        informative = np.flatnonzero(counts.any(axis=0) & ~is_sufficient.all(axis=1))
        is_compatible = np.where(is_sufficient.any(axis=1, keepdims=True), is_sufficient, live)[
            informative
        ].astype(float)
        counts = counts[:, informative]
        free = np.outer((1 - rates) / rates, ~is_found[informative]) + 1e-12
        kinds = np.tile(start, (len(rates), 1))
        for _ in range(8):
            kinds = kinds * ((counts / (kinds @ is_compatible.T + free)) @ is_compatible) + prior
            kinds /= kinds.sum(axis=1, keepdims=True)
        return kinds

    def predict_prior_probabilities(self) -> FloatArray:
        """Return P(case is forbidden) from similar scopes only. Shape: (scopes, cases)."""
        return (self._rate[:, None] * (self._kind_probabilities @ self._violations))[
            self._region_by_scope
        ]

    def list_constrained_rows(self) -> IntArray:
        return np.flatnonzero(self._states.is_constrained[self.state_by_scope])

    def get_kind_prior(self, rows: IntArray, kinds: int | slice = slice(None)) -> FloatArray:
        """Return the forests' P(kind | the scope is constrained). Shape: (rows, kinds)."""
        return self._kind_probabilities[:, kinds][self._region_by_scope[rows]]

    def compute_state_mass(self, rows: IntArray, states: IntArray) -> FloatArray:
        """Return the mass of the live candidates if `rows` had `states`, or inf if constrained."""
        weights = self._compute_kind_probabilities(rows) * self._states.is_sufficient[states]
        return np.where(self._states.is_constrained[states], np.inf, weights.sum(axis=1))

    def compute_live_mass(self) -> FloatArray:
        """Return by row the mass of the live candidates without `kind_factors`, or else inf."""
        by_state = self._kind_probabilities @ self._states.is_sufficient.T
        by_state[:, self._states.is_constrained] = np.inf
        return np.where(
            self.is_stated, np.inf, by_state[self._region_by_scope, self.state_by_scope]
        )

    def get_sufficient_kinds(self, rows: IntArray) -> NDArray[np.bool_]:
        return self._states.is_sufficient[self.state_by_scope[rows]]

    def find_kinds(self, rows: IntArray, min_probability: float) -> IntArray:
        """Return each constrained row's relation index, or -1 if none has `min_probability`."""
        weights = self._compute_kind_probabilities(rows) * self.get_sufficient_kinds(rows)
        is_probable = weights[:, : len(self.relations)] > min_probability * weights.sum(
            axis=1, keepdims=True
        )
        return np.where(is_probable.any(axis=1), is_probable.argmax(axis=1), -1)

    def scale_kind(self, rows: IntArray, kind: int, factors: FloatArray) -> None:
        if self.kind_factors is None:
            self.kind_factors = np.ones((len(self.scopes), len(self.relations)))
        self.kind_factors[rows, kind] *= factors

    def _compute_kind_probabilities(self, rows: IntArray) -> FloatArray:
        return self._apply_kind_factors(self.get_kind_prior(rows), rows)

    def _apply_kind_factors(self, kinds: FloatArray, rows: IntArray) -> FloatArray:
        if self.kind_factors is not None:
            kinds[:, : len(self.relations)] *= self.kind_factors[rows]
            kinds /= kinds.sum(axis=1, keepdims=True)
        return kinds

    def predict_scopes(self, rows: IntArray) -> ScopePrediction:
        states = self._states
        pairs = self._region_by_scope[rows] * len(states) + self.state_by_scope[rows]
        inverse: IntArray | slice = slice(None)
        if len(rows) > 50 and self.kind_factors is None:
            occurs = np.bincount(pairs) > 0
            pairs, inverse = np.flatnonzero(occurs), (occurs.cumsum() - 1)[pairs]
        region, state = np.divmod(pairs, len(states))
        kinds, live = self._kind_probabilities[region], states.is_live[state]
        kinds = self._apply_kind_factors(kinds, rows)
        weights = kinds * states.is_sufficient[state]
        live_mass = weights.sum(axis=1)
        has_no_single_kind = live_mass == 0  # It has several constraints, or none.
        weights[has_no_single_kind] = 0.3 * kinds[has_no_single_kind] * live[has_no_single_kind]
        totals = np.where(has_no_single_kind, (kinds * live).sum(axis=1), live_mass) + 1e-300
        first = weights @ self._violations / totals[:, None]
        second = (
            self._extra_constraint_probability * (self._kind_frequencies * live) @ self._violations
        )
        live_mass[states.is_constrained[state]] = np.inf
        conditional_probability = first + (1 - first) * second
        return ScopePrediction(
            self._rate[region][inverse], live_mass[inverse], conditional_probability[inverse]
        )


def _find_regions(
    leaves: list[Leaf], count: int, rng: np.random.Generator
) -> tuple[IntArray, FloatArray]:
    """Return each scope's region, and a (leaves, regions) membership matrix."""
    inside = np.array([unpack_bits(leaf.scopes, count) for leaf in leaves])
    signature = np.zeros(count, dtype=np.int64)
    for flags, salt in zip(inside, rng.integers(2**48, size=len(leaves))):
        np.add(signature, salt, out=signature, where=flags)
    _, sample, region = np.unique(signature, return_index=True, return_inverse=True)
    return region, inside[:, sample].astype(float)
