"""The default learner's query count on each puzzle benchmark, with seed 0.

A run is deterministic, so a refactoring must leave every count unchanged. After a deliberate
change of query selection, compare means over several seeds (`acquest bench`), then update them.
"""

import pytest

import acquest
from acquest.benchmarks.generators import BENCHMARKS

EXPECTED_QUERY_COUNTS = {
    "sudoku": 863,
    "jigsaw": 928,
    "greater-than": 1013,
    "random": 2448,
    "jobshop": 291,
    "exams": 1025,
    "nurses": 933,
    "murder": 138,
    "zebra": 228,
    "latin": 130,
    "golomb": 201,
    "queens": 146,
    "shuffled": 1384,
    "schur": 123,
    "sat": 122,
}


@pytest.mark.parametrize("name", EXPECTED_QUERY_COUNTS)
def test_a_benchmark_is_proved_in_the_expected_number_of_queries(name):
    problem, target = BENCHMARKS[name]()
    model = acquest.learn(problem, acquest.TargetOracle(problem, target), seed=0)
    assert (model.status, len(model.answers)) == ("proved", EXPECTED_QUERY_COUNTS[name])
