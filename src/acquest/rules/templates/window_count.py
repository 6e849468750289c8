"""In each window of consecutive steps, how many hold a value of a set: the Sequence constraint."""

import math
from dataclasses import dataclass

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.problem.expressions import Expr, make_call
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import LOWER, Bounds
from acquest.rules.nodes import Group
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.roster_text import RosterPhrases
from acquest.rules.steps import build_presence, list_steps, list_windows, match_steps
from acquest.rules.templates.base import Proposals, Template, Terms
from acquest.rules.value_sets import ValueSet, build_count, format_occurrence, list_code_sets
from acquest.rules.wording import format_count


@dataclass(frozen=True)
class WindowCount(Template, kind="window count"):
    """`values` is one set, or None for each value in turn."""

    is_row_invariant = True

    values: ValueSet | None
    along: str
    length: int

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        batch = context.batch
        for axis in batch.sequence_axes if context.is_countable else ():
            size = batch.open_axes[axis]
            lengths = [n for n in range(3, size) if n <= 7 or (n % 7 == 0 and 2 * n <= size)]
            if not batch.roster_axes:
                options = context.value_sets if batch.is_line else []
                for length in lengths:
                    yield 4 + math.log(length), cls(None, axis, length)
                    yield from (
                        (4 + math.log(length) + c, cls(v, axis, length)) for c, v in options
                    )
                continue
            for cost, values in context.basic_sets:
                if values.is_complement:
                    for length in sorted({*lengths, *range(8, min(size, 14))} - {3}):
                        yield 2.0 if length == 7 else 4.5, cls(values, axis, length)
                elif values != context.rest:
                    yield from ((3 + cost, cls(values, axis, n)) for n in lengths if n in (7, 14))

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        steps = list_steps(group, self.along, vocabulary)
        return [
            build_count(sum(window, ()), codes, vocabulary)
            if len(steps) == len(group)
            else make_call("sum", *(build_presence(step, codes, vocabulary) for step in window))
            for codes in list_code_sets(self.values, group, vocabulary)
            for window in list_windows(steps, self.length)
        ]

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        def sum_windows(matches: BoolArray) -> IntArray:
            totals = np.cumsum(matches, axis=-1, dtype=np.int64)
            sums = totals[..., self.length - 1 :].copy()
            sums[..., 1:] -= totals[..., : -self.length]
            return sums.reshape(*sums.shape[:-2], sums.shape[-2] * sums.shape[-1])

        code_sets = list_code_sets(self.values, group, vocabulary)
        steps = list_steps(group, self.along, vocabulary)
        certain, possible = match_steps(group_values, code_sets, steps, group)
        lower = sum_windows(certain)
        return Terms(lower, lower if possible is certain else sum_windows(possible))

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        return 0, self.length

    def get_side_cost(self, side: int) -> float:
        return 1.5 if side == LOWER else 0.0

    def is_bound_proposed(
        self, side: int, bound: int, group: Group, vocabulary: Vocabulary
    ) -> bool:
        """None or all in a window is a count, and all but one is a run."""
        return 0 < bound < self.length and bound != (1 if side == LOWER else self.length - 1)

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        start = format_occurrence(self.values, group, vocabulary)
        window = format_count(self.length, self.along)
        return f"{start} in {bounds.format_amount()} of any {window} in a row"

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        if self.values is None or not roster.is_row:
            return None
        verb, amount = roster.format_days(self.values, bounds)
        return roster.format_statement(verb, f"{amount} in any {self.length} days in a row")
