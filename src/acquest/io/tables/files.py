"""Choose the format of a file of assignments by its name, and its layout by a round trip."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from acquest.errors import InputError, error_context, format_suggestion, quote_value
from acquest.io.tables.cells import Row, Sheet
from acquest.io.tables.diagnostics import Diagnostic, Reporter, ignore_diagnostic
from acquest.io.tables.documents import Document, get_file_format, load_document
from acquest.io.tables.formats.json_records import read_json_assignments
from acquest.io.tables.generic.reading import read_tables
from acquest.io.tables.generic.writing import build_grids, build_long_table, build_row_table
from acquest.io.tables.rosters.assignments import has_assignment_id_column, read_roster_assignments
from acquest.io.tables.rosters.reading import find_rosters
from acquest.io.tables.rosters.roster import Roster
from acquest.problem.examples import Example
from acquest.problem.layout import TableLayout
from acquest.problem.periods import get_roster_array
from acquest.problem.problem import Problem
from acquest.problem.variables import Vocabulary

LAYOUTS = ("grid", "long", "rows")
MAX_GRID_COUNT = 50  # With more assignments, the default layout is "rows".


def check_layout(layout: str | None) -> None:
    if layout not in (None, *LAYOUTS):
        hint = format_suggestion(layout, LAYOUTS)
        raise InputError(f"{quote_value(layout)} is not a layout. {hint}")


def read_entries(
    path: str | Path,
    vocabulary: Vocabulary,
    table_layout: TableLayout | None,
    is_unfilled: bool,
    report: Reporter,
) -> list[tuple[str, Example]]:
    """Return each assignment of a file, with its location in that file."""
    with error_context(path):
        if get_file_format(Path(path)) == "json":
            entries = list(read_json_assignments(Path(path), vocabulary))
        else:
            document = load_document(Path(path))
            entries = _read_document(document, vocabulary, table_layout, is_unfilled, report)
        if not entries:
            raise InputError("it holds no plans. Check that this is the right file.")
    return entries


def find_dated_rosters(
    path: Path, problem: Problem, report: Reporter, is_unfilled: bool = False
) -> list[Roster]:
    """Return the rosters of a file, or none if `problem` or the file is not of that kind."""
    vocabulary = problem.vocabulary
    with error_context(path):
        is_roster_problem = len(vocabulary.arrays) == 1 and get_roster_array(vocabulary)
        if not is_roster_problem or get_file_format(path) == "json":
            return []
        if any(map(has_assignment_id_column, (document := load_document(path)).sheets)):
            return []
        return find_rosters(document, problem.layout, vocabulary, report, is_unfilled=is_unfilled)


def _read_document(
    document: Document,
    vocabulary: Vocabulary,
    table_layout: TableLayout | None = None,
    is_unfilled: bool = False,
    report: Reporter = ignore_diagnostic,
) -> list[tuple[str, Example]]:
    if len(vocabulary.arrays) == 1 and get_roster_array(vocabulary):
        diagnostics: list[Diagnostic] = []
        entries = read_roster_assignments(
            document, vocabulary, table_layout, is_unfilled, diagnostics.append
        )
        if entries:
            for diagnostic in diagnostics:
                report(diagnostic)
            return entries
    return list(read_tables(document, vocabulary, is_unfilled, report))


def get_output_format(path: Path) -> str:
    """Return the format in which assignments are written to `path`."""
    file_format = get_file_format(path)
    if file_format == "workbook" and path.suffix.lower() != ".xlsx":
        raise InputError("a new workbook is written as .xlsx. End the name in .xlsx.")
    return file_format


def build_round_trip_sheets(
    examples: list[Example], vocabulary: Vocabulary, layout: str | None, is_workbook: bool
) -> dict[str, list[Row]]:
    """The sheets of the first layout that reads back the same. A value can resemble a header."""
    preferred = LAYOUTS if 0 < len(examples) <= MAX_GRID_COUNT else LAYOUTS[::-1]
    for choice in [layout] if layout else preferred:
        rows_by_name = dict(_build_sheets(examples, vocabulary, choice, is_workbook)) or {
            "Plans": []
        }
        sheets = [
            Sheet.from_rows(name, ([*map(str, row)] for row in rows))
            for name, rows in rows_by_name.items()
        ]
        try:
            entries = _read_document(Document(Path(), b"", sheets), vocabulary)
        except InputError:
            continue
        if [example for _, example in entries] == examples:
            return rows_by_name
    raise InputError(
        "with these names and labels, or at this size, the sheet would not read back the same. "
        f"Write .jsonl{', or choose another layout' if layout else ''}."
    )


def _build_sheets(
    examples: Sequence[Example], vocabulary: Vocabulary, layout: str, is_workbook: bool
) -> Iterator[tuple[str, list[Row]]]:
    if layout != "grid":
        build_table = build_long_table if layout == "long" else build_row_table
        yield "Plans", build_table(examples, vocabulary)
    elif is_workbook:
        for number, grid in enumerate(build_grids(examples, vocabulary), 1):
            yield f"Plan {number}", grid
    else:
        yield "", [row for grid in build_grids(examples, vocabulary) for row in (*grid, [])][:-1]
