"""A forest as tables or as decision diagrams (Bonfietti, Lombardi and Milano, CPAIOR 2015).

Both read a feature only as the interval it lies in, between the thresholds that a tree tests.
Each tree gets a variable for its outcome, and linear sums over the outcomes hold the vote.
"""

import bisect
import itertools
import math
from collections.abc import Sequence
from typing import Any

import cpmpy as cp

from acquest.errors import InputError
from acquest.model.forests import DecisionLeaf, Forest
from acquest.problem.parsing import parse_variables
from acquest.problem.variables import Vocabulary

MAX_ENTRY_COUNT = 200_000  # Of a table, or arcs of a diagram, for one tree.


def encode_forest(forest: Forest, vocabulary: Vocabulary, variables: Sequence[Any]) -> list[Any]:
    features = [variables[variable] for variable in parse_variables(forest.features, vocabulary)]
    encoded: list[Any] = []
    votes = []
    for tree in map(_Tree, forest.trees):
        outcome = cp.intvar(0, len(tree.outcomes) - 1)
        intervals = [cp.intvar(0, len(starts) - 1) for starts in tree.starts.values()]
        for interval, (feature, starts) in zip(intervals, tree.starts.items()):
            for index, start in enumerate(starts[1:], 1):
                encoded.append((features[feature] >= start) == (interval >= index))
        if forest.encoding == "table":
            encoded.append(cp.Table([*intervals, outcome], tree.build_rows()))
        else:
            encoded.append(cp.MDD([*intervals, outcome], tree.build_arcs()))
        votes += [(leads, outcome == index) for index, leads in enumerate(tree.outcomes)]
    for class_index, min_margin in enumerate(forest.needs):
        encoded.append(
            cp.sum([leads[class_index] * is_selected for leads, is_selected in votes]) >= min_margin
        )
    return encoded


def check_size(forest: Forest) -> None:
    """Raise `InputError` if the encoding of a tree exceeds `MAX_ENTRY_COUNT`."""
    if forest.encoding != "rules":
        for tree in map(_Tree, forest.trees):
            tree.build_rows() if forest.encoding == "table" else tree.build_arcs()


class _Tree:
    def __init__(self, leaves: Sequence[DecisionLeaf]) -> None:
        tests = [test for leaf in leaves for test in leaf.box]
        features = sorted({feature for feature, _, _ in tests})
        # The minimum of each interval, by feature.
        self.starts = {f: sorted({minimum for g, minimum, _ in tests if g == f}) for f in features}
        self.outcomes = sorted({leaf.leads for leaf in leaves})
        # For each leaf, the intervals of each feature that lead to it, and last its outcome.
        self.spans = [
            (
                *(self._get_interval_range(leaf, f) for f in features),
                (self.outcomes.index(leaf.leads),),
            )
            for leaf in leaves
        ]

    def build_rows(self) -> list[tuple[int, ...]]:
        _check_entry_count(
            sum(math.prod(map(len, spans)) for spans in self.spans), "table", '"mdd" or "rules"'
        )
        return [row for spans in self.spans for row in itertools.product(*spans)]

    def build_arcs(self) -> list[tuple[int, int, int]]:
        """Return the arcs of a reduced diagram: nodes with equal sets of suffixes are merged."""
        arcs = []
        node_ids = itertools.count(1)
        layer = {frozenset(self.spans): 0}
        for _ in range(len(self.starts) + 1):
            next_layer: dict[frozenset[Any], int] = {}
            for suffixes, node in layer.items():
                for value in sorted({value for spans in suffixes for value in spans[0]}):
                    next_suffixes = frozenset(spans[1:] for spans in suffixes if value in spans[0])
                    if next_suffixes not in next_layer:
                        next_layer[next_suffixes] = next(node_ids)
                    arcs.append((node, value, next_layer[next_suffixes]))
                _check_entry_count(len(arcs), "diagram", '"rules"')
            layer = next_layer
        return arcs

    def _get_interval_range(self, leaf: DecisionLeaf, feature: int) -> range:
        starts = self.starts[feature]
        for tested, minimum, maximum in leaf.box:
            if tested == feature:
                return range(starts.index(minimum), bisect.bisect_right(starts, maximum))
        return range(len(starts))


def _check_entry_count(entry_count: int, structure_name: str, alternatives: str) -> None:
    if entry_count > MAX_ENTRY_COUNT:
        raise InputError(
            f"a tree's {structure_name} passes the limit of {MAX_ENTRY_COUNT:,} entries. "
            f"Fit shallower trees, or use the encoding {alternatives}."
        )
