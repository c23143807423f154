"""An objective that is a function in one of the user's files."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from eda.evaluation.outcomes import error_text
from problems.checks import unknown
from problems.spaces.types import Point


class FileFunction:
    """The function that `FILE.py:NAME` stands for. A worker runs the file's text for itself.

    Whatever it raises becomes a ValueError that names the line, since that is the user's mistake.
    """

    def __init__(self, reference: str) -> None:
        file, _, self.name = reference.rpartition(":")
        if not file.endswith(".py") or not self.name.isidentifier():
            raise ValueError(f"name a function as FILE.py:FUNCTION, not {reference!r}.")
        self.file, self._path = file, Path(file).expanduser().resolve()
        if not self._path.is_file():
            raise FileNotFoundError(f"there is no file {file}.")
        # Read once, so that a worker that starts after an edit still runs the same code.
        self._source_at = self._path, self._path.read_bytes()
        module = self._guarded(_load, self._source_at)
        if not callable(getattr(module, self.name, None)):
            known = [name for name, value in vars(module).items() if callable(value)]
            raise ValueError(f"{file}: {unknown('function', self.name, known)}")

    @property
    def function(self) -> Callable[[Point], object]:
        return getattr(_load(self._source_at), self.name)

    def __call__(self, point: Point) -> object:
        return self._guarded(self.function, point)

    def __setstate__(self, state: dict[str, object]) -> None:
        # Now, since a worker's first call would count the file's imports against its time limit.
        self.__dict__.update(state)
        self._guarded(_load, self._source_at)

    def _guarded(self, function: Callable, argument: object) -> Any:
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
def _load(source_at: tuple[Path, bytes]) -> ModuleType:
    path, source = source_at
    # Its neighbours can be imported, but last, and it gets a name of its own: the file or one
    # beside it may well be called eda.py or problems.py.
    sys.path.append(str(path.parent))
    name = f"_objective_{path.stem}"
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_file_location(name, path, loader=loader)
    module = sys.modules[name] = module_from_spec(cast(ModuleSpec, spec))
    # Not from Python's cache, which misses an edit of the same length within a second.
    exec(loader.source_to_code(source, path), vars(module))
    return module
