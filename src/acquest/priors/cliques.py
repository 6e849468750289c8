"""Predict links from latent groups of variables, such as the tasks of one machine.

Two variables that share a group are linked, with few exceptions. Other pairs keep a small share of
the forests' rate.
"""

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.priors.group_sampler import SLOT_COUNT, create_grouping, sample_groups

_CHAIN_COUNT = 2
_BACKGROUND_SHARE = 0.03  # The share of an uncertain rate that no group explains.
_STEP_BUDGET = 200_000  # Per chain and update, in slot updates times variables.
_BURN_IN_FACTOR = 10
_PRIOR_MISS_COUNT, _PRIOR_LINK_COUNT = 0.3, 30  # Among the pairs within groups.


class CliquePredictor:
    def __init__(
        self, adjacency: NDArray[np.float32], endpoints: IntArray, rng: np.random.Generator
    ) -> None:
        """`endpoints` has shape (2, pairs). The other arrays have one entry per pair."""
        self._rng, self._endpoints, size = rng, tuple(endpoints), len(adjacency)
        order = np.argsort(-adjacency, axis=1, kind="stable")[:, : int(adjacency.sum(1).max())]
        self._neighbours = np.where(np.take_along_axis(adjacency, order, 1) > 0, order, -1)
        self._chains = [create_grouping(size) for _ in range(_CHAIN_COUNT)]
        self._sweep_count = max(1, _STEP_BUDGET // (size * size * SLOT_COUNT))
        self._sweep_factor = _BURN_IN_FACTOR

    def predict_rates(
        self, rate: FloatArray, live_mass: FloatArray, is_certain: BoolArray
    ) -> FloatArray:
        """Return the probability of each link, given the answers about all other pairs.

        `live_mass` is inf for a linked pair. Where `is_certain`, `rate` needs no group.
        """
        pairs, size, is_linked = self._endpoints, len(self._neighbours), np.isinf(live_mass)
        background = np.where(is_certain, rate, _BACKGROUND_SHARE * rate)
        eliminated_mass = np.where(is_linked, 0, 1 - live_mass)
        sweep_count, self._sweep_factor = self._sweep_count * self._sweep_factor, 1
        total, ratios = np.zeros(len(rate)), np.ones((size, size))
        for chain in self._chains:
            is_grouped = (chain.shared_counts[pairs] > 0) & ~is_certain
            miss_count = eliminated_mass[is_grouped].sum() + _PRIOR_MISS_COUNT
            link_count = is_linked[is_grouped].sum() + _PRIOR_LINK_COUNT
            grouped = 1 - (1 - background) * miss_count / (miss_count + link_count)
            ratios[pairs] = ratios.T[pairs] = ratio = np.where(
                is_linked,
                grouped / background,
                (1 - grouped * eliminated_mass) / (1 - background * eliminated_mass),
            )
            seed = int(self._rng.integers(2**31))
            shares = sample_groups(chain, ratios, self._neighbours, sweep_count, seed)
            share = (shares[pairs] + shares.T[pairs]) / 2
            share /= share + (1 - share) * ratio + 1e-12  # Without the pair's own evidence.
            total += background + share * (grouped - background)
        return total / len(self._chains)
