"""Link prediction: correct the forests' predictions for pairs by the constraint graph around them.

A queried pair lies in a better-known part of the graph than an unqueried one, so training on the
current graph would be biased. Each answer is therefore trained on the features that its pair had
just before it.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from acquest.arrays import BoolArray, FloatArray, IntArray
from acquest.priors.cliques import CliquePredictor
from acquest.priors.constants import ConstantPredictor
from acquest.priors.link_features import (
    FEATURE_COUNT,
    FREQUENT_KIND_COUNT,
    MAX_UNCERTAIN_RATE,
    NO_LINK,
    OTHER_KIND,
    UNDECIDED,
    LinkFeatures,
    build_adjacency,
)
from acquest.priors.online_logistic import MAX_LOG_ODDS, OnlineLogistic, compute_log_odds
from acquest.priors.table_predictor import TablePredictor
from acquest.problem.variables import Vocabulary

_MAX_UNLINKED_MASS = 0.05  # A pair counts as unlinked when its live candidates have less mass.
_MIN_KIND_PROBABILITY = 0.85  # A linked pair counts as having a kind that is more probable.
_MIN_FREQUENT_COUNT = 6
_CLIQUE_WEIGHT = 0.8  # The prior weight of the latent groups' log odds.


class LinkPredictor:
    """Predicts whether each pair is linked, and sets the `kind_factors` of its table.

    The arrays have one entry per pair, in the order of `scopes`.
    """

    def __init__(
        self, vocabulary: Vocabulary, tables: list[TablePredictor], rng: np.random.Generator
    ) -> None:
        self._tables = tables
        self.scopes = np.concatenate([table.scopes for table in tables])
        self._starts = np.cumsum([0, *(len(table.scopes) for table in tables)])
        endpoints = np.hstack([table.scope_variables for table in tables])
        adjacency, count = build_adjacency(vocabulary), len(self.scopes)
        self._link_features = LinkFeatures(adjacency, endpoints)
        self._cliques = CliquePredictor(adjacency, endpoints, rng)
        self._constants = ConstantPredictor(tables, vocabulary.size)
        self._link_model = OnlineLogistic(1 + FEATURE_COUNT, _CLIQUE_WEIGHT)
        self._kind_models: dict[tuple[int, int], OnlineLogistic] = {}  # By table and kind.
        # A stated rule explains its pairs, so they are no evidence of a latent group.
        self._is_explained = np.concatenate([table.is_stated for table in tables])
        # These keep their values from the last time that a pair was undecided.
        self._features = np.zeros((count, 1 + FEATURE_COUNT), dtype=np.float32)
        self._log_odds, self._states = np.zeros(count), np.zeros(count, dtype=np.int64)
        self._awaits_link, self._awaits_kind = np.zeros((2, count), dtype=bool)

    @property
    def is_useful(self) -> bool:
        return self._link_model.confidence > 0.02 or any(
            table.kind_factors is not None for table in self._tables
        )

    def correct_rates(self, rate: FloatArray) -> FloatArray:
        """Train on the new answers, and return the corrected `rate`."""
        self._train_link_model()
        base_mass = np.concatenate([table.compute_live_mass() for table in self._tables])
        is_linked = np.isinf(base_mass)
        is_decided = is_linked | (base_mass < _MAX_UNLINKED_MASS)
        rate = np.where(self._is_explained, 1 - 1e-5, rate)
        is_certain = rate >= MAX_UNCERTAIN_RATE
        labels = np.where(is_decided, NO_LINK, UNDECIDED)
        links = np.flatnonzero(is_linked | (is_certain & ~is_decided))
        labels[links] = self._label_links(links, is_linked[links])
        self._awaits_link = ~is_decided & ~is_certain
        self._awaits_kind = self._awaits_link | (self._awaits_kind & is_linked)
        pairs = np.flatnonzero(self._awaits_link)
        log_odds = compute_log_odds(rate[pairs])
        grouped = self._cliques.predict_rates(rate, base_mass, is_certain)[pairs]
        features = self._link_features.compute_features(pairs, rate, labels, is_linked, is_decided)
        features = np.column_stack(
            [compute_log_odds(grouped.clip(1e-6, 0.995)) - log_odds, features]
        ).astype(np.float32)
        self._features[pairs], self._log_odds[pairs] = features, log_odds
        self._set_kind_factors()
        corrected = rate.copy()
        corrected[pairs] = self._link_model.predict_probabilities(features, log_odds)
        return corrected

    def _train_link_model(self) -> None:
        states = np.concatenate([table.state_by_scope for table in self._tables])
        if len(pairs := np.flatnonzero(self._awaits_link & (states != self._states))):
            masses = np.empty((2, len(pairs)))
            for table_index, is_inside, rows in self._split_by_table(pairs):
                masses[:, is_inside] = [
                    self._tables[table_index].compute_state_mass(rows, by_pair[pairs[is_inside]])
                    for by_pair in (self._states, states)
                ]
            log_odds = np.minimum(self._log_odds[pairs] + np.log(masses + 1e-12), MAX_LOG_ODDS)
            self._link_model.add_samples(self._features[pairs], *log_odds)
        self._states = states

    def _split_by_table(self, pairs: IntArray) -> Iterator[tuple[int, BoolArray, IntArray]]:
        """Yield each table's index, a mask of its `pairs`, and their rows."""
        table_indexes = self._starts.searchsorted(pairs, "right") - 1
        for index in np.unique(table_indexes).tolist():
            is_inside = table_indexes == index
            yield index, is_inside, pairs[is_inside] - self._starts[index]

    def _label_links(self, pairs: IntArray, is_linked: BoolArray) -> IntArray:
        """Return the labels of `pairs`, and train on the linked ones whose kind is new."""
        labels = np.full(len(pairs), OTHER_KIND)
        for table_index, is_inside, rows in self._split_by_table(pairs):
            table, table_pairs = self._tables[table_index], pairs[is_inside]
            kinds = table.find_kinds(rows, _MIN_KIND_PROBABILITY)
            self._add_kind_models(table_index, kinds)
            is_new = self._awaits_kind[table_pairs] & (kinds >= 0) & is_linked[is_inside]
            for label, ((index, kind), model) in enumerate(self._kind_models.items()):
                if index == table_index:
                    labels[np.flatnonzero(is_inside)[kinds == kind]] = label
                if index == table_index and is_new.any():
                    before = compute_log_odds(_get_kind_prior(table, rows[is_new], kind))
                    after = np.where(kinds[is_new] == kind, MAX_LOG_ODDS, -MAX_LOG_ODDS)
                    model.add_samples(self._features[table_pairs[is_new]], before, after)
            self._awaits_kind[table_pairs[is_new]] = False
        return labels

    def _add_kind_models(self, table_index: int, kinds: IntArray) -> None:
        """Give a model to each frequent one of a table's `kinds`, if there are several."""
        counts = Counter(kinds[kinds >= 0].tolist()).most_common()
        frequent = [kind for kind, count in counts if count >= _MIN_FREQUENT_COUNT]
        for kind in frequent if len(frequent) > 1 else ():
            if len(self._kind_models) < FREQUENT_KIND_COUNT:
                self._kind_models.setdefault((table_index, kind), OnlineLogistic(1 + FEATURE_COUNT))

    def _set_kind_factors(self) -> None:
        for table, factors in zip(self._tables, self._constants.compute_kind_factors()):
            table.kind_factors = factors
        for (table_index, kind), model in self._kind_models.items():
            table, start = self._tables[table_index], self._starts[table_index]
            rows = np.flatnonzero(self._awaits_kind[start : start + len(table.scopes)])
            base = _get_kind_prior(table, rows, kind)
            corrected = model.predict_probabilities(
                self._features[start + rows], compute_log_odds(base)
            )
            table.scale_kind(rows, kind, corrected / base)


def _get_kind_prior(table: TablePredictor, rows: IntArray, kind: int) -> FloatArray:
    return table.get_kind_prior(rows, kind).clip(1e-3, 1 - 1e-3)
