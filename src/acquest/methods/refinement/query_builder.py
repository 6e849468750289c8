"""Build an assignment that violates chosen hypotheses, and satisfies the adopted ones.

This is also the adapter for what the oracle can judge. A query is about a region, such as one
row. The other variables are left unassigned or, if the oracle needs complete assignments, taken
from an accepted one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from acquest.arrays import BoolArray, FloatArray, IntArray, choose_row
from acquest.methods.hypotheses.store import HypothesisStore
from acquest.methods.settings import Settings
from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint
from acquest.rules.bounds import Bounds
from acquest.rules.nodes import Group
from acquest.solving.local_search import LocalSearch, SearchResult, negate_constraint
from acquest.solving.moves import build_move_layout

READABLE_CELL_COUNT = 45  # A person reads one row or one day, or a few short ones.
MIN_WEIGHT = 1e-6  # An atom with a smaller risk or share of blame is negligible.
_MAX_REGION_SIZE = 200
_MAX_WHOLE_SIZE = 16  # A problem this small is one region.
_MIN_SCREENED_SIZE = 20  # Of a region that is first searched under the adopted atoms alone.
_MAX_POOLED_RISK = 2.0  # To violate a more probable atom would decide the answer to a pool.
_STEPS_PER_CELL = 25
_MIN_GLOBAL_RISK = 0.05  # Of an atom that a search over all variables heeds.


class Draft(NamedTuple):
    """`value_indexes` is a whole row. `is_region` marks the variables that the query is about."""

    value_indexes: IntArray
    is_region: BoolArray


class QueryBuilder:
    """`background` holds constraints from outside the store, which every query satisfies too."""

    def __init__(
        self,
        store: HypothesisStore,
        settings: Settings,
        rng: np.random.Generator,
        background: Sequence[Constraint] = (),
    ) -> None:
        self._store, self._atoms, self._settings, self._rng = store, store.atoms, settings, rng
        self._vocabulary, self._graph = store.problem.vocabulary, store.atoms.graph
        self._layout = build_move_layout(self._vocabulary)
        constraints = [*store.problem.known, *background]
        self._background = self._graph.add_constraint_sets([[c] for c in constraints])
        self.work = self.failed_work = 0  # See `SearchResult.work`.
        self._stated_count = 0
        self._negations: dict[Constraint, int] = {}
        self._axes = np.zeros(0, np.int64)

    @property
    def max_cell_count(self) -> int:
        settings = self._settings
        limit = READABLE_CELL_COUNT if settings.is_read_by_person else self._vocabulary.size
        return min(limit, settings.max_size or limit)

    def compute_risks(self) -> FloatArray:
        """Return, by atom, what its violation adds to minus the log probability of a yes."""
        atoms = self._atoms
        risks = np.log1p(-atoms.tighter_probabilities) - np.log1p(-atoms.probabilities)
        return np.where(atoms.is_refuted[:-1], 0, np.maximum(risks, 0))

    def start_draft(self) -> Draft:
        """Return an empty query."""
        size, complete = self._vocabulary.size, self._atoms.positives.complete_rows
        if self._settings.complete_only and len(complete):
            return Draft(
                self._graph.encode_rows(choose_row(complete, self._rng)), np.zeros(size, bool)
            )
        return Draft(np.full(size, -1), np.zeros(size, bool))

    def build_violation(
        self, atom: int, attempt_count: int = 3, risks: FloatArray | None = None
    ) -> Draft | None:
        """Return a query that violates `atom` at the least risk, or None if none was found."""
        risks = self.compute_risks() if risks is None else risks.copy()
        own = self._atoms.get_family(atom).atoms[self._atoms.units[atom]]
        risks[own[(own >= 0) & (self._atoms.levels[own] <= self._atoms.levels[atom])]] = 0
        for attempt in range(attempt_count):
            draft = self.extend_draft(
                self.start_draft(), atom, np.zeros(len(risks)), risks, effort=1 + attempt
            )
            if draft:
                return draft
        return None

    def extend_draft(
        self,
        draft: Draft,
        atom: int,
        gains: FloatArray,
        risks: FloatArray,
        max_risk: float | None = None,
        effort: int = 1,
    ) -> Draft | None:
        """Add the region of `atom` to `draft`, with the most gain at a risk of up to `max_risk`.

        Without `max_risk` the risk is minimised. The region violates `atom`.
        """
        group, constraints = self._draw_constraints(atom)
        if not constraints:
            return None
        target = constraints[self._rng.integers(len(constraints))]
        is_movable = self._choose_region(atom, group, target) & ~draft.is_region
        if not is_movable.any() or not self._settings.is_size_allowed(int(is_movable.sum())):
            return None
        hard = np.append(self._list_background(), self._compile_negation(target))
        start = np.where(is_movable, self._draw_start(draft), draft.value_indexes)
        step_count = effort * (200 + _STEPS_PER_CELL * int(is_movable.sum()))
        is_region = draft.is_region | is_movable
        if is_movable.sum() >= _MIN_SCREENED_SIZE and not self._settings.complete_only:
            # The rules are far fewer than the hypotheses, so a failure is cheap to find on them.
            is_pooled = max_risk is not None
            is_kept = is_pooled & (risks > _MAX_POOLED_RISK) & (risks[atom] <= _MAX_POOLED_RISK)
            kept = self._atoms.nodes[is_kept]
            search = self._build_search(
                atom, 0 * gains, 0 * risks, np.append(hard, kept), is_movable
            )
            result = search.anneal(start, step_count, self._rng, stop_when_feasible=True)
            if not result.is_feasible or not (gains.any() or risks.any()):
                return self._convert_result(result, is_region)
            start = result.value_indexes if is_pooled else start
        search = self._build_search(atom, gains, risks, hard, is_movable)
        result = search.anneal(start, step_count, self._rng, max_risk=max_risk)
        if (
            not (result.is_feasible or is_region.all())
            and self._settings.complete_only
            and effort > 1
        ):
            # Other rules tie the region to the rest, so the rest may change too.
            likely = np.where(risks > _MIN_GLOBAL_RISK, risks, 0)
            search = self._build_search(atom, 0 * gains, likely, hard, np.ones_like(is_region))
            region, values = (
                np.flatnonzero(is_movable),
                np.arange(self._layout.is_choosable.shape[1]),
            )
            result = search.anneal(
                start,
                4 * step_count,
                self._rng,
                max_risk=max_risk,
                anchors=np.append(np.resize(region, len(start)), np.arange(len(start))),
                preferences=0.03 * (values == start[:, None]),
            )
        return self._convert_result(result, is_region)

    def find_violated(
        self, draft: Draft, weights: FloatArray, assigned_only: bool = False
    ) -> IntArray:
        """Return the live atoms that `draft` violates, among those whose weight counts."""
        atoms = np.flatnonzero((weights > MIN_WEIGHT) & ~self._atoms.is_refuted[:-1])
        degrees = self._graph.compute_degrees(
            draft.value_indexes[None], self._atoms.nodes[atoms], assigned_only
        )
        return atoms[degrees[0] > 0]

    def satisfies_model(self, rows: IntArray) -> BoolArray:
        """Return which `rows` of values violate no adopted atom and no background constraint."""
        outputs = np.append(
            self._atoms.nodes[self._store.adoption.adopted_atoms], self._list_background()
        )
        degrees = self._graph.compute_degrees(
            self._graph.encode_rows(rows), outputs.astype(np.int64)
        )
        return ~degrees.any(axis=1)

    def build_varied_row(self, row: IntArray, fixed: Sequence[int]) -> IntArray | None:
        """Return a complete row that has the values of `row` on `fixed`, and few of its others."""
        start, is_movable = self._graph.encode_rows(row), np.ones(len(row), bool)
        is_movable[list(fixed)] = False
        adopted = self._store.adoption.adopted_atoms
        outputs = np.append(self._atoms.nodes[adopted], self._list_background()).astype(np.int64)
        # An accepted assignment is the safest context: it violates no unknown rule either.
        accepted = self._graph.encode_rows(self._atoms.positives.complete_rows[-200:])
        base = accepted[(accepted != start).sum(axis=1).argmax()] if len(accepted) else start
        values = np.arange(self._layout.is_choosable.shape[1])
        preferences = 0.1 * (values != start[:, None]) + 0.05 * (values == base[:, None])
        if len(row) > _MAX_REGION_SIZE // 4:
            preferences = 0.1 * (values == base[:, None])
        search = LocalSearch.from_constraints(self._graph, self._layout, outputs, is_movable)
        result = search.anneal(
            np.where(is_movable, base, start),
            200 + 10 * len(row),
            self._rng,
            preferences=preferences,
        )
        return self._graph.decode_rows(result.value_indexes) if result.is_feasible else None

    def build_example(self, draft: Draft) -> Example:
        return Example.from_row(self._graph.decode_rows(draft.value_indexes))

    def _convert_result(self, result: SearchResult, is_region: BoolArray) -> Draft | None:
        self.work += result.work
        self.failed_work += 0 if result.is_feasible else result.work
        return Draft(result.value_indexes, is_region) if result.is_feasible else None

    def _build_search(
        self, atom: int, gains: FloatArray, risks: FloatArray, hard: IntArray, is_movable: BoolArray
    ) -> LocalSearch:
        """Return a search on the outputs `hard`, and on the atoms that bear on `is_movable`."""
        table = self._atoms
        is_adopted = table.is_adopted[:-1].copy()
        is_adopted[atom] = False
        is_relevant = is_adopted | (risks > 1e-5) | (gains > 0)
        axes = self._get_axes()
        if axes[atom] >= 0 and not is_movable.all() and len(is_movable) > _MAX_WHOLE_SIZE:
            is_relevant &= (axes != axes[atom]) | (table.units == table.units[atom])
            # A weak hypothesis across the region is violated only by chance.
            is_relevant &= (axes == axes[atom]) | is_adopted | (risks > 0.01)
        atoms = np.flatnonzero(is_relevant & ~table.is_refuted[:-1])
        weights = np.column_stack([is_adopted[atoms], risks[atoms], gains[atoms]])
        weights = np.vstack([weights, np.tile([1.0, 0, 0], (len(hard), 1))])
        outputs = np.append(table.nodes[atoms], hard)
        return LocalSearch(self._graph, self._layout, outputs, weights, is_movable)

    def _get_axes(self) -> IntArray:
        """Return, by atom, a number for the axis of its unit, or -1."""
        if len(self._axes) < len(self._atoms.nodes):
            names = list(self._vocabulary.coordinates)
            axes = (family.candidate.batch.unit_axis for family in self._atoms.families)
            numbers = np.array([names.index(axis.name) if axis else -1 for axis in axes])
            self._axes = numbers[self._atoms.family_indexes]
        return self._axes

    def _list_background(self) -> IntArray:
        if added := self._store.stated[self._stated_count :]:
            self._stated_count += len(added)
            self._background = np.append(self._background, self._graph.add_constraint_sets([added]))
        return self._background

    def _draw_constraints(self, atom: int) -> tuple[Group, list[Constraint]]:
        """Return one of the groups of `atom`, and the parts of one of its constraints there."""
        family, unit = self._atoms.get_family(atom), self._atoms.units[atom]
        groups = [g for t in family.candidate.batch.tables for g in t.groups[t.units == unit]]
        group = tuple(groups[self._rng.integers(len(groups))].tolist())
        bounds = Bounds.from_side(family.side, family.side * int(self._atoms.levels[atom]))
        constraints = family.candidate.template.build_constraints(bounds, group, self._vocabulary)
        if not constraints:
            return group, []
        return group, constraints[self._rng.integers(len(constraints))].decompose_constraint()

    def _choose_region(self, atom: int, group: Group, target: Constraint) -> BoolArray:
        """Return the first that is short enough: the unit's slice, `group`, the scope."""
        batch, size = self._atoms.get_family(atom).candidate.batch, self._vocabulary.size
        limit = self._settings.max_size or _MAX_REGION_SIZE
        options = [np.isin(np.arange(size), variables) for variables in (group, target.scope)]
        if batch.unit_axis:
            options.insert(
                0, self._vocabulary.coordinates[batch.unit_axis.name] == self._atoms.units[atom]
            )
        if self._settings.complete_only and size <= _MAX_WHOLE_SIZE:
            options.insert(0, np.ones(size, bool))
        return next((option for option in options if option.sum() <= limit), options[-1])

    def _draw_start(self, draft: Draft) -> IntArray:
        """Return values to start from: those of an accepted example, or random ones."""
        if draft.value_indexes.min() >= 0:
            return draft.value_indexes
        if len(complete := self._atoms.positives.complete_rows):
            start = self._graph.encode_rows(choose_row(complete, self._rng))
            if self._layout.is_choosable[np.arange(len(start)), start].all():
                return start
        return (
            self._rng.random(self._layout.is_choosable.shape) * self._layout.is_choosable
        ).argmax(axis=1)

    def _compile_negation(self, constraint: Constraint) -> int:
        """Return an output that is zero when `constraint` is violated, and falls towards that."""
        if constraint not in self._negations:
            parts = negate_constraint(constraint)
            self._negations[constraint] = int(self._graph.add_constraint_sets([parts])[0])
        return self._negations[constraint]
