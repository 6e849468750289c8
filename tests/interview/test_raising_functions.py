"""Learning from a function that takes keyword arguments and raises on a bad combination."""

import datetime
import enum
import itertools
import sys
from functools import partial

import numpy as np
import pytest

from acquest import InputError, OracleError, learn_from_function

DOMAINS = {"solver": ["exact", "fast"], "max-depth": [None, 1, 2.5], "lambda": [True, False]}


class Mode(enum.IntEnum):
    READ = 1


def validate(**options):
    if options["solver"] == "fast" and options["max-depth"] is None:
        raise ValueError("solver needs max_depth, says hunter")
    return False


def test_the_model_agrees_with_the_function_and_stores_no_message(tmp_path):
    model = learn_from_function(validate, DOMAINS, rejects=ValueError, journal=tmp_path / "journal")
    for values in itertools.product(*DOMAINS.values()):
        assert model.check(dict(zip(DOMAINS, values))).accepted == (values[:2] != ("fast", None))
    assert {len(answer.question.example) for answer in model.answers} == {3}
    rejections = {(a.hinted, a.message[-6:]) for a in model.answers if not a.verdict}
    assert rejections == {((0, 1), "hunter")}
    model.save(tmp_path / "model.json")
    assert not any("hunter" in path.read_text() for path in tmp_path.iterdir())


def test_the_function_gets_the_users_own_objects():
    objects = [1, 1.0, True, None, "READ", Mode.READ, np.int8(1), np.float32, (1, 2), float("nan")]
    objects += [2**63, object(), object(), np.zeros(2), lambda: 0, lambda: 1]
    received = set()

    def record_call(value, size):
        received.add(id(value))
        assert type(size) is int
        if value is np.float32:
            raise TypeError

    domains = {"value": objects, "size": range(2)}
    examples = [{"value": (1, 2), "size": 0}]
    model = learn_from_function(record_call, domains, rejects=TypeError, examples=examples)
    assert received | {id(objects[8])} == set(map(id, objects))
    assert not model.check({"value": "float32", "size": 0})
    assert model.check({"value": "(1, 2)", "size": 0})


@pytest.mark.parametrize("fail", [lambda: {}["missing"], sys.exit])
def test_any_other_exception_is_a_failure(fail):
    with pytest.raises(OracleError, match=r"raised \w+(?s:.*)solver='\w+'(?s:.*)rejects"):
        learn_from_function(lambda **options: fail(), DOMAINS, rejects=ValueError)


def test_a_coroutine_is_not_taken_for_a_yes():
    async def check_later(**options):
        raise ValueError

    with pytest.raises(OracleError, match="coroutine"):
        learn_from_function(check_later, DOMAINS, rejects=ValueError)


def test_a_journal_belongs_to_the_function_and_its_exception_types(tmp_path):
    domains = {"year": [2027], "month": [2, 3], "day": {28, 29}}
    learn_dates = partial(learn_from_function, datetime.date, domains, journal=tmp_path / "journal")
    model = learn_dates(rejects=ValueError)
    assert not model.check({"year": 2027, "month": 2, "day": 29})
    resumed = learn_dates(rejects=ValueError)
    assert (resumed.rules, len(resumed.answers)) == (model.rules, len(model.answers))
    with pytest.raises(InputError, match="another oracle"):
        learn_dates(rejects=(ValueError, TypeError))


@pytest.mark.parametrize(
    ("function", "domains", "rejects", "message"),
    [
        (lambda depth: 0, {"dpeth": [1, 2]}, TypeError, "does not match"),
        (lambda depth: (yield), {"depth": [1, 2]}, ValueError, "generator"),
        ("validate", DOMAINS, ValueError, "Give a function"),
        (validate, {"solver": "fast"}, ValueError, r"domains\['solver'\].*in a list"),
        (validate, {"solver": []}, ValueError, "solver"),
        (validate, {"solver": range(10**12)}, ValueError, "solver"),
        (validate, ["solver"], ValueError, "dictionary"),
        (validate, DOMAINS, BaseException, "exception types"),
        (validate, DOMAINS, (), "exception types"),
    ],
)
def test_bad_arguments_are_refused(function, domains, rejects, message):
    with pytest.raises(InputError, match=message):
        learn_from_function(function, domains, rejects=rejects)


def test_padded_values_are_quoted_in_rules():
    def validate_indent(indent, width):
        if indent == "  " and width == 1:
            raise ValueError

    domains = {"indent": ["", "  ", "-"], "width": [1, 2, 3]}
    [rule] = learn_from_function(validate_indent, domains, rejects=ValueError).rules
    assert '"  "' in rule.text
