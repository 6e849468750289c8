"""Assignments in files: JSON records, tables of any array, and dated rosters."""

from acquest.io.tables.diagnostics import Diagnostic, DiagnosticKind, format_diagnostics
from acquest.io.tables.documents import Document, load_document
from acquest.io.tables.drafting import (
    ProblemDraft,
    diagnose_overlaps,
    draft_problem,
    format_problem,
)
from acquest.io.tables.files import LAYOUTS
from acquest.io.tables.rosters.blocks import Role
from acquest.io.tables.rosters.empty_sheets import create_empty_sheet
from acquest.io.tables.rosters.reading import (
    find_rosters,
    read_periods,
    read_rosters,
    read_unfilled_roster,
)
from acquest.io.tables.rosters.roster import CellAddress, Roster

__all__ = [
    "LAYOUTS",
    "CellAddress",
    "Diagnostic",
    "DiagnosticKind",
    "Document",
    "ProblemDraft",
    "Role",
    "Roster",
    "create_empty_sheet",
    "diagnose_overlaps",
    "draft_problem",
    "find_rosters",
    "format_diagnostics",
    "format_problem",
    "load_document",
    "read_periods",
    "read_rosters",
    "read_unfilled_roster",
]
