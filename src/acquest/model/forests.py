"""A decision tree or a random forest as a rule (Bonfietti, Lombardi and Milano, CPAIOR 2015).

The constraints here are the paper's rule encoding, and they are what the model file holds.
A solver may be given the same rule as tables or as diagrams instead.
"""

from dataclasses import dataclass

from acquest.problem.expressions import Constraint, Expr, Var, make_call
from acquest.problem.parsing import parse_variables
from acquest.problem.variables import Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.nodes import Group, SerialisableNode
from acquest.rules.selectors.base import Selector
from acquest.rules.selectors.explicit import ExplicitScopes
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.base import ConditionTemplate
from acquest.rules.wording import format_count
from acquest.solving.lowering import build_folded_call

ENCODINGS = ("rules", "table", "mdd")


@dataclass(frozen=True)
class DecisionLeaf(SerialisableNode, kind="leaf"):
    box: tuple[tuple[int, int, int], ...]  # (feature, minimum, maximum) for each tested feature.
    leads: tuple[int, ...]  # The vote margin of the target class over each other class.


@dataclass(frozen=True)
class Forest(ConditionTemplate, kind="forest"):
    """Summed over the trees, the vote margin over class `i` must be at least `needs[i]`."""

    label: str
    features: tuple[str, ...]
    trees: tuple[tuple[DecisionLeaf, ...], ...]
    needs: tuple[int, ...]
    encoding: str

    def build_spec(self, vocabulary: Vocabulary) -> RuleSpec:
        return RuleSpec(ExplicitScopes((tuple(parse_variables(self.features, vocabulary)),)), self)

    def format_sentence(self, selector: Selector, bounds: Bounds, vocabulary: Vocabulary) -> str:
        return f"A {self.format_clause(bounds, (), vocabulary)}."

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        if len(self.trees) == 1:
            leaves = "1 leaf" if len(self.trees[0]) == 1 else f"{len(self.trees[0])} leaves"
            return f"decision tree with {leaves} predicts {self.label}"
        return f"random forest of {format_count(len(self.trees), 'tree')} predicts {self.label}"

    def build_conditions(self, group: Group, vocabulary: Vocabulary) -> list[Constraint]:
        variables = parse_variables(self.features, vocabulary)
        paths = [
            (leaf, _build_path_condition(leaf, variables, vocabulary))
            for tree in self.trees
            for leaf in tree
        ]
        if len(self.trees) == 1:
            rejected_paths = (
                path
                for leaf, path in paths
                if any(map(int.__lt__, leaf.leads, self.needs, strict=False))
            )
            conditions = [build_folded_call("not", path) for path in rejected_paths]
        else:
            conditions = [
                build_folded_call(
                    ">=",
                    _build_margin_sum([(leaf.leads[class_index], path) for leaf, path in paths]),
                    min_margin,
                )
                for class_index, min_margin in enumerate(self.needs)
            ]
        contradiction = make_call("==", 0, 1)
        return [Constraint.from_expression(d or contradiction) for d in conditions if d is not True]


def _build_path_condition(leaf: DecisionLeaf, variables: list[int], vocabulary: Vocabulary) -> Expr:
    tests = []
    for feature, minimum, maximum in leaf.box:
        variable, domain = Var(variables[feature]), vocabulary.domain(variables[feature])
        if minimum == maximum:
            tests.append(make_call("==", variable, minimum))
        else:
            tests += [make_call(">=", variable, minimum)] * (minimum > domain[0])
            tests += [make_call("<=", variable, maximum)] * (maximum < domain[-1])
    return build_folded_call("and", *tests)


def _build_margin_sum(votes: list[tuple[int, Expr]]) -> Expr:
    return build_folded_call(
        "sum", *(build_folded_call("*", margin, path) for margin, path in votes if margin)
    )
