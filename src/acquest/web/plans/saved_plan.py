"""A plan as it is stored: its values, its pins and, for a period, the sheet that it fills."""

import copy
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from acquest.io.tables import Roster, read_unfilled_roster
from acquest.problem.periods import AttributeValue
from acquest.problem.problem import Problem
from acquest.web.forms import create_field_error
from acquest.web.plans.planner import Labels
from acquest.web.storage import open_record, write_record

RECORD_FILE = "plan.json"

type EmployeeAttributes = Mapping[
    str, Mapping[str, AttributeValue]
]  # By attribute name and employee.


@dataclass(frozen=True, eq=False)
class SavedPlan:
    labels: Labels
    pins: frozenset[int] = frozenset()
    roster: Roster | None = None
    revision: str = field(default_factory=lambda: secrets.token_hex(8), init=False)

    @classmethod
    def load_directory(cls, directory: Path, problem: Problem) -> SavedPlan:
        with open_record(directory / RECORD_FILE) as record:
            roster = None
            if "sheet" in record:
                roster = read_sheet(directory / record["sheet"], problem, record["employees"])
                roster = set_staff(roster, record["employees"], record["attributes"])
            plan = cls(record["values"], frozenset(record["pins"]), roster)
            plan.check_cells(problem)
            return plan

    def save_directory(self, directory: Path) -> None:
        """The roster's document must be inside `directory` already."""
        record: dict[str, Any] = {"values": self.labels, "pins": sorted(self.pins)}
        if roster := self.roster:
            record["sheet"] = roster.document.path.relative_to(directory).as_posix()
            record["employees"] = roster.period.employees
            record["attributes"] = roster.period.attributes
        write_record(directory / RECORD_FILE, record)

    def check_cells(self, problem: Problem) -> None:
        """Raise an `InputError` unless every label is in its domain and every pin is assigned."""
        vocabulary, start_index = problem.vocabulary, 0
        for array in vocabulary.arrays.values():
            period = self.roster.period if self.roster else None
            size = len(period.employees) * len(period.dates) if period else array.size
            domain = {None, *(vocabulary.format_value(array, code) for code in array.values)}
            if not domain.issuperset(self.labels[start_index : start_index + size]):
                raise create_field_error("values")
            start_index += size
        if len(self.labels) != start_index:
            raise create_field_error("values")
        if not all(0 <= pin < start_index and self.labels[pin] is not None for pin in self.pins):
            raise create_field_error("pins")


def read_sheet(path: Path, problem: Problem, employees: Sequence[str] = ()) -> Roster:
    """Read a sheet to fill. The rows of `employees` count as staff, whatever they look like."""
    inclusive = copy.copy(problem)
    inclusive.layout = replace(problem.layout, included=(*problem.layout.included, *employees))
    return read_unfilled_roster(path, inclusive)


def set_staff(roster: Roster, employees: list[str], attributes: EmployeeAttributes) -> Roster:
    """Return `roster` with the staff and attributes that its sheet has no cells for.

    An empty sheet whose cells hold names lists nobody, and attributes may be on another sheet.
    """
    period = roster.period
    rows = dict(zip(period.employees, period.values))
    empty_row = (None,) * len(period.dates)
    values = tuple(rows.get(employee, empty_row) for employee in employees)
    period = replace(period, employees=tuple(employees), values=values, attributes=attributes)
    return replace(roster, period=period)
