"""Apply a `SheetPlan` to an .xlsx workbook, moving styles, formulas and ranges with the cells."""

import copy
import datetime
import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

lazy import openpyxl

from acquest.errors import InputError
from acquest.io.tables.cells import CellIndex, format_column_letters, parse_column_letters
from acquest.io.tables.formats.workbook_writing import mark_as_text
from acquest.io.tables.rosters.roster import Roster
from acquest.io.tables.rosters.sheet_plan import PlannedCell, SheetPlan, Track

_CELL = r"(\$?)([A-Z]{1,3})(\$?)(\d{1,7})"
# String literals and references to other sheets are matched first, so that they are skipped.
_REFERENCE = re.compile(rf'"[^"]*"|![$A-Z\d:]+|(?<![\w.]){_CELL}(?::{_CELL})?(?![\w(!])')


class _AxisMap:
    """Maps the old indexes of rows, or of columns, to new ones."""

    def __init__(self, tracks: Sequence[Track], body: Sequence[int]) -> None:
        self.sources = [track.source for track in tracks]
        new_body = [i for i, track in enumerate(tracks) if track.employee or track.date]
        self._ends = (min(body), max(body), new_body[0], new_body[-1]) if new_body else None

    def map_index(self, index: int) -> int:
        if self._ends is None:
            return index
        first, last, new_first, new_last = self._ends
        if index >= last:
            return index + new_last - last
        return max(0, min(index - first + new_first, new_last))

    def map_range(self, start: int, end: int, own: tuple[int, int] | None) -> tuple[int, int]:
        """`own` has the old and the new index of the cell whose formula refers to the range."""
        if own and start == end == own[0]:
            return own[1], own[1]
        return self.map_index(start), self.map_index(end)


class _ReferenceMap:
    def __init__(self, roster: Roster, plan: SheetPlan) -> None:
        block, axis = roster.blocks[0], int(plan.view.is_transposed)
        maps = [
            _AxisMap(plan.rows, [cell[axis] for cell in block.name_cells.values()] or [0]),
            _AxisMap(plan.columns, list(block.region.dates)),
        ]
        self.rows, self.columns = maps[::-1] if axis else maps

    def translate_references(self, text: str, cell: PlannedCell | None = None) -> str:
        own_row, own_column = zip(cell.source, cell.target) if cell else (None, None)

        def translate_match(match: re.Match[str]) -> str:
            if match[2] is None:
                return match[0]
            corners = [match.groups()[:4], match.groups()[4:] if match[6] else match.groups()[:4]]
            top, bottom = (int(corner[3]) - 1 for corner in corners)
            left, right = (parse_column_letters(corner[1]) for corner in corners)
            rows = self.rows.map_range(top, bottom, own_row)
            columns = self.columns.map_range(left, right, own_column)
            references = [
                f"{corner[0]}{format_column_letters(min(column, 16_383))}{corner[2]}"
                f"{min(row + 1, 1_048_576)}"
                for corner, row, column in zip(corners, rows, columns)
            ]
            return ":".join(references if match[6] else references[:1])

        return _REFERENCE.sub(translate_match, text)


def build_styled_copy(roster: Roster, plan: SheetPlan) -> bytes:
    """The roster's workbook with its sheet rebuilt after `plan`, and other rosters removed."""
    name = plan.view.sheet.name
    try:
        with warnings.catch_warnings(action="ignore"):  # About features that openpyxl drops.
            workbook = openpyxl.load_workbook(io.BytesIO(roster.document.content))
        sheet = workbook[name]
    except Exception:  # Damaged styles can raise nearly any exception in openpyxl.
        raise InputError(
            "its formatting cannot be read. Save it as an ordinary .xlsx workbook."
        ) from None
    for other in {block.sheet.name for block in roster.input_blocks} - {name}:
        workbook.remove(workbook[other])
    workbook.active = sheet
    references = _ReferenceMap(roster, plan)
    planned_cells = list(plan.iter_cells())
    originals = {
        (row, column): copy.copy(sheet.cell(row + 1, column + 1))
        for row, column in {cell.source for cell in planned_cells}
    }
    for merged in list(sheet.merged_cells.ranges):
        sheet.unmerge_cells(merged.coord)
    # `delete_rows` and `iter_rows` would create every cell up to the most distant formatted one.
    sheet._cells.clear()
    for planned in planned_cells:
        _write_cell(sheet, planned, originals[planned.source], references)
    _copy_merged_ranges(sheet, plan, planned_cells)
    _copy_dimensions(sheet, references)
    _move_ranges(sheet, references)
    other_formulas = (
        str(cell.value)
        for other in workbook.worksheets
        for cell in other._cells.values()
        if cell.data_type == "f"
    )
    if any(name in formula for formula in other_formulas) or plan.sheet_name in workbook.sheetnames:
        plan.sheet_name = name
    sheet.title = plan.sheet_name
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _write_cell(sheet: Any, planned: PlannedCell, original: Any, references: _ReferenceMap) -> None:
    cell = sheet.cell(planned.target[0] + 1, planned.target[1] + 1)
    cell._style = copy.copy(original._style)
    is_formula = original.data_type == "f" and isinstance(original.value, str)
    if is_formula and not planned.value:
        cell.value = references.translate_references(original.value, planned)
        return
    if planned.value is None:
        cell.value = None if original.data_type == "f" else original.value
    elif isinstance(planned.value, datetime.date) and not original.is_date:
        cell.value = planned.value.isoformat()
    else:
        cell.value = None if planned.value == "" else planned.value
    mark_as_text(cell)


def _copy_merged_ranges(sheet: Any, plan: SheetPlan, planned_cells: Sequence[PlannedCell]) -> None:
    """Titles and headers stay merged. Ranges that were cleared, such as leave, do not."""
    cells_by_source: dict[CellIndex, list[PlannedCell]] = {}
    for cell in planned_cells:
        cells_by_source.setdefault(cell.source, []).append(cell)
    for top, left, bottom, right in plan.view.sheet.merged_ranges:
        cells = [
            cell
            for source, group in cells_by_source.items()
            if top <= source[0] < bottom and left <= source[1] < right
            for cell in group
        ]
        if not cells or any(cell.value == "" for cell in cells):
            continue
        rows, columns = zip(*(cell.target for cell in cells))
        area = (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1)
        texts = {sheet.cell(row + 1, column + 1).value for row, column in zip(rows, columns)}
        if len(cells) == area > 1 and len(texts - {None}) <= 1:
            sheet.merge_cells(
                None, min(rows) + 1, min(columns) + 1, max(rows) + 1, max(columns) + 1
            )


def _copy_dimensions(sheet: Any, references: _ReferenceMap) -> None:
    heights = {number - 1: row.height for number, row in sheet.row_dimensions.items()}
    widths = {
        index: column.width
        for column in sheet.column_dimensions.values()
        for index in range((column.min or 1) - 1, column.max or 0)
    }
    sheet.row_dimensions.clear()
    sheet.column_dimensions.clear()
    for index, source in enumerate(references.rows.sources):
        if heights.get(source):
            sheet.row_dimensions[index + 1].height = heights[source]
    for index, source in enumerate(references.columns.sources):
        if widths.get(source):
            sheet.column_dimensions[format_column_letters(index)].width = widths[source]


def _move_ranges(sheet: Any, references: _ReferenceMap) -> None:
    """Move conditional formats, data validations and the filter. The print area is reset."""
    formats, sheet.conditional_formatting = (
        sheet.conditional_formatting,
        type(sheet.conditional_formatting)(),
    )
    for item in formats:
        for rule in item.rules:
            sheet.conditional_formatting.add(references.translate_references(str(item.sqref)), rule)
    for validation in sheet.data_validations.dataValidation:
        validation.sqref = references.translate_references(str(validation.sqref))
        if validation.formula1:
            validation.formula1 = references.translate_references(validation.formula1)
    if sheet.auto_filter.ref:
        sheet.auto_filter.ref = references.translate_references(sheet.auto_filter.ref)
    sheet.print_area = None
    sheet.tables.clear()
