"""How many separate runs of steps hold a value of a set, as in the SubsetFocus constraint."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from acquest.arrays import IntArray
from acquest.problem.expressions import Expr, make_call
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import UPPER, Bounds
from acquest.rules.nodes import Group
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.steps import build_absence, build_presence, list_steps, match_steps
from acquest.rules.templates.base import Proposals, Template, Terms, relax_open_terms
from acquest.rules.value_sets import ValueSet, format_occurrence, list_code_sets


@dataclass(frozen=True)
class RunCount(Template, kind="run count"):
    """`values` is one set, or None for each value in turn."""

    is_row_invariant = True

    values: ValueSet | None
    along: str

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        batch = context.batch
        if context.is_countable and batch.is_line and not batch.roster_axes:
            for axis in batch.sequence_axes:
                yield 4.0, cls(None, axis)
                yield from ((4 + cost, cls(values, axis)) for cost, values in context.value_sets)

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        steps, terms = list_steps(group, self.along, vocabulary), list[Expr]()
        for codes in list_code_sets(self.values, group, vocabulary):
            starts = (
                make_call(
                    "and", build_absence(a, codes, vocabulary), build_presence(b, codes, vocabulary)
                )
                for a, b in itertools.pairwise(steps)
            )
            terms.append(make_call("sum", build_presence(steps[0], codes, vocabulary), *starts))
        return terms

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        code_sets = list_code_sets(self.values, group, vocabulary)
        steps = list_steps(group, self.along, vocabulary)
        certain, possible = match_steps(group_values, code_sets, steps, group)
        counts = certain[..., 0] + np.sum(certain[..., 1:] > certain[..., :-1], axis=-1)
        return relax_open_terms(counts, (certain != possible).any(axis=-1))

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        return 0, (len(list_steps(group, self.along, vocabulary)) + 1) // 2

    def get_side_cost(self, side: int) -> float:
        return 0.0 if side == UPPER else math.inf

    def is_per_period(self, group: Group, vocabulary: Vocabulary) -> bool:
        return True

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        start = format_occurrence(self.values, group, vocabulary)
        return f"{start} in {bounds.format_amount('unbroken run')} along {self.along}"
