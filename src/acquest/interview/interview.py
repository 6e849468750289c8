"""The ask/tell interface of the learning loop: next query, answer, undo, current model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from acquest.errors import InputError
from acquest.facade import Model
from acquest.interview.arguments import build_settings, check_variable_count
from acquest.interview.journal import Journal
from acquest.interview.method_runner import MethodRunner
from acquest.interview.other_instances import Prior
from acquest.interview.reasons import build_answer
from acquest.interview.sentences import SentenceReader
from acquest.interview.warm_start import Assignments, WarmStart
from acquest.methods.conclusion import build_model
from acquest.methods.inquiry import Inquiry, Method
from acquest.methods.purposes import READING
from acquest.methods.registry import resolve_method
from acquest.problem.examples import Example, NestedAssignment
from acquest.problem.expressions import Constraint
from acquest.problem.periods import Period
from acquest.problem.problem import Problem
from acquest.version_space.queries import Answer, Query
lazy from acquest.methods.hypotheses.prior_knowledge import PriorKnowledge
lazy from acquest.text.endpoint import LanguageModel
lazy from acquest.text.interpreter import Interpretation, Reading


class Interview:
    """Holds the answers. All else is derived from them, and derived anew when one changes.

    `settings` are the fields of `Settings`. With a `journal`, the interview goes on from the
    answers in that file, and adds each new one to it. One thread at a time may use an interview.
    `rules` are sentences. Their readings, and those of reasons, are the first rule queries.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        method: str | Method | None = None,
        journal: str | Path | Journal | None = None,
        examples: Assignments = (),
        counterexamples: Assignments = (),
        prior: Prior = None,
        rules: Iterable[str] = (),
        language_model: LanguageModel | None = None,
        **settings: Any,
    ) -> None:
        self.problem = problem
        self.settings = build_settings(problem, settings)
        check_variable_count(problem)
        self._method = resolve_method(method) if isinstance(method, str) else method
        self._warm_start = WarmStart(
            problem, examples, counterexamples, prior, self.settings.error_rate
        )
        self._given = self._warm_start.list_answers()
        self._sentences = SentenceReader(problem, self._warm_start, rules, language_model)
        self._cached_runner: MethodRunner | None = None
        self.journal = journal if isinstance(journal, Journal) else Journal(journal, problem)

    @property
    def inquiry(self) -> Inquiry:
        return self._runner.inquiry

    @property
    def answers(self) -> tuple[Answer, ...]:
        """The given examples, then the answers to queries, as in `Model.answers`."""
        return (*self._list_unrevised_examples(), *self.journal.answers)

    @property
    def given_answers(self) -> tuple[Answer, ...]:
        """The examples and counterexamples as they were given, whatever has been revised since."""
        return tuple(self._given)

    @property
    def periods(self) -> Sequence[Period]:
        """The examples that have their own dates and staff. They are evidence, not answers."""
        return self._warm_start.periods

    @property
    def asked(self) -> int:
        """The number of answered queries, including those of earlier runs."""
        return len(self.journal.answers)

    @property
    def finished(self) -> bool:
        """Whether no query is left, or `max_questions` is reached."""
        return self.question() is None

    @property
    def remaining_doubt(self) -> float:
        """About how many rules are still wrong or missing. It is 0 during the final audit."""
        return 0.0 if self.finished else float(self.inquiry.estimate_doubt())

    def question(self) -> Query | None:
        """Return the next query, which is the same until it is answered, or None at the end."""
        return next(iter(self.questions(1)), None)

    def questions(self, count: int) -> list[Query]:
        """Return up to `count` pending queries, oldest first. They may be answered in any order."""
        if self.settings.max_questions is not None:
            count = max(0, min(count, self.settings.max_questions - self.asked))
        if (
            self.settings.ask_rules
            and count
            and (query := self._sentences.select_query(self.answers))
        ):
            return [query]
        with self._restart_on_failure():
            # Even at the query limit, the method must process the last answer: it may end.
            return self._runner.advance_method(max(count, 1))[:count]

    def answer(
        self,
        verdict: bool | None,
        question: Query | None = None,
        *,
        blamed: Iterable[int | str] = (),
        broken: Constraint | str | None = None,
        reason: str = "",
    ) -> None:
        """Answer `question`, or else the next one. None is "don't know".

        A negative answer may list `blamed` variables, such as "grid[0,1]", name the `broken`
        constraint, or give a `reason` in free text.
        """
        if (question := question or self.question()) is None:
            raise InputError("there is no question to answer: the interview has finished.")
        if question in self.inquiry.verdicts:
            raise InputError("that question has an answer already. Revise it to change it.")
        self.record_answer(
            build_answer(self.problem.vocabulary, question, verdict, blamed, broken, reason)
        )

    def record_answer(self, answer: Answer) -> None:
        """Take an answer that has been checked, as those of an `Oracle` are."""
        if answer.reason:
            answer = self._sentences.attach_readings(answer, self.answers)
        with self._restart_on_failure():
            runner = self._runner
            self.journal.add_answer(answer)
            runner.record_answer(answer)
            if answer.question.purpose == READING and answer.verdict:
                runner.restart_method()  # The rule may explain what the method is working on.

    def interpret(
        self, text: str, *, rejected: Example | NestedAssignment | None = None
    ) -> Interpretation:
        """Return the readings of a sentence, with the examples and answers that contradict each."""
        return self._sentences.interpret_text(text, self.answers, rejected)

    def add_rule(self, reading: Reading) -> None:
        """Record a yes to each rule of a `reading` that the user has confirmed."""
        for query in map(self._sentences.build_query, reading.specs):
            index = next((k for k, a in enumerate(self.answers) if a.question == query), None)
            if index is None:
                self.record_answer(Answer(query, True))
            elif not self.answers[index].verdict:
                self.revise(index, True)

    def undo(self) -> Answer | None:
        """Remove and return the last answer, if there is one. Its query is asked next."""
        if not self.journal.answers:
            return None
        self._cached_runner = None
        return self.journal.undo_answer()

    def revise(
        self, position: int, verdict: bool | None, *, blamed: Iterable[int | str] = ()
    ) -> None:
        """Change `answers[position]`. Inferences are recomputed, and later answers are kept."""
        answers = self.answers
        if not 0 <= position < len(answers):
            raise InputError(f"there is no answer {position}: there are {len(answers)}, from 0.")
        question = answers[position].question
        revised = build_answer(self.problem.vocabulary, question, verdict, blamed)
        self._cached_runner = None
        if (journal_index := position - (len(answers) - self.asked)) >= 0:
            self.journal.revise_answer(journal_index, revised)
        else:
            self.journal.add_answer(revised)

    def model(self) -> Model:
        """Return the best model for the answers so far. Its status states its guarantee."""
        self.question()
        with self._restart_on_failure():
            model = build_model(self.inquiry, self._runner.has_ended)
        return replace(model, history=self._warm_start.history)

    def close(self) -> None:
        """Release the journal, so that another run may use it."""
        self.journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _runner(self) -> MethodRunner:
        if self._cached_runner is None:
            inquiry = Inquiry(self.problem, self.settings, self.answers, self._prior_knowledge)
            if undone := self.journal.undone:
                while undone in inquiry.verdicts:  # It was asked more than once.
                    undone = replace(undone, repeat=undone.repeat + 1)
                inquiry.pending_queries.append(undone)
            self._cached_runner = MethodRunner(inquiry, self._method)
        return self._cached_runner

    @cached_property
    def _prior_knowledge(self) -> PriorKnowledge | None:
        is_confirmable = self.settings.ask_rules
        return self._warm_start.build_prior(() if is_confirmable else self._sentences.best_specs)

    def _list_unrevised_examples(self) -> list[Answer]:
        """Return the given examples, except those that have since been revised."""
        revised = {a.question for a in self.journal.answers if a.question.purpose == "given"}
        return [a for a in self._given if a.question not in revised] if revised else self._given

    @contextmanager
    def _restart_on_failure(self) -> Iterator[None]:
        """Discard the runner on an exception, as a failed generator would look finished."""
        try:
            yield
        except BaseException:
            self._cached_runner = None
            raise
