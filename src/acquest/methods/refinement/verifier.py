"""Test the stored hypotheses until none is in doubt.

explain each negative example: ask its likely cause as a rule, or halve its causes
ask each probable hypothesis as a rule, or violate it alone
violate many improbable hypotheses at once, with an even chance of a yes
confirm the remaining ones, the least certain first
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from acquest.arrays import IntArray
from acquest.methods.hypotheses.causes import Blame
from acquest.methods.inquiry import Inquiry, QueryGenerator
from acquest.methods.purposes import GIVEN, VerifierPurpose
from acquest.methods.refinement.localisation import Localiser
from acquest.methods.refinement.membership_queries import MembershipQuerySelector
from acquest.methods.refinement.query_builder import QueryBuilder
from acquest.methods.refinement.rule_queries import HypothesisQuerySelector
from acquest.methods.refinement.scope_contrast import build_contrast_query
from acquest.problem.expressions import Constraint
from acquest.version_space.queries import Query
from acquest.version_space.votes import get_original_query

_MIN_DOUBT = 0.02
_MAX_SPLIT_COUNT, _MAX_FAILED_SPLITS = 12, 3
_MAX_UNKNOWN_STREAK = 12
_MAX_VOTE_ERROR = 0.001
MAX_GROUND_RULE_COUNT = 600


class Verifier:
    """`background` holds what the bias is known to require. See `QueryBuilder`."""

    def __init__(self, inquiry: Inquiry, background: Sequence[Constraint] = ()) -> None:
        self._inquiry, self.store = inquiry, inquiry.store
        self._atoms = self.store.atoms
        self.builder = QueryBuilder(self.store, inquiry.settings, inquiry.random, background)
        self._rules = HypothesisQuerySelector(inquiry, self.store, self.builder)
        self.membership_queries = MembershipQuerySelector(inquiry, self.builder)
        self._attempt_counts: Counter[int] = Counter()

    def run_queries(self) -> QueryGenerator[None]:
        """It also ends when the store is rebuilt, or when the bias should take over."""
        inquiry, store = self._inquiry, self.store
        while inquiry.store is store and not inquiry.should_start_bias() and not self._is_stalled():
            if store.conflicts and (yield from self._retest_answers(store.conflicts[-1])):
                continue
            negatives = (
                n
                for n in store.adoption.open_negatives
                if self._attempt_counts[n] < _MAX_SPLIT_COUNT
            )
            if not inquiry.settings.complete_only and (contrast := build_contrast_query(inquiry)):
                yield contrast
            elif (negative := next(negatives, None)) is not None:
                yield from self._explain_negative(negative)
            elif query := self._select_query():
                yield query
            elif not (yield from self._retest_answers(self._list_sole_answers())):
                return

    def estimate_doubt(self) -> float:
        """Return the expected number of rules that are wrong or missing, among the hypotheses."""
        atoms = self._atoms
        is_open = self.membership_queries.list_open_atoms()
        is_open[list(self._rules.implied_atoms)] = False
        by_family = np.zeros(len(atoms.families))
        np.maximum.at(by_family, atoms.family_indexes[is_open], atoms.probabilities[is_open])
        return len(self.store.adoption.open_negatives) + float(
            by_family[by_family > _MIN_DOUBT].sum()
        )

    def _is_stalled(self) -> bool:
        """Whether the oracle has stopped answering, or the rules show no sign of an end."""
        latest = self._inquiry.answers[-_MAX_UNKNOWN_STREAK:]
        is_silent = len(latest) == _MAX_UNKNOWN_STREAK and all(a.verdict is None for a in latest)
        return is_silent or len(self.store.adoption.list_ground_rules()) > MAX_GROUND_RULE_COUNT

    def _select_query(self) -> Query | None:
        settings, selector = self._inquiry.settings, self.membership_queries
        if settings.ask_rules and (rule := self._rules.select_query(selector.list_undecided())):
            return rule
        if settings.complete_only and not self._inquiry.is_exploring:
            return None  # Every query would test the bias too, whose own search does that better.
        return selector.select_query()

    def _explain_negative(self, negative: int) -> QueryGenerator[None]:
        inquiry, store = self._inquiry, self.store
        self._attempt_counts[negative] += 1
        blame = store.causes.compute_blame(negative)
        # Locating a wide scope takes many queries, so even an unlikely cause is tried first.
        is_costly = store.causes.is_costly_to_locate(self._atoms.negatives.rows[negative])
        max_share = 0.85 if is_costly else 0.5
        if blame.unknown_share < max_share and not self._is_split_failing():
            rule = self._rules.select_explanation(blame) if inquiry.settings.ask_rules else None
            if query := rule or self.membership_queries.split_blame(blame):
                yield query
                return
        is_early = self._attempt_counts[negative] <= _MAX_SPLIT_COUNT // 2
        if is_costly and is_early and inquiry.settings.ask_rules and blame.shares.sum() > 0:
            # One rule query costs far less, so it is judged as if the cause were a stored one.
            stored = Blame(blame.atoms, blame.shares / blame.shares.sum())
            if rule := self._rules.select_explanation(stored):
                yield rule
                return
        # Locating the scope tests the answer too, so a person is spared a repeat.
        is_retested = not inquiry.settings.is_read_by_person
        if is_retested and (yield from self._retest_answers(self._list_suspects(negative))):
            return
        if not inquiry.settings.complete_only or len(self._atoms.positives):
            yield from Localiser(inquiry, store, self.builder).locate_scope(negative)
        self._attempt_counts[negative] += _MAX_SPLIT_COUNT // 3

    def _is_split_failing(self) -> bool:
        """Whether recent attempts to narrow a cause have only given more open negatives."""
        indexes = self._atoms.negatives.answer_indexes
        latest = [indexes[n] for n in self.store.adoption.open_negatives[: 4 * _MAX_FAILED_SPLITS]]
        purposes = (self._inquiry.answers[index].question.purpose for index in latest)
        failures = [p for p in purposes if p in (VerifierPurpose.SPLIT, VerifierPurpose.ISOLATE)]
        return len(failures) >= _MAX_FAILED_SPLITS

    def _list_sole_answers(self) -> list[int]:
        """Return each answer that an unconfirmed rule rests on alone."""
        store, indexes = self.store, self._atoms.negatives.answer_indexes
        sets = (
            s
            for atom, s in store.adoption.list_sole_negatives().items()
            if atom not in store.adoption.confirmed
        )
        return [indexes[s.bit_length() - 1] for s in sets if s.bit_count() == 1]

    def _list_suspects(self, negative: int) -> list[int]:
        """Return its answer, and the one positive answer that refuted its likeliest cause."""
        atoms = self._atoms
        suspects = [atoms.negatives.answer_indexes[negative]]
        refuted: IntArray = np.array(list(atoms.refuters), dtype=np.int64)
        if len(
            refuted := refuted[atoms.find_violations(atoms.negatives.rows[[negative]], refuted)[0]]
        ):
            positive, _ = max(
                (atoms.refuters[atom] for atom in refuted.tolist()), key=lambda r: r[1]
            )
            suspects.append(atoms.positives.answer_indexes[positive])
        return suspects

    def _retest_answers(self, answer_indexes: Sequence[int]) -> QueryGenerator[bool]:
        """Ask each again until one verdict leads safely. Return whether any was outvoted."""
        inquiry, store, rate = self._inquiry, self.store, self._inquiry.settings.error_rate
        if not rate:
            return False
        margin = max(2, math.ceil(math.log(_MAX_VOTE_ERROR) / math.log(rate / (1 - rate))))
        for index in answer_indexes:
            query = get_original_query(inquiry.answers[index].question)
            while query.purpose != GIVEN and abs(inquiry.votes.get_vote_margin(query)) < margin:
                if (yield inquiry.votes.build_repeat_query(query)) is None:
                    break
            if inquiry.store is not store:
                return True
        return False
