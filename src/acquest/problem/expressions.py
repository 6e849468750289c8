"""The expression tree, and constraints as a relation applied to a scope."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Self

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
CONDITIONS = frozenset({*COMPARISONS, "and", "or", "not", "in", "not in", "alldifferent"})


class Var(NamedTuple):
    """A variable of the problem or, inside a relation, an index into the scope."""

    variable_index: int


class Call(NamedTuple):
    """An operator or function, spelled as in the syntax, with lists flattened into `args`.

    `in` and `not in` take (item, *choices), `count` takes (*items, value), `neg` is unary minus.
    """

    op: str
    args: tuple[Expr, ...]


class Name(int):
    """The code of a categorical value that the user wrote as a quoted name."""


class Literal(int):
    """A parsed constant that is not a string or a small integer. `encode_expression` removes it."""

    value: float | bool | None

    def __new__(cls, value: float | bool | None) -> Self:
        literal = super().__new__(cls, value is True)
        literal.value = value
        return literal

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Literal) and repr(other.value) == repr(self.value)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.value)


class _Falsy(int):
    def __reduce__(self) -> str:
        return "FALSY"


FALSY = _Falsy()  # Equals 0. In `x != FALSY` it marks a truth test, which None and "" fail too.

type Expr = int | Var | Call


def make_call(op: str, *args: Expr) -> Call:
    return Call(op, args)


def join_conditions(op: str, conditions: Iterable[Expr]) -> Expr:
    first, *others = conditions
    return make_call(op, first, *others) if others else first


def is_condition(expression: Expr) -> bool:
    return isinstance(expression, Call) and expression.op in CONDITIONS


def substitute_variables(expression: Expr, replace: Callable[[int], Expr]) -> Expr:
    """Return `expression` with each variable replaced by `replace(variable_index)`."""
    if isinstance(expression, Call):
        return Call(
            expression.op, tuple([substitute_variables(a, replace) for a in expression.args])
        )
    return replace(expression.variable_index) if isinstance(expression, Var) else expression


def walk_expression(expression: Expr) -> Iterator[Expr]:
    yield expression
    if isinstance(expression, Call):
        for argument in expression.args:
            yield from walk_expression(argument)


@lru_cache(maxsize=4096)
def has_division(expression: Expr) -> bool:
    return any(
        isinstance(node, Call) and node.op in ("//", "%") for node in walk_expression(expression)
    )


class Constraint(NamedTuple):
    """A `relation` in which Var(i) stands for the variable `scope[i]`.

    Constraints that share a relation are evaluated together, in one NumPy pass.
    """

    relation: Expr
    scope: tuple[int, ...]

    @classmethod
    def from_expression(cls, expression: Expr) -> Constraint:
        """Build from an expression over the problem's variables, scoped in order of appearance."""
        scope_indexes: dict[int, int] = {}
        relation = substitute_variables(
            expression, lambda v: Var(scope_indexes.setdefault(v, len(scope_indexes)))
        )
        return cls(relation, tuple(scope_indexes))

    @property
    def expression(self) -> Expr:
        return substitute_variables(self.relation, lambda index: Var(self.scope[index]))

    def decompose_constraint(self) -> list[Constraint]:
        """Return the pairwise `!=` constraints of an `alldifferent`, or else `[self]`.

        A partial assignment can violate a pair before the whole scope is assigned.
        """
        if not (isinstance(self.relation, Call) and self.relation.op == "alldifferent"):
            return [self]
        if self.relation.args == tuple(map(Var, range(len(self.scope)))):
            return [Constraint(NOT_EQUAL, pair) for pair in itertools.combinations(self.scope, 2)]
        terms = [
            substitute_variables(term, lambda p: Var(self.scope[p])) for term in self.relation.args
        ]
        return [
            Constraint.from_expression(make_call("!=", a, b))
            for a, b in itertools.combinations(terms, 2)
        ]


NOT_EQUAL = make_call("!=", Var(0), Var(1))
