"""Reduce the words for days to DAYS tokens, and those for lengths of time into SPAN tokens."""

from acquest.text.roster.layout import SATURDAY, SUNDAY, RosterLayout
from acquest.text.roster.statement import Indexes, TimeSpan
from acquest.text.tokens import Phrase, Token

_MAY = 5
_DAYS_PER_UNIT = {"day": 1, "week": 7, "fortnight": 14, "weekend": 1}


def reduce_days(phrase: Phrase, layout: RosterLayout) -> Phrase:
    """A DAYS token holds indexes of the day axis. It is empty for a date outside the roster."""
    dates, all_days = layout.day_axis.dates, sorted(layout.all_days)

    def create_token(match: Phrase, days: Indexes | list[int]) -> Token:
        return Token("DAYS", match.format_text(), frozenset(days))

    def reduce_may(match: Phrase) -> list[Token] | None:
        is_month = match[-1].text == "May" or match[0].kind == "ORDINAL" or match[0].text == "May"
        tokens = [Token("MONTH", t.text, _MAY) if t.text.casefold() == "may" else t for t in match]
        return tokens if is_month else None

    def reduce_dates(match: Phrase) -> Token:
        numbers = [n for n in match.list_values("NUM ORDINAL") if n <= 31]
        if match.has_kind("to minus") and numbers:
            numbers = list(range(int(numbers[0]), int(numbers[-1]) + 1))
        months = match.list_values("MONTH")
        days = [
            i for i, d in enumerate(dates) if d.day in numbers and d.month in (months or [d.month])
        ]
        return create_token(match, days)

    def reduce_numbered(match: Phrase) -> Token | None:
        """Such as "day 3", "the first week" and "the last weekend"."""
        unit = match.select_kinds("day week weekend WEEKDAY")[0]
        if unit.kind == "day":
            groups = [[day] for day in all_days]
        elif unit.kind == "week":
            groups = [all_days[start : start + 7] for start in all_days[::7]]
        elif unit.kind == "WEEKDAY":
            groups = [[day] for day in sorted(layout.select_days(unit.value))]
        else:
            groups = [all_days[day : day + 2] for day in sorted(layout.select_days(SATURDAY))]
        number = int(next(iter(match.list_values("NUM ORDINAL")), len(groups)))
        return create_token(match, groups[number - 1] if 0 < number <= len(groups) else [])

    def reduce_weekdays(match: Phrase) -> Token:
        first, last = match.list_values("WEEKDAY")[0], match.list_values("WEEKDAY")[-1]
        weekdays = ((first + step) % 7 for step in range((last - first) % 7 + 1))
        return create_token(match, layout.select_days(*weekdays))

    def reduce_range(match: Phrase) -> Token:
        first, last = match.list_values("DAYS")
        return create_token(match, all_days[min(first) : max(last) + 1] if first and last else [])

    def reduce_open_range(match: Phrase) -> Token | None:
        if len(days := match[-1].value) != 1 or len(all_days) <= 7:
            return None
        (day,) = days
        ends = {
            "to": (0, day + 1),
            "before": (0, day),
            "after": (day + 1, None),
            "from": (day, None),
        }
        return create_token(match, all_days[slice(*ends[match[0].kind])])

    def reduce_list(match: Phrase) -> Token:
        parts = [t.value or frozenset() for t in match.select_kinds("DAYS")]
        weekend = layout.select_days(SATURDAY, SUNDAY) if match.has_kind("weekend") else ()
        return create_token(match, frozenset(weekend).union(*parts) if all(parts) else [])

    def reduce_exception(match: Phrase, days: Phrase) -> list[Token]:
        """ "Ben can work any day but Monday" permits only the other days."""
        is_permission = phrase.has_kind("may") and not phrase.has_kind("NUM not only")
        others = create_token(match, layout.all_days - reduce_list(days).value)
        return [Token("only"), others] if is_permission else [Token("on"), others]

    number = "[NUM ORDINAL]"
    return (
        phrase.replace_pattern(f"{number} of? may | may {number}", reduce_may)
        .replace_pattern(
            f"WEEKDAY? (?: {number} [to minus and comma])* {number} of? MONTH | "
            f"WEEKDAY? MONTH {number} (?: [to minus] {number} (?! MONTH))?",
            reduce_dates,
        )
        .replace_pattern("[ORDINAL last] [day week weekend WEEKDAY] (?! off)", reduce_numbered)
        .replace_pattern("[ORDINAL last] [week weekend WEEKDAY]", reduce_numbered)
        .replace_pattern("(?<= [on in]) [day week] NUM", reduce_numbered)
        .replace_pattern("WEEKDAY? ORDINAL (?! [SHIFT shift inrow])", reduce_dates)
        .replace_pattern(
            "DATE",
            lambda m: create_token(m, [i for i, d in enumerate(dates) if str(d) == m[0].value]),
        )
        .replace_pattern(
            "between WEEKDAY and WEEKDAY | from? WEEKDAY ([to minus] WEEKDAY)?",
            lambda m, _: reduce_weekdays(m),
        )
        .replace_pattern("weekday", lambda m: create_token(m, layout.select_days(*range(SATURDAY))))
        .replace_pattern("between DAYS and DAYS | from? DAYS [to minus] DAYS", reduce_range)
        .replace_pattern("[to before after from] DAYS", reduce_open_range)
        .replace_pattern(
            "[DAYS weekend] (?: [comma slash]? [and or nor slash comma]? [on a]* DAYS)+ "
            "(?: [and or] on? weekend)?"
            "| DAYS [and or] on? weekend",
            lambda m: (
                reduce_list(m)
                if m.has_kind("and or nor slash") or len(m.select_kinds("DAYS")) > 2
                else None
            ),
        )
        .replace_pattern(
            "(?: each day | day)? except on? ([DAYS weekend])",
            reduce_exception,
        )
    )


def reduce_spans(phrase: Phrase, layout: RosterLayout) -> Phrase:
    """A SPAN token holds (span, length). That of weekends is followed by the keyword."""

    def create_token(match: Phrase, span: TimeSpan, length: int = 0) -> Token:
        return Token("SPAN", match.format_text(), (span, length))

    def reduce_window(match: Phrase) -> list[Token] | None:
        unit = (match.select_kinds("day week fortnight weekend") or [Token("day")])[0].kind
        length = int(next(iter(match.list_values("NUM")), 1)) * _DAYS_PER_UNIT[unit]
        others = Phrase(token for token in phrase if not any(token is own for own in match))
        if not others.has_kind("NUM a someone") and not match.has_kind("each rolling fortnight"):
            return None
        if unit == "weekend":
            return [create_token(match, TimeSpan.WINDOW, length), Token("weekend")]
        if length >= layout.day_axis.size:
            return [create_token(match, TimeSpan.PERIOD)]
        is_block = (
            unit != "day"
            and not match.has_kind("rolling inrow")
            and "any" not in match.format_text().casefold()
        )
        return [create_token(match, TimeSpan.BLOCK if is_block else TimeSpan.WINDOW, length)]

    def reduce_week(match: Phrase) -> Token:
        return create_token(
            match, *((TimeSpan.WINDOW, 7) if match.has_kind("rolling") else (TimeSpan.WEEK, 0))
        )

    start = "(?: [in over]? each | [in over] a? ) (?: [rolling period block] of?)*"
    end = "inrow? [period rolling block]*"
    return (
        phrase.replace_pattern(
            "[in over] (?: each | a | same)* NUM (?= [week day])",
            lambda m: (*m[:-1], Token("a")) if m[-1].value == 1 else None,
        )
        .replace_pattern(f"{start} NUM inrow? [day week weekend] {end}", reduce_window)
        .replace_pattern(
            f"rolling NUM [day week] {end} | a NUM [day week] [period rolling]", reduce_window
        )
        .replace_pattern("[in over for]? [each a]? fortnight", reduce_window)
        .replace_pattern(
            "(?: in each? | each) NUM inrow? (?! [day week people SHIFT STAFF shift hour])",
            reduce_window,
        )
        .replace_pattern(
            "[in over for]? (?: [each a same single] | rolling)* (?<! NUM) week", reduce_week
        )
        .replace_pattern(
            "[in over for]? [each a whole same single]* period | in? total",
            lambda m: create_token(m, TimeSpan.PERIOD),
        )
        .replace_pattern(
            "[in on]? each day (?! off) | [in on] a single? day (?! [off after before])",
            lambda m: create_token(m, TimeSpan.DAY),
        )
        .replace_pattern(
            "(?<= [shift times SHIFT people STAFF hour]) a day (?! [off after before])",
            lambda m: create_token(m, TimeSpan.DAY),
        )
    )
