"""Time every feature through every front end, on small inputs and on larger ones."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from acquest.benchmarks.runs import Result
from acquest.benchmarks.speed import command_steps, page_steps, python_steps
from acquest.benchmarks.speed.inputs import Inputs, write_inputs

# A front end does one feature's work, and then yields its name. None ends untimed preparation.
FRONT_ENDS: dict[str, Callable[[Inputs], Iterator[str | None]]] = {
    "python": python_steps.run_steps,
    "command": command_steps.run_steps,
    "page": page_steps.run_steps,
}


def measure_features(scales: Sequence[int], seed: int) -> list[Result]:
    """Return a row for each feature, with the wall seconds of each front end at each scale."""
    rows: dict[str, Result] = {}
    for scale in scales:
        with TemporaryDirectory(prefix="acquest-") as directory:
            inputs = write_inputs(Path(directory), scale, seed)
            for front_end, run_steps in FRONT_ENDS.items():
                start = time.perf_counter()
                for feature in run_steps(inputs):
                    if feature:
                        row = rows.setdefault(feature, {"feature": feature})
                        row[f"{front_end} x{scale}"] = round(time.perf_counter() - start, 2)
                    start = time.perf_counter()
    return list(rows.values())
