"""A planner's words, and the names of one roster's staff, shifts and classes."""

import calendar
from collections import Counter
from typing import NamedTuple

from acquest.problem.calendar import WEEKDAY_NAMES
from acquest.problem.variables import AttributeTable
from acquest.text.keywords import KeywordTable
from acquest.text.lexicon import Lexicon
from acquest.text.roster.layout import RosterLayout
from acquest.text.roster.statement import Indexes

ROSTER_KEYWORDS: KeywordTable = {
    "people": """people, person, staff, employee, nurse, worker, colleague, body, member of staff,
        members of staff, staff member, team member, member, doctor, carer, agent, operator, driver,
        guard, officer, personnel, individual, folk, head, headcount, pair of hands, crew, guy""",
    "everyone": "everyone, everybody, every one, apiece, whoever, each of us, each of them",
    "someone": "someone, somebody, anyone, anybody",
    "not someone": "nobody, no one, noone, none, not a soul",
    "without someone": "empty, uncovered, unstaffed, unmanned, unattended, unfilled",
    "work": """work, working, worked, on duty, duty, rostered, scheduled, assigned, assign, booked,
        available, present, on site, in the building, on shift, at work, allocated, rota'd, pull,
        come back, return, back in, report, turn up""",
    "not": """exempt, exempt from, excused, excused from, excluded from, spared, zero tolerance,
        exclude, excluded, stop, steer clear of, opt out of, opted out of, can not manage, we short,
        we are short, in trouble""",
    "without work": "closed, shut",
    "shift": "shift, turn, slot",
    "off": """off, rest, free, off duty, break, time off, recovery, resting, at home, unavailable,
        away, absent, out of office, on leave, on annual leave, on holiday, on vacation, not in,
        clear, college, school, university, training, study, studying, childcare, busy, appointment,
        other job, sleep, at college, at school, at university, clear day""",
    "day": "day, date",
    "work day": "workday, working day, work day, day of work, days of work, day at work",
    "week": "week, calendar week, wk, working week",
    "each week": "weekly, / week, / wk, pw",
    "each day": "daily, everyday, / day, day in day out, each calendar day",
    "each shift": "/ shift, round the clock, around the clock",
    "fortnight": "fortnight, fortnightly",
    "period": """month, monthly, period, planning period, roster, rota, schedule, horizon, cycle,
        timetable, plan""",
    "total": """total, in total, overall, altogether, in all, all told, combined, between them,
        all together, added together""",
    "rolling": "rolling, sliding, window, span",
    "weekend": "weekend, week end, wknd",
    "weekday": "weekday, week day, weeknight",
    "hour": "hour, hr, hrs, h",
    "minute": "minute",
    "contract": "contract, contracted, contractual",
    "times": "time, x",
    "inrow": """running, straight, at a stretch, on end, in one go, at a go, in a go, adjacent,
        non stop, nonstop, solid, on the run, on the spin, lasts, lasting, in one stretch,
        in a stretch, in one run, at a run""",
    "block": "block, stretch, streak, spell, stint, string, sequence, series, group, batch, set of",
    "pair": "pair, paired",
    "single": """single, lone, isolated, solitary, standalone, stand alone, one off, on its own,
        by itself, odd, orphan, stray, singleton, in isolation""",
    "alone": """alone, solo, single handed, by themselves, by herself, by himself, on their own,
        on her own, on his own, on your own, unaccompanied""",
    "whole": """whole, complete, entire, full, all or nothing, as a unit, as a block,
        both or neither, in full, as a whole, intact, fully, entirely, completely""",
    "split": "split, half, partial, broken, broken up, break up, splitting",
    "not at_all": "not at all",
    "viceversa": """vice versa, the other way round, the other way around, other way round,
        conversely, the reverse, and only if, if and only if, the other way, both ways""",
    "alternate": "every other, every second, alternate, alternating",
    "nextday": """next day, following day, afterwards, afterward, after that, after it, after them,
        tomorrow, next, subsequent day, next morning, following morning""",
    "prevday": "previous day, preceding day, prior day, beforehand, yesterday, previous",
    "after": "straight after, right after, coming off, come off, off the back of, post",
    "before": "straight before, right before",
    "then": "into, straight into, straight onto, straight to, straight on to",
    "otherthan": "any shift but, all but",
    "not otherthan": "nothing other than, nothing except",
    "everyone except": "everyone but, everybody but, all staff but",
    "not someone except": "nobody but, no one but",
    "non": "non",
    "need": """need, needed, require, required, requirement, cover, covered, coverage, staffed,
        staffing, manned, include, contain, demand, call for, in charge, supervised""",
    "atleast": "entitled to, entitled, deserve",
    "same": "share, sharing, overlap, match, coincide, mirror, clash",
    "apart": "apart, separated, separately, opposite",
    "forward": """forward rotation, rotate forward, rotates forward, forward rotating,
        rotation forward, clockwise, forwards""",
    "not forward": """backward rotation, backwards rotation, rotate backward, rotating backward,
        backward rotating, backward, counterclockwise, quick return""",
    "double": "double, double booked, double book",
    "last": "final, end of, finishing, finish, last",
    "reason": "reason, sake, purpose",
    "prefer": """prefer, rather, like, love, hate, dislike, enjoy, wish, hope, ideally, fair,
        fairly, evenly, equally, equal, balanced""",
    "minus": "-",
    "slash": "/",
    "plus": "+",
    "morning_after": "the morning after",
    "run": "run",
    "enough": "enough, sufficient, suffice, will do",
    "atmost": "plenty, at the outside, the absolute maximum, stop at, draw the line at",
    "on weekday": "during the week, midweek, in the week days",
    "not single day": "no 1 day",
    "not single": "no 1 off",
    "others": """everyone else, everybody else, others, other staff, the rest, the other staff,
        anyone else, all others""",
    "not others": "nobody else, no one else",
    "pronoun": "he, she, him, her, his, this person, that person, this nurse, that nurse",
    "block off": "rest period, period of rest, period off",
    "except": "every day but, any day but, all days but",
    "atmost inrow": "have to stop, must stop, has to stop",
    "single day off": "on off on, work off work",
    "single work day": "off on off, off work off",
    "at_a_time": "at a time, at any 1 time",
    "ends": "end, ended",
    "leave_to": "leave",
    "": """ward, unit, floor, team, department, desk, clinic, hospital, office, store, shop, site,
        number, number of, amount, count, level, length, long, another, other, directly,
        immediately, right, switch, change, move, start, begin, back, pattern, combination,
        transition, rotation, turnaround, union, asked, ask, told, place, placed, run on,
        circumstance, point, moment, each time, grouped, rest of, anything, any more, anymore, else,
        further, more, ones, sat on, receive, spend, reach, hit, go for, consist, made up, expect,
        use, manage, handle, fill, seat, least of all, follow on, join, attend, clock, bother,
        end up on, whose, each other, one another, rostering, =, ==""",
}

# The first of each group that a roster has takes all the group's words, unless they name another.
_SHIFT_SYNONYMS = (
    ("early", "morning", "E", "M", "AM", "opening", "F"),
    ("late", "evening", "afternoon", "L", "PM", "A", "closing", "twilight", "swing", "E", "S"),
    ("night", "N", "overnight", "graveyard", "nite", "nighttime", "night time"),
    ("day shift", "D", "day", "daytime", "day time", "day duty"),
    ("long day", "LD", "long shift"),
    ("leave", "AL", "annual leave", "holiday", "vacation"),
    ("sick", "sick leave", "sickness"),
    ("on call", "OC", "standby", "call"),
)
_OPPOSITE_CLASSES = {"senior": "junior", "junior": "senior", "qualified": "unqualified"}
_CONTRACT_NAMES = {
    "full": ("full time", "full timer", "FT", "fulltime", "fulltimer"),
    "part": ("part time", "part timer", "PT", "parttime", "parttimer"),
}
_WEEKDAY_ABBREVIATIONS = {"Tues": 1, "Weds": 2, "Thur": 3, "Thurs": 3}


class Staff(NamedTuple):
    members: Indexes
    is_named: bool = True  # Otherwise it is a class, such as the seniors.


class Shifts(NamedTuple):
    """One or more sets of shifts. `is_each` is for a list with "and": a number applies to each."""

    parts: tuple[Indexes, ...]
    is_each: bool = False
    is_complement: bool = False  # It was given as "anything but".

    @property
    def members(self) -> Indexes:
        return frozenset().union(*self.parts)


def build_roster_lexicon(layout: RosterLayout) -> Lexicon:
    lexicon = Lexicon(
        {**ROSTER_KEYWORDS, "people": f"{ROSTER_KEYWORDS['people']}, {layout.staff_noun}"}
    )
    _add_shift_names(lexicon, layout)
    _add_staff_names(lexicon, layout)
    _add_staff_classes(lexicon, layout)
    axis = layout.day_axis
    for weekday, name in enumerate(WEEKDAY_NAMES):
        for spelling in (
            name,
            name[:3],
            *(k for k, v in _WEEKDAY_ABBREVIATIONS.items() if v == weekday),
        ):
            lexicon.add_name(spelling, "WEEKDAY", weekday, is_strong=True)
    for month in calendar.Month:
        for spelling in (month.name, month.name[:3]):
            if spelling != "MAY":
                lexicon.add_name(spelling.title(), "MONTH", int(month), is_strong=True)
    table = layout.vocabulary.axis_attributes.get(axis.name, AttributeTable())
    for attribute, values in table.attributes.items():
        days = frozenset(day for day, value in values.items() if value is True)
        if days and attribute != "weekend":
            for prefix in ("", "bank ", "public "):
                lexicon.add_name(prefix + attribute, "DAYS", days, is_strong=True)
    return lexicon


def _add_shift_names(lexicon: Lexicon, layout: RosterLayout) -> None:
    def add_shifts(name: str, *codes: int) -> None:
        is_keyword = name.casefold() in ("day", "days", "work", "on", "shift", "am")
        spelling = f"{name} shift" if is_keyword else name
        if name.isdecimal():  # "2 shifts" is an amount.
            spelling = f"shift {name}"
        lexicon.add_name(spelling, "SHIFT", Shifts((frozenset(codes),)), is_strong=len(name) > 1)

    names = {c: name for c, name in layout.shift_names.items() if c not in layout.days_off}
    for code, name in names.items():
        add_shifts(name, code)
    initials = Counter(name[:1].upper() for name in layout.shift_names.values())
    for code, name in names.items():
        if initials[initial := name[:1].upper()] == 1 and initial in "ELND":
            add_shifts(initial, code)
    for name, shift in layout.ordinal_shift_names.items():
        add_shifts(name, shift)
    for code in layout.days_off:
        if len(name := layout.shift_names[code]) <= 2 and name.isalpha():
            lexicon.add_name(name, "off", None)
    remaining = {code: name.casefold().removesuffix(" shift") for code, name in names.items()}
    for synonyms in _SHIFT_SYNONYMS:
        if synonyms[0] == "early" and {"d", "e", "n"} == set(remaining.values()) - {"al", "sick"}:
            continue  # Beside D and N alone, E is the evening.
        matches = (c for s in synonyms for c, name in remaining.items() if name == s.casefold())
        if (match := next(matches, None)) is not None:
            del remaining[match]
            for synonym in synonyms:
                if len(synonym) > 2:
                    add_shifts(synonym, match)
    for attribute in layout.shift_attributes.attributes:
        for value, codes in layout.shift_attributes.group_by_attribute(attribute).items():
            if (value is True or isinstance(value, str)) and frozenset(codes) != layout.work:
                add_shifts(attribute if value is True else str(value), *codes)


def _add_staff_names(lexicon: Lexicon, layout: RosterLayout) -> None:
    """A first name or a surname alone stands for an employee if no other has it."""
    parts = Counter(part for name in layout.staff_names.values() for part in set(name.split()))
    for index, name in layout.staff_names.items():
        staff = Staff(frozenset([index]))
        lexicon.add_name(name, "STAFF", staff)
        if (number := name.removeprefix(f"{layout.staff_noun} ")).isdecimal():
            for noun in ("nurse", "employee", "person", "worker", "doctor"):
                lexicon.add_name(f"{noun} {number}", "STAFF", staff)
    for index, name in layout.staff_names.items():
        for part in name.split():
            if parts[part] == 1 and len(part) > 2:
                lexicon.add_name(part, "STAFF", Staff(frozenset([index])))


def _add_staff_classes(lexicon: Lexicon, layout: RosterLayout) -> None:
    def add_class(members: Indexes, *names: str) -> None:
        for name in names:
            lexicon.add_name(name, "STAFF", Staff(members, is_named=False), is_strong=len(name) > 1)

    table, opposites = layout.staff_attributes, {}
    for attribute in table.attributes:
        classes = {v: frozenset(m) for v, m in table.group_by_attribute(attribute).items()}
        is_flag = any(isinstance(value, bool) for value in classes)
        for quantifier in ("each", "every", "per") if not is_flag else ():
            lexicon.add_name(f"{quantifier} {attribute}", "CLASSES", tuple(classes.values()))
        for value, members in classes.items():
            if value is False:
                continue
            name = attribute.removeprefix("is_") if value is True else str(value)
            add_class(
                members, f"{attribute} {value}", f"{value} {attribute}", f"{attribute} of {value}"
            )
            share = name.casefold().removesuffix("time").rstrip(" -_")
            share = {"ft": "full", "pt": "part"}.get(share, share)
            if share in _CONTRACT_NAMES:
                add_class(members, *_CONTRACT_NAMES[share], f"{share} contract")
                for other in _CONTRACT_NAMES["part" if share == "full" else "full"]:
                    opposites[other] = layout.all_staff - members
            elif len(name) > 1:
                add_class(members, name)
            if name.casefold() in _OPPOSITE_CLASSES:
                opposites[_OPPOSITE_CLASSES[name.casefold()]] = layout.all_staff - members
        if "hour" in attribute.casefold() and all(type(value) is int for value in classes):
            for hours, members in classes.items():
                add_class(members, f"{hours} hour contract", f"{hours} hour staff")
            longest = classes[max(classes)]
            opposites |= dict.fromkeys(_CONTRACT_NAMES["full"], longest)
            opposites |= dict.fromkeys(_CONTRACT_NAMES["part"], layout.all_staff - longest)
    for name, members in opposites.items():
        add_class(members, name)
