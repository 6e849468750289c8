"""A roster with one variable for each employee and day, whose values are shifts."""

import itertools

from acquest.problem.calendar import WEEKDAY_NAMES
from acquest.problem.examples import Example
from acquest.problem.expressions import Expr, Var, make_call, substitute_variables
from acquest.problem.variables import Array, AttributeTable, Axis, Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.selectors.calendar import CalendarWeeks, EachPeriod, WeekdayPairs, Weekends
from acquest.rules.selectors.index_relations import At, Offset
from acquest.rules.selectors.linked_pairs import LinkedPairs
from acquest.rules.selectors.partitions import AxisPartition, Blocks, Subset, Windows
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.base import Template
from acquest.rules.templates.count import Count
from acquest.rules.templates.pattern import Pattern
from acquest.rules.templates.relation import Relation
from acquest.rules.templates.run_length import RunLength
from acquest.rules.templates.weekends import AllOrNone, WeekendCount
from acquest.rules.templates.weighted_count import WeightedCount
from acquest.rules.templates.window_count import WindowCount
from acquest.rules.value_sets import ValueSet, build_membership, find_rest_codes
from acquest.text.roster.layout import SATURDAY, RosterLayout
from acquest.text.roster.statement import Indexes, RosterFeature, RosterStatement, TimeSpan

_MINUTES_PER_UNIT = {"min": 1, "hour": 60, "hrs": 60}  # By part of an attribute's name.
_MAX_SHIFT_HOURS = 24
_MAX_CLASH_COUNT = 12
_REST_CODES = frozenset(["o", "x", "r", "do", "rd", "0", "", "none", "dayoff", "day_off", "."])


class GridLayout(RosterLayout):
    def __init__(self, vocabulary: Vocabulary, array: Array, day_axis: Axis) -> None:
        super().__init__(vocabulary, array, day_axis)
        self._staff_axis = axis = next(axis for axis in array.axes if axis != day_axis)
        self.staff_names = {index: axis.format_label(index) for index in range(axis.size)}
        self.staff_noun = axis.name
        self.staff_attributes = vocabulary.axis_attributes.get(axis.name, AttributeTable())
        self.shift_names = {code: vocabulary.format_value(array, code) for code in array.values}
        self.shift_attributes = vocabulary.value_attributes.get(array.name, AttributeTable())
        coded = [c for c, name in self.shift_names.items() if name.casefold() in _REST_CODES]
        self.rest = frozenset(find_rest_codes(array, vocabulary) or coded[:1]) | array.fixed_values
        self.days_off = self.rest - array.fixed_values

    def build_specs(self, statement: RosterStatement) -> list[RuleSpec]:
        match statement.feature:
            case RosterFeature.COVER | RosterFeature.JOINT:
                return self._build_column_specs(statement)
            case RosterFeature.CLASH:
                return self._build_clash_specs(statement)
            case RosterFeature.SUPERVISION:
                return [
                    self._build_supervision_spec(statement, e)
                    for e in sorted(statement.staff or ())
                ]
        rows = self.build_iteration(self._staff_axis, statement.staff)
        return [
            RuleSpec(self.create_selector(*partitions, *rows), template, bounds)
            for partitions, template, bounds in self._list_row_parts(statement)
        ]

    def find_sole_employee(self, example: Example) -> int | None:
        shown = set(self.vocabulary.coordinates[self._staff_axis.name][example.variables].tolist())
        return shown.pop() if len(shown) == 1 else None

    def _build_column_specs(self, statement: RosterStatement) -> list[RuleSpec]:
        values, staff = (
            self._build_set(statement.shifts),
            self.build_filter(self._staff_axis, statement.staff),
        )
        template = Count(values) if statement.feature is RosterFeature.COVER else AllOrNone(values)
        return [
            RuleSpec(
                self.create_selector(*staff, *self.build_iteration(self.day_axis, days)),
                template,
                statement.bounds,
            )
            for days in self.split_by_weekday(statement.days)
        ]

    def _build_clash_specs(self, statement: RosterStatement) -> list[RuleSpec]:
        pairs = list(itertools.product(sorted(statement.staff or ()), sorted(statement.partners)))
        if statement.days is not None or len(pairs) > _MAX_CLASH_COUNT:
            return []
        name = self.array.name
        tests = (
            self._build_test(k, self.all_shifts - step) for k, step in enumerate(statement.steps)
        )
        form = make_call("or", *tests)
        same_day = Offset(self.day_axis.name, 0, 0)
        return [
            RuleSpec(
                LinkedPairs(name, name, (At(self._staff_axis.name, a, b), same_day)), Relation(form)
            )
            for a, b in pairs
            if a != b
        ]

    def _build_supervision_spec(self, statement: RosterStatement, employee: int) -> RuleSpec:
        members = sorted({employee, *statement.partners})
        others = self.all_shifts - statement.shifts
        tests = (
            self._build_test(position, others if member == employee else statement.shifts)
            for position, member in enumerate(members)
        )
        days = self.build_iteration(self.day_axis, statement.days)
        selector = self.create_selector(Subset(self._staff_axis.name, tuple(members)), *days)
        return RuleSpec(selector, Relation(make_call("or", *tests)))

    def _list_row_parts(
        self, statement: RosterStatement
    ) -> list[tuple[tuple[AxisPartition, ...], Template, Bounds]]:
        """Return the partitions of the days, the template and the bounds of each rule."""
        axis, bounds, values = self.day_axis, statement.bounds, self._build_set(statement.shifts)
        name, is_plain = axis.name, statement.days is None
        match statement.feature:
            case RosterFeature.RUN if is_plain:
                return [((), RunLength(values, name), bounds)]
            case RosterFeature.SEQUENCE if is_plain:
                pattern = Pattern(tuple(map(self._build_set, statement.steps)), name)
                if statement.weekdays is None:
                    return [((), pattern, bounds)]
                first, second = (WEEKDAY_NAMES[weekday] for weekday in statement.weekdays)
                return [((WeekdayPairs(name, first, second),), pattern, bounds)] * bool(axis.dates)
            case RosterFeature.WHOLE_WEEKEND if axis.dates:
                return [((Weekends(name, 1),), AllOrNone(values), bounds)]
            case RosterFeature.WHOLE_WEEKEND:
                starts = sorted(self.select_days(SATURDAY) - {axis.size - 1})
                return [((Subset(name, (d, d + 1)),), AllOrNone(values), bounds) for d in starts]
            case RosterFeature.WEEKENDS if axis.dates and statement.span is TimeSpan.WINDOW:
                return [((Weekends(name, statement.length),), WeekendCount(values, name), bounds)]
            case RosterFeature.WEEKENDS if axis.dates:
                return [((Weekends(name), EachPeriod(name)), WeekendCount(values, name), bounds)]
            case RosterFeature.TOTAL if statement.span is TimeSpan.WINDOW and is_plain:
                return [((), WindowCount(values, name, statement.length), bounds)]
            case RosterFeature.TOTAL:
                parts = self.split_by_weekday(statement.days) if bounds.high == 0 else None
                return [
                    (self._build_span(statement, days), Count(values), bounds)
                    for days in parts or [statement.days]
                ]
            case RosterFeature.MINUTES if duration := self._find_duration():
                attribute, unit = duration
                low = None if bounds.low is None else -(-bounds.low // unit)
                scaled = Bounds(low, None if bounds.high is None else bounds.high // unit)
                span = self._build_span(statement, statement.days)
                return [(span, WeightedCount(attribute), scaled)]
        return []

    def _build_span(
        self, statement: RosterStatement, days: Indexes | None
    ) -> tuple[AxisPartition, ...]:
        name, is_dated = self.day_axis.name, bool(self.day_axis.dates)
        selected = self.build_filter(self.day_axis, days)
        match statement.span:
            case TimeSpan.WEEK if is_dated and days == self.select_days(SATURDAY, SATURDAY + 1):
                return (*selected, Weekends(name, 1))
            case TimeSpan.WEEK:
                return (CalendarWeeks(name) if is_dated else Blocks(name, 7, True), *selected)
            case TimeSpan.DAY:
                return (Blocks(name, 1), *selected)
            case TimeSpan.BLOCK:
                return (Blocks(name, statement.length, True), *selected)
            case TimeSpan.WINDOW:
                return (Windows(name, statement.length), *selected)
        return (*selected, EachPeriod(name)) if is_dated else selected

    def _build_test(self, position: int, shifts: Indexes) -> Expr:
        """Return the condition that the variable at `position` of a group has one of `shifts`."""
        test = build_membership(self.array.start_index, tuple(sorted(shifts)), self.vocabulary)
        return substitute_variables(test, lambda _: Var(position))

    def _find_duration(self) -> tuple[str, int] | None:
        """Return the attribute that holds each shift's length, and its unit in minutes."""
        for name, amounts in self.shift_attributes.attributes.items():
            if all(type(amount) is int for amount in amounts.values()):
                for part, unit in _MINUTES_PER_UNIT.items():
                    if part in name.casefold():
                        return name, unit
                if name.casefold() in ("length", "duration"):
                    return name, 60 if max(map(int, amounts.values())) <= _MAX_SHIFT_HOURS else 1
        return None

    def _build_set(self, shifts: Indexes) -> ValueSet:
        """Work is the complement of rest, so that it includes a shift that is added later."""
        others = self.all_shifts - shifts
        is_complement = bool(others) and (shifts == self.work or len(others) < len(shifts) - 1)
        values = ValueSet.from_codes(
            others if is_complement else shifts, self.array, self.vocabulary
        )
        return values.invert_set() if is_complement else values
