"""An oracle that answers from a target network, for demos and benchmarks."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from acquest.interview.journal_state import OracleIdentity, compute_digest
from acquest.interview.oracles.oracle import Oracle
from acquest.problem.evaluation import evaluate_condition
from acquest.problem.expressions import Constraint
from acquest.problem.network import ConstraintNetwork
from acquest.problem.parsing import parse_constraint
from acquest.problem.problem import Problem
from acquest.version_space.queries import Answer, Ask, Query
lazy from acquest.solving.solver import find_counterexample

_MAX_ENUMERATED_TUPLES = 1_000_000  # Beyond this, the solver is faster than enumeration.


class TargetOracle(Oracle):
    """A constraint is evaluated once all of its variables are assigned."""

    supports_rule_queries = supports_partial_queries = True

    def __init__(self, problem: Problem, constraints: Iterable[Constraint | str]) -> None:
        self._vocabulary = vocabulary = problem.vocabulary
        parsed = [parse_constraint(c, vocabulary) if isinstance(c, str) else c for c in constraints]
        self._constraints = parsed
        self._network = ConstraintNetwork(parsed, vocabulary.size)
        self._verdicts: dict[object, bool | None] = {}

    @cached_property
    def identity(self) -> OracleIdentity:
        return OracleIdentity("a target", compute_digest(repr(self._network.constraints).encode()))

    def ask(self, query: Query) -> Answer:
        if isinstance(query, Ask):
            return Answer(query, self._network.is_satisfied_by(query.example))
        verdict: bool | None = True
        for hypothesis in (
            part for conjunction in query.constraints for part in conjunction.decompose_constraint()
        ):
            if (enforced := self._is_enforced(hypothesis)) is False:
                return Answer(query, False)
            verdict = verdict and enforced
        return Answer(query, verdict)

    def _is_enforced(self, hypothesis: Constraint) -> bool | None:
        """Return whether every assignment to its scope that violates `hypothesis` is rejected."""
        variables = frozenset(hypothesis.scope)
        if hypothesis in self._constraints_by_scope.get(variables, ()):
            return True
        premises = [
            c
            for scope in self._find_scopes_within(variables)
            for c in self._constraints_by_scope[scope]
        ]
        domains = [self._vocabulary.domain(variable) for variable in hypothesis.scope]
        # The constraints of a rule repeat one structure on different variables.
        positions = {variable: position for position, variable in enumerate(hypothesis.scope)}
        structure = frozenset((c.relation, *map(positions.get, c.scope)) for c in premises)
        if (key := (hypothesis.relation, structure, *domains)) not in self._verdicts:
            self._verdicts[key] = self._is_implied(hypothesis, premises)
        return self._verdicts[key]

    def _is_implied(self, hypothesis: Constraint, premises: list[Constraint]) -> bool | None:
        variables = frozenset(hypothesis.scope)
        domains = [self._vocabulary.domain(variable) for variable in hypothesis.scope]
        if math.prod(map(len, domains)) > _MAX_ENUMERATED_TUPLES or len(domains) > 20:
            # CP-SAT needs an alldifferent whole to count values, and not only as its pairs.
            premises += [c for c in self._constraints if variables.issuperset(c.scope)]
            result = find_counterexample(self._vocabulary, dict.fromkeys(premises), [hypothesis])
            return False if result.example is not None else result.finished or None
        values = dict(zip(hypothesis.scope, np.ix_(*domains)))
        is_counterexample = ~evaluate_condition(hypothesis.relation, list(values.values()))
        for premise in premises:
            is_counterexample = is_counterexample & evaluate_condition(
                premise.relation, [values[v] for v in premise.scope]
            )
        return not is_counterexample.any()

    def _find_scopes_within(self, variables: frozenset[int]) -> list[frozenset[int]]:
        if len(variables) <= 4:
            subsets = (s for size in range(5) for s in itertools.combinations(variables, size))
            return [s for s in map(frozenset, subsets) if s in self._constraints_by_scope]
        scopes = (s for first in (-1, *variables) for s in self._scopes_by_first.get(first, ()))
        return [scope for scope in scopes if scope <= variables]

    @cached_property
    def _scopes_by_first(self) -> dict[int, list[frozenset[int]]]:
        """The scopes by their least variable, with -1 for the empty scope."""
        by_first = defaultdict(list)
        for scope in self._constraints_by_scope:
            by_first[min(scope, default=-1)].append(scope)
        return dict(by_first)

    @cached_property
    def _constraints_by_scope(self) -> dict[frozenset[int], list[Constraint]]:
        by_scope = defaultdict(list)
        for constraint in self._network.constraints:
            by_scope[frozenset(constraint.scope)].append(constraint)
        return dict(by_scope)
