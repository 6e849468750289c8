"""The start page, the grid form, and interviews across restarts and versions."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.web_page import (
    answer_question,
    get_button,
    open_step,
    read_verdict,
    solve_plan,
)
from support.web_server import CONFLICTING_PAIRS, SMALL_WARD

from acquest import Model, Problem
from acquest.interview.oracles import TargetOracle
from acquest.web.demos import DEMOS

DATA_DIRECTORY = Path(__file__).with_name("data")


def test_the_form_splits_and_previews_lists_and_persists_across_a_reload(page, server):
    page.goto(server.address)
    page.get_by_role("link", name="Describe your grid").click()
    page.get_by_label("Title").fill("Desk")
    lists = page.get_by_label("Its labels")
    lists.first.press_sequentially("Mon, Tue, Wed\nThu")
    lists.last.fill("1-9")
    page.get_by_label("What can go in a cell").fill('Ana; Ben\n"Dunn, Cy"')
    for navigate in (page.reload, lambda: (page.go_back(), page.go_forward())):
        navigate()
        expect(page.get_by_label("Preview").locator(".cell")).to_have_count(36)
    expect(page.locator(".chip")).to_have_text(["Ana", "Ben", "Dunn, Cy"])
    page.route("**/question", lambda route: route.abort())  # The learner is not under test.
    get_button(page, "Start the questions").click()
    page.wait_for_url("**/answer")
    problem = Problem.load(server.directory / page.url.split("/")[-2] / "problem.toml")
    assert problem.data["variables"]["plan"] == {
        "axes": {"day": ["Mon", "Tue", "Wed", "Thu"], "shift": 9},
        "values": ["Ana", "Ben", "Dunn, Cy"],
    }


def test_an_interview_is_renamed_and_deleted(page, server):
    interview_id, other_id = (server.create_interview(SMALL_WARD | {"title": t}) for t in "XY")
    open_step(page, server, interview_id, "answer")
    answer_question(page, None)
    page.goto(server.address)
    get_button(page, "Rename X").click()
    page.get_by_label("Title").fill("<b>East</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="<b>East</b> 1 answer")).to_be_visible()
    server.restart()
    open_step(page, server, interview_id, "answer")
    expect(page.locator("#title")).to_have_text("<b>East</b>")
    page.goto(server.address)
    get_button(page, "Delete <b>East</b>").click()
    get_button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("East")).to_have_count(0)
    assert [(server.directory / name).exists() for name in (interview_id, other_id)] == [
        False,
        True,
    ]


def test_a_finished_interview_stays_finished_after_a_restart(page, server):
    interview_id = server.create_interview()
    server.get_data(interview_id)
    interview = server.get_interview(interview_id)
    references = (map(interview.problem.vocabulary.format_reference, p) for p in CONFLICTING_PAIRS)
    oracle = TargetOracle(interview.problem, [" != ".join(pair) for pair in references])
    while question := server.get_data(interview_id, "question")["question"]:
        verdict = oracle.ask(interview.question()).verdict
        server.get_data(interview_id, "answers", ticket=question["ticket"], verdict=verdict)
    server.restart()
    open_step(page, server, interview_id, "answer")
    expect(page.get_by_role("heading", name="That was the last question")).to_be_visible()
    page.get_by_role("link", name="Make a plan").click()
    assert solve_plan(page)[0] == "good"
    server.restart()
    assert Model.load(server.directory / interview_id / "model.json").status == "proved"


@pytest.mark.parametrize("name", ["format-1-finished", "format-1-unfinished"])
def test_an_interview_of_the_first_release_opens(page, server, name):
    shutil.copytree(DATA_DIRECTORY / name, server.directory / name)
    stored = Model.load(DATA_DIRECTORY / name / "model.json")
    open_step(page, server, name, "answer")
    expect(get_button(page, f"Question {len(stored.answers)}:", exact=False)).to_be_visible()
    assert get_button(page, "Yes").is_visible() == (stored.status == "partial")
    open_step(page, server, name, "use")
    assert read_verdict(page)[0] == "incomplete"
    server.restart()
    assert Model.load(server.directory / name / "model.json").status == stored.status
    assert not list((server.directory / name).glob("*backup*"))


def test_a_stale_url_returns_an_html_error_page(page, server):
    page.goto(str(server.client.base_url.copy_with(path="/old-token/")))
    expect(page.get_by_role("heading", name="This page cannot be shown")).to_be_visible()
    expect(page.get_by_text("Open the one that acquest printed last")).to_be_visible()
    page.goto(f"{server.address}#/deleted-interview/answer")
    expect(page.get_by_role("link", name="Back to the start")).to_be_visible()


def test_the_ward_banner_has_every_rule_of_the_example(page, server):
    page.goto(server.address)
    get_button(page, DEMOS["ward"].title, exact=False).click()
    for rule in ("twice in a day", "straight after a night", "Ana does not work nights"):
        expect(page.locator(".notice")).to_contain_text(rule)
