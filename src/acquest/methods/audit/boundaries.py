"""Test each constraint of a model just inside and just outside of what it allows."""

import math
from collections.abc import Sequence

import numpy as np

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.compiled import compile_kernel
from acquest.problem.evaluation import evaluate_condition
from acquest.solving.sampling import SolutionSampler

_MAX_TUPLE_COUNT = 4_096
_MAX_ANCHOR_COUNT = 8
_MAX_TRIED_TUPLES = 25
_MAX_COMPLETED_SIZE = 100
_MAX_CATEGORY_COUNT = 12  # An ordered variable with more values is searched by bisection.
_MAX_FAILED_WORK = 5_000_000  # In the search for one row.
_UNSCORED = 10.0


class BoundaryTester:
    """Rows are value indexes. `tested` lists the sampler's constraints that are in doubt."""

    def __init__(
        self,
        sampler: SolutionSampler,
        tested: Sequence[int],
        is_partial: bool,
        rng: np.random.Generator,
    ) -> None:
        self._sampler, self._is_partial, self._rng = sampler, is_partial, rng
        self._scores = dict.fromkeys(
            rng.permutation(np.array(tested, dtype=int)).tolist(), _UNSCORED
        )
        self._tried: dict[int, set[bytes]] = {index: set() for index in tested}
        self._culprits, self._negative_sizes = np.zeros((2, 0), np.int64)

    def find_next_row(
        self, positives: IntArray, negatives: IntArray
    ) -> tuple[IntArray, tuple[int, ...]] | None:
        """Return the most doubtful row and the scope that it tests, or None if none is left."""
        self._update_culprits(negatives)
        solutions = positives[positives.min(axis=1, initial=0) >= 0]
        max_work = self._sampler.failed_work + _MAX_FAILED_WORK
        while self._scores and self._sampler.failed_work < max_work:
            index = max(self._scores, key=self._scores.__getitem__)
            own = self._list_evidence(index, negatives)
            tuples, scores = self._rank_tuples(index, positives, own)
            if (
                len(scores)
                and scores[0] < 0.8 * sorted([0, *self._scores.values()])[-2] < _UNSCORED * 0.8
            ):
                self._scores[index] = float(scores[0])
                continue
            for values, score in zip(tuples[:_MAX_TRIED_TUPLES], scores):
                if (row := self._complete_tuple(index, values, solutions, own)) is not None:
                    self._scores[index] = float(score)
                    return row, self._sampler.constraints[index].scope
                self._tried[index].add(values.tobytes())
                if self._sampler.failed_work >= max_work:
                    return None
            if len(tuples) <= _MAX_TRIED_TUPLES or len(self._tried[index]) > _MAX_TUPLE_COUNT // 4:
                del self._scores[index]
            else:
                self._scores[index] = float(scores[_MAX_TRIED_TUPLES]) / 2
        return None

    def draw_near_miss(self, negatives: IntArray) -> tuple[IntArray, tuple[int, ...]] | None:
        """Return a partial row that one change would turn into a violation, and the scope."""
        self._update_culprits(negatives)
        if not len(culprits := np.unique(self._culprits[self._culprits >= 0])):
            return None
        index = int(self._rng.choice(culprits))
        scope, sizes = (
            list(self._sampler.constraints[index].scope),
            self._sampler.layout.domain_sizes,
        )
        anchors = negatives[self._culprits == index][:, scope]
        anchors = self._rng.choice(anchors, 24)
        for values in anchors[anchors.min(axis=1) >= 0]:
            position = self._rng.integers(len(scope))
            is_ordered = self._sampler.vocabulary.get_array(scope[position]).is_ordered
            shift = (
                self._rng.choice([-1, 1])
                if is_ordered
                else self._rng.integers(sizes[scope[position]])
            )
            values[position] = (values[position] + shift) % sizes[scope[position]]
            if not self._find_violating(index, values[None])[0]:
                row = np.full(len(sizes), -1)
                row[scope] = values
                return row, tuple(scope)
        return None

    def _update_culprits(self, negatives: IntArray) -> None:
        """Record, for each negative, the one constraint that it violates, or -1."""
        if len(added := negatives[len(self._culprits) :]) and len(self._sampler.constraints):
            self._negative_sizes = np.append(self._negative_sizes, (added >= 0).sum(axis=1))
            violations = self._sampler.find_violations(added)
            culprits = np.where(violations.sum(axis=1) == 1, violations.argmax(axis=1), -1)
            self._culprits = np.append(self._culprits, culprits)

    def _list_evidence(self, index: int, negatives: IntArray) -> IntArray:
        """Return the negatives that show the constraint with this index to be at fault."""
        if not self._is_partial:
            return negatives[self._culprits == index]
        inside = negatives[:, list(self._sampler.constraints[index].scope)]
        return negatives[np.count_nonzero(inside >= 0, axis=1) == self._negative_sizes]

    def _rank_tuples(
        self, index: int, positives: IntArray, own: IntArray
    ) -> tuple[IntArray, FloatArray]:
        """Return the tuples on the scope that no answer settles, the most doubtful first."""
        scope = list(self._sampler.constraints[index].scope)
        sizes = self._sampler.layout.domain_sizes[scope]
        accepted, rejected = (
            rows[:, scope][rows[:, scope].min(axis=1) >= 0] for rows in (positives, own)
        )
        tuples = self._list_tuples(sizes, accepted, rejected)
        is_violating = self._find_violating(index, tuples)
        is_ordered = np.array([self._sampler.vocabulary.get_array(v).is_ordered for v in scope])
        to_accepted, to_rejected = (
            _measure_distances(tuples, w, sizes, is_ordered) for w in (accepted, rejected)
        )
        # A tuple that is as near to one side as to the other bisects a range.
        scores = np.minimum(to_accepted, to_rejected) / np.maximum(
            np.maximum(to_accepted, to_rejected), 1e-9
        )
        novelty = np.zeros(len(tuples))
        for position, size in enumerate(sizes.tolist()):
            weight = 2.0 if size <= _MAX_CATEGORY_COUNT or not is_ordered[position] else 0.3
            # Is the value known to be forbidden, or known to rescue an otherwise violating tuple?
            is_new = ~np.isin(tuples[:, position], rejected[:, position]) & is_violating
            forbidden = np.unique(rejected[:, position])[:_MAX_ANCHOR_COUNT]
            rescuers = accepted[
                self._find_near_misses(index, accepted, position, forbidden), position
            ]
            is_near = self._find_near_misses(index, tuples, position, forbidden) & ~is_violating
            is_new |= is_near & ~np.isin(tuples[:, position], rescuers)
            novelty = np.maximum(novelty, weight * is_new)
        scores += novelty + 0.01 * self._rng.random(len(tuples))
        is_open = np.minimum(to_accepted, to_rejected) > 0
        for part in own[:, scope][own[:, scope].min(axis=1) < 0]:
            is_open &= ((tuples != part) & (part >= 0)).any(axis=1)
        if tried := self._tried[index]:
            is_open &= [values.tobytes() not in tried for values in tuples]
        order = np.flatnonzero(is_open)[np.argsort(-scores[is_open], kind="stable")]
        return tuples[order], scores[order]

    def _list_tuples(self, sizes: IntArray, accepted: IntArray, rejected: IntArray) -> IntArray:
        """Return every tuple or, if they are too many, changes to one variable of a known one."""
        if math.prod(sizes.tolist()) <= _MAX_TUPLE_COUNT:
            return np.ascontiguousarray(np.indices(sizes.tolist()).reshape(len(sizes), -1).T)
        count = _MAX_TUPLE_COUNT // max(2, len(sizes) // 2)
        anchors = np.vstack(
            [
                rejected[-_MAX_ANCHOR_COUNT:],
                accepted[-_MAX_ANCHOR_COUNT:],
                self._rng.integers(sizes, size=(2, len(sizes))),
            ]
        )
        tuples, positions = (
            self._rng.choice(anchors, count),
            self._rng.integers(len(sizes), size=count),
        )
        tuples[np.arange(count), positions] = self._rng.integers(sizes[positions])
        return tuples

    def _find_violating(self, index: int, tuples: IntArray) -> BoolArray:
        constraint, graph = self._sampler.constraints[index], self._sampler.graph
        values = [
            graph.domains[graph.domain_indexes[v]][c] for v, c in zip(constraint.scope, tuples.T)
        ]
        return ~np.broadcast_to(evaluate_condition(constraint.relation, values), len(tuples))

    def _find_near_misses(
        self, index: int, tuples: IntArray, position: int, values: IntArray
    ) -> BoolArray:
        """Return which tuples would violate the constraint with one of `values` at `position`."""
        if tuples.shape[1] > _MAX_ANCHOR_COUNT:
            return np.zeros(len(tuples), bool)
        changed = np.tile(tuples, (len(values), 1))
        changed[:, position] = np.repeat(values, len(tuples))
        return self._find_violating(index, changed).reshape(len(values), len(tuples)).any(axis=0)

    def _complete_tuple(
        self, index: int, values: IntArray, solutions: IntArray, own: IntArray
    ) -> IntArray | None:
        """Return a new row with these values that violates no constraint on another scope."""
        sampler, row = self._sampler, np.full(self._sampler.vocabulary.size, -1)
        row[list(sampler.constraints[index].scope)] = values
        violated = np.flatnonzero(sampler.find_violations(row[None])[0]).tolist()
        scope = set(sampler.constraints[index].scope)
        # Rules on one scope can hide each other's errors, so a tuple may violate several of them.
        is_alike = (
            set(sampler.constraints[k].scope) == scope or self._is_partial for k in violated
        )
        if violated and not (
            index in violated and self._tried.keys() >= set(violated) and all(is_alike)
        ):
            sampler.failed_work += sampler.graph.node_count
            return None
        if self._is_partial and (violated or len(row) > _MAX_COMPLETED_SIZE):
            self._tried[index].add(values.tobytes())
            return row
        completed = sampler.complete_row(row, solutions, self._rng, violated)
        return None if completed is None or (own == completed).all(axis=1).any() else completed


def _measure_distances(
    tuples: IntArray, witnesses: IntArray, sizes: IntArray, is_ordered: BoolArray
) -> FloatArray:
    """Return the distance from each tuple to its nearest witness: 0 only if they are equal."""
    if not len(witnesses):
        return np.full(len(tuples), float(len(sizes)))
    return _find_nearest(
        tuples, np.unique(witnesses, axis=0), np.where(is_ordered & (sizes > 2), 0.9 / sizes, 0.0)
    )


@compile_kernel
def _find_nearest(tuples: IntArray, witnesses: IntArray, slopes: FloatArray) -> FloatArray:
    distances = np.full(len(tuples), np.inf)
    for index in range(len(tuples)):
        for witness in range(len(witnesses)):
            total = 0.0
            for position in range(len(slopes)):
                gap = abs(tuples[index, position] - witnesses[witness, position])
                if gap > 0:
                    total += 0.1 + slopes[position] * gap if slopes[position] > 0 else 1.0
            distances[index] = min(distances[index], total)
    return distances
