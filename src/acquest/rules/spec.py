"""The one representation of a rule: a selector, a template and bounds."""

from collections.abc import Iterator
from dataclasses import dataclass

from acquest.problem.expressions import Constraint
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import NO_VIOLATION, Bounds
from acquest.rules.nodes import Group, SerialisableNode
from acquest.rules.selectors.base import Selector
from acquest.rules.selectors.explicit import ExplicitScopes
from acquest.rules.templates.base import Template
from acquest.rules.templates.relation import Relation
from acquest.rules.wording import format_variable_name, join_words


@dataclass(frozen=True)
class RuleSpec(SerialisableNode, kind="rule"):
    """On each group of `selector`, the feature of `template` lies within `bounds`.

    It gives both the text and the constraints of a rule, so the two cannot disagree.
    `exceptions` are the scopes of constraints that are left out.
    """

    selector: Selector
    template: Template
    bounds: Bounds = NO_VIOLATION
    exceptions: tuple[Group, ...] = ()

    @classmethod
    def from_constraint(cls, constraint: Constraint) -> RuleSpec:
        """Return the spec that consists of one ground constraint."""
        return cls(ExplicitScopes((constraint.scope,)), Relation(constraint.relation))

    @property
    def is_ground(self) -> bool:
        """Whether it is one condition on one explicit scope."""
        return isinstance(self.selector, ExplicitScopes) and len(self.selector.scopes) == 1

    def build_constraints(self, vocabulary: Vocabulary) -> tuple[Constraint, ...]:
        constraints = list(self._iter_constraints(vocabulary))
        if not self.exceptions:
            return tuple(constraints)
        exempt = set(map(frozenset, self.exceptions))
        kept: list[Constraint] = []
        for constraint in constraints:
            parts = constraint.decompose_constraint()
            remaining = [part for part in parts if frozenset(part.scope) not in exempt]
            kept += [constraint] if len(remaining) == len(parts) else remaining
        return tuple(kept)

    def _iter_constraints(self, vocabulary: Vocabulary) -> Iterator[Constraint]:
        """Build the constraints of the first row and, if the template allows, shift them."""
        first_row: dict[Group, list[Constraint]] = {}
        for group in self.selector.list_groups(vocabulary):
            shift = _compute_row_shift(group, vocabulary) if self.template.is_row_invariant else 0
            if (key := tuple([variable - shift for variable in group])) not in first_row:
                first_row[key] = self.template.build_constraints(self.bounds, key, vocabulary)
            for relation, scope in first_row[key]:
                yield Constraint(relation, tuple([variable + shift for variable in scope]))

    def format_text(self, vocabulary: Vocabulary) -> str:
        """Return one sentence, in the user's names, that says all that the constraints say."""
        text = self.template.format_sentence(self.selector, self.bounds, vocabulary)
        if not self.exceptions:
            return text
        scopes = (
            " with ".join(format_variable_name(variable, vocabulary) for variable in scope)
            for scope in self.exceptions
        )
        return f"{text.removesuffix('.')}, except {join_words(scopes)}."


def _compute_row_shift(group: Group, vocabulary: Vocabulary) -> int:
    """Return the distance of `group` from the first row of its array, or 0 if it spans rows."""
    if not group or len((array := vocabulary.get_array(min(group))).axes) < 2:
        return 0
    row_size = array.size // array.shape[0]
    first, last = (
        (variable - array.start_index) // row_size for variable in (min(group), max(group))
    )
    return first * row_size if first == last else 0
