"""Run the examples of the README and the manual, each page in its own temporary directory."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?[^\n]*\n(.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def run_page(page):
    """A block with a title is a file to write. Of the others, python and console blocks run."""
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "manual"}
    for block in BLOCK.finditer(text):
        language, title, body = block.groups()
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(body, encoding="utf-8")
        elif language == "python":
            padding = "\n" * text.count(
                "\n", 0, block.start(3)
            )  # Tracebacks give the page's lines.
            exec(compile(padding + body, page, "exec"), namespace)
        elif language == "console":
            for command in COMMAND.findall(body):
                run_command(command)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def run_command(command):
    expected = re.search(r"# exits (\d+)$", command)
    done = subprocess.run(
        command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300
    )
    report = f"$ {command}\n{done.stdout[-2000:]}{done.stderr[-2000:]}"
    assert done.returncode == (int(expected[1]) if expected else 0), report
    assert "Traceback" not in done.stderr, report


@each_page
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run_page(page)


@each_page
def test_every_link_has_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for name, anchor in LINK.findall(prose):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        assert not anchor or anchor in list_anchors(target), (name, anchor)


@pytest.mark.parametrize(
    "block", ["```python\nassert False\n```", "```console\n$ true # exits 2\n```"]
)
def test_a_wrong_example_is_noticed(block, tmp_path):
    (tmp_path / "page.md").write_text(block)
    with pytest.raises(AssertionError):
        run_page(tmp_path / "page.md")


def test_the_second_run_in_the_rules_page_resumes(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    commands = COMMAND.findall((ROOT / "docs/rules.md").read_text(encoding="utf-8"))
    first, second = (command for command in commands if "safe.json" in command)
    run_command(first)
    assert (
        "Resuming from" in subprocess.run(second, shell=True, capture_output=True, text=True).stderr
    )
