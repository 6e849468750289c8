"""Structure in a target must save queries, against a control of the same size without it."""

import itertools
import random

import pytest
from support.learning import assert_exact, collect_parts
from support.targets import COMPARISONS, build_target

import acquest
from acquest.benchmarks.generators import BENCHMARKS

DISJUNCTION = {"form": "x + a <= y or y + b <= x", "a": "1..6", "b": "1..6"}


def learn_exactly(problem, target, **settings):
    """Return the number of queries that a proved model of `target` takes."""
    model = acquest.learn(problem, acquest.TargetOracle(problem, target), **settings)
    find_cases = acquest.Interview(problem).inquiry.bias_index.find_rejected_cases
    assert model.status == "proved"
    assert find_cases(model.constraints)[0].tolist() == find_cases(target)[0].tolist()
    return len(model.answers)


def list_group_pairs(size, group_size, rng):
    """Return the pairs within the groups of a random partition."""
    groups = itertools.batched(rng.sample(range(size), size), group_size, strict=True)
    return [pair for group in groups for pair in itertools.combinations(group, 2)]


def test_latent_groups_take_few_queries_beyond_one_for_each_constraint():
    rng = random.Random(0)
    grouped = list_group_pairs(48, 8, rng)
    scattered = rng.sample(list(itertools.combinations(range(48), 2)), len(grouped))
    grouped_excess, scattered_excess = (
        learn_exactly(
            *build_target(COMPARISONS, [f"v[{a}] != v[{b}]" for a, b in pairs], v=(48, "1..8"))
        )
        - len(pairs)
        for pairs in (grouped, scattered)
    )
    assert grouped_excess < 0.3 * scattered_excess


def test_a_duration_that_belongs_to_a_task_is_learned_once():
    rng = random.Random(0)
    pairs, durations = list_group_pairs(18, 6, rng), rng.choices(range(1, 7), k=18)

    def count_queries(get_duration):
        lines = [
            f"v[{a}] + {get_duration(a)} <= v[{b}] or v[{b}] + {get_duration(b)} <= v[{a}]"
            for a, b in pairs
        ]
        return learn_exactly(*build_target([DISJUNCTION], lines, v=(18, "0..60")))

    assert count_queries(durations.__getitem__) < 0.85 * count_queries(lambda _: rng.randint(1, 6))


@pytest.mark.parametrize(("name", "query_count"), [("sudoku", 6), ("nurses", 6), ("exams", 4)])
def test_simple_tight_rules_are_asked_before_any_membership_query(name, query_count):
    problem, target = BENCHMARKS[name]()
    oracle = acquest.TargetOracle(problem, target)
    model = acquest.learn(problem, oracle, ask_rules=True, max_questions=query_count)
    confirmed = [c for answer in model.answers for c in answer.stated_constraints]
    assert collect_parts(confirmed) == collect_parts(target)


def test_few_rules_are_guessed_on_a_graph_without_structure():
    problem, target = BENCHMARKS["random"]()
    oracle = acquest.TargetOracle(problem, target)
    model = acquest.learn(problem, oracle, ask_rules=True, max_questions=12)
    assert sum(isinstance(answer.question, acquest.AskRule) for answer in model.answers) <= 5


def test_a_constraint_that_few_tuples_violate_is_found():
    """About one tuple in a million violates it, so the search for a witness is long."""
    line = "v[1] - v[0] + v[3] - v[2] != 116"
    problem, target = build_target(["y - x + w - z != 116"], [line], v=(4, "0..59"))
    assert_exact(acquest.learn(problem, acquest.TargetOracle(problem, target)), target)
