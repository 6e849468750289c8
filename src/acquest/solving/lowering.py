"""Rewrite an expression into the subset of the syntax on which all solvers agree.

Solvers truncate where acquest floors, and they differ on a zero divisor. A lowered expression is
total, and divides only a non-negative number by a positive one. Its constants are folded, so a
condition may become True or False. `in`, `count` and `alldifferent` remain only where they match a
solver's global constraint.
"""

import itertools
from collections.abc import Sequence
from functools import lru_cache

from acquest.errors import InputError
from acquest.problem.evaluation import evaluate_expression
from acquest.problem.expressions import Call, Expr, Var, is_condition, make_call, walk_expression
from acquest.problem.intervals import Interval, compute_interval

MAX_NODE_COUNT = 50_000  # Signed division repeats its operands, so nesting is exponential.


@lru_cache(maxsize=4096)
def lower_condition(expression: Expr, bounds: tuple[Interval, ...]) -> Expr:
    """Return a condition that is true iff `expression` is defined and true, within `bounds`."""
    value, defined = lower_term(expression, bounds)
    return build_folded_call(
        "and", *defined, value if is_condition(value) else build_folded_call("!=", value, 0)
    )


def lower_term(expression: Expr, bounds: Sequence[Interval]) -> tuple[Expr, list[Expr]]:
    """Return the lowered `expression`, and the conditions under which the original is defined."""
    value, defined = _lower_expression(expression, bounds)
    return _fold_by_bounds(value, bounds), [
        _fold_by_bounds(condition, bounds) for condition in defined
    ]


def _fold_by_bounds(lowered: Expr, bounds: Sequence[Interval]) -> Expr:
    """Fold each subexpression that `bounds` make constant: CPMpy fails on sums of them."""
    if not isinstance(lowered, Call):
        return lowered
    low, high = compute_interval(lowered, bounds)
    if low == high:
        return bool(low) if is_condition(lowered) else low
    args = tuple(_fold_by_bounds(argument, bounds) for argument in lowered.args)
    return (
        lowered
        if args == lowered.args
        else _fold_by_bounds(build_folded_call(lowered.op, *args), bounds)
    )


def _lower_expression(expression: Expr, bounds: Sequence[Interval]) -> tuple[Expr, list[Expr]]:
    if not isinstance(expression, Call):
        return expression, []
    results = [_lower_expression(argument, bounds) for argument in expression.args]
    operands = [value for value, _ in results]
    if expression.op in ("and", "or"):
        return build_folded_call(expression.op, *operands), _build_short_circuit_conditions(
            expression.op, results
        )
    defined = [condition for _, conditions in results for condition in conditions]
    if expression.op not in ("//", "%"):
        return build_folded_call(expression.op, *operands), defined
    dividend, divisor = operands
    ranges = [compute_interval(operand, bounds) for operand in operands]
    value = _lower_division(expression.op, dividend, divisor, *ranges)
    if next(itertools.islice(walk_expression(value), MAX_NODE_COUNT, None), None) is not None:
        raise InputError("signed divisions nest too deeply for a solver. Split the expression.")
    if ranges[1][0] <= 0 <= ranges[1][1]:
        defined.append(build_folded_call("!=", divisor, 0))
    return value, defined


def build_folded_call(op: str, *args: Expr) -> Expr:
    """Return `make_call(op, *args)` with constants folded. `args` must already be lowered."""
    if op in ("and", "or"):
        if any(isinstance(a, int) and bool(a) == (op == "or") for a in args):
            return op == "or"
        kept = [a for a in args if not isinstance(a, int)]
        return make_call(op, *kept) if len(kept) > 1 else kept[0] if kept else op == "and"
    node = Call(op, tuple(int(a) if isinstance(a, bool) else a for a in args))
    if all(isinstance(a, int) for a in args):
        value, _ = evaluate_expression(node, [])
        return bool(value) if is_condition(node) else int(value)
    if op in ("sum", "min", "max") and len(args) == 1:
        return args[0]
    return node if _is_natively_supported(node) else decompose_global(node)


def decompose_global(node: Call) -> Expr:
    """Return a global constraint as comparisons, and any other `node` unchanged."""
    op, args = node
    match op:
        case "in":
            return build_folded_call(
                "or", *(build_folded_call("==", args[0], choice) for choice in args[1:])
            )
        case "not in":
            return build_folded_call(
                "and", *(build_folded_call("!=", args[0], choice) for choice in args[1:])
            )
        case "count":
            return build_folded_call(
                "sum", *(build_folded_call("==", item, args[-1]) for item in args[:-1])
            )
        case "alldifferent":
            return build_folded_call(
                "and", *(build_folded_call("!=", *pair) for pair in itertools.combinations(args, 2))
            )
    return node


def _is_natively_supported(node: Call) -> bool:
    op, args = node
    match op:
        case "in" | "not in":
            constant = all(isinstance(choice, int) for choice in args[1:])
            return len(args) > 2 and isinstance(args[0], Var) and constant
        case "count":
            variable = all(isinstance(item, Var) for item in args[:-1])
            return variable and isinstance(args[-1], int) and len(set(args)) == len(args) > 2
        case "alldifferent":
            # OR-Tools 9.15 was seen to give wrong solutions when a term contains a minimum.
            calls = {
                part.op for item in args for part in walk_expression(item) if isinstance(part, Call)
            }
            linear = calls <= {"+", "-", "neg"} and not any(isinstance(item, int) for item in args)
            return linear and len(set(args)) == len(args) > 2
    return True


def _build_short_circuit_conditions(op: str, results: list[tuple[Expr, list[Expr]]]) -> list[Expr]:
    """Return the definedness conditions of `and` or `or`, which skip short-circuited operands."""
    defined = []
    for index, (_, conditions) in enumerate(results):
        if conditions:
            stop_conditions = [
                v if op == "or" else build_folded_call("not", v) for v, _ in results[:index]
            ]
            defined.append(
                build_folded_call("or", *stop_conditions, build_folded_call("and", *conditions))
            )
    return defined


def _lower_division(
    op: str, dividend: Expr, divisor: Expr, dividend_bounds: Interval, divisor_bounds: Interval
) -> Expr:
    if divisor_bounds == (0, 0) or divisor == 0:
        return 0
    if isinstance(dividend, int) and isinstance(divisor, int):
        return build_folded_call(op, dividend, divisor)
    if dividend_bounds[0] >= 0 and divisor_bounds[0] > 0:
        return build_folded_call(op, dividend, divisor)
    if isinstance(divisor, int) and divisor < 0:
        mirrored = _lower_division(
            op,
            build_folded_call("neg", dividend),
            -divisor,
            (-dividend_bounds[1], -dividend_bounds[0]),
            (-divisor,) * 2,
        )
        return mirrored if op == "//" else build_folded_call("neg", mirrored)
    if isinstance(divisor, int):
        multiple = -(
            dividend_bounds[0] // divisor
        )  # Multiples of the divisor that make the dividend non-negative.
        shifted = build_folded_call(
            op, build_folded_call("+", dividend, multiple * divisor), divisor
        )
        return build_folded_call("-", shifted, multiple) if op == "//" else shifted
    # Divide the magnitudes, rounding up where the signs differ, and restore the sign.
    magnitude = build_folded_call("max", build_folded_call("abs", divisor), 1)
    signs_differ = build_folded_call(
        "!=", build_folded_call("<", dividend, 0), build_folded_call("<", divisor, 0)
    )
    padded = build_folded_call(
        "+",
        build_folded_call("abs", dividend),
        build_folded_call("*", signs_differ, build_folded_call("-", magnitude, 1)),
    )
    quotient = build_folded_call(
        "*",
        build_folded_call("-", 1, build_folded_call("*", 2, signs_differ)),
        build_folded_call("//", padded, magnitude),
    )
    return (
        quotient
        if op == "//"
        else build_folded_call("-", dividend, build_folded_call("*", quotient, divisor))
    )
