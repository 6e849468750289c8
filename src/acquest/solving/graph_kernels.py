"""Evaluate a constraint graph on partial assignments, in full or after one variable changes.

Each node holds an interval, which is a single value once its variables are assigned. Children
precede their parents. Kernels take value indexes, with -1 for an unassigned variable.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import BoolArray, IntArray
from acquest.compiled import compile_kernel

# A leaf reads a table: its minimum, its maximum, then one entry for each value index.
LEAF = 0
# These apply a function to `constant + sum(coefficient * child)`.
SUM, IS_NONNEGATIVE, IS_ZERO, IS_NONZERO, ABSOLUTE, EXCESS, DISTANCE = range(1, 8)
# These combine two children. Division has a dividend from 0 and a divisor from 1.
PRODUCT, QUOTIENT, REMAINDER, MINIMUM, MAXIMUM = range(8, 13)

LOW, HIGH, SUM_LOW, SUM_HIGH = range(4)  # The columns of a state.
_UNREACHED, _NEEDED, _SKIPPED = range(3)


class GraphArrays(NamedTuple):
    """N nodes and E edges."""

    operation: NDArray[np.int8]  # (N,)
    constant: IntArray  # (N,) for a leaf, where its table starts in `tables`
    parameter: IntArray  # (N,) a leaf's variable, or the divisor of EXCESS and DISTANCE
    is_constraint: BoolArray  # (N,) whether the node is one constraint's degree of violation
    child_start: IntArray  # (N + 1,)
    children: NDArray[np.int32]  # (E,)
    coefficients: IntArray  # (E,)
    tables: IntArray


class ParentIndex(NamedTuple):
    """The reversed edges of a graph. Entry N + v lists the leaves of variable v."""

    start: IntArray  # (N + V + 1,)
    parents: NDArray[np.int32]
    coefficients: IntArray


@compile_kernel
def apply_operation(operation: int, divisor: int, low: int, high: int) -> tuple[int, int]:
    """Return the interval of a node whose weighted sum lies from `low` to `high`."""
    if operation == SUM:
        return low, high
    if operation == EXCESS:
        if divisor == 1:
            return max(low, 0), max(high, 0)
        return (max(low, 0) + divisor - 1) // divisor, (max(high, 0) + divisor - 1) // divisor
    if operation == IS_NONNEGATIVE:
        return int(low >= 0), int(high >= 0)
    smallest, largest = max(0, low, -high), max(-low, high)
    if operation == IS_ZERO:
        return int(largest == 0), int(smallest == 0)
    if operation == IS_NONZERO:
        return int(smallest != 0), int(largest != 0)
    return (smallest + divisor - 1) // divisor, (largest + divisor - 1) // divisor


@compile_kernel
def combine_intervals(
    operation: int, low: int, high: int, other_low: int, other_high: int
) -> tuple[int, int]:
    if operation == PRODUCT:
        corners = (low * other_low, low * other_high, high * other_low, high * other_high)
        return min(corners), max(corners)
    if operation == MINIMUM:
        return min(low, other_low), min(high, other_high)
    if operation == MAXIMUM:
        return max(low, other_low), max(high, other_high)
    other_low, other_high = max(other_low, 1), max(other_high, 1)
    if operation == QUOTIENT:
        return low // other_high, high // other_low
    if low == high and other_low == other_high:
        return low % other_low, low % other_low
    return 0, other_high - 1


@compile_kernel
def _combine_children(
    operation: int, children: NDArray[np.int32], first_edge: int, state: IntArray
) -> tuple[int, int]:
    """Return the interval of a node with the two children from `first_edge` on."""
    left, right = children[first_edge], children[first_edge + 1]
    return combine_intervals(
        operation, state[left, LOW], state[left, HIGH], state[right, LOW], state[right, HIGH]
    )


@compile_kernel
def evaluate_nodes(
    graph: GraphArrays,
    nodes: IntArray,
    value_indexes: IntArray,
    assigned_only: bool,
    state: IntArray,
    is_open: BoolArray,
) -> None:
    """Write `state` and `is_open` for the ascending `nodes`. Their other children must have both.

    A node is open if one of its variables is unassigned. With `assigned_only`, an open constraint
    counts as satisfied. Otherwise its LOW is positive if intervals show that it cannot be.
    """
    operation, constant, parameter, is_constraint, child_start, children, coefficients, tables = (
        graph
    )
    for node in nodes:
        sum_low = sum_high = constant[node]
        if operation[node] == LEAF:
            value_index = value_indexes[parameter[node]]
            has_unassigned = value_index < 0
            low = tables[sum_low if has_unassigned else sum_low + 2 + value_index]
            high = tables[sum_low + 1] if has_unassigned else low
        else:
            has_unassigned = False
            for edge in range(child_start[node], child_start[node + 1]):
                child, coefficient = children[edge], coefficients[edge]
                has_unassigned |= is_open[child]
                sum_low += coefficient * state[child, LOW if coefficient > 0 else HIGH]
                sum_high += coefficient * state[child, HIGH if coefficient > 0 else LOW]
            if operation[node] < PRODUCT:
                low, high = apply_operation(operation[node], parameter[node], sum_low, sum_high)
            else:
                low, high = _combine_children(operation[node], children, child_start[node], state)
        if assigned_only and is_constraint[node] and has_unassigned:
            low = 0
        state[node, LOW], state[node, HIGH], is_open[node] = low, high, has_unassigned
        state[node, SUM_LOW], state[node, SUM_HIGH] = sum_low, sum_high


@compile_kernel
def evaluate_graph(graph: GraphArrays, value_indexes: IntArray) -> IntArray:
    """Return the state of all nodes, of shape (N, 4)."""
    node_count = len(graph.operation)
    state, is_open = np.empty((node_count, 4), np.int64), np.empty(node_count, np.bool_)
    evaluate_nodes(graph, np.arange(node_count), value_indexes, False, state, is_open)
    return state


@compile_kernel
def compute_spans(graph: GraphArrays, first_node: int, spans: NDArray[np.int32]) -> None:
    """Write, from `first_node` on, the half-open range of variables that each node depends on.

    The range of a node with no variable is (0, 0).
    """
    for node in range(first_node, len(spans)):
        start = stop = 0
        if graph.operation[node] == LEAF:
            start, stop = graph.parameter[node], graph.parameter[node] + 1
        for edge in range(graph.child_start[node], graph.child_start[node + 1]):
            child = graph.children[edge]
            if spans[child, 1]:
                start = min(start, spans[child, 0]) if stop else spans[child, 0]
                stop = max(stop, spans[child, 1])
        spans[node, 0], spans[node, 1] = start, stop


@compile_kernel
def _mark_needed_nodes(
    graph: GraphArrays,
    spans: NDArray[np.int32],
    outputs: IntArray,
    is_variable_used: BoolArray,
    skips_constraints_only: bool,
) -> NDArray[np.int8]:
    """Return, by node, _UNREACHED, _NEEDED or _SKIPPED, descending from `outputs`.

    The descent skips a node whose span has no used variable.
    """
    used_counts = np.zeros(len(is_variable_used) + 1, np.int32)
    for variable, is_used in enumerate(is_variable_used):
        used_counts[variable + 1] = used_counts[variable] + is_used
    child_start, children, is_constraint = graph.child_start, graph.children, graph.is_constraint
    marks = np.zeros(len(spans), np.int8)
    for output in outputs:
        marks[output] = _NEEDED
    for node in range(len(marks) - 1, -1, -1):
        if marks[node] == _UNREACHED:
            continue
        is_unused = used_counts[spans[node, 0]] == used_counts[spans[node, 1]]
        if is_unused and (
            not skips_constraints_only or (is_constraint[node] and spans[node, 1] > 0)
        ):
            marks[node] = _SKIPPED
        else:
            for edge in range(child_start[node], child_start[node + 1]):
                marks[children[edge]] = _NEEDED
    return marks


@compile_kernel
def compute_degrees(
    graph: GraphArrays,
    spans: NDArray[np.int32],
    unassigned_state: IntArray,
    rows: IntArray,
    outputs: IntArray,
    assigned_only: bool,
) -> IntArray:
    """Return the degree of violation of each of `outputs` on each of `rows`.

    A node on variables that no row assigns has its entry of `unassigned_state`, unevaluated.
    """
    is_assigned = np.zeros(rows.shape[1], np.bool_)
    for row in range(len(rows)):
        for variable in range(rows.shape[1]):
            is_assigned[variable] |= rows[row, variable] >= 0
    marks = _mark_needed_nodes(graph, spans, outputs, is_assigned, False)
    state, is_open = np.empty((len(marks), 4), np.int64), np.empty(len(marks), np.bool_)
    nodes, node_count = np.empty(len(marks), np.int64), 0
    for node, mark in enumerate(marks):
        if mark == _NEEDED:
            nodes[node_count] = node
            node_count += 1
        elif mark == _SKIPPED:
            state[node, LOW] = unassigned_state[node, LOW]
            state[node, HIGH] = unassigned_state[node, HIGH]
            is_open[node] = spans[node, 1] > 0
    degrees = np.empty((len(rows), len(outputs)), np.int64)
    for row in range(len(rows)):
        evaluate_nodes(graph, nodes[:node_count], rows[row], assigned_only, state, is_open)
        for column in range(len(outputs)):
            degrees[row, column] = state[outputs[column], LOW]
    return degrees


@compile_kernel
def extract_subgraph(
    graph: GraphArrays, spans: NDArray[np.int32], outputs: IntArray, is_variable_used: BoolArray
) -> tuple[GraphArrays, IntArray]:
    """Return the nodes below `outputs`, and the new index of each output.

    A constraint on none of the used variables is left out of its output's sum, unless it has no
    variable at all.
    """
    operation, constant, parameter, is_constraint, child_start, children, coefficients, tables = (
        graph
    )
    marks = _mark_needed_nodes(graph, spans, outputs, is_variable_used, True)
    nodes = np.flatnonzero(marks == _NEEDED)
    new_index = np.empty(len(operation), np.int32)
    is_used = np.zeros(len(nodes), np.bool_)
    new_start = np.zeros(len(nodes) + 1, np.int64)
    edges = np.empty((child_start[nodes + 1] - child_start[nodes]).sum(), np.int64)
    edge_count = 0
    for index, node in enumerate(nodes):
        new_index[node] = index
        if operation[node] == LEAF:
            is_used[index] = is_variable_used[parameter[node]]
        else:
            is_used[index] = is_constraint[node] and spans[node, 1] == 0
        for edge in range(child_start[node], child_start[node + 1]):
            child = children[edge]
            is_child_used = marks[child] == _NEEDED and is_used[new_index[child]]
            is_used[index] |= is_child_used
            if is_child_used or not is_constraint[child]:
                edges[edge_count] = edge
                edge_count += 1
        new_start[index + 1] = edge_count
    edges = edges[:edge_count]
    subgraph = GraphArrays(
        operation[nodes],
        constant[nodes],
        parameter[nodes],
        is_constraint[nodes],
        new_start,
        new_index[children[edges]],
        coefficients[edges],
        tables,
    )
    return subgraph, new_index[outputs].astype(np.int64)


@compile_kernel
def build_parent_index(graph: GraphArrays, variable_count: int) -> ParentIndex:
    node_count = len(graph.operation)
    leaves = np.flatnonzero(graph.operation == LEAF)
    start = np.zeros(node_count + variable_count + 1, np.int64)
    for child in graph.children:
        start[child + 1] += 1
    for leaf in leaves:
        start[node_count + graph.parameter[leaf] + 1] += 1
    start = np.cumsum(start)
    cursor = start.copy()
    parents, coefficients = np.empty(start[-1], np.int32), np.zeros(start[-1], np.int64)
    for node in range(node_count):
        for edge in range(graph.child_start[node], graph.child_start[node + 1]):
            child = graph.children[edge]
            parents[cursor[child]], coefficients[cursor[child]] = node, graph.coefficients[edge]
            cursor[child] += 1
    for leaf in leaves:
        entry = node_count + graph.parameter[leaf]
        parents[cursor[entry]] = leaf
        cursor[entry] += 1
    return ParentIndex(start, parents, coefficients)


@compile_kernel
def assign_variables(
    graph: GraphArrays,
    index: ParentIndex,
    state: IntArray,
    changes: IntArray,
    change_count: int,
    weights: NDArray[np.float64],
    totals: NDArray[np.float64],
    stack: IntArray,
) -> None:
    """Apply the first `change_count` (variable, value index) rows of `changes` to `state`.

    `weights` has shape (N, 3) and is zero except on outputs. `totals[0]` sums the first weight
    times the degree of violation; `totals[1:]` sum the others over the violated outputs.
    `stack` is scratch memory of shape (edge count + 1, 3).
    """
    operation, constant, parameter, _, child_start, children, _, tables = graph
    start, parents, coefficients = index
    for change in range(change_count):
        entry, value_index = len(operation) + changes[change, 0], changes[change, 1]
        for leaf_edge in range(start[entry], start[entry + 1]):
            leaf = parents[leaf_edge]
            low = tables[constant[leaf] + (0 if value_index < 0 else 2 + value_index)]
            high = tables[constant[leaf] + 1] if value_index < 0 else low
            if low == state[leaf, LOW] and high == state[leaf, HIGH]:
                continue
            stack[0, 0], stack[0, 1] = leaf, low - state[leaf, LOW]
            stack[0, 2] = high - state[leaf, HIGH]
            state[leaf, LOW], state[leaf, HIGH] = low, high
            depth = 1
            while depth:
                depth -= 1
                child, low_delta, high_delta = stack[depth, 0], stack[depth, 1], stack[depth, 2]
                for edge in range(start[child], start[child + 1]):
                    node, coefficient = parents[edge], coefficients[edge]
                    if operation[node] < PRODUCT:
                        is_positive = coefficient > 0
                        state[node, SUM_LOW] += coefficient * (
                            low_delta if is_positive else high_delta
                        )
                        state[node, SUM_HIGH] += coefficient * (
                            high_delta if is_positive else low_delta
                        )
                        low, high = apply_operation(
                            operation[node],
                            parameter[node],
                            state[node, SUM_LOW],
                            state[node, SUM_HIGH],
                        )
                    else:
                        low, high = _combine_children(
                            operation[node], children, child_start[node], state
                        )
                    old_low, old_high = state[node, LOW], state[node, HIGH]
                    if low == old_low and high == old_high:
                        continue
                    state[node, LOW], state[node, HIGH] = low, high
                    if start[node] < start[node + 1]:
                        stack[depth, 0], stack[depth, 1] = node, low - old_low
                        stack[depth, 2] = high - old_high
                        depth += 1
                    else:
                        totals[0] += weights[node, 0] * (low - old_low)
                        flip = int(low > 0) - int(old_low > 0)
                        totals[1] += weights[node, 1] * flip
                        totals[2] += weights[node, 2] * flip
