"""Fairness: by how much the counts of some values differ among the employees of a group."""

from dataclasses import dataclass

import numpy as np

from acquest.arrays import IntArray
from acquest.problem.examples import UNASSIGNED
from acquest.problem.expressions import Expr, make_call
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import UPPER, Bounds
from acquest.rules.nodes import Group
from acquest.rules.roster_text import build_roster_phrases, format_excluded_staff
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.base import Selector
from acquest.rules.selectors.calendar import Weekends
from acquest.rules.selectors.partitions import Every, GroupByAttribute
from acquest.rules.steps import list_positions, list_steps
from acquest.rules.templates.base import Template, Terms
from acquest.rules.value_sets import ValueSet, build_count, format_occurrence


@dataclass(frozen=True)
class Spread(Template, kind="spread"):
    """The greatest count of `values` at any index of the axis `among`, less the least.

    A fixed value, such as leave, adds to the least count, so that nobody must make up for leave.
    """

    values: ValueSet
    among: str

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        if len(rows := list_steps(group, self.among, vocabulary)) < 2:
            return []
        codes, credited = self._list_codes(group, vocabulary)
        greatest = make_call("max", *(build_count(row, codes, vocabulary) for row in rows))
        least = make_call("min", *(build_count(row, credited, vocabulary) for row in rows))
        return [make_call("-", greatest, least)]

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        """A row with an unassigned variable counts in the lower term as far as it is assigned."""
        steps = list_steps(group, self.among, vocabulary)
        if len(steps) < 2:
            return Terms(group_values[..., :0], group_values[..., :0])
        rows = group_values[..., np.concatenate(list_positions(steps, group))]
        starts = np.cumsum([0, *map(len, steps[:-1])])
        counts, credits, open_counts = (
            np.add.reduceat(np.isin(rows, codes).astype(np.int64), starts, axis=-1)
            for codes in (*self._list_codes(group, vocabulary), [UNASSIGNED])
        )
        lower = counts.max(axis=-1) - (credits + open_counts).min(axis=-1)
        upper = (counts + open_counts).max(axis=-1) - credits.min(axis=-1)
        return Terms(lower[..., None], upper[..., None])

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        return 0, len(list_steps(group, self.among, vocabulary)[0])

    def get_side_cost(self, side: int) -> float:
        return 0.0 if side == UPPER else np.inf

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        start = format_occurrence(self.values, group, vocabulary)
        return f"how often {start} differs by {bounds.format_amount()} between {self.among} indexes"

    def format_sentence(self, selector: Selector, bounds: Bounds, vocabulary: Vocabulary) -> str:
        rows = AxisSelector(getattr(selector, "arrays", ()), (Every(self.among),))
        if not (
            isinstance(selector, AxisSelector)
            and (roster := build_roster_phrases(rows, vocabulary))
        ):
            return super().format_sentence(selector, bounds, vocabulary)
        who = "all staff"
        for partition in selector.partitions:
            if isinstance(partition, GroupByAttribute):
                who = f"staff with the same {partition.attribute}"
        who += format_excluded_staff(selector.partitions, roster.array)
        shifts = roster.format_shifts(self.values)
        if any(isinstance(partition, Weekends) for partition in selector.partitions):
            shifts = f"weekend {shifts}"
        amount = bounds.format_amount()
        return f"Among {who}, the numbers of {shifts} in a period differ by {amount}."

    def _list_codes(self, group: Group, vocabulary: Vocabulary) -> list[tuple[int, ...]]:
        """Return the codes of `values`, and then those with the fixed values."""
        codes = self.values.encode_values(group[0], vocabulary)
        return [codes, tuple(sorted({*codes, *vocabulary.get_array(group[0]).fixed_values}))]
