"""`acquest bench procedural`: train on some queries, then time each order on others.

Times are process CPU time. Only the learned order pays for features, recording and planning.
"""

import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from acquest.procedural.costs import Costs
from acquest.procedural.domains import figlet, shop
from acquest.procedural.engine import Engine, Goals, Order
from acquest.procedural.fixed_orders import find_best_orders
from acquest.procedural.limits import LimitError, Limits
from acquest.procedural.report import evaluate
from acquest.procedural.syntax import parse_goals
from acquest.procedural.trace import Target, Trace

REPEAT_COUNT = 3  # The learned and the best fixed order each keep their quickest run.
BASELINE_TIMEOUT_FACTOR = 30  # A baseline is stopped at this many times the learned order's time.


class Timing(NamedTuple):
    seconds: float
    solutions: Counter[str] | None  # None if it was stopped.


def run_benchmark(seed: int = 0) -> list[dict[str, Any]]:
    """Return one result for each domain."""
    return [measure_figure_domain(seed), measure_database_domain(seed)]


def train_on_instructions(
    domain: figlet.Figlet, engine: Engine, instructions: dict[str, str], probes: int, seed: int
) -> None:
    """Obey each instruction, having first explored it in random orders."""
    for index, (instruction, query) in enumerate(instructions.items()):
        engine.explore(query, probes, seed=100 * seed + index)
        domain.obey(instruction, engine)


def measure_figure_domain(seed: int) -> dict[str, Any]:
    """The trees are evaluated on the paper's five instructions, and the search on a whole face."""
    domain = figlet.Figlet()
    engine = Engine(domain.predicates, clock=time.process_time)
    train_on_instructions(domain, engine, figlet.PAPER_INSTRUCTIONS, 30, seed)
    trees = measure_trees(engine.costs.trace, seed)
    train_on_instructions(domain, engine, figlet.PRACTICE_INSTRUCTIONS, 10, seed)

    def iter_unseen_queries() -> Iterator[str]:
        for instruction, query in figlet.FURTHER_INSTRUCTIONS.items():
            yield query
            domain.obey(instruction, engine)  # It keeps learning, but only after being timed.

    return _measure_queries("figure", engine, iter_unseen_queries(), seed) | trees


def measure_database_domain(seed: int) -> dict[str, Any]:
    """The unseen queries have other constants, and one question is never trained on at all."""
    rng = random.Random(seed)
    constants = zip(
        rng.sample(shop.CITIES[:8], 6),
        rng.sample(shop.CATEGORIES[:8], 6),
        rng.sample(range(1, 27), 6),
    )
    rounds = [
        [
            text.format(city=city, category=category, week=week)
            for text in shop.QUERY_TEMPLATES.values()
        ]
        for city, category, week in constants
    ]
    with closing(shop.open_shop(seed)) as database:
        engine = Engine(shop.create_predicates(database), clock=time.process_time)
        for query in (query for queries in rounds[:4] for query in queries[1:]):
            engine.explore(query, seed=rng.getrandbits(32))
            list(engine.solve(query))
        trees = measure_trees(engine.costs.trace, seed)
        return _measure_queries("database", engine, iter(rounds[4] + rounds[5]), seed) | trees


def _measure_queries(
    domain: str, engine: Engine, queries: Iterator[str], seed: int
) -> dict[str, Any]:
    results = [compare_orders(engine, query, seed + index) for index, query in enumerate(queries)]
    totals = {f"{name}_s": round(sum(r[name].seconds for r in results), 4) for name in results[0]}
    return {
        "domain": domain,
        **totals,
        "queries": len(results),
        "worst_ratio": round(
            max(r["learned"].seconds / r["best_fixed"].seconds for r in results), 2
        ),
        "random_stopped": sum(r["random"].solutions is None for r in results),
        "written_stopped": sum(r["written"].solutions is None for r in results),
    }


def measure_trees(trace: Trace, seed: int) -> dict[str, float]:
    figures: dict[str, float] = {"training_calls": len(trace)}
    targets: dict[str, Target] = {"sol": "solutions", "time_ms": "seconds"}
    for name, target in targets.items():
        report = evaluate(trace, target, seed=seed)
        figures[f"{name}_std"] = round(report.deviation, 2)
        figures[f"{name}_rmse"] = round(report.rmse, 2)
        figures[f"{name}_cv_rmse"] = round(report.cross_validation, 2)
    return figures


def compare_orders(trained: Engine, query: str, seed: int) -> dict[str, Timing]:
    """Time every order on one query. Each run starts from a copy, so none trains the next."""
    goals = parse_goals(query)
    saved = trained.costs.to_data()

    def measure_order(goals: Goals, order: Order, seconds: float = 60) -> Timing:
        costs, limits = Costs.from_data(saved), Limits(seconds=seconds)
        engine = Engine(trained.predicates.values(), costs, limits, time.process_time)
        started = time.process_time()
        try:
            solutions = list(engine.solve(goals, order, seed=seed, record=order == "learned"))
        except LimitError:
            return Timing(time.process_time() - started, None)
        return Timing(time.process_time() - started, Counter(map(repr, solutions)))

    first = measure_order(goals, "learned")
    orders = find_best_orders(trained, goals, 1.5 * first.seconds)[:3]
    best = min(orders, key=lambda order: measure_order(order, "written").seconds)
    pairs = [
        (measure_order(best, "written"), measure_order(goals, "learned"))
        for _ in range(REPEAT_COUNT)
    ]
    fixed, learned = (min(runs, key=lambda run: run.seconds) for runs in zip(*pairs))
    timings = {
        "random": measure_order(goals, "random", BASELINE_TIMEOUT_FACTOR * learned.seconds),
        "written": measure_order(goals, "written", BASELINE_TIMEOUT_FACTOR * learned.seconds),
        "best_fixed": fixed,
        "learned": learned,
    }
    if any(timing.solutions not in (None, first.solutions) for timing in timings.values()):
        raise AssertionError(f"Two orders disagree on the solutions of {query}")
    return timings
