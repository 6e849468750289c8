"""Covering arrays: few solutions that together hold every allowed combination of some values."""

import itertools
import math

import numpy as np

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.compiled import compile_kernel
from acquest.solving.graph_kernels import GraphArrays, ParentIndex, assign_variables, evaluate_graph
from acquest.solving.local_search import sum_weights
from acquest.solving.sampling import SolutionSampler

MAX_COMBINATION_COUNT = 12_000_000
_OPEN, _DEFERRED, _COVERED, _IMPOSSIBLE = range(4)
_MAX_FAILURE_COUNT = 12  # Of local search, before the solver is asked.
_MAX_ALTERNATIVE_COUNT = 2_000
_MAX_THOROUGH_COUNT = 100_000  # With more sets of variables, each row gets one greedy pass.


def count_combinations(domain_sizes: IntArray, strength: int) -> float:
    """Return the number of ways to choose `strength` variables and a value for each."""
    counts = np.zeros(strength + 1)
    counts[0] = 1
    for size in domain_sizes.tolist():
        counts[1:] += counts[:-1] * size
    return float(counts[strength])


class CoveringArray:
    """Tracks the combinations of values of `strength` variables that some rows hold."""

    def __init__(
        self, sampler: SolutionSampler, strength: int, deterministic_time_limit: float = 1.0
    ) -> None:
        self._deterministic_time_limit = deterministic_time_limit  # Of each call of the solver.
        self._sampler, self.strength = sampler, strength
        sizes = sampler.layout.domain_sizes
        count = math.comb(len(sizes), strength)
        combinations = itertools.chain.from_iterable(
            itertools.combinations(range(len(sizes)), strength)
        )
        self._scopes = np.fromiter(combinations, np.int64, count * strength).reshape(
            count, strength
        )
        self._starts = np.append(0, sizes[self._scopes].prod(axis=1).cumsum())
        self._incident = (np.argsort(self._scopes.ravel(), kind="stable") // strength).reshape(
            len(sizes), -1
        )
        self._status = np.zeros(self._starts[-1], np.int8)
        self.is_undecided = False  # The solver could not tell whether the rest are allowed.
        if (listed := sampler.all_solutions) is not None and len(listed) * count <= 2e8:
            self.add_rows(listed)
            self._status = np.where(self._status == _COVERED, _OPEN, _IMPOSSIBLE).astype(np.int8)

    def add_rows(self, rows: IntArray) -> None:
        """Mark as covered what the complete `rows` hold."""
        _mark_covered(
            self._scopes, self._starts, self._sampler.layout.domain_sizes, rows, self._status
        )

    def find_next_row(
        self, known_solutions: IntArray, rng: np.random.Generator, attempt_count: int = 2
    ) -> IntArray | None:
        """Return a solution that holds many uncovered combinations, or None if there is none."""
        rows = []
        is_large = len(self._scopes) > _MAX_THOROUGH_COUNT
        for _ in range(1 if is_large else attempt_count):
            if (row := self._find_start(known_solutions, rng)) is None:
                break
            search = self._sampler.search
            gain = _improve_coverage(
                search.graph,
                search.index,
                search.weights,
                (self._scopes, self._starts, self._incident),
                self._sampler.layout.domain_sizes,
                self._sampler.layout.is_choosable,
                self._status,
                row,
                np.tile(rng.permutation(len(row)), 1 if is_large else 2),
            )
            rows.append((gain, row))
        return max(rows, key=lambda entry: entry[0])[1] if rows else None

    def _find_start(self, known_solutions: IntArray, rng: np.random.Generator) -> IntArray | None:
        """Return a solution that holds at least one uncovered combination."""
        sampler, failure_count = self._sampler, 0
        while not self.is_undecided:
            if failure_count < _MAX_FAILURE_COUNT and (entry := self._choose_open(rng)) >= 0:
                if (row := self._complete_entry(entry, known_solutions, rng)) is not None:
                    return row
                self._status[entry] = _DEFERRED
                failure_count += 1
                continue
            if not len(
                entries := np.flatnonzero(self._status == _DEFERRED)[:_MAX_ALTERNATIVE_COUNT]
            ):
                return None
            alternatives = [self._decode_entry(entry) for entry in entries.tolist()]
            row, is_finished = sampler.solve_alternatives(
                alternatives, int(rng.integers(2**31)), self._deterministic_time_limit
            )
            if row is not None:
                return row
            self._status[entries], self.is_undecided, failure_count = (
                _IMPOSSIBLE,
                not is_finished,
                0,
            )
        return None

    def _complete_entry(
        self, entry: int, known_solutions: IntArray, rng: np.random.Generator
    ) -> IntArray | None:
        fixed, listed = self._decode_entry(entry), self._sampler.all_solutions
        if listed is None:
            return self._sampler.complete_row(fixed, known_solutions, rng)
        matching = np.flatnonzero((listed[:, fixed >= 0] == fixed[fixed >= 0]).all(axis=1))
        return listed[rng.choice(matching)].copy() if len(matching) else None

    def _choose_open(self, rng: np.random.Generator) -> int:
        search, layout = self._sampler.search, self._sampler.layout
        return _find_open_entry(
            search.graph,
            search.index,
            search.weights,
            self._scopes,
            self._starts,
            layout.domain_sizes,
            layout.is_choosable,
            self._status,
            int(rng.integers(len(self._status))),
        )

    def _decode_entry(self, entry: int) -> IntArray:
        sizes = self._sampler.layout.domain_sizes
        index = np.searchsorted(self._starts, entry, side="right") - 1
        scope, row = self._scopes[index], np.full(len(sizes), -1)
        row[scope] = np.unravel_index(entry - self._starts[index], sizes[scope])
        return row


@compile_kernel
def _locate_entry(scope: IntArray, sizes: IntArray, row: IntArray) -> int:
    offset = 0
    for variable in scope:
        offset = offset * sizes[variable] + row[variable]
    return offset


@compile_kernel
def _mark_covered(
    scopes: IntArray, starts: IntArray, sizes: IntArray, rows: IntArray, status: IntArray
) -> None:
    for index in range(len(scopes)):
        scope = scopes[index]
        for row_index in range(len(rows)):
            offset = 0
            for variable in scope:
                offset = offset * sizes[variable] + rows[row_index, variable]
            status[starts[index] + offset] = _COVERED


@compile_kernel
def _find_open_entry(
    graph: GraphArrays,
    index: ParentIndex,
    weights: FloatArray,
    scopes: IntArray,
    starts: IntArray,
    sizes: IntArray,
    is_choosable: BoolArray,
    status: IntArray,
    first: int,
) -> int:
    """Return an open entry from `first` on, or -1. Those that violate a constraint are marked."""
    state = evaluate_graph(graph, np.full(len(sizes), -1, np.int64))
    totals, stack = sum_weights(state, weights), np.empty((len(index.parents) + 1, 3), np.int64)
    changes = np.empty((scopes.shape[1], 2), np.int64)
    for step in range(len(status)):
        entry = first + step - (len(status) if first + step >= len(status) else 0)
        if status[entry] != _OPEN:
            continue
        scope_index = np.searchsorted(starts, entry, side="right") - 1
        rest, is_possible = entry - starts[scope_index], True
        for position in range(len(changes) - 1, -1, -1):
            variable = scopes[scope_index, position]
            changes[position, 0], changes[position, 1] = variable, rest % sizes[variable]
            is_possible &= is_choosable[variable, changes[position, 1]]
            rest //= sizes[variable]
        assign_variables(graph, index, state, changes, len(changes), weights, totals, stack)
        if is_possible and totals[0] < 0.5:
            return entry
        status[entry] = _IMPOSSIBLE
        changes[:, 1] = -1
        assign_variables(graph, index, state, changes, len(changes), weights, totals, stack)
    return -1


@compile_kernel
def _improve_coverage(
    graph: GraphArrays,
    index: ParentIndex,
    weights: FloatArray,
    table: tuple[IntArray, IntArray, IntArray],
    sizes: IntArray,
    is_choosable: BoolArray,
    status: IntArray,
    row: IntArray,
    order: IntArray,
) -> int:
    """Give each variable in turn the feasible value that covers most, and return the total."""
    scopes, starts, incident = table
    state = evaluate_graph(graph, row)
    totals, stack = np.zeros(3), np.empty((len(index.parents) + 1, 3), np.int64)
    change = np.empty((1, 2), np.int64)
    for variable in order:
        gains, current = np.zeros(sizes[variable], np.int64), row[variable]
        for scope_index in incident[variable]:
            offset = stride = 0
            for position in range(scopes.shape[1]):
                other = scopes[scope_index, position]
                offset = offset * sizes[other] + (0 if other == variable else row[other])
                stride = 1 if other == variable else stride * sizes[other]
            for value in range(len(gains)):
                flag = status[starts[scope_index] + offset + stride * value]
                gains[value] += flag <= _DEFERRED
        change[0, 0] = variable
        for value in np.argsort(-gains):
            if gains[value] <= gains[current]:
                break
            if is_choosable[variable, value]:
                change[0, 1] = value
                assign_variables(graph, index, state, change, 1, weights, totals, stack)
                if totals[0] < 0.5:
                    row[variable] = value
                    break
        change[0, 1] = row[variable]
        assign_variables(graph, index, state, change, 1, weights, totals, stack)
    total = 0
    for scope_index in range(len(scopes)):
        total += (
            status[starts[scope_index] + _locate_entry(scopes[scope_index], sizes, row)] != _COVERED
        )
    return total
