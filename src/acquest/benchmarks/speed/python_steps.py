"""Each feature through the Python interface. See `features.FRONT_ENDS`."""

import json
from collections.abc import Iterator
from pathlib import Path

from acquest.benchmarks.speed.inputs import QUERY_COUNT, SENTENCE, Inputs
from acquest.facade import Model
from acquest.interview.driver import run_query_loop
from acquest.interview.finding import PlanSearch
from acquest.interview.learn import learn
from acquest.interview.oracles import TargetOracle
from acquest.io import tables
from acquest.io.exporters import EXPORTERS
from acquest.methods.published.ask_and_solve import AskAndSolve
from acquest.problem.parsing import read_constraints
from acquest.problem.problem import Problem
from acquest.rostering import PeriodModel


def run_steps(inputs: Inputs) -> Iterator[str | None]:
    directory = inputs.directory
    problem = Problem.from_data(tables.draft_problem(inputs.past_paths).data)
    yield "init from workbooks"
    past = tables.read_periods(inputs.past_paths, problem)
    learn(problem, examples=past).save(directory / "python.json")
    yield "learn from workbooks"
    model = Model.load(directory / "python.json")
    str(model)
    yield "show"
    model.interpret(SENTENCE)
    yield "interpret a sentence"
    model.edit(soft=[1])
    yield "edit"
    period = PeriodModel(model, tables.read_unfilled_roster(inputs.empty_path, problem), past)
    period.fill(period.solve().values)
    yield "fill a period"
    [roster] = tables.read_rosters(inputs.broken_path, problem)
    period = PeriodModel(model, roster, past)
    period.check()
    yield "check"
    period.repair()
    yield "repair"

    problem, oracle = _load_benchmark(directory / "ward")
    lines = (directory / "ward" / "examples.jsonl").read_text(encoding="utf-8").splitlines()
    examples = list(map(json.loads, lines))
    for feature in f"interview, {QUERY_COUNT} queries", "resume the interview":
        model = learn(
            problem,
            oracle,
            examples=examples,
            journal=directory / "python.journal",
            ask_rules=True,
            max_questions=QUERY_COUNT,
        )
        yield feature
    plan = examples[0]
    plan["roster"][0][9:11] = "N", "E"
    model.explain(plan)
    yield "explain"
    model.export("minizinc")
    yield "export a roster"

    model = learn(*_load_benchmark(directory / "options"), complete_only=True)
    yield "learn a validator"
    for export_format in EXPORTERS:
        model.export(export_format)
    yield "export it in all formats"
    problem, oracle = _load_benchmark(directory / "nurses")
    run_query_loop(PlanSearch(problem, method=AskAndSolve()), oracle)
    yield "find"


def _load_benchmark(directory: Path) -> tuple[Problem, TargetOracle]:
    problem = Problem.load(directory / "problem.toml")
    target = read_constraints(directory / "target.txt", problem.vocabulary)
    return problem, TargetOracle(problem, target)
