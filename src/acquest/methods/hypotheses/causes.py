"""Estimate which atom caused a negative example, and propose new ones on its scope."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.methods.hypotheses.adoption import Adoption
from acquest.methods.hypotheses.answer_table import list_assigned
from acquest.methods.hypotheses.family import select_spaced_levels
from acquest.methods.hypotheses.prior_knowledge import PriorKnowledge
from acquest.methods.hypotheses.scope_proposals import (
    compute_savings,
    fit_candidates,
    list_enclosing_batches,
    propose_ground_candidates,
)
from acquest.methods.hypotheses.unknown_rate import UnknownRuleRate
from acquest.mining.candidates import propose_candidates
from acquest.problem.examples import UNASSIGNED, Example
from acquest.rules.nodes import Group

_INITIAL_UNKNOWN_ODDS = 5.0  # It falls with each accepted assignment.
_MAX_COUNTED_POSITIVES = 200
_TIMELINE_EXAMPLE_COUNT = 3  # The accepted assignments that past periods count as.
_GROUND_BONUS = 5.0  # With nothing accepted on a scope, a wider rule would be a wild guess.
_MAX_NARROW_SIZE = 8
_MAX_GROUND_PROPOSALS, _MAX_GENERAL_PROPOSALS = 3, 12


class Blame(NamedTuple):
    """The atoms that may explain a negative example, and the share of each, largest first."""

    atoms: IntArray
    shares: FloatArray

    @property
    def unknown_share(self) -> float:
        return 1 - float(self.shares.sum())


class CauseEstimator:
    def __init__(self, prior: PriorKnowledge, adoption: Adoption) -> None:
        self.problem, self.prior = prior.problem, prior
        self.adoption, self.atoms = adoption, adoption.atoms
        self.hints: dict[int, tuple[Group, bool]] = {}  # By negative: a scope, and if it is sure.
        self.unknown_rate = UnknownRuleRate(prior.problem.vocabulary.size)
        self._fitted: dict[int, tuple[Group, int]] = {}

    def compute_blame(self, negative: int) -> Blame:
        atoms, probabilities = self.atoms.list_causes(negative)
        weights = np.log(probabilities + 1e-300)
        if self.is_located(negative) and not self.has_contrast(self.hints[negative][0]):
            # A rule that rejects nearly everything fits too, so replacing others is no merit.
            weights += [_GROUND_BONUS * self.atoms.get_family(a).is_ground for a in atoms.tolist()]
        elif rules := self.adoption.list_replaceable_rules():
            weights += [
                compute_savings(self.adoption.get_widest_set(atom), rules)
                for atom in atoms.tolist()
            ]
        for other in self.adoption.open_negatives[:3]:
            if other != negative:  # One cause of two negatives is likelier than two causes.
                weights += [self.atoms.rejected_sets[atom] >> other & 1 for atom in atoms.tolist()]
        is_located = self.is_located(negative) and len(atoms)
        unknown = -math.inf if is_located else math.log(self._estimate_unknown_odds(negative))
        shares = np.exp(weights - np.logaddexp.reduce([*weights, unknown]))
        order = np.argsort(-shares, kind="stable")
        return Blame(atoms[order], shares[order])

    def _estimate_unknown_odds(self, negative: int) -> float:
        """Return the odds that a query violates a rule which is not in the store."""
        sizes = self.atoms.positives.assigned_counts[:_MAX_COUNTED_POSITIVES]
        accepted_count = sum(sizes) / self.problem.vocabulary.size
        accepted_count += _TIMELINE_EXAMPLE_COUNT * self.prior.has_timeline
        rate = self.unknown_rate.estimate_rate(
            Example.from_row(self.atoms.negatives.rows[negative])
        )
        return max(rate / (1 - rate) ** 3, _INITIAL_UNKNOWN_ODDS * 0.1**accepted_count)

    def get_scope_hint(self, negative: int) -> tuple[Group, bool]:
        """Return the variables suspected in `negative`, and whether each was shown to matter."""
        return self.hints[negative]

    def group_located_negatives(self) -> dict[Group, list[int]]:
        """Return, by scope, the negatives that are known to be rejected for it."""
        groups, sizes = defaultdict(list), self.atoms.negatives.assigned_counts
        for negative, (scope, is_sure) in self.hints.items():
            if is_sure or len(scope) == sizes[negative]:
                groups[scope].append(negative)
        return groups

    def is_costly_to_locate(self, row: IntArray) -> bool:
        """Whether `row` is long, though positive examples have already shaped the hypotheses."""
        has_examples = self.prior.has_timeline or len(self.atoms.positives.complete_rows) > 0
        return has_examples and len(list_assigned(row)) > _MAX_NARROW_SIZE

    def has_contrast(self, scope: Group) -> bool:
        """Whether some positive example assigns all of `scope`."""
        is_assigned = (self.atoms.positives.rows[:, scope] != UNASSIGNED).all(axis=1)
        return self.prior.has_timeline or bool(is_assigned.any())

    def is_located(self, negative: int) -> bool:
        """Whether the hinted scope suffices for the rejection, and no variable of it is spare."""
        scope, is_sure = self.hints[negative]
        row = self.atoms.negatives.rows[negative]
        return is_sure and not self.atoms.positives.find_agreeing(row, scope).any()

    def find_minimal_part(self, negative: int) -> Group:
        """Return the scope of a rejected part of `negative`, of which each part was accepted."""
        positives, negatives = self.atoms.positives.rows, self.atoms.negatives
        for row in negatives.rows[negatives.find_contained(negatives.rows[negative])]:
            scope = list_assigned(row)
            differs = positives[:, scope] != row[scope]
            if differs[differs.sum(axis=1) == 1].any(axis=0).all():
                return tuple(scope)
        return ()

    def propose_hypotheses(self, negative: int) -> None:
        scope, atoms = self.hints[negative][0], self.atoms
        key = scope, self.is_located(negative) + 2 * self.adoption.revision
        if not scope or self._fitted.get(negative) == key:
            return
        self._fitted[negative] = key
        rules, tables = self.adoption.list_ground_rules(), (atoms.positives, atoms.negatives)
        if not (self.is_located(negative) or any(set(scope) & set(rule.scope) for rule in rules)):
            return
        candidates = propose_ground_candidates(self.problem, *tables, negative, scope, rules)
        proposals = sorted(
            fit_candidates(candidates, *tables, negative, rules), key=lambda p: p.net_cost
        )
        proposals = proposals[:_MAX_GROUND_PROPOSALS]
        if self.is_located(negative):
            batches = list_enclosing_batches(self.prior.batches, scope)
            candidates = propose_candidates(
                self.problem, batches, atoms.positives.rows, atoms.negatives.rows
            )
            fitted = fit_candidates(candidates, *tables, negative, ())
            proposals += sorted(fitted, key=lambda p: p.net_cost)[:_MAX_GENERAL_PROPOSALS]
        atoms.add_levels(
            (
                p.candidate,
                p.side,
                [p.levels[-1], *select_spaced_levels(p.levels[0], p.levels[-1], p.levels.step)],
            )
            for p in proposals
        )
