"""The rule list: evidence, edits, typed rules and exports."""

import itertools

import pytest
from playwright.sync_api import expect
from support.web_page import download_file, get_button, open_step, read_cells, wait_until_idle
from support.web_ward import NAMES

import acquest
from acquest.io.exporters import EXPORTERS
from acquest.rules.bounds import Bounds
from acquest.rules.rule import Certainty, Rule
from acquest.version_space.queries import AskRule
from acquest.web.rule_edits import RuleEdits, RuleEntry, compute_rule_id


def get_rule(page, text):
    return page.locator(".rule", has_text=text)


def click_in_rule(page, text, label):
    get_button(get_rule(page, text), label).click()
    wait_until_idle(page)


def test_a_rule_shows_its_evidence_cells_and_exceptions(page, server, create_ward):
    interview_id, cells = create_ward()
    open_step(page, server, interview_id, "rules")
    expect(page.locator(".scroll-area h2")).to_have_text(
        ["Cover on each day", "Shift order and rest"]
    )
    expect(get_rule(page, "2 people work E")).to_contain_text("Kept on 61 of 61 days")
    get_rule(page, "2 people work E").locator(".rule-summary").click()
    expect(page.get_by_text("No exceptions")).to_be_visible()
    assert list(read_cells(page, ".cell.highlighted").values()) == ["E"] * 62

    rows = ([code for (e, _), code in cells.items() if e == name] for name in NAMES)
    runs = (list(run) for row in rows for code, run in itertools.groupby(row) if code == "N")
    exception_count = sum(len(run) > 2 for run in runs)
    assert exception_count
    get_rule(page, "at most 2 N").locator(".rule-summary").click()
    expect(page.locator(".exceptions h3")).to_contain_text(f"{exception_count} exception")
    assert set(read_cells(page, ".cell.violated").values()) == {"N"}


def test_edits_are_saved_in_the_model_file_and_persist_across_a_restart(page, server, create_ward):
    interview_id, _ = create_ward()
    open_step(page, server, interview_id, "rules")
    click_in_rule(page, "works L", "Ignore")
    click_in_rule(page, "works N.", "Prefer")
    click_in_rule(page, "at most 2 N", "Must")
    click_in_rule(page, "at most 2 N", "Change the number")
    page.get_by_label("At least").fill("10")
    page.keyboard.press("Enter")
    expect(page.locator(".dialog-error")).not_to_be_empty()
    page.get_by_label("At least").fill("")
    page.get_by_label("At most").fill("9")
    page.keyboard.press("Enter")
    expect(get_rule(page, "at most 9 N")).to_have_attribute("data-mode", "must")
    page.get_by_label("Type a rule").fill("Hana never works nights")
    page.keyboard.press("Enter")
    get_button(page, "Add this rule").first.click()
    expect(get_rule(page, "Hana")).to_contain_text("Kept")

    server.restart()
    model = acquest.Model.load(server.directory / interview_id / "model.json")
    softness = {
        text: [rule.is_soft for rule in model.rules if text in rule.text]
        for text in ("works L", "works N.", "at most 9 N", "Hana")
    }
    assert softness["works L"] == [] and True in softness["works N."]
    assert softness["at most 9 N"] == softness["Hana"] == [False]
    open_step(page, server, interview_id, "rules")
    expect(get_rule(page, "works L")).to_have_attribute("data-mode", "ignore")
    get_rule(page, "at most 9 N").locator(".rule-summary").click()
    click_in_rule(page, "at most 9 N", "Undo my change")
    expect(get_rule(page, "at most 2 N")).to_have_attribute("data-mode", "prefer")
    assert not list((server.directory / interview_id).glob("*backup*"))


def test_text_that_states_no_rule_adds_none(page, server, create_ward):
    open_step(page, server, create_ward()[0], "rules")
    page.get_by_label("Type a rule").fill("<i>purple</i> elephants")
    page.keyboard.press("Enter")
    expect(page.locator(".readings .notice")).not_to_be_empty()
    expect(page.locator("main i:not(.swatch), .readings button")).to_have_count(0)


def test_a_question_that_a_typed_rule_answers_is_not_asked(server):
    interview_id = server.create_interview()
    server.get_data(interview_id, "rules", text="nobody works twice in a day", reading=0)
    answer_count = 0
    while question := server.get_data(interview_id, "question")["question"]:
        answer_count += 1
        values = question.get("values", [])
        assert all(a is None or a != b for a, b in zip(values[::2], values[1::2]))
        verdict = "values" in question
        server.get_data(interview_id, "answers", ticket=question["ticket"], verdict=verdict)
    assert server.get_data(interview_id, "rules")["status"] == "proved"
    assert server.get_interview(interview_id).asked > answer_count
    server.restart()
    assert server.get_data(interview_id, "question")["answer_count"] == answer_count


@pytest.mark.parametrize(
    ("change", "verdicts"),
    [
        ({}, [True, True, True, None]),
        ({"is_ignored": True}, [False, False, None, False]),
        ({"text": "between 1 and 4 on E every day"}, [True, False, True, False]),
    ],
)
def test_an_edit_answers_each_bound_and_persists_after_a_merge(
    server, create_ward, change, verdicts
):
    problem = acquest.Problem.load(server.directory / create_ward()[0] / "problem.toml")

    def build_rule(text):
        [spec] = acquest.interpret(problem, text).readings[0].specs
        return Rule(spec, Certainty.LIKELY, problem.vocabulary)

    original = build_rule("between 1 and 3 on E every day")
    rule = build_rule(change.get("text", original.text))
    entry = RuleEntry(original.spec, rule, change.get("is_ignored", False))
    edits = RuleEdits({compute_rule_id(original.spec): entry}, problem.vocabulary)
    asked = [
        build_rule(f"{bound} on E every day")
        for bound in ("at least 1", "at most 3", "at most 4", "exactly 3")
    ]
    answers = [
        edits.derive_answer(AskRule(rule.text, rule.constraints, spec=rule.spec)) for rule in asked
    ]
    assert [answer and answer.verdict for answer in answers] == verdicts
    entries = edits.list_entries([build_rule("between 1 and 5 on E every day")]).values()
    assert [entry.rule.spec.bounds for entry in entries] == [Bounds(None, 5), rule.spec.bounds]


def test_every_export_format_is_offered(page, server, tmp_path):
    interview_id = server.create_interview()
    server.get_data(interview_id, "rules", text="roster[0,0] != roster[0,1]", reading=0)
    open_step(page, server, interview_id, "rules")
    get_button(page, "Export").click()
    labels = page.locator("dialog .actions button").all_inner_texts()
    model = acquest.Model.load(download_file(page, labels[0], tmp_path))
    for label, export_format in zip(labels[1:], EXPORTERS, strict=True):
        wait_until_idle(page)
        assert download_file(page, label, tmp_path).read_text("utf-8") == model.export(
            export_format
        )
