"""Remove the rules that other rules imply.

An implication counts only if it is local: within one row or one day of a roster, or within the
constraint's own scope in any other large problem. So a Latin square keeps all of its rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from acquest.problem.expressions import Constraint
from acquest.problem.variables import Array, Vocabulary
from acquest.rules.rule import Certainty, Rule
from acquest.rules.selectors.calendar import find_roster_axes
from acquest.rules.spec import RuleSpec
from acquest.solving.graph import ConstraintGraph
from acquest.solving.local_search import LocalSearch, negate_constraint
from acquest.solving.moves import build_move_layout
lazy from acquest.solving.solver import find_counterexample

_MAX_WHOLE_SIZE = 200  # Of a problem without arrays, in which any implication counts.
_MAX_WHOLE_ARRAY_SIZE = 8
_MAX_RULE_COUNT = 150
_MAX_SEARCH_COUNT = 6


def remove_implied_rules(rules: Sequence[Rule], checker: ImplicationChecker) -> list[Rule]:
    """Return `rules` without those that others imply. The last ones are removed first."""
    if len(rules) > _MAX_RULE_COUNT + sum(r.certainty is Certainty.GIVEN for r in rules):
        return list(rules)
    kept = dict(enumerate(rules))
    for index in sorted(kept, key=lambda k: (rules[k].certainty is not Certainty.LIKELY, -k)):
        others = [rule for k, rule in kept.items() if k != index]
        if rules[index].certainty is not Certainty.GIVEN and checker.is_implied(
            rules[index], others
        ):
            del kept[index]
    return list(kept.values())


def _can_replace(premise: Rule, rule: Rule) -> bool:
    """A guess never replaces a surer rule, nor a soft rule a hard one."""
    is_as_certain = premise.certainty is not Certainty.LIKELY or rule.certainty is Certainty.LIKELY
    return is_as_certain and (rule.is_soft or not premise.is_soft)


class ImplicationChecker:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._graph, self._layout = ConstraintGraph(vocabulary), build_move_layout(vocabulary)
        self._outputs: dict[RuleSpec, int] = {}
        self._rng = np.random.default_rng(0)

    def is_implied(self, rule: Rule, others: Sequence[Rule]) -> bool:
        """Whether those of `others` that may replace `rule` imply it."""
        constraints, premises = rule.constraints, [r for r in others if _can_replace(r, rule)]
        if not premises or not constraints:
            return not constraints
        if missing := {r.spec: r.constraints for r in premises if r.spec not in self._outputs}:
            nodes = self._graph.add_constraint_sets(list(missing.values()))
            self._outputs |= zip(missing, nodes.tolist())
        outputs = [self._outputs[premise.spec] for premise in premises]
        indexes = np.resize(self._rng.permutation(len(constraints)), _MAX_SEARCH_COUNT)
        if any(self._can_violate(constraints[index], outputs) for index in indexes):
            return False
        assumed = [constraint for premise in premises for constraint in premise.constraints]
        return is_locally_implied(constraints, assumed, self._vocabulary)

    def _can_violate(self, constraint: Constraint, outputs: list[int]) -> bool:
        """Whether local search finds a counterexample, which spares loading the solver."""
        parts, rng = constraint.decompose_constraint(), self._rng
        negation = negate_constraint(parts[rng.integers(len(parts))])
        nodes = [*outputs, *self._graph.add_constraint_sets([negation])]
        region = _find_region(constraint.scope, self._vocabulary)
        is_movable = np.isin(np.arange(self._vocabulary.size), region)
        search = LocalSearch.from_constraints(self._graph, self._layout, nodes, is_movable)
        choosable = self._layout.is_choosable
        start = np.where(is_movable, (rng.random(choosable.shape) * choosable).argmax(axis=1), -1)
        return search.anneal(
            start, 300 + 60 * len(region), rng, stop_when_feasible=True
        ).is_feasible


def is_locally_implied(
    conclusions: Sequence[Constraint], premises: Sequence[Constraint], vocabulary: Vocabulary
) -> bool:
    """Whether the solver proves each of `conclusions` from the `premises` within its region."""
    by_variable, by_region, present = defaultdict(list), defaultdict(list), set(premises)
    for premise in premises:
        by_variable[min(premise.scope, default=0)].append(premise)
    for conclusion in conclusions:
        if conclusion not in present:
            by_region[_find_region(conclusion.scope, vocabulary)].append(conclusion)
    for region, own in by_region.items():
        positions = {variable: position for position, variable in enumerate(region)}
        inside = (p for v in region for p in by_variable[v] if positions.keys() >= set(p.scope))
        local_premises, local_conclusions = (
            tuple(Constraint(c.relation, tuple(positions[v] for v in c.scope)) for c in side)
            for side in (inside, own)
        )
        if not _prove_implication(
            tuple(map(vocabulary.get_array, region)), local_premises, local_conclusions
        ):
            return False
    return True


def _find_region(scope: tuple[int, ...], vocabulary: Vocabulary) -> tuple[int, ...]:
    has_arrays = any(array.axes for array in vocabulary.arrays.values())
    if vocabulary.size <= (_MAX_WHOLE_ARRAY_SIZE if has_arrays else _MAX_WHOLE_SIZE) or not scope:
        return tuple(range(vocabulary.size))
    for axis in find_roster_axes(vocabulary.get_array(scope[0])) or ():
        indexes = vocabulary.coordinates[axis.name]
        if len(set(indexes[list(scope)].tolist())) == 1:
            return tuple(np.flatnonzero(indexes == indexes[scope[0]]).tolist())
    return tuple(sorted(scope))


@lru_cache(maxsize=512)
def _prove_implication(
    arrays: tuple[Array, ...], premises: tuple[Constraint, ...], conclusions: tuple[Constraint, ...]
) -> bool:
    """Variable k has the domain of `arrays[k]`. Rows that are alike share a cache entry."""
    scalars = [
        replace(array, name=f"v{k}", axes=(), start_index=k) for k, array in enumerate(arrays)
    ]
    return find_counterexample(Vocabulary(scalars), premises, conclusions, 2.0) == (None, True)
