"""The server over HTTP: its guards, malformed requests, and damaged or edited files."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.web_server import SMALL_WARD

import acquest.web
from acquest import Interview, Model, Problem
from acquest.problem.parsing import parse_constraint
from acquest.web.guard import MAX_UPLOAD_SIZE
from acquest.web.views import describe_coverage


@pytest.mark.parametrize("path", ["/", "/js/main.js", "/api/home", "/wrong/api/home", "/é/"])
def test_every_request_needs_the_token(server, path):
    assert server.client.get(server.client.base_url.copy_with(path=path)).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [{"Host": "other.invalid"}, {"Origin": "http://other.invalid"}, {"Origin": "null"}],
)
def test_a_foreign_host_or_origin_is_refused(server, headers):
    before = server.client.get("api/home").json()
    response = server.client.post("api/interviews", json={"demo": "school"}, headers=headers)
    assert response.status_code == 403
    assert server.client.get("api/home").json() == before


def test_the_page_is_on_loopback_and_needs_nothing_from_outside(server):
    assert server.client.base_url.host == "127.0.0.1"
    assert "default-src 'none'" in server.client.get("").headers["content-security-policy"]
    static = Path(acquest.web.__file__).with_name("static")
    texts = [path.read_text("utf-8") for path in static.rglob("*.*") if path.suffix != ".svg"]
    assert len(texts) > 10
    assert not [text for text in texts if re.search(r"https?:|innerHTML", text)]


def test_uploads_have_a_limit(server):
    files = {"files": ("big.csv", bytes(MAX_UPLOAD_SIZE))}
    response = server.client.post("api/drafts", files=files)
    assert (response.status_code, "20 MB" in response.text) == (413, True)
    assert server.client.post("api/drafts", content=iter([b"{}"])).status_code == 411


@pytest.mark.parametrize("name", ["notes.xlsx", "../notes.pdf", "notes.json"])
def test_a_bad_upload_is_named_without_a_server_path(server, name):
    response = server.client.post("api/drafts", files={"files": (name, b"\xff\xfe nonsense")})
    assert response.status_code == 400
    assert response.json()["error"].startswith(f"{Path(name).name}: ")


def test_a_bad_problem_leaves_nothing_behind(server):
    before = list(server.directory.iterdir())
    problem = {"variables": {"plan": {"values": ["Ana", "Ana"]}}}
    response = server.client.post("api/interviews", json={"problem": problem})
    assert (response.status_code, "listed twice" in response.text) == (400, True)
    assert list(server.directory.iterdir()) == before


@pytest.mark.parametrize(
    ("action", "data"),
    [
        ("answers", {"ticket": "x"}),
        ("answers", {"ticket": "x", "verdict": "yes"}),
        ("answers", {"ticket": "x", "verdict": False, "blamed": ["a"]}),
        ("rules", {"text": "purple", "reading": 0}),
        ("readings", {"text": "x" * 5000}),
        ("past/7", {}),
        ("export/pdf", {}),
        ("plans", {"first_date": "2027-01-01"}),
        ("plans/plan", {"values": [None] * 7, "pins": []}),
        ("plans/plan", {"values": ["Zoe"] * 6, "pins": []}),
        ("plans/plan", {"values": [None] * 6, "pins": [0]}),
        ("plans/plan/export", {"suffix": "/../x.csv"}),
    ],
)
def test_a_malformed_request_is_bad_input(server, action, data):
    interview_id = server.create_interview()
    if action.startswith("plans/plan"):
        data = data | {"revision": server.get_data(interview_id, "plans/plan")["revision"]}
    assert server.send_request(interview_id, action, **data).status_code == 400


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"last_date": "2026-01-01"}, "2 to 186 days"),
        ({"last_date": "9999-12-31"}, "from 1900 to 2200"),
        ({"employees": []}, "at least one person"),
        ({"employees": [{"name": name, "attributes": {}} for name in ("Al", "al")]}, "twice"),
        ({"employees": [{"name": f"P{i}", "attributes": {}} for i in range(700)]}, "the limit"),
    ],
)
def test_a_bad_period_is_refused_and_leaves_nothing(server, create_ward, change, message):
    interview_id, _ = create_ward()
    period = server.get_data(interview_id, "plans")["next"] | change
    assert message in server.send_request(interview_id, "plans", **period).json()["error"]
    assert not list(server.directory.glob(f"{interview_id}/plans/*"))


def test_an_answer_sent_many_times_at_once_counts_once(server):
    interview_id = server.create_interview()
    ticket = server.get_data(interview_id, "question")["question"]["ticket"]
    with ThreadPoolExecutor(4) as pool:
        futures = [
            pool.submit(server.get_data, interview_id, "answers", ticket=ticket, verdict=True)
            for _ in range(4)
        ]
    assert [future.result()["answer_count"] for future in futures] == [1] * 4


def test_rules_and_plans_do_not_wait_for_the_next_question(server, monkeypatch):
    interview_id = server.create_interview()
    server.get_data(interview_id, "rules")
    has_started, can_finish = threading.Event(), threading.Event()
    get_question = Interview.question

    def wait_for_release(interview):
        has_started.set()
        can_finish.wait()
        return get_question(interview)

    monkeypatch.setattr(Interview, "question", wait_for_release)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(server.get_data, interview_id, "question")
        try:
            has_started.wait()
            assert server.get_data(interview_id, "rules")["status"] == "partial"
            assert server.get_data(interview_id, "plans/plan/check")["violations"] == []
        finally:
            can_finish.set()
    assert future.result()["question"]


@pytest.mark.parametrize("name", ["model.journal", "rule-edits.json", "plans/plan/plan.json"])
def test_a_damaged_interview_is_listed_and_names_the_file(server, name):
    path = server.directory / (interview_id := server.create_interview()) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("something else\n")
    assert interview_id in server.client.get("api/home").text
    error = server.send_request(interview_id).json()["error"]
    assert (name in error, "--" in error) == (True, False)
    path.unlink()
    assert server.get_data(interview_id)["title"] == SMALL_WARD["title"]


def test_only_an_interview_can_be_deleted(server):
    (directory := server.directory / "notes").mkdir()
    for name in ("notes", "%2E%2E"):
        assert server.client.post(f"api/interviews/{name}/delete").status_code == 400
    assert directory.exists()


def test_a_rule_is_displayed_by_its_groups():
    vocabulary = Problem.from_data(SMALL_WARD).vocabulary

    def list_groups(*pairs):
        texts = (" != ".join(map(vocabulary.format_reference, pair)) for pair in pairs)
        return describe_coverage(parse_constraint(text, vocabulary) for text in texts)["groups"]

    assert list_groups((0, 1), (4, 5), (2, 1)) == [[0, 1, 2], [4, 5]]
    assert list_groups((0, 1), (1, 2), (2, 3)) == [[0, 1]]


def test_an_edited_model_file_is_kept_when_its_interview_is_resumed(server):
    interview_id = server.create_interview()
    server.get_data(interview_id, "rules")
    server.restart()
    path = server.directory / interview_id / "model.json"
    Model.load(path).edit(add="roster[0,0] != 'Ana'").model.save(path)
    edited = path.read_bytes()
    for _ in range(2):
        server.get_data(interview_id, "rules")
        server.restart()
    assert [backup.read_bytes() for backup in path.parent.glob("*backup*")] == [edited]
