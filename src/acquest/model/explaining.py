"""Explain infeasibility by minimal unsatisfiable subsets (MUS) and correction sets (MCS)."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from acquest.errors import InputError, format_suggestion, quote_value
from acquest.model.consistency import Assumption, ConsistencyChecker
from acquest.model.data import ModelData
from acquest.model.deadline import Deadline, OutOfTime
from acquest.model.smallest_conflict import shrink_to_smallest_conflict
from acquest.model.text import format_scope, join_escaped_lines, join_truncated
from acquest.problem.examples import Example
from acquest.problem.printing import format_constraint
from acquest.problem.variables import Vocabulary
from acquest.solving import conflicts
lazy from acquest.model.solution_search import solve_minimal_repair

METHODS = ("auto", "smallest", "quickxplain", "mergexplain", "camus")
_DETERMINISTIC_TIME_LIMITS = {"auto": 0.4, "smallest": math.inf}  # Independent of load.


@dataclass
class Explanation:
    """`conflicts` are minimal unsatisfiable subsets; `corrections` are minimal correction sets.

    If `finished` is false the search timed out and the lists are incomplete. `smallest` is whether
    the conflict is proved to have minimum cardinality, or None if the method does not try.
    """

    vocabulary: Vocabulary = field(repr=False)
    conflicts: list[list[Assumption]] = field(default_factory=list)
    corrections: list[list[Assumption]] = field(default_factory=list)
    finished: bool = False
    smallest: bool | None = None

    def __str__(self) -> str:
        return join_escaped_lines(self._format_lines())

    def to_dict(self) -> dict[str, object]:
        def encode_assumption(assumption: Assumption) -> dict[str, object]:
            texts = [
                format_constraint(constraint, self.vocabulary)
                for constraint in assumption.constraints
            ]
            return {"rule": assumption.rule_number, "text": assumption.text, "constraints": texts}

        return {
            "conflicts": [
                list(map(encode_assumption, assumptions)) for assumptions in self.conflicts
            ],
            "corrections": [
                list(map(encode_assumption, assumptions)) for assumptions in self.corrections
            ],
            "finished": self.finished,
            "smallest": self.smallest,
        }

    def _format_lines(self) -> Iterator[str]:
        yield "No plan exists."
        for conflict in self.conflicts:
            yield from ("", "These cannot all hold:" if conflict[1:] else "This cannot hold:")
            for assumption in conflict:
                yield from [f"  {assumption}", f"    at {assumption.location}"][
                    : 1 + bool(assumption.location)
                ]
        if self.smallest:
            yield "No conflict is smaller."
        elif self.smallest is not None:
            yield "Each of these is needed, but a smaller conflict may exist."
        if self.corrections:
            yield from ("", "For a plan to exist, give up any one of these:")
        for first, *others in self.corrections:
            yield f"  - {first}"
            yield from (f"    and {assumption}" for assumption in others)
        if not self.finished:
            yield from ("", "The time ran out before the explanation was complete.")


def explain_infeasibility(
    model: ModelData, given: Example, method: str, timeout: float | None
) -> Explanation | None:
    if method not in METHODS:
        raise InputError(
            f"{quote_value(method)} is not a method. {format_suggestion(method, METHODS)}"
        )
    vocabulary = model.problem.vocabulary
    checker = ConsistencyChecker(vocabulary, Deadline(timeout))
    assumptions = [
        Assumption(rule.text, rule.constraints, n)
        for n, rule in enumerate(model.rules, 1)
        if not rule.is_soft
    ]
    assumptions += [
        Assumption.from_given_value(variable, value, vocabulary)
        for variable, value in given.items()
    ]
    if checker.is_consistent(assumptions):
        return None
    explanation = Explanation(vocabulary)
    with suppress(OutOfTime):  # Results found before a timeout are kept.
        explanation.conflicts = [checker.find_minimal_conflict(assumptions)]
        if method in _DETERMINISTIC_TIME_LIMITS:
            _shrink_conflict(explanation, assumptions, checker, _DETERMINISTIC_TIME_LIMITS[method])
        elif method == "mergexplain":
            explanation.conflicts = conflicts.mergexplain(assumptions, checker.is_consistent)
        if method == "camus":
            _enumerate_all_sets(explanation, assumptions, checker)
        else:
            explanation.corrections += _find_corrections(
                model, assumptions, explanation.conflicts[0], checker
            )
        for index, conflict in enumerate(explanation.conflicts):
            explanation.conflicts[index] = _locate_conflict(conflict, checker)
        explanation.finished = True
    explanation.corrections.sort(key=len)
    return explanation


def _enumerate_all_sets(
    explanation: Explanation, assumptions: list[Assumption], checker: ConsistencyChecker
) -> None:
    all_conflicts: list[list[Assumption]] = []
    for kind, part in conflicts.camus(
        assumptions, checker.is_consistent, checker.find_direct_conflict
    ):
        if kind == "correction":
            explanation.corrections.append(part)
        else:
            all_conflicts.append(part)
            explanation.conflicts = all_conflicts
        checker.check_deadline()


def _shrink_conflict(
    explanation: Explanation,
    assumptions: list[Assumption],
    checker: ConsistencyChecker,
    deterministic_time_limit: float,
) -> None:
    explanation.smallest = False
    with checker.limit_deterministic_time(deterministic_time_limit):
        explanation.conflicts = [
            shrink_to_smallest_conflict(assumptions, explanation.conflicts[0], checker)
        ]
        explanation.smallest = True


def _find_corrections(
    model: ModelData,
    assumptions: list[Assumption],
    conflict: list[Assumption],
    checker: ConsistencyChecker,
) -> Iterator[list[Assumption]]:
    """Yield a minimum set of given values, then each singleton MCS, or else a minimum MCS."""
    given = Example.of(dict(assumption.given for assumption in assumptions if assumption.given))
    solution, finished = solve_minimal_repair(model, given, checker.deadline)
    if not finished:
        raise checker.deadline.build_error()
    changed_values = [
        c for c in assumptions if solution and c.given and solution[c.given[0]] != c.given[1]
    ]
    if changed_values:
        yield changed_values
    # A singleton correction set is a member of every conflict.
    singletons = [
        [c] for c in conflict if checker.is_consistent([o for o in assumptions if o is not c])
    ]
    yield from (singleton for singleton in singletons if singleton != changed_values)
    if not singletons and len(changed_values) != 2:
        smallest = next(
            conflicts.enumerate_correction_sets(
                assumptions, checker.is_consistent, checker.find_direct_conflict
            )
        )
        if not changed_values or len(smallest) < len(changed_values):
            yield smallest


def _locate_conflict(conflict: list[Assumption], checker: ConsistencyChecker) -> list[Assumption]:
    """Restrict each rule to its constraints in a minimal conflict, and set its `location`."""
    origin_by_part = {
        replace(assumption, constraints=(constraint,)): assumption
        for assumption in conflict
        for constraint in assumption.constraints
    }
    needed = checker.find_minimal_conflict(list(origin_by_part))
    located = []
    for assumption in conflict:
        kept = tuple(part.constraints[0] for part in needed if origin_by_part[part] is assumption)
        scopes = dict.fromkeys(constraint.scope for constraint in kept if constraint.scope)
        location = join_truncated(
            (format_scope(s, checker.vocabulary) for s in scopes), len(scopes), "; "
        )
        located.append(
            replace(
                assumption, constraints=kept, location=location * (kept != assumption.constraints)
            )
        )
    return located
