"""Drafting a problem file from past plans."""

import subprocess
import sys

import openpyxl
import pytest

from acquest.errors import InputError
from acquest.io.tables import draft_problem
from acquest.problem.problem import Problem
from acquest.problem.sheets import read_plans

STAFF = ["Ana", "Ben", "Chloé", "Dev"]
WEEK = {"day": ["Mon", "Tue"], "shift": ["early", "late"]}
GRID = 'day \\ shift,early,late\nMon,"Ana, Ben","Chloé, Dev"\nTue,"Dev, ana",Ben; Chloé\n'


@pytest.fixture
def draft(tmp_path):
    def draft_variables(*texts, layout=None, suffix="csv"):
        paths = [tmp_path / f"week{number}.{suffix}" for number in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_text(text, encoding="utf-8")
        return draft_problem(paths, layout).data["variables"]

    return draft_variables


@pytest.mark.parametrize(
    ("text", "name", "axes", "values"),
    [
        (GRID, "grid", WEEK | {"seat": 2}, STAFF),
        (
            "Ward 3\n\n,Mon,Tue\nearly,Ana/Ben,Ben/Dev\nlate,Chloé/Dev,Ana\nTotal,4,3\n",
            "grid",
            {"row": WEEK["shift"], "day": WEEK["day"], "seat": 2},
            STAFF,
        ),
        (
            "day,shift,nurse\nMon,early,Ana\nMon,early,Ben\nMon,late,Dev\nTue,early,Chloé\n"
            "Tue,late,Ana\nTue,late,Ben\n",
            "nurse",
            WEEK | {"seat": 2},
            STAFF,
        ),
        (
            "day,early,late\nMon,Ana,Chloé\n,Ben,Dev\nTue,Dev,Ben\n,Ana,Chloé\n",
            "grid",
            {"day": WEEK["day"], "column": WEEK["shift"], "seat": 2},
            STAFF,
        ),
        (
            'day,early,late\nMon,"Ng, Li; Roy, Al","Roy, Al"\nTue,"Roy, Al; Ng, Li","Ng, Li"\n',
            "grid",
            {"day": WEEK["day"], "column": WEEK["shift"], "seat": 2},
            ["Ng, Li", "Roy, Al"],
        ),
        (
            'day,early,late\nMon,"Ana, Ben","Chloé, Dev"\nTue,"Chloé, Dev","Ana, Ben"\n',
            "grid",
            {"day": WEEK["day"], "column": WEEK["shift"], "seat": 2},
            STAFF,
        ),
        (
            "day,early,late\nMon,R&D,Ops\nTue,Ops,Sales\n",
            "grid",
            {"day": WEEK["day"], "column": WEEK["shift"]},
            ["Ops", "R&D", "Sales"],
        ),
        (
            "week,Mon early,Mon late,Tue early,Tue late\n"
            "1,Ana,Ben,Chloé,Dev\n2,Dev,Ana,Ben,Chloé\n",
            "grid",
            {"day": WEEK["day"], "column": WEEK["shift"]},
            STAFF,
        ),
        (
            "early,late,day,Remarks\nAna,Ben,Mon,busy\nBen,Ana,Tue,\n",
            "grid",
            {"day": WEEK["day"], "column": WEEK["shift"]},
            STAFF[:2],
        ),
        (
            ",Mon,,Tue,\n,early,late,early,late\nA,Ana,Ben,Ben,Ana\nB,Ben,Ana,Ana,Ben\n",
            "grid",
            {"row": ["A", "B"], "day": WEEK["day"], "layer": WEEK["shift"]},
            STAFF[:2],
        ),
        ("Ana,Ben\nBen,Ana\n", "grid", {"row": 2, "column": 2}, STAFF[:2]),
        ("2,,1\n,,\n3,1,\n", "grid", {"row": 3, "column": 3}, "1..3"),
        ("a,b,c\n0,1,0\n1,1,0\n0,0,1\n1,0,1\n1,1,1\n", "grid", {"column": ["a", "b", "c"]}, "0..1"),
        ("q1,q2,q3\n1,3,2\n2,1,3\n3,2,1\n1,2,3\n", "grid", {"column": ["q1", "q2", "q3"]}, "1..3"),
        ("2,3,1\n1,2,3\n3,1,2\n", "grid", {"row": 3, "column": 3}, "1..3"),
        (",1,2,3\n1,2,3,1\n2,1,2,3\n", "grid", {"row": 2, "column": 3}, "1..3"),
        ("2,3,1\n1,2,3\n3,1,2\n2,1,3\n", "grid", {"column": 3}, "1..3"),
        ("row,col,digit\n1,1,2\n1,2,1\n2,1,1\n2,2,2\n", "digit", {"row": 2, "col": 2}, "1..2"),
    ],
)
def test_the_draft_of_a_table(draft, text, name, axes, values):
    assert draft(text) == {name: {"axes": axes, "values": values}}


def test_columns_of_different_kinds_are_variables_of_their_own(draft):
    assert draft("id,colour,doors\n1,red,3\n2,red,3\n3,blue,5\n4,blue,5\n", layout="rows") == {
        "colour": {"values": ["blue", "red"]},
        "doors": {"values": "3..5"},
    }


def test_weeks_with_dates_of_their_own_share_an_axis(draft):
    weeks = [f"date,a,b\n2027-01-0{day},1,2\n2027-01-0{day + 1},2,1\n" for day in (1, 8)]
    assert draft(*weeks)["grid"]["axes"] == {"date": 2, "column": ["a", "b"]}


def test_the_draft_of_json(draft):
    assert draft('{"x": [[1, null], [4, 2]], "who": "A, B"}\n{"who": "B, A"}', suffix="jsonl") == {
        "x": {"axes": {"row": 2, "column": 2}, "values": "1..4"},
        "who": {"values": ["A, B", "B, A"]},
    }


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["day,a,b\nMon,1.5,2\nTue,2,3\n"], '"1.5" in grid is not a plain whole number'),
        (["day;a;b\nMon;1,5;2\nTue;2;3\n"], '"1,5" in grid is not a plain whole number'),
        (["day,a,b\n"], "no table of plans"),
        (["name,Mon,Tue,Wed\n,a,b,c\n,b,c,a\n"], 'row 1: the column "name" is empty'),
        (["day,nurse\n,a\n,b\n,a\n"], 'the column "day" is empty'),
        ([GRID, "1,2,3\n"], "differ in their axes"),
    ],
)
def test_what_cannot_be_drafted_is_refused(draft, texts, message):
    with pytest.raises(InputError, match=message):
        draft(*texts)


def test_init_writes_a_problem_reports_typos_and_overwrites_nothing(tmp_path):
    (tmp_path / "ward.csv").write_text(GRID + 'Wed,"Anna, Ben",Dev\n', encoding="utf-8")
    command = [sys.executable, "-c", "from acquest.cli import main; main()", "init", "ward.csv"]
    first, second = (
        subprocess.run(
            [*command, "--out", "ward.toml"], cwd=tmp_path, capture_output=True, text=True
        )
        for _ in range(2)
    )
    assert 'both "Ana" and "Anna"' in first.stderr
    assert Problem.load(tmp_path / "ward.toml").vocabulary.size == 12
    assert (first.returncode, second.returncode) == (0, 2)


def test_init_says_that_a_blank_is_not_a_day_off(tmp_path):
    def run_init(day_off):
        path = tmp_path / "rota.csv"
        path.write_text(f"Name,Mon,Tue,Wed\nAna,E,{day_off},L\nBen,L,E,E\nDev,{day_off},L,E\n")
        command = [sys.executable, "-c", "from acquest.cli import main; main()", "init", path]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    messages = " ".join(run_init("").split())
    assert "blank in 2 of 9 cells, such as Ana, Tue" in messages
    assert 'write "off"' in messages
    assert "blank" not in run_init("off")


@pytest.mark.parametrize(("headers", "sheets"), [([9, 10, 11], 1), (["Mon", "Tue", "Wed"], 3)])
def test_numbers_may_label_the_rows_of_a_grid(tmp_path, headers, sheets):
    workbook = openpyxl.Workbook()
    for sheet in [workbook.create_sheet() for _ in range(sheets)]:
        for row in (["Room", *headers], [101, 9, 8, 7], [204, 8, 7, 9], [103, 7, 9, 8]):
            sheet.append(row)
    workbook.save(path := tmp_path / "rooms.xlsx")
    draft = draft_problem([path]).data
    grid = draft["variables"]["grid"]
    assert list(grid["axes"].values()) == [["101", "204", "103"], [*map(str, headers)]]
    assert grid["values"] == "7..9"
    plans = read_plans(path, Problem.from_data(draft).vocabulary)
    assert [list(plan.values()) for _, plan in plans] == [[9, 8, 7, 8, 7, 9, 7, 9, 8]] * sheets


@pytest.mark.parametrize("text", ['{"a": []}', '{"a": [[], []], "b": 1}'])
def test_json_with_an_empty_array_is_refused(tmp_path, text):
    (path := tmp_path / "plans.json").write_text(text)
    with pytest.raises(InputError, match=r'plans\.json: .*"a" has only empty lists'):
        draft_problem([path])


def test_numbered_columns_beside_staff_are_days_and_the_title_fits_every_file(tmp_path):
    paths = [tmp_path / f"ward_week_{number}.csv" for number in (1, 2)]
    for path in paths:
        path.write_text("Nurse,1,2,3,4,5,6,7\nAna,E,E,N,off,off,E,E\nBen,N,N,off,E,E,N,off\n")
    data = draft_problem(paths).data
    assert data["title"] == "Ward week"
    assert data["variables"]["grid"]["axes"] == {"Nurse": ["Ana", "Ben"], "day": 7}
