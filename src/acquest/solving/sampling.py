"""Find, sample and enumerate the solutions of some constraints, by local search where it can."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from acquest.arrays import BoolArray, FloatArray, IntArray, choose_row
from acquest.compiled import compile_kernel
from acquest.problem.examples import UNASSIGNED, Example
from acquest.problem.expressions import Constraint
from acquest.problem.variables import Vocabulary
from acquest.solving.graph import ConstraintGraph
from acquest.solving.graph_kernels import GraphArrays, ParentIndex, assign_variables, evaluate_graph
from acquest.solving.local_search import LocalSearch, negate_constraint, sum_weights
from acquest.solving.moves import build_move_layout
lazy from acquest.solving.solver import Solver

_MAX_ENUMERATION_WORK = 30_000_000  # In graph edges visited.
_MAX_LISTED_CELLS = 2_000_000
_REJECTION_BATCH_SIZE = 200
_MAX_RANDOM_START_SIZE = 200  # A larger search starts only from known solutions, if it has any.
_SOLVER_WORK = 5_000_000


class SolutionSampler:
    """Rows are value indexes, with -1 for an unassigned variable."""

    def __init__(self, vocabulary: Vocabulary, constraints: Sequence[Constraint]) -> None:
        self.vocabulary, self.constraints = vocabulary, constraints
        self.graph, self.layout = ConstraintGraph(vocabulary), build_move_layout(vocabulary)
        self.outputs = self.graph.add_constraint_sets([[constraint] for constraint in constraints])
        self.search = self._build_search(np.ones(vocabulary.size, bool))
        self.failed_work = 0  # See `SearchResult.work`.
        self.solver_timeout = math.inf  # In seconds, for `solve_alternatives`.
        self._negations: dict[int, int] = {}  # By constraint: the output of its negation.

    @cached_property
    def all_solutions(self) -> IntArray | None:
        """None if there are too many to list, or if the search for them is too long."""
        return self.enumerate_solutions(_MAX_LISTED_CELLS // self.vocabulary.size)

    def enumerate_solutions(
        self,
        max_count: int,
        search: LocalSearch | None = None,
        max_work: int = _MAX_ENUMERATION_WORK,
    ) -> IntArray | None:
        """Return all rows that have no penalty in `search`, or None if that exceeds a limit."""
        search = search or self.search
        step_count = max_work // (20 + len(search.graph.children) // self.vocabulary.size)
        rows, is_complete = _enumerate_solutions(
            search.graph,
            search.index,
            search.weights,
            self.layout.domain_sizes,
            max_count,
            step_count,
        )
        return rows if is_complete else None

    def find_violations(self, rows: IntArray) -> BoolArray:
        """Return which constraints each row cannot be completed to satisfy."""
        return self.graph.compute_degrees(rows, self.outputs) > 0

    def draw_rows(
        self, count: int, rng: np.random.Generator, log_weights: FloatArray | None = None
    ) -> IntArray:
        """Return independent assignments, with no regard to the constraints."""
        scores = rng.gumbel(size=(count, *self.layout.is_choosable.shape))
        scores += 0 if log_weights is None else log_weights
        return np.where(self.layout.is_choosable, scores, -np.inf).argmax(axis=2)

    def draw_solution(
        self,
        known_solutions: IntArray,
        rng: np.random.Generator,
        log_weights: FloatArray | None = None,
    ) -> IntArray | None:
        """Return a near-uniform solution: exactly uniform unless it takes a random walk."""
        if (listed := self.all_solutions) is not None and log_weights is None:
            return choose_row(listed, rng) if len(listed) else None
        if self.layout.is_choosable.size <= 5_000:
            rows = self.draw_rows(_REJECTION_BATCH_SIZE // 10, rng, log_weights)
            if len(valid := rows[~self.find_violations(rows).any(axis=1)]):
                return valid[0]
        start = self.complete_row(np.full(self.vocabulary.size, -1), known_solutions, rng)
        if start is None:
            return None
        step_count = max(300, 10 * self.vocabulary.size)
        return self.search.sample_solutions(start[None], step_count, rng, log_weights)[0]

    def complete_row(
        self,
        fixed: IntArray,
        known_solutions: IntArray,
        rng: np.random.Generator,
        exempt: Sequence[int] = (),
        preferences: FloatArray | None = None,
    ) -> IntArray | None:
        """Return a solution with the values of `fixed`, or None if local search finds none.

        The constraints with the indexes `exempt` need not hold.
        """
        search = self._build_search(fixed < 0, exempt) if (fixed >= 0).any() else self.search
        size = self.vocabulary.size
        starts = (
            [self.draw_rows(1, rng, preferences)[0]]
            if size <= _MAX_RANDOM_START_SIZE or not len(known_solutions)
            else []
        )
        starts += list(rng.choice(known_solutions, 2)) if len(known_solutions) else starts * 2
        attempts: list[tuple[IntArray, IntArray | None, int]]
        attempts = [(start, None, k * (300 + 10 * size)) for k, start in enumerate(starts, 1)]
        if size > _MAX_RANDOM_START_SIZE and len(known_solutions) and preferences is None:
            # Annealing all of a large solution destroys it, where a local repair often suffices.
            near = self._list_neighbours(fixed >= 0)
            attempts[:0] = [(start, near, 300 + 50 * len(near)) for start in starts if len(near)]
        for start, anchors, step_count in attempts:
            result = search.anneal(
                np.where(fixed < 0, start, fixed),
                step_count,
                rng,
                anchors=anchors,
                preferences=preferences,
                stop_when_feasible=preferences is None,
            )
            is_violated = self.find_violations(result.value_indexes[None])[0]
            if np.isin(np.flatnonzero(is_violated), exempt).all():
                return result.value_indexes
            self.failed_work += result.work
        return None

    def build_violating_search(self, indexes: Sequence[int]) -> LocalSearch:
        """Return a search for rows that violate the constraints with `indexes`, and no other."""
        missing = [index for index in indexes if index not in self._negations]
        negations = [negate_constraint(self.constraints[index]) for index in missing]
        self._negations |= zip(missing, self.graph.add_constraint_sets(negations).tolist())
        outputs = self.outputs.copy()
        outputs[list(indexes)] = [self._negations[index] for index in indexes]
        is_movable = np.ones(self.vocabulary.size, bool)
        return LocalSearch.from_constraints(self.graph, self.layout, outputs, is_movable)

    def solve_alternatives(
        self, alternatives: Sequence[IntArray], seed: int, deterministic_time_limit: float = 1.0
    ) -> tuple[IntArray | None, bool]:
        """Return a solution that extends one of the partial rows, and whether the search ended."""
        solver = Solver(self.vocabulary, self.constraints)
        solver.require_any([Example.from_row(self.graph.decode_rows(row)) for row in alternatives])
        self.failed_work += _SOLVER_WORK
        result = solver.solve(deterministic_time_limit, seed, timeout=self.solver_timeout)
        if result.example is None:
            return None, result.finished
        return self.graph.encode_rows(result.example.to_row(self.vocabulary.size)), True

    def encode_example(self, example: Example) -> IntArray:
        return self.graph.encode_rows(example.to_row(self.vocabulary.size))

    def decode_example(self, row: IntArray) -> Example:
        return Example.from_row(np.where(row < 0, UNASSIGNED, self.graph.decode_rows(row)))

    def _list_neighbours(self, is_fixed: BoolArray) -> IntArray:
        """Return the other variables that share an index, such as a row, with a fixed one."""
        is_near = np.zeros(len(is_fixed), bool)
        for indexes in self.vocabulary.coordinates.values():
            is_near |= np.isin(indexes, indexes[is_fixed]) & (indexes >= 0)
        return np.flatnonzero(is_near & ~is_fixed & (self.layout.domain_sizes > 1))

    def _build_search(self, is_movable: BoolArray, exempt: Sequence[int] = ()) -> LocalSearch:
        outputs = np.delete(self.outputs, list(exempt))
        return LocalSearch.from_constraints(self.graph, self.layout, outputs, is_movable)


@compile_kernel
def _enumerate_solutions(
    graph: GraphArrays,
    index: ParentIndex,
    weights: FloatArray,
    domain_sizes: IntArray,
    max_count: int,
    step_count: int,
) -> tuple[IntArray, bool]:
    """Return the solutions by backtracking, and whether they are all."""
    row = np.full(len(domain_sizes), -1, np.int64)
    state = evaluate_graph(graph, row)
    totals, stack = sum_weights(state, weights), np.empty((len(index.parents) + 1, 3), np.int64)
    solutions, change = np.empty((max_count, len(row)), np.int64), np.empty((1, 2), np.int64)
    count = depth = 0
    for _ in range(step_count):
        row[depth] = row[depth] + 1 if row[depth] + 1 < domain_sizes[depth] else -1
        change[0, 0], change[0, 1] = depth, row[depth]
        assign_variables(graph, index, state, change, 1, weights, totals, stack)
        if row[depth] < 0:
            if (depth := depth - 1) < 0:
                return solutions[:count].copy(), True
        elif totals[0] < 0.5:
            if depth + 1 < len(row):
                depth += 1
            elif count == max_count:
                break
            else:
                solutions[count] = row
                count += 1
    return solutions[:0].copy(), False
