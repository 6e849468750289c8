"""Build each kind of query that the audit of a model asks."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.methods.audit.boundaries import BoundaryTester
from acquest.methods.audit.exceptions import ExceptionSearch
from acquest.methods.inquiry import Inquiry
from acquest.methods.purposes import AuditPurpose
from acquest.methods.refinement.query_builder import READABLE_CELL_COUNT
from acquest.methods.refinement.verifier import Verifier
from acquest.priors.neutral_values import compute_value_priors
from acquest.problem.expressions import Constraint
from acquest.solving.covering import MAX_COMBINATION_COUNT, CoveringArray, count_combinations
from acquest.solving.sampling import SolutionSampler
from acquest.version_space.queries import Ask

_MAX_DRAW_ATTEMPTS = 6
_VARIABLES_PER_PART = 400  # Slices of a larger solution seldom overlap, so it gives several.
_MAX_STRENGTH = 4
_MAX_SAMPLED_CONSTRAINTS, _MAX_SAMPLED_ARITY = 40, 8
_LITERAL_LOG_WEIGHT = 1.0


class AuditQueryBuilder:
    """See `ModelAudit` for the arguments. Each method returns None if it finds no new query."""

    def __init__(
        self,
        inquiry: Inquiry,
        verifier: Verifier,
        certain: Sequence[Constraint],
        doubtful: Sequence[Constraint],
    ) -> None:
        self._inquiry, self._verifier, self._rng = inquiry, verifier, inquiry.random
        self._atoms, self._settings, self._doubtful = (
            inquiry.store.atoms,
            inquiry.settings,
            doubtful,
        )
        self.sampler = SolutionSampler(inquiry.vocabulary, [*doubtful, *certain])
        self._tested = self._choose_tested()
        self._boundaries = BoundaryTester(
            self.sampler, self._tested, not self._settings.complete_only, self._rng
        )
        self._covering: CoveringArray | None = None
        self._covered_count = self.strength = 0
        empty = np.zeros((0, inquiry.vocabulary.size), np.int64)
        self._encoded = {True: empty, False: empty}
        self.wide_atoms = inquiry.store.adoption.list_wide_atoms()
        self._part_sources: list[IntArray] = []  # A solution, once for each part that it has left.
        self.is_infeasible = False

    def _choose_tested(self) -> list[int]:
        """Return the indexes of the constraints on explicit scopes, and a sample of the others."""
        scopes = {
            frozenset(rule.scope) for rule in self._inquiry.store.adoption.list_ground_rules()
        }
        explicit, others = list[int](), list[int]()
        for index, constraint in enumerate(self._doubtful):
            if constraint.scope and self._settings.is_size_allowed(len(constraint.scope)):
                is_explicit = any(scope.issuperset(constraint.scope) for scope in scopes)
                if is_explicit or len(constraint.scope) <= _MAX_SAMPLED_ARITY:
                    (explicit if is_explicit else others).append(index)
        return explicit + self._rng.permutation(others)[:_MAX_SAMPLED_CONSTRAINTS].tolist()

    @cached_property
    def _exceptions(self) -> ExceptionSearch:
        priors = compute_value_priors(self._inquiry.problem)
        return ExceptionSearch(self.sampler, self._tested, priors, self._rng)

    def test_wide_rule(self) -> Ask | None:
        """A rule may have been adopted for a rejection that had another cause."""
        for _ in range(min(len(self.wide_atoms), _MAX_DRAW_ATTEMPTS)):
            self.wide_atoms.append(atom := self.wide_atoms.pop(0))
            if query := self._verifier.membership_queries.build_isolating_query(
                atom, AuditPurpose.VIOLATION
            ):
                return query
        return None

    def test_exception(self) -> Ask | None:
        for _ in range(_MAX_DRAW_ATTEMPTS):
            if not (
                found := self._exceptions.find_next_row(
                    self._list_solutions(), self._get_rows(False)
                )
            ):
                break
            if query := self._build_query(found[0], AuditPurpose.EXCEPTION, found[1]):
                return query
        return None

    @property
    def is_projected(self) -> bool:
        """Whether no complete assignment may be shown."""
        return not self._settings.is_size_allowed(self._inquiry.vocabulary.size)

    @property
    def is_too_long(self) -> bool:
        """Whether a complete assignment is more than a person should read often."""
        settings, size = self._settings, self._inquiry.vocabulary.size
        return (
            settings.is_read_by_person and size > READABLE_CELL_COUNT and not settings.complete_only
        )

    def _get_rows(self, verdict: bool) -> IntArray:
        rows = (self._atoms.positives if verdict else self._atoms.negatives).rows
        if len(added := rows[len(self._encoded[verdict]) :]):
            self._encoded[verdict] = np.vstack(
                [self._encoded[verdict], self.sampler.graph.encode_rows(added)]
            )
        return self._encoded[verdict]

    def _list_solutions(self) -> IntArray:
        """Return the accepted complete rows or, failing those, one that the solver finds."""
        rows = self._get_rows(True)
        return (
            complete
            if len(complete := rows[rows.min(axis=1, initial=0) >= 0])
            else self._first_solutions
        )

    @cached_property
    def _first_solutions(self) -> IntArray:
        sampler, empty = self.sampler, np.full(self._inquiry.vocabulary.size, -1)
        if (listed := sampler.all_solutions) is not None:
            self.is_infeasible = not len(listed)
            return listed[:1]
        if (
            row := sampler.complete_row(empty, empty[:0].reshape(0, len(empty)), self._rng)
        ) is None:
            row, is_finished = sampler.solve_alternatives([empty], self._settings.seed)
            self.is_infeasible = row is None and is_finished
        return np.zeros((0, len(empty)), np.int64) if row is None else row[None]

    def _build_query(
        self, row: IntArray | None, purpose: AuditPurpose, focus: tuple[int, ...] = ()
    ) -> Ask | None:
        if row is None:
            return None
        query = Ask(self.sampler.decode_example(row), purpose, focus)
        return None if self._inquiry.is_asked(query) else query

    def _retry_drawing(self, draw: Callable[[], Ask | None]) -> Ask | None:
        if not len(self._list_solutions()):
            return None
        return next(filter(None, (draw() for _ in range(_MAX_DRAW_ATTEMPTS))), None)

    def test_boundary(self) -> Ask | None:
        for _ in range(_MAX_DRAW_ATTEMPTS):
            if not (
                found := self._boundaries.find_next_row(self._get_rows(True), self._get_rows(False))
            ):
                break
            row, scope = found
            if self.is_projected or self.is_too_long:
                row = np.where(np.isin(np.arange(len(row)), scope), row, -1)
            if query := self._build_query(row, AuditPurpose.BOUNDARY, scope):
                return query
        return None

    def draw_sample(self) -> Ask | None:
        def draw_query() -> Ask | None:
            row = self.sampler.draw_solution(self._list_solutions(), self._rng)
            return self._build_query(row, AuditPurpose.SAMPLE)

        return self._retry_drawing(draw_query)

    def draw_part(self) -> Ask | None:
        """Return a slice of a solution, such as a row, with its neighbours if it is short."""
        vocabulary, limit = self._inquiry.vocabulary, self._verifier.builder.max_cell_count

        def draw_query() -> Ask | None:
            if not self._part_sources:
                if (row := self.sampler.draw_solution(self._list_solutions(), self._rng)) is None:
                    return None
                self._part_sources = [row] * (1 + len(row) // _VARIABLES_PER_PART)
            row = self._part_sources.pop().copy()
            shuffled = self._rng.permutation(vocabulary.size).astype(np.int32)
            coordinates = [*vocabulary.coordinates.values()] or [shuffled]
            indexes = coordinates[self._rng.integers(len(coordinates))]
            offsets = (indexes - self._rng.choice(indexes)) % (indexes.max() + 2)
            order = np.argsort(offsets, kind="stable")
            whole_count = int((offsets < offsets[order[min(limit, len(order) - 1)]]).sum())
            slice_size = min(int((offsets == 0).sum()), self._settings.max_size or len(row))
            row[order[whole_count or slice_size :]] = -1
            return self._build_query(row, AuditPurpose.PART)

        return self._retry_drawing(draw_query)

    def draw_near_miss(self) -> Ask | None:
        """Constraints cluster on a few values, so favour those that the known ones forbid."""

        def draw_query() -> Ask | None:
            solutions, sampler = self._list_solutions(), self.sampler
            found = (
                self._boundaries.draw_near_miss(self._get_rows(False))
                if self._rng.random() < 0.6
                else None
            )
            if found is None:
                row = sampler.draw_solution(solutions, self._rng, self._literal_weights)
                return self._build_query(row, AuditPurpose.NEAR_MISS)
            noisy = 0.05 * (
                self._literal_weights + self._rng.gumbel(size=self._literal_weights.shape)
            )
            row = sampler.complete_row(found[0], solutions, self._rng, preferences=noisy)
            return self._build_query(row, AuditPurpose.NEAR_MISS, found[1])

        return self._retry_drawing(draw_query)

    @cached_property
    def _literal_weights(self) -> FloatArray:
        weights, negatives = (
            np.zeros(self.sampler.layout.is_choosable.shape),
            self._get_rows(False),
        )
        for constraint, is_violating in zip(
            self._doubtful, self.sampler.find_violations(negatives).T
        ):
            for variable in constraint.scope:
                if len(values := np.unique(negatives[is_violating, variable])) and values[0] >= 0:
                    weights[variable, values] += 1 / len(values)
        return _LITERAL_LOG_WEIGHT * np.minimum(weights, 1.5)

    def extend_coverage(self, remaining_budget: int) -> Ask | None:
        """Cover all single values, then all pairs, and so on while that is likely to fit."""
        sizes, solutions = self.sampler.layout.domain_sizes, self._list_solutions()
        while len(solutions):
            if self._covering is None:
                strength = self.strength + 1
                row_count = math.prod(sorted(sizes.tolist())[-strength:])
                if not self._inquiry.store.adoption.list_ground_rules():
                    # With no nogood so far, a covering array is worth starting only if it fits.
                    row_count *= math.ceil(math.log(len(sizes) + 1))
                remaining = remaining_budget + len(solutions)
                is_feasible = strength <= min(len(sizes), _MAX_STRENGTH) and row_count <= max(
                    remaining, 50
                )
                if not is_feasible or count_combinations(
                    sizes, strength
                ) > MAX_COMBINATION_COUNT // (1 + len(sizes) // 200):
                    return None
                self._covering, self._covered_count = CoveringArray(self.sampler, strength), 0
            rows = self._get_rows(True)[self._covered_count :]
            self._covering.add_rows(rows[rows.min(axis=1, initial=0) >= 0])
            self._covered_count += len(rows)
            if (row := self._covering.find_next_row(solutions, self._rng)) is not None:
                return self._build_query(row, AuditPurpose.COVER)
            if self._covering.is_undecided:
                return None
            self.strength, self._covering = self._covering.strength, None
        return None
