import itertools
import pickle
import random

import cpmpy as cp
import numpy as np
import pytest
from support.random_models import (
    SIGNED,
    create_model,
    create_sudoku_model,
    enumerate_python_solutions,
    list_assignments,
    sample_condition,
)

from acquest import InputError, Problem
from acquest.facade import Model
from acquest.model.data import Status
from acquest.model.deadline import OutOfTime
from acquest.problem.examples import Example


def sample_case(seed):
    rng = random.Random(seed)
    texts = [sample_condition(rng, 1) for _ in range(2)]
    model = create_model(SIGNED, texts)
    return model, enumerate_python_solutions(model.problem.vocabulary, texts), rng


def compute_distance(first, second):
    return sum(value != second[cell] for cell, value in first.items())


@pytest.mark.parametrize("seed", range(12))
def test_check_solve_optimise_and_repair_match_brute_force(seed):
    model, solutions, rng = sample_case(seed)
    everything = list_assignments(model.problem.vocabulary)
    assert {v.example for v in model.checker.check_assignments(everything) if v} == solutions

    plans = model.plans(200)
    assert plans.finished and len(plans) == len(solutions) and set(plans.examples) == solutions
    assert set(model.plans(200, {"a": 1}).examples) == {s for s in solutions if s[0] == 1}

    values = sorted((s[0] // s[1] + s[2] for s in solutions if s[1]), reverse=True)
    assert model.plans(3, maximise="a // b[0] + b[1]").objectives == values[:3]

    broken = rng.choice(everything).without(rng.sample(range(3), seed % 2))
    repair = model.repair(broken)
    if solutions:
        assert repair.nearest and repair.example in solutions
        assert len(repair.changes) == min(compute_distance(broken, s) for s in solutions)
    else:
        assert repair is None and model.solve() is None


def test_small_sudoku_has_288_solutions():
    plans = create_sudoku_model().plans(300)
    assert len(set(plans.examples)) == len(plans) == 288 and plans.finished


def test_solutions_differ_widely_and_follow_the_seed():
    model = create_model({"x": {"axes": {"place": 30}, "values": "1..9"}}, ["x[0] < x[1]"])
    plans = model.plans(5, seed=1)
    assert min(compute_distance(*pair) for pair in itertools.combinations(plans.examples, 2)) > 15
    assert plans == model.plans(5, seed=1) != model.plans(5, seed=2)


def test_a_timeout_is_not_reported_as_infeasibility():
    for search in (
        create_sudoku_model(3).solve,
        create_sudoku_model(3).repair,
        create_sudoku_model(3).explain,
    ):
        with pytest.raises(OutOfTime, match="may exist"):
            search({}, time_limit=1e-9)


def test_solutions_reach_the_users_own_variables():
    x, on = cp.intvar(1, 3, shape=3, name="x"), cp.boolvar(name="on")
    rules = create_model(Problem([x, on]).data["variables"], ["x[0] < x[1]"]).rules
    model = Model(Problem([x, on]), rules, Status.PROVED)
    plan = model.solve(maximise=cp.sum(x) + on)
    assert x.value().tolist() == plan["x"] == [2, 3, 3] and on.value() is True
    assert model.to_cpmpy().solveAll(solver="ortools", num_workers=1) == 18
    assert np.all(x.value() != None)  # noqa: E711
    assert model.solve({"x": [3, None, None]}) is None and x[0].value() is None


def test_a_loaded_problem_gets_variables_under_its_names():
    model = create_model({"IVs": {"axes": {"bed": 2}, "values": [1, 5]}}, ["IVs[0] < IVs[1]"])
    assert model.to_cpmpy().solveAll(solver="ortools", num_workers=1) == 1
    assert model.variables["IVs"].value().tolist() == [1, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 0}, "number of plans"),
        ({"time_limit": float("nan")}, "time limit"),
        ({"time_limit": "soon"}, "time limit"),
        ({"minimise": "a", "maximise": "a"}, "not both"),
        ({"minimise": "c"}, "minimise: .*not a variable"),
        ({"minimise": "3"}, "same for every plan"),
        ({"minimise": cp.intvar(0, 1, name="stranger")}, "stranger"),
        ({"given": {"a": 9}}, "not a value"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        create_model(SIGNED, []).plans(**{"n": 1, **options})


def test_a_time_limit_of_none_is_no_limit():
    model, clash = create_sudoku_model(), {"grid": [[1, 1, None, None], None, None, None]}
    assert model.check(model.solve(time_limit=None))
    assert len(model.plans(25, time_limit=None)) == 25
    assert model.plans(1, maximise="grid[0,0]", time_limit=None).objectives == [4]
    assert len(model.repair(clash, time_limit=None).changes) == 1
    assert model.explain(clash, time_limit=None).finished


def test_a_verdict_names_the_rule_and_its_variables():
    verdict = create_sudoku_model().check({"grid": [[1, None, None, 1], None, None, None]})
    [violation] = verdict.broken
    assert violation.cells == [0, 3] and violation.rule.text in str(verdict)
    assert verdict.to_dict()["broken"][0]["cells"] == ["grid[0,0]", "grid[0,3]"]


def test_a_broken_count_names_the_variables_that_hold_the_value():
    model = create_model(SIGNED, ["count([a, b[0], b[1]], 1) <= 1"])
    assert model.check({"a": 1, "b": [0, 1]}).broken[0].cells == [0, 2]
    assert not pickle.loads(pickle.dumps(model)).check({"a": 1, "b": [0, 1]})


def test_arithmetic_past_the_solvers_range_is_refused():
    variables = {name: {"values": [-(10**9), 10**9]} for name in "wxyz"}
    with pytest.raises(InputError, match="too large"):
        create_model(variables, ["(w * x) * 4 != (y * z) * 4", "w * y * 4 < x * z * 4"]).solve()


def test_a_partial_assignment_is_checked_on_its_assigned_variables():
    model = create_model(SIGNED, ["count([a, b[0], b[1]], 1) <= 1"])
    assert not model.check({"b": [1, 1]})
    verdict = model.check(Example.of({0: 1}))
    assert verdict.to_dict() == {"accepted": True, "broken": [], "blanks": 2}
    assert "so far" in str(verdict)


def test_a_solution_that_needs_no_repair_needs_no_time_to_search():
    model = create_sudoku_model()
    plan = Example.from_nested(model.solve(), model.problem.vocabulary)
    assert model.repair(plan, time_limit=1e-9).example == plan
