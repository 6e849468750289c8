"""What a template may read when it proposes candidates."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from acquest.arrays import IntArray
from acquest.problem.examples import UNASSIGNED
from acquest.problem.relations import BiasRelation
from acquest.rules.scope_batch import ScopeBatch
from acquest.rules.value_sets import Codes, ValueSet, find_rest_codes

MAX_COUNTED_VALUES = 40  # With more, values are not counted one by one.
_MAX_PLAIN_BITS = 3.5
_MAX_POINT_COUNT = 4_000


class ProposalContext:
    """`accepted_rows` are positive examples. `contrast_rows` are what a rule might reject.

    In mining those are null samples. For an explicit scope they are negative examples, and a
    proposal must reject the first.
    """

    def __init__(
        self,
        batch: ScopeBatch,
        accepted_rows: IntArray,
        contrast_rows: IntArray,
        relations: Sequence[BiasRelation] = (),
    ) -> None:
        self.batch, self.vocabulary, self.group = batch, batch.vocabulary, batch.typical
        self.relations = relations  # Those that the user declared.
        self._accepted_rows, self._contrast_rows = accepted_rows, contrast_rows

    @cached_property
    def accepted(self) -> IntArray:
        """Fully assigned groups of the positive examples, with shape (points, len(group))."""
        return self._gather_points(self._accepted_rows)

    @cached_property
    def contrast(self) -> IntArray:
        return self._gather_points(self._contrast_rows)

    @property
    def is_plain(self) -> bool:
        """Whether the selector is simple enough for a bound on it to have a meaning."""
        batch = self.batch
        return (
            batch.is_explicit
            or bool(batch.roster_axes)
            or batch.description_length <= _MAX_PLAIN_BITS
        )

    @property
    def is_countable(self) -> bool:
        return self.batch.has_one_domain and 1 < len(self.domain) <= MAX_COUNTED_VALUES

    @property
    def domain(self) -> Codes:
        return self.batch.arrays[0].values

    @cached_property
    def choosable_codes(self) -> Codes:
        return tuple(c for c in self.domain if c not in self.batch.arrays[0].fixed_values)

    @cached_property
    def rest(self) -> ValueSet | None:
        """The values that are not work: as the problem shows them, else a roster's commonest."""
        codes = find_rest_codes(self.batch.arrays[0], self.vocabulary)
        if not codes and self.batch.roster_axes and len(self.domain) > 1:
            commonest = max(self.choosable_codes, key=self._count_code)
            codes = (commonest, *self.batch.arrays[0].fixed_values)
        return self.build_set(codes) if codes else None

    @cached_property
    def basic_sets(self) -> list[tuple[float, ValueSet]]:
        """Work, and each single value, with their costs. No two have the same members."""
        cost = 0.5 * math.log(len(self.choosable_codes)) + 0.3
        options = [(0.0, self.rest.invert_set())] if self.rest else []
        options += [(cost, self.build_set([code])) for code in self.choosable_codes]
        if self.rest:
            options = [(0.3 if values == self.rest else c, values) for c, values in options]
        return self._remove_duplicates(options)

    @cached_property
    def value_sets(self) -> list[tuple[float, ValueSet]]:
        """`basic_sets`, then the classes of the value attributes, then other small sets."""
        codes, options = self.choosable_codes, list(self.basic_sets)
        attribute_table = self.vocabulary.value_attributes.get(self.batch.arrays[0].name)
        for attribute in attribute_table.attributes if attribute_table else ():
            assert attribute_table
            options += [
                (1.5, self.build_set(c))
                for c in attribute_table.group_by_attribute(attribute).values()
            ]
        unit_cost = math.log(len(codes))
        if self.batch.roster_axes:
            shifts = [c for c in codes if self.rest and c not in self._encode_set(self.rest)]
            pairs = itertools.combinations(shifts if len(shifts) <= 4 else (), 2)
            options += [(2 + 2 * unit_cost, self.build_set(pair)) for pair in pairs]
        elif len(self.accepted):  # The values that a bound restricts are the rarest, or commonest.
            ranked = sorted(codes, key=self._count_code)
            for size in range(2, min(len(codes) // 2, 12) + 1):
                cost = 1 + math.log(math.comb(len(codes), size))
                options += [(cost, self.build_set(s)) for s in (ranked[:size], ranked[-size:])]
        return self._remove_duplicates(options)

    def list_step_axes(self, max_count: int) -> list[str | None]:
        """Return the ways to cut a group into at most `max_count` steps that can be compared."""
        batch = self.batch
        if not (batch.open_axes and batch.has_one_domain) or batch.roster_axes:
            return []
        if len(batch.arrays) > 1:
            return [None] if len(batch.arrays) <= max_count else []
        return [
            a for a, n in batch.open_axes.items() if n <= max_count and len(batch.open_axes) > 1
        ]

    def build_set(self, codes: Codes | list[int]) -> ValueSet:
        return ValueSet.from_codes(codes, self.batch.arrays[0], self.vocabulary)

    def _encode_set(self, values: ValueSet) -> Codes:
        return values.encode_values(self.group[0], self.vocabulary)

    def _count_code(self, code: int) -> int:
        variables = self.batch.arrays[0].variable_indexes.ravel()
        return int(np.count_nonzero(self._accepted_rows[:_MAX_POINT_COUNT, variables] == code))

    def _remove_duplicates(
        self, options: list[tuple[float, ValueSet]]
    ) -> list[tuple[float, ValueSet]]:
        distinct: dict[Codes, tuple[float, ValueSet]] = {self.domain: (0, ValueSet(()))}
        for cost, values in options:
            distinct.setdefault(self._encode_set(values), (cost, values))
        return list(distinct.values())[1:]

    def _gather_points(self, rows: IntArray) -> IntArray:
        tables = [t.groups for t in self.batch.tables if len(t.typical) == len(self.group)]
        rows = rows if self.batch.is_explicit else rows[:_MAX_POINT_COUNT]
        points = rows[:, np.concatenate(tables)].reshape(-1, len(self.group))
        return points[(points != UNASSIGNED).all(axis=1)]
