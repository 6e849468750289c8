"""PyConA (Tsouros and Guns, 2025), with the same oracle, clocks and evaluation as other methods."""

import importlib.util
import itertools
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import cpmpy as cp
lazy import pycona
lazy from cpmpy.transformations.get_variables import get_variables

from acquest.benchmarks.runs import Result, Run, Stopwatch, build_result
from acquest.errors import InputError, format_suggestion, quote_value
from acquest.problem.evaluation import evaluate_condition
from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint, Expr
from acquest.problem.network import ConstraintNetwork
from acquest.problem.problem import Problem
from acquest.problem.relations import build_candidate_relations
from acquest.version_space.queries import Answer, Ask
lazy from acquest.solving.translation import build_domain_constraints, to_cpmpy

ALGORITHMS = {"growacq": "GrowAcq", "quacq": "QuAcq", "mquacq": "MQuAcq", "mquacq2": "MQuAcq2"}


class _LimitReached(Exception):
    """Raised by the oracle, which is the only way to interrupt PyConA's blocking loop."""


def resolve_pycona_algorithm(text: str) -> str:
    """Return the PyConA class name for a method name like `pycona:quacq`."""
    name = text.partition(":")[2] or "growacq"
    if name not in ALGORITHMS:
        raise InputError(
            f"{quote_value(name)} is not a PyConA algorithm. {format_suggestion(name, ALGORITHMS)}"
        )
    if importlib.util.find_spec("pycona") is None:
        raise InputError("PyConA is not installed. Run: pip install pycona==0.4.1")
    return ALGORITHMS[name]


def measure_pycona(run: Run) -> Result:
    problem, target = run.benchmark
    stopwatch = Stopwatch(run.time_limit)
    grid = _create_variables(problem)
    variables, language = list(grid.flat), _list_relations(problem)
    index_by_name = {variable.name: index for index, variable in enumerate(variables)}
    network, answers = ConstraintNetwork([*target, *problem.known], len(variables)), list[Answer]()

    class Oracle(pycona.answering_queries.Oracle):  # type: ignore[misc]
        def answer_membership_query(self, assigned: list[Any]) -> bool:
            if stopwatch.expired or len(answers) == run.settings.max_questions:
                raise _LimitReached
            with stopwatch.exclude_time():
                example = Example.of(
                    {index_by_name[variable.name]: variable.value() for variable in assigned}
                )
                answers.append(Answer(Ask(example), network.is_satisfied_by(example)))
            return bool(answers[-1].verdict)

        answer_recommendation_query = answer_generalization_query = None  # Examples only.

    given = [to_cpmpy(constraint, variables) for constraint in problem.known]
    given += build_domain_constraints(problem.vocabulary, variables)
    templates = _build_templates(problem, language)
    instance = pycona.ProblemInstance(variables=grid, language=templates, init_cl=list(given))
    random.seed(run.settings.seed)  # PyConA has no seed parameter.
    np.random.seed(run.settings.seed)
    algorithm = getattr(pycona, resolve_pycona_algorithm(run.method))()
    try:
        algorithm.learn(instance, Oracle())
        status = "converged"
    except _LimitReached:
        status = "partial"
    except Exception as error:  # PyConA reports a collapse as a bare Exception.
        if "collapse" not in str(error).lower():
            raise
        status = "collapsed"
    active = (
        getattr(algorithm, "inner_algorithm", algorithm) if status != "converged" else algorithm
    )
    stated = set(map(str, given))
    acquired = [c for c in active.env.instance.cl if str(c) not in stated]
    learned = [_convert_constraint(c, language, templates, index_by_name) for c in acquired]
    return build_result(run, stopwatch, answers, [*problem.known, *learned], status)


def _create_variables(problem: Problem) -> Any:
    """Return one array, as PyConA requires, with indexes in the variable names for it to parse."""
    arrays, vocabulary = list(problem.vocabulary.arrays.values()), problem.vocabulary
    shape: tuple[int, ...] = (vocabulary.size,)
    if len({array.shape for array in arrays}) == 1 and arrays[0].shape:
        shape = (len(arrays),) * (len(arrays) > 1) + arrays[0].shape
    indexed_bounds = zip(np.ndindex(shape), vocabulary.get_bounds(range(vocabulary.size)))
    variables = [
        cp.intvar(*bounds, name=f"x[{','.join(map(str, index))}]")
        for index, bounds in indexed_bounds
    ]
    return cp.cpm_array(np.array(variables, dtype=object).reshape(shape))


def _list_relations(problem: Problem) -> list[tuple[Expr, int]]:
    """Return each relation and its arity, in every distinct order. PyConA tries only one."""
    widest = max(problem.vocabulary.arrays.values(), key=lambda array: len(array.values))
    values = sorted({v for array in problem.vocabulary.arrays.values() for v in array.values})
    distinct: dict[tuple[int, bytes], tuple[Expr, int]] = {}
    for arity in problem.arities:
        sample = np.random.default_rng(0).choice(values, (arity, 200_000))
        for relation in build_candidate_relations(problem.relations, [widest] * arity):
            distinct.setdefault(
                (arity, evaluate_condition(relation, sample).tobytes()), (relation, arity)
            )
    return list(distinct.values())


def _build_templates(problem: Problem, language: Sequence[tuple[Expr, int]]) -> list[Any]:
    lows, highs = zip(*problem.vocabulary.get_bounds(range(problem.vocabulary.size)))
    placeholders = [cp.intvar(min(lows), max(highs), name=f"AV{n}") for n in range(4)]
    return [
        to_cpmpy(Constraint(relation, tuple(range(arity))), placeholders)
        for relation, arity in language
    ]


def _convert_constraint(
    learned: Any,
    language: Sequence[tuple[Expr, int]],
    templates: list[Any],
    index_by_name: dict[str, int],
) -> Constraint:
    """Return the candidate from which PyConA instantiated `learned`."""
    variables_in_scope, text = get_variables(learned), str(learned)
    for (relation, arity), template in zip(language, templates):
        for scope in (
            itertools.permutations(variables_in_scope) if arity == len(variables_in_scope) else ()
        ):
            instance_text = str(template)
            for index, variable in enumerate(scope):
                instance_text = instance_text.replace(f"AV{index}", variable.name)
            if instance_text == text:
                return Constraint(
                    relation, tuple(index_by_name[variable.name] for variable in scope)
                )
    raise ValueError(f"PyConA learned {text}, which is not in the language.")
