"""Search the rule specs that apply one binary relation to many variable pairs.

Sets of pairs are square matrices over the variables. Selectors are tested as bit sets. Index
relations act on each axis separately, so one tensor contraction counts the pairs of all their
combinations.
"""

import heapq
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import IntArray
from acquest.problem.variables import Array, AttributeTable, Axis, Vocabulary
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.catalogue import propose_selectors
from acquest.rules.selectors.index_relations import (
    At,
    IndexRelation,
    Matrix,
    list_fixed_indexes,
    propose_index_relations,
)
from acquest.rules.selectors.linked_pairs import (
    LinkedPairs,
    PairRelation,
    align_variable_indexes,
    compute_link_matrix,
    list_joint_axes,
)
from acquest.rules.selectors.masks import get_axis_masks, list_members, merge_masks
from acquest.rules.selectors.partitions import Chosen, Every
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.all_different import build_pairwise_template
from acquest.rules.templates.relation import DistanceRelation, Relation

_PAIRS_PER_EXCEPTION = 8  # A rule must gain this many pairs per exception.
_EXCEPTION_COST = 4
_LINKED_COST = 2.0
_MAX_COMBINATION_COUNT = 100_000
_MAX_LINK_ENTRIES = 2**24
_MAX_LINKED_CANDIDATES = 40


@dataclass(frozen=True, eq=False)
class PairRuleCandidate:
    """A rule spec with its pairs and `exceptions`. A symmetric spec lists each pair once."""

    whole: RuleSpec
    cost: float
    first: IntArray
    second: IntArray
    exceptions: tuple[tuple[int, int], ...] = ()

    @property
    def spec(self) -> RuleSpec:
        return replace(self.whole, exceptions=self.exceptions)


def build_linked_spec(
    relation: PairRelation, first: str, second: str, links: tuple[IndexRelation, ...]
) -> RuleSpec:
    """Return the rule that `relation` holds between the arrays `first` and `second`."""
    selector = LinkedPairs(first, second, links, PairRelation(relation.form).is_symmetric)
    if relation.axis is None:
        return RuleSpec(selector, Relation(relation.form))
    return RuleSpec(selector, DistanceRelation(relation.form, relation.axis))


def list_group_pairs(groups: Sequence[Sequence[int]], size: int) -> tuple[IntArray, IntArray]:
    keys = [np.zeros(0, dtype=np.int64)]
    for length, alike in itertools.groupby(sorted(groups, key=len), key=len):
        table, (left, right) = np.array(list(alike)), np.triu_indices(length, 1)
        keys.append((table[:, left] * size + table[:, right]).ravel())
    return np.divmod(np.unique(np.concatenate(keys)), size)


def pack_rows(matrix: Matrix) -> list[int]:
    packed = np.packbits(matrix, axis=1, bitorder="little")
    return [int.from_bytes(row.tobytes(), "little") for row in packed]


class PairRuleSearch:
    """The shapes that use only `valid` pairs, apart from at most `exceptions`."""

    def __init__(
        self, vocabulary: Vocabulary, relation: PairRelation, valid: Matrix, exceptions: int
    ) -> None:
        self._vocabulary, self._relation, self._exceptions = vocabulary, relation, exceptions
        self._valid = valid | np.eye(len(valid), dtype=bool)
        self._invalid_counts: dict[tuple[str, str], NDArray[np.float32]] = {}

    def rank_candidates(self, uncovered: Matrix, price: float) -> Iterator[PairRuleCandidate]:
        """Rank by the count of `uncovered` pairs, minus `price` per bit of description length."""
        grouped = (
            self._score_selectors(uncovered, price)
            if self._relation.is_symmetric and not self._relation.axis
            else []
        )
        uncovered = np.triu(uncovered) if self._relation.is_symmetric else uncovered
        scored: list[tuple[float, float, RuleSpec]] = [
            *grouped,
            *self._score_links(uncovered, price),
        ]
        seen = set()
        for _, cost, spec in sorted(scored, key=lambda entry: -entry[0]):
            candidate = self._build_candidate(spec, cost)
            key = (candidate.first.tobytes(), candidate.second.tobytes()) if candidate else None
            if candidate and key not in seen:
                seen.add(key)
                yield candidate

    def _build_candidate(self, spec: RuleSpec, cost: float) -> PairRuleCandidate | None:
        if isinstance(spec.selector, LinkedPairs):
            first, second = spec.selector.list_pairs(self._vocabulary)
        else:
            groups = spec.selector.list_groups(self._vocabulary)
            first, second = list_group_pairs(groups, self._vocabulary.size)
        kept = self._valid[first, second]
        exempt = tuple(zip(first[~kept].tolist(), second[~kept].tolist()))
        if exempt and not self._relation.is_symmetric:
            # An exception is unordered, so it would also exclude the reversed pair.
            left = set(zip(second[kept].tolist(), first[kept].tolist()))
            if left.intersection(exempt):
                return None
        return PairRuleCandidate(spec, cost, first[kept], second[kept], exempt)

    def _score_selectors(
        self, uncovered: Matrix, price: float
    ) -> Iterator[tuple[float, float, RuleSpec]]:
        rows = pack_rows(uncovered)
        touched, template = merge_masks(rows), build_pairwise_template(self._relation.form)
        for selector, masks, invalid_count in self._valid_selectors:
            reach: dict[int, int] = {}
            for mask in masks:
                for variable in list_members(mask & touched):
                    reach[variable] = reach.get(variable, 0) | mask
            gain = sum((rows[variable] & mask).bit_count() for variable, mask in reach.items()) // 2
            if gain > _PAIRS_PER_EXCEPTION * invalid_count:
                cost = (
                    selector.get_description_length(self._vocabulary)
                    + _EXCEPTION_COST * invalid_count
                )
                yield gain - invalid_count - price * cost, cost, RuleSpec(selector, template)

    @cached_property
    def _valid_selectors(self) -> list[tuple[AxisSelector, list[int], int]]:
        rows, found = pack_rows(self._valid), []
        for selector in propose_selectors(self._vocabulary):
            masks = selector.compute_masks(self._vocabulary)
            if (
                invalid_count := _count_invalid_pairs(masks, rows, self._exceptions)
            ) <= self._exceptions:
                found.append((selector, masks, invalid_count))
            if invalid_count and selector.get_description_length(self._vocabulary) <= 2.5:
                broken = merge_masks(
                    mask for mask in masks if _count_invalid_pairs([mask], rows, 0)
                )
                found += [
                    (g, g.compute_masks(self._vocabulary), 0)
                    for g in self._restrict_selector(selector, broken)
                ]
        return found

    def _restrict_selector(self, selector: AxisSelector, broken: int) -> Iterator[AxisSelector]:
        """Restrict the selector to the indexes on which the relation holds."""
        layers = get_axis_masks(self._vocabulary, selector.arrays).layers
        for cut in selector.partitions:
            sound = tuple(i for i, layer in enumerate(layers[cut.axis]) if not layer & broken)
            if isinstance(cut, Every) and len(sound) > 1:
                cuts = (Chosen(cut.axis, sound) if c is cut else c for c in selector.partitions)
                yield replace(selector, partitions=tuple(cuts))

    def _score_links(
        self, uncovered: Matrix, price: float
    ) -> Iterator[tuple[float, float, RuleSpec]]:
        arrays = list(self._vocabulary.arrays.values())
        firsts = [array.start_index for array in arrays]
        blocks = np.add.reduceat(np.add.reduceat(uncovered, firsts, 1, np.int64), firsts, 0)
        for a, b in np.argwhere(blocks > 0).tolist():
            if arrays[a].size * arrays[b].size < 2 or not _is_aligned(arrays[a], arrays[b]):
                continue
            space = _get_link_space(self._vocabulary, arrays[a].name, arrays[b].name)
            if space.names not in self._invalid_counts:
                self._invalid_counts[space.names] = space.count_pairs(~self._valid)
            invalid_count, gains = self._invalid_counts[space.names], space.count_pairs(uncovered)
            fit = (invalid_count <= self._exceptions) & (
                gains > _PAIRS_PER_EXCEPTION * invalid_count
            )
            indexes = np.flatnonzero(fit)
            costs = space.costs[indexes] + _EXCEPTION_COST * invalid_count[indexes]
            # A rule about groups reads better, and keeps an `alldifferent` whole.
            scores = (0.9 if self._relation.is_symmetric else 1) * gains[indexes] - invalid_count[
                indexes
            ]
            entries = zip((scores - price * costs).tolist(), costs.tolist(), indexes.tolist())
            for score, cost, index in heapq.nlargest(_MAX_LINKED_CANDIDATES, entries):
                links = space.get_links(index)
                yield (
                    score,
                    cost,
                    build_linked_spec(self._relation, *space.names, links),
                )


def _count_invalid_pairs(masks: list[int], rows: list[int], limit: int) -> int:
    """How many pairs within the groups are not valid, counted until that passes the limit."""
    gaps: dict[int, int] = {}
    count = 0
    for mask in masks:
        rest = mask
        while rest:
            variable = rest.bit_length() - 1
            rest ^= 1 << variable
            if new := rest & ~rows[variable] & ~gaps.get(variable, 0):
                gaps[variable] = gaps.get(variable, 0) | new
                if (count := count + new.bit_count()) > limit:
                    return count
    return count


def _is_aligned(first: Array, second: Array) -> bool:
    """Links name their axis, so a name must not stand for two different axes."""
    axes = list_joint_axes(first, second)
    return len({axis.name for axis in axes}) == len(axes)


class _LinkSpace:
    """Every choice of one link, or none, on each axis of two arrays."""

    def __init__(self, vocabulary: Vocabulary, first: str, second: str) -> None:
        self.names = first, second
        arrays = vocabulary.arrays[first], vocabulary.arrays[second]
        axes = list_joint_axes(*arrays)
        rows, columns = (align_variable_indexes(array, axes) for array in arrays)
        # The dimensions are (first variable, second variable) along one axis, then along the next.
        self._rows = rows.reshape([n for size in rows.shape for n in (size, 1)])
        self._columns = columns.reshape([n for size in columns.shape for n in (1, size)])
        self._options: list[list[IndexRelation | None]] = []
        self._matrices, costs = [], []
        for axis in axes:
            max_count = min(
                _MAX_COMBINATION_COUNT ** (1 / len(axes)), _MAX_LINK_ENTRIES / axis.size**2
            )
            distinct: dict[bytes, tuple[float, IndexRelation | None, Matrix]] = {}
            for cost, link in _propose_links(axis, arrays, vocabulary):
                if len(distinct) < max(max_count, 2):
                    matrix = compute_link_matrix(link, axis, arrays, vocabulary).ravel()
                    distinct.setdefault(np.packbits(matrix).tobytes(), (cost, link, matrix))
            prices, links, matrices = zip(*distinct.values())
            costs.append(np.array(prices))
            self._options.append(list(links))
            self._matrices.append(np.array(matrices, dtype=np.float32))
        self.costs = _LINKED_COST + reduce(np.add.outer, costs).ravel()

    def count_pairs(self, pairs: Matrix) -> NDArray[np.float32]:
        """Return, per combination of index relations, how many of the pairs it selects."""
        counts = pairs[self._rows, self._columns].astype(np.float32)
        for matrices in self._matrices:
            counts = counts.reshape(matrices.shape[1], -1).T @ matrices.T
        return counts.ravel()

    def get_links(self, index: int) -> tuple[IndexRelation, ...]:
        choice = np.unravel_index(index, [len(options) for options in self._options])
        return tuple(link for options, at in zip(self._options, choice) if (link := options[at]))


_get_link_space = lru_cache(64)(_LinkSpace)


def _propose_links(
    axis: Axis, arrays: tuple[Array, Array], vocabulary: Vocabulary
) -> Iterator[tuple[float, IndexRelation | None]]:
    yield 0, None
    if all(axis in array.axes for array in arrays):
        yield from propose_index_relations(
            axis, vocabulary.axis_attributes.get(axis.name, AttributeTable())
        )
    else:
        for at in list_fixed_indexes(axis):
            yield 4, At(axis.name, at, None) if axis in arrays[0].axes else At(axis.name, None, at)
