"""The planner's job on the command line, on the workbooks in `examples/rota`."""

import csv
import datetime
import json
import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest
from support import wards

from acquest import Model, Problem, learn
from acquest.io import tables

ROTA = Path(__file__).parents[2] / "examples/rota"
PAST_PATHS = sorted((ROTA / "past").glob("*.xlsx"))
JUNE, JULY = wards.list_month(2026, 6), wards.list_month(2026, 7)
SOLVE = "solve model.json --given july.xlsx --previous june.xlsx"


@pytest.fixture(scope="module")
def model():
    draft = tables.draft_problem(PAST_PATHS, blank="off", fixed_values=["AL", "SICK"])
    return learn(Problem.from_data(draft.data), examples=draft.periods)


@pytest.fixture
def ward(model, tmp_path):
    """The example ward as it is in July. The model and two workbooks are in `tmp_path`."""
    model.save(tmp_path / "model.json")
    shutil.copy(ROTA / "july.xlsx", tmp_path)
    shutil.copy(PAST_PATHS[-1], tmp_path / "june.xlsx")
    ward = wards.create_example_ward()
    ward.cells = wards.read_month(PAST_PATHS[-1], ward, JUNE)
    ward.replace_employee("Lu", "Mia")
    return ward


def find_rule_number(model, text):
    [number] = [number for number, rule in enumerate(model.rules, 1) if text in rule.text]
    return number


def edit_cells(path, **values):
    book = openpyxl.load_workbook(path)
    for reference, value in values.items():
        book.active[reference] = value
    book.save(path)


def test_sickness_makes_a_rule_soft_and_does_not_lose_it(model):
    rules = {rule.text: rule for rule in model.rules}
    nights = rules["Every day, exactly 1 person works N."]
    assert nights.is_soft and nights.support.satisfied_count < nights.support.total_count == 181
    assert not rules["Everyone works at most 5 days in a row."].is_soft
    assert "Dev never works on Wednesdays." in rules
    assert any("N shifts in a period differ by at most 3" in text for text in rules)
    assert len(rules) <= 20 and set(nights.constraints).isdisjoint(model.constraints)


def test_solve_fills_the_sheet_and_repair_restores_cover(ward, run_acquest):
    edit_cells("july.xlsx", F3="L")
    given = wards.read_month("july.xlsx", ward, JULY)
    assert "Every rule is kept" in run_acquest(f"{SOLVE} --out filled.xlsx").out
    filled = wards.read_month("filled.xlsx", ward, JULY)
    assert not wards.count_violations(ward, JULY, filled)
    assert all(filled[key] == code for key, code in given.items() if code != "off")
    assert all(given[key] == code for key, code in filled.items() if code in ("AL", "SICK"))
    sheet = openpyxl.load_workbook("filled.xlsx").active
    assert sheet["D16"].value.startswith("=COUNTIF") and sheet.freeze_panes == "D3"
    assert run_acquest("check model.json filled.xlsx --previous june.xlsx").out.endswith(
        "accepted\n"
    )

    date = JULY[21]
    [row] = [row for row, name in enumerate(ward.staff, 3) if filled[name, date] == "N"]
    edit_cells("filled.xlsx", **{f"Y{row}": "SICK"})
    assert "Wed 22 Jul: nobody [Y3:Y14]" in run_acquest("check model.json filled.xlsx").out
    before = wards.read_month("filled.xlsx", ward, JULY)
    options = "--given july.xlsx --previous june.xlsx --from 2026-07-15 --out repaired.xlsx"
    printed = run_acquest(f"repair model.json filled.xlsx {options}").out
    after = wards.read_month("repaired.xlsx", ward, JULY)
    changed = [key for key in before if before[key] != after[key]]
    assert f"Change {len(changed)} cell" in printed
    assert all(key[1] >= JULY[14] and before[key] not in ("AL", "SICK") for key in changed)
    assert [after[name, date] for name in ward.staff].count("N") == 1


def test_the_next_period_continues_from_the_learned_ones_by_default(ward, run_acquest):
    assert "--previous" not in run_acquest("solve model.json --given july.xlsx --out a.xlsx").err
    assert not wards.count_violations(ward, JULY, wards.read_month("a.xlsx", ward, JULY))
    [row] = [
        row for row, name in enumerate(ward.staff, 3) if ward.cells.get((name, JUNE[-1])) == "N"
    ]
    edit_cells("a.xlsx", **{f"D{row}": "E"})
    assert "N is never followed" in run_acquest("check model.json a.xlsx", exit_code=1).out


def test_the_stored_history_hides_sickness(model):
    june = tables.read_periods(PAST_PATHS[-1:], model.problem)[0]
    assert any("SICK" in row[-28:] for row in june.values)
    assert model.history.dates == june.dates[-28:]
    assert not any("SICK" in row for row in model.history.values)


def test_solve_says_when_the_days_before_are_unknown(model, ward, run_acquest):
    replace(model, history=None).save("model.json")
    assert "before 2026-07-01 are unknown" in run_acquest("solve model.json --given july.xlsx").err


def test_check_names_people_dates_and_cells(ward, run_acquest):
    [name] = [name for name in ward.staff if ward.cells.get((name, JUNE[-1])) == "N"]
    reference = f"D{list(ward.staff).index(name) + 3}"
    edit_cells("july.xlsx", **{reference: "E"})
    expected = f"{name}, Tue 30 Jun to Wed 1 Jul: N, E [{reference}]"
    assert expected in run_acquest("check model.json july.xlsx --previous june.xlsx", 1).out
    result = json.loads(run_acquest("check model.json july.xlsx --json", 1).out)
    assert not result["accepted"] and expected in [
        f"{v['text']} [{v['address']}]" for v in result["broken"]
    ]


def test_a_likely_rule_is_relaxed_and_one_made_hard_is_not(model, ward, run_acquest):
    number = find_rule_number(model, "Wednesdays")
    edit_cells("july.xlsx", K6="L")
    printed = run_acquest(SOLVE).out
    [row] = [line.split() for line in printed.splitlines() if line.startswith("Dev ")]
    assert len(row) == 32 and row[8] == "L"
    assert f"relaxed:\n  Rule {number}: Dev never works on Wednesdays.\n" in printed
    run_acquest(f"edit model.json --hard {number} --out model.json")
    assert "Dev, Wed 8 Jul: L [K6]" in run_acquest(f"{SOLVE} --out filled.xlsx", 1).err
    assert "[K6]" in run_acquest("explain model.json --given july.xlsx", 1).out
    assert not Path("filled.xlsx").exists()


def test_an_edited_bound_reaches_the_roster(model, ward, run_acquest):
    number = find_rule_number(model, "at most 5 days in a row")
    printed = run_acquest(f"edit model.json --bound {number}=..4 --out model.json").out
    assert "at most 4 days in a row.  [given]" in printed
    fix = """--fix "roster['Mia','2026-07-09']=N" """
    rows = json.loads(run_acquest(f"solve model.json --given july.xlsx {fix} --json").out)["roster"]
    assert rows[-1][8] == "N"
    assert not any("11111" in "".join(str(int(v in "ELN")) for v in row) for row in rows)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{SOLVE} --out filled.csv", "End the name in .xlsx"),
        (f"{SOLVE} --out july.xlsx", "would overwrite an input"),
        (f"solve model.json --given july.xlsx --previous {PAST_PATHS[0]}", "ends on 2026-06-30"),
        ("solve model.json --previous june.xlsx", "--previous is for"),
        ("edit model.json --bound 1=5..2", "above the maximum"),
        ("edit model.json --bound 1=99..", "no plan has at least 99"),
        ("edit model.json --bound 1=2-5", "Write 3=2..5"),
        ("edit model.json --soft first", "Write 3, or 3=20"),
    ],
    ids=range(8),
)
def test_bad_arguments_are_refused(ward, run_acquest, command, message):
    assert message in run_acquest(command, exit_code=2).err


def test_a_resumed_interview_on_periods_keeps_answers_support_and_weights(run_acquest):
    """Each day has one D and one N, by rotation. Sickness takes one night."""
    dates = [datetime.date(2027, 3, 1) + datetime.timedelta(day) for day in range(56)]
    names, cycle = ["Ana", "Ben", "Cy", "Dev", "Eli"], ["D", "N", "", "", ""]
    for index in (0, 1):
        days = range(28 * index, 28 * index + 28)
        rows = [[name, *(cycle[(day + k) % 5] for day in days)] for k, name in enumerate(names)]
        rows[0][rows[0].index("N")] = "SICK"
        with Path(f"{index}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["Name", *(dates[day] for day in days)], *rows])
        names[-1] = "Fay"
    run_acquest("init 0.csv 1.csv --blank off --fixed-values SICK --out ward.toml")
    command = "learn ward.toml --examples 0.csv 1.csv --out model.json --max-questions"
    run_acquest(f"{command} 1", stdin_text="y\n")
    first = Model.load("model.json")
    assert "Resuming from the 1 answer" in run_acquest(f"{command} 2", stdin_text="n\n").err
    second = Model.load("model.json")
    accepted, rejected = (answer.question.spec for answer in second.answers)
    [confirmed] = [rule for rule in second.rules if rule.certainty == "confirmed"]
    assert confirmed.spec == accepted and confirmed.support and not confirmed.is_soft
    assert rejected not in [rule.spec for rule in second.rules]
    assert confirmed in first.rules
    assert any(rule.is_soft and rule.support for rule in second.rules)
