"""Manually written tables are read correctly, or rejected with the cell's address."""

import datetime
import zipfile

import openpyxl
import pytest

from acquest.errors import InputError
from acquest.io.tables import cells
from acquest.io.tables.formats import workbook_reading
from acquest.problem.declarations import read_vocabulary
from acquest.problem.sheets import read_plans

AXES = {"day": ["Mon", "Tue"], "shift": ["early", "late"], "seat": 2}
WARD = {"roster": {"axes": AXES, "values": ["Ana", "Ben", "Chloé", "Dev"]}}
WEEK = {"roster": [[["Ana", "Ben"], ["Chloé", "Dev"]], [["Dev", "Ana"], ["Ben", None]]]}
GRID = 'day,early,late\nMon,"Ana, Ben","Chloé, Dev"\nTue,"Dev, Ana",Ben\n'
LONG = (
    "day,shift,nurse\nMon,early,Ana\nMon,early,Ben\nMon,late,Chloé\nMon,late,Dev\n"
    "Tue,early,Dev\nTue,early,Ana\nTue,late,Ben\n"
)
SQUARE = {"grid": {"axes": {"row": 3, "column": 3}, "values": "1..3"}}
LATIN = {"grid": [[2, 3, 1], [1, 2, 3], [3, 1, 2]]}
TASK = {"axes": {"job": ["a", "b"], "step": ["cut", "sew"]}, "values": "1..9"}
SHOP = {"start": TASK, "end": TASK}
TIMES = {"start": [[1, 3], [2, 5]], "end": [[2, 4], [3, 6]]}


def read_nested(path, variables):
    vocabulary = read_vocabulary(variables)
    return [plan.plan(vocabulary) for _, plan in read_plans(path, vocabulary)]


@pytest.fixture
def read(tmp_path):
    def read_text(text, variables=WARD, name="past.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_nested(tmp_path / name, variables)

    return read_text


@pytest.fixture
def workbook(tmp_path):
    def write_sheets(sheets, modify=None):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if modify:
            modify(book)
        book.save(tmp_path / "past.xlsx")
        return tmp_path / "past.xlsx"

    return write_sheets


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        LONG,
        GRID.replace("day", ""),
        GRID.replace("day", "Roster"),
        GRID.upper(),
        GRID.replace("é", "e\u0301").replace(" ", "\u00a0"),
        GRID.replace(", ", " / "),
        GRID.replace(", ", " and "),
        GRID.replace(", ", "\n"),
        "\ufeff" + GRID.replace("\n", "\r\n"),
        "sep=;\nday;early;late\nMon;Ana, Ben;Chloé, Dev\nTue;Dev, Ana;Ben, -\n",
        "day\tearly\tlate\nTue\tDev; Ana\tBen\nMon\tAna; Ben\tChloé; Dev",
        "Ward 3 roster,,\nPrinted:,2027-01-04,\n,,\n" + GRID + "Total,4,3\n\nAsk Ana for swaps\n",
        GRID.replace("\n", "\n\n"),
        ',,,\n,shift,Mon,Tue\n,early,"Ana, Ben","Dev, Ana"\n,late,"Chloé, Dev",Ben\n',
        "day,early,early,late,late,Notes\nMon,Ana,Ben,Chloé,Dev,Ben\nTue,Dev,Ana,Ben,,\n",
        "day,early 1,early 2,late 1,late 2\nMon,Ana,Ben,Chloé,Dev\nTue,Dev,Ana,Ben,\n",
        "day,early,late\nMon,Ana,Chloé\n,Ben,Dev\nTue,Dev,Ben\n,Ana,\n",
        ",Mon,,Tue,\nseat,early,late,early,late\n1,Ana,Chloé,Dev,Ben\n2,Ben,Dev,Ana,\n",
        "Mon early,Mon late,Tue early,Tue late\nAna; Ben,Chloé; Dev,Dev; Ana,Ben\n",
        GRID.replace("Tue", "day,early,late\nTue"),
        "nurse,shift,day\nAna & Ben,early,Mon\nChloé & Dev,late,Mon\nDev & Ana,early,Tue\n"
        "Ben,late,Tue\n",
        ",day,shift,roster\n0,Mon,early,Ana/Ben\n1,,late,Chloé/Dev\n2,Tue,early,Dev/Ana\n"
        "3,,late,Ben\n",
    ],
)
def test_layout_variants_of_a_roster_read_the_same(read, text):
    assert read(text) == [WEEK]


@pytest.mark.parametrize(
    "text",
    [
        "2,3,1\n1,2,3\n3,1,2\n",
        "Puzzle one\n\n,2.0,3,1\n,1,2,3\n,3,1, 2\n",
        ",1,2,3\n1,2,3,1\n2,1,2,3\n3,3,1,2\n",
        ",0,1,2\n0,2,3,1\n1,1,2,3\n2,3,1,2\n",
        ",A,B,C\nx,2,3,1\ny,1,2,3\nz,3,1,2\n",
        "1,2,3\n2,3,1\n1,2,3\n3,1,2\n",
        "2,3,1,1,2,3,3,1,2\n",
        "id,"
        + ",".join(f"grid_{r}_{c}" for r in range(3) for c in range(3))
        + "\n1,2,3,1,1,2,3,3,1,2",
        "variable,value\n"
        + "".join(f'"grid[{n // 3},{n % 3}]",{v}\n' for n, v in enumerate("231123312")),
        "row,column,digit\n"
        + "".join(f"{n // 3 + 1},{n % 3 + 1},{v}\n" for n, v in enumerate("231123312")),
    ],
)
def test_layout_variants_of_a_square_read_the_same(read, text):
    assert read(text, SQUARE) == [LATIN]


def test_an_empty_row_of_a_headerless_grid_keeps_its_index(read):
    assert read(",,\n,1,\n,,2\n", SQUARE) == [
        {"grid": [[None] * 3, [None, 1, None], [None, None, 2]]}
    ]


@pytest.mark.parametrize(
    "text",
    [
        "job,step,start,end\na,cut,1,2\na,sew,3,4\nb,cut,2,3\nb,sew,5,6\n",
        "start\n,cut,sew\na,1,3\nb,2,5\n\nend\n,cut,sew\na,2,4\nb,3,6\n",
        "start,cut,sew\na,1,3\nb,2,5\n\nend,cut,sew\na,2,4\nb,3,6\n",
    ],
)
def test_several_arrays(read, text):
    assert read(text, SHOP) == [TIMES]


def test_typos_in_the_id_column_start_no_assignment(read):
    table = "plan,row,column,grid\n(unit),,,\n1,1,1,2\n{},1,2,3\n2,1,1,1\n```\n"
    assert [plan["grid"][0] for plan in read(table.format("1.0"), SQUARE)] == [
        [2, 3, None],
        [1, None, None],
    ]
    for typo in ("#REF!", "n/a", "about 1"):
        with pytest.raises(InputError, match=r"cell A4: .* which plan"):
            read(table.format(typo), SQUARE)


def test_json_takes_either_spelling_of_an_accent(read):
    assert read('{"x": "Chloe\u0301"}', {"x": {"values": ["Chloé"]}}, "a.jsonl") == [{"x": "Chloé"}]


def test_a_file_may_hold_several_assignments(read):
    assert read(f"Week 1\n{GRID}\nWeek 2\n{GRID}") == [WEEK, WEEK]
    rows = [f"{week},{row}" for row in LONG.splitlines()[1:] for week in (7, 8)]
    assert read("\n".join(["week,day,shift,nurse", *rows])) == [WEEK, WEEK]
    assert read("2,3,1\n1,2,3\n3,1,2\n\n" * 2, SQUARE) == [LATIN, LATIN]


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        (GRID.replace("Dev, Ana", "Dev, Anna"), WARD, 'cell B3: "Anna" .* Did you mean "Ana"'),
        (GRID.replace("Tue", "Teu"), WARD, 'cell A3: "Teu" .* Did you mean "Tue"'),
        (GRID.replace("late", "lat"), WARD, 'cell C1: "lat" .* Did you mean "late"'),
        (GRID.replace(",Ben\n", ',"Ben, Ana, Dev"\n'), WARD, "cell C3: there is room for 2"),
        (GRID.replace('"', ""), WARD, "cell D1: .*no heading"),
        (GRID.replace('Ana",', "Ana,"), WARD, "line 3: this is not CSV"),
        (LONG + LONG.split("\n", 1)[1], WARD, 'cell C9: .* headed "plan"'),
        ("day,,late\nMon,Ana,Dev\n,Ben,Ana\n", WARD, "cell B1: .*no heading"),
        ("Mon,early,Ana\n" + LONG, WARD, "cell .1"),
        ("day,early,late\nMon,Ana,Dev\n\nTue,Mon,Ben\n", WARD, 'cell B4: "Mon"'),
        ("variable\ngrid[0]\n", SQUARE, "cell A1"),
        ("day,nurse\nMon,Ana\n", WARD, "does not give the shift"),
        ("day,early,late\n,Ana,Ben\n", WARD, "cell A2: this row needs a label of day"),
        ("day,early,late\n", WARD, "holds no plans"),
        ("", WARD, "holds no plans"),
        ("d\0a\0y\0", WARD, "not text"),
        ("2,3,1\n1,2,3\n3,1,4\n", SQUARE, 'cell C3: "4" .* 1..3'),
        ("2,3,1\n1,2.5,3\n3,1,2\n", SQUARE, 'cell B2: "2.5"'),
        ("2,3,1\n1,1.000,3\n3,1,2\n", SQUARE, 'cell B2: "1.000"'),
        ("2,3\n1,2\n3,1\n", SQUARE, "neither 3 rows of 3"),
        (",1,2,3,4\n1,2,3,1,1\n", SQUARE, 'cell E1: "4"'),
        ("row,column,grid\n1,1,1\n1,1,2\n", SQUARE, "cell C3: row 1, column 1 already has"),
        (",cut,sew\na,1,3\n", SHOP, "could hold start or end"),
        ("1,2,3\n3,1,2\n", {"x": {"axes": {"i": 3}, "values": "1..3"}}, "headings or a plan"),
    ],
)
def test_an_error_names_its_location(read, text, variables, message):
    with pytest.raises(InputError, match=rf"past\.csv: .*{message}"):
        read(text, variables)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"grid": null}\n\n{"grid": [[1, 2, 3],]}', "line 3, column 2.: this is not JSON"),
        ('{"grid": null, "grid": null}', 'line 1: "grid" is given twice'),
        ('{}\n{"grid": [null, null, [1, 2, 4]]}', r"line 2: grid\[2,2\]"),
        ('{"grid": ["123", "123", "123"]}', "needs a list of 3"),
        ("[" * 100_000, "nest too deeply"),
    ],
)
def test_a_json_error_names_its_location(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, SQUARE, "past.jsonl")


ROWS = [["", "early", "late"], ["Mon", "Ana\nBen", "Chloé\nDev"], ["Tue", "Dev\nAna", "Ben"]]


def test_one_assignment_per_sheet_is_read_beside_notes_and_hidden_sheets(workbook):
    sheets = {"Notes": [["Ask Ana"]], "Week 1": ROWS, "Week 2": ROWS, "Old": [["x", "y"]]}
    path = workbook(sheets, lambda book: setattr(book["Old"], "sheet_state", "hidden"))
    assert read_nested(path, WARD) == [WEEK, WEEK]
    assert read_plans(path, read_vocabulary(WARD))[1][0] == f"{path}, sheet Week 2"


def test_one_array_per_sheet_is_read(workbook):
    sheets = {n: [["", "cut", "sew"], ["a", *a], ["b", *b]] for n, (a, b) in TIMES.items()}
    assert read_nested(workbook(sheets), SHOP) == [TIMES]


def test_a_merged_cell_fills_all_that_it_covers(workbook):
    path = workbook({"Week": ROWS}, lambda book: book["Week"].merge_cells("B2:B3"))
    assert read_nested(path, WARD)[0]["roster"][1][0] == ["Ana", "Ben"]


def test_dates_and_times_match_their_labels(workbook):
    axes = {"day": [datetime.date(2027, 1, 4)], "at": ["08:00", "09:30"]}
    rows = [
        ["", datetime.time(8), datetime.time(9, 30)],
        [datetime.date(2027, 1, 4), 2.0, 0.1 * 3 / 0.3],
    ]
    variables = {"x": {"axes": axes, "values": "0..2"}}
    assert read_nested(workbook({"Day": rows}), variables) == [{"x": [[2, 1]]}]


@pytest.mark.parametrize(("cell", "message"), [("=B2", "no result"), ("#REF!", "not a value")])
def test_a_formula_without_a_value_is_not_an_empty_cell(workbook, cell, message):
    with pytest.raises(InputError, match=f"sheet Week: cell C3: .*{message}"):
        read_nested(workbook({"Week": [*ROWS[:2], ["Tue", "Ana", cell]]}), WARD)


def test_oversized_and_damaged_files_are_refused(tmp_path, workbook, read, monkeypatch):
    with pytest.raises(InputError, match="damaged"):
        read("not a workbook", name="past.xlsx")
    with pytest.raises(InputError, match="must end in"):
        read(GRID, name="past.doc")
    with pytest.raises(InputError, match="limit of 60,000,000 cells"):
        read("," * 100_000 + "\n" * 1000 + "x")
    path = workbook({"Week": ROWS})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.xml", b" " * 2_000_000)
    monkeypatch.setattr(workbook_reading, "MAX_FILE_SIZE", 1_000_000)
    with pytest.raises(InputError, match="unpacked, it is over the limit"):
        read_nested(path, WARD)
    monkeypatch.setattr(cells, "MAX_ASSIGNMENT_COUNT", 2)
    with pytest.raises(InputError, match="over the limit of 2 plans"):
        read("{}\n" * 3, name="past.jsonl")
