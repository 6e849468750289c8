"""Turn a sentence into ranked readings: draft them, discard the empty ones, check the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from acquest.errors import InputError, error_context, quote_value
from acquest.problem.examples import Example, NestedAssignment, stack_assignments
from acquest.problem.expressions import Constraint
from acquest.problem.problem import Problem
from acquest.rules.bounds import LOWER
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.all_different import AllDifferent
from acquest.rules.wording import join_words
from acquest.text.drafts import ReadingDraft
from acquest.text.endpoint import LanguageModel
from acquest.text.evidence import Contradiction, Evidence, format_contradictions
from acquest.text.general.grammar import GeneralGrammar
from acquest.text.roster.grammar import RosterGrammar, find_roster_layout
from acquest.text.roster.seat_layout import SeatLayout
from acquest.text.schema import RuleSchema
from acquest.text.violations import find_violated_groups
from acquest.version_space.queries import MAX_REASON_LENGTH

MAX_READING_COUNT = 5
_MAX_CHECKED_DRAFTS = 40
_MAX_NAMED_WORDS = 5
_CONTRADICTION_COST = 2.0  # It outweighs a less natural reading, which costs about 1 more.
# A model's draft comes after a reading that accounts for every word, and before any other.
_LANGUAGE_MODEL_COST = 0.25


@dataclass(frozen=True)
class Reading:
    """One meaning of a sentence. It is a hypothesis until the user confirms `text`."""

    text: str
    specs: tuple[RuleSpec, ...] = field(repr=False)
    constraints: tuple[Constraint, ...] = field(repr=False)
    contradictions: tuple[Contradiction, ...] = ()
    explains_rejected: bool = False

    def list_contradiction_lines(self) -> list[str]:
        return format_contradictions(self.contradictions)


@dataclass(frozen=True)
class Interpretation:
    """`readings` has the best first. If it is empty, `message` says why."""

    readings: tuple[Reading, ...]
    message: str = ""


class Interpreter:
    """The grammars draft readings and, if it is given, so does `language_model`."""

    def __init__(self, problem: Problem, language_model: LanguageModel | None = None) -> None:
        self._problem, self._vocabulary = problem, problem.vocabulary
        self._language_model = language_model
        self._model_drafts: dict[
            str, list[ReadingDraft]
        ] = {}  # By sentence: each is sent only once.
        layout = find_roster_layout(problem.vocabulary)
        self._roster = RosterGrammar(layout) if layout else None

    def interpret_text(
        self,
        text: str,
        evidence: Evidence | None = None,
        rejected: Example | NestedAssignment | None = None,
    ) -> Interpretation:
        """Rank by agreement with `evidence`. If `rejected` violates some readings, keep those."""
        if not isinstance(text, str):
            raise InputError(f"the sentence is {quote_value(repr(text))}. Give a string.")
        if len(text) > MAX_REASON_LENGTH:
            raise InputError(
                f"the sentence has {len(text):,} characters, over the limit of "
                f"{MAX_REASON_LENGTH:,}. Give one rule at a time."
            )
        if rejected is not None and not isinstance(rejected, Example):
            with error_context("rejected"):
                rejected = Example.from_nested(rejected, self._vocabulary)
        drafts = self._list_drafts(text, rejected)
        scored = self._score_drafts(drafts, evidence or Evidence(self._problem), rejected)
        ranked = [reading for _, reading in sorted(scored, key=lambda entry: entry[0])]
        if ranked := [reading for reading in ranked if reading.explains_rejected] or ranked:
            return Interpretation(tuple(ranked[:MAX_READING_COUNT]))
        return Interpretation((), self._explain_failure(text, bool(drafts) and rejected is None))

    def require_readings(self, text: str, evidence: Evidence) -> tuple[Reading, ...]:
        """Return the readings of `text`. Raise `InputError` if it has none."""
        result = self.interpret_text(text, evidence)
        if not result.readings:
            raise InputError(f"{quote_value(text, 200)}: {result.message}")
        return result.readings

    @cached_property
    def _general(self) -> GeneralGrammar:
        return GeneralGrammar(self._problem)

    @cached_property
    def _schema(self) -> RuleSchema:
        return RuleSchema(self._general, self._roster)

    def _list_drafts(self, text: str, rejected: Example | None) -> list[ReadingDraft]:
        drafts = self._general.parse_expression(text)
        if drafts:
            return drafts
        if self._roster:
            drafts = self._roster.parse_text(text, rejected)
        is_grid = self._roster and not isinstance(self._roster.layout, SeatLayout)
        if not drafts and not (is_grid and len(self._vocabulary.arrays) == 1):
            drafts = self._general.parse_text(text, rejected is not None)
        if self._language_model and text not in self._model_drafts:
            reply = self._language_model.request_rules(text, self._schema.build_schema())
            self._model_drafts[text] = self._schema.decode_reply(reply, _LANGUAGE_MODEL_COST)
        drafts = [*drafts, *self._model_drafts.get(text, ())]
        return sorted(drafts, key=lambda draft: draft.cost)[:_MAX_CHECKED_DRAFTS]

    def _score_drafts(
        self, drafts: list[ReadingDraft], evidence: Evidence, rejected: Example | None
    ) -> Iterator[tuple[float, Reading]]:
        vocabulary, seen = self._vocabulary, set[frozenset[Constraint]]()
        rows = stack_assignments([] if rejected is None else [rejected], vocabulary.size)
        for draft in drafts:
            if not all(map(self._is_satisfiable, draft.specs)):
                continue
            parts = {s: c for s in draft.specs if (c := s.build_constraints(vocabulary))}
            constraints = tuple(dict.fromkeys(c for part in parts.values() for c in part))
            if not constraints or frozenset(constraints) in seen:
                continue
            is_violated = any(find_violated_groups(s, rows, vocabulary).any() for s in parts)
            if draft.is_complaint and not is_violated:
                continue
            seen.add(frozenset(constraints))
            contradictions = evidence.find_contradictions(list(parts), constraints)
            cost = draft.cost
            if contradictions:
                share = min(
                    1, sum(c.weight for c in contradictions) / max(1, evidence.source_count)
                )
                cost += _CONTRADICTION_COST * (0.25 + 0.75 * share)
            text = " ".join(spec.format_text(vocabulary) for spec in parts)
            yield cost, Reading(text, tuple(parts), constraints, tuple(contradictions), is_violated)

    def _is_satisfiable(self, spec: RuleSpec) -> bool:
        """Whether `spec` has groups, and its feature can reach its bounds on each."""
        groups, bounds = spec.selector.list_groups(self._vocabulary), spec.bounds
        if not groups or (
            bounds.low is not None and bounds.high is not None and bounds.low > bounds.high
        ):
            return False
        if spec.template == AllDifferent():
            domains = (
                {v for variable in g for v in self._vocabulary.domain(variable)} for g in groups
            )
            return all(len(group) <= len(values) for group, values in zip(groups, domains))
        low, high = spec.template.compute_range(min(groups, key=len), self._vocabulary)
        return all(b <= high if side == LOWER else b >= low for side, b in bounds.list_sides())

    def _explain_failure(self, text: str, has_drafts: bool) -> str:
        if has_drafts:
            return "As read, this holds for every plan or for none. Check its numbers."
        grammar = self._roster or self._general
        unknown = grammar.lexicon.list_taggings(text)[0].select_kinds("UNKNOWN")
        words = list(dict.fromkeys(quote_value(t.text, 30) for t in unknown))[:_MAX_NAMED_WORDS]
        detail = f" It does not know {join_words(words, 'or')}." if words else ""
        return (
            f"acquest finds no rule here that it can express.{detail} "
            "State one rule, with the problem's own names."
        )
