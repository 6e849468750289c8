"""Select the next complete membership query, and decide when to stop."""

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.methods.complete_assignments.assignment_generator import (
    FORBIDDEN_PROBABILITY,
    AssignmentGenerator,
)
from acquest.methods.complete_assignments.noisy_or import NoisyOrPredictor
from acquest.methods.complete_assignments.proof import find_undecided_assignment, is_small
from acquest.methods.group_testing.pools import compute_entropy, compute_negative_log_probability
from acquest.methods.inquiry import Inquiry
from acquest.problem.examples import Example
from acquest.rules.wording import format_count
from acquest.version_space.cover import select_covering_constraints
from acquest.version_space.queries import Ask

MAX_INITIAL_QUERY_COUNT = 500  # Queries to spend on finding a first positive example.
MAX_STALLED_QUERIES = 40  # Consecutive challenges without progress.
MAX_PROOF_SCOPE_COUNT = 150
_MAX_EXPLORATION_COST = 1.6  # In nats. A costlier query is a challenge, not an exploration.
_MAX_FAILURE_COUNT = 30  # Cases to try before a kind of query is abandoned.
_MAX_ATTEMPTS = 3  # For one case.


class CompleteQuerySelector:
    """Explores the uncertain cases, then challenges those that are probably forbidden."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._version_space = inquiry, inquiry.version_space
        self._generator = AssignmentGenerator(inquiry)
        self._predictor: tuple[bool, NoisyOrPredictor] | None = None
        self._attempt_counts = np.zeros(inquiry.version_space.bias_index.case_count, dtype=np.int64)

    def select_query(self) -> Ask | None:
        answers = self._version_space.answers
        if not len(self._version_space.get_unknown_cases()):
            return None
        if not any(answer.verdict for answer in answers):
            searching = len(answers) < MAX_INITIAL_QUERY_COUNT
            return (
                (self._select_initial_query() or self._select_proof_query()) if searching else None
            )
        if (stalled_count := self._count_stalled_queries()) >= MAX_STALLED_QUERIES:
            return (
                self._select_proof_query()
                if stalled_count < self._get_proof_stall_limit()
                else None
            )
        probabilities = self._get_predictor().predict_probabilities()
        return (
            self._select_exploration_query(probabilities)
            or self._select_challenge_query(probabilities)
            or self._select_proof_query()
        )

    def explain_missing_proof(self) -> str | None:
        scopes = self._count_unknown_scopes()
        start = f"The model may be stricter than needed on {format_count(scopes, 'set')} of cells: "
        if self._inquiry.settings.until == "safe":
            reason = "no accepted plan went against it, and proof was not asked for."
        elif scopes > MAX_PROOF_SCOPE_COUNT:
            reason = "with complete plans, proof would take at least one question for each."
        else:
            reason = "plans that went against it were rejected, but never for one cause alone."
        return start + reason if scopes else None

    def _count_unknown_scopes(self) -> int:
        return len(
            np.unique(
                self._version_space.bias_index.scope_by_case[
                    self._version_space.get_unknown_cases()
                ]
            )
        )

    def _should_prove(self) -> bool:
        """Return whether to seek a proof, which takes at least one query per constraint."""
        is_requested = self._inquiry.settings.until == "proved"
        return is_requested and self._count_unknown_scopes() <= MAX_PROOF_SCOPE_COUNT

    def _get_proof_stall_limit(self) -> int:
        """Return the limit on stalled queries in a proof: higher with few assignments."""
        log_assignment_count = np.log(self._version_space.bias_index.arrays.domain_sizes).sum()
        return (
            10 * MAX_STALLED_QUERIES
            if log_assignment_count < np.log(5_000)
            else MAX_STALLED_QUERIES + 1
        )

    def _get_predictor(self) -> NoisyOrPredictor:
        inquiry, version_space = self._inquiry, self._version_space
        accepted = [a.question.purpose for a in version_space.answers if a.verdict]
        if self._predictor is None or self._predictor[0] != bool(accepted):
            hypotheses = (
                hypothesis.build_constraints(inquiry.vocabulary)
                for hypothesis in inquiry.prior_specs
            )
            expected = [
                version_space.bias_index.find_rejected_cases(hypothesis)[0]
                for hypothesis in hypotheses
            ]
            example_count = max(accepted.count("given"), bool(accepted))
            self._predictor = (
                bool(accepted),
                NoisyOrPredictor(version_space, example_count, expected),
            )
        return self._predictor[1]

    def _count_stalled_queries(self) -> int:
        """Count the challenges since the last positive example that did not advance a proof."""
        version_space, count = self._version_space, 0
        proving_answers = (
            set(version_space.reason_by_case.values()) if self._should_prove() else set()
        )
        for answer_index, answer in reversed(list(enumerate(version_space.answers))):
            if answer.verdict and answer.question.purpose != "audit":
                break
            if answer.question.purpose == "challenge" and answer_index not in proving_answers:
                count += 1
        return count

    def _select_initial_query(self) -> Ask | None:
        """Without a positive example, return a query that satisfies many plausible latent rules."""
        latent_rules = self._get_predictor().latent_rules
        for _ in range(_MAX_FAILURE_COUNT):
            noise = self._inquiry.random.gumbel(size=len(latent_rules)) / 2
            order = np.argsort([-r.log_odds - offset for r, offset in zip(latent_rules, noise)])
            # With fewer rules, the assignment is less distorted by false ones.
            order = order[: self._inquiry.random.geometric(0.15)]
            if assignment := self._generator.generate_avoiding(
                [latent_rules[n].cases for n in order]
            ):
                return Ask(assignment, "search")
        return None

    def _select_exploration_query(self, probabilities: FloatArray) -> Ask | None:
        cases = self._version_space.get_unknown_cases()
        uncertain_cases = cases[probabilities[cases] < FORBIDDEN_PROBABILITY]
        cost_factor = self._compute_cost_factor()
        for case in self._rank_cases(
            uncertain_cases[self._attempt_counts[uncertain_cases] < _MAX_ATTEMPTS], probabilities
        ):
            assignment = self._generator.generate_covering(
                case, probabilities, uncertain_cases, cost_factor
            )
            covered_probabilities = probabilities[
                self._version_space.bias_index.get_covered_cases(assignment or Example())
            ]
            is_probably_positive = covered_probabilities.max(initial=0) < FORBIDDEN_PROBABILITY
            if (
                assignment
                and is_probably_positive
                and compute_negative_log_probability(covered_probabilities).sum()
                * min(cost_factor, 1)
                < _MAX_EXPLORATION_COST
            ):
                return self._build_query(assignment, "explore", case)
            self._attempt_counts[case] += 1
        return None

    def _compute_cost_factor(self) -> float:
        """Return the cost factor, which rises while most explorations are negative."""
        cost_factor = 1.0
        for answer in self._version_space.answers[-100:]:
            if answer.question.purpose == "explore" and answer.verdict is not None:
                cost_factor = min(max(cost_factor * (1 / 1.2 if answer.verdict else 1.2), 0.01), 8)
        return cost_factor

    def _select_challenge_query(self, probabilities: FloatArray) -> Ask | None:
        cases = self._version_space.get_unknown_cases()
        for case in self._rank_cases(cases, probabilities):
            self._attempt_counts[case] += 1
            # A spurious rule may be violable as a whole, though no single case of it is.
            drops_rule, kept_count = (
                self._inquiry.random.random() < 0.5,
                self._inquiry.random.integers(2, 12),
            )
            relaxed_probabilities = (
                self._get_predictor().drop_latent_rule(case, probabilities, int(kept_count))
                if drops_rule
                else probabilities
            )
            if assignment := self._generator.generate_covering(
                case, relaxed_probabilities, cases[:0], use_fresh_start=drops_rule
            ):
                return self._build_query(assignment, "challenge", case)
        return None

    def _rank_cases(self, cases: IntArray, probabilities: FloatArray) -> list[int]:
        """Order `cases` by attempt count, then by entropy with noise, and return the first few."""
        scores = compute_entropy(probabilities[cases]) * (
            1 + self._inquiry.random.random(len(cases))
        )
        return cases[
            np.lexsort((-scores, self._attempt_counts[cases]))[:_MAX_FAILURE_COUNT]
        ].tolist()

    def _select_proof_query(self) -> Ask | None:
        """Return a query that may cover an unknown case. If none can, reject all unknown cases."""
        inquiry, version_space = self._inquiry, self._version_space
        if not (
            self._should_prove()
            and is_small(version_space)
            and len(version_space.get_unknown_cases())
        ):
            return None
        unknown_queries = [q for q, verdict in inquiry.verdicts.items() if verdict is None]
        unknown_assignments = [query.example for query in unknown_queries if isinstance(query, Ask)]
        result = find_undecided_assignment(version_space, unknown_assignments)
        if result.example is not None:
            return Ask(result.example, "challenge")
        if result.finished and not unknown_assignments:
            found = select_covering_constraints(version_space, version_space.get_unknown_cases())
            assumed = version_space.assumed_constraints
            version_space.set_assumptions([*assumed, *found.proved, *found.likely])
        return None

    def _build_query(self, assignment: Example, purpose: str, case: int) -> Ask:
        bias_index = self._version_space.bias_index
        return Ask(
            assignment, purpose, bias_index.get_scope_variables(bias_index.scope_by_case[case])
        )
