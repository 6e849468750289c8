"""Read a sentence about any problem, as a condition on variables or as a feature of groups."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from acquest.errors import InputError
from acquest.problem.parsing import parse_constraint
from acquest.problem.problem import Problem
from acquest.rules.bounds import Bounds
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.partitions import Every, Span
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.all_different import AllDifferent
from acquest.rules.templates.count import Count
from acquest.text.drafts import ReadingDraft, combine_drafts
from acquest.text.general.elementwise import parse_elementwise
from acquest.text.general.features import BoundedFeature, FeatureParser
from acquest.text.general.ground_rules import build_ground_specs, parse_condition_text
from acquest.text.general.lexicon import build_general_lexicon
from acquest.text.general.logic import LogicParser
from acquest.text.general.references import expand_notation, reduce_references
from acquest.text.general.scopes import find_scope
from acquest.text.general.terms import reduce_terms
from acquest.text.tokens import Phrase, Token

type Memo = dict[Phrase, list[ReadingDraft]]

_MAX_TOKEN_COUNT = 60  # In one sentence. The number of ways to split it grows as its cube.
_UNKNOWN_WORD_COST, _RANK_COST, _DROPPED_CLAUSE_COST = 0.3, 0.6, 1.0
_NORMATIVE = "must not only requires requiredby excludes iff if unless"
_CONTENT = "TERM VALUE NUM NOUN INDEX"
# The end of a validator's message, as in "penalty must be l2, got l1".
_ACTUAL_VALUE = re.compile(r"[,.;(]\s*(but\s+)?(got|received|found)\b.*", re.IGNORECASE | re.DOTALL)


class GeneralGrammar:
    def __init__(self, problem: Problem) -> None:
        self.problem, self._vocabulary = problem, problem.vocabulary
        self.lexicon = build_general_lexicon(problem.vocabulary)

    def parse_expression(self, text: str) -> list[ReadingDraft]:
        """Return the rule of `text` if it is in expression syntax."""
        try:
            return [
                ReadingDraft(
                    0, (RuleSpec.from_constraint(parse_constraint(text, self._vocabulary)),)
                )
            ]
        except InputError:
            return []

    def parse_text(self, text: str, has_rejected: bool) -> list[ReadingDraft]:
        """With `has_rejected`, `text` may also describe the fault of a rejected example."""
        taggings = self.lexicon.list_taggings(
            expand_notation(_ACTUAL_VALUE.sub("", text), self._vocabulary)
        )
        return next(filter(None, (self._parse_tagging(p, has_rejected) for p in taggings)), [])

    def _parse_tagging(self, phrase: Phrase, has_rejected: bool) -> list[ReadingDraft]:
        phrase = phrase.replace_pattern(
            "^ not [comma stop minus]+ | ^ because | because [^stop]*", ""
        )
        phrase = (
            phrase.replace_pattern(
                "fails (?: [with a UNKNOWN]{0,3} fails)*", "not"
            )  # "throws an error"
            .replace_pattern(
                "(?<= VALUE) [NUM NUMERALS]",
                lambda m: Token("cell") if m[0].text in ("one", "ones") else None,
            )
            .replace_pattern("^ requires", "must")
            .replace_pattern("single", lambda m: Token("NUM", m[0].text, 1))
            .replace_pattern("(?<= must) (NOUN) by (?= NUM)", "1 atmost")  # "must end by 8"
            .drop_kinds("by")
        )
        phrase = reduce_references(phrase, self._vocabulary)
        if phrase.has_kind("question OUTSIDE"):
            return []
        parts: list[list[ReadingDraft]] = []
        while phrase:
            sentence, phrase = next(phrase.iter_splits("stop"), (phrase, Phrase()))
            if sentence.has_kind(_CONTENT) or not parts:
                drafts = self._parse_sentence(sentence, has_rejected, {})
                parts += [drafts] if drafts or sentence.has_kind(_CONTENT) else []
        return reduce(combine_drafts, parts) if parts else []

    def build_condition_draft(
        self, text: str, cost: float, is_complaint: bool = False
    ) -> ReadingDraft | None:
        condition = parse_condition_text(text, self._vocabulary)
        specs = () if condition is None else build_ground_specs(condition, self._vocabulary)
        return ReadingDraft(cost, specs, is_complaint) if specs else None

    def _parse_parts(
        self, left: Phrase, right: Phrase, has_rejected: bool, memo: Memo
    ) -> list[ReadingDraft]:
        """Both parts state rules, or one does and the other explains it."""
        for part in (left, right):
            if part not in memo:
                memo[part] = self._parse_sentence(part, has_rejected, memo)
        for part, other in ((left, right), (right, left)):
            is_restriction = other.find_pattern("[if unless except only] | ^ [with for on in]")
            is_parenthetical = not other.has_kind("TERM VALUE NUM INDEX not") or (
                other.has_kind("UNKNOWN") and not other.has_kind("TERM VALUE")
            )
            if (
                memo[part]
                and not memo[other]
                and is_parenthetical
                and not is_restriction
                and not other.has_kind("NOUN" if len(other) < 3 else "")
            ):
                return [
                    draft._replace(cost=draft.cost + _DROPPED_CLAUSE_COST) for draft in memo[part]
                ]
        return combine_drafts(memo[left], memo[right])

    def _parse_sentence(self, phrase: Phrase, has_rejected: bool, memo: Memo) -> list[ReadingDraft]:
        if len(phrase) > _MAX_TOKEN_COUNT:
            return []
        drafts = list(self._parse_conditions(phrase, has_rejected))
        if not drafts and not phrase.has_kind("TERM"):
            drafts = list(parse_elementwise(phrase, self._vocabulary))
            drafts = drafts or list(self._parse_groups(phrase, has_rejected))
            if phrase.find_pattern("[NUM AMOUNT] same? [VALUE NUMERALS] cell? inline"):
                # "No three white cells in a row" may be about runs, in rows and in columns.
                runs = self._parse_groups(phrase.replace_pattern("inline", "inrow"), has_rejected)
                is_run = not phrase.has_kind("each") and phrase.list_values("NUM") != [2]
                drafts += [d._replace(cost=d.cost + (-0.1 if is_run else 0.5)) for d in runs]
        for left, right in phrase.iter_splits("comma? and | comma | minus") if not drafts else ():
            if drafts := self._parse_parts(left, right, has_rejected, memo):
                return drafts
        cost = _UNKNOWN_WORD_COST * len(phrase.select_kinds("UNKNOWN"))
        return [draft._replace(cost=draft.cost + cost) for draft in drafts]

    def _parse_conditions(self, phrase: Phrase, has_rejected: bool) -> Iterator[ReadingDraft]:
        """Without a word such as "must", a clause is a rule only if every word is understood."""
        terms = phrase.list_values("TERM")
        is_elementwise = len(terms) > 1 and all(
            self._vocabulary.get_array(t.variable).axes for t in terms
        )
        is_stated = bool(
            phrase.has_kind(_NORMATIVE)
            or is_elementwise
            or not phrase.has_kind("UNKNOWN")
            or phrase.find_pattern("TERM .* NUM")
        )
        if phrase.has_kind("INDEX") or (
            phrase.has_kind("may") and not phrase.has_kind(f"{_NORMATIVE} NUM atmost atleast or")
        ):
            return
        is_stated = is_stated and (not phrase.has_kind("past") or phrase.has_kind("must if not"))
        for rank, text in enumerate(
            LogicParser(self._vocabulary).parse_statement(reduce_terms(phrase))
        ):
            drafts = [self.build_condition_draft(text, _RANK_COST * rank)] if is_stated else []
            if has_rejected and not phrase.has_kind("must only requires if unless"):
                drafts.append(self.build_condition_draft(f"not ({text})", _RANK_COST * rank, True))
            yield from filter(None, drafts)

    def _parse_groups(self, phrase: Phrase, has_rejected: bool) -> Iterator[ReadingDraft]:
        scope = find_scope(phrase, self._vocabulary)
        if scope is None or scope.rest.has_kind("INDEX if unless except ORDINAL"):
            return
        if len(phrase.select_kinds("UNKNOWN")) > len(phrase) / 2 or not (
            scope.is_stated or phrase.has_kind("NOUN cell each not VALUE NUMERALS adjacent")
        ):
            return
        selectors = scope.selectors
        axes = self._vocabulary.arrays[selectors[0].arrays[0]].axes
        lines = [replace(selectors[0], partitions=(Every(axis.name),)) for axis in axes]
        is_sequential = scope.rest.has_kind("adjacent inrow previous next increasing decreasing")
        if len(axes) == 2 and not scope.is_stated and is_sequential:
            selectors = lines
        count = "[atmost atleast exactly]? NUM [VALUE NUMERALS] cell?"
        if match := scope.rest.match_pattern(f"(.* {count}) and ({count})"):  # "two 0s and two 1s"
            parts = [list(self._build_drafts(part, selectors, False)) for part in match[1:]]
            yield from combine_drafts(*parts)
            return
        yield from self._build_drafts(scope.rest, selectors, False)
        if has_rejected and not scope.rest.has_kind("must not"):
            for draft in self._build_drafts(Phrase((Token("not"), *scope.rest)), selectors, True):
                yield draft
                yield ReadingDraft(
                    draft.cost - 0.1, tuple(map(_generalise_spec, draft.specs)), True
                )

    def _build_drafts(
        self, phrase: Phrase, selectors: list[AxisSelector], is_complaint: bool
    ) -> Iterator[ReadingDraft]:
        for features in zip(*(self._list_features(phrase, selector) for selector in selectors)):
            specs = tuple(
                RuleSpec(selector, template, feature.bounds)
                for selector, feature in zip(selectors, features)
                for template in feature.templates
            )
            yield ReadingDraft(features[0].cost, specs, is_complaint)

    def _list_features(self, phrase: Phrase, selector: AxisSelector) -> list[BoundedFeature]:
        group = max(selector.list_groups(self._vocabulary), key=len, default=())
        return list(FeatureParser(phrase, group, self.problem).parse_features()) if group else []


def _generalise_spec(spec: RuleSpec) -> RuleSpec:
    """From "two 3s in row 1", guess that no value repeats in any row."""
    selector = spec.selector
    assert isinstance(selector, AxisSelector)
    partitions = tuple(
        Every(p.axis) if isinstance(p, Span) and p.stop == p.start + 1 else p
        for p in selector.partitions
    )
    selector = replace(selector, partitions=partitions)
    if isinstance(spec.template, Count) and spec.bounds == Bounds(None, 1):
        return RuleSpec(selector, AllDifferent())
    return replace(spec, selector=selector)
