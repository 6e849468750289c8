"""Find the smallest assignment that covers a case, or prove that none exists."""

import itertools
from collections import defaultdict
from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import FloatArray, IntArray
from acquest.compiled import compile_kernel
from acquest.problem.examples import Example
from acquest.version_space.bias_arrays import MASKED, BiasArrays
from acquest.version_space.queries import Ask, Query
from acquest.version_space.version_space import VersionSpace
lazy from acquest.solving.solver import Solver
lazy from acquest.version_space.encoding import encode_case

_MAX_ATTEMPTS = 12
_MAX_UNSHIFTED_STEP_COUNT = 200_000


class WitnessFinder:
    def __init__(self, version_space: VersionSpace, rng: np.random.Generator) -> None:
        self._version_space, self._rng = version_space, rng
        # By relation table and case: bitsets of obstacles that were proved to leave no witness.
        self._unreachable: dict[tuple[int, int], list[int]] = defaultdict(list)

    def find_witness(
        self, case: int, probabilities: FloatArray, asked: Container[Query] = ()
    ) -> Example | None:
        """Return an assignment to the scope of `case`, not in `asked`, with least risk on
        subscopes.

        Cases with probability 1 are avoided. If that leaves no assignment, `case` is masked.
        """
        version_space, bias_index = self._version_space, self._version_space.bias_index
        scope = int(bias_index.scope_by_case[case])
        variables = np.array(bias_index.get_scope_variables(scope))
        subscopes = self._find_subscopes(variables)
        excluded_values = version_space.side_constraints.excluded_values[variables]
        obstacles = self._encode_obstacles(subscopes, excluded_values, probabilities)
        proofs = self._unreachable[
            bias_index.arrays.table_by_scope[scope], case - bias_index.arrays.case_starts[scope]
        ]
        unreachable = any(proof & obstacles == proof for proof in proofs)
        is_shift_invariant = not excluded_values.any() and all(
            bias_index.get_relation_table(s).is_shift_invariant for s in (scope, *subscopes)
        )
        repeat_count = 0
        for _ in range(0 if unreachable else _MAX_ATTEMPTS):
            starts = (self._rng.random(len(variables)) * 2**30).astype(np.int64)
            value_indexes = _search_witness(
                bias_index.arrays,
                probabilities,
                excluded_values,
                case,
                scope,
                subscopes,
                starts,
                is_shift_invariant,
            )
            if value_indexes[0] < 0:
                proofs.append(obstacles)
                unreachable = True
                break
            assignment = bias_index.build_assignment(variables, value_indexes)
            if version_space.side_constraints.find_unsatisfiable_constraints(assignment):
                continue
            if Ask(assignment) not in asked:
                return assignment
            repeat_count += 1
        if unreachable:
            version_space.mask_cases(np.array([case]))
        elif not repeat_count:
            return self._solve_for_witness(case, probabilities, subscopes, asked)
        return None

    def _encode_obstacles(
        self, subscopes: IntArray, excluded_values: NDArray[np.bool_], probabilities: FloatArray
    ) -> int:
        """Return a bitset of the values and the cases of `subscopes` that a witness must avoid."""
        version_space, is_excluded = self._version_space, excluded_values.ravel()
        if len(subscopes):
            cases = np.r_[tuple(map(version_space.bias_index.get_case_slice, subscopes.tolist()))]
            # What is masked follows from what is forbidden, unless side constraints masked it.
            is_avoided = (probabilities[cases] == 1) & (
                (version_space.status[cases] != MASKED) | bool(version_space.side_constraints)
            )
            is_excluded = np.concatenate([is_avoided, is_excluded])
        return int.from_bytes(np.packbits(is_excluded).tobytes())

    def _find_subscopes(self, variables: IntArray) -> IntArray:
        bias_index = self._version_space.bias_index
        sizes = [size for size in bias_index.arities if size < len(variables)]
        subsets = (s for size in sizes for s in itertools.combinations(variables.tolist(), size))
        return np.array([bias_index.find_scope_index(subset) for subset in subsets], dtype=np.int64)

    def _solve_for_witness(
        self, case: int, probabilities: FloatArray, subscopes: IntArray, asked: Container[Query]
    ) -> Example | None:
        """Find a witness with the solver, where side constraints reject the kernel's witnesses."""
        version_space, bias_index = self._version_space, self._version_space.bias_index
        variables = bias_index.get_scope_variables(bias_index.scope_by_case[case])
        solver = Solver(
            bias_index.vocabulary,
            version_space.side_constraints.get_incident_constraints(variables),
        )

        solver.native += encode_case(solver, bias_index, case)
        for subscope in subscopes:
            span = bias_index.get_case_slice(subscope)
            for excluded_case in np.flatnonzero(probabilities[span] == 1) + span.start:
                solver.native += ~encode_case(solver, bias_index, excluded_case)
        result = solver.solve(seed=int(self._rng.integers(2**31)))
        if result.example is None:
            if result.finished:
                version_space.mask_cases(np.array([case]))
            return None
        assignment = result.example.project_onto(variables)
        return None if Ask(assignment) in asked else assignment


@compile_kernel
def _search_witness(
    arrays: BiasArrays,
    probabilities: FloatArray,
    excluded_values: NDArray[np.bool_],
    case: int,
    scope: int,
    subscopes: IntArray,
    starts: IntArray,
    is_shift_invariant: bool,
) -> IntArray:
    """Return value indexes for `scope`, or all -1 if none exist.

    Domains are scanned from `starts`. If `is_shift_invariant`, any witness can be shifted until a
    variable has its lowest value, so a long search tries only such assignments.
    """
    scope_variables, table_by_scope, case_starts, sizes = (
        arrays.scope_variables,
        arrays.table_by_scope,
        arrays.case_starts,
        arrays.domain_sizes,
    )
    offsets, case_by_tuple = arrays.offsets, arrays.case_by_tuple
    arity = len(starts)
    best, steps = np.full(arity, -1, np.int64), np.full(arity, -1, np.int64)
    value_indexes, risks = np.zeros(len(sizes), np.int64), np.zeros(arity + 1)
    min_risk, remaining_steps, depth, step_count = np.inf, 3000, 0, 0
    while depth >= 0 and min_risk > 0 and remaining_steps > 0:
        variable = scope_variables[scope, depth]
        steps[depth] += 1
        if steps[depth] == sizes[variable]:
            steps[depth] = -1
            depth -= 1
            continue
        if best[0] >= 0:
            remaining_steps -= 1
        step_count += 1
        value_indexes[variable] = (starts[depth] + steps[depth]) % sizes[variable]
        is_last = depth == arity - 1 and steps[depth] == 0
        if is_shift_invariant and is_last and step_count > _MAX_UNSHIFTED_STEP_COUNT:
            has_lowest_value = False
            for index in range(depth):
                has_lowest_value |= value_indexes[scope_variables[scope, index]] == 0
            if not has_lowest_value:
                value_indexes[variable], steps[depth] = 0, sizes[variable] - 1
        risk = np.inf if excluded_values[depth, value_indexes[variable]] else risks[depth]
        for entry in range(-1 if depth == arity - 1 else 0, len(subscopes)):
            if risk >= min_risk:
                break
            checked_scope, index, tuple_index = subscopes[entry] if entry >= 0 else scope, 0, 0
            while index < 4 and scope_variables[checked_scope, index] >= 0:
                tuple_index += offsets[
                    table_by_scope[checked_scope],
                    index,
                    value_indexes[scope_variables[checked_scope, index]],
                ]
                index += 1
            if scope_variables[checked_scope, index - 1] == variable:
                covered_case = case_starts[checked_scope] + case_by_tuple[tuple_index]
                if entry < 0:
                    risk = risk if covered_case == case else np.inf
                else:
                    risk = (
                        risk + probabilities[covered_case]
                        if probabilities[covered_case] < 1
                        else np.inf
                    )
        if risk < min_risk and depth < arity - 1:
            depth += 1
            risks[depth] = risk
        elif risk < min_risk:
            min_risk = risk
            for index in range(arity):
                best[index] = value_indexes[scope_variables[scope, index]]
    return best
