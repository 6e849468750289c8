"""Real programs as oracles: both kinds, and every way in which they go wrong."""

import json

import pytest
from support.oracles import (
    create_latin_problem,
    find_running_processes,
    is_exact,
    is_latin,
    read_logged_queries,
    write_oracle_program,
)
from support.targets import build_target

from acquest.errors import InputError, OracleError
from acquest.interview.journal_state import read_journal_state
from acquest.interview.learn import learn
from acquest.interview.oracles import ProgramOracle
from acquest.interview.oracles.protocol import parse_reply
from acquest.problem.examples import Example
from acquest.version_space.queries import Ask, AskRule

VIOLATING_QUERY = Ask(Example([0, 1, 5], [1, 1, 2]))
GRANDCHILD = (
    'print(subprocess.Popen(["sleep", "600"]).pid, file=open(here / "pids", "a"), flush=True)'
)


@pytest.fixture
def problem(tmp_path):
    return create_latin_problem(tmp_path)


def ask_program(problem, command, question=VIOLATING_QUERY, **options):
    with ProgramOracle(problem, command, **options) as oracle:
        return oracle.ask(question)


def test_one_process_answers_every_query_and_leaves_nothing_running(problem, tmp_path):
    model = learn(
        problem, ProgramOracle(problem, write_oracle_program(tmp_path, f"count or {GRANDCHILD}"))
    )
    assert is_exact(model)
    assert len(read_logged_queries(tmp_path)) == len(model.answers)
    assert len((tmp_path / "pids").read_text().split()) == 2
    assert find_running_processes(tmp_path) == []


def test_a_rule_is_sent_in_words_and_as_expressions(problem, tmp_path):
    _, rule = build_target(None, ["grid[0,0] != grid[0,1]"], grid=((4, 4), "1..4"))
    command = f"head -n 1 > {tmp_path}/seen; echo Unknown"
    assert ask_program(problem, command, AskRule("They differ.", tuple(rule))).verdict is None
    assert json.loads((tmp_path / "seen").read_text()) == {
        "kind": "rule",
        "text": "They differ.",
        "constraints": ["grid[0,0] != grid[0,1]"],
    }


def test_a_negative_answer_may_come_with_a_reason(problem, tmp_path):
    reason = '{"answer": "no", "blame": violations[0], "broken": " != ".join(violations[0])}'
    answer = ask_program(problem, write_oracle_program(tmp_path, f"word = json.dumps({reason})"))
    assert (answer.verdict, answer.blamed, answer.broken.scope) == (False, (0, 1), (0, 1))
    once = """: {}; echo checking; echo '{"answer": "no", "blame": ["grid[1,1]"]}'; exit 1"""
    assert ask_program(problem, once).blamed == (5,)


@pytest.mark.parametrize(
    "line",
    [
        "maybe",
        "true",
        "[" * 5000,
        '{"answer": true}',
        '{"answer": "no", "blamed": ["grid[0,0]"]}',
        '{"answer": "no", "blame": [0]}',
        '{"answer": "no", "blame": ["grid[3,3]"]}',
        '{"answer": "yes", "broken": "grid[0,0] != 1"}',
        '{"answer": "no", "broken": "__import__(\'os\')"}',
    ],
    ids=lambda line: line[:50],
)
def test_a_malformed_reply_is_a_failure(problem, line):
    with pytest.raises(OracleError, match="not an answer"):
        parse_reply(line, VIOLATING_QUERY, problem.vocabulary)


@pytest.mark.parametrize(
    ("extra_code", "message"),
    [
        ('sys.exit("licence expired")', r"exited with 1 without(?s:.*)licence expired"),
        ('word = "perhaps"', 'printed "perhaps"'),
        ('word = "yes\\nyes"', "when no answer was due"),
        ('sys.stdout.write("y" * 2_000_000)', "not an answer"),
        (f"{GRANDCHILD}; os._exit(4)", "exited with 4"),
    ],
)
def test_a_failure_stops_the_run_and_keeps_the_journal(problem, tmp_path, extra_code, message):
    command = write_oracle_program(tmp_path, "if count == 7:", f"    {extra_code}")
    with pytest.raises(OracleError, match=message):
        learn(problem, ProgramOracle(problem, command, retries=0), journal=tmp_path / "journal")
    assert len(read_journal_state(tmp_path / "journal")[0].answers) == 7
    assert find_running_processes(tmp_path) == []


def test_a_crash_is_retried_a_bounded_number_of_times(problem, tmp_path):
    assert (
        ask_program(
            problem, write_oracle_program(tmp_path, 'is_first_call("a") and os._exit(9)')
        ).verdict
        is False
    )
    (tmp_path / "pids").unlink()
    with pytest.raises(OracleError, match="tried 4 times"):
        ask_program(problem, write_oracle_program(tmp_path, "os._exit(9)"), retries=3)
    assert len((tmp_path / "pids").read_text().split()) == 4


@pytest.mark.parametrize("kind", ["", ": {};"])
def test_a_program_that_hangs_is_timed_out_with_its_children(problem, tmp_path, kind):
    (tmp_path / "pids").touch()
    with pytest.raises(OracleError, match="raise --timeout"):
        ask_program(problem, f"{kind} sleep 600 & echo $! >> {tmp_path}/pids; wait", timeout=0.2)
    assert find_running_processes(tmp_path) == []


def test_a_program_that_never_reads_cannot_block_a_large_query():
    problem, _ = build_target(None, [], a=(50_000, "1..2"))
    with pytest.raises(OracleError, match="gave no answer"):
        ask_program(problem, "sleep 600", timeout=0.2, retries=0)


def test_large_error_output_does_not_block(problem, tmp_path):
    assert (
        ask_program(
            problem, write_oracle_program(tmp_path, 'sys.stderr.write("x" * 5_000_000)')
        ).verdict
        is False
    )
    flood = "head -c 5000000 /dev/zero"
    assert ask_program(problem, f": {{}}; {flood} >&2; {flood}").verdict is True


@pytest.mark.parametrize(("code", "verdict"), [(0, True), (1, False), (125, None)])
def test_an_exit_code_is_the_answer(problem, tmp_path, code, verdict):
    assert ask_program(problem, f"cp {{}} {tmp_path}/seen; exit {code}").verdict is verdict
    assert json.loads((tmp_path / "seen").read_text()) == VIOLATING_QUERY.example.plan(
        problem.vocabulary
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (": {}; echo out of memory >&2; exit 2", "exited with 2(?s:.*)out of memory"),
        (": {}; kill -9 $$", "was killed"),
        ("python -S -c '1 / 0' {}", "crashed(?s:.*)ZeroDivisionError"),
        ("python -S -c 'raise KeyError([0] * 5000)' {}", "crashed"),
        ("python -S -c 'def' {}", "crashed(?s:.*)SyntaxError"),
    ],
)
def test_any_other_exit_is_a_failure(problem, command, message):
    with pytest.raises(OracleError, match=message):
        ask_program(problem, command, retries=0)


@pytest.mark.parametrize("command", ["./no-such-program", "./no-such-program {}"])
def test_a_missing_program_is_bad_input(problem, command):
    with pytest.raises(InputError, match="not found"):
        ask_program(problem, command)


@pytest.mark.parametrize("reply", ['word = "no"', 'word = "unknown"', "sys.exit(5)"])
@pytest.mark.parametrize("jobs", [1, 3])
def test_an_oracle_of_complete_queries_is_detected(problem, tmp_path, reply, jobs):
    oracle = ProgramOracle(
        problem, write_oracle_program(tmp_path, "if blank:", f"    {reply}"), retries=0
    )
    with pytest.raises(OracleError, match="add --complete-only"):
        learn(problem, oracle, journal=tmp_path / "journal", jobs=jobs)
    for answer in read_journal_state(tmp_path / "journal")[0].answers:
        values = answer.question.example.plan(problem.vocabulary)
        assert answer.verdict in (None, is_latin(values))


def test_an_oracle_can_be_used_for_a_second_run(problem, tmp_path):
    oracle = ProgramOracle(problem, write_oracle_program(tmp_path))
    assert [len(learn(problem, oracle, max_questions=3).answers) for _ in range(2)] == [3, 3]


@pytest.mark.parametrize(
    "command", ["python no-such-script.py", "echo Starting up; cat", "sleep 600", "exit 7 # {}"]
)
def test_complete_queries_are_not_advised_to_a_program_that_fails_on_those_too(problem, command):
    with pytest.raises(OracleError) as failure:
        learn(problem, ProgramOracle(problem, command, timeout=0.5, retries=0))
    assert "complete-only" not in str(failure.value)
