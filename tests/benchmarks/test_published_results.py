"""docs/published-results.md against its data, and the papers' effects in that data."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from acquest.benchmarks.experiments import format_guided_method, list_layer_methods
from acquest.benchmarks.naming import resolve_benchmarks
from acquest.benchmarks.sweep import plan_runs

DOCS = Path(__file__).parents[2] / "docs"


def read_runs(benchmark, method, docs=DOCS):
    with (docs / "results/runs.csv").open(encoding="utf-8") as file:
        return [
            r for r in csv.DictReader(file) if (r["benchmark"], r["method"]) == (benchmark, method)
        ]


def read_counts(benchmark, method, key="method_questions"):
    runs = read_runs(benchmark, method)
    assert [run["seed"] for run in runs] == ["0", "1", "2"]
    return np.array([int(run[key]) for run in runs])


def run_update(docs, *arguments):
    """Run the script in the copy `docs`, and return the rewritten page."""
    command = [sys.executable, docs / "results/update.py", *arguments]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return (docs / "published-results.md").read_text(encoding="utf-8")


def test_the_page_matches_the_data_and_a_missing_run_is_measured(tmp_path):
    docs = shutil.copytree(DOCS, tmp_path / "docs")
    page = (DOCS / "published-results.md").read_text(encoding="utf-8")
    assert run_update(docs) == page

    path = docs / "results/runs.csv"
    lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
    path.write_text("".join(line for line in lines if not line.startswith("murder,multiacq,1,")))
    assert run_update(docs) != page

    run_update(docs, "--run", "multiacq", "--benchmark", "murder")
    measured, stored = read_runs("murder", "multiacq", docs), read_runs("murder", "multiacq")
    assert measured[::2] == stored[::2]  # Equal timings show that they were not measured again.
    assert measured[1]["method_questions"] == stored[1]["method_questions"]


@pytest.mark.parametrize("benchmark", ["sudoku", "exams", "nurses"])
def test_the_data_shows_the_published_effects_in_each_seed(benchmark):
    guided = list_layer_methods("tree")
    weak = [format_guided_method("logistic", "reldim", o) for o in ("probability", "class")]
    pairs = [
        ("growacq:findscope=3", "growacq"),
        (guided["FindScope-3"], guided["FindScope-2"]),
        weak,
    ]
    for better, worse in pairs:
        assert (read_counts(benchmark, better) < read_counts(benchmark, worse)).all()


def test_the_data_has_the_partial_positive_examples_of_table_1():
    assert set(read_counts("latin:comparisons=2", "multiacq", "partial_yes")) == {200}
    assert set(read_counts("sudoku:comparisons=2", "multiacq", "partial_yes")) == {2430}


@pytest.mark.parametrize("method", ["growacq", "growacq:findscope=3"])
def test_the_stored_counts_are_those_of_the_current_code(method):
    (run,) = plan_runs(resolve_benchmarks("exams"), [method])
    assert run.measure(run)["method_questions"] == int(
        read_runs("exams", method)[0]["method_questions"]
    )
