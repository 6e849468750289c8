"""Features of the weekends of a row: how many are worked, and whether each is whole."""

from dataclasses import dataclass, replace

from acquest.problem.calendar import WEEK
from acquest.problem.expressions import Constraint, Expr, make_call
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import LOWER, Bounds
from acquest.rules.nodes import Group
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.roster_text import RosterPhrases
from acquest.rules.selectors.calendar import Weekends
from acquest.rules.steps import build_presence, list_steps
from acquest.rules.templates.base import ConditionTemplate, Proposals, Template
from acquest.rules.value_sets import ValueSet, build_membership, format_occurrence


def _list_shift_sets(context: ProposalContext) -> list[tuple[float, ValueSet]]:
    """Return work and each shift, if the groups are made of weekends."""
    if not (context.batch.has_partition(Weekends) and context.rest):
        return []
    rest = set(context.rest.values)
    return [
        (0.0 if values.is_complement else 2 + cost, values)
        for cost, values in context.basic_sets
        if values.is_complement or not set(values.values) <= rest
    ]


@dataclass(frozen=True)
class WeekendCount(Template, kind="weekend count"):
    """How many of a group's calendar weeks hold one of `values`. `along` is the axis of dates."""

    is_row_invariant = True

    values: ValueSet
    along: str

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        if context.batch.roster_axes:
            axis, is_single = context.batch.roster_axes[1].name, len(context.group) == 2
            for cost, values in _list_shift_sets(context) if not is_single else ():
                yield 0.2 + cost, cls(values, axis)

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        codes = self.values.encode_values(group[0], vocabulary)
        weeks = list_steps(group, self.along, vocabulary, WEEK)
        return [make_call("sum", *(build_presence(week, codes, vocabulary) for week in weeks))]

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        return 0, len(list_steps(group, self.along, vocabulary, WEEK))

    def get_side_cost(self, side: int) -> float:
        return 2.5 if side == LOWER else 0.0

    def is_per_period(self, group: Group, vocabulary: Vocabulary) -> bool:
        return True

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        start = format_occurrence(self.values, group, vocabulary)
        return f"{start} in {bounds.format_amount('calendar week')}"

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        if not roster.is_row:
            return None
        shift = "" if roster.is_work(self.values) else f"{roster.format_day(self.values)} on "
        if bounds.high == 0:
            when = "" if roster.when.endswith("weekends in a row") else roster.when
            return replace(roster, when=when).format_denial("work", f"{shift}weekends")
        return roster.format_statement("work", shift + bounds.format_amount("weekend"))


@dataclass(frozen=True)
class AllOrNone(ConditionTemplate, kind="all or none"):
    """Either every variable of the group takes one of `values`, or none does: whole weekends."""

    is_row_invariant = True

    values: ValueSet

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        for cost, values in _list_shift_sets(context) if len(context.group) == 2 else ():
            yield 0.2 + cost, cls(values)

    def build_conditions(self, group: Group, vocabulary: Vocabulary) -> list[Constraint]:
        codes = self.values.encode_values(group[0], vocabulary)
        first, *others = (build_membership(variable, codes, vocabulary) for variable in group)
        return [Constraint.from_expression(make_call("==", first, other)) for other in others]

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        return f"{format_occurrence(self.values, group, vocabulary)} in every cell or in none"

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        if roster.is_row and roster.when:
            return None
        shift = "" if roster.is_work(self.values) else f"{roster.format_day(self.values)} on "
        if not roster.is_row:
            verb = "have" if roster.is_rest(self.values) else "work"
            return roster.format_statement(verb, f"{shift}the same days")
        return roster.format_statement("work", f"{shift}both days of a weekend or neither")
