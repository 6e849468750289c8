"""The command line. Commands import what they need when they run, so `--help` stays quick."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from acquest.cli import commands
from acquest.cli.progress import discard_stream, print_message
from acquest.errors import AcquestError, InputError

BROKEN_PIPE_EXIT_CODE = 141  # What a shell reports for a program that SIGPIPE has ended.


class _CommandGroup(TyperGroup):
    """Maps output errors to exit codes other than 1, which means rejected or infeasible."""

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                _flush_results()
        except OSError as error:
            if isinstance(error, AcquestError):
                raise
            if isinstance(error, BrokenPipeError):
                raise typer.Exit(BROKEN_PIPE_EXIT_CODE) from None
            raise AcquestError(f"The command stopped: {error}.") from None


def _flush_results() -> None:
    try:
        print(end="", flush=True)
    except OSError:
        discard_stream(sys.stdout)
        raise


def build_app(command: str | None = None) -> typer.Typer:
    """If `command` names one, leave out the others: Typer validates every option of each."""
    app = typer.Typer(
        cls=_CommandGroup,
        help="Learn a constraint model from yes/no answers and past plans.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [command] if command in names else names:
        app.add_typer(import_module(f"{commands.__name__}.{name}").app)
    return app


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The matrices are too small for threads.
    # Imports allocate many objects and no garbage. Scanning them took a fifth of a short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        build_app(*sys.argv[1:2])()
    except AcquestError as error:
        print_message(str(error))
        sys.exit(2 if isinstance(error, InputError) else 3)
