"""A rule about a roster, independent of how the problem lays out its variables."""

from dataclasses import dataclass
from enum import StrEnum

from acquest.rules.bounds import NO_VIOLATION, Bounds

type Indexes = frozenset[int]


class RosterFeature(StrEnum):
    TOTAL = "total"  # For each employee, the days with one of `shifts`.
    MINUTES = "minutes"  # For each employee, the time worked.
    WEEKENDS = "weekends"  # For each employee, the weekends with one of `shifts`.
    RUN = "run"  # For each employee, each run of days with one of `shifts`.
    SEQUENCE = "sequence"  # No employee has `steps` on consecutive days.
    WHOLE_WEEKEND = "whole weekend"  # An employee has `shifts` on both days or on neither.
    COVER = "cover"  # For each day, the employees with one of `shifts`.
    JOINT = "joint"  # On each day, all of `staff` have one of `shifts`, or none does.
    CLASH = "clash"  # `staff` never has `steps[0]` on a day when `partners` has `steps[1]`.
    SUPERVISION = "supervision"  # If one of `staff` has one of `shifts`, so has one of `partners`.


class TimeSpan(StrEnum):
    """What a total is taken over."""

    PERIOD = "period"
    WEEK = "week"
    DAY = "day"
    WINDOW = "window"  # Any `length` consecutive days, or weekends.
    BLOCK = "block"  # Each block of `length` days.


@dataclass(frozen=True)
class RosterStatement:
    """None for `staff` or `days` is all of them. `weekdays` ties two `steps` to days of a week."""

    feature: RosterFeature
    shifts: Indexes = frozenset()
    bounds: Bounds = NO_VIOLATION
    staff: Indexes | None = None
    days: Indexes | None = None
    span: TimeSpan = TimeSpan.PERIOD
    length: int = 0
    steps: tuple[Indexes, ...] = ()
    weekdays: tuple[int, int] | None = None
    partners: Indexes = frozenset()
