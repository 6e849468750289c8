"""Propose rule queries from prior probability alone, before any negative example supports them.

Real problems are tight: the groups of a rule such as "all differ" use most of the available values.
Their rules are also local: they relate variables that are near in the order of declaration.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from acquest.arrays import IntArray
from acquest.methods.generalisation.pair_matrices import PairStatusMatrices
from acquest.methods.generalisation.query_candidate import QueryCandidate, build_rule_query
from acquest.methods.inquiry import Inquiry
from acquest.problem.evaluation import evaluate_condition
from acquest.problem.expressions import Expr
from acquest.rules.description.pair_search import list_group_pairs
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.catalogue import propose_selectors
from acquest.rules.selectors.linked_pairs import PairRelation
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.all_different import build_pairwise_template
from acquest.version_space.bias_arrays import UNKNOWN

_MAX_ODDS = 2.5  # For a selector with description length 0 whose groups use every value.
_ODDS_RATIO_PER_BIT = 0.62
_MAX_DESCRIPTION_LENGTH = 5.0


class _Shape(NamedTuple):
    selector: AxisSelector
    description_length: float
    largest_group: Sequence[int]
    pairs: tuple[IntArray, IntArray]


class PriorRuleProposer:
    def __init__(self, inquiry: Inquiry, matrices: PairStatusMatrices) -> None:
        self._inquiry, self._matrices, self._vocabulary = inquiry, matrices, inquiry.vocabulary
        self._get_capacity = cache(_estimate_capacity)

    def propose_rules(self) -> Iterator[QueryCandidate]:
        """Yield the unrefuted rules that apply a symmetric relation within simple groups."""
        vocabulary, probabilities = (
            self._vocabulary,
            self._inquiry.predictor.predict_probabilities(),
        )
        is_unknown = self._inquiry.version_space.status == UNKNOWN
        for form in self._matrices.find_binary_candidates(is_unknown, probabilities > 0):
            if not (relation := PairRelation(form)).is_symmetric:
                continue
            pair_probabilities = self._matrices.compute_minima(relation, probabilities)
            for selector, description_length, group, pairs in self._shapes:
                selected = pair_probabilities[pairs]
                capacity = self._get_capacity(form, vocabulary.domain(group[0]))
                if len(group) <= capacity and selected.all():
                    # The pairs of the rule, as a share of those that the values could support.
                    tightness = 2 * len(selected) / (vocabulary.size * (capacity - 1))
                    odds = _MAX_ODDS * _ODDS_RATIO_PER_BIT**description_length
                    odds *= min(tightness, len(group) / capacity)
                    odds *= (1 - np.abs(pairs[0] - pairs[1]).mean() / vocabulary.size) ** 2
                    spec = RuleSpec(selector, build_pairwise_template(form))
                    build_query = partial(build_rule_query, spec, vocabulary)
                    yield QueryCandidate(odds / (1 + odds), int((selected < 1).sum()), build_query)

    @cached_property
    def _shapes(self) -> list[_Shape]:
        vocabulary, shapes = self._vocabulary, []
        for selector in propose_selectors(vocabulary):
            if (length := selector.get_description_length(vocabulary)) <= _MAX_DESCRIPTION_LENGTH:
                groups = selector.list_groups(vocabulary)
                pairs = list_group_pairs(groups, vocabulary.size)
                largest_group = max(groups, key=len)
                shapes.append(_Shape(selector, length, largest_group, pairs))
        return shapes


def _estimate_capacity(relation: Expr, domain: tuple[int, ...]) -> int:
    """Return how many values satisfy `relation` pairwise, greedily, or 0 if a value can repeat."""
    values, count = np.array(domain), 0
    if np.any(evaluate_condition(relation, [values, values])):
        return 0
    while len(values):
        values, count = values[evaluate_condition(relation, [values[:1], values])], count + 1
    return count
