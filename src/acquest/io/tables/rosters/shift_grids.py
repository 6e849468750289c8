"""Read a grid with a row for each shift and the names of employees in its cells."""

import datetime
import re
from collections import Counter

from acquest.errors import quote_value
from acquest.io.tables.cells import NO_VALUE_MARKS, Line, casefold_text, is_metadata_header
from acquest.io.tables.diagnostics import Diagnostic, DiagnosticKind
from acquest.io.tables.name_lists import NAME_SEPARATOR, SEPARATORS, split_name_lists
from acquest.io.tables.rosters.blocks import (
    Block,
    NotRosterError,
    Role,
    ShiftEntry,
    create_block,
    create_date_error,
)
from acquest.io.tables.rosters.regions import Region
from acquest.io.tables.rosters.views import ReadContext, is_numeric
from acquest.problem.layout import Orientation
from acquest.problem.periods import compute_name_key

_MAX_CODE_LENGTH = 2.5  # Texts that are shorter on average are codes or initials.
_MAX_NAME_WORD_COUNT = 4


class ShiftGrid:
    """The rows of `region` interpreted as shifts, and its cells as lists of names."""

    def __init__(self, region: Region, context: ReadContext) -> None:
        self._context, self._view = context, region.view
        self._region = region
        self._rows = [
            row
            for row, texts in region.cell_texts.items()
            if not (texts and all(map(is_numeric, texts)))
        ]
        self._label_column = self._find_label_column()
        raw_texts = {self._view.get_raw_text(row, c) for row in self._rows for c in region.dates}
        self._names_by_text = self._split_cells(sorted(raw_texts))
        self._names = {
            row: [name for column in region.dates for name in self._get_names(row, column)]
            for row in self._rows
        }
        self._shifts = self._find_shifts()

    def compute_name_evidence(self) -> int:
        """2 if the cells are clearly names, 1 if probably, 0 if probably not, -1 if clearly not."""
        context, labels = self._context, set(self._shifts.values())
        names = Counter(compute_name_key(name) for row in self._shifts for name in self._names[row])
        if context.value_keys:
            rows = [row for row in self._rows if not self._region.find_legend_run(row)]
            texts = [name for row in rows for name in self._names[row]]
            score = sum(map(context.is_employee, texts)) - sum(map(context.is_value, texts))
            for row in rows:
                row_labels = self._view.get_row_texts(row, self._region.label_columns)
                if any(map(context.is_employee, row_labels)):
                    score -= 1
                elif row_labels and context.is_value(row_labels[-1]):
                    score += 1
                elif row_labels and context.is_value(row_labels[0]):
                    score += not is_numeric(row_labels[0])
            return 2 if score > 0 and labels else -1
        if 2 * sum(count for name, count in names.items() if is_numeric(name)) >= names.total():
            return -1
        repeat_count = sum(len(names) - len(set(names)) for names in self._group_names().values())
        if 10 * repeat_count > names.total() or len(names) < len(labels):
            return -1
        has_lists = any(len(names) > 1 for names in self._names_by_text.values())
        if len(names) >= 2 * len(labels) or len(labels) < len(self._shifts):
            return 2
        mean_length = sum(len(name.encode()) * n for name, n in names.items()) / names.total()
        return int(has_lists or mean_length > _MAX_CODE_LENGTH)

    def has_shared_names(self) -> bool:
        """Whether some name occurs in two shifts, or there is only one shift."""
        pairs = {(shift, name) for row, shift in self._shifts.items() for name in self._names[row]}
        return len({name for _, name in pairs}) < len(pairs) or len(set(self._shifts.values())) < 2

    def read_block(self) -> Block | None:
        region, view = self._region, self._view
        if not self._shifts or self._label_column is None:
            return None
        orientation = (
            Orientation.DATES_BY_SHIFTS if view.is_transposed else Orientation.SHIFTS_BY_DATES
        )
        block = create_block(region, orientation)
        block.roles[region.get_column_line(self._label_column)] = Role.NAMES
        for row in region.body_rows:
            line = self._get_line(row)
            if row in self._shifts:
                block.roles[line] = Role.CELLS
            else:
                block.roles[line] = Role.IGNORED if row in self._rows else Role.SUMMARY
                block.excluded_lines.append(line)
        employees: dict[str, str] = {}
        for column, date in region.dates.items():
            for row, shift in self._shifts.items():
                cell = view.get_cell_index(row, column)
                block.slots.setdefault((shift, date), []).append(cell)
                for name in self._get_names(row, column):
                    name = employees.setdefault(compute_name_key(name), name)
                    block.name_cells.setdefault(name, cell)
                    if (
                        block.entries.setdefault((name, date), ShiftEntry(shift, cell)).text
                        != shift
                    ):
                        texts = (quote_value(name), str(date), view.format_cell(row, column))
                        raise NotRosterError(
                            Diagnostic(DiagnosticKind.DOUBLE_BOOKING, view.source, texts=texts)
                        )
        block.employees = sorted(employees.values(), key=casefold_text)
        self._reject_undated_columns(block)
        return block

    def _reject_undated_columns(self, block: Block) -> None:
        region, view = self._region, self._view
        keys = set(map(compute_name_key, block.employees))
        for column in region.other_columns:
            line, texts = (
                region.get_column_line(column),
                view.get_column_texts(column, self._shifts),
            )
            if not texts:
                continue
            names = [name for text in texts for name in NAME_SEPARATOR.split(text)]
            has_names = any(compute_name_key(name) in keys for name in names)
            has_words = len(names) > 1 and not any(map(is_numeric, names))
            is_dated = bool(re.search(r"\d", line.label))
            is_adjacent = column <= max(region.dates) + 1
            is_suspect = (has_names and is_adjacent) or (is_dated and (has_names or has_words))
            if is_suspect and not self._context.is_ignored(line):
                raise create_date_error(region, column)
            block.roles[line] = Role.SUMMARY if all(map(is_numeric, texts)) else Role.IGNORED

    def _find_label_column(self) -> int | None:
        region, view, context = self._region, self._view, self._context

        def score_column(column: int) -> tuple[int, ...]:
            texts = view.get_column_texts(column, self._rows)
            is_declared = region.get_column_line(column).matches_any(context.layout.names)
            words = {text for text in texts if not is_numeric(text)}
            return sum(map(context.is_value, texts)), is_declared, len(words), len(texts)

        columns = [c for c in region.label_columns if view.get_column_texts(c, self._rows)]
        return max(columns, key=score_column, default=None)

    def _get_line(self, row: int) -> Line:
        column = self._label_column
        return self._view.get_row_line(row, "" if column is None else self._view.rows[row][column])

    def _split_cells(self, texts: list[str]) -> dict[str, list[str]]:
        """The names in each text. A split into known employees takes precedence."""
        context, names_by_text = self._context, {}
        for text, pieces in zip(texts, split_name_lists(texts)):
            splits = [[text], *(re.split(separator, text) for separator in SEPARATORS)]
            names = next((s for s in splits if all(map(context.is_employee, s))), None)
            if names is None and context.employees and len(pieces) == 1:
                names = next((s for s in splits if any(map(context.is_employee, s))), None)
            names_by_text[text] = [
                context.resolve_name(name)
                for name in names or pieces
                if casefold_text(name) not in NO_VALUE_MARKS
            ]
        return names_by_text

    def _get_names(self, row: int, column: int) -> list[str]:
        return self._names_by_text[self._view.get_raw_text(row, column)]

    def _find_shifts(self) -> dict[int, str]:
        """The shift of each row that is one. A row without a label continues the shift above."""
        context, shifts = self._context, dict[int, str]()
        row_counts = Counter(name for names in self._names.values() for name in set(names))
        for row in self._rows:
            line, names = self._get_line(row), self._names[row]
            label = context.apply_spellings(line.label) or shifts.get(row - 1, "")
            if not label or context.is_ignored(line):
                continue
            is_repeat = label in shifts.values() and not any(map(context.is_employee, names))
            if is_repeat and self._region.find_legend_run(row):
                continue
            known_count = sum(row_counts[name] > 1 or context.is_employee(name) for name in names)
            is_dense = 2 * len(names) >= len(self._region.dates)
            is_prose = any(len(name.split()) > _MAX_NAME_WORD_COUNT for name in names)
            has_names = 2 * known_count > len(names) or (is_dense and not is_prose)
            if (
                context.is_included(line)
                or context.is_value(label)
                or (has_names and not is_metadata_header(label))
            ):
                shifts[row] = label
        return shifts

    def _group_names(self) -> dict[datetime.date, list[str]]:
        return {
            date: [
                compute_name_key(name)
                for column in columns
                for row in self._shifts
                for name in self._get_names(row, column)
            ]
            for date, columns in self._region.columns_by_date.items()
        }
