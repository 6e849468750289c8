"""What the grammar needs to know of a roster, whichever way its variables are laid out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType

from acquest.problem.calendar import WEEKDAY, WEEKDAY_NAMES, get_label_weekdays
from acquest.problem.examples import Example
from acquest.problem.variables import Array, AttributeTable, Axis, Vocabulary
from acquest.rules.selectors.axis_selector import AxisSelector, iter_unit_classes
from acquest.rules.selectors.partitions import (
    AxisPartition,
    Chosen,
    Every,
    FilterByAttribute,
    Subset,
)
from acquest.rules.spec import RuleSpec
from acquest.text.roster.statement import Indexes, RosterStatement

SATURDAY, SUNDAY = 5, 6


class RosterLayout(ABC):
    """Employees, shifts and days are integers. `shift_names` includes the days off in `rest`."""

    staff_names: dict[int, str]
    staff_noun: str
    staff_attributes: AttributeTable
    shift_names: dict[int, str]
    shift_attributes: AttributeTable
    rest: Indexes  # Every way of not working, such as a day off or leave.
    days_off: Indexes  # Those of `rest` that a planner chooses.
    ordinal_shift_names: Mapping[str, int] = MappingProxyType({})  # If shifts lie on an axis.

    def __init__(self, vocabulary: Vocabulary, array: Array, day_axis: Axis) -> None:
        self.vocabulary, self.array, self.day_axis = vocabulary, array, day_axis

    @abstractmethod
    def build_specs(self, statement: RosterStatement) -> list[RuleSpec]:
        """Return rules that together say `statement`, or none if no template does."""

    def find_sole_employee(self, example: Example) -> int | None:
        """Return the one employee whom `example` shows, if the layout can tell."""
        return None

    @cached_property
    def all_shifts(self) -> Indexes:
        return frozenset(self.shift_names)

    @cached_property
    def work(self) -> Indexes:
        return self.all_shifts - self.rest

    @cached_property
    def day_shifts(self) -> Indexes:
        """The shift that is called day or, if there is none, all work but nights."""
        names = {shift: self.shift_names[shift].casefold() for shift in self.work}
        named = frozenset(shift for shift, name in names.items() if name in ("d", "day", "days"))
        return named or frozenset(s for s, name in names.items() if name not in ("n", "night"))

    @cached_property
    def all_staff(self) -> Indexes:
        return frozenset(self.staff_names)

    @cached_property
    def all_days(self) -> Indexes:
        return frozenset(range(self.day_axis.size))

    @cached_property
    def weekdays(self) -> list[int]:
        """The weekday of each day, from 0 for Monday. Days with no such label start on a Monday."""
        axis = self.day_axis
        if axis.dates:
            return [date.weekday() for date in axis.dates]
        return get_label_weekdays(axis) or [index % 7 for index in range(axis.size)]

    def select_days(self, *weekdays: int) -> Indexes:
        return frozenset(day for day, weekday in enumerate(self.weekdays) if weekday in weekdays)

    def create_selector(self, *partitions: AxisPartition) -> AxisSelector:
        return AxisSelector((self.array.name,), partitions)

    def build_filter(self, axis: Axis, indexes: Indexes | None) -> tuple[AxisPartition, ...]:
        """Return partitions that keep `indexes` as one part: by an attribute if one fits."""
        if indexes is None or len(indexes) == axis.size:
            return ()
        if axis.dates and indexes == self.select_days(weekday := self.weekdays[min(indexes)]):
            return (FilterByAttribute(axis.name, WEEKDAY, WEEKDAY_NAMES[weekday]),)
        for attribute, value, members in iter_unit_classes(axis, self.vocabulary):
            if frozenset(members) == indexes and (len(indexes) > 1 or axis.dates):
                return (FilterByAttribute(axis.name, attribute, value),)
        return (Subset(axis.name, tuple(sorted(indexes))),)

    def build_iteration(self, axis: Axis, indexes: Indexes | None) -> tuple[AxisPartition, ...]:
        """Return partitions that take each of `indexes` in turn."""
        match self.build_filter(axis, indexes):
            case (Subset(name, chosen),):
                return (Chosen(name, chosen),)
            case partitions:
                return (*partitions, Every(axis.name))

    def split_by_weekday(self, days: Indexes | None) -> list[Indexes | None]:
        """Split whole weekdays that no one attribute selects, so that each part transfers."""
        if days is None or not self.day_axis.dates:
            return [days]
        weekdays = sorted({self.weekdays[day] for day in days})
        is_listed = any(isinstance(p, Subset) for p in self.build_filter(self.day_axis, days))
        if is_listed and self.select_days(*weekdays) == days:
            return [self.select_days(weekday) for weekday in weekdays]
        return [days]
