"""A model's rules as constraints on one period, with the days around it."""

import datetime
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from acquest.arrays import BoolArray, IntArray
from acquest.errors import InputError, error_context
from acquest.model.data import ModelData
from acquest.problem.expressions import Constraint
from acquest.problem.periods import (
    DATE_AXIS,
    EMPLOYEE_AXIS,
    Period,
    build_timeline,
    compute_name_key,
    require_roster_array,
)
from acquest.problem.variables import Value
from acquest.rostering.results import Cell, RosterValues
from acquest.rules.bounds import Bounds
from acquest.rules.instance_map import InstanceMap, TransferError
from acquest.rules.rule import Rule
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.calendar import CalendarWeeks, Weekends
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.pro_rata import ProRata
from acquest.rules.transfer import transfer_spec
from acquest.rules.wording import join_words
from acquest.solving.graph import ConstraintGraph

_MIN_HISTORY_LENGTH = 14  # In days.


class PeriodInstance:
    """The variables are the period's employees on its dates, the days before and its last week.

    Rules on sequences and weeks continue across both ends. Rows hold value indexes, or -1.
    """

    def __init__(self, model: ModelData, period: Period, previous: Iterable[Period]) -> None:
        if len(model.problem.vocabulary.arrays) > 1:
            raise InputError("a sheet with its own dates needs a model with only the array roster.")
        self.rules, self.period = model.rules, period
        self.notes: list[str] = []
        length = _compute_history_length(model.rules)
        history = _trim_history(previous, period, length)
        self.has_previous = bool(history)
        eve = period.dates[0] - datetime.timedelta(1)
        if not history and model.history and eve in model.history.dates:
            history = _trim_history([model.history], period, length)
        self.own_timeline = build_timeline(model.problem, [period])
        timeline = build_timeline(model.problem, [*_pad_weeks(period), *history, period])
        self.vocabulary = timeline.problem.vocabulary
        self.array = require_roster_array(self.vocabulary)
        self.variables = timeline.get_variables(period)  # Like `period.values`.
        self.own_variables = frozenset(self.variables.ravel().tolist())
        self.graph = ConstraintGraph(self.vocabulary)
        self.history_row = self.graph.encode_rows(timeline.assignment.to_row(self.vocabulary.size))
        self.history_row[self.variables] = -1
        self.lacks_history = not history and any(map(_is_continued_across_periods, model.rules))
        self._employees = dict(zip(self.variables[:, 0] // self.array.shape[1], period.employees))
        self._values = [self.vocabulary.decode_value(self.array, c) for c in self.array.values]
        self.is_fixed = np.isin(self.array.values, list(self.array.fixed_values))  # By value index.
        self.fixed_values = tuple(itertools.compress(self._values, self.is_fixed))
        self.choosable_values = tuple(itertools.compress(self._values, ~self.is_fixed))
        self._specs: list[RuleSpec] = []  # Those that apply, as they read on this period.
        self.constraints, self.rule_indexes, self.outputs = self._compile_rules(model)
        self.preferred_outputs = self.graph.add_constraint_sets(
            [self._build_own_constraints(spec) for spec in _list_middle_totals(self._specs)]
        )
        self.notes += self._format_attribute_notes()

    def get_cell(self, variable: int) -> Cell:
        employee_index, date_index = divmod(variable, self.array.shape[1])
        return Cell(self._employees[employee_index], self.array.axes[1].dates[date_index])

    def get_value(self, value_index: int) -> Value | None:
        return None if value_index < 0 else self._values[value_index]

    def encode_grid(self, values: RosterValues) -> IntArray:
        """Return the row with the history and `values`."""
        employee_count, date_count = self.variables.shape
        if [len(row) for row in values] != [date_count] * employee_count:
            raise InputError(
                f"values must have {employee_count} rows of {date_count} items, one for each "
                "employee and date."
            )
        with error_context("values"):
            indexes = {
                value: self.array.values.index(self.vocabulary.encode_value(self.array, value))
                for value in {value for row in values for value in row}
                if value is not None
            }
        row = self.history_row.copy()
        row[self.variables] = [[-1 if v is None else indexes[v] for v in own] for own in values]
        return row

    def decode_row(self, row: IntArray) -> tuple[tuple[Value, ...], ...]:
        """Return the period's values in the complete `row`."""
        return tuple(tuple(self._values[i] for i in own) for own in row[self.variables].tolist())

    def compute_degrees(self, row: IntArray) -> IntArray:
        """Return how far `row` is from satisfying each constraint, however it is completed."""
        degrees = self.graph.compute_degrees(row[None], self.outputs)[0]
        return np.where(self.find_waived(row), 0, degrees)

    def find_waived(self, row: IntArray) -> BoolArray:
        """Return the constraints on one employee that the fixed values of `row` make impossible.

        A week of leave has no days off and no shifts, and violates no minimum of either.
        """
        fixed_row = np.where((row >= 0) & self.is_fixed[row], row, self.history_row)
        is_violated = self.graph.compute_degrees(fixed_row[None], self.outputs)[0] > 0
        date_count = self.array.shape[1]
        for index in np.flatnonzero(is_violated).tolist():
            scope = self.constraints[index].scope
            is_violated[index] = len({variable // date_count for variable in scope}) == 1
        return is_violated

    def _compile_rules(self, model: ModelData) -> tuple[list[Constraint], IntArray, IntArray]:
        """Leave out the constraints that the period cannot affect, or the history has violated."""
        own_variables = self.own_variables
        entries = [
            (constraint, index)
            for index, rule in enumerate(model.rules)
            for constraint in self._transfer_rule(rule, index)
            if not own_variables.isdisjoint(constraint.scope)
        ]
        outputs = self.graph.add_constraint_sets([[constraint] for constraint, _ in entries])
        degrees = self.graph.compute_degrees(self.history_row[None], outputs)[0].tolist()
        kept = [
            index
            for index, (constraint, _) in enumerate(entries)
            if not degrees[index] or own_variables.issuperset(constraint.scope)
        ]
        rule_indexes = np.array([entries[index][1] for index in kept], dtype=np.int64)
        return [entries[index][0] for index in kept], rule_indexes, outputs[kept]

    def _transfer_rule(self, rule: Rule, index: int) -> Sequence[Constraint]:
        is_continued = _is_continued_across_periods(rule)
        new = self.vocabulary if is_continued else self.own_timeline.problem.vocabulary
        try:
            spec = transfer_spec(rule.spec, InstanceMap(rule.vocabulary, new))
        except TransferError as error:
            reason = str(error).replace("this problem", "this period")
            self.notes.append(f'Rule {index + 1}, "{rule.text}", does not apply: {reason}.')
            return ()
        self._specs.append(spec)
        return spec.build_constraints(new) if is_continued else self._build_own_constraints(spec)

    def _build_own_constraints(self, spec: RuleSpec) -> list[Constraint]:
        """Return the constraints of `spec`, which is on the period without its context."""
        new = self.own_timeline.problem.vocabulary
        constraints = spec.build_constraints(new)
        first_variables = self.variables[:, 0].tolist()
        date_count = require_roster_array(new).shape[1]
        mapping = [first + offset for first in first_variables for offset in range(date_count)]
        return [Constraint(c.relation, tuple(mapping[v] for v in c.scope)) for c in constraints]

    def _format_attribute_notes(self) -> Iterator[str]:
        """An employee who lacks an attribute is exempt from the rules that refer to it."""
        table = self.vocabulary.axis_attributes.get(EMPLOYEE_AXIS)
        partitions = (
            p for rule in self.rules for p in getattr(rule.spec.selector, "partitions", ())
        )
        used = {getattr(p, "attribute", None) for p in partitions if p.axis == EMPLOYEE_AXIS}
        for name, values in table.attributes.items() if table else ():
            missing = [employee for i, employee in self._employees.items() if i not in values]
            if name in used and missing:
                yield (
                    f"No {name} is known for {join_words(missing)}, so the rules that depend on it "
                    "do not apply to them. Add it to the sheet."
                )


def _is_continued_across_periods(rule: Rule) -> bool:
    """Whether `rule` is on sequences, weeks or weekends, and not on one date or one period."""
    selector, vocabulary = rule.spec.selector, rule.vocabulary
    if not isinstance(selector, AxisSelector):
        return False
    match [partition for partition in selector.partitions if partition.axis == DATE_AXIS]:
        case []:
            group = max(selector.list_groups(vocabulary), key=len, default=())
            return bool(group) and not rule.spec.template.is_per_period(group, vocabulary)
        case [CalendarWeeks()] | [Weekends(count=int())]:
            return True
    return False


def _list_middle_totals(specs: Sequence[RuleSpec]) -> Iterator[RuleSpec]:
    """Yield the middle fifth of the range of each pro rata total that has both bounds."""
    totals = [spec for spec in specs if isinstance(spec.template, ProRata)]
    for lower, upper in itertools.product(totals, repeat=2):
        low, high = lower.bounds.low, upper.bounds.high
        is_same_total = (lower.selector, lower.template) == (upper.selector, upper.template)
        if is_same_total and low is not None and high is not None:
            # At ten times the days, the bounds are precise to a tenth of a shift.
            assert isinstance(lower.template, ProRata)
            template = replace(lower.template, day_count=10 * lower.template.day_count)
            yield RuleSpec(lower.selector, template, Bounds(6 * low + 4 * high, 4 * low + 6 * high))


def _compute_history_length(rules: Iterable[Rule]) -> int:
    """Return the most days that a constraint can reach back."""
    lengths = [_MIN_HISTORY_LENGTH]
    for rule in filter(_is_continued_across_periods, rules):
        dates = rule.vocabulary.coordinates[DATE_AXIS]
        scopes = (c.scope for c in (*rule.constraints[:1], *rule.constraints[-1:]))
        lengths += [int(np.ptp(dates[list(scope)])) for scope in scopes]
    return max(lengths)


def _trim_history(previous: Iterable[Period], period: Period, length: int) -> list[Period]:
    """Return what `previous` has of the employees of `period`, in the `length` days before it."""
    trimmed = []
    for earlier in previous:
        columns = [
            i for i, d in enumerate(earlier.dates) if 0 < (period.dates[0] - d).days <= length
        ]
        if not columns:
            continue
        rows = dict(zip(map(compute_name_key, earlier.employees), earlier.values))
        absent_row = (None,) * len(earlier.dates)
        own_rows = (rows.get(compute_name_key(name), absent_row) for name in period.employees)
        keys = set(map(compute_name_key, period.employees))
        attributes = {
            name: {e: value for e, value in values.items() if compute_name_key(e) in keys}
            for name, values in earlier.attributes.items()
        }
        dates = tuple(earlier.dates[index] for index in columns)
        values = tuple(tuple(row[index] for index in columns) for row in own_rows)
        trimmed.append(Period(earlier.source, period.employees, dates, values, attributes))
    return trimmed


def _pad_weeks(period: Period) -> list[Period]:
    """Return unassigned days at the first Monday and the last Sunday, to make the weeks whole."""
    first, last = period.dates[0], period.dates[-1]
    ends = (
        first - datetime.timedelta(first.weekday()),
        last + datetime.timedelta(6 - last.weekday()),
    )
    values = ((None,),) * len(period.employees)
    return [replace(period, dates=(date,), values=values, attributes={}) for date in ends]
