"""The constraint language: the candidate relations of a scope."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from acquest.errors import error_context
from acquest.problem.attribute_relations import build_attribute_relations
from acquest.problem.expressions import Expr, Var, make_call, substitute_variables
from acquest.problem.value_encoding import TypeMismatchError, encode_expression
from acquest.problem.value_types import has_consistent_types
from acquest.problem.variables import Array, AttributeTable

MAX_EQUALITY_DOMAIN_SIZE = 100
MAX_BOUND_DOMAIN_SIZE = 1_000
MAX_VALUE_PAIR_COUNT = 36

X, Y = Var(0), Var(1)


class BiasRelation(NamedTuple):
    """An expression over Var(0) to Var(arity - 1), with its constants substituted."""

    expression: Expr
    arity: int


def build_candidate_relations(
    relations: Sequence[BiasRelation] | None,
    arrays: Sequence[Array],
    attributes: AttributeTable | None = None,
) -> list[Expr]:
    """Return each of `relations`, in each argument order, for a scope over `arrays`.

    If `relations` is None, return the default language, extended by the relations that `attributes`
    of the values induce.
    """
    if relations is None:
        defaults = (
            _build_unary_defaults(*arrays) if len(arrays) == 1 else _build_binary_defaults(*arrays)
        )
        tests = build_attribute_relations(attributes or AttributeTable())
        return defaults + [
            expression for test, expression in tests.items() if test.arity == len(arrays)
        ]
    candidates = []
    for relation in relations:
        if relation.arity == len(arrays):
            for order in itertools.permutations(map(Var, range(len(arrays)))):
                expression = substitute_variables(relation.expression, order.__getitem__)
                with error_context("relations"), suppress(TypeMismatchError):
                    candidates.append(encode_expression(expression, arrays))
    return [
        expression
        for expression in candidates
        if has_consistent_types(expression, [array.is_categorical for array in arrays])
    ]


def _build_unary_defaults(array: Array) -> list[Expr]:
    ops = ["==", "!="] if len(array.values) <= MAX_EQUALITY_DOMAIN_SIZE else []
    if array.is_ordered and len(array.values) <= MAX_BOUND_DOMAIN_SIZE:
        ops += ["<=", ">="]
    return [make_call(op, X, value) for op in ops for value in array.values]


def _build_binary_defaults(first: Array, second: Array) -> list[Expr]:
    candidates: list[Expr] = []
    if first.is_categorical == second.is_categorical and (
        not first.is_categorical or first.value_set & second.value_set
    ):
        candidates += [make_call("!=", X, Y), make_call("==", X, Y)]
    pairs = itertools.product(first.values, second.values)
    if len(first.values) == len(second.values) == 2:
        return candidates + [
            make_call("or", make_call("==", X, a), make_call("==", Y, b)) for a, b in pairs
        ]
    if candidates and first.is_ordered and second.is_ordered:
        return candidates + [make_call(op, a, b) for op in ("<", "<=") for a, b in ((X, Y), (Y, X))]
    if not candidates and len(first.values) * len(second.values) <= MAX_VALUE_PAIR_COUNT:
        # Values of different types cannot be compared, but one may exclude another.
        return [make_call("or", make_call("!=", X, a), make_call("!=", Y, b)) for a, b in pairs]
    return candidates
