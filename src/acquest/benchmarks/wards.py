"""A hospital ward of any size: its problem, its hidden rules and past rosters that satisfy them."""

import itertools
import math
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from acquest.arrays import IntArray
from acquest.errors import InputError
from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint
from acquest.problem.parsing import parse_constraint
from acquest.problem.problem import Problem
from acquest.solving.graph_solver import GraphSolver
from acquest.solving.sampling import SolutionSampler

SHIFT_HOURS = {"off": 0, "E": 8, "L": 8, "N": 10}
FIRST_DATE = date(2027, 1, 4)  # A Monday.
MIN_EMPLOYEE_COUNT = 10

_SOLVER_TIMEOUT = 600.0
_WALK_STEPS_PER_VARIABLE = 100


class Ward(NamedTuple):
    problem: Problem
    target: list[Constraint]
    rosters: list[Example]


def generate_ward(
    employee_count: int, week_count: int, roster_count: int = 6, seed: int = 0
) -> Ward:
    """Every fourth employee is part-time, every third senior, and every tenth works no nights."""
    if employee_count < MIN_EMPLOYEE_COUNT or week_count < 1:
        raise InputError(f"a ward needs {MIN_EMPLOYEE_COUNT} employees and one week at least.")
    names = [f"Nurse{index + 1:03}" for index in range(employee_count)]
    dates = [str(FIRST_DATE + timedelta(day)) for day in range(7 * week_count)]
    contracts = {name: "part" if k % 4 == 3 else "full" for k, name in enumerate(names)}
    roster = {"values": list(SHIFT_HOURS), "axes": {"employee": names, "date": dates}}
    attributes = {
        "values": {"roster": {"hours": SHIFT_HOURS}},
        "axes": {"employee": {"contract": contracts, "senior": names[::3]}},
    }
    problem = Problem.from_data(
        {"title": "Ward roster", "variables": {"roster": roster}, "facts": attributes}
    )
    cells = [[f"roster[{e},{d}]" for d in range(len(dates))] for e in range(employee_count)]
    texts = itertools.chain(
        *map(_format_day_rules, zip(*cells)),
        *(_format_employee_rules(row, k % 4 == 3, k % 10 != 1) for k, row in enumerate(cells)),
    )
    target = [parse_constraint(text, problem.vocabulary) for text in texts]
    sampler = SolutionSampler(problem.vocabulary, target)
    rows = _sample_rosters(sampler, roster_count, seed)
    return Ward(problem, target, list(map(sampler.decode_example, rows)))


def _format_count(cells: Sequence[str], value: str) -> str:
    return f"count([{', '.join(cells)}], '{value}')"


def _format_day_rules(cells: Sequence[str]) -> Iterator[str]:
    """Cover grows with the number of employees."""
    size = len(cells)
    yield f"{_format_count(cells, 'E')} >= {size * 22 // 100}"
    yield f"{_format_count(cells, 'L')} >= {size * 18 // 100}"
    yield f"{_format_count(cells, 'N')} >= {size // 10}"
    yield f"{_format_count(cells, 'N')} <= {math.ceil(size * 0.12)}"
    yield f"{_format_count(cells[::3], 'E')} >= {max(1, size // 16)}"


def _format_employee_rules(
    cells: Sequence[str], is_part_time: bool, works_nights: bool
) -> Iterator[str]:
    def list_windows(length: int) -> list[Sequence[str]]:
        return [cells[start : start + length] for start in range(len(cells) - length + 1)]

    for first, second in list_windows(2):
        yield f"{first} != 'L' or {second} != 'E'"
        yield f"{first} != 'N' or {second} not in ['E', 'L']"
    for window in list_windows(6):
        yield " or ".join(f"{cell} == 'off'" for cell in window)
    for window in list_windows(4):
        yield " or ".join(f"{cell} != 'N'" for cell in window)
    for week in list_windows(7)[::7]:
        yield f"{_format_count(week, 'off')} >= {4 if is_part_time else 2}"
        yield f"({week[5]} == 'off') == ({week[6]} == 'off')"
    hours = " + ".join(f"{h} * {_format_count(cells, s)}" for s, h in SHIFT_HOURS.items() if h)
    yield f"{hours} <= {(22 if is_part_time else 38) * len(cells) // 7}"
    if not works_nights:
        yield from (f"{cell} != 'N'" for cell in cells)


def _sample_rosters(sampler: SolutionSampler, roster_count: int, seed: int) -> IntArray:
    """Solve the target once, and walk at random from each roster to the next."""
    solver = GraphSolver(sampler.graph.arrays, sampler.layout.is_choosable)
    for output in sampler.outputs.tolist():
        solver.add_constraint(output)
    if (row := solver.solve(_SOLVER_TIMEOUT, seed).value_indexes) is None:
        raise InputError("no roster satisfies the rules of a ward of this size. Choose another.")
    rng, rows = np.random.default_rng(seed), [row]
    for _ in range(roster_count):
        step_count = _WALK_STEPS_PER_VARIABLE * len(row)
        rows.append(sampler.search.sample_solutions(rows[-1][None], step_count, rng)[0])
    return np.array(rows[1:])
