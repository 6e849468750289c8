"""One query's run: depth first, lazily, timing each call."""

import random
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any

from acquest.errors import InputError, quote_value
from acquest.procedural.costs import Costs
from acquest.procedural.limits import Budget, LimitError, Limits
from acquest.procedural.planner import CallPlanner
from acquest.procedural.predicates import PendingCall, PredicateError, list_remaining_calls
from acquest.procedural.terms import Binding, Variable, substitute_binding, unify

PROBE_WIDTH = 6

Solution = dict[str, Any]
CallSelector = Callable[
    [list[PendingCall], list[PendingCall]], PendingCall
]  # Takes the pending calls and the ready ones.


class Search:
    def __init__(
        self, costs: Costs, limits: Limits, clock: Callable[[], float], record: bool
    ) -> None:
        self._costs = costs
        self._clock = clock
        self._record = record
        self._budget = Budget(limits, clock)
        self._planner = CallPlanner(costs)

    def iter_solutions(
        self, calls: list[PendingCall], select_call: CallSelector
    ) -> Generator[Solution]:
        variables = sorted({v for call in calls for v in call.goal.variables}, key=repr)
        with closing(self._iter_bindings(calls, {}, select_call)) as bindings:
            while True:
                with self._budget.measure_search():
                    binding = next(bindings, None)
                if binding is None:
                    return
                yield _build_solution(variables, binding)

    def select_cheapest_call(
        self, calls: list[PendingCall], ready: list[PendingCall]
    ) -> PendingCall:
        if self._costs.try_refit():
            self._planner = CallPlanner(self._costs)
        return self._planner.select_call(calls)

    def _iter_bindings(
        self, calls: list[PendingCall], binding: Binding, select_call: CallSelector
    ) -> Generator[Binding]:
        if not calls:
            yield binding
            return
        ready = _list_ready_calls(calls)
        call = ready[0] if len(ready) == 1 else select_call(calls, ready)
        with closing(self.run_call(call, binding)) as extensions:
            for extension in extensions:
                yield from self._iter_bindings(
                    list_remaining_calls(calls, call, extension), binding | extension, select_call
                )

    def sample_calls(self, calls: list[PendingCall], rng: random.Random) -> None:
        """Search breadth first, keeping `PROBE_WIDTH` random partial solutions at each depth."""
        level: list[tuple[list[PendingCall], Binding]] = [(calls, {})]
        try:
            with self._budget.measure_search():
                for _ in calls:
                    expansions = []
                    for remaining, binding in level:
                        call = rng.choice(_list_ready_calls(remaining))
                        expansions += [
                            (remaining, call, binding, m) for m in self.run_call(call, binding)
                        ]
                    kept = rng.sample(expansions, min(len(expansions), PROBE_WIDTH))
                    level = [
                        (list_remaining_calls(remaining, call, m), b | m)
                        for remaining, call, b, m in kept
                    ]
        except LimitError:
            return  # The trace now holds a lower bound, which steers later searches away.

    def run_call(self, call: PendingCall, binding: Binding) -> Generator[Binding]:
        """Yield each extension of `binding` by `call`, and record the time spent in `call`."""
        clock, budget, goal = self._clock, self._budget, call.goal
        solutions, seconds, complete = 0, 0.0, False
        extensions = _iter_extensions(call)
        try:
            while not complete:
                budget.running_goal, started = goal, clock()
                try:
                    extension = next(extensions)
                except StopIteration:
                    extension, complete = None, True
                except LimitError:
                    raise
                except Exception as error:
                    raise PredicateError(goal, _build_solution(binding, binding), error) from error
                finally:
                    budget.running_goal, now = None, clock()
                    seconds += now - started
                if not complete:
                    budget.count_step(goal, now)
                if extension is not None:
                    solutions += 1
                    yield extension
        finally:
            extensions.close()
            if self._record:
                self._costs.record_call(call, solutions, seconds, complete)


def _iter_extensions(call: PendingCall) -> Generator[Binding | None]:
    """Yield None for a tuple that does not unify, so that it counts towards the step limit."""
    arguments = call.goal.args
    for values in call.predicate.generate(*arguments):
        if not isinstance(values, tuple) or len(values) != len(arguments):
            raise TypeError(f"it must yield tuples of {len(arguments)}, not {quote_value(values)}")
        yield unify(arguments, tuple(values))


def _list_ready_calls(calls: list[PendingCall]) -> list[PendingCall]:
    if ready := [call for call in calls if call.is_ready]:
        return ready
    waiting = ", ".join(repr(call.goal) for call in calls)
    raise InputError(f"nothing binds what {waiting} needs. Add a goal that does.")


def _build_solution(variables: Iterable[Variable], binding: Binding) -> Solution:
    return {v.name: substitute_binding(v, binding) for v in variables if v.name != "_"}
