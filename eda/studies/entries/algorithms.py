"""A study's algorithms, from the names, tables or objects that it lists."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from inspect import signature

from eda.classic.algorithm import EDA
from eda.core import registry
from eda.core.algorithm import Algorithm
from eda.studies.entries.checks import blaming, require_known

#: A preset's name, a table of its name and options or of four parts, or the algorithm itself.
ListedAlgorithm = str | Mapping[str, object] | Algorithm

_ROLES = ("model", "sampler", "selection", "replacement")


def algorithm_label(entry: ListedAlgorithm) -> str:
    """Its name, and the options given.

    >>> algorithm_label({"name": "edna-rtr", "gate": "mean"})
    'edna-rtr gate=mean'
    """
    if not isinstance(entry, Mapping):
        return entry if isinstance(entry, str) else type(entry).__name__
    options = [
        f"{key}={f'({algorithm_label(value)})' if isinstance(value, Mapping) else value}"
        for key, value in entry.items()
        if key != "name"
    ]
    return " ".join([str(entry["name"]), *options] if "name" in entry else options)


def algorithm_entry(entry: ListedAlgorithm, population: int | None) -> Algorithm:
    """From an object, a preset's name, a table of its name and options, or a table of parts.

    An algorithm that has no population size, such as auto, is left as it is.
    """
    sized = {} if population is None else {"population": population}
    if isinstance(entry, str):
        entry = {"name": entry}
    if not isinstance(entry, Mapping):
        if is_dataclass(entry) and "population" in [field.name for field in fields(entry)]:
            return replace(entry, **sized)
        return entry
    if sized and "population" in entry:
        raise ValueError("the key 'population' clashes with the study's 'populations'; keep one.")
    options = {key: _part(key, value) for key, value in entry.items() if key != "name"}
    if "name" not in entry:
        require_known(entry, ["name", *signature(EDA).parameters])
        return EDA(**options, **sized)  # type: ignore[arg-type]  # it checks them
    maker = registry.makers("algorithm").get(str(entry["name"]))
    if maker and "population" in signature(maker).parameters:
        options |= sized
    return registry.algorithm(str(entry["name"]), **options)


def _part(key: str, value: object) -> object:
    if key not in _ROLES or not isinstance(value, Mapping):
        return value
    with blaming(key):
        if "name" not in value:
            raise ValueError("the key 'name' is missing.")
        options = {option: given for option, given in value.items() if option != "name"}
        return registry.make(key, str(value["name"]), **options)


def described(thing: object, depth: int = 6) -> object:
    """An algorithm's classes and settings as JSON data, the same in every process.

    Stored runs are keyed by it, so renaming a class or a public attribute makes them run again.
    """
    if isinstance(thing, str | int | float | None):
        return thing
    if depth == 0:  # a part may refer back to its owner
        return None
    if hasattr(thing, "__qualname__"):
        return thing.__qualname__
    if hasattr(thing, "tolist"):
        return described(thing.tolist(), depth)
    if isinstance(thing, Mapping):
        return {str(key): described(value, depth - 1) for key, value in thing.items()}
    if isinstance(thing, list | tuple | range):
        return [described(item, depth - 1) for item in thing]
    public = {k: v for k, v in getattr(thing, "__dict__", {}).items() if not k.startswith("_")}
    return [type(thing).__qualname__, described(public, depth)]
