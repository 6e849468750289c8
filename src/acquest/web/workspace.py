"""Saved interviews, each a directory of ordinary files, and the uploads that are not yet one."""

import re
import secrets
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from typing import Any

from starlette.datastructures import UploadFile

from acquest.errors import InputError, error_context, quote_value, read_text
from acquest.interview.arguments import check_variable_count
from acquest.interview.continuation import is_model_continued
from acquest.interview.interview import Interview
from acquest.interview.journal_state import HUMAN_ERROR_RATE, read_journal_state
from acquest.io.atomic_write import write_atomically
from acquest.io.output_file import OutputFile
from acquest.io.tables import format_problem, read_rosters
from acquest.methods.settings import HUMAN_AUDIT_QUERIES
from acquest.problem.examples import Example
from acquest.problem.problem import Problem
from acquest.problem.sheets import read_all_plans, write_plans
from acquest.version_space.bias_index import get_bias_index
from acquest.web.demos import DEMOS
from acquest.web.forms import hide_directories, require_field, require_name, save_uploads
from acquest.web.model_cache import ModelCache
from acquest.web.session import EDITS_FILE, Session
from acquest.web.storage import open_record, update_record
from acquest.web.upload_draft import UploadDraft

PROBLEM_FILE, EXAMPLES_FILE, BRIEF_FILE = "problem.toml", "past-plans.jsonl", "brief.txt"
JOURNAL_FILE, MODEL_FILE = "model.journal", "model.json"  # As `learn --out model.json` names them.
SETTINGS_FILE, SHEETS_DIRECTORY = "interview.json", "past-sheets"
_MAX_DRAFT_COUNT = 8


class Workspace:
    def __init__(self, directory: Path) -> None:
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{directory}: {error.strerror}. Name another with --folder."
            ) from None
        self._directory = directory
        self._sessions: dict[str, tuple[Session, ExitStack]] = {}
        self._drafts: dict[str, tuple[UploadDraft, TemporaryDirectory[str]]] = {}
        self._lock = RLock()

    def describe_contents(self) -> dict[str, Any]:
        saved = map(_summarise_interview, self._find_directories().values())
        return {
            "saved": sorted(saved, key=lambda summary: -summary["changed"]),
            "demos": [{"id": k, "title": d.title, "summary": d.summary} for k, d in DEMOS.items()],
            "directory": str(self._directory.resolve()),
        }

    def create_draft(self, uploads: Sequence[UploadFile]) -> str:
        """Return the id of a new draft. Only the latest few are kept."""
        directory = TemporaryDirectory(prefix="acquest-")
        try:
            draft = UploadDraft(save_uploads(uploads, Path(directory.name)))
        except BaseException:
            directory.cleanup()
            raise
        with self._lock:
            self._drafts[draft_id := secrets.token_hex(8)] = draft, directory
            if len(self._drafts) > _MAX_DRAFT_COUNT:
                self._drafts.pop(next(iter(self._drafts)))[1].cleanup()
        return draft_id

    def get_draft(self, draft_id: str) -> UploadDraft:
        if (entry := self._drafts.get(draft_id)) is None:
            raise InputError("That upload is no longer here. Choose the files again.")
        return entry[0]

    def create_interview(self, request: dict[str, Any]) -> str:
        """Create one from a `demo`, a `problem`, a `draft` or the last two, and return its id."""
        draft = self.get_draft(require_field(request, "draft", str)) if "draft" in request else None
        paths, sheets = draft.paths if draft else [], []
        if demo := DEMOS.get(str(request.get("demo"))):
            data = {"title": demo.title, "variables": demo.variables}
        elif draft and "problem" not in request:
            data = draft.build_roster_data() | {"title": require_name(request, "title")}
            paths, sheets = [], paths
        else:
            data = require_field(request, "problem", dict)
        problem = Problem.from_data(data)
        check_variable_count(problem)
        if problem.relations is not None:
            get_bias_index(problem)  # It refuses a bias that is too large.
        with hide_directories(paths):
            examples = _read_examples(paths, problem)
        words = re.findall(r"[a-z0-9]+", problem.title.lower()[:40])
        directory = self._directory / "-".join([*words, secrets.token_hex(4)])
        directory.mkdir()
        try:
            for path in sheets:
                shutil.copytree(path.parent, directory / SHEETS_DIRECTORY / path.parent.name)
            if examples:
                write_plans(directory / EXAMPLES_FILE, examples, problem.vocabulary)
            if demo:
                write_atomically(directory / BRIEF_FILE, [demo.brief])
            # It is written last, since it marks the directory as an interview.
            write_atomically(directory / PROBLEM_FILE, [format_problem(problem.data)])
        except BaseException:
            shutil.rmtree(directory)
            raise
        return directory.name

    def open_session(self, interview_id: str) -> Session:
        if entry := self._sessions.get(interview_id):
            return entry[0]
        with self._lock, ExitStack() as stack:
            if interview_id not in self._sessions:
                session = _resume_session(self._find_directory(interview_id), stack)
                self._sessions[interview_id] = session, stack.pop_all()
            return self._sessions[interview_id][0]

    def rename_interview(self, interview_id: str, title: str) -> None:
        """The problem keeps its title, because a journal is refused if its problem changes."""
        with self._lock:
            update_record(self._find_directory(interview_id) / SETTINGS_FILE, title=title)
            if entry := self._sessions.get(interview_id):
                entry[0].title = title

    def delete_interview(self, interview_id: str) -> None:
        with self._lock:
            directory = self._find_directory(interview_id)
            if entry := self._sessions.pop(interview_id, None):
                entry[1].close()
            if directory.is_symlink():
                directory.unlink()
            else:
                shutil.rmtree(directory)

    def close(self) -> None:
        for _, stack in self._sessions.values():
            stack.close()
        for _, directory in self._drafts.values():
            directory.cleanup()

    def _find_directories(self) -> dict[str, Path]:
        return {path.parent.name: path.parent for path in self._directory.glob(f"*/{PROBLEM_FILE}")}

    def _find_directory(self, interview_id: str) -> Path:
        if (directory := self._find_directories().get(interview_id)) is None:
            raise InputError(f"There is no saved interview {quote_value(interview_id)}.")
        return directory


def _resume_session(directory: Path, stack: ExitStack) -> Session:
    problem = Problem.load(directory / PROBLEM_FILE)
    brief_path, journal_path = directory / BRIEF_FILE, directory / JOURNAL_FILE
    with error_context(brief_path):
        brief = read_text(brief_path, 10**6) if brief_path.exists() else ""
    examples = _read_examples(list(directory.glob(EXAMPLES_FILE)), problem)
    sheet_paths = sorted(directory.glob(f"{SHEETS_DIRECTORY}/*/[!.~]*"))
    rosters = [roster for path in sheet_paths for roster in read_rosters(path, problem)]
    interview = Interview(
        problem,
        journal=journal_path,
        examples=[*examples, *(roster.period for roster in rosters)],
        ask_rules=True,
        error_rate=HUMAN_ERROR_RATE,
        audit_queries=HUMAN_AUDIT_QUERIES,
    )
    stack.enter_context(interview)
    output = OutputFile(directory / MODEL_FILE, "learn", {"problem": directory / PROBLEM_FILE})
    if output.has_content and not (
        output.is_repeat or is_model_continued(output, problem, journal_path, examples)
    ):
        output.move_to_backup()
    cache = ModelCache(directory)
    cache.restore_model(interview, None if (directory / EDITS_FILE).exists() else output.path)
    session = Session(interview, directory, cache, output, rosters, brief)
    session.title = _read_title(directory, problem)
    return stack.enter_context(closing(session))


def _read_examples(paths: Sequence[Path], problem: Problem) -> list[Example]:
    entries = read_all_plans(paths, problem.vocabulary, table_layout=problem.layout)
    return [example for _, example in entries]


def _read_title(directory: Path, problem: Problem) -> str:
    with open_record(directory / SETTINGS_FILE) as record:
        return str(record.get("title") or problem.title or "Untitled")


def _summarise_interview(directory: Path) -> dict[str, Any]:
    """A damaged interview is still listed. Opening it reports the error."""
    journal_path = directory / JOURNAL_FILE
    paths = [directory / name for name in (PROBLEM_FILE, JOURNAL_FILE, EDITS_FILE)]
    paths += directory.glob("plans/*/*.json")
    changed = max(path.stat().st_mtime for path in paths if path.exists())
    summary = {"id": directory.name, "title": directory.name, "changed": changed}
    try:
        state = read_journal_state(journal_path)[0] if journal_path.exists() else None
        title = _read_title(directory, Problem.load(directory / PROBLEM_FILE))
    except InputError, OSError:
        return summary | {"answer_count": None}
    return summary | {"title": title, "answer_count": len(state.answers) if state else 0}
