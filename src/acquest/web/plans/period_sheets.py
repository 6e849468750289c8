"""The sheet of a period to plan: created from dates and staff, or uploaded."""

import calendar
import datetime
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from acquest.errors import InputError, quote_value
from acquest.io.atomic_write import write_atomically
from acquest.io.tables import Roster, create_empty_sheet
from acquest.io.tables.documents import get_file_format
from acquest.problem.periods import EMPLOYEE_AXIS, AttributeValue, Period, compute_name_key
from acquest.problem.problem import Problem
from acquest.web.forms import (
    create_field_error,
    hide_directories,
    require_date,
    require_field,
    require_items,
    require_name,
)
from acquest.web.plans.saved_plan import EmployeeAttributes, read_sheet, set_staff

MAX_DATE_COUNT, MAX_CELL_COUNT = 186, 20_000


def propose_next_period(latest: Period, problem: Problem) -> dict[str, Any]:
    """The next calendar month after a month, or else as many days again, with the same staff."""
    first, last = latest.dates[0], latest.dates[-1]
    start = last + datetime.timedelta(1)
    end = start + (last - first)
    if first.day == start.day == 1 and first.month == last.month:
        end = start.replace(day=calendar.monthrange(start.year, start.month)[1])
    return describe_staff(latest, problem) | {"first_date": str(start), "last_date": str(end)}


def describe_staff(period: Period, problem: Problem) -> dict[str, Any]:
    """The dates and staff of `period`, in the form that `create_sheet` reads."""
    attributes = _merge_attributes(period, problem)
    table = problem.vocabulary.axis_attributes.get(EMPLOYEE_AXIS)
    known = table.attributes if table else {}
    return {
        "first_date": str(period.dates[0]),
        "last_date": str(period.dates[-1]),
        "employees": [
            {"name": e, "attributes": {name: own.get(e) for name, own in attributes.items()}}
            for e in period.employees
        ],
        "attribute_values": {
            name: sorted({*own.values(), *(() if own else known[name].values())}, key=str)
            for name, own in attributes.items()
        },
    }


def create_sheet(template: Roster, data: dict[str, Any], problem: Problem, parent: Path) -> Roster:
    """Write an empty sheet like `template`, for the dates and staff in `data`, under `parent`."""
    first, last = require_date(data, "first_date"), require_date(data, "last_date")
    if not 2 <= (date_count := (last - first).days + 1) <= MAX_DATE_COUNT:
        raise InputError(f"A period has 2 to {MAX_DATE_COUNT} days. Check the first and last day.")
    dates = [first + datetime.timedelta(day) for day in range(date_count)]
    employees, attributes = _parse_staff(require_items(data, "employees", dict))
    _check_size(len(employees), date_count)
    suffix = ".csv" if get_file_format(template.document.path) == "csv" else ".xlsx"
    with hide_directories([template.document.path]):
        content = create_empty_sheet(template, dates, employees, attributes)
    roster = store_sheet(f"{first}{suffix}", content, problem, parent, employees)
    if not roster.blocks[0].orientation.has_names_in_cells:
        if len(roster.period.employees) != len(employees):
            read_keys = set(map(compute_name_key, roster.period.employees))
            name = next((e for e in employees if compute_name_key(e) not in read_keys), "")
            raise InputError(f"{quote_value(name)} would not be read as a name. Choose another.")
        spellings = dict(zip(employees, roster.period.employees))
        employees = list(spellings.values())
        attributes = {n: {spellings[e]: v for e, v in own.items()} for n, own in attributes.items()}
    return set_staff(roster, employees, attributes)


def store_sheet(
    name: str, content: bytes, problem: Problem, parent: Path, employees: Sequence[str] = ()
) -> Roster:
    """Write a sheet to a new directory under `parent`, and read it with empty cells unassigned."""
    path = parent / secrets.token_hex(4) / name
    path.parent.mkdir(parents=True)
    write_atomically(path, [content])
    with hide_directories([path]):
        roster = read_sheet(path, problem, employees)
    _check_size(len(roster.period.employees), len(roster.period.dates))
    return roster


def _check_size(employee_count: int, date_count: int) -> None:
    if employee_count * date_count > MAX_CELL_COUNT:
        raise InputError(
            f"{employee_count:,} people by {date_count:,} days are over the limit of "
            f"{MAX_CELL_COUNT:,} cells. Plan a shorter period."
        )


def _parse_staff(entries: list[dict[str, Any]]) -> tuple[list[str], EmployeeAttributes]:
    employees: dict[str, str] = {}
    attributes: dict[str, dict[str, AttributeValue]] = {}
    for entry in entries:
        if (key := compute_name_key(employee := require_name(entry, "name"))) in employees:
            raise InputError(f"{quote_value(employee)} is listed twice. Remove or rename one.")
        employees[key] = employee
        for name, value in require_field(entry, "attributes", dict).items():
            if isinstance(value, int | str):
                attributes.setdefault(name, {})[employee] = value
            elif value is not None:
                raise create_field_error("attributes")
    if not employees:
        raise InputError("A period needs at least one person. Add one.")
    return list(employees.values()), attributes


def _merge_attributes(period: Period, problem: Problem) -> EmployeeAttributes:
    """The attributes in the sheet of `period`, over those that `problem` declares."""
    vocabulary = problem.vocabulary
    table = vocabulary.axis_attributes.get(EMPLOYEE_AXIS)
    labels = next(iter(vocabulary.arrays.values())).axes[0].labels or ()
    declared = {
        name: {labels[i]: value for i, value in own.items() if labels[i] in period.employees}
        for name, own in (table.attributes if table else {}).items()
    }
    return {
        name: {**declared.get(name, {}), **period.attributes.get(name, {})}
        for name in dict.fromkeys([*declared, *period.attributes])
    }
