"""Read a long table with a record for each employee and date, as scheduling systems export."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from acquest.io.tables.cells import Line, casefold_text, is_metadata_header
from acquest.io.tables.name_lists import split_name_lists
from acquest.io.tables.rosters.attributes import is_attribute_column
from acquest.io.tables.rosters.blocks import (
    Block,
    Role,
    ShiftEntry,
    create_block,
    create_date_error,
)
from acquest.io.tables.rosters.regions import Region
from acquest.io.tables.rosters.views import ReadContext, is_numeric
from acquest.problem.layout import Orientation
from acquest.problem.periods import compute_name_key

_MAX_EXCEPTION_RATE = 0.02


def read_records(region: Region, context: ReadContext) -> Block | None:
    """None unless one field names each employee at most once a date, and another their shift.

    In the view, each record is a column and each field a row.
    """
    view = region.view
    header_columns = [c for c in region.label_columns if view.rows[region.date_line.row][c]]
    if not view.is_transposed or not header_columns:
        return None
    if 2 * len(region.dates) < 3 * len(region.columns_by_date):
        return None
    rows = [row for row in range(view.height) if row != region.date_line.row]
    lines = {row: view.get_row_line(row, view.rows[row][header_columns[-1]]) for row in rows}
    fields = {
        line: [view.rows[row][column] for column in region.dates]
        for row, line in lines.items()
        if line.label and not context.is_ignored(line)
    }
    dates = list(region.dates.values())
    if (name_line := _find_name_field(fields, dates, context)) is None:
        return None
    spellings: dict[str, str] = {}
    labels = {
        text: spellings.setdefault(compute_name_key(name := context.resolve_name(text)), name)
        for text in dict.fromkeys(fields[name_line])
    }
    employees = [labels[text] for text in fields.pop(name_line)]
    if (code_line := _find_code_field(fields, dates, employees, context)) is None:
        return None
    block = create_block(region, Orientation.RECORDS)
    block.employees = list(spellings.values())
    block.roles |= dict.fromkeys((line for line in lines.values() if line.label), Role.IGNORED)
    block.roles |= {name_line: Role.NAMES, code_line: Role.CELLS}
    block.roles[view.get_column_line(header_columns[-1])] = Role.HEADER
    for column, employee, text in zip(region.dates, employees, fields.pop(code_line)):
        key, cell = (employee, region.dates[column]), view.get_cell_index(code_line.index, column)
        block.slots[key] = [cell]
        block.name_cells.setdefault(employee, view.get_cell_index(name_line.index, column))
        if text:
            block.entries[key] = ShiftEntry(context.apply_spellings(text), cell)
    for column in region.other_columns:
        has_record = view.rows[name_line.index][column] and view.rows[code_line.index][column]
        if has_record and not context.is_ignored(view.get_column_line(column)):
            raise create_date_error(region, column)
    for line, texts in fields.items():
        by_employee, declared = dict(zip(employees, texts)), context.layout.attributes
        if (
            line.matches_any(declared)
            if declared is not None
            else not is_metadata_header(line.label)
            and _is_determined_by(texts, employees)
            and is_attribute_column([*by_employee.values()])
        ):
            block.roles[line] = Role.ATTRIBUTE
            block.attributes[line.label] = {e: text for e, text in by_employee.items() if text}
    return block


def _find_name_field(
    fields: dict[Line, list[str]], dates: Sequence[Hashable], context: ReadContext
) -> Line | None:
    def score_field(line: Line) -> tuple[int, ...]:
        distinct = set(fields[line])
        return (
            line.matches_any(context.layout.names),
            sum(map(context.is_employee, distinct)),
            len(distinct) < len(dates),
            not any(map(is_numeric, distinct)),
            len(distinct),
            not any(character.isdigit() for text in distinct for character in text),
        )

    candidates = [
        line
        for line, texts in fields.items()
        if all(texts) and len(set(zip(map(casefold_text, texts), dates))) == len(dates)
    ]
    if not candidates:
        return None
    best = max(candidates, key=score_field)
    names = set(fields[best])
    lists = split_name_lists(sorted(names), require_reuse=True)
    if len({piece.strip() for pieces in lists for piece in pieces}) < len(names):
        return None  # Each record is a shift, with a list of names.
    # With a second field of names, each field is a shift. With more names in another field, this
    # one holds the shifts, and somebody has two on one date.
    for line, texts in fields.items():
        words = {text for text in texts if text and not is_numeric(text)}
        has_more_names = len(names) < len(words) <= len(dates) // 2 and line not in candidates
        if line != best and (names & words or (has_more_names and not any(score_field(best)[:2]))):
            return None
    return None if all(map(context.is_value, names)) else best


def _find_code_field(
    fields: dict[Line, list[str]],
    dates: Sequence[Hashable],
    employees: list[str],
    context: ReadContext,
) -> Line | None:
    def score_field(line: Line) -> tuple[int, ...]:
        texts = fields[line]
        return (
            line.matches_any([context.layout.codes or ""]),
            any(map(context.is_value, set(texts))),
            not _is_determined_by(texts, employees),
            2 * sum(map(bool, texts)) > len(texts),
        )

    candidates = [
        line
        for line, texts in fields.items()
        if any(score_field(line)[:2])
        or not (
            is_metadata_header(line.label)
            or all(map(is_numeric, filter(None, texts)))
            or _is_determined_by(texts, dates)
        )
    ]
    return max(candidates, key=score_field, default=None)


def _is_determined_by(texts: list[str], keys: Sequence[Hashable]) -> bool:
    """Whether nearly every key has one text. A typo does not make a field vary."""
    texts_by_key = defaultdict(list)
    for key, text in zip(keys, texts):
        texts_by_key[key].append(casefold_text(text))
    exception_count = sum(
        len(group) - max(Counter(group).values()) for group in texts_by_key.values()
    )
    return exception_count <= _MAX_EXCEPTION_RATE * len(texts)
