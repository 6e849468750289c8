"""Shared text fragments: the nouns and labels for variables, values and indexes."""

import json
import re
from collections.abc import Iterable, Sequence

from acquest.problem.calendar import find_day_axis, format_date
from acquest.problem.variables import Array, Axis, Value, Vocabulary

# These array names denote the whole table. Any other name denotes one variable.
_TABLES = frozenset(
    "array assignment board calendar cell cells chart data grid layout list matrix plan puzzle "  # noqa: SIM905
    "roster rota schedule sequence series sheet solution square sudoku table timetable "
    "ward week".split()
)
_STAFF_NOUNS = frozenset(
    "agent carer doctor employee guard member name nurse operator people person physician staff "  # noqa: SIM905
    "worker".split()
)
_OPENERS = ("all", "each", "either", "every", "for", "if", "it", "no", "the")
_IRREGULAR = {"person": "people", "staff": "staff", "child": "children", "index": "indexes"}


def pluralise_noun(noun: str) -> str:
    if noun in _IRREGULAR:
        return _IRREGULAR[noun]
    if noun.endswith(("ss", "x", "ch", "sh")):
        return noun + "es"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun if noun.endswith("s") else noun + "s"


def format_count(number: int, noun: str) -> str:
    """Such as "1 day" or "3 days"."""
    return f"{number} {noun if number == 1 else pluralise_noun(noun)}"


def join_words(items: Iterable[object], conjunction: str = "and") -> str:
    """Such as "a, b and c". Items that hold commas are parted by semicolons."""
    words = list(map(str, items))
    if len(words) < 2:
        return "".join(words)
    if any("," in re.sub(r"\(.*?\)", "", word) for word in words):
        return f"{'; '.join(words[:-1])}; {conjunction} {words[-1]}"
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def is_table(array: Array) -> bool:
    return bool(array.axes) and (array.name.casefold() in _TABLES or len(array.name) < 3)


def is_staff_noun(axis_name: str) -> bool:
    """Whether `axis_name` denotes people, as "Nurse" and "staff_members" do."""
    words = re.findall(r"[a-z]+", axis_name.casefold())
    return bool(words) and all(w in _STAFF_NOUNS or w[:-1] in _STAFF_NOUNS for w in words)


def find_staff_and_day_axes(array: Array) -> tuple[Axis, Axis] | None:
    """Return (staff, days) if `array` has just those axes. The days need no dates."""
    if len(array.axes) != 2 or not (days := find_day_axis(array)):
        return None
    staff = next(axis for axis in array.axes if axis is not days)
    return (staff, days) if is_staff_noun(staff.name) else None


def format_variable_noun(array: Array, vocabulary: Vocabulary) -> str:
    """What one variable of the array is called: "cell", "exam", or "roster cell" among others."""
    if not is_table(array):
        return array.name
    return "cell" if len(vocabulary.arrays) == 1 else f"{array.name} cell"


def format_variables_noun(group: Iterable[int], vocabulary: Vocabulary) -> str:
    """What these variables are called together: "cells", "exams", "starts and ends"."""
    arrays = {array.name: array for array in map(vocabulary.get_array, group)}.values()
    if not all(array.axes for array in arrays):
        return "values"
    return join_words(pluralise_noun(format_variable_noun(array, vocabulary)) for array in arrays)


def format_plain_label(axis: Axis, index: int) -> str:
    """The label of `index`, with a date as people say it: "Thu 4 Mar"."""
    return format_date(axis.dates[index]) if axis.dates else axis.format_label(index)


def format_variable_name(variable: int, vocabulary: Vocabulary) -> str:
    """One variable, fit to stand in a sentence: "(Mon, night)", "the colour of node 3"."""
    array = vocabulary.get_array(variable)
    if not array.axes:
        return array.name
    indexes = list(zip(array.axes, vocabulary.get_axis_indexes(variable)))
    is_dated = len(indexes) == 2 and any(axis.dates for axis in array.axes)
    if is_dated or find_staff_and_day_axes(array):
        days = next((axis for axis in array.axes if axis.dates), find_day_axis(array))
        indexes.sort(key=lambda pair: pair[0] is days)
        label = " on ".join(format_plain_label(axis, index) for axis, index in indexes)
    else:
        label = ", ".join(format_plain_label(axis, index) for axis, index in indexes)
        label = f"({label})" if len(indexes) > 1 else label
    plain = is_table(array) or array.name == array.axes[-1].name
    if plain and len(vocabulary.arrays) == 1:
        return label
    return f"the {format_variable_noun(array, vocabulary)} of {label}"


def format_variable_names(group: Sequence[int], vocabulary: Vocabulary) -> str:
    """Several variables, briefly: "nodes 1, 5 and 9", "(row, column) = (1, 4) and (2, 4)"."""
    array = vocabulary.get_array(group[0])
    if not array.axes or any(vocabulary.get_array(variable) is not array for variable in group):
        return join_words(format_variable_name(variable, vocabulary) for variable in group)
    labels = [
        ", ".join(a.format_label(i) if a.labels else str(i + 1) for a, i in zip(array.axes, index))
        for index in map(vocabulary.get_axis_indexes, group)
    ]
    if len(array.axes) > 1:
        heading = ", ".join(axis.name for axis in array.axes)
        return f"({heading}) = {join_words(f'({label})' for label in labels)}"
    return (
        join_words(labels)
        if array.axes[0].labels
        else f"{pluralise_noun(array.axes[0].name)} {join_words(labels)}"
    )


def format_value(value: int, variable: int, vocabulary: Vocabulary) -> str:
    """A value of the variable as the user writes it."""
    return quote_padded(vocabulary.format_value(vocabulary.get_array(variable), value))


def quote_padded(value: Value) -> str:
    """Return `value` as text, in quotes if it is empty or starts or ends with white space."""
    text = str(value)
    return text if text and text == text.strip() else json.dumps(text, ensure_ascii=False)


def format_value_ranges(values: Sequence[int], variable: int, vocabulary: Vocabulary) -> list[str]:
    """Ascending values as names, or as stretches such as "1 to 4"."""
    if vocabulary.get_array(variable).is_categorical:
        return [format_value(value, variable, vocabulary) for value in values]
    return [f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in split_into_runs(values)]


def format_index_label(axis: Axis, start: int, stop: int | None = None) -> str:
    """One index, or those from `start` up to `stop`: "the night shift", "rows 1 to 3"."""
    last = start if stop is None else stop - 1
    if last == start:
        label = axis.format_label(start)
        return f"the {label} {axis.name}" if label.isalpha() and label.islower() else label
    joint = "and" if last == start + 1 else "to"
    if axis.labels:
        return f"{axis.format_label(start)} {joint} {axis.format_label(last)}"
    return f"{pluralise_noun(axis.name)} {start + 1} {joint} {last + 1}"


def format_attribute_phrase(noun: str, attribute: str, value: Value | bool) -> str:
    """Such as "weekend days" or "courses with teacher Rossi"."""
    if isinstance(value, bool):
        return f"{'' if value else 'non-'}{attribute} {noun}"
    return f"{noun} with {attribute} {value}"


def format_sentence(text: str) -> str:
    """Only our own words get a capital. The user's names keep their case."""
    own = text.split(" ")[0] in _OPENERS
    return f"{text[:1].upper()}{text[1:]}." if own else f"{text}."


def split_into_runs(numbers: Sequence[int]) -> list[list[int]]:
    """Ascending numbers in stretches with no gap. A stretch of two is not worth the name."""
    found: list[list[int]] = []
    for number in numbers:
        if found and found[-1][-1] == number - 1:
            found[-1].append(number)
        else:
            found.append([number])
    return [part for run in found for part in ([run] if run[2:] else [[n] for n in run])]
