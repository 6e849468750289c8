from dataclasses import replace

import pytest
from support.random_models import create_model, create_sudoku_model

from acquest import Certainty, InputError, Model, Problem, Rule
from acquest.methods.conclusion import simplify_rules
from acquest.problem.examples import Example
from acquest.problem.parsing import parse_constraint
from acquest.rules.spec import RuleSpec
from acquest.version_space.queries import Answer, Ask, AskRule

VARIABLES = {name: {"values": "1..4"} for name in "xyz"}


@pytest.fixture
def model():
    model = create_model(VARIABLES, ["x < y", "y != z"])
    [less] = [c for c in model.constraints if c.scope == (0, 1)]
    answers = (
        Answer(Ask(Example.of({0: 1, 1: 2})), True),
        Answer(Ask(Example.of({0: 2, 1: 2})), False),
        Answer(Ask(Example.of({1: 3, 2: 3})), False),
        Answer(AskRule("x is less than y.", (less,)), True),
        Answer(Ask(Example.of({0: 1})), None),
    )
    return replace(model, answers=answers)


def test_a_stricter_model_is_safe_and_contradicts_a_positive_example(model):
    edit = model.edit(add="x != 1")
    assert (edit.contradicted, edit.model.status) == ((0,), "safe")
    assert "Answer 1: yes to x = 1, y = 2" in str(edit)
    assert not edit.model.check({"x": 1}) and model.check({"x": 1})


def test_a_looser_model_is_partial_and_contradicts_a_negative_example_and_a_rule(model, tmp_path):
    edit = model.edit(drop="x < y")
    assert edit.contradicted == (1, 3)
    edit.model.save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    assert loaded.status == "partial" and "2 answers: 2, 4" in str(loaded)


def test_the_same_solutions_keep_the_status(model):
    edit = model.edit(add="x + 1 <= y", drop="x < y")
    assert (edit.contradicted, edit.model.status) == ((), "proved")


def test_excluded_outliers_are_not_counted(model):
    assert replace(model, suspects=(0,)).edit(add="x != 1").contradicted == ()


def test_a_rule_is_dropped_by_its_number(model):
    assert model.edit(drop=1).model.rules == model.rules[1:]


def test_a_constraint_may_be_dropped_with_swapped_operands(model):
    assert model.edit(drop="y > x").model.rules == model.rules[1:]


def test_one_pair_can_be_dropped_from_an_alldifferent():
    edited = create_sudoku_model().edit(drop="grid[0,3] != grid[0,0]").model
    assert edited.check({"grid": [[1, None, None, 1], None, None, None]})
    assert not edited.check({"grid": [[1, None, 1, None], None, None, None]})


def test_a_dropped_constraint_is_no_longer_known(model):
    problem = Problem.from_data({"variables": VARIABLES, "known": ["x < y", "y != z"]})
    edited = replace(model, problem=problem).edit(drop="x < y").model
    assert edited.problem.data["known"] == ["y != z"] and len(problem.known) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [({"drop": 0}, "no rule 0"), ({"drop": "x < z"}, "not a constraint"), ({"add": "x = 1"}, "==")],
)
def test_bad_edits_are_refused(model, options, message):
    with pytest.raises(InputError, match=message):
        model.edit(**options)


def test_a_bare_cpmpy_expression_raises_input_error():
    model = create_sudoku_model()
    with pytest.raises(InputError, match="is not text"):
        model.edit(add=model.variables["grid"][0, 0] > 1)


@pytest.mark.parametrize(("remainder", "expected"), [(1, "b is not 0."), (2, "a % b is not 2.")])
def test_a_rule_that_rejects_only_a_zero_divisor_says_so(remainder, expected):
    variables = {"a": {"values": [0, 2, 3]}, "b": {"values": [0, 1, 9]}}
    problem = Problem.from_data({"variables": variables})
    spec = RuleSpec.from_constraint(parse_constraint(f"a % b != {remainder}", problem.vocabulary))
    [rule] = simplify_rules([Rule(spec, Certainty.TESTED, problem.vocabulary)], [])
    assert rule.text == expected
