"""Every key that model files and journals store.

Released files contain these names, so none of them may change. The kinds and fields of rule
nodes are stored too, and a test pins them. `migration` has those of format 1.

Variables are stored as their indexes and categorical values as their codes. An expression is
stored in prefix form: `x != y + 1` is ["!=", "$0", ["+", "$1", 1]], and a categorical constant is
{"name": code}. `problem` has the layout of a problem file.
"""

import datetime
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, NotRequired, Required, TypedDict

import msgspec

from acquest.errors import InputError
from acquest.rules.rule import MAX_WEIGHT

FORMAT_VERSION = 2  # Of model files.

type Index = Annotated[int, msgspec.Meta(ge=0)]


def validate_record[Record](data: Any, record_type: type[Record]) -> Record:
    """Return the keys of `data` that `record_type` declares, or raise `InputError`."""
    try:
        return msgspec.convert(data, record_type)
    except msgspec.ValidationError as error:
        raise InputError(f"{error}.") from None
    except UnicodeEncodeError:  # msgspec encodes a key, or a string that is not expected.
        raise InputError("it has a key or a misplaced string that is not valid Unicode.") from None


class ConstraintRecord(TypedDict):
    form: Any  # An expression in which "$i" is the variable `scope[i]`.
    scope: list[Index]


class QueryRecord(TypedDict, total=False):
    """A membership query has `values`. A generalisation query has `rule` and `constraints`."""

    purpose: Required[str]
    cells: list[Index]  # The assigned variables. Absent if the assignment is complete.
    values: list[int]
    focus: list[Index]
    rule: str
    constraints: list[ConstraintRecord]
    spec: dict[str, Any]  # The rule as selector, template and bounds. Since format 2.


class AnswerRecord(QueryRecord, total=False):
    verdict: Required[bool | None]
    blamed: list[Index]  # The variables that a negative answer holds responsible.
    broken: ConstraintRecord  # The violated constraint that a negative answer names.
    reason: str  # A negative answer's explanation, in free text.
    hinted: list[Index]  # The variables that its reason or error message mentions.
    readings: list[list[dict[str, Any]]]  # The meanings of its reason, each a list of rules.


class RuleRecord(TypedDict):
    text: NotRequired[str]  # For readers of the file. It is never loaded.
    certainty: str  # "given", "confirmed", "proved", "tested" or "likely".
    spec: NotRequired[dict[str, Any]]  # A node: {kind: {field: value}}.
    pattern: NotRequired[dict[str, Any]]  # In place of `spec`, in format 1.
    weight: NotRequired[Annotated[int, msgspec.Meta(ge=1, le=MAX_WEIGHT)]]  # Of a soft rule.
    support: NotRequired[dict[str, Any]]


class HistoryRecord(TypedDict):
    employees: list[str]
    dates: list[datetime.date]
    values: list[list[str | int | float | bool | None]]  # By employee and date, and not as codes.


class ModelHeader(TypedDict):
    """The keys of a model file that take one line each."""

    format: int
    status: str  # "proved", "safe", "tested", "partial" or "contradicted".
    digest: str
    problem: dict[str, Any]
    conflict: list[int]  # Indexes into `answers`.
    suspects: list[int]  # Indexes into `answers`.
    audit: NotRequired[dict[str, Any]]  # A node.
    history: NotRequired[HistoryRecord]


class ModelLists(TypedDict):
    """The keys of a model file that take one line per element."""

    notes: Iterable[str]
    constraints: Iterable[str]
    rules: Iterable[RuleRecord]
    unknown: Iterable[str]
    answers: Iterable[AnswerRecord]


class ModelRecord(TypedDict, total=False):
    """A model file as it is read. One that was written by hand may omit most keys."""

    format: Required[int]
    status: Required[str]
    problem: Required[dict[str, Any]]
    constraints: Required[list[str]]
    digest: str
    conflict: list[Index]
    suspects: list[Index]
    audit: dict[str, Any]
    history: HistoryRecord
    notes: list[str]
    unknown: list[str]
    rules: list[Any]  # These two are validated entry by entry.
    answers: list[Any]


class OracleRecord(TypedDict):
    name: str
    version: str | None


class HeaderEvent(TypedDict):
    event: Literal["journal"]
    format: int
    oracle: OracleRecord
    problem: dict[str, Any]


class AnswerEvent(AnswerRecord):
    event: Literal["answer"]


class UndoEvent(TypedDict):
    event: Literal["undo"]


class ReviseEvent(TypedDict):
    event: Literal["revise"]
    position: int  # The index of the revised answer.
    verdict: bool | None
    blamed: NotRequired[Sequence[int]]


type JournalEvent = HeaderEvent | AnswerEvent | UndoEvent | ReviseEvent
