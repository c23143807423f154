"""What a journal stores, and how: its tables, its records and their checksums.

docs/formats.md describes the settings and the evaluations for readers of the file.

The table `steps(step, action, points, checksum)` gives the order of the search's calls, from 0.
Before each step but `resize`, and whenever nothing is outstanding, the search observes the results
that it has heard, by their numbers. A step with no row asked for a whole batch, with nothing
outstanding. `points` holds those that a caller was given or brought, so that they outlast the
search. The checksum is over `step` in decimal, `action` and `points`.

The `kind` in an `action` is one of these.

`propose`: The run asked for `count` points, and got those with these `numbers`.

`enter`: The caller added the points with these `numbers`.

`cancel`: The points with these `numbers` were given up.

`resize`: A resuming call changed `batch` or `budget`.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from struct import Struct
from typing import Any, Literal, TypeAlias
from zlib import crc32

import numpy as np

from eda.evaluation.outcomes import Outcomes
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

VERSION = 2
APPLICATION_ID = int.from_bytes(b"dnjl")
SETTINGS_TABLE = "CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)"
EVALUATIONS_TABLE = (
    "CREATE TABLE evaluations (number INTEGER PRIMARY KEY, step INTEGER NOT NULL,"
    " point BLOB NOT NULL, value REAL, violation REAL, error TEXT, more TEXT,"
    " checksum INTEGER NOT NULL)"
)
STEPS_TABLE = (
    "CREATE TABLE steps (step INTEGER PRIMARY KEY, action TEXT NOT NULL, points BLOB,"
    " checksum INTEGER NOT NULL)"
)
#: In place of an evaluation's step: it was saved, but the run had not yet taken it in.
UNHEARD = -1
#: In place of an evaluation's step: version 1 kept none, since every batch was taken in whole.
WITH_ITS_BATCH = -2

#: A journal's settings by name, as JSON holds them.
Header: TypeAlias = dict[str, Any]
Record: TypeAlias = tuple[int | float | str | bytes | None, ...]

_pack_numbers = Struct("<qqdd").pack


@dataclass(slots=True)
class Step:
    """One thing that a run did to its search, other than give it outcomes.

    propose: it asked for `count` points, and got those with these `numbers`.
    enter:   the caller brought points, which got these `numbers`.
    cancel:  the points with these `numbers` will not be evaluated.
    resize:  from here on the search is told of this `batch` and `budget`.

    `rows` are kept for points that a caller holds, since those must outlive the search.
    """

    kind: Literal["propose", "enter", "cancel", "resize"]
    numbers: list[int] = field(default_factory=list)
    count: int = 0
    batch: int = 0
    budget: int | None = None
    rows: Rows | None = None


def step_record(index: int, step: Step, space: SearchSpace) -> Record:
    fields = ("kind", "numbers", "count", "batch", "budget")
    action = json.dumps({name: value for name in fields if (value := getattr(step, name))})
    points = None if step.rows is None else packed(space, step.rows).tobytes()
    return index, action, points, step_checksum(index, action, points)


def step_checksum(index: int, action: str, points: bytes | None) -> int:
    return crc32(f"{index}{action}".encode() + (points or b""))


def evaluation_records(
    numbers: Sequence[int], steps: Sequence[int], points: np.ndarray, outcomes: Outcomes
) -> list[Record]:
    """`points` are packed."""
    records: list[Record] = []
    for i, value in enumerate(outcomes.values):
        more: dict[str, object] = {}
        if isinstance(value, tuple):
            more["values"] = value[1:]
            value = value[0]
        if i in outcomes.outputs:
            more["outputs"] = outcomes.outputs[i]
        record = (
            int(numbers[i]),
            steps[i],
            points[i].tobytes(),
            float(value),
            float(outcomes.violations[i]),
            outcomes.errors.get(i),
            json.dumps(more) if more else None,
        )
        records.append((*record, evaluation_checksum(*record)))
    return records


def evaluation_checksum(
    number: int,
    step: int,
    point: bytes,
    value: float | None,
    violation: float | None,
    error: str | None,
    more: str | None,
) -> int:
    # SQLite turns NaN into null, and drops the sign of a zero.
    value = nan if value is None or value != value else value + 0.0
    violation = nan if violation is None or violation != violation else violation + 0.0
    texts = f"{error or ''}{more or ''}".encode()
    return crc32(_pack_numbers(number, step, value, violation) + point + texts)


def setting_records(header: Header) -> list[Record]:
    texts = {name: json.dumps(value) for name, value in header.items()}
    return [*texts.items(), ("checksum", str(settings_checksum(texts)))]


def settings_checksum(texts: Mapping[str, str]) -> int:
    return crc32("".join(name + texts[name] for name in sorted(texts)).encode())


def packed(space: SearchSpace, rows: Rows) -> np.ndarray:
    if space.kind == "bits":
        return np.packbits(rows.astype(bool), axis=1)
    return rows.astype(np.dtype(space.dtype).newbyteorder("<"))


def unpacked(space: SearchSpace, points: bytes) -> Rows:
    layout = packed(space, np.zeros((1, space.n)))
    if len(points) % layout.nbytes:
        raise sqlite3.DatabaseError("a point has the wrong size")
    rows = np.frombuffer(points, layout.dtype).reshape(-1, layout.size)
    if space.kind == "bits":
        rows = np.unpackbits(rows, axis=1, count=space.n)
    return rows.astype(space.dtype)
