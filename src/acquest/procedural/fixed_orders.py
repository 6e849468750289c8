"""The best fixed order of a query, found by measurement: the baseline for the learned order."""

from collections.abc import Sequence
from typing import NamedTuple

from acquest.procedural.engine import Engine
from acquest.procedural.limits import LimitError, Limits
from acquest.procedural.planner import STEP_SECONDS
from acquest.procedural.predicates import PendingCall
from acquest.procedural.search import Search
from acquest.procedural.terms import Binding, Term


class _Prefix(NamedTuple):
    seconds: float
    order: tuple[int, ...]
    bindings: list[Binding]  # The partial solutions, which do not depend on the order.


def find_best_orders(engine: Engine, goals: Sequence[Term], bound: float) -> list[list[Term]]:
    """The quickest order for each choice of last goal, best first, among those under `bound` s.

    This is dynamic programming over the sets of goals solved, with measured times and nothing
    estimated, so it covers every permutation. The bound doubles until some order is under it.
    """
    calls, timer = engine.build_calls(goals), _CallTimer(engine, bound)
    prefixes = [_Prefix(0.0, (), [{}])]
    for _ in calls:
        best = {frozenset(p.order): p for p in reversed(prefixes)}
        extended = (
            timer.extend_prefix(prefix, call)
            for done, prefix in best.items()
            for call in calls
            if call.goal_index not in done
        )
        prefixes = sorted(filter(None, extended), key=lambda prefix: prefix.seconds)
    orders = [[goals[goal_index] for goal_index in prefix.order] for prefix in prefixes]
    return orders or find_best_orders(engine, goals, 2 * bound)


class _CallTimer:
    """Runs each distinct call once."""

    def __init__(self, engine: Engine, bound: float) -> None:
        self._engine = engine
        self._bound = bound
        self._results: dict[Term, tuple[float, list[Binding]] | None] = {}

    def extend_prefix(self, prefix: _Prefix, call: PendingCall) -> _Prefix | None:
        """None if the call is not ready, or takes the prefix over the bound."""
        seconds, results = prefix.seconds, []
        for binding in prefix.bindings:
            if (result := self._run_call(call.apply_binding(binding))) is None:
                return None
            seconds += result[0]
            if seconds > self._bound:
                return None
            results.append((binding, result[1]))
        bindings = [
            binding | extension for binding, extensions in results for extension in extensions
        ]
        return _Prefix(seconds, (*prefix.order, call.goal_index), bindings)

    def _run_call(self, call: PendingCall) -> tuple[float, list[Binding]] | None:
        if call.is_ready and call.goal not in self._results:
            clock = self._engine.clock
            search = Search(self._engine.costs, Limits(seconds=self._bound), clock, record=False)
            started = clock()
            try:
                extensions = list(search.run_call(call, {}))
                self._results[call.goal] = (
                    clock() - started + STEP_SECONDS * len(extensions),
                    extensions,
                )
            except LimitError:
                self._results[call.goal] = None
        return self._results.get(call.goal)
