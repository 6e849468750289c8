"""One run of one method on one benchmark, and its measurements."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple
lazy import resource

from acquest.benchmarks.equivalence import compare_to_target, compute_accuracy
from acquest.benchmarks.generators import Benchmark
from acquest.interview.journal_state import compute_digest
from acquest.methods.settings import Settings
from acquest.problem.expressions import Constraint
from acquest.version_space.queries import Answer, Ask

Result = dict[str, Any]  # Plain data. Its keys are described in docs/benchmarks.md.


class TrainingSetup(NamedTuple):
    """The labelled examples of a run that makes no queries. The fields are benchmark parameters."""

    examples: int  # Half of them are solutions.
    errors: int = 0  # The percentage of labels that are flipped.
    changes: int | None = None  # The variables in which a non-solution is redrawn. None is all.
    relations: int = 1  # If 0, the learner is not given the problem's `relations`.
    # With `first`, the examples are solutions of other instances: those whose first parameter
    # runs from `first` to `last`.
    first: int | None = None
    last: int | None = None


class PassiveBenchmark(NamedTuple):
    benchmark: Benchmark
    training: TrainingSetup
    sources: tuple[Benchmark, ...] = ()


@dataclass(frozen=True)
class Run:
    """Contains the whole benchmark, so that a remote worker needs no input file."""

    name: str
    benchmark: Benchmark
    method: str
    settings: Settings
    measure: Callable[[Run], Result]
    time_limit: float | None = None
    curve: bool = False  # Whether to measure the learning curve.
    training: TrainingSetup | None = None
    sources: tuple[Benchmark, ...] = ()  # The other instances, if the examples are theirs.

    def get_heading(self) -> Result:
        return {"benchmark": self.name, "method": self.method, "seed": self.settings.seed}

    def compute_key(self) -> str:
        """Return a digest of everything that determines the result."""
        problem, target = self.benchmark
        setup = [self.get_heading(), problem.data, target, asdict(self.settings), self.time_limit]
        paths = map(Path, re.findall(r"[^:=,]+\.(?:py|toml)\b", self.method))
        files = b"".join(path.read_bytes() for path in paths if path.is_file())
        return compute_digest(json.dumps([*setup, self.training]).encode() + files)


class Stopwatch:
    """Measures the learner's time. The clocks are paused while the oracle answers."""

    def __init__(self, limit: float | None) -> None:
        self.seconds = self.cpu_seconds = self.longest_wait = self.longest_cpu_wait = 0.0
        self._limit = limit
        self._start_interval()

    def _start_interval(self) -> None:
        self._since, self._cpu_since = time.perf_counter(), time.process_time()

    def stop_interval(self) -> None:
        wait = time.perf_counter() - self._since
        cpu_wait = time.process_time() - self._cpu_since
        self.cpu_seconds += cpu_wait
        self.longest_cpu_wait = max(self.longest_cpu_wait, cpu_wait)
        self.seconds += wait
        self.longest_wait = max(self.longest_wait, wait)

    @contextmanager
    def exclude_time(self) -> Iterator[None]:
        self.stop_interval()
        try:
            yield
        finally:
            self._start_interval()

    @property
    def expired(self) -> bool:
        return self._limit is not None and self.seconds > self._limit


def build_result(
    run: Run,
    stopwatch: Stopwatch,
    answers: Sequence[Answer] | None,
    learned: Sequence[Constraint],
    status: str,
) -> Result:
    """Call this as soon as the model is ready, since evaluating it takes time and memory.

    `answers` is None for a run that makes no queries.
    """
    stopwatch.stop_interval()
    peak, size = read_peak_megabytes(), run.benchmark.problem.vocabulary.size
    parts = {part for constraint in learned for part in constraint.decompose_constraint()}
    verdict = compare_to_target(run.benchmark, learned)
    # Equivalent models imply all of each other's constraints, though not always scope by scope.
    accuracy = 1.0 if verdict == "exact" else compute_accuracy(run.benchmark, learned)
    return {
        "status": status,
        "verdict": verdict,
        "accuracy": round(accuracy, 4),
        "variables": size,
        "constraints": len(parts),
        **({} if answers is None else _summarise_queries(answers, size)),
        "seconds": round(stopwatch.seconds, 3),
        "cpu_seconds": round(stopwatch.cpu_seconds, 3),
        "longest_wait": round(stopwatch.longest_wait, 3),
        "longest_cpu_wait": round(stopwatch.longest_cpu_wait, 3),
        "peak_mb": peak,
    }


def _summarise_queries(answers: Sequence[Answer], variable_count: int) -> Result:
    labelled = [
        (len(a.question.example), a.verdict) for a in answers if isinstance(a.question, Ask)
    ]
    sizes = [size for size, _ in labelled]
    return {
        "questions": len(answers),
        "rule_questions": len(answers) - len(labelled),
        "complete_yes": labelled.count((variable_count, True)),
        "complete_no": labelled.count((variable_count, False)),
        "partial_yes": sum(size < variable_count and bool(verdict) for size, verdict in labelled),
        "mean_size": round(sum(sizes) / max(1, len(sizes)), 2),
        "largest_size": max(sizes, default=0),
    }


def read_peak_megabytes() -> int | None:
    if sys.platform == "linux":  # There, getrusage would count the parent's memory as well.
        status = Path("/proc/self/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 // 10**6
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 10**6
    return None
