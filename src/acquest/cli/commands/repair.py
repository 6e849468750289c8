from pathlib import Path
from typing import Annotated

import typer

from acquest.cli import model_options
from acquest.cli.model_options import (
    AsJson,
    Fix,
    Layout,
    ModelFile,
    Previous,
    SolutionsOut,
    TimeLimit,
)
from acquest.cli.outputs import Force, check_solutions_output
from acquest.errors import error_context
from acquest.model.deadline import DEFAULT_TIME_LIMIT
lazy from acquest.cli import roster_commands
lazy from acquest.cli.table_input import read_input_rosters
lazy from acquest.model.text import escape_control_characters
lazy from acquest.problem.layout import parse_iso_date

app = typer.Typer()


@app.command()
def repair(
    context: typer.Context,
    model_file: ModelFile,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Plans to repair.")],
    previous: Previous = None,
    given: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A roster sheet whose filled cells are pinned."),
    ] = None,
    fix: Fix = None,
    first_date: Annotated[
        str | None, typer.Option("--from", metavar="YYYY-MM-DD", help="Pin the days before it.")
    ] = None,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    out: SolutionsOut = None,
    layout: Layout = None,
    as_json: AsJson = False,
    force: Force = False,
) -> None:
    """Make each plan acceptable by changing as few cells as possible."""
    output = check_solutions_output(context)
    model = model_options.load_model(model_file)
    if rosters := read_input_rosters([file], model.problem):
        period_model = roster_commands.apply_model(
            model,
            roster_commands.select_latest(rosters),
            roster_commands.read_previous(previous, model),
            output,
        )
        paths = [given] if given else []
        pinned = read_input_rosters(paths, model.problem, is_unfilled=True, is_required=True)
        with error_context("--from"):
            start_date = parse_iso_date(first_date) if first_date else None
        solution = roster_commands.repair_roster(
            period_model,
            roster_commands.select_latest(pinned) if pinned else None,
            fix,
            start_date,
            time_limit,
        )
        roster_commands.write_roster(solution, period_model, model, output, as_json)
        return
    options = {"--previous": previous, "--given": given, "--fix": fix, "--from": first_date}
    model_options.reject_options(options, "is for one dated roster.")
    repaired = []
    for label, assignment in model_options.read_assignments([file], model):
        result = model.repair(assignment, time_limit=time_limit)
        if result is None:
            model_options.report_infeasible(model, None, time_limit)
        typer.echo(f"{escape_control_characters(label)}: {result}", err=as_json)
        repaired.append(result.example)
    model_options.write_solutions(repaired, model, output, as_json, layout)
    model_options.warn_if_unverified(model)
