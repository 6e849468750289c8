"""User-facing exceptions, and helpers that build their messages."""

import difflib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class AcquestError(Exception):
    """A failure whose message is meant for the user, without a traceback."""


class InputError(AcquestError, ValueError):
    """Invalid input. The message names the file, the location and the fix."""


class OracleError(AcquestError):
    """The oracle failed. A failure is never taken as an answer."""


@contextmanager
def error_context(location: object) -> Iterator[None]:
    """Prefix `location` to any `InputError` raised in the block. Nest it: file, then entry."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def format_suggestion(value: object, choices: Iterable[str]) -> str:
    """Return a sentence with the closest match to `value` in `choices`, or the first 12 choices."""
    choice_by_key = {choice.casefold(): choice for choice in choices}
    if matches := difflib.get_close_matches(str(value).casefold(), choice_by_key, n=1):
        return f'Did you mean "{choice_by_key[matches[0]]}"?'
    names = list(choice_by_key.values())
    ellipsis = ", ..." if len(names) > 12 else ""
    return f"Use one of: {', '.join(names[:12])}{ellipsis}."


def quote_value(value: object, max_length: int = 60) -> str:
    """Return `value` in double quotes, truncated to `max_length` characters."""
    text = str(value).replace("\n", "\\n")
    return f'"{text if len(text) <= max_length else text[: max_length - 3] + "..."}"'


def read_text(path: Path, max_byte_count: int) -> str:
    """Read a UTF-8 file of at most `max_byte_count` bytes, inside `error_context(path)`."""
    try:
        if path.stat().st_size > max_byte_count:
            raise InputError(f"the file is over the limit of {max_byte_count // 10**6} MB.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8. Save the file as UTF-8.") from None


def read_json(path: Path, max_byte_count: int) -> Any:
    """Parse a JSON file, as `read_text` reads it."""
    text = read_text(path, max_byte_count)
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(
            f"this is not valid JSON: {error}. Correct it, or give another file."
        ) from None
    except RecursionError:
        raise InputError("lists or objects nest too deeply. Flatten them.") from None
