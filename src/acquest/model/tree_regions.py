"""The inputs of a fitted scikit-learn classifier, and the region that reaches each leaf."""

import itertools
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.errors import InputError
from acquest.problem.variables import Vocabulary

type FeatureMasks = dict[int, BoolArray]  # For each tested feature, a mask over its domain.


def list_feature_values(variable: int, vocabulary: Vocabulary) -> list[Any]:
    """Return the domain of `variable` as a numeric feature: its numbers, or else its codes."""
    array = vocabulary.get_array(variable)
    if array.typed_values and all(isinstance(value, int | float) for value in array.typed_values):
        return list(array.typed_values)
    return list(array.values)


class FeatureSpace:
    """The domains of `variables`, as the columns that `classifier` takes."""

    def __init__(self, classifier: Any, variables: Sequence[int], vocabulary: Vocabulary) -> None:
        self._classifier, self.variables = classifier, variables
        self.domains = [np.array(vocabulary.domain(variable)) for variable in variables]
        columns = [list_feature_values(variable, vocabulary) for variable in variables]
        is_categorical = getattr(classifier, "is_categorical_", None)
        self._categorical_features: list[int] = (
            [] if is_categorical is None else np.flatnonzero(is_categorical).tolist()
        )
        for index, feature in enumerate(self._categorical_features):
            categories = classifier._categorical_encoder.categories_[index].tolist()
            array = vocabulary.get_array(variables[feature])
            if any(isinstance(category, str) for category in categories):
                columns[feature] = [vocabulary.decode_value(array, code) for code in array.values]
            if set(categories).isdisjoint(columns[feature]):
                raise InputError(f"no category of column {feature} is a value of {array.name}.")
        self._columns = [np.array(column, dtype=object) for column in columns]
        # Row i has the i-th value of each domain, as the trees compare it.
        sizes = np.array(list(map(len, columns)), dtype=np.int64)
        row_indexes: IntArray = np.arange(sizes.max(), dtype=np.int64)[:, None] % sizes
        with _translate_errors():
            rows = self._build_rows(row_indexes)
            if is_categorical is not None:
                rows = classifier._preprocess_X(rows, reset=False)
            self._encoded = np.asarray(rows, dtype=np.float32)

    def predict_classes(self, value_indexes: IntArray) -> tuple[Any, Any]:
        """Return `predict` and `predict_proba` for rows of indexes into `domains`."""
        rows = self._build_rows(value_indexes)
        with _translate_errors():
            return self._classifier.predict(rows), self._classifier.predict_proba(rows)

    def enumerate_leaves(self, tree: Any) -> Iterator[tuple[FeatureMasks, Any]]:
        """Yield the region and the class probabilities of each reachable leaf of `tree`."""
        stack: list[tuple[int, FeatureMasks]] = [(0, {})]
        while stack:
            node, region = stack.pop()
            if tree.children_left[node] < 0:
                yield region, tree.value[node, 0] / tree.value[node, 0].sum()
                continue
            feature = int(tree.feature[node])
            mask = region.get(feature, np.ones(len(self.domains[feature]), dtype=bool))
            goes_left = self._route_values(tree, node, region)
            for child, is_routed in (
                (tree.children_right[node], mask & ~goes_left),
                (tree.children_left[node], mask & goes_left),
            ):
                if is_routed.any():
                    stack.append((child, region | {feature: is_routed}))

    def _route_values(self, tree: Any, node: int, region: FeatureMasks) -> BoolArray:
        """Return which values of the feature of `node` go to its left child from `region`."""
        feature = int(tree.feature[node])
        values = self._encoded[: len(self.domains[feature]), feature]
        if feature not in self._categorical_features:
            return values.astype(float) <= tree.threshold[node]
        # A categorical split is a bitset or a hash, so let the tree itself route the values.
        rows = np.tile(self._encoded[0], (len(values), 1))
        for tested_feature, mask in region.items():
            rows[:, tested_feature] = self._encoded[mask.argmax(), tested_feature]
        rows[:, feature] = values
        return tree.decision_path(rows)[:, [tree.children_left[node]]].toarray().ravel() > 0

    def _build_rows(self, value_indexes: IntArray) -> Any:
        return np.column_stack([c[indexes] for c, indexes in zip(self._columns, value_indexes.T)])

    def split_region(
        self, region: FeatureMasks
    ) -> tuple[int, Iterator[tuple[tuple[int, int, int], ...]]]:
        """Return the count of the boxes that tile `region`, and each as (feature, min, max)."""
        intervals = []
        for feature, mask in sorted(region.items()):
            edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
            domain = self.domains[feature]
            intervals.append([(feature, int(domain[a]), int(domain[b - 1])) for a, b in edges])
        return math.prod(map(len, intervals)), itertools.product(*intervals)


@contextmanager
def _translate_errors() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        try:
            yield
        except (TypeError, ValueError) as error:
            raise InputError(f"the classifier cannot read the variables' values: {error}") from None
