"""The `[layout]` table of a problem file: where the parts of a dated roster are in a sheet."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from acquest.errors import InputError, error_context, format_suggestion, quote_value
from acquest.problem.declarations import require_list, require_mapping


class Orientation(StrEnum):
    """What the rows are, by what the columns are."""

    EMPLOYEES_BY_DATES = "employees-by-dates"
    DATES_BY_EMPLOYEES = "dates-by-employees"
    SHIFTS_BY_DATES = "shifts-by-dates"
    DATES_BY_SHIFTS = "dates-by-shifts"
    RECORDS = "records"  # A row for each employee and date.

    @classmethod
    def from_axes(cls, *, is_transposed: bool, has_names_in_cells: bool) -> Orientation:
        """`is_transposed` is true if the dates run down."""
        if has_names_in_cells:
            return cls.DATES_BY_SHIFTS if is_transposed else cls.SHIFTS_BY_DATES
        return cls.DATES_BY_EMPLOYEES if is_transposed else cls.EMPLOYEES_BY_DATES

    @property
    def has_names_in_cells(self) -> bool:
        return self in (Orientation.SHIFTS_BY_DATES, Orientation.DATES_BY_SHIFTS)


@dataclass(frozen=True)
class TableLayout:
    """Decisions about a sheet. Whatever is left out, or absent from a sheet, is inferred.

    A row or a column is referred to by its label, or by its position: "row 4", "column B". There
    are no counts of rows or columns, so one layout fits periods with other dates and employees.
    """

    orientation: Orientation | None = None
    dates: str | None = None  # The line that holds the dates.
    names: tuple[str, ...] = ()  # The lines whose texts together name an employee, or a shift.
    codes: str | None = None  # In a table of records, the column of shift codes.
    attributes: tuple[str, ...] | None = None
    groups: tuple[str, ...] = ()  # Headings above some of the employees.
    ignored: tuple[str, ...] = ()
    included: tuple[str, ...] = ()  # Employees or shifts, whatever their cells look like.
    ignored_sheets: tuple[str, ...] = ()
    # By sheet or file name, a date in the month of the sheet's first day number.
    start_dates: Mapping[str, datetime.date] = field(default_factory=dict)
    spellings: Mapping[str, str] = field(default_factory=dict)  # From a variant to a code or name.

    @classmethod
    def from_data(cls, data: Any) -> TableLayout:
        arguments = {}
        for key, value in require_mapping(data, (item.name for item in fields(cls))).items():
            with error_context(key):
                arguments[key] = _parse_field(key, value)
        return cls(**arguments)

    def to_data(self) -> dict[str, Any]:
        """The inverse of `from_data`, without the fields that have their default."""
        data: dict[str, Any] = {}
        default = TableLayout()
        for key, value in vars(self).items():
            if value == getattr(default, key):
                continue
            if isinstance(value, Mapping):
                data[key] = {name: str(item) for name, item in value.items()}
            else:
                data[key] = list(value) if isinstance(value, tuple) else str(value)
        return data


def _parse_field(key: str, value: Any) -> Any:
    match key:
        case "orientation":
            if value not in list(Orientation):
                hint = format_suggestion(value, map(str, Orientation))
                raise InputError(f"{quote_value(value)} is not an orientation. {hint}")
            return Orientation(value)
        case "dates" | "codes":
            return _require_text(value)
        case "start_dates":
            return {name: parse_iso_date(item) for name, item in require_mapping(value).items()}
        case "spellings":
            return {name: _require_text(item) for name, item in require_mapping(value).items()}
    return tuple(map(_require_text, require_list(value)))


def _require_text(value: Any) -> str:
    if not isinstance(value, str):
        raise InputError(f"{quote_value(value)} is not a string. Put it in quotes.")
    return value


def parse_iso_date(value: Any) -> datetime.date:
    try:
        date = datetime.date.fromisoformat(str(value))
    except ValueError:
        date = datetime.date.min
    if not 1900 <= date.year <= 2200:
        raise InputError(f"{quote_value(value)} is not a date. Write it like 2027-03-01.")
    return date
