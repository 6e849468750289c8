"""A total for one period, in proportion to the days on which the employee is available."""

from dataclasses import dataclass

import numpy as np

from acquest.arrays import IntArray
from acquest.problem.examples import UNASSIGNED
from acquest.problem.expressions import Constraint, Expr, make_call
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import UPPER, Bounds
from acquest.rules.nodes import Group
from acquest.rules.roster_text import RosterPhrases
from acquest.rules.templates.base import Template, Terms
from acquest.rules.value_sets import build_exclusion


@dataclass(frozen=True)
class ProRata(Template, kind="pro rata"):
    """The bounds on `total` are for `day_count` days without a fixed value, such as leave.

    For other numbers of days they are scaled, and rounded to a multiple of the step of `total`.
    """

    is_row_invariant = True

    total: Template  # With one term.
    day_count: int

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        return self.total.build_terms(group, vocabulary)

    def build_constraints(
        self, bounds: Bounds, group: Group, vocabulary: Vocabulary
    ) -> list[Constraint]:
        if bounds.high == 0:
            return self.total.build_constraints(bounds, group, vocabulary)
        [total], step = self.build_terms(group, vocabulary), self.get_step(group, vocabulary)
        fixed = tuple(sorted(vocabulary.get_array(group[0]).fixed_values))
        divisor, constraints = step * self.day_count, []
        for side, stated in bounds.list_sides():
            bound = side * (side * stated // step * step)
            op, rounding = "<=" if side == UPPER else ">=", divisor // 2
            if fixed:
                available = make_call(
                    "sum", *(build_exclusion(v, fixed, vocabulary) for v in group)
                )
                scaled = make_call("+", make_call("*", bound, available), rounding)
                limit = make_call("*", step, make_call("//", scaled, divisor))
                condition = make_call(op, make_call("-", total, limit), 0)
            else:
                condition = make_call(op, total, (bound * len(group) + rounding) // divisor * step)
            if side == UPPER or bound > 0:
                constraints.append(Constraint.from_expression(condition))
        return constraints

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        """The lower term is the least maximum that holds, and the upper the greatest minimum."""
        totals = self.total.evaluate_terms(group_values, group, vocabulary).lower
        step = self.get_step(group, vocabulary)
        fixed = list(vocabulary.get_array(group[0]).fixed_values)
        available = np.isin(group_values, fixed, invert=True).sum(axis=-1, keepdims=True)
        is_open = (group_values == UNASSIGNED).any(axis=-1, keepdims=True) | (available == 0)
        available = np.maximum(available, 1)
        divisor = step * self.day_count
        scaled = totals * self.day_count - divisor // 2
        lower, upper = np.maximum(-(-scaled // available), 0), (scaled + divisor - 1) // available
        lower, upper = -(-lower // step) * step, upper // step * step
        return Terms(np.where(is_open, -np.inf, lower), np.where(is_open, np.inf, upper))

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        return 0, self.total.compute_range(group[:1], vocabulary)[1] * self.day_count

    def get_step(self, group: Group, vocabulary: Vocabulary) -> int:
        return self.total.get_step(group, vocabulary)

    def get_side_cost(self, side: int) -> float:
        return self.total.get_side_cost(side)

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        return f"{self.total.format_clause(bounds, group, vocabulary)} {self._format_basis()}"

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        text = self.total.format_roster_sentence(bounds, roster)
        return text and f"{text.removesuffix('.')} {self._format_basis()}."

    def _format_basis(self) -> str:
        return f"per {self.day_count} days, pro rata"
