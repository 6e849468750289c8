"""How many variables of a group take a value of a set."""

from dataclasses import dataclass

from acquest.arrays import IntArray
from acquest.problem.expressions import Constraint, Expr
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import LOWER, Bounds
from acquest.rules.nodes import Group
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.roster_text import RosterPhrases
from acquest.rules.selectors.base import Selector
from acquest.rules.selectors.calendar import CalendarWeeks, Weekends
from acquest.rules.selectors.partitions import FilterByAttribute, Subset
from acquest.rules.templates.base import Proposals, Template, Terms
from acquest.rules.value_sets import (
    ValueSet,
    build_count,
    build_exclusion,
    format_occurrence,
    list_code_sets,
    match_values,
)
from acquest.rules.wording import format_value_ranges, format_variable_names, join_words


@dataclass(frozen=True)
class Count(Template, kind="count"):
    """One term for `values` or, for None, one for each value: a global cardinality constraint."""

    is_row_invariant = True

    values: ValueSet | None

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        batch = context.batch
        is_binary = batch.is_numeric and len(context.domain) == 2  # Its count is its sum.
        if not context.is_countable or is_binary or len(context.group) < 2:
            return
        if not batch.roster_axes:
            yield 1.0, cls(None)
            if context.is_plain:
                options = context.value_sets[: 1 if len(context.domain) == 2 else None]
                yield from ((2 + cost, cls(values)) for cost, values in options)
        elif not (batch.sequence_axes or batch.has_partition(Weekends)):
            is_narrowed = batch.has_partition(FilterByAttribute) or batch.has_partition(Subset)
            is_weekly = batch.has_partition(CalendarWeeks)
            for cost, values in context.basic_sets if is_narrowed else context.value_sets:
                is_work = values.invert_set() == context.rest
                is_rest = context.rest is not None and set(values.values) <= set(
                    context.rest.values
                )
                if is_weekly and is_rest and not is_work:
                    yield 0.7, cls(values)  # Planners count a week by its days off.
                elif is_work and is_weekly and len(values.values) == 1:
                    continue
                elif is_work or not is_rest:
                    is_cover = batch.unit_axis is not None and bool(batch.unit_axis.dates)
                    if (
                        is_cover and len(context.choosable_codes) > 2
                    ):  # Cover is set shift by shift.
                        cost = 1.5 if is_work else cost - 0.8
                    yield 0.5 + cost + (1 if is_weekly else 0), cls(values)

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        code_sets = list_code_sets(self.values, group, vocabulary)
        return [build_count(group, codes, vocabulary) for codes in code_sets]

    def build_constraints(
        self, bounds: Bounds, group: Group, vocabulary: Vocabulary
    ) -> list[Constraint]:
        """A count of zero is stated for each variable, so that a partial example can violate it."""
        if bounds.high != 0 or self.values is None or (bounds.low or 0) > 0:
            return super().build_constraints(bounds, group, vocabulary)
        codes = self.values.encode_values(group[0], vocabulary)
        return [
            Constraint.from_expression(build_exclusion(variable, codes, vocabulary))
            for variable in group
        ]

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        certain, possible = match_values(
            group_values, list_code_sets(self.values, group, vocabulary)
        )
        lower = certain.sum(axis=-2)
        return Terms(lower, lower if possible is certain else possible.sum(axis=-2))

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        return 0, len(group)

    def get_side_cost(self, side: int) -> float:
        return 0.5 if side == LOWER else 0.0

    def is_bound_proposed(
        self, side: int, bound: int, group: Group, vocabulary: Vocabulary
    ) -> bool:
        """A bound on every value must allow an even share. At most once is all-different."""
        share = len(group) / len(vocabulary.domain(group[0]))
        return self.values is not None or (bound > (side != LOWER) and side * share <= side * bound)

    def is_part_of(self, other: Template, group: Group, vocabulary: Vocabulary) -> bool:
        if not (isinstance(other, Count) and self.values and other.values):
            return False
        own, others = (v.encode_values(group[0], vocabulary) for v in (self.values, other.values))
        return set(own) < set(others)

    def is_per_period(self, group: Group, vocabulary: Vocabulary) -> bool:
        return True

    def compute_even_share(self, group: Group, vocabulary: Vocabulary) -> int | None:
        share, remainder = divmod(len(group), len(vocabulary.domain(group[0])))
        return None if self.values or remainder else share

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        if bounds.high == 0:
            return format_occurrence(self.values, group, vocabulary, "never appears")
        is_set = self.values is not None and len(self.values.values) > 1
        start = format_occurrence(self.values, group, vocabulary)
        return f"{start} {bounds.format_amount('time')}{' in all' if is_set else ''}"

    def format_sentence(self, selector: Selector, bounds: Bounds, vocabulary: Vocabulary) -> str:
        """A count over a few options reads "At most 1 of a, b and c is True."."""
        group, *others = selector.list_groups(vocabulary)
        if self.values is None or others or any(vocabulary.get_array(v).axes for v in group):
            return super().format_sentence(selector, bounds, vocabulary)
        values = self.values
        if bounds.high is None and 2 * (bounds.low or 0) > len(group):
            values, bounds = values.invert_set(), Bounds(None, len(group) - (bounds.low or 0))
        codes = values.encode_values(group[0], vocabulary)
        listed = join_words(format_value_ranges(codes, group[0], vocabulary), "or")
        if bounds.high == 0 and 2 * len(codes) > len(vocabulary.domain(group[0])):
            allowed = values.invert_set().encode_values(group[0], vocabulary)
            listed = join_words(format_value_ranges(allowed, group[0], vocabulary), "or")
            return f"Each of {format_variable_names(group, vocabulary)} is {listed}."
        amount = "None" if bounds.high == 0 else bounds.format_amount().capitalize()
        verb = "is" if bounds.is_singular or bounds.high == 0 else "are"
        return f"{amount} of {format_variable_names(group, vocabulary)} {verb} {listed}."

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        if self.values is None:
            return None
        if not roster.is_row:
            return _format_cover(self.values, bounds, roster)
        verb, amount = roster.format_days(self.values, bounds)
        if bounds.high != 0:
            return roster.format_statement(verb, amount)
        if shifts := roster.format_only_shifts(self.values):
            return roster.format_statement("work", f"only {shifts}")
        shift = "" if roster.is_work(self.values) else roster.format_day(self.values)
        return roster.format_denial(verb, shift)


def _format_cover(values: ValueSet, bounds: Bounds, roster: RosterPhrases) -> str:
    is_singular = bounds.is_singular or bounds.high == 0
    if roster.is_rest(values):
        predicate = "is off" if is_singular else "are off"
    else:
        shift = "" if roster.is_work(values) else f" {roster.format_day(values)}"
        predicate = f"works{shift}" if is_singular else f"work{shift}"
    if roster.member_count == 2 and bounds == Bounds(None, 1):
        predicate = predicate.replace("works", "work", 1).replace("is off", "are off", 1)
        return roster.join_sentence(
            roster.who, "never both", predicate, "on the same day", roster.when
        )
    if roster.who:
        amount = "none" if bounds.high == 0 else bounds.format_amount()
        subject = f"{amount} of {'' if roster.member_count else 'the '}{roster.who}"
    else:
        subject = "nobody" if bounds.high == 0 else bounds.format_amount("person")
    return roster.join_sentence(f"{roster.when or 'every day'},", subject, predicate)
