"""The length of each run of consecutive steps that hold a value of a set: Stretch."""

from dataclasses import dataclass

import numpy as np

from acquest.arrays import IntArray
from acquest.problem.expressions import Constraint, Expr, join_conditions
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import UPPER, Bounds
from acquest.rules.nodes import Group
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.roster_text import RosterPhrases
from acquest.rules.steps import build_absence, build_presence, list_steps, list_windows, match_steps
from acquest.rules.templates.base import Proposals, Template, Terms
from acquest.rules.value_sets import ValueSet, format_occurrence, list_code_sets
from acquest.rules.wording import format_count

_MAX_PROPOSED_MINIMUM = 7


@dataclass(frozen=True)
class RunLength(Template, kind="run length"):
    """`values` is one set, or None for each value in turn. A run at either end may be short."""

    is_row_invariant = True

    values: ValueSet | None
    along: str

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        batch = context.batch
        for axis in batch.sequence_axes if context.is_countable else ():
            if not batch.roster_axes:
                yield 2.0, cls(None, axis)
            if batch.is_line:
                options = context.basic_sets
                if context.rest and len(context.rest.values) > 1:  # Leave continues a run of rest.
                    options = [
                        (c, v) for c, v in options if not set(v.values) < set(context.rest.values)
                    ]
                    options.append((0.3, context.rest))
                base_cost = 0.3 if batch.roster_axes else 2.5
                yield from ((base_cost + 1.5 * cost, cls(values, axis)) for cost, values in options)

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        """Runs are not fixed in number, so `build_constraints` does without terms."""
        return []

    def build_constraints(
        self, bounds: Bounds, group: Group, vocabulary: Vocabulary
    ) -> list[Constraint]:
        steps, clauses = list_steps(group, self.along, vocabulary), []
        for codes in list_code_sets(self.values, group, vocabulary):
            present = [build_presence(step, codes, vocabulary) for step in steps]
            absent = tuple(build_absence(step, codes, vocabulary) for step in steps)
            if bounds.high is not None:
                clauses += list_windows(absent, bounds.high + 1)
            for length in range(1, min(bounds.low or 0, len(steps))):
                clauses += [
                    (present[start - 1], *absent[start : start + length], present[start + length])
                    for start in range(1, len(steps) - length)
                ]
        return [Constraint.from_expression(join_conditions("or", clause)) for clause in clauses]

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        """There is a term for each step. It applies where a run ends."""
        code_sets = list_code_sets(self.values, group, vocabulary)
        steps = list_steps(group, self.along, vocabulary)
        certain, possible = match_steps(group_values, code_sets, steps, group)
        positions = np.arange(1, len(steps) + 1, dtype=np.int32)
        lengths = positions - np.maximum.accumulate(positions * ~certain, axis=-1)
        # A run is closed where the steps on both sides certainly lack the values.
        possible_lengths = positions - np.maximum.accumulate(positions * ~possible, axis=-1)
        is_end, is_closed = certain.copy(), np.zeros_like(certain)
        is_end[..., :-1] &= ~certain[..., 1:]
        is_closed[..., :-1] = is_end[..., :-1] & ~possible[..., 1:]
        is_closed &= (lengths == possible_lengths) & (lengths < positions)
        shape, lengths = (
            (*group_values.shape[:-1], len(code_sets) * len(steps)),
            lengths.astype(np.float32),
        )
        lower, upper = np.where(is_end, lengths, -np.inf), np.where(is_closed, lengths, np.inf)
        return Terms(lower.reshape(shape), upper.reshape(shape))

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        return 1, len(list_steps(group, self.along, vocabulary))

    def is_bound_proposed(
        self, side: int, bound: int, group: Group, vocabulary: Vocabulary
    ) -> bool:
        """A long minimum is nearly always a sign of a value that hardly occurs."""
        return side == UPPER or bound <= _MAX_PROPOSED_MINIMUM

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        sides = []
        if bounds.high is not None:
            sides.append(f"at most {format_count(bounds.high, self.along)} in a row")
        if bounds.low is not None:
            minimum = format_count(bounds.low, self.along)
            sides.append(f"at least {minimum} in a row, except at the start and the end")
        return f"{format_occurrence(self.values, group, vocabulary)} in {' and '.join(sides)}"

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        if self.values is None or not roster.is_row:
            return None
        verb, amount = roster.format_days(self.values, bounds, "day")
        ending = "in a row" if bounds.low is None else "at a time"
        return roster.format_statement(verb, f"{amount} {ending}")
