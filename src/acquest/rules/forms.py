"""Compare relations: syntactically, up to symmetry, and by truth table."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from acquest.problem.attribute_relations import AttributeTest, build_attribute_relations
from acquest.problem.evaluation import evaluate_condition
from acquest.problem.expressions import (
    Call,
    Constraint,
    Expr,
    Var,
    has_division,
    make_call,
    substitute_variables,
    walk_expression,
)
from acquest.problem.variables import Vocabulary

_MAX_TABLE_SIZE = 2**20
_FLIPPED = {">": "<", ">=": "<="}
_COMMUTING = ("==", "!=", "+", "*", "min", "max", "sum", "alldifferent")


def get_arity(expression: Expr) -> int:
    return 1 + max(
        (node.variable_index for node in walk_expression(expression) if isinstance(node, Var)),
        default=-1,
    )


def swap_variables(relation: Expr) -> Expr:
    """Return the binary `relation` with its two variables exchanged."""
    return substitute_variables(relation, lambda position: Var(1 - position))


def map_constants(expression: Expr, replace: Callable[[int], Expr]) -> Expr:
    if isinstance(expression, Call):
        return Call(
            expression.op, tuple(map_constants(argument, replace) for argument in expression.args)
        )
    return expression if isinstance(expression, Var) else replace(expression)


def canonicalise_expression(expression: Expr) -> Expr:
    """Return a normal form that is invariant under the reordering of operands."""
    if not isinstance(expression, Call):
        return expression
    op, args = expression.op, [canonicalise_expression(argument) for argument in expression.args]
    match op, args:
        case ((">" | ">="), [left, right]):
            return make_call(_FLIPPED[op], right, left)
        case "abs", [Call("-", ends)]:
            return make_call("abs", make_call("-", *sorted(ends, key=repr)))
        case "count", [*items, value]:
            return make_call(op, *sorted(items, key=repr), value)
        case (("in" | "not in"), [item, *choices]):
            return make_call(op, item, *sorted(choices, key=repr))
    # The order of `and` and `or` matters only where one operand guards a divisor in the next.
    commutes = op in _COMMUTING or (op in ("and", "or") and not has_division(expression))
    return Call(op, tuple(sorted(args, key=repr) if commutes else args))


def canonicalise_constraint(constraint: Constraint) -> Constraint:
    """Equal for constraints that differ only in the order of their operands."""
    scope = tuple(sorted(constraint.scope))
    positions = {variable: position for position, variable in enumerate(scope)}
    return Constraint(
        _reindex_expression(constraint.relation, tuple(positions[v] for v in constraint.scope)),
        scope,
    )


@lru_cache(4096)
def _reindex_expression(expression: Expr, positions: tuple[int, ...]) -> Expr:
    return canonicalise_expression(
        substitute_variables(expression, lambda position: Var(positions[position]))
    )


@lru_cache(4096)
def is_symmetric(relation: Expr) -> bool:
    return canonicalise_expression(relation) == canonicalise_expression(
        swap_variables(relation)
    ) or _has_both_orders(relation)


def _has_both_orders(relation: Expr) -> bool:
    """Return whether `relation` lists pairs of values, each in both orders."""
    match relation:
        case Call("not", (inner,)):
            return _has_both_orders(inner)
        case Call("or", options):
            pairs = set()
            for option in options:
                match option:
                    case Call("and", (Call("in", (Var(0), *xs)), Call("in", (Var(1), *ys)))) if all(
                        isinstance(value, int) for value in (*xs, *ys)
                    ):
                        pairs |= {(x, y) for x in xs for y in ys}
                    case _:
                        return False
            return all((y, x) in pairs for x, y in pairs)
    return False


@lru_cache(4096)
def orient_relation(relation: Expr) -> tuple[Expr, bool]:
    """Return the canonical orientation of a binary `relation`, and whether it is swapped."""
    if (
        isinstance(relation, Call)
        and relation.op in _FLIPPED
        and not isinstance(relation.args[1], int)
    ):
        relation = make_call(_FLIPPED[relation.op], *relation.args[::-1])
    canonical = Constraint.from_expression(relation)
    return canonical.relation, canonical.scope == (1, 0)


@lru_cache(1024)
def compute_truth_table(relation: Expr, domains: tuple[tuple[int, ...], ...]) -> int | None:
    """Return a bit set of the tuples that `relation` accepts, or None if it is too large."""
    shape = tuple(map(len, domains))
    if math.prod(shape) > _MAX_TABLE_SIZE:
        return None
    accepted = np.broadcast_to(evaluate_condition(relation, np.ix_(*map(np.array, domains))), shape)
    return int.from_bytes(np.packbits(accepted).tobytes())


def implies_relation(premise: Expr, claim: Expr, domains: tuple[tuple[int, ...], ...]) -> bool:
    """False also where the domains are too large to tell."""
    if premise == claim:
        return True
    accepted, needed = compute_truth_table(premise, domains), compute_truth_table(claim, domains)
    return accepted is not None and needed is not None and not accepted & ~needed


def list_value_tests(variable: int, vocabulary: Vocabulary) -> dict[AttributeTest, Expr]:
    """Return the relations that the value attributes of `variable` induce."""
    attribute_table = vocabulary.value_attributes.get(vocabulary.get_array(variable).name)
    return build_attribute_relations(attribute_table) if attribute_table else {}


def find_attribute_test(
    relation: Expr, variable: int, vocabulary: Vocabulary
) -> AttributeTest | None:
    """Return the attribute test whose expansion is `relation`, if any."""
    tests = list_value_tests(variable, vocabulary)
    return next((test for test, expansion in tests.items() if expansion == relation), None)
