"""A logistic correction to base log odds, trusted as far as it has predicted unseen answers."""

import math

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import FloatArray

type Features = NDArray[np.float32]  # (samples, features)

MAX_LOG_ODDS = 30.0  # Stands for certainty.
_RIDGE = 3.0
_MAX_NEGATIVE_LOG_ODDS = 6.0  # Lets the correction recover from a poor start.

_DECAY_SHARE = 0.2  # The share of all updates over which a sample's weight falls by a factor e.


class OnlineLogistic:
    """A sample is an answer that moved the base log odds of an event from `before` to `after`.

    An answer that decides the event has an `after` of plus or minus `MAX_LOG_ODDS`. The prior mean
    of the weights is `first_weight` for the first feature, and 0 for the others.
    """

    def __init__(self, feature_count: int, first_weight: float = 0.0) -> None:
        self._samples: list[tuple[Features, FloatArray, FloatArray]] = []
        self._prior = first_weight * np.eye(feature_count)[0]
        self._weights, self._hessian = self._prior, _RIDGE * np.eye(feature_count)
        self._unfitted_count, self._benefit_log_odds = 0, 0.0

    @property
    def confidence(self) -> float:
        """The probability that the correction helps."""
        return 1 / (1 + math.exp(-self._benefit_log_odds))

    def predict_probabilities(self, features: Features, log_odds: FloatArray) -> FloatArray:
        base = _compute_logistic(log_odds)
        corrected = _compute_logistic(np.minimum(log_odds + self._compute_shifts(features), 6))
        return base + self.confidence * (corrected - base)

    def add_samples(self, features: Features, before: FloatArray, after: FloatArray) -> None:
        shifts = self._compute_shifts(features)
        gain = (_compute_log_ratio(after, shifts) - _compute_log_ratio(before, shifts)).sum()
        self._benefit_log_odds = min(
            max(self._benefit_log_odds + gain, -_MAX_NEGATIVE_LOG_ODDS), 30
        )
        self._samples.append((features, before, after))
        self._unfitted_count += 1
        if self._unfitted_count > len(self._samples) // 20:
            self._fit_weights()
        else:  # One step on the new samples, so that a wrong weight is not exploited for long.
            gradient, hessian = self._compute_derivatives(features, before, after, 1.0)
            self._hessian = self._hessian + hessian
            self._apply_newton_step(gradient)

    def _compute_shifts(self, features: Features) -> Features:
        return features @ self._weights.astype(np.float32)

    def _fit_weights(self) -> None:
        """Take Newton steps on the log loss, with the most weight on recent samples."""
        features, before, after = (np.concatenate(column) for column in zip(*self._samples))
        age = np.repeat(np.linspace(1, 0, len(self._samples)), [len(s[1]) for s in self._samples])
        for _ in range(2):
            gradient, hessian = self._compute_derivatives(
                features, before, after, np.exp(-age / _DECAY_SHARE)
            )
            self._hessian = hessian + _RIDGE * np.eye(len(gradient))
            self._apply_newton_step(gradient - _RIDGE * (self._weights - self._prior))
        self._unfitted_count = 0

    def _compute_derivatives(
        self,
        features: Features,
        before: FloatArray,
        after: FloatArray,
        importance: FloatArray | float,
    ) -> tuple[Features, Features]:
        """Return the log likelihood's gradient, and an upper bound on its negated Hessian."""
        shifts = self._compute_shifts(features)
        prior, posterior = _compute_logistic(before + shifts), _compute_logistic(after + shifts)
        errors = importance * (posterior - prior)
        curvature = (
            importance * (prior * (1 - prior) + 1e-3) * (1 - np.exp(-np.abs(after - before)))
        )
        return errors.astype(np.float32) @ features, (
            features.T * curvature.astype(np.float32)
        ) @ features

    def _apply_newton_step(self, gradient: NDArray[np.floating]) -> None:
        step = np.linalg.solve(self._hessian, gradient)
        self._weights = self._weights + step / max(1.0, np.abs(step).max() * 2)


def compute_log_odds(probability: FloatArray) -> FloatArray:
    return np.log(probability / (1 - probability))


def _compute_logistic(log_odds: FloatArray) -> FloatArray:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -15)))


def _compute_log_ratio(log_odds: FloatArray, shifts: Features) -> FloatArray:
    return np.logaddexp(0, log_odds + shifts) - np.logaddexp(0, log_odds)
