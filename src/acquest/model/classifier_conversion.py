"""Read a fitted scikit-learn classifier into a `Forest`."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from acquest.arrays import IntArray
from acquest.errors import InputError, error_context, format_suggestion, quote_value
from acquest.model.forest_encodings import check_size
from acquest.model.forests import ENCODINGS, DecisionLeaf, Forest
from acquest.model.text import format_assignment
from acquest.model.tree_regions import FeatureMasks, FeatureSpace
from acquest.problem.evaluation import evaluate_condition
from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint
from acquest.problem.parsing import MAX_EXPRESSION_LENGTH, parse_variables
from acquest.problem.printing import format_constraint
from acquest.problem.variables import Vocabulary

MAX_LEAF_COUNT = 20_000
_MAX_VOTE_COUNT = 10**9  # In all, so that solvers with 32-bit integers can add them up.
_SAMPLE_SIZE = 2_000
_TIE_MARGIN = 1e-6
_TOO_MANY_LEAVES = f"over {MAX_LEAF_COUNT:,} leaves in all. Fit fewer or shallower trees."


def convert_classifier(
    classifier: Any,
    label: Any,
    features: Sequence[str] | None,
    encoding: str,
    vocabulary: Vocabulary,
) -> Forest:
    if encoding not in ENCODINGS:
        raise InputError(
            f"{quote_value(encoding)} is not an encoding. {format_suggestion(encoding, ENCODINGS)}"
        )
    trees = _get_trees(classifier)
    classes = classifier.classes_.tolist()
    if label not in classes:
        raise InputError(
            f"{quote_value(label)} is not a class. {format_suggestion(label, map(str, classes))}"
        )
    with error_context("features"):
        variables = _resolve_features(classifier, features, vocabulary)
        space = FeatureSpace(classifier, variables, vocabulary)
    leaves = [list(space.enumerate_leaves(tree)) for tree in trees]
    target_index = classes.index(label)
    other_indexes = [index for index in range(len(classes)) if index != target_index]
    scale, tolerance = _compute_vote_scale(
        [probabilities for tree in leaves for _, probabilities in tree], len(trees)
    )

    remaining_leaf_count = MAX_LEAF_COUNT

    def build_leaves(region: FeatureMasks, probabilities: Any) -> list[DecisionLeaf]:
        """A `Leaf` has one interval for each feature, so a set of categories may need several."""
        nonlocal remaining_leaf_count
        box_count, boxes = space.split_region(region)
        if (remaining_leaf_count := remaining_leaf_count - box_count) < 0:
            raise InputError(_TOO_MANY_LEAVES)
        margins = probabilities[target_index] - probabilities[other_indexes]
        leads = tuple(round(scale * margin) for margin in margins.tolist())
        return [DecisionLeaf(box, leads) for box in boxes]

    # As in `predict`, a tie goes to the earlier class.
    needs = tuple(
        tolerance + 1 if other_index < target_index else -tolerance for other_index in other_indexes
    )
    encoded_trees = tuple(
        tuple(leaf for entry in tree for leaf in build_leaves(*entry)) for tree in leaves
    )
    names = tuple(map(vocabulary.format_reference, variables))
    forest = Forest(str(classes[target_index]), names, encoded_trees, needs, encoding)
    constraints = forest.build_spec(vocabulary).build_constraints(vocabulary)
    if any(len(format_constraint(c, vocabulary)) > MAX_EXPRESSION_LENGTH for c in constraints):
        raise InputError("the forest is too large for a model file. Fit fewer or shallower trees.")
    check_size(forest)
    regions = [region for tree in leaves for region, _ in tree]
    _check_predictions(constraints, label, space, regions, vocabulary)
    return forest


def _get_trees(classifier: Any) -> list[Any]:
    supported_types = DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier
    if not isinstance(classifier, supported_types) or getattr(classifier, "n_outputs_", None) != 1:
        raise InputError(
            "give a fitted DecisionTreeClassifier, RandomForestClassifier or "
            "ExtraTreesClassifier with one output."
        )
    trees = [member.tree_ for member in getattr(classifier, "estimators_", [classifier])]
    if sum(tree.n_leaves for tree in trees) > MAX_LEAF_COUNT:
        raise InputError(_TOO_MANY_LEAVES)
    return trees


def _resolve_features(
    classifier: Any, features: Sequence[str] | None, vocabulary: Vocabulary
) -> list[int]:
    """Return the variable of each column: from `features`, the fitted names, or problem order."""
    column_names = [str(name) for name in getattr(classifier, "feature_names_in_", ())]
    if features is not None:
        variables = parse_variables(features, vocabulary)
    elif column_names:
        with error_context("feature_names_in_"):
            variables = parse_variables(column_names, vocabulary)
    else:
        variables = list(range(vocabulary.size))
    if len(variables) != classifier.n_features_in_:
        raise InputError(
            f"the classifier reads {classifier.n_features_in_} columns, not {len(variables)}. "
            "Name the variable of each column, in order."
        )
    for index, (name, variable) in enumerate(zip(column_names, variables)):
        try:
            [named_variable] = parse_variables([name], vocabulary)
        except InputError:
            continue
        if named_variable != variable and named_variable in variables:
            raise InputError(
                f"column {index} was fitted as {quote_value(name)}, not as "
                f"{vocabulary.format_reference(variable)}. Use the order of feature_names_in_."
            )
    return variables


def _sample_value_indexes(space: FeatureSpace, regions: list[FeatureMasks]) -> IntArray:
    """Return random rows of indexes into the domains, the first of which lie in `regions`."""
    rng = np.random.default_rng(0)
    region_indexes = rng.permutation(len(regions))[: _SAMPLE_SIZE // 2]
    sizes = list(map(len, space.domains))
    rows = rng.integers(sizes, size=(_SAMPLE_SIZE, len(sizes)))
    for row, region_index in zip(rows, region_indexes):
        for feature, mask in regions[region_index].items():
            row[feature] = rng.choice(np.flatnonzero(mask))
    return rows


def _check_predictions(
    constraints: Sequence[Constraint],
    label: Any,
    space: FeatureSpace,
    regions: list[FeatureMasks],
    vocabulary: Vocabulary,
) -> None:
    """Raise `InputError` unless, on a sample, `constraints` hold where `predict` gives `label`."""
    value_indexes = _sample_value_indexes(space, regions)
    predictions, probabilities = space.predict_classes(value_indexes)
    values = [domain[indexes] for domain, indexes in zip(space.domains, value_indexes.T)]
    column_by_variable = dict(zip(space.variables, values))
    is_accepted = np.ones(len(value_indexes), dtype=bool)
    for constraint in constraints:
        columns = [column_by_variable[variable] for variable in constraint.scope]
        is_accepted &= evaluate_condition(constraint.relation, columns)
    # In a near tie, `predict` follows its floating-point error.
    is_tied = (probabilities.max(axis=1, keepdims=True) - probabilities < _TIE_MARGIN).sum(
        axis=1
    ) > 1
    for row in np.flatnonzero((is_accepted != (predictions == label)) & ~is_tied)[:1]:
        assignment = Example(space.variables, [column[row] for column in values])
        raise InputError(
            f"the classifier predicts {quote_value(predictions[row])} for "
            f"{format_assignment(assignment, vocabulary)}, but its trees, as acquest reads them, "
            "disagree. Embed a plain tree or forest of a supported scikit-learn version."
        )


def _compute_vote_scale(probabilities: list[Any], tree_count: int) -> tuple[int, int]:
    """Return the integer votes of one tree, and the rounding tolerance of a total."""
    max_scale = _MAX_VOTE_COUNT // len(probabilities)
    scale = 1
    for probability in np.unique(probabilities).tolist():
        fraction = Fraction(probability).limit_denominator(max_scale)
        scale = math.lcm(scale, fraction.denominator)
        if scale > max_scale or abs(fraction - probability) > 1e-14:
            return _MAX_VOTE_COUNT // tree_count, tree_count // 2
    return scale, 0
