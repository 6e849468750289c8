"""Estimates of SOL and TIME for the search, kept up to date from the trace."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from acquest.procedural.features import CallFeatures
from acquest.procedural.files import JsonSerialisable
from acquest.procedural.predicates import PendingCall
from acquest.procedural.trace import Cost, Trace
from acquest.procedural.trees import Estimator, Fit, Tree

MAX_REFIT_TIME_SHARE = 0.02  # Of the time spent in predicates, how much may go on refitting.
NOVEL_CALL_WEIGHT = (
    8  # The time of a new or misjudged kind of call counts this many times towards a refit.
)
_MAX_EXCESS_SOLUTIONS = 4  # Solutions of one kind, beyond twice those expected.
_FIRST_REFIT_SECONDS = 2e-3  # A guess, until one has been timed.

# For a mode that has never run. The time is low so that it gets tried, and measured.
_UNTRIED_SECONDS = 1e-5
_UNTRIED_PASS_RATE = 0.5
_UNTRIED_BRANCHING_FACTOR = 10.0
_STALE_CALL_WEIGHT = 1e-4  # The weight of a call that is no longer recent.


class Costs(JsonSerialisable):
    """Each mode of each predicate has its own pair of estimators.

    In the paper's single tree, a new functor can fall back on a node that mixes tests with
    generators. That costs little RMSE, but it misleads the search.
    """

    def __init__(self, trace: Trace | None = None, fit: Fit = Tree.fit) -> None:
        self.trace = Trace() if trace is None else trace
        self._fit = fit
        self._estimators: dict[str, tuple[Estimator, Estimator]] = {}
        self._weights: dict[str, dict[CallFeatures, float]] = defaultdict(
            dict
        )  # By mode, then kind.
        self._estimate_cache: dict[tuple[CallFeatures, bool], Cost] = {}
        self._fitted: dict[CallFeatures, Cost] = {}  # The estimates of the kinds trained on.
        self._changed = set(self.trace.complete)
        self.refit_estimators()
        self._refit_seconds = _FIRST_REFIT_SECONDS if self._fitted else 0.0

    def record_call(
        self, call: PendingCall, solutions: int, seconds: float, complete: bool
    ) -> None:
        features = call.features
        self._seconds_since_refit += (
            seconds if self._is_predicted(features, solutions) else NOVEL_CALL_WEIGHT * seconds
        )
        if complete:
            self.trace.record_complete_call(features, call.goal, solutions, seconds)
            self._changed.add(features)
        else:
            self.trace.record_censored_call(features, solutions, seconds)
            self._estimate_cache.pop((features, False), None)

    def _is_predicted(self, features: CallFeatures, solutions: int) -> bool:
        """Track underestimates, which cost most: a call predicted to fail is scheduled first."""
        if (estimate := self._fitted.get(features)) is None:
            return False
        self._excess[features] += solutions - 2 * estimate.solutions
        return self._excess[features] < _MAX_EXCESS_SOLUTIONS

    def try_refit(self) -> bool:
        if is_due := self._seconds_since_refit * MAX_REFIT_TIME_SHARE > self._refit_seconds:
            self.refit_estimators()
        return is_due

    def refit_estimators(self) -> None:
        """Learn from the calls recorded since last time."""
        started = time.thread_time()
        for mode in self._update_weights(self._changed):
            self._set_estimators(
                mode,
                self._fit(self.trace.build_samples("solutions", self._weights[mode])),
                self._fit(self.trace.build_samples("seconds", self._weights[mode])),
            )
        self._changed.clear()
        self._estimate_cache.clear()
        self._excess: dict[CallFeatures, float] = defaultdict(float)
        self._seconds_since_refit = 0.0  # Seconds of calls recorded since.
        self._refit_seconds = time.thread_time() - started

    def _set_estimators(self, mode: str, solutions: Estimator, seconds: Estimator) -> None:
        self._estimators[mode] = solutions, seconds
        self._fitted |= {kind: self._predict_cost(kind) for kind in self._weights[mode]}

    def _update_weights(self, kinds: Iterable[CallFeatures]) -> set[str]:
        """Weight the feature sets by recency, and return the modes of `kinds`."""
        for kind in kinds:
            self._weights[kind.mode][kind] = 0.0
        modes = {kind.mode for kind in kinds}
        for mode in modes:
            recent = Counter(self.trace.recent[mode])
            self._weights[mode] = {
                kind: recent[calls] + len(calls.solutions) * _STALE_CALL_WEIGHT
                for kind in sorted(self._weights[mode])
                for calls in [self.trace.complete[kind]]
            }
        return modes

    def estimate_cost(self, features: CallFeatures, planned: bool = False) -> Cost:
        """A `planned` call lacks values, so it is a mean over the calls that it could become."""
        if not planned and features in self._fitted:
            return self._fitted[features]
        if (cost := self._estimate_cache.get((features, planned))) is None:
            if features.mode not in self._estimators:
                cost = self._estimate_untried_mode(features)
            else:
                cost = (
                    self._estimate_planned_call(features)
                    if planned
                    else self._estimate_unseen_call(features)
                )
            if features in self.trace.censored and features not in self._fitted:
                cost = Cost(*map(max, cost, self.trace.censored[features], strict=False))
            self._estimate_cache[features, planned] = cost
        return cost

    def _predict_cost(self, features: CallFeatures) -> Cost:
        named = features.to_dict()
        return Cost(*(estimator.predict(named) for estimator in self._estimators[features.mode]))

    def _estimate_unseen_call(self, features: CallFeatures) -> Cost:
        """A tree stops early at an unseen constant, so average over equal custom features."""
        weights = self._weights[features.mode]
        similar = {kind: weight for kind, weight in weights.items() if kind.own == features.own}
        is_new = features.own and similar and not features.filter_compatible(weights)
        return self._compute_weighted_mean(similar) if is_new else self._predict_cost(features)

    def _estimate_planned_call(self, planned: CallFeatures) -> Cost:
        weights = self._weights[planned.mode]
        similar = {kind: weights[kind] for kind in planned.filter_compatible(weights)}
        return self._compute_weighted_mean(similar or weights)

    def _compute_weighted_mean(self, weights: dict[CallFeatures, float]) -> Cost:
        solutions = seconds = 0.0
        for kind, weight in weights.items():
            cost = self._fitted[kind]
            solutions += weight * cost.solutions
            seconds += weight * cost.seconds
        total = sum(weights.values())
        return Cost(solutions / total, seconds / total)

    def _estimate_untried_mode(self, features: CallFeatures) -> Cost:
        """Leaving more unbound never gives fewer solutions, so scale up from the tighter modes."""
        prior = Cost(
            _UNTRIED_BRANCHING_FACTOR if features.is_open else _UNTRIED_PASS_RATE, _UNTRIED_SECONDS
        )
        for weights in self._weights.values():
            if features.is_looser_than(next(iter(weights))):
                tighter = self._compute_weighted_mean(weights)
                prior = Cost(
                    *(max(a, _UNTRIED_BRANCHING_FACTOR * b) for a, b in zip(prior, tighter))
                )
        return prior

    def to_data(self) -> dict[str, Any]:
        self.refit_estimators()
        trees = {mode: [e.to_data() for e in pair] for mode, pair in self._estimators.items()}
        return {"trace": self.trace.to_data(), "trees": trees}

    @classmethod
    def from_data(cls, data: Any) -> Costs:
        costs = cls()
        costs.trace = Trace.from_data(data["trace"])
        costs._refit_seconds = _FIRST_REFIT_SECONDS
        for mode in costs._update_weights(costs.trace.complete):
            solutions, seconds = map(Tree.from_data, data["trees"][mode])
            costs._set_estimators(mode, solutions, seconds)
        return costs
