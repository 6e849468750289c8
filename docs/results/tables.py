"""Render the tables of published-results.md from runs.csv and published.csv."""

import csv
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from acquest.benchmarks.experiments import (
    EXPERIMENTS,
    FEATURES,
    JAIR_BENCHMARKS,
    format_guided_method,
    list_layer_methods,
)
from acquest.benchmarks.naming import resolve_benchmarks

type Record = dict[str, str]
type Setup = tuple[str, str]  # A benchmark and a method.
type Rows = Iterator[list[str]]  # The header comes first.

SEED_COUNT = 3
BENCHMARKS = ("sudoku", "exams", "nurses")
# The published forest has 100 trees, which would take ten times as long to fit.
FOREST_SIZE_OPTION = ",trees=10"
# The value of the option `classifier`, by its name in the tables.
CLASSIFIERS = {"tree": "tree", "forest": f"forest{FOREST_SIZE_OPTION}", "logistic": "logistic"}

_TABLE = re.compile(r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_SEED_COUNT_MARKS = {1: "¹", 2: "²"}


def read_records(path: Path) -> list[Record]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class Results:
    """Formats cells. `setups` collects those that the tables use, which defines the runs needed."""

    def __init__(self, runs: Iterable[Record], published: Iterable[Record]) -> None:
        self._runs: dict[Setup, list[Record]] = defaultdict(list)
        for run in runs:
            self._runs[run["benchmark"], run["method"]].append(run)
        self._published = {(record["benchmark"], record["method"]): record for record in published}
        self.setups: dict[Setup, None] = {}

    def get_runs(self, benchmark: str, method: str) -> list[Record]:
        self.setups[benchmark, method] = None
        return self._runs[benchmark, method]

    def get_values(self, benchmark: str, method: str, key: str) -> list[float]:
        return [float(run[key]) for run in self.get_runs(benchmark, method) if run[key]]

    def format_published(
        self, benchmark: str, method: str, key: str = "method_questions", spec: str = ",.0f"
    ) -> str:
        setup = benchmark, method.replace(FOREST_SIZE_OPTION, "")
        value = self._published.get(setup, {}).get(key)
        return format(float(value), spec) if value else ""

    def format_mean(
        self, benchmark: str, method: str, key: str = "method_questions", spec: str = ",.0f"
    ) -> str:
        if not (values := self.get_values(benchmark, method, key)):
            return "failed" if self.get_runs(benchmark, method) else "not run"
        return format(statistics.mean(values), spec) + _SEED_COUNT_MARKS.get(len(values), "")

    def format_pair(
        self, benchmark: str, method: str, key: str = "method_questions", spec: str = ",.0f"
    ) -> str:
        """Return the measured mean, and in brackets the published figure if there is one."""
        published = self.format_published(benchmark, method, key, spec)
        measured = self.format_mean(benchmark, method, key, spec)
        return f"{measured} ({published})" if published else measured


def generate_overview(results: Results) -> Rows:
    yield ["Benchmark", "`growacq`", "`guided`, published", "`guided`, with a tree", "Default"]
    for name in JAIR_BENCHMARKS:
        yield [
            f"`{name}`",
            results.format_pair(name, "growacq"),
            results.format_published(name, "guided:classifier=forest"),
            results.format_mean(name, "guided:classifier=tree"),
            results.format_mean(name, "default", "questions"),
        ]


def generate_q1(results: Results) -> Rows:
    yield ["Benchmark", "Features", *map(str.title, CLASSIFIERS)]
    for name in JAIR_BENCHMARKS:
        for level in FEATURES:
            methods = (
                f"classifier:{classifier},{level}{FOREST_SIZE_OPTION * (classifier == 'forest')}"
                for classifier in CLASSIFIERS
            )
            yield [
                f"`{name}`",
                level,
                *(results.format_pair(name, m, "f1", ".2f") for m in methods),
            ]


def generate_q2(results: Results) -> Rows:
    yield ["Benchmark", "Features", *map(str.title, CLASSIFIERS)]
    for name in BENCHMARKS:
        for level in FEATURES:
            methods = (format_guided_method(option, level) for option in CLASSIFIERS.values())
            yield [f"`{name}`", level, *(results.format_pair(name, method) for method in methods)]


def generate_q3(results: Results) -> Rows:
    objectives = ("probability", "class", "original")
    yield ["Benchmark", "Features", "Classifier", *map(str.title, objectives)]
    for name in BENCHMARKS:
        for level in FEATURES[1:]:
            for classifier, option in CLASSIFIERS.items():
                methods = (format_guided_method(option, level, o) for o in objectives)
                cells = (results.format_pair(name, method) for method in methods)
                yield [f"`{name}`", level, classifier, *cells]


def generate_q4(results: Results) -> Rows:
    yield ["Classifier", "Guided layer", *(f"`{name}`" for name in BENCHMARKS)]
    unguided = {"None, FindScope-2": "growacq", "None, FindScope-3": "growacq:findscope=3"}
    for classifier, option in ({"": ""} | CLASSIFIERS).items():
        for layer, method in (list_layer_methods(option) if option else unguided).items():
            yield [classifier, layer, *(results.format_pair(name, method) for name in BENCHMARKS)]


def generate_waits(results: Results) -> Rows:
    yield ["Benchmark", "Classifier", "Mean, ms", "Longest, s"]
    methods = {"none": "growacq"} | {
        classifier: format_guided_method(option, "full")
        for classifier, option in CLASSIFIERS.items()
    }
    for name in BENCHMARKS:
        for classifier, method in methods.items():
            seconds = sum(results.get_values(name, method, "cpu_seconds"))
            query_count = sum(results.get_values(name, method, "questions"))
            mean = f"{1000 * seconds / query_count:.1f}" if query_count else "not run"
            longest = results.format_mean(name, method, "longest_cpu_wait", ".2f")
            published = results.format_published(name, method, "longest_cpu_wait", ".1f")
            yield [f"`{name}`", classifier, mean, f"{longest} ({published})"]


def generate_multiacq(results: Results) -> Rows:
    columns = {
        "Queries": ("method_questions", ",.0f"),
        "Queries until proved": ("questions", ",.0f"),
        "Mean size": ("mean_size", ".1f"),
        "Complete negative": ("complete_no", ",.0f"),
        "Partial positive": ("partial_yes", ",.0f"),
    }
    yield ["Benchmark", "Method", *columns]
    for name in EXPERIMENTS["multiacq-table"].benchmarks:
        for method in EXPERIMENTS["multiacq-table"].methods:
            cells = (results.format_pair(name, method, *column) for column in columns.values())
            yield [f"`{name}`", f"`{method}`", *cells]


def generate_passive(results: Results, experiment: str) -> Rows:
    yield ["Benchmark", "Method", "Exact runs", "Test accuracy", "CPU, s"]
    for text in EXPERIMENTS[experiment].benchmarks:
        for name in resolve_benchmarks(text):
            for method in EXPERIMENTS[experiment].methods:
                verdicts = [run["verdict"] for run in results.get_runs(name, method)]
                yield [
                    f"`{name}`",
                    f"`{method}`",
                    f"{verdicts.count('exact')} of {len(verdicts)}",
                    results.format_mean(name, method, "test_accuracy", ".3f"),
                    results.format_mean(name, method, "cpu_seconds", ".1f"),
                ]


def generate_validators(results: Results) -> Rows:
    yield ["Benchmark", "Method", "Queries", "Exact runs", "Test accuracy"]
    experiment = EXPERIMENTS["validators"]
    for name in resolve_benchmarks(experiment.benchmarks[0]):
        for method in experiment.methods:
            verdicts = [run["verdict"] for run in results.get_runs(name, method)]
            yield [
                f"`{name}`",
                f"`{method}`",
                results.format_mean(name, method, "questions"),
                f"{verdicts.count('exact')} of {len(verdicts)}",
                results.format_mean(name, method, "test_accuracy", ".3f"),
            ]


def generate_other_sizes(results: Results) -> Rows:
    yield ["Benchmark", "Method", "Verdicts", "CPU, s"]
    for name in EXPERIMENTS["other-sizes"].benchmarks:
        for method in EXPERIMENTS["other-sizes"].methods:
            verdicts = _format_verdicts(results.get_runs(name, method))
            seconds = results.format_mean(name, method, "cpu_seconds", ".1f")
            yield [f"`{name}`", f"`{method}`", verdicts, seconds]


def _format_verdicts(runs: Iterable[Record]) -> str:
    verdicts = Counter(run["verdict"] or run["status"] for run in runs)
    return ", ".join(f"{count} {word}" for word, count in sorted(verdicts.items()) if word)


def generate_coverage(results: Results) -> Rows:
    """Count the runs of the tables that precede this one on the page."""
    yield ["Runs", "Planned", "Measured", "Verdicts"]
    setups_by_kind: dict[str, list[Setup]] = defaultdict(list)
    for name, method in list(results.setups):
        if method.startswith("classifier:"):
            kind = "Q1"
        elif "examples=" in name:
            kind = f"From examples, {'default' if method == 'default' else 'published methods'}"
        elif method == "decision-tree":
            kind = "The decision tree for validators"
        else:
            kind = "Queries, with a forest" if "forest" in method else "Queries, other"
        setups_by_kind[kind].append((name, method))
    for kind, setups in setups_by_kind.items():
        runs = [run for setup in setups for run in results.get_runs(*setup)]
        yield [kind, str(SEED_COUNT * len(setups)), str(len(runs)), _format_verdicts(runs)]


TABLES: dict[str, Callable[[Results], Rows]] = {
    "overview": generate_overview,
    "q1": generate_q1,
    "q2": generate_q2,
    "q3": generate_q3,
    "q4": generate_q4,
    "waits": generate_waits,
    "multiacq": generate_multiacq,
    "noisy-examples": lambda results: generate_passive(results, "noisy-examples"),
    "unknown-language": lambda results: generate_passive(results, "unknown-language"),
    "other-sizes": generate_other_sizes,
    "validators": generate_validators,
    "coverage": generate_coverage,
}


def format_table(rows: Rows) -> str:
    """Return a Markdown table in which columns of numbers are right-aligned."""
    header, *body = rows
    rules = [
        "--:" if any(cell[:1].isdigit() for cell in column) else "---" for column in zip(*body)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rules, *body))


def render_page(page: str, results: Results) -> str:
    """Replace the text between each `<!-- table: NAME -->` and `<!-- end -->` of `page`."""
    return _TABLE.sub(lambda m: f"{m[1]}\n{format_table(TABLES[m[2]](results))}\n{m[3]}", page)
