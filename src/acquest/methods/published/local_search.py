"""Query generation by local search: greedy dives with backtracking, then neighbourhood repairs."""

from functools import cache

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.methods.group_testing.search import COST, GAIN, INFINITE_COST, complete_assignment
from acquest.methods.published.bias import Bias, Objective
from acquest.problem.examples import Example

_WEIGHT_SCALE = 1000  # The kernel's weights are integers.
_SEED_DIVE_COUNT, _REPAIR_COUNT = 3, 5


class DiveSearch:
    """Searches assignments of `variables` that satisfy C_L and cover `cases` of high weight."""

    def __init__(
        self, bias: Bias, variables: IntArray, cases: IntArray, weights: FloatArray
    ) -> None:
        self._bias, self._variables = bias, variables
        bias_index = bias.bias_index
        is_inside = bias.is_within(bias_index.arrays.scope_variables, variables)[
            bias_index.scope_by_case
        ]
        self.case_weights = np.zeros((bias_index.case_count, 2), dtype=np.int64)
        self.case_weights[cases, GAIN] = np.rint(weights * _WEIGHT_SCALE)
        self.case_weights[is_inside & bias.get_blocked_cases(), COST] = INFINITE_COST
        self._is_scope_active = np.zeros(len(bias_index.arrays.table_by_scope), dtype=bool)
        is_weighted = (self.case_weights[:, GAIN] | self.case_weights[:, COST]) != 0
        self._is_scope_active[bias_index.scope_by_case[is_weighted]] = True
        # The kernel visits a variable's scopes at each assignment, so inactive ones are removed.
        arrays = bias_index.arrays
        entries = np.flatnonzero(self._is_scope_active[arrays.incident_scopes])
        self._arrays = arrays._replace(
            incident_scopes=arrays.incident_scopes[entries],
            incident_starts=entries.searchsorted(arrays.incident_starts),
        )
        self._excluded_values = np.zeros_like(bias.version_space.side_constraints.excluded_values)
        self._excluded_values[variables] = bias.version_space.side_constraints.excluded_values[
            variables
        ]

    def extend_assignment(
        self, fixed: Example, noise: float = 0.001, steps_per_variable: int = 4
    ) -> Example:
        """Extend `fixed` as far as possible within `steps_per_variable`.

        `noise` is the amplitude of random perturbations of the weights. If it is 0, ties go to the
        lowest value, as in a solver.
        """
        bias_index, side_constraints = (
            self._bias.bias_index,
            self._bias.version_space.side_constraints,
        )
        excluded_values = self._excluded_values.copy()
        excluded_values[fixed.variables] = True
        excluded_values[fixed.variables, bias_index.get_value_indexes(fixed)] = False
        value_preferences = self._bias.rng.random(excluded_values.shape) * noise * _WEIGHT_SCALE
        value_preferences -= (
            np.arange(excluded_values.shape[1]) / excluded_values.shape[1] * (noise == 0)
        )
        max_step_count = len(excluded_values) + steps_per_variable * len(self._variables)
        value_indexes, _ = complete_assignment(
            self._arrays,
            self.case_weights,
            self._is_scope_active,
            excluded_values,
            value_preferences,
            max_step_count,
        )
        assigned = self._variables[value_indexes[self._variables] >= 0]
        example = bias_index.build_assignment(assigned, value_indexes[assigned])
        while unsatisfiable := side_constraints.find_unsatisfiable_constraints(example):
            assigned_scope = [
                variable for variable in unsatisfiable[0].scope if variable in example
            ]
            free_variables = [variable for variable in assigned_scope if variable not in fixed]
            example = example.without(
                [int(self._bias.rng.choice(free_variables or assigned_scope))]
            )
        return example


def search_locally(bias: Bias, variables: IntArray, objective: Objective) -> Example | None:
    """Return an irredundant example of high `objective`, on all of `variables` if possible.

    It is seeded by an exact search on single scopes, so None means that B[variables] is empty.
    """
    if not len(cases := bias.get_open_cases(variables)):
        return None
    weights = bias.compute_case_weights(cases, objective)
    seeds: list[Example] = []
    for case in cases[np.argsort(-weights - 0.5 * bias.rng.random(len(cases)))]:
        if (seed := bias.find_witness(int(case))) is not None:
            seeds.append(seed)
        if len(seeds) == _SEED_DIVE_COUNT:
            break
    if not seeds:
        return None
    search = DiveSearch(bias, variables, cases, weights)

    @cache
    def compute_score(example: Example) -> tuple[bool, bool, int]:
        kappa = bias.find_kappa_cases(example)
        return (
            len(kappa) > 0,
            len(example) == len(variables),
            search.case_weights[kappa, GAIN].sum(),
        )

    # A solver's first solution has the lowest values. In later queries that tie-break would put the
    # violated scope first, where FindScope gets no positive answer and eliminates no candidate.
    unseeded = search.extend_assignment(Example(), noise=0.001 * bias.get_blocked_cases().any())
    best = max([unseeded, *map(search.extend_assignment, seeds), seeds[0]], key=compute_score)
    for _ in range(_REPAIR_COUNT):
        selected = best.variables[bias.rng.random(len(best)) < 0.4]
        best = max(
            best,
            search.extend_assignment(best.project_onto(selected.tolist()), noise=0.5),
            key=compute_score,
        )
    return best
