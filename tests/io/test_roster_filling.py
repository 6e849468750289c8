"""Filling a planner's own sheet, and creating an empty one, preserve the rest of the workbook."""

import datetime
import os
import random
import shutil
import subprocess
import zipfile
from dataclasses import replace

import openpyxl
import pytest
from support.roster_sheets import (
    Style,
    build_rows,
    create_ward,
    get_period_values,
    write_styled_workbook,
    write_workbook,
)

from acquest import Problem
from acquest.errors import InputError
from acquest.io.tables import (
    create_empty_sheet,
    draft_problem,
    read_periods,
    read_rosters,
    read_unfilled_roster,
)

rng = random.Random(4)
WARD = create_ward(rng)
NEXT_WARD = create_ward(rng, WARD)
requires_libreoffice = pytest.mark.skipif(
    not shutil.which("soffice") and not os.environ.get("CI"), reason="LibreOffice is not installed"
)


@pytest.fixture
def problem(tmp_path):
    path = write_styled_workbook(tmp_path / "past.xlsx", WARD)
    return Problem.from_data(draft_problem([path]).data)


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    profile = tmp_path_factory.mktemp("libreoffice")

    def convert_files(paths, suffix):
        directory = tmp_path_factory.mktemp(suffix)
        command = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless"]
        command += ["--convert-to", suffix, "--outdir", directory, *paths]
        subprocess.run(command, capture_output=True, check=True, timeout=120)
        return [directory / f"{path.stem}.{suffix}" for path in paths]

    return convert_files


def fill_file(path, problem, output_name):
    roster, values = read_unfilled_roster(path, problem), NEXT_WARD.get_values()
    rows = [[values[e, date] for date in roster.period.dates] for e in roster.period.employees]
    (output := path.with_name(output_name)).write_bytes(roster.fill(rows))
    return output


def assert_totals_are_current(path):
    rows = list(openpyxl.load_workbook(path, data_only=True)["Plan"].values)
    assert {row[0]: row[-1] for row in rows[3:-1]} == {
        employee: sum(name == employee for name, _ in NEXT_WARD.cells)
        for employee in NEXT_WARD.grades
    }
    assert list(rows[-1][2:-1]) == [
        sum(day == date for _, day in NEXT_WARD.cells) for date in NEXT_WARD.dates
    ]


def test_fill_changes_only_empty_cells(tmp_path, problem):
    path = write_styled_workbook(tmp_path / "next.xlsx", NEXT_WARD.clear_shifts())
    output = fill_file(path, problem, "filled.xlsx")
    with zipfile.ZipFile(path) as before, zipfile.ZipFile(output) as after:
        changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed <= {"xl/worksheets/sheet1.xml", "xl/workbook.xml"}
    old, new = (openpyxl.load_workbook(file)["Plan"] for file in (path, output))
    roster = read_unfilled_roster(path, problem)
    expected = {roster.get_address(*key).reference: code for key, code in NEXT_WARD.cells.items()}
    for cell in (cell for row in old.iter_rows() for cell in row):
        assert str(new[cell.coordinate].value) == str(expected.get(cell.coordinate, cell.value))
        assert new[cell.coordinate].fill.fgColor.rgb == cell.fill.fgColor.rgb
    assert new.merged_cells == old.merged_cells


def test_empty_sheet_moves_formulas_shading_and_title(tmp_path, problem):
    [roster] = read_rosters(tmp_path / "past.xlsx", problem)
    content = create_empty_sheet(
        roster,
        NEXT_WARD.dates,
        NEXT_WARD.grades,
        dict.fromkeys(problem.layout.attributes, NEXT_WARD.grades),
    )
    (tmp_path / "created.xlsx").write_bytes(content)
    unplanned = replace(NEXT_WARD, cells={})
    write_styled_workbook(tmp_path / "expected.xlsx", unplanned)
    created, expected = (
        openpyxl.load_workbook(tmp_path / name) for name in ("created.xlsx", "expected.xlsx")
    )
    assert list(created["Plan"].values) == list(expected["Plan"].values)
    assert [[cell.fill.fgColor.rgb for cell in row] for row in created["Plan"]] == [
        [cell.fill.fgColor.rgb for cell in row] for row in expected["Plan"]
    ]
    assert created["Plan"].merged_cells == expected["Plan"].merged_cells
    assert (created.sheetnames, created["Plan"].column_dimensions["A"].width) == (
        ["Plan", "Notes"],
        31,
    )


@pytest.mark.parametrize("orientation", ["employees-by-dates", "dates-by-employees"])
def test_empty_sheet_repeats_only_its_own_block(tmp_path, orientation):
    style = Style(orientation, title_pattern=None)
    rows = [*build_rows(WARD, style), [], *build_rows(NEXT_WARD, style)]
    path = write_workbook(tmp_path / "past.xlsx", {"Plan": rows})
    problem = Problem.from_data(draft_problem([path]).data)
    dates = [date + datetime.timedelta(70) for date in WARD.dates]
    for roster in read_rosters(path, problem):
        (output := tmp_path / "empty.xlsx").write_bytes(create_empty_sheet(roster, dates))
        [created] = read_rosters(output, problem, is_unfilled=True)
        keys = [(employee, date) for employee in roster.period.employees for date in dates]
        assert get_period_values(created.period) == dict.fromkeys(keys)


@requires_libreoffice
def test_libreoffice_opens_filled_workbooks_and_its_own_read_the_same(tmp_path, problem, convert):
    path = write_styled_workbook(tmp_path / "next.xlsx", NEXT_WARD.clear_shifts())
    workbook = openpyxl.load_workbook(tmp_path / "past.xlsx")
    workbook["Plan"].row_dimensions[4].hidden = True
    workbook["Plan"]["C5"] = code = next(iter(WARD.cells.values()))
    workbook["Plan"].merge_cells("C5:G5")
    workbook.save(past := tmp_path / "merged.xlsx")
    [expected] = read_periods([past], problem)
    assert (expected.employees, expected.values[0][:5]) == (tuple(WARD.grades)[1:], (code,) * 5)
    outputs = []
    for suffix in ("xlsx", "ods", "xls"):
        saved_past, saved_next = convert([past, path], suffix)
        [period] = read_periods([saved_past], problem)
        assert get_period_values(period) == get_period_values(expected)
        if suffix == "xls":
            with pytest.raises(InputError, match=r"Save it as \.xlsx"):
                fill_file(saved_next, problem, "filled.xls")
        else:
            outputs.append(fill_file(saved_next, problem, f"from_{suffix}.{suffix}"))
    recalculated = convert(outputs, "xlsx")
    for output in (*outputs, *recalculated):
        assert get_period_values(read_periods([output], problem)[0]) == NEXT_WARD.get_values()
    for output in recalculated:
        assert_totals_are_current(output)


def create_problem(values):
    axes = {"employee": ["Zoé", "Ben", "Cy"], "date": ["2027-01-04"]}
    return Problem.from_data(
        {"variables": {"roster": {"axes": axes, "values": values, "blank": "off"}}}
    )


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_csv_keeps_its_encoding_delimiter_and_other_rows(tmp_path, encoding):
    text = '"Rota";;\nName;04.01.2027;05.01.2027;06.01.2027\nZoé;{};-;{}\nBen;N{}\n'
    (path := tmp_path / "next.csv").write_bytes(text.format("", "?", "").encode(encoding))
    roster = read_unfilled_roster(path, create_problem(["off", "N", "=A1", "a;b"]))
    assert roster.period.values == ((None, "off", None), ("N", None, None))
    content = roster.fill([["=A1", "off", "off"], ["N", "off", "a;b"]])
    assert content == text.format("'=A1", "", ';;"a;b"').encode(encoding)


def test_assigned_cells_change_only_with_overwrite(tmp_path):
    (path := tmp_path / "next.csv").write_text("Name,2027-01-04,2027-01-05\nZoé,N,N\nBen,,N\n")
    roster = read_unfilled_roster(path, create_problem(["off", "E", "N"]))
    values = [["E", "off"], [None, None]]
    with pytest.raises(InputError, match='Zoé has "N" on 2027-01-04'):
        roster.fill(values)
    assert roster.fill(values, overwrite=True).decode().endswith("Zoé,E,\nBen,,N\n")
    with pytest.raises(InputError, match="2 rows of 2 items"):
        roster.fill([["E"]])


def test_sheet_of_shifts_is_filled_with_names(tmp_path):
    (path := tmp_path / "next.csv").write_text("Date,E,N\n2027-01-04,Ben,\n2027-01-05,,-\n")
    roster = read_unfilled_roster(path, create_problem(["off", "E", "N", "AL"]))
    monday, tuesday = roster.period.dates
    assert roster.period.values == ((None, None), ("E", None), (None, None))
    assert str(roster.get_address("Ben", monday)) == "cell B2"
    assert [roster.can_write("Cy", tuesday, value) for value in ("E", "N", "AL")] == [
        True,
        False,
        False,
    ]
    content = roster.fill([["E", "E"], ["E", "off"], ["N", "E"]])
    assert (
        content.decode("utf-8-sig")
        == 'Date,E,N\n2027-01-04,"Ben, Zoé",Cy\n2027-01-05,"Zoé, Cy",-\n'
    )
    with pytest.raises(InputError, match='no cell for "N" of Cy on 2027-01-05'):
        roster.fill([[None, None], [None, None], [None, "N"]])


def test_start_and_end_columns_are_one_shift(tmp_path):
    text = "Name,2027-01-04,,2027-01-05,\n,In,Out,In,Out\nZoé,09:00,17:00,{}\nBen,{},09:00,17:00\n"
    (path := tmp_path / "next.csv").write_text(text.format(",", ","))
    roster = read_unfilled_roster(path, create_problem(["off", "09:00-17:00", "12:00-20:00"]))
    content = roster.fill([["09:00-17:00", "12:00-20:00"], ["off", "09:00-17:00"]])
    assert content.decode() == text.format("12:00,20:00", ",")


def test_workbook_text_is_never_a_formula_and_merged_cells_are_refused(tmp_path):
    rows = [["Name", datetime.date(2027, 1, 4), datetime.date(2027, 1, 5)], ["Zoé"], ["Ben"]]
    path = write_workbook(
        tmp_path / "next.xlsx", {"Plan": rows}, lambda w: w["Plan"].merge_cells("B3:C3")
    )
    roster = read_unfilled_roster(path, create_problem(["off", "=1+1"]))
    with pytest.raises(InputError, match="sheet Plan: cell C3: it is merged"):
        roster.fill([[None, None], [None, "=1+1"]])
    path.write_bytes(roster.fill([["=1+1", "off"], ["off", "off"]]))
    cell = openpyxl.load_workbook(path)["Plan"]["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    path.write_bytes(create_empty_sheet(roster, roster.period.dates, ["=2+2", "Ben"]))
    cells = [row[0] for row in openpyxl.load_workbook(path)["Plan"]]
    assert [cell.data_type for cell in cells if cell.value == "=2+2"] == ["s"]


def test_empty_sheet_ignores_distant_formatting_and_refuses_damaged_styles(tmp_path, problem):
    workbook = openpyxl.load_workbook(path := tmp_path / "past.xlsx")
    workbook["Plan"]["XFD1048576"].number_format = "0.0"
    workbook.save(path)
    [roster] = read_rosters(path, problem)
    (output := tmp_path / "next.xlsx").write_bytes(create_empty_sheet(roster, NEXT_WARD.dates))
    assert read_unfilled_roster(output, problem).period.dates == tuple(NEXT_WARD.dates)

    with zipfile.ZipFile(path) as source, zipfile.ZipFile(output, "w") as damaged:
        for name in source.namelist():
            damaged.writestr(name, source.read(name).replace(b'<sz val="', b'<sz val="x'))
    with pytest.raises(InputError, match="formatting cannot be read"):
        create_empty_sheet(read_rosters(output, problem)[0], NEXT_WARD.dates)


def test_records_report_a_stray_full_stop_and_skip_remarks(tmp_path):
    lines = [
        f"2027-03-{day:02},{name}{'.' * (day == 1 and name == 'Ana')},{'ELN'[(day + k) % 3]},seen"
        for day in range(1, 15)
        for k, name in enumerate(["Ana", "Ben", "Cy"])
    ]
    (path := tmp_path / "past.csv").write_text("\n".join(["Date,Name,Shift,Remarks", *lines]))
    draft = draft_problem([path])
    assert "facts" not in draft.data
    assert ('"Ana."', '"Ana"') in [diagnostic.texts for diagnostic in draft.diagnostics]
