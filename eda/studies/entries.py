"""A study's problems and algorithms, from the names, tables or objects that it lists."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass, replace
from hashlib import file_digest
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

import problems
from eda import registry
from eda.classic import EDA
from eda.task import Algorithm
from problems.checks import real_number, unknown
from problems.problem import Problem
from problems.space import Categories

_PROBLEM_KEYS = ("name", "file", "format", "instance", "sense", "target", "black_box")
_ROLES = ("model", "sampler", "selection", "replacement")


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Put `place` at the front of the message of a user's mistake."""
    try:
        yield
    except (ValueError, TypeError, OSError) as mistake:
        kind = next(k for k in (ValueError, TypeError, OSError) if isinstance(mistake, k))
        raise kind(f"{place}: {mistake}") from None


def require_known(table: Mapping[str, Any], known: Any) -> None:
    for key in table:
        if key not in known:
            raise unknown("key", key, known)


@dataclass(frozen=True)
class ProblemEntry:
    problem: Problem
    target: float | None
    is_test_function: bool
    digest: str | None = None  # of the file that it was read from

    @property
    def settings(self) -> dict[str, Any]:
        """What tells it from another problem, short of calling its function."""
        problem = self.problem
        offered = [
            extra is not None for extra in (problem.terms, problem.factors, problem.gradient)
        ]
        space = repr(problem.space)
        return {
            "source": [problem.name, space, problem.sense, self.digest, offered],
            "goal": described([self.target, problem.optimum]),
        }

    @property
    def scramblable(self) -> bool:
        return self.is_test_function and isinstance(self.problem.space, Categories)


def problem_entry(entry: Any, folder: Path) -> ProblemEntry:
    """From a Problem, a test function's name, a path from `folder`, or a table with either."""
    if isinstance(entry, Problem):
        return ProblemEntry(entry, None, is_test_function=False)
    if isinstance(entry, str | PathLike):
        is_file = not isinstance(entry, str) or re.search(r"[./\\]", entry)
        entry = {"file" if is_file or (folder / entry).is_file() else "name": entry}
    if not isinstance(entry, Mapping):
        raise TypeError(f"expected a name, a file, a table or a Problem, not {entry!r}.")
    require_known(entry, _PROBLEM_KEYS)
    if ("name" in entry) == ("file" in entry):
        raise ValueError("give either the key 'name' or the key 'file'.")
    reading = {key: entry[key] for key in ("format", "instance", "sense") if key in entry}
    digest = None
    if "name" in entry:
        for key in reading:
            raise ValueError(f"the key {key!r} goes with 'file', not with 'name'.")
        problem = problems.get(entry["name"])
    else:
        with blaming("file"):
            path = folder / entry["file"]
            problem = problems.read(path, **reading)
        with path.open("rb") as file:
            digest = f"{file_digest(file, 'sha256').hexdigest()} {sorted(reading.items())}"
    if flag("black_box", entry.get("black_box", False)):
        problem = replace(problem, terms=None, factors=None, gradient=None)
    target = real_number("target", entry["target"]) if "target" in entry else None
    return ProblemEntry(problem, target, "name" in entry, digest)


def algorithm_label(entry: Any) -> str:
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


def algorithm_entry(entry: Any, population: int | None) -> Algorithm:
    """From an object, a preset's name, a table of its name and options, or a table of parts.

    An algorithm that has no population size, such as auto, is left as it is.
    """
    sized = {} if population is None else {"population": population}
    if isinstance(entry, str):
        entry = {"name": entry}
    if not isinstance(entry, Mapping):
        is_sized = is_dataclass(entry) and "population" in [field.name for field in fields(entry)]
        return replace(entry, **sized) if is_sized else entry
    if sized and "population" in entry:
        raise ValueError("the key 'population' clashes with the study's 'populations'; keep one.")
    options = {key: _part(key, value) for key, value in entry.items() if key != "name"}
    if "name" not in entry:
        require_known(entry, ["name", *signature(EDA).parameters])
        return EDA(**options, **sized)
    maker = registry.makers("algorithm").get(str(entry["name"]))
    if maker and "population" in signature(maker).parameters:
        options |= sized
    return registry.algorithm(str(entry["name"]), **options)


def _part(key: str, value: Any) -> Any:
    if key not in _ROLES or not isinstance(value, Mapping):
        return value
    with blaming(key):
        if "name" not in value:
            raise ValueError("the key 'name' is missing.")
        options = {option: given for option, given in value.items() if option != "name"}
        return registry.make(key, str(value["name"]), **options)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be true or false, not {value!r}.")
    return value


def described(thing: Any) -> Any:
    """An algorithm's classes and settings as JSON data, the same in every process."""
    if isinstance(thing, str | int | float | None):
        return thing
    if hasattr(thing, "tolist"):
        return thing.tolist()
    if isinstance(thing, Mapping):
        return {str(key): described(value) for key, value in thing.items()}
    if isinstance(thing, list | tuple | range):
        return [described(item) for item in thing]
    if hasattr(thing, "__qualname__"):
        return thing.__qualname__
    public = {k: v for k, v in getattr(thing, "__dict__", {}).items() if not k.startswith("_")}
    return [type(thing).__qualname__, described(public)]
