"""Cases (tuple classes): the tuples of a scope, grouped by the candidates that they violate.

The six comparisons give three cases: less, equal and greater. Scopes whose variables have the same
domains share one relation table, which maps tuples to cases.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from acquest.errors import InputError
from acquest.problem.evaluation import evaluate_condition
from acquest.problem.expressions import Call, Expr, Var
from acquest.problem.value_types import COMPARING_OPERATORS

MAX_TABLE_SIZE = 2**25
MAX_EVALUATION_COUNT = 2**31
MAX_CASES_PER_SCOPE = 5_000


class RelationTable:
    """`case_by_tuple[sum(offsets[i][value index of variable i])]` is the case of a tuple.

    `violation_matrix[candidate, case]` is True where `relations[candidate]` rejects the case. No
    two candidates reject the same cases, and each rejects at least one.
    """

    def __init__(self, relations: Sequence[Expr], domains: Sequence[tuple[int, ...]]) -> None:
        self.arity = len(domains)
        relations = list(dict.fromkeys(relations))
        is_contiguous = all(len(domain) == domain[-1] - domain[0] + 1 for domain in domains)
        is_large = self.arity > 1 and math.prod(map(len, domains)) > 2**16
        # Whether a tuple keeps its case when every value falls by 1.
        self.is_shift_invariant = is_contiguous and all(
            _compute_shift_coefficient(relation) == 0 for relation in relations
        )
        self._by_difference = is_large and self.is_shift_invariant
        self._grid: list[NDArray[np.int64]]  # Each variable's values, to broadcast over the table.
        if not relations:
            self._grid, self._is_valid_tuple = [], np.ones(1, dtype=bool)
            self.offsets = [np.zeros(len(domain), dtype=np.int64) for domain in domains]
        elif self._by_difference:
            self._index_by_differences(domains, len(relations))
        else:
            self._index_by_values(domains, len(relations))
        self.case_by_tuple = self._classify_tuples(relations)
        valid_tuples = np.flatnonzero(self._is_valid_tuple)
        counts = np.bincount(self.case_by_tuple[valid_tuples])
        self.case_frequencies = counts / counts.sum()
        sample = np.zeros(len(counts), dtype=np.int64)
        sample[self.case_by_tuple[valid_tuples]] = valid_tuples
        sample_indexes = np.unravel_index(sample, self._is_valid_tuple.shape)
        values = [
            np.broadcast_to(axis, self._is_valid_tuple.shape)[sample_indexes] for axis in self._grid
        ]
        distinct: dict[bytes, Expr] = {}
        for relation in relations:
            rejected = ~np.broadcast_to(evaluate_condition(relation, values), len(counts))
            if rejected.any():
                distinct.setdefault(rejected.tobytes(), relation)
        self.relations = tuple(distinct.values())
        self.violation_matrix = np.frombuffer(b"".join(distinct), dtype=bool).reshape(
            -1, len(counts)
        )
        self._rejected_cases_cache: dict[Expr, NDArray[np.bool_] | None] = {}

    @property
    def case_count(self) -> int:
        return self.violation_matrix.shape[1]

    def find_rejected_cases(self, relation: Expr) -> NDArray[np.bool_] | None:
        """Return which cases `relation` rejects, or None if it is no conjunction of candidates."""
        if relation not in self._rejected_cases_cache:
            self._rejected_cases_cache[relation] = self._compute_rejected_cases(relation)
        return self._rejected_cases_cache[relation]

    def _compute_rejected_cases(self, relation: Expr) -> NDArray[np.bool_] | None:
        if relation in self.relations:
            return self.violation_matrix[self.relations.index(relation)]
        if not self.relations or (
            self._by_difference and _compute_shift_coefficient(relation) != 0
        ):
            return None
        violated = ~np.broadcast_to(
            evaluate_condition(relation, self._grid), self._is_valid_tuple.shape
        )[self._is_valid_tuple]
        table = self.case_by_tuple[self._is_valid_tuple.ravel()]
        accepted = np.bincount(table[~violated], minlength=self.case_count) > 0
        rejected = self.violation_matrix[~(self.violation_matrix & accepted).any(axis=1)].any(
            axis=0
        )
        return rejected if np.array_equal(rejected[table], violated) else None

    def _index_by_values(self, domains: Sequence[tuple[int, ...]], relation_count: int) -> None:
        shape = _validate_shape([len(domain) for domain in domains], relation_count)
        self._grid = list(np.ix_(*map(np.array, domains)))
        self._is_valid_tuple = np.ones(shape, dtype=bool)
        self.offsets = [np.arange(size) * math.prod(shape[p + 1 :]) for p, size in enumerate(shape)]

    def _index_by_differences(
        self, domains: Sequence[tuple[int, ...]], relation_count: int
    ) -> None:
        """Index tuples by their differences from the first variable, which saves one axis."""
        first, *rest = domains
        shape = _validate_shape([len(first) + len(domain) - 1 for domain in rest], relation_count)
        differences = np.ix_(*(np.arange(d[0] - first[-1], d[-1] - first[0] + 1) for d in rest))
        self._grid = [np.zeros((), dtype=np.int64), *differences]
        lowest = reduce(
            np.maximum, (d[0] - difference for d, difference in zip(domains, self._grid))
        )
        highest = reduce(
            np.minimum, (d[-1] - difference for d, difference in zip(domains, self._grid))
        )
        self._is_valid_tuple = np.asarray(lowest <= highest)
        strides = [math.prod(shape[p + 1 :]) for p in range(len(rest))]
        self.offsets = [np.arange(len(first))[::-1] * sum(strides)]
        self.offsets += [np.arange(len(d)) * stride for d, stride in zip(rest, strides)]

    def _classify_tuples(self, relations: Sequence[Expr]) -> NDArray[np.int16]:
        signature = np.zeros(self._is_valid_tuple.shape, dtype=np.int32)
        for start in range(0, len(relations), 8):
            for relation in relations[start : start + 8]:
                signature <<= 1
                signature |= evaluate_condition(relation, self._grid)
            occurs = np.bincount(signature[self._is_valid_tuple], minlength=signature.max() + 1) > 0
            if occurs.sum() > MAX_CASES_PER_SCOPE:
                raise InputError(
                    f"relations: they split a scope into over {MAX_CASES_PER_SCOPE:,} cases. "
                    "Use fewer relations or constants."
                )
            signature = (np.maximum(occurs.cumsum(), 1) - 1).astype(np.int32)[signature]
        return signature.astype(np.int16).ravel()


def _validate_shape(shape: list[int], relation_count: int) -> list[int]:
    if math.prod(shape) > min(MAX_TABLE_SIZE, MAX_EVALUATION_COUNT // relation_count):
        raise InputError(
            f"relations: one scope has {math.prod(shape):,} combinations of values, over the limit "
            f"of {min(MAX_TABLE_SIZE, MAX_EVALUATION_COUNT // relation_count):,}. Use fewer values "
            "(larger units), or relations of fewer variables."
        )
    return shape


def _compute_shift_coefficient(expression: Expr) -> int | None:
    """Return the change in `expression` if each variable rises by 1, or None if it varies."""
    if not isinstance(expression, Call):
        return int(isinstance(expression, Var))
    coefficients = [
        coefficient
        for argument in expression.args
        if (coefficient := _compute_shift_coefficient(argument)) is not None
    ]
    if len(coefficients) < len(expression.args):
        return None
    match expression:
        case Call("+" | "sum", _):
            return sum(coefficients)
        case Call("-", _):
            return coefficients[0] - coefficients[1]
        case Call("neg", _):
            return -coefficients[0]
        case Call("*", (int(factor), _) | (_, int(factor))):
            return factor * sum(coefficients)
        case Call(op, _) if op in COMPARING_OPERATORS and len(set(coefficients)) == 1:
            return coefficients[0] if op in ("min", "max") else 0
    return None if any(coefficients) else 0
