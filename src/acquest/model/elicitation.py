"""Find an optimal solution while asking for few of the missing preferences.

After Gelain, Pini, Rossi, Venable and Walsh (Artificial Intelligence 174, 2010): branch and bound
runs on the relaxation in which each missing value has zero loss, and the user is queried only
about the optimum of that relaxation. Here CP-SAT solves it again whenever an answer raises the
loss of that optimum. The first optimum with no missing value is necessarily optimal.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cpmpy as cp

from acquest.errors import error_context
from acquest.model.cpmpy_model import set_variable_values
from acquest.model.data import ModelData
from acquest.model.deadline import Deadline
from acquest.model.preferences import (
    LOSS_SCALE,
    Combination,
    PreferenceQuery,
    Preferences,
    compute_loss,
)
from acquest.model.solution_search import create_solver
from acquest.model.text import format_variable_value
from acquest.problem.examples import Example, NestedAssignment

type PreferenceKey = tuple[int, Combination]  # A soft constraint's index, and a tuple on its scope.


@dataclass(frozen=True)
class ElicitationResult:
    """A solution that is optimal for every completion of the missing preferences."""

    plan: NestedAssignment
    value: float
    asked: dict[PreferenceQuery, float]
    missing: int  # How many values were missing at the start.
    example: Example = field(repr=False)


def elicit_preferences(
    model: ModelData,
    preferences: Preferences,
    ask: Callable[[PreferenceQuery], float],
    given: Example,
    timeout: float | None,
) -> ElicitationResult | None:
    """`timeout` limits each search. The time spent on answers does not count."""
    relaxation = _OptimisticRelaxation(model, preferences, given)
    missing, asked = len(relaxation.indicators) - len(relaxation.losses), {}
    while (example := relaxation.find_best_solution(Deadline(timeout))) is not None:
        entries = [
            (p, tuple(map(example.__getitem__, s.variables)))
            for p, s in enumerate(preferences.soft)
        ]
        lower_bound = relaxation.compute_total_loss(entries)
        is_loss_maximal = (
            preferences.is_fuzzy and lower_bound == LOSS_SCALE
        )  # Then no answer can matter.
        for entry in (
            entry for entry in entries if entry not in relaxation.losses and not is_loss_maximal
        ):
            query = _build_query(entry, preferences, model)
            asked[query] = ask(query)
            with error_context(f"the answer for {query.name}"):
                relaxation.losses[entry] = compute_loss(asked[query], preferences.is_fuzzy)
            if relaxation.compute_total_loss(entries) > lower_bound:
                break
        else:
            set_variable_values(model.solver_variables, example)
            plan = example.plan(model.problem.vocabulary)
            return ElicitationResult(
                plan, preferences.decode_loss(lower_bound), asked, missing, example
            )
    return None


def _build_query(
    entry: PreferenceKey, preferences: Preferences, model: ModelData
) -> PreferenceQuery:
    soft, vocabulary = preferences.soft[entry[0]], model.problem.vocabulary
    pairs = list(zip(soft.variables, entry[1]))
    assignment_text = ", ".join(
        format_variable_value(variable, value, vocabulary) for variable, value in pairs
    )
    text = (
        f"How good is {assignment_text}, from 0 to 1?"
        if preferences.is_fuzzy
        else f"What does {assignment_text} cost?"
    )
    values = tuple(
        vocabulary.decode_value(vocabulary.get_array(variable), value) for variable, value in pairs
    )
    return PreferenceQuery(
        soft.name, tuple(map(vocabulary.format_reference, soft.variables)), values, text
    )


class _OptimisticRelaxation:
    """The optimisation problem in which each missing preference has zero loss."""

    def __init__(self, model: ModelData, preferences: Preferences, given: Example) -> None:
        self.fuzzy, self.preference_count = preferences.is_fuzzy, len(preferences.soft)
        self.solver = create_solver(model)
        self.solver.fix_values(given)
        self.indicators: dict[PreferenceKey, Any] = {}
        self.losses: dict[PreferenceKey, int] = {}
        self.max_loss = cp.intvar(0, LOSS_SCALE)
        self._linked_entries: set[PreferenceKey] = set()
        for index, soft in enumerate(preferences.soft):
            variables = [self.solver.variables[variable] for variable in soft.variables]
            for values, loss in soft.losses.items():
                indicator = self.indicators[index, values] = cp.boolvar()
                self.solver.native += [
                    indicator.implies(variable == x) for variable, x in zip(variables, values)
                ]
                if loss is not None:
                    self.losses[index, values] = loss
            self.solver.native += cp.sum([self.indicators[index, v] for v in soft.losses]) == 1

    def compute_total_loss(self, entries: list[PreferenceKey]) -> int:
        losses = [self.losses.get(entry, 0) for entry in entries]
        return max(losses) if self.fuzzy else sum(losses)

    def find_best_solution(self, deadline: Deadline) -> Example | None:
        """Return a solution of minimum loss, with ties broken by the count of missing values."""
        weight = self.preference_count + 1
        terms = [
            (1, indicator)
            for entry, indicator in self.indicators.items()
            if entry not in self.losses
        ]
        if self.fuzzy:
            for entry in [entry for entry in self.losses if entry not in self._linked_entries]:
                self.solver.native += self.indicators[entry].implies(
                    self.max_loss >= self.losses[entry]
                )
                self._linked_entries.add(entry)
            terms.append((weight, self.max_loss))
        else:
            terms += [
                (weight * loss, self.indicators[entry]) for entry, loss in self.losses.items()
            ]
        self.solver.native.minimize(cp.sum([factor * term for factor, term in terms]))
        result = self.solver.solve(math.inf, timeout=deadline.remaining_seconds)
        if not result.finished:
            raise deadline.build_error("No plan was proved best")
        return result.example
