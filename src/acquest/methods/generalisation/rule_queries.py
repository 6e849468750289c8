"""Select the rule query that is expected to save the most queries."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, takewhile

from acquest.methods.generalisation.non_binary_rules import NonBinaryRuleProposer
from acquest.methods.generalisation.pair_matrices import PairStatusMatrices
from acquest.methods.generalisation.pair_rules import PairRuleProposer
from acquest.methods.generalisation.prior_rules import PriorRuleProposer
from acquest.methods.generalisation.query_candidate import QueryCandidate
from acquest.methods.group_testing.query_selector import CERTAIN_PROBABILITY
from acquest.methods.hypothesis_check import HypothesisCheck, list_confirmed_constraints
from acquest.methods.inquiry import Inquiry
from acquest.rules.selectors.index_relations import Matrix
from acquest.version_space.bias_arrays import FORBIDDEN
from acquest.version_space.queries import MAX_RULE_TEXT_LENGTH, AskRule

_MIN_EXPLANATION_PROBABILITY = 0.25  # Less probable rules wait for evidence from pool queries.
_MIN_PRIOR_PROBABILITY = 0.08  # Pool queries take about twelve answers to find a rule.
_PRIOR_PURPOSE = "prior rule"
_MIN_EXPECTED_SAVING = 1.3  # Slightly above the one query that the rule costs.


class _Backoff:
    """Linear backoff: skip one more search per `failures_per_skip` consecutive failures."""

    def __init__(self, failures_per_skip: int = 4) -> None:
        self._failures_per_skip = failures_per_skip
        self._failure_count = self._request_count = 0

    def try_start_search(self) -> bool:
        self._request_count += 1
        return self._request_count > self._failure_count // self._failures_per_skip

    def record_result(self, succeeded: bool) -> None:
        self._failure_count, self._request_count = 0 if succeeded else self._failure_count + 1, 0


class BiasRuleSelector:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._version_space = inquiry, inquiry.version_space
        matrices = PairStatusMatrices(inquiry.version_space.bias_index)
        self._pair_proposer, self._non_binary_proposer = (
            PairRuleProposer(inquiry, matrices),
            NonBinaryRuleProposer(inquiry, matrices),
        )
        self._explanation_backoff, self._early_backoff, self._confirmation_backoff = (
            _Backoff(),
            _Backoff(),
            _Backoff(),
        )
        self._prior_proposer, self._is_prior_exhausted = PriorRuleProposer(inquiry, matrices), False
        self._group_backoff = _Backoff(50)  # A search from one pair is cheap.
        self._last_state_key: tuple[int, ...] = ()

    def _get_progress_key(self) -> tuple[int, int]:
        rule_query_count = sum(
            isinstance(answer.question, AskRule) for answer in self._version_space.answers
        )
        return self._version_space.revision, rule_query_count

    def select_explanation_query(self) -> AskRule | None:
        """Return a rule query that generalises the unexplained forbidden cases, if any."""
        state_key = (
            *self._get_progress_key(),
            int((self._version_space.status == FORBIDDEN).sum()),
        )
        if state_key == self._last_state_key:
            return None
        self._last_state_key = state_key

        def propose_candidates() -> Iterable[QueryCandidate]:
            unexplained_cases = self._find_unexplained_cases()
            return chain(
                self._pair_proposer.propose_explanations(unexplained_cases),
                self._non_binary_proposer.propose_explanations(unexplained_cases),
            )

        return self._search_with_backoff(
            self._explanation_backoff, propose_candidates, "rule", _MIN_EXPLANATION_PROBABILITY
        )

    def select_prior_query(self) -> AskRule | None:
        """Return a rule query that is probable enough without evidence, if any."""
        if self._is_prior_exhausted:
            return None
        answers = self._version_space.answers
        verdicts = [
            answer.verdict for answer in answers if answer.question.purpose == _PRIOR_PURPOSE
        ]
        odds_factor = (verdicts.count(True) + 1) / (len(verdicts) + 3 * verdicts.count(None) + 1)
        candidates = sorted(self._prior_proposer.propose_rules(), key=lambda c: -c.probability)
        probable = (
            c
            for c in candidates
            if _scale_odds(c.probability, odds_factor) >= _MIN_PRIOR_PROBABILITY
        )
        query = self._find_askable_query(probable, _PRIOR_PURPOSE)
        self._is_prior_exhausted = query is None
        return query

    def select_confirmation_query(self) -> AskRule | None:
        """Return a rule query that replaces one confirmation query per constraint, if any."""
        return self._search_with_backoff(
            self._confirmation_backoff, self._propose_likely_rules, "rule"
        )

    def select_early_query(self) -> AskRule | None:
        """Like `select_confirmation_query`, but only above `CERTAIN_PROBABILITY`."""
        return self._search_with_backoff(
            self._early_backoff, self._propose_likely_rules, "rule", CERTAIN_PROBABILITY
        )

    def _propose_likely_rules(self) -> Iterable[QueryCandidate]:
        return chain(
            self._pair_proposer.propose_confirmations(),
            self._non_binary_proposer.propose_explanations(self._find_unexplained_cases()),
        )

    def select_group_query(self, pair: tuple[int, ...]) -> AskRule | None:
        """Return a rule query on an explicit group that contains `pair`, if any."""
        return self._search_with_backoff(
            self._group_backoff, lambda: self._pair_proposer.propose_groups(pair), "group"
        )

    def _search_with_backoff(
        self,
        backoff: _Backoff,
        propose_candidates: Callable[[], Iterable[QueryCandidate]],
        purpose: str,
        min_probability: float = 0,
    ) -> AskRule | None:
        if not backoff.try_start_search():
            return None
        query = self._select_best_query(propose_candidates(), purpose, min_probability)
        backoff.record_result(bool(query))
        return query

    def _select_best_query(
        self, candidates: Iterable[QueryCandidate], purpose: str, min_probability: float
    ) -> AskRule | None:
        """Return the query with the largest expected saving above `_MIN_EXPECTED_SAVING`."""
        odds_factor = self._compute_odds_factor(purpose)
        candidates = [
            candidate._replace(probability=_scale_odds(candidate.probability, odds_factor))
            for candidate in candidates
        ]
        candidates.sort(key=lambda candidate: -candidate.probability * candidate.scope_count)
        return self._find_askable_query(
            (c for c in candidates if c.probability >= min_probability), purpose
        )

    def _find_askable_query(
        self, candidates: Iterable[QueryCandidate], purpose: str
    ) -> AskRule | None:
        for candidate in candidates:
            if candidate.probability * candidate.scope_count > _MIN_EXPECTED_SAVING:
                query = replace(candidate.build_query(), purpose=purpose)
                if (
                    self._can_ask(query)
                    and not HypothesisCheck(query.constraints, self._version_space).is_refuted()
                ):
                    return query
        return None

    def _compute_odds_factor(self, purpose: str) -> float:
        """Return 1/2 per trailing negative answer times 1/16 per trailing unknown answer."""
        answers = reversed(self._version_space.answers)
        verdicts = (answer.verdict for answer in answers if answer.question.purpose == purpose)
        failures = takewhile(lambda verdict: not verdict, verdicts)
        return 0.5 ** sum(1 if verdict is False else 4 for verdict in failures)

    def _find_unexplained_cases(self) -> Matrix:
        """Return the mask of forbidden cases that belong to no given or confirmed rule."""
        version_space = self._version_space
        unexplained_cases = (version_space.status == FORBIDDEN) & ~version_space.is_stated
        if reported := [answer.broken for answer in version_space.answers if answer.broken]:
            cases = HypothesisCheck(reported, version_space).cases
            unexplained_cases[cases] = version_space.status[cases] == FORBIDDEN
            unexplained_cases[
                HypothesisCheck(list_confirmed_constraints(version_space), version_space).cases
            ] = False
        return unexplained_cases

    def _can_ask(self, query: AskRule) -> bool:
        is_asked = query in self._inquiry.verdicts or query in self._inquiry.pending_queries
        return not is_asked and len(query.text) <= MAX_RULE_TEXT_LENGTH


def _scale_odds(probability: float, odds_factor: float) -> float:
    """Multiply the odds by `odds_factor`. The cap on `probability` keeps the odds finite."""
    probability = min(probability, 0.99)
    return probability * odds_factor / (probability * odds_factor + 1 - probability)
