"""Decide which family of rules a clause belongs to, by its marker words."""

import re

from acquest.rules.bounds import Bounds
from acquest.text.roster.clause import Clause, Parses, create_parse
from acquest.text.roster.counts import (
    iter_cover_parses,
    iter_total_parses,
    iter_weekend_parses,
    parse_availability,
    parse_contract_hours,
    parse_count,
    parse_run,
)
from acquest.text.roster.layout import SATURDAY, SUNDAY
from acquest.text.roster.sequences import (
    CONNECTIVES,
    parse_conditional,
    parse_rotation,
    parse_sequence,
)
from acquest.text.roster.statement import Indexes, RosterFeature, RosterStatement, TimeSpan
from acquest.text.tokens import Phrase

_JOINT_MARKERS = "together same with both apart different pair"
_AT_LEAST_ONE = Bounds(1, None)


def parse_clause(clause: Clause) -> Parses:
    phrase = clause.phrase
    day_sets = set(phrase.list_values("DAYS"))
    if _is_split_weekend(clause, day_sets):
        yield create_parse(
            0, RosterStatement(RosterFeature.WHOLE_WEEKEND, clause.layout.work, staff=clause.staff)
        )
    elif len(day_sets) == 2:
        yield from parse_conditional(clause, "DAYS")
    elif len(clause.staff_mentions) == 2 and _is_supervision(clause):
        yield from _parse_supervision(clause)
    elif len(clause.staff_mentions) == 2 and phrase.has_kind("if unless"):
        yield from parse_conditional(clause, "STAFF")
    elif phrase.has_kind("unless except"):
        return
    elif phrase.has_kind("forward") and not clause.shift_mentions:
        yield from parse_rotation(clause)
    elif _is_sequence(clause):
        yield from parse_sequence(clause)
    elif clause.is_negated and _is_all_weekends(phrase):
        count = len(clause.layout.select_days(SATURDAY) - {clause.layout.day_axis.size - 1})
        yield create_parse(
            0,
            RosterStatement(
                RosterFeature.WEEKENDS, clause.shifts, Bounds(None, count - 1), clause.staff
            ),
        )
    elif _is_whole_weekend(clause):
        yield from _parse_whole_weekend(clause)
    elif _is_joint(clause):
        yield from _parse_joint(clause)
    elif not clause.is_simple:
        return
    elif clause.numbers:
        yield from parse_count(clause)
    else:
        yield from _parse_implicit_count(clause)


def _is_split_weekend(clause: Clause, day_sets: set[Indexes]) -> bool:
    """Such as "never just the Saturday", or the complaint "Saturday but not Sunday"."""
    phrase, halves = clause.phrase, {clause.layout.select_days(d) for d in (SATURDAY, SUNDAY)}
    if not day_sets or not day_sets <= halves or phrase.has_kind("if") or clause.numbers:
        return False
    is_one_sided = len(day_sets) == 2 and (
        phrase.has_kind("not without") or bool(clause.shift_mentions)
    )
    if clause.is_inverted:
        return phrase.has_kind("only single") or is_one_sided
    return clause.is_negated and phrase.has_kind("only single split")


def _is_supervision(clause: Clause) -> bool:
    """Whether the second mention of staff must be present whenever the first is."""
    if (
        clause.numbers.has_kind("NUM")
        or len(clause.shift_mentions) > 1
        or clause.shifts <= clause.layout.rest
    ):
        return False
    pattern = (
        "not .* STAFF .* [without unless] .* STAFF | STAFF .* not .* [without unless] .* STAFF"
    )
    if clause.phrase.has_kind("not"):
        return (
            bool(clause.phrase.find_pattern(pattern))
            and len(clause.phrase.select_kinds("not")) == 1
        )
    is_class = not clause.staff_mentions[1].is_named
    return is_class and bool(
        clause.phrase.find_pattern("STAFF .* [with need must if] .* [a AMOUNT] STAFF")
    )


def _parse_supervision(clause: Clause) -> Parses:
    if any(amount.to_bounds() != _AT_LEAST_ONE for amount in clause.phrase.list_values("AMOUNT")):
        return
    staff, partners = (mention.members for mention in clause.staff_mentions)
    shift_sets = [frozenset([shift]) for shift in sorted(clause.shifts)]
    for cost, sets in ((0, shift_sets), (0.8, [clause.shifts])):
        statements = (
            RosterStatement(
                RosterFeature.SUPERVISION,
                s,
                staff=staff - partners,
                days=clause.days,
                partners=partners,
            )
            for s in sets
        )
        yield create_parse(cost, *statements)


def _is_sequence(clause: Clause) -> bool:
    phrase = clause.phrase
    if phrase.has_kind(f"{CONNECTIVES} between"):
        return True
    if phrase.has_kind("inrow") and len(clause.shift_mentions) > 1 and not clause.numbers:
        return True
    return (
        bool(phrase.find_pattern("SHIFT comma? [then to minus]? [a work on]* SHIFT"))
        and not phrase.has_kind("AMOUNT")
        and (clause.is_negated or phrase.has_kind("then"))
    )


def _is_all_weekends(phrase: Phrase) -> bool:
    """ "Nobody works every weekend" allows all but one. "Nobody works any weekend" allows none."""
    return re.search(
        r"\b(both|every|all) weekend", phrase.format_text().casefold()
    ) is not None and not phrase.has_kind("NUM AMOUNT")


def _is_whole_weekend(clause: Clause) -> bool:
    phrase = clause.phrase
    if clause.days != clause.weekend_days or (
        len(clause.staff or "") == 2
        and phrase.has_kind("both together same")
        and not phrase.has_kind("day")
    ):
        return False
    if clause.numbers:
        return bool(phrase.find_pattern("not .* only NUM (?: day | of) | NUM day .* both"))
    is_free = clause.shifts <= clause.layout.rest and phrase.find_pattern("[a each] whole? weekend")
    return phrase.has_kind("whole split both together pair single block same") and not is_free


def _parse_whole_weekend(clause: Clause) -> Parses:
    phrase, layout = clause.phrase, clause.layout
    shifts = layout.work if clause.shifts <= layout.rest else clause.shifts
    whole = RosterStatement(RosterFeature.WHOLE_WEEKEND, shifts, staff=clause.staff)
    has_alternative = phrase.has_kind("or at_all")
    if (
        clause.is_negated
        and phrase.has_kind("both whole")
        and not has_alternative
        and not phrase.has_kind("split only")
    ):
        weekdays = SATURDAY, SUNDAY
        yield create_parse(
            0,
            RosterStatement(
                RosterFeature.SEQUENCE,
                staff=clause.staff,
                steps=(clause.shifts,) * 2,
                weekdays=weekdays,
            ),
        )
    elif phrase.find_pattern("same shift"):
        each_shift = (frozenset([shift]) for shift in sorted(layout.work))
        yield create_parse(
            0, *(RosterStatement(whole.feature, s, staff=clause.staff) for s in each_shift)
        )
    elif clause.is_negated or has_alternative or not phrase.has_kind("split single"):
        yield create_parse(0, whole)


def _is_joint(clause: Clause) -> bool:
    phrase = clause.phrase
    if clause.numbers or not clause.staff_mentions or phrase.has_kind("inrow without"):
        return False
    has_several = len(clause.staff_mentions) == 2 or len(clause.staff or ()) > 1
    is_all = clause.is_negated and phrase.find_pattern("not .* each [STAFF SHIFT work on]")
    is_needed = phrase.find_pattern("with a STAFF") and len(clause.staff_mentions) == 1
    return has_several and bool(phrase.has_kind(_JOINT_MARKERS) or is_all) and not is_needed


def _parse_joint(clause: Clause) -> Parses:
    """Parse a clause on several employees at once: never together, or always together."""
    phrase, mentions = clause.phrase, clause.staff_mentions
    if len(mentions) > 2 or len(clause.shift_mentions) > 1:
        return
    staff = frozenset().union(*(mention.members for mention in mentions))
    is_apart = clause.is_negated != phrase.has_kind("apart different")
    limit = len(staff) - 1 if phrase.find_pattern("not .* each [STAFF SHIFT work on]") else 1
    if not is_apart and (phrase.has_kind("may") and not phrase.has_kind("only")):
        return
    for parse in iter_cover_parses(clause, Bounds(None, limit), staff, 0):
        covers = parse.statements
        if len(mentions) == 2 and len(staff) > 2:
            first, second = (mention.members for mention in mentions)
            clashes = (
                RosterStatement(
                    RosterFeature.CLASH,
                    staff=first,
                    days=c.days,
                    steps=(c.shifts,) * 2,
                    partners=second,
                )
                for c in covers
            )
            yield from [create_parse(parse.cost, *clashes)] * is_apart
        elif is_apart:
            yield parse
        else:
            joints = (
                RosterStatement(RosterFeature.JOINT, c.shifts, staff=staff, days=c.days)
                for c in covers
            )
            yield create_parse(parse.cost, *joints)


def _parse_implicit_count(clause: Clause) -> Parses:
    """Parse a clause whose number lies in a word such as "someone", "alone" or "lone"."""
    phrase, (span, _) = clause.phrase, clause.span
    is_named = any(staff.is_named for staff in clause.staff_mentions)
    is_positive = not clause.is_negated and not phrase.has_kind("only may")
    if phrase.has_kind("contract") and phrase.has_kind("hour"):
        yield from parse_contract_hours(clause)
    elif phrase.has_kind("hour minute different"):
        return
    elif phrase.has_kind("double"):
        yield from iter_total_parses(clause, Bounds(None, 1), 0) if clause.is_negated else ()
    elif phrase.has_kind("weekend") and phrase.has_kind("alternate inrow"):
        if clause.is_negated != phrase.has_kind("alternate"):
            is_free = clause.shifts <= clause.layout.rest and phrase.has_kind("inrow")
            bounds = Bounds(1, 2) if is_free else Bounds(None, 1)
            yield create_parse(
                0,
                RosterStatement(
                    RosterFeature.WEEKENDS,
                    clause.layout.work,
                    bounds,
                    clause.staff,
                    None,
                    TimeSpan.WINDOW,
                    2,
                ),
            )
    elif phrase.has_kind("alone") and phrase.has_kind("someone people everyone work STAFF"):
        if clause.is_negated and clause.staff is None:
            yield from iter_cover_parses(clause, Bounds(2, None), None, 0)
    elif phrase.has_kind("single alone inrow block pair together"):
        if clause.shift_mentions or phrase.has_kind("shift day work"):
            yield from parse_run(clause)
    elif (
        is_positive
        and phrase.find_pattern("a whole? [weekend] SHIFT | a SHIFT weekend")
        and not phrase.has_kind("need")
    ):
        yield from iter_weekend_parses(clause, _AT_LEAST_ONE, 0)
    elif (
        is_positive
        and phrase.find_pattern("a [SHIFT shift]")
        and (span not in (None, TimeSpan.DAY) or phrase.has_kind("everyone"))
        and clause.days is None
    ):
        yield from iter_total_parses(clause, _AT_LEAST_ONE, 0)
    elif is_positive and _is_cover_needed(clause, is_named):
        yield from iter_cover_parses(clause, _AT_LEAST_ONE, clause.staff, 0)
    else:
        yield from parse_availability(clause)


def _is_cover_needed(clause: Clause, is_named: bool) -> bool:
    phrase = clause.phrase
    if is_named:
        return len(clause.staff or ()) > 1 and " or " in phrase.select_kinds("STAFF").format_text()
    if clause.staff is None:
        has_target = clause.shift_mentions or phrase.has_kind("shift work") or clause.days
        return bool(has_target) and bool(phrase.find_pattern("someone | a people | need | without"))
    is_singular = not phrase.select_kinds("STAFF")[0].text.endswith(("s", "staff"))
    return (
        is_singular
        or bool(phrase.find_pattern("need | without | each [shift SHIFT] | SPAN"))
        or clause.is_inverted
    )
