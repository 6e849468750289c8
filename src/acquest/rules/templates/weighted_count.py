"""The total of a numeric attribute of the values, such as the minutes of the shifts worked."""

import math
from dataclasses import dataclass

import numpy as np

from acquest.arrays import IntArray
from acquest.problem.expressions import Expr, make_call
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.nodes import Group
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.roster_text import RosterPhrases
from acquest.rules.selectors.calendar import CalendarWeeks, EachPeriod
from acquest.rules.selectors.partitions import FilterByAttribute
from acquest.rules.templates.base import Proposals, Template, Terms
from acquest.rules.value_sets import build_count, match_values
from acquest.rules.wording import format_variables_noun


@dataclass(frozen=True)
class WeightedCount(Template, kind="weighted count"):
    """A value that lacks `attribute` counts as 0."""

    is_row_invariant = True

    attribute: str

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        batch, attribute_table = (
            context.batch,
            context.vocabulary.value_attributes.get(context.batch.arrays[0].name),
        )
        is_total = batch.has_partition(EachPeriod) or batch.has_partition(CalendarWeeks)
        if batch.roster_axes and (not is_total or batch.has_partition(FilterByAttribute)):
            return
        if attribute_table and batch.has_one_domain and context.is_plain:
            for name, amounts in attribute_table.attributes.items():
                is_numeric = all(type(amount) is int for amount in amounts.values())
                if is_numeric and len(set(amounts.values()) - {0}) > 1:  # Else it is a count.
                    yield 0.5 if batch.roster_axes else 2.0, cls(name)

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        classes = self._list_classes(group, vocabulary).items()
        products = (
            make_call("*", w, build_count(group, codes, vocabulary)) for w, codes in classes if w
        )
        return [make_call("sum", *products)]

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        classes = self._list_classes(group, vocabulary)
        counts = match_values(group_values, list(classes.values()))[0].sum(axis=-2)
        total = (counts @ np.array(list(classes)))[..., None]
        open_count = len(group) - counts.sum(axis=-1, keepdims=True)
        return Terms(total + open_count * min(classes), total + open_count * max(classes))

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        weights = self._list_classes(group, vocabulary)
        return len(group) * min(weights), len(group) * max(weights)

    def get_step(self, group: Group, vocabulary: Vocabulary) -> int:
        return math.gcd(*self._list_classes(group, vocabulary)) or 1

    def is_per_period(self, group: Group, vocabulary: Vocabulary) -> bool:
        return True

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        noun = format_variables_noun(group, vocabulary)
        return f"the {noun} have {bounds.format_amount()} {self.attribute} in all"

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        if not roster.is_row:
            return None
        if self.attribute == "minutes" and all(b % 60 == 0 for _, b in bounds.list_sides()):
            hours = Bounds(*(None if b is None else b // 60 for b in (bounds.low, bounds.high)))
            return roster.format_statement("work", hours.format_amount("hour"))
        return roster.format_statement("work", f"{bounds.format_amount()} {self.attribute}")

    def _list_classes(self, group: Group, vocabulary: Vocabulary) -> dict[int, tuple[int, ...]]:
        """Return the codes that have each weight."""
        array = vocabulary.get_array(group[0])
        amounts = vocabulary.value_attributes[array.name].attributes[self.attribute]
        classes: dict[int, tuple[int, ...]] = {}
        for code in array.values:
            weight = int(amounts.get(code, 0))
            classes[weight] = (*classes.get(weight, ()), code)
        return classes
