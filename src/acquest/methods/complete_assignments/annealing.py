"""Simulated annealing for a complete query that has a high gain and is probably positive."""

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.compiled import compile_kernel
from acquest.methods.group_testing.search import COST, GAIN, assign_value, create_score_table
from acquest.version_space.bias_arrays import BiasArrays

SCORE_UNIT = 2**24  # One nat of cost, or one bit of gain, in fixed point.


@compile_kernel
def anneal_assignment(
    arrays: BiasArrays,
    case_weights: IntArray,
    is_scope_active: BoolArray,
    excluded_values: BoolArray,
    start: IntArray,
    sweep_count: int,
    seed: int,
) -> tuple[IntArray, float]:
    """Maximise gain times P(positive). Return the best value indexes and the product's log."""
    np.random.seed(seed)
    variable_count = len(start)
    scores = create_score_table(arrays, case_weights, excluded_values)
    value_indexes = np.full(variable_count, -1, np.int64)
    gain, cost = 1, 0
    for variable in range(variable_count):
        gain += scores[variable, start[variable], GAIN]
        cost += scores[variable, start[variable], COST]
        assign_value(
            arrays, case_weights, is_scope_active, value_indexes, scores, variable, start[variable]
        )
    best, best_score = value_indexes.copy(), np.log(gain / SCORE_UNIT) - cost / SCORE_UNIT
    for step in range(sweep_count * variable_count):
        variable = np.random.randint(variable_count)
        temperature = 0.01 + 0.3 * (1 - step / (sweep_count * variable_count)) ** 2
        current_scores = scores[variable, value_indexes[variable]]
        gain, cost = gain - current_scores[GAIN], cost - current_scores[COST]
        chosen, chosen_score = value_indexes[variable], -np.inf
        for value_index in range(arrays.domain_sizes[variable]):
            if scores[variable, value_index, COST] < current_scores[COST] + 2 * SCORE_UNIT:
                score = (
                    np.log(gain + scores[variable, value_index, GAIN])
                    + temperature * np.random.random()
                )
                score -= scores[variable, value_index, COST] / SCORE_UNIT
                if score > chosen_score:
                    chosen, chosen_score = value_index, score
        gain, cost = gain + scores[variable, chosen, GAIN], cost + scores[variable, chosen, COST]
        if chosen != value_indexes[variable]:
            assign_value(
                arrays, case_weights, is_scope_active, value_indexes, scores, variable, chosen
            )
            new_score = np.log(gain / SCORE_UNIT) - cost / SCORE_UNIT
            if new_score > best_score:
                best, best_score = value_indexes.copy(), new_score
    return best, best_score
