"""Checking, solving and repairing one period, against brute force on small rosters."""

import datetime
import itertools
import random

import pytest

from acquest import Model, Problem
from acquest.errors import InputError
from acquest.model.data import Status
from acquest.problem.periods import Period
from acquest.rostering import (
    Cell,
    InfeasibleRosterError,
    PeriodModel,
    find_exceptions,
    update_support,
)
from acquest.rules.bounds import NO_VIOLATION, Bounds
from acquest.rules.rule import Certainty, Rule, Support
from acquest.rules.selectors.axis_selector import AxisSelector
from acquest.rules.selectors.calendar import CalendarWeeks, EachPeriod
from acquest.rules.selectors.partitions import Chosen, Every, Excluding, FilterByAttribute
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.count import Count
from acquest.rules.templates.pattern import Pattern
from acquest.rules.templates.pro_rata import ProRata
from acquest.rules.templates.spread import Spread
from acquest.rules.value_sets import ValueSet

MONDAY = datetime.date(2027, 3, 1)
SYMBOLS = {"D": "D", "N": "N", ".": "off", "a": "AL", "?": None}
DAY, NIGHT, WORK = ValueSet(("D",)), ValueSet(("N",)), ValueSet(("off", "AL"), True)
DATES, STAFF, PERIOD = Every("date"), Every("employee"), EachPeriod("date")
PROBLEM = Problem.from_data(
    {
        "variables": {
            "roster": {
                "values": ["D", "N", "off", "AL"],
                "blank": "off",
                "fixed_values": ["AL"],
                "axes": {
                    "employee": ["Ana", "Ben", "Cy"],
                    "date": [f"2027-02-{day:02}" for day in range(1, 29)],
                },
            }
        },
        "facts": {"axes": {"employee": {"grade": {"Ana": "senior", "Ben": "staff"}}}},
    }
)


def create_rule(partitions, template, bounds=NO_VIOLATION, weight=None, kept_count=None):
    """It is likely if it has `kept_count`, and otherwise given."""
    spec = RuleSpec(AxisSelector(("roster",), tuple(partitions)), template, bounds)
    support = kept_count and Support(kept_count, kept_count, "case")
    certainty = Certainty.LIKELY if kept_count else Certainty.GIVEN
    return Rule(spec, certainty, PROBLEM.vocabulary, weight, support)


def create_model(*rules):
    return Model(PROBLEM, rules, Status.PARTIAL)


def create_period(offset=0, **rows):
    length = len(next(iter(rows.values())))
    dates = tuple(MONDAY + datetime.timedelta(offset + day) for day in range(length))
    values = tuple(tuple(SYMBOLS[symbol] for symbol in row) for row in rows.values())
    return Period("test", tuple(rows), dates, values)


NIGHT_THEN_DAY = create_rule([STAFF], Pattern((NIGHT, DAY), "date"))


def create_random_case(seed):
    """Return a model, a period of 2 by 4, and an independent penalty function."""
    rng = random.Random(seed)
    weights = [rng.randint(1, 9) for _ in range(4)]
    night_count, max_shift_count = rng.randint(1, 2), rng.randint(4, 16)
    model = create_model(
        NIGHT_THEN_DAY,
        create_rule([DATES], Count(DAY), Bounds(1, None), weights[0]),
        create_rule([DATES], Count(NIGHT), Bounds(night_count, night_count), weights[1]),
        create_rule(
            [PERIOD, STAFF], ProRata(Count(WORK), 28), Bounds(None, max_shift_count), weights[2]
        ),
        create_rule([PERIOD], Spread(NIGHT, "employee"), Bounds(None, 1), weights[3]),
    )
    period = create_period(**{n: "".join(rng.choices("?????aD", k=4)) for n in ("Ben", "Zoe")})

    def compute_penalty(rows):
        if any(("N", "D") in itertools.pairwise(row) for row in rows):
            return None
        limits = [(max_shift_count * (4 - row.count("AL")) + 14) // 28 for row in rows]
        max_night_count = max(row.count("N") for row in rows)
        degrees = [
            sum("D" not in day for day in zip(*rows)),
            sum(abs(day.count("N") - night_count) for day in zip(*rows)),
            sum(max(0, r.count("D") + r.count("N") - limit) for r, limit in zip(rows, limits)),
            max(0, max_night_count - min(row.count("N") + row.count("AL") for row in rows) - 1),
        ]
        return sum(weight * degree for weight, degree in zip(weights, degrees))

    return model, period, compute_penalty


def list_completions(values):
    options = [[value] if value else ["D", "N", "off"] for row in values for value in row]
    return [(cells[:4], cells[4:]) for cells in itertools.product(*options)]


@pytest.mark.parametrize("seed", range(8))
def test_solve_and_check_agree_with_brute_force(seed):
    model, period, compute_penalty = create_random_case(seed)
    period_model, completions = PeriodModel(model, period), list_completions(period.values)
    for rows in random.Random(seed).choices(completions, k=25):
        result = period_model.check(rows)
        assert (result.penalty if result.is_accepted else None) == compute_penalty(rows)
    solution = period_model.solve(time_limit=None, seed=seed)
    penalties = [p for p in map(compute_penalty, completions) if p is not None]
    assert solution.values in completions and solution.is_optimal
    assert compute_penalty(solution.values) == solution.check.penalty == min(penalties)


@pytest.mark.parametrize("seed", range(4))
def test_repair_is_optimal_and_keeps_pins_and_leave(seed):
    model, period, compute_penalty = create_random_case(seed)
    original = random.Random(seed).choice(list_completions(period.values))
    pin = Cell("Zoe", period.dates[seed])
    kept = [
        [v if v == "AL" or Cell(name, date) == pin else None for date, v in zip(period.dates, row)]
        for name, row in zip(period.employees, original)
    ]

    def count_changes(rows):
        return sum(old != new for old, new in zip(sum(original, ()), sum(rows, ())))

    costs = {
        rows: 3 * penalty + count_changes(rows)
        for rows in list_completions(kept)
        if (penalty := compute_penalty(rows)) is not None
    }
    solution = PeriodModel(model, period).repair(original, [pin], time_limit=None)
    assert costs[solution.values] == min(costs.values())
    assert len(solution.changes) == count_changes(solution.values)


def test_repair_of_a_large_roster_can_involve_any_employee():
    model = create_model(NIGHT_THEN_DAY, create_rule([DATES], Count(NIGHT), Bounds(1, None)))
    rows = {f"P{index}": "DD" for index in range(40)} | {"P17": "D.", "P3": "aN"}
    period = create_period(**rows)
    pins = [Cell(name, period.dates[1]) for name in rows]
    solution = PeriodModel(model, period).repair(pins=pins, time_limit=None)
    assert list(map(str, solution.changes)) == ["P17, Mon 1 Mar: D -> N"]


def test_sequences_and_weeks_continue_from_the_previous_period():
    weekly = create_rule([CalendarWeeks("date"), STAFF], Count(WORK), Bounds(None, 3))
    model, period = create_model(NIGHT_THEN_DAY, weekly), create_period(3, Ana="D.", Zoe="DD")
    previous = create_period(-4, Ben="NNNNNNN", Ana="NDDD.DN")
    assert PeriodModel(model, period).check()
    [violation] = PeriodModel(model, period, [previous]).check().violations
    assert violation.text == "Ana, Wed 3 Mar to Thu 4 Mar: N, D"
    result = PeriodModel(model, period, [previous]).check([["N", "N"], ["N", "N"]])
    assert [(v.rule_index, v.cells[0]) for v in result.violations] == [(1, ("Ana", MONDAY))]


def test_a_solution_leaves_the_rest_of_the_week_possible():
    model = create_model(
        create_rule([CalendarWeeks("date"), STAFF], Count(WORK), Bounds(5, None)),
        create_rule([DATES], Count(WORK), Bounds(None, 0), weight=1),
    )
    [row] = PeriodModel(model, create_period(Ana="?????")).solve(time_limit=None).values
    assert row.count("off") == 2


def test_a_week_of_leave_waives_a_weekly_minimum_but_not_cover():
    model = create_model(
        create_rule([CalendarWeeks("date"), STAFF], Count(WORK), Bounds(3, None)),
        create_rule([DATES], Count(WORK), Bounds(2, None), weight=1),
    )
    solution = PeriodModel(model, create_period(Ana="aaaaaa?", Ben="???????")).solve(
        time_limit=None
    )
    assert solution.check.is_accepted and solution.check.penalty == 6


def test_rules_reach_new_employees_and_lapse_with_those_who_left():
    model = create_model(
        create_rule([PERIOD, Excluding("employee", (0,)), STAFF], Count(NIGHT), Bounds(None, 0)),
        create_rule([PERIOD, Chosen("employee", (2,))], Count(DAY), Bounds(None, 0)),
        create_rule(
            [FilterByAttribute("employee", "grade", "senior"), DATES], Count(DAY), Bounds(0, 0)
        ),
    )
    period_model = PeriodModel(model, create_period(Ana="N.", Zoe="ND"))
    assert model.rules[0].text == "Nobody except Ana works N."
    assert [v.cells for v in period_model.check().violations] == [(("Zoe", MONDAY),)]
    assert '"Cy never works D.", does not apply' in period_model.notes[0]
    assert "No grade is known for Zoe" in period_model.notes[1]


@pytest.mark.parametrize(("kept_counts", "expected"), [((300, 20), 1), ((20, 300), 0)])
def test_the_least_supported_likely_rule_is_relaxed(kept_counts, expected):
    model = create_model(
        create_rule([DATES], Count(DAY), Bounds(1, None), kept_count=kept_counts[0]),
        create_rule([DATES], Count(NIGHT), Bounds(1, None), kept_count=kept_counts[1]),
    )
    solution = PeriodModel(model, create_period(Ana="???", Ben="?a?")).solve(time_limit=None)
    assert solution.relaxed_rule_indexes == (expected,)
    assert f"relaxed:\n  Rule {expected + 1}: {model.rules[expected].text}" in str(solution)
    assert "Tue 2 Mar: nobody" in str(solution) and len(solution.check.violations) == 1


def test_given_rules_are_never_relaxed():
    covers = [create_rule([DATES], Count(shift), Bounds(1, None)) for shift in (DAY, NIGHT)]
    model = create_model(NIGHT_THEN_DAY, *covers)
    with pytest.raises(InfeasibleRosterError) as conflict:
        PeriodModel(model, create_period(Ana="???", Ben="?a?")).solve(time_limit=None)
    assert conflict.value.rule_indexes == (1, 2)
    with pytest.raises(InfeasibleRosterError, match="Ana, Mon 1 Mar to Tue 2 Mar: N, D") as pinned:
        PeriodModel(model, create_period(Ana="ND?", Ben="???")).solve(time_limit=None)
    assert len(pinned.value.cells) == 2


def test_support_and_exceptions_span_period_boundaries():
    model = create_model(NIGHT_THEN_DAY)
    periods = [create_period(Ana="NDN", Ben="..N"), create_period(3, Ana="D..", Zoe="DDN")]
    assert [violation.text for violation in find_exceptions(model, 0, periods)] == [
        "Ana, Mon 1 Mar to Tue 2 Mar: N, D",
        "Ana, Wed 3 Mar to Thu 4 Mar: N, D",
    ]
    support = update_support(model, periods).rules[0].support
    assert support.total_count - support.satisfied_count == 2


def test_bad_values_and_pins_are_refused():
    period_model = PeriodModel(create_model(NIGHT_THEN_DAY), create_period(Ana="ND"))
    with pytest.raises(InputError, match="1 rows of 2 items"):
        period_model.check([["N"]])
    with pytest.raises(InputError, match=r"values: .*X"):
        period_model.check([["N", "X"]])
    with pytest.raises(InputError, match="no cell for Ben"):
        period_model.repair(pins=[Cell("Ben", MONDAY)])
