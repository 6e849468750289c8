"""Options, input and output shared by the commands that use a model."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from acquest.cli.progress import print_message
from acquest.errors import InputError, error_context, quote_value
from acquest.model.deadline import OutOfTime
lazy from acquest.cli.table_input import read_input_assignments
lazy from acquest.facade import Model
lazy from acquest.io.output_file import OutputFile
lazy from acquest.io.terminal_table import format_assignment_table
lazy from acquest.model.report import format_status
lazy from acquest.problem.examples import Example
lazy from acquest.problem.parsing import parse_variables
lazy from acquest.problem.sheets import write_plans
lazy from acquest.problem.variables import Vocabulary

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
Given = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="One plan or roster sheet, whose filled cells are kept."),
]
Previous = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="The roster before, if the model was not learned from it."),
]
Fix = Annotated[
    list[str] | None, typer.Option(metavar="CELL=VALUE", help="Keep a cell. May be repeated.")
]
TimeLimit = Annotated[float, typer.Option(metavar="SECONDS", help="Stop the search after this.")]
SolutionsOut = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Write .jsonl, .json, .csv or .xlsx.")
]
Layout = Annotated[str | None, typer.Option(metavar="NAME", help="Of a sheet: grid, long or rows.")]
ModelOut = Annotated[Path, typer.Option("--out", metavar="FILE", help="Where to save the model.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


def load_model(path: Path) -> Model:
    return Model.load(path)


def read_assignments(
    paths: Sequence[Path], model: Model, *, is_unfilled: bool = False
) -> list[tuple[str, Example]]:
    return read_input_assignments(paths, model.problem, is_unfilled=is_unfilled)


def read_given_values(path: Path | None, fixes: list[str] | None, model: Model) -> Example:
    values: dict[int, int] = {}
    if path:
        assignments = read_assignments([path], model, is_unfilled=True)
        if len(assignments) > 1:
            raise InputError(f"{path}: it holds {len(assignments):,} plans. Give a file with one.")
        values.update(assignments[0][1])
    return Example.of(values | parse_fixes(fixes, model.problem.vocabulary))


def parse_fixes(fixes: list[str] | None, vocabulary: Vocabulary) -> dict[int, int]:
    fixed: dict[int, int] = {}
    for text in fixes or ():
        with error_context("--fix"):
            variable, value = _parse_fixed_value(text, vocabulary)
            if fixed.setdefault(variable, value) != value:
                raise InputError(
                    f"{quote_value(text)} fixes a cell that has another value. Keep one."
                )
    return fixed


def _parse_fixed_value(text: str, vocabulary: Vocabulary) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*([^=\[(]+?|.*?[\])])\s*==?\s*(.*?)\s*", text, re.DOTALL)):
        assignment = f"{vocabulary.format_reference(0)}=VALUE"
        raise InputError(f"{quote_value(text)} does not fix a cell. Write it like {assignment}.")
    [variable] = parse_variables((match[1],), vocabulary)
    array, value = vocabulary.get_array(variable), match[2]
    code = vocabulary.parse_value(array, value)
    return variable, vocabulary.encode_value(array, value.strip("'\"")) if code is None else code


def write_solutions(
    solutions: Sequence[Example],
    model: Model,
    output: OutputFile | None,
    as_json: bool,
    layout: str | None = None,
) -> None:
    vocabulary = model.problem.vocabulary
    if output:
        output.write_content(lambda path: write_plans(path, solutions, vocabulary, layout))
    for solution_number, assignment in enumerate(solutions, 1):
        if as_json:
            print_json(assignment.plan(vocabulary))
        elif not output:
            print(
                "\n" * (solution_number > 1) + f"Plan {solution_number}\n" * (len(solutions) > 1),
                end="",
            )
            print(format_assignment_table(assignment, vocabulary))


def reject_options(options: Mapping[str, object], reason: str) -> None:
    """Raise an error for the first of `options`, by name, that has a value."""
    for name, value in options.items():
        if value:
            raise InputError(f"{name} {reason} Leave it out.")


def print_json(data: Any) -> None:
    print(json.dumps(data))


def warn_if_unverified(model: Model) -> None:
    if model.status in ("partial", "contradicted"):
        print_message(f"The model is {model.status}. {format_status(model)}")


def report_infeasible(model: Model, given: Example | None, time_limit: float) -> NoReturn:
    explanation = None  # It stays None if only an undefined objective causes infeasibility.
    with suppress(OutOfTime):
        explanation = model.explain(given, time_limit=time_limit)
    print_message(str(explanation or "No plan exists."))
    raise typer.Exit(1)
