"""The interface of a template, with defaults that follow from its terms."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import ClassVar, NamedTuple, Self

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.problem.evaluation import evaluate_expression
from acquest.problem.examples import UNASSIGNED
from acquest.problem.expressions import Constraint, Expr, make_call
from acquest.problem.intervals import compute_interval
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.instance_map import InstanceMap
from acquest.rules.nodes import Group, SerialisableNode
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.roster_text import RosterPhrases, build_roster_phrases
from acquest.rules.selectors.base import Selector

type Proposals = Iterator[tuple[float, Template]]  # Each with its cost: minus its log prior.


class Terms(NamedTuple):
    """The least and the greatest value of each term, with shape (..., term count).

    They are equal unless a term has an unassigned variable, or does not apply.
    """

    lower: FloatArray | IntArray
    upper: FloatArray | IntArray


class Template(SerialisableNode, ABC):
    """An integer feature of a group, made of one or more terms. Bounds apply to every term."""

    # Whether the constraints on a group within one row are the same for every row of the array.
    is_row_invariant: ClassVar[bool] = False

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        """Yield the templates of this kind that are worth trying on `context.batch`."""
        yield from ()

    @abstractmethod
    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        """Return each term as an expression over the problem's variables."""

    @abstractmethod
    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        """Return the end of a sentence about a typical `group`: "the cells add up to 15"."""

    def build_constraints(
        self, bounds: Bounds, group: Group, vocabulary: Vocabulary
    ) -> list[Constraint]:
        comparisons = self.list_comparisons(bounds, group, vocabulary)
        return [
            Constraint(make_call(op, term.relation, bound), term.scope)
            for term in _list_scoped_terms(self, group, vocabulary)
            for op, bound in comparisons
        ]

    def list_comparisons(
        self, bounds: Bounds, group: Group, vocabulary: Vocabulary
    ) -> list[tuple[str, int]]:
        """Return (operator, bound) for each side of `bounds` that a term could violate."""
        minimum, maximum = self.compute_range(group, vocabulary)
        sides = []
        if bounds.low is not None and bounds.low > minimum:
            sides.append((">=", bounds.low))
        if bounds.high is not None and bounds.high < maximum:
            sides.append(("<=", bounds.high))
        return [("==", sides[0][1])] if len(sides) == 2 and bounds.low == bounds.high else sides

    def evaluate_terms(self, group_values: IntArray, group: Group, vocabulary: Vocabulary) -> Terms:
        """Return the terms of `group_values`, of shape (..., len(group)), in any fixed order."""
        return evaluate_expressions(
            self.build_terms(group, vocabulary), group_values, group, vocabulary
        )

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        """Return the least and the greatest value that a term can take under no rule."""
        terms = _list_scoped_terms(self, group, vocabulary)
        ranges = [
            compute_interval(term.relation, vocabulary.get_bounds(term.scope)) for term in terms
        ]
        return min((r[0] for r in ranges), default=0), max((r[1] for r in ranges), default=0)

    def get_step(self, group: Group, vocabulary: Vocabulary) -> int:
        """Return a number of which the difference between any two terms is a multiple."""
        return 1

    def tighten_bounds(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> Bounds:
        """Return bounds that allow the same, at values that the feature can take."""
        return bounds

    def get_side_cost(self, side: int) -> float:
        """Return the extra cost of a bound on `side`: infinite if it is never proposed."""
        return 0.0

    def is_bound_proposed(
        self, side: int, bound: int, group: Group, vocabulary: Vocabulary
    ) -> bool:
        """Whether this bound is worth trying. It is not if a simpler template says the same."""
        return True

    def is_part_of(self, other: Template, group: Group, vocabulary: Vocabulary) -> bool:
        """Whether `other` is another template whose feature is never less than this one's."""
        return False

    def is_per_period(self, group: Group, vocabulary: Vocabulary) -> bool:
        """Whether the bound is a total for one period. Otherwise it is sliding or fixed."""
        return False

    def compute_even_share(self, group: Group, vocabulary: Vocabulary) -> int | None:
        """Return the feature if all values are equally frequent in `group`, if it is an integer."""
        return None

    def transfer_template(
        self, bounds: Bounds, before: Group, after: Group, instances: InstanceMap
    ) -> tuple[Self, Bounds]:
        """Return the template and bounds for the new instance, given a typical group of each."""
        return self, bounds

    def merge_template(
        self, other: Template, group: Group, vocabulary: Vocabulary
    ) -> Template | None:
        """Return one template for this rule and `other` on the same selector and bounds, if any."""
        return None

    def format_roster_sentence(self, bounds: Bounds, roster: RosterPhrases) -> str | None:
        """Return the rule in a planner's words, or None for the general wording."""
        return None

    def format_sentence(self, selector: Selector, bounds: Bounds, vocabulary: Vocabulary) -> str:
        roster = build_roster_phrases(selector, vocabulary)
        if roster and (text := self.format_roster_sentence(bounds, roster)):
            return text
        clause = self.format_clause(
            bounds, max(selector.list_groups(vocabulary), key=len), vocabulary
        )
        return f"{selector.format_phrase(vocabulary)}, {clause}."


class ConditionTemplate(Template):
    """Conditions that must all hold. A term is 1 where its condition is violated."""

    @abstractmethod
    def build_conditions(self, group: Group, vocabulary: Vocabulary) -> list[Constraint]: ...

    def build_terms(self, group: Group, vocabulary: Vocabulary) -> list[Expr]:
        conditions = self.build_conditions(group, vocabulary)
        parts = (part for condition in conditions for part in condition.decompose_constraint())
        return [make_call("not", part.expression) for part in parts]

    def build_constraints(
        self, bounds: Bounds, group: Group, vocabulary: Vocabulary
    ) -> list[Constraint]:
        return self.build_conditions(group, vocabulary)

    def compute_range(self, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
        return 0, 1

    def get_side_cost(self, side: int) -> float:
        return 0.0 if side > 0 else np.inf


@lru_cache(maxsize=64)
def _list_scoped_terms(
    template: Template, group: Group, vocabulary: Vocabulary
) -> list[Constraint]:
    """Return each term as an expression and a scope. Cached, because all bounds share them."""
    return list(map(Constraint.from_expression, template.build_terms(group, vocabulary)))


def evaluate_expressions(
    expressions: Iterable[Expr], group_values: IntArray, group: Group, vocabulary: Vocabulary
) -> Terms:
    """Evaluate expressions over `group`, with one NumPy pass per distinct expression shape.

    One that divides by zero is 1, as a violated condition is.
    """
    positions = {variable: position for position, variable in enumerate(group)}
    scopes_by_form = defaultdict(list)
    for term in map(Constraint.from_expression, expressions):
        scopes_by_form[term.relation].append([positions[variable] for variable in term.scope])
    is_open = group_values == UNASSIGNED
    if is_partial := bool(is_open.any()):
        group_values = np.where(
            is_open, [vocabulary.domain(variable)[0] for variable in group], group_values
        )
    values, open_flags = [group_values[..., :0]], [is_open[..., :0]]
    for form, listed in scopes_by_form.items():
        scopes = np.array(listed, dtype=np.int64)
        value, is_defined = evaluate_expression(
            form, [group_values[..., column] for column in scopes.T]
        )
        shape = (*group_values.shape[:-1], len(scopes))
        values.append(np.broadcast_to(np.where(is_defined, value, 1), shape))
        if is_partial:
            open_flags.append(is_open[..., scopes].any(axis=-1))
    terms = np.concatenate(values, axis=-1)
    return (
        relax_open_terms(terms, np.concatenate(open_flags, axis=-1))
        if is_partial
        else Terms(terms, terms)
    )


def relax_open_terms(terms: IntArray, is_open: np.typing.NDArray[np.bool_]) -> Terms:
    """Return `terms` with no limit on those where `is_open`."""
    return Terms(np.where(is_open, -np.inf, terms), np.where(is_open, np.inf, terms))
