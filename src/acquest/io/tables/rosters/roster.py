"""A roster in a document: its period, the address of each cell, and how to write values back."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from acquest.errors import InputError, error_context, quote_value
from acquest.io.tables.cells import (
    BLANK_MARKS,
    CellIndex,
    Sheet,
    casefold_text,
    format_cell,
    format_reference,
    parse_integer,
    sheet_context,
)
from acquest.io.tables.documents import Document, get_file_format
from acquest.io.tables.formats.delimited import edit_csv
from acquest.io.tables.formats.workbook_writing import edit_workbook
from acquest.io.tables.rosters.blocks import Block, EntryKey, Role, compute_roles
from acquest.io.tables.rosters.views import CLOCK_TIME
from acquest.problem.periods import Period
from acquest.problem.variables import Value

type CellValues = Sequence[Sequence[Value | None]]  # By employee and date, like `Period.values`.


class CellAddress(NamedTuple):
    sheet_name: str  # Empty for a CSV file.
    reference: str  # Like "D5".

    def __str__(self) -> str:
        return f"sheet {self.sheet_name}, " * bool(self.sheet_name) + f"cell {self.reference}"


@dataclass(frozen=True, eq=False)
class Roster:
    document: Document
    blocks: Sequence[Block]
    period: Period
    blank: Value | None  # The value that is written as an empty cell.
    # The document's other rosters, and its staff and code tables: their formulas are input.
    input_blocks: Sequence[Block] = ()
    lookup_sheets: Sequence[Sheet] = ()

    @property
    def sheets(self) -> list[Sheet]:
        return list(dict.fromkeys(block.sheet for block in self.blocks))

    def get_address(
        self, employee: str, date: datetime.date, value: Value | None = None
    ) -> CellAddress | None:
        """The cell of `employee` on `date`, or None if there is none.

        If the cells hold names, it is the cell that names the employee, or else the first cell of
        the shift `value`.
        """
        for block in self._blocks_by_date.get(date, ()):
            if entry := block.entries.get((employee, date)):
                return CellAddress(block.sheet.name, format_reference(*entry.cell))
        if slot := self._find_slot(employee, date, value):
            return CellAddress(slot[0].sheet.name, format_reference(*slot[1][0]))
        return None

    def can_write(self, employee: str, date: datetime.date, value: Value) -> bool:
        """Whether the sheet has a cell in which `value` can be stated for `employee` on `date`."""
        return value == self.blank or self._find_slot(employee, date, value) is not None

    def is_locked(self, employee: str, date: datetime.date) -> bool:
        """Whether the cell of `employee` on `date` is merged or a formula, so that it must stay."""
        for block in self._blocks_by_date.get(date, ()):
            entry = block.entries.get((employee, date))
            for cell in [entry.cell] if entry else block.slots.get((employee, date), ()):
                sheet = block.sheet
                is_merged = any(merged.contains_cell(cell) for merged in sheet.merged_ranges)
                if is_merged or cell in sheet.formula_cells:
                    return True
        return False

    def fill(self, values: CellValues, *, overwrite: bool = False) -> bytes:
        """The document with `values` in its unassigned cells. None leaves a cell as it is.

        A value that differs from an assigned cell is an error, unless `overwrite` is true.
        """
        edits: dict[Sheet, dict[CellIndex, str | int]] = defaultdict(dict)
        with error_context(self.document.path):
            changes = dict(self._iter_changes(values, overwrite))
            for block in self.blocks:
                if block.orientation.has_names_in_cells:
                    edits[block.sheet] |= self._edit_name_lists(block, changes)
                else:
                    edits[block.sheet] |= self._edit_codes(block, changes)
            for sheet, sheet_edits in edits.items():
                with sheet_context(sheet):
                    _check_editable(sheet, sheet_edits)
            if get_file_format(self.document.path) == "csv":
                return edit_csv(self.document.content, edits[self.document.sheets[0]])
            edits_by_name = {sheet.name: sheet_edits for sheet, sheet_edits in edits.items()}
            return edit_workbook(self.document.content, edits_by_name, self._is_result_needed)

    @cached_property
    def _blocks_by_date(self) -> dict[datetime.date, list[Block]]:
        blocks = defaultdict(list)
        for block in self.blocks:
            for date in block.dates:
                blocks[date].append(block)
        return blocks

    @cached_property
    def _shift_slots(self) -> dict[EntryKey, tuple[Block, list[CellIndex]]]:
        """By case-folded shift and date. A dash closes a cell."""
        slots = {}
        for block in self.blocks:
            for (shift, date), cells in block.slots.items():
                texts = {cell: casefold_text(block.sheet.get_text(*cell)) for cell in cells}
                if open_cells := [c for c in cells if not texts[c] or texts[c] not in BLANK_MARKS]:
                    slots[casefold_text(shift), date] = (block, open_cells)
        return slots

    def _find_slot(
        self, employee: str, date: datetime.date, value: Value | None
    ) -> tuple[Block, list[CellIndex]] | None:
        for block in self._blocks_by_date.get(date, ()):
            if block.orientation.has_names_in_cells:
                return self._shift_slots.get((casefold_text(str(value)), date))
            if cells := block.slots.get((employee, date)):
                return block, cells
        return None

    def _iter_changes(
        self, values: CellValues, overwrite: bool
    ) -> Iterator[tuple[EntryKey, Value]]:
        period = self.period
        if [len(row) for row in values] != [len(period.dates)] * len(period.employees):
            raise InputError(
                f"values must have {len(period.employees)} rows of {len(period.dates)} items, "
                "one for each employee and date."
            )
        for employee, old_row, new_row in zip(period.employees, period.values, values):
            for date, old, new in zip(period.dates, old_row, new_row):
                if new is None or new == old:
                    continue
                if old is not None and not overwrite:
                    raise InputError(
                        f"{employee} has {quote_value(old)} on {date}, which {quote_value(new)} "
                        "would replace. Keep the assigned cells, or pass overwrite=True."
                    )
                if not self.can_write(employee, date, new):
                    raise InputError(
                        f"there is no cell for {quote_value(new)} of {employee} on {date}. "
                        "Add a row or a column for it."
                    )
                yield (employee, date), new

    def _edit_codes(
        self, block: Block, changes: dict[EntryKey, Value]
    ) -> dict[CellIndex, str | int]:
        edits: dict[CellIndex, str | int] = {}
        for key in changes.keys() & block.slots.keys():
            value, (cell, *end_cells) = changes[key], block.slots[key]
            times = str(value).split("-")
            old_times = block.entries[key].text.split("-") if key in block.entries else []
            if end_cells and _is_time_pair(old_times):
                edits[end_cells[0]] = ""
            if value == self.blank:
                edits |= {cell: ""} if key in block.entries else {}
            elif end_cells and _is_time_pair(times):
                edits[cell], edits[end_cells[0]] = times
            else:
                number = parse_integer(text := str(value))
                edits[cell] = number if number is not None and str(number) == text else text
        return edits

    def _edit_name_lists(
        self, block: Block, changes: dict[EntryKey, Value]
    ) -> dict[CellIndex, str | int]:
        """New names go into a shift's empty cells, or after the names in its last cell."""
        names, changed_cells = defaultdict(list), set()
        for key, entry in block.entries.items():
            if key in changes:
                changed_cells.add(entry.cell)
            else:
                names[entry.cell].append(key[0])
        for (employee, date), value in changes.items():
            slot = self._find_slot(employee, date, value)
            if value != self.blank and slot and slot[0] is block:
                cell = next((cell for cell in slot[1] if not names[cell]), slot[1][-1])
                names[cell].append(employee)
                changed_cells.add(cell)
        texts = "\0".join(block.sheet.get_text(*entry.cell) for entry in block.entries.values())
        used = re.search(r"\n|; ?", texts) or re.search(r", ?| ?/ ?| [&+] ", texts)
        separator = used[0] if used else ", "
        if any((separator.strip() or "\n") in name for name in self.period.employees):
            separator = "; "
        return {cell: separator.join(names[cell]) for cell in changed_cells}

    @cached_property
    def _input_roles(self) -> dict[str, tuple[list[Role], list[Role]]]:
        blocks = [*self.blocks, *self.input_blocks]
        sheets = {*self.lookup_sheets, *(block.sheet for block in blocks)}
        return {sheet.name: compute_roles(sheet, blocks) for sheet in sheets}

    def _is_result_needed(self, sheet_name: str, cell: CellIndex) -> bool:
        """Whether reading the document again needs the saved result of the formula in `cell`."""
        if sheet_name not in self._input_roles:
            return False
        roles = [
            line_roles[index] if index < len(line_roles) else Role.EMPTY
            for line_roles, index in zip(self._input_roles[sheet_name], cell)
        ]
        own_block = next((b for b in self.blocks if b.sheet.name == sheet_name), None)
        if own_block is None:
            return True
        # Titles, which can give the month, are above the dates and the first employee.
        is_title = cell[0] < min(own_block.slots.values())[0][0] and Role.SUMMARY not in roles
        return is_title or not {Role.SUMMARY, Role.IGNORED}.intersection(roles)


def _is_time_pair(texts: Sequence[str]) -> bool:
    return len(texts) == 2 and all(map(CLOCK_TIME.fullmatch, texts))


def _check_editable(sheet: Sheet, edits: dict[CellIndex, str | int]) -> None:
    for cell in sorted(edits):
        if cell in sheet.formula_cells:
            raise InputError(
                f"{format_cell(*cell)}: writing a value would replace its formula. Clear the cell."
            )
        if any(merged.contains_cell(cell) for merged in sheet.merged_ranges):
            raise InputError(
                f"{format_cell(*cell)}: it is merged, so it cannot take a value of its own. "
                "Unmerge it."
            )
