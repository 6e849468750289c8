"""The generated ward, and the two timing benchmarks. No test asserts a time."""

import json

import pytest

from acquest.benchmarks.wards import generate_ward
from acquest.problem.network import ConstraintNetwork


def test_the_past_rosters_of_a_ward_differ_and_satisfy_its_rules():
    problem, target, rosters = generate_ward(12, 2, roster_count=3)
    assert problem.vocabulary.size == 12 * 14
    assert len(set(rosters)) == 3
    assert all(map(ConstraintNetwork(target, problem.vocabulary.size).is_satisfied_by, rosters))


def test_waits_reports_an_interview(run_acquest):
    row = json.loads(run_acquest("bench waits --small --ask-rules --max-questions 3 --json").out)
    assert (row["variables"], row["questions"], row["status"]) == (140, 3, "partial")


def test_a_timing_benchmark_runs_alone(run_acquest):
    assert "speed runs alone" in run_acquest("bench speed sudoku", 2).err


@pytest.mark.slow
def test_speed_times_each_front_end(run_acquest):
    rows = map(json.loads, run_acquest("bench speed --small --json").out.splitlines())
    row = next(row for row in rows if row["feature"] == "repair")
    assert set(row) == {"feature", "python x1", "command x1", "page x1"}
