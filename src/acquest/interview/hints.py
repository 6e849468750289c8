"""Find the variables that an error message mentions. They are hints, and never proof."""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np

from acquest.problem.examples import Example
from acquest.problem.variables import Array, Vocabulary

type WordSequence = tuple[str, ...]

_MAX_SCANNED_LENGTH = 10_000
_TOKEN = re.compile(r"\d+\.\d+|[^\W_]+")


def find_hinted_variables(text: str, query: Example, vocabulary: Vocabulary) -> tuple[int, ...]:
    """Return the variables of `query` that `text` mentions by name, axis labels or value.

    Separators and case are ignored, so `--max-depth` mentions `max_depth`. A value counts only if
    no named variable has it. A number, a Boolean or None must also belong to one variable alone.
    """
    if not (tokens := _split_tokens(text[:_MAX_SCANNED_LENGTH])):
        return ()
    names = _index_names(vocabulary)
    holders: dict[WordSequence, list[int]] = defaultdict(list)
    string_values: set[WordSequence] = set()
    for variable, code in query.items():
        value = vocabulary.decode_value(vocabulary.get_array(variable), code)
        holders[phrase := _split_tokens(str(value))].append(variable)
        if isinstance(value, str):
            string_values.add(phrase)
    labels = _index_labels(vocabulary)
    mentioned = _match_phrases(tokens, names.keys() | holders.keys() | labels.keys())

    named = {variable for phrase in mentioned for variable in names.get(phrase, ())}
    named |= _select_by_labels({x for p in mentioned for x in labels.get(p, ())}, vocabulary)
    hinted = named.intersection(query)
    for phrase in mentioned & holders.keys():
        variables = holders[phrase]
        if named.isdisjoint(variables) and (phrase in string_values or len(variables) == 1):
            hinted.update(variables)
    return tuple(sorted(hinted))


def _split_tokens(text: str) -> WordSequence:
    """A single letter keeps its case: the parameter `C` is not the word "c"."""
    return tuple(token.casefold() if len(token) > 1 else token for token in _TOKEN.findall(text))


def _match_phrases(tokens: WordSequence, phrases: set[WordSequence]) -> set[WordSequence]:
    """Match the longest phrase at each index, so that `max_depth` does not mention `depth`."""
    lengths = sorted({len(phrase) for phrase in phrases if phrase}, reverse=True)
    matches, start = set(), 0
    while start < len(tokens):
        candidates = (tokens[start : start + length] for length in lengths)
        match = next(filter(phrases.__contains__, candidates), ())
        matches.add(match)
        start += len(match) or 1
    return matches - {()}


@lru_cache(maxsize=4)
def _index_names(vocabulary: Vocabulary) -> dict[WordSequence, list[int]]:
    """Map references (`grid[0,1]`), array names, and `C` for `svc.C`, to variables."""
    variables_by_name: dict[WordSequence, list[int]] = defaultdict(list)
    for array in vocabulary.arrays.values():
        variables = array.variable_indexes.ravel().tolist()
        if not array.axes or len(vocabulary.arrays) > 1:
            for name in {array.name, re.split(r"\.|__", array.name)[-1]}:
                variables_by_name[_split_tokens(name)] += variables
        if array.axes:
            for variable in variables:
                indexes = map(str, vocabulary.get_axis_indexes(variable))
                reference = (*_split_tokens(array.name), *indexes)
                variables_by_name[reference].append(variable)
    return dict(variables_by_name)


@lru_cache(maxsize=4)
def _index_labels(vocabulary: Vocabulary) -> dict[WordSequence, set[tuple[str, int]]]:
    """Map axis labels, such as "Mon" or "seat 2", to (axis name, index) pairs."""
    indexes_by_label = defaultdict(set)
    for axis in {axis for array in vocabulary.arrays.values() for axis in array.axes}:
        for index in range(axis.size):
            indexes_by_label[_split_tokens(axis.format_label(index))].add((axis.name, index))
    return dict(indexes_by_label)


def _select_by_labels(labels: set[tuple[str, int]], vocabulary: Vocabulary) -> set[int]:
    """Return the variables that match `labels` on every axis that `labels` refers to."""

    def select_elements(array: Array) -> list[int]:
        indexes = [[index for name, index in labels if name == axis.name] for axis in array.axes]
        if not any(indexes):
            return []
        ranges = [selected or list(range(size)) for selected, size in zip(indexes, array.shape)]
        return array.variable_indexes[np.ix_(*ranges)].ravel().tolist()

    return {variable for array in vocabulary.arrays.values() for variable in select_elements(array)}
