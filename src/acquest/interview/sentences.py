"""The sentences of an interview: rules given at the start, and reasons given with a no."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from acquest.errors import InputError, error_context
from acquest.interview.warm_start import Assignments, WarmStart
from acquest.methods.purposes import READING
from acquest.problem.examples import Example, NestedAssignment
from acquest.problem.problem import Problem
from acquest.rules.spec import RuleSpec
from acquest.version_space.queries import Answer, Ask, AskRule, Query
lazy from acquest.text.endpoint import EndpointError, LanguageModel
lazy from acquest.text.evidence import Evidence, format_contradictions
lazy from acquest.text.interpreter import Interpretation, Interpreter

type Readings = Sequence[tuple[RuleSpec, ...]]  # The meanings of one sentence, the best first.

MAX_ASKED_READINGS = 3


def interpret(
    problem: Problem,
    text: str,
    *,
    examples: Assignments = (),
    rejected: Example | NestedAssignment | None = None,
    language_model: LanguageModel | None = None,
) -> Interpretation:
    """Return the rules that the sentence `text` may state, the most probable first.

    Readings are preferred if `examples` satisfy them, and if the assignment `rejected` does not.
    """
    if not isinstance(problem, Problem):
        raise InputError("the first argument is not a problem. Give a Problem, and then the text.")
    evidence = Evidence(problem, (), examples)
    return Interpreter(problem, language_model).interpret_text(text, evidence, rejected)


class SentenceReader:
    """It holds no state of the interview: the next query follows from the answers alone."""

    def __init__(
        self,
        problem: Problem,
        warm_start: WarmStart,
        rules: Iterable[str],
        language_model: LanguageModel | None,
    ) -> None:
        self._problem, self._periods, self._language_model = (
            problem,
            warm_start.periods,
            language_model,
        )
        self._queries: dict[RuleSpec, AskRule] = {}
        self._initial_readings: list[Readings] = []
        for text in [rules] if isinstance(rules, str) else rules:
            evidence = Evidence(problem, warm_start.list_answers(), self._periods)
            with error_context("rule"):
                readings = self._interpreter.require_readings(text, evidence)
            self._initial_readings.append([r.specs for r in readings[:MAX_ASKED_READINGS]])

    @property
    def best_specs(self) -> list[RuleSpec]:
        """The best reading of each rule that was given at the start."""
        return [spec for readings in self._initial_readings for spec in readings[0]]

    def interpret_text(
        self, text: str, answers: Sequence[Answer], rejected: Example | NestedAssignment | None
    ) -> Interpretation:
        evidence = Evidence(self._problem, answers, self._periods)
        return self._interpreter.interpret_text(text, evidence, rejected)

    def attach_readings(self, answer: Answer, answers: Sequence[Answer]) -> Answer:
        """Return the negative `answer` with the readings of its reason."""
        rejected = answer.question.example if isinstance(answer.question, Ask) else None
        try:
            result = self.interpret_text(answer.reason, (*answers, answer), rejected)
        except EndpointError as error:  # The answer must be recorded all the same.
            warnings.warn(f"{error} The reason was read without it.", stacklevel=2)
            evidence = Evidence(self._problem, (*answers, answer), self._periods)
            result = Interpreter(self._problem).interpret_text(answer.reason, evidence, rejected)
        return replace(
            answer, readings=tuple(r.specs for r in result.readings[:MAX_ASKED_READINGS])
        )

    def select_query(self, answers: Sequence[Answer]) -> AskRule | None:
        """Return the next reading to confirm: of the latest reason, or else of a given rule."""
        sentences = [a.readings for a in reversed(answers) if a.readings] + self._initial_readings
        if not sentences:
            return None
        replies: dict[Query, Answer] = {
            a.question: a for a in answers if isinstance(a.question, AskRule)
        }
        queries = (self._find_open_query(readings, replies) for readings in sentences)
        if (query := next(filter(None, queries), None)) is None or query.spec is None:
            return None
        evidence = Evidence(self._problem, answers, self._periods)
        contradictions = evidence.find_contradictions([query.spec], query.constraints)
        return replace(query, contradictions=tuple(format_contradictions(contradictions)))

    def build_query(self, spec: RuleSpec) -> AskRule:
        if spec not in self._queries:
            vocabulary = self._problem.vocabulary
            constraints = spec.build_constraints(vocabulary)
            self._queries[spec] = AskRule(
                spec.format_text(vocabulary), constraints, READING, spec=spec
            )
        return self._queries[spec]

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self._problem, self._language_model)

    def _find_open_query(
        self, readings: Readings, replies: Mapping[Query, Answer]
    ) -> AskRule | None:
        """A plain no passes on to the next reading. Any other reply to all of one ends the list."""
        for specs in readings:
            queries = list(map(self.build_query, specs))
            negative_answers = [
                replies[q] for q in queries if q in replies and not replies[q].verdict
            ]
            if not negative_answers:
                return next((query for query in queries if query not in replies), None)
            if any(
                r.verdict is None
                or (r.readings and r.readings is not readings and r.question.purpose == READING)
                for r in negative_answers
            ):
                return None
        return None
