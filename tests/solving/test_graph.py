"""The constraint graph, against direct evaluation, while it grows."""

import itertools

import numpy as np

from acquest import Problem
from acquest.problem.examples import UNASSIGNED
from acquest.problem.network import ConstraintNetwork
from acquest.problem.parsing import parse_constraint
from acquest.solving.graph import ConstraintGraph
from acquest.solving.sampling import SolutionSampler

FORMS = ["{} + {} + {} <= 4", "{} * {} != {}", "{} == 1 or {} < {}", "max({}, {}) - {} >= 1"]


def test_partial_rows_match_direct_evaluation_after_each_addition():
    problem = Problem.from_data({"variables": {"x": {"axes": {"i": 30}, "values": "0..3"}}})
    vocabulary, rng = problem.vocabulary, np.random.default_rng(0)
    graph, constraints, outputs = ConstraintGraph(vocabulary), [], np.zeros(0, np.int64)
    violation_count = 0
    for start, form in zip(rng.permutation(28), itertools.cycle(FORMS)):
        text = form.format(*(f"x[{start + offset}]" for offset in range(3)))
        constraints.append(parse_constraint(text, vocabulary))
        outputs = np.append(outputs, graph.add_constraint_sets([constraints[-1:]]))
        rows, first = np.full((3, 30), UNASSIGNED), rng.integers(22)
        rows[:, first : first + 8] = rng.integers(4, size=(3, 8))
        expected = ConstraintNetwork(constraints, 30).compute_violation_matrix(rows)
        encoded = graph.encode_rows(rows)
        assert ((graph.compute_degrees(encoded, outputs, True) > 0) == expected).all()
        # A last row that assigns every variable makes the graph evaluate all of its nodes.
        whole = graph.compute_degrees(np.vstack([encoded, np.zeros(30, np.int64)]), outputs)
        assert (graph.compute_degrees(encoded, outputs) == whole[:-1]).all()
        violation_count += expected.sum()
    assert violation_count > 50


def test_a_constraint_that_folds_to_false_has_no_solution():
    problem = Problem.from_data({"variables": {"x": {"axes": {"i": 2}, "values": "0..4"}}})
    constraint = parse_constraint("x[0] % x[1] == 7", problem.vocabulary)
    sampler, rows = SolutionSampler(problem.vocabulary, [constraint]), np.array([[1, 2], [3, 4]])
    assert sampler.find_violations(rows).all()
    assert not sampler.search.anneal(rows[0], 50, np.random.default_rng(0)).is_feasible
