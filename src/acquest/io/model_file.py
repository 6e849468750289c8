"""The model file. Its `constraints` are the model; its `rules` only describe them."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import Any, cast

from acquest.errors import InputError, error_context, format_suggestion, quote_value, read_json
from acquest.io.atomic_write import write_atomically
from acquest.io.schema import (
    FORMAT_VERSION,
    HistoryRecord,
    ModelHeader,
    ModelLists,
    ModelRecord,
    RuleRecord,
    validate_record,
)
from acquest.io.serialisation import (
    check_spec,
    decode_answer,
    decode_node,
    encode_answer,
    encode_node,
)
from acquest.model.data import AuditReport, ModelData, Status
from acquest.problem.expressions import Constraint
from acquest.problem.parsing import parse_constraint
from acquest.problem.periods import HISTORY_SOURCE, Period, build_timeline
from acquest.problem.printing import format_constraint
from acquest.problem.problem import Problem
from acquest.problem.variables import Vocabulary
from acquest.rules.discovery import describe
from acquest.rules.rule import Certainty, Rule, Support
lazy from acquest.io.migration import list_format_1_builders
lazy from acquest.model.editing import downgrade_status, replace_rules, restrict_rule
lazy from acquest.model.redundancy import is_locally_implied

MAX_MODEL_FILE_SIZE = 1_000_000_000


def save_model(model: ModelData, path: Path) -> None:
    write_atomically(path, serialise_model(model))


def load_model(path: Path) -> ModelData:
    with error_context(path):
        try:
            return decode_model(read_json(path, MAX_MODEL_FILE_SIZE))
        except RecursionError:
            raise InputError("lists or tables nest too deeply for a model file.") from None


def serialise_model(model: ModelData) -> Iterator[str]:
    """Yield the file's text in chunks, with a line for each constraint, rule and answer."""
    vocabulary = model.problem.vocabulary
    encode = json.JSONEncoder(
        ensure_ascii=False, separators=(",", ":"), default=date.isoformat
    ).encode
    texts = [format_constraint(constraint, vocabulary) for constraint in model.constraints]
    header: ModelHeader = {
        "format": FORMAT_VERSION,
        "status": model.status,
        "digest": _compute_digest(texts, model.problem),
        "problem": model.problem.data,
        "conflict": list(map(int, model.conflict)),
        "suspects": list(map(int, model.suspects)),
    }
    if model.audit:
        header["audit"] = encode_node(model.audit)
    if history := model.history:
        header["history"] = {
            "employees": list(history.employees),
            "dates": list(history.dates),
            "values": list(map(list, history.values)),
        }
    lists: ModelLists = {
        "notes": model.notes,
        "constraints": texts,
        "rules": map(_encode_rule, model.rules),
        "unknown": (format_constraint(constraint, vocabulary) for constraint in model.unknown),
        "answers": (encode_answer(answer, vocabulary) for answer in model.answers),
    }
    yield "{\n" + ",\n".join(f'"{key}": {encode(value)}' for key, value in header.items())
    for key, entries in cast(Mapping[str, Iterable[Any]], lists).items():
        yield f',\n"{key}": ['
        for index, entry in enumerate(entries):
            yield f"{',' * (index > 0)}\n  {encode(entry)}"
        yield "\n]"
    yield "\n}\n"


def decode_model(data: Any) -> ModelData:
    _check_format(data)
    data = validate_record(data, ModelRecord)
    with error_context("problem"):
        problem = Problem.from_data(data["problem"])
    with error_context("status"):
        status = _parse_enum(data["status"], Status)
    vocabulary = problem.vocabulary
    stated = _decode_list(data, "constraints", lambda text: parse_constraint(text, vocabulary))
    answers = _decode_list(data, "answers", lambda entry: decode_answer(entry, vocabulary))
    model = ModelData(
        problem,
        tuple(
            itertools.chain(
                *_decode_list(data, "rules", lambda entry: _decode_rules(entry, vocabulary))
            )
        ),
        status,
        answers=answers,
        conflict=_decode_list(
            data, "conflict", lambda entry: _check_answer_index(entry, len(answers))
        ),
        suspects=_decode_list(
            data, "suspects", lambda entry: _check_answer_index(entry, len(answers))
        ),
        unknown=_decode_list(data, "unknown", lambda text: parse_constraint(text, vocabulary)),
        notes=tuple(data.get("notes", ())),
        audit=_decode_optional_node(data.get("audit"), AuditReport, vocabulary),
        history=_decode_history(data["history"], problem) if "history" in data else None,
    )
    is_intact = data.get("digest") == _compute_digest(data["constraints"], problem)
    if is_intact and data["format"] == 1 and model.rules and _is_equivalent(stated, model):
        return model  # Today's templates may spell the same constraints differently.
    rules = _reconcile_rules(stated, model, Certainty.LIKELY if is_intact else Certainty.GIVEN)
    # Without a digest, the file was written by hand, and only its rules can show an edit.
    if is_intact or ("digest" not in data and model.rules in ((), rules)):
        return replace(model, rules=rules)
    note = "The model file was edited by hand. Its constraints count, and its old status does not."
    return downgrade_status(replace_rules(model, rules), note)


def _compute_digest(texts: Iterable[str], problem: Problem) -> str:
    """Hash what the status applies to. This detects an edit, but not a forgery."""
    domains = [(a.name, a.shape, a.values) for a in problem.vocabulary.arrays.values()]
    content = json.dumps([sorted(set(texts)), domains, problem.vocabulary.value_names])
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _is_equivalent(stated: tuple[Constraint, ...], model: ModelData) -> bool:
    """Whether the rules have the solutions of `stated`, so that none was altered or removed."""
    sides = ((stated, model.constraints), (model.constraints, stated))
    return all(
        is_locally_implied(conclusions, premises, model.problem.vocabulary)
        for conclusions, premises in sides
    )


def _reconcile_rules(
    stated: tuple[Constraint, ...], model: ModelData, certainty: Certainty
) -> tuple[Rule, ...]:
    """Return rules with exactly the `stated` constraints, reusing those of `model`."""
    if set(stated) == set(model.constraints):
        return model.rules
    # Reading can regroup an expression without changing it, so compare as text.
    vocabulary = model.problem.vocabulary
    stated_by_text = {
        format_constraint(constraint, vocabulary): constraint for constraint in stated
    }
    texts = {
        constraint: format_constraint(constraint, vocabulary) for constraint in model.constraints
    }
    rules = [
        restricted
        for rule in model.rules
        for restricted in (
            [rule]
            if rule.is_soft
            else restrict_rule(rule, [c for c in rule.constraints if texts[c] in stated_by_text])
        )
    ]
    model_texts = set(texts.values())
    if added := [
        constraint for text, constraint in stated_by_text.items() if text not in model_texts
    ]:
        rules += [Rule(p, certainty, vocabulary) for p in describe(added, vocabulary)]
    return tuple(rules)


def _check_format(data: Any) -> None:
    if not isinstance(data, dict) or type(data.get("format")) is not int or data["format"] < 1:
        raise InputError('this is not a model file, which starts {"format": 2, ...}.')
    if data["format"] > FORMAT_VERSION:
        raise InputError(
            f"it has format {data['format']}, and this acquest reads format {FORMAT_VERSION}. "
            "Upgrade acquest."
        )
    for key in ("status", "constraints", "problem"):
        if key not in data:
            raise InputError(f"`{key}` is missing. Every model file needs it.")


def _decode_list[T](
    data: Mapping[str, Any], key: str, decode_entry: Callable[[Any], T]
) -> tuple[T, ...]:
    results: list[T] = []
    try:
        for entry in data.get(key, ()):
            results.append(decode_entry(entry))
    except InputError as error:
        raise InputError(f"{key}[{len(results)}]: {error}") from None
    return tuple(results)


def _parse_enum[Member: StrEnum](value: str, members: type[Member]) -> Member:
    if value not in list(members):
        raise InputError(
            f"{quote_value(value)} is not known here. {format_suggestion(value, members)}"
        )
    return members(value)


def _check_answer_index(value: int, count: int) -> int:
    if value >= count:
        raise InputError(f"{quote_value(value)} is not a position among the {count} answers.")
    return value


def _decode_history(record: HistoryRecord, problem: Problem) -> Period:
    employees, dates, values = record["employees"], record["dates"], record["values"]
    with error_context("history"):
        if not (employees and dates and dates == sorted(set(dates))):
            raise InputError("it needs employees and ascending dates. Correct it, or delete it.")
        if list(map(len, values)) != [len(dates)] * len(employees):
            raise InputError("it needs one value per employee and date. Correct it, or delete it.")
        history = Period(HISTORY_SOURCE, tuple(employees), tuple(dates), tuple(map(tuple, values)))
        build_timeline(problem, [history])  # Validates the names and values.
    return history


def _encode_rule(rule: Rule) -> RuleRecord:
    record: RuleRecord = {
        "text": rule.text,
        "certainty": rule.certainty,
        "spec": encode_node(rule.spec),
    }
    if rule.weight is not None:
        record["weight"] = rule.weight
    if rule.support:
        record["support"] = encode_node(rule.support)
    return record


def _decode_rules(data: Any, vocabulary: Vocabulary) -> list[Rule]:
    """Return the rule of one record. A pattern of format 1 may become several."""
    try:
        data = validate_record(data, RuleRecord)
        certainty, weight = _parse_enum(data["certainty"], Certainty), data.get("weight")
        if "pattern" in data:
            specs = decode_node(data["pattern"], vocabulary, list_format_1_builders(vocabulary))
        else:
            specs = [decode_node(data["spec"], vocabulary)]
        support = _decode_optional_node(data.get("support"), Support, vocabulary)
        return [
            Rule(check_spec(s, vocabulary), certainty, vocabulary, weight, support) for s in specs
        ]
    except InputError as error:
        reason = str(error)
    except Exception:  # Nodes trust their fields, so a damaged one can fail in any way.
        reason = "it is damaged, or does not fit the problem."
    raise InputError(f"{reason} Delete this entry: `constraints` holds the whole model.")


def _decode_optional_node[T: (AuditReport, Support)](
    data: Any, node_class: type[T], vocabulary: Vocabulary
) -> T | None:
    """Return the node of `node_class` that `data` encodes, or None for None."""
    if (node := decode_node(data, vocabulary)) is None:
        return None
    if not isinstance(node, node_class):
        raise InputError(f"{quote_value(data)} is not a valid {node_class.kind} entry.")
    return node
