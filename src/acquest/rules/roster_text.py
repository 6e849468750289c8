"""The phrases with which a rule about a roster reads as a ward manager would say it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from acquest.problem.calendar import WEEKDAY, WEEKEND
from acquest.problem.variables import Array, Axis, Value, Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.base import Selector
from acquest.rules.selectors.calendar import (
    CalendarWeeks,
    EachPeriod,
    WeekdayPairs,
    Weekends,
    find_roster_axes,
)
from acquest.rules.selectors.partitions import (
    AxisPartition,
    Blocks,
    Chosen,
    Every,
    Excluding,
    FilterByAttribute,
    Subset,
)
from acquest.rules.value_sets import ValueSet, find_rest_codes
from acquest.rules.wording import (
    find_staff_and_day_axes,
    format_plain_label,
    join_words,
    split_into_runs,
)

_VERBS = {"work": "works", "have": "has"}


@dataclass(frozen=True)
class RosterPhrases:
    """A row rule speaks of each employee in `who`. A column rule counts them on each date."""

    array: Array
    vocabulary: Vocabulary
    is_row: bool
    who: str  # "" for all staff, else such as "Ana and Ben" or "senior staff".
    is_plural: bool
    when: str  # "" for the whole period, else such as "in each calendar week" or "on Mondays".
    member_count: int = 0  # How many employees `who` lists by name.
    exceptions: str = ""  # Such as " except Ana".

    def format_statement(self, verb: str, predicate: str) -> str:
        """Return a sentence such as "Everyone works at most 5 days in a row."."""
        subject = (self.who or "everyone") + self.exceptions
        return self.join_sentence(subject, self._conjugate_verb(verb), predicate, self.when)

    def format_denial(self, verb: str, predicate: str) -> str:
        """Return a sentence such as "Nobody works N." or "Ana never works N."."""
        subject = f"{self.who}{self.exceptions} never" if self.who else f"nobody{self.exceptions}"
        return self.join_sentence(subject, self._conjugate_verb(verb), predicate, self.when)

    def join_sentence(self, *parts: str) -> str:
        text = " ".join(part for part in parts if part)
        is_name = self.member_count and text.startswith(self.who)
        return f"{text}." if is_name else f"{text[:1].upper()}{text[1:]}."

    def is_work(self, values: ValueSet) -> bool:
        return bool(self._rest) and self._encode_set(values) == self.array.value_set - self._rest

    def format_only_shifts(self, values: ValueSet) -> str:
        """Return the shifts that `values` leaves, if it is all shifts but some. Else ""."""
        others = self.array.value_set - self._encode_set(values)
        if not (values.is_complement and self._rest < others):
            return ""
        return self._list_values(
            ValueSet.from_codes(others - self._rest, self.array, self.vocabulary)
        )

    def is_rest(self, values: ValueSet) -> bool:
        """Whether `values` are the days off, with or without leave."""
        choosable = self._rest - self.array.fixed_values
        return bool(choosable) and self._encode_set(values) in (self._rest, choosable)

    def format_days(
        self, values: ValueSet, bounds: Bounds, work_unit: str = "shift"
    ) -> tuple[str, str]:
        """Return a verb and an amount: ("work", "at most 4 N shifts"), ("have", "2 days off")."""
        if self.is_rest(values):
            has_leave = not self.array.fixed_values.isdisjoint(self._encode_set(values))
            return "have", f"{bounds.format_amount('day')} off{' or on leave' if has_leave else ''}"
        if self.is_work(values):
            return "work", bounds.format_amount(work_unit)
        if values.is_complement:
            return "have", f"{bounds.format_amount('day')} other than {self._list_values(values)}"
        if _has_numeric_code(values):  # "at most 3 2 shifts" would be misread.
            return "work", f"{self._list_values(values)} on {bounds.format_amount('day')}"
        return "work", bounds.format_amount(f"{self._list_values(values)} shift")

    def format_shifts(self, values: ValueSet) -> str:
        """Return a plural: "shifts", "N shifts", "days on shift 3"."""
        if self.is_work(values):
            return "shifts"
        listed = self.format_day(values)
        return f"days on {listed}" if _has_numeric_code(values) else f"{listed} shifts"

    def format_day(self, values: ValueSet) -> str:
        """Return what one day holds: "a shift", "a day off", "E or L"."""
        if self.is_work(values) or self.is_rest(values):
            return "a shift" if self.is_work(values) else "a day off"
        listed = self._list_values(values)
        return f"anything but {listed}" if values.is_complement else listed

    @property
    def _rest(self) -> frozenset[int]:
        return frozenset(find_rest_codes(self.array, self.vocabulary))

    def _encode_set(self, values: ValueSet) -> frozenset[int]:
        return frozenset(values.encode_values(self.array.start_index, self.vocabulary))

    def _list_values(self, values: ValueSet) -> str:
        listed = join_words(values.values, "or")
        return f"shift {listed}" if _has_numeric_code(values) else listed

    def _conjugate_verb(self, verb: str) -> str:
        return verb if self.is_plural else _VERBS[verb]


def build_roster_phrases(selector: Selector, vocabulary: Vocabulary) -> RosterPhrases | None:
    """Return None unless `selector` yields rows or columns of a roster, or parts of them."""
    if not isinstance(selector, AxisSelector) or len(selector.arrays) > 1:
        return None
    array = vocabulary.arrays[selector.arrays[0]]
    axes = find_roster_axes(array)
    if not axes and find_rest_codes(array, vocabulary):  # With a day off, the values are shifts.
        axes = find_staff_and_day_axes(array)
    if not axes:
        return None
    staff, dates = ([p for p in selector.partitions if p.axis == axis.name] for axis in axes)
    is_row, is_column = (any(isinstance(p, Every | Chosen) for p in ps) for ps in (staff, dates))
    who, when = _format_staff(staff, axes[0]), _format_dates(dates, axes[1])
    if is_row == is_column or who is None or when is None:
        return None
    member_count = sum(len(p.indexes) for p in staff if isinstance(p, Chosen | Subset))
    is_plural = bool(who) and member_count != 1
    exceptions = format_excluded_staff(staff, array)
    if exceptions and not is_row:
        return None
    return RosterPhrases(array, vocabulary, is_row, who, is_plural, when, member_count, exceptions)


def format_excluded_staff(partitions: Iterable[AxisPartition], array: Array) -> str:
    """Return text such as " except Ana and Ben", or "" if nobody is excluded."""
    axes = {axis.name: axis for axis in array.axes}
    excluded = (p for p in partitions if isinstance(p, Excluding))
    names = [axes[p.axis].format_label(index) for p in excluded for index in p.indexes]
    return f" except {join_words(names)}" if names else ""


def _has_numeric_code(values: ValueSet) -> bool:
    return any(str(value)[:1].isdecimal() for value in values.values)


def _format_staff(partitions: list[AxisPartition], axis: Axis) -> str | None:
    match [partition for partition in partitions if not isinstance(partition, Every | Excluding)]:
        case []:
            return ""
        case [Chosen(_, indexes) | Subset(_, indexes)]:
            return join_words(map(axis.format_label, indexes))
        case [FilterByAttribute(_, attribute, value)]:
            return _format_staff_class(attribute.replace("_", " "), value)
    return None


def _format_staff_class(attribute: str, value: Value | bool) -> str:
    if isinstance(value, bool):
        return f"{'' if value else 'non-'}{attribute} staff"
    share = str(value).casefold().removesuffix("time").rstrip(" -_")
    return f"{share}-time staff" if share in ("full", "part") else f"staff with {attribute} {value}"


def _format_days(indexes: Sequence[int], axis: Axis) -> str:
    if axis.labels or len(indexes) == 1:
        return join_words(format_plain_label(axis, index) for index in indexes)
    runs = split_into_runs([index + 1 for index in indexes])
    return f"days {join_words(f'{run[0]} to {run[-1]}' if run[1:] else run[0] for run in runs)}"


def _format_dates(partitions: list[AxisPartition], axis: Axis) -> str | None:
    phrases = []
    for partition in partitions:
        match partition:
            case Every() | EachPeriod() | Weekends(count=None | 1):
                continue
            case Weekends(count=count):
                phrases.append(f"in any {count} weekends in a row")
            case CalendarWeeks():
                phrases.append("in each calendar week")
            case Blocks(length=length):
                phrases.append(f"in each block of {length} days")
            case FilterByAttribute(attribute=attribute, value=value) if attribute == WEEKEND:
                phrases.append("at weekends" if value else "on weekdays")
            case FilterByAttribute(attribute=attribute, value=value) if attribute == WEEKDAY:
                phrases.append(f"on {value}s")
            case WeekdayPairs(first=first, second=second):
                phrases.append(f"from a {first} to the next {second}")
            case Chosen(indexes=indexes) | Subset(indexes=indexes):
                phrases.append(f"on {_format_days(indexes, axis)}")
            case _:
                return None
    return " ".join(phrases)
