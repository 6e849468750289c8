"""The ask/tell interface: queries, answers, undo and revision."""

import random

import pytest
from support.oracles import TARGET, create_latin_problem, is_exact, is_latin
from support.targets import build_target, create_oracle, enumerate_solutions, sample_target

from acquest.errors import InputError, OracleError
from acquest.interview.interview import Interview
from acquest.interview.learn import learn
from acquest.interview.oracles import FunctionOracle, TargetOracle
from acquest.interview.reasons import No
from acquest.problem.examples import Example
from acquest.version_space.queries import Ask, AskRule

SQUARE = {"grid": [[1, 2, 3, 4], [2, 1, 4, 3], [3, 4, 1, 2], [4, 3, 2, 1]]}


@pytest.fixture
def problem(tmp_path):
    return create_latin_problem(tmp_path)


def answer_some(interview, count=10**6):
    oracle = TargetOracle(interview.problem, TARGET)
    for _, question in zip(range(count), iter(interview.question, None)):
        interview.record_answer(oracle.ask(question))
    return interview


def test_a_query_stays_until_it_is_answered(problem):
    interview = Interview(problem)
    first = interview.question()
    assert interview.model().status == "partial"
    assert interview.question() == first
    interview.answer(None)
    assert interview.question() != first
    with pytest.raises(InputError, match="has an answer already"):
        interview.answer(True, first)


def test_the_same_seed_gives_the_same_queries(problem):
    runs = [answer_some(Interview(problem, seed=seed)).answers for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_looking_at_the_model_changes_no_query(problem):
    watched = Interview(problem)
    for _ in range(15):
        answer_some(watched, 1).model()
    assert watched.answers == answer_some(Interview(problem), 15).answers


def test_undo_brings_the_same_queries_back(problem):
    interview = Interview(problem)
    assert interview.undo() is None
    answers = answer_some(interview, 6).answers
    for answer in reversed(answers):
        assert interview.undo() == answer
        assert interview.question() == answer.question
    assert is_exact(answer_some(interview).model())


def test_revising_a_wrong_answer_corrects_the_model_and_keeps_later_answers(problem):
    interview = answer_some(Interview(problem), 3)
    truth = TargetOracle(problem, TARGET).ask(interview.question()).verdict
    interview.answer(not truth)
    later = answer_some(interview, 20).answers[4:]
    interview.revise(3, truth)
    assert interview.answers[4:] == later
    model = answer_some(interview).model()
    assert model.status == "proved"
    assert is_exact(model)
    with pytest.raises(InputError, match="no answer -1"):
        interview.revise(-1, True)


def test_answers_may_come_in_any_order(problem):
    interview, oracle, rng = Interview(problem), TargetOracle(problem, TARGET), random.Random(0)
    widths = []
    while questions := interview.questions(5):
        widths.append(len(set(questions)))
        interview.record_answer(oracle.ask(rng.choice(questions)))
    assert max(widths) == 5
    assert is_exact(interview.model())


def test_a_plain_yield_waits_for_its_answer(problem):
    replies = []

    def method(inquiry):
        for value in (1, 1, 2):
            replies.append((yield Ask(Example([0, 1], [1, value]))))

    interview = Interview(problem, method=method)
    assert len(interview.questions(4)) == 1
    answer_some(interview, 3)
    assert replies == [False, False, True]
    assert len({answer.question for answer in interview.answers}) == 3


def test_an_interrupted_method_is_not_taken_for_a_finished_one(problem):
    interruptions = [KeyboardInterrupt()]

    def method(inquiry):
        if interruptions:
            raise interruptions.pop()
        yield from ()

    interview = Interview(problem, method=method)
    with pytest.raises(KeyboardInterrupt):
        interview.question()
    assert not interview.finished
    assert interview.model().status == "partial"


def test_the_limit_on_queries_is_exact(problem):
    needed = answer_some(Interview(problem)).asked
    for limit, status in ((0, "partial"), (needed - 1, "partial"), (needed, "proved")):
        interview = answer_some(Interview(problem, max_questions=limit))
        assert (interview.asked, interview.model().status) == (limit, status)
    with pytest.raises(InputError, match="finished"):
        interview.answer(True)


def test_given_examples_are_evidence_but_not_queries(problem):
    interview = Interview(problem, examples=[SQUARE], max_questions=2)
    model = answer_some(interview).model()
    assert model.answers == interview.answers
    assert [answer.question.purpose == "given" for answer in model.answers] == [True, False, False]
    with pytest.raises(InputError, match=r"counterexamples\[1\]: .*grod"):
        Interview(problem, counterexamples=[SQUARE, {"grod": 1}])


def test_a_given_example_can_be_revised(problem):
    interview = Interview(problem, counterexamples=[SQUARE])
    interview.revise(0, True)
    assert [answer.verdict for answer in interview.answers] == [True]
    interview.undo()
    assert [answer.verdict for answer in interview.answers] == [False]


@pytest.mark.parametrize(
    ("verdict", "reason", "message"),
    [
        ("no", {}, "not an answer"),
        (True, {"blamed": [0]}, "only a no"),
        (False, {"blamed": ["grid[3,3]"]}, "is unassigned"),
        (False, {"blamed": [99]}, "not a variable"),
        (False, {"blamed": ["grid[0,0] + 1"]}, "not a variable"),
        (False, {"broken": "grid[0,0] == grid[0,1]"}, "does not break"),
        (False, {"broken": "grid[0,0] != grid[3,3]"}, "does not break"),
    ],
)
def test_an_unusable_answer_is_not_recorded(problem, verdict, reason, message):
    interview = Interview(problem)
    with pytest.raises(InputError, match=message):
        interview.answer(verdict, Ask(Example([0, 1], [1, 1])), **reason)
    assert interview.answers == ()


def test_a_function_that_names_the_broken_rule_is_asked_less(problem):
    def explain_rejection(plan):
        for index in range(4):
            for line in ([(index, i) for i in range(4)], [(i, index) for i in range(4)]):
                values = [v for row, column in line if (v := plan["grid"][row][column])]
                if len(set(values)) < len(values):
                    cells = ", ".join(f"grid[{row},{column}]" for row, column in line)
                    return No(broken=f"alldifferent([{cells}])")
        return True

    plain, explained = learn(problem, is_latin), learn(problem, explain_rejection)
    assert is_exact(plain)
    assert is_exact(explained)
    assert len(explained.answers) < len(plain.answers) - 20


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda plan: "no", "not an answer"), (lambda plan: 1 / 0, "raised ZeroDivisionError")],
)
def test_a_failing_function_gives_no_answer(problem, function, message):
    with pytest.raises(OracleError, match=message):
        learn(problem, function)


def test_rule_queries_need_an_oracle_that_takes_them(problem):
    with pytest.raises(InputError, match="only membership queries"):
        learn(problem, is_latin, ask_rules=True)
    oracle = FunctionOracle(problem, is_latin, lambda text, rules: set(rules) <= set(TARGET))
    _, constraints = build_target(None, TARGET[:2], grid=((4, 4), "1..4"))
    assert oracle.ask(AskRule("Two pairs differ.", tuple(constraints))).verdict is True


@pytest.mark.parametrize("seed", range(40))
def test_a_target_evaluates_rules_as_brute_force_does(seed):
    problem, target = sample_target(seed)
    oracle, truth = TargetOracle(problem, target[::2]), create_oracle(problem, target[::2])
    for constraints in [*([constraint] for constraint in target), target]:
        question = AskRule("", tuple(constraints))
        assert oracle.ask(question).verdict == truth(question)


def test_a_target_evaluates_wide_rules_with_the_solver():
    total = f"sum([{', '.join(f'a[{i}]' for i in range(12))}])"
    problem, rules = build_target(None, [f"{total} <= {k}" for k in (20, 21, 19)], a=(12, "0..9"))
    oracle = TargetOracle(problem, rules[:1])
    assert [oracle.ask(AskRule("", (rule,))).verdict for rule in rules] == [True, True, False]


def test_a_target_with_no_solution_ends_proved():
    problem, target = build_target(["x != 1", "x != 2"], ["a != 1", "a != 2"], a=[1, 2], b=[1, 2])
    model = learn(problem, lambda plan: plan["a"] is None)
    assert model.status == "proved"
    assert (
        enumerate_solutions(problem, model.constraints)
        == enumerate_solutions(problem, target)
        == set()
    )
