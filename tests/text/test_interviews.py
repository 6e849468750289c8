"""Sentences before an interview, after a no, and in an edit."""

import itertools

import pytest

import acquest
from acquest import Ask, AskRule, InputError, Interview, No, Problem

DOMAINS = {
    "solver": ["lbfgs", "saga", "sag", "liblinear"],
    "penalty": ["l1", "l2", "elasticnet"],
    "dual": [False, True],
}
PROBLEM = Problem.from_data({"variables": {k: {"values": v} for k, v in DOMAINS.items()}})
PLANS = [dict(zip(DOMAINS, values)) for values in itertools.product(*DOMAINS.values())]
SHIFTS = Problem.from_data(
    {
        "variables": {
            "roster": {
                "values": ["off", "early", "night"],
                "axes": {
                    "employee": ["Ida", "Karl", "Lena"],
                    "date": [f"2027-03-0{day}" for day in range(1, 8)],
                },
            }
        }
    }
)
PAST = {
    "roster": [
        ["night", "night", "night", "off", "off", "early", "early"],
        ["early", "early", "off", "night", "night", "off", "off"],
        ["off", "off", "early", "early", "early", "night", "night"],
    ]
}


def check_options(plan):
    if plan["penalty"] == "elasticnet" and plan["solver"] not in ("saga", None):
        return No(reason="Only saga supports elasticnet")
    if plan["dual"] and plan["solver"] not in ("liblinear", None):
        return No(reason="dual needs the liblinear solver")
    return True


def assert_exact(model):
    assert [bool(model.check(plan)) for plan in PLANS] == [bool(check_options(p)) for p in PLANS]


def answer_until_no(interview):
    """Answer truthfully, and give a sentence with the first rejected assignment."""
    while True:
        query = interview.question()
        if isinstance(query, AskRule):
            interview.answer(None)
        elif reply := check_options(query.example.plan(PROBLEM.vocabulary)):
            interview.answer(True)
        else:
            return interview.answer(False, reason=reply.reason)


def test_the_reading_of_a_reason_is_the_next_query_also_after_a_resume(tmp_path):
    journal = tmp_path / "answers.journal"
    with Interview(PROBLEM, journal=journal, ask_rules=True) as interview:
        answer_until_no(interview)
        query, answers = interview.question(), interview.answers
    assert (query.purpose, query.spec) == ("reading", answers[-1].readings[0][0])
    with Interview(PROBLEM, journal=journal, ask_rules=True) as resumed:
        assert (resumed.answers, resumed.question()) == (answers, query)
        resumed.answer(True)
        confirmed = [rule.text for rule in resumed.model().rules if rule.certainty == "confirmed"]
        assert confirmed == [query.text]
        resumed.undo()
        assert resumed.question() == query


def test_a_rejected_reading_is_discarded_and_the_next_is_asked():
    interview = Interview(SHIFTS, rules=["We need two on nights"], ask_rules=True)
    texts = []
    for verdict in (False, True):
        texts.append(interview.question().text)
        interview.answer(verdict)
    assert texts == [
        f"Every day, {amount} 2 people work night." for amount in ("at least", "exactly")
    ]
    assert interview.question().purpose != "reading"


def test_a_negative_answer_to_a_reading_may_correct_it():
    interview = Interview(SHIFTS, rules=["Two nights in a row"], ask_rules=True)
    interview.answer(False, reason="no, at most three nights in a row")
    assert interview.question().text == "Everyone works at most 3 night shifts in a row."
    interview.answer(True)
    assert interview.question().purpose != "reading"


def test_a_reading_is_shown_with_the_example_that_contradicts_it():
    interview = Interview(SHIFTS, examples=[PAST], rules="Max 2 nights running", ask_rules=True)
    assert interview.question().contradictions == (
        "Example 1 breaks it from Ida on Mon 1 Mar to Ida on Wed 3 Mar.",
    )


def test_a_reading_is_shown_with_the_rule_answers_that_contradict_it():
    rules = ["Nobody works over 4 nights", "At least two on early"]
    interview = Interview(SHIFTS, rules=rules, ask_rules=True)
    interview.answer(False)
    interview.add_rule(interview.interpret("At least two on early").readings[0])
    for text, index in (("at most 3 nights each", 0), ("Never more than one on early", 1)):
        readings = interview.interpret(text).readings
        assert [c.answer_index for r in readings for c in r.contradictions] == [index]


@pytest.mark.parametrize("relations", [None, ["x == y", "x != y"]])
def test_a_confirmed_rule_is_in_the_final_model(relations):
    variables = {"grid": {"axes": {"row": 3, "column": 3}, "values": "1..3"}}
    problem = Problem.from_data({"variables": variables, "relations": relations})
    target = [
        constraint
        for text in ("No digit repeats in a row", "No digit repeats in a column")
        for constraint in acquest.interpret(problem, text).readings[0].constraints
    ]
    oracle = acquest.TargetOracle(problem, target)
    model = acquest.learn(problem, oracle, rules=["each row has distinct digits"], ask_rules=True)
    assert model.answers[0].question.purpose == "reading"
    assert len(model.plans(20)) == 12  # The Latin squares of order 3.


def test_reasons_are_tested_by_membership_queries_if_rules_cannot_be_asked():
    model = acquest.learn(PROBLEM, check_options)
    assert all(isinstance(answer.question, Ask) for answer in model.answers)
    assert any(answer.readings for answer in model.answers)
    assert_exact(model)


def test_wrong_sentences_do_not_reach_the_model():
    def return_wrong_reason(plan):
        return check_options(plan) or No(reason=f"never use {plan['solver'] or 'saga'}")

    assert_exact(acquest.learn(PROBLEM, return_wrong_reason, rules=["l1 requires dual"]))


def test_without_an_oracle_a_rule_is_likely_unless_an_example_breaks_it():
    rules = ["Karl never works Sundays", "Ida never works nights"]
    model = acquest.learn(SHIFTS, examples=[PAST], rules=rules)
    assert {r.text: r.certainty for r in model.rules}["Karl never works on Sundays."] == "likely"
    assert "Dropped, since a plan breaks it: Ida never works night." in model.notes


def test_a_sentence_with_no_rule_is_refused_before_any_query(tmp_path):
    with pytest.raises(InputError, match=r'rule: "Zed never works nights": .*not know "Zed"'):
        Interview(SHIFTS, rules=["Zed never works nights"], journal=tmp_path / "journal")
    assert not list(tmp_path.iterdir())


def test_an_edit_takes_a_sentence_and_reports_the_contradicted_answers(tmp_path):
    model = acquest.learn(SHIFTS, examples=[PAST])
    edit = model.edit(add="Ida doesn't do nights")
    assert edit.contradicted == (0,)
    edit.model.save(tmp_path / "model.json")
    assert "Ida never works night." in str(acquest.Model.load(tmp_path / "model.json"))
    reading = model.interpret("Ida doesn't do nights").readings[0]
    assert model.edit(add=reading).model.rules == edit.model.rules


@pytest.mark.parametrize(
    "text", ["roster[0,0] != 'nigth'", "roster[0,9] == 'off'", "roster[0,0] ="]
)
def test_a_faulty_expression_is_not_read_as_a_sentence(text):
    with pytest.raises(InputError) as error_info:
        acquest.learn(SHIFTS, examples=[PAST]).edit(add=text)
    assert "finds no rule" not in str(error_info.value)
