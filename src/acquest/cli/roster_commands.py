"""`solve`, `check` and `repair` on a sheet with its own dates and staff."""

import datetime
from collections.abc import Iterable, Sequence
from pathlib import Path

import typer

from acquest.cli.model_options import (
    parse_fixes,
    print_json,
    warn_if_unverified,
    write_solutions,
)
from acquest.cli.progress import print_message
from acquest.cli.table_input import read_input_rosters
from acquest.errors import InputError, error_context
from acquest.facade import Model
from acquest.io.atomic_write import write_atomically
from acquest.io.output_file import OutputFile
from acquest.io.tables import Roster
from acquest.io.tables.documents import get_file_format
from acquest.io.terminal_table import format_roster_table
from acquest.model.data import Status
from acquest.model.text import escape_control_characters
from acquest.problem.examples import Example
from acquest.problem.periods import Period, compute_name_key, require_roster_array
from acquest.problem.variables import Value
from acquest.rostering import Cell, InfeasibleRosterError, PeriodModel, RosterSolution


def read_previous(paths: Iterable[Path] | None, model: Model) -> list[Period]:
    rosters = read_input_rosters(paths or (), model.problem, is_required=True)
    return [roster.period for roster in rosters]


def select_latest(rosters: Sequence[Roster]) -> Roster:
    return max(reversed(rosters), key=lambda roster: roster.period.dates[-1])


def apply_model(
    model: Model, roster: Roster, previous: Sequence[Period], output: OutputFile | None = None
) -> PeriodModel:
    """Return `model` on `roster`, after its other periods and `previous`, and print its notes."""
    source_suffix = roster.document.path.suffix.lower()
    if output and not _is_json(output) and output.path.suffix.lower() != source_suffix:
        raise InputError(
            f"{output.path}: the filled sheet is a copy of {roster.document.path}. End the name in "
            f"{source_suffix}, or in .jsonl."
        )
    earlier = []
    if len(roster.input_blocks) > len(roster.blocks):
        earlier = read_previous([roster.document.path], model)
    period_model = PeriodModel(model, roster, [*earlier, *previous])
    eve = roster.period.dates[0] - datetime.timedelta(1)
    if previous and not period_model.has_previous:
        raise InputError(
            f"--previous: it has none of the days just before {roster.period.source}, which starts "
            f"on {roster.period.dates[0]}. Give the sheet that ends on {eve}."
        )
    for note in period_model.notes:
        print_message(f"Note: {note}")
    return period_model


def solve_roster(
    period_model: PeriodModel, fixes: list[str] | None, time_limit: float, seed: int
) -> RosterSolution:
    values, _ = _apply_fixes(period_model, fixes)
    try:
        return period_model.solve(values, time_limit=time_limit, seed=seed)
    except InfeasibleRosterError as error:
        print_message(str(error))
        raise typer.Exit(1) from None


def explain_roster(
    period_model: PeriodModel, fixes: list[str] | None, time_limit: float, as_json: bool
) -> int:
    """Print why no roster keeps every hard rule, if none does. Return the exit code."""
    try:
        solution = period_model.solve(_apply_fixes(period_model, fixes)[0], time_limit=time_limit)
        indexes, text = solution.relaxed_rule_indexes, str(solution)
    except InfeasibleRosterError as error:
        indexes, text = error.rule_indexes, str(error)
    if as_json:
        print_json({"solvable": not indexes, "rules": [index + 1 for index in indexes]})
    else:
        print(text if indexes else "A roster exists that keeps every hard rule.")
    return 1 if indexes else 0


def repair_roster(
    period_model: PeriodModel,
    given: Roster | None,
    fixes: list[str] | None,
    first_date: datetime.date | None,
    time_limit: float,
) -> RosterSolution:
    """Pin the filled cells of `given`, the `fixes`, and every date before `first_date`."""
    period = period_model.period
    values, pins = _apply_fixes(period_model, fixes)
    cells = [Cell(employee, date) for employee in period.employees for date in period.dates]
    pins += [cell for cell in cells if first_date and cell.date < first_date]
    if given:
        if set(given.period.dates).isdisjoint(period.dates):
            raise InputError(f"--given: {given.period.source} has no date of {period.source}.")
        rows = dict(zip(map(compute_name_key, given.period.employees), given.period.values))
        for employee, own in zip(period.employees, values):
            stated = dict(zip(given.period.dates, rows.get(compute_name_key(employee), ())))
            for index, date in enumerate(period.dates):
                is_open = own[index] not in period_model.fixed_values
                if stated.get(date) is not None and is_open and Cell(employee, date) not in pins:
                    own[index] = stated[date]
                    pins.append(Cell(employee, date))
    try:
        return period_model.repair(values, pins, time_limit=time_limit)
    except InfeasibleRosterError as error:
        print_message(str(error))
        raise typer.Exit(1) from None


def write_roster(
    solution: RosterSolution,
    period_model: PeriodModel,
    model: Model,
    output: OutputFile | None,
    as_json: bool,
) -> None:
    """Write the filled sheet or print the roster, and then list the rules that gave way."""
    if output and not _is_json(output):
        content = period_model.fill(solution.values)
        output.write_content(lambda path: write_atomically(path, [content]))
    if not (output or as_json):
        blank = period_model.roster.blank if period_model.roster else None
        print(format_roster_table(period_model.period, solution.values, blank))
    elif as_json or (output and _is_json(output)):
        assignment = Example.from_nested(
            {"roster": list(map(list, solution.values))}, period_model.problem.vocabulary
        )
        json_output = output if output and _is_json(output) else None
        write_solutions(
            [assignment], Model(period_model.problem, (), model.status), json_output, as_json
        )
    typer.echo(str(solution), err=as_json)
    if period_model.lacks_history:
        print_message(
            f"Note: the days before {period_model.period.dates[0]} are unknown, so no rule "
            "continues from them. Give their sheet as --previous."
        )
    if output:
        print_message(f"The roster is in {output.path}.")
    if model.status is Status.CONTRADICTED:
        warn_if_unverified(model)


def check_rosters(
    model: Model, rosters: Sequence[Roster], previous: Sequence[Period], as_json: bool
) -> int:
    """Print each roster's violations, and return how many violate a hard rule."""
    rejected_count, periods = 0, [roster.period for roster in rosters]
    for roster in rosters:
        if len(rosters) == 1:
            period_model = apply_model(model, roster, previous)
        else:
            period_model = PeriodModel(model, roster, [*previous, *periods])
        result, label = period_model.check(), roster.period.source
        rejected_count += not result.is_accepted
        if as_json:
            print_json(result.to_dict() | {"plan": label})
        else:
            print(f"{escape_control_characters(label)}: {result}")
    return rejected_count


def _apply_fixes(
    period_model: PeriodModel, fixes: list[str] | None
) -> tuple[list[list[Value | None]], list[Cell]]:
    """Return the period's values with `fixes`, and the cells that those name."""
    period, vocabulary = period_model.period, period_model.problem.vocabulary
    array, values, cells = require_roster_array(vocabulary), list(map(list, period.values)), []
    for variable, code in parse_fixes(fixes, vocabulary).items():
        row, column = vocabulary.get_axis_indexes(variable)
        if (date := array.axes[1].dates[column]) not in period.dates:
            raise InputError(f"--fix: {period.source} has no cell for {date}.")
        values[row][period.dates.index(date)] = vocabulary.decode_value(array, code)
        cells.append(Cell(period.employees[row], date))
    return values, cells


def _is_json(output: OutputFile) -> bool:
    with error_context(output.path):
        return get_file_format(output.path) == "json"
