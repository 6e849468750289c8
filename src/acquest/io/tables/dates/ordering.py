"""The natural order of labels such as dates, weekdays, times and week numbers."""

import itertools
import re
from collections.abc import Sequence

from acquest.io.tables.cells import casefold_text
from acquest.io.tables.dates.names import get_month_index, parse_weekdays, tokenise_text
from acquest.io.tables.dates.parsing import parse_date_line, parse_full_dates

_TIME = re.compile(r"(.*?)[T ]*\b(\d{1,2}):(\d\d)(?::\d\d)? ?([ap]m)?", re.IGNORECASE)
_MAX_LABEL_COUNT = 10_000


def find_chronological_order(labels: Sequence[str]) -> list[int] | None:
    """The indexes of `labels` from the earliest, or None unless all are dates or timestamps."""
    if len(labels) > _MAX_LABEL_COUNT:
        return None
    times = [_TIME.fullmatch(label.strip()) for label in labels]
    dates = parse_date_line([time[1] if time else label for time, label in zip(times, labels)])[0]
    keys = [
        (date.to_date().toordinal(), count_minutes(*time.group(2, 3, 4)) if time else 0)
        for date, time in zip(dates, times)
        if date and date.month
    ]
    if len(keys) < len(labels):
        return None
    if all(date and date.year for date in dates):
        return sorted(range(len(keys)), key=keys.__getitem__)
    return _order_on_cycle([day * 1440 + minutes for day, minutes in keys], 366 * 1440)


def find_natural_order(labels: Sequence[str]) -> list[int]:
    """The indexes of `labels` in ascending order, or as given if the labels have no order."""
    if (order := find_chronological_order(labels)) is not None:
        return order
    if (weekdays := parse_weekdays(labels)) is not None:
        return _order_cyclic_keys(weekdays, cycle_length=7)
    times = [time for label in labels if (time := _TIME.match(label.strip())) and not time[1]]
    if len(times) == len(labels):
        return _order_cyclic_keys([count_minutes(*time.group(2, 3, 4)) for time in times])
    if (months := _parse_months(labels)) is not None:
        return _order_cyclic_keys(months)
    numbers = [tuple(map(int, re.findall(r"\d{1,18}", label))) for label in labels]
    patterns = {re.sub(r"\d+", "0", casefold_text(label)) for label in labels}
    is_day_line = all(parse_date_line(labels)[0]) if len(labels) <= 31 else False
    if all(numbers) and (len(patterns) == 1 or is_day_line):
        ranks = {key: rank for rank, key in enumerate(sorted(set(numbers)))}
        return _order_cyclic_keys([ranks[key] for key in numbers])
    return list(range(len(labels)))


def has_calendar_labels(labels: Sequence[str]) -> bool:
    """Whether there are several `labels`, and all are full dates or all are weekday names."""
    return len(labels) > 1 and (all(parse_full_dates(labels)) or bool(parse_weekdays(labels)))


def count_minutes(hour: str, minute: str | None, meridiem: str | None) -> int:
    """Return the minutes since midnight. `meridiem` starts with "a" or "p", in either case."""
    hours = int(hour) % 12 + 12 * (meridiem[0].lower() == "p") if meridiem else int(hour)
    return 60 * hours + int(minute or 0)


def _parse_months(labels: Sequence[str]) -> list[int] | None:
    """Month numbers of labels like "March" or "Mar 2027", offset by the year."""
    months = []
    for tokens in map(tokenise_text, labels):
        years = [int(token) for token in tokens if re.fullmatch(r"\d{4}", token)]
        names = [token for token in tokens if token in get_month_index()]
        if len(names) != 1 or len(tokens) != 1 + len(years):
            return None
        months.append(12 * sum(years) + get_month_index()[names[0]][0])
    return months


def _order_cyclic_keys(keys: Sequence[int], cycle_length: int | None = None) -> list[int]:
    """Sort `keys`, but keep a wrap-around such as 30, 31, 1, 2 or Sun, Mon, Tue."""
    indexes = list(range(len(keys)))
    if len(keys) > 2:
        for order in (indexes, indexes[::-1]):
            cycle = [keys[index] for index in (*order, order[0])]
            if sum(second < first for first, second in itertools.pairwise(cycle)) == 1:
                return order
    if cycle_length:
        return _order_on_cycle(keys, cycle_length)
    return sorted(indexes, key=keys.__getitem__)


def _order_on_cycle(keys: Sequence[int], cycle_length: int) -> list[int]:
    """Ascending order around a cycle, starting after the largest gap."""
    order = sorted(range(len(keys)), key=keys.__getitem__)
    gaps = [(keys[order[i]] - keys[order[i - 1]]) % cycle_length for i in range(len(order))]
    start = gaps.index(max(gaps)) if gaps else 0
    return order[start:] + order[:start]
