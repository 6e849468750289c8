import itertools
import random

import pytest
from support.random_models import create_model, enumerate_python_solutions

from acquest import InputError


def run_elicitation(kind, seed, size=5, values=3, missing=0.5):
    """Return a random problem, the solution found, and each solution's true value."""
    rng = random.Random(seed)
    model = create_model(
        {"x": {"axes": {"place": size}, "values": f"1..{values}"}}, ["x[0] != x[1]"]
    )
    pairs = rng.sample(list(itertools.combinations(range(size), 2)), size * (size - 1) // 4)
    combinations = list(itertools.product(range(1, values + 1), repeat=2))
    truth = {
        str(pair): {c: rng.randint(0, 100) / (100 if kind == "fuzzy" else 10) for c in combinations}
        for pair in pairs
    }
    soft = {
        str(pair): {
            "cells": [f"x[{index}]" for index in pair],
            "known": [
                [*c, preference]
                for c, preference in truth[str(pair)].items()
                if rng.random() > missing
            ],
        }
        for pair in pairs
    }
    asked = []

    def ask(query):
        assert query not in asked
        assert list(query.values) not in [row[:2] for row in soft[query.name]["known"]]
        asked.append(query)
        return truth[query.name][query.values]

    best = model.prefer({"kind": kind, "preferences": soft}, ask)
    combine = min if kind == "fuzzy" else sum
    objective_values = {
        plan: combine(truth[str((a, b))][plan[a], plan[b]] for a, b in pairs)
        for plan in enumerate_python_solutions(model.problem.vocabulary, ["x[0] != x[1]"])
    }
    assert objective_values[best.example] == pytest.approx(best.value)
    assert best.value == pytest.approx((max if kind == "fuzzy" else min)(objective_values.values()))
    assert list(best.asked) == asked
    return best


@pytest.mark.parametrize("kind", ["fuzzy", "weighted"])
def test_the_true_optimum_is_found_without_asking_everything(kind):
    results = [run_elicitation(kind, seed) for seed in range(6)]
    assert sum(len(best.asked) for best in results) < 0.75 * sum(best.missing for best in results)


@pytest.mark.slow
@pytest.mark.parametrize("missing", [0.3, 1.0])
@pytest.mark.parametrize("kind", ["fuzzy", "weighted"])
def test_share_of_preferences_asked(kind, missing):
    results = [run_elicitation(kind, seed, 6, 4, missing) for seed in range(10)]
    share = sum(len(best.asked) for best in results) / sum(best.missing for best in results)
    print(f"\n{kind}, {missing:.0%} missing: asked for {share:.0%} of those")
    assert share < 1


LUNCH = create_model({"dish": {"values": ["soup", "fish"]}}, [])


def create_preferences(kind="fuzzy", **spec):
    return {"kind": kind, "preferences": {"taste": {"cells": ["dish"], **spec}}}


def test_nothing_is_asked_when_a_known_solution_is_optimal():
    best = LUNCH.prefer(create_preferences(known=[["fish", 1]]), ask=pytest.fail, time_limit=None)
    assert (best.plan, best.value, best.asked) == ({"dish": "fish"}, 1, {})


def test_given_variables_and_hard_rules_come_first():
    assert (
        LUNCH.prefer(
            create_preferences(known=[["fish", 1]]), lambda query: 0.2, {"dish": "soup"}
        ).value
        == 0.2
    )
    assert LUNCH.edit(add="dish != dish").model.prefer(create_preferences(), pytest.fail) is None


@pytest.mark.parametrize(
    ("preferences", "message"),
    [
        (create_preferences("crisp"), "kind"),
        (create_preferences(known=[["fish", 2]]), r"taste: known\[0\].*0 to 1"),
        (create_preferences(known=[["fsh", 1]]), 'mean "fish"'),
        (create_preferences(known=[["fish"]]), "then the preference"),
        (create_preferences(cells=["dish + 1"]), "not a variable"),
        (create_preferences("weighted"), "the answer for taste"),
    ],
)
def test_bad_preferences_and_answers_are_refused(preferences, message):
    with pytest.raises(InputError, match=message):
        LUNCH.prefer(preferences, lambda query: -1)
