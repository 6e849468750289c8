"""Dated rosters in particular shapes are read correctly, or rejected with a cell's address."""

import datetime
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from support.roster_sheets import (
    Style,
    create_ward,
    get_period_values,
    write_sheet,
    write_workbook,
)

from acquest import Problem, read_plans, write_plans
from acquest.errors import InputError
from acquest.io.tables import (
    LAYOUTS,
    DiagnosticKind,
    Role,
    draft_problem,
    find_rosters,
    load_document,
    read_periods,
    read_unfilled_roster,
)
from acquest.io.tables.rosters.blocks import compute_roles
from acquest.problem.layout import TableLayout

NAMES = ["Ana Ruiz", "Ben Okoro", "Cara Lind", "Dev Shah", "Eli Moss", "Fay Wong"]
PATTERN = ["E", "E", "L", "N", "", ""]
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]


def list_dates(first, count):
    return [datetime.date.fromisoformat(first) + datetime.timedelta(day) for day in range(count)]


MARCH = list_dates("2027-03-01", 31)
DAYS = [date.day for date in MARCH]


def get_code(name, date):
    return PATTERN[(NAMES.index(name) + date.toordinal()) % len(PATTERN)]


def build_body(dates=MARCH, names=NAMES, left=lambda name: [name], right=()):
    return [[*left(name), *(get_code(name, date) for date in dates), *right] for name in names]


def list_names(code, date):
    return [name for name in NAMES if get_code(name, date) == code]


def build_expected(dates=MARCH):
    return {(name, date): get_code(name, date) or "off" for name in NAMES for date in dates}


def transpose_rows(rows):
    return list(map(list, zip(*rows)))


def build_weekly_blocks(format_header):
    weeks = [MARCH[start : start + 7] for start in range(0, 28, 7)]
    blocks = ([["Name", *map(format_header, week)], *build_body(week), []] for week in weeks)
    return [row for block in blocks for row in block]


def get_kinds(diagnostics):
    return {diagnostic.kind for diagnostic in diagnostics}


GRID = [["Name", *MARCH], *build_body()]
SHAPES = {
    "headers below the days": [
        ["Off duty March 2027"],
        ["", *DAYS],
        ["Name", *(WEEKDAYS[date.weekday()][0] for date in MARCH)],
        *build_body(),
    ],
    "month as a date in the corner": [[MARCH[0], *DAYS], *build_body()],
    "title without accents": [["DIENSTPLAN MARZ 2027"], ["", *DAYS], *build_body()],
    "weekday that is also a month": [
        ["Turni marzo 2027"],
        [
            "",
            *(
                f"{['lun', 'mar', 'mer', 'gio', 'ven', 'sab', 'dom'][d.weekday()]} {d.day}"
                for d in MARCH
            ),
        ],
        *build_body(),
    ],
    "serial numbers": [["Name", *range(46447, 46478)], *build_body()],
    "first and last names": [
        ["ID", "First", "Last", *MARCH],
        *build_body(left=lambda name: [100 + 7 * NAMES.index(name), *name.split()]),
    ],
    "names on both sides": [["Name", *MARCH, "Name"], *([*r, r[0]] for r in build_body())],
    "events, counts and a legend": [
        GRID[0],
        ["Events", "", "Fire drill", "", "Audit day"],
        *build_body(),
        ["Cover", *["2/1/1"] * 31],
        ["Key", "E", "Early", "L", "Late", "N", "Night"],
        [],
        ["Approved by:"],
    ],
    "weekly totals between dates": [[*row[:8], 37.5, *row[8:]] for row in GRID],
    "hours beside each shift": [
        ["Name", *(cell for date in MARCH for cell in (date, ""))],
        ["", *["Shift", "Hours"] * 31],
        *([name, *(c for code in row for c in (code, code and 8))] for name, *row in build_body()),
    ],
    "repeated rows for a shift": [
        ["Shift", *MARCH],
        *(
            [label, *(list_names(code, date)[index] for date in MARCH)]
            for label, code, index in [("E", "E", 0), ("", "E", 1), ("L", "L", 0), ("N", "N", 0)]
        ),
    ],
    "dates between the shifts": [
        ["E", "Date", "L", "N"],
        *(
            [", ".join(list_names("E", d)), d, *list_names("L", d), *list_names("N", d)]
            for d in MARCH
        ),
    ],
    "dates in the last column": transpose_rows([*build_body(), ["Date", *MARCH]]),
    "records of worked shifts": [
        ["Employee", "Shift", "Start", "Date"],
        *([n, get_code(n, d), "07:00", d] for n in NAMES for d in MARCH if get_code(n, d)),
    ],
    "dates down, with another order of names later": [
        *transpose_rows([["Date", *MARCH[:14]], *build_body(MARCH[:14])]),
        *transpose_rows([["Date", *MARCH[14:]], *build_body(MARCH[14:], NAMES[::-1])]),
    ],
}


@pytest.fixture
def write(tmp_path):
    def write_rows(rows, name="rota.xlsx", modify=None):
        sheets = rows if isinstance(rows, dict) else {"Plan": rows}
        return write_workbook(tmp_path / name, sheets, modify)

    return write_rows


@pytest.fixture
def problem(write):
    return Problem.from_data(draft_problem([write(GRID, "past.xlsx")]).data)


@pytest.mark.parametrize("shape", SHAPES)
def test_shape_is_read(write, shape):
    [period] = draft_problem([write(SHAPES[shape])]).periods
    assert get_period_values(period) == build_expected()


@pytest.mark.parametrize(
    ("title", "dates", "format_header"),
    [
        ("Dec 2026 - Jan 2027", list_dates("2026-12-21", 31), lambda date: date.day),
        ("listopad 2020", list_dates("2020-10-28", 34), lambda date: date.day),
        ("2027年", MARCH, lambda date: f"{date.month}月{date.day}日"),
        ("w/c 01/03/2027", MARCH[:7], lambda date: WEEKDAYS[date.weekday()]),
        ("3/1/2027 - 3/7/2027", MARCH[:7], lambda date: f"{date.month}/{date.day}"),
        ("Printed 12 Feb 2027", MARCH[:7], lambda date: f"{date:%d/%m/%Y}"),
        ("March 2027", [date for date in MARCH if date.weekday() < 5], lambda date: date.day),
    ],
)
def test_dates_are_completed_from_the_title(write, title, dates, format_header):
    path = write([[title], ["Name", *map(format_header, dates)], *build_body(dates)])
    assert list(draft_problem([path]).periods[0].dates) == dates


def test_weekly_blocks_form_one_period_and_months_form_several(write):
    [period] = draft_problem(
        [write([["March 2027"], *build_weekly_blocks(lambda d: d.day)])]
    ).periods
    assert get_period_values(period) == build_expected(MARCH[:28])
    april = list_dates("2027-04-01", 30)
    sheets = {
        "Apr": [["Name", *range(1, 32)], *build_body(april, NAMES[1:])],
        "Mar": [["Name", *DAYS], *build_body()],
    }
    draft = draft_problem([write(sheets, "rota 2027.xlsx")])
    assert [list(period.dates) for period in draft.periods] == [MARCH, april]
    assert draft.data["variables"]["roster"]["axes"] == {
        "employee": NAMES[1:],
        "date": list(map(str, april)),
    }


def test_missing_year_is_taken_from_weekdays_and_reported(write, problem):
    diagnostics = []
    path = write(build_weekly_blocks(lambda date: f"{WEEKDAYS[date.weekday()]} {date:%d/%m}"))
    assert list(read_periods([path], problem, diagnostics.append)[0].dates) == MARCH[:28]
    assert DiagnosticKind.ASSUMED_DATES in get_kinds(diagnostics)


def test_days_without_a_month_need_a_start_date(write, problem):
    path = write([["Name", *DAYS], *build_body()])
    assert DiagnosticKind.MISSING_MONTH in get_kinds(draft_problem([path]).diagnostics)
    with pytest.raises(InputError, match=r"rota\.xlsx: row 1 has days without a month"):
        read_periods([path], problem)
    [period] = draft_problem([path], TableLayout(start_dates={"rota.xlsx": MARCH[0]})).periods
    assert list(period.dates) == MARCH


def test_merged_leave_covers_its_days_and_hidden_rows_are_reported(write):
    def modify_workbook(workbook):
        sheet = workbook["Plan"]
        sheet["B2"] = "AL"
        sheet.merge_cells("B2:J2")
        sheet.row_dimensions[7].hidden = True

    draft = draft_problem([write(GRID, modify=modify_workbook)])
    assert draft.periods[0].employees == tuple(NAMES[:-1])
    assert draft.periods[0].values[0][:10] == ("AL",) * 9 + (build_expected()[NAMES[0], MARCH[9]],)
    assert draft.data["variables"]["roster"]["fixed_values"] == ["AL"]
    [hidden] = [d for d in draft.diagnostics if d.kind == DiagnosticKind.HIDDEN_LINES]
    assert list(map(str, hidden.lines)) == ["row 7"]


def test_staff_sheet_code_sheet_and_headings_become_facts(write):
    body = build_body()
    sheets = {
        "Plan": [GRID[0], ["Nurses"], *body[:2], ["Carers"], *body[2:]],
        "Team": [["Nr", "Name", "Stelle", "Telefon"]]
        + [[i + 1, name.upper(), [100, 50][i % 2], f"55{i} x"] for i, name in enumerate(NAMES)],
        "Dienste": [
            ["Kürzel", "Von", "Bis", "Arbeit"],
            ["E", "06:00", "13:30", "ja"],
            ["L", "13:00", "21:00", "ja"],
            ["N", "20:45", "06:15", "ja"],
            ["U", "-", "-", "nein"],
        ],
    }
    assert draft_problem([write(sheets)]).data["facts"] == {
        "axes": {
            "employee": {
                "Stelle": dict(zip(NAMES, [100, 50] * 3)),
                "group": dict(zip(NAMES, ["Nurses"] * 2 + ["Carers"] * 4)),
            }
        },
        "values": {
            "roster": {
                "minutes": {"E": 450, "L": 480, "N": 570, "off": 0},
                "work": {"E": True, "L": True, "N": True, "off": False},
            }
        },
    }


def test_stored_layout_tells_headings_from_new_employees_in_an_empty_sheet(write):
    body = build_body()
    past = [GRID[0], ["Nurses"], *body[:2], ["Carers"], *body[2:], ["Residents", *[20] * 31]]
    problem = Problem.from_data(draft_problem([write(past, "past.xlsx")]).data)
    labels = ["Nurses", "Gil Roth", NAMES[0], "Carers", "Hui Tan", "Residents"]
    rows = [["April"], [], ["Name", *range(1, 31)], *([label] for label in labels)]
    period = read_unfilled_roster(write(rows), problem).period
    assert period.attributes == {
        "group": {"Gil Roth": "Nurses", NAMES[0]: "Nurses", "Hui Tan": "Carers"}
    }
    assert (period.dates[0], set(period.values)) == (datetime.date(2027, 4, 1), {(None,) * 30})


def test_corrected_layout_changes_roles_and_merges_spellings(write):
    rows = [["March 2027"], ["Name", "Desk", *DAYS, "Hours"]]
    rows += build_body(left=lambda name: [name, NAMES.index(name) % 2], right=[160])
    rows[2][2] = "early"
    document = load_document(write(rows))
    [roster] = find_rosters(document)
    row_roles, column_roles = compute_roles(document.sheets[0], roster.blocks)
    assert row_roles == [Role.IGNORED, Role.DATES, *[Role.CELLS] * 6]
    assert column_roles == [Role.NAMES, Role.ATTRIBUTE, *[Role.CELLS] * 31, Role.SUMMARY]
    layout = TableLayout(attributes=("Hours",), ignored=("row 8",), spellings={"Early": "E"})
    [roster] = find_rosters(document, layout)
    assert roster.period.attributes == {"Hours": dict.fromkeys(NAMES[:-1], 160)}
    assert roster.period.values[0][0] == "E"
    assert compute_roles(document.sheets[0], roster.blocks)[0][-1] == Role.IGNORED


def replace_cell(rows, row, column, text):
    rows = [list(cells) for cells in rows]
    rows[row][column] = text
    return rows


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (replace_cell(GRID, 2, 3, "Ee"), 'cell D3: "Ee" is not a value .* Did you mean "E"'),
        (replace_cell(GRID, 0, 5, "2027-03-0S"), "cell F1: .* column F holds roster cells"),
        (replace_cell(GRID, 0, 5, MARCH[3]), "cell F1: .* is not the next date"),
        (replace_cell(GRID, 0, 5, datetime.date(2027, 5, 3)), "cell F1: .* is not the next date"),
        (replace_cell(GRID, 0, 31, datetime.date(2072, 3, 31)), "cell AF1: .* not the next date"),
        (replace_cell(GRID, 0, 31, "32/03"), "cell AF1"),
        (replace_cell(GRID, 3, 0, ""), "cell A4: row 4 has shifts but no name"),
        (replace_cell(GRID, 3, 4, "=B2"), "cell E4: its formula has no result"),
        ([*GRID, ["Zed", *["X"] * 31]], 'cell B8: "X" is not a value'),
        ([["Date", "E", "L"], [MARCH[0], *NAMES[:1] * 2], [MARCH[1], *NAMES[:2]]], "cell C2"),
        ({"Plan": GRID, "April": [["Name"], *build_body()]}, "sheet April: .* no dates"),
        ([["Name", "Mon", "Tue"], ["Ana", "E", "L"]], "no roster was found"),
    ],
)
def test_invalid_roster_is_rejected_with_its_location(write, problem, rows, message):
    with pytest.raises(InputError, match=rf"rota\.xlsx: .*{message}"):
        read_periods([write(rows)], problem)


def test_shift_of_unknown_names_before_the_dates_is_not_skipped(write, problem):
    rows = [["E", "Date", "L"], *(["Zed", date, NAMES[date.day % 6]] for date in MARCH)]
    with pytest.raises(InputError, match='cell A2: "Zed" is not a label of employee'):
        read_plans(write(rows), problem.vocabulary)


def test_dated_quantities_with_one_text_are_not_a_roster(write):
    rows = [["Date", "North", "South"], *([date, date.day, 40 - date.day] for date in MARCH)]
    assert not draft_problem([write(replace_cell(rows, 1, 1, "n/a"))]).periods


def test_assignments_are_independent_of_order_case_and_date_spelling(write, problem):
    expected = {"roster": [[get_code(name, date) or "off" for date in MARCH] for name in NAMES]}
    rows = [["NAME", *(f"{date:%d.%m.%Y}" for date in MARCH[::-1])]]
    rows += [[text.lower() for text in row] for row in build_body(MARCH[::-1], NAMES[::-1])]
    for shape in (rows, transpose_rows(rows), SHAPES["repeated rows for a shift"]):
        [(_, example)] = read_plans(write(shape), problem.vocabulary)
        assert example.plan(problem.vocabulary) == expected
    with pytest.raises(InputError, match=r'cell A3: "Ben Okro" is not a label .* "Ben Okoro"'):
        read_plans(write(replace_cell(GRID, 2, 0, "Ben Okro")), problem.vocabulary)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_written_rosters_read_back(tmp_path, write, problem, layout, suffix):
    [(_, complete)] = read_plans(write(GRID), problem.vocabulary)
    for examples in ([complete], [complete, complete.without(range(40)), complete]):
        write_plans(path := tmp_path / f"plans.{suffix}", examples, problem.vocabulary, layout)
        assert [example for _, example in read_plans(path, problem.vocabulary)] == examples


def test_init_proposes_blank_and_fixed_values_unless_they_are_given(tmp_path):
    rng = random.Random(1)
    while (ward := create_ward(rng)).language != "en":
        pass
    paths = [write_sheet(tmp_path / "a", ward, Style(has_grades=True))]
    paths.append(write_sheet(tmp_path / "b", replace(ward, dates=ward.dates[-7:]), Style()))

    def run_init(*options):
        command = [sys.executable, "-m", "acquest", "init", *paths, *options]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        (tmp_path / "ward.toml").write_text(result.stdout)
        return Problem.load(tmp_path / "ward.toml").data["variables"]["roster"], result.stderr

    spec, messages = run_init()
    assert (spec["blank"], spec["fixed_values"]) == ("off", ["AL", "SICK"])
    assert "employees-by-dates, with dates in row 3" in messages
    assert "b.xlsx: it overlaps" in messages
    spec, messages = run_init("--blank", "rest", "--fixed-values", "al, Study")
    assert (spec["blank"], spec["fixed_values"]) == ("rest", ["AL", "Study"])
    assert "check their spelling: Study" in messages
    assert run_init("--blank", "", "--fixed-values", "")[0].keys() == {"values", "axes"}
