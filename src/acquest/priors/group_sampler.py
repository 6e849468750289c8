"""Gibbs sampling of overlapping groups of variables.

A variable has a few slots, each empty or holding a group. The prior adapts to the current grouping:
it learns the usual size of a group, the usual number of groups per variable, and the *locality*,
which is the probability that a variable takes a group from an adjacent one.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import FloatArray, IntArray
from acquest.compiled import compile_kernel

SLOT_COUNT = 3
_NO_GROUP: Any = np.int64(-1)  # Typed, or Numba would compile the callee again for the literal.
_SIZE_PRIOR_WEIGHT = 8.0  # In groups. The prior on the size has a mean near 12, and a long tail.
_LOCALITIES = np.array([0.0, 0.3, 0.6, 0.8, 0.9, 0.96, 0.99])


class Grouping(NamedTuple):
    slots: IntArray  # (variables, slots) a group index, or -1
    members: IntArray  # (groups, variables) the first `sizes[group]` entries are the members
    sizes: IntArray  # (groups,) there is one group per variable, and most are empty
    shared_counts: NDArray[np.int8]  # (variables, variables) the number of common groups
    size_weights: FloatArray  # The number of groups of each size, plus a prior above size 0.
    count_weights: FloatArray  # The number of variables with each group count, plus a prior.


def create_grouping(size: int) -> Grouping:
    """Return a grouping of `size` variables in which every slot is empty."""
    sizes = np.arange(size + 2)
    size_prior = sizes * 0.84**sizes + 1e-12
    return Grouping(
        np.full((size, SLOT_COUNT), -1),
        np.zeros((size, size), dtype=np.int64),
        np.zeros(size, dtype=np.int64),
        np.zeros((size, size), dtype=np.int8),
        _SIZE_PRIOR_WEIGHT * size_prior / size_prior.sum() + size * (sizes == 0),
        1.0 + size * (np.arange(SLOT_COUNT + 1) == 0),
    )


@compile_kernel
def sample_groups(
    grouping: Grouping, ratios: FloatArray, neighbours: IntArray, sweep_count: int, seed: int
) -> FloatArray:
    """Resample each slot `sweep_count` times. Return the probability that a pair shares a group.

    `ratios[a, b]` is the likelihood ratio of the answers if `a` and `b` share a group. `neighbours`
    lists each variable's adjacent variables, then -1.
    """
    np.random.seed(seed)
    slots, members, sizes, shared_counts = grouping[:4]
    size = len(slots)
    shares, weights, affinities = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    for _ in range(sweep_count):
        locality = _sample_locality(grouping, neighbours, affinities)
        for variable in range(size):
            has_neighbours = _compute_affinities(slots, neighbours[variable], affinities)
            for slot in range(SLOT_COUNT):
                _set_slot(grouping, variable, slot, _NO_GROUP)
                total = _compute_group_weights(
                    grouping, variable, ratios, affinities, locality * has_neighbours, weights
                )
                threshold, chosen = np.random.random() * total, -1
                for other in range(size):
                    shares[variable, other] += shared_counts[variable, other] > 0
                for group in range(size):
                    if weights[group] > 1e-7 * total:
                        for index in range(sizes[group]):
                            if shared_counts[variable, members[group, index]] == 0:
                                shares[variable, members[group, index]] += weights[group] / total
                        threshold -= weights[group]
                        if threshold < 0 and chosen < 0:
                            chosen = group
                _set_slot(grouping, variable, slot, chosen)
    for variable in range(size):
        for other in range(size):
            shares[variable, other] /= sweep_count * SLOT_COUNT
    return shares


@compile_kernel
def _compute_group_weights(
    grouping: Grouping,
    variable: int,
    ratios: FloatArray,
    affinities: FloatArray,
    locality: float,
    weights: FloatArray,
) -> float:
    """Fill the `weights` of the groups for an empty slot. Return the total, with no group."""
    slots, members, sizes, shared_counts, size_weights, count_weights = grouping
    group_count = len(sizes) - size_weights[0]
    new_weight = (group_count + 1) * size_weights[1] / (group_count + _SIZE_PRIOR_WEIGHT)
    prior_total = total = 0.0
    for group in range(len(sizes)):
        size = sizes[group]
        if size == 0:
            weight, new_weight = new_weight, 0.0
            prior_total += weight
        else:
            weight = (size + 1) * size_weights[size + 1] / max(size_weights[size] - 1, 1e-12)
            prior_total += weight
            weight *= 1 - locality + locality * affinities[group] / size
        for index in range(size):
            if members[group, index] == variable:
                weight = 0.0
            elif shared_counts[variable, members[group, index]] == 0:
                weight *= ratios[variable, members[group, index]]
        weights[group] = weight
        total += weight
    count = _count_groups(slots, variable)
    empty_odds = (count_weights[count] - 1) / count_weights[count + 1]
    return total + prior_total * empty_odds * (SLOT_COUNT - count) / (count + 1)


@compile_kernel
def _set_slot(grouping: Grouping, variable: int, slot: int, new_group: int) -> None:
    slots, members, sizes, shared_counts, size_weights, count_weights = grouping
    if slots[variable, slot] == new_group:
        return
    count_weights[_count_groups(slots, variable)] -= 1
    for group, sign in ((slots[variable, slot], -1), (new_group, 1)):
        if group >= 0:
            last = sizes[group] - (sign < 0)  # The index of `variable` among the members.
            for index in range(last):
                if members[group, index] == variable:
                    members[group, index] = members[group, last]
                shared_counts[variable, members[group, index]] += sign
                shared_counts[members[group, index], variable] += sign
            members[group, last] = variable
            size_weights[sizes[group]] -= 1
            sizes[group] += sign
            size_weights[sizes[group]] += 1
    slots[variable, slot] = new_group
    count_weights[_count_groups(slots, variable)] += 1


@compile_kernel
def _count_groups(slots: IntArray, variable: int) -> int:
    count = 0
    for slot in range(SLOT_COUNT):
        count += slots[variable, slot] >= 0
    return count


@compile_kernel
def _compute_affinities(slots: IntArray, neighbours: IntArray, affinities: FloatArray) -> bool:
    """Fill each group's share of `neighbours`, times the variable count. False if none exist."""
    degree = 0
    for neighbour in neighbours:
        degree += neighbour >= 0
    for group in range(len(affinities)):
        affinities[group] = 0
    for index in range(degree):
        for slot in range(SLOT_COUNT):
            if slots[neighbours[index], slot] >= 0:
                affinities[slots[neighbours[index], slot]] += len(slots) / degree
    return degree > 0


@compile_kernel
def _sample_locality(grouping: Grouping, neighbours: IntArray, affinities: FloatArray) -> float:
    """Sample the locality from its pseudo-likelihood. `affinities` is scratch space."""
    slots, sizes = grouping.slots, grouping.sizes
    scores = np.zeros(len(_LOCALITIES))
    for variable in range(len(slots)):
        has_neighbours = _compute_affinities(slots, neighbours[variable], affinities)
        for slot in range(SLOT_COUNT if has_neighbours else 0):
            group = slots[variable, slot]
            for index in range(len(scores) if group >= 0 and sizes[group] > 1 else 0):
                ratio = affinities[group] / (sizes[group] - 1)
                scores[index] += math.log(1 + _LOCALITIES[index] * (ratio - 1))
    best_score, locality = -np.inf, 0.0
    for index in range(len(scores)):
        score = scores[index] - math.log(-math.log(np.random.random()))  # The Gumbel-max trick.
        if score > best_score:
            best_score, locality = score, _LOCALITIES[index]
    return locality
