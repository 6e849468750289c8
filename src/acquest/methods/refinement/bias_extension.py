"""A rule on two numbers is seldom alone, so its form joins the bias, with other constants.

Group testing then finds all others of its kind.
"""

import itertools
from collections.abc import Iterable

from acquest.problem.expressions import Call, Expr, Var, make_call, walk_expression
from acquest.problem.relations import BiasRelation
from acquest.problem.variables import Vocabulary
from acquest.rules.spec import RuleSpec

_MIN_REACH = 10
_MAX_BAND_REACH = 30  # Of a hole around zero, whose two sides are tried in every combination.
_MAX_ADDED_CASES = 1_000_000  # More would make the pools slow.
_X, _Y = Var(0), Var(1)


def derive_relations(specs: Iterable[RuleSpec], vocabulary: Vocabulary) -> tuple[BiasRelation, ...]:
    """Return the relations on differences that the ground rules on pairs among `specs` suggest."""
    reaches: dict[str, int] = {}
    for spec in specs:
        for constraint in spec.build_constraints(vocabulary) if spec.is_ground else ():
            arrays = list(map(vocabulary.get_array, constraint.scope))
            if len(arrays) != 2 or any(array.is_categorical for array in arrays):
                continue
            nodes = list(walk_expression(constraint.relation))
            if kind := _classify_relation(constraint.relation):
                constant = max((abs(node) for node in nodes if isinstance(node, int)), default=0)
                span = max(array.values[-1] for array in arrays) - min(a.values[0] for a in arrays)
                reach = min(span, max(_MIN_REACH, 2 * constant))
                reaches[kind] = max(reaches.get(kind, 0), reach)
    pair_count = vocabulary.size * (vocabulary.size - 1) // 2
    forms = [
        form
        for kind, reach in sorted(reaches.items())
        if 2 * reach * pair_count <= _MAX_ADDED_CASES and reach <= 50
        for form in _list_forms(kind, reach)
    ]
    return tuple(BiasRelation(form, 2) for form in dict.fromkeys(forms))


def _classify_relation(relation: Expr) -> str | None:
    def is_shifted(side: Expr) -> bool:
        return isinstance(side, Call) and side.op == "+" and isinstance(side.args[1], int)

    match relation:
        case Call("!=", (Call("abs", _), int())):
            return "gap hole"
        case Call(_, (Call("abs", _), int())):
            return "gap"
        case Call("or", (Call(_, left), Call(_, right))) if all(
            isinstance(side, Var) or is_shifted(side) for side in (*left, *right)
        ):
            return "band"
        case Call(op, sides) if op != "or" and any(map(is_shifted, sides)):
            return "offset hole" if op == "!=" else "offset"
    return None


def _list_forms(kind: str, reach: int) -> list[Expr]:
    def shift_first(op: str, constant: int, first: Var = _X, second: Var = _Y) -> Expr:
        return make_call(op, make_call("+", first, constant) if constant else first, second)

    gap, constants = make_call("abs", make_call("-", _X, _Y)), range(reach + 1)
    match kind:
        case "gap hole":
            return [make_call("!=", gap, k) for k in constants]
        case "gap":
            return [make_call(op, gap, k) for op in ("<=", ">=", "==") for k in constants]
        case "band":
            sides = itertools.product(range(1, min(reach, _MAX_BAND_REACH) + 1), repeat=2)
            return [
                make_call("or", shift_first("<=", a), shift_first("<=", b, _Y, _X))
                for a, b in sides
            ]
        case "offset hole":
            return [shift_first("!=", k) for k in constants]
    return [shift_first(op, k) for op in ("<=", ">=", "==") for k in constants]
