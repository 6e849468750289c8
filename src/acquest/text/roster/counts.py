"""Clauses that count: cover, totals, hours, weekends, runs, and who may work when."""

from dataclasses import replace

from acquest.rules.bounds import Bounds
from acquest.text.roster.clause import Clause, Parse, Parses, create_parse
from acquest.text.roster.statement import Indexes, RosterFeature, RosterStatement, TimeSpan

_NUMBER = "[NUM AMOUNT toomany toofew]"
_MODIFIERS = "[a of inrow UNKNOWN single whole same different must may]*"


def parse_count(clause: Clause) -> Parses:
    """Parse a clause with one number, by the noun that the number counts."""
    phrase, (span, _) = clause.phrase, clause.span
    unit = phrase.find_pattern(
        f"{_NUMBER} {_MODIFIERS} (SHIFT? [people STAFF] | work? [on in] | .)?"
    )
    noun = unit[1][-1].kind if unit and unit[1] else ""
    if phrase.find_pattern(f"{_NUMBER} weekend [shift day]"):
        noun = "shift"
    elif phrase.find_pattern(f"{_NUMBER} whole? SHIFT weekend"):
        noun = "weekend"
    is_named = any(staff.is_named for staff in clause.staff_mentions)
    is_per_person = bool(
        phrase.has_kind("everyone someone inrow")
        or span not in (None, TimeSpan.DAY)
        or phrase.find_pattern(f"each $ | {_NUMBER} .* each (?! [SHIFT shift DAYS weekend])")
        or phrase.find_pattern(
            f"[people STAFF] .* {_NUMBER} {_MODIFIERS} [SHIFT shift day times DAYS]"
        )
        or (is_named and noun != "STAFF")
    )
    if phrase.has_kind("hour minute"):
        yield from _parse_hours(clause)
    elif noun in ("people", "STAFF") or phrase.find_pattern(
        f"^ [a each]? SHIFT [must may]* need {_NUMBER} (?! .* inrow)"
    ):
        yield from _parse_cover(clause, 0)
    elif (
        noun == "weekend"
        or phrase.find_pattern("(?<= [NUM AMOUNT]) SPAN weekend")
        or (phrase.has_kind("weekend") and phrase.has_kind("inrow block"))
    ):
        yield from _parse_weekend_count(clause)
    elif phrase.has_kind("inrow block") or (phrase.has_kind("together") and clause.shift_mentions):
        yield from parse_run(clause)
    elif span is None and _is_implied_run(clause, noun):
        yield from parse_run(clause)
        yield from _parse_total(clause, 0.8)
    elif is_per_person:
        if phrase.has_kind("weekend") and not phrase.has_kind("SHIFT shift day"):
            yield from _parse_weekend_count(clause)
        yield from _parse_total(clause, 0.1)
    elif noun in ("SHIFT", "shift", "day", "times", "DAYS"):
        is_daily = span is TimeSpan.DAY or clause.days is not None or phrase.has_kind("need")
        is_cover = is_daily and noun == "SHIFT"
        yield from _parse_total(clause, 1 if is_cover else 0)
        if noun == "SHIFT":
            yield from _parse_cover(clause, 0 if is_cover else 1.2)
        if not is_daily and (clause.shift_mentions or phrase.has_kind("AMOUNT not")):
            yield from (parse._replace(cost=parse.cost + 1) for parse in parse_run(clause))
    elif clause.shift_mentions or phrase.has_kind("shift work need"):
        yield from _parse_cover(clause, 0)
        if noun not in ("on", "in"):
            yield from _parse_total(clause, 1)


def _is_implied_run(clause: Clause, noun: str) -> bool:
    """Such as "if you do nights, you do at least two" and "never just one night"."""
    if clause.phrase.find_pattern(f"if .* SHIFT .* {_NUMBER} day? (?: $ | comma)"):
        return True
    is_scarce = clause.is_negated and clause.phrase.find_pattern("only NUM") is not None
    return is_scarce and noun in ("SHIFT", "shift", "day") and clause.days is None


def _parse_cover(clause: Clause, cost: float) -> Parses:
    if clause.span[0] in (TimeSpan.WINDOW, TimeSpan.BLOCK) or clause.phrase.has_kind("inrow"):
        return
    if not (
        clause.shift_mentions or clause.phrase.has_kind("shift work need on SPAN DAYS weekend day")
    ):
        return
    is_minimum = clause.phrase.has_kind("need") or clause.staff is not None
    is_rest = clause.shifts <= clause.layout.rest
    defaults = "<= == >=" if is_rest else ">= == <=" if is_minimum else "== >= <="
    for extra_cost, bounds in clause.list_bounds(defaults):
        yield from iter_cover_parses(clause, bounds, clause.staff, cost + extra_cost)


def iter_cover_parses(clause: Clause, bounds: Bounds, staff: Indexes | None, cost: float) -> Parses:
    """With no shift named, a number is for each shift or for the whole day."""
    options, work = clause.list_shift_sets(), clause.layout.work
    if not clause.shift_mentions:
        is_daily = clause.span[0] is TimeSpan.DAY or clause.phrase.has_kind("day")
        is_each = clause.phrase.has_kind("shift") or (
            clause.phrase.has_kind("together with") and not is_daily
        )
        is_each |= "all times" in clause.phrase.format_text()
        each_shift = tuple(frozenset([shift]) for shift in sorted(work))
        options = [(0.8 * (not is_each), each_shift), (0.8 * is_each, (work,))]
    for extra_cost, shift_sets in options:
        statements = (
            RosterStatement(RosterFeature.COVER, s, bounds, staff, clause.days) for s in shift_sets
        )
        yield create_parse(cost + extra_cost, *statements)


def _list_spans(clause: Clause) -> list[tuple[float, TimeSpan, int]]:
    match clause.span:
        case TimeSpan.WEEK, _:
            return [(0, TimeSpan.WEEK, 0), (0.9, TimeSpan.WINDOW, 7)]
        case TimeSpan.BLOCK, length:
            return [(0, TimeSpan.BLOCK, length), (0.4, TimeSpan.WINDOW, length)]
        case None, _ if clause.phrase.find_pattern("same day | double"):
            return [(0, TimeSpan.DAY, 0)]
        case None, _ if clause.phrase.find_pattern("[each a same] weekend"):
            return [(0, TimeSpan.WEEK, 0), (1, TimeSpan.PERIOD, 0)]
        case None, _:
            return [(0, TimeSpan.PERIOD, 0), (1.1, TimeSpan.WEEK, 0)]
        case span, length:
            return [(0, span or TimeSpan.PERIOD, length)]
    raise AssertionError


def _parse_total(clause: Clause, cost: float) -> Parses:
    is_bare = not clause.shift_mentions and not clause.phrase.drop_kinds("NUM shift day of a")
    if is_bare or clause.phrase.find_pattern("on NUM $"):  # "three shifts", "starts at nine"
        return
    defaults = ">= == <=" if clause.shifts <= clause.layout.rest else "== <= >="
    for extra_cost, bounds in clause.list_bounds(defaults):
        yield from iter_total_parses(clause, bounds, cost + extra_cost)


def iter_total_parses(clause: Clause, bounds: Bounds, cost: float) -> Parses:
    for span_cost, span, length in _list_spans(clause):
        for set_cost, shift_sets in clause.list_shift_sets():
            statements = (
                RosterStatement(
                    RosterFeature.TOTAL, shifts, bounds, clause.staff, clause.days, span, length
                )
                for shifts in shift_sets
            )
            yield create_parse(cost + span_cost + set_cost, *statements)


def _parse_hours(clause: Clause) -> Parses:
    if clause.shift_mentions and clause.shifts != clause.layout.work:
        return
    for cost, bounds in clause.list_bounds("<= == >=", 60 if clause.phrase.has_kind("hour") else 1):
        for span_cost, span, length in _list_spans(clause):
            statement = RosterStatement(
                RosterFeature.MINUTES,
                clause.shifts,
                bounds,
                clause.staff,
                clause.days,
                span,
                length,
            )
            yield create_parse(cost + span_cost, statement)


def parse_contract_hours(clause: Clause) -> Parses:
    """Parse "Nobody works more than their contracted hours": one bound for each contract."""
    table, phrase = clause.layout.staff_attributes, clause.phrase
    is_upper = (
        phrase.has_kind("morethan over") == clause.is_negated
        if phrase.has_kind("morethan over lessthan")
        else not phrase.has_kind("atleast")
    )
    for name, amounts in table.attributes.items():
        if "hour" in name.casefold() and all(type(amount) is int for amount in amounts.values()):
            for cost, span, length in _list_spans(clause):
                statements = (
                    RosterStatement(
                        RosterFeature.MINUTES,
                        clause.shifts,
                        Bounds.from_side(1 if is_upper else -1, 60 * int(hours)),
                        frozenset(members),
                        None,
                        span,
                        length,
                    )
                    for hours, members in table.group_by_attribute(name).items()
                )
                yield create_parse(cost, *statements)


def _parse_weekend_count(clause: Clause) -> Parses:
    is_free = clause.shifts <= clause.layout.rest
    for cost, bounds in clause.list_bounds(">= ==" if is_free else "<= == >="):
        yield from iter_weekend_parses(clause, bounds, cost)


def iter_weekend_parses(clause: Clause, bounds: Bounds, cost: float) -> Parses:
    """A weekend off is one with no work, so it bounds the weekends worked."""
    layout, (span, length) = clause.layout, clause.span
    is_free = clause.shifts <= layout.rest
    if span is not TimeSpan.WINDOW and clause.phrase.has_kind("inrow block"):
        if bounds.high is None or bounds.low:
            return
        span, length = TimeSpan.WINDOW, bounds.high + 1
    elif span in (TimeSpan.WINDOW, TimeSpan.BLOCK):
        is_in_weeks = clause.phrase.find_pattern("SPAN weekend") is None and length % 7 == 0
        span, length = TimeSpan.WINDOW, length // 7 if is_in_weeks else length
    else:
        span, length = TimeSpan.PERIOD, len(layout.select_days(5) - {layout.day_axis.size - 1})
    if is_free:
        bounds = Bounds(*(None if b is None else length - b for b in (bounds.high, bounds.low)))
    shifts = layout.work if is_free else clause.shifts
    yield create_parse(
        cost,
        RosterStatement(RosterFeature.WEEKENDS, shifts, bounds, clause.staff, None, span, length),
    )


def parse_run(clause: Clause) -> Parses:
    phrase = clause.phrase
    is_rest = clause.shifts <= clause.layout.rest
    if is_rest and clause.span[0] not in (None, TimeSpan.PERIOD) and not phrase.has_kind("pair"):
        return  # One run in each week is no bound on every run.
    if clause.numbers:
        defaults = ">= == <=" if is_rest else "== >= <=" if phrase.has_kind("block") else "<= == >="
        options = clause.list_bounds(defaults)
    elif phrase.has_kind("single alone"):
        options = [(0, Bounds(2, None) if clause.is_negated else Bounds(None, 1))]
    elif clause.is_negated:
        options = [(0, Bounds(None, 1))]
    elif phrase.has_kind("pair"):
        options = [(0, Bounds(2, None)), (0.3, Bounds(2, 2))]
    else:
        options = [(0, Bounds(2, None))]
    for cost, bounds in options:
        for set_cost, shift_sets in clause.list_shift_sets():
            statements = (
                RosterStatement(RosterFeature.RUN, s, bounds, clause.staff, clause.days)
                for s in shift_sets
            )
            yield create_parse(cost + set_cost, *statements)
        if phrase.find_pattern("same shift"):
            each_shift = (frozenset([shift]) for shift in sorted(clause.layout.work))
            yield create_parse(
                cost - 0.1,
                *(RosterStatement(RosterFeature.RUN, s, bounds, clause.staff) for s in each_shift),
            )


def parse_availability(clause: Clause) -> Parses:
    """Parse a clause with no number: a ban, a restriction with "only", or a fixed shift."""
    phrase, layout, shifts, days = clause.phrase, clause.layout, clause.shifts, clause.days
    ban = RosterStatement(RosterFeature.TOTAL, shifts, Bounds(None, 0), clause.staff, days)
    is_rest = shifts <= layout.rest
    if any(mention.is_complement for mention in clause.shift_mentions) and not clause.is_negated:
        yield create_parse(0, replace(ban, shifts=layout.work - shifts))
    elif phrase.has_kind("only") and not clause.is_negated:
        yield from _parse_restriction(clause, ban)
    elif not (clause.shift_mentions or days is not None):
        return
    elif clause.span[0] in (TimeSpan.WEEK, TimeSpan.WINDOW) and days is None:
        return  # It speaks of a part of the week, in words that were not understood.
    elif clause.is_negated:
        yield create_parse(0, ban)
    elif is_rest and days is not None:
        yield create_parse(0, replace(ban, shifts=layout.work))
    elif clause.staff is not None and not phrase.has_kind("may") and not is_rest:
        others = (layout.all_shifts if days is not None else layout.work) - shifts
        yield create_parse(0.3, replace(ban, shifts=others - layout.array.fixed_values))
        yield create_parse(1, replace(ban, shifts=layout.work - shifts))


def _parse_restriction(clause: Clause, ban: RosterStatement) -> Parses:
    """ "Only" restricts the mention that follows it or, at the end of a clause, the one before."""
    phrase, layout = clause.phrase, clause.layout
    match = phrase.find_pattern("only .*? ([STAFF SHIFT DAYS weekend])") or phrase.find_pattern(
        "([STAFF SHIFT DAYS weekend]) [^STAFF SHIFT DAYS weekend]* only"
    )
    if adjacent := phrase.find_pattern("([STAFF SHIFT DAYS weekend]) only (?= [on in comma] | $)"):
        is_subject = adjacent[1][0].kind == "STAFF" and phrase.find_pattern("only .")
        match = (
            match if is_subject or phrase.find_pattern("^ [^STAFF]* SHIFT only on") else adjacent
        )
    focus = match[1][0].kind if match else ""
    options: dict[str, RosterStatement] = {}
    if clause.staff is not None and (clause.shift_mentions or clause.days is not None):
        options["STAFF"] = replace(ban, staff=layout.all_staff - clause.staff)
    if clause.shift_mentions and clause.shifts != layout.work:
        options["SHIFT"] = replace(ban, shifts=layout.work - clause.shifts)
    if clause.days is not None:
        options["DAYS"] = options["weekend"] = replace(ban, days=layout.all_days - clause.days)
    for kind, statement in options.items():
        yield Parse(0 if kind == focus else 1, (statement,))
