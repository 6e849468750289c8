"""Generate complete assignments that test chosen cases."""

from collections.abc import Iterable

import numpy as np

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.methods.complete_assignments.annealing import SCORE_UNIT, anneal_assignment
from acquest.methods.group_testing.pools import compute_entropy, compute_negative_log_probability
from acquest.methods.group_testing.search import COST, GAIN, INFINITE_COST, complete_assignment
from acquest.methods.group_testing.solutions import collect_model_constraints, find_nearest_solution
from acquest.methods.group_testing.witness import WitnessFinder
from acquest.methods.inquiry import Inquiry
from acquest.problem.examples import Example
from acquest.version_space.bias_arrays import ALLOWED, FORBIDDEN
from acquest.version_space.queries import Ask

FORBIDDEN_PROBABILITY = 0.8  # From this probability on, a case is treated as forbidden and avoided.
_FORBIDDEN_COST = 30.0
_MAX_LOOKUP_COUNT = 1_000_000  # Table look-ups per search.


class AssignmentGenerator:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._version_space = inquiry, inquiry.version_space
        self._bias_index, self._rng = inquiry.version_space.bias_index, inquiry.random
        self._witness_finder = WitnessFinder(inquiry.version_space, inquiry.random)
        self._positive_examples: list[IntArray] = []  # As value indexes.
        self._read_count = 0
        self._fresh_start_win_rate = (
            1.0  # The recent rate at which a fresh start beat a positive example.
        )

    def generate_covering(
        self,
        case: int,
        probabilities: FloatArray,
        target_cases: IntArray,
        cost_factor: float = 1.0,
        use_fresh_start: bool = False,
    ) -> Example | None:
        """Return an undecided assignment that covers `case`, and many of `target_cases`."""
        if (witness := self._witness_finder.find_witness(case, probabilities)) is None:
            return None
        case_weights = self._compute_case_weights(probabilities, target_cases, cost_factor)
        is_believed = probabilities >= FORBIDDEN_PROBABILITY
        is_believed[case] = False
        excluded_values = self._version_space.side_constraints.excluded_values
        value_indexes = self._bias_index.get_value_indexes(witness)
        starts = [self._adapt_base(base, case, witness) for base in self._sample_bases()]
        if use_fresh_start or not starts or self._rng.random() < 0.1 + self._fresh_start_win_rate:
            pinned = _pin_values(excluded_values, witness.variables, value_indexes)
            starts.append(self._build_fresh_start(case_weights, is_believed, pinned))
        # The case outweighs any uncertain one, so that the search keeps it covered.
        case_weights[case, COST] = -int(_FORBIDDEN_COST / 2 * SCORE_UNIT)
        found = [self._run_annealing(case_weights, excluded_values, start) for start in starts]
        best = max(range(len(found)), key=lambda index: found[index][1])
        if len(found) > 1:
            self._fresh_start_win_rate *= 0.8
            if best == len(found) - 1:
                self._fresh_start_win_rate += 0.2
        return self._finalise_assignment(found[best][0], np.flatnonzero(is_believed), witness)

    def generate_avoiding(self, avoided: list[IntArray]) -> Example | None:
        """Return a new assignment that avoids as many of the case sets `avoided` as it can, in
        order.
        """
        version_space, excluded_values = (
            self._version_space,
            self._version_space.side_constraints.excluded_values,
        )
        value_preferences, assignment = self._rng.random(excluded_values.shape), None
        case_weights = np.zeros((self._bias_index.case_count, 2), dtype=np.int64)
        for cases in [np.flatnonzero(version_space.status >= FORBIDDEN), *avoided]:
            stricter = case_weights.copy()
            stricter[cases, COST] = INFINITE_COST
            if (
                value_indexes := self._run_backtracking(
                    stricter, excluded_values, value_preferences
                )
            ).min() >= 0:
                case_weights, assignment = (
                    stricter,
                    self._bias_index.build_assignment(np.arange(len(value_indexes)), value_indexes),
                )
        return self._finalise_assignment(
            assignment, np.flatnonzero(version_space.status >= FORBIDDEN), ()
        )

    def _finalise_assignment(
        self, assignment: Example | None, believed_cases: IntArray, fixed: Iterable[int]
    ) -> Example | None:
        """Repair side constraints with the solver, and return `assignment` if it is a new query."""
        if assignment and self._version_space.side_constraints.find_unsatisfiable_constraints(
            assignment
        ):
            constraints = collect_model_constraints(self._version_space, believed_cases)
            vocabulary = self._bias_index.vocabulary
            assignment = find_nearest_solution(vocabulary, constraints, assignment, fixed).example
        return assignment if assignment and self._is_new(assignment) else None

    def _is_new(self, assignment: Example) -> bool:
        """Return whether `assignment` is unasked, and the answers imply no verdict on it."""
        if (
            Ask(assignment) in self._inquiry.verdicts
            or self._version_space.infer_verdict(assignment) is not None
        ):
            return False
        is_covered = np.zeros(self._bias_index.case_count, dtype=bool)
        is_covered[self._bias_index.get_covered_cases(assignment)] = True
        return not any(
            is_covered[clause].all() for clause in self._version_space.conflict_clauses.values()
        )

    def _compute_case_weights(
        self, probabilities: FloatArray, target_cases: IntArray, cost_factor: float
    ) -> IntArray:
        case_weights = np.zeros((len(probabilities), 2), dtype=np.int64)
        live = np.flatnonzero(self._version_space.status != ALLOWED)
        cost_factors = np.where(
            probabilities[live] < FORBIDDEN_PROBABILITY, cost_factor, max(cost_factor, 1)
        )
        costs = np.where(
            probabilities[live] < 1,
            compute_negative_log_probability(probabilities[live]) * cost_factors,
            np.inf,
        )
        case_weights[live, COST] = np.minimum(costs, _FORBIDDEN_COST) * SCORE_UNIT + 1
        case_weights[target_cases, GAIN] = (
            compute_entropy(probabilities[target_cases]) + 0.01
        ) * SCORE_UNIT
        return case_weights

    def _sample_bases(self) -> list[IntArray]:
        for answer in self._version_space.answers[self._read_count :]:
            query = answer.question
            is_complete = isinstance(query, Ask) and len(query.example) == len(self._domain_sizes)
            if is_complete and answer.verdict and isinstance(query, Ask):
                self._positive_examples.append(self._bias_index.get_value_indexes(query.example))
        self._read_count = len(self._version_space.answers)
        if not self._positive_examples:
            return []
        return [self._positive_examples[self._rng.integers(len(self._positive_examples))]]

    @property
    def _domain_sizes(self) -> IntArray:
        return self._bias_index.arrays.domain_sizes

    def _adapt_base(self, base: IntArray, case: int, witness: Example) -> IntArray:
        """Return `base` changed to cover `case`, in one variable if that is enough."""
        bias_index, arrays = self._bias_index, self._bias_index.arrays
        scope = bias_index.scope_by_case[case]
        table, variables = bias_index.get_relation_table(scope), witness.variables
        tuple_offsets = [offsets[base[v]] for offsets, v in zip(table.offsets, variables)]
        start = base.copy()
        for scope_index in self._rng.permutation(len(variables)):
            reachable_cases = table.case_by_tuple[
                sum(tuple_offsets) - tuple_offsets[scope_index] + table.offsets[scope_index]
            ]
            if len(
                value_indexes := np.flatnonzero(reachable_cases == case - arrays.case_starts[scope])
            ):
                start[variables[scope_index]] = value_indexes[
                    np.abs(value_indexes - base[variables[scope_index]]).argmin()
                ]
                return start
        start[variables] = bias_index.get_value_indexes(witness)
        return start

    def _build_fresh_start(
        self, case_weights: IntArray, is_believed: BoolArray, excluded_values: BoolArray
    ) -> IntArray:
        """Build an assignment by backtracking, avoiding the `is_believed` cases where possible."""
        weights = np.column_stack(
            [
                case_weights[:, GAIN] - 3 * case_weights[:, COST],
                np.where(is_believed, INFINITE_COST, 0),
            ]
        )
        value_preferences = self._rng.random(excluded_values.shape) * 0.005 * SCORE_UNIT
        value_indexes = self._run_backtracking(weights, excluded_values, value_preferences)
        return np.where(
            value_indexes >= 0, value_indexes, excluded_values.argmin(axis=1) % self._domain_sizes
        )

    def _run_backtracking(
        self, case_weights: IntArray, excluded_values: BoolArray, value_preferences: FloatArray
    ) -> IntArray:
        steps = len(excluded_values) + 2 * self._count_affordable_moves(excluded_values)
        return complete_assignment(
            self._bias_index.arrays,
            case_weights,
            self._find_active_scopes(case_weights),
            excluded_values,
            value_preferences,
            steps,
        )[0]

    def _run_annealing(
        self, case_weights: IntArray, excluded_values: BoolArray, start: IntArray
    ) -> tuple[Example, float]:
        sweeps = int(
            np.clip(4 * self._count_affordable_moves(excluded_values) // len(start), 2, 30)
        )
        seed = int(self._rng.integers(2**31))
        arrays = self._bias_index.arrays
        value_indexes, score = anneal_assignment(
            arrays,
            case_weights,
            self._find_active_scopes(case_weights),
            excluded_values,
            start,
            sweeps,
            seed,
        )
        return self._bias_index.build_assignment(
            np.arange(len(value_indexes)), value_indexes
        ), score

    def _count_affordable_moves(self, excluded_values: BoolArray) -> int:
        """Return how many single-variable moves fit into `_MAX_LOOKUP_COUNT`."""
        return (
            _MAX_LOOKUP_COUNT
            * len(excluded_values)
            // (excluded_values.shape[1] * len(self._bias_index.arrays.incident_scopes))
        )

    def _find_active_scopes(self, case_weights: IntArray) -> BoolArray:
        is_scope_active = np.zeros(len(self._bias_index.arrays.table_by_scope), dtype=bool)
        is_scope_active[self._bias_index.scope_by_case[np.flatnonzero(case_weights) // 2]] = True
        return is_scope_active


def _pin_values(
    excluded_values: BoolArray, variables: IntArray, value_indexes: IntArray
) -> BoolArray:
    pinned = excluded_values.copy()
    pinned[variables] = True
    pinned[variables, value_indexes] = False
    return pinned
