"""Every atom of every family, compiled into one graph and checked against every answer."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.methods.hypotheses.answer_table import RowList, pack_flags
from acquest.methods.hypotheses.family import Family
from acquest.mining.candidates import Candidate
from acquest.mining.grounding import compile_level
from acquest.problem.examples import UNASSIGNED
from acquest.problem.variables import Vocabulary
from acquest.solving.graph import ConstraintGraph

MAX_PROBABILITY = 1 - 1e-4  # No hypothesis is certain until an answer supports it.
_PRIOR_TRUST, _PRIOR_TRUST_WEIGHT = 0.72, 4.0


class AtomTable:
    """Arrays by atom. The flags have one more entry, which stands for the missing atom -1.

    A positive example refutes an atom if it violates a fully assigned constraint of it. A negative
    one may be due to any atom that it cannot be completed to satisfy. Some oracles judge a count
    only when all of its variables are assigned, and others sooner; this is right for both. Once a
    positive example cannot be completed to satisfy an atom, the atom is of the first kind.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.graph = ConstraintGraph(vocabulary)
        self.positives, self.negatives = RowList(vocabulary.size), RowList(vocabulary.size)
        self.families: list[Family] = []
        self.nodes, self.family_indexes, self.units, self.levels = np.zeros((4, 0), np.int64)
        self.is_refuted, self.is_adopted = np.array([True]), np.array([False])
        # By atom that one positive refutes: that positive, and the atom's probability before it.
        self.refuters: dict[int, tuple[int, float]] = {}
        self.rejected_sets: list[int] = []  # By atom: the negatives that violate it, as bits.
        self._indexes: dict[tuple[object, int], int] = {}
        self._probabilities, self._increments = np.zeros((2, 0))
        self._is_lazy = np.zeros(0, bool)  # By atom: it rejects only what is fully assigned.
        self._stale: set[int] = set()
        self._trusts: dict[object, float] = {}

    @property
    def live_atoms(self) -> IntArray:
        return np.flatnonzero(~self.is_refuted)

    @property
    def probabilities(self) -> FloatArray:
        self._refresh_posteriors()
        return self._probabilities

    @property
    def tighter_probabilities(self) -> FloatArray:
        """By atom: the probability of the atom at the next tighter level."""
        self._refresh_posteriors()
        return self._probabilities - self._increments

    def get_family(self, atom: int) -> Family:
        return self.families[self.family_indexes[atom]]

    def get_trust(self, family: Family) -> float:
        """Return the probability that what the examples keep is a rule, for this kind of family."""
        return self._trusts.get(_get_kind(family), _PRIOR_TRUST)

    def add_levels(self, requests: Iterable[tuple[Candidate, int, Iterable[int]]]) -> list[Family]:
        """Give the family of each (candidate, side) these levels, and return the families."""
        families, columns, count = [], [], len(self.nodes)
        for candidate, side, levels in requests:
            index = self._indexes.setdefault((candidate.key, side), len(self.families))
            if index == len(self.families):
                self.families.append(Family(candidate, side))
            families.append(family := self.families[index])
            if not (missing := sorted(set(levels).difference(family.levels.tolist()))):
                continue
            peaks = family.candidate.compute_peaks(self.positives.complete_rows[:500])[side]
            peaks = peaks.max(axis=0, initial=-np.inf)
            for level in missing:
                is_live = (peaks <= level) & family.candidate.batch.has_groups
                nodes = compile_level(self.graph, family.candidate, side, level, is_live)
                units = np.flatnonzero(is_live)
                columns.append(np.broadcast_arrays(nodes[units], index, units, level))
                family.insert_level(level, np.where(is_live, count + is_live.cumsum() - 1, -1))
                count += len(units)
            self._stale.add(index)
        if columns:
            self._append_atoms(*np.hstack(columns))
        return families

    def add_positive(self, row: IntArray, answer_index: int) -> IntArray:
        """Record `row`, and return the atoms that it refutes."""
        index = self.positives.append_row(row, answer_index)
        atoms = np.append(self.live_atoms, np.array([*self.refuters], dtype=np.int64))
        violated = atoms[self.find_violations(row[None], atoms, assigned_only=True)[0]]
        refuted = violated[~self.is_refuted[violated]]
        for atom in violated.tolist():
            if self.refuters.pop(atom, None) is None and self._probabilities[atom] > 0.05:
                self.refuters[atom] = index, float(self._probabilities[atom])
        self.refute_atoms(refuted)
        self._mark_lazy_atoms(row[None], self.live_atoms)
        return refuted

    def add_negative(self, row: IntArray, answer_index: int) -> int:
        """Record `row`, and return its index among the negatives."""
        index, atoms = self.negatives.append_row(row, answer_index), self.live_atoms
        for atom in atoms[self._find_rejections(row[None], atoms)[0]].tolist():
            self.rejected_sets[atom] |= 1 << index
        return index

    def refute_atoms(self, atoms: IntArray) -> None:
        self.is_refuted[atoms], self.is_adopted[atoms] = True, False
        self.mark_stale(atoms)

    def mark_stale(self, atoms: IntArray | list[int]) -> None:
        self._stale.update(self.family_indexes[atoms].tolist())

    def find_violations(
        self, rows: IntArray, atoms: IntArray, assigned_only: bool = False
    ) -> np.typing.NDArray[np.bool_]:
        """Return which of `atoms` each of `rows` violates."""
        encoded = self.graph.encode_rows(rows)
        return self.graph.compute_degrees(encoded, self.nodes[atoms], assigned_only) > 0

    def list_causes(self, negative: int) -> tuple[IntArray, FloatArray]:
        """Return, for each family and unit, the loosest live atom that rejects `negative`.

        With them comes the probability that the unit's tightest true atom rejects it.
        """
        self._refresh_posteriors()
        loosest: dict[tuple[int, int], int] = {}
        masses: dict[tuple[int, int], float] = defaultdict(float)
        bit, sets = 1 << negative, self.rejected_sets
        atoms = [atom for atom in self.live_atoms.tolist() if sets[atom] & bit]
        for atom in sorted(atoms, key=self.levels.__getitem__):
            loosest[key := (self.family_indexes[atom], self.units[atom])] = atom
            masses[key] += self._increments[atom]
        return np.array([*loosest.values()], dtype=np.int64), np.array([*masses.values()])

    def _append_atoms(
        self, nodes: IntArray, family_indexes: IntArray, units: IntArray, levels: IntArray
    ) -> None:
        atoms = len(self.nodes) + np.arange(len(nodes))
        self.nodes, self.units = np.append(self.nodes, nodes), np.append(self.units, units)
        self.family_indexes = np.append(self.family_indexes, family_indexes)
        self.levels = np.append(self.levels, levels)
        self._probabilities = np.append(self._probabilities, np.zeros(len(nodes)))
        self._increments = np.append(self._increments, np.zeros(len(nodes)))
        is_refuted = self.find_violations(self.positives.rows, atoms, assigned_only=True).any(
            axis=0
        )
        self.is_refuted = np.concatenate([self.is_refuted[:-1], is_refuted, [True]])
        self.is_adopted = np.append(self.is_adopted, np.zeros(len(nodes), bool))
        self._is_lazy = np.append(self._is_lazy, np.zeros(len(nodes), bool))
        self.rejected_sets += [0] * len(atoms)
        live = atoms[~is_refuted]
        self._mark_lazy_atoms(self.positives.rows, live)
        self._update_rejected_sets(live[~self._is_lazy[live]])

    def _mark_lazy_atoms(self, positives: IntArray, atoms: IntArray) -> None:
        if len(partial := positives[(positives == UNASSIGNED).any(axis=1)]):
            atoms = atoms[~self._is_lazy[atoms]]
            atoms = atoms[self.find_violations(partial, atoms).any(axis=0)]
            self._is_lazy[atoms] = True
            self._update_rejected_sets(atoms)

    def _update_rejected_sets(self, atoms: IntArray) -> None:
        if len(self.negatives) and len(atoms):
            rejections = self._find_rejections(self.negatives.rows, atoms)
            for atom, flags in zip(atoms.tolist(), rejections.T):
                self.rejected_sets[atom] = pack_flags(flags)

    def _find_rejections(self, rows: IntArray, atoms: IntArray) -> np.typing.NDArray[np.bool_]:
        """Return which of `atoms`, if it were a rule, would make the oracle reject each row."""
        rejections, is_lazy = np.zeros((len(rows), len(atoms)), bool), self._is_lazy[atoms]
        for flag in np.unique(is_lazy).tolist():
            rejections[:, is_lazy == flag] = self.find_violations(
                rows, atoms[is_lazy == flag], flag
            )
        return rejections

    def _refresh_posteriors(self) -> None:
        if not self._stale:
            return
        updated = {index for index in self._stale if len(self.families[index].levels)}
        self._stale.clear()
        for index in updated:
            self.families[index].update_posteriors(self.is_refuted, self.is_adopted)
        trusts = self._estimate_trusts()
        changed = {kind for kind, trust in trusts.items() if self._trusts.get(kind) != trust}
        self._trusts = trusts
        for index, family in enumerate(self.families):
            if index in updated or (
                family.evidence_sources and changed and _get_kind(family) in changed
            ):
                mixed = family.combine_posteriors(family.marginals, self.get_trust(family))
                mixed = np.minimum(mixed, MAX_PROBABILITY)
                exists = family.atoms >= 0
                self._probabilities[family.atoms[exists]] = mixed[exists]
                self._increments[family.atoms[exists]] = np.diff(mixed, prepend=0, axis=1)[exists]

    def _estimate_trusts(self) -> dict[object, float]:
        """Each proposed rule that proves to be a habit lowers the trust in others of its kind."""
        counts: dict[object, FloatArray] = {}
        for family in self.families:
            if len(atoms := family.expected_atoms):
                is_rule = self.is_adopted[atoms].any()
                is_habit = not is_rule and (bool(family.denials) or self.is_refuted[atoms].any())
                total = counts.setdefault(
                    _get_kind(family), np.array([_PRIOR_TRUST, 1]) * _PRIOR_TRUST_WEIGHT
                )
                total += np.array([is_rule, is_rule or is_habit])
        return {kind: min(0.85, float(rules / total)) for kind, (rules, total) in counts.items()}


def _get_kind(family: Family) -> object:
    return type(family.candidate.template), family.candidate.batch.unit_axis
