"""The value that model operations take: rules, their status and the answers behind them."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cached_property
from typing import Any

from acquest.problem.expressions import Constraint
from acquest.problem.periods import Period
from acquest.problem.problem import Problem
from acquest.rules.nodes import SerialisableNode
from acquest.rules.rule import Rule
from acquest.version_space.queries import Answer
lazy from acquest.model.checking import Checker
lazy from acquest.model.cpmpy_model import get_solver_variables


class Status(StrEnum):
    """What a model guarantees, if the answers were right and the bias can express the target."""

    PROVED = "proved"  # It has exactly the target's solutions.
    SAFE = "safe"  # Every solution is acceptable, but it may be stricter than needed.
    TESTED = "tested"  # The audit found no error, which is no proof.
    PARTIAL = "partial"  # A best guess.
    CONTRADICTED = "contradicted"  # No model fits the answers.


@dataclass(frozen=True)
class AuditReport(SerialisableNode, kind="audit"):
    """What the audit covered, on the final model."""

    query_count: int
    strength: int  # Accepted solutions hold every allowed combination of this many values.
    sample_count: int  # Near-uniform solutions that were accepted in a row.


@dataclass(frozen=True, repr=False)
class ModelData:
    problem: Problem
    rules: tuple[Rule, ...]
    status: Status
    answers: tuple[Answer, ...] = ()  # The evidence, in order.
    conflict: tuple[int, ...] = ()  # Indexes of `answers` that are jointly inconsistent.
    suspects: tuple[int, ...] = ()  # Indexes of `answers` that were excluded as outliers.
    unknown: tuple[Constraint, ...] = ()  # Candidates that "don't know" left open.
    notes: tuple[str, ...] = ()  # Whatever else the user must be told, in sentences.
    audit: AuditReport | None = None
    # The end of the periods that it was learned from, which the next period continues.
    history: Period | None = field(default=None, hash=False)

    @cached_property
    def constraints(self) -> tuple[Constraint, ...]:
        """The whole model, the known constraints included. Soft rules are no part of it."""
        hard = (rule for rule in self.rules if not rule.is_soft)
        return tuple(dict.fromkeys(c for rule in hard for c in rule.constraints))

    @cached_property
    def solver_variables(self) -> list[Any]:
        return get_solver_variables(self.problem)

    @cached_property
    def checker(self) -> Checker:
        return Checker(self.rules, self.problem.vocabulary)

    def get_fields(self) -> dict[str, Any]:
        """Return the dataclass fields by name, without the cached properties."""
        return {item.name: getattr(self, item.name) for item in fields(self)}

    def __getstate__(self) -> dict[str, Any]:
        return self.get_fields()
