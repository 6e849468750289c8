"""The JSON schema of one problem's rules, and the decoding of a reply that follows it.

Names are enumerations of the problem's own, so that a constrained model can invent none.
"""

from collections.abc import Iterable
from typing import Any

from acquest.problem.calendar import WEEKDAY_NAMES
from acquest.problem.variables import Array
from acquest.rules.bounds import NO_VIOLATION, Bounds
from acquest.rules.selectors.catalogue import propose_selectors
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.all_different import AllDifferent
from acquest.rules.templates.count import Count
from acquest.rules.templates.sums import Sum
from acquest.rules.value_sets import ValueSet
from acquest.text.drafts import ReadingDraft
from acquest.text.general.grammar import GeneralGrammar
from acquest.text.roster.clause import Parse
from acquest.text.roster.grammar import RosterGrammar
from acquest.text.roster.statement import Indexes, RosterFeature, RosterStatement, TimeSpan

type Schema = dict[str, Any]

_MAX_LIST_LENGTH, _MAX_RULE_COUNT, _MAX_SELECTOR_COUNT, _MAX_LISTED_VARIABLES = 6, 3, 20, 200
_MAX_BOUND = 99_999
_OPERATORS = ("==", "!=", "<=", ">=")
_BOUND: Schema = {
    "anyOf": [{"type": "integer", "minimum": 0, "maximum": _MAX_BOUND}, {"type": "null"}]
}
_ROSTER_FEATURES = {
    "people on the shifts each day": (RosterFeature.COVER, TimeSpan.PERIOD),
    "shifts of each person in total": (RosterFeature.TOTAL, TimeSpan.PERIOD),
    "shifts of each person each week": (RosterFeature.TOTAL, TimeSpan.WEEK),
    "shifts of each person in a row": (RosterFeature.RUN, TimeSpan.PERIOD),
    "minutes of each person each week": (RosterFeature.MINUTES, TimeSpan.WEEK),
    "weekends worked by each person": (RosterFeature.WEEKENDS, TimeSpan.PERIOD),
}
_SEQUENCE, _WHOLE_WEEKEND = (
    "never these shifts on consecutive days",
    "both days of a weekend or neither",
)
_ALL_DIFFERENT, _SUM, _COUNT, _CONDITION = "all different", "sum", "count of a value", "if then"


class RuleSchema:
    def __init__(self, general: GeneralGrammar, roster: RosterGrammar | None) -> None:
        self._general, self._roster = general, roster
        self._vocabulary = vocabulary = general.problem.vocabulary
        selectors = [] if roster else propose_selectors(vocabulary)[:_MAX_SELECTOR_COUNT]
        self._selectors = {selector.format_phrase(vocabulary): selector for selector in selectors}
        variables = range(vocabulary.size if vocabulary.size <= _MAX_LISTED_VARIABLES else 0)
        self._variables = {vocabulary.format_label(variable): variable for variable in variables}
        self._staff: dict[str, Indexes] = {}
        self._shifts: dict[str, Indexes] = {}
        if roster:
            layout = roster.layout
            self._staff = {name: frozenset([index]) for index, name in layout.staff_names.items()}
            for attribute in layout.staff_attributes.attributes:
                classes = layout.staff_attributes.group_by_attribute(attribute).items()
                self._staff |= {f"{attribute}={value}": frozenset(m) for value, m in classes}
            self._shifts = {name: frozenset([index]) for index, name in layout.shift_names.items()}
            self._shifts["any work"] = layout.work

    def build_schema(self) -> Schema:
        variants = self._list_roster_variants() if self._roster else self._list_general_variants()
        rules = {"type": "array", "items": {"anyOf": variants}, "maxItems": _MAX_RULE_COUNT}
        return _build_object(rules=rules)

    def decode_reply(self, reply: Any, cost: float) -> list[ReadingDraft]:
        """Return the conjunction of the reply's rules, or nothing if one is outside the schema."""
        try:
            drafts = [self._decode_rule(rule) for rule in reply["rules"][:_MAX_RULE_COUNT]]
        except LookupError, TypeError, ValueError:
            return []
        specs = tuple(spec for draft in drafts if draft for spec in draft.specs)
        return [ReadingDraft(cost, specs)] if drafts and all(drafts) else []

    def _list_roster_variants(self) -> list[Schema]:
        staff, shifts = (
            _build_list(_build_enum(self._staff)),
            _build_list(_build_enum(self._shifts), 1),
        )
        return [
            _build_object(
                rule=_build_enum(_ROSTER_FEATURES),
                shifts=shifts,
                minimum=_BOUND,
                maximum=_BOUND,
                only_staff=staff,
                only_weekdays=_build_list(_build_enum(WEEKDAY_NAMES)),
            ),
            _build_object(
                rule=_build_enum([_SEQUENCE]), shifts=shifts | {"minItems": 2}, only_staff=staff
            ),
            _build_object(rule=_build_enum([_WHOLE_WEEKEND]), only_staff=staff),
        ]

    def _list_general_variants(self) -> list[Schema]:
        arrays = self._vocabulary.arrays.values()
        labels = {
            self._vocabulary.format_value(a, v): 0
            for a in arrays
            if a.is_categorical
            for v in a.values
        }
        value = {
            "anyOf": [
                {"type": "integer", "minimum": -_MAX_BOUND, "maximum": _MAX_BOUND},
                *[_build_enum(labels)] * bool(labels),
            ]
        }
        variants = []
        if self._selectors:
            groups, bounds = _build_enum(self._selectors), {"minimum": _BOUND, "maximum": _BOUND}
            variants += [
                _build_object(rule=_build_enum([_ALL_DIFFERENT]), groups=groups),
                _build_object(rule=_build_enum([_SUM]), groups=groups, **bounds),
                _build_object(rule=_build_enum([_COUNT]), groups=groups, value=value, **bounds),
            ]
        if self._variables:
            variable = _build_enum(self._variables)
            operand = {"anyOf": [*value["anyOf"], variable]}
            test = _build_object(variable=variable, operator=_build_enum(_OPERATORS), value=operand)
            variants.append(
                _build_object(
                    rule=_build_enum([_CONDITION]),
                    if_all=_build_list(test),
                    then_any=_build_list(test, 1),
                )
            )
        return variants

    def _decode_rule(self, rule: Any) -> ReadingDraft | None:
        kind = rule["rule"]
        if self._roster:
            return self._roster.build_draft(Parse(0, (self._decode_statement(rule),)))
        if kind == _CONDITION:
            tests = [f"not ({self._format_test(test)})" for test in rule["if_all"]]
            tests += map(self._format_test, rule["then_any"])
            return self._general.build_condition_draft(" or ".join(tests), 0)
        selector = self._selectors[rule["groups"]]
        array = self._vocabulary.arrays[selector.arrays[0]]
        if kind == _ALL_DIFFERENT:
            return ReadingDraft(0, (RuleSpec(selector, AllDifferent()),))
        if kind == _SUM:
            return (
                None
                if array.is_categorical
                else ReadingDraft(0, (RuleSpec(selector, Sum(), _decode_bounds(rule)),))
            )
        values = ValueSet.from_codes(
            [self._find_code(array, rule["value"])], array, self._vocabulary
        )
        is_shared = len({self._vocabulary.arrays[name].values for name in selector.arrays}) == 1
        return (
            ReadingDraft(0, (RuleSpec(selector, Count(values), _decode_bounds(rule)),))
            if is_shared and kind == _COUNT
            else None
        )

    def _decode_statement(self, rule: Any) -> RosterStatement:
        assert self._roster
        layout = self._roster.layout
        staff = frozenset().union(*(self._staff[name] for name in rule["only_staff"])) or None
        if rule["rule"] == _WHOLE_WEEKEND:
            return RosterStatement(RosterFeature.WHOLE_WEEKEND, layout.work, NO_VIOLATION, staff)
        steps = tuple(self._shifts[name] for name in rule["shifts"])
        if rule["rule"] == _SEQUENCE:
            return RosterStatement(RosterFeature.SEQUENCE, staff=staff, steps=steps)
        feature, span = _ROSTER_FEATURES[rule["rule"]]
        weekdays = [WEEKDAY_NAMES.index(name) for name in rule["only_weekdays"]]
        days = layout.select_days(*weekdays) if weekdays else None
        return RosterStatement(
            feature, frozenset().union(*steps), _decode_bounds(rule), staff, days, span
        )

    def _format_test(self, test: Any) -> str:
        vocabulary, variable = self._vocabulary, self._variables[test["variable"]]
        array, op, value = (
            vocabulary.get_array(variable),
            _OPERATORS[_OPERATORS.index(test["operator"])],
            test["value"],
        )
        if value in self._variables and vocabulary.parse_value(array, value) is None:
            operand = vocabulary.format_reference(self._variables[value])
        elif type(value) is int and not array.is_categorical:
            operand = str(value)
        else:
            operand = repr(vocabulary.decode_value(array, self._find_code(array, value)))
        return f"{vocabulary.format_reference(variable)} {op} {operand}"

    def _find_code(self, array: Array, value: object) -> int:
        if (code := self._vocabulary.parse_value(array, str(value))) is None:
            raise ValueError(f"{value!r} is not a value of {array.name}")
        return code


def _decode_bounds(rule: Any) -> Bounds:
    ends = rule["minimum"], rule["maximum"]
    if not all(end is None or (type(end) is int and 0 <= end <= _MAX_BOUND) for end in ends):
        raise ValueError(f"minimum and maximum are {ends}, not integers or null")
    return Bounds(*ends)


def _build_enum(names: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(names)}


def _build_list(items: Schema, min_length: int = 0) -> Schema:
    return {"type": "array", "items": items, "minItems": min_length, "maxItems": _MAX_LIST_LENGTH}


def _build_object(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
