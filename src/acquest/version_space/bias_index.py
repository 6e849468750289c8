"""An immutable index of the scopes, cases and candidates of a problem's bias."""

import math
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import IntArray
from acquest.errors import InputError
from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint, Expr, Var, substitute_variables
from acquest.problem.problem import Problem
from acquest.problem.relations import BiasRelation, build_candidate_relations
from acquest.version_space.bias_arrays import BiasArrays, compute_covered_cases
from acquest.version_space.relation_table import RelationTable

MAX_SCOPE_COUNT = 5_000_000
MAX_CASE_COUNT = 50_000_000


class BiasIndex:
    """The index of a case is `arrays.case_starts[scope]` plus its index in the relation table."""

    def __init__(self, problem: Problem, added_relations: tuple[BiasRelation, ...] = ()) -> None:
        self.vocabulary = vocabulary = problem.vocabulary
        self.added_relations = added_relations  # Relations added by bias refinement.
        self.arities = sorted({*problem.arities, *(relation.arity for relation in added_relations)})
        counts = [math.comb(vocabulary.size, k) if k in self.arities else 0 for k in range(5)]
        _check_size(sum(counts), MAX_SCOPE_COUNT, "sets of variables")
        arrays = list(vocabulary.arrays.values())
        # Arrays of one type share their candidates. An array with value attributes is its own type.
        attributes = vocabulary.value_attributes
        array_types = [
            (a.values, a.is_categorical, a.is_ordered, a.name in attributes and a.name)
            for a in arrays
        ]
        index_by_type = {
            array_type: index for index, array_type in enumerate(dict.fromkeys(array_types))
        }
        representatives = list(dict(zip(array_types, arrays)).values())
        self._type_by_variable = np.repeat(
            [index_by_type[array_type] for array_type in array_types], [a.size for a in arrays]
        )
        # All domains in one ascending array, so that one binary search maps values to value
        # indexes.
        self._keys = np.concatenate(
            [np.array(a.values) + (n << 32) for n, a in enumerate(representatives)]
        )
        self._key_start = np.cumsum([0] + [len(array.values) for array in representatives])[
            self._type_by_variable
        ]

        self.relation_tables: list[RelationTable] = []
        scope_variables = np.full((sum(counts), 4), -1, dtype=np.int32)
        table_by_scope = np.zeros(sum(counts), dtype=np.int32)
        arity_starts = np.cumsum([0, *counts])
        for arity in self.arities:
            span = slice(arity_starts[arity], arity_starts[arity + 1])
            scope_variables[span, :arity] = _enumerate_combinations(vocabulary.size, arity)
            dimensions = (len(representatives),) * arity
            keys = np.ravel_multi_index(
                tuple(self._type_by_variable[scope_variables[span, :arity].T]), dimensions
            )
            distinct = np.unique(keys)
            table_by_scope[span] = len(self.relation_tables) + np.searchsorted(distinct, keys)
            for type_indexes in zip(*np.unravel_index(distinct, dimensions)):
                scope_arrays = [representatives[index] for index in type_indexes]
                shared_attributes = (
                    attributes.get(scope_arrays[0].name) if len(set(type_indexes)) == 1 else None
                )
                relations = build_candidate_relations(
                    problem.relations, scope_arrays, shared_attributes
                )
                relations += build_candidate_relations(added_relations, scope_arrays)
                self.relation_tables.append(
                    RelationTable(relations, [array.values for array in scope_arrays])
                )
        case_counts = np.array(
            [table.case_count for table in self.relation_tables], dtype=np.int64
        )[table_by_scope]
        self.case_count = int(case_counts.sum())
        _check_size(self.case_count, MAX_CASE_COUNT, "cases")
        self.scope_by_case = np.repeat(np.arange(len(table_by_scope), dtype=np.int32), case_counts)
        domain_sizes = np.array([len(array.values) for array in representatives])[
            self._type_by_variable
        ]
        self.arrays = _build_arrays(
            self.relation_tables,
            scope_variables,
            table_by_scope,
            case_counts,
            arity_starts,
            domain_sizes,
        )

    def get_value_indexes(self, assignment: Example) -> IntArray:
        keys = assignment.assigned_values + (self._type_by_variable[assignment.variables] << 32)
        return np.searchsorted(self._keys, keys) - self._key_start[assignment.variables]

    def build_assignment(self, variables: IntArray, value_indexes: IntArray) -> Example:
        keys = self._keys[self._key_start[variables] + value_indexes]
        return Example(variables, keys - (self._type_by_variable[variables] << 32))

    def get_covered_cases(self, assignment: Example) -> IntArray:
        """Return the cases that `assignment` covers, ascending: one per fully assigned scope."""
        return compute_covered_cases(
            self.arrays, assignment.variables, self.get_value_indexes(assignment)
        )

    def find_scope_index(self, variables: Iterable[int]) -> int | None:
        """Return the index of the scope `variables`, or None if the bias lacks its arity."""
        ordered = sorted(variables)
        if len(ordered) not in self.arities:
            return None
        rank = sum(
            math.comb(variable, scope_index) for scope_index, variable in enumerate(ordered, 1)
        )
        return int(self.arrays.arity_starts[len(ordered)]) + rank

    def get_scope_variables(self, scope: int) -> tuple[int, ...]:
        return tuple(
            variable for variable in self.arrays.scope_variables[scope].tolist() if variable >= 0
        )

    def get_relation_table(self, scope: int) -> RelationTable:
        return self.relation_tables[self.arrays.table_by_scope[scope]]

    def get_case_slice(self, scope: int) -> slice:
        return slice(self.arrays.case_starts[scope], self.arrays.case_starts[scope + 1])

    def get_case_matrix(self, scopes: IntArray) -> IntArray:
        """Return the case indexes of `scopes`, which share a table. Shape: (scopes, cases)."""
        return self.arrays.case_starts[scopes, None] + np.arange(
            self.get_relation_table(scopes[0]).case_count
        )

    def build_candidate(self, scope: int, candidate_index: int) -> Constraint:
        variables = self.get_scope_variables(scope)
        relation = self.get_relation_table(scope).relations[candidate_index]
        return Constraint.from_expression(
            substitute_variables(relation, lambda scope_index: Var(variables[scope_index]))
        )

    def find_rejected_cases(
        self, constraints: Iterable[Constraint]
    ) -> tuple[IntArray, list[Constraint]]:
        """Return the cases that `constraints` reject, and their parts outside the bias."""
        cases: list[int] = []
        outside_bias = []
        cases_by_key: dict[tuple[Expr, int, tuple[int, ...]], list[int] | None] = {}
        for part in (
            part for constraint in constraints for part in constraint.decompose_constraint()
        ):
            if (scope := self.find_scope_index(part.scope)) is None:
                outside_bias.append(part)
                continue
            scope_order = tuple(map(sorted(part.scope).index, part.scope))
            key = (part.relation, int(self.arrays.table_by_scope[scope]), scope_order)
            if key not in cases_by_key:
                relation = substitute_variables(
                    part.relation, [Var(scope_index) for scope_index in scope_order].__getitem__
                )
                rejected = self.get_relation_table(scope).find_rejected_cases(relation)
                cases_by_key[key] = None if rejected is None else np.flatnonzero(rejected).tolist()
            if (local_cases := cases_by_key[key]) is None:
                outside_bias.append(part)
            else:
                first = int(self.arrays.case_starts[scope])
                cases += [first + case for case in local_cases]
        return np.unique(np.array(cases, dtype=np.int64)), outside_bias


_INDEX_BY_PROBLEM: WeakKeyDictionary[Problem, BiasIndex] = WeakKeyDictionary()


def get_bias_index(problem: Problem) -> BiasIndex:
    if problem not in _INDEX_BY_PROBLEM:
        _INDEX_BY_PROBLEM[problem] = BiasIndex(problem)
    return _INDEX_BY_PROBLEM[problem]


def _check_size(count: int, limit: int, description: str) -> None:
    if count > limit:
        raise InputError(
            f"relations: they would be tried on {count:,} {description}, over the limit of "
            f"{limit:,}. "
            "Learn a smaller instance and transfer its rules with --from, or use fewer relations."
        )


def _enumerate_combinations(count: int, arity: int) -> IntArray:
    """Return all ascending tuples of `arity` indexes below `count`, in colexicographic order."""
    tuples = np.arange(count)[:, None]
    for size in range(1, arity):
        repeats = np.array([math.comb(last, size) for last in range(count)])
        earlier = np.arange(repeats.sum()) - np.repeat(repeats.cumsum() - repeats, repeats)
        tuples = np.column_stack([tuples[earlier], np.repeat(np.arange(count), repeats)])
    return tuples


def _build_arrays(
    tables: Sequence[RelationTable],
    scope_variables: NDArray[np.int32],
    table_by_scope: NDArray[np.int32],
    case_counts: IntArray,
    arity_starts: IntArray,
    domain_sizes: IntArray,
) -> BiasArrays:
    offsets = np.zeros((len(tables), 4, domain_sizes.max()), dtype=np.int64)
    table_start = 0
    for index, table in enumerate(tables):
        for scope_index, variable_offsets in enumerate(table.offsets):
            offsets[index, scope_index, : len(variable_offsets)] = variable_offsets
        offsets[index, 0] += table_start
        table_start += len(table.case_by_tuple)
    scopes, scope_indexes = np.nonzero(scope_variables >= 0)
    variables = scope_variables[scopes, scope_indexes]
    return BiasArrays(
        scope_variables=scope_variables,
        table_by_scope=table_by_scope,
        case_starts=np.concatenate([[0], case_counts.cumsum()]),
        arity_starts=arity_starts,
        offsets=offsets,
        case_by_tuple=np.concatenate(
            [np.zeros(0, np.int16), *(table.case_by_tuple for table in tables)]
        ),
        violations=np.concatenate(
            [np.zeros(0, bool), *(table.violation_matrix.ravel() for table in tables)]
        ),
        violation_starts=np.cumsum([0, *(table.violation_matrix.size for table in tables)]),
        domain_sizes=domain_sizes,
        incident_scopes=scopes[np.argsort(variables, kind="stable")].astype(np.int32),
        incident_starts=np.cumsum([0, *np.bincount(variables, minlength=len(domain_sizes))]),
    )
