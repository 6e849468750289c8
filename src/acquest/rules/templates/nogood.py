"""A forbidden box of values, and the equivalence that two opposite boxes make."""

import math
from dataclasses import dataclass

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.problem.expressions import Constraint, Expr, Var, join_conditions, make_call
from acquest.problem.variables import Array, Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.nodes import Group
from acquest.rules.proposal_context import ProposalContext
from acquest.rules.selectors.base import Selector
from acquest.rules.templates.base import ConditionTemplate, Proposals, Template
from acquest.rules.value_sets import ValueSet, build_membership
from acquest.rules.wording import (
    format_sentence,
    format_value_ranges,
    format_variable_name,
    join_words,
)

_MAX_MERGED_POINTS = 200


@dataclass(frozen=True)
class Nogood(ConditionTemplate, kind="nogood"):
    """The variables of the group do not all take a value of their set in `box`."""

    box: tuple[ValueSet, ...]

    @classmethod
    def propose_templates(cls, context: ProposalContext) -> Proposals:
        """Yield short boxes around the first contrast point that hold no accepted point."""
        if not (context.batch.is_explicit and len(context.contrast)):
            return
        vocabulary = context.vocabulary
        arrays = [vocabulary.get_array(variable) for variable in context.group]
        fitter = _BoxFitter(arrays, context.accepted, context.contrast)
        for masks in fitter.fit_boxes():
            box = tuple(
                ValueSet.from_codes(np.array(array.values)[mask].tolist(), array, vocabulary)
                for array, mask in zip(arrays, masks)
            )
            yield sum(map(_compute_set_cost, arrays, masks, strict=True)), cls(box)

    def build_conditions(self, group: Group, vocabulary: Vocabulary) -> list[Constraint]:
        literals = (
            _build_literal(variable, values.invert_set(), vocabulary)
            for variable, values in zip(group, self.box, strict=True)
        )
        return [Constraint.from_expression(join_conditions("or", literals))]

    def merge_template(
        self, other: Template, group: Group, vocabulary: Vocabulary
    ) -> Template | None:
        if not isinstance(other, Nogood):
            return None
        own, others = (
            [set(values.encode_values(v, vocabulary)) for v, values in zip(group, nogood.box)]
            for nogood in (self, other)
        )
        differing = [
            position for position, pair in enumerate(zip(own, others)) if pair[0] != pair[1]
        ]
        if len(differing) == 1:
            index, array = differing[0], vocabulary.get_array(group[differing[0]])
            merged = ValueSet.from_codes(own[index] | others[index], array, vocabulary)
            return Nogood((*self.box[:index], merged, *self.box[index + 1 :]))
        return None

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        """The conclusion is the variable with the most excluded values, or else the last."""
        literals = list(zip(group, self.box))
        conclusion = max(
            reversed(literals),
            key=lambda literal: (
                len(literal[1].encode_values(literal[0], vocabulary))
                / len(vocabulary.domain(literal[0]))
                > 0.5
            ),
        )
        clause = _format_literal(conclusion[0], conclusion[1].invert_set(), vocabulary)
        premises = [_format_literal(*pair, vocabulary) for pair in literals if pair != conclusion]
        has_lists = any("," in premise for premise in premises)
        condition = " and ".join(premises) if has_lists else join_words(premises)
        return f"if {condition}, {'then ' * has_lists}{clause}" if premises else clause

    def format_sentence(self, selector: Selector, bounds: Bounds, vocabulary: Vocabulary) -> str:
        clauses = (
            self.format_clause(bounds, g, vocabulary) for g in selector.list_groups(vocabulary)
        )
        return format_sentence("; ".join(clauses))


@dataclass(frozen=True)
class Equivalence(ConditionTemplate, kind="equivalence"):
    """The first variable of a pair is in `first` if and only if the second is in `second`."""

    first: ValueSet
    second: ValueSet

    def build_conditions(self, group: Group, vocabulary: Vocabulary) -> list[Constraint]:
        sides = (_build_literal(v, s, vocabulary) for v, s in zip(group, (self.first, self.second)))
        return [Constraint.from_expression(make_call("==", *sides))]

    def format_clause(self, bounds: Bounds, group: Group, vocabulary: Vocabulary) -> str:
        sides = (
            _format_literal(v, s, vocabulary) for v, s in zip(group, (self.first, self.second))
        )
        return " if and only if ".join(sides)

    format_sentence = Nogood.format_sentence


def _find_range_test(
    variable: int, codes: tuple[int, ...], vocabulary: Vocabulary
) -> tuple[str, int] | None:
    """Return ("<=", k) or (">=", k) if that says which of several ordered values are `codes`."""
    array = vocabulary.get_array(variable)
    if array.is_ordered and not array.is_categorical and 1 < len(codes) < len(array.values) - 1:
        if codes == array.values[: len(codes)]:
            return "<=", codes[-1]
        if codes == array.values[-len(codes) :]:
            return ">=", codes[0]
    return None


def _build_literal(variable: int, values: ValueSet, vocabulary: Vocabulary) -> Expr:
    codes = values.encode_values(variable, vocabulary)
    if test := _find_range_test(variable, codes, vocabulary):
        return make_call(test[0], Var(variable), test[1])
    return build_membership(variable, codes, vocabulary)


def _format_literal(variable: int, values: ValueSet, vocabulary: Vocabulary) -> str:
    name, codes = (
        format_variable_name(variable, vocabulary),
        values.encode_values(variable, vocabulary),
    )
    if test := _find_range_test(variable, codes, vocabulary):
        return f"{name} is {'at most' if test[0] == '<=' else 'at least'} {test[1]}"
    others = values.invert_set().encode_values(variable, vocabulary)
    inside, outside = (format_value_ranges(c, variable, vocabulary) for c in (codes, others))
    is_flag = len(codes) == len(others) == 1 and _is_flag_value(inside[0])
    is_negative = len(outside) < len(inside) or (len(others) == 1 and values.is_complement)
    if inside and (is_flag or not (outside and is_negative)):
        return f"{name} is {join_words(inside, 'or')}"
    if len(outside) == 2:
        return f"{name} is neither {join_words(outside, 'nor')}"
    return f"{name} is {'not' if len(outside) == 1 else 'none of'} {join_words(outside)}"


def _is_flag_value(text: str) -> bool:
    """Whether the value reads better than the negation of its opposite."""
    return text.casefold() in ("true", "false", "yes", "no", "on", "off") or text.isdecimal()


def _compute_set_cost(array: Array, mask: BoolArray) -> float:
    """Return the cost of naming the values of `mask`: as a list or, if ordered, as ranges."""
    size, count = len(mask), int(mask.sum())
    list_cost = math.lgamma(size + 1) - math.lgamma(count + 1) - math.lgamma(size - count + 1)
    list_cost += math.log(min(count, size - count) + 1)
    if not array.is_ordered:
        return list_cost
    return min(list_cost, int(np.count_nonzero(mask[1:] != mask[:-1])) * math.log(size) + 0.3)


class _BoxFitter:
    """A box is one Boolean mask over each variable's values. Points are value indexes."""

    def __init__(self, arrays: list[Array], accepted: IntArray, rejected: IntArray) -> None:
        def encode_points(points: IntArray) -> IntArray:
            return np.column_stack([np.searchsorted(a.values, c) for a, c in zip(arrays, points.T)])

        self._arrays = arrays
        self._accepted, self._rejected = encode_points(accepted), encode_points(rejected)

    def fit_boxes(self) -> list[list[BoolArray]]:
        """Return the target point's box, and the hull of the rejected points that can join it."""
        target = self._rejected[0]
        point = [
            np.arange(len(array.values)) == index for array, index in zip(self._arrays, target)
        ]
        if self._count_misses(point, self._accepted).min(initial=1) == 0:
            return []
        hull, others = point, self._rejected[1:]
        order = np.argsort((others != target).sum(axis=1), kind="stable")
        for other in others[order[:_MAX_MERGED_POINTS]]:
            if not all(mask[index] for mask, index in zip(hull, other)):
                merged = [
                    mask | (np.arange(len(mask)) == index) for mask, index in zip(hull, other)
                ]
                if self._count_misses(merged, self._accepted).min(initial=1) > 0:
                    hull = merged
        boxes = [self._simplify_box(box) for box in ([point] if hull is point else [hull, point])]
        return [box for box in boxes if not any(mask.all() for mask in box)]

    def _simplify_box(self, box: list[BoolArray]) -> list[BoolArray]:
        """Enlarge each set to a range, or to all values not seen there, if that costs no more."""
        box = list(box)
        for position, array in enumerate(self._arrays):
            mask, column = box[position], self._accepted[:, position]
            is_blocked = np.zeros_like(mask)
            is_blocked[column[self._count_misses(box, self._accepted) == ~mask[column]]] = True
            options = [mask, ~is_blocked] if is_blocked.any() else [mask]
            if array.is_ordered:
                indexes, members = np.arange(len(mask)), np.flatnonzero(mask)
                is_above, is_below = indexes >= members[0], indexes <= members[-1]
                options += [is_above & is_below, is_above, is_below]
            allowed = [o for o in options if not (o & is_blocked).any() and not o.all()] or [mask]
            box[position] = min(
                allowed, key=lambda o: (round(_compute_set_cost(array, o), 6), -o.sum())
            )
        return box

    def _count_misses(self, box: list[BoolArray], points: IntArray) -> IntArray:
        """Return, for each point, how many of its values lie outside `box`."""
        return np.sum([~mask[column] for mask, column in zip(box, points.T)], axis=0)
