"""The feature representations of Tsouros, Berden and Guns (JAIR 2026), Table 1."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.methods.published.candidates import Candidates
from acquest.problem.expressions import Constraint, Expr, walk_expression
from acquest.problem.printing import PLACEHOLDERS, format_expression
from acquest.problem.problem import Problem
from acquest.rules.forms import map_constants
from acquest.version_space.bias_index import get_bias_index

FeatureSet = Literal["rel", "reldim", "full"]
Table = FloatArray
Column = tuple[str, NDArray[np.generic]]


class Features:
    """Rel is features 1 to 4, RelDim is 1 to 11, and Full adds the latent dimensions.

    The relation is a string in the paper. As in the authors' code, Full one-hot encodes it, and the
    other two give its index in the language. Variable indexes start at 1, as in the paper, so 0
    denotes a dimension that some variable of the scope lacks.
    """

    def __init__(self, candidates: Candidates, level: FeatureSet) -> None:
        self._candidates, self._level = candidates, level
        vocabulary = candidates.bias_index.vocabulary
        arrays = list(vocabulary.arrays.values())
        self._array = np.repeat(np.arange(len(arrays)), [array.size for array in arrays])
        self._index = np.zeros((max(len(a.axes) for a in arrays), vocabulary.size), dtype=np.int64)
        self._divisors: list[set[int]] = [set() for _ in self._index]
        for array in arrays:
            for dimension, index in enumerate(np.indices(array.shape)):
                self._index[dimension, array.variable_indexes.ravel()] = index.ravel() + 1
                size = array.shape[dimension]
                self._divisors[dimension] |= {d for d in range(2, size) if size % d == 0}
        names = [_format_relation(relation) for relation in candidates.relations]
        self._relation_names = list(dict.fromkeys(names))
        self._relation_codes = np.array([self._relation_names.index(name) for name in names])
        constants = [
            [n for n in walk_expression(relation) if isinstance(n, int)]
            for relation in candidates.relations
        ]
        self._has_constant = np.array([bool(values) for values in constants])
        self._constant = np.array([values[0] if values else 0 for values in constants])

    def build_table(self, candidates: IntArray) -> Table:
        """Return one row of features for each of `candidates`."""
        return np.array(
            [values for _, values in self.generate_columns(candidates)], dtype=np.float64
        ).T

    def generate_columns(self, candidates: IntArray) -> Iterator[Column]:
        """Yield the name of each feature, and its value for each of `candidates`."""
        relation_indexes = self._candidates.relation_by_candidate[candidates]
        scope_indexes, rows = np.unique(
            self._candidates.scope_by_candidate[candidates], return_inverse=True
        )
        scopes = self._candidates.bias_index.arrays.scope_variables[scope_indexes].T
        relation_codes = self._relation_codes[relation_indexes]
        if self._level == "full":
            for code, name in enumerate(self._relation_names):
                yield f"relation {name}", relation_codes == code
        else:
            yield "relation", relation_codes
        yield "arity", (scopes >= 0).sum(axis=0)[rows]
        yield "has_constant", self._has_constant[relation_indexes]
        yield "constant", self._constant[relation_indexes]
        if self._level != "rel":
            yield from (
                (name, values[rows]) for name, values in self._generate_scope_columns(scopes)
            )

    def _generate_scope_columns(self, scopes: NDArray[np.int32]) -> Iterator[Column]:
        is_variable = scopes >= 0
        scopes = np.where(is_variable, scopes, scopes[0])
        yield "name_same", np.ptp(self._array[scopes], axis=0) == 0
        for dimension, divisors in enumerate(self._divisors):
            index = self._index[dimension][scopes]
            has_dimension = (index > 0).all(axis=0)
            yield f"dim{dimension}_has", has_dimension
            yield from _summarise_indexes(f"dim{dimension}", index * has_dimension, is_variable)
            for divisor in sorted(divisors) if self._level == "full" else ():
                latent = (index - 1) // divisor + 1
                yield from _summarise_indexes(
                    f"dim{dimension}_ldim{divisor}", latent * has_dimension, is_variable
                )


class FeatureTable:
    """The feature vectors of the candidates requested so far. `rows` holds each vector once."""

    def __init__(self, candidates: Candidates, level: FeatureSet) -> None:
        self._features = Features(candidates, level)
        self._row_by_candidate = np.full(candidates.size, -1)
        self._row_by_key: dict[bytes, int] = {}
        self._buffer: Table = np.zeros((0, 0))

    @property
    def rows(self) -> Table:
        return self._buffer[: len(self._row_by_key)]

    def find_row_indexes(self, candidates: IntArray) -> IntArray:
        """Return the index in `rows` of each of `candidates`, appending the missing vectors."""
        if len(missing := candidates[self._row_by_candidate[candidates] < 0]):
            table, row_by_key = self._features.build_table(missing), self._row_by_key
            indexes = [row_by_key.setdefault(row.tobytes(), len(row_by_key)) for row in table]
            if len(row_by_key) > len(self._buffer):
                self._buffer = np.resize(self._buffer, (2 * len(row_by_key), table.shape[1]))
            self._buffer[indexes], self._row_by_candidate[missing] = table, indexes
        return self._row_by_candidate[candidates]


def _summarise_indexes(name: str, index: IntArray, is_variable: BoolArray) -> Iterator[Column]:
    high, low = index.max(axis=0), index.min(axis=0)
    yield f"{name}_same", (high == low) & (low > 0)
    yield f"{name}_max", high
    yield f"{name}_min", low
    yield f"{name}_avg", (index * is_variable).sum(axis=0) / is_variable.sum(axis=0)
    yield f"{name}_dist", high - low


def _format_relation(relation: Expr) -> str:
    """Format `relation` with 0 for each constant, so that `x + 2 <= y` equals `x + 3 <= y`."""
    template = map_constants(relation, lambda _: 0)
    return format_expression(template, PLACEHOLDERS, [False] * len(PLACEHOLDERS), ())


def label_candidates(problem: Problem, target: list[Constraint]) -> tuple[Candidates, BoolArray]:
    """Return the data set of Q1: the candidates, and whether `target` enforces each."""
    bias_index = get_bias_index(problem)
    candidates = Candidates(bias_index)
    allowed = np.setdiff1d(
        np.arange(bias_index.case_count), bias_index.find_rejected_cases(target)[0]
    )
    labels = np.ones(candidates.size, dtype=bool)
    labels[candidates.find_rejecters(allowed)] = False
    return candidates, labels
