"""Turn the rule patterns of model format 1 into today's rules.

Each builder takes the keys that format 1 stores for its kind, so none of these names may change.
A pattern becomes a list of specifications, and a demand a list of (template, bounds).
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from acquest.model.forests import DecisionLeaf, Forest
from acquest.problem.expressions import Constraint, Var, make_call
from acquest.problem.variables import Value, Vocabulary
from acquest.rules.bounds import NO_VIOLATION, Bounds
from acquest.rules.description.pair_search import build_linked_spec
from acquest.rules.selectors import index_relations, partitions, triples
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.explicit import ExplicitScopes
from acquest.rules.selectors.linked_pairs import PairRelation
from acquest.rules.spec import RuleSpec
from acquest.rules.templates import all_different, puzzles, sums
from acquest.rules.templates.base import Template
from acquest.rules.templates.count import Count
from acquest.rules.templates.exclusion import build_exclusion_spec
from acquest.rules.templates.pattern import Pattern
from acquest.rules.templates.relation import Relation
from acquest.rules.templates.run_count import RunCount
from acquest.rules.templates.run_length import RunLength
from acquest.rules.templates.weighted_sum import WeightedSum
from acquest.rules.templates.window_count import WindowCount
from acquest.rules.value_sets import ValueSet

type _Demand = list[tuple[Template, Bounds]]
type _Values = tuple[Value, ...] | None


def list_format_1_builders(vocabulary: Vocabulary) -> dict[str, Callable[..., Any]]:
    """Return, by stored kind, the function that builds its counterpart."""

    def build_forest(**fields: Any) -> list[RuleSpec]:
        keys = ("label", "features", "trees", "needs", "encoding")
        return [Forest(*(fields[key] for key in keys)).build_spec(vocabulary)]

    return {**_PATTERNS, **_SELECTORS, **_DEMANDS, **_MEASURES, "forest": build_forest}


def _convert_values(values: _Values) -> ValueSet | None:
    return None if values is None else ValueSet(values)


def _require_condition(template: Template) -> _Demand:
    return [(template, NO_VIOLATION)]


def _convert_runs(values: _Values, along: str, shortest: int, longest: int | None) -> _Demand:
    bounds = Bounds(shortest if shortest > 1 else None, longest)
    return [(RunLength(_convert_values(values), along), bounds)] if bounds.list_sides() else []


def _convert_focus(values: _Values, along: str, **limits: Any) -> _Demand:
    count = RunCount(_convert_values(values), along), Bounds(None, limits["most"])
    return [count, *_convert_runs(values, along, 1, limits["longest"])]


def _convert_successions(forbidden: tuple[tuple[Value, Value], ...], along: str) -> _Demand:
    followers: dict[Value, tuple[Value, ...]] = {}
    for before, after in forbidden:
        followers[before] = (*followers.get(before, ()), after)
    steps = ((ValueSet((before,)), ValueSet(later)) for before, later in followers.items())
    return [(Pattern(pair, along), NO_VIOLATION) for pair in steps]


def _convert_single(constraint: Constraint) -> list[RuleSpec]:
    return [RuleSpec.from_constraint(constraint)]


_PATTERNS: dict[str, Callable[..., Any]] = {
    "each": lambda grouping, demand: [RuleSpec(grouping, *part) for part in demand],
    "single": _convert_single,
    "except": lambda pattern, scopes: [replace(spec, exceptions=scopes) for spec in pattern],
    "excluded": lambda clauses, shapes: [RuleSpec(*build_exclusion_spec(clauses))],
    "linked": lambda form, first, second, links, distance: [
        build_linked_spec(PairRelation(form, distance), first, second, links)
    ],
    "leaf": lambda box, leads: DecisionLeaf(box, leads),
}
_SELECTORS: dict[str, Callable[..., Any]] = {
    "slices": lambda arrays, cuts: AxisSelector(arrays, cuts),
    "listed": lambda cells: ExplicitScopes(cells),
    "every": lambda axis: partitions.Every(axis),
    "chosen": lambda axis, indexes: partitions.Chosen(axis, indexes),
    "span": lambda axis, start, stop: partitions.Span(axis, start, stop),
    "blocks": lambda axis, length: partitions.Blocks(axis, length),
    "windows": lambda axis, length, outer: partitions.Windows(axis, length, outer),
    "handover": lambda axis, outer: partitions.PeriodBoundary(axis, outer),
    "strides": lambda axis, step: partitions.Strides(axis, step),
    "diagonals": lambda axis, other, slopes, main: partitions.Diagonals(axis, other, slopes, main),
    "sharing": lambda axis, attribute: partitions.GroupByAttribute(axis, attribute),
    "having": lambda axis, attribute, value: partitions.FilterByAttribute(axis, attribute, value),
    "related": lambda axis, pairs: partitions.Related(axis, pairs),
    "sum triples": lambda axis, doubles: triples.SumTriples(axis, doubles),
    "progressions": lambda axis: triples.Progressions(axis),
    "offset": lambda axis, low, high, either_way, around: index_relations.Offset(
        axis, low, high, either_way, around
    ),
    "at": lambda axis, first, second: index_relations.At(axis, first, second),
    "in block": lambda axis, length, same: index_relations.InBlock(axis, length, same),
    "alike": lambda axis, attribute, same: index_relations.Alike(axis, attribute, same),
    "typed": lambda axis, attribute, first, second: index_relations.Typed(
        axis, attribute, first, second
    ),
    "paired": lambda axis, pairs, direction: index_relations.Paired(axis, pairs, direction),
}
_DEMANDS: dict[str, Callable[..., _Demand]] = {
    "bounds": lambda measure, low, high: [(measure, Bounds(low, high))],
    "runs": _convert_runs,
    "subset focus": _convert_focus,
    "successions": _convert_successions,
    "alldifferent": lambda term: _require_condition(all_different.AllDifferent(term)),
    "apart": lambda derived: _require_condition(all_different.AllDifferentTerms(derived)),
    "throughout": lambda form, neighbours: _require_condition(Relation(form, neighbours)),
    "ordered": lambda op: _require_condition(Relation(make_call(op, Var(0), Var(1)), True)),
    "mirrored": lambda along, across, order: _require_condition(
        puzzles.Mirrored(along, across, order)
    ),
    "own place": lambda held: _require_condition(puzzles.FixedPoint(held)),
    "mutual": lambda along: _require_condition(puzzles.Involution(along)),
    "spaced": lambda extra: _require_condition(puzzles.Spacing(extra)),
    "symmetric": lambda down, across: _require_condition(puzzles.Symmetric(down, across)),
}
_MEASURES: dict[str, Callable[..., Any]] = {
    "each value": lambda: Count(None),
    "among": lambda values: Count(ValueSet(values)),
    "distinct": lambda: sums.DistinctCount(),
    "sum": lambda: sums.Sum(),
    "weighted sum": lambda weights: WeightedSum(weights),
    "each cell": lambda: sums.EachValue(),
    "change": lambda absolute: sums.Change(absolute),
    "sequence": lambda values, along, length: WindowCount(_convert_values(values), along, length),
    "overlap": lambda across, product: puzzles.Overlap(across, product),
    "meetings": lambda seats: puzzles.CoOccurrence(seats),
    "shifted": lambda op: all_different.Shifted(op),
    "gaps": lambda lag, absolute: all_different.LagDifferences(lag, absolute),
    "spans": lambda absolute: all_different.PairDifferences(absolute),
    "pairs": lambda across, ordered: all_different.Pairings(across, ordered),
}
