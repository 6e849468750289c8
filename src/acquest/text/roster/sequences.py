"""Clauses about the order of shifts: after, before, followed by, between."""

from dataclasses import replace
from typing import Any, NamedTuple

from acquest.rules.bounds import Bounds
from acquest.text.roster.clause import Clause, Parses, create_parse
from acquest.text.roster.statement import Indexes, RosterFeature, RosterStatement
from acquest.text.tokens import Phrase

CONNECTIVES = "after before followedby precededby nextday prevday"
_MAX_PATTERN_LENGTH = 14


class _Step(NamedTuple):
    """A mention of `shifts` at token `index`, and the number of days that it asks for."""

    index_: int
    shifts: Indexes
    bounds: Bounds | None
    is_plural: bool

    @property
    def length(self) -> int:
        return (self.bounds.low or (self.bounds.high or 0) + 1) if self.bounds else 1


def parse_sequence(clause: Clause) -> Parses:
    steps = _list_steps(clause)
    if clause.days is not None or len(clause.staff_mentions) > 1 or clause.phrase.has_kind("hour"):
        return
    if any(not 0 < step.length <= _MAX_PATTERN_LENGTH for step in steps):
        return
    if sum(step.bounds is not None for step in steps) < len(clause.numbers):
        return
    if clause.phrase.has_kind("between"):
        yield from _parse_gap(clause, steps)
    elif len(steps) == 2:
        yield from _parse_pair(clause, *steps)
    elif len(steps) > 2 and clause.is_negated and not clause.phrase.has_kind("after before"):
        yield create_parse(
            0, _forbid_sequence(clause, *(s.shifts for s in steps for _ in range(s.length)))
        )


def parse_rotation(clause: Clause) -> Parses:
    """Forward rotation: no shift is followed by one that comes earlier in the problem's list."""
    order = sorted(clause.layout.work)
    if not clause.is_negated:
        pairs = ((frozenset([shift]), frozenset(order[:k])) for k, shift in enumerate(order) if k)
        yield create_parse(0, *(_forbid_sequence(clause, *pair) for pair in pairs))


def _forbid_sequence(clause: Clause, *steps: Indexes) -> RosterStatement:
    return RosterStatement(RosterFeature.SEQUENCE, staff=clause.staff, steps=steps)


def _list_steps(clause: Clause) -> list[_Step]:
    """Named shifts are steps. Work in general is one only where a step is missing."""
    phrase, work = clause.phrase, clause.layout.work
    indexes = [k for k, token in enumerate(phrase) if token.kind == "SHIFT"]
    for kinds in (("shift", "day", "block"), ("work",)):
        for k, token in enumerate(phrase):
            is_counted = Phrase(phrase[:k]).find_pattern("[NUM AMOUNT] [inrow work]* $")
            is_adjacent = Phrase(phrase[k + 1 :]).find_pattern(
                "^ [a on of NUM AMOUNT inrow]* SHIFT"
            )
            is_step = (
                token.kind in kinds and (is_counted or token.kind != "day") and not is_adjacent
            )
            if is_step and len(indexes) < 2:
                indexes.append(k)
    steps = []
    for k in sorted(indexes):
        token, bounds = phrase[k], None
        prefix = "([NUM AMOUNT single]) [inrow work whole of a day UNKNOWN]* $"
        if match := Phrase(phrase[:k]).find_pattern(prefix):
            number = match[1][0]
            count: Any = 1 if number.kind == "single" else number.value
            bounds = (
                count.to_bounds() if number.kind == "AMOUNT" else Bounds(int(count), int(count))
            )
        is_run = Phrase(phrase[:k]).find_pattern("[block last] [of a]* $") is not None
        is_plural = is_run or token.text.casefold().endswith("s")
        steps.append(
            _Step(k, token.value.members if token.kind == "SHIFT" else work, bounds, is_plural)
        )
    if len(clause.numbers) == 1 and not any(step.bounds for step in steps):
        return _attach_number(steps, clause)
    return steps


def _attach_number(steps: list[_Step], clause: Clause) -> list[_Step]:
    """In "the rest after nights is two days", the number belongs to the days off."""
    if not clause.phrase.find_pattern("[NUM AMOUNT] day $"):
        return steps
    number = clause.numbers[0]
    bounds = (
        number.value.to_bounds() if number.kind == "AMOUNT" else Bounds(int(number.value), None)
    )
    return [s._replace(bounds=bounds) if s.shifts <= clause.layout.rest else s for s in steps]


def _parse_pair(clause: Clause, left: _Step, right: _Step) -> Parses:
    phrase, everything = clause.phrase, clause.layout.all_shifts
    first, second, is_forward = _order_steps(phrase, left, right)
    trigger, demand = (first, second) if is_forward else (second, first)
    is_negated = clause.is_negated
    if is_negated and demand.bounds and demand.shifts <= clause.layout.rest:
        # "Never just one day off after nights" asks for two.
        is_negated, demand = (
            False,
            demand._replace(bounds=Bounds((demand.bounds.high or 0) + 1, None)),
        )
    if is_negated:
        steps = [first.shifts] * first.length + [second.shifts] * second.length
        yield create_parse(0, _forbid_sequence(clause, *steps))
        return
    if demand.shifts <= clause.layout.work and not phrase.has_kind("must need only may"):
        # With no word of obligation, "a late into an early" names what to avoid.
        yield create_parse(
            -0.1 if trigger.shifts.isdisjoint(demand.shifts) else 1,
            _forbid_sequence(clause, first.shifts, second.shifts),
        )
    is_permission = phrase.has_kind("may") and not phrase.has_kind("only must")
    if is_permission or (demand.bounds and demand.bounds.low is None):
        return
    others = everything - demand.shifts
    if trigger.shifts == others and demand.length == 1 and trigger.bounds:
        yield create_parse(
            0,
            RosterStatement(RosterFeature.RUN, others, Bounds(None, trigger.length), clause.staff),
        )
        return

    def build_statements(first_others: Indexes) -> list[RosterStatement]:
        start = [trigger.shifts] * trigger.length
        patterns = [[*start, first_others]] if first_others else []
        patterns += [[*start, *[demand.shifts] * k, others] for k in range(1, demand.length)]
        return [_forbid_sequence(clause, *(p if is_forward else reversed(p))) for p in patterns]

    # After "nights", the demand starts when the run ends. After "a night", it starts at once.
    is_run = trigger.length == 1 and (trigger.is_plural or demand.length > 1)
    yield create_parse(0.6 * is_run, *build_statements(others))
    yield create_parse(0.6 * (not is_run), *build_statements(others - trigger.shifts))
    if demand.length > 1 and trigger.shifts != others:
        yield create_parse(0.7, *build_statements(frozenset()))


def _order_steps(phrase: Phrase, left: _Step, right: _Step) -> tuple[_Step, _Step, bool]:
    """Return the earlier step, the later step, and whether the earlier one is the condition."""
    positions = {token.kind: k for k, token in reversed(list(enumerate(phrase)))}
    kind = next((kind for kind in CONNECTIVES.split() if kind in positions), "followedby")
    index = positions.get(kind, left.index_ + 1)
    is_between = left.index_ < index < right.index_
    if kind in ("nextday", "prevday"):
        is_left_marked = is_between and Phrase(phrase[index : right.index_]).has_kind("if unless")
        is_left_marked |= (
            is_between and kind == "prevday" and "if" in positions and index == left.index_ + 1
        )
        is_left_first = (kind == "nextday") != (is_left_marked or index < left.index_)
        is_right_condition = left.index_ < positions.get("if", -1) < right.index_
        is_forward = is_left_first != is_right_condition
    elif kind in ("after", "before"):
        is_left_first = (kind == "after") != is_between
        is_reversed = is_between and Phrase(phrase[:index]).find_pattern(
            "SHIFT .* only [work day]* $"
        )
        is_forward = (kind == "after") != bool(is_reversed)
    else:
        is_left_first = is_forward = kind == "followedby"
    return (left, right, is_forward) if is_left_first else (right, left, is_forward)


def _parse_gap(clause: Clause, steps: list[_Step]) -> Parses:
    """Parse "no day off between two nights" and "two days off between nights and earlies"."""
    phrase, layout = clause.phrase, clause.layout
    index = next(k for k, token in enumerate(phrase) if token.kind == "between")
    before, after = ([s for s in steps if (s.index_ < index) == flag] for flag in (True, False))
    if not before and len(after) == 3:
        before, after = after[2:], after[:2]
    if (len(before) == 2 and len(after) <= 1) or len(before) == 3:  # "... with one day off between"
        gap = next((s for s in (*before, *after) if s.shifts <= layout.rest), before[-1])
        before, after = [gap], [s for s in (*before, *after) if s is not gap]
    if len(before) != 1 or not 1 <= len(after) <= 2:
        return
    gap, first, last = before[0], after[0].shifts, after[-1].shifts
    is_run = first == last == layout.all_shifts - gap.shifts
    if clause.is_negated and not (gap.bounds and gap.bounds.low is None):
        lengths = [gap.length]
    else:
        lengths = list(range(first == last, gap.length))
    if not clause.is_negated and gap.bounds and gap.bounds.low is None:
        run = RosterStatement(RosterFeature.RUN, gap.shifts, gap.bounds, clause.staff)
        yield from [create_parse(0, run)] * is_run
    elif is_run and lengths == list(range(1, len(lengths) + 1)) and lengths:
        yield create_parse(
            0,
            RosterStatement(
                RosterFeature.RUN, gap.shifts, Bounds(lengths[-1] + 1, None), clause.staff
            ),
        )
    else:
        statements = (
            _forbid_sequence(clause, first, *[gap.shifts] * k, last) for k in lengths or [0]
        )
        yield create_parse(0, *statements)


def parse_conditional(clause: Clause, kind: str) -> Parses:
    """Parse "if you work Saturday, you work Sunday", or the like for two STAFF mentions."""
    phrase, layout = clause.phrase.replace_pattern("without", "unless"), clause.layout
    halves = phrase.match_pattern(f"(.*? {kind} .*?) ([if unless comma then] .* {kind} .*)") or (
        phrase.match_pattern(
            f"(.*? {kind} (?: SHIFT (?= .* [SHIFT work]))?) (.* {kind} .*)"
            if kind == "DAYS"
            else "(.*? STAFF .*?) (STAFF .*)"
        )
    )
    if not halves or clause.numbers or len(phrase.select_kinds(kind)) != 2:
        return
    sides = []
    for half in halves[1:]:
        part = Clause(half, layout)
        is_negated = part.is_negated != half.has_kind("unless")
        is_elliptic = kind == "STAFF" and not half.has_kind("SHIFT work")  # "..., Dev isn't"
        shifts = clause.shifts if is_elliptic else part.shifts
        shifts = layout.all_shifts - shifts if is_negated else shifts
        sides.append((half.list_values(kind)[0], shifts))
    if halves[2].has_kind("if unless") != bool(phrase.find_pattern("only .* if")):
        sides.reverse()
    (condition, shifts), (consequence, demanded) = sides
    steps = shifts, layout.all_shifts - demanded
    if kind == "STAFF":
        statement = RosterStatement(
            RosterFeature.CLASH,
            staff=condition.members,
            days=clause.days,
            steps=steps,
            partners=consequence.members,
        )
    else:
        weekdays = [
            next((w for w in range(7) if layout.select_days(w) == days), None)
            for days in (condition, consequence)
        ]
        if weekdays[0] is None or weekdays[1] is None:
            return
        pair = weekdays[0], weekdays[1]
        if (pair[1] - pair[0]) % 7 > 3:
            pair, steps = pair[::-1], steps[::-1]
        statement = RosterStatement(
            RosterFeature.SEQUENCE, staff=clause.staff, steps=steps, weekdays=pair
        )
    is_mutual = phrase.has_kind("viceversa")
    if kind == "DAYS" and condition | consequence == clause.weekend_days and shifts == demanded:
        shifts = layout.work if shifts <= layout.rest else shifts
        yield create_parse(
            0 if is_mutual else 0.3,
            RosterStatement(RosterFeature.WHOLE_WEEKEND, shifts, staff=clause.staff),
        )
    converse = replace(statement, steps=tuple(layout.all_shifts - step for step in statement.steps))
    yield create_parse(0.1, statement, *[converse] * is_mutual)
