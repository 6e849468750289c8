"""Confirm whole rules instead of their individual constraints.

All state derives from the answers, so an interview can be resumed. Instance attributes only avoid
repeated searches.
"""

from acquest.arrays import IntArray
from acquest.methods.generalisation.rule_queries import BiasRuleSelector
from acquest.methods.generalisation.spot_checks import PURPOSE, SpotChecker
from acquest.methods.group_testing.query_selector import (
    CERTAIN_PROBABILITY,
    LIKELY_PROBABILITY,
    QuerySelector,
)
from acquest.methods.inquiry import Inquiry
from acquest.version_space.queries import Ask, AskRule, Query

_SAFE_PROBABILITY = 0.8  # With until="safe", more probable cases are only sampled.
_MIN_EARLY_CASE_COUNT = 12  # Test early: pools exclude these cases even if mispredicted.


class Generaliser:
    def __init__(self, inquiry: Inquiry, query_selector: QuerySelector) -> None:
        self._inquiry, self._version_space, self._query_selector = (
            inquiry,
            inquiry.version_space,
            query_selector,
        )
        self._spot_checker = SpotChecker(inquiry, query_selector.witness_finder)
        self._rule_selector = BiasRuleSelector(inquiry) if inquiry.settings.ask_rules else None
        self._certainty_threshold = (
            _SAFE_PROBABILITY if inquiry.settings.until == "safe" else CERTAIN_PROBABILITY
        )

    def select_query(self) -> Query | None:
        rule_selector, query_selector = self._rule_selector, self._query_selector
        query: Query | None
        if query := query_selector.split_conflict():
            return query
        if any(isinstance(query, AskRule) for query in self._inquiry.pending_queries):
            # The pending rule query may decide the likely cases, so query only the others.
            membership_query = query_selector.select_pool_query()
            return (
                membership_query
                if membership_query and not self._has_likely_case(membership_query)
                else None
            )
        if (
            query := (rule_selector and rule_selector.select_explanation_query())
            or (rule_selector and rule_selector.select_prior_query())
            or self._select_early_query()
        ):
            return query
        if membership_query := query_selector.select_pool_query(self._certainty_threshold):
            return (
                self._generalise_to_group(membership_query)
                if self._is_group_seed(membership_query)
                else membership_query
            )
        if rule_selector and (rule_query := rule_selector.select_confirmation_query()):
            return rule_query
        if self._inquiry.settings.until == "proved" or self._version_space.rejected_rule_clauses:
            return (
                membership_query := query_selector.select_confirmation_query()
            ) and self._generalise_to_group(membership_query)
        if any(query.purpose != PURPOSE for query in self._inquiry.pending_queries):
            return None
        return self._spot_checker.select_model_check()

    def _select_early_query(self) -> Query | None:
        if check := self._spot_checker.select_rejected_rule_check():
            return check
        if len(certain_cases := self._find_certain_cases()) < _MIN_EARLY_CASE_COUNT:
            return None
        return (
            self._rule_selector.select_early_query()
            if self._rule_selector
            else self._spot_checker.select_prediction_check(certain_cases)
        )

    def _find_certain_cases(self) -> IntArray:
        cases = self._version_space.get_unknown_cases()
        return cases[
            self._inquiry.predictor.predict_probabilities()[cases] > self._certainty_threshold
        ]

    def _generalise_to_group(self, query: Ask) -> Query:
        """Return a rule query on a likely group that contains the focus, or else `query`."""
        return (
            self._rule_selector and self._rule_selector.select_group_query(query.focus)
        ) or query

    def _is_group_seed(self, query: Ask) -> bool:
        if not self._rule_selector or len(query.example) != 2 or not self._has_likely_case(query):
            return False
        case = self._version_space.bias_index.get_covered_cases(query.example)[-1:]
        return bool(self._inquiry.predictor.is_link_informative(case).all())

    def _has_likely_case(self, query: Ask) -> bool:
        covered_cases = self._version_space.bias_index.get_covered_cases(query.example)
        return bool(
            self._inquiry.predictor.predict_probabilities()[covered_cases].max(initial=0)
            > LIKELY_PROBABILITY
        )
