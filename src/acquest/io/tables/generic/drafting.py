"""Draft the variables of a problem from tables or JSON records of any arrays."""

import keyword
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from acquest.errors import InputError, quote_value
from acquest.io.tables.cells import (
    NO_VALUE_MARKS,
    casefold_text,
    check_formula_results,
    normalise_text,
    parse_integer,
    sheet_context,
)
from acquest.io.tables.dates.ordering import find_natural_order, has_calendar_labels
from acquest.io.tables.diagnostics import Diagnostic, DiagnosticKind, Reporter
from acquest.io.tables.documents import Document
from acquest.io.tables.formats.json_records import iter_json_records
from acquest.io.tables.generic.headerless import is_counting_sequence
from acquest.io.tables.generic.inference import InferredArray, build_numeric_labels, infer_arrays
from acquest.io.tables.generic.metadata import normalise_dates
from acquest.io.tables.generic.reading import select_table_sheets
from acquest.io.tables.name_lists import select_spellings, split_name_lists
from acquest.problem.declarations import MAX_AXIS_COUNT
from acquest.rules.wording import is_staff_noun

_DEFAULT_ARRAY_NAME = "grid"
_WEEKDAYS = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}


def infer_document_arrays(
    document: Document, layout: str | None, report: Reporter
) -> Iterator[InferredArray]:
    sheets = select_table_sheets(document.sheets)
    for index, original in enumerate(sheets):
        sheet, ambiguous_dates = normalise_dates(original, lambda text: False)
        if ambiguous_dates:
            source, texts = (
                document.format_source(sheet),
                (min(ambiguous_dates), max(ambiguous_dates)),
            )
            report(Diagnostic(DiagnosticKind.AMBIGUOUS_DATE_ORDER, source, texts=texts))
        with sheet_context(sheet):
            check_formula_results(sheet.uncalculated_cells)
            yield from infer_arrays(sheet, layout, sheets[index - 1] if len(sheets) > 1 else None)


def infer_json_arrays(path: Path) -> Iterator[InferredArray]:
    texts_by_shape: dict[tuple[str, tuple[int, ...]], set[str]] = defaultdict(set)
    for location, record in iter_json_records(path):
        if not isinstance(record, dict):
            raise InputError(f'{location}: this is not a plan. Write it like {{"grid": [1, 2]}}.')
        for name, nested in record.items():
            level, shape = [nested], list[int]()
            while lists := [item for item in level if isinstance(item, list)]:
                if not any(lists):
                    raise InputError(
                        f"{quote_value(name)} has only empty lists. Give filled plans."
                    )
                shape.append(max(map(len, lists)))
                level = [item for items in lists for item in items]
            if nested is not None:
                texts_by_shape[name, tuple(shape)].update(map(_format_json_value, level))
    for (name, sizes), texts in texts_by_shape.items():
        axes = [("", [build_numeric_labels(size)]) for size in sizes]
        yield InferredArray(name, axes, sorted(texts), is_single_valued=True)


def draft_variables(inferred_arrays: Iterable[InferredArray]) -> dict[str, Any]:
    """The `variables` table that covers all of `inferred_arrays`."""
    groups = defaultdict(list)
    for inferred in inferred_arrays:
        groups[_make_identifier(inferred.name)].append(inferred)
    if len(groups) == 2 and _DEFAULT_ARRAY_NAME in groups:  # Only some tables have a title.
        (titled,) = set(groups) - {_DEFAULT_ARRAY_NAME}
        if not groups[_DEFAULT_ARRAY_NAME][0].name:
            groups[titled] += groups.pop(_DEFAULT_ARRAY_NAME)
    return {name: _draft_array(name, group) for name, group in groups.items()}


def _format_json_value(item: Any) -> str:
    return "" if item is None else str(int(item) if isinstance(item, bool) else item)


def _make_identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text)).strip("_")
    name = name or _DEFAULT_ARRAY_NAME
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"


def _draft_array(name: str, group: list[InferredArray]) -> dict[str, Any]:
    axis_counts = {len(inferred.axes) for inferred in group}
    if len(axis_counts) > 1 or max(axis_counts) > MAX_AXIS_COUNT:
        raise InputError(f"the tables of {name} differ in their axes. Use files of one layout.")
    default_names = ["column"] if len(group[0].axes) == 1 else ["row", "column", "layer"]
    axes: dict[str, Any] = {}
    for index, variants in enumerate(zip(*(inferred.axes for inferred in group))):
        stated_name = next(filter(None, (normalise_text(name) for name, _ in variants)), "")
        implied_name, axis = _draft_axis([labels for _, lists in variants for labels in lists])
        choices = [stated_name, implied_name, *default_names[index : index + 1], f"axis{index + 1}"]
        axes[next(choice for choice in choices if choice and choice not in axes)] = axis
    if list(axes)[1:] == ["column"] and is_staff_noun(staff := next(iter(axes))):
        is_numbered = isinstance(size := axes["column"], int)
        if is_numbered and (size % 7 == 0 or 28 <= size <= 31):  # Whole weeks, or a month.
            axes = {staff: axes[staff], "day": size}
    texts = list(dict.fromkeys(text for inferred in group for text in inferred.texts))
    is_single_valued = group[0].is_single_valued or not axes
    cells = [[text] for text in texts] if is_single_valued else split_name_lists(texts)
    slot_count = max(inferred.repeat_count for inferred in group) * max(map(len, cells), default=1)
    if slot_count > 1:
        axes["seat" if "seat" not in axes else "place"] = slot_count
    values = _draft_values(name, [piece for cell in cells for piece in cell])
    return {"axes": axes, "values": values} if axes else {"values": values}


def _draft_axis(label_lists: list[list[str]]) -> tuple[str, int | list[str]]:
    """The name that each assignment's labels imply, and the labels, or their count."""
    labels = select_spellings(label for labels in label_lists for label in labels)
    parts = [label.rpartition(" ") for label in labels]
    numbers = sorted((number for *_, number in parts), key=lambda text: parse_integer(text) or 0)
    prefix, *other_prefixes = {prefix for prefix, *_ in parts}
    if not other_prefixes and is_counting_sequence(numbers) and (not prefix or numbers[0] == "1"):
        return prefix, len(labels)
    sizes = set(map(len, label_lists))
    if len(sizes) == 1 and len(labels) >= 2 * len(label_lists[0]):  # Each has its own dates.
        return "", sizes.pop()
    if has_calendar_labels(labels):
        labels = [labels[index] for index in find_natural_order(labels)]
    return "day" if all(casefold_text(label)[:3] in _WEEKDAYS for label in labels) else "", labels


def _draft_values(name: str, texts: list[str]) -> str | list[str]:
    names = select_spellings(text for text in texts if casefold_text(text) not in NO_VALUE_MARKS)
    if not names:
        raise InputError(f"{name} has no values. Use plans that are filled in.")
    if set(map(casefold_text, names)) <= {"true", "false"}:
        return "0..1"
    numbers = [number for number in map(parse_integer, names) if number is not None]
    if len(numbers) == len(names):
        return f"{min(numbers)}..{max(numbers)}"
    if all(re.fullmatch(r"[-+\d., ]+", text) for text in names):
        invalid_text = next(text for text in names if parse_integer(text) is None)
        raise InputError(
            f"{quote_value(invalid_text)} in {name} is not a plain whole number. Leave out "
            "thousands separators, or use smaller units."
        )
    return sorted(names, key=casefold_text)


def declare_special_values(
    spec: dict[str, Any], blank: str | None, fixed_values: Iterable[str]
) -> None:
    """Add `blank` and `fixed_values` to an array's `spec`, and to its values if they are new."""
    texts = [*filter(None, [blank]), *fixed_values]
    if not texts:
        return
    values: list[Any] = spec["values"]
    if isinstance(spec["values"], str):
        first, last = map(int, spec["values"].split(".."))
        values = list(range(first, last + 1))
    is_integer = isinstance(values[0], int) and None not in map(parse_integer, texts)
    by_key = {casefold_text(str(value)): value if is_integer else str(value) for value in values}
    declared = [
        by_key.setdefault(casefold_text(text), parse_integer(text) if is_integer else text)
        for text in texts
    ]
    spec["values"] = list(dict.fromkeys(by_key.values()))
    if blank:
        spec["blank"] = declared.pop(0)
    if declared:
        spec["fixed_values"] = declared
