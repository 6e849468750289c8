"""Q1 of Tsouros, Berden and Guns (JAIR 2026): the accuracy of classifiers on candidates."""

from typing import Any

import numpy as np
lazy from sklearn import metrics
lazy from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

from acquest.benchmarks.runs import Result, Run
from acquest.errors import InputError, quote_value
from acquest.methods.published.classifiers import Classifier
from acquest.methods.published.features import FeatureTable, label_candidates

FOLD_COUNT = 10
TRAINING_FRACTIONS = (0.1, 0.3, 0.5, 0.7)
_METRICS = ("accuracy", "balanced_accuracy", "f1")


def parse_classifier(text: str) -> Classifier:
    """Parse a method name like `classifier:tree,reldim` or `classifier:forest,full,trees=10`."""
    estimator, _, options = text.removeprefix("classifier").lstrip(":").partition(",")
    features, has_trees, tree_count = options.partition(",trees=")
    if has_trees and not tree_count.isdecimal():
        raise InputError(f"trees cannot be {quote_value(tree_count)}. Use an integer.")
    trees = int(tree_count) if has_trees else Classifier.trees
    return Classifier(estimator or "forest", features or "full", trees=trees)  # type: ignore[arg-type]


def measure_classifier(run: Run) -> Result:
    """Cross-validate on all candidates. The curve is F1 by the fraction of labelled candidates."""
    classifier, seed = parse_classifier(run.method), run.settings.seed
    candidates, labels = label_candidates(*run.benchmark)
    if min(labels.sum(), (~labels).sum()) < FOLD_COUNT:
        raise InputError(
            f"it needs {FOLD_COUNT} true and {FOLD_COUNT} false candidates. Use a larger size."
        )
    table = FeatureTable(candidates, classifier.features)
    row_indexes = table.find_row_indexes(np.arange(candidates.size))

    def compute_scores(splitter: Any) -> dict[str, float]:
        scores = []
        for train, test in splitter.split(row_indexes, labels):
            estimator = classifier.create_estimator(seed)
            classifier.fit_estimator(estimator, table.rows, row_indexes[train], labels[train])
            pair = labels[test], estimator.predict(table.rows[row_indexes[test]])
            scores.append([getattr(metrics, f"{name}_score")(*pair) for name in _METRICS])
        return dict(zip(_METRICS, np.mean(scores, axis=0).round(4).tolist()))

    result: Result = {"candidates": len(labels)}
    result |= compute_scores(StratifiedKFold(FOLD_COUNT, shuffle=True, random_state=seed))
    if run.curve:
        splits = [
            StratifiedShuffleSplit(1, train_size=s, random_state=seed) for s in TRAINING_FRACTIONS
        ]
        result["curve"] = [
            (fraction, compute_scores(split)["f1"])
            for fraction, split in zip(TRAINING_FRACTIONS, splits)
        ]
        result["curve"].append((1 - 1 / FOLD_COUNT, result["f1"]))
    return result
