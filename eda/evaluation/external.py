"""Objectives that live outside this program: a command to run, or a function in a file."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from tempfile import TemporaryFile
from types import ModuleType
from typing import IO, TypeVar, cast

import numpy as np

from eda.evaluation.outcomes import error_text
from problems.checks import unknown
from problems.spaces.types import Point

_Given = TypeVar("_Given")
_Made = TypeVar("_Made")
_TAIL_BYTES = 65_536


class Command:
    """Runs a program for a point, without a shell, and reads the value from its last line.

    The template is split into arguments first, and then each `{name}` is filled in, so a value
    stays inside one argument whatever it contains. `{{name}}` gives `{name}` itself. Without
    `names`, an argument `{x}` becomes one argument for each of the point's values.

    >>> Command("./simulate --kind={kind} {fast}", ["kind", "fast"]).arguments(
    ...     {"kind": "a; b", "fast": True}
    ... )
    ['./simulate', '--kind=a; b', 'true']
    """

    def __init__(self, template: str, names: Sequence[str] | None) -> None:
        try:
            self.words = shlex.split(
                template.replace("\\", "\\\\") if os.name == "nt" else template
            )
        except ValueError as error:
            raise ValueError(f"cannot split the command into arguments: {error}.") from None
        if not self.words:
            raise ValueError("the command is empty.")
        if names is None:
            if "{x}" not in self.words:
                raise ValueError("the command needs an argument {x}, which stands for the point.")
            return
        name = "|".join([*map(re.escape, names), r"[^\W\d]\w*"])
        self._field = re.compile(rf"\{{(\{{(?:{name})\}})\}}|\{{({name})\}}")
        used = {field for word in self.words for _, field in self._field.findall(word) if field}
        for field in sorted(used - set(names)):
            raise unknown("variable in the command", field, names)
        if unused := [name for name in names if name not in used]:
            warnings.warn(f"the command is not given {', '.join(unused)}.", stacklevel=2)

    def arguments(self, point: Point) -> list[str]:
        if isinstance(point, np.ndarray):
            values = [str(value) for value in point.tolist()]
            return [part for word in self.words for part in (values if word == "{x}" else [word])]
        return [self._field.sub(lambda m: m[1] or _text(point[m[2]]), w) for w in self.words]

    def __call__(self, point: Point) -> float:
        arguments = self.arguments(point)
        # Files and not pipes: a program may print gigabytes, or leave a child holding the pipe.
        with TemporaryFile() as output, TemporaryFile() as errors:
            status = subprocess.call(
                arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            )
            line, complaint = _last_line(output), _last_line(errors)
        if status:
            ending = f"exited with {status}" if status > 0 else f"was ended by signal {-status}"
            said = f": {(complaint or line)[:500]}" if complaint or line else "."
            raise ChildProcessError(f"`{shlex.join(arguments)}` {ending}{said}")
        try:
            return float(line)
        except ValueError:
            raise ValueError(
                f"`{shlex.join(arguments)}` must print its value alone on its last line, "
                f"but printed {repr(line[:200]) if line else 'nothing'}."
            ) from None


class FileFunction:
    """The function that `FILE.py:NAME` stands for. A worker loads the file for itself.

    Whatever it raises becomes a ValueError that names the line, since that is the user's mistake.
    """

    def __init__(self, reference: str) -> None:
        file, _, self.name = reference.rpartition(":")
        if not file.endswith(".py") or not self.name.isidentifier():
            raise ValueError(f"name a function as FILE.py:FUNCTION, not {reference!r}.")
        self.file, self._path = file, Path(file).expanduser().resolve()
        if not self._path.is_file():
            raise FileNotFoundError(f"there is no file {file}.")
        module = self._guarded(_load, self._path)
        if not callable(getattr(module, self.name, None)):
            known = [name for name, value in vars(module).items() if callable(value)]
            raise ValueError(f"{file}: {unknown('function', self.name, known)}")

    def __call__(self, point: Point) -> object:
        return self._guarded(getattr(_load(self._path), self.name), point)

    def __setstate__(self, state: dict[str, object]) -> None:
        # Now, since a worker's first call would count the file's imports against its time limit.
        self.__dict__.update(state)
        self._guarded(_load, self._path)

    def _guarded(self, function: Callable[[_Given], _Made], argument: _Given) -> _Made:
        try:
            return function(argument)
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self._path)]
            if isinstance(error, SyntaxError) and error.filename == str(self._path):
                lines.append(error.lineno)
            place = f"{self.file}, line {lines[-1]}" if lines else self.file
            raise ValueError(f"{place}: {error_text(error)}") from error


@cache
def _load(path: Path) -> ModuleType:
    # Its neighbours can be imported, but last, and it gets a name of its own: the file or one
    # beside it may well be called eda.py or problems.py.
    sys.path.append(str(path.parent))
    name = f"_objective_{path.stem}"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_file_location(name, path, loader=loader)
    module = sys.modules[name] = module_from_spec(cast(ModuleSpec, spec))
    loader.exec_module(module)
    return module


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
    lines = file.read().decode("utf-8-sig", errors="replace").strip().splitlines()
    return lines[-1].strip() if lines else ""
