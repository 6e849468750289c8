"""No answer is lost, asked again, or taken from a journal that it does not belong to."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.oracles import TARGET, create_latin_problem, is_exact, is_latin

from acquest.errors import AcquestError, InputError, OracleError
from acquest.interview.interview import Interview
from acquest.interview.journal import Journal
from acquest.interview.journal_state import OracleIdentity, read_journal_state
from acquest.interview.learn import learn
from acquest.interview.oracles import TargetOracle
from acquest.problem.examples import Example
from acquest.problem.problem import Problem
from acquest.version_space.queries import Answer, Ask

FORMAT_1 = Path(__file__).with_name("format-1.journal")
ANSWER = Answer(Ask(Example([0, 1], [1, 1])), False)


@pytest.fixture
def problem(tmp_path):
    return create_latin_problem(tmp_path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.journal"


def write_one_answer(path, problem, *identity):
    journal = Journal(path, problem, *identity)
    journal.add_answer(ANSWER)
    journal.close()


def test_every_answer_is_on_disk_before_the_next_query(problem, path):
    on_disk = []

    def validate_options(values):
        on_disk.append(len(read_journal_state(path)[0].answers))
        return is_latin(values)

    model = learn(problem, validate_options, journal=path)
    assert on_disk == list(range(len(model.answers)))
    assert tuple(read_journal_state(path)[0].answers) == model.answers


def test_a_run_resumes_under_other_settings_and_records_nothing_twice(problem, path):
    asked = []

    def validate_options(values):
        asked.append(str(values))
        return is_latin(values)

    assert learn(problem, validate_options, journal=path, max_questions=9).status == "partial"
    assert len(asked) == 9
    learn(problem, validate_options, journal=path, until="safe", seed=5)
    assert is_exact(learn(problem, validate_options, journal=path))
    model = learn(problem, validate_options, journal=path)
    assert model.status == "proved"
    assert len(set(asked)) == len(model.answers)


def test_undo_and_revision_are_appended_and_survive_a_restart(problem, path):
    with Interview(problem, journal=path) as interview:
        for verdict in (True, False, None):
            interview.answer(verdict)
        before = path.read_bytes()
        cell = next(iter(interview.answers[0].question.example))
        interview.revise(0, False, blamed=[cell])
        undone = interview.undo()
    assert path.read_bytes().startswith(before)
    with Interview(problem, journal=path) as resumed:
        assert [answer.verdict for answer in resumed.answers] == [False, False]
        assert resumed.answers[0].blamed == (cell,)
        assert resumed.question() == undone.question


def test_an_undone_retest_comes_back_after_a_restart(problem, path):
    with Interview(problem, journal=path, error_rate=0.1) as interview:
        interview.answer(False, ANSWER.question)
        interview.answer(True, Ask(ANSWER.question.example, "retest", repeat=1))
    with Interview(problem, journal=path, error_rate=0.1) as resumed:
        resumed.undo()
        assert resumed.question().example == ANSWER.question.example


def test_a_journal_truncated_at_any_byte_keeps_its_complete_lines(problem, path):
    learn(problem, TargetOracle(problem, TARGET), journal=path, max_questions=2)
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        journal = Journal(path, problem, reuse=True)
        journal.add_answer(ANSWER)
        journal.close()
        assert len(read_journal_state(path)[0].answers) == max(1, whole[:length].count(b"\n"))


def test_two_runs_cannot_share_a_journal(problem, path):
    (path.parent / "alias").symlink_to(path)
    with Interview(problem, journal=path):
        for name in (path, path.parent / "alias"):
            with pytest.raises(InputError, match="another run"):
                Interview(problem, journal=name)
    with Interview(problem, journal=path) as later:
        later.answer(True)
    with pytest.raises(InputError, match="closed"):
        later.answer(True)


@pytest.mark.parametrize(
    ("change", "identity", "message"),
    [
        ({"relations": ["x != y"]}, OracleIdentity("validate", "1"), "problem has changed"),
        ({}, OracleIdentity("other", "1"), "another oracle"),
        ({}, OracleIdentity("validate", "2"), "has been edited"),
    ],
)
def test_a_change_requires_reuse(problem, path, change, identity, message):
    write_one_answer(path, problem, OracleIdentity("validate", "1"))
    changed, before = Problem.from_data(problem.data | change), path.read_bytes()
    with pytest.raises(InputError, match=message):
        Journal(path, changed, identity)
    assert path.read_bytes() == before
    for reuse in (True, False):
        journal = Journal(path, changed, identity, reuse)
        assert journal.answers == [ANSWER]
        journal.close()


def test_other_variables_are_never_accepted(problem, path):
    write_one_answer(path, problem)
    other = Problem.from_data({"variables": {"grid": {"axes": {"i": 16}, "values": "1..4"}}})
    with pytest.raises(InputError, match="other variables"):
        Journal(path, other, reuse=True)


def test_an_oracle_that_failed_may_be_fixed(problem, path):
    calls = iter(range(5))

    def validate_options(values):
        return next(calls) >= 0 and is_latin(values)

    with pytest.raises(OracleError):
        learn(problem, validate_options, journal=path)
    earlier = tuple(read_journal_state(path)[0].answers)

    def validate_options(values):
        return is_latin(values)

    assert len(earlier) == 5
    assert learn(problem, validate_options, journal=path).answers[:5] == earlier


@pytest.mark.parametrize("content", [b"my notes", b'{"grid": [1]}\n', b"\xff\xfe"])
def test_a_file_that_is_not_a_journal_is_not_modified(problem, path, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a journal"):
        Journal(path, problem)
    assert path.read_bytes() == content


def test_a_full_disk_loses_only_the_current_answer(problem, path, monkeypatch):
    def raise_disk_full(file):
        raise OSError(28, "No space left on device")

    with Interview(problem, journal=path) as interview:
        interview.answer(True)
        monkeypatch.setattr("time.monotonic", lambda: 1e12)  # The next answer is due for a sync.
        monkeypatch.setattr("os.fsync", raise_disk_full)
        with pytest.raises(AcquestError, match="No space"):
            interview.answer(True)
        assert interview.asked == len(read_journal_state(path)[0].answers) == 1


def test_slow_answers_are_each_synced_and_fast_ones_share_a_sync(problem, path, monkeypatch):
    clock, synced_counts = [1e9], []
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    monkeypatch.setattr(
        "os.fsync", lambda _: synced_counts.append(path.read_text().count("\n") - 1)
    )
    with Interview(problem, journal=path) as interview:
        for delay in (1, 1, 0.01, 0.01):
            clock[0] += delay
            interview.answer(None)
    assert synced_counts == [0, 1, 2, 4]


def test_format_1_is_still_read(path):
    shutil.copy(FORMAT_1, path)
    state, _ = read_journal_state(path)
    with Interview(state.problem, journal=path) as interview:
        assert [answer.verdict for answer in interview.answers] == [True, False, False, None]
        assert interview.answers[1].blamed == (0, 1)
        assert interview.answers[3].question.text == "All cells differ."
        assert interview.question() == Ask(Example([0, 1, 2], [0, 1, 2]))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"blamed": [2]}, "is unassigned in this query"),
        ({"broken": {"form": ["==", "$0", "$1"], "scope": [0, 1]}}, "does not break"),
        ({"blamed": [0], "verdict": True}, "only a no"),
        ({"cells": [], "values": []}, "empty assignment"),
    ],
)
def test_an_answer_that_cannot_have_been_given_is_refused(problem, path, damage, message):
    write_one_answer(path, problem)
    header, answer = path.read_text().splitlines()
    path.write_text(f"{header}\n{json.dumps(json.loads(answer) | damage)}\n")
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        Interview(problem, journal=path)


RECORDS = [json.loads(line) for line in FORMAT_1.read_text().splitlines()]
KEYS = sorted({key for record in RECORDS for key in record})
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 4)
    | st.integers()
    | st.floats()
    | st.sampled_from(["journal", "answer", "undo", "revise", "!=", "$0", "$5", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from([*KEYS, "name", "form", "scope"]), inner, max_size=3)
    ),
    max_leaves=6,
)
ALTERED = st.builds(
    lambda record, key, value: record | {key: value},
    st.sampled_from(RECORDS),
    st.sampled_from(KEYS),
    JSON,
)
LINES = st.one_of(st.sampled_from(RECORDS), ALTERED, ALTERED, JSON).map(
    lambda record: json.dumps(record).encode()
)


@settings(max_examples=300)
@given(st.lists(LINES | st.binary(max_size=10) | st.just(b"[" * 100_000), max_size=4))
def test_a_damaged_journal_gives_a_clear_error_or_a_working_interview(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "fuzzed.journal"
    path.write_bytes(b"\n".join([FORMAT_1.read_bytes().splitlines()[0], *lines, b""]))
    try:
        interview = Interview(Problem.from_data(RECORDS[0]["problem"]), journal=path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
    else:
        with interview:
            assert len(interview.inquiry.version_space.answers) <= len(lines)


def test_partial_functions_are_distinguished_by_what_they_wrap(problem, tmp_path):
    learn(problem, partial(is_latin), journal=tmp_path / "journal", max_questions=3)
    with pytest.raises(InputError, match="another oracle"):
        learn(problem, partial(lambda values: True), journal=tmp_path / "journal")


def test_a_journal_of_format_2_resumes(path):
    shutil.copy(FORMAT_1.with_name("format-2.journal"), path)
    state, _ = read_journal_state(path)
    with Interview(state.problem, journal=path, ask_rules=True) as interview:
        assert interview.asked == 6
        assert interview.answers[0].question.spec is not None
        assert [rule.certainty for rule in interview.model().rules] == ["confirmed"]
