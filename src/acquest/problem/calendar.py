"""Axes of days, and the attributes that one has when its labels are ISO dates."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from acquest.problem.variables import Array, AttributeTable, Axis, Vocabulary

WEEKDAY, WEEKEND, WEEK = "weekday", "weekend", "week"
PERIOD = "period"  # Only on a timeline of several periods.
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY_AXIS_NAMES = ("day", "days", "date", "dates", "weekday")
_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def format_date(day: date) -> str:
    """Return text such as "Mon 4 Jan", whatever the locale."""
    return f"{WEEKDAY_NAMES[day.weekday()][:3]} {day.day} {_MONTH_NAMES[day.month - 1]}"


def find_day_axis(array: Array) -> Axis | None:
    """Return the first axis whose labels are dates or weekdays, or whose name denotes days."""
    day_axes = (
        axis
        for axis in array.axes
        if axis.dates or get_label_weekdays(axis) or axis.name.casefold() in _DAY_AXIS_NAMES
    )
    return next(day_axes, None)


def get_label_weekdays(axis: Axis) -> list[int]:
    """Return each label's weekday, from 0 for Monday, or [] unless all labels are weekdays."""
    prefixes = [name[:3].casefold() for name in WEEKDAY_NAMES]
    labels = [label[:3].casefold() for label in axis.labels or ()]
    return list(map(prefixes.index, labels)) if set(labels) <= set(prefixes) else []


def add_calendar_attributes(table: AttributeTable, dates: Sequence[date]) -> AttributeTable:
    """Return `table` with weekday, weekend and week, where it has none. A week is its Monday."""
    days = dict(enumerate(dates))
    calendar: dict[str, Mapping[int, int | str]] = {
        WEEKDAY: {index: WEEKDAY_NAMES[day.weekday()] for index, day in days.items()},
        WEEKEND: {index: day.weekday() >= 5 for index, day in days.items()},
        WEEK: {index: str(day - timedelta(day.weekday())) for index, day in days.items()},
    }
    return AttributeTable({**calendar, **table.attributes}, table.pairs)


def mark_periods(vocabulary: Vocabulary, period_ranges: Sequence[range]) -> None:
    """Give the axis of dates the attribute `PERIOD`: the number of each date's period."""
    periods = {index: number for number, indexes in enumerate(period_ranges) for index in indexes}
    for name, table in vocabulary.axis_attributes.items():
        if WEEK in table.attributes:
            attributes = {**table.attributes, PERIOD: periods}
            vocabulary.axis_attributes[name] = AttributeTable(attributes, table.pairs)
