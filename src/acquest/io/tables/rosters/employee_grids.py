"""Read a grid with a row for each employee and a shift code in each cell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from acquest.errors import InputError
from acquest.io.tables.cells import BLANK_MARKS, Line, casefold_text, is_metadata_header
from acquest.io.tables.diagnostics import DiagnosticKind
from acquest.io.tables.rosters.attributes import is_attribute_column
from acquest.io.tables.rosters.blocks import (
    Block,
    Role,
    ShiftEntry,
    create_block,
    create_date_error,
    create_repeated_dates_error,
)
from acquest.io.tables.rosters.employee_rows import RowClassifier, find_shared_codes
from acquest.io.tables.rosters.regions import Region, join_time_pairs
from acquest.io.tables.rosters.views import ReadContext, is_numeric
from acquest.problem.layout import Orientation
from acquest.problem.periods import compute_name_key

GROUP_ATTRIBUTE = "group"
_MIN_DISTINCT_NAME_RATE = 0.7
_MAX_NUMERIC_CODE_COUNT = 12  # More distinct numbers are measurements, not shift codes.


def read_employee_grid(region: Region, context: ReadContext) -> Block | None:
    """None if the cells do not look like shift codes."""
    region = join_time_pairs(region)
    view = region.view
    codes = find_shared_codes(region, context)
    is_declared = bool(context.value_keys or context.layout.orientation)
    if not is_declared and not _has_code_cells(region, codes):
        return None
    if not (name_columns := _find_name_columns(region, context, codes)):
        return None
    classifier = RowClassifier(region, context, name_columns, codes)
    if not (rows := classifier.get_rows(Role.CELLS)):
        return None
    orientation = (
        Orientation.DATES_BY_EMPLOYEES if view.is_transposed else Orientation.EMPLOYEES_BY_DATES
    )
    block = create_block(region, orientation)
    for row, role in sorted(classifier.roles.items()):
        line = classifier.get_line(row)
        block.roles[line] = role
        if role in (Role.SUMMARY, Role.IGNORED) and row not in classifier.uncertain_rows:
            block.excluded_lines.append(line)
    employees = _assign_names(block, context, classifier, rows)
    block.name_cells = {
        e: view.get_cell_index(row, name_columns[0]) for row, e in employees.items()
    }
    _read_cells(block, context, employees)
    header_rows = classifier.get_rows(Role.HEADER)
    for column in (*region.label_columns, *region.other_columns):
        line = region.get_column_line(column, header_rows)
        if column in name_columns:
            block.roles[line] = Role.NAMES
        elif view.get_column_texts(column, rows):
            _read_side_column(block, context, line, employees, codes)
    _read_groups(block, classifier, employees)
    return block


def _has_code_cells(region: Region, codes: set[str]) -> bool:
    keys = [casefold_text(text) for texts in region.cell_texts.values() for text in texts]
    textual = [key for key in keys if not is_numeric(key) and key not in BLANK_MARKS]
    if any(not is_numeric(code) for code in codes):
        return 2 * sum(key in codes for key in textual) >= len(textual)
    is_wide = not region.view.is_transposed and len(region.dates) >= 7
    if 2 * len(textual) > len(keys):
        return is_wide and len(region.body_rows) == 1
    return is_wide and 0 < len(codes) <= _MAX_NUMERIC_CODE_COUNT


def _find_name_columns(region: Region, context: ReadContext, codes: set[str]) -> list[int]:
    view = region.view
    rows = [row for row, texts in region.cell_texts.items() if codes & {*map(casefold_text, texts)}]
    if context.is_unfilled or len(rows) < 2:
        rows = region.body_rows
    trailing_columns = [column for column in region.other_columns if column > max(region.dates)]
    texts = {c: view.get_column_texts(c, rows) for c in (*region.label_columns, *trailing_columns)}
    columns = [column for column in texts if texts[column]]
    declared = _find_declared_columns(region, context.layout.names, columns)
    known_counts = {column: sum(map(context.is_employee, texts[column])) for column in columns}
    if declared and (len(declared) > 1 or known_counts[declared[0]] == max(known_counts.values())):
        return declared
    max_distinct_count = max((len(set(texts[column])) for column in columns), default=0)

    def score_column(column: int) -> tuple[int, ...]:
        distinct = set(texts[column])
        word_count = sum(not is_numeric(text) for text in distinct)
        plain_count = sum(not re.search(r"[\d@]", text) for text in distinct)
        return (
            known_counts[column],
            len(distinct) >= _MIN_DISTINCT_NAME_RATE * max_distinct_count,
            2 * word_count > len(distinct),
            column in region.label_columns,
            2 * plain_count > len(distinct),
            len(distinct),
        )

    def is_name_part(column: int) -> bool:
        is_single_word = 4 * sum(" " in text for text in texts[column]) <= len(texts[column])
        return all(score_column(column)[1:]) and is_single_word and len(rows) >= 5

    if not columns:
        return []
    best = max(columns, key=score_column)
    if 3 * len(set(texts[best])) < len(rows) or 2 * len(set(texts[best])) <= len(texts[best]):
        raise InputError(
            f"{view.get_row_line(region.date_line.row)} has dates, but no "
            f"{view.get_column_line(0).axis} beside them has a distinct name for each employee. "
            "Add the names."
        )
    neighbours = [c for c in (best - 1, best + 1) if c in columns and is_name_part(c)]
    if neighbours and is_name_part(best) and not known_counts[best]:
        return sorted([best, neighbours[0]])  # A first name and a surname.
    return [best]


def _find_declared_columns(
    region: Region, references: Sequence[str], columns: Sequence[int]
) -> list[int]:
    """The first of `columns` that matches each reference. Headers may be below the dates."""
    lines = [
        region.get_column_line(column, header_rows)
        for header_rows in ((), region.body_rows[:1])
        for column in columns
    ]
    matches = ([line for line in lines if line.matches_any([text])] for text in references)
    return list(dict.fromkeys(found[0].index for found in matches if found))


def _assign_names(
    block: Block, context: ReadContext, classifier: RowClassifier, rows: Sequence[int]
) -> dict[int, str]:
    """The employee of each row. A repeated name, such as "Agency", gets a number."""
    employees, counts = {}, Counter[str]()
    for row in rows:
        line = classifier.get_line(row)
        name = employees[row] = context.resolve_name(classifier.names[row] or str(line))
        counts[key := compute_name_key(name)] += 1
        if counts[key] > 1:
            employees[row] = context.resolve_name(f"{name} ({counts[key]})")
            block.add_diagnostic(
                DiagnosticKind.DUPLICATE_NAME, [replace(line, label="")], [name, employees[row]]
            )
    block.employees = list(employees.values())
    return employees


def _read_cells(block: Block, context: ReadContext, employees: dict[int, str]) -> None:
    region, view = block.region, block.region.view
    surplus_columns = []
    for date, (column, *others) in region.columns_by_date.items():
        for other in others:  # A second column of a date may hold hours, but not shifts.
            if not all(map(is_numeric, view.get_column_texts(other, employees))):
                surplus_columns.append(other)
        for row, employee in employees.items():
            cell = view.get_cell_index(row, column)
            block.slots[employee, date] = [cell, *(view.get_cell_index(row, c) for c in others[:1])]
            if text := view.rows[row][column]:
                block.entries[employee, date] = ShiftEntry(context.apply_spellings(text), cell)
    if len(region.dates) < 1.5 * len(block.dates):  # A date that is repeated by mistake.
        surplus_columns = [c for columns in region.columns_by_date.values() for c in columns[1:]]
    elif surplus_columns:
        raise create_repeated_dates_error(region)
    if surplus_columns:
        raise create_date_error(region, surplus_columns[0])


def _read_side_column(
    block: Block, context: ReadContext, line: Line, employees: dict[int, str], codes: set[str]
) -> None:
    """Assign the role of a column that has no date, and read it if it is an attribute."""
    region, view, column = block.region, block.region.view, line.index
    texts = {employee: view.rows[row][column] for row, employee in employees.items()}
    filled = [text for text in texts.values() if text]
    is_numeric_column = all(map(is_numeric, filled))
    declared = context.layout.attributes
    if context.is_ignored(line):
        is_attribute = False
    elif declared is not None and line.matches_any(declared):
        is_attribute = True
    elif _is_misdated_column(region, line, filled, codes):
        raise create_date_error(region, column)
    elif declared is not None or is_metadata_header(line.label):
        is_attribute = False
    else:
        is_total = is_numeric_column and (
            column not in region.label_columns
            or any(view.is_formula(row, column) for row in employees)
        )
        is_between = min(region.dates) < column < max(region.dates)
        is_attribute = not is_total and not is_between and is_attribute_column(list(texts.values()))
        is_attribute &= column in region.label_columns or 2 * len(filled) > len(texts)
    if not is_attribute:
        is_summary = is_numeric_column and 2 * len(filled) > len(texts)
        block.roles[line] = Role.SUMMARY if is_summary else Role.IGNORED
        block.excluded_lines.append(line)
        return
    block.roles[line] = Role.ATTRIBUTE
    if texts[block.employees[0]] and 1 < len(set(filled)) == len(filled) <= len(texts) // 2:
        current = ""  # Each team is named in its first row only.
        texts = {employee: (current := text or current) for employee, text in texts.items()}
    block.attributes[line.label or str(line)] = {e: text for e, text in texts.items() if text}


def _is_misdated_column(region: Region, line: Line, texts: list[str], codes: set[str]) -> bool:
    """Whether a column without a valid date belongs to the dates by its position and content."""
    first, last = min(region.dates), max(region.dates)
    words = [text for text in texts if not is_numeric(text)]
    if not first - 1 <= line.index <= last + 1 or not words:
        return False
    header = region.view.rows[region.date_line.row][line.index]
    has_codes = 2 * sum(casefold_text(text) in codes for text in texts) > len(texts)
    if len(re.findall(r"\d", header)) > len(re.findall(r"[^\W\d]", header)):
        return has_codes or line.index > first
    is_inner = first < line.index < last
    return has_codes and (is_inner or not line.label or bool(re.search(r"\d", header)))


def _read_groups(block: Block, classifier: RowClassifier, employees: dict[int, str]) -> None:
    group, groups = "", {}
    for row in block.region.body_rows:
        label = classifier.get_line(row).label
        if classifier.roles[row] == Role.GROUP:
            group = label or block.region.view.get_row_texts(row, block.region.columns)[0]
        elif row in employees and group:
            groups[employees[row]] = group
    if len(set(groups.values())) > 1 and len(groups) == len(employees):
        block.attributes.setdefault(GROUP_ATTRIBUTE, groups)
