"""The input files that every front end is timed on, at a given scale."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import openpyxl

from acquest.benchmarks.generators import Benchmark, nurses, options
from acquest.benchmarks.wards import FIRST_DATE, SHIFT_HOURS, Ward, generate_ward
from acquest.io.tables import format_problem
from acquest.problem.printing import format_constraint

SENTENCE = "No more than 2 nights in a row"
QUERY_COUNT = 20

_PERIOD_COUNT, _PERIOD_WEEKS = 3, 4
_EMPLOYEES_PER_SCALE = 10


@dataclass(frozen=True)
class Inputs:
    """`directory` also has `problem.toml` and `target.txt` in `ward/`, `options/` and `nurses/`.

    `ward/` has past rosters in `examples.jsonl`.
    """

    directory: Path
    past_paths: list[Path]  # Workbooks of consecutive periods.
    empty_path: Path  # The next period, unfilled.
    broken_path: Path  # The next period, filled, with a few early shifts after nights.


def write_inputs(directory: Path, scale: int, seed: int) -> Inputs:
    """The numbers of employees, of options and of days to find a plan for grow with `scale`."""
    employee_count, day_count = _EMPLOYEES_PER_SCALE * scale, 7 * _PERIOD_WEEKS
    history = generate_ward(employee_count, (_PERIOD_COUNT + 1) * _PERIOD_WEEKS, 1, seed)
    rows = history.rosters[0].plan(history.problem.vocabulary)["roster"]
    *periods, following = (
        [row[start : start + day_count] for row in rows]
        for start in range(0, len(rows[0]), day_count)
    )
    past_paths = [directory / f"past-{index + 1}.xlsx" for index in range(_PERIOD_COUNT)]
    inputs = Inputs(directory, past_paths, directory / "empty.xlsx", directory / "broken.xlsx")
    for index, (path, period) in enumerate(zip(past_paths, periods)):
        _write_workbook(path, history, index * day_count, period)
    next_day = _PERIOD_COUNT * day_count
    _write_workbook(inputs.empty_path, history, next_day, [["off"] * day_count] * employee_count)
    for row in following[::_EMPLOYEES_PER_SCALE]:
        row[9:11] = "N", "E"
    _write_workbook(inputs.broken_path, history, next_day, following)

    ward = generate_ward(employee_count, _PERIOD_WEEKS, seed=seed)
    _write_benchmark(directory / "ward", Benchmark(ward.problem, ward.target))
    lines = (json.dumps(roster.plan(ward.problem.vocabulary)) + "\n" for roster in ward.rosters)
    (directory / "ward" / "examples.jsonl").write_text("".join(lines), encoding="utf-8")
    _write_benchmark(directory / "options", options(6 * scale, nogoods=2 + scale, seed=seed))
    _write_benchmark(directory / "nurses", nurses(days=2 * scale, seats=2, nurses=9))
    return inputs


def _write_benchmark(directory: Path, benchmark: Benchmark) -> None:
    problem, target = benchmark
    directory.mkdir()
    data = {key: value for key, value in problem.data.items() if value is not None}
    (directory / "problem.toml").write_text(format_problem(data), encoding="utf-8")
    lines = (format_constraint(constraint, problem.vocabulary) + "\n" for constraint in target)
    (directory / "target.txt").write_text("".join(lines), encoding="utf-8")


def _write_workbook(path: Path, ward: Ward, first_day: int, rows: Sequence[Sequence[str]]) -> None:
    """A day off is an empty cell, and a second sheet has the hours of each shift."""
    staff = ward.problem.data["facts"]["axes"]["employee"]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Rota")
    dates = [FIRST_DATE + timedelta(first_day + day) for day in range(len(rows[0]))]
    sheet.append(["Name", "Contract", "Grade", *dates])
    for (name, contract), row in zip(staff["contract"].items(), rows):
        grade = "senior" if name in staff["senior"] else "junior"
        sheet.append([name, contract, grade, *(None if code == "off" else code for code in row)])
    codes = book.create_sheet("Codes")
    for line in [("Code", "Hours"), *(item for item in SHIFT_HOURS.items() if item[1])]:
        codes.append(line)
    book.save(path)
