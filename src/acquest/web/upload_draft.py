"""Uploaded files and the user's corrections to how they are read, before an interview starts."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import RLock
from typing import Any

from acquest.errors import InputError, error_context
from acquest.io.tables import (
    DiagnosticKind,
    Document,
    ProblemDraft,
    Role,
    Roster,
    draft_problem,
    find_rosters,
    load_document,
)
from acquest.io.tables.cells import Sheet, casefold_text
from acquest.io.tables.documents import get_file_format
from acquest.problem.layout import TableLayout
from acquest.problem.periods import ROSTER_ARRAY
from acquest.problem.problem import Problem
from acquest.web.code_meanings import CodeMeanings
from acquest.web.forms import create_field_error, hide_directories, require_field, require_name
from acquest.web.messages import format_notices, remove_command_hints, remove_directories
from acquest.web.sheet_preview import describe_sheet, find_line, set_line_role

_UNDATED_KINDS = (DiagnosticKind.MISSING_MONTH, DiagnosticKind.ASSUMED_DATES)


class UploadDraft:
    """If the files cannot be drafted, their sheets are still shown, so that they can be marked."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths
        self._lock = RLock()
        self._sheets: list[tuple[Document, Sheet]] = []
        for path in paths:
            with hide_directories(paths), error_context(path):
                if get_file_format(path) != "json":
                    document = load_document(path)
                    self._sheets += [(document, s) for s in document.sheets if s.cells.any()]
        self._layout = TableLayout()
        self._codes: CodeMeanings | None = None
        self._draft: ProblemDraft | None = None
        self._error = ""
        self._rosters: dict[Document, list[Roster]] = {}
        self._update_draft()
        if self._error and not self._sheets:
            raise InputError(self._error)
        self._sheet_index = self._find_latest_sheet()

    def describe_draft(self) -> dict[str, Any]:
        with self._lock:
            view = {
                "sheets": [self._format_sheet_name(*entry) for entry in self._sheets],
                "sheet_index": self._sheet_index,
                "sheet": self._describe_sheet() if self._sheets else None,
                "error": self._error,
                "orientation": self._get_inferred_layout().orientation,
                "spellings": list(self._layout.spellings.items()),
                "is_corrected": self._layout != TableLayout(),
            }
            if (draft := self._draft) is None:
                return view | {"notices": []}
            view["notices"] = format_notices(
                (d for d in draft.diagnostics if d.kind is not DiagnosticKind.IGNORED_LINES),
                self.paths,
            )
            view["title"] = draft.data["title"]
            if not draft.periods:
                return view | {"problem": draft.data, "plan_count": draft.assignment_count}
            return view | {"roster": self._describe_periods(draft)}

    def apply_change(self, action: str, data: dict[str, Any]) -> dict[str, Any]:
        actions: dict[str, Callable[[dict[str, Any]], None]] = {
            "sheet": self._select_sheet,
            "role": self._set_role,
            "ignore-sheet": self._set_sheet_ignored,
            "first-date": self._set_first_date,
            "orientation": self._set_orientation,
            "spelling": self._set_spelling,
            "codes": self._set_codes,
            "reset": self._reset_corrections,
        }
        if action not in actions:
            raise create_field_error("action")
        with self._lock:
            previous_key = self._get_draft_key()
            actions[action](data)
            if self._get_draft_key() != previous_key:
                self._update_draft()
            return self.describe_draft()

    def build_roster_data(self) -> dict[str, Any]:
        """Return the problem data of a dated roster, as the user has corrected it."""
        with self._lock:
            if not (self._draft and self._draft.periods and self._codes):
                raise InputError(self._error or "These files hold no dated rota.")
            return self._codes.declare_codes(self._draft.data)

    def _get_draft_key(self) -> object:
        return self._layout, self._codes and (self._codes.blank, self._codes.fixed_codes)

    def _update_draft(self) -> None:
        self._rosters, self._draft, self._error = {}, None, ""
        layout = None if self._layout == TableLayout() else self._layout
        try:
            if self._codes is None:
                self._draft = draft_problem(self.paths, layout)
                if not self._draft.periods:
                    return
                proposed = CodeMeanings.from_problem(Problem.from_data(self._draft.data))
                self._codes = proposed.add_leave_code()
                if self._codes == proposed:
                    return
            self._draft = draft_problem(
                self.paths,
                layout or TableLayout(),
                blank=self._codes.blank,
                fixed_values=self._codes.fixed_codes,
            )
        except InputError as error:
            self._draft = None
            self._error = remove_command_hints(remove_directories(str(error), self.paths))

    def _get_inferred_layout(self) -> TableLayout:
        if self._draft and self._draft.periods:
            return TableLayout.from_data(self._draft.data["layout"])
        return self._layout

    def _find_rosters(self, document: Document) -> list[Roster]:
        if document not in self._rosters:
            self._rosters[document] = []
            with suppress(InputError):  # `_error` reports it.
                self._rosters[document] = find_rosters(document, self._get_inferred_layout())
        return self._rosters[document]

    def _find_latest_sheet(self) -> int:
        """Return the index of the sheet that failed to be read, or else of the latest period."""
        sources = [document.format_source(sheet) for document, sheet in self._sheets]
        if self._draft and self._draft.periods:
            source = self._draft.periods[-1].source
            return sources.index(source) if source in sources else 0
        names = (remove_directories(source, self.paths) for source in sources)
        return next((i for i, name in enumerate(names) if self._error.startswith(name)), 0)

    def _format_sheet_name(self, document: Document, sheet: Sheet) -> str:
        return remove_directories(document.format_source(sheet), [document.path])

    def _describe_sheet(self) -> dict[str, Any]:
        document, sheet = self._sheets[self._sheet_index]
        first_date = self._layout.start_dates.get(self._get_sheet_key())
        source = document.format_source(sheet)
        is_undated = self._draft is None or any(
            diagnostic.kind in _UNDATED_KINDS and diagnostic.source == source
            for diagnostic in self._draft.diagnostics
        )
        return describe_sheet(sheet, self._find_rosters(document)) | {
            "is_ignored": sheet.name in self._layout.ignored_sheets,
            "can_be_ignored": len(document.sheets) > 1,
            "needs_first_date": is_undated or first_date is not None,
            "first_date": first_date and first_date.isoformat(),
        }

    def _describe_periods(self, draft: ProblemDraft) -> dict[str, Any]:
        assert self._codes is not None
        codes, periods = self._codes, draft.periods
        counts = Counter(str(v) for p in periods for row in p.values for v in row if v is not None)
        texts = {casefold_text(text) for _, sheet in self._sheets for text in sheet.texts}
        if casefold_text(codes.blank) not in texts:  # It stands only for the empty cells.
            del counts[codes.blank]
        drafted = list(map(str, draft.data["variables"][ROSTER_ARRAY]["values"]))
        keys = set(map(casefold_text, drafted))
        added = [code for code in codes.meanings if casefold_text(code) not in keys]
        return {
            "period_count": len(periods),
            "first_date": periods[0].dates[0].isoformat(),
            "last_date": max(period.dates[-1] for period in periods).isoformat(),
            "employees": list(dict.fromkeys(e for p in periods for e in p.employees)),
            "blank": codes.blank,
            "codes": [
                {
                    "code": code,
                    "count": counts[code],
                    "meaning": codes.get_meaning(code),
                    "hours": codes.hours.get(code),
                }
                for code in (*drafted, *added)
            ],
        }

    def _get_sheet(self) -> tuple[Document, Sheet]:
        if not self._sheets:
            raise create_field_error("sheet")
        return self._sheets[self._sheet_index]

    def _get_sheet_key(self) -> str:
        document, sheet = self._get_sheet()
        return sheet.name if len(document.sheets) > 1 else document.path.name

    def _select_sheet(self, data: dict[str, Any]) -> None:
        if not 0 <= (index := require_field(data, "index", int)) < len(self._sheets):
            raise create_field_error("index")
        self._sheet_index = index

    def _set_role(self, data: dict[str, Any]) -> None:
        document, sheet = self._get_sheet()
        axis, role = require_field(data, "axis", str), require_field(data, "role", str)
        index = require_field(data, "index", int)
        if axis not in ("row", "column") or role not in Role or index < 0:
            raise create_field_error("role")
        line = find_line(sheet, self._find_rosters(document), axis, index)
        self._layout = set_line_role(self._layout, self._get_inferred_layout(), line, Role(role))

    def _set_sheet_ignored(self, data: dict[str, Any]) -> None:
        name = self._get_sheet()[1].name
        names = [other for other in self._layout.ignored_sheets if other != name]
        if require_field(data, "is_ignored", bool):
            names.append(name)
        self._layout = replace(self._layout, ignored_sheets=tuple(names))

    def _set_first_date(self, data: dict[str, Any]) -> None:
        entry = {self._get_sheet_key(): require_field(data, "date", str)}
        parsed = TableLayout.from_data({"start_dates": entry}).start_dates
        self._layout = replace(self._layout, start_dates={**self._layout.start_dates, **parsed})

    def _set_orientation(self, data: dict[str, Any]) -> None:
        parsed = TableLayout.from_data({"orientation": require_field(data, "orientation", str)})
        self._layout, self._codes = replace(self._layout, orientation=parsed.orientation), None

    def _set_spelling(self, data: dict[str, Any]) -> None:
        """Read `variant` as `target`. A null `target` separates them again."""
        variant = require_name(data, "variant")
        spellings = {old: new for old, new in self._layout.spellings.items() if old != variant}
        if require_field(data, "target", str, type(None)) is not None:
            target = require_name(data, "target")
            spellings = {old: target if new == variant else new for old, new in spellings.items()}
            spellings[variant] = target
            if codes := self._codes:
                self._codes = replace(
                    codes,
                    blank=target if codes.blank == variant else codes.blank,
                    meanings={c: m for c, m in codes.meanings.items() if c != variant},
                )
        self._layout = replace(self._layout, spellings=spellings)

    def _set_codes(self, data: dict[str, Any]) -> None:
        self._codes = CodeMeanings.from_request(data)

    def _reset_corrections(self, data: dict[str, Any]) -> None:
        self._layout, self._codes = TableLayout(), None
