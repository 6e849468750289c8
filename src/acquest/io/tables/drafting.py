"""Draft a problem file from past solutions."""

import difflib
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

lazy import tomli_w

from acquest.errors import InputError, error_context, format_suggestion, quote_value
from acquest.io.tables.cells import parse_integer
from acquest.io.tables.diagnostics import Diagnostic, DiagnosticKind, format_diagnostic
from acquest.io.tables.documents import Document, get_file_format, load_document
from acquest.io.tables.files import LAYOUTS, read_entries
from acquest.io.tables.generic.drafting import (
    declare_special_values,
    draft_variables,
    infer_document_arrays,
    infer_json_arrays,
)
from acquest.io.tables.rosters.drafting import draft_roster_problem
from acquest.io.tables.rosters.reading import find_rosters
from acquest.io.tables.rosters.roster import Roster
from acquest.problem.declarations import read_vocabulary
from acquest.problem.examples import UNASSIGNED, Example, stack_assignments
from acquest.problem.layout import Orientation, TableLayout
from acquest.problem.periods import Period, Timeline, build_timeline, compute_name_key
from acquest.problem.problem import Problem
from acquest.problem.variables import Vocabulary

_MIN_SIMILARITY = 0.8
_MAX_COMPARED_NAME_COUNT = 200


class ProblemDraft(NamedTuple):
    data: dict[str, Any]  # Laid out like a problem file.
    diagnostics: list[Diagnostic]
    assignment_count: int
    periods: Sequence[Period] = ()  # If the files hold dated rosters.


def draft_problem(
    paths: Sequence[str | Path],
    layout: str | TableLayout | None = None,
    *,
    blank: str | None = None,
    fixed_values: Sequence[str] | None = None,
) -> ProblemDraft:
    """A problem under which all the files at `paths` can be read.

    `layout` is a `TableLayout` or an orientation for dated rosters, or one of `LAYOUTS`. For dated
    rosters, `blank` and `fixed_values` are proposed if they are None.
    """
    if isinstance(layout, str):
        if layout in LAYOUTS:
            return draft_array_problem(paths, layout, blank=blank, fixed_values=fixed_values)
        if layout not in Orientation:
            hint = format_suggestion(layout, [*LAYOUTS, *Orientation])
            raise InputError(f"{quote_value(layout)} is not a layout. {hint}")
        layout = TableLayout(Orientation(layout))
    rosters: list[Roster] = []
    diagnostics: list[Diagnostic] = []
    undated: dict[Path, list[Diagnostic]] = {}
    for path in map(Path, paths):
        reported: list[Diagnostic] = []
        with error_context(path):
            is_json = get_file_format(path) == "json"
            found = (
                [] if is_json else find_rosters(load_document(path), layout, None, reported.append)
            )
        rosters += found
        diagnostics += reported
        if not found:
            undated[path] = reported
    if not rosters and layout is None:
        draft = draft_array_problem(paths, blank=blank, fixed_values=fixed_values)
        return draft._replace(diagnostics=[*diagnostics, *draft.diagnostics])
    for path, reasons in undated.items():
        raise InputError(
            format_diagnostic(reasons[0])
            if reasons
            else f"{path}: no dated roster was found. Leave the file out, or use --layout grid."
        )
    data = draft_roster_problem(
        rosters, layout or TableLayout(), blank, fixed_values, diagnostics.append
    )
    data = {"title": "Roster" if paths[1:] else _make_title(paths), **data}
    timeline = _read_timeline(Problem.from_data(data), [roster.document for roster in rosters])
    diagnostics += diagnose_overlaps(timeline)
    diagnostics += _diagnose_similar_employees(timeline.periods)
    diagnostics += _diagnose_values(data["variables"])
    latest = max(timeline.periods, key=lambda period: period.dates[-1])
    diagnostics += _diagnose_unassigned_cells(latest, data["variables"]["roster"])
    return ProblemDraft(data, diagnostics, len(timeline.periods), timeline.periods)


def draft_array_problem(
    paths: Sequence[str | Path],
    layout: str | None = None,
    *,
    blank: str | None = None,
    fixed_values: Sequence[str] | None = None,
) -> ProblemDraft:
    """Like `draft_problem`, but dates are labels like any other, and all files share the axes."""
    diagnostics: list[Diagnostic] = []
    inferred_arrays = []
    for path in map(Path, paths):
        with error_context(path):
            if get_file_format(path) == "json":
                found = list(infer_json_arrays(path))
            else:
                found = list(infer_document_arrays(load_document(path), layout, diagnostics.append))
            if not found:
                raise InputError("it holds no table of plans. Give it headings, with rows below.")
        inferred_arrays += found
    with error_context(", ".join(map(str, paths[:3])) + (", ..." if len(paths) > 3 else "")):
        variables = draft_variables(inferred_arrays)
        if (blank or fixed_values) and len(variables) > 1:
            raise InputError(
                "--blank and --fixed-values apply to one array, but there are several. Draft "
                "without them, and add `blank` and `fixed_values` to an array's table."
            )
        read_vocabulary(variables)  # Enforces the limits before a range is expanded.
        declare_special_values(next(iter(variables.values())), blank, fixed_values or ())
        vocabulary = read_vocabulary(variables)
    try:
        entries = [
            entry
            for path in paths
            for entry in read_entries(path, vocabulary, None, False, diagnostics.append)
        ]
    except InputError as error:
        raise InputError(
            f"{error}\nThe layout may have been misjudged: say which it is with --layout."
        ) from None
    diagnostics += _diagnose_unassigned_variables(vocabulary, [example for _, example in entries])
    diagnostics += _diagnose_values(variables)
    return ProblemDraft(
        {"title": _make_title(paths), "variables": variables}, diagnostics, len(entries)
    )


def format_problem(data: Mapping[str, Any]) -> str:
    try:
        return tomli_w.dumps(data)
    except TypeError:
        raise InputError('TOML has no null. Use a name such as "none" as the value.') from None


def diagnose_overlaps(timeline: Timeline) -> Iterator[Diagnostic]:
    for overlap in timeline.overlaps:
        texts = (
            overlap.earlier.source,
            overlap.first_date,
            overlap.last_date,
            overlap.conflict_count,
        )
        yield Diagnostic(
            DiagnosticKind.OVERLAPPING_PERIODS, overlap.later.source, texts=tuple(map(str, texts))
        )


def _make_title(paths: Sequence[str | Path]) -> str:
    """Return the leading words that all the file names share, if there are any."""
    names = (re.findall(r"\W+|\w+", Path(path).stem.replace("_", " ")) for path in paths)
    shared = itertools.takewhile(lambda words: len(set(words)) == 1, zip(*names))
    title = "".join(words[0] for words in shared).strip(" -")
    return title.capitalize() or "Plans"


def _read_timeline(problem: Problem, documents: Sequence[Document]) -> Timeline:
    """Read `documents` again, now under the drafted `problem`, as later commands will."""
    periods = []
    for document in dict.fromkeys(documents):
        with error_context(document.path):
            rosters = find_rosters(document, problem.layout, problem.vocabulary)
            if not rosters:
                raise InputError("its layout differs from the other files'. Draft it separately.")
        periods += [roster.period for roster in rosters]
    return build_timeline(problem, periods)


def _diagnose_similar_employees(periods: Sequence[Period]) -> Iterator[Diagnostic]:
    """Similar names with the same digits that never occur in one period may be one employee.

    So may names that differ only in punctuation, in any period.
    """
    names: dict[str, tuple[str, set[int]]] = {}
    for index, period in enumerate(periods):
        for name in period.employees:
            names.setdefault(compute_name_key(name), (name, set()))[1].add(index)
    keys = list(names)[:_MAX_COMPARED_NAME_COUNT]
    for index, key in enumerate(keys):
        candidates = [
            other
            for other in keys[:index]
            if (names[key][1].isdisjoint(names[other][1]) or _is_same_word(key, other))
            and re.findall(r"\d+", key) == re.findall(r"\d+", other)
        ]
        for match in difflib.get_close_matches(key, candidates, n=1, cutoff=_MIN_SIMILARITY):
            texts = (quote_value(names[match][0]), quote_value(names[key][0]))
            yield Diagnostic(DiagnosticKind.SIMILAR_EMPLOYEES, texts=texts)


def _is_same_word(first: str, second: str) -> bool:
    return re.sub(r"\W", "", first) == re.sub(r"\W", "", second)


def _diagnose_values(variables: Mapping[str, Any]) -> Iterator[Diagnostic]:
    """A draft takes every text as a value, so a typo becomes a value of its own."""
    for array, spec in variables.items():
        values = spec["values"] if isinstance(spec["values"], list) else []
        names = [value for value in values if isinstance(value, str)]
        words = [name for name in names if not re.search(r"\d", name)]
        long_words = [word for word in words[:_MAX_COMPARED_NAME_COUNT] if len(word) > 2]
        for index, word in enumerate(long_words):
            for match in difflib.get_close_matches(word, long_words[:index], 1, _MIN_SIMILARITY):
                texts = (array, quote_value(match), quote_value(word))
                yield Diagnostic(DiagnosticKind.SIMILAR_VALUES, texts=texts)
        if names and (slot_count := spec.get("axes", {}).get("seat")):
            yield Diagnostic(DiagnosticKind.MULTI_VALUE_CELLS, texts=(array, str(slot_count)))
        if sum(parse_integer(name) is not None for name in names) > len(words) > 0:
            yield Diagnostic(
                DiagnosticKind.TEXT_AMONG_NUMBERS, texts=(array, quote_value(words[0]))
            )


def _diagnose_unassigned_variables(
    vocabulary: Vocabulary, examples: Sequence[Example]
) -> Iterator[Diagnostic]:
    is_unassigned = stack_assignments(examples, vocabulary.size) == UNASSIGNED
    for array in vocabulary.arrays.values():
        cells = is_unassigned[:, array.start_index : array.start_index + array.size]
        if cells.any() and array.blank_value is None:
            label = vocabulary.format_label(array.start_index + int(cells.argmax()) % array.size)
            counts = (f"{cells.sum():,}", f"{cells.size:,}")
            texts = (array.name, *counts, label, "off" if array.is_categorical else "0")
            yield Diagnostic(DiagnosticKind.UNASSIGNED_CELLS, texts=texts)


def _diagnose_unassigned_cells(period: Period, spec: Mapping[str, Any]) -> Iterator[Diagnostic]:
    labels = [
        f"{employee}, {date}"
        for employee, row in zip(period.employees, period.values)
        for date, value in zip(period.dates, row)
        if value is None
    ]
    if labels and "blank" not in spec:
        counts = (f"{len(labels):,}", f"{len(period.employees) * len(period.dates):,}")
        texts = ("roster", *counts, labels[0], "off")
        yield Diagnostic(DiagnosticKind.UNASSIGNED_CELLS, period.source, texts=texts)
