"""`acquest bench`: measure methods on problems whose target is known."""

import importlib.util
import json
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from acquest.cli.outputs import Force, check_output_file
from acquest.cli.progress import print_message
from acquest.errors import InputError
lazy from acquest.benchmarks.experiments import EXPERIMENTS, Experiment
lazy from acquest.benchmarks.isolation import stop_children
lazy from acquest.benchmarks.naming import remove_size_parameters, resolve_benchmarks
lazy from acquest.benchmarks.plots import encode_plots
lazy from acquest.benchmarks.report import (
    PLOT_FILES,
    TABLE_FILES,
    create_directory,
    encode_rows,
    encode_tables,
    format_summary,
    format_table,
    is_sound,
)
lazy from acquest.benchmarks.runs import Result, Run
lazy from acquest.benchmarks.speed.features import measure_features
lazy from acquest.benchmarks.speed.waits import measure_waits
lazy from acquest.benchmarks.sweep import BASELINE_NAMES, plan_runs, sweep
lazy from acquest.interview.executors import check_job_count, connect_cluster, open_thread_pool
lazy from acquest.io.atomic_write import write_atomically
lazy from acquest.io.output_file import OutputFile
lazy from acquest.methods.registry import METHOD_NAMES
lazy from acquest.methods.settings import Settings
lazy from acquest.procedural.benchmark import run_benchmark

app = typer.Typer()

MAX_SEED_COUNT = 1000
BENCHMARK_HELP = (
    "sudoku, jigsaw, greater-than, random, jobshop, exams, nurses (by default, these seven), "
    "murder, zebra, latin, golomb, queens, magic, options, schur, sat or shuffled; a directory "
    "with problem.toml and target.txt; either with parameters, like nurses:days=7+70 or "
    "sudoku:examples=200; an experiment: jair-q1 to jair-q4, jair-b, multiacq-table, "
    "noisy-examples, unknown-language, other-sizes, validators; or procedural, speed or waits."
)


@app.command()
def bench(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[BENCHMARK]...", help=BENCHMARK_HELP)
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(help="Methods as for `learn`, pycona or decision-tree.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=MAX_SEED_COUNT, help="Runs of each method.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    small: Annotated[bool, typer.Option("--small", help="Use the small sizes.")] = False,
    ask_rules: Annotated[bool, typer.Option("--ask-rules", help="Allow rule questions.")] = False,
    until: Annotated[str, typer.Option(help="safe or proved.")] = "proved",
    max_questions: Annotated[int | None, typer.Option(help="The query limit of a run.")] = None,
    max_size: Annotated[int | None, typer.Option(help="The most variables in a query.")] = None,
    complete_only: Annotated[
        bool, typer.Option("--complete-only", help="Ask only complete queries.")
    ] = False,
    time_limit: Annotated[
        float | None, typer.Option(min=0, max=10**6, help="The time limit of a run, in seconds.")
    ] = None,
    jobs: Annotated[int, typer.Option(help="Runs at a time, on this machine.")] = 1,
    scheduler: Annotated[str | None, typer.Option(help="Run on this Dask scheduler.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A directory for CSV files and plots. A sweep resumes from it."),
    ] = None,
    force: Force = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON line a run.")] = False,
) -> None:
    """Measure methods on problems whose target is known."""
    if "procedural" in (names or ()):
        if len(names or ()) > 1 or method or small or scheduler or jobs != 1:
            raise InputError("procedural runs alone. It takes --seed, --seeds, --out and --json.")
        return _run_procedural(range(seed, seed + (seeds or 1)), out, force, as_json)

    if own := {"speed", "waits"}.intersection(names or ()):
        if len(names or ()) > 1 or method or scheduler or out or jobs != 1 or time_limit:
            raise InputError(f"{min(own)} runs alone, in one process, and writes no file.")
        timed = Settings(seed, ask_rules, until, max_questions, max_size, complete_only)  # type: ignore[arg-type]
        return _run_timings(own.pop(), timed, seeds or 1, small, as_json)

    experiment = _resolve_experiment(names or [], method or [], small)
    settings = Settings(0, ask_rules, until, max_questions, max_size)  # type: ignore[arg-type]
    settings = replace(settings, complete_only=complete_only or experiment.complete_only)
    benchmark_groups = [resolve_benchmarks(name, small=small) for name in experiment.benchmarks]
    runs = plan_runs(
        {name: benchmark for group in benchmark_groups for name, benchmark in group.items()},
        experiment.methods,
        range(seed, seed + (seeds or experiment.seeds)),
        settings,
        time_limit=time_limit,
        curves=out is not None,
    )
    # Any sweep may replace the files of another, since runs.jsonl keeps all results.
    outputs = _check_outputs(out, (*TABLE_FILES, *PLOT_FILES), {}, force)
    results = _collect_results(runs, jobs, scheduler, out, as_json)
    if not as_json:
        print(format_summary(results))
    if out:
        _write_results(outputs, results)
    raise typer.Exit(0 if all(map(is_sound, results)) else 1)


def _resolve_experiment(names: list[str], methods: list[str], small: bool) -> Experiment:
    """Return the named experiment. Explicit benchmarks and `methods` override its own."""
    presets = [name for name in names if name in EXPERIMENTS]
    if len(presets) > 1:
        raise InputError("more than one experiment is named. Run each separately.")
    preset = EXPERIMENTS[presets[0]] if presets else Experiment()
    # In `--method quacq guided`, the parser takes the second name for a benchmark.
    kinds = (*METHOD_NAMES, *BASELINE_NAMES)
    if methods:
        methods = methods + [n for n in names if n.partition(":")[0] in kinds or ".py:" in n]
    benchmark_names = [name for name in names if name not in presets + methods]
    preset_benchmarks = [
        remove_size_parameters(name) if small else name for name in preset.benchmarks
    ]
    return preset._replace(
        benchmarks=tuple(benchmark_names or preset_benchmarks),
        methods=tuple(methods) or preset.methods,
    )


def _collect_results(
    runs: list[Run], jobs: int, scheduler: str | None, out: Path | None, as_json: bool
) -> list[Result]:
    """Execute `runs`, and return their results in the same order."""
    check_job_count(jobs)
    results = {}
    with (
        connect_cluster(scheduler, stop_children)
        if scheduler
        else open_thread_pool(jobs) as executor,
        closing(sweep(runs, executor, out / "runs.jsonl" if out else None)) as result_stream,
    ):
        for count, result in enumerate(result_stream, 1):
            results[result["benchmark"], result["method"], result["seed"]] = result
            outcome = result.get("error") or result.get("verdict", "done")
            name = "{benchmark}, {method}, seed {seed}".format_map(result)
            print_message(f"{count}/{len(runs)} {name}: {outcome}")
            if as_json:
                print(json.dumps(result), flush=True)
    return [results[run.name, run.method, run.settings.seed] for run in runs]


def _check_outputs(
    directory: Path | None, names: Iterable[str], arguments: Mapping[str, object], force: bool
) -> dict[str, OutputFile]:
    """Create `directory`, and refuse to replace a file in it that `bench` did not write."""
    if directory is None:
        return {}
    create_directory(directory)
    return {
        name: check_output_file(
            directory / name,
            "bench",
            arguments,
            inputs=(),
            journal=None,
            force=force,
            can_replace=lambda output: output.is_repeat,
        )
        for name in names
    }


def _write_files(outputs: Mapping[str, OutputFile], contents: Mapping[str, bytes]) -> None:
    for name, content in contents.items():
        outputs[name].write_content(partial(write_atomically, chunks=[content]))


def _write_results(outputs: Mapping[str, OutputFile], results: list[Result]) -> None:
    _write_files(outputs, encode_tables(results))
    if importlib.util.find_spec("matplotlib") is None:
        print_message("Plots need Matplotlib. Install acquest[plots], and repeat the command.")
    else:
        _write_files(outputs, encode_plots(results))


def _run_timings(
    name: str, settings: Settings, seed_count: int, small: bool, as_json: bool
) -> None:
    rows: list[Result] = []
    for seed in range(settings.seed, settings.seed + seed_count):
        if name == "speed":
            rows += measure_features([1] if small else [1, 10], seed)
        else:
            employee_count, week_count = (10, 2) if small else (100, 13)
            rows.append(measure_waits(employee_count, week_count, replace(settings, seed=seed)))
    keys = list(dict.fromkeys(key for row in rows for key in row))
    print("\n".join(map(json.dumps, rows)) if as_json else format_table(rows, keys))


def _run_procedural(seeds: range, out: Path | None, force: bool, as_json: bool) -> None:
    outputs = _check_outputs(out, ["procedural.csv"], {"seeds": list(seeds)}, force)
    lines = [{"seed": seed} | line for seed in seeds for line in run_benchmark(seed)]
    if as_json:
        print("\n".join(map(json.dumps, lines)))
    else:  # Transposed, as there are many metrics and few runs.
        keys = [key for key in lines[0] if key not in ("domain", "seed")]
        line_by_column = {f"{line['domain']}, seed {line['seed']}": line for line in lines}
        rows = [
            {"figure": key} | {name: line_by_column[name].get(key) for name in line_by_column}
            for key in keys
        ]
        print(format_table(rows, ["figure", *line_by_column]))
    if out:
        _write_files(outputs, {"procedural.csv": encode_rows(lines)})
