"""Read a journal of any version, and refuse one that is damaged."""

from __future__ import annotations

import json
import re
import sqlite3
import struct
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Protocol
from urllib.parse import quote

import numpy as np

from eda.checkpoint import layout
from eda.checkpoint.layout import Header, Step
from eda.core.aims import Aims, read_aims
from eda.evaluation.outcomes import Json, Outcomes
from problems.spaces.base import SearchSpace
from problems.spaces.reading import from_description
from problems.spaces.types import Rows

_REQUIRED = ("space", "sense", "problem", "constraints", "seed", "batch", "restart")
_SMALLEST_PAGE = 512
_USES_A_LOG = re.compile(rb"(?s)SQLite format 3\x00..\x02\x02")


class HeldJournal(Protocol):
    def commit(self) -> None: ...
    def close(self) -> None: ...


#: The journals that this process is writing, by their resolved paths.
held_here: weakref.WeakValueDictionary[Path, HeldJournal] = weakref.WeakValueDictionary()


@dataclass
class Stored:
    """A journal's contents, in the order asked. `numbers` has gaps where results never came."""

    version: int
    settings: Header
    space: SearchSpace
    numbers: np.ndarray
    #: For each evaluation, how many steps the run had taken when it heard of it.
    heard_at: np.ndarray
    rows: Rows
    #: In the objectives' own senses, with a column for each if there are several.
    values: np.ndarray
    violations: np.ndarray
    errors: Sequence[str | None]
    #: By position in `numbers`.
    outputs: dict[int, dict[str, Json]] = field(default_factory=dict)
    #: By their index. One that is left out asked for a whole batch, with nothing outstanding.
    steps: dict[int, Step] = field(default_factory=dict)
    #: Whether the file has the points in another space, so that its search cannot be replayed.
    is_carried: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def aims(self) -> Aims | None:
        """Those of the latest run, if it had limits or values to match."""
        if not (given := self.settings.get("aims")):
            return None
        senses = dict(self.settings["objectives"])
        match = {name: given["match"][name] for name in senses if name in given["match"]}
        return read_aims(
            {k: v for k, v in senses.items() if k not in match}, given["require"], match
        )

    def outcomes(self, places: Sequence[int]) -> Outcomes:
        values = self.values.take(places, axis=0).tolist()
        return Outcomes(
            list(map(tuple, values)) if self.values.ndim > 1 else values,
            self.violations.take(places).tolist(),
            {i: text for i, place in enumerate(places) if (text := self.errors[place])},
            {i: self.outputs[place] for i, place in enumerate(places) if place in self.outputs},
        )

    def outstanding(self) -> Rows:
        """The points that a caller was given, and has neither told nor cancelled."""
        held: dict[int, np.ndarray] = {}
        for step in self.steps.values():
            if step.rows is not None:
                held.update(zip(step.numbers, step.rows, strict=True))
        ended = {n for step in self.steps.values() if step.kind == "cancel" for n in step.numbers}
        ended.update(self.numbers.tolist())
        rows = [row for number, row in held.items() if number not in ended]
        return np.array(rows) if rows else self.rows[:0]


def load(path: str | PathLike[str]) -> Stored:
    """Read a journal, leaving its contents as they are. A run may be writing to it meanwhile."""
    warnings = missing_log(Path(path))
    with reading(Path(path)) as connection:
        header = read_header(connection, path)
        if header is None:
            raise ValueError(" ".join(warnings) or f"{path} is empty, so it is not a journal.")
        stored = read_contents(connection, header, from_description(header["space"]))
    return replace(stored, warnings=warnings)


def missing_log(path: Path) -> list[str]:
    """A warning if the file was in use by a run, and the log that it wrote to is not beside it."""
    # A writer that is tidying up removes the log a moment before it says so in the file.
    for pause in (0, 0.05, 0.5):
        time.sleep(pause)
        if not path.is_file() or _log_of(path).exists():
            return []
        with path.open("rb") as file:
            if not _USES_A_LOG.match(file.read(20)):
                return []
    return [
        f"{path} is from a run that was killed or is still going, whose last moments are in a "
        f"-wal file. If this is a copy or was renamed, put that file beside it as {path.name}-wal."
    ]


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that sees the journal as it is at one moment."""
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file.")
    if writing := held_here.get(path.resolve()):
        with suppress(OSError):  # the run hears of it at its own next write
            writing.commit()
    has_log = _log_of(path).exists()
    # SQLite would fill the last page up with zeros, and take one byte for an empty database.
    if path.stat().st_size % _SMALLEST_PAGE and not has_log:
        raise ValueError(
            f"{path} is not a journal, or is damaged: it ends in the middle of a page."
        )
    # Not mode=ro: after a crash SQLite may have to roll back before it can read.
    address = f"{file_address(path.resolve().as_posix())}?mode=rw"
    with explained(path, "read"), closing(sqlite3.connect(address, uri=True)) as connection:
        connection.execute("BEGIN")
        yield connection
        if has_log:
            _fold_log_in(connection)


def _fold_log_in(connection: sqlite3.Connection) -> None:
    """The last to leave a killed run's journal removes its log, which would then seem to be lost.

    So it marks the file as a plain one. That fails, harmlessly, while anyone else is connected.
    """
    with suppress(sqlite3.Error):
        connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")


def _log_of(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def file_address(path: str) -> str:
    """SQLite's address for an absolute path with forward slashes.

    It takes no host, so a Windows network path goes whole into the path: file:////server/share.
    """
    rooted = path if path.startswith("/") else f"/{path}"
    return "file://" + quote(rooted, safe="/:", errors="surrogateescape")


@contextmanager
def explained(path: Path, action: str) -> Iterator[None]:
    """Turn SQLite's errors into ones that name the journal and the cause."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        # A plain error, from statements that are fixed, means that the tables are not ours.
        if not isinstance(error, sqlite3.OperationalError) or name in ("", "SQLITE_ERROR"):
            raise ValueError(f"{path} is not a journal, or is damaged: {error}.") from None
        if name.startswith("SQLITE_BUSY"):
            raise OSError(f"the journal {path} is in use by another process.") from None
        hint = ""
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            hint = " If the disk is full, make room: the same call resumes from what was saved."
        raise OSError(f"cannot {action} the journal {path}: {error}.{hint}") from None


def read_header(connection: sqlite3.Connection, path: str | PathLike[str]) -> Header | None:
    """None for a database with nothing in it yet."""
    with _well_formed():
        if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            return None
    if connection.execute("PRAGMA application_id").fetchone()[0] != layout.APPLICATION_ID:
        raise ValueError(f"{path} is a database, but not a depnet journal.")
    if (version := _version(connection)) > layout.VERSION:
        raise ValueError(f"{path} is a journal of version {version}; upgrade depnet to open it.")
    with _well_formed():
        texts = dict(connection.execute("SELECT name, value FROM settings"))
        checksum = texts.pop("checksum", None)
        if (checksum or version != 1) and checksum != str(layout.settings_checksum(texts)):
            raise sqlite3.DatabaseError("its settings do not match their checksum")
        header = {name: json.loads(text) for name, text in texts.items()}
    for name in _REQUIRED:
        if name not in header:
            raise ValueError(f"the journal {path} is damaged: it has no setting {name!r}.")
    start = {"batch": header["batch"], "budget": None}
    return {"objectives": [], "budget": None, "start": start} | header


def read_contents(connection: sqlite3.Connection, header: Header, space: SearchSpace) -> Stored:
    version = _version(connection)
    with _well_formed():
        if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])
        records = _evaluations(connection, version)
        numbers, heard_at, points, values, violations, errors, more = (
            zip(*records, strict=True) if records else [()] * 7
        )
        rows = layout.unpacked(space, b"".join(points))
        if len(rows) != len(points) or len(set(map(len, points))) > 1:
            raise sqlite3.DatabaseError("a point has the wrong size")
        extras = {i: json.loads(text) for i, text in enumerate(more) if text}
        table = np.array(values, dtype=float)  # null becomes NaN
        if (count := len(header["objectives"])) > 1:
            others = np.reshape([extra["values"] for extra in extras.values()], (-1, count - 1))
            table = np.column_stack([table, others])
        return Stored(
            version,
            header,
            space,
            np.array(numbers, dtype=np.int64),
            np.array(heard_at, dtype=np.int64),
            rows,
            table,
            np.array(violations, dtype=float),
            errors,
            {i: extra["outputs"] for i, extra in extras.items() if "outputs" in extra},
            _steps(connection, space) if version > 1 else {},
        )


def _evaluations(connection: sqlite3.Connection, version: int) -> list[layout.Record]:
    if version == 1:
        columns = f"number, {layout.WITH_ITS_BATCH}, point, value, violation, error, NULL"
        return connection.execute(f"SELECT {columns} FROM evaluations ORDER BY number").fetchall()
    columns = "number, step, point, value, violation, error, more, checksum"
    records = []
    for *record, checksum in connection.execute(f"SELECT {columns} FROM evaluations ORDER BY 1"):
        if layout.evaluation_checksum(*record) != checksum:
            raise sqlite3.DatabaseError(f"evaluation {record[0]} does not match its checksum")
        records.append(tuple(record))
    return records


def _steps(connection: sqlite3.Connection, space: SearchSpace) -> dict[int, Step]:
    steps, query = {}, "SELECT step, action, points, checksum FROM steps ORDER BY step"
    for index, action, points, checksum in connection.execute(query):
        if layout.step_checksum(index, action, points) != checksum:
            raise sqlite3.DatabaseError(f"step {index} does not match its checksum")
        rows = None if points is None else layout.unpacked(space, points)
        steps[index] = Step(**json.loads(action), rows=rows)
    return steps


@contextmanager
def _well_formed() -> Iterator[None]:
    """Damage can leave a cell with any type, and text that is no JSON."""
    try:
        yield
    except (TypeError, ValueError, KeyError, struct.error):
        raise sqlite3.DatabaseError("a record cannot be read") from None


def _version(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]
