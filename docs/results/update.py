"""Measure the runs of published-results.md, store them in runs.csv, and rewrite its tables."""

import argparse
import csv
import io
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tables import SEED_COUNT, Record, Results, read_records, render_page

from acquest.benchmarks.naming import resolve_benchmarks
from acquest.benchmarks.sweep import plan_runs
from acquest.io.atomic_write import write_atomically
from acquest.methods.settings import Settings

DIRECTORY = Path(__file__).resolve().parent
PAGE_PATH, RUNS_PATH = DIRECTORY.parent / "published-results.md", DIRECTORY / "runs.csv"
COLUMNS = (
    "benchmark", "method", "seed", "status", "verdict", "questions", "method_questions",
    "mean_size", "complete_no", "partial_yes", "cpu_seconds", "longest_cpu_wait",
    "test_accuracy", "f1",
)  # fmt: skip
TIME_LIMIT = 3_600.0  # The seconds of wall time after which a run asks no further query.


def write_page() -> Results:
    results = Results(read_records(RUNS_PATH), read_records(DIRECTORY / "published.csv"))
    page = render_page(PAGE_PATH.read_text(encoding="utf-8"), results)
    write_atomically(PAGE_PATH, [page.encode()])
    return results


def store_run(result: Record) -> None:
    """Add `result` to runs.csv, replacing a run with the same benchmark, method and seed."""
    records = [*read_records(RUNS_PATH), result]
    record_by_key = {(r["benchmark"], r["method"], int(r["seed"])): r for r in records}
    writer = csv.DictWriter(
        text := io.StringIO(), COLUMNS, extrasaction="ignore", lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(record_by_key[key] for key in sorted(record_by_key))
    write_atomically(RUNS_PATH, [text.getvalue().encode()])


def measure_run(benchmark: str, method: str, seed: int) -> Record:
    settings = Settings(complete_only=benchmark.startswith("options"))
    benchmarks = resolve_benchmarks(benchmark)
    (run,) = plan_runs(benchmarks, [method], [seed], settings, time_limit=TIME_LIMIT)
    return run.get_heading() | run.measure(run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    group = parser.add_mutually_exclusive_group()
    pattern_options = {"metavar": "METHOD", "type": re.compile}
    group.add_argument("--run", **pattern_options, help="measure missing runs of matching methods")
    group.add_argument("--rerun", **pattern_options, help="measure all runs of matching methods")
    parser.add_argument("--benchmark", type=re.compile, default=".*", help="a regular expression")
    arguments = parser.parse_args()
    results, pattern = write_page(), arguments.run or arguments.rerun
    setups = [
        (name, method)
        for name, method in results.setups
        if pattern and pattern.fullmatch(method) and arguments.benchmark.fullmatch(name)
    ]
    if pattern and not setups:
        parser.error("no run of the page matches. METHOD is a regular expression, such as default.")
    # One single-threaded worker measures all runs. Its first run only loads libraries and kernels.
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    warm_up_run = ("latin", "guided:classifier=tree", 0)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, measure_run, warm_up_run) as executor:
        for seed in range(SEED_COUNT):
            for name, method in setups:
                stored_seeds = [int(run["seed"]) for run in results.get_runs(name, method)]
                if arguments.rerun or seed not in stored_seeds:
                    result = executor.submit(measure_run, name, method, seed).result()
                    store_run(result)
                    write_page()
                    outcome = result.get("verdict", "done")
                    print(f"{name}, {method}, seed {seed}: {outcome}", flush=True)


if __name__ == "__main__":
    main()
