"""The journal: every answer is written before the next query. The file is append-only."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout

from acquest.errors import AcquestError, InputError, error_context, quote_value
from acquest.interview.journal_state import (
    HUMAN_ORACLE,
    JOURNAL_FORMAT,
    JournalState,
    OracleIdentity,
    has_same_variables,
    read_journal_state,
)
from acquest.io.schema import JournalEvent, OracleRecord, ReviseEvent
from acquest.io.serialisation import encode_answer
from acquest.model.text import format_answers
from acquest.problem.problem import Problem
from acquest.version_space.queries import Answer, Query

_RESTART_HINT = "To start again, delete it, or name another with --journal."
# Seconds. Faster answers share a sync, since they are cheap to repeat after a power failure.
_MIN_SYNC_INTERVAL = 0.2


class Journal:
    """The answers of an interview, kept in the file at `path`, or in memory if that is None.

    The file is locked until `close`. One written for another problem or oracle is refused,
    unless `reuse` declares its answers still valid.
    """

    def __init__(
        self,
        path: str | Path | None,
        problem: Problem,
        identity: OracleIdentity = HUMAN_ORACLE,
        reuse: bool = False,
    ) -> None:
        self.path = None if path is None else Path(path)
        self._state = JournalState(problem, identity)
        self._problem, self._identity = problem, identity
        self.unverified_answers: list[Answer] = []  # From earlier runs of this oracle.
        self._is_header_due = False
        self._lock: Any = None
        self._descriptor: int | None = None
        self._last_sync_time = 0.0
        if self.path is not None:
            try:
                with error_context(self.path):
                    self._open_file(self.path, reuse)
            except BaseException:
                self.close()
                raise

    @property
    def answers(self) -> list[Answer]:
        return self._state.answers

    @property
    def undone(self) -> Query | None:
        """The query whose answer the last event undid."""
        return self._state.undone

    def add_answer(self, answer: Answer) -> None:
        if self.path:
            self._append_event(
                {"event": "answer", **encode_answer(answer, self._problem.vocabulary)}
            )
        self._state.add_answer(answer)

    def undo_answer(self) -> Answer:
        self._append_event({"event": "undo"})
        return self._state.undo_answer()

    def revise_answer(self, index: int, answer: Answer) -> None:
        record: ReviseEvent = {"event": "revise", "position": index, "verdict": answer.verdict}
        if answer.blamed:
            record["blamed"] = answer.blamed
        self._append_event(record)
        self.answers[index] = answer

    def expect_repair(self) -> None:
        """Record that the oracle failed, so that the next run may have an edited script."""
        self._write_header(self._identity._replace(version=None))

    def mark_verified(self) -> None:
        """Record that the oracle still gives the stored answers."""
        self.unverified_answers = []
        if self._is_header_due:
            self._write_header(self._identity)

    def build_stale_error(self, answer: Answer, verdict: bool | None) -> InputError:
        """Return the error for an oracle that now gives `verdict` to the query of `answer`."""
        word = {True: "yes", False: "no", None: "unknown"}[verdict]
        index = self.answers.index(answer)
        [line] = format_answers(self.answers, [index], self._problem.vocabulary)
        return InputError(
            f"{self.path}: the oracle has changed. It now answers {word} to a recorded query:\n"
            f"{line}\n{_RESTART_HINT} If its answers are noisy, give --error-rate."
        )

    def close(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                os.fsync(self._descriptor)
            os.close(self._descriptor)
            self._descriptor = None
        if self._lock is not None:
            self._lock.release()

    def _open_file(self, path: Path, reuse: bool) -> None:
        try:
            if path.exists() and not path.is_file():
                raise InputError("this is not a file. Name another journal.")
            self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
            real_path = path.resolve()
            self._lock = FileLock(
                real_path.with_name(f".{real_path.name}.lock"), thread_local=False
            )
            self._lock.acquire(blocking=False)
            stored, valid_size = read_journal_state(path)
            if stored is not None and stored.answers:
                self._check_compatibility(stored, reuse)
                self._state = stored
                if not reuse and self._identity != HUMAN_ORACLE:
                    self.unverified_answers = stored.answers[stored.oracle_start_index :]
            os.truncate(path, valid_size)
        except Timeout:
            raise InputError("another run is using it. Stop that run first.") from None
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}. Check the path.") from None
        header = (JOURNAL_FORMAT, self._problem.data, self._identity)
        if stored is None or (stored.format, stored.problem.data, stored.oracle_identity) != header:
            # Deferred, so that a journal that fails verification is left as it was.
            self._is_header_due = True
            if not self.unverified_answers:
                self._write_header(self._identity)

    def _check_compatibility(self, stored: JournalState, reuse: bool) -> None:
        if not has_same_variables(stored.problem, self._problem):
            raise InputError(
                f"it is the journal of a problem with other variables. {_RESTART_HINT}"
            )
        old, new = stored.oracle_identity, self._identity
        if reuse:
            return
        if stored.problem.data != self._problem.data:
            change = "the problem has changed since its answers were given"
        elif old.name != new.name:
            change = f"its answers came from another oracle: {quote_value(old.name, 200)}"
        elif old.version not in (None, new.version):
            change = "the oracle has been edited since it gave these answers"
        else:
            return
        raise InputError(f"{change}. If they are still valid, add --reuse-journal. {_RESTART_HINT}")

    def _write_header(self, identity: OracleIdentity) -> None:
        self._is_header_due = False
        oracle: OracleRecord = {"name": identity.name, "version": identity.version}
        self._append_event(
            {
                "event": "journal",
                "format": JOURNAL_FORMAT,
                "oracle": oracle,
                "problem": self._problem.data,
            }
        )

    def _append_event(self, record: JournalEvent) -> None:
        if self.path is None:
            return
        if self._is_header_due:
            self._write_header(self._identity)
        if self._descriptor is None:
            raise InputError(f"{self.path}: the journal is closed. Start a new interview.")
        line = memoryview(json.dumps(record, separators=(",", ":")).encode() + b"\n")
        with self._truncate_on_error(self._descriptor):
            while line:
                line = line[os.write(self._descriptor, line) :]
            if time.monotonic() - self._last_sync_time > _MIN_SYNC_INTERVAL:
                os.fsync(self._descriptor)
                self._last_sync_time = time.monotonic()

    @contextmanager
    def _truncate_on_error(self, descriptor: int) -> Iterator[None]:
        size = os.lseek(descriptor, 0, os.SEEK_END)
        try:
            yield
        except OSError as error:
            os.ftruncate(descriptor, size)
            raise AcquestError(
                f"{self.path}: cannot be written: {error.strerror}. The earlier answers are safe."
            ) from None
