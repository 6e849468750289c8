"""Predict constants that belong to a variable, such as the duration `d` in `x + d <= y`.

Each variable has one latent value. With some probability, the *fidelity*, a constant that is
written beside the variable takes that value. The values are inferred by belief propagation on the
linked pairs, and the fidelity from how well the other pairs predict each one.

A *ratio* array has one entry per value, and a last entry of 1 for a kind with no constant. It holds
the probability of that constant beside a variable, divided by its probability beside any variable.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from acquest.arrays import FloatArray, IntArray
from acquest.priors.table_predictor import TablePredictor
from acquest.problem.expressions import Call, Expr, Var, walk_expression

_FIDELITIES = (0.6, 0.97)
_ROUND_COUNT = 3


class _Links(NamedTuple):
    """The linked pairs of one table."""

    rows: IntArray  # (links,)
    endpoints: IntArray  # (2, links)
    value_indexes: IntArray  # (2, kinds) of the constant beside each end
    prior: FloatArray  # (links, kinds)
    posterior: FloatArray  # `prior`, near 0 for the kinds that the answers exclude


class _Beliefs(NamedTuple):
    log_likelihood_ratio: float  # Against a fidelity of 0.
    ratios: FloatArray  # (variables, values + 1)
    link_ratios: list[FloatArray]  # By table, (2, links, values + 1), without each link's evidence.


class ConstantPredictor:
    def __init__(self, tables: list[TablePredictor], variable_count: int) -> None:
        self._tables, self._variable_count = tables, variable_count
        constants = [[dict(_find_constants(r)) for r in table.relations] for table in tables]
        values = sorted({v for table in constants for kind in table for v in kind.values()})
        self._one_hot = np.eye(len(values) + 1)
        self._value_indexes = [
            np.array([[[*values, None].index(kind.get(end)) for kind in table] for end in (0, 1)])
            for table in constants
        ]

    def compute_kind_factors(self) -> list[FloatArray | None]:
        """Return by table the factors of its kinds, shape (scopes, kinds), or None for all ones."""
        if len(self._one_hot) <= 2:  # There is at most one value.
            return [None] * len(self._tables)
        links = list(map(_list_links, self._tables, self._value_indexes, strict=True))
        beliefs = max(
            (self._propagate_beliefs(links, fidelity) for fidelity in _FIDELITIES),
            key=lambda beliefs: beliefs.log_likelihood_ratio,
        )
        if beliefs.log_likelihood_ratio <= 1:
            return [None] * len(self._tables)
        factors: list[FloatArray | None] = []
        for table, table_links, link_ratios in zip(self._tables, links, beliefs.link_ratios):
            ratios = beliefs.ratios[table.scope_variables]
            ratios[:, table_links.rows] = link_ratios
            factors.append(_select_ratios(ratios, table_links).prod(axis=0))
        return factors

    def _propagate_beliefs(self, links: list[_Links], fidelity: float) -> _Beliefs:
        frequencies = np.full(len(self._one_hot) - 1, 1e-3)
        for table in links:
            frequencies += (table.prior.sum(axis=0) @ self._one_hot[table.value_indexes]).sum(0)[
                :-1
            ]
        frequencies /= frequencies.sum()

        def compute_ratios(log_likelihoods: FloatArray) -> FloatArray:
            likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=-1, keepdims=True))
            ratios = 1 - fidelity + fidelity * likelihoods / (likelihoods @ frequencies)[..., None]
            return np.concatenate([ratios, np.ones_like(ratios[..., :1])], axis=-1)

        def compute_message(table: _Links, ratios: FloatArray) -> FloatArray:
            """Return the log likelihood of each latent value. Shape: (2, links, values)."""
            weights = np.array([table.posterior, table.prior])[:, None]
            mass = (
                weights * _select_ratios(ratios, table)[::-1] @ self._one_hot[table.value_indexes]
            )
            untied = mass[..., -1:] + (1 - fidelity) * mass[..., :-1].sum(axis=-1, keepdims=True)
            posterior, prior = untied + fidelity * mass[..., :-1] / frequencies
            return np.log(posterior / prior)

        link_ratios = [np.ones((*table.endpoints.shape, len(self._one_hot))) for table in links]
        for _ in range(_ROUND_COUNT):
            messages = list(map(compute_message, links, link_ratios, strict=True))
            totals = np.zeros((self._variable_count, len(frequencies)))
            for table, message in zip(links, messages):
                np.add.at(totals, table.endpoints, message)
            link_ratios = [compute_ratios(totals[t.endpoints] - m) for t, m in zip(links, messages)]
        score = sum(map(_compute_log_likelihood_ratio, links, link_ratios, strict=True))
        return _Beliefs(score, compute_ratios(totals), link_ratios)


def _list_links(table: TablePredictor, value_indexes: IntArray) -> _Links:
    rows, kinds = table.list_constrained_rows(), slice(len(table.relations))
    prior = table.get_kind_prior(rows, kinds) + 1e-9
    posterior = prior * (table.get_sufficient_kinds(rows)[:, kinds] + 1e-12)
    return _Links(rows, table.scope_variables[:, rows], value_indexes, prior, posterior)


def _select_ratios(ratios: FloatArray, links: _Links) -> FloatArray:
    """Return the ratio of each kind's constant at each end. Shape: (2, pairs, kinds)."""
    return np.array([ratios[end][:, links.value_indexes[end]] for end in (0, 1)])


def _compute_log_likelihood_ratio(links: _Links, ratios: FloatArray) -> float:
    tied, untied = (
        (links.posterior * factors).sum(axis=1) / (links.prior * factors).sum(axis=1)
        for factors in (_select_ratios(ratios, links).prod(axis=0), 1.0)
    )
    return float(np.log(tied / untied).sum())


def _find_constants(relation: Expr) -> Iterator[tuple[int, int]]:
    """Yield (scope index, constant) for each operation on one variable and one constant."""
    for expression in walk_expression(relation):
        match expression:
            case Call(_, (Var(index), int(constant)) | (int(constant), Var(index))):
                yield index, constant
