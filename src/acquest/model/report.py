"""Format a model as plain text: its status, its rules and its unresolved answers."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from acquest.model.data import AuditReport, ModelData, Status
from acquest.model.text import MAX_LISTED_COUNT, format_answers, join_escaped_lines
from acquest.problem.printing import format_constraint
from acquest.rules.rule import Certainty, Rule
from acquest.rules.wording import format_count

MAX_LISTED_RULE_COUNT = 30  # Where the user has not asked for the whole list.
_MIN_BOUNDING_SAMPLES = 6
STATUS_DESCRIPTIONS = {
    Status.PROVED: "It accepts exactly the acceptable plans, if the answers were right{condition}.",
    Status.SAFE: (
        "Every plan it accepts is acceptable, if the answers were right{condition}. "
        "It may be too strict."
    ),
    Status.TESTED: "It fits every answer, and an audit found no error. That is no proof.",
    Status.PARTIAL: "This is a best guess. It may accept bad plans and reject good ones.",
    Status.CONTRADICTED: "No model fits all the answers, so these rules cannot be relied on.",
}
CERTAINTY_DESCRIPTIONS = {
    Certainty.GIVEN: "stated by you",
    Certainty.CONFIRMED: "answered yes as a rule",
    Certainty.PROVED: "follows from the answers",
    Certainty.TESTED: "what breaks it was rejected, and the audit found no exception",
    Certainty.LIKELY: "fits the evidence, but is not proved",
}


def format_model(
    model: ModelData, *, max_rule_count: int | None = None, constraints: bool = False
) -> str:
    """Return terminal-safe text. `constraints` lists each rule's expressions below its text."""
    sections = [
        _format_heading(model),
        _format_rules(model, max_rule_count, constraints),
        *_format_open_issues(model),
    ]
    return "\n\n".join(filter(None, map(join_escaped_lines, sections)))


def format_status(model: ModelData) -> str:
    """A model with an audit report had no declared relations, so its proof does not rest on any."""
    condition = "" if model.audit else " and the relations can express your rules"
    return STATUS_DESCRIPTIONS[model.status].format(condition=condition)


def format_audit(audit: AuditReport) -> str:
    text = f"Audit: {format_count(audit.query_count, 'answer')} in a row as predicted"
    if audit.strength:
        values = "value" if audit.strength == 1 else f"combination of {audit.strength} values"
        text += f"; every allowed {values} was in an accepted plan"
    if audit.sample_count < _MIN_BOUNDING_SAMPLES:
        return f"{text}. Too few were random plans to bound the error."
    return (
        f"{text}. {audit.sample_count} random plans were accepted, so with 95% confidence under "
        f"{math.ceil(300 / audit.sample_count)}% of the model's plans are bad."
    )


def format_label(rule: Rule) -> str:
    """Return how a rule is known, whether it is soft, and how often the past kept it."""
    parts = [str(rule.certainty), *([f"soft, weight {rule.weight}"] if rule.is_soft else [])]
    if support := rule.support:
        total = format_count(support.total_count, support.unit)
        parts.append(f"kept in {support.satisfied_count} of {total}")
    return "; ".join(parts)


def summarise_model(model: ModelData) -> dict[str, Any]:
    """Return the content of `format_model` as JSON data. Answer numbers are 1-based."""
    vocabulary = model.problem.vocabulary
    rules = [
        {
            "text": rule.text,
            "certainty": rule.certainty,
            **({"weight": rule.weight} if rule.is_soft else {}),
            **({"support": dataclasses.asdict(rule.support)} if rule.support else {}),
            "constraints": [
                format_constraint(constraint, vocabulary) for constraint in rule.constraints
            ],
        }
        for rule in model.rules
    ]
    return {
        "title": model.problem.title,
        "status": model.status,
        **({"audit": dataclasses.asdict(model.audit)} if model.audit else {}),
        "rules": rules,
        "notes": model.notes,
        "answers": len(model.answers),
        "conflict": [index + 1 for index in model.conflict],
        "suspects": [index + 1 for index in model.suspects],
        "unknown": [format_constraint(constraint, vocabulary) for constraint in model.unknown],
    }


def _format_heading(model: ModelData) -> Iterator[str]:
    if model.problem.title:
        yield model.problem.title
    yield f"Status: {model.status}. {format_status(model)}"
    if model.audit and model.status is Status.TESTED:
        yield format_audit(model.audit)
    example_count = sum(answer.question.purpose == "given" for answer in model.answers)
    evidence = {"answer": len(model.answers) - example_count, "given plan": example_count}
    if model.answers:
        counts = (format_count(count, noun) for noun, count in evidence.items() if count)
        yield f"Evidence: {' and '.join(counts)}."


def _format_rules(model: ModelData, max_rule_count: int | None, constraints: bool) -> Iterator[str]:
    if not model.rules:
        yield "There are no rules: the model accepts every plan."
        return
    constraint_count = format_count(len(model.constraints), "constraint")
    yield f"{format_count(len(model.rules), 'rule')} ({constraint_count}):"
    listed_rules = model.rules[:max_rule_count]
    width = len(str(len(listed_rules))) + 2
    for number, rule in enumerate(listed_rules, 1):
        yield f"{number:>{width}}. {rule.text}  [{format_label(rule)}]"
        for constraint in rule.constraints if constraints else ():
            text = format_constraint(constraint, model.problem.vocabulary)
            if not (rule.spec.is_ground and text == rule.text):
                yield f"{'':>{width}}    {text}"
    if len(listed_rules) < len(model.rules):
        omitted_count = len(model.rules) - len(listed_rules)
        yield f"  ... and {omitted_count:,} more. `acquest show` lists them all."
    certainty_counts = Counter(rule.certainty for rule in model.rules)
    yield (
        "; ".join(
            f"{word}: {meaning}"
            for word, meaning in CERTAINTY_DESCRIPTIONS.items()
            if certainty_counts[word]
        )
        + "."
    )
    if any(rule.is_soft for rule in model.rules):
        yield "soft: may give way, the lowest weights first. The other rules are hard."


def _format_open_issues(model: ModelData) -> Iterator[list[str]]:
    vocabulary = model.problem.vocabulary
    for heading, indexes in (
        ("No model fits these answers:", model.conflict),
        ("These answers were set aside as likely mistakes:", model.suspects),
    ):
        if indexes:
            yield [heading, *format_answers(model.answers, indexes, vocabulary)]
    if model.unknown:
        omitted_count = len(model.unknown) - MAX_LISTED_COUNT
        yield [
            'Left open by "don\'t know":',
            *(
                f"  {format_constraint(constraint, vocabulary)}"
                for constraint in model.unknown[:MAX_LISTED_COUNT]
            ),
            *[f"  ... and {omitted_count:,} more."] * (omitted_count > 0),
        ]
    yield [f"Note: {note}" for note in model.notes]
