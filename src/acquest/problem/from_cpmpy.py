"""Convert CPMpy variables and expressions to the data of a problem file."""

import keyword
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import cpmpy as cp
import numpy as np
from cpmpy.expressions.core import Expression
from cpmpy.expressions.variables import NegBoolView, _IntVarImpl
from cpmpy.transformations.get_variables import get_variables

from acquest.errors import InputError, error_context, quote_value
from acquest.problem.cpmpy_expressions import Converter
from acquest.problem.declarations import read_vocabulary, require_mapping
from acquest.problem.printing import PLACEHOLDERS
from acquest.problem.variables import Vocabulary

_AXIS_NAMES = {1: ("position",), 2: ("row", "column"), 3: ("layer", "row", "column")}
_INDEXED = re.compile(r"(.+)\[(\d+(?:,\d+)*)\]")
_UNNAMED = re.compile(r"[IB]V\d+")


def convert_problem(
    arguments: Sequence[Any], relations: Any, known: Any, axes: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Any]]:
    """Return the problem data, and the CPMpy variable for each variable index."""
    arrays = _collect_named_arrays(arguments)
    with error_context("axes"):
        require_mapping(axes, arrays)
    tables = {
        name: _build_declaration(name, array, axes.get(name)) for name, array in arrays.items()
    }
    vocabulary = read_vocabulary(tables)
    variables = [variable for array in arrays.values() for variable in array.flat]
    data: dict[str, Any] = {
        "variables": tables,
        "known": _build_bound_constraints(variables, vocabulary),
    }
    references = list(map(vocabulary.format_reference, range(vocabulary.size)))
    converter = Converter(variables, references, vocabulary.get_bounds(range(vocabulary.size)))
    for index, constraint in enumerate(_flatten_nested(known)):
        with error_context(f"known[{index}]"):
            is_text = isinstance(constraint, str)
            data["known"] += [constraint] if is_text else converter.format_conjuncts(constraint)
    if relations is not None:
        data["relations"] = []
        for index, relation in enumerate(_flatten_nested(relations)):
            with error_context(f"relations[{index}]"):
                data["relations"].append(_convert_relation(relation, vocabulary))
    return data, variables


def _flatten_nested(nested: Any) -> Iterator[Any]:
    if isinstance(nested, cp.Model):
        nested = nested.constraints
    if isinstance(nested, np.ndarray):
        nested = nested.tolist()
    if isinstance(nested, Iterable) and not isinstance(nested, str | Mapping):
        for item in nested:
            yield from _flatten_nested(item)
    else:
        yield nested


def _collect_named_arrays(arguments: Sequence[Any]) -> dict[str, Any]:
    """Return an object array by name. An array keeps its own name if expressions can use it."""
    found = [entry for argument in arguments for entry in _find_arrays(argument)]
    if not found:
        raise InputError("there are no variables. Give CPMpy variables, like Problem(grid).")
    _reject_duplicate_names([variable.name for _, array in found for variable in array.flat])
    _reject_duplicate_names([name for name, _ in found if name])
    used_names = {name for name, _ in found}
    unused_names = (
        name for n in range(1, 10**9) if (name := f"x{n}" if n > 1 else "x") not in used_names
    )
    return {name or next(unused_names): array for name, array in found}


def _reject_duplicate_names(names: list[str]) -> None:
    for name, occurrence_count in Counter(names).most_common(1):
        if occurrence_count > 1:
            raise InputError(
                f"{quote_value(name)} names {occurrence_count} variables, or is given "
                f"{occurrence_count} times. CPMpy takes "
                'equal names for one variable: give each its own, or name arrays like {"a": a}.'
            )


def _find_arrays(argument: Any) -> list[tuple[str | None, Any]]:
    if isinstance(argument, Mapping):
        return [(str(name), _build_object_array(part)) for name, part in argument.items()]
    if isinstance(argument, Iterator):
        argument = list(argument)
    variables = _require_variables(argument)
    variables_by_name: dict[str | None, list[Any]] = defaultdict(list)
    for variable in variables:
        variables_by_name[_get_array_name(variable.name)].append(variable)
    if len(variables_by_name) == 1 and _get_shape(argument) is not None:
        [name] = variables_by_name
        rebuilt_array = _rebuild_array(variables)
        return [(name, _build_object_array(argument) if rebuilt_array is None else rebuilt_array)]
    if None in variables_by_name and isinstance(argument, list | tuple):
        return [entry for part in argument for entry in _find_arrays(part)]
    arrays = []
    for name, members in variables_by_name.items():
        rebuilt_array = _rebuild_array(members)
        arrays.append(
            (name, _build_object_array(members) if rebuilt_array is None else rebuilt_array)
        )
    return arrays


def _require_variables(nested: Any) -> list[Any]:
    variables = list(_flatten_nested(nested))
    for variable in variables:
        if not isinstance(variable, _IntVarImpl) or isinstance(variable, NegBoolView):
            raise InputError(
                f"{quote_value(variable)} is not a CPMpy variable. Make some with cp.intvar or "
                "cp.boolvar, or read a problem file with Problem.load."
            )
    return variables


def _get_array_name(name: str) -> str | None:
    """Return a valid array name, `grid` for `grid[0,1]`, or None if CPMpy generated `name`."""
    if _UNNAMED.fullmatch(name):
        return None
    indexed = _INDEXED.fullmatch(name)
    stem = re.sub(r"\W", "_", indexed[1] if indexed else name)
    return stem if stem.isidentifier() and not keyword.iskeyword(stem) else f"_{stem}"


def _rebuild_array(variables: list[Any]) -> Any:
    """Rebuild the array from the indexes in the names of `variables`, or None if incomplete."""
    matches = [_INDEXED.fullmatch(variable.name) for variable in variables]
    indexes = [tuple(map(int, match[2].split(","))) if match else () for match in matches]
    if len(set(map(len, indexes))) > 1 or len(set(indexes)) < len(indexes):
        return None
    shape = [max(axis_indexes) + 1 for axis_indexes in zip(*indexes)]
    if math.prod(shape) != len(variables):
        return None
    array = np.empty(shape, dtype=object)
    for index, variable in zip(indexes, variables):
        array[index] = variable
    return array


def _get_shape(nested: Any) -> tuple[int, ...] | None:
    """Return the shape of `nested`, or None if it is ragged."""
    if not isinstance(nested, list | tuple):
        return nested.shape if isinstance(nested, np.ndarray) else ()
    inner, *others = set(map(_get_shape, nested)) or {None}
    return None if others or inner is None else (len(nested), *inner)


def _build_object_array(nested: Any) -> Any:
    variables = _require_variables(nested)
    if not variables or (shape := _get_shape(nested)) is None:
        raise InputError("an array is empty, or its rows differ in length. Give each separately.")
    return np.fromiter(variables, dtype=object).reshape(shape)


def _build_declaration(name: str, array: Any, axes: Any) -> dict[str, Any]:
    low, high = min(v.lb for v in array.flat), max(v.ub for v in array.flat)
    declaration: dict[str, Any] = {"values": f"{int(low)}..{int(high)}"}
    if axes is None:
        names = _AXIS_NAMES.get(array.ndim) or [f"axis{n + 1}" for n in range(array.ndim)]
        axes = dict(zip(names, array.shape))
    with error_context(f"axes.{name}"):
        sizes = tuple(
            len(a) if isinstance(a, Sequence) else a for a in require_mapping(axes).values()
        )
        if sizes != array.shape:
            raise InputError(f"these have the sizes {sizes}, but the array's are {array.shape}.")
    return declaration | {"axes": axes} if axes else declaration


def _build_bound_constraints(variables: list[Any], vocabulary: Vocabulary) -> list[str]:
    """Return a known constraint for each CPMpy bound that is tighter than its array's domain."""
    texts = []
    for index, (low, high) in enumerate(vocabulary.get_bounds(range(vocabulary.size))):
        variable = variables[index]
        if variable.lb > low:
            texts.append(f"{vocabulary.format_reference(index)} >= {int(variable.lb)}")
        if variable.ub < high:
            texts.append(f"{vocabulary.format_reference(index)} <= {int(variable.ub)}")
    return texts


def _convert_relation(relation: Any, vocabulary: Vocabulary) -> Any:
    """Convert a CPMpy `relation` to text. Its variables are placeholders, without bounds."""
    if not isinstance(relation, Expression):
        return relation
    placeholders = get_variables(relation)
    if len(placeholders) > len(PLACEHOLDERS):
        raise InputError(
            f"{quote_value(relation)} has over {len(PLACEHOLDERS)} variables. Split it."
        )
    endpoints = [array.values[end] for array in vocabulary.arrays.values() for end in (0, -1)]
    bounds = [(min(endpoints), max(endpoints))] * len(placeholders)
    return Converter(placeholders, PLACEHOLDERS, bounds).format_condition(relation)
