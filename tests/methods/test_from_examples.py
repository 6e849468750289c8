import numpy as np
import pytest
from support import puzzles
from support.learning import build_prior

import acquest
from acquest.benchmarks.equivalence import compare_to_target
from acquest.benchmarks.naming import resolve_benchmarks
from acquest.benchmarks.training_sets import ExampleSampler
from acquest.facade import Model
from acquest.methods.from_examples import build_model_from_examples
from acquest.model.data import Status
from acquest.problem.examples import Example
from acquest.problem.expressions import Var, make_call
from acquest.problem.network import ConstraintNetwork
from acquest.problem.problem import Problem
from acquest.rules.rule import Certainty
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.partitions import Every
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.all_different import AllDifferent
from acquest.rules.templates.relation import Relation
from acquest.rules.transfer import transfer_rules

LATIN = puzzles.create_latin(5).problem


def draw_squares(count):
    rng, cyclic = np.random.default_rng(0), np.add.outer(range(5), range(5)) % 5
    shuffled = [rng.permutation(rng.permutation(cyclic), axis=1) for _ in range(count)]
    return [Example.from_row(rng.permutation(5)[square].ravel() + 1) for square in shuffled]


def test_the_model_is_a_best_guess_that_a_file_can_hold(tmp_path):
    model = acquest.learn(LATIN, examples=draw_squares(10))
    assert model.status is Status.PARTIAL
    assert {rule.certainty for rule in model.rules} == {Certainty.LIKELY}
    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json").constraints == model.constraints


def test_a_counterexample_selects_a_rule_with_weak_evidence():
    case = puzzles.create_colouring(8, 3, 1)
    examples = list(map(Example.from_row, puzzles.sample_by_rejection(case, 12)))
    counterexample = Example(case.target[0].scope, [2, 2])
    assert acquest.learn(case.problem, examples=examples).rules == ()
    model = acquest.learn(case.problem, examples=examples, counterexamples=[counterexample])
    assert not ConstraintNetwork(model.constraints, 8).is_satisfied_by(counterexample)
    assert len(model.rules) == 1 and model.notes == ()


def test_a_counterexample_that_no_rule_explains_is_reported():
    *examples, sound = draw_squares(11)
    model = acquest.learn(
        LATIN, examples=examples, counterexamples=[Example([0, 1], [3, 3]), sound]
    )
    network = ConstraintNetwork(model.constraints, 25)
    assert all(map(network.is_satisfied_by, draw_squares(30)))
    assert not network.is_satisfied_by(sound)
    assert len(model.notes) == 1 and "the reason for counterexample 2," in model.notes[0]
    transferred, _ = transfer_rules(
        model.rules, LATIN.vocabulary, puzzles.create_latin(4).problem.vocabulary
    )
    assert (len(model.rules), len(transferred)) == (3, 2)


def test_an_assignment_with_both_labels_is_a_contradiction():
    examples = draw_squares(6)
    model = acquest.learn(LATIN, examples=examples, counterexamples=[examples[2]])
    assert (model.status, model.conflict) == (Status.CONTRADICTED, (2, 6))
    lenient = acquest.learn(LATIN, examples=examples, counterexamples=[examples[2]], error_rate=0.1)
    assert (lenient.status, lenient.suspects) == (Status.PARTIAL, (6,))


def flip_labels(rows, labels, error_rate):
    """Return the examples and counterexamples, and the indexes of the mislabelled ones."""
    is_flipped = np.random.default_rng(0).random(len(rows)) < error_rate
    groups = [np.flatnonzero((labels ^ is_flipped) == label) for label in (True, False)]
    examples, counterexamples = ([Example.from_row(rows[k]) for k in group] for group in groups)
    return examples, counterexamples, np.flatnonzero(is_flipped[np.concatenate(groups)]).tolist()


@pytest.mark.parametrize("name", ["latin:size=5", "sat:variables=20"])
def test_wrong_labels_of_both_kinds_are_suspects_and_yield_no_rule(name):
    benchmark = resolve_benchmarks(name)[name]
    rows, labels = ExampleSampler(benchmark, 0).sample_examples(1_000, None)
    examples, counterexamples, flipped = flip_labels(rows, labels, 0.1)
    model = acquest.learn(
        benchmark.problem, examples=examples, counterexamples=counterexamples, error_rate=0.1
    )
    assert compare_to_target(benchmark, model.constraints) == "exact"
    assert (model.status, list(model.suspects)) == (Status.PARTIAL, flipped)


def test_unexplained_counterexamples_beyond_the_error_rate_are_rejected():
    squares = draw_squares(30)
    model = acquest.learn(
        LATIN, examples=squares[:20], counterexamples=squares[20:], error_rate=0.1
    )
    network = ConstraintNetwork(model.constraints, LATIN.vocabulary.size)
    assert not model.suspects and not any(map(network.is_satisfied_by, squares[20:]))


def test_an_example_that_violates_a_known_constraint_is_reported():
    problem = Problem.from_data({**LATIN.data, "known": ["grid[0,0] != grid[0,1]"]})
    examples = [*draw_squares(9), Example([0, 1], [3, 3])]
    model = acquest.learn(problem, examples=examples)
    assert (model.status, model.conflict) == (Status.CONTRADICTED, (9,))
    assert model.rules[0].certainty is Certainty.GIVEN
    lenient = acquest.learn(problem, examples=examples, error_rate=0.1)
    assert (lenient.status, lenient.suspects) == (Status.PARTIAL, (9,))


def test_proposed_rules_stay_unless_an_example_violates_them():
    rows = AxisSelector(("grid",), (Every("row"),))
    sound, unsound = (
        RuleSpec(rows, AllDifferent()),
        RuleSpec(rows, Relation(make_call("<=", Var(0), Var(1)), True)),
    )
    assert len(build_model_from_examples(build_prior(LATIN, [sound, unsound]), []).rules) == 2
    model = acquest.learn(
        LATIN,
        examples=draw_squares(6),
        prior=Model(LATIN, tuple(build_prior(LATIN, [sound, unsound]).proposed), Status.PARTIAL),
    )
    assert [rule.text for rule in model.rules] == [
        "In every row, all cells differ.",
        "In every column, all cells differ.",
    ]
    assert "Dropped" in model.notes[0]
