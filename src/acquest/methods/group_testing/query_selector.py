"""Select the next membership query from the version space and the predicted probabilities."""

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.methods.group_testing.pools import (
    PoolBuilder,
    compute_entropy,
    compute_negative_log_probability,
)
from acquest.methods.group_testing.unknown_answers import UnknownAnswerTracker
from acquest.methods.group_testing.witness import WitnessFinder
from acquest.methods.inquiry import Inquiry
from acquest.problem.examples import Example
from acquest.version_space.bias_arrays import ALLOWED, FORBIDDEN, UNKNOWN, close_scopes
from acquest.version_space.queries import Ask

# Above this probability, no group test beats testing one case (Ungar, 1960).
LIKELY_PROBABILITY = 0.38
CERTAIN_PROBABILITY = 0.95
# Above one half, because a no both informs and proves a constraint, which a yes does not.
_BEST_CASE_PROBABILITY = 0.64


class QuerySelector:
    """Reads its state from the inquiry, so answers may arrive in any order, or never."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._version_space = inquiry, inquiry.version_space
        self._bias_index = inquiry.version_space.bias_index
        self.pool_builder = PoolBuilder(
            inquiry.version_space, inquiry.random, inquiry.settings.max_size
        )
        self.witness_finder = WitnessFinder(inquiry.version_space, inquiry.random)
        self._is_skipped = np.zeros(self._bias_index.case_count, dtype=bool)
        self._unknown_answers = UnknownAnswerTracker(
            inquiry.version_space, self.pool_builder.max_size
        )
        self._pool_information = 1.0
        self._answer_count_at_reset = -1

    def select_query(self) -> Ask | None:
        return self.split_conflict() or self.select_pool_query() or self.select_confirmation_query()

    def split_conflict(self) -> Ask | None:
        """Return the part of a negative example with half of its conflict's probability mass."""
        version_space, inquiry = self._version_space, self._inquiry
        for answer_index, cases in sorted(
            version_space.conflict_clauses.items(), key=lambda item: len(item[1])
        ):
            if len(self._filter_available_cases(cases)) < len(cases):
                continue
            probabilities = inquiry.predictor.predict_probabilities()
            if probabilities[cases].max() > CERTAIN_PROBABILITY:
                continue  # A near-certain case explains it, and is confirmed later.
            for part in self.pool_builder.bisect_assignment(
                version_space.get_blamed_assignment(answer_index), cases, probabilities
            ):
                if Ask(part) not in inquiry.verdicts:
                    return self._build_query(part, "narrow")
        return None

    def select_pool_query(self, certain_probability: float = CERTAIN_PROBABILITY) -> Ask | None:
        """Return the most informative query about the cases that are probably allowed."""
        while len(cases := self._filter_available_cases(self._version_space.get_unknown_cases())):
            probabilities = self._inquiry.predictor.predict_probabilities()
            case_probabilities = probabilities[cases]
            unlikely, likely = (
                cases[case_probabilities <= LIKELY_PROBABILITY],
                cases[case_probabilities > LIKELY_PROBABILITY],
            )
            likely = self._drop_implied_cases(likely, unlikely)
            if (informative_case := self._select_link_case(likely, probabilities)) is not None:
                if query := self._build_case_query(informative_case, "explore"):
                    return query
                continue
            if not len(unlikely):
                return None
            # An uncertain constraint may be more informative than the best available pool.
            confirmation_entropy = (
                compute_entropy(probabilities[likely].min())
                if (probabilities[likely] < certain_probability).any()
                else 0
            )
            if confirmation_entropy > self._pool_information and (
                query := self._build_decisive_query(likely)
            ):
                self._pool_information += 0.02
                return query
            self.pool_builder.max_size = self._unknown_answers.get_max_query_size()
            gains = self.pool_builder.compute_gains(unlikely, probabilities)
            noise = self._inquiry.random.random(len(gains))
            if not (
                start := self._build_case_query(
                    int(unlikely[(gains * (1 + 0.2 * noise)).argmax()]), "explore"
                )
            ):
                continue
            avoided = (
                np.where(self._is_skipped, 1.0, probabilities)
                if self._unknown_answers
                else probabilities
            )
            pool = self.pool_builder.build_pool(unlikely, gains, avoided, start.example)
            covered_probabilities = probabilities[self._bias_index.get_covered_cases(pool)]
            if (
                Ask(pool) in self._inquiry.verdicts
                or not 0 < covered_probabilities.max(initial=0) <= 0.6
            ):
                return start
            self._pool_information = float(
                compute_entropy(
                    np.exp(-compute_negative_log_probability(covered_probabilities).sum())
                )
            )
            if confirmation_entropy > self._pool_information and (
                query := self._build_decisive_query(likely)
            ):
                return query
            return self._build_query(pool, "explore")
        return None

    def select_confirmation_query(self) -> Ask | None:
        """Return a query on one likely case, the most uncertain first."""
        while (
            len(cases := self._filter_available_cases(self._version_space.get_unknown_cases()))
            or self._reset_skipped_cases()
        ):
            if not len(cases):
                continue
            probabilities = self._inquiry.predictor.predict_probabilities()
            if query := self._build_case_query(
                _find_most_uncertain_case(cases, probabilities), "confirm"
            ):
                return query
        return None

    def _build_decisive_query(self, cases: IntArray) -> Ask | None:
        """Return a query on the most uncertain of `cases`, unless a no would need to be split."""
        case = _find_most_uncertain_case(cases, self._inquiry.predictor.predict_probabilities())
        if query := self._build_case_query(case, "confirm"):
            statuses = self._version_space.status[self._bias_index.get_covered_cases(query.example)]
            if np.count_nonzero(statuses == UNKNOWN) == 1:
                return query
        return None

    def _drop_implied_cases(self, likely: IntArray, unlikely: IntArray) -> IntArray:
        """Return `likely` without the cases that the bias forbids once `unlikely` are allowed."""
        if not len(likely) or not len(unlikely):
            return likely
        status = self._version_space.status.copy()
        status[unlikely] = ALLOWED
        scopes = self._bias_index.scope_by_case[likely].astype(np.int64)
        close_scopes(self._bias_index.arrays, status, scopes)
        return likely[status[likely] != FORBIDDEN]

    def _select_link_case(self, likely: IntArray, probabilities: FloatArray) -> int | None:
        """Return a case of `likely` whose answer informs link prediction, or None.

        Such a case must be queried anyway. Scopes with several near-certain cases are skipped,
        because the bias may imply all but one of those.
        """
        if not len(
            informative_cases := likely[self._inquiry.predictor.is_link_informative(likely)]
        ):
            return None
        if self._inquiry.settings.ask_rules:  # One rule query will confirm many likely cases.
            return _find_most_uncertain_case(informative_cases, probabilities)
        scopes = self._bias_index.scope_by_case[informative_cases]
        is_worth_querying = (np.bincount(scopes)[scopes] == 1) | (
            probabilities[informative_cases] < 0.8
        )
        if not is_worth_querying.any():
            return None
        is_eligible = np.isin(scopes, scopes[is_worth_querying])
        likeliest = scopes[(probabilities[informative_cases] * is_eligible).argmax()]
        return self._select_scope_case(int(likeliest), probabilities)

    def _select_scope_case(self, scope: int, probabilities: FloatArray) -> int:
        """Return the case with the largest sum of entropy and chance of being the final proof.

        That chance is estimated by the case's lead over the next less probable one.
        """
        cases = np.r_[self._bias_index.get_case_slice(scope)]
        cases = self._filter_available_cases(cases[self._version_space.status[cases] == UNKNOWN])
        cases = cases[np.argsort(probabilities[cases], kind="stable")]
        values = compute_entropy(probabilities[cases]) + np.diff(probabilities[cases], prepend=0)
        return int(cases[values.argmax()])

    def _reset_skipped_cases(self) -> bool:
        """Clear the skipped cases if there are new answers, and return whether any was cleared."""
        answer_count = len(self._version_space.answers)
        if (
            self._inquiry.pending_queries
            or answer_count == self._answer_count_at_reset
            or not self._is_skipped.any()
        ):
            return False
        self._is_skipped[:], self._answer_count_at_reset = False, answer_count
        return True

    def _build_padded_witness(self, case: int, probabilities: FloatArray) -> Example | None:
        """Return a witness of `case` with one more variable, which makes it a new query."""
        vocabulary, rng = self._bias_index.vocabulary, self._inquiry.random
        witness = self.witness_finder.find_witness(case, probabilities)
        if witness is None or not self._inquiry.settings.is_size_allowed(len(witness) + 1):
            return None
        for variable in rng.integers(vocabulary.size, size=30).tolist():
            value = int(rng.choice(vocabulary.domain(variable)))
            assignment = Example.of({variable: value, **witness})
            adds_no_risk = (
                np.count_nonzero(probabilities[self._bias_index.get_covered_cases(assignment)]) == 1
            )
            is_new = Ask(assignment) not in self._inquiry.verdicts
            if (
                adds_no_risk
                and is_new
                and not self._version_space.side_constraints.find_unsatisfiable_constraints(
                    assignment
                )
            ):
                return assignment
        return None

    def _build_case_query(self, case: int, purpose: str) -> Ask | None:
        """Return a query on the scope of `case`, or first on a likely case of a subscope.

        If there is no such query, `case` is masked or skipped, so that the caller makes progress.
        """
        probabilities = self._inquiry.predictor.predict_probabilities()
        variables = self._bias_index.get_scope_variables(self._bias_index.scope_by_case[case])
        assignment = None
        if self._inquiry.settings.is_size_allowed(
            len(variables)
        ) and not self._unknown_answers.is_exhausted(case):
            assignment = self.witness_finder.find_witness(
                case, probabilities, self._inquiry.verdicts
            )
            if (
                not assignment
                and self._unknown_answers
                and (assignment := self._build_padded_witness(case, probabilities))
            ):
                return Ask(assignment, purpose, variables)
        if assignment is None:
            self._is_skipped[case] = self._version_space.status[case] == UNKNOWN
            return None
        inner = self._bias_index.get_covered_cases(assignment)[:-1]
        if probabilities[inner].max(initial=0) > LIKELY_PROBABILITY:
            if len(
                self._filter_available_cases(
                    likely_inner := inner[probabilities[inner] > LIKELY_PROBABILITY][:1]
                )
            ):
                return self._build_case_query(int(likely_inner[0]), purpose)
            if self._is_skipped[likely_inner[0]]:
                self._is_skipped[case] = True
                return None
        return Ask(assignment, purpose, variables)

    def _filter_available_cases(self, cases: IntArray) -> IntArray:
        """Return the `cases` that are neither skipped nor covered by a pending query."""
        cases = cases[~self._is_skipped[cases]]
        pending_assignments = [
            q.example for q in self._inquiry.pending_queries if isinstance(q, Ask)
        ]
        if not pending_assignments:
            return cases
        is_pending = np.zeros(self._bias_index.case_count, dtype=bool)
        for assignment in pending_assignments:
            is_pending[self._bias_index.get_covered_cases(assignment)] = True
        return cases[~is_pending[cases]]

    def _build_query(self, assignment: Example, purpose: str) -> Ask:
        """Return a query whose focus is the scope most likely to be violated."""
        cases = self._bias_index.get_covered_cases(assignment)
        scope = self._bias_index.scope_by_case[
            cases[self._inquiry.predictor.predict_probabilities()[cases].argmax()]
        ]
        return Ask(assignment, purpose, self._bias_index.get_scope_variables(scope))


def _find_most_uncertain_case(cases: IntArray, probabilities: FloatArray) -> int:
    return int(cases[np.abs(probabilities[cases] - _BEST_CASE_PROBABILITY).argmin()])
