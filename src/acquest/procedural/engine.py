"""A lazy solver for conjunctions of goals, which learns what they cost as it goes."""

import random
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Literal

from acquest.errors import InputError, format_suggestion, quote_value
from acquest.procedural.costs import Costs
from acquest.procedural.limits import Limits
from acquest.procedural.predicates import PendingCall, Predicate
from acquest.procedural.search import CallSelector, Search, Solution
from acquest.procedural.syntax import parse_goals
from acquest.procedural.terms import Term

MAX_GOAL_COUNT = 200

Goals = str | Sequence[Term]
Order = Literal["learned", "written", "random"]


class Engine:
    """Every order gives the same solutions, if each predicate is one relation in all its modes."""

    def __init__(
        self,
        predicates: Iterable[Predicate],
        costs: Costs | None = None,
        limits: Limits = Limits(),  # noqa: B008 (immutable)
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.predicates = {f"{p.name}/{p.arity}": p for p in predicates}
        self.costs = costs or Costs()
        self.limits = limits
        self.clock = clock

    def solve(
        self, goals: Goals, order: Order = "learned", *, seed: int = 0, record: bool = True
    ) -> Generator[Solution]:
        """Yield the solutions lazily, each as values by variable name."""
        calls = self.build_calls(goals)
        search, rng = self.create_search(record), random.Random(seed)
        selectors: dict[str, CallSelector] = {
            "learned": search.select_cheapest_call,
            "written": lambda calls, ready: ready[0],
            "random": lambda calls, ready: rng.choice(ready),
        }
        if order not in selectors:
            raise InputError(
                f"{quote_value(order)} is not an order. {format_suggestion(order, selectors)}"
            )
        return search.iter_solutions(calls, selectors[order])

    def explore(self, goals: Goals, probes: int = 10, seed: int = 0) -> None:
        """Train on random orders, as the paper does, but follow only a few solutions of each call.

        A whole search in random order spends nearly all of its time repeating the same few tests.
        """
        calls, rng = self.build_calls(goals), random.Random(seed)
        for _ in range(probes):
            self.create_search(record=True).sample_calls(calls, rng)
        self.costs.refit_estimators()

    def create_search(self, record: bool) -> Search:
        return Search(self.costs, self.limits, self.clock, record)

    def build_calls(self, goals: Goals) -> list[PendingCall]:
        goals = parse_goals(goals) if isinstance(goals, str) else goals
        if len(goals) > MAX_GOAL_COUNT:
            raise InputError(f"the query has over {MAX_GOAL_COUNT} goals. Split it.")
        calls = []
        for goal_index, goal in enumerate(goals):
            signature = f"{goal.functor}/{len(goal.args)}"
            if signature not in self.predicates:
                hint = format_suggestion(signature, self.predicates)
                raise InputError(f"{goal}: there is no predicate {signature}. {hint}")
            calls.append(PendingCall(goal_index, self.predicates[signature], goal))
        return calls
