"""`acquest init`: draft a problem file from past plans."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from acquest.cli.progress import print_message
from acquest.errors import InputError
lazy from acquest.io.atomic_write import write_atomically
lazy from acquest.io.tables import ProblemDraft, draft_problem, format_diagnostics, format_problem

app = typer.Typer()


@app.command()
def init(
    files: Annotated[list[Path], typer.Argument(help="Past plans: CSV, Excel, ODS or JSON.")],
    out: Annotated[Path | None, typer.Option(help="A new file for the draft.")] = None,
    layout: Annotated[
        str | None,
        typer.Option(
            help="If the guess is wrong: grid, long or rows; for dated rosters employees-by-dates, "
            "dates-by-employees, shifts-by-dates, dates-by-shifts or records."
        ),
    ] = None,
    blank: Annotated[
        str | None, typer.Option(metavar="VALUE", help="What an empty cell means, such as off.")
    ] = None,
    fixed_values: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Values that are input and never chosen, such as leave."),
    ] = None,
) -> None:
    """Draft a problem file from past plans."""
    if out is not None and out.is_file():
        raise InputError(f"{out}: this file exists. Remove it, or choose another name.")
    draft = draft_problem(
        files,
        layout,
        blank=blank and blank.strip(),
        fixed_values=None if fixed_values is None else _split_values(fixed_values),
    )
    if out is None:
        sys.stdout.buffer.write(format_problem(draft.data).encode())  # TOML is always UTF-8.
    else:
        write_atomically(out, [format_problem(draft.data)])
    if draft.periods:
        print_message(_describe_rosters(draft))
    for message in format_diagnostics(draft.diagnostics):
        print_message(message)
    print_message("The draft has only the values that these plans use. Add any others.")


def _split_values(text: str) -> list[str]:
    return [value.strip() for value in text.split(",") if value.strip()]


def _describe_rosters(draft: ProblemDraft) -> str:
    layout, facts = draft.data["layout"], draft.data.get("facts", {})
    employees, dates = draft.data["variables"]["roster"]["axes"].values()
    first_date = min(period.dates[0] for period in draft.periods)
    lines = [
        f"Periods: {len(draft.periods)}, from {first_date} to {dates[-1]}. The draft has the "
        f"latest: {len(employees)} employees by {len(dates)} dates.",
        f"Layout: {layout['orientation']}, with dates in {layout['dates']} and names from "
        f"{', '.join(layout['names'])}. Correct it under [layout] in the draft.",
    ]
    for subject, tables in (("employees", facts.get("axes")), ("codes", facts.get("values"))):
        for table in (tables or {}).values():
            lines.append(f"Attributes of {subject}: {', '.join(table)}.")
    return "\n".join(lines)
