"""Ranking by examples, complaints about a rejected example, and arbitrary input."""

import datetime
import random

import pytest
from support.sentences.rosters import ward
from support.sentences.scoring import CORPORA, find_rank

import acquest
from acquest import InputError
from acquest.io.serialisation import decode_spec, encode_node
from acquest.problem.periods import Period
from acquest.text.interpreter import Interpreter

CASES = [case for corpus in CORPORA.values() for case in corpus.CASES]


def create_rows(**rows):
    """Return a partial roster. A row is a string of shifts, with a dot for a day off."""
    values = [[{".": "off"}.get(c, c) for c in rows.get(name, "")] for name in ward.staff]
    return {"roster": [row + [None] * (len(ward.days) - len(row)) for row in values]}


def read_best(text, **options):
    return acquest.interpret(ward.problem, text, **options).readings[0]


def test_examples_decide_between_readings():
    text, example = "Two on lates", create_rows(**dict(zip(ward.staff, "LLLENN")))
    assert read_best(text).text == "Every day, exactly 2 people work L."
    assert read_best(text, examples=[example]).text == "Every day, at least 2 people work L."


def test_a_past_period_with_other_dates_and_staff_contradicts_a_reading():
    dates = tuple(datetime.date(2026, 1, day) for day in range(5, 12))
    rows = (("N", "N", "N", "N", "off", "off", "E"), ("E",) * 5 + ("off",) * 2)
    period = Period("January", ("Quinn", "Tom"), dates, rows)
    (contradiction,) = read_best("Max 3 nights in a row", examples=[period]).contradictions
    assert contradiction.text == "January breaks it from Quinn on Mon 5 Jan to Quinn on Thu 8 Jan."
    assert not read_best("Tom never works weekends", examples=[period]).contradictions


@pytest.mark.parametrize(
    ("text", "rows", "expected"),
    [
        (
            "Tom works six days in a row",
            {"Tom": ".EEELLL."},
            "Everyone works at most 5 days in a row.",
        ),
        (
            "too many nights in a row",
            {"Tom": ".NNNN."},
            "Everyone works at most 3 N shifts in a row.",
        ),
        ("Wei has an early after a late", {"Wei": "LE"}, "L is never followed by E."),
        ("she doesn't do nights", {"Marta": "NN"}, "Marta never works N."),
        ("three on nights", dict(zip(ward.staff, "NNN")), "Every day, at most 2 people work N."),
        ("Marta is on nights", {"Marta": "..NN"}, "Marta never works N."),
        ("that's a single night", {"Jon": ".N."}, "Everyone works at least 2 N shifts at a time."),
        (
            "only one person on late",
            dict(zip(ward.staff, "LEEENN")),
            "Every day, at least 2 people work L.",
        ),
        (
            "nobody is on nights",
            dict(zip(ward.staff, "LEEELL")),
            "Every day, at least 1 person works N.",
        ),
        (
            "no senior on the early",
            dict(zip(ward.staff, "LLEENN")),
            "Every day, at least 1 of the senior staff works E.",
        ),
        (
            "Olu only works the Saturday of that weekend",
            {"Olu": "...E."},
            "Everyone works both days of a weekend or neither.",
        ),
    ],
)
def test_a_description_of_the_fault_becomes_the_rule_against_it(text, rows, expected):
    reading = read_best(text, rejected=create_rows(**rows))
    assert (reading.text, reading.explains_rejected) == (expected, True)


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("The Spanish guest has the zebra", "(nation[{0}] == 'Spanish') == (pet[{0}] == 'zebra')"),
        ("The Spanish guest doesn't own a fox", "nation[{0}] != 'Spanish' or pet[{0}] != 'fox'"),
        ("Every guest's arrival is before the departure", "arrival[{0}] < departure[{0}]"),
    ],
)
def test_a_condition_between_arrays_holds_at_each_index(text, form):
    domains = {"nation": ["Spanish", "Irish"], "pet": ["zebra", "fox"]}
    domains |= {"arrival": "1..5", "departure": "1..5"}
    variables = {name: {"values": v, "axes": {"guest": 3}} for name, v in domains.items()}
    problem = acquest.Problem.from_data({"variables": variables})
    readings = acquest.interpret(problem, text).readings
    assert find_rank(readings, list(map(form.format, range(3))), problem.vocabulary) == 0


def test_a_vague_complaint_needs_the_rejected_example():
    assert not acquest.interpret(ward.problem, "too many nights in a row").readings


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no rule"), ("Zara never works nights", '"Zara"'), ("At most 9 on nights", "numbers")],
)
def test_no_reading_comes_with_a_message(text, message):
    result = acquest.interpret(ward.problem, text)
    assert not result.readings
    assert message in result.message


@pytest.mark.parametrize("text", ["night " * 200, None])
def test_bad_text_is_refused(text):
    with pytest.raises(InputError, match="the sentence"):
        acquest.interpret(ward.problem, text)


@pytest.mark.parametrize("index", range(len(CASES)))
def test_mutated_sentences_give_rules_that_round_trip_or_none(index):
    (problem, items), rng = CASES[index], random.Random(index)
    interpreter, vocabulary = Interpreter(problem), problem.vocabulary
    words = [word for text, _ in items for word in text.split()] + [
        "0",
        "-1",
        "2.5",
        "1e99",
        "99th",
    ]
    for text, _ in items:
        mutant = text.split()
        for _ in range(2):
            start = rng.randrange(len(mutant))
            mutant[start : start + rng.randrange(2)] = [rng.choice(words)]
        for reading in interpreter.interpret_text(" ".join(mutant)).readings[:1]:
            for spec in reading.specs:
                assert decode_spec(encode_node(spec), vocabulary) == spec


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at least 2 on shift 1", "Every day, at least 2 people work shift 1."),
        ("no shift 1 or 2 after shift 3", "Shift 3 is never followed by shift 1 or 2."),
        ("at most 2 shifts in a row", "Everyone works at most 2 days in a row."),
        ("max 2 of shift 3 in a row", "Everyone works shift 3 on at most 2 days in a row."),
        ("Ana never works shift 2 or 3", "Ana never works shift 2 or 3."),
    ],
)
@pytest.mark.parametrize("values", [[0, 1, 2, 3], ["off", "1", "2", "3"]], ids=["int", "str"])
def test_an_undated_roster_with_numeric_shift_codes_reads_both_ways(values, text, expected):
    axes = {"nurse": ["Ana", "Ben", "Cy", "Dev"], "day": 14}
    array = {"axes": axes, "values": values, "blank": values[0]}
    problem = acquest.Problem.from_data({"variables": {"roster": array}})
    assert acquest.interpret(problem, text).readings[0].text == expected
    assert acquest.interpret(problem, expected).readings[0].text == expected
