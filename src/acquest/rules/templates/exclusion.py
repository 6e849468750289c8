"""The least that a counterexample can teach: not to repeat it."""

from dataclasses import dataclass
from typing import Self

from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint, Var, join_conditions, make_call
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.instance_map import InstanceMap, TransferError
from acquest.rules.nodes import Group
from acquest.rules.selectors.base import Selector
from acquest.rules.selectors.explicit import ExplicitScopes
from acquest.rules.templates.base import ConditionTemplate


@dataclass(frozen=True)
class Exclusion(ConditionTemplate, kind="exclusion"):
    """Each of `clauses` rejects the assignments that contain one counterexample, and no others.

    Their scopes are variable indexes, so the selector must be the one group of all of them.
    """

    clauses: tuple[Constraint, ...]

    def build_conditions(self, group: Group, vocabulary: Vocabulary) -> list[Constraint]:
        return list(self.clauses)

    def transfer_template(
        self, bounds: Bounds, before: Group, after: Group, instances: InstanceMap
    ) -> tuple[Self, Bounds]:
        old, new = instances.old, instances.new
        if before != after or old.value_codes != new.value_codes or old.size != new.size:
            raise TransferError("its counterexamples belong to another instance")
        return self, bounds

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        count = len(self.clauses)
        which = f"any of the {count} counterexamples" if count > 1 else "the counterexample"
        return f"No plan repeats {which} that no other rule explains"

    def format_sentence(self, selector: Selector, bounds: Bounds, vocabulary: Vocabulary) -> str:
        return f"{self.format_clause(bounds, (), vocabulary)}."


def build_exclusion_clause(example: Example) -> Constraint:
    """Return the constraint that rejects just the assignments that contain `example`."""
    literals = [make_call("!=", Var(variable), value) for variable, value in example.items()]
    return Constraint.from_expression(join_conditions("or", literals or [make_call("==", 0, 1)]))


def build_exclusion_spec(clauses: tuple[Constraint, ...]) -> tuple[Selector, Exclusion]:
    """Return the selector and the template of the rule that `clauses` hold."""
    variables = sorted({variable for clause in clauses for variable in clause.scope})
    return ExplicitScopes((tuple(variables),)), Exclusion(clauses)
