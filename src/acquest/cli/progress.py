"""Messages, prompts and progress on standard error."""

import os
import re
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, TextIO

lazy from numba.core import event
lazy from rich.console import Console

lazy from acquest.interview.interview import Interview
lazy from acquest.model.text import join_escaped_lines
lazy from acquest.version_space.queries import Answer

_WORD = re.compile(r"[^\W\d]+")
_MAX_MESSAGE_COUNT = 20
_INITIAL_DELAY = 2.0  # Seconds. A shorter run does not import Rich.
_REDRAW_INTERVAL, _LOG_INTERVAL = 0.2, 10.0


def print_message(message: str, end: str = "\n") -> None:
    """Print `message` to standard error, with control characters escaped.

    Write errors are ignored, as Ctrl-C ends `| tee` before the model is saved.
    """
    try:
        print(
            join_escaped_lines(message.expandtabs().split("\n")),
            end=end,
            file=sys.stderr,
            flush=True,
        )
    except OSError:
        discard_stream(sys.stderr)


def prompt_line(message: str) -> str | None:
    """Print `message` and return the next input line, or None at the end of the input."""
    print_message(message, end=" ")
    line = sys.stdin.buffer.readline() if sys.stdin else b""
    return line.decode(sys.stdin.encoding, errors="replace").strip() if line else None


def discard_stream(stream: TextIO) -> None:
    """Redirect a failed `stream` to the null device, or its flush at exit would fail again."""
    with Path(os.devnull).open("wb") as null_device:
        os.dup2(null_device.fileno(), stream.fileno())


class Progress:
    """The oracle's distinct rejection messages, and a status line.

    The line is redrawn on a terminal, and otherwise logged at intervals.
    """

    def __init__(self, interview: Interview) -> None:
        self._interview = interview
        self._next_update_time = 0.0
        self._status: Any = None
        self._stack = ExitStack()
        self._message_templates: set[tuple[str, ...]] = set()
        value_names = " ".join(map(str, interview.problem.vocabulary.value_names))
        self._value_words = set(_WORD.findall(value_names))

    def report_answer(self, answer: Answer) -> None:
        if answer.message:
            self._print_rejection(answer.message)
        self._update_status()

    def _print_rejection(self, message: str) -> None:
        """Print `message` unless an earlier one differs from it only in numbers and values."""
        template = tuple(word for word in _WORD.findall(message) if word not in self._value_words)
        if template in self._message_templates or len(self._message_templates) > _MAX_MESSAGE_COUNT:
            return
        self._message_templates.add(template)
        if len(self._message_templates) > _MAX_MESSAGE_COUNT:
            print_message("Further messages from the oracle are not shown.")
        else:
            lines = textwrap.indent(message, "  ")
            print_message(f"The oracle said no to query {self._interview.asked:,}:\n{lines}")

    def _update_status(self) -> None:
        # The clock starts at the first answer, as the wait for that one may be compilation.
        self._next_update_time = self._next_update_time or time.monotonic() + _INITIAL_DELAY
        if time.monotonic() < self._next_update_time:
            return
        inquiry, line = self._interview.inquiry, f"Answers: {self._interview.asked:,}."
        if inquiry.uses_bias:
            line += f" Cases still open: {len(inquiry.version_space.get_unknown_cases()):,}."
        if sys.stderr.isatty():
            self._render_status(line)
        else:
            print_message(line)
        self._next_update_time = time.monotonic() + (
            _REDRAW_INTERVAL if self._status else _LOG_INTERVAL
        )

    def _render_status(self, line: str) -> None:
        if self._status is None:
            self._status = self._stack.enter_context(Console(stderr=True).status(line))
        self._status.update(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()


@contextmanager
def report_compilation() -> Iterator[None]:
    """Print one message when kernel compilation starts. Cache hits raise no compile event."""

    class Listener(event.Listener):  # type: ignore[misc]
        has_reported = False

        def on_start(self, _: object) -> None:
            if not self.has_reported:
                print_message(
                    "Compiling the inner loops. This can take a minute, on the first run only."
                )
            self.has_reported = True

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
