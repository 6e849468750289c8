"""A sheet of text cells, references to its parts, and the normalisation of texts."""

import array
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acquest.errors import InputError, error_context

MAX_FILE_SIZE = 300_000_000
MAX_CELL_COUNT = 60_000_000
MAX_ASSIGNMENT_COUNT = 1_000_000

type Row = Sequence[str | int]  # A row to write. "" is an empty cell.
type CellIndex = tuple[int, int]  # The row and the column, from 0.
type CellEdits = Mapping[CellIndex, str | int]

# These stand for an array's `blank` value if it has one, and otherwise for no value.
BLANK_MARKS = frozenset({"", "-", "\u2013", "\u2014", "_", "."})
UNKNOWN_MARKS = frozenset({"?", "null", "nan"})
NO_VALUE_MARKS = BLANK_MARKS | UNKNOWN_MARKS | {"n/a", "na"}
UNCALCULATED_TEXT = "=?"  # In a cell whose formula has no saved result.

# Three zeros after a point or comma could be thousands, so "1.000" is not parsed as 1.
_INTEGER = re.compile(r"'?([+-]?\d{1,18})(?:[.,](?:0{1,2}|0{4,}))?")
_DECIMAL = re.compile(r"[+-]?\d{1,15}(?:[.,]\d+)?")
_METADATA_HEADER = re.compile(r"(id|no\.?|index|totals?|sum|notes?|comments?|remarks?):?|#( .*)?")
_INVISIBLE = dict.fromkeys([0x00, 0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])
_CHARACTER_MAP = _INVISIBLE | str.maketrans("\u2018\u2019\u2212", "''-")


class CellRange(NamedTuple):
    """`bottom` and `right` are exclusive."""

    top: int
    left: int
    bottom: int
    right: int

    def contains_cell(self, cell: CellIndex) -> bool:
        return self.top <= cell[0] < self.bottom and self.left <= cell[1] < self.right


@dataclass(frozen=True)
class Line:
    """A row or a column of a sheet."""

    axis: str  # "row" or "column".
    index: int  # From 0.
    label: str = ""

    def __str__(self) -> str:
        position = self.index + 1 if self.axis == "row" else format_column_letters(self.index)
        return f"{self.axis} {position}"

    def matches_any(self, references: Collection[str]) -> bool:
        """Whether one of `references` is this line's label, or its position like "column B"."""
        keys = {casefold_text(self.label), casefold_text(str(self))} - {""}
        return not keys.isdisjoint(map(casefold_text, references))


@dataclass(frozen=True, eq=False)
class Sheet:
    """Each distinct text is stored once, so that it is parsed once."""

    name: str  # Empty for a CSV file.
    texts: list[str]  # The first is "".
    cells: NDArray[np.int32]  # By row and column, an index into `texts`.
    hidden_rows: frozenset[int] = frozenset()  # Those that had text. Their cells are now empty.
    hidden_columns: frozenset[int] = frozenset()
    merged_ranges: tuple[CellRange, ...] = ()
    formula_cells: frozenset[CellIndex] = frozenset()
    uncalculated_cells: frozenset[CellIndex] = frozenset()

    @classmethod
    def from_rows(cls, name: str, rows: Iterable[Sequence[str]]) -> Sheet:
        indexes: dict[str, int] = defaultdict(itertools.count(1).__next__, {"": 0})
        flat, lengths, width = array.array("i"), array.array("i"), 0
        for row_count, row in enumerate(rows, 1):
            flat.extend(map(indexes.__getitem__, row))
            lengths.append(len(row))
            if len(row) > width:
                width = len(row)
            if row_count * (width or 1) > MAX_CELL_COUNT:
                raise InputError(
                    f"it is over the limit of {MAX_CELL_COUNT:,} cells. Split the file."
                )
        cells = np.zeros((len(lengths), width), dtype=np.int32)
        cells[np.arange(width) < np.array(lengths, dtype=np.int32)[:, None]] = flat
        texts = list(indexes)
        if whitespace := [i for i, text in enumerate(texts) if text and not casefold_text(text)]:
            cells[np.isin(cells, whitespace)] = 0
        return cls(name, texts, cells)

    def get_text(self, row: int, column: int) -> str:
        return self.texts[self.cells[row, column]]

    def get_row(self, row: int) -> list[str]:
        return [self.texts[index] for index in self.cells[row].tolist()]

    def find_distinct(self, cells: NDArray[np.int32]) -> list[int]:
        """The distinct text indexes in `cells`, ascending."""
        is_present = np.zeros(len(self.texts), dtype=bool)
        is_present[cells] = True
        return np.flatnonzero(is_present).tolist()


def sheet_context(sheet: Sheet) -> AbstractContextManager[None]:
    return error_context(f"sheet {sheet.name}") if sheet.name else nullcontext()


def format_column_letters(column: int) -> str:
    letters, remainder = "", int(column) + 1
    while remainder:
        remainder, digit = divmod(remainder - 1, 26)
        letters = chr(ord("A") + digit) + letters
    return letters


def parse_column_letters(letters: str) -> int:
    return sum((ord(c) - ord("A") + 1) * 26**power for power, c in enumerate(letters[::-1])) - 1


def format_reference(row: int, column: int) -> str:
    """The A1 reference of zero-based indexes."""
    return f"{format_column_letters(column)}{row + 1}"


def format_cell(row: int, column: int) -> str:
    return f"cell {format_reference(row, column)}"


def normalise_text(text: str) -> str:
    """`text` in NFC, without invisible characters, typographic apostrophes or extra whitespace."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_CHARACTER_MAP).split())


@lru_cache(maxsize=65_536)
def casefold_text(text: str) -> str:
    return normalise_text(unicodedata.normalize("NFKC", text)).casefold()


def parse_integer(text: str) -> int | None:
    match = _INTEGER.fullmatch(casefold_text(text))
    return int(match[1]) if match else None


def parse_number(text: str) -> float | None:
    """A decimal number with a point or a comma."""
    match = _DECIMAL.fullmatch(casefold_text(text))
    return float(match[0].replace(",", ".")) if match else None


def is_metadata_header(text: str) -> bool:
    """Whether `text` is the header of a row or column that holds no values."""
    return _METADATA_HEADER.fullmatch(casefold_text(text)) is not None


def check_formula_results(uncalculated_cells: Collection[CellIndex]) -> None:
    if uncalculated_cells:
        raise InputError(
            f"{format_cell(*min(uncalculated_cells))}: its formula has no result yet. Open the "
            "workbook in a spreadsheet program, and save it."
        )


def check_size_limits(assignment_count: int, variable_count: int) -> None:
    cell_count = assignment_count * variable_count
    if assignment_count > MAX_ASSIGNMENT_COUNT or cell_count > MAX_CELL_COUNT:
        raise InputError(
            f"it is over the limit of {MAX_ASSIGNMENT_COUNT:,} plans, or of {MAX_CELL_COUNT:,} "
            "cells in all plans. Use fewer plans."
        )
