"""The body of `acquest learn`: validate the options, run the queries, save and report the model."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from acquest.cli.learn_options import LearnOptions
from acquest.cli.outputs import check_output_file
from acquest.cli.progress import Progress, print_message, report_compilation
from acquest.errors import InputError, OracleError, error_context
from acquest.facade import Model
from acquest.interview.continuation import is_model_continued
from acquest.interview.executors import connect_cluster, open_thread_pool
from acquest.interview.journal import Journal
from acquest.interview.journal_state import HUMAN_ORACLE
from acquest.interview.limits import DEFAULT_REJECT_CODES
from acquest.interview.oracles import Oracle, ProgramOracle, TargetOracle
from acquest.interview.other_instances import PriorItem
from acquest.io.output_file import OutputFile
from acquest.model.data import Status
from acquest.model.report import MAX_LISTED_RULE_COUNT, format_model
from acquest.model.text import MAX_LISTED_COUNT, escape_control_characters
from acquest.problem.examples import Example
from acquest.problem.parsing import read_constraints
from acquest.problem.problem import Problem
from acquest.version_space.queries import Ask
lazy from acquest.cli.readings import create_language_model
lazy from acquest.cli.table_input import read_input_assignments, read_input_rosters
lazy from acquest.cli.terminal import Terminal
lazy from acquest.interview.driver import run_query_loop
lazy from acquest.interview.interview import Interview
lazy from acquest.interview.learn import learn
lazy from acquest.version_space.bias_index import get_bias_index
lazy from acquest.web.server import apply_saved_edits, serve_interview

INTERRUPTED_EXIT_CODE = 130

LocatedAssignments = list[tuple[str, Example]]  # With their source locations.


def run_learning(options: LearnOptions) -> int:
    """Learn, save and print a model. Return the exit code."""
    settings = options.settings
    problem = Problem.load(options.problem)
    paths, counter_paths = options.examples, options.counterexamples
    rosters = read_input_rosters(paths, problem) if paths else []
    positives = read_input_assignments(paths, problem) if paths and not rosters else []
    negatives = read_input_assignments(counter_paths, problem) if counter_paths else []
    sources = {True: positives, False: negatives}
    warm_start: dict[str, Any] = {
        "examples": [r.period for r in rosters] or [assignment for _, assignment in positives],
        "counterexamples": [assignment for _, assignment in negatives],
        "prior": list(map(_read_other_instance, options.prior_paths)),
        "rules": options.rules or (),
        "language_model": create_language_model(options.endpoint, options.endpoint_model),
    }
    given = [assignment for _, assignment in (*positives, *negatives)]
    output = _check_model_output(options, problem, given)
    if options.no_questions:
        with report_compilation():
            model = learn(problem, method=options.method, **warm_start, **asdict(settings))
        return _save_and_report(model, output, sources)
    with open_interview(options, problem, output=output, **warm_start) as (
        interview,
        was_interrupted,
    ):
        model = apply_saved_edits(interview.model(), output) if options.web else interview.model()
        exit_code = _save_and_report(model, output, sources)
    return INTERRUPTED_EXIT_CODE if was_interrupted else exit_code


def _read_other_instance(paths: list[Path]) -> PriorItem:
    path, *example_paths = paths
    if path.suffix.lower() != ".toml":
        return Model.load(path)
    if not example_paths:
        raise InputError(f"--from {path}: this is a problem file. Add its plans, or name a model.")
    problem = Problem.load(path)
    return problem, [example for _, example in read_input_assignments(example_paths, problem)]


def _check_model_output(
    options: LearnOptions, problem: Problem, given: list[Example]
) -> OutputFile:
    """A repeat may start again, unless that would lose a person's answers."""
    warm_start_paths = [
        *(path for paths in options.prior_paths for path in paths),
        *(options.examples or ()),
        *(options.counterexamples or ()),
    ]
    arguments = {
        "problem": options.problem,
        "oracle": options.oracle or options.target,
        "journal": options.journal_path,
        "warm_start": None if options.oracle or options.target else warm_start_paths,
    }
    return check_output_file(
        options.model_path,
        "learn",
        arguments,
        inputs=[options.problem, options.target, *warm_start_paths],
        journal=options.journal_path,
        force=options.force,
        can_replace=lambda output: (
            (output.is_repeat and not options.has_human_oracle)
            or is_model_continued(output, problem, options.journal_path, given)
        ),
    )


@contextmanager
def open_interview(
    options: LearnOptions,
    problem: Problem,
    interview_class: type[Interview] | None = None,
    output: OutputFile | None = None,
    **warm_start: Any,
) -> Iterator[tuple[Interview, bool]]:
    """Run the queries. Yield the interview, and whether Ctrl-C interrupted it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        oracle = _create_oracle(options, problem)
        settings = asdict(options.settings)
        if oracle and oracle.requires_complete_queries:
            settings["complete_only"] = True
        identity = oracle.identity if oracle and options.journal_path else HUMAN_ORACLE
        journal = Journal(options.journal_path, problem, identity, options.reuse_journal)
        stack.callback(journal.close)
        if journal.answers:
            print_message(f"Resuming from the {len(journal.answers):,} answers in {journal.path}.")
        if isinstance(oracle, ProgramOracle) and not options.scheduler:
            stack.enter_context(oracle).start_processes(options.jobs)
        stack.enter_context(report_compilation())
        if problem.relations is not None or options.method != "default":
            with error_context(options.problem):
                get_bias_index(problem)  # It refuses a bias that is too large.
        interview = (interview_class or Interview)(
            problem, method=options.method, journal=journal, **warm_start, **settings
        )
        # Mine the examples now. After a Ctrl-C in `_collect_answers`, mining would run again.
        _ = interview.inquiry
        yield interview, not _collect_answers(interview, oracle, options, output)
        if journal.path and not interview.finished:
            print_message(f"The answers are kept in {journal.path}. The same command resumes.")
        elif journal.path and interview.asked == options.max_questions:
            print_message(
                f"The answers are kept in {journal.path}. To resume, raise --max-questions."
            )


def _create_oracle(options: LearnOptions, problem: Problem) -> Oracle | None:
    if options.oracle is not None:
        codes = options.reject_codes or DEFAULT_REJECT_CODES
        return ProgramOracle(problem, options.oracle, options.timeout, options.retries, codes)
    if options.target:
        return TargetOracle(problem, read_constraints(options.target, problem.vocabulary))
    return None


def _collect_answers(
    interview: Interview, oracle: Oracle | None, options: LearnOptions, output: OutputFile | None
) -> bool:
    """Run the queries. Return False if Ctrl-C interrupted them."""
    try:
        if oracle:
            _query_oracle(interview, oracle, options)
        elif options.web:
            serve_interview(interview, output, options.examples or ())
        else:
            Terminal(interview).run_prompt_loop()
    except KeyboardInterrupt:
        if interview.journal.unverified_answers:  # A model from them could be stale.
            raise
        print_message("\nStopping, and saving the best guess.")
        return False
    except OracleError as error:
        if interview.journal.path and interview.asked:
            note = f"The {interview.asked:,} answers so far are kept in {interview.journal.path}."
            raise OracleError(f"{error}\n{note}") from None
        raise
    return True


def _query_oracle(interview: Interview, oracle: Oracle, options: LearnOptions) -> None:
    with ExitStack() as stack:
        stack.enter_context(oracle)
        executor = None
        if options.scheduler:
            executor = stack.enter_context(connect_cluster(options.scheduler, oracle.close))
        elif options.jobs > 1:
            executor = stack.enter_context(open_thread_pool(options.jobs))
        progress = stack.enter_context(Progress(interview))
        run_query_loop(interview, oracle, executor, options.jobs, progress.report_answer)


def _save_and_report(
    model: Model, output: OutputFile, sources: dict[bool, LocatedAssignments]
) -> int:
    output.write_content(model.save)
    print(format_model(model, max_rule_count=MAX_LISTED_RULE_COUNT), flush=True)
    for answer_index in (*model.conflict[:MAX_LISTED_COUNT], *model.suspects[:MAX_LISTED_COUNT]):
        answer = model.answers[answer_index]
        locations = (
            label
            for label, assignment in sources[bool(answer.verdict)]
            if Ask(assignment) == answer.question
        )
        if answer.question.purpose == "given" and (location := next(locations, None)):
            print(
                escape_control_characters(f"Answer {answer_index + 1} is from {location}."),
                flush=True,
            )
    print_message(f"The model is in {output.path}.")
    return int(model.status is Status.CONTRADICTED)
