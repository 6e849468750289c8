"""A group read as a sequence of steps along an axis. A step may have several variables."""

from functools import lru_cache

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.problem.expressions import Expr, join_conditions
from acquest.problem.variables import Vocabulary
from acquest.rules.nodes import Group
from acquest.rules.value_sets import (
    Codes,
    build_exclusion,
    build_membership,
    match_values,
)
from acquest.rules.wording import join_words, pluralise_noun


@lru_cache(maxsize=1024)
def list_steps(
    group: Group, axis: str | None, vocabulary: Vocabulary, attribute: str | None = None
) -> tuple[Group, ...]:
    """Return the variables of `group` by their index on `axis` or, for None, by array.

    With `attribute`, the indexes that share its value form one step.
    """
    if axis is None:
        keys: list[object] = [vocabulary.get_array(variable).start_index for variable in group]
    else:
        keys = vocabulary.coordinates[axis][list(group)].tolist()
        if attribute:
            keys = list(
                map(vocabulary.axis_attributes[axis].attributes[attribute].__getitem__, keys)
            )
    steps: dict[object, list[int]] = {}
    for key, variable in zip(keys, group):
        steps.setdefault(key, []).append(variable)
    return tuple(map(tuple, steps.values()))


def list_positions(steps: tuple[Group, ...], group: Group) -> list[list[int]]:
    """Return `steps` as positions in `group`."""
    positions = {variable: position for position, variable in enumerate(group)}
    return [[positions[variable] for variable in step] for step in steps]


def match_steps(
    group_values: IntArray, code_sets: list[Codes], steps: tuple[Group, ...], group: Group
) -> tuple[BoolArray, BoolArray]:
    """Return which steps certainly and possibly hold each set, with shape (..., sets, steps)."""
    certain, possible = match_values(group_values, code_sets)

    def merge_steps(matches: BoolArray) -> BoolArray:
        if len(steps) < len(group):
            order = np.concatenate(list_positions(steps, group))
            starts = np.cumsum([0, *map(len, steps[:-1])])
            matches = np.logical_or.reduceat(matches[..., order, :], starts, axis=-2)
        return np.ascontiguousarray(matches.swapaxes(-1, -2))

    merged = merge_steps(certain)
    return merged, merged if possible is certain else merge_steps(possible)


def build_presence(step: Group, codes: Codes, vocabulary: Vocabulary) -> Expr:
    """Return the condition that a variable of `step` takes one of `codes`."""
    return join_conditions("or", (build_membership(v, codes, vocabulary) for v in step))


def build_absence(step: Group, codes: Codes, vocabulary: Vocabulary) -> Expr:
    """Return the condition that no variable of `step` takes one of `codes`."""
    return join_conditions("and", (build_exclusion(v, codes, vocabulary) for v in step))


def list_windows[T](items: tuple[T, ...], length: int) -> list[tuple[T, ...]]:
    return [items[start : start + length] for start in range(len(items) - length + 1)]


def format_step_pair(group: Group, axis: str | None, vocabulary: Vocabulary) -> str:
    """Return what is compared across steps: "home and away", "any two rows"."""
    steps = list_steps(group, axis, vocabulary)
    if axis is None:
        names = join_words(vocabulary.get_array(step[0]).name for step in steps)
        return names if len(steps) == 2 else f"any two of {names}"
    return f"{'the' if len(steps) == 2 else 'any'} two {pluralise_noun(axis)}"
