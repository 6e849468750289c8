"""Assignments in JSON: one a line, one a file, or a list of them."""

import itertools
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from acquest.errors import InputError, error_context, quote_value
from acquest.io.tables.cells import check_size_limits
from acquest.io.tables.formats.text import decode_text, read_bytes
from acquest.problem.examples import UNASSIGNED, Example
from acquest.problem.variables import Array, Vocabulary

_CONTENT = re.compile(r"[^\s\ufeff]")  # Concatenated files have several byte order marks.


def iter_json_records(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield (location, decoded JSON) for each assignment."""
    text, _ = decode_text(read_bytes(path))
    decoder = json.JSONDecoder(object_pairs_hook=_build_unique_mapping)
    line, offset, end = 1, 0, 0
    while start := _CONTENT.search(text, end):
        line, offset = line + text.count("\n", offset, start.start()), start.start()
        try:
            data, end = decoder.raw_decode(text, offset)
        except json.JSONDecodeError as error:
            raise InputError(
                f"line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}). "
                'Write each plan like {"grid": [[1, null], [null, 2]]}.'
            ) from None
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        except RecursionError, ValueError:
            raise InputError(f"line {line}: lists nest too deeply, or a number is huge.") from None
        if isinstance(data, list) and all(isinstance(record, dict) for record in data):
            yield from ((f"plan {number}", record) for number, record in enumerate(data, 1))
        else:
            yield f"line {line}", data


def _build_unique_mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in pairs:
        if name in record:
            raise InputError(f"{quote_value(name)} is given twice. Remove one.")
        record[name] = value
    return record


def read_json_assignments(path: Path, vocabulary: Vocabulary) -> Iterator[tuple[str, Example]]:
    codes = {
        name: _build_code_lookup(array, vocabulary) for name, array in vocabulary.arrays.items()
    }
    for count, (location, record) in enumerate(iter_json_records(path), 1):
        check_size_limits(count, vocabulary.size)
        try:
            example = _parse_regular_record(record, vocabulary, codes)
        except AttributeError, LookupError, TypeError, ValueError:
            with error_context(location):
                example = Example.from_nested(record, vocabulary)
        yield location, example


def _build_code_lookup(array: Array, vocabulary: Vocabulary) -> dict[Any, int]:
    """The code of each value, in both Unicode normal forms."""
    if array.typed_values:  # A dictionary would merge True, 1 and 1.0, so use `from_nested`.
        return {}
    codes: dict[Any, int] = {vocabulary.decode_value(array, value): value for value in array.values}
    names = codes.items() if array.is_categorical else ()
    equivalents = {
        unicodedata.normalize(f, name): code for name, code in names for f in ("NFC", "NFD")
    }
    return {None: UNASSIGNED, **equivalents, **codes}


def _parse_regular_record(
    record: Any, vocabulary: Vocabulary, codes: dict[str, dict[Any, int]]
) -> Example:
    """A fast `Example.from_nested` for complete nested lists. Other input raises an exception."""
    row = np.full(vocabulary.size, UNASSIGNED)
    for name, nested in record.items():
        array, level = vocabulary.arrays[name], [nested]
        for size in array.shape:
            if set(map(list.__len__, level)) != {size}:
                raise ValueError(name)
            level = list(itertools.chain.from_iterable(level))
        row[array.start_index : array.start_index + array.size] = list(
            map(codes[name].__getitem__, level)
        )
    return Example.from_row(row)


def encode_json(
    examples: Iterable[Example], vocabulary: Vocabulary, *, is_line_delimited: bool
) -> bytes:
    records = [json.dumps(example.plan(vocabulary), ensure_ascii=False) for example in examples]
    if not is_line_delimited and len(records) != 1:
        records = ["[", ",\n".join(records), "]"]
    return "".join(f"{record}\n" for record in records).encode()
