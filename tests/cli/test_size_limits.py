"""The limits of the bias apply only to a problem that has one."""

import pytest

PROBLEM = '[variables.x]\naxes = {{ i = {count} }}\nvalues = "1..3"\n'
COMMAND = "learn p.toml --target target.txt --max-questions 1"


@pytest.mark.parametrize(("relations", "exit_code"), [("", 0), ('relations = ["x < y"]\n', 2)])
def test_only_declared_relations_are_limited(
    run_acquest, tmp_path, monkeypatch, relations, exit_code
):
    monkeypatch.setattr("acquest.version_space.bias_index.MAX_SCOPE_COUNT", 5)
    (tmp_path / "p.toml").write_text(relations + PROBLEM.format(count=7))
    (tmp_path / "target.txt").write_text("x[0] < x[1]\n")
    assert ("over the limit" in run_acquest(COMMAND, exit_code).err) == bool(exit_code)


def test_too_many_variables_are_refused(run_acquest, tmp_path):
    (tmp_path / "p.toml").write_text(PROBLEM.format(count=20_001))
    (tmp_path / "target.txt").write_text("x[0] < x[1]\n")
    assert "20,001 variables are over the limit of 20,000" in run_acquest(COMMAND, 2).err
