import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.random_models import create_model, create_sudoku_model

from acquest import Model
from acquest.model.data import Status
from acquest.problem.examples import Example
from acquest.version_space.queries import Answer, Ask

CLASH = {"grid": [[1, 2, 3, 1], [3, 4, 1, 2], [2, 1, 4, 3], [4, 3, 2, 1]]}


@pytest.fixture
def acquest(run_acquest):
    create_sudoku_model().save("m.json")
    Path("clash.jsonl").write_text(json.dumps(CLASH))
    return run_acquest


@pytest.mark.parametrize("name", ["plans.jsonl", "plans.json", "plans.csv", "plans.xlsx"])
def test_solutions_pass_the_check(acquest, name):
    acquest(f"solve m.json -n 3 --out {name}")
    lines = acquest(f"check m.json {name} --json").out.splitlines()
    assert [json.loads(line)["accepted"] for line in lines] == [True] * 3


def test_check_names_broken_rules_and_repair_corrects_them(acquest):
    assert "(row 1, column 4) = 1" in acquest("check m.json clash.jsonl", 1).out
    assert "(row 1, column 4): 1 -> 4" in acquest("repair m.json clash.jsonl --out ok.jsonl").out
    acquest("check m.json ok.jsonl")


def test_solve_has_an_exit_code_for_each_outcome(acquest):
    printed = acquest("solve m.json --given clash.jsonl", 1)
    assert "No plan exists" in printed.err and "No conflict is smaller" in printed.err
    printed = acquest("solve m.json --fix grid[0,0]=1 --minimise 4//(grid[0,0]-1)", 1)
    assert printed.err == "No plan exists.\n"
    assert "may exist" in acquest("solve m.json --time-limit 1e-9", 3).err
    printed = acquest("solve m.json --fix grid[0,0]=4 --maximise grid[0,1]")
    assert printed.out.splitlines()[1].split()[2:4] == ["4", "3"] and "Objective: 3" in printed.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve m.json --fix grid[0,0]", "Write it like"),
        ("solve m.json --fix grid[0,0]=7", "not a value"),
        ("solve m.json --out m.json", "overwrite"),
        ("solve m.json --out nowhere/plans.csv", "directory"),
        ("check m.json empty.jsonl", "empty.jsonl"),
        ("show clash.jsonl", "not a model file"),
        ("edit m.json", "nothing to change"),
    ],
)
def test_bad_input_exits_2(acquest, line, message):
    Path("empty.jsonl").touch()
    assert message in acquest(line, 2).err


def test_explain_edit_and_export(acquest):
    assert "nothing to explain" in acquest("explain m.json").out
    data = json.loads(acquest("explain m.json --given clash.jsonl --json", 1).out)
    assert [len(data["conflicts"][0]), len(data["corrections"][0])] == [3, 1]
    assert "Nothing was saved" in acquest("edit m.json --add grid[0,0]>4").err
    acquest("edit m.json --add grid[0,0]>4 --out m.json")
    acquest("solve m.json", 1)
    assert "constraint false;" in acquest("export m.json --to minizinc").out


def test_show_lists_unresolved_answers_and_escapes_control_characters(acquest):
    model = create_model({"x": {"values": ["a", "\x1b[2Jb"]}}, ["x != 'a'"], Status.CONTRADICTED)
    answers = (Answer(Ask(Example.of({0: 1})), False),)
    replace(model, answers=answers, conflict=(0,), notes=("Mind\rthis.",)).save("m.json")
    shown = acquest("show m.json --constraints").out
    assert "Answer 1: no to x = \\x1b[2Jb" in shown and "Note: Mind\\rthis." in shown
    assert "\x1b" not in shown + acquest("solve m.json").out
    assert json.loads(acquest("show m.json --json").out)["conflict"] == [1]


def test_embed_fits_a_tree_to_solutions(acquest):
    acquest("solve m.json -n 5 --fix grid[0,0]=4 --out good.jsonl")
    acquest("solve m.json -n 5 --fix grid[0,0]=3 --out bad.jsonl")
    line = "embed m.json --good good.jsonl --bad bad.jsonl --feature grid[0,0] --out t.json"
    assert "right on 10 of the 10" in acquest(line).out
    assert len(Model.load("t.json").plans(300)) == 288 // 4


def test_prefer_keeps_answers_when_the_input_ends(acquest):
    Path("p.toml").write_text('kind = "weighted"\n[preferences.corner]\ncells = ["grid[0,0]"]')
    assert "not a number" in acquest("prefer m.json p.toml", 3, stdin_text="5\nmuch\n-1\n6\n").err
    assert "cost is 2" in acquest("prefer m.json p.toml", stdin_text="2\n7\n").err


def test_show_and_check_load_no_solver_and_no_compiler(acquest):
    program = (
        "import acquest, sys; model = acquest.Model.load('m.json'); str(model); model.check({});"
        "print({'numba', 'cpmpy', 'ortools', 'scipy', 'networkx', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_variable_cannot_be_fixed_to_two_values(acquest):
    assert (
        "Keep one" in acquest("solve m.json --fix grid[0,0]=1 --fix grid[0,0]=2", exit_code=2).err
    )


def test_an_output_that_is_a_loop_of_links_is_refused(acquest):
    Path("loop").symlink_to("loop")
    assert "cannot be written" in acquest("export m.json --to cpmpy --out loop", exit_code=2).err
