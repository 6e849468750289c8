"""The nodes of a constraint graph, in arrays that grow, and their evaluation on assignments."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import BoolArray, IntArray
from acquest.solving import graph_kernels as kernels
from acquest.solving.graph_kernels import GraphArrays

_WORK_PER_BATCH = 100


class _GrowingArray:
    """An array whose first axis grows in amortised constant time for each entry."""

    def __init__(self, initial: NDArray[Any]) -> None:
        self._buffer = self.values = initial

    def extend_by(self, count: int) -> NDArray[Any]:
        """Append `count` uninitialised entries, and return a view of them."""
        start, stop = len(self.values), len(self.values) + count
        if stop > len(self._buffer):
            self._buffer = np.empty((2 * stop, *self.values.shape[1:]), self.values.dtype)
            self._buffer[:start] = self.values
        self.values = self._buffer[:stop]
        return self.values[start:]


class NodeStore:
    """An append-only graph. Only the nodes on assigned variables are evaluated."""

    def __init__(self, variable_count: int) -> None:
        self.node_count = 0
        self.compilation_work = 0  # It stands for time, and is reproducible.
        self._variable_count = variable_count
        self._pending: list[GraphArrays] = []  # Here `child_start` holds each node's child count.
        self._table_size = 0
        self._leaves: dict[bytes, tuple[int, IntArray]] = {}  # The table's start, and its nodes.
        self.add_outputs(np.zeros(0, np.int64), np.zeros(0, np.int64), 0)
        self._arrays = self._pending.pop()._replace(child_start=np.zeros(1, np.int64))
        self._columns = [_GrowingArray(np.asarray(column)) for column in self._arrays]
        self._spans = _GrowingArray(np.zeros((0, 2), np.int32))
        # By `assigned_only`: the state of the nodes when no variable is assigned.
        self._unassigned_states = [_GrowingArray(np.zeros((0, 4), np.int64)) for _ in range(2)]

    @property
    def arrays(self) -> GraphArrays:
        if self._pending:
            added = GraphArrays(*map(np.concatenate, zip(*self._pending)))
            edge_count, first_node = len(self._arrays.children), len(self._spans.values)
            added = added._replace(child_start=edge_count + added.child_start.cumsum())
            for column, values in zip(self._columns, map(np.asarray, added)):
                column.extend_by(len(values))[:] = values
            self._arrays = GraphArrays(*(column.values for column in self._columns))
            self._pending.clear()
            self._spans.extend_by(len(added.operation))
            kernels.compute_spans(self._arrays, first_node, self._spans.values)
        return self._arrays

    def compute_degrees(
        self, encoded: IntArray, outputs: IntArray, assigned_only: bool = False
    ) -> IntArray:
        """Return the degrees of violation, of shape (len(encoded), len(outputs))."""
        graph, state = self.arrays, self._get_unassigned_state(assigned_only)
        rows = np.ascontiguousarray(encoded)
        return kernels.compute_degrees(
            graph, self._spans.values, state, rows, outputs, assigned_only
        )

    def extract_subgraph(
        self, outputs: IntArray, is_variable_used: BoolArray
    ) -> tuple[GraphArrays, IntArray]:
        """See `graph_kernels.extract_subgraph`."""
        graph = self.arrays
        return kernels.extract_subgraph(graph, self._spans.values, outputs, is_variable_used)

    def _get_unassigned_state(self, assigned_only: bool) -> IntArray:
        graph, state = self.arrays, self._unassigned_states[assigned_only]
        if len(nodes := np.arange(len(state.values), self.node_count)):
            state.extend_by(len(nodes))
            row, is_open = np.full(self._variable_count, -1), self._spans.values[:, 1] > 0
            kernels.evaluate_nodes(graph, nodes, row, assigned_only, state.values, is_open)
        return state.values

    def add_outputs(self, nodes: IntArray, owners: IntArray, output_count: int) -> IntArray:
        children = nodes[np.argsort(owners, kind="stable")]
        child_counts = np.bincount(owners, minlength=output_count)
        return self.add_nodes(kernels.SUM, 0, 1, child_counts, children, np.ones_like(children))

    def add_nodes(
        self,
        operation: int,
        constant: int,
        parameter: int | IntArray,
        child_counts: IntArray,
        children: IntArray,
        coefficients: IntArray,
        is_constraint: bool = False,
        table: Sequence[int] = (),
    ) -> IntArray:
        count = len(child_counts)
        chunk = GraphArrays(
            np.full(count, operation, np.int8),
            np.full(count, constant, np.int64),
            np.full(count, parameter, np.int64),
            np.full(count, is_constraint),
            child_counts,
            children.astype(np.int32),
            coefficients,
            np.array(table, dtype=np.int64),
        )
        self._pending.append(chunk)
        self._table_size += len(table)
        self.node_count += count
        self.compilation_work += (
            len(children) + _WORK_PER_BATCH + 20 * len(children) // max(count, 1)
        )
        return np.arange(self.node_count - count, self.node_count)

    def get_leaves(self, table: IntArray, variables: IntArray) -> tuple[int, IntArray]:
        """Return a factor and a node for each of `variables`: `table` less its first entry.

        Tables that differ by a shift and a factor share their leaves.
        """
        factor, key = _normalise_table(table.tobytes())
        is_new = key not in self._leaves
        if is_new:
            self._leaves[key] = self._table_size, np.full(self._variable_count, -1)
        table_start, leaves = self._leaves[key]
        if (nodes := leaves[variables]).min() < 0:
            missing, entries = (
                np.unique(variables[nodes < 0]),
                np.frombuffer(key, np.int64).tolist(),
            )
            empty = np.zeros(0, np.int64)
            leaves[missing] = self.add_nodes(
                kernels.LEAF,
                table_start,
                missing,
                np.zeros(len(missing), np.int64),
                empty,
                empty,
                table=[min(entries), max(entries), *entries] if is_new else (),
            )
            nodes = leaves[variables]
        return factor, nodes


@lru_cache(maxsize=4096)
def _normalise_table(content: bytes) -> tuple[int, bytes]:
    """Return a factor and the table that starts at 0 and has no common divisor."""
    table = np.frombuffer(content, np.int64)
    shifted = table - table[0]
    steps = shifted[shifted != 0]
    factor = int(np.gcd.reduce(steps) * np.sign(steps[0])) if len(steps) else 1
    return factor, (shifted // factor).tobytes()
