"""Validate the arguments of the Python API, before any query or file access."""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

from acquest.errors import InputError, format_suggestion, quote_value
from acquest.methods.settings import Settings
from acquest.problem.problem import Problem

_OPTIONAL_COUNT = (Integral | None, "an integer, or None")
_SETTING_TYPES: dict[str, tuple[Any, str]] = {
    "seed": (Integral, "an integer"),
    "max_questions": _OPTIONAL_COUNT,
    "max_size": _OPTIONAL_COUNT,
    "audit_queries": _OPTIONAL_COUNT,
    "error_rate": (Real, "a number"),
}

MAX_UNDECLARED_VARIABLE_COUNT = 20_000  # The hypotheses take about 0.1 MB for each variable.


def build_settings(problem: Problem, options: Mapping[str, Any]) -> Settings:
    if not isinstance(problem, Problem):
        raise InputError("the first argument is not a problem. Wrap variables in Problem(...).")
    names = [field.name for field in fields(Settings)]
    for name, value in options.items():
        if name not in names:
            raise InputError(
                f"{quote_value(name)} is not a setting. {format_suggestion(name, names)}"
            )
        expected_type, description = _SETTING_TYPES.get(name, (object, ""))
        if not isinstance(value, expected_type):
            raise InputError(f"{name} is {value!r}. Give {description}.")
    return Settings(**options)


def check_variable_count(problem: Problem) -> None:
    """Refuse too large a problem without `relations`. With them, the bias has its own limits."""
    if problem.relations is None and problem.vocabulary.size > MAX_UNDECLARED_VARIABLE_COUNT:
        raise InputError(
            f"{problem.vocabulary.size:,} variables are over the limit of "
            f"{MAX_UNDECLARED_VARIABLE_COUNT:,} for an interview. Learn a smaller instance, such "
            "as a shorter period, and transfer its rules with --from."
        )
