"""Simulated annealing and random walks over a constraint graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.compiled import compile_kernel
from acquest.problem.expressions import Call, Constraint, make_call
from acquest.solving.graph import ConstraintGraph
from acquest.solving.graph_kernels import (
    LOW,
    GraphArrays,
    ParentIndex,
    assign_variables,
    build_parent_index,
    evaluate_graph,
)
from acquest.solving.moves import MoveLayout, propose_move

_MAX_WORK = 20_000_000  # Of one annealing run, if each step changed one variable.
PENALTY, RISK, GAIN = range(3)  # The columns of the weights, and the entries of the totals.


def negate_constraint(constraint: Constraint) -> list[Constraint]:
    """Return constraints that hold where `constraint` fails, in a form that guides local search."""
    match constraint.expression:
        case Call("or", options):
            negations = [make_call("not", option) for option in options]
        case Call("<=" | ">=" as op, operands):
            negations = [Call(">" if op == "<=" else "<", operands)]
        case expression:
            negations = [make_call("not", expression)]
    return list(map(Constraint.from_expression, negations))


@dataclass(frozen=True)
class SearchResult:
    value_indexes: IntArray
    penalty: float
    risk: float
    gain: float
    work: int  # About the number of edges visited, which stands for time and is reproducible.

    @property
    def is_feasible(self) -> bool:
        return self.penalty < 1e-6


class LocalSearch:
    """Searches over the `movable` variables, with weights on some outputs of `graph`.

    `weights` has one row an output: a penalty for each degree of violation, and a risk and a gain
    for being violated at all.
    """

    def __init__(
        self,
        graph: ConstraintGraph,
        layout: MoveLayout,
        outputs: IntArray,
        weights: FloatArray,
        is_movable: BoolArray,
    ) -> None:
        self._layout, self._is_movable = layout, is_movable & (layout.domain_sizes > 1)
        self.graph, outputs = graph.extract_subgraph(outputs, is_movable)
        self.index = build_parent_index(self.graph, len(is_movable))
        self.weights = np.zeros((len(self.graph.operation), 3))
        np.add.at(self.weights, outputs, weights)

    @classmethod
    def from_constraints(
        cls, graph: ConstraintGraph, layout: MoveLayout, outputs: ArrayLike, is_movable: BoolArray
    ) -> LocalSearch:
        """Return a search in which each of `outputs` has a penalty of 1, and no risk or gain."""
        nodes = np.asarray(outputs, dtype=np.int64)
        return cls(graph, layout, nodes, np.tile([1.0, 0, 0], (len(nodes), 1)), is_movable)

    @cached_property
    def _edges_per_variable(self) -> int:
        return 10 + len(self.index.parents) // max(1, int(self._is_movable.sum()))

    @cached_property
    def _no_preferences(self) -> FloatArray:
        return np.zeros(self._layout.is_choosable.shape)

    def anneal(
        self,
        start: IntArray,
        step_count: int,
        rng: np.random.Generator,
        *,
        max_risk: float | None = None,
        anchors: IntArray | None = None,
        preferences: FloatArray | None = None,
        stop_when_feasible: bool = False,
    ) -> SearchResult:
        """Maximise the gain with no penalty and a risk up to `max_risk`, or else gain less risk.

        Gains should be at most about 1. `preferences` adds a score for each (variable, value).
        """
        result = _anneal(
            self.graph,
            self.index,
            self._layout,
            self.weights,
            self._no_preferences if preferences is None else preferences,
            start.copy(),
            np.flatnonzero(self._is_movable) if anchors is None else anchors,
            self._is_movable,
            np.array(
                [np.inf if max_risk is None else max_risk, max_risk is None, stop_when_feasible]
            ),
            min(step_count, _MAX_WORK // self._edges_per_variable),
            int(rng.integers(2**31)),
        )
        penalty, risk, gain = result[1].tolist()
        return SearchResult(
            result[0], penalty, risk, gain, int(result[2]) * self._edges_per_variable
        )

    def sample_solutions(
        self,
        starts: IntArray,
        step_count: int,
        rng: np.random.Generator,
        log_weights: FloatArray | None = None,
    ) -> IntArray:
        """Walk from each of `starts`, never raising the penalty, and return where the walks end.

        A solution's probability tends to the product of `exp(log_weights[variable, value])`.
        """
        return _walk(
            self.graph,
            self.index,
            self._layout,
            self.weights,
            self._no_preferences if log_weights is None else log_weights,
            starts.copy(),
            self._is_movable,
            step_count,
            int(rng.integers(2**31)),
        )


@compile_kernel
def sum_weights(state: IntArray, weights: FloatArray) -> FloatArray:
    totals = np.zeros(3)
    for node in range(len(state)):
        if state[node, LOW] > 0:
            totals[PENALTY] += weights[node, PENALTY] * state[node, LOW]
            totals[RISK] += weights[node, RISK]
            totals[GAIN] += weights[node, GAIN]
    return totals


@compile_kernel
def _swap_values(changes: IntArray, count: int, value_indexes: IntArray) -> None:
    """Write `changes` to `value_indexes`, and leave in `changes` what undoes that."""
    for change in range(count):
        variable = changes[change, 0]
        changes[change, 1], value_indexes[variable] = value_indexes[variable], changes[change, 1]


@compile_kernel
def _compute_preference_change(
    changes: IntArray, count: int, value_indexes: IntArray, preferences: FloatArray
) -> float:
    total = 0.0
    for change in range(count):
        variable = changes[change, 0]
        total += preferences[variable, changes[change, 1]]
        total -= preferences[variable, value_indexes[variable]]
    return total


@compile_kernel
def _anneal(
    graph: GraphArrays,
    index: ParentIndex,
    layout: MoveLayout,
    weights: FloatArray,
    preferences: FloatArray,
    value_indexes: IntArray,
    anchors: IntArray,
    is_movable: BoolArray,
    options: FloatArray,
    step_count: int,
    seed: int,
) -> tuple[IntArray, FloatArray, int]:
    """Return the best row, its totals, and the number of changes to a variable."""
    np.random.seed(seed)
    max_risk, risk_weight, stop_when_feasible = options
    state = evaluate_graph(graph, value_indexes)
    totals = sum_weights(state, weights)
    changes = np.empty((len(value_indexes) + 2, 2), np.int64)
    scratch, stack = changes[:, 0].copy(), np.empty((len(index.parents) + 1, 3), np.int64)
    best, best_totals, best_score = value_indexes.copy(), totals.copy(), -np.inf
    preference, previous, change_count = 0.0, totals.copy(), 0
    for step in range(step_count * (len(anchors) > 0) + 1):
        excess_risk = max(0.0, totals[RISK] - max_risk)
        score = totals[GAIN] - risk_weight * totals[RISK] - 4 * excess_risk + preference
        if score - 1e6 * totals[PENALTY] > best_score + 1e-9:
            best_score = score - 1e6 * totals[PENALTY]
            best[:], best_totals[:] = value_indexes, totals
        if (
            step == step_count
            or not len(anchors)
            or (stop_when_feasible and totals[PENALTY] < 1e-6)
        ):
            break
        progress = step / step_count
        temperature, penalty_weight = 0.3 * 0.02**progress, 0.5 + 4 * progress**2
        count = propose_move(layout, value_indexes, anchors, is_movable, 0.1, changes, scratch)
        change = _compute_preference_change(changes, count, value_indexes, preferences)
        previous[:] = totals
        change_count += count
        assign_variables(graph, index, state, changes, count, weights, totals, stack)
        _swap_values(changes, count, value_indexes)
        excess_risk = max(0.0, totals[RISK] - max_risk)
        delta = totals[GAIN] - risk_weight * totals[RISK] - 4 * excess_risk + preference + change
        delta -= score + penalty_weight * (totals[PENALTY] - previous[PENALTY])
        if delta >= 0 or np.random.random() < np.exp(delta / temperature):
            preference += change
        else:
            assign_variables(graph, index, state, changes, count, weights, totals, stack)
            _swap_values(changes, count, value_indexes)
            totals[:] = previous
    return best, best_totals, change_count


@compile_kernel
def _walk(
    graph: GraphArrays,
    index: ParentIndex,
    layout: MoveLayout,
    weights: FloatArray,
    log_weights: FloatArray,
    rows: IntArray,
    is_movable: BoolArray,
    step_count: int,
    seed: int,
) -> IntArray:
    np.random.seed(seed)
    changes = np.empty((rows.shape[1] + 2, 2), np.int64)
    scratch, stack = changes[:, 0].copy(), np.empty((len(index.parents) + 1, 3), np.int64)
    totals = np.zeros(3)
    for value_indexes in rows:
        is_free = is_movable & (value_indexes >= 0)
        for variable in np.flatnonzero(is_free):
            is_free[variable] = layout.is_choosable[variable, value_indexes[variable]]
        anchors = np.flatnonzero(is_free)
        state = evaluate_graph(graph, value_indexes)
        wide_share = min(0.4, 40 / max(len(anchors), 1))
        for _ in range(step_count * (len(anchors) > 0)):
            count = propose_move(
                layout, value_indexes, anchors, is_free, wide_share, changes, scratch
            )
            change = _compute_preference_change(changes, count, value_indexes, log_weights)
            if change < 0 and np.random.random() > np.exp(change):
                continue
            totals[PENALTY] = 0
            assign_variables(graph, index, state, changes, count, weights, totals, stack)
            _swap_values(changes, count, value_indexes)
            if totals[PENALTY] > 1e-9:
                assign_variables(graph, index, state, changes, count, weights, totals, stack)
                _swap_values(changes, count, value_indexes)
    return rows
