"""Export a model for PICT, Microsoft's generator of combinatorial tests.

PICT has no escapes in its parameter definitions, ignores case, and stops reading at a byte that is
not ASCII. So a name or value is percent-encoded wherever PICT would misread it.
"""

import math
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from acquest.io.exporters.nogoods import ForbiddenValues, generate_nogoods, list_other_values
from acquest.io.exporters.outline import format_axis_legend, format_comments, format_heading
from acquest.model.data import ModelData
from acquest.problem.variables import Array, Vocabulary

_SAFE_IN_NAMES = " +/=*!?&^'"
_SAFE_IN_VALUES = _SAFE_IN_NAMES + ":@#$"
_DECIMAL = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
# What some C++ library may parse as a number.
_NUMBER = re.compile(r"(?i)[-+]?([\d.]+(e[-+]?\d+)?|0x[\da-f.]+(p[-+]?\d+)?|inf|infinity|nan)")
_FUNCTION_CALL = re.compile("if.*is(negative|positive)", re.IGNORECASE)  # Read as a constraint.


def export_pict(model: ModelData) -> str:
    text = "\n".join([*_PictWriter(model).generate_lines(), ""])
    return text.encode("ascii", "backslashreplace").decode()


class _PictWriter:
    def __init__(self, model: ModelData) -> None:
        self._model, self._vocabulary = model, model.problem.vocabulary
        arrays = self._vocabulary.arrays
        self._labels = {name: _encode_domain(a, self._vocabulary) for name, a in arrays.items()}
        self._is_numeric = {name: _is_numeric(v.values()) for name, v in self._labels.items()}
        self._names = dict(zip(arrays, _encode_texts(arrays, _SAFE_IN_NAMES)))
        for name, labels in self._labels.items():
            if _FUNCTION_CALL.match(" ".join([self._names[name], *labels.values()])):
                self._names[name] = _encode_first_character(self._names[name])

    def generate_lines(self) -> Iterator[str]:
        yield from format_comments("#", format_heading(self._model))
        yield ""
        for array in self._vocabulary.arrays.values():
            yield from format_comments("#", format_axis_legend(array))
            domain = ", ".join(self._labels[array.name].values())
            for variable in array.variable_indexes.ravel().tolist():
                yield f"{self._format_name(variable)}: {domain}"
        for text, nogoods in generate_nogoods(self._model):
            yield from ("", *format_comments("#", [text]), *map(self._format_nogood, nogoods))

    def _format_name(self, variable: int) -> str:
        name = self._names[self._vocabulary.get_array(variable).name]
        indexes = self._vocabulary.get_axis_indexes(variable)
        return f"{name}({','.join(map(str, indexes))})" if indexes else name

    def _format_nogood(self, nogood: ForbiddenValues) -> str:
        *premises, (variable, values) = nogood
        conclusion = self._format_membership(variable, values, is_member=False)
        conditions = (self._format_membership(*premise, is_member=True) for premise in premises)
        return f"IF {' AND '.join(conditions)} THEN {conclusion};" if premises else f"{conclusion};"

    def _format_membership(self, variable: int, values: tuple[int, ...], *, is_member: bool) -> str:
        others = list_other_values(variable, values, self._vocabulary)
        if 0 < len(others) < len(values):
            values, is_member = tuple(others), not is_member
        name = self._vocabulary.get_array(variable).name
        mark = "" if self._is_numeric[name] else '"'
        literals = ", ".join(f"{mark}{self._labels[name][value]}{mark}" for value in values)
        if len(values) == 1:
            return f"[{self._format_name(variable)}] {'=' if is_member else '<>'} {literals}"
        return f"[{self._format_name(variable)}] {'IN' if is_member else 'NOT IN'} {{{literals}}}"


def _encode_domain(array: Array, vocabulary: Vocabulary) -> dict[int, str]:
    """Return PICT's text for each value. PICT compares a domain of numbers as doubles."""
    labels = [vocabulary.format_value(array, value) for value in array.values]
    texts = _encode_texts(labels, _SAFE_IN_VALUES)
    if not _is_numeric(texts) and all(map(_NUMBER.fullmatch, texts)):
        texts[0] = _encode_first_character(texts[0])
    return dict(zip(array.values, texts))


def _is_numeric(texts: Iterable[str]) -> bool:
    """Return whether `texts` are decimal numbers that stay distinct and finite as doubles."""
    numbers = [float(text) if _DECIMAL.fullmatch(text) else math.nan for text in texts]
    return all(map(math.isfinite, numbers)) and len(set(numbers)) == len(numbers)


def _encode_texts(texts: Iterable[str], safe_characters: str) -> list[str]:
    """Return `texts` percent-encoded, so that no two differ only in case."""
    encoded_by_key: dict[str, str] = {}
    for text in texts:
        encoded = quote(text, safe_characters, errors="surrogatepass")
        encoded = re.sub("^[ ~]| $", lambda match: f"%{ord(match[0]):02X}", encoded)
        if encoded.lower() in encoded_by_key:
            encoded = "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogatepass"))
        encoded_by_key[encoded.lower()] = encoded
    return list(encoded_by_key.values())


def _encode_first_character(text: str) -> str:
    return f"%{ord(text[0]):02X}{text[1:]}"
