"""What the user takes each column of a table for, kept from one round to the next."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, TypeAlias

from platformdirs import user_state_path

from depnet.io.files import write_text

SETTING, SHARED, GIVEN = "a setting", "a setting, one for each round", "a given condition"
HIGHEST, LOWEST, MATCHED, LIMITED = "to maximise", "to minimise", "to match", "to keep in limits"
IGNORED = "ignored"
OBJECTIVES = (HIGHEST, LOWEST, MATCHED)
RESULTS = (*OBJECTIVES, LIMITED)

_VERSION = 1


class Column(NamedTuple):
    """The texts are as the user typed them. `value` is the one to match, or the given one."""

    name: str
    role: str
    range: str = ""
    limit: str = ""
    value: str = ""


Brief: TypeAlias = tuple[Column, ...]


def remember(brief: Brief) -> None:
    """A given value held for its own round only. Where nothing can be written, nothing is."""
    kept = [column._replace(value="") if column.role == GIVEN else column for column in brief]
    name = sha256(repr(sorted(column.name for column in brief)).encode()).hexdigest()[:16]
    content = {"version": _VERSION, "columns": [column._asdict() for column in kept]}
    with suppress(OSError):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        write_text(_folder() / f"{name}.json", json.dumps(content))


def recall(headings: Sequence[str]) -> Brief:
    """Of the briefs that use only these columns, the one with most in common, or none."""

    def fit(found: tuple[Path, Brief]) -> tuple[int, float]:
        names = {column.name for column in found[1]}
        return -len(names ^ set(headings)), found[0].stat().st_mtime

    return max(_fitting(headings), key=fit, default=(None, ()))[1]


def forget(headings: Sequence[str]) -> None:
    for path, _ in _fitting(headings):
        path.unlink(missing_ok=True)


def _fitting(headings: Sequence[str]) -> Iterator[tuple[Path, Brief]]:
    for path in _folder().glob("*.json"):
        with suppress(OSError, ValueError, TypeError, KeyError):
            content = json.loads(path.read_bytes())
            brief = tuple(Column(**column) for column in content["columns"])
            used = {column.name for column in brief if column.role != IGNORED}
            if content["version"] == _VERSION and used and used <= set(headings):
                yield path, brief


def _folder() -> Path:
    return user_state_path("depnet") / "campaigns"
