"""Validate the tables of a problem file, and build its vocabulary and relations."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from acquest.errors import InputError, error_context, format_suggestion, quote_value
from acquest.problem.expressions import Expr, Var, substitute_variables, walk_expression
from acquest.problem.intervals import compute_interval
from acquest.problem.parsing import build_constant, parse_relation
from acquest.problem.printing import PLACEHOLDERS
from acquest.problem.relations import BiasRelation
from acquest.problem.values import (
    MAX_ABSOLUTE_INTEGER,
    Value,
    get_value_key,
    is_number,
    sort_values,
    to_python_value,
)
from acquest.problem.variables import Array, Axis, Vocabulary

MAX_VARIABLE_COUNT = 100_000
MAX_VALUE_COUNT = 100_000
MAX_AXIS_COUNT = 8
MAX_RELATION_COUNT = 5_000
MAX_ABSOLUTE_VALUE = 10**9


def require_mapping(value: Any, allowed_keys: Iterable[str] | None = None) -> Mapping[str, Any]:
    """Return `value` if it is a mapping whose keys are strings, all in `allowed_keys` if given."""
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise InputError(f"{quote_value(value)} is not a table. Write it like {{ name = ... }}.")
    if allowed_keys is not None:
        keys = list(allowed_keys)
        for key in value:
            if key not in keys:
                raise InputError(
                    f"{quote_value(key)} is not known here. {format_suggestion(key, keys)}"
                )
    return value


def require_list(value: Any) -> Sequence[Any]:
    if not isinstance(value, list | tuple | range):
        raise InputError(f"{quote_value(value)} is not a list. Put it in square brackets.")
    return value


def read_vocabulary(tables: Any, max_variable_count: int = MAX_VARIABLE_COUNT) -> Vocabulary:
    with error_context("variables"):
        if not require_mapping(tables):
            raise InputError("there are none. Add a table like [variables.grid] with `values`.")
    declarations: dict[str, tuple[tuple[Axis, ...], list[Value]]] = {}
    variable_count = 0
    for name, spec in tables.items():
        with error_context(f"variables.{name}"):
            axes, _ = declarations[name] = _read_declaration(name, spec)
            variable_count += math.prod(axis.size for axis in axes)
            if variable_count > max_variable_count:
                raise InputError(
                    f"{variable_count:,} variables are over the limit of {max_variable_count:,}. "
                    "Learn a smaller instance, and transfer its rules with --from."
                )
    coded_values = sort_values(
        value for _, values in declarations.values() if _is_coded(values) for value in values
    )
    codes = {get_value_key(value): code for code, value in enumerate(coded_values)}
    arrays, start_index = [], 0
    for name, (axes, values) in declarations.items():
        with error_context(f"variables.{name}"):
            array = Array(name, axes, (), start_index)
            arrays.append(_attach_values(array, tables[name], values, codes))
            start_index += array.size
    return Vocabulary(arrays, coded_values)


def _read_declaration(name: str, spec: Any) -> tuple[tuple[Axis, ...], list[Value]]:
    if not name.strip() or not name.isprintable():
        raise InputError("the name is empty, or has a control character. Use printable text.")
    keys = ("axes", "values", "ordered", "blank", "fixed_values")
    if isinstance(spec, Mapping) and "values" not in spec:
        for key, nested in spec.items():
            if key not in keys and isinstance(nested, Mapping):
                raise InputError(f'a name with a dot needs quotes: [variables."{name}.{key}"].')
    spec = require_mapping(spec, keys)
    with error_context("axes"):
        axes = tuple(_read_axis(*entry) for entry in require_mapping(spec.get("axes", {})).items())
        if len(axes) > MAX_AXIS_COUNT:
            raise InputError(f"{len(axes)} axes are over the limit of {MAX_AXIS_COUNT}.")
    if "values" not in spec:
        raise InputError('`values` is missing. Add values = "1..9", or a list.')
    with error_context("values"):
        return axes, _read_values(spec["values"])


def _is_coded(values: Sequence[Value]) -> bool:
    return not all(type(value) is int and abs(value) <= MAX_ABSOLUTE_VALUE for value in values)


def _attach_values(
    array: Array, spec: Mapping[str, Any], values: list[Any], codes: Mapping[Hashable, int]
) -> Array:
    """Return `array` with the declared `values`. `codes` has the problem's codes by value key."""
    is_categorical, is_numeric = _is_coded(values), all(map(is_number, values))
    has_only_strings = all(isinstance(value, str) for value in values)
    is_ordered = spec.get("ordered", is_numeric)
    if not isinstance(is_ordered, bool):
        raise InputError("`ordered` must be true or false, without quotes.")
    if is_ordered and not (is_numeric or has_only_strings):
        raise InputError("`ordered` needs only numbers or only names as `values`. Remove it.")
    integers = [codes[get_value_key(value)] for value in values] if is_categorical else values
    if is_ordered and has_only_strings and integers != sorted(integers):
        raise InputError("an earlier array lists these names in another order. Use one order.")
    is_typed = is_categorical and not has_only_strings
    array = replace(
        array,
        values=tuple(sorted(integers)),
        is_categorical=is_categorical,
        is_ordered=is_ordered,
        typed_values=tuple(v for _, v in sorted(zip(integers, values))) if is_typed else (),
    )
    if "blank" not in spec and "fixed_values" not in spec:
        return array
    return _attach_special_values(array, spec, values, integers)


def _attach_special_values(
    array: Array, spec: Mapping[str, Any], values: list[Value], integers: list[int]
) -> Array:
    """Read `blank` and `fixed_values`. `integers` has the code of each of the declared `values`."""
    codes = dict(zip(map(get_value_key, values), integers))

    def encode_value(value: Any) -> int:
        if (key := get_value_key(value)) not in codes:
            hint = format_suggestion(value, map(str, values))
            raise InputError(f"{quote_value(value)} is not one of `values`. {hint}")
        return codes[key]

    with error_context("blank"):
        blank_value = encode_value(spec["blank"]) if "blank" in spec else None
    with error_context("fixed_values"):
        fixed_values = frozenset(map(encode_value, require_list(spec.get("fixed_values", []))))
        if blank_value in fixed_values:
            raise InputError("it lists the `blank` value, which must be free to choose. Remove it.")
        if fixed_values == array.value_set:
            raise InputError("it lists every value, which leaves none to choose. Remove some.")
    return replace(array, blank_value=blank_value, fixed_values=fixed_values)


def _read_axis(name: str, spec: Any) -> Axis:
    with error_context(name):
        if type(spec) is int and spec > MAX_ABSOLUTE_VALUE:
            raise InputError(f"its size is over the limit of {MAX_VARIABLE_COUNT:,} variables.")
        if type(spec) is int and spec > 0:
            return Axis(name, spec)
        if isinstance(spec, list | tuple) and spec:
            return Axis(name, len(spec), tuple(_require_distinct([str(label) for label in spec])))
        raise InputError(f"{quote_value(spec)} is not an axis. Give a size from 1, or list labels.")


def _read_values(spec: Any) -> list[Value]:
    spec = spec.tolist() if isinstance(spec, np.ndarray) else spec
    declared: Sequence[Any] = spec if isinstance(spec, list | tuple | range) else ()
    if isinstance(spec, str) and (
        endpoints := re.fullmatch(r"(-?\d{1,20}) *\.\. *(-?\d{1,20})", spec)
    ):
        declared = range(int(endpoints[1]), int(endpoints[2]) + 1)
    if not declared:
        raise InputError(f'{quote_value(spec)} holds no values. Write "1..9", or a list.')
    if declared[MAX_VALUE_COUNT:]:
        raise InputError(f"the values are over the limit of {MAX_VALUE_COUNT:,}. List fewer.")
    values = list(map(to_python_value, declared))
    for value in values:
        if type(value) is int and abs(value) > MAX_ABSOLUTE_INTEGER:
            raise InputError("an integer is over the limit of 2**64. Use larger units.")
        is_scalar = value is None or is_number(value) or isinstance(value, str | bool)
        if not is_scalar or value != value:
            raise InputError(
                f"{quote_value(value)} cannot be a value. Use integers, floats other than NaN, "
                "names in quotes, Booleans and None."
            )
    return _require_distinct(values)


def _require_distinct(values: list[Any]) -> list[Any]:
    keys = list(map(get_value_key, values))
    key, occurrence_count = Counter(keys).most_common(1)[0]
    if occurrence_count > 1:
        raise InputError(f"{quote_value(values[keys.index(key)])} is listed twice. Remove one.")
    return values


def read_relations(specs: Any, vocabulary: Vocabulary) -> tuple[BiasRelation, ...]:
    with error_context("relations"):
        specs = require_list(specs)
    relations: list[BiasRelation] = []
    for index, spec in enumerate(specs):
        with error_context(f"relations[{index}]"):
            relations += _read_relation(spec, vocabulary, MAX_RELATION_COUNT - len(relations))
    return tuple(relations)


def _read_relation(
    spec: Any, vocabulary: Vocabulary, remaining_capacity: int
) -> list[BiasRelation]:
    constants: dict[str, Any] = (
        {"form": spec} if isinstance(spec, str) else dict(require_mapping(spec))
    )
    if "form" not in constants:
        raise InputError('`form` is missing. Write it like { form = "x + k <= y", k = "1..5" }.')
    text = constants.pop("form")
    for name in constants:
        with error_context(name):
            if name in PLACEHOLDERS:
                raise InputError("x, y, z and w stand for variables. Call the constant k.")
            constants[name] = [build_constant(v, vocabulary) for v in _read_values(constants[name])]
    if math.prod(map(len, constants.values())) > remaining_capacity:
        raise InputError(f"over {MAX_RELATION_COUNT:,} relations in all. Use fewer constants.")
    symbols = {name: Var(p) for p, name in enumerate([*PLACEHOLDERS, *constants])}
    template = parse_relation(text, vocabulary, symbols)
    symbol_indexes = {
        node.variable_index for node in walk_expression(template) if isinstance(node, Var)
    }
    placeholder_indexes = sorted(
        symbol_index for symbol_index in symbol_indexes if symbol_index < len(PLACEHOLDERS)
    )
    if not placeholder_indexes:
        raise InputError(f"{quote_value(text)} has no variable. Use x, y, z or w.")
    endpoints = [array.values[end] for array in vocabulary.arrays.values() for end in (0, -1)]
    relations = []
    for values in itertools.product(*constants.values()):
        substitution: dict[int, Expr] = dict(enumerate(values, len(PLACEHOLDERS)))
        substitution |= {
            symbol_index: Var(index) for index, symbol_index in enumerate(placeholder_indexes)
        }
        relations.append(
            BiasRelation(
                substitute_variables(template, substitution.__getitem__), len(placeholder_indexes)
            )
        )
        compute_interval(
            relations[-1].expression, [(min(endpoints), max(endpoints))] * len(placeholder_indexes)
        )
    return relations
