"""A roster with variables for each day and shift, whose values are the employees."""

from acquest.problem.expressions import NOT_EQUAL
from acquest.problem.variables import Array, AttributeTable, Axis, Vocabulary
from acquest.rules.bounds import Bounds
from acquest.rules.selectors.calendar import CalendarWeeks
from acquest.rules.selectors.index_relations import At, Offset
from acquest.rules.selectors.linked_pairs import LinkedPairs
from acquest.rules.selectors.partitions import AxisPartition, Blocks, PeriodBoundary, Windows
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.all_different import AllDifferent
from acquest.rules.templates.count import Count
from acquest.rules.templates.relation import Relation
from acquest.rules.templates.run_length import RunLength
from acquest.rules.value_sets import ValueSet
from acquest.text.roster.layout import RosterLayout
from acquest.text.roster.statement import Indexes, RosterFeature, RosterStatement, TimeSpan

_OFF = -1  # Not an index of the axis: an employee is off on a day that does not name them.
_DEFAULT_SHIFT_NAMES = {2: ("early", "late"), 3: ("early", "late", "night")}


class SeatLayout(RosterLayout):
    def __init__(self, vocabulary: Vocabulary, array: Array, day_axis: Axis, axis: Axis) -> None:
        super().__init__(vocabulary, array, day_axis)
        self._shift_axis = axis
        self.staff_names = {code: vocabulary.format_value(array, code) for code in array.values}
        self.staff_noun = "person"
        self.staff_attributes = vocabulary.value_attributes.get(array.name, AttributeTable())
        default_names = _DEFAULT_SHIFT_NAMES.get(
            axis.size, map(axis.format_label, range(axis.size))
        )
        self.shift_names = dict(enumerate(axis.labels or default_names)) | {_OFF: "off"}
        self.shift_attributes = vocabulary.axis_attributes.get(axis.name, AttributeTable())
        self.ordinal_shift_names = {f"shift {k + 1}": k for k in range(axis.size)}
        self.ordinal_shift_names |= {"first shift": 0, "last shift": axis.size - 1}
        self.rest = self.days_off = frozenset([_OFF])

    def build_specs(self, statement: RosterStatement) -> list[RuleSpec]:
        shifts, bounds = statement.shifts, statement.bounds
        if statement.feature is RosterFeature.SEQUENCE:
            return self._build_sequence_specs(statement)
        if shifts == self.rest and statement.feature is RosterFeature.TOTAL:
            shifts, bounds = self.work, self._invert_bounds(statement)
        if _OFF in shifts:
            return []
        selected = self.build_filter(self._shift_axis, shifts)
        staff = statement.staff
        people = (
            [None] if staff is None else [self._build_set(frozenset([e])) for e in sorted(staff)]
        )
        match statement.feature:
            case RosterFeature.COVER:
                days = self.build_iteration(self.day_axis, statement.days)
                values = self._build_set(staff or self.all_staff)
                return [RuleSpec(self.create_selector(*days, *selected), Count(values), bounds)]
            case RosterFeature.TOTAL:
                selector = self.create_selector(*self._build_span(statement), *selected)
                if staff is None and bounds == Bounds(None, 1):
                    return [RuleSpec(selector, AllDifferent())]
                if staff is not None and bounds.high == 0:
                    people = [self._build_set(staff)]
                return [RuleSpec(selector, Count(values), bounds) for values in people]
            case RosterFeature.RUN if statement.days is None:
                selector, name = self.create_selector(*selected), self.day_axis.name
                return [RuleSpec(selector, RunLength(values, name), bounds) for values in people]
        return []

    def _build_sequence_specs(self, statement: RosterStatement) -> list[RuleSpec]:
        if len(statement.steps) != 2 or statement.staff or statement.days or statement.weekdays:
            return []
        first, second = map(sorted, statement.steps)
        if _OFF in (*first, *second):
            return []
        name, shift, day = self.array.name, self._shift_axis.name, self.day_axis.name
        if (first, second) == ([self._shift_axis.size - 1], [0]) and len(self.array.axes) == 2:
            return [RuleSpec(self.create_selector(PeriodBoundary(shift, day)), AllDifferent())]
        ends = [[None] if step == self.work else sorted(step) for step in statement.steps]
        return [
            RuleSpec(
                LinkedPairs(name, name, (Offset(day, 1, 1), At(shift, a, b))), Relation(NOT_EQUAL)
            )
            for a in ends[0]
            for b in ends[1]
        ]

    def _build_span(self, statement: RosterStatement) -> tuple[AxisPartition, ...]:
        axis = self.day_axis
        selected = self.build_filter(axis, statement.days)
        match statement.span:
            case TimeSpan.DAY:
                return self.build_iteration(axis, statement.days)
            case TimeSpan.WEEK if axis.size > 7:
                weeks = CalendarWeeks(axis.name) if axis.dates else Blocks(axis.name, 7, True)
                return (weeks, *selected)
            case TimeSpan.WINDOW:
                return (Windows(axis.name, statement.length), *selected)
            case TimeSpan.BLOCK:
                return (Blocks(axis.name, statement.length, True), *selected)
        return selected

    def _invert_bounds(self, statement: RosterStatement) -> Bounds:
        """Return bounds on shifts for bounds on days off, at one shift a day."""
        lengths = {
            TimeSpan.PERIOD: len(statement.days or self.all_days),
            TimeSpan.WEEK: 7,
            TimeSpan.DAY: 1,
        }
        length = lengths.get(statement.span, statement.length)
        high, low = statement.bounds.high, statement.bounds.low
        return Bounds(*(None if bound is None else length - bound for bound in (high, low)))

    def _build_set(self, staff: Indexes) -> ValueSet:
        return ValueSet.from_codes(staff, self.array, self.vocabulary)
