"""The plan screen, on a dated rota and on a problem without dates."""

import datetime
import re

import openpyxl
import pytest
from playwright.sync_api import expect
from support import web_ward
from support.web_page import (
    download_file,
    enter_cells,
    get_button,
    get_cell,
    get_dated_cell,
    open_step,
    read_cells,
    read_verdict,
    solve_plan,
)
from support.web_server import DAYS, SMALL_WARD
from support.web_ward import LEAVE, NAMES

DATES = web_ward.list_dates(datetime.date(2027, 1, 1), 7)


def start_period(page, server, interview_id, last_date=DATES[-1]):
    period = server.get_data(interview_id, "plans")["next"] | {"last_date": str(last_date)}
    server.get_data(interview_id, "plans", **period)
    open_step(page, server, interview_id, "use")
    read_verdict(page)


def enter_label(page, label, *indexes):
    for index in indexes:
        enter_cells(page, get_cell(page, index), get_cell(page, index), label)
    return read_verdict(page)


@pytest.fixture
def ward(page, server, create_ward):
    """The id and the past cells of an interview whose page shows an empty week."""
    interview_id, past_cells = create_ward()
    start_period(page, server, interview_id)
    return interview_id, past_cells


@pytest.fixture
def small_ward(page, server):
    known = [f"roster[{day},0] != roster[{day},1]" for day in range(len(DAYS))]
    open_step(page, server, server.create_interview(SMALL_WARD | {"known": known}), "use")
    read_verdict(page)


@pytest.mark.parametrize("fixture_name", ["ward", "small_ward"])
def test_repair_keeps_the_pins_and_shows_its_changes(page, request, fixture_name):
    request.getfixturevalue(fixture_name)
    assert solve_plan(page)[0] == "good"
    cells = read_cells(page)
    if fixture_name == "ward":  # A second person on a night.
        index, label = next(i for i in range(4, 56, 7) if cells[i] != "N"), "N"
    else:
        index, label = 2, cells[3]
    assert enter_label(page, label, index)[0] == "bad"
    before = read_cells(page)
    assert solve_plan(page, "Mend")[0] == "good"
    changed = {i: text for i, text in read_cells(page).items() if text != before[i]}
    assert read_cells(page, ".pinned") == {index: label}
    assert read_cells(page, ".changed") == changed != {}
    expect(page.get_by_label("Changes").locator("li")).to_have_count(len(changed))
    page.keyboard.press("Control+z")
    assert (read_cells(page), read_verdict(page)[0]) == (before, "bad")


def test_conflicting_pins_are_named_and_can_be_unpinned(page, small_ward):
    enter_label(page, "Dev", 2, 3)
    assert solve_plan(page) == ("bad", "No plan is possible")
    expect(page.get_by_label("Conflict").locator("li")).to_have_count(3)
    get_button(page.get_by_label("Conflict"), "Unpin").last.click()
    assert solve_plan(page)[0] == "good"
    assert list(read_cells(page, ".pinned").values()) == ["Dev"]


def test_checking_a_spreadsheet_keeps_the_pins(page, ward, tmp_path):
    enter_label(page, LEAVE, 2, 3)
    cells = web_ward.generate_cells(NAMES, DATES, {("Bilal", DATES[0]), ("Amira", DATES[2])})
    path = web_ward.write_rota(tmp_path / "edited.xlsx", NAMES, DATES, cells)
    page.get_by_label("Check a spreadsheet").set_input_files(path)
    expect(page.get_by_text("differs from your pins in 1 cell")).to_be_visible()
    assert read_cells(page, ".pinned") == dict.fromkeys([2, 3, 7], LEAVE)
    assert len(read_cells(page)) == len(NAMES) * len(DATES)
    get_button(page, "Undo").click()
    assert read_cells(page) == dict.fromkeys([2, 3], LEAVE)


def test_leave_in_an_uploaded_sheet_stays_in_every_plan(page, server, create_ward, tmp_path):
    interview_id, past_cells = create_ward()
    employees = [*NAMES[1:], "=Imran"]
    given = {("Dara", date): LEAVE for date in DATES[2:5]} | {("Hana", DATES[5]): "N"}
    path = web_ward.write_rota(tmp_path / "next.xlsx", [*NAMES[1:], "Imran"], DATES, given)
    open_step(page, server, interview_id, "use")
    page.get_by_label("Upload the sheet").set_input_files(path)
    for _ in range(2):
        assert solve_plan(page)[0] == "good"
    _, _, cells = web_ward.read_rota(download_file(page, "Download", tmp_path))
    assert given.items() <= cells.items()
    assert web_ward.list_broken_rules(past_cells | cells) == []

    get_button(page, "Dates and people").click()
    get_button(page, "Remove Imran").click()
    page.get_by_label("A new person").fill(employees[-1])
    get_button(page.get_by_role("dialog"), "Save").click()
    expect(page.get_by_role("rowheader", name="=Imran")).to_be_visible()
    assert len(read_cells(page, ".pinned")) == len(given)
    assert solve_plan(page, "Mend")[0] == "good"
    sheet = openpyxl.load_workbook(download_file(page, "Download", tmp_path)).active
    assert (sheet["A11"].value, sheet["A11"].data_type) == ("=Imran", "s")


def test_the_valid_verdict_is_cleared_after_a_failed_check_or_upload(page, small_ward, tmp_path):
    assert solve_plan(page)[0] == "good"
    (path := tmp_path / "notes.xlsx").write_text("not a workbook")
    page.get_by_label("Check a spreadsheet").set_input_files(path)
    expect(page.locator("#alert")).to_contain_text("notes.xlsx")
    assert read_verdict(page)[0] == "bad"
    assert solve_plan(page)[0] == "good"
    page.route("**/check", lambda route: route.abort())
    assert enter_label(page, read_cells(page)[0], 0) == ("bad", "This plan could not be checked")


def test_an_incomplete_or_rule_breaking_plan_downloads_only_after_a_warning(page, ward, tmp_path):
    for warning in ("56 cells still empty", "This plan breaks"):
        get_button(page, "Download").click()
        expect(page.get_by_role("dialog")).to_contain_text(warning)
        assert download_file(page, "Download anyway", tmp_path).suffix == ".xlsx"
        enter_label(page, "N", 3, 10)


def test_plans_pins_and_totals_persist_across_a_restart(page, server, ward):
    get_dated_cell(page, "Amira", DATES[2]).click()
    for key in ("Shift+ArrowRight", "Shift+ArrowDown", "a"):
        page.keyboard.press(key)
    solve_plan(page)
    cells = read_cells(page)
    server.restart()
    open_step(page, server, ward[0], "use")
    assert read_cells(page) == cells
    assert read_cells(page, ".pinned") == dict.fromkeys([2, 3, 9, 10], LEAVE)
    row = [cells[index] for index in range(len(DATES))]
    counts = [*map(row.count, "ELN"), sum(code in web_ward.COVER for code in row)]
    expect(page.locator("tbody .row-totals").first.locator("span")).to_have_text(
        [*map(str, counts)]
    )
    expect(page.locator("tfoot tr").first).to_have_text("On E" + "2" * len(DATES))


def test_a_period_continues_from_the_saved_one_before_it(page, server, ward):
    enter_label(page, "N", 6)
    page.get_by_role("link", name="New period").click()
    expect(page.get_by_label("First day")).to_have_value("2027-01-08")
    get_button(page, "Start this period").click()
    expect(page.get_by_role("heading", name="14 Jan 2027")).to_be_visible()
    assert enter_label(page, "E", 0)[0] == "bad"
    expect(page.get_by_label("Broken rules")).to_contain_text("Amira, Thu 7 Jan to Fri 8 Jan")
    get_button(page, "Delete").click()
    get_button(page.get_by_role("dialog"), "Delete").click()
    expect(get_cell(page, 6)).to_have_text("N")


def test_a_missed_preference_is_listed_and_breaks_no_rule(page, ward):
    enter_label(page, "N", 3, 4, 5)
    style, text = solve_plan(page)
    assert (style, "1 preference gave way" in text) == ("good", True)
    expect(page.get_by_label("Preferences that gave way")).to_contain_text("at most 2 N")


def test_an_edit_during_the_search_is_kept(page, small_ward):
    routes = []
    page.route("**/solve", lambda route: routes.append((route, route.fetch())))
    with page.expect_request("**/solve"):
        get_button(page, "Generate").click()
    expect(page.get_by_text("Looking for a plan")).to_be_visible()
    while not routes:
        page.evaluate("0")
    enter_cells(page, get_cell(page, 0), get_cell(page, 0), "Ben")
    routes[0][0].fulfill(response=routes[0][1])
    read_verdict(page)
    assert (read_cells(page, ".pinned"), len(read_cells(page))) == ({0: "Ben"}, 6)


def test_a_second_tab_never_overwrites_a_plan(page, small_ward):
    (other := page.context.new_page()).goto(page.url)
    read_verdict(other)
    enter_label(page, "Ana", 0)
    enter_cells(other, get_cell(other, 1), get_cell(other, 1), "Ben")
    expect(other.locator("#alert")).to_contain_text("another tab")
    assert read_cells(other) == {0: "Ana"}


def test_a_value_that_is_part_of_many_others_can_be_picked(page, server):
    variables = {"level": {"axes": {"tank": 2}, "values": "-200..9"}}
    open_step(page, server, server.create_interview(SMALL_WARD | {"variables": variables}), "use")
    get_cell(page, 0).dblclick()
    page.get_by_label("Find a value").fill("1")
    page.keyboard.press("Enter")
    expect(get_cell(page, 0)).to_have_text("1")


def test_thirty_by_thirty_one_fits_a_laptop_and_violations_show_in_dark_mode(
    page, server, create_ward
):
    employees = [
        f"{name} {surname}" for surname in ("Ade", "Kaya", "Dunn", "Sato") for name in NAMES
    ]
    page.emulate_media(color_scheme="dark")
    start_period(page, server, create_ward(employees[:30])[0], datetime.date(2027, 1, 31))
    last_index = 30 * 31 - 1
    enter_label(page, "N", last_index - 1)
    enter_label(page, "E", 3, last_index)
    for locator in (
        get_cell(page, last_index),
        page.get_by_role("rowheader", name=employees[29]),
        page.get_by_role("columnheader", name="Sun 31 Jan"),
        page.locator(".plan-verdict"),
        page.locator("tfoot tr").last.locator("th"),
        *(get_button(page, name) for name in ("Generate", "Download", "Undo")),
    ):
        expect(locator).to_be_in_viewport(ratio=0.9)
    expect(page.get_by_label("Broken rules")).to_contain_text(f"{employees[29]}, Sat 30 Jan")
    script = "cell => getComputedStyle(cell).backgroundColor"
    violated, other = (get_cell(page, index).evaluate(script) for index in (last_index, 3))
    red, green, blue = map(int, re.findall(r"\d+", violated))
    assert violated != other and red > 2 * max(green, blue)
