"""The question screen."""

import math

import pytest
from playwright.sync_api import expect
from support.web_page import (
    answer_question,
    get_button,
    get_cell,
    open_step,
    press_key,
    read_cells,
    wait_until_idle,
)
from support.web_server import DAYS, SMALL_WARD

from acquest import Interview
from acquest.problem.examples import Example
from acquest.version_space.queries import Ask


@pytest.fixture
def interview_id(page, server):
    interview_id = server.create_interview()
    open_step(page, server, interview_id, "answer")
    return interview_id


@pytest.fixture
def membership_interview_id(page, server):
    """No rule on this relation is asked before a membership query, since it is not symmetric."""
    interview_id = server.create_interview(SMALL_WARD | {"relations": ["x != 'Ana' or y != 'Ben'"]})
    open_step(page, server, interview_id, "answer")
    assert read_cells(page)
    return interview_id


def list_verdicts(server, interview_id):
    return [answer.verdict for answer in server.get_interview(interview_id).answers]


def change_answer(page, name, verdict):
    get_button(page, f"{name}:", exact=False).click()
    expect(page.get_by_role("dialog")).to_contain_text("You said")
    answer_question(page, verdict)


def test_undo_reverts_the_latest_action(page, server, membership_interview_id):
    interview_id = membership_interview_id
    first_question = read_cells(page)
    answer_question(page, None)
    press_key(page, "u")
    assert (read_cells(page), list_verdicts(server, interview_id)) == (first_question, [])
    answer_question(page, True)
    answer_question(page, None)
    change_answer(page, "Question 1", False)
    assert list_verdicts(server, interview_id) == [False, None]
    press_key(page, "u")
    assert list_verdicts(server, interview_id) == [True, None]
    press_key(page, "u")
    assert list_verdicts(server, interview_id) == [True]


def test_blamed_cells_are_picked_by_keyboard_and_edited_later(
    page, server, membership_interview_id
):
    interview_id = membership_interview_id
    interview = server.get_interview(interview_id)
    first, second, *_ = read_cells(page)
    press_key(page, "n")
    for key in ["ArrowUp", "ArrowUp", "ArrowLeft", *["ArrowDown"] * (first // 2)]:
        page.keyboard.press(key)
    for key in [*["ArrowRight"] * (first % 2), "Space", "Enter"]:
        press_key(page, key)
    assert interview.answers[0].blamed == (first,)
    get_button(page, "Question 1:", exact=False).click()
    get_button(dialog := page.get_by_role("dialog"), "No").click()
    for index in (first, second):
        dialog.locator(f'[data-cell="{index}"]').click()
    press_key(page, "Enter")
    assert interview.answers[0].blamed == (second,)


def test_a_reason_becomes_the_next_question(page, server, interview_id):
    for reason, expected in [
        ("it feels wrong", "Your no is saved"),
        ("Ana never works late", "Ana"),
    ]:
        press_key(page, "n")
        page.get_by_label("The rule, if you can say it").fill(reason)
        press_key(page, "Enter")
        expect(page.locator(".question :is(.notice, .rule-text)").first).to_contain_text(expected)
    expect(page.get_by_role("heading", name="Is this what you mean?")).to_be_visible()


def open_with_past_plans(page, server, tmp_path):
    paths = [tmp_path / f"{index}.csv" for index in range(3)]
    for path, names in zip(paths, ["Ana,Ben", "Ben,Dev", "Dev,Ana"]):
        path.write_text("\n".join(["day,early,late", *(f"{day},{names}" for day in DAYS)]))
    request = {"draft": server.create_draft(*paths), "problem": SMALL_WARD}
    interview_id = server.client.post("api/interviews", json=request).json()["id"]
    open_step(page, server, interview_id, "answer")
    return interview_id


def test_changing_a_past_plan_marks_that_plan(page, server, tmp_path):
    interview_id = open_with_past_plans(page, server, tmp_path)
    change_answer(page, "Past plan 1", None)
    for number, word in [(1, "Don’t know"), (2, "Yes"), (3, "Yes")]:  # noqa: RUF001
        expect(get_button(page, f"Past plan {number}: {word}", exact=False)).to_be_visible()
    expect(get_button(page, "Past plan 1:", exact=False)).to_contain_text("Ana")
    expect(page.get_by_text("Question 1", exact=True)).to_be_visible()
    press_key(page, "u")
    assert list_verdicts(server, interview_id) == [True] * 3


def test_usually_is_a_no_that_keeps_a_preference(page, server, tmp_path):
    interview_id = open_with_past_plans(page, server, tmp_path)
    press_key(page, "n")
    page.get_by_label("The rule, if you can say it").fill("Chloé never works late")
    press_key(page, "Enter")
    text = page.locator(".question .rule-text").inner_text()

    def list_edited_rules():
        rules = server.get_data(interview_id, "rules")["rules"]
        return [(rule["text"], rule["mode"]) for rule in rules if rule["is_edited"]]

    press_key(page, "p")
    assert (list_verdicts(server, interview_id)[4], list_edited_rules()) == (
        False,
        [(text, "prefer")],
    )
    press_key(page, "u")
    assert (list_verdicts(server, interview_id), list_edited_rules()) == ([True] * 3 + [False], [])


def test_a_double_click_or_a_held_key_answers_once(page, server, interview_id):
    get_button(page, "Yes").hover()
    for count in (1, 2):  # The second click comes after the next question has appeared.
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        wait_until_idle(page)
    for _ in range(3):
        page.keyboard.down("d")
        wait_until_idle(page)
    assert list_verdicts(server, interview_id) == [True, None]


def test_a_second_tab_never_answers_another_question(page, server, membership_interview_id):
    interview_id = membership_interview_id
    open_step(other := page.context.new_page(), server, interview_id, "answer")
    answer_question(page, True)
    answer_question(other, None)
    expect(other.locator("#alert")).to_contain_text("another tab")
    assert read_cells(other) == read_cells(page)
    answer_question(other, None)
    press_key(page, "u")
    expect(page.locator("#alert")).to_contain_text("nothing was done")
    assert list_verdicts(server, interview_id) == [True, None]


def test_an_answer_while_the_server_is_down_is_reported(page, server, interview_id):
    answer_question(page, True)
    page.route("**/answers", lambda route: route.abort())
    answer_question(page, True)
    expect(page.locator("#alert")).to_contain_text("not running")
    expect(page.get_by_text("Question 2", exact=True)).to_be_visible()
    server.restart()
    open_step(page, server, interview_id, "answer")
    assert list_verdicts(server, interview_id) == [True]


def test_the_page_says_when_questions_are_hardly_worth_it(page, server, interview_id, monkeypatch):
    for doubt, text in [
        (math.inf, "will help"),
        (3.2, "About 3 rules may still"),
        (0.4, "hardly worth it"),
    ]:
        monkeypatch.setattr(Interview, "remaining_doubt", doubt)
        answer_question(page, None)
        expect(page.get_by_label("Progress")).to_contain_text(text)
    expect(get_button(page, "Yes")).to_be_visible()


@pytest.mark.parametrize(
    ("variables", "title", "cell_count"),
    [
        ([33, 35, 36], "Is this for Bilal acceptable?", 4),
        ([2, 33, 95], "Is this day acceptable?", 3),
    ],
)
def test_a_rota_question_is_one_row_or_one_day_with_weekdays(
    page, server, create_ward, monkeypatch, variables, title, cell_count
):
    monkeypatch.setattr(Interview, "remaining_doubt", 1.0)
    monkeypatch.setattr(
        Interview,
        "question",
        lambda self: Ask(
            Example.of(dict.fromkeys(variables, self.problem.vocabulary.domain(0)[1]))
        ),
    )
    open_step(page, server, create_ward()[0], "answer")
    expect(page.get_by_role("heading", name=title)).to_be_visible()
    expect(page.locator("main .cell")).to_have_count(cell_count)
    expect(page.get_by_role("columnheader", name="Thu 3 Dec")).to_contain_text("Th3")


def test_names_stay_text_on_any_number_of_axes(page, server):
    markup = "<img src=x onerror=alert(1)>"
    axes = {"site": [markup, "b"], "week": 2, "day": 2, "shift": ["early", "late"]}
    variables = {"plan": {"axes": axes, "values": [markup, "</td>"]}, "cap": {"values": "1..3"}}
    problem = {"title": markup, "relations": ["x != y"], "variables": variables}
    interview_id = server.create_interview(problem)
    page.set_viewport_size({"width": 360, "height": 700})
    for step in ("answer", "rules", "use"):
        open_step(page, server, interview_id, step)
        expect(page.locator("#title")).to_have_text(markup)
        expect(page.get_by_label(f"plan, {markup}, week 2, day 1, late: ")).to_be_visible()
        expect(page.locator("main .cell")).to_have_count(17)
        expect(page.locator("main img")).to_have_count(0)
        assert page.locator("main").evaluate("main => main.scrollWidth") <= 360


def test_a_large_problem_shows_only_the_rows_and_columns_in_use(page, server):
    plan = {"axes": {"room": 41, "hour": 10}, "values": ["on", "off"]}
    interview_id = server.create_interview(
        {"relations": ["x != 'on' or y != 'off'"], "variables": {"plan": plan}}
    )
    open_step(page, server, interview_id, "answer")
    assert read_cells(page).keys() == set(server.get_interview(interview_id).question().example)
    assert page.locator("main .cell").count() < 410


def test_every_column_of_seats_has_the_same_width(page, server):
    axes = {"day": DAYS, "shift": ["early", "late", "night"], "seat": 2}
    variables = {"roster": {"axes": axes, "values": ["Ana", "Ben"]}}
    open_step(page, server, server.create_interview(SMALL_WARD | {"variables": variables}), "use")
    widths = [get_cell(page, index).bounding_box()["width"] for index in range(6)]
    assert max(widths) - min(widths) < 1
