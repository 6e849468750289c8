"""Attributes of shift codes, such as their duration, from a sheet of codes or a legend."""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence

from acquest.io.tables.cells import BLANK_MARKS, Sheet, casefold_text, normalise_text, parse_number
from acquest.io.tables.dates.ordering import count_minutes
from acquest.io.tables.rosters.attributes import is_attribute_column, parse_attribute
from acquest.io.tables.rosters.blocks import Block, Role, compute_roles
from acquest.problem.periods import AttributeValue

MINUTES, WORK = "minutes", "work"
_DAY_MINUTES = 24 * 60
_SHIFT_MINUTES = range(4 * 60, 16 * 60 + 1)  # The plausible median duration of a table's shifts.
_TIME = r"([01]?\d|2[0-4])(?:[:.h]?([0-5]\d))?(?::00)? ?(?:([ap])\.?m?\b\.?|h\b)?"
_TIME_RANGE = re.compile(rf"(?<![\d:.]){_TIME} ?[-\u2013\u2014~] ?{_TIME}(?![\d:])", re.IGNORECASE)
_HOURS = re.compile(r"(?<![\d:.,])(\d\d?(?:[.,]\d+)?) ?h(?:ours?|rs?)?\b", re.IGNORECASE)
_DEFINITION = re.compile(r" ?[=:] ?| [-\u2013] ")  # As in "E = Early".

type CodeAttributes = dict[str, dict[str, AttributeValue]]  # By name and case-folded code.
type Column = dict[str, str]  # By case-folded code.


def parse_time_range(text: str) -> int | None:
    """The minutes of a range like "07:00-15:00" or "9pm-7am" in `text`."""
    if not (match := _TIME_RANGE.search(text)):
        return None
    start, end = count_minutes(*match.groups()[:3]), count_minutes(*match.groups()[3:])
    if not any(match.group(2, 3, 5, 6)) and end < start <= 12 * 60 < end + _DAY_MINUTES - start:
        end += 12 * 60 * (end + _DAY_MINUTES - start > 18 * 60)  # "9-5" ends at 17:00.
    return (end - start) % _DAY_MINUTES or _DAY_MINUTES


def read_code_table(
    sheet: Sheet, blocks: Sequence[Block], code_keys: Collection[str]
) -> CodeAttributes | None:
    """None unless a column outside `blocks` lists several of `code_keys`, each once."""
    rows = _extract_free_cells(sheet, blocks)
    matches: dict[int, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        for column, text in enumerate(row):
            if text and _get_code_key(text) in code_keys:
                matches[column].append(index)
    distinct_counts = {
        column: len({_get_code_key(rows[index][column]) for index in indexes})
        for column, indexes in matches.items()
    }
    candidates = [c for c in matches if 2 <= distinct_counts[c] == len(matches[c])]
    if not candidates:
        return None
    key_column = max(candidates, key=distinct_counts.__getitem__)
    first = matches[key_column][0]
    listed = [index for index, row in enumerate(rows) if row[key_column]]
    has_header = listed[0] < first and not any(block.sheet is sheet for block in blocks)
    header = max(rows[:first], key=lambda row: sum(map(bool, row))) if has_header else None
    body = [
        rows[index]
        for index in listed
        if (index >= first or has_header) and rows[index] is not header
    ]
    columns = [
        {_get_code_key(row[key_column]): row[column] for row in body}
        for column in range(len(rows[0]))
    ]
    columns[key_column] = {
        key: "".join(_DEFINITION.split(text, maxsplit=1)[1:])
        for key, text in columns[key_column].items()
    }
    return _interpret_columns(columns, header or [""] * len(columns))


def _get_code_key(text: str) -> str:
    return casefold_text(text if text[:1].isdigit() else _DEFINITION.split(text, maxsplit=1)[0])


def _extract_free_cells(sheet: Sheet, blocks: Sequence[Block]) -> list[list[str]]:
    """The texts of `sheet`, without those that belong to a roster."""
    row_roles, column_roles = compute_roles(sheet, blocks)
    texts = list(map(normalise_text, sheet.texts))
    return [
        [
            texts[index] if Role.IGNORED in (row_role, column_role) else ""
            for index, column_role in zip(row, column_roles)
        ]
        for row, row_role in zip(sheet.cells.tolist(), row_roles)
    ]


def _interpret_columns(columns: list[Column], headers: Sequence[str]) -> CodeAttributes:
    columns = [{k: "" if t in BLANK_MARKS else t for k, t in column.items()} for column in columns]
    clock_minutes, time_indexes = _find_clock_durations(columns)
    other_indexes = [index for index in range(len(columns)) if index not in time_indexes]
    stated = {index: m for index in other_indexes if (m := _parse_durations(columns[index]))}
    hours_index = next(iter(stated), None)
    minutes = clock_minutes if hours_index is None else stated[hours_index]
    attributes: CodeAttributes = {}
    # Paid leave has hours but no clock times.
    idle_keys = {key for key, value in (clock_minutes or minutes).items() if not value}
    if minutes:
        attributes[MINUTES] = dict(minutes)
    if clock_minutes:
        attributes[WORK] = {key: key not in idle_keys for key in minutes}
    for index in other_indexes:
        column = columns[index]
        flags = {key: casefold_text(text) for key, text in column.items()}
        idle_flags = {flags[key] for key in idle_keys}
        if index == hours_index:
            continue
        if len(set(flags.values())) == 2 and len(idle_flags) == 1 and len(flags) > 2:
            attributes[WORK] = {key: flag not in idle_flags for key, flag in flags.items()}
        elif (
            headers[index]
            and len(set(flags.values())) < len(flags)
            and is_attribute_column(list(column.values()))
        ):
            attributes[headers[index]] = parse_attribute({k: t for k, t in column.items() if t})
    return attributes


def _find_clock_durations(columns: list[Column]) -> tuple[dict[str, int], list[int]]:
    """Durations from a column of time ranges or two columns of times, and those columns."""
    candidates = [(column, [index]) for index, column in enumerate(columns)]
    for index, (starts, ends) in enumerate(itertools.pairwise(columns)):
        texts = [text for text in (*starts.values(), *ends.values()) if text]
        if all(re.fullmatch(_TIME, text, re.IGNORECASE) for text in texts):
            # Two columns of small integers can be other quantities, such as cover and hours.
            hours = [int(text) for text in starts.values() if text.isdigit()]
            if not hours or (max(hours) >= 6 and len(set(hours)) > 1):
                ranges = {key: f"{starts[key]}-{ends[key]}" for key in starts}
                candidates.append((ranges, [index, index + 1]))
    for column, indexes in candidates:
        minutes = {key: parse_time_range(text) or 0 for key, text in column.items()}
        if _is_plausible(minutes):
            return minutes, indexes
    return {}, []


def _parse_durations(column: Column) -> dict[str, int] | None:
    """The minutes in a column of hours or of minutes, or None if it holds something else."""
    numbers = {}
    for key, text in column.items():
        if duration := re.fullmatch(r"(\d\d?):([0-5]\d)", text):
            numbers[key] = int(duration[1]) + int(duration[2]) / 60
        else:
            numbers[key] = parse_number(m[1] if (m := _HOURS.search(text)) else text) or 0
    if list(numbers.values()) == list(range(1, len(numbers) + 1)):
        return None
    if 2 * sum(map(bool, numbers.values())) < sum(text != "0" for text in column.values() if text):
        return None
    for factor in (60, 1):
        minutes = {key: round(number * factor) for key, number in numbers.items()}
        if _is_plausible(minutes):
            return minutes
    return None


def _is_plausible(minutes: dict[str, int]) -> bool:
    durations = [value for value in minutes.values() if value]
    return (
        len(durations) >= 2
        and 6 * 60 <= max(durations) <= _DAY_MINUTES
        and min(durations) > 0
        and int(statistics.median(durations)) in _SHIFT_MINUTES
    )
