"""A study's problems, from the names, files, tables or objects that it lists."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from hashlib import file_digest
from os import PathLike
from pathlib import Path

import numpy as np

import problems
from eda.evaluation.file_function import FileFunction
from eda.evaluation.outcomes import as_value
from eda.studies.entries.checks import blaming, flag, require_known
from eda.studies.store import Record
from problems.checks import real_number
from problems.problem import Problem
from problems.spaces.arrays import Bits, Categories, Reals, SearchSpace

#: A test function's name, a file, a table of one of the kinds below, or the Problem itself.
ListedProblem = str | PathLike[str] | Record | Problem

_SPACES = ("bits", "categories", "reals", "space")
_READING = ("format", "instance", "sense")
#: The key that says what kind of problem a table is, and the other keys of that kind.
_KINDS = {"name": (), "file": _READING, "function": (*_SPACES, "sense", "vectorized")}


@dataclass(frozen=True)
class ProblemEntry:
    problem: Problem
    target: float | None = None
    scramblable: bool = False
    source: str | None = None  # a digest of the file that it comes from, and how it was read
    #: Whether the user's code gives its values, and the function's file if it was named by one.
    is_users: bool = False
    function_file: Path | None = None

    @property
    def settings(self) -> Record:
        """What tells it from another problem, short of calling its function."""
        problem = self.problem
        offers = [extra is not None for extra in (problem.terms, problem.factors, problem.gradient)]
        return {
            "source": [problem.name, problem.space.describe(), problem.sense, self.source, offers],
            "goal": [
                None if goal is None else float(goal) for goal in (self.target, problem.optimum)
            ],
        }

    @property
    def former_settings(self) -> Record | None:
        """Version 0.1 also knew a function by its file, so that any edit repeated every run."""
        name, space, sense, _, offers = self.settings["source"]
        digest = self.function_file and _digest(self.function_file)
        return {"source": [name, space, sense, digest, offers]} if digest else None


def problem_entry(entry: ListedProblem, folder: Path) -> ProblemEntry:
    """From a Problem, a test function's name, a path from `folder`, or a table."""
    if isinstance(entry, Problem):
        return ProblemEntry(entry, is_users=True)
    if isinstance(entry, str | PathLike):
        is_file = not isinstance(entry, str) or re.search(r"[./\\]", entry)
        entry = {"file" if is_file or (folder / entry).is_file() else "name": entry}
    if not isinstance(entry, Mapping):
        raise TypeError(f"expected a name, a file, a table or a Problem, not {entry!r}.")
    kinds = [kind for kind in _KINDS if kind in entry]
    allowed = [key for kind in kinds or _KINDS for key in (kind, *_KINDS[kind])]
    require_known(entry, dict.fromkeys([*allowed, "target", "black_box"]))
    if len(kinds) != 1:
        raise ValueError("give one of the keys 'name', 'file' and 'function'.")
    source = function_file = None
    if "name" in entry:
        problem = problems.get(entry["name"])
    elif "file" in entry:
        reading = {key: entry[key] for key in _READING if key in entry}
        with blaming("file"):
            problem = problems.read(folder / entry["file"], **reading)
        source = f"{_digest(folder / entry['file'])} {reading}"
    else:
        problem, function_file = _own(entry, folder)
    if flag("black_box", entry.get("black_box", False)):
        problem = replace(problem, terms=None, factors=None, gradient=None)
    target = real_number("target", entry["target"]) if "target" in entry else None
    scramblable = "name" in entry and isinstance(problem.space, Categories)
    return ProblemEntry(problem, target, scramblable, source, "function" in entry, function_file)


def _own(entry: Record, folder: Path) -> tuple[Problem, Path | None]:
    """The user's function, given itself or as FILE.py:FUNCTION, and that file."""
    keys = [key for key in _SPACES if key in entry]
    if "sense" not in entry or len(keys) != 1:
        raise ValueError(f"a function needs the key 'sense', and one of {_SPACES}.")
    with blaming(keys[0]):
        space = _space(keys[0], entry, folder)
    function, file = entry["function"], None
    name = getattr(function, "__name__", "function")
    if not callable(function):
        with blaming("function"):
            name, function = function, FileFunction(str(folder / function))
            file = folder / name.rpartition(":")[0]
    if not flag("vectorized", entry.get("vectorized", False)):
        function = partial(_each, function)
    return Problem(name, space, entry["sense"], function), file


def _space(key: str, entry: Record, folder: Path) -> SearchSpace:
    given = entry[key]
    if key == "space":
        return given if isinstance(given, SearchSpace) else problems.Space.read(folder / given)
    if key == "reals":
        if not isinstance(given, list | tuple) or len(given) != 3:
            raise ValueError(f"expected [N, LOW, HIGH], not {given!r}.")
        return Reals(*given)
    return Bits(given) if key == "bits" else Categories(given)


def _each(function: Callable[[object], object], points: Iterable[object]) -> np.ndarray:
    return np.array([as_value(function(point)) for point in points])


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
