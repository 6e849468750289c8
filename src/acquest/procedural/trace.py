"""What each call cost, grouped by its features."""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import numpy as np

from acquest.procedural.features import CallFeatures
from acquest.procedural.files import JsonSerialisable
from acquest.procedural.terms import Term
from acquest.procedural.trees import Sample

MAX_STORED_CALL_COUNT = (
    1000  # Of each kind, the latest: memory stays bounded, and estimates follow drift.
)
MAX_RECENT_CALL_COUNT = 400  # Of each mode.

Target = Literal["solutions", "seconds"]  # The paper's SOL and TIME.


class Cost(NamedTuple):
    solutions: float
    seconds: float


class CallGroup:
    """The complete calls that had the same features."""

    def __init__(self, example: str, recent: deque[CallGroup]) -> None:
        self.example = example
        self.recent = recent  # Shared by the whole mode.
        self.solutions: deque[int] = deque(maxlen=MAX_STORED_CALL_COUNT)
        self.seconds: deque[float] = deque(maxlen=MAX_STORED_CALL_COUNT)


class Trace(JsonSerialisable):
    """An abandoned call is a censored observation (a lower bound), so it is stored separately."""

    def __init__(self) -> None:
        self.complete: dict[CallFeatures, CallGroup] = {}
        self.censored: dict[CallFeatures, Cost] = {}  # The maximum observed cost.
        self.recent: dict[str, deque[CallGroup]] = defaultdict(
            lambda: deque(maxlen=MAX_RECENT_CALL_COUNT)
        )

    def record_complete_call(
        self, features: CallFeatures, goal: Term, solutions: int, seconds: float
    ) -> None:
        if (calls := self.complete.get(features)) is None:
            calls = self.complete[features] = CallGroup(repr(goal)[:80], self.recent[features.mode])
        calls.solutions.append(solutions)
        calls.seconds.append(seconds)
        calls.recent.append(calls)

    def record_censored_call(self, features: CallFeatures, solutions: int, seconds: float) -> None:
        before = self.censored.get(features, Cost(0, 0))
        self.censored[features] = Cost(*map(max, before, (solutions, seconds), strict=False))

    def build_samples(
        self, target: Target, kinds: Iterable[CallFeatures] | None = None
    ) -> list[Sample]:
        """Training data for an estimator, from the complete calls only."""
        chosen = ((kind, self.complete[kind]) for kind in kinds or self.complete)
        return [
            Sample(kind.to_dict(), np.array(getattr(calls, target), float), calls.example)
            for kind, calls in chosen
        ]

    def __len__(self) -> int:
        return sum(len(calls.solutions) for calls in self.complete.values())

    def to_data(self) -> dict[str, Any]:
        return {
            "complete": [
                {
                    "features": features,
                    "example": calls.example,
                    "solutions": list(calls.solutions),
                    "seconds": list(calls.seconds),
                    "recent": calls.recent.count(calls),
                }
                for features, calls in self.complete.items()
            ],
            "cut_short": [
                {"features": features, **cost._asdict()} for features, cost in self.censored.items()
            ],
        }

    @classmethod
    def from_data(cls, data: Any) -> Trace:
        trace = cls()
        for entry in data["complete"]:
            features = _decode_features(*entry["features"])
            calls = CallGroup(str(entry["example"]), trace.recent[features.mode])
            calls.solutions += map(int, entry["solutions"])
            calls.seconds += map(float, entry["seconds"])
            if not 0 < len(calls.solutions) == len(calls.seconds):
                raise ValueError("each call has a count of solutions and a time")
            calls.recent += [calls] * min(entry["recent"], MAX_RECENT_CALL_COUNT)
            trace.complete[features] = calls
        for entry in data["cut_short"]:
            cost = Cost(float(entry["solutions"]), float(entry["seconds"]))
            trace.censored[_decode_features(*entry["features"])] = cost
        return trace


def _decode_features(predicate: Any, arguments: Any, own: Any) -> CallFeatures:
    return CallFeatures(
        str(predicate),
        tuple((str(status), str(functor), int(count)) for status, functor, count in arguments),
        tuple((str(name), str(value)) for name, value in own),
    )
