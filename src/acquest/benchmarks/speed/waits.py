"""The waits between the queries of an interview about a generated ward."""

import time
from dataclasses import asdict

import numpy as np

from acquest.benchmarks.equivalence import compare_to_target
from acquest.benchmarks.generators import Benchmark
from acquest.benchmarks.runs import Result, read_peak_megabytes
from acquest.benchmarks.wards import generate_ward
from acquest.interview.interview import Interview
from acquest.interview.oracles import TargetOracle
from acquest.methods.settings import Settings


def measure_waits(employee_count: int, week_count: int, settings: Settings) -> Result:
    """Times are wall seconds. The peak memory includes the generator and the oracle."""
    problem, target, rosters = generate_ward(employee_count, week_count, seed=settings.seed)
    oracle, waits, start = TargetOracle(problem, target), [], time.perf_counter()
    with Interview(problem, examples=rosters, **asdict(settings)) as interview:
        while (query := interview.question()) is not None:
            waits.append(time.perf_counter() - start)
            answer, start = oracle.ask(query), time.perf_counter()
            interview.record_answer(answer)
        model = interview.model()
    model_wait, peak = time.perf_counter() - start, read_peak_megabytes()
    median, percentile, longest = np.percentile(waits[1:] or [0], [50, 99, 100]).round(2).tolist()
    return {
        "variables": problem.vocabulary.size,
        "seed": settings.seed,
        "questions": len(waits),
        "first_wait": round(sum(waits[:1]), 1),
        "median_wait": median,
        "p99_wait": percentile,
        "longest_wait": longest,
        "model_wait": round(model_wait, 1),
        "peak_mb": peak,
        "status": str(model.status),
        "verdict": compare_to_target(Benchmark(problem, target), model.constraints),
    }
