import json
import random

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from acquest.errors import InputError
from acquest.procedural import Costs, Engine, Predicate, Trace, Tree, evaluate, stand_in
from acquest.procedural.trees import Sample


def create_sample(values, **features):
    return Sample(features, np.array(values, float), "example")


@pytest.fixture
def trace():
    def compute_features(count, _):
        return {"count": count}

    engine = Engine(
        [Predicate("upto", 2, lambda n, _: [(n, i) for i in range(n)], ((),), compute_features)]
    )
    for count in [1, 4, 9] * 20:
        list(engine.solve(f"upto({count}, X)"))
    return engine.costs.trace


@pytest.mark.parametrize("seed", range(10))
def test_the_root_splits_on_the_lowest_mean_variance(seed):
    rng = random.Random(seed)
    rows = [({f: rng.choice("xyz") for f in "abc"}, rng.random()) for _ in range(40)]

    def compute_mean_variance(feature):
        parts = [[y for row, y in rows if row[feature] == value] for value in "xyz"]
        return sum(len(part) * np.var(part) for part in parts)

    tree = Tree.fit([create_sample([y], **row) for row, y in rows])
    assert tree.feature == min("abc", key=compute_mean_variance)
    assert sorted(tree.branches) == ["x", "y", "z"]


def test_an_unseen_value_falls_back_on_its_parent():
    tree = Tree.fit(
        [
            create_sample([0, 0], p="a", q="x"),
            create_sample([90], p="b", q="x"),
            create_sample([110], p="b"),
        ]
    )
    assert tree.predict({"p": "b"}) == 110
    assert tree.predict({"p": "b", "q": "new"}) == 100
    assert tree.predict({"p": "new"}) == 50


def test_the_report_reads_like_figure_one(trace):
    report = evaluate(trace, "solutions")
    assert [sum(s.count for s in part) for part in (report.training, report.test)] == [54, 6]
    assert report.rmse == report.cross_validation == 0 < report.deviation
    header, *rules, other, overall, _ = str(report).splitlines()
    assert header.split() == ["ID", "Rule", "Example", "N", "Mean", "STD", "Test", "N", "RMSE"]
    assert rules[2].split()[:4] == ["S3", "count=9", "upto(9,", "X)"]
    assert "no applicable rule" in other
    assert overall.split()[:2] == ["Overall", "54"]


def test_cross_validation_never_trains_on_the_call_it_tests(trace):
    kind = next(iter(trace.complete))._replace(own=(("count", "once"),))
    trace.record_complete_call(kind, "outlier", 1000, 0.0)
    assert evaluate(trace, "solutions").cross_validation > 120


def test_a_regressor_replaces_the_tree_and_saves_as_plain_data(trace, tmp_path):
    costs = Costs(trace, fit=stand_in(Ridge(alpha=20)))
    costs.save(tmp_path / "costs.json")
    loaded = Costs.load(tmp_path / "costs.json")
    estimates = [costs.estimate_cost(kind).solutions for kind in trace.complete]
    assert 1 < estimates[0] < estimates[1] < estimates[2] < 9
    assert [loaded.estimate_cost(k).solutions for k in trace.complete] == pytest.approx(estimates)
    assert 0 < evaluate(trace, "solutions", stand_in(Ridge())).rmse < 1


def test_traces_and_trees_survive_a_file(trace, tmp_path):
    for saved in (trace, Tree.fit(trace.build_samples("seconds"))):
        saved.save(tmp_path / "saved.json")
        assert type(saved).load(tmp_path / "saved.json").to_data() == saved.to_data()


def test_a_failed_save_keeps_the_earlier_file(trace, tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "saved.json").write_text("earlier")
    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(InputError, match="No space left"):
        trace.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("kind", [Trace, Tree, Costs])
@pytest.mark.parametrize(
    "text", ["", pytest.param("[" * 99999, id="deep"), json.dumps({"complete": [{}], "trace": 1})]
)
def test_other_files_are_refused(kind, text, tmp_path):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(InputError, match=r"other\.json: this is not a saved"):
        kind.load(tmp_path / "other.json")
