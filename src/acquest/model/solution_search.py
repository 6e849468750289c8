"""Find solutions: diverse ones, optimal ones, and the nearest to a given assignment."""

import math
from collections.abc import Iterator
from typing import Any

import cpmpy as cp
import numpy as np
from cpmpy.expressions.core import Expression
from cpmpy.transformations.get_variables import get_variables

from acquest.errors import AcquestError, InputError, error_context, quote_value
from acquest.model.cpmpy_model import encode_rules, set_variable_values
from acquest.model.data import ModelData
from acquest.model.deadline import Deadline
from acquest.model.results import Repair, SolutionList
from acquest.model.soft_rules import require_least_penalty
from acquest.problem.examples import Example
from acquest.problem.expressions import Constraint, Var, make_call
from acquest.problem.parsing import parse_term
from acquest.problem.variables import Vocabulary
from acquest.solving.solver import Solver, SolveResult
from acquest.solving.translation import term_to_cpmpy

MAX_SOLUTION_COUNT = 1_000_000
_RESTART_COUNT = 20  # One restart for each of the first solutions, and as many for the rest.


def create_solver(model: ModelData, variables: list[Any] | None = None) -> Solver:
    solver = Solver(model.problem.vocabulary, variables=variables)
    solver.native += encode_rules(model.rules, solver.variables)
    return solver


def build_fixed_value_constraints(vocabulary: Vocabulary, given: Example) -> list[Constraint]:
    """Return constraints under which a variable has a fixed value, such as leave, only if given."""
    return [
        Constraint(make_call("==", Var(0), given[variable]), (variable,))
        if given.get(variable) in array.fixed_values
        else Constraint(make_call("not in", Var(0), *sorted(array.fixed_values)), (variable,))
        for array in vocabulary.arrays.values()
        if array.fixed_values
        for variable in array.variable_indexes.ravel().tolist()
    ]


def find_solutions(
    model: ModelData,
    count: int,
    given: Example,
    objectives: dict[str, Any],
    timeout: float | None,
    seed: int,
) -> SolutionList:
    """`objectives` maps "minimise" and "maximise" to an objective or None."""
    if not 1 <= count <= MAX_SOLUTION_COUNT:
        raise InputError(f"the number of plans is {count:,}. Ask for 1 to {MAX_SOLUTION_COUNT:,}.")
    deadline = Deadline(timeout)
    solver = create_solver(model, model.solver_variables)
    solver.fix_values(given)
    solver.add_constraints(build_fixed_value_constraints(solver.vocabulary, given))
    is_least_penalty = require_least_penalty(solver, model.rules, deadline)
    solutions = SolutionList(model.problem.vocabulary)
    if _set_objective(solver, objectives):
        _add_best_solutions(solutions, solver, count, deadline, seed)
    else:
        _add_diverse_solutions(solutions, solver, count, deadline, seed)
    solutions.finished &= is_least_penalty
    # CP-SAT checks the one solution that it returns, but not those that it lists on the way.
    if len(solutions) > _RESTART_COUNT and not all(
        model.checker.check_assignments(solutions.examples)
    ):
        raise AcquestError("The solver gave a plan that breaks a rule. Try another OR-Tools.")
    set_variable_values(solver.variables, solutions.examples[0] if solutions else None)
    if not solutions and not solutions.finished:
        raise deadline.build_error()
    return solutions


def repair_assignment(model: ModelData, example: Example, timeout: float | None) -> Repair | None:
    deadline = Deadline(timeout)
    check_result = next(model.checker.check_assignments([example]))
    is_solution = check_result.accepted and not check_result.blanks
    solution, finished = (
        (example, True) if is_solution else solve_minimal_repair(model, example, deadline)
    )
    set_variable_values(model.solver_variables, solution)
    if solution is None and not finished:
        raise deadline.build_error()
    return (
        None if solution is None else Repair(example, solution, finished, model.problem.vocabulary)
    )


def solve_minimal_repair(model: ModelData, example: Example, deadline: Deadline) -> SolveResult:
    """Return the solution at minimum Hamming distance from `example`."""
    solver = create_solver(model)
    solver.add_constraints(build_fixed_value_constraints(solver.vocabulary, example))
    solver.minimise_hamming_distance(example)
    # The distance is usually small, which core-guided search proves fastest. That search finds no
    # intermediate solutions, so half of the time is reserved for branch and bound.
    result = solver.solve_in_stages(deadline.remaining_seconds / 2, optimize_with_core=True)
    if not result.finished:
        hint = result.example or example
        second_result = solver.solve(
            math.inf, hint=hint, timeout=deadline.remaining_seconds, optimize_with_core=False
        )
        result = second_result if second_result.example or second_result.finished else result
    return result


def _set_objective(solver: Solver, objectives: dict[str, Any]) -> bool:
    stated = {
        direction: objective for direction, objective in objectives.items() if objective is not None
    }
    if len(stated) > 1:
        raise InputError("give something to minimise or to maximise, not both.")
    for direction, objective in stated.items():
        with error_context(direction):
            solver.native.objective(
                _translate_objective(solver, objective), minimize=direction == "minimise"
            )
    return bool(stated)


def _translate_objective(solver: Solver, objective: Any) -> Any:
    if isinstance(objective, Expression):
        if unknown_names := {v.name for v in get_variables(objective)} - {
            v.name for v in solver.variables
        }:
            raise InputError(f"{quote_value(min(unknown_names))} is not a variable of the problem.")
        return objective
    term, defined = term_to_cpmpy(parse_term(objective, solver.vocabulary), solver.variables)
    solver.native += defined
    if isinstance(term, int | cp.BoolVal):
        raise InputError(
            f"{quote_value(objective)} is the same for every plan. Give what should vary."
        )
    return term


def _get_objective_value(solver: Solver) -> Any:
    """Return the objective value of the last solution, decoded if it is a number's code."""
    value, objective = int(solver.native.objective_value()), solver.native.objective_
    for index, variable in enumerate(solver.variables):
        if variable is objective and (array := solver.vocabulary.get_array(index)).is_numeric:
            return solver.vocabulary.decode_value(array, value)
    return value


def _add_best_solutions(
    solutions: SolutionList, solver: Solver, count: int, deadline: Deadline, seed: int
) -> None:
    while len(solutions) < count and solutions.finished:
        example, solutions.finished = solver.solve(
            math.inf, seed, timeout=deadline.remaining_seconds
        )
        if example is None:
            return
        solutions.add_solution(example)
        solutions.objectives.append(_get_objective_value(solver))
        solver.exclude_assignment(example)


def _add_diverse_solutions(
    solutions: SolutionList, solver: Solver, count: int, deadline: Deadline, seed: int
) -> None:
    restart_options = _generate_restart_options(solver, deadline, seed)
    while len(solutions) < min(count, _RESTART_COUNT):
        result = solver.solve_in_stages(**next(restart_options))
        if result.example is None:
            solutions.finished = result.finished
            return
        solutions.add_solution(result.example)
        solver.exclude_assignment(result.example)
    while len(solutions) < count:
        target_count = min(count, len(solutions) + math.ceil(count / _RESTART_COUNT))

        def record_solution(example: Example, target_count: int = target_count) -> bool:
            solutions.add_solution(example)
            return len(solutions) < target_count

        exhausted = solver.enumerate_solutions(
            record_solution, deterministic_time_limit=math.inf, **next(restart_options)
        )
        if len(solutions) < target_count:
            solutions.finished = exhausted
            return


def _generate_restart_options(
    solver: Solver, deadline: Deadline, seed: int
) -> Iterator[dict[str, Any]]:
    """Yield solver options with a new random seed and hint for each restart."""
    rng = np.random.default_rng(seed % 2**64)
    arrays = solver.vocabulary.arrays.values()
    while True:
        values = np.concatenate([rng.choice(array.values, array.size) for array in arrays])
        order = rng.permutation(len(values))
        yield {
            "timeout": deadline.remaining_seconds,
            "seed": int(rng.integers(2**31)),
            "hint": dict(zip(order.tolist(), values[order].tolist())),
            "keep_all_feasible_solutions_in_presolve": True,  # Else presolve fixes free variables.
        }
