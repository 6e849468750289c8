"""A model from past examples alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from acquest.arrays import IntArray
from acquest.facade import Model
from acquest.methods.conclusion import list_given_rules, simplify_rules
from acquest.methods.hypotheses.prior_knowledge import PriorKnowledge
from acquest.methods.hypotheses.store import HypothesisStore
from acquest.methods.purposes import GIVEN
from acquest.methods.stored_rules import iter_stored_rules
from acquest.mining.evidence import compute_g_statistic, compute_max_outlier_count
from acquest.mining.training_set import find_accepted_rows
from acquest.model.data import Status
from acquest.problem.examples import Example, stack_assignments
from acquest.rules.rule import Certainty, Rule
from acquest.rules.spec import RuleSpec
from acquest.rules.templates.exclusion import (
    Exclusion,
    build_exclusion_clause,
    build_exclusion_spec,
)
from acquest.rules.wording import join_words
from acquest.version_space.queries import Answer, Ask

_MIN_EXAMPLE_COUNT = 5
_MAX_NAMED_COUNT = 10
_MAX_STORED_EXAMPLES, _MAX_EXPLAINED_COUNT = 2_000, 500
# The G statistic with which a rule explains counterexamples that may all be label errors. It allows
# for the selection of that rule among millions.
_MIN_CONTRAST_EVIDENCE = 16.0
_ADVICE = "Add plans, or answer questions."


def build_model_from_examples(
    prior: PriorKnowledge,
    examples: Sequence[Example],
    counterexamples: Sequence[Example] = (),
    error_rate: float = 0.0,
) -> Model:
    """Examples prove no rule, so the model is partial at best.

    `prior` has mined the examples. Its proposed rules are kept unless an example violates them. The
    model's answers are the examples and then the counterexamples, in the order given.
    """
    problem, mined, count = prior.problem, prior.mined, len(examples)
    vocabulary, given = problem.vocabulary, list_given_rules(problem)
    rows, counter_rows = (
        stack_assignments(e, vocabulary.size) for e in (examples, counterexamples)
    )
    outliers = mined.outlier_indexes if mined and not mined.is_timeline else []
    trusted = np.delete(np.arange(count), outliers)
    likely, notes = list(mined.rules) if mined else [], list[str]()
    for rule in reversed(prior.proposed):
        if rule.is_soft or find_accepted_rows(rule.constraints, rows[trusted]).all():
            likely.insert(0, replace(rule, certainty=Certainty.LIKELY))
        else:
            notes.insert(0, f"Dropped, since a plan breaks it: {rule.text}")

    passing = _find_passing([*given, *likely], counter_rows)
    contradictions = _find_contradicting_examples(
        {index: counterexamples[index] for index in passing}, rows, trusted
    )
    max_error_count = _compute_max_error_count(len(counterexamples), error_rate) - len(
        contradictions
    )
    if open_indexes := [index for index in passing if index not in contradictions]:
        rejected = [counterexamples[index] for index in open_indexes[:_MAX_EXPLAINED_COUNT]]
        explanations = _explain_counterexamples(prior, rows[trusted], rejected)
        likely += _select_explanations(
            explanations, counter_rows[open_indexes], len(trusted), max_error_count
        )
    if mined and mined.is_timeline:
        rules = mined.complete_rules([*given, *likely], simplify_rules)
    else:
        rules = simplify_rules(likely, given)
    still_passing = _find_passing(rules, counter_rows)
    missed = [index for index in still_passing if index not in contradictions]
    mislabelled, missed = (missed, []) if len(missed) <= max_error_count else ([], missed)
    if missed:
        clauses = tuple(dict.fromkeys(build_exclusion_clause(counterexamples[k]) for k in missed))
        rules.append(Rule(RuleSpec(*build_exclusion_spec(clauses)), Certainty.LIKELY, vocabulary))

    doubted = (*outliers, *(count + index for index in sorted([*contradictions, *mislabelled])))
    is_contradicted = len(doubted) > compute_max_outlier_count(
        count + len(counterexamples), error_rate
    )
    notes += _format_notes(count, outliers, is_contradicted, contradictions, mislabelled, missed)
    answers = [Answer(Ask(example, GIVEN), True) for example in examples]
    answers += [Answer(Ask(example, GIVEN), False) for example in counterexamples]
    return Model(
        problem,
        tuple(rules),
        Status.CONTRADICTED if is_contradicted else Status.PARTIAL,
        answers=tuple(answers),
        conflict=tuple(sorted({*doubted, *contradictions.values()})) if is_contradicted else (),
        suspects=() if is_contradicted else doubted,
        notes=(*notes, *prior.notes),
    )


def _find_passing(rules: Sequence[Rule], rows: IntArray) -> list[int]:
    constraints = (c for rule in rules if not rule.is_soft for c in rule.constraints)
    return np.flatnonzero(find_accepted_rows(constraints, rows)).tolist() if len(rows) else []


def _explain_counterexamples(
    prior: PriorKnowledge, rows: IntArray, rejected: list[Example]
) -> list[Rule]:
    """Return the hypotheses that stand out as the cause of a counterexample."""
    answers = [
        Answer(Ask(Example.from_row(row), GIVEN), True) for row in rows[:_MAX_STORED_EXAMPLES]
    ]
    answers += [Answer(Ask(example, GIVEN), False) for example in rejected]
    store = HypothesisStore(prior, answers)
    for index in range(len(answers)):
        store.record_answer(index)
    store.resolve_all_negatives()
    rules = iter_stored_rules(store, Certainty.LIKELY, with_guesses=False)
    return [
        r
        for r in rules
        if not isinstance(r.spec.template, Exclusion)
        and find_accepted_rows(r.constraints, rows).all()
    ]


def _compute_max_error_count(counterexample_count: int, error_rate: float) -> int:
    """Return the most unexplained counterexamples of which label errors are the probable cause."""
    plausible_count = compute_max_outlier_count(counterexample_count, error_rate)
    return min(plausible_count, int(2 * error_rate * counterexample_count))


def _select_explanations(
    rules: list[Rule], counter_rows: IntArray, example_count: int, max_error_count: int
) -> list[Rule]:
    """Return `rules`, without those that may only fit label errors among `counter_rows`.

    Mislabelled solutions are distributed like the examples, which satisfy `rules`. So once at most
    `max_error_count` rows are left, a rule must reject significantly many. This is the test of
    SeqAcq and BayesAcq: a constraint is violated more often by counterexamples than by examples.
    """
    if max_error_count <= 0:
        return rules
    is_rejected = [~find_accepted_rows(rule.constraints, counter_rows) for rule in rules]
    is_open, selected = np.ones(len(counter_rows), dtype=bool), []
    for index in sorted(range(len(rules)), key=lambda index: -is_rejected[index].sum()):
        open_count, rejected_count = int(is_open.sum()), int(is_rejected[index][is_open].sum())
        evidence = compute_g_statistic(example_count, 0, open_count, rejected_count)
        if open_count > max_error_count or evidence >= _MIN_CONTRAST_EVIDENCE:
            selected.append(rules[index])
            is_open &= ~is_rejected[index]
    return selected


def _find_contradicting_examples(
    counterexamples: dict[int, Example], rows: IntArray, trusted: IntArray
) -> dict[int, int]:
    """Return the counterexamples that a trusted example contains, each with the first of those."""
    contradictions = {}
    for index, counterexample in counterexamples.items():
        matching = trusted
        for variable, value in counterexample.items():
            if not len(matching := matching[rows[matching, variable] == value]):
                break
        if len(matching):
            contradictions[index] = int(matching[0])
    return contradictions


def _format_numbered(noun: str, indexes: Sequence[int]) -> str:
    numbers: list[object] = [index + 1 for index in indexes[:_MAX_NAMED_COUNT]]
    if len(indexes) > _MAX_NAMED_COUNT:
        numbers.append(f"{len(indexes) - _MAX_NAMED_COUNT} more")
    return f"{noun}{'s' if len(indexes) > 1 else ''} {join_words(numbers)}"


def _format_notes(
    count: int,
    outliers: list[int],
    is_contradicted: bool,
    contradictions: dict[int, int],
    mislabelled: list[int],
    missed: list[int],
) -> Iterator[str]:
    if outliers and is_contradicted:
        yield f"The rules, the known ones included, reject {_format_numbered('example', outliers)}."
    elif outliers:
        yield f"Set aside as likely mistakes: {_format_numbered('example', outliers)}."
    if mislabelled:
        yield f"Set aside as likely mistakes: {_format_numbered('counterexample', mislabelled)}."
    for counterexample, example in list(contradictions.items())[:_MAX_NAMED_COUNT]:
        yield f"Example {example + 1} has all the values of counterexample {counterexample + 1}."
    if missed:
        yield (
            f"No rule stands out as the reason for {_format_numbered('counterexample', missed)}, "
            f"so the model rejects only exact repeats. {_ADVICE}"
        )
    if 0 < count < _MIN_EXAMPLE_COUNT:
        yield f"So few plans show only the most striking rules. {_ADVICE}"
