"""The results of checking, solving and repairing a roster, and their text."""

import datetime
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from acquest.errors import AcquestError
from acquest.model.text import MAX_LISTED_COUNT, join_escaped_lines
from acquest.problem.calendar import format_date
from acquest.problem.variables import Value
from acquest.rules.rule import Rule
from acquest.rules.wording import format_count

type RosterValues = Sequence[Sequence[Value | None]]  # By employee and date. None is unassigned.


class Cell(NamedTuple):
    employee: str
    date: datetime.date

    def __str__(self) -> str:
        return f"{self.employee}, {format_date(self.date)}"


class CellChange(NamedTuple):
    cell: Cell
    old: Value
    new: Value
    address: str = ""  # In the sheet, like "D5". Empty without a sheet.

    def __str__(self) -> str:
        return f"{self.cell}: {self.old} -> {self.new}{_format_address(self.address)}"


class RosterViolation(NamedTuple):
    """One location at which a rule is violated. `cells` may include dates before the period."""

    rule_index: int  # In `model.rules`.
    rule: Rule
    cells: tuple[Cell, ...]
    text: str
    address: str = ""  # Of the cells in the sheet, like "D5:F5, H7". Empty without a sheet.

    def __str__(self) -> str:
        return f"{self.text}{_format_address(self.address)}"


class InfeasibleRosterError(AcquestError):
    """No roster has the given cells and satisfies the rules that are never relaxed."""

    def __init__(
        self, message: str, rule_indexes: Iterable[int] = (), cells: Iterable[Cell] = ()
    ) -> None:
        super().__init__(message)
        self.rule_indexes, self.cells = tuple(rule_indexes), tuple(cells)


@dataclass(frozen=True)
class RosterCheck:
    """True if no hard rule is violated. `violations` lists those of hard rules first."""

    violations: tuple[RosterViolation, ...]
    penalty: int  # Each soft rule's weight, times the number of changes by which it is missed.
    unassigned_count: int

    @property
    def is_accepted(self) -> bool:
        return all(violation.rule.is_soft for violation in self.violations)

    def __bool__(self) -> bool:
        return self.is_accepted

    def __str__(self) -> str:
        hard_count = len({v.rule_index for v in self.violations if not v.rule.is_soft})
        heading = f"breaks {format_count(hard_count, 'rule')}" if hard_count else "accepted"
        if self.unassigned_count and not hard_count:
            cells = format_count(self.unassigned_count, "blank cell")
            heading = f"breaks no rule so far, but has {cells}"
        if self.penalty:
            heading += f", with a penalty of {self.penalty:,} for soft rules"
        return join_escaped_lines([heading, *format_violations(self.violations)])

    def to_dict(self) -> dict[str, Any]:
        lists: dict[str, list[Any]] = {"broken": [], "soft": []}
        for violation in self.violations:
            lists["soft" if violation.rule.is_soft else "broken"].append(
                {
                    "rule": violation.rule.text,
                    "text": violation.text,
                    "cells": [[employee, str(date)] for employee, date in violation.cells],
                    "address": violation.address,
                }
            )
        blanks = {"blanks": self.unassigned_count} if self.unassigned_count else {}
        return {"accepted": self.is_accepted, **lists, "penalty": self.penalty, **blanks}


@dataclass(frozen=True)
class RosterSolution:
    """`check` lists the rules that gave way. `is_optimal` is false if the search was cut short."""

    values: tuple[tuple[Value, ...], ...]
    check: RosterCheck
    is_optimal: bool
    changes: tuple[CellChange, ...] = ()

    @property
    def relaxed_rule_indexes(self) -> tuple[int, ...]:
        """The hard rules that were only `likely`, and left no solution."""
        hard = (v.rule_index for v in self.check.violations if not v.rule.is_soft)
        return tuple(dict.fromkeys(hard))

    def __str__(self) -> str:
        lines = [f"Change {format_count(len(self.changes), 'cell')}:"] if self.changes else []
        lines += [f"  {change}" for change in self.changes]
        for is_soft, own in itertools.groupby(self.check.violations, lambda v: v.rule.is_soft):
            lines.append(
                f"These soft rules gave way, for a penalty of {self.check.penalty:,}:"
                if is_soft
                else "No roster was found that keeps every hard rule. These, which are only "
                "likely, were relaxed:"
            )
            lines += format_violations(own)
        if not self.check.violations:
            lines.append("Every rule is kept.")
        if not self.is_optimal:
            lines.append("A better roster may exist. A higher time limit searches for longer.")
        return join_escaped_lines(lines)


def format_violations(violations: Iterable[RosterViolation]) -> Iterator[str]:
    """Yield a line for each rule, followed by its first locations."""
    for index, group in itertools.groupby(violations, lambda violation: violation.rule_index):
        own = list(group)
        yield f"  Rule {index + 1}{' (soft)' if own[0].rule.is_soft else ''}: {own[0].rule.text}"
        yield from (f"    {violation}" for violation in own[:MAX_LISTED_COUNT])
        if len(own) > MAX_LISTED_COUNT:
            yield f"    ... and {len(own) - MAX_LISTED_COUNT:,} more."


def _format_address(address: str) -> str:
    return f" [{address}]" if address else ""
