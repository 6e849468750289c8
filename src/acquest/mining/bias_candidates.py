"""The constraints of the bias that the examples satisfy."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acquest.mining.training_set import Rows, TrainingSet
from acquest.problem.evaluation import evaluate_condition
from acquest.problem.examples import UNASSIGNED
from acquest.problem.expressions import Constraint, Expr
from acquest.problem.problem import Problem
from acquest.problem.relations import build_candidate_relations

_MAX_SCOPE_COUNT = 1_200_000
_MAX_CANDIDATE_COUNT = 30_000_000
_CELL_BATCH_SIZE = 32_000
_MARGIN = 4.5


class ConstraintBatch(NamedTuple):
    """One form on many scopes, of shape (constraints, arity)."""

    form: Expr
    scopes: NDArray[np.int64]

    def find_violations(self, rows: Rows) -> NDArray[np.bool_]:
        """Shape (rows, constraints). An unassigned variable violates nothing."""
        return np.concatenate([np.zeros((0, len(rows)), bool), *self._iter_violations(rows)]).T

    def count_violations(self, rows: Rows) -> NDArray[np.int64]:
        """For each constraint, how many rows violate it."""
        counts = (np.count_nonzero(block, axis=1) for block in self._iter_violations(rows))
        return np.concatenate([np.zeros(0, np.int64), *counts])

    def _iter_violations(self, rows: Rows) -> Iterator[NDArray[np.bool_]]:
        """Yield blocks of shape (constraints, rows) that fit in the CPU cache."""
        # Only the variables that occur are copied, as contiguous columns.
        is_used = np.bincount(self.scopes.ravel(), minlength=rows.shape[1]) > 0
        columns, column_by_variable = rows.T[is_used], is_used.cumsum() - 1
        is_assigned = columns != UNASSIGNED
        if is_partial := not is_assigned.all():
            columns *= is_assigned
        step = max(1, _CELL_BATCH_SIZE // max(1, len(rows)))
        for start in range(0, len(self.scopes), step):
            indexes = column_by_variable[self.scopes[start : start + step].T]
            is_violated = ~evaluate_condition(self.form, columns[indexes])
            is_violated = np.broadcast_to(is_violated, (indexes.shape[1], len(rows)))
            yield is_violated & is_assigned[indexes].all(axis=0) if is_partial else is_violated

    def filter_satisfied(self, rows: Rows, max_outlier_count: int) -> ConstraintBatch:
        """Those that at most `max_outlier_count` rows violate. Most go with the first few rows."""
        batch, counts, start = self, np.zeros(len(self.scopes), dtype=np.int64), 0
        while start < len(rows) and len(batch.scopes):
            counts = counts + batch.count_violations(rows[start : 3 * start + 4])
            batch, counts = (
                batch.select_scopes(counts <= max_outlier_count),
                counts[counts <= max_outlier_count],
            )
            start = 3 * start + 4
        return batch

    def select_scopes(self, chosen: NDArray[np.bool_] | list[int]) -> ConstraintBatch:
        return ConstraintBatch(self.form, self.scopes[chosen])

    def list_constraints(self) -> list[Constraint]:
        return [Constraint(self.form, tuple(scope)) for scope in self.scopes.tolist()]


class BiasCandidates:
    """`batches` holds what a sample of the examples satisfies. `cost` is that of choosing one."""

    def __init__(self, problem: Problem, examples: TrainingSet) -> None:
        self.problem, size = problem, 1
        self.batches: list[ConstraintBatch] = []
        for batch in _enumerate_candidates(problem):
            size += len(batch.scopes)
            kept = batch.filter_satisfied(
                examples.sample, examples.get_outlier_allowance(examples.sample_size)
            )
            self.batches += [kept] * bool(len(kept.scopes))
        self.cost = math.log(size) + _MARGIN


def _enumerate_candidates(problem: Problem) -> Iterator[ConstraintBatch]:
    """Every relation on every scope, for the sizes of scope that are not too many to list."""
    vocabulary = problem.vocabulary
    arrays = list(vocabulary.arrays.values())
    first_indexes: dict[object, int] = {}
    facts = vocabulary.value_attributes
    sorts = [(a.values, a.is_categorical, a.is_ordered, id(facts.get(a.name))) for a in arrays]
    alike = [first_indexes.setdefault(sort, position) for position, sort in enumerate(sorts)]
    kinds = np.repeat(alike, [array.size for array in arrays])
    for arity in problem.arities:
        if math.comb(vocabulary.size, arity) > _MAX_SCOPE_COUNT:
            continue
        combinations = itertools.combinations(range(vocabulary.size), arity)
        scopes = np.fromiter(itertools.chain.from_iterable(combinations), int).reshape(-1, arity)
        keys = np.ravel_multi_index(kinds[scopes].T, [len(arrays)] * arity)
        order = keys.argsort(kind="stable")
        for part in np.split(scopes[order], np.flatnonzero(np.diff(keys[order])) + 1):
            typical = [arrays[kind] for kind in kinds[part[0]]]
            shared = facts.get(typical[0].name) if len(set(kinds[part[0]])) == 1 else None
            forms = build_candidate_relations(problem.relations, typical, shared)
            if len(part) * len(forms) <= _MAX_CANDIDATE_COUNT:
                yield from (ConstraintBatch(form, part) for form in dict.fromkeys(forms))
