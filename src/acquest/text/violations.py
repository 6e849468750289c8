"""Evaluate a rule on assignments, which may be partial."""

from typing import NamedTuple

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.problem.examples import UNASSIGNED, Example
from acquest.problem.network import ConstraintNetwork
from acquest.problem.variables import Vocabulary
from acquest.rules.nodes import Group
from acquest.rules.spec import RuleSpec
from acquest.rules.wording import format_variable_name


class RuleViolation(NamedTuple):
    """An assignment violates a rule on `share` of its groups, and first on `scope`."""

    scope: Group
    share: float

    def format_location(self, vocabulary: Vocabulary) -> str:
        ends = dict.fromkeys(format_variable_name(self.scope[k], vocabulary) for k in (0, -1))
        return f"from {' to '.join(ends)}" if len(self.scope) > 2 else f"at {' and '.join(ends)}"


def find_violated_groups(spec: RuleSpec, rows: IntArray, vocabulary: Vocabulary) -> BoolArray:
    """Return, by row and group, whether `spec` fails whatever the unassigned variables take."""
    groups, bounds = spec.selector.list_groups(vocabulary), spec.bounds
    is_violated = np.zeros((len(rows), len(groups)), dtype=bool)
    for index, group in enumerate(groups):
        if ((cells := rows[:, list(group)]) != UNASSIGNED).any():
            lower, upper = spec.template.evaluate_terms(cells, group, vocabulary)
            if bounds.high is not None:
                is_violated[:, index] |= (lower > bounds.high).any(axis=-1)
            if bounds.low is not None:
                is_violated[:, index] |= (upper < bounds.low).any(axis=-1)
    return is_violated


def find_violations(
    spec: RuleSpec, rows: IntArray, vocabulary: Vocabulary
) -> dict[int, RuleViolation]:
    """Return the violation of each of `rows` that has one, by row index."""
    is_violated = find_violated_groups(spec, rows, vocabulary)
    groups, violations = spec.selector.list_groups(vocabulary), {}
    networks: dict[Group, ConstraintNetwork] = {}
    for index in np.flatnonzero(is_violated.any(axis=1)).tolist():
        group = groups[is_violated[index].argmax()]
        if group not in networks:
            constraints = spec.template.build_constraints(spec.bounds, group, vocabulary)
            networks[group] = ConstraintNetwork(constraints, vocabulary.size)
        violated = networks[group].find_violated_constraints(Example.from_row(rows[index]))
        scope = violated[0].scope if violated else group
        violations[index] = RuleViolation(scope, float(is_violated[index].mean()))
    return violations
