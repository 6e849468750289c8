"""Periods of a dated roster, and the timeline that joins them into one instance of a problem."""

import datetime
import itertools
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from acquest.arrays import IntArray
from acquest.errors import InputError, error_context
from acquest.problem.examples import UNASSIGNED, Example
from acquest.problem.problem import Problem
from acquest.problem.variables import Array, Value, Vocabulary

ROSTER_ARRAY, EMPLOYEE_AXIS, DATE_AXIS = "roster", "employee", "date"
MAX_TIMELINE_VARIABLE_COUNT = 2_000_000
HISTORY_SOURCE = "the model's history"
_HISTORY_LENGTH = datetime.timedelta(weeks=4)

type AttributeValue = int | str | bool


@dataclass(frozen=True)
class Period:
    """One roster, such as a month, with its own employees and dates."""

    source: str  # For messages, like "ward.xlsx, sheet March".
    employees: tuple[str, ...]
    dates: tuple[datetime.date, ...]  # Ascending. There may be gaps.
    values: tuple[tuple[Value | None, ...], ...]  # By employee and date. None is unassigned.
    # By attribute name and employee.
    attributes: Mapping[str, Mapping[str, AttributeValue]] = field(default_factory=dict)


@dataclass(frozen=True)
class PeriodOverlap:
    """Two periods assign the same employees on some dates. `later` takes precedence."""

    earlier: Period
    later: Period
    first_date: datetime.date
    last_date: datetime.date
    conflict_count: int  # The number of cells in which they differ.


@dataclass(frozen=True, eq=False)
class Timeline:
    problem: Problem  # On all the employees, by every date from the first to the last.
    assignment: Example  # Unassigned where an employee is absent or a date is in no period.
    periods: tuple[Period, ...]  # By first date.
    period_ranges: tuple[range, ...]  # For each of `periods`, its indexes on the date axis.
    overlaps: tuple[PeriodOverlap, ...]

    def get_variables(self, period: Period) -> IntArray:
        """The variable of each cell of `period`, by employee and date."""
        return _find_variables(require_roster_array(self.problem.vocabulary), period)

    def extract_values(self, period: Period, assignment: Example) -> list[list[Value | None]]:
        """The values that `assignment` gives to the cells of `period`, like `Period.values`."""
        vocabulary = self.problem.vocabulary
        array = require_roster_array(vocabulary)
        codes = assignment.to_row(vocabulary.size)[self.get_variables(period)].tolist()
        return [
            [None if code == UNASSIGNED else vocabulary.decode_value(array, code) for code in row]
            for row in codes
        ]


def compute_name_key(name: str) -> str:
    """A key that is equal for names that differ only in letter case and spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def get_roster_array(vocabulary: Vocabulary) -> Array | None:
    """The array `roster`, if its axes are `employee` (names) and `date` (ISO dates)."""
    array = vocabulary.arrays.get(ROSTER_ARRAY)
    if array is None or [axis.name for axis in array.axes] != [EMPLOYEE_AXIS, DATE_AXIS]:
        return None
    try:
        labels = tuple(date.isoformat() for date in get_roster_dates(array))
    except ValueError:
        return None
    return array if array.axes[0].labels and array.axes[1].labels == labels else None


def require_roster_array(vocabulary: Vocabulary) -> Array:
    if (array := get_roster_array(vocabulary)) is None:
        raise InputError(
            "the problem has no array `roster` with the axes `employee` (names) and `date` (ISO "
            "dates). Draft one from dated sheets with `acquest init`."
        )
    return array


def get_roster_dates(array: Array) -> list[datetime.date]:
    return list(map(datetime.date.fromisoformat, array.axes[1].labels or ()))


def build_timeline(problem: Problem, periods: Iterable[Period]) -> Timeline:
    """Instantiate `problem`, without its `known` constraints, on all of `periods`.

    Where periods overlap, the one that starts later takes precedence, or on a tie the one given
    later. The same holds for attributes, which also take precedence over the problem's.
    """
    array = require_roster_array(problem.vocabulary)
    ordered = sorted(periods, key=lambda period: period.dates[0])
    if not ordered:
        raise InputError("periods is empty. Give at least one period.")
    first_date, last_date = ordered[0].dates[0], max(period.dates[-1] for period in ordered)
    employees = _collect_employees(array, ordered)
    date_count = (last_date - first_date).days + 1
    if len(employees) * date_count > MAX_TIMELINE_VARIABLE_COUNT:
        raise InputError(
            f"{len(employees):,} employees from {first_date} to {last_date} are over the limit of "
            f"{MAX_TIMELINE_VARIABLE_COUNT:,} cells. Check the dates, or use fewer periods."
        )
    dates = [(first_date + datetime.timedelta(day)).isoformat() for day in range(date_count)]
    instance = Problem.from_data(
        _build_instance_data(problem, ordered, employees, dates),
        max_variable_count=MAX_TIMELINE_VARIABLE_COUNT + problem.vocabulary.size,
    )
    row, overlaps = _merge_values(instance.vocabulary, ordered)
    ranges = tuple(
        range((period.dates[0] - first_date).days, (period.dates[-1] - first_date).days + 1)
        for period in ordered
    )
    return Timeline(instance, Example.from_row(row), tuple(ordered), ranges, tuple(overlaps))


def extract_history(problem: Problem, periods: Sequence[Period]) -> Period | None:
    """Return the last weeks of `periods`, or None if there are no periods.

    Model files are shared, so every fixed value becomes the first one, which hides sickness.
    """
    if not periods:
        return None
    cutoff = max(period.dates[-1] for period in periods) - _HISTORY_LENGTH
    timeline = build_timeline(problem, (p for p in periods if p.dates[-1] > cutoff))
    vocabulary = timeline.problem.vocabulary
    array = require_roster_array(vocabulary)
    dates = tuple(sorted({date for p in timeline.periods for date in p.dates if date > cutoff}))
    history = Period(HISTORY_SOURCE, tuple(array.axes[0].labels or ()), dates, ())
    row = timeline.assignment.to_row(vocabulary.size)
    if array.fixed_values:
        row = np.where(np.isin(row, list(array.fixed_values)), min(array.fixed_values), row)
    values = timeline.extract_values(history, Example.from_row(row))
    return replace(history, values=tuple(map(tuple, values)))


def _collect_employees(array: Array, periods: Sequence[Period]) -> list[str]:
    """In order of appearance, spelled as the problem does, or else as the first period does."""
    spellings = {compute_name_key(label): label for label in array.axes[0].labels or ()}
    employees: dict[str, str] = {}
    for period in periods:
        keys = list(map(compute_name_key, period.employees))
        if len(set(keys)) < len(keys):
            raise InputError(f"{period.source}: two employees have the same name. Rename one.")
        for key, name in zip(keys, period.employees):
            employees.setdefault(key, spellings.get(key, name))
    return list(employees.values())


def _build_instance_data(
    problem: Problem, periods: Sequence[Period], employees: list[str], dates: list[str]
) -> dict[str, Any]:
    axes = {EMPLOYEE_AXIS: employees, DATE_AXIS: dates}
    variables = {
        name: spec | {"axes": {axis: axes.get(axis, old) for axis, old in spec["axes"].items()}}
        if "axes" in spec
        else spec
        for name, spec in problem.data["variables"].items()
    }
    facts = problem.data.get("facts", {})
    axis_facts = {
        axis: _restrict_facts(table, set(axes[axis])) if axis in axes else table
        for axis, table in facts.get("axes", {}).items()
    }
    labels = {compute_name_key(name): name for name in employees}
    for period in periods:
        for name, values in period.attributes.items():
            table = axis_facts.setdefault(EMPLOYEE_AXIS, {})
            name = next((known for known in table if known.casefold() == name.casefold()), name)
            if not isinstance(merged := table.get(name, {}), Mapping):  # A flag, as a list.
                merged = {employee: employee in merged for employee in employees}
            table[name] = {**merged, **{labels[compute_name_key(e)]: v for e, v in values.items()}}
    data = {key: value for key, value in problem.data.items() if key != "known"}
    return data | {"variables": variables, "facts": facts | {"axes": axis_facts}}


def _restrict_facts(table: Mapping[str, Any], labels: set[str]) -> dict[str, Any]:
    """The attributes, flags and pairs of `table` that mention only `labels`."""
    return {
        name: {label: value for label, value in fact.items() if label in labels}
        if isinstance(fact, Mapping)
        else [
            item
            for item in fact
            if labels.issuperset(map(str, item if isinstance(item, list) else [item]))
        ]
        for name, fact in table.items()
    }


def _find_variables(array: Array, period: Period) -> IntArray:
    employees, dates = (axis.labels or () for axis in array.axes)
    rows = {compute_name_key(label): index for index, label in enumerate(employees)}
    first_date = datetime.date.fromisoformat(dates[0])
    row_indexes = [rows[compute_name_key(name)] for name in period.employees]
    column_indexes = [(date - first_date).days for date in period.dates]
    return array.variable_indexes[row_indexes][:, column_indexes]


def _merge_values(
    vocabulary: Vocabulary, periods: Sequence[Period]
) -> tuple[IntArray, list[PeriodOverlap]]:
    array = require_roster_array(vocabulary)
    row, owners = np.full(vocabulary.size, UNASSIGNED), np.full(vocabulary.size, -1)
    overlaps = []
    for index, period in enumerate(periods):
        values = list(itertools.chain.from_iterable(period.values))
        with error_context(period.source):
            lookup = {v: vocabulary.encode_value(array, v) for v in set(values) if v is not None}
        codes = np.array([UNASSIGNED if v is None else lookup[v] for v in values], dtype=np.int64)
        cells = np.flatnonzero(codes != UNASSIGNED)
        variables, codes = _find_variables(array, period).ravel()[cells], codes[cells]
        for owner in sorted(set(owners[variables].tolist()) - {-1}):
            is_shared = owners[variables] == owner
            date_indexes = cells[is_shared] % len(period.dates)
            first, last = period.dates[date_indexes.min()], period.dates[date_indexes.max()]
            conflict_count = int((row[variables] != codes)[is_shared].sum())
            overlaps.append(PeriodOverlap(periods[owner], period, first, last, conflict_count))
        row[variables], owners[variables] = codes, index
    return row, overlaps
