"""A problem made from a dictionary of domains, whose values may be any Python objects."""

import re
from collections.abc import Hashable, Iterable, Mapping, Set
from enum import Enum
from types import NoneType
from typing import Any

from acquest.errors import InputError, error_context, quote_value
from acquest.problem.examples import Example
from acquest.problem.problem import Problem
from acquest.problem.values import Value, get_value_key, to_python_value

_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class ParameterSpace:
    """One variable for each key of `domains`. `declarations` are other keys of a problem file.

    An object that a problem cannot hold, such as a class or a tuple, is represented by a label.
    """

    def __init__(self, domains: Mapping[str, Iterable[Any]], **declarations: Any) -> None:
        if not isinstance(domains, Mapping) or not (
            domains and all(isinstance(n, str) for n in domains)
        ):
            raise InputError("domains: give a dictionary from parameter names to lists of values.")
        self._objects: dict[str, dict[Hashable, tuple[Value, Any]]] = {}  # By name and value key.
        variables: dict[str, Any] = {}
        for name, domain in domains.items():
            with error_context(f"domains[{name!r}]"):
                objects = self._objects[name] = {} if type(domain) is range else _label_all(domain)
            values = domain if type(domain) is range else [value for value, _ in objects.values()]
            variables[name] = {"values": values}
        self.problem = Problem.from_data({"variables": variables, **declarations})

    def decode_arguments(self, assignment: Example) -> dict[str, Any]:
        """Return the user's own objects for a complete `assignment`, by parameter name."""
        return {
            name: self._objects[name][get_value_key(value)][1] if self._objects[name] else value
            for name, value in assignment.plan(self.problem.vocabulary).items()
        }

    def encode_arguments(self, arguments: Any) -> Any:
        """Return `arguments` with each of the user's objects replaced by its value in `problem`."""
        if not isinstance(arguments, Mapping) or isinstance(arguments, Example):
            return arguments
        encoded = {}
        for name, argument in arguments.items():
            pairs = self._objects.get(name, {}).values()
            identical = (value for value, own in pairs if own is argument)
            encoded[name] = next(identical, _convert_object(argument))
        return encoded


def _label_all(domain: Any) -> dict[Hashable, tuple[Value, Any]]:
    """Return each object of `domain` with a distinct value, by the key of that value."""
    if isinstance(domain, str | bytes | Mapping) or not isinstance(domain, Iterable):
        raise InputError(f"{quote_value(repr(domain))} is not a list of values. Put it in a list.")
    objects: dict[Hashable, tuple[Value, Any]] = {}
    for item in sorted(domain, key=repr) if isinstance(domain, Set) else domain:
        value = label = _convert_object(item)
        duplicate_count = 1
        while get_value_key(value) in objects and objects[get_value_key(value)][1] is not item:
            if type(item) is type(label) is type(objects[get_value_key(value)][1]):
                break  # The same plain value again.
            duplicate_count += 1
            value = f"{label} #{duplicate_count}"
        objects[get_value_key(value)] = value, item
    return objects


def _convert_object(item: Any) -> Value:
    """Return `item` if a problem can hold it, and otherwise a label that is stable across runs."""
    if isinstance(item, Enum):
        return item.name
    value = to_python_value(item)
    if type(value) in (int, float, str, bool, NoneType) and value == value:
        return value
    return str(getattr(value, "__name__", "")) or _MEMORY_ADDRESS.sub("", repr(value))
