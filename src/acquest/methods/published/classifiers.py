"""The classifiers that estimate P(c in C_T), after Tsouros, Berden and Guns (JAIR 2026)."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
lazy from sklearn import (
    config_context,
    ensemble,
    linear_model,
    naive_bayes,
    neural_network,
    svm,
    tree,
)
lazy from sklearn.base import clone
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.errors import InputError, format_suggestion, quote_value
from acquest.methods.published.candidates import Candidates
from acquest.methods.published.features import FeatureSet, FeatureTable, Table
from acquest.methods.published.validation import ValidatedOptions

CLASSIFIERS = ("forest", "tree", "bayes", "logistic", "mlp", "svm")
# For these, a row with sample weight n is equivalent to n copies of the row.
_WEIGHTED_CLASSIFIERS = ("forest", "tree", "logistic")
_RETRAIN_ERROR_THRESHOLD = 0.15  # About 1 / k, where Equation 3 changes sign.
_MIN_SAMPLE_GROWTH = 1.05


@dataclass(frozen=True)
class Classifier(ValidatedOptions):
    """`estimator` is one of CLASSIFIERS, or any scikit-learn classifier, which is cloned.

    The paper refits before every top-level query: `retrain="always"`. Most of those fits change no
    prediction, so the default refits only after a new label has been mispredicted. `trees` is
    the size of the forest.
    """

    estimator: Any = "forest"
    features: FeatureSet = "full"
    retrain: Literal["surprise", "always"] = "surprise"
    trees: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        if not hasattr(self.estimator, "fit") and self.estimator not in CLASSIFIERS:
            hint = format_suggestion(self.estimator, CLASSIFIERS)
            raise InputError(f"{quote_value(self.estimator)} is not a classifier. {hint}")
        if self.trees != Classifier.trees and self.estimator != "forest":
            raise InputError("only a forest takes trees. Remove it, or use classifier=forest.")

    def create_estimator(self, seed: int = 0) -> Any:
        """Return an unfitted scikit-learn classifier."""
        is_name = isinstance(self.estimator, str)
        estimator = (
            _create_tuned_estimator(self.estimator, self.features, self.trees)
            if is_name
            else clone(self.estimator)
        )
        if estimator.get_params().get("random_state", seed) is None:
            estimator.set_params(random_state=seed % 2**32)
        return estimator

    def fit_estimator(
        self, estimator: Any, rows: Table, row_indexes: IntArray, labels: BoolArray
    ) -> Any:
        """Fit and return `estimator`. Sample i is `rows[row_indexes[i]]`, with `labels[i]`."""
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if not (isinstance(self.estimator, str) and self.estimator in _WEIGHTED_CLASSIFIERS):
                return estimator.fit(rows[row_indexes], labels)
            counts = np.bincount(2 * row_indexes + labels)
            keys = np.flatnonzero(counts)
            if self.estimator == "forest":
                estimator.max_samples = len(labels)  # The size of each bootstrap sample.
            with config_context(assume_finite=True, skip_parameter_validation=True):
                return estimator.fit(rows[keys // 2], keys % 2 == 1, sample_weight=counts[keys])


def _create_tuned_estimator(name: str, features: FeatureSet, tree_count: int) -> Any:
    """Apply the settings of Appendix A, reading its second MLP for Rel as that of RelDim."""
    match name:
        case "forest":
            return ensemble.RandomForestClassifier(tree_count)
        case "tree":
            return tree.DecisionTreeClassifier()
        case "bayes":
            return naive_bayes.GaussianNB()
        case "logistic":
            # The paper's C = 100. Its solver, liblinear, is deprecated, and is a Newton method too.
            return linear_model.LogisticRegression(
                alpha=0.01, solver="newton-cholesky", warm_start=True
            )
        case "mlp" if features == "reldim":
            return neural_network.MLPClassifier((8, 8), "tanh", alpha=1e-4, learning_rate_init=0.01)
        case "mlp":
            return neural_network.MLPClassifier((8,), "relu", alpha=0.01, learning_rate_init=0.1)
        case "svm" if features == "reldim":
            return svm.SVC(kernel="rbf", C=100, gamma=0.1)
        case _:
            return svm.SVC(kernel="linear", C=0.1, gamma=0.1, class_weight="balanced")


class Predictor:
    """The classifier of one run. Every probability is 0 until both labels have occurred."""

    def __init__(self, classifier: Classifier, candidates: Candidates, seed: int) -> None:
        self._classifier, self._candidates, self._seed = classifier, candidates, seed
        self._positive = self._labelled = self._checked_labels = np.zeros(
            candidates.size, dtype=bool
        )
        self._predicted = np.zeros(candidates.size)  # After a fit, NaN marks a cache miss.
        self._model: Any = None
        self._scaling: Any = None
        self._fitted_row_indexes = np.zeros(0, np.int64)
        self.fit_count = 0

    def set_labels(self, positive: BoolArray, negative: BoolArray) -> None:
        self._positive, self._labelled = positive, positive | negative

    def probabilities(self, candidates: IntArray) -> FloatArray:
        if self._checked_labels is not self._labelled:
            new_candidates, self._checked_labels = (
                np.flatnonzero(self._labelled & ~self._checked_labels),
                self._labelled,
            )
            if len(new_candidates) and self._is_refit_due(new_candidates):
                self._fit_model(np.flatnonzero(self._labelled))
        return self._predict_cached(candidates)

    @cached_property
    def _table(self) -> FeatureTable:
        return FeatureTable(self._candidates, self._classifier.features)

    def _is_refit_due(self, new_candidates: IntArray) -> bool:
        if self._model is None:
            return bool(0 < self._positive.sum() < self._labelled.sum())
        if self._classifier.retrain == "always":
            return True
        errors = np.abs(self._predict_cached(new_candidates) - self._positive[new_candidates])
        if not len(mispredicted := new_candidates[errors >= _RETRAIN_ERROR_THRESHOLD]):
            return False
        # A few more samples of a frequent feature vector barely change its probability.
        counts = np.bincount(self._table.find_row_indexes(np.flatnonzero(self._labelled)))
        fitted_counts = np.bincount(self._fitted_row_indexes, minlength=len(counts))
        indexes = self._table.find_row_indexes(mispredicted)
        return bool((counts[indexes] > _MIN_SAMPLE_GROWTH * fitted_counts[indexes]).any())

    def _fit_model(self, candidates: IntArray) -> None:
        row_indexes, labels = self._table.find_row_indexes(candidates), self._positive[candidates]
        if labels.all() or not labels.any():  # Inferences were retracted.
            return
        classifier, rows = self._classifier, self._table.rows
        # Its loss is strictly convex, so a warm start reaches the same optimum.
        is_warm_start = self._model is not None and classifier.estimator == "logistic"
        model = self._model if is_warm_start else classifier.create_estimator(self._seed)
        self._model = classifier.fit_estimator(model, rows, row_indexes, labels)
        if not hasattr(model, "predict_proba") and hasattr(model, "decision_function"):
            # Platt scaling converts a margin to a probability.
            margins = model.decision_function(rows)[row_indexes, None]
            self._scaling = LogisticRegression().fit(margins, labels)
        self._predicted[:] = np.nan
        self._fitted_row_indexes = row_indexes
        self.fit_count += 1

    def _predict_cached(self, candidates: IntArray) -> FloatArray:
        if len(missing := candidates[np.isnan(self._predicted[candidates])]):
            indexes, inverse = np.unique(self._table.find_row_indexes(missing), return_inverse=True)
            probabilities = self._apply_model(self._table.rows[indexes])
            self._predicted[missing] = np.nan_to_num(probabilities)[inverse]
        return self._predicted[candidates]

    def _apply_model(self, table: Table) -> FloatArray:
        if self._scaling is not None:
            return self._scaling.predict_proba(self._model.decision_function(table)[:, None])[:, 1]
        if hasattr(self._model, "predict_proba"):
            return self._model.predict_proba(table)[:, 1]
        return self._model.predict(table).astype(float)
