"""Translate expressions to CPMpy, preserving the semantics of `//`, `%` and a zero divisor."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import cpmpy as cp

from acquest.problem.expressions import Call, Constraint, Expr, Var
from acquest.problem.intervals import Interval
from acquest.problem.variables import Vocabulary
from acquest.solving.deprecations import disable_deprecation_wrappers
from acquest.solving.lowering import decompose_global, lower_condition, lower_term

# At import, because users also call `solve()` on the expressions that this module builds.
disable_deprecation_wrappers()


def create_variables(vocabulary: Vocabulary) -> list[Any]:
    """Return one CPMpy variable per variable index. Post `build_domain_constraints` with them."""
    indexes = range(vocabulary.size)
    return [
        cp.intvar(*bounds, name=f"v{v}") for v, bounds in enumerate(vocabulary.get_bounds(indexes))
    ]


def build_domain_constraints(vocabulary: Vocabulary, variables: Sequence[Any]) -> list[Any]:
    """Return a table constraint for each domain with gaps: CPMpy variables have only bounds."""
    return [
        cp.Table([variable], [[value] for value in array.values])
        for array in vocabulary.arrays.values()
        for variable in variables[array.start_index : array.start_index + array.size]
        if len(array.values) <= variable.ub - variable.lb
    ]


def to_cpmpy(constraint: Constraint, variables: Sequence[Any]) -> Any:
    """Return `constraint` as a CPMpy condition that can be posted, negated or reified."""
    scope = [variables[v] for v in constraint.scope]
    return _translate_expression(lower_condition(constraint.relation, _get_bounds(scope)), scope)


def term_to_cpmpy(term: Expr, variables: Sequence[Any]) -> tuple[Any, list[Any]]:
    """Return `term`, with Var(i) as `variables[i]`, and the conditions for it to be defined."""
    value, defined = lower_term(term, _get_bounds(variables))
    return _translate_expression(value, variables), [
        _translate_expression(c, variables) for c in defined
    ]


def _get_bounds(variables: Sequence[Any]) -> tuple[Interval, ...]:
    return tuple((int(variable.lb), int(variable.ub)) for variable in variables)


def _translate_expression(expression: Expr, variables: Sequence[Any]) -> Any:
    if isinstance(expression, Var):
        return variables[expression.variable_index]
    if not isinstance(expression, Call):
        return cp.BoolVal(expression) if isinstance(expression, bool) else int(expression)
    if expression.op not in _OPERATIONS:
        return _translate_expression(decompose_global(expression), variables)
    return _OPERATIONS[expression.op](
        *[_translate_expression(argument, variables) for argument in expression.args]
    )


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "neg": operator.neg,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "not": operator.invert,
    "abs": operator.abs,
    "and": lambda *items: cp.all(list(items)),
    "or": lambda *items: cp.any(list(items)),
    "min": lambda *items: cp.Minimum(list(items)),
    "max": lambda *items: cp.Maximum(list(items)),
    "sum": lambda *items: cp.sum(list(items)),
    "alldifferent": lambda *items: cp.AllDifferent(list(items)),
}
