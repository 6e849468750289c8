"""Which stored hypotheses a membership query should violate: one alone, or a pool of them."""

from collections import Counter

import numpy as np

from acquest.arrays import BoolArray, FloatArray
from acquest.methods.hypotheses.causes import Blame
from acquest.methods.hypotheses.family import Family
from acquest.methods.inquiry import Inquiry
from acquest.methods.purposes import VerifierPurpose
from acquest.methods.refinement.query_builder import MIN_WEIGHT, Draft, QueryBuilder
from acquest.rules.bounds import Bounds
from acquest.version_space.queries import Ask

_LIKELY, _CERTAIN = 0.38, 0.9  # Above the first, no pool beats asking alone (Ungar, 1960).
_EVEN_RISK = 0.75
_MAX_FAILED_REGIONS, _MAX_UNIT_FAILURES = 6, 3
_MAX_FAILED_WORK, _FAILED_WORK_PER_VARIABLE = 200_000_000, 2_000_000  # In finding one query.
_MAX_POOL_CELLS = 1_000
_MAX_POOL_WORK = 60_000_000  # A pool that is worth asking grows no further after this.


class MembershipQuerySelector:
    def __init__(self, inquiry: Inquiry, builder: QueryBuilder) -> None:
        self._inquiry, self._store, self._rng = inquiry, inquiry.store, inquiry.random
        self._atoms, self._builder = self._store.atoms, builder
        self._is_masked = np.zeros(0, bool)  # No query was found that violates the atom alone.
        self._max_failed_work = min(
            _MAX_FAILED_WORK, _FAILED_WORK_PER_VARIABLE * inquiry.vocabulary.size
        )
        self._is_outside_bias: dict[Family, bool] = {}
        self._attempt_counts: Counter[int] = Counter()
        self._failure_counts: Counter[object] = Counter()

    def select_query(self) -> Ask | None:
        """Test the doubtful atoms alone, the improbable ones in pools, and then the rest."""
        settings = self._inquiry.settings
        return (
            self._select_isolating_query(_LIKELY, _CERTAIN)
            or self._select_pool()
            or (self._select_isolating_query(_CERTAIN, 1) if settings.until == "proved" else None)
        )

    def list_open_atoms(self) -> BoolArray:
        """Return the atoms that are worth a query, unless the search for one has failed."""
        return self._list_testable() & ~self._is_masked

    def list_undecided(self) -> BoolArray:
        """Return the live atoms that no adopted atom of their own family implies."""
        atoms = self._atoms
        is_undecided = ~atoms.is_refuted
        for index in np.unique(atoms.family_indexes[self._store.adoption.adopted_atoms]).tolist():
            own = atoms.families[index].atoms
            is_undecided[own[np.logical_or.accumulate(atoms.is_adopted[own], axis=1)]] = False
        return is_undecided[:-1]

    def build_pool(self, purpose: str, min_risk: float = 0.0) -> Ask | None:
        """Return a query that violates many improbable atoms, if its risk reaches `min_risk`."""
        probabilities, risks = self._atoms.probabilities, self._builder.compute_risks()
        is_open = self._list_testable() & (probabilities <= _LIKELY) & (risks > MIN_WEIGHT)
        gains = np.where(is_open, risks, 0) ** 0.7
        if risks[is_open].sum() <= min_risk:
            return None
        draft = self._fill_draft(gains / gains.max(), risks, _EVEN_RISK, min_risk)
        violated = self._builder.find_violated(draft, risks, assigned_only=True)
        if risks[violated[is_open[violated]]].sum() <= min_risk:
            return None
        return self._build_query(draft, purpose)

    def build_isolating_query(self, atom: int, purpose: str, attempt_count: int = 3) -> Ask | None:
        for _ in range(3):
            if not (draft := self._builder.build_violation(atom, attempt_count)):
                return None
            family = self._atoms.get_family(atom)
            focus = family.candidate.batch.typical if family.is_ground else ()
            if query := self._build_query(draft, purpose, focus):
                return query
        return None

    def split_blame(self, blame: Blame) -> Ask | None:
        """Violate about half of the blame, or the likeliest cause alone, and little else."""
        self._list_testable()
        risks = self._builder.compute_risks()
        if blame.shares[0] < 0.3:
            shares = np.zeros(len(risks))
            shares[blame.atoms] = blame.shares
            was_masked, self._is_masked = self._is_masked, np.zeros(len(risks), bool)
            draft = self._fill_draft(shares / blame.shares[0], np.maximum(shares, risks), 0.55)
            self._is_masked = was_masked
            share = shares[self._builder.find_violated(draft, shares, assigned_only=True)].sum()
            if 0.15 < share < 0.85 and (query := self._build_query(draft, VerifierPurpose.SPLIT)):
                return query
        risks[blame.atoms] += 3 * blame.shares
        for atom in blame.atoms[:3].tolist():
            family = self._atoms.get_family(atom)
            focus = family.candidate.batch.typical if family.is_ground else ()
            isolated = self._builder.build_violation(atom, 3, risks)
            if isolated and (query := self._build_query(isolated, VerifierPurpose.ISOLATE, focus)):
                return query
        return None

    def _select_pool(self) -> Ask | None:
        """Once the search for a pool has failed twice, it waits until the model changes."""
        inquiry, key = self._inquiry, (VerifierPurpose.POOL, self._store.last_surprise)
        if not inquiry.is_exploring or self._failure_counts[key] >= 2:
            return None
        min_risk = max(0.02, 1 / (inquiry.settings.audit_budget + 2))
        pool = self.build_pool(VerifierPurpose.POOL, min_risk)
        self._failure_counts[key] += pool is None
        return pool

    def _list_testable(self) -> BoolArray:
        """Return the undecided atoms that are worth a membership query."""
        count = len(self._atoms.nodes)
        self._is_masked = np.append(self._is_masked, np.zeros(count - len(self._is_masked), bool))
        is_testable = self.list_undecided()
        if self._inquiry.uses_bias:  # The bias proves what it can express.
            flags = np.array(
                [self._check_outside_bias(f) for f in self._atoms.families], dtype=bool
            )
            is_testable &= flags[self._atoms.family_indexes]
        return is_testable

    def _check_outside_bias(self, family: Family) -> bool:
        if family not in self._is_outside_bias:
            candidate, level = family.candidate, int(family.levels[len(family.levels) // 2])
            bounds = Bounds.from_side(family.side, family.side * level)
            constraints = candidate.template.build_constraints(
                bounds, candidate.batch.typical, self._inquiry.vocabulary
            )
            outside = self._inquiry.bias_index.find_rejected_cases(constraints)[1]
            self._is_outside_bias[family] = bool(outside) or family.is_ground
        return self._is_outside_bias[family]

    def _select_isolating_query(self, low: float, high: float) -> Ask | None:
        """Violate the most doubtful atom with a probability in this range."""
        atoms = self._atoms
        max_work = self._builder.failed_work + self._max_failed_work
        while self._builder.failed_work < max_work:
            probabilities = atoms.probabilities
            is_chosen = (
                self._list_testable()
                & ~self._is_masked
                & (probabilities > low)
                & (probabilities <= high)
            )
            if not len(chosen := np.flatnonzero(is_chosen)):
                return None
            # An atom that is probable only because a tighter one is says little by itself.
            scores = -np.abs(probabilities[chosen] - 0.55) - 0.5 * (
                atoms.tighter_probabilities[chosen] > low
            )
            scores += 0.05 * np.log(
                np.bincount(atoms.family_indexes[chosen])[atoms.family_indexes[chosen]]
            )
            atom = int(chosen[(scores + 0.01 * self._rng.random(len(chosen))).argmax()])
            query = self.build_isolating_query(atom, VerifierPurpose.ISOLATE, 2)
            self._attempt_counts[atom] += 1
            if query and self._attempt_counts[atom] <= 4:
                return query
            self._record_failure(atom)
        return None

    def _record_failure(self, atom: int) -> None:
        """Mask it and the looser levels, and after a few failures those of all other units."""
        family = self._atoms.get_family(atom)
        self._failure_counts[key := (family, self._atoms.levels[atom])] += 1
        is_implied = self._failure_counts[key] >= _MAX_UNIT_FAILURES
        own = family.atoms.ravel() if is_implied else family.atoms[self._atoms.units[atom]]
        self._is_masked[own[(own >= 0) & (self._atoms.levels[own] >= self._atoms.levels[atom])]] = (
            True
        )

    def _fill_draft(
        self, gains: FloatArray, risks: FloatArray, max_risk: float, min_risk: float = 0.0
    ) -> Draft:
        """Add regions, each seeded with an atom of high gain, up to the risk or the size limit."""
        builder, atoms = self._builder, self._atoms
        draft, risk, failure_count, axis = builder.start_draft(), 0.0, 0, None
        is_seed = (gains > 0) & ~self._is_masked
        limit = min(builder.max_cell_count, _MAX_POOL_CELLS)
        max_work = builder.failed_work + self._max_failed_work
        max_total_work = builder.work + _MAX_POOL_WORK
        while is_seed.any() and risk < 0.8 * max_risk and builder.failed_work < max_work:
            if risk > min_risk and builder.work > max_total_work:
                break
            seeds = np.flatnonzero(is_seed)
            seed = int(seeds[(gains[seeds] * self._rng.uniform(0.3, 1, len(seeds))).argmax()])
            is_first, batch = not draft.is_region.any(), atoms.get_family(seed).candidate.batch
            if not is_first and (batch.unit_axis != axis or axis is None):
                is_seed[atoms.family_indexes == atoms.family_indexes[seed]] = False
                continue
            extended = builder.extend_draft(
                draft, seed, gains, risks, max_risk - risk, effort=1 + is_first
            )
            if extended is None:
                failure_count += 1
                if is_first:
                    self._record_failure(seed)
                is_seed &= ~self._is_masked
                is_seed[seed] = False
                if failure_count > (
                    _MAX_FAILED_REGIONS if risk > min_risk else 10 * _MAX_FAILED_REGIONS
                ):
                    break
                continue
            if not is_first and extended.is_region.sum() > limit:
                break
            violated = builder.find_violated(extended, risks)
            if is_first or risks[violated].sum() <= 1.3 * max_risk:
                draft, risk, axis = extended, float(risks[violated].sum()), batch.unit_axis
                # One violation tests what a whole class of units may share.
                repeated = np.isin(
                    atoms.family_indexes, atoms.family_indexes[violated[risks[violated] > 0.03]]
                )
                gains = np.where(repeated, 0.2 * gains, gains)
            is_seed &= atoms.units != atoms.units[seed]
            if draft.is_region.sum() + len(batch.typical) > limit:
                break
        return draft

    def _build_query(self, draft: Draft, purpose: str, focus: tuple[int, ...] = ()) -> Ask | None:
        query = Ask(self._builder.build_example(draft), purpose, focus)
        is_new = draft.is_region.any() and not self._inquiry.is_asked(query)
        return (
            query if is_new and self._inquiry.settings.is_size_allowed(len(query.example)) else None
        )
