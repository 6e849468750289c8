"""Translate expressions between the user's values and the codes of typed arrays.

A typed array has values other than strings and small integers, and stores each as a code. The text
of an expression speaks of values, and its tree of codes. A comparison that means the same in both
is kept as it is. Any other is evaluated on every tuple of its scope, and replaced by a condition
that lists the tuples on which it is true.
"""

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from acquest.arrays import BoolArray
from acquest.errors import InputError
from acquest.problem.evaluation import evaluate_condition, evaluate_expression
from acquest.problem.expressions import (
    FALSY,
    Call,
    Expr,
    Literal,
    Name,
    Var,
    is_condition,
    join_conditions,
    make_call,
    walk_expression,
)
from acquest.problem.value_types import COMPARING_OPERATORS
from acquest.problem.values import Value, get_value_key
from acquest.problem.variables import Array

MAX_TUPLE_COUNT = 40_000

_EQUALITY_OPERATORS = frozenset({"==", "!=", "in", "not in", "count", "alldifferent"})
SCALAR_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv,
    "%": operator.mod, "neg": operator.neg, "abs": abs, "sum": lambda *items: sum(items),
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge,
    "min": lambda *items: math.nan if any(map(math.isnan, items)) else min(items),
    "max": lambda *items: math.nan if any(map(math.isnan, items)) else max(items),
}  # fmt: skip


class TypeMismatchError(InputError):
    """An expression uses a string or None where a number is required."""


class _NotIntegerError(Exception):
    """A term has no equivalent over codes, so the comparison around it must be tabulated."""


def encode_expression(expression: Expr, arrays: Sequence[Array]) -> Expr:
    """Return a parsed `expression` over codes. Var(i) belongs to `arrays[i]`."""
    if not _has_typed_leaf(expression, arrays):
        return expression
    try:
        return _encode_node(expression, arrays)
    except _NotIntegerError:
        raise InputError(
            "outside a comparison, arithmetic takes only Booleans and integers up to 10**9. "
            "Use one variable alone, or declare the values as integers in other units."
        ) from None


def decode_expression(expression: Expr, arrays: Sequence[Array]) -> Expr:
    """Return an equivalent of `expression` whose printed form means the same on the values."""
    if not isinstance(expression, Call) or not _has_typed_leaf(expression, arrays):
        return expression
    if _is_code_comparison(expression, arrays):
        return expression
    if not _uses_codes_as_integers(expression, arrays):
        return Call(expression.op, tuple(decode_expression(a, arrays) for a in expression.args))
    operators = {node.op for node in walk_expression(expression) if isinstance(node, Call)}
    scope = _get_scope(expression)
    if operators.isdisjoint(["//", "%"]) and _count_tuples(scope, arrays) <= MAX_TUPLE_COUNT:
        table = evaluate_condition(expression, _build_code_grids(scope, arrays))
        return _build_table_condition(table, scope, arrays)
    return _expand_codes(expression, arrays)


def is_python_comparison(node: Call, arrays: Sequence[Array]) -> bool:
    """Return whether Python's operators give the result of `node` on the decoded values."""
    if not _is_code_comparison(node, arrays):
        return False
    operands = [arrays[a.variable_index] for a in node.args if isinstance(a, Var)]
    return not _has_equal_values(operands)


def _has_typed_leaf(expression: Expr, arrays: Sequence[Array]) -> bool:
    if isinstance(expression, Call):
        return any(_has_typed_leaf(argument, arrays) for argument in expression.args)
    if isinstance(expression, Var):
        return bool(arrays[expression.variable_index].typed_values)
    return isinstance(expression, Literal)


def _is_code_comparison(node: Call, arrays: Sequence[Array]) -> bool:
    """Return whether `node` gives the same result on codes as on the values that they stand for."""
    if node.op not in COMPARING_OPERATORS or node.op in ("min", "max"):
        return False
    operands = [arrays[a.variable_index] for a in node.args if isinstance(a, Var)]
    if any(isinstance(a, Call) for a in node.args) or not all(a.is_categorical for a in operands):
        return False
    codes = [a for a in node.args if isinstance(a, int)]
    if not operands or not all(any(code in a.value_set for a in operands) for code in codes):
        return False
    operands = list({array.name: array for array in operands}.values())
    if node.op not in _EQUALITY_OPERATORS:
        return all(array.is_numeric for array in operands) and not _has_equal_values(operands)
    # Equality is Python's, unless one domain needs it to tell True, 1 and 1.0 apart.
    return (
        len(operands) == 1
        or not _has_equal_values(operands)
        or any(_has_equal_values([array]) for array in operands)
    )


def _has_equal_values(arrays: Sequence[Array]) -> bool:
    """Return whether `arrays` have two codes whose values are equal in Python, like 1 and 1.0."""
    values = {code: v for array in arrays for code, v in zip(array.values, array.typed_values)}
    return len(set(values.values())) < len(values)


def _encode_node(node: Expr, arrays: Sequence[Array]) -> Expr:
    if not _has_typed_leaf(node, arrays):
        return node
    if isinstance(node, Literal) and isinstance(node.value, bool):
        return int(node.value)
    if isinstance(node, Var) and (array := arrays[node.variable_index]).is_boolean:
        return _build_membership(node, array, np.array(array.typed_values))
    if not isinstance(node, Call):
        raise _NotIntegerError
    op, args = node
    if op == "!=" and args[1] is FALSY and isinstance(variable := args[0], Var):
        array = arrays[variable.variable_index]
        return _build_membership(variable, array, np.array(list(map(bool, array.typed_values))))
    if _is_code_comparison(resolved := _resolve_literals(node, arrays), arrays):
        return resolved
    if op in ("in", "not in", "count", "alldifferent") and _has_typed_term(node, arrays):
        return _encode_node(_decompose_equalities(node), arrays)
    if op in ("==", "!=") and _is_foreign_string_test(node, arrays):
        return make_call("in" if op == "==" else "not in", *(a for a in args if isinstance(a, Var)))
    try:
        return Call(op, tuple(_encode_node(argument, arrays) for argument in args))
    except _NotIntegerError:
        if not is_condition(node):
            raise
    return _tabulate_comparison(node, arrays)


def _resolve_literals(node: Call, arrays: Sequence[Array]) -> Call:
    """Replace each constant operand by its code among the variable operands, or else by -1."""
    operands = [arrays[a.variable_index] for a in node.args if isinstance(a, Var)]

    def resolve_operand(operand: Expr) -> Expr:
        if not isinstance(operand, int) or isinstance(operand, Name):
            return operand
        key = get_value_key(operand.value if isinstance(operand, Literal) else int(operand))
        return next((Name(a.typed_codes[key]) for a in operands if key in a.typed_codes), -1)

    return Call(node.op, tuple(map(resolve_operand, node.args)))


def _has_typed_term(node: Call, arrays: Sequence[Array]) -> bool:
    return any(not is_condition(a) and _has_typed_leaf(a, arrays) for a in node.args)


def _is_foreign_string_test(node: Call, arrays: Sequence[Array]) -> bool:
    """Return whether `node` compares a mixed variable with a string of another array."""
    variables = [a for a in node.args if isinstance(a, Var)]
    return any(isinstance(a, Name) for a in node.args) and any(
        isinstance(value, str) for v in variables for value in arrays[v.variable_index].typed_values
    )


def _decompose_equalities(node: Call) -> Expr:
    op, args = node
    if op == "count":
        return make_call("sum", *(make_call("==", item, args[-1]) for item in args[:-1]))
    if op == "alldifferent":
        pairs = [(a, b) for index, a in enumerate(args) for b in args[index + 1 :]]
    else:
        pairs = [(args[0], choice) for choice in args[1:]]
    conditions = [make_call("==" if op == "in" else "!=", *pair) for pair in pairs]
    if not conditions:
        return make_call("in" if op == "in" else "not in", 0)
    return join_conditions("or" if op == "in" else "and", conditions)


def _tabulate_comparison(node: Call, arrays: Sequence[Array]) -> Expr:
    """Evaluate `node` as Python would. A value that is not a number behaves like NaN."""
    scope = _get_scope(node)
    if (tuple_count := _count_tuples(scope, arrays)) > MAX_TUPLE_COUNT:
        raise InputError(
            f"a comparison with floats, large integers or mixed values spans {tuple_count:,} "
            f"combinations of values, over the limit of {MAX_TUPLE_COUNT:,}. Use fewer values, "
            "or declare them as integers up to 10**9 in other units."
        )
    grids = _build_code_grids(scope, arrays)
    is_defined = np.ones([len(arrays[index].values) for index in scope], dtype=bool)

    def evaluate_term(term: Expr) -> Any:
        nonlocal is_defined
        if isinstance(term, Var):
            array = arrays[term.variable_index]
            if array.is_categorical and not array.typed_values:
                raise TypeMismatchError("it compares a name with a number. Put names in quotes.")
            values: Sequence[Value] = array.typed_values or array.values
            if node.op not in ("==", "!=") or not all(isinstance(a, Var) for a in node.args):
                values = list(map(_convert_to_number, values))
            return np.array(values, dtype=object).reshape(grids[term.variable_index].shape)
        if not isinstance(term, Call):
            value = term.value if isinstance(term, Literal) else int(term)
            if isinstance(term, Name) or (value is None and node.op not in ("==", "!=")):
                raise TypeMismatchError("it uses a name or None as a number. Use == or !=.")
            return _convert_to_number(value)
        if term is not node and (is_condition(term) or term.op == "count"):
            integers, is_term_defined = evaluate_expression(_encode_node(term, arrays), grids)
            is_defined = is_defined & is_term_defined
            return np.asarray(integers, dtype=np.int64).astype(object)
        operands = [np.asarray(evaluate_term(argument), dtype=object) for argument in term.args]
        if term.op in ("//", "%"):
            is_defined = is_defined & (operands[1] != 0)
            operands[1] = np.where(operands[1] == 0, 1, operands[1])
        operation = SCALAR_OPERATIONS[term.op]
        if term.op in ("sum", "min", "max"):  # A ufunc takes at most 64 operands.
            return reduce(np.frompyfunc(operation, 2, 1), operands)
        return np.frompyfunc(operation, len(operands), 1)(*operands)

    try:
        with np.errstate(all="ignore"):
            table = np.asarray(evaluate_term(node), dtype=bool) & is_defined
    except OverflowError:
        raise InputError("its arithmetic overflows a float. Use fewer products.") from None
    condition = _build_table_condition(table, scope, arrays)
    if is_defined.all():
        return condition
    # A division by this condition is undefined on the same tuples as `node`.
    divisor = _build_table_condition(is_defined, scope, arrays)
    return make_call("==", make_call("//", condition, divisor), 1)


def _convert_to_number(value: Value) -> int | float:
    return math.nan if value is None or isinstance(value, str) else value


def _uses_codes_as_integers(node: Call, arrays: Sequence[Array]) -> bool:
    """Return whether a typed variable occurs in `node` outside any nested condition."""

    def is_code_term(term: Expr) -> bool:
        if not isinstance(term, Call):
            return _has_typed_leaf(term, arrays)
        if is_condition(term) or _is_code_comparison(term, arrays):
            return False
        return any(map(is_code_term, term.args))

    return is_condition(node) and any(map(is_code_term, node.args))


def _expand_codes(node: Expr, arrays: Sequence[Array]) -> Expr:
    """Replace each categorical variable by a sum that equals its code."""
    if isinstance(node, Call):
        return Call(node.op, tuple(_expand_codes(argument, arrays) for argument in node.args))
    if not isinstance(node, Var):
        return int(node)
    if not (array := arrays[node.variable_index]).is_categorical:
        return node
    terms = (make_call("*", code, make_call("==", node, Name(code))) for code in array.values)
    return make_call("sum", *terms)


def _get_scope(expression: Expr) -> list[int]:
    variables = (node for node in walk_expression(expression) if isinstance(node, Var))
    return list(dict.fromkeys(variable.variable_index for variable in variables))


def _count_tuples(scope: Sequence[int], arrays: Sequence[Array]) -> int:
    """A variable with one value counts as two, which also limits the number of dimensions."""
    return math.prod(max(len(arrays[index].values), 2) for index in scope)


def _build_code_grids(scope: Sequence[int], arrays: Sequence[Array]) -> list[Any]:
    """Return, at each index in `scope`, that variable's codes along a dimension of its own."""
    grids = dict(zip(scope, np.ix_(*(arrays[index].values for index in scope))))
    return [grids.get(index) for index in range(len(arrays))]


def _build_table_condition(table: BoolArray, scope: Sequence[int], arrays: Sequence[Array]) -> Expr:
    """Return a condition that is true where `table` is. It has a dimension for each of `scope`."""
    if not scope:
        return make_call("==", 0, int(not table))
    variable, array = Var(scope[0]), arrays[scope[0]]
    table = np.broadcast_to(table, [len(arrays[index].values) for index in scope])
    rows = table.reshape(len(table), -1)
    distinct_rows, row_classes = np.unique(rows, axis=0, return_inverse=True)
    alternatives = []
    for class_index, row in enumerate(distinct_rows):
        if not row.any():
            continue
        is_member = row_classes == class_index
        conditions = []
        if row.all() or not is_member.all():
            conditions.append(_build_membership(variable, array, is_member))
        if not row.all():
            rest = row.reshape(table.shape[1:])
            conditions.append(_build_table_condition(rest, scope[1:], arrays))
        alternatives.append(join_conditions("and", conditions))
    return join_conditions("or", alternatives) if alternatives else make_call("in", variable)


def _build_membership(variable: Var, array: Array, is_member: BoolArray) -> Expr:
    """Return the shortest condition that selects `array.values` where `is_member` is true."""
    codes = [Name(code) if array.is_categorical else code for code in array.values]
    members = [code for code, flag in zip(codes, is_member) if flag]
    others = [code for code, flag in zip(codes, is_member) if not flag]
    if len(members) == 1 or len(others) == 1:
        op, [code] = ("==", members) if len(members) == 1 else ("!=", others)
        return make_call(op, variable, code)
    if members and others and (members[-1] < others[0] or others[-1] < members[0]):
        op, code = ("<=", members[-1]) if is_member[0] else (">=", members[0])
        bound = make_call(op, Var(0), code)
        if array.is_ordered and (not array.typed_values or _is_code_comparison(bound, [array])):
            return make_call(op, variable, code)
    if len(members) <= len(others):
        return make_call("in", variable, *members)
    return make_call("not in", variable, *others)
