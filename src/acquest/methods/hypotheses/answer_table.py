"""The membership queries that were answered, as arrays."""

from collections.abc import Iterable

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.problem.examples import UNASSIGNED


class RowList:
    """Assignments with one column for each variable, and the index of each one's answer."""

    def __init__(self, variable_count: int) -> None:
        self._buffer = np.empty((16, variable_count), dtype=np.int64)
        self.answer_indexes: list[int] = []
        self.assigned_counts: list[int] = []

    def __len__(self) -> int:
        return len(self.answer_indexes)

    @property
    def rows(self) -> IntArray:
        return self._buffer[: len(self)]

    @property
    def complete_rows(self) -> IntArray:
        return self.rows[np.equal(self.assigned_counts, self._buffer.shape[1])]

    def append_row(self, row: IntArray, answer_index: int) -> int:
        """Add `row`, and return its index."""
        if len(self) == len(self._buffer):
            rows, self._buffer = self._buffer, np.empty((2 * len(self), len(row)), np.int64)
            self._buffer[: len(rows)] = rows
        self._buffer[len(self)] = row
        self.answer_indexes.append(answer_index)
        self.assigned_counts.append(int(np.count_nonzero(row != UNASSIGNED)))
        return len(self) - 1

    def find_agreeing(self, row: IntArray, variables: Iterable[int]) -> BoolArray:
        """Return which rows have the values of `row` on `variables`."""
        columns = list(variables)
        return (self.rows[:, columns] == row[columns]).all(axis=1)

    def find_contained(self, row: IntArray) -> BoolArray:
        """Return which rows are a part of `row`."""
        columns = np.flatnonzero(row != UNASSIGNED)
        return (self.rows[:, columns] == row[columns]).sum(axis=1) == self.assigned_counts


def list_assigned(row: IntArray) -> list[int]:
    return np.flatnonzero(row != UNASSIGNED).tolist()


def project_row(row: IntArray, variables: Iterable[int]) -> IntArray:
    """Return `row` with only `variables` assigned."""
    projected, columns = np.full_like(row, UNASSIGNED), list(variables)
    projected[columns] = row[columns]
    return projected


def pack_flags(flags: BoolArray) -> int:
    """Return a set of indexes as an integer with one bit for each."""
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
