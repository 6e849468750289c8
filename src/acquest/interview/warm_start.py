"""What is at hand before any query: past examples or periods, and other instances."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from acquest.errors import InputError, error_context
from acquest.facade import Model
from acquest.interview.other_instances import Prior, build_source_instances, parse_prior
from acquest.methods.purposes import GIVEN
from acquest.problem.examples import Example, NestedAssignment, stack_assignments
from acquest.problem.periods import Period, build_timeline, extract_history
from acquest.problem.problem import Problem
from acquest.rules.rule import Certainty, Rule
from acquest.rules.spec import RuleSpec
from acquest.version_space.queries import Answer, Ask
lazy from acquest.methods.from_examples import build_model_from_examples
lazy from acquest.methods.hypotheses.prior_knowledge import PriorKnowledge
lazy from acquest.mining.rule_set import MinedRules
lazy from acquest.rules.transfer import generalise_rules

type Assignments = Iterable[Example | NestedAssignment | Period]


class WarmStart:
    """Periods have their own dates and staff, so they are evidence and not answers."""

    def __init__(
        self,
        problem: Problem,
        examples: Assignments,
        counterexamples: Assignments,
        prior: Prior,
        error_rate: float,
    ) -> None:
        self._problem, self._error_rate = problem, error_rate
        self.other_instances = parse_prior(prior)
        self.examples, self.periods = _convert_examples(problem, examples, "examples")
        self.counterexamples, periods = _convert_examples(
            problem, counterexamples, "counterexamples"
        )
        if periods or (self.periods and self.examples):
            raise InputError("examples: give either periods or plans of this problem, not both.")

    @cached_property
    def history(self) -> Period | None:
        return extract_history(self._problem, self.periods)

    def list_answers(self) -> list[Answer]:
        kinds = ((self.examples, True), (self.counterexamples, False))
        return [Answer(Ask(e, GIVEN), verdict) for examples, verdict in kinds for e in examples]

    def build_prior(self, suggested: Sequence[RuleSpec] = ()) -> PriorKnowledge | None:
        """Mine the examples, and propose other instances' rules and `suggested`, if any."""
        problem, mined = self._problem, None
        proposed = [Rule(spec, Certainty.LIKELY, problem.vocabulary) for spec in suggested]
        if self.periods:
            mined = MinedRules(problem, build_timeline(problem, self.periods))
        elif any(self.examples):
            rows = stack_assignments(self.examples, problem.vocabulary.size)
            mined = MinedRules(problem, rows, self._error_rate)
        if not self.other_instances:
            return PriorKnowledge(problem, mined, proposed) if mined or proposed else None
        sources = build_source_instances(self.other_instances, self._error_rate)
        rules, notes = generalise_rules(sources, problem.vocabulary)
        return PriorKnowledge(problem, mined, [*proposed, *rules], notes)

    def learn_without_queries(self, suggested: Sequence[RuleSpec] = ()) -> Model:
        if not (
            self.examples
            or self.periods
            or self.counterexamples
            or self.other_instances
            or self._problem.known
            or suggested
        ):
            raise InputError("there is nothing to learn from. Give examples, a model or an oracle.")
        prior = self.build_prior(suggested) or PriorKnowledge(self._problem)
        model = build_model_from_examples(
            prior, self.examples, self.counterexamples, self._error_rate
        )
        return replace(model, history=self.history)


def _convert_examples(
    problem: Problem, items: Assignments, name: str
) -> tuple[list[Example], Sequence[Period]]:
    if isinstance(items, Mapping | str):
        raise InputError(f"{name}: give a list of plans, even if there is only one.")
    examples, periods = [], []
    for index, item in enumerate(items):
        if isinstance(item, Period):
            periods.append(item)
            continue
        with error_context(f"{name}[{index}]"):
            example = (
                item if isinstance(item, Example) else Example.from_nested(item, problem.vocabulary)
            )
            if not example and name == "counterexamples":
                raise InputError("every cell is blank, so it breaks no rule. Remove it.")
        examples.append(example)
    return examples, periods
