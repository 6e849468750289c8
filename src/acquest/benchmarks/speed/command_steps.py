"""Each feature as a command, in a new process. See `features.FRONT_ENDS`."""

import shlex
import subprocess
import sys
from collections.abc import Iterator

from acquest.benchmarks.speed.inputs import QUERY_COUNT, SENTENCE, Inputs
from acquest.errors import AcquestError

COMMAND = (sys.executable, "-m", "acquest")

_SUCCESS_CODES = (0, 1)  # The second is the verdict on a plan that violates a rule.


def run_steps(inputs: Inputs) -> Iterator[str | None]:
    past = " ".join(path.name for path in inputs.past_paths)
    previous, broken = f"--previous {inputs.past_paths[-1].name}", inputs.broken_path.name
    empty = inputs.empty_path.name
    interview = (
        "learn ward/problem.toml --target ward/target.txt --examples ward/examples.jsonl "
        f"--ask-rules --max-questions {QUERY_COUNT} --out asked.json"
    )
    command_lines = {
        "init from workbooks": f"init {past} --out rota.toml",
        "learn from workbooks": f"learn rota.toml --examples {past} --no-questions --out rota.json",
        "show": "show rota.json",
        "interpret a sentence": f"interpret rota.toml '{SENTENCE}'",
        "edit": f"edit rota.json --add '{SENTENCE}' --out edited.json",
        "fill a period": f"solve rota.json --given {empty} {previous} --out filled.xlsx",
        "check": f"check rota.json {broken} {previous}",
        "repair": f"repair rota.json {broken} {previous} --out repaired.xlsx",
        f"interview, {QUERY_COUNT} queries": interview,
        "resume the interview": interview,
        "explain": "explain asked.json --fix roster[0,9]=N --fix roster[0,10]=E",
        "export a roster": "export asked.json --to minizinc --out asked.mzn",
        "learn a validator": (
            "learn options/problem.toml --target options/target.txt --complete-only --out o.json"
        ),
        "find": "find nurses/problem.toml --target nurses/target.txt",
    }
    for feature, line in command_lines.items():
        arguments = [*COMMAND, *shlex.split(line)]
        result = subprocess.run(arguments, cwd=inputs.directory, capture_output=True, text=True)
        if result.returncode not in _SUCCESS_CODES or "Traceback" in result.stderr:
            raise AcquestError(f"`acquest {line}` failed: {result.stderr.strip()}")
        yield feature
