"""Cost-sensitive search: select the next pending call.

Solving calls in some order costs TIME1 + SOL1 * (TIME2 + SOL2 * (...)). Taking the cheapest call
first misses a large join that enables a selective filter, so whole orders are compared, by a
beam search over the sets of calls done. Only the first call of the winner is made: the next step
chooses again, with real values in place of the planned ones.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from acquest.procedural.costs import Costs
from acquest.procedural.features import FUTURE, CallFeatures, describe_argument
from acquest.procedural.predicates import PendingCall
from acquest.procedural.terms import substitute_binding
from acquest.procedural.trace import Cost

BEAM_WIDTH = 16
MAX_ENTRIES_PER_BOUND_SET = 2  # Beam entries that have bound the same variables.
STEP_SECONDS = 1e-5  # The engine's own work for each solution of a call.
TOLERANCE = Cost(1.25, 2.0)  # A plan stands while estimates are within these factors of its own.


class _PartialOrder(NamedTuple):
    estimated_total: float  # `seconds` plus a heuristic for the remaining calls.
    seconds: float
    solutions: float
    bound: int  # A bit for each variable.
    remaining_test_seconds: float  # Of the remaining calls, with all arguments bound.
    order: tuple[int, ...]


class CallPlanner:
    """Chooses for one query, and remembers its choices until the estimates change."""

    def __init__(self, costs: Costs) -> None:
        self._costs = costs
        self._choices: dict[tuple[tuple[int, CallFeatures], ...], int] = {}
        # By the calls left: what was assumed of each, and which to make.
        self._plans: dict[tuple[int, ...], list[tuple[list[Cost | None], int]]] = defaultdict(list)

    def select_call(self, calls: Sequence[PendingCall]) -> PendingCall:
        for call in calls:
            if not call.goal.variables and _is_cheap_filter(
                self._costs.estimate_cost(call.features)
            ):
                return call
        state_key = tuple([(call.goal_index, call.features) for call in calls])
        if (choice := self._choices.get(state_key)) is None:
            choice = self._choices[state_key] = self._plan_next_call(calls)
        return calls[choice] if calls[choice].is_ready else next(c for c in calls if c.is_ready)

    def _plan_next_call(self, calls: Sequence[PendingCall]) -> int:
        actual = [
            self._costs.estimate_cost(call.features) if call.is_ready else None for call in calls
        ]
        for assumed, choice in self._plans[tuple(call.goal_index for call in calls)]:
            if all(map(_is_within_tolerance, assumed, actual, strict=False)):
                return choice
        order_search = _OrderSearch(calls, self._costs)
        order = order_search.find_best_order()
        remaining, bound = list(range(len(calls))), 0
        for index in order:
            plan = (
                [order_search.get_cost(other, bound) for other in remaining],
                remaining.index(index),
            )
            self._plans[tuple(calls[other].goal_index for other in remaining)].append(plan)
            remaining.remove(index)
            bound |= order_search.masks[index]
        return order[0]


class _OrderSearch:
    """What each call would cost once others have bound some of its variables."""

    def __init__(self, calls: Sequence[PendingCall], costs: Costs) -> None:
        self._calls = calls
        self._costs = costs
        variables = dict.fromkeys(v for call in calls for v in call.goal.variables)
        self._bits = {variable: 1 << bit_index for bit_index, variable in enumerate(variables)}
        self.masks = [sum(self._bits[v] for v in call.goal.variables) for call in calls]
        self._cost_cache: list[dict[int, Cost | None]] = [{} for _ in calls]

    def get_cost(self, index: int, bound: int) -> Cost | None:
        """None if the call could not run yet."""
        cached, bound = self._cost_cache[index], bound & self.masks[index]
        if bound not in cached:
            cached[bound] = self._estimate_cost(self._calls[index], bound)
        return cached[bound]

    def _estimate_cost(self, call: PendingCall, bound: int) -> Cost | None:
        if not bound:
            return self._costs.estimate_cost(call.features) if call.is_ready else None
        future = {v: FUTURE for v in call.goal.variables if self._bits[v] & bound}
        goal = substitute_binding(call.goal, future)
        if not PendingCall(call.goal_index, call.predicate, goal).is_ready:
            return None
        features = CallFeatures(goal.functor, tuple(map(describe_argument, goal.args)))
        return self._costs.estimate_cost(features, planned=True)

    def find_best_order(self) -> tuple[int, ...]:
        """It leaves out calls that nothing will ever make ready."""
        tests = [
            (self.get_cost(i, mask) or Cost(0, 0)).seconds for i, mask in enumerate(self.masks)
        ]
        beam = [(0, _PartialOrder(0.0, 0.0, 1.0, 0, sum(tests), ()))]
        while extended := self._extend_beam(beam, tests):
            beam = _prune_beam(extended)
        return beam[0][1].order

    def _list_successors(self, done: int, bound: int) -> list[tuple[int, int, Cost]]:
        """The calls that may come next. A cheap filter is never postponed."""
        options = []
        for index, mask in enumerate(self.masks):
            if not done >> index & 1 and (cost := self.get_cost(index, bound)) is not None:
                if not mask & ~bound and _is_cheap_filter(cost):
                    return [(index, mask, cost)]
                options.append((index, mask, cost))
        return options

    def _extend_beam(
        self, beam: list[tuple[int, _PartialOrder]], tests: list[float]
    ) -> dict[int, _PartialOrder]:
        extended: dict[int, _PartialOrder] = {}
        for done, (_, prefix_seconds, rows, bound, remaining_test_seconds, order) in beam:
            for index, mask, cost in self._list_successors(done, bound):
                solutions = rows * cost.solutions
                seconds = prefix_seconds + rows * cost.seconds + solutions * STEP_SECONDS
                incumbent = extended.get(done | 1 << index)
                # Orders of one set have the same solutions, so a lower estimate is only noise.
                if incumbent is None or seconds < incumbent.seconds:
                    remaining = remaining_test_seconds - tests[index]
                    estimated_total = seconds + solutions * remaining
                    extended[done | 1 << index] = _PartialOrder(
                        estimated_total,
                        seconds,
                        solutions,
                        bound | mask,
                        remaining,
                        (*order, index),
                    )
        return extended


def _is_cheap_filter(test: Cost) -> bool:
    """Return whether `test` rejects some solutions at about the engine's cost per solution."""
    return test.seconds < 2 * STEP_SECONDS and test.solutions < 1


def _prune_beam(partials: dict[int, _PartialOrder]) -> list[tuple[int, _PartialOrder]]:
    """Keep the beam diverse, since orders that postpone a large join score best until then."""
    beam, count_by_bound_set = [], Counter[int]()
    for done, partial in sorted(partials.items(), key=lambda item: item[1].estimated_total):
        count_by_bound_set[partial.bound] += 1
        if count_by_bound_set[partial.bound] <= MAX_ENTRIES_PER_BOUND_SET:
            beam.append((done, partial))
    return beam[:BEAM_WIDTH]


def _is_within_tolerance(assumed: Cost | None, actual: Cost | None) -> bool:
    if assumed is None or actual is None:
        return assumed is actual
    return all(
        a + slack <= factor * (b + slack) and b + slack <= factor * (a + slack)
        for a, b, factor, slack in zip(assumed, actual, TOLERANCE, (0.1, STEP_SECONDS))
    )
