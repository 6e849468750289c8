import itertools

import pytest

from acquest import InputError, Problem
from acquest.interview.learn import learn
from acquest.procedural import Engine, LimitError, predicate, solve_with

PEOPLE = ["Ana", "Ben", "Cy"]
CARS = {"Ana": {"red"}, "Ben": {"red", "blue"}, "Cy": {"blue"}}


@predicate(name="drives", needs="person")
def generate_cars(person, car):
    yield from ((person, each) for each in CARS[person])


@predicate(name="in_order", needs="people")
def check_order(people):
    if list(people) == sorted(people):
        yield (people,)


@pytest.fixture(scope="module")
def model():
    roster = {"axes": {"day": 2, "seat": 2}, "values": PEOPLE}
    problem = Problem.from_data({"variables": {"roster": roster}})

    def is_acceptable(plan):
        return all(a is None or a != b for a, b in plan["roster"])

    return learn(problem, oracle=is_acceptable)


def test_solutions_pass_both_the_model_and_the_outside_check(model):
    query = "drives(roster[0,0], Car), drives(roster[1,0], Car), in_order(roster[1,:])"
    found = [
        plan["roster"] for plan in solve_with(model, Engine([generate_cars, check_order]), query)
    ]
    expected = [
        [[a, b], [c, d]]
        for a, b, c, d in itertools.product(PEOPLE, repeat=4)
        if a != b and c < d and CARS[a] & CARS[c]
    ]
    assert sorted(found) == expected


def test_a_failure_rules_out_every_solution_with_the_same_variables(model):
    engine = Engine([generate_cars])
    assert not list(solve_with(model, engine, "drives(roster[0,0], green)"))
    assert len(engine.costs.trace) == len(PEOPLE)
    assert not list(solve_with(model, engine, "drives('Ana', blue)"))


def test_exhausted_attempts_are_not_reported_as_infeasibility(model):
    with pytest.raises(LimitError, match="may exist"):
        list(solve_with(model, Engine([generate_cars]), "drives(roster[0,0], green)", attempts=1))


def test_a_variable_that_does_not_exist_is_refused(model):
    with pytest.raises(InputError, match=r"shape is \[2, 2\]"):
        next(solve_with(model, Engine([generate_cars]), "drives(roster[2,0], red)"))
