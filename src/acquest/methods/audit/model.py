"""Audit a model without trusting the form of its rules, within a budget of queries.

Several kinds of query take turns, and a kind that has found errors gets more of them. If the
answers then leave few enough assignments open, all of those are asked, which is a proof.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from acquest.arrays import IntArray
from acquest.methods.audit.proof import (
    list_unasked_assignments,
    list_unasked_solutions,
    list_unrejected_violations,
)
from acquest.methods.audit.queries import AuditQueryBuilder
from acquest.methods.inquiry import AsyncQuery, Inquiry, QueryGenerator
from acquest.methods.purposes import AuditPurpose
from acquest.methods.refinement.verifier import Verifier
from acquest.model.data import AuditReport
from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint
from acquest.version_space.queries import Ask

_MAX_SAMPLE_COUNT = 300  # That many accepted in a row bound the share of bad solutions by 1%.
_MAX_NEAR_MISS_COUNT = 250
_MAX_POOL_COUNT = 100
_MAX_VIOLATION_COUNT, _VIOLATIONS_PER_RULE = 100, 5
_MAX_WHOLE_READ_COUNT = 3  # Of the complete assignments that a person is shown.
_MAX_FAILED_WORK = 20_000_000  # A kind of query that is this hard to build is given up.
_PRIOR_YIELDS = {
    AuditPurpose.EXCEPTION: 2.0,
    AuditPurpose.BOUNDARY: 1.5,
    AuditPurpose.VIOLATION: 1.5,
    AuditPurpose.SAMPLE: 0.6,
    AuditPurpose.POOL: 0.4,
}


class ModelAudit:
    """The model is `certain`, which needs no test, and `doubtful`. Rows are value indexes."""

    def __init__(
        self,
        inquiry: Inquiry,
        verifier: Verifier,
        certain: Sequence[Constraint],
        doubtful: Sequence[Constraint],
        budget: int,
    ) -> None:
        self._inquiry, self._verifier, self._rng = inquiry, verifier, inquiry.random
        self._atoms, self._budget, self._settings = inquiry.store.atoms, budget, inquiry.settings
        self._certain, self._doubtful = certain, doubtful
        self._queries = AuditQueryBuilder(inquiry, verifier, certain, doubtful)
        self._sampler = self._queries.sampler
        self._proof_rows: Iterator[IntArray] | None = None
        self._failed_work: Counter[str] = Counter()

    @property
    def is_infeasible(self) -> bool:
        return self._queries.is_infeasible

    def run_queries(self) -> QueryGenerator[AuditReport | None]:
        """Return what was covered, or None at the first answer that the model did not predict."""
        inquiry, store = self._inquiry, self._inquiry.store
        strategies = self._list_strategies()
        predictions: dict[Ask, bool] = {}
        while inquiry.store is store:
            for answered in [q for q in predictions if q in inquiry.verdicts]:
                if inquiry.verdicts[answered] is (not predictions.pop(answered)):
                    return None
            if query := self._select_query(strategies):
                row = self._sampler.encode_example(query.example)
                predictions[query] = not self._sampler.find_violations(row[None]).any()
                yield AsyncQuery(query)
            elif inquiry.pending_queries:
                yield AsyncQuery(None)
            else:
                if not (self._queries.is_projected or self._queries.is_too_long):
                    self._extend_coverage()  # It sets the strength that the answers have reached.
                counts = self._count_answers(verdicts=(True, False))
                sample_count = 0 if self._queries.is_projected else counts[AuditPurpose.SAMPLE]
                return AuditReport(counts.total(), self._queries.strength, sample_count)
        return None

    def _list_strategies(self) -> dict[AuditPurpose, tuple[Callable[[], Ask | None], int]]:
        """Return, for each kind of query, how to make one and how many to ask at most."""
        size, budget = self._inquiry.vocabulary.size, self._budget
        strategies: dict[AuditPurpose, tuple[Callable[[], Ask | None], int]] = {}
        has_ground_rules = bool(self._inquiry.store.adoption.list_ground_rules())
        boundary_count = budget if has_ground_rules else min(100, 4 * len(self._doubtful) + 20)
        strategies[AuditPurpose.BOUNDARY] = self._queries.test_boundary, boundary_count
        if self._queries.wide_atoms:
            violation_count = min(
                _MAX_VIOLATION_COUNT, _VIOLATIONS_PER_RULE * len(self._queries.wide_atoms)
            )
            strategies[AuditPurpose.VIOLATION] = self._queries.test_wide_rule, violation_count
        if self._settings.complete_only and has_ground_rules:
            strategies[AuditPurpose.EXCEPTION] = self._queries.test_exception, budget // 2 + 1
        if self._inquiry.is_exploring:
            pool = partial(self._verifier.membership_queries.build_pool, AuditPurpose.POOL, 1e-4)
            strategies[AuditPurpose.POOL] = pool, _MAX_POOL_COUNT
        if self._queries.is_projected or self._queries.is_too_long:
            strategies[AuditPurpose.PART] = self._queries.draw_part, max(20, size // 4)
        else:
            strategies[AuditPurpose.COVER] = self._extend_coverage, budget
            strategies[AuditPurpose.SAMPLE] = (
                self._queries.draw_sample,
                min(_MAX_SAMPLE_COUNT, budget // 3 + 1),
            )
            if has_ground_rules:
                strategies[AuditPurpose.NEAR_MISS] = (
                    self._queries.draw_near_miss,
                    _MAX_NEAR_MISS_COUNT,
                )
        return strategies

    def _extend_coverage(self) -> Ask | None:
        return self._queries.extend_coverage(self._budget - self._count_answers().total())

    def _count_answers(self, verdicts: Sequence[bool | None] = (True, False, None)) -> Counter[str]:
        """Count, by purpose, the audit's answers since the model last changed."""
        answers = self._inquiry.answers[self._inquiry.last_change + 1 :]
        purposes = (a.question.purpose for a in answers if a.verdict in verdicts)
        return Counter(purpose for purpose in purposes if purpose in AuditPurpose)

    def _select_query(
        self, strategies: dict[AuditPurpose, tuple[Callable[[], Ask | None], int]]
    ) -> Ask | None:
        counts = self._count_answers()
        counts.update(query.purpose for query in self._inquiry.pending_queries)
        if (remaining := self._budget - counts.total()) <= 0:
            return None
        whole_count = (
            min(_MAX_WHOLE_READ_COUNT, (self._budget + 1) // 3)
            if self._queries.is_too_long and not self._queries.is_projected
            else 0
        )
        while strategies and remaining > whole_count - counts[AuditPurpose.SAMPLE] * bool(
            whole_count
        ):
            purpose = max(strategies, key=lambda purpose: self._estimate_yield(purpose, counts))
            build_query, max_count = strategies[purpose]
            if counts[purpose] < max_count and self._failed_work[purpose] < _MAX_FAILED_WORK:
                before = self._sampler.failed_work + self._verifier.builder.failed_work
                query = build_query()
                after = self._sampler.failed_work + self._verifier.builder.failed_work
                self._failed_work[purpose] += after - before
                if query:
                    return query
            del strategies[purpose]
        if whole_count:
            return (
                self._queries.draw_sample() if counts[AuditPurpose.SAMPLE] < whole_count else None
            )
        return self._select_proof_query(remaining)

    def _estimate_yield(self, purpose: AuditPurpose, counts: Counter[str]) -> float:
        """Return about how often this kind of query has found an error, most of all lately."""
        answers, surprises = self._inquiry.answers, self._inquiry.store.surprises
        start = max(0, len(answers) - 150)
        outcomes = [
            k in surprises
            for k, a in enumerate(answers[start:], start)
            if a.question.purpose == purpose
        ]
        pending_count = sum(query.purpose == purpose for query in self._inquiry.pending_queries)
        prior = _PRIOR_YIELDS.get(purpose, 1.0)
        return (prior + 0.5 * sum(outcomes)) / (2 + len(outcomes) + pending_count)

    def _select_proof_query(self, remaining: int) -> Ask | None:
        if self._proof_rows is None:
            self._proof_rows = iter(self._rng.permutation(self._list_proof_rows(remaining)))
        queries = (Ask(Example.from_row(row), AuditPurpose.PROOF) for row in self._proof_rows)
        return next((query for query in queries if not self._inquiry.is_asked(query)), None)

    def _list_proof_rows(self, remaining: int) -> IntArray:
        """Return what the strongest proof that fits in `remaining` queries still needs."""
        vocabulary, atoms, settings = self._inquiry.vocabulary, self._atoms, self._settings
        solutions = rows = None
        if self._inquiry.problem.relations is None and not self._queries.is_projected:
            solutions = list_unasked_solutions(self._sampler, atoms.positives)
        if solutions is None or len(solutions) > remaining:
            return atoms.positives.rows[:0]
        if settings.until == "proved" and settings.complete_only:
            asked = np.vstack([atoms.positives.complete_rows, atoms.negatives.complete_rows])
            rows = list_unasked_assignments(vocabulary, self._certain, asked, remaining)
        elif settings.until == "proved":
            violations = list_unrejected_violations(
                self._doubtful, vocabulary, atoms.negatives, remaining - len(solutions)
            )
            rows = None if violations is None else np.vstack([violations, solutions])
        return solutions if rows is None or len(rows) > remaining else rows
