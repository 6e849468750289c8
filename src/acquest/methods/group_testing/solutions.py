"""Find solutions of the current model, or else the largest consistent partial assignments."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.methods.group_testing.search import COST, INFINITE_COST, complete_assignment
from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint
from acquest.problem.variables import Vocabulary
from acquest.solving.pigeonhole import has_pigeonhole_conflict
from acquest.version_space.bias_arrays import ALLOWED
from acquest.version_space.cover import select_covering_constraints
from acquest.version_space.version_space import VersionSpace
lazy from acquest.solving.solver import Solver, SolveResult

_MAX_LOOKUP_COUNT = 60_000_000  # Table look-ups per solution: about 0.1 s.
_MAX_ATTEMPTS = 6
# Probing and symmetry detection cost more than they save in short searches.
FAST_SOLVER_PARAMETERS: dict[str, Any] = {
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "keep_all_feasible_solutions_in_presolve": True,
}


class SolutionFinder:
    """Finds assignments that cover only allowed cases.

    `value_preferences[variable, value_index]` says which values to try first.
    """

    def __init__(self, version_space: VersionSpace) -> None:
        self._version_space, self._bias_index = version_space, version_space.bias_index
        arrays = version_space.bias_index.arrays
        disallowed_cases = np.flatnonzero(version_space.status != ALLOWED)
        self._case_weights = np.zeros((self._bias_index.case_count, 2), dtype=np.int64)
        self._case_weights[disallowed_cases, COST] = INFINITE_COST
        self._is_scope_active = np.zeros(len(arrays.table_by_scope), dtype=bool)
        self._is_scope_active[self._bias_index.scope_by_case[disallowed_cases]] = True
        variable_count, max_domain_size = version_space.side_constraints.excluded_values.shape
        # A step reads every value, one variable's scopes, and its values on the active scopes.
        scopes = len(arrays.incident_scopes) + 2 * max_domain_size * int(
            (arrays.scope_variables[self._is_scope_active] >= 0).sum()
        )
        self._max_step_count = 2 * variable_count + _MAX_LOOKUP_COUNT // (
            _MAX_ATTEMPTS * (variable_count * max_domain_size + 2 * scopes // variable_count)
        )
        # A larger model takes too long to load into the solver between two queries.
        self._should_use_solver = (
            self._is_scope_active.sum() * 4 ** max(self._bias_index.arities, default=0) < 25_000
        )
        self.is_infeasible = False  # True once it is proved that there is no solution.

    def find_largest_assignment(
        self, value_preferences: FloatArray, rng: np.random.Generator
    ) -> Example:
        assignment = Example()
        for attempt in range(_MAX_ATTEMPTS):
            noisy_preferences = value_preferences + rng.random(
                value_preferences.shape
            ) * 0.2 * attempt * np.ptp(value_preferences)
            assignment = max(assignment, self.build_draft(noisy_preferences), key=len)
            if len(assignment) == len(value_preferences) or self.is_infeasible:
                break
        if (
            len(assignment) < len(value_preferences)
            and not self.is_infeasible
            and self._should_use_solver
        ):
            # Backtracking is exponential on pigeonhole problems: ten different variables, nine
            # values.
            solution = self._solve_nearest(assignment, 0.02)
            self._should_use_solver = solution is not None
            assignment = solution or assignment
        return self.repair_assignment(assignment)

    def build_draft(self, value_preferences: FloatArray) -> Example:
        """Return the largest assignment found. It may violate side constraints."""
        value_indexes, is_exhaustive = complete_assignment(
            self._bias_index.arrays,
            self._case_weights,
            self._is_scope_active,
            self._version_space.side_constraints.excluded_values,
            value_preferences,
            self._max_step_count,
        )
        variables = np.flatnonzero(value_indexes >= 0)
        draft = self._bias_index.build_assignment(variables, value_indexes[variables])
        self.is_infeasible |= is_exhaustive and len(draft) < len(value_preferences)
        return draft

    def repair_assignment(self, draft: Example) -> Example:
        """Return the nearest solution of the side constraints, or else a part of `draft`."""
        version_space = self._version_space
        if not version_space.side_constraints.find_unsatisfiable_constraints(draft):
            return draft
        if not self.is_infeasible and (solution := self._solve_nearest(draft, 0.5)):
            return solution
        while violating_variables := [
            v
            for c in version_space.side_constraints.find_unsatisfiable_constraints(draft)
            for v in c.scope
            if v in draft
        ]:
            draft = draft.without(violating_variables[:1])
        return draft

    @property
    def _constraints(self) -> list[Constraint]:
        return collect_model_constraints(
            self._version_space, self._version_space.get_unknown_cases()
        )

    def _solve_nearest(self, near: Example, deterministic_time_limit: float) -> Example | None:
        result = find_nearest_solution(
            self._bias_index.vocabulary, self._constraints, near, (), deterministic_time_limit
        )
        self.is_infeasible = result.example is None and result.finished
        return result.example


def collect_model_constraints(
    version_space: VersionSpace, likely_cases: IntArray | None = None
) -> list[Constraint]:
    """Return the constraints known to hold, and those needed to reject `likely_cases`."""
    found = select_covering_constraints(version_space, likely_cases)
    stated = [*version_space.problem.known, *version_space.side_constraints.constraints]
    return list(dict.fromkeys([*found.proved, *found.likely, *stated]))


def find_nearest_solution(
    vocabulary: Vocabulary,
    constraints: Iterable[Constraint],
    assignment: Example,
    fixed: Iterable[int] = (),
    deterministic_time_limit: float = 0.5,
) -> SolveResult:
    """Find a solution that equals `assignment` on `fixed`, and elsewhere as far as possible."""
    constraints = list(constraints)
    solver = Solver(vocabulary, constraints)
    solver.fix_values(assignment.project_onto(fixed))
    solver.minimise_hamming_distance(assignment)
    result = solver.solve(
        min(deterministic_time_limit, 0.05), hint=assignment, **FAST_SOLVER_PARAMETERS
    )
    if result.example is None and not result.finished:
        if has_pigeonhole_conflict(vocabulary, constraints):
            return SolveResult(None, True)
        result = solver.solve(deterministic_time_limit, stop_after_first_solution=True)
    return result
