"""Restate a model's nogoods as an engineer would, with the same solutions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from acquest.model.redundancy import ImplicationChecker
from acquest.problem.expressions import Call, Var, walk_expression
from acquest.problem.variables import Vocabulary
from acquest.rules.rule import Rule
from acquest.rules.selectors.explicit import ExplicitScopes
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.nogood import Equivalence, Nogood
from acquest.rules.value_sets import ValueSet

type NogoodLiteral = tuple[int, frozenset[int]]  # A variable takes one of these codes.

_MAX_NOGOOD_COUNT = 60


def simplify_nogoods(
    rules: Sequence[Rule], given: Sequence[Rule], checker: ImplicationChecker
) -> list[Rule]:
    """Return `rules` with each nogood shortened, after the equivalences that they imply."""
    premises = [*given, *rules]
    if len(rules) <= _MAX_NOGOOD_COUNT:
        guards = (guard for rule in rules for guard in _iter_divisor_guards(rule))
        rules = [*(guard for guard in guards if checker.is_implied(guard, premises)), *rules]
    nogoods = [rule for rule in rules if _list_literals(rule)]
    if not 1 < len(nogoods) <= _MAX_NOGOOD_COUNT:
        return list(rules)
    shortened = [_shorten_nogood(rule, premises, checker) for rule in rules]
    return [*_iter_equivalences(shortened, premises, checker), *shortened]


def _list_literals(rule: Rule) -> list[NogoodLiteral]:
    """Return the literals of a hard nogood on one scope, or [] for any other rule."""
    spec, vocabulary = rule.spec, rule.vocabulary
    if not (isinstance(spec.template, Nogood) and spec.is_ground) or rule.is_soft:
        return []
    pairs = zip(spec.selector.list_groups(vocabulary)[0], spec.template.box)
    return [(v, frozenset(values.encode_values(v, vocabulary))) for v, values in pairs]


def _build_sets(literals: Sequence[NogoodLiteral], vocabulary: Vocabulary) -> tuple[ValueSet, ...]:
    return tuple(
        ValueSet.from_codes(codes, vocabulary.get_array(v), vocabulary) for v, codes in literals
    )


def _restate_rule(
    rule: Rule, literals: Sequence[NogoodLiteral], is_equivalence: bool = False
) -> Rule:
    sets = _build_sets(literals, rule.vocabulary)
    selector = ExplicitScopes((tuple(variable for variable, _ in literals),))
    return replace(
        rule, spec=RuleSpec(selector, Equivalence(*sets) if is_equivalence else Nogood(sets))
    )


def _iter_divisor_guards(rule: Rule) -> Iterator[Rule]:
    """Yield "y is not 0" for each divisor y of a ground `rule`, which may reject nothing else."""
    for constraint in rule.constraints if rule.spec.is_ground and not rule.is_soft else ():
        for node in walk_expression(constraint.expression):
            match node:
                case Call("%" | "//", (_, Var(divisor))) if 0 in rule.vocabulary.domain(divisor):
                    yield _restate_rule(rule, [(divisor, frozenset([0]))])


def _negate_literal(literal: NogoodLiteral, vocabulary: Vocabulary) -> NogoodLiteral:
    return literal[0], vocabulary.get_array(literal[0]).value_set - literal[1]


def _shorten_nogood(rule: Rule, premises: Sequence[Rule], checker: ImplicationChecker) -> Rule:
    literals = _list_literals(rule)
    for literal in list(literals):
        rest = [other for other in literals if other != literal]
        if rest and checker.is_implied(shorter := _restate_rule(rule, rest), premises):
            rule, literals = shorter, rest
    return rule


def _iter_equivalences(
    rules: Sequence[Rule], premises: Sequence[Rule], checker: ImplicationChecker
) -> Iterator[Rule]:
    """Yield, for each class of equivalent literals, one rule from its first to each other one."""
    classes: dict[NogoodLiteral, frozenset[NogoodLiteral]] = {}
    sources: dict[int, Rule] = {}
    for rule in rules:
        if len(literals := _list_literals(rule)) != 2:
            continue
        negations = [_negate_literal(literal, rule.vocabulary) for literal in literals]
        if checker.is_implied(_restate_rule(rule, negations), premises):
            sources |= {variable: rule for variable, _ in literals}
            for pair in zip(literals, reversed(negations)):
                merged = frozenset().union(*(classes.get(one, {one}) for one in pair))
                classes |= dict.fromkeys(merged, merged)
    for members in dict.fromkeys(classes.values()):
        first, *others = sorted(members, key=lambda literal: literal[0])
        for other in others:
            rule = sources[other[0]]
            opposite = _negate_literal(other, rule.vocabulary)[1]
            # Each class has a mirror image, so only the one with the shorter list is stated.
            if (len(other[1]), max(opposite)) < (len(opposite), max(other[1])):
                yield _restate_rule(rule, [first, other], is_equivalence=True)
