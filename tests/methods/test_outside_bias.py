import itertools
import random
import shlex
import sys
from pathlib import Path

import pytest
from support.learning import assert_exact, learn_model
from support.outside_bias import KINDS, create_eager_oracle, sample_target_outside_bias
from support.targets import COMPARISONS, build_target, create_oracle

from acquest import Problem, ProgramOracle, learn
from acquest.problem.examples import Example
from acquest.rules.bounds import Bounds
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.partitions import Every
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.count import Count
from acquest.rules.templates.sums import Sum
from acquest.version_space.queries import Answer, Ask, AskRule

ORACLES = [create_oracle, create_eager_oracle]
ROWS = AxisSelector(("a",), (Every("i"),))


def format_row(row_index, length=4):
    return ", ".join(f"a[{row_index},{j}]" for j in range(length))


def build_roster(bounds=(2, 2, 2)):
    rules = [
        f"count([{format_row(i)}], {v}) <= {upper_bound}"
        for i, upper_bound in enumerate(bounds)
        for v in (1, 2, 3)
    ]
    return build_target(COMPARISONS, [*rules, "a[0,0] != a[1,0]"], a=((3, 4), "1..3"))


@pytest.mark.parametrize("oracle", ORACLES)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in range(1, 8))]
)
def test_random_targets_outside_the_bias_match_brute_force(oracle, kind, seed):
    problem, target = sample_target_outside_bias(kind, seed)
    model = learn_model(problem, oracle(problem, target), seed=seed)
    assert_exact(model, target)


@pytest.mark.parametrize("oracle", ORACLES)
def test_a_count_becomes_one_rule_and_is_found_again_on_resume(oracle):
    problem, target = build_roster()
    verdict = oracle(problem, target)
    model = learn_model(problem, verdict)
    assert_exact(model, target)
    assert RuleSpec(ROWS, Count(None), Bounds(None, 2)) in [rule.spec for rule in model.rules]
    resumed = learn_model(problem, verdict, model.answers)
    assert resumed.answers == model.answers
    assert resumed.rules == model.rules


def test_a_bound_is_not_generalised_to_groups_that_differ():
    problem, target = build_roster(bounds=(2, 4, 3))
    assert_exact(learn_model(problem, create_oracle(problem, target)), target)


def test_each_group_may_have_an_exact_sum_of_its_own():
    rules = [f"sum([{format_row(i, 5)}]) == {total}" for i, total in enumerate((13, 22))]
    problem, target = build_target(COMPARISONS, rules, a=((2, 5), "1..6"))
    assert_exact(learn_model(problem, create_oracle(problem, target)), target)


def test_one_rule_query_confirms_a_whole_rule():
    problem, target = build_roster()
    model = learn_model(problem, create_oracle(problem, target), ask_rules=True)
    assert_exact(model, target)
    confirmed = [a.question for a in model.answers if a.verdict]
    assert any(isinstance(q, AskRule) and len(q.constraints) == 9 for q in confirmed)


def test_a_long_clause_of_mixed_signs():
    clause = " or ".join([*(f"a[{i}] == 1" for i in range(3, 40, 2)), "a[0] == 0"])
    problem, target = build_target(None, [clause, "a[0] == 1"], a=(40, [0, 1]))
    assert_exact(learn_model(problem, create_oracle(problem, target), audit_queries=200), target)


@pytest.mark.parametrize("seed", [2, *(pytest.param(s, marks=pytest.mark.slow) for s in (0, 1))])
def test_a_tree_of_options_keeps_its_groups_apart(seed):
    groups = {0: (1, 2), 1: (3, 4), 2: (5, 6, 7), 3: (8, 9, 10, 11), 5: (12, 13, 14, 15, 16)}
    rules = [
        f"a[{child}] == 0 or a[{parent}] == 1"
        for parent, children in groups.items()
        for child in children
    ]
    for parent, children in groups.items():
        rules.append(
            " or ".join([f"a[{parent}] == 0", *(f"a[{child}] == 1" for child in children)])
        )
    problem, target = build_target(None, rules, a=(20, [0, 1]))
    model = assert_exact(learn_model(problem, create_oracle(problem, target), seed=seed), target)
    assert len(model.rules) == len(rules)


def test_two_wrong_bounds_do_not_mask_each_other():
    problem, target = sample_target_outside_bias("count", 2)
    assert_exact(learn_model(problem, create_eager_oracle(problem, target), seed=2), target)


def test_a_gap_between_two_variables_with_large_domains():
    problem, target = build_target(
        COMPARISONS, ["a[0] + 7 <= a[1] or a[1] + 4 <= a[0]"], a=(3, "1..30")
    )
    assert_exact(learn_model(problem, create_oracle(problem, target)), target)


@pytest.mark.slow
def test_a_budget_with_unknown_weights():
    problem, target = build_target(None, ["2 * a[0] + 3 * a[1] + a[3] <= 30"], a=(4, "0..9"))
    assert_exact(learn_model(problem, create_oracle(problem, target)), target)


def build_classic_problem(name):
    if name == "magic square":
        variables = [[f"a[{i},{j}]" for j in range(3)] for i in range(3)]
        diagonals = [[variables[i][i] for i in range(3)], [variables[i][2 - i] for i in range(3)]]
        rules = [f"{' + '.join(line)} == 15" for line in [*variables, *zip(*variables), *diagonals]]
        everything = ", ".join(variable for line in variables for variable in line)
        return build_target(None, [*rules, f"alldifferent([{everything}])"], a=((3, 3), "1..9"))
    if name == "knapsack":
        load = " + ".join(f"{w} * a[{i}]" for i, w in enumerate([3, 5, 2, 7, 4, 1, 6, 2]))
        return build_target(None, [f"{load} <= 14"], a=(8, [0, 1]))
    if name == "queens":
        pairs = itertools.combinations(range(5), 2)
        rules = [f"abs(a[{i}] - a[{j}]) not in [0, {j - i}]" for i, j in pairs]
        return build_target(None, rules, a=(5, "1..5"))
    if name == "chain":
        return build_target(None, [f"a[{i}] + 2 <= a[{i + 1}]" for i in range(3)], a=(4, "0..11"))
    return build_target(None, [f"sum([{format_row(0, 9)}]) <= 3"], a=((1, 9), [0, 1]))


@pytest.mark.parametrize(
    "oracle", [create_oracle, pytest.param(create_eager_oracle, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("name", ["knapsack", "queens", "chain", "at most 3"])
def test_classic_problems_in_the_default_bias(name, oracle):
    problem, target = build_classic_problem(name)
    assert_exact(learn_model(problem, oracle(problem, target)), target)


@pytest.mark.slow
def test_a_magic_square_is_four_rules():
    problem, target = build_classic_problem("magic square")
    assert (
        len(assert_exact(learn_model(problem, create_oracle(problem, target)), target).rules) == 4
    )


@pytest.mark.slow
def test_unknown_answers_are_tolerated():
    problem, target = build_roster()
    exact_oracle, rng = create_oracle(problem, target), random.Random(0)
    assert_exact(
        learn_model(problem, lambda q: None if rng.random() < 0.1 else exact_oracle(q)), target
    )


@pytest.mark.parametrize("ask_rules", [False, True])
def test_proposed_rules_are_tested_before_they_are_confirmed(ask_rules):
    problem, target = build_roster()
    right = RuleSpec(ROWS, Count(None), Bounds(None, 2))
    wrong = RuleSpec(ROWS, Sum(), Bounds(7, 9))
    verdict = create_oracle(problem, target)
    model = learn_model(problem, verdict, proposed=[wrong, right], ask_rules=ask_rules)
    assert_exact(model, target)


def test_a_parity_outside_the_declared_relations_is_learned():
    problem, target = build_target(
        COMPARISONS, [f"sum([{format_row(0, 6)}]) % 2 == 1"], a=((1, 6), "1..4")
    )
    assert_exact(learn_model(problem, create_oracle(problem, target)), target)


def test_a_negative_projection_of_a_positive_example_has_no_explanation():
    problem, target = build_target(COMPARISONS, [], a=(3, "1..3"))
    whole = Example([0, 1, 2], [1, 2, 3])
    answers = [Answer(Ask(whole), True), Answer(Ask(whole.without([2])), False)]
    model = learn_model(problem, create_oracle(problem, target), answers)
    assert model.status == "contradicted"
    assert model.conflict == (0, 1)


@pytest.mark.parametrize("seed", [1, 5])
def test_a_guess_from_blamed_rejections_alone_has_a_solution(seed):
    examples = Path(__file__).parents[2] / "examples"
    data = Problem.load(examples / "ward.toml").data
    problem = Problem.from_data({"variables": data["variables"]})
    oracle = ProgramOracle(problem, shlex.join([sys.executable, str(examples / "judge.py")]))
    assert learn(problem, oracle, seed=seed, max_questions=6).solve()
