"""Compile one expression, on many scopes at once, to the nodes of a graph."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.problem.evaluation import evaluate_expression
from acquest.problem.expressions import Call, Expr, Var, has_division, make_call
from acquest.solving import graph_kernels as kernels
from acquest.solving.lowering import lower_condition
from acquest.solving.node_store import NodeStore

_BINARY_OPERATIONS = {
    "*": kernels.PRODUCT,
    "//": kernels.QUOTIENT,
    "%": kernels.REMAINDER,
    "min": kernels.MINIMUM,
    "max": kernels.MAXIMUM,
}
# An inequality holds when `sign * (left - right) + offset <= 0`.
_INEQUALITIES = {"<=": (1, 0), "<": (1, 1), ">=": (-1, 0), ">": (-1, 1)}


@dataclass(frozen=True)
class _Linear:
    """`constant`, plus a table look-up for some scope positions, plus weighted nodes."""

    constant: int = 0
    tables: dict[int, IntArray] = field(default_factory=dict)
    nodes: tuple[tuple[int, IntArray], ...] = ()

    def scale_by(self, factor: int, offset: int = 0) -> _Linear:
        tables = {position: factor * table for position, table in self.tables.items()}
        nodes = tuple((factor * weight, nodes) for weight, nodes in self.nodes)
        return _Linear(factor * self.constant + offset, tables, nodes)

    @property
    def step(self) -> int:
        """The most that one look-up or one unit of a node can change the total."""
        distinct = {id(table): table for table in self.tables.values()}.values()
        changes = [np.abs(np.diff(table)).max(initial=1) for table in distinct]
        return int(max([1, *changes, *(abs(weight) for weight, _ in self.nodes)]))


def _add_linears(terms: Iterable[_Linear]) -> _Linear:
    constant, nodes = 0, list[tuple[int, IntArray]]()
    tables: dict[int, IntArray] = {}
    for term in terms:
        constant += term.constant
        nodes += term.nodes
        for position, table in term.tables.items():
            tables[position] = tables[position] + table if position in tables else table
    return _Linear(constant, tables, tuple(nodes))


@dataclass
class CompilerCache:
    """What the batches of one graph share."""

    unary_tables: dict[object, IntArray] = field(default_factory=dict)
    shared_terms: dict[tuple[Expr, bytes], tuple[int, IntArray]] = field(default_factory=dict)


class BatchCompiler:
    """Compiles one form for `scopes`, whose columns have `domains`."""

    def __init__(
        self, graph: NodeStore, cache: CompilerCache, scopes: IntArray, domains: list[IntArray]
    ) -> None:
        self._graph, self._cache, self._scopes, self._domains = graph, cache, scopes, domains

    def compile_constraint(self, form: Expr, is_included: BoolArray) -> IntArray:
        """Return a node for each included scope: about the changes that `form` needs to hold."""
        if has_division(form):
            bounds = tuple((int(domain[0]), int(domain[-1])) for domain in self._domains)
            form = lower_condition(form, bounds)
        included = BatchCompiler(self._graph, self._cache, self._scopes[is_included], self._domains)
        match form:
            case Call(op, (left, int(bound))) if op in _INEQUALITIES or op == "==":
                step, nodes = self._get_shared_term(left)
                sign, offset = _INEQUALITIES.get(op, (1, 0))
                excess = _Linear(-bound, {}, ((1, nodes[is_included]),)).scale_by(sign, offset)
                operation = kernels.DISTANCE if op == "==" else kernels.EXCESS
                return included._add_node(operation, excess, step, is_constraint=True)
            case Call("or", options):
                truth = _add_linears(map(included._compile_term, options))
            case _:
                truth = included._compile_term(form)
        return included._add_node(kernels.EXCESS, truth.scale_by(-1, 1), is_constraint=True)

    def _get_shared_term(self, form: Expr) -> tuple[int, IntArray]:
        """Return the step and the nodes of `form`, which all bounds on it share."""
        if (key := (form, self._scopes.tobytes())) not in self._cache.shared_terms:
            term = self._compile_term(form)
            self._cache.shared_terms[key] = term.step, self._add_node(kernels.SUM, term)
        return self._cache.shared_terms[key]

    def _compile_term(self, form: Expr) -> _Linear:
        if isinstance(form, Var):
            return _Linear(0, {form.variable_index: self._domains[form.variable_index]})
        if not isinstance(form, Call):
            return _Linear(int(form))
        op, arguments = form
        if isinstance(first := arguments[0], Var) and all(type(a) is int for a in arguments[1:]):
            position = first.variable_index
            key = op, arguments[1:], id(self._domains[position])
            if key not in self._cache.unary_tables:
                unary = Call(op, (Var(0), *arguments[1:]))
                table = evaluate_expression(unary, [self._domains[position]])[0]
                self._cache.unary_tables[key] = np.asarray(table, dtype=np.int64)
            return _Linear(0, {position: self._cache.unary_tables[key]})
        match op:
            case "count":
                tests = (make_call("==", item, arguments[-1]) for item in arguments[:-1])
                return _add_linears(map(self._compile_term, tests))
            case "alldifferent":
                pairs = (make_call("!=", *pair) for pair in itertools.combinations(arguments, 2))
                return self._compile_term(make_call("and", *pairs)) if arguments[1:] else _Linear(1)
        terms = [self._compile_term(argument) for argument in arguments]
        positions = {position for term in terms for position in term.tables}
        if len(positions) <= 1 and not any(term.nodes for term in terms):
            return _fold_tables(op, terms, next(iter(positions), None))
        return self._combine_terms(op, terms)

    def _combine_terms(self, op: str, terms: list[_Linear]) -> _Linear:
        def subtract_terms(left: _Linear, right: _Linear) -> _Linear:
            return _add_linears([left, right.scale_by(-1)])

        match op:
            case "+" | "sum":
                return _add_linears(terms)
            case "-":
                return subtract_terms(*terms)
            case "neg" | "not":
                return terms[0].scale_by(-1, int(op == "not"))
            case "*" if constants := [t for t in terms if not (t.tables or t.nodes)]:
                return terms[terms[0] is constants[0]].scale_by(constants[0].constant)
            case "abs":
                return self._wrap_node(kernels.ABSOLUTE, terms[0])
            case "==" | "!=":
                operation = kernels.IS_ZERO if op == "==" else kernels.IS_NONZERO
                return self._wrap_node(operation, subtract_terms(*terms))
            case "and" | "or":
                margin = _add_linears(terms).scale_by(1, -len(terms) if op == "and" else -1)
                return self._wrap_node(kernels.IS_NONNEGATIVE, margin)
            case "in" | "not in":
                matches = (self._combine_terms("==", [terms[0], term]) for term in terms[1:])
                operation = kernels.IS_NONZERO if op == "in" else kernels.IS_ZERO
                return self._wrap_node(operation, _add_linears(matches))
            case _ if op in _INEQUALITIES:
                sign, offset = _INEQUALITIES[op]
                margin = subtract_terms(*terms).scale_by(-sign, -offset)
                return self._wrap_node(kernels.IS_NONNEGATIVE, margin)

        def join_terms(left: _Linear, right: _Linear) -> _Linear:
            operands = tuple((1, self._add_node(kernels.SUM, term)) for term in (left, right))
            return self._wrap_node(_BINARY_OPERATIONS[op], _Linear(0, {}, operands))

        return reduce(join_terms, terms)

    def _wrap_node(self, operation: int, term: _Linear) -> _Linear:
        return _Linear(0, {}, ((1, self._add_node(operation, term)),))

    def _add_node(
        self, operation: int, term: _Linear, divisor: int = 1, is_constraint: bool = False
    ) -> IntArray:
        constant, operands = term.constant, list(term.nodes)
        for position, table in term.tables.items():
            constant += int(table[0])
            operands.append(self._graph.get_leaves(table, self._scopes[:, position]))
        count = len(self._scopes)
        children = np.array([nodes for _, nodes in operands], dtype=np.int64).T.ravel()
        weights = np.tile(np.array([weight for weight, _ in operands], dtype=np.int64), count)
        child_counts = np.full(count, len(operands))
        return self._graph.add_nodes(
            operation, constant, divisor, child_counts, children, weights, is_constraint
        )


def _fold_tables(op: str, terms: list[_Linear], position: int | None) -> _Linear:
    """Apply `op` to terms that depend on at most the one variable at `position`."""
    operands = [term.constant + term.tables.get(position or 0, np.int64(0)) for term in terms]
    value, _ = evaluate_expression(Call(op, tuple(map(Var, range(len(terms))))), operands)
    if position is None:
        return _Linear(int(value))
    return _Linear(0, {position: np.asarray(value, dtype=np.int64)})
