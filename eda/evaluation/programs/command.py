"""Run a program for a point, and read its answer."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from math import nan
from subprocess import CalledProcessError
from tempfile import TemporaryFile
from typing import IO

from eda.evaluation.outcomes import Json
from eda.evaluation.programs.families import run_guarded
from eda.evaluation.programs.template import Template
from problems.spaces.types import Point

#: How much of the end of its output is read.
_TAIL_BYTES = 1 << 20


class Command:
    """Runs a program without a shell. `objectives` is empty if its one value has no name."""

    def __init__(self, template: Template, objectives: Sequence[str] = ()) -> None:
        self.template, self.objectives = template, objectives

    def __call__(self, point: Point) -> Json:
        arguments = self.template.arguments(point)
        # Files and not pipes: a program may print gigabytes, or leave a child holding the pipe.
        with TemporaryFile() as output, TemporaryFile() as errors:
            status = run_guarded(arguments, output, errors)
            printed, complaint = _tail(output), _tail(errors)
        if status:
            ending = f"exited with {status}" if status > 0 else f"was ended by signal {-status}"
            said = _last_line(complaint or printed)[:500]
            raise ChildProcessError(
                f"`{shlex.join(arguments)}` {ending}{said and ': '}{said or '.'}"
            ) from CalledProcessError(status, arguments)
        try:
            return self._answer(printed)
        except ValueError as error:
            raise ValueError(f"`{shlex.join(arguments)}` {error}") from None

    def _answer(self, printed: str) -> Json:
        line, names = _last_line(printed), self.objectives
        if (fields := _last_object(printed)) is not None:
            keys = ", ".join(fields) or "no keys"
            if not names:
                raise ValueError(
                    f"printed a JSON object with {keys}; name the objectives after --minimize "
                    "or --maximize."
                )
            for name in names:
                if name not in fields:
                    raise ValueError(f"printed no {name!r}, but a JSON object with {keys}.")
                if fields[name] is None:
                    fields[name] = nan
            return fields
        with suppress(ValueError):
            if len(names) < 2:
                return float(line)
            values: list[Json] = [*map(float, re.split(r"\s*,\s*|\s+", line.strip("[]() ")))]
            if len(values) == len(names) or line.lower() == "nan":
                return values
        wanted = "its value alone on its last line"
        if names:
            wanted = f"a JSON object with {', '.join(names)}, or the values alone on its last line"
        raise ValueError(
            f"must print {wanted}, but printed {repr(line[:200]) if line else 'nothing'}."
        )


def _tail(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return file.read().decode("utf-8-sig", errors="replace").strip()


def _last_line(text: str) -> str:
    return text.splitlines()[-1].strip() if text else ""


def _last_object(text: str) -> dict[str, Json] | None:
    """The JSON object that ends `text` and begins a line. It may take several."""
    if text.endswith("}"):
        for start in reversed([found.start() for found in re.finditer(r"(?m)^[ \t]*\{", text)]):
            with suppress(ValueError, RecursionError):
                fields: dict[str, Json] = json.loads(text[start:])
                return fields
    return None
