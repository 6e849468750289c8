"""A forbidden pattern of consecutive steps, such as a night and then an early shift."""

import itertools
from dataclasses import dataclass

import numpy as np

from acquest.arrays import IntArray
from acquest.problem.expressions import Constraint, join_conditions
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.nodes import Group
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.roster_text import RosterPhrases
from acquest.rules.steps import list_steps, list_windows, match_steps
from acquest.rules.templates.base import ConditionTemplate, Proposals, Template, Terms
from acquest.rules.value_sets import ValueSet, build_exclusion

_MAX_VALUE_COUNT = 24
_MAX_VALUES_FOR_ALL_TRIPLES = 5


@dataclass(frozen=True)
class Pattern(ConditionTemplate, kind="pattern"):
    """No consecutive steps hold a value of each of `steps` in turn."""

    is_row_invariant = True

    steps: tuple[ValueSet, ...]
    along: str

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        """Patterns that `RunLength` expresses are left to it."""
        batch, codes = context.batch, context.choosable_codes
        if not (batch.is_line and batch.sequence_axes and 2 < len(codes) <= _MAX_VALUE_COUNT):
            return
        axis, rest = batch.sequence_axes[0], context.rest
        singles = [context.build_set([code]) for code in codes]
        shifts = [v for v in singles if not rest or v.values[0] not in rest.values]
        base_cost = np.log(len(shifts)) * (0.5 if batch.roster_axes else 2) + 0.5
        for pair in itertools.permutations(shifts, 2):
            yield base_cost, cls(pair, axis)
        if rest is None:
            return
        work = rest.invert_set()
        for shift in shifts:
            yield base_cost + 2.5, cls((rest, shift), axis)
            yield base_cost + 2.5, cls((shift, rest), axis)
            yield base_cost + 2, cls((shift, work), axis)
            yield base_cost + 3, cls((work, shift), axis)
            yield base_cost + 1, cls((shift, rest, work), axis)
            yield base_cost + 3, cls((shift, rest, rest, work), axis)
            yield base_cost + 3, cls((work, rest, shift), axis)
            yield base_cost + 3, cls((shift, shift, work), axis)
            yield from ((base_cost + 3.5, cls((shift, rest, last), axis)) for last in shifts)
        if len(codes) <= _MAX_VALUES_FOR_ALL_TRIPLES:
            for triple in itertools.product([rest, *shifts], shifts, [rest, *shifts]):
                if len(set(triple)) > 1:
                    yield base_cost + 5.5, cls(triple, axis)

    def build_conditions(self, group: Group, vocabulary: Vocabulary) -> list[Constraint]:
        code_sets = [values.encode_values(group[0], vocabulary) for values in self.steps]
        return [
            Constraint.from_expression(
                join_conditions(
                    "or", (build_exclusion(v, c, vocabulary) for v, c in zip(variables, code_sets))
                )
            )
            for window in list_windows(list_steps(group, self.along, vocabulary), len(self.steps))
            for variables in itertools.product(*window)
        ]

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        code_sets = [values.encode_values(group[0], vocabulary) for values in self.steps]
        steps = list_steps(group, self.along, vocabulary)
        window_count = max(len(steps) - len(code_sets) + 1, 0)
        lower, upper = (
            np.logical_and.reduce(
                [matches[..., k, k : k + window_count] for k in range(len(code_sets))]
            ).view(np.int8)
            for matches in match_steps(group_values, code_sets, steps, group)
        )
        return Terms(lower, upper)

    def merge_template(
        self, other: Template, group: Group, vocabulary: Vocabulary
    ) -> Template | None:
        """Patterns that differ in one step become one, with the union of the two sets there."""
        if not isinstance(other, Pattern) or other.along != self.along:
            return None
        differing = [k for k, pair in enumerate(zip(self.steps, other.steps)) if len(set(pair)) > 1]
        if len(self.steps) != len(other.steps) or len(differing) != 1:
            return None
        index, array = differing[0], vocabulary.get_array(group[0])
        codes = {
            c for p in (self, other) for c in p.steps[index].encode_values(group[0], vocabulary)
        }
        merged = ValueSet.from_codes(codes, array, vocabulary)
        return Pattern((*self.steps[:index], merged, *self.steps[index + 1 :]), self.along)

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        names = [values.format_values().removeprefix("the value ") for values in self.steps]
        return f"from one {self.along} to the next, {_format_succession(names)}"

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        if not roster.is_row:
            return None
        text = _format_succession([roster.format_day(values) for values in self.steps])
        if roster.who or roster.exceptions or roster.when:
            who = f"for {roster.who or 'everyone'}{roster.exceptions},"
            return roster.join_sentence(who, roster.when and f"{roster.when},", text)
        is_own_word = text.startswith(("a ", "anything ", "shift "))
        return roster.join_sentence(text) if is_own_word else f"{text}."


def _format_succession(names: list[str]) -> str:
    first, *later = names
    if len(later) == 3 and later[0] == later[1] == "a day off":
        later[:2] = ["just two days off"]
    elif len(later) == 2 and later[0] == "a day off":
        later[0] = "just one day off"
    return f"{first} is never followed by {' and then '.join(later)}"
