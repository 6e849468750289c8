"""A problem: its variables, its constraint language and its known constraints."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from acquest.errors import InputError, error_context, read_json, read_text
from acquest.problem.attributes import attach_attributes
from acquest.problem.declarations import (
    MAX_VARIABLE_COUNT,
    read_relations,
    read_vocabulary,
    require_list,
    require_mapping,
)
from acquest.problem.expressions import Constraint
from acquest.problem.layout import TableLayout
from acquest.problem.parsing import MAX_FILE_SIZE, parse_constraint
from acquest.problem.relations import BiasRelation
from acquest.problem.values import to_python_value
from acquest.problem.variables import Vocabulary
lazy from acquest.problem.from_cpmpy import convert_problem


class Problem:
    """What is to be learned. Make one from CPMpy variables, with `load`, or with `from_data`."""

    title: str
    vocabulary: Vocabulary
    relations: tuple[BiasRelation, ...] | None  # None: default relations for the domains.
    known: tuple[Constraint, ...]
    layout: TableLayout
    data: dict[str, Any]  # The problem as plain data, laid out like its file.
    solver_variables: list[Any] | None = None  # The user's CPMpy variables, by index.

    def __init__(
        self,
        *variables: Any,
        relations: Any = None,
        known: Any = (),
        axes: Mapping[str, Any] | None = None,
        facts: Mapping[str, Any] | None = None,
        title: str = "",
    ) -> None:
        """From CPMpy variables: arrays, single ones, lists, or a dictionary that names them.

        `relations` and `known` take what a problem file does, and CPMpy expressions too. `axes`
        names the axes of arrays, like {"roster": {"day": ["Mon", "Tue"], "seat": 2}}.
        """
        data, self.solver_variables = convert_problem(variables, relations, known, axes or {})
        self._read_data({"title": title, **data, "facts": facts or {}})

    @classmethod
    def load(cls, path: str | Path) -> Problem:
        """Read a problem file: JSON if its name ends in `.json`, and otherwise TOML."""
        with error_context(path):
            file = Path(path)
            is_json = file.suffix.lower() == ".json"
            return cls.from_data(read_json(file, MAX_FILE_SIZE) if is_json else read_toml(file))

    @classmethod
    def from_data(
        cls, data: Mapping[str, Any], *, max_variable_count: int = MAX_VARIABLE_COUNT
    ) -> Problem:
        """From a dictionary laid out like a problem file."""
        problem = cls.__new__(cls)
        problem._read_data(data, max_variable_count)
        return problem

    def _read_data(
        self, data: Mapping[str, Any], max_variable_count: int = MAX_VARIABLE_COUNT
    ) -> None:
        data = require_mapping(
            data, ("title", "relations", "known", "variables", "facts", "layout")
        )
        self.title = data.get("title", "")
        if not isinstance(self.title, str):
            raise InputError("title: put it in quotes.")
        self.vocabulary = read_vocabulary(data.get("variables", {}), max_variable_count)
        attach_attributes(data.get("facts", {}), self.vocabulary)
        with error_context("layout"):
            self.layout = TableLayout.from_data(data.get("layout", {}))
        self.relations = None
        if data.get("relations") is not None:
            self.relations = read_relations(data["relations"], self.vocabulary)
        with error_context("known"):
            texts = require_list(data.get("known", []))
        known = []
        for index, text in enumerate(texts):
            with error_context(f"known[{index}]"):
                known.append(parse_constraint(text, self.vocabulary))
        self.known = tuple(known)
        self.data = _convert_to_json(data)
        for spec in self.data["variables"].values():
            if "axes" in spec:
                spec["axes"] = _convert_to_json(spec["axes"], has_labels=True)
        if "facts" in self.data:
            self.data["facts"] = _convert_to_json(self.data["facts"], has_labels=True)

    @property
    def arities(self) -> list[int]:
        """The arities of the constraint language, ascending."""
        sizes = {1, 2} if self.relations is None else {r.arity for r in self.relations}
        return sorted(size for size in sizes if size <= self.vocabulary.size)


def read_toml(path: Path) -> dict[str, Any]:
    """Read a TOML file. Call it inside `error_context(path)`."""
    text = read_text(path, MAX_FILE_SIZE)
    try:
        data = tomllib.loads(text)
        repr(data)  # Raises ValueError on a hexadecimal integer too long to format in a message.
        return data
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"this is not valid TOML: {error}.") from None
    except ValueError:
        raise InputError("a number has thousands of digits. Use a smaller one.") from None
    except RecursionError:
        raise InputError("lists or tables nest too deeply. Flatten them.") from None


def _convert_to_json(value: Any, *, has_labels: bool = False) -> Any:
    """Return a JSON-compatible copy of `value`. Dates, and floats that are labels, become text."""
    if isinstance(value, Mapping):
        return {str(key): _convert_to_json(v, has_labels=has_labels) for key, v in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_convert_to_json(item, has_labels=has_labels) for item in value]
    value = to_python_value(value)
    is_kept = isinstance(value, int | str) or (isinstance(value, float) and not has_labels)
    return value if value is None or is_kept else str(value)
