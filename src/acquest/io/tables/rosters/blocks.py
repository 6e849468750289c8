"""A block: one table of a roster, with the role of each of its rows and columns."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from acquest.errors import InputError, quote_value
from acquest.io.tables.cells import CellIndex, Line, Sheet
from acquest.io.tables.diagnostics import Diagnostic, DiagnosticKind
from acquest.io.tables.rosters.regions import Region
from acquest.problem.layout import Orientation


class Role(StrEnum):
    """What a row or a column is used for. Roster cells are where two CELLS lines cross."""

    DATES = "dates"
    HEADER = "header"  # Weekday names and column headers.
    NAMES = "names"  # Of the employees, or of the shifts if the cells hold employees.
    ATTRIBUTE = "attribute"
    GROUP = "group"  # A heading above some of the employees.
    CELLS = "cells"
    SUMMARY = "summary"  # Totals and head counts.
    IGNORED = "ignored"  # Titles, legends and notes.
    HIDDEN = "hidden"
    EMPTY = "empty"


class ShiftEntry(NamedTuple):
    text: str  # The shift code.
    cell: CellIndex


type EntryKey = tuple[str, datetime.date]


@dataclass(eq=False)
class Block:
    region: Region
    orientation: Orientation
    dates: list[datetime.date]
    employees: list[str] = field(default_factory=list)
    name_cells: dict[str, CellIndex] = field(default_factory=dict)  # The first of each employee.
    entries: dict[EntryKey, ShiftEntry] = field(
        default_factory=dict
    )  # By employee, for non-empty cells.
    # The cells of each employee and date or, if the cells hold names, of each shift and date.
    slots: dict[EntryKey, list[CellIndex]] = field(default_factory=dict)
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)  # By name and employee.
    roles: dict[Line, Role] = field(default_factory=dict)
    # Labelled lines that are certainly no part of the roster, even in a sheet with empty cells.
    excluded_lines: list[Line] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def sheet(self) -> Sheet:
        return self.region.view.sheet

    def get_lines(self, role: Role) -> list[Line]:
        return [line for line, line_role in self.roles.items() if line_role == role]

    def add_diagnostic(
        self, kind: DiagnosticKind, lines: Iterable[Line] = (), texts: Sequence[str] = ()
    ) -> None:
        self.diagnostics.append(
            Diagnostic(kind, self.region.view.source, tuple(lines), tuple(texts))
        )


class NotRosterError(Exception):
    """A table has dates, but `diagnostic` says why it is not one value per employee and date."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


def create_block(region: Region, orientation: Orientation) -> Block:
    """A block with the roles of the date line, the weekday rows and the date columns."""
    view = region.view
    block = Block(region, orientation, list(region.columns_by_date))
    block.roles[view.get_row_line(region.date_line.row)] = Role.DATES
    block.roles |= {view.get_row_line(row): Role.HEADER for row in region.weekday_rows}
    block.roles |= {view.get_column_line(column): Role.CELLS for column in region.dates}
    block.diagnostics += region.date_line.diagnostics
    return block


def compute_roles(sheet: Sheet, blocks: Iterable[Block]) -> tuple[list[Role], list[Role]]:
    """The role of each row and of each column of `sheet`."""
    has_text = sheet.cells != 0
    roles = {
        axis: [
            Role.HIDDEN if index in hidden else Role.IGNORED if is_used else Role.EMPTY
            for index, is_used in enumerate(has_text.any(axis=dimension).tolist())
        ]
        for axis, dimension, hidden in (
            ("row", 1, sheet.hidden_rows),
            ("column", 0, sheet.hidden_columns),
        )
    }
    priority = list(Role).index
    for block in blocks:
        for line, role in block.roles.items() if block.sheet is sheet else ():
            roles[line.axis][line.index] = min(roles[line.axis][line.index], role, key=priority)
    return roles["row"], roles["column"]


def create_repeated_dates_error(region: Region) -> NotRosterError:
    lines = (region.view.get_row_line(region.date_line.row),)
    return NotRosterError(Diagnostic(DiagnosticKind.REPEATED_DATES, region.view.source, lines))


def create_date_error(region: Region, column: int) -> InputError:
    """The error for a column that holds roster cells but has no valid date."""
    view, row = region.view, region.date_line.row
    line, text = view.get_column_line(column), view.rows[row][column]
    reason = f"{quote_value(text)} is not the next date" if text else "there is no date"
    return InputError(
        f"{view.format_cell(row, column)}: {reason}, but {line} holds roster cells. Correct the "
        f'date, hide the {line.axis}, or add "{line}" to `ignored` under [layout].'
    )
