"""Sets of values, held as the user writes them so that they transfer to other instances."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.problem.examples import UNASSIGNED
from acquest.problem.expressions import Expr, Var, make_call
from acquest.problem.values import get_value_key
from acquest.problem.variables import Array, Value, Vocabulary
from acquest.rules.nodes import Group, SerialisableNode
from acquest.rules.wording import is_table, join_words, quote_padded

type Codes = tuple[int, ...]

_REST_NAMES = frozenset(["off", "rest", "free", "day off", "-"])


@dataclass(frozen=True, eq=False)
class ValueSet(SerialisableNode, kind="values"):
    """`values` or, with `is_complement`, every other value: work is all but a day off."""

    values: tuple[Value, ...]
    is_complement: bool = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ValueSet) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @cached_property
    def _key(self) -> object:
        """It tells `True`, `1` and `1.0` apart."""
        return tuple(map(get_value_key, self.values)), self.is_complement

    @classmethod
    def from_codes(cls, codes: Iterable[int], array: Array, vocabulary: Vocabulary) -> ValueSet:
        return cls(tuple(vocabulary.decode_value(array, code) for code in sorted(codes)))

    def invert_set(self) -> ValueSet:
        return ValueSet(self.values, not self.is_complement)

    def encode_values(self, variable: int, vocabulary: Vocabulary) -> Codes:
        """Return the members' codes in the domain of `variable`, ascending."""
        array = vocabulary.get_array(variable)
        listed = {vocabulary.encode_value(array, value) for value in self.values}
        return tuple(sorted(array.value_set - listed if self.is_complement else listed))

    def format_values(self) -> str:
        listed = join_words(map(quote_padded, self.values), "or")
        if self.is_complement:
            return f"a value other than {listed}"
        return f"the value {listed}" if isinstance(self.values[0], int) else listed


def list_code_sets(values: ValueSet | None, group: Group, vocabulary: Vocabulary) -> list[Codes]:
    """Return the codes of `values` as one set or, for None, each value as a set of its own."""
    if values is None:
        return [(code,) for code in vocabulary.domain(group[0])]
    return [values.encode_values(group[0], vocabulary)]


def find_rest_codes(array: Array, vocabulary: Vocabulary) -> Codes:
    """Return the values that stand for not working, or () if the problem does not show them."""
    codes = set(array.fixed_values)
    attribute_table = vocabulary.value_attributes.get(array.name)
    for attribute in attribute_table.attributes.values() if attribute_table else ():
        if len(attribute) == len(array.values) and all(type(v) is int for v in attribute.values()):
            codes.update(code for code, amount in attribute.items() if amount == 0)
    if array.blank_value is not None:
        codes.add(array.blank_value)
    elif array.is_categorical and codes <= array.fixed_values:
        names = {
            code: str(vocabulary.decode_value(array, code)).casefold() for code in array.values
        }
        codes.update(code for code, name in names.items() if name in _REST_NAMES)
    return tuple(sorted(codes)) if array.fixed_values < codes < array.value_set else ()


def build_membership(variable: int, codes: Codes, vocabulary: Vocabulary) -> Expr:
    """Return the shortest condition that `variable` takes one of `codes`."""
    others = [code for code in vocabulary.domain(variable) if code not in codes]
    if len(codes) == 1:
        return make_call("==", Var(variable), *codes)
    if 0 < len(others) < len(codes):
        return make_call("!=" if len(others) == 1 else "not in", Var(variable), *others)
    return make_call("in", Var(variable), *codes)


def build_exclusion(variable: int, codes: Codes, vocabulary: Vocabulary) -> Expr:
    """Return the shortest condition that `variable` takes none of `codes`."""
    others = tuple(code for code in vocabulary.domain(variable) if code not in codes)
    if len(codes) == 1 or not others:
        return make_call("!=" if len(codes) == 1 else "not in", Var(variable), *codes)
    return build_membership(variable, others, vocabulary)


def build_count(variables: Group, codes: Codes, vocabulary: Vocabulary) -> Expr:
    """Return the number of `variables` that take one of `codes`."""
    if len(codes) == 1:
        return make_call("count", *map(Var, variables), *codes)
    return make_call(
        "sum", *(build_membership(variable, codes, vocabulary) for variable in variables)
    )


def match_values(group_values: IntArray, code_sets: list[Codes]) -> tuple[BoolArray, BoolArray]:
    """Return where `group_values` are certainly and possibly in each set, on a new last axis."""
    if all(len(codes) == 1 for codes in code_sets):
        certain = group_values[..., None] == np.array(code_sets).ravel()
    else:
        certain = np.zeros((*group_values.shape, len(code_sets)), dtype=bool)
        for index, codes in enumerate(code_sets):
            for code in codes:
                certain[..., index] |= group_values == code
    if not group_values.size or group_values.min() != UNASSIGNED:
        return certain, certain
    return certain, certain | (group_values == UNASSIGNED)[..., None]


def format_occurrence(
    values: ValueSet | None, group: Group, vocabulary: Vocabulary, verb: str = "appears"
) -> str:
    """Return the start of a clause: "Ana appears", "each value appears as home"."""
    subject = "each value" if values is None else values.format_values()
    if len(vocabulary.arrays) == 1 or not vocabulary.get_array(group[0]).axes:
        return f"{subject} {verb}"
    arrays = {array.name: array for array in map(vocabulary.get_array, group)}
    preposition = "in" if all(map(is_table, arrays.values())) else "as"
    return f"{subject} {verb} {preposition} {join_words(arrays, 'or')}"
