"""The trained classifier as versioned JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from depnet.io.files import read_text, write_text
from depnet.io.versioned_json import open_document
from eda.neural.features import Category, Feature, Ignored, Number
from problems.checks import real_number
from problems.neural import layer_sizes, weight_count
from problems.spaces.layout import explained

_Object = dict[str, Any]  # of JSON, not yet checked

FORMAT, VERSION = "depnet-classifier", 1
_KINDS = {Number: "number", Category: "category", Ignored: "ignored"}
_SETTINGS = ("algorithm", "budget", "penalty", "scaling", "seed")


def save(arguments: _Object, fitted: Mapping[str, Any], path: str | PathLike[str]) -> None:
    """Write a classifier's `arguments` and its `fitted` attributes, as `load` returns them."""
    settings = {name: arguments[name] for name in _SETTINGS} | {"penalty": fitted["penalty_"]}
    if not isinstance(settings["algorithm"], str):
        del settings["algorithm"]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "target": fitted["target_"],
        "classes": fitted["classes_"],
        "features": [{"kind": _KINDS[type(f)], **asdict(f)} for f in fitted["features_"]],
        "layers": fitted["layers_"],
        "settings": settings,
        "weights": fitted["weights_"],
    }
    text = json.dumps(document, indent=1, default=_plain, allow_nan=False)
    write_text(Path(path), text + "\n")


def _plain(value: object) -> object:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"names and classes must be text or numbers to be saved, not {value!r}.")
    return value.tolist()


def load(path: str | PathLike[str]) -> tuple[_Object, _Object]:
    """The classifier's arguments, and its fitted attributes."""
    kind = "a trained model (`depnet train --out` writes one)"
    with explained(str(path)):
        text = read_text(Path(path))
        return open_document(text, _read, kind=kind, format=FORMAT, version=VERSION)


def _read(document: _Object) -> tuple[_Object, _Object]:
    features, classes = list(map(_feature, document["features"])), np.array(document["classes"])
    if classes.ndim != 1 or len(np.unique(classes)) != len(classes) or len(classes) < 2:
        raise ValueError("classes must list two or more different labels.")
    hidden, outputs = tuple(document["layers"][1:-1]), 1 if len(classes) == 2 else len(classes)
    sizes = layer_sizes(sum(feature.width for feature in features), hidden, outputs).tolist()
    weights = np.array(document["weights"], dtype=float)
    if sizes != document["layers"] or weights.shape != (weight_count(sizes),):
        raise ValueError("its features, classes, layers and weights do not fit together.")
    if not (np.abs(weights) <= 1e100).all():
        raise ValueError("a weight is not a finite number.")
    fitted = {
        "classes_": classes,
        "features_": features,
        "layers_": tuple(sizes),
        "weights_": weights,
        "penalty_": document["settings"]["penalty"],
        "target_": document["target"],
        "n_features_in_": len(features),
    }
    if all(isinstance(feature.name, str) for feature in features):
        fitted["feature_names_in_"] = np.array([f.name for f in features], dtype=object)
    settings = {
        name: value for name, value in dict(document["settings"]).items() if name in _SETTINGS
    }
    ignore = tuple(feature.name for feature in features if not feature.width)
    return {**settings, "layers": hidden, "ignore": ignore}, fitted


def _feature(entry: _Object) -> Feature:
    kind, name = entry["kind"], entry["name"]
    if not isinstance(name, str | int | float):
        raise ValueError("a feature's name must be text or a number.")
    if kind == "number":
        mean, offset = (real_number(key, entry[key]) for key in ("mean", "offset"))
        return Number(name, mean, offset, real_number("scale", entry["scale"], above=0))
    if kind == "category":
        return Category(name, list(dict.fromkeys(map(str, entry["categories"]))))
    if kind != "ignored":
        raise ValueError(f"feature {name!r} has the unknown kind {kind!r}.")
    return Ignored(name)
