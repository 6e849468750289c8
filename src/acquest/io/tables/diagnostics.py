"""What a reader skipped, assumed or found suspicious, as values, and their text for people."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum

from acquest.io.tables.cells import Line

_MAX_LISTED_COUNT = 8


class DiagnosticKind(Enum):
    """Each value is a template: {lines} and {texts} list those fields, {0} is the first text."""

    LEGACY_ENCODING = (
        "read as Windows-1252, which gives {texts}. If that is garbled, save it as CSV UTF-8."
    )
    HIDDEN_LINES = "skipped as hidden: {lines}."
    SUMMARY_LINES = "skipped as totals or counts: {lines}."
    IGNORED_LINES = "skipped, with no roster cells or attributes found: {lines}."
    UNKNOWN_COLUMNS = "skipped, with no header or value of the problem: {lines}."
    IGNORED_SHEET = "skipped: it has no roster, staff table or code table."
    DUPLICATE_NAME = "{lines} repeats the name {0}, and is read as {1}."
    AMBIGUOUS_DATE_ORDER = "its dates can be day first or month first, and are read as {0} to {1}."
    AMBIGUOUS_ORIENTATION = (
        "the cells can be names or shift codes, and are read as {0}. "
        "If that is wrong, draft with --layout {1}."
    )
    ASSUMED_DATES = (
        "no title states the year or the month of {lines}, which is read as {0} to {1}. If that "
        "is wrong, add them."
    )
    MISSING_MONTH = (
        "{lines} has days without a month or a year. To read it as a dated roster, put both, "
        'like "March 2027", in the title, the sheet name or the file name.'
    )
    NONEXISTENT_DAY = "{lines} is day {0} of a shorter month, and is read as {1}."
    WEEKDAY_MISMATCH = "the weekdays in {lines} do not fit the dates, which begin on {0}."
    REPEATED_DATES = "each date has several cells in {lines}, so it is not a dated roster."
    DOUBLE_BOOKING = "{0} has two shifts on {1} ({2}), so it is not a dated roster."
    OVERLAPPING_PERIODS = (
        "it overlaps {0} from {1} to {2}, and takes precedence there. Differing cells: {3}."
    )
    PROPOSED_BLANK = "An empty cell is read as {0}. Change `blank` in the draft, or use --blank."
    PROPOSED_FIXED_VALUES = (
        "These values look like absences, which are input and never chosen: {texts}. "
        "Change `fixed_values` in the draft, or use --fixed-values."
    )
    UNUSED_FIXED_VALUES = "These fixed values occur in no cell, so check their spelling: {texts}."
    UNASSIGNED_CELLS = (
        '{0} is blank in {1} of {2} cells, such as {3}. A blank means "not known", so new plans '
        'will fill every cell. If it means a day off or nobody, write "{4}" in those cells, or '
        "draft with --blank {4}."
    )
    SIMILAR_VALUES = "{0} has both {1} and {2}. Are they one?"
    SIMILAR_EMPLOYEES = (
        "{0} and {1} look alike. If they are one employee, add {1} = {0} under [layout.spellings]."
    )
    MERGED_SPELLINGS = "These spellings are read as one value: {texts}."
    MULTI_VALUE_CELLS = "Some cells of {0} hold several names, so each has {1} seats."
    TEXT_AMONG_NUMBERS = "{0} has {1} among numbers, so all became names."


@dataclass(frozen=True)
class Diagnostic:
    kind: DiagnosticKind
    source: str = ""  # Like "ward.xlsx, sheet March". Empty if it concerns all the files.
    lines: tuple[Line, ...] = ()
    texts: tuple[str, ...] = ()


type Reporter = Callable[[Diagnostic], None]


def ignore_diagnostic(diagnostic: Diagnostic) -> None:
    """The default `Reporter`."""


def format_diagnostic(diagnostic: Diagnostic) -> str:
    lines = [f'{line} "{line.label}"' if line.label else str(line) for line in diagnostic.lines]
    message = diagnostic.kind.value.format(
        *diagnostic.texts, lines=_join_items(lines), texts=", ".join(diagnostic.texts)
    )
    return f"{diagnostic.source}: {message}" if diagnostic.source else message


def format_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[str]:
    """One message for each diagnostic. Those that recur in several sheets are combined."""
    groups: dict[object, list[Diagnostic]] = {}
    for diagnostic in dict.fromkeys(diagnostics):
        lines = tuple(line.label or str(line) for line in diagnostic.lines)
        groups.setdefault((diagnostic.kind, lines, diagnostic.texts), []).append(diagnostic)
    return [
        format_diagnostic(first) + (f" Likewise in {len(others)} more." if others else "")
        for first, *others in groups.values()
    ]


def _join_items(items: list[str]) -> str:
    omitted_count = len(items) - _MAX_LISTED_COUNT
    suffix = f" and {omitted_count} more" if omitted_count > 0 else ""
    return ", ".join(items[:_MAX_LISTED_COUNT]) + suffix
