"""Read a sentence about a roster: reduce its mentions, split it into clauses, and parse each."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, reduce

from acquest.problem.calendar import find_day_axis
from acquest.problem.examples import Example
from acquest.problem.variables import Vocabulary
from acquest.rules.templates.count import Count
from acquest.text.amounts import bind_detached_limit, create_amount_token, reduce_amounts
from acquest.text.drafts import ReadingDraft, combine_drafts, merge_bounds
from acquest.text.roster.clause import Clause, Parse
from acquest.text.roster.clauses import parse_clause
from acquest.text.roster.coverage import is_normative, is_parenthetical, is_remark, is_understood
from acquest.text.roster.days import reduce_days, reduce_spans
from acquest.text.roster.grid_layout import GridLayout
from acquest.text.roster.idioms import rewrite_idioms
from acquest.text.roster.layout import RosterLayout
from acquest.text.roster.lexicon import Staff, build_roster_lexicon
from acquest.text.roster.mentions import reduce_shifts, reduce_staff
from acquest.text.roster.seat_layout import SeatLayout
from acquest.text.roster.statement import RosterFeature, RosterStatement
from acquest.text.tokens import Phrase, Token

_SEPARATOR = "[comma stop minus open close]* (?: and | [comma stop minus open close])"
_SLOTS = ("STAFF", "NUM AMOUNT", "SHIFT", "DAYS weekend", "SPAN")
_SLOT_FILLERS = "on in for of a each people shift day only must may need work exactly"
_UNKNOWN_WORD_COST, _SPLIT_COST, _GENERALISATION_COST = 0.3, 0.2, 0.4
_DROPPED_CLAUSE_COST = 1.5
_MAX_CLAUSE_COUNT = 8

_NUMBERED_SHIFT_LIST = re.compile(r"(?i)\bshifts? (\d+(?:(?:,| or| and) \d+)*)\b")


def find_roster_layout(vocabulary: Vocabulary) -> RosterLayout | None:
    for array in vocabulary.arrays.values():
        if not (day_axis := find_day_axis(array)) or not 2 <= len(array.axes) <= 3:
            continue
        others = [axis for axis in array.axes if axis != day_axis]
        shift_axis = next((axis for axis in others if "shift" in axis.name.casefold()), None)
        if shift_axis and len(array.values) > 2:
            return SeatLayout(vocabulary, array, day_axis, shift_axis)
        if len(others) == 1 and (array.is_categorical or array.blank_value is not None):
            return GridLayout(vocabulary, array, day_axis)
    return None


class RosterGrammar:
    def __init__(self, layout: RosterLayout) -> None:
        self.layout, self.lexicon = layout, build_roster_lexicon(layout)

    def parse_text(self, text: str, rejected: Example | None) -> list[ReadingDraft]:
        """`text` may also describe the fault of `rejected`, and call its one employee "she"."""
        text = _NUMBERED_SHIFT_LIST.sub(self._expand_shift_list, text)
        results = (self._parse_tagging(p, rejected) for p in self.lexicon.list_taggings(text))
        return next(filter(None, results), [])

    def _expand_shift_list(self, match: re.Match[str]) -> str:
        """Turn "shift 1 or 2" into "the shift 1 or the shift 2", if the numbers are shift codes.

        The article keeps "on shift 1" from matching the keyword "on shift".
        """
        if set(re.findall(r"\d+", match[1])) <= set(self.layout.shift_names.values()):
            return re.sub(r"\d+", r"the shift \g<0>", match[1])
        return match[0]

    def _parse_tagging(self, phrase: Phrase, rejected: Example | None) -> list[ReadingDraft]:
        plain, has_rejected = phrase.drop_kinds("pronoun"), rejected is not None
        if plain == phrase or phrase.has_kind("STAFF people someone everyone"):
            return self._parse_phrase(plain, has_rejected)
        # A limit on "her" is probably for everyone, and a ban for her alone.
        drafts = [d for d in self._parse_phrase(plain, has_rejected) if not _is_ban(d)]
        if rejected and (employee := self.layout.find_sole_employee(rejected)) is not None:
            token = Token("STAFF", "", Staff(frozenset([employee])))
            named = self._parse_phrase(phrase.replace_pattern("pronoun", lambda _: token), True)
            drafts += [d._replace(cost=d.cost + _GENERALISATION_COST) for d in named]
        return drafts

    def _parse_phrase(self, phrase: Phrase, has_rejected: bool) -> list[ReadingDraft]:
        if (
            phrase.has_kind("question")
            or len(phrase.select_kinds("comma stop and")) > 3 * _MAX_CLAUSE_COUNT
        ):
            return []

        @cache
        def parse_clauses(rest: Phrase, previous: Phrase, depth: int) -> list[ReadingDraft]:
            drafts = self._parse_segment(rest, previous, has_rejected)
            if (drafts and not rest.has_kind("stop UNKNOWN")) or depth == _MAX_CLAUSE_COUNT:
                return drafts
            split_drafts: list[ReadingDraft] = []
            for left, right in rest.iter_splits(_SEPARATOR):
                if left and right and (heads := self._parse_segment(left, previous, has_rejected)):
                    is_rule = bool(heads[0].specs)
                    context = (
                        _complete_ellipsis(left, previous)
                        if is_rule
                        else previous or left.select_kinds("STAFF")
                    )
                    split_drafts += combine_drafts(heads, parse_clauses(right, context, depth + 1))
            split_drafts = [d._replace(cost=d.cost + _SPLIT_COST) for d in split_drafts]
            is_one_sentence = not rest.has_kind("stop") or not any(d.specs for d in split_drafts)
            return [*split_drafts, *drafts] if is_one_sentence else split_drafts

        return [d for d in parse_clauses(self._reduce_phrase(phrase), Phrase(), 0) if d.specs]

    def build_draft(self, parse: Parse) -> ReadingDraft | None:
        """Return None if a statement of `parse` is empty, or no template expresses it."""
        if not all(map(_is_meaningful, parse.statements)):
            return None
        parts = list(map(self.layout.build_specs, parse.statements))
        specs = merge_bounds(itertools.chain(*parts))
        return ReadingDraft(parse.cost, specs, parse.is_complaint) if parts and all(parts) else None

    def _reduce_phrase(self, phrase: Phrase) -> Phrase:
        layout = self.layout
        phrase = rewrite_idioms(phrase, len(layout.all_staff))
        phrase = reduce_spans(reduce_days(phrase, layout), layout)
        return reduce_amounts(reduce_shifts(reduce_staff(phrase, layout), layout))

    def _parse_segment(
        self, phrase: Phrase, previous: Phrase, has_rejected: bool
    ) -> list[ReadingDraft]:
        """A remark gives one draft with no rule."""
        if is_remark(phrase, previous):
            return [ReadingDraft(_SPLIT_COST, ())]
        if classes := phrase.list_values("CLASSES"):  # "one from each team"
            tokens = (Token("STAFF", "", Staff(members, is_named=False)) for members in classes[0])
            variants = (
                Phrase(token if t.kind == "CLASSES" else t for t in phrase) for token in tokens
            )
            return reduce(
                combine_drafts, (self._parse_segment(v, previous, has_rejected) for v in variants)
            )
        if named := previous.list_values("STAFF"):
            others = Token(
                "STAFF", "others", Staff(self.layout.all_staff - named[0].members, False)
            )
            phrase = phrase.replace_pattern("others", lambda _: others)
        phrase = bind_detached_limit(_complete_ellipsis(phrase, previous))
        drafts = []
        if is_understood(phrase):
            cost = _UNKNOWN_WORD_COST * len(phrase.select_kinds("UNKNOWN prefer"))
            built = filter(None, map(self.build_draft, self._iter_parses(phrase, has_rejected)))
            drafts = [draft._replace(cost=draft.cost + cost) for draft in built]
        is_dropped = not drafts and is_parenthetical(phrase) and not phrase.find_pattern(_SEPARATOR)
        return [ReadingDraft(_DROPPED_CLAUSE_COST, ())] if is_dropped else drafts

    def _iter_parses(self, phrase: Phrase, has_rejected: bool) -> Iterator[Parse]:
        is_vague = phrase.has_kind("toomany toofew")
        parses: list[Parse] = []
        if not is_vague and is_normative(phrase):
            parses += parse_clause(Clause(phrase, self.layout))
        if has_rejected and (is_vague or not phrase.has_kind("must need atmost atleast")):
            complaints = parse_clause(Clause(phrase, self.layout, is_inverted=not is_vague))
            if not phrase.has_kind("not"):  # It more probably describes the fault than a rule.
                parses = [parse._replace(cost=parse.cost + 1) for parse in parses]
            for parse in complaints:
                parses += _generalise_complaint(parse._replace(is_complaint=True), phrase)
        for parse in parses:
            yield parse
            layout = self.layout
            if layout.days_off != layout.rest and any(
                s.shifts == layout.rest for s in parse.statements
            ):
                statements = (
                    replace(s, shifts=layout.days_off) if s.shifts == layout.rest else s
                    for s in parse.statements
                )
                yield parse._replace(cost=parse.cost + 0.5, statements=tuple(statements))


def _is_ban(draft: ReadingDraft) -> bool:
    return any(isinstance(spec.template, Count) and spec.bounds.high == 0 for spec in draft.specs)


def _generalise_complaint(parse: Parse, phrase: Phrase) -> Iterator[Parse]:
    """A complaint names who or when to locate the fault. The rule probably holds for all."""
    yield parse._replace(cost=parse.cost + _GENERALISATION_COST)
    if any(s.feature is RosterFeature.TOTAL and s.bounds.high == 0 for s in parse.statements):
        banned = (
            replace(s, days=None)
            for s in parse.statements
            if s.staff and s.days and phrase.has_kind("SHIFT")
        )
        yield parse._replace(cost=parse.cost + 2 * _GENERALISATION_COST, statements=tuple(banned))
        return
    is_named = any(
        staff.is_named and len(staff.members) == 1 for staff in phrase.list_values("STAFF")
    )
    general = (
        replace(s, days=None, staff=None if is_named and len(s.staff or ()) == 1 else s.staff)
        for s in parse.statements
    )
    yield parse._replace(statements=tuple(general))


def _is_meaningful(statement: RosterStatement) -> bool:
    sets = (statement.staff, statement.days, *(statement.steps or [statement.shifts]))
    return all(members is None or members for members in sets)


def _complete_ellipsis(phrase: Phrase, previous: Phrase) -> Phrase:
    """Fill in what `phrase` leaves out from the clause before: "... and two on nights"."""
    if not previous:
        return phrase
    slots = phrase.drop_kinds(_SLOT_FILLERS)
    if slots.match_pattern("NUM not | not NUM"):  # "Three in a row is fine, but four is not."
        return previous.drop_kinds("may not").replace_pattern("[NUM AMOUNT]", lambda _: slots)
    if (
        slots.drop_kinds(" ".join(_SLOTS))
        or (phrase.has_kind("must may need work") and phrase.has_kind("SHIFT"))
        or not phrase.has_kind("NUM AMOUNT")
    ):
        has_subject = phrase.has_kind("STAFF everyone someone people")
        return phrase if has_subject else Phrase((*previous.select_kinds("STAFF")[:1], *phrase))
    tokens = list(previous)
    for kinds in _SLOTS:
        indexes = [k for k, token in enumerate(tokens) if token.kind in kinds.split()]
        for token in slots.select_kinds(kinds)[:1]:
            if not indexes:
                tokens += [Token("on"), token] if kinds == "DAYS weekend" else [token]
                continue
            old = tokens[indexes[0]]
            if (token.kind, old.kind) == ("NUM", "AMOUNT") and len(old.value.comparisons) == 1:
                token = create_amount_token(old.value.comparisons[0][0], token)
            is_adverb = kinds == "DAYS weekend"  # After a number it would be what is counted.
            tokens[indexes[0] : indexes[0] + 1] = [Token("on"), token] if is_adverb else [token]
    return Phrase(tokens)
