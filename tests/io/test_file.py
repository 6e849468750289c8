import functools
import json
import operator
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.random_models import SIGNED, create_model, create_sudoku_model, sample_condition

import acquest
from acquest import InputError, Model
from acquest.io.atomic_write import write_atomically
from acquest.io.model_file import decode_model, serialise_model
from acquest.model.data import Status
from acquest.problem.examples import Example
from acquest.version_space.queries import Answer, Ask, AskRule

WARD = {"roster": {"axes": {"day": ["Mon", "Tue"], "seat": 2}, "values": ["Ana", "Chloé", "Bo"]}}
DUPLICATE_VALUES = {"grid": [[1, 1, None, None], None, None, None]}


def load_from_data(data):
    return Model(**decode_model(data).get_fields())


def create_ward_model():
    texts = ["roster[0,0] != roster[0,1]", "roster[1,0] != roster[1,1]", "roster[0,0] != 'Chloé'"]
    constraints = create_model(WARD, texts).constraints
    answers = (
        Answer(Ask(Example.of({0: 1}), "narrow", (0,)), False, (0,), constraints[-1]),
        Answer(Ask(Example(range(4), [0, 1, 2, 0]), "given"), True),
        Answer(AskRule("Seats differ.", constraints[:2]), None),
    )
    return create_model(
        WARD,
        texts,
        answers=answers,
        conflict=(0,),
        suspects=(1,),
        unknown=constraints[:1],
        notes=("é",),
    )


def encode_model(model):
    return json.loads("".join(serialise_model(model)))


def test_a_model_round_trips_through_its_file(tmp_path):
    model = create_ward_model()
    model.save(tmp_path / "model.json")
    loaded = Model.load(tmp_path / "model.json")
    for field in ("rules", "status", "answers", "conflict", "suspects", "unknown", "notes"):
        assert getattr(loaded, field) == getattr(model, field)
    assert loaded.answers[0].question.focus == (0,)
    assert str(loaded) == str(model)
    assert os.listdir(tmp_path) == ["model.json"]  # noqa: PTH208


@settings(max_examples=40, deadline=None)
@given(st.randoms(use_true_random=True))
def test_no_saved_expression_is_misdetected_as_an_edit(rng):
    model = create_model(SIGNED, [sample_condition(rng, 2)])
    loaded = load_from_data(encode_model(model))
    assert (loaded.rules, loaded.status) == (model.rules, Status.PROVED)


def test_manually_removed_constraints_no_longer_apply():
    data = encode_model(create_sudoku_model())
    data["constraints"] = [text for text in data["constraints"] if "grid[0,1]" not in text]
    model = load_from_data(data)
    assert model.check(DUPLICATE_VALUES)
    assert len(model.constraints) == len(data["constraints"])
    assert model.status == "partial" and "edited by hand" in str(model)


def test_manually_added_constraints_apply():
    data = encode_model(create_sudoku_model())
    data["constraints"].append("grid[0,0] != 1")
    assert not load_from_data(data).check({"grid": [[1, None, None, None], None, None, None]})


def test_removing_a_rule_with_its_constraints_loses_the_status():
    data = encode_model(create_sudoku_model())
    data["constraints"], data["rules"] = [], []
    assert load_from_data(data).status == "partial"


def test_a_file_needs_no_rules():
    data = encode_model(create_sudoku_model())
    model = load_from_data(
        {key: data[key] for key in ("format", "status", "problem", "constraints")}
    )
    assert model.status == "proved" and not model.check(DUPLICATE_VALUES)


def test_rule_text_is_derived_and_never_loaded():
    data = encode_model(create_sudoku_model())
    data["rules"][0]["text"] = "Anything goes."
    assert "Anything goes" not in str(load_from_data(data))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not valid JSON"),
        ("[]", "not a model file"),
        ("[" * 100_000, "nest too deeply"),
        ('{"format": 3}', "format 3.*Upgrade"),
        ('{"format": 1, "status": "proved", "constraints": []}', "`problem` is missing"),
    ],
    ids=range(5),
)
def test_other_files_are_refused_by_name(tmp_path, content, message):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(InputError, match=f"bad.json: .*{message}"):
        Model.load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (("notes", 0), 3, r"Expected `str`, got `int` - at `\$.notes\[0\]`"),
        (("answers", 1, "values", 0), "\ud800", r"answers\[1\]: .*not valid Unicode"),
        (("answers", 0, "cells", 0), -1, r"answers\[0\]: Expected `int` >= 0"),
        (("rules", 0, "weight"), 0, r"rules\[0\]: Expected `int` >= 1"),
        (("rules", 0, "spec", "rule", "bounds", "bounds", "high"), "1", "high: Expected `int"),
        (("rules", 0, "spec", "rule", "bounds", "bounds", "high"), -(2**70), "exceeds"),
    ],
    ids=range(6),
)
def test_a_value_outside_the_schema_is_located(keys, value, message):
    data = encode_model(create_ward_model())
    functools.reduce(operator.getitem, keys[:-1], data)[keys[-1]] = value
    with pytest.raises(InputError, match=message):
        load_from_data(data)


def test_a_new_process_can_read_every_kind_of_node():
    script = "from acquest.io.serialisation import load_node_kinds as f; print(*f(), sep='\\n')"
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    sources = (path.read_text("utf-8") for path in Path(acquest.__file__).parent.rglob("*.py"))
    declared = re.findall(r'^class .*, kind="(.*)"\):', "\n".join(sources), re.MULTILINE)
    assert "forest" in declared
    assert set(declared) - set(process.stdout.splitlines()) == set()


def iter_json_entries(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from iter_json_entries(child)


ARBITRARY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 9)
    | st.integers()
    | st.floats()
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)
SAVED = ["".join(serialise_model(model)) for model in (create_ward_model(), create_sudoku_model())]


@settings(max_examples=400, deadline=None)
@given(st.sampled_from(SAVED), st.randoms(use_true_random=True), ARBITRARY_JSON)
def test_a_damaged_file_gives_a_clear_error_or_a_working_model(text, rng, replacement):
    data = json.loads(text)
    entries = list(iter_json_entries(data))
    (parent, key), (other, other_key) = rng.choice(entries), rng.choice(entries)
    if rng.random() < 0.2:
        del parent[key]
    else:
        parent[key] = (
            replacement if rng.random() < 0.7 else json.loads(json.dumps(other[other_key]))
        )
    try:
        model = load_from_data(data)
    except InputError:
        return
    vocabulary = model.problem.vocabulary
    stated = load_from_data({**data, "rules": []})
    example = Example.of({v: rng.choice(vocabulary.domain(v)) for v in range(vocabulary.size)})
    assert model.check(example).accepted == stated.check(example).accepted
    assert "Status" in str(model)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def generate_chunks():
        yield "half"
        raise KeyboardInterrupt

    (tmp_path / "model.json").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "model.json", generate_chunks())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with pytest.raises(InputError, match="cannot be written"):
        create_sudoku_model().save(tmp_path / "missing" / "model.json")
