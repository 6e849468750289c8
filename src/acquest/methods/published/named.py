"""Construct a published method from the options of `--method NAME:OPTION=VALUE,...`."""

from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from acquest.errors import InputError, error_context, format_suggestion, quote_value
from acquest.methods import published
from acquest.methods.inquiry import Method
from acquest.methods.published.classifiers import Classifier
from acquest.methods.published.find_constraint import FindC2013, FindC2023, FindCDeferred
from acquest.methods.published.find_scope import FindScope1, FindScope2, FindScope3
from acquest.methods.published.generation import PQGen, QGen, TQGen
from acquest.methods.published.growacq import GrowAcq
from acquest.methods.published.objectives import Guided, count_violations
from acquest.problem.problem import read_toml

_ACQUIRERS = {
    "quacq": published.QuAcq,
    "multiacq": published.MultiAcq,
    "mquacq": published.MQuAcq,
    "mquacq2": published.MQuAcq2,
    "pquacq": published.PQuAcq,
    "genacq": published.GenAcq,
    "mineacq": published.MineAcq,
}
_STANDALONE_METHODS = {
    "conacq2": published.Conacq2,
    "seqacq": published.SeqAcq,
    "bayesacq": published.BayesAcq,
    "language-free": published.LanguageFreeAcq,
    "count-cp": published.CountCP,
}
_GENERATORS = {"plain": QGen, "tq": TQGen, "pq": PQGen}
_FIND_CONSTRAINTS = {"2013": FindC2013, "2023": FindC2023, "deferred": FindCDeferred}
_LAYERS = ("top", "findscope", "findc")
_COMMON_DEFAULTS = {
    "generator": "plain",
    "findscope": "1",
    "findc": "2013",
    "solver": "local",
    "guide": "none",
    "objective": "probability",
    "classifier": "forest",
    "features": "full",
    "retrain": "surprise",
    "trees": "100",
}
_DEFAULTS = {
    "mquacq": {"findscope": "2"},
    "mquacq2": {"findscope": "2"},
    "growacq": {"generator": "pq", "findscope": "2"},
    "guided": {"generator": "pq", "findscope": "3", "guide": "all"},
}
_CLASSIFIER_OPTIONS = {"objective", "classifier", "features", "retrain", "trees"}
_FILE_OPTIONS = {
    "types": (dict, "a table, [types]"),
    "excluded": (list, 'a list, excluded = ["a[0] < a[1]"]'),
    "rules": (list, 'a list, rules = ["x < y => x != y"]'),
}
_COMPONENT_FIELDS = {"generator", "find_scope", "find_constraint", "classifier"}


def build_method(name: str, options: dict[str, str]) -> Method:
    if name in _STANDALONE_METHODS:
        return _construct_method(_STANDALONE_METHODS[name], options, [])
    is_growacq = name in ("growacq", "guided")
    inner = options.pop("inner", "quacq") if is_growacq else name
    method_class = _get_choice("inner", inner, _ACQUIRERS)
    if inner == "multiacq" and "findscope" in options:
        raise InputError("MultiAcq finds scopes by its own search. Remove findscope.")
    common_options = _COMMON_DEFAULTS | _DEFAULTS.get(inner, {}) | _DEFAULTS.get(name, {})
    if options.keys() & _CLASSIFIER_OPTIONS and common_options["guide"] == "none":
        common_options["guide"] = "top"
    common_options |= {key: value for key, value in options.items() if key in _COMMON_DEFAULTS}
    specific_options = {key: value for key, value in options.items() if key not in _COMMON_DEFAULTS}
    acquirer = _construct_method(
        method_class,
        specific_options,
        [*_COMMON_DEFAULTS, *["inner"] * is_growacq],
        **_build_components(common_options),
    )
    return GrowAcq(acquirer) if is_growacq else acquirer


def _build_components(common_options: dict[str, Any]) -> dict[str, Any]:
    layers = {"all": _LAYERS, "none": ()}.get(
        common_options["guide"], common_options["guide"].split("+")
    )
    for layer in layers:
        _get_choice("guide", layer, dict.fromkeys(_LAYERS))
    guided = Guided(common_options["objective"])
    top, scope, constraint = (guided if layer in layers else None for layer in _LAYERS)
    find_scopes = {
        "1": FindScope1(),
        "2": FindScope2(scope),
        "3": FindScope3(scope, common_options["solver"]),
    }
    if scope and common_options["findscope"] == "1":
        raise InputError("FindScope 1 cannot be guided. Add findscope=2 or findscope=3.")
    generator = _get_choice("generator", common_options["generator"], _GENERATORS)
    find_constraint = _get_choice("findc", common_options["findc"], _FIND_CONSTRAINTS)
    return {
        "generator": generator(top or count_violations, common_options["solver"]),
        "find_scope": _get_choice("findscope", common_options["findscope"], find_scopes),
        "find_constraint": find_constraint(constraint),
        "classifier": Classifier(
            common_options["classifier"],
            common_options["features"],
            common_options["retrain"],
            _parse_option_value(common_options["trees"], int),
        ),
    }


def _construct_method(
    method_class: Any, options: dict[str, str], other_keys: list[str], **components: Any
) -> Any:
    """Construct `method_class` from `options`. `other_keys` are used in error hints."""
    types = {
        field.name: field.type
        for field in fields(method_class)
        if field.name not in _COMPONENT_FIELDS
    }
    values: dict[str, Any] = {}
    for key, text in options.items():
        if key not in types:
            hint = format_suggestion(key, [*types, *other_keys])
            raise InputError(f"{quote_value(key)} is not an option. {hint}")
        if key in _FILE_OPTIONS:
            values[key] = _read_option_file(key, Path(text))
        else:
            values[key] = _parse_option_value(text, types[key])
    return method_class(**values, **components)


def _parse_option_value(text: str, field_type: Any) -> Any:
    """Return `text` as the number that `field_type` requires. Validation reports other text."""
    with suppress(ValueError):
        for number_type in (int, float):
            if field_type in (number_type, number_type | None):
                return number_type(text)
    return text


def _read_option_file(key: str, path: Path) -> Any:
    with error_context(path):
        value_type, description = _FILE_OPTIONS[key]
        if not isinstance(value := read_toml(path).get(key), value_type):
            raise InputError(f"it needs {description}.")
        return value


def _get_choice(option: str, text: str, choices: dict[str, Any]) -> Any:
    if text not in choices:
        raise InputError(
            f"{option} cannot be {quote_value(text)}. {format_suggestion(text, choices)}"
        )
    return choices[text]
