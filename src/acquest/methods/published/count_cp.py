"""COUNT-CP: Kumar, Kolb and Guns, "Learning Constraint Programming Models from Data Using
Generate-And-Aggregate", CP 2022."""

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from acquest.arrays import IntArray
from acquest.errors import InputError
from acquest.facade import Model
from acquest.methods.conclusion import list_given_rules
from acquest.methods.published.passive import OtherInstances, PassiveMethod
from acquest.methods.purposes import GIVEN
from acquest.methods.settings import Settings
from acquest.model.data import Status
from acquest.model.redundancy import ImplicationChecker, remove_implied_rules
from acquest.problem.evaluation import evaluate_expression
from acquest.problem.examples import UNASSIGNED, Example, stack_assignments
from acquest.problem.expressions import Expr, Var, make_call
from acquest.problem.intervals import compute_interval
from acquest.problem.problem import Problem
from acquest.problem.variables import Array, AttributeTable, Vocabulary
from acquest.rules.bounds import LOWER, UPPER, Bounds
from acquest.rules.instance_map import InstanceMap, TransferError
from acquest.rules.merging import merge_rules
from acquest.rules.nodes import Group
from acquest.rules.rule import Certainty, Rule
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.partitions import (
    AxisPartition,
    Blocks,
    Diagonals,
    Every,
    GroupByAttribute,
    Related,
)
from acquest.rules.source_instance import SourceInstance
from acquest.rules.spec import RuleSpec
from acquest.rules.symbolic_bounds import (
    InstanceFeatures,
    ObservedBound,
    SymbolicBound,
    compute_instance_features,
    list_shared_features,
)
from acquest.rules.templates.base import Template
from acquest.rules.templates.relation import Relation
from acquest.rules.templates.sums import EachValue, Sum
from acquest.rules.transfer import check_shared_arrays
from acquest.version_space.queries import Answer, Ask

type GrammarTerm = Template | Expr  # An expression is binary, and applies to all pairs of a group.

_X, _Y = Var(0), Var(1)
_GRAMMAR: tuple[GrammarTerm, ...] = (
    EachValue(),
    make_call("+", _X, _Y),
    make_call("-", _X, _Y),
    make_call("abs", make_call("-", _X, _Y)),
    Sum(),
)
_MAX_PAIRED_GROUP_SIZE = 500


class _FittedBound(NamedTuple):
    selector: AxisSelector  # On the instance being learned.
    term: GrammarTerm
    side: int
    expression: SymbolicBound

    def build_rule(self, selector: AxisSelector, vocabulary: Vocabulary) -> Rule | None:
        """Return the rule on any instance, or None if the domains alone imply it there."""
        term, side, group = self.term, self.side, max(selector.list_groups(vocabulary), key=len)
        value = self.expression.evaluate_on(_compute_features(term, group, vocabulary))
        if side * value >= side * _compute_range(term, group, vocabulary)[side == UPPER]:
            return None
        if isinstance(term, Template):
            spec = RuleSpec(selector, term, Bounds.from_side(side, value))
        else:
            spec = RuleSpec(selector, Relation(make_call("<=" if side > 0 else ">=", term, value)))
        return Rule(spec, Certainty.LIKELY, vocabulary)


@dataclass(frozen=True, kw_only=True)
class CountCP(PassiveMethod):
    """Bound each term of a grammar on each partition, in each instance, and then generalise.

    A bound becomes a constant, or a feature of the instance plus a constant, whichever is tighter
    on the examples. It is dropped if its mean slack over the instances exceeds `threshold`, or if
    the other bounds imply it.
    """

    threshold: float = 1.0

    def learn_model(
        self,
        problem: Problem,
        positives: Sequence[Example],
        negatives: Sequence[Example],
        settings: Settings,
        others: OtherInstances = (),
    ) -> Model:
        if negatives or settings.error_rate:
            raise InputError(
                "CountCP learns from correct solutions alone. Remove --counterexamples and "
                "--error-rate, or use the default method."
            )
        vocabulary = problem.vocabulary
        own = SourceInstance(vocabulary, (), stack_assignments(positives, vocabulary.size))
        sources = [source for source in (own, *others) if len(source.positives)]
        if not sources:
            raise InputError("CountCP needs solutions. Give --examples, or --from PROBLEM FILE.")
        for source in sources:
            check_shared_arrays(source.vocabulary, vocabulary)
        fitted = [
            bound
            for selector, term in itertools.product(_generate_selectors(vocabulary), _GRAMMAR)
            for bound in self._fit_sides(selector, term, sources, vocabulary)
        ]
        reference = max((source.vocabulary for source in sources), key=lambda own: own.size)
        rules, notes = [], list[str]()
        for bound in _remove_implied_bounds(fitted, vocabulary, reference):
            if rule := bound.build_rule(bound.selector, vocabulary):
                rules.append(rule)
                if bound.expression.feature is not None:
                    notes.append(f'"{rule.text}" Its bound is {bound.expression}.')
        rules = [*list_given_rules(problem), *merge_rules(rules, vocabulary)]
        answers = tuple(Answer(Ask(example, GIVEN), True) for example in positives)
        return Model(problem, tuple(rules), Status.PARTIAL, answers, notes=tuple(notes))

    def _fit_sides(
        self,
        selector: AxisSelector,
        term: GrammarTerm,
        sources: Sequence[SourceInstance],
        vocabulary: Vocabulary,
    ) -> Iterator[_FittedBound]:
        group = max(selector.list_groups(vocabulary), key=len, default=())
        is_binary = not isinstance(term, Template)
        if len(group) < 1 + is_binary or (is_binary and len(group) > _MAX_PAIRED_GROUP_SIZE):
            return
        target = _compute_features(term, group, vocabulary)
        extremes = [_compute_extremes(selector, term, source, vocabulary) for source in sources]
        for side in (LOWER, UPPER):
            bounds = [own[side] for own in extremes if side in own]
            if len(bounds) == len(sources) and (fit := self._fit_bound(side, bounds, target)):
                yield _FittedBound(selector, term, side, fit)

    def _fit_bound(
        self, side: int, bounds: Sequence[ObservedBound], target: InstanceFeatures
    ) -> SymbolicBound | None:
        """Return the expression with the least total slack. A constant wins a tie."""
        scored = []
        for feature in (None, *list_shared_features(target, bounds)):
            residuals = [side * (b.value - (b.features[feature] if feature else 0)) for b in bounds]
            slack = max(residuals) * len(residuals) - sum(residuals)
            scored.append((slack, SymbolicBound(feature, offset=side * max(residuals))))
        slack, bound = min(scored, key=lambda entry: entry[0])
        return bound if slack <= self.threshold * len(bounds) else None


def _remove_implied_bounds(
    bounds: Sequence[_FittedBound], target: Vocabulary, reference: Vocabulary
) -> list[_FittedBound]:
    """Return the bounds that no others imply on `reference`, an instance that has examples."""
    bound_by_rule = {}
    for bound in bounds:
        selector = bound.selector.transfer_selector(InstanceMap(target, reference))
        if rule := bound.build_rule(selector, reference):
            bound_by_rule[rule] = bound
    kept = remove_implied_rules(list(bound_by_rule), ImplicationChecker(reference))
    return [bound_by_rule[rule] for rule in kept]


def _generate_selectors(vocabulary: Vocabulary) -> Iterator[AxisSelector]:
    for array in vocabulary.arrays.values():
        if not array.is_categorical:
            for partitions in _generate_partitions(array, vocabulary):
                yield AxisSelector((array.name,), partitions)


def _generate_partitions(
    array: Array, vocabulary: Vocabulary
) -> Iterator[tuple[AxisPartition, ...]]:
    """Yield the whole array, its slices, and what the authors supply as background knowledge."""
    names = [axis.name for axis in array.axes]
    for count in range(max(1, len(names))):
        yield from itertools.combinations(map(Every, names), count)
    for name in names:
        table = vocabulary.axis_attributes.get(name, AttributeTable())
        yield from ((GroupByAttribute(name, attribute),) for attribute in table.attributes)
        yield from ((Related(name, pairs),) for pairs in table.pairs)
    if len(names) == 2 and array.shape[0] == array.shape[1]:
        yield (Diagonals(names[0], names[1], (1, -1), is_main=True),)
        if (root := math.isqrt(array.shape[0])) > 1 and root**2 == array.shape[0]:
            yield tuple(Blocks(name, root) for name in names)


def _compute_extremes(
    selector: AxisSelector, term: GrammarTerm, source: SourceInstance, target: Vocabulary
) -> dict[int, ObservedBound]:
    """Return, by side, the extreme of `term` in `source`, unless the domains alone imply it."""
    vocabulary, groups = source.vocabulary, []
    with suppress(TransferError, KeyError):
        groups = selector.transfer_selector(InstanceMap(target, vocabulary)).list_groups(vocabulary)
    values = [_evaluate_term(term, group, source) for group in groups]
    if not values or not len(observed := np.concatenate(values)):
        return {}
    group = max(groups, key=len)
    features = _compute_features(term, group, vocabulary)
    extremes = (int(observed.min()), int(observed.max()))
    return {
        side: ObservedBound(features, extreme, is_stated=False)
        for side, extreme, limit in zip(
            (LOWER, UPPER), extremes, _compute_range(term, group, vocabulary)
        )
        if extreme != limit
    }


def _evaluate_term(term: GrammarTerm, group: Group, source: SourceInstance) -> IntArray:
    """Return the distinct values of `term` on the examples that assign all of `group`."""
    rows = source.positives[:, group]
    rows = rows[(rows != UNASSIGNED).all(axis=1)]
    if isinstance(term, Template):
        return np.unique(term.evaluate_terms(rows, group, source.vocabulary).lower)
    values = [
        np.unique(evaluate_expression(term, [rows[:, [first]], rows[:, first + 1 :]])[0])
        for first in range(len(group))
    ]
    return np.concatenate(values)


def _compute_range(term: GrammarTerm, group: Group, vocabulary: Vocabulary) -> tuple[int, int]:
    if isinstance(term, Template):
        return term.compute_range(group, vocabulary)
    return compute_interval(term, vocabulary.get_bounds(group[:2]))


def _compute_features(term: GrammarTerm, group: Group, vocabulary: Vocabulary) -> InstanceFeatures:
    template = term if isinstance(term, Template) else EachValue()
    return compute_instance_features(template, group, vocabulary)
