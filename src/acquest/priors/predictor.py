"""A calibrated probability that each unknown case is forbidden."""

import numpy as np
from numpy.typing import NDArray

from acquest.arrays import FloatArray, IntArray
from acquest.priors.table_predictor import TablePredictor
from acquest.version_space.bias_arrays import ALLOWED, FORBIDDEN, UNKNOWN
from acquest.version_space.version_space import VersionSpace
lazy from acquest.priors.link_features import MAX_UNCERTAIN_RATE
lazy from acquest.priors.links import LinkPredictor

MIN_PROBABILITY = 1e-8
_MIN_UPDATE_LOG_LOSS = 0.01  # Nats that even a predicted answer counts towards the next correction.
MAX_LINK_VARIABLE_COUNT = 400  # Link prediction is cubic in the variables.
_LINK_LOG_LOSS_THRESHOLD = 35.0  # Nats. A problem that follows its indexes is learned with less.


class ConstraintPredictor:
    """Tracks a `VersionSpace`. The forests are refitted after log loss or many updates."""

    def __init__(self, version_space: VersionSpace, seed: int = 0) -> None:
        self.version_space = version_space
        self._rng = np.random.default_rng([seed, 1])
        self._bias_index = bias_index = version_space.bias_index
        order = np.argsort(bias_index.arrays.table_by_scope, kind="stable")
        groups = np.split(
            order, np.flatnonzero(np.diff(bias_index.arrays.table_by_scope[order])) + 1
        )
        self._table_predictors = {
            table_index: TablePredictor(bias_index, scopes)
            for table_index, (table, scopes) in enumerate(zip(bias_index.relation_tables, groups))
            if table.relations
        }
        # Each scope's row in its table's predictor.
        self._row_by_scope = np.zeros(len(order), dtype=np.int64)
        for predictor in self._table_predictors.values():
            self._row_by_scope[predictor.scopes] = np.arange(len(predictor.scopes))
        self._rate, self._live_mass = np.full(len(order), MIN_PROBABILITY), np.zeros(len(order))
        self._conditional_probability, self._probabilities = (
            np.zeros(bias_index.case_count),
            np.zeros(bias_index.case_count),
        )
        self._corrected_rate = self._rate
        self._link_predictor: LinkPredictor | None = None
        self._prior_probabilities: FloatArray | None = None
        self._expected_cases = np.zeros(0, dtype=np.int64)
        self._revision = self._seen_update_count = 0
        self._recent_log_loss = self._total_log_loss = self._uncorrected_log_loss = 0.0
        self._recent_scope_count = self._total_scope_count = 0

    def set_expected_cases(self, cases: IntArray) -> None:
        """Treat `cases` as probably forbidden, for as long as the answers support that."""
        self._expected_cases = cases
        self._revision = 0

    def predict_probabilities(self) -> FloatArray:
        """Return the probability by case: 0 if it is allowed, and 1 if forbidden or masked."""
        version_space = self.version_space
        if self._revision != version_space.revision:
            for predictor in self._table_predictors.values():
                predictor.observe_statuses(np.arange(len(predictor.scopes)), version_space)
            self._refit_forests()
        elif self._seen_update_count < len(version_space.changed_scopes):
            self._apply_updates(
                np.concatenate(version_space.changed_scopes[self._seen_update_count :])
            )
        self._revision, self._seen_update_count = (
            version_space.revision,
            len(version_space.changed_scopes),
        )
        return self._probabilities

    def get_likely_cases(self) -> IntArray:
        """Return the unknown cases whose probability exceeds 0.5."""
        cases = self.version_space.get_unknown_cases()
        return cases[self.predict_probabilities()[cases] > 0.5]

    def predict_prior_probabilities(self) -> FloatArray:
        """Return the probability by case from similar scopes, ignoring the case's own status."""
        self.predict_probabilities()
        if self._prior_probabilities is None:
            self._prior_probabilities = np.zeros(self._bias_index.case_count)
            for predictor in self._table_predictors.values():
                self._prior_probabilities[predictor.case_matrix] = (
                    predictor.predict_prior_probabilities()
                )
        return self._prior_probabilities

    def is_link_informative(self, cases: IntArray) -> NDArray[np.bool_]:
        """Return which `cases` lie on scopes whose answers inform the link predictor."""
        if self._link_predictor is None:
            return np.zeros(len(cases), dtype=bool)
        return self._rate[self._bias_index.scope_by_case[cases]] < MAX_UNCERTAIN_RATE

    def _apply_updates(self, scopes: IntArray) -> None:
        status, is_stated = self.version_space.status, self.version_space.is_stated
        table_indexes = self._bias_index.arrays.table_by_scope[scopes]
        changed = [
            (
                self._table_predictors[table_index],
                self._row_by_scope[scopes[table_indexes == table_index]],
            )
            for table_index in (
                table_indexes.tolist() if len(scopes) == 1 else np.unique(table_indexes).tolist()
            )
            if table_index in self._table_predictors
        ]
        log_loss = 0.0
        for predictor, rows in changed:
            cases = predictor.case_matrix[rows]
            new_status, old_probabilities = status[cases], self._probabilities[cases]
            log_loss -= np.log(
                old_probabilities[(new_status == FORBIDDEN) & ~is_stated[cases]].min(initial=1)
            )
            log_loss -= np.log1p(-np.minimum(old_probabilities[new_status == ALLOWED], 0.999)).sum()
            predictor.observe_statuses(rows, self.version_space)
        self._recent_log_loss += log_loss
        self._recent_scope_count += len(scopes)
        is_loss_high = self._recent_log_loss > max(0.3, 0.03 * self._total_log_loss)
        if is_loss_high or self._recent_scope_count > 0.5 * self._total_scope_count:
            self._refit_forests()
            return
        for predictor, rows in changed:
            cases = predictor.case_matrix[rows]
            if (status[cases] == UNKNOWN).any():
                self._predict_rows(predictor, rows)
            else:
                self._probabilities[cases] = status[cases] != ALLOWED

        self._uncorrected_log_loss += log_loss + _MIN_UPDATE_LOG_LOSS
        if self._uncorrected_log_loss > self._compute_correction_interval():
            self._apply_link_correction()

    def _compute_correction_interval(self) -> float:
        """Return the log loss between link corrections: more where they cost more, or fail."""
        interval = max(0.25, (self._bias_index.vocabulary.size / 160) ** 2)
        return (
            8 * interval
            if self._link_predictor and not self._link_predictor.is_useful
            else interval
        )

    def _refit_forests(self) -> None:
        self._total_log_loss += self._recent_log_loss
        self._total_scope_count += self._recent_scope_count
        self._recent_log_loss, self._recent_scope_count, self._prior_probabilities = 0.0, 0, None
        for predictor in self._table_predictors.values():
            if predictor.is_stale:
                predictor.fit_forests(self._rng)
                self._predict_rows(predictor, np.arange(len(predictor.scopes)))
        self._apply_link_correction()
        status = self.version_space.status[self._expected_cases]
        confidence = 1 - (0.1 + 3 * (status == ALLOWED).sum()) / (1 + (status != UNKNOWN).sum())
        cases = self._expected_cases[status == UNKNOWN]
        self._probabilities[cases] = np.maximum(self._probabilities[cases], confidence)

    def _predict_rows(self, predictor: TablePredictor, rows: IntArray) -> None:
        scopes, cases = predictor.scopes[rows], predictor.case_matrix[rows]
        self._rate[scopes], self._live_mass[scopes], self._conditional_probability[cases] = (
            predictor.predict_scopes(rows)
        )
        status = self.version_space.status[cases]
        probability = self._combine_probabilities(scopes[:, None], cases)
        self._probabilities[cases] = np.where(status == UNKNOWN, probability, status != ALLOWED)

    def _combine_probabilities(self, scopes: NDArray[np.integer], cases: IntArray) -> FloatArray:
        rate = self._corrected_rate[scopes]
        constrained = 1 - (1 - rate) / (rate * self._live_mass[scopes] + 1 - rate)
        return np.minimum(
            np.maximum(constrained * self._conditional_probability[cases], MIN_PROBABILITY),
            1 - 1e-6,
        )

    def _apply_link_correction(self) -> None:
        """Correct the pairs by link prediction, once the total log loss is high enough."""
        bias_index = self._bias_index
        tables = [t for t in self._table_predictors.values() if len(t.scope_variables) == 2]
        if self._link_predictor is None:
            is_small = bias_index.vocabulary.size <= MAX_LINK_VARIABLE_COUNT
            if not (is_small and tables and self._total_log_loss > _LINK_LOG_LOSS_THRESHOLD):
                return
            self._link_predictor = LinkPredictor(bias_index.vocabulary, tables, self._rng)
        self._uncorrected_log_loss = 0.0
        pairs = self._link_predictor.scopes
        self._corrected_rate = self._rate.copy()
        self._corrected_rate[pairs] = self._link_predictor.correct_rates(self._rate[pairs])
        cases = self.version_space.get_unknown_cases()
        is_open = np.zeros(len(self._rate), dtype=bool)
        is_open[bias_index.scope_by_case[cases]] = True
        for table in tables:
            if table.kind_factors is not None:
                self._predict_rows(table, np.flatnonzero(is_open[table.scopes]))
        self._probabilities[cases] = self._combine_probabilities(
            bias_index.scope_by_case[cases], cases
        )
