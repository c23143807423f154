"""The checkpoint: an SQLite file with a run's settings, then each evaluation as it arrives."""

from __future__ import annotations

import json
import sqlite3
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from math import nan
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np

from eda.checkpoint.writer import Change, Writer
from eda.evaluation.objective import Outcomes
from problems.spaces.arrays import Bits, Categories, Reals, SearchSpace
from problems.spaces.named import Space

VERSION = 1
APPLICATION_ID = int.from_bytes(b"dnjl")
#: A run waits for the writer if it has not for this many seconds, so after any slow evaluation.
WAIT_INTERVAL = 0.01
_TABLES = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE evaluations (number INTEGER PRIMARY KEY, point BLOB NOT NULL,"
    " value REAL, violation REAL, error TEXT)",
)
#: Settings that give the stored values their meaning, and so may never change.
_IDENTITY = {
    "space": "another space",
    "sense": "the opposite sense",
    "problem": "another problem",
    "constraints": "another number of constraints",
}
_open_here: weakref.WeakValueDictionary[Path, Journal] = weakref.WeakValueDictionary()


@dataclass
class Stored:
    """A journal's contents, in the order asked. `numbers` has gaps where results never came."""

    settings: dict[str, Any]
    space: SearchSpace
    numbers: np.ndarray
    rows: np.ndarray
    values: np.ndarray
    violations: np.ndarray
    errors: Sequence[str | None]

    def outcomes(self, start: int, stop: int) -> Outcomes:
        return Outcomes(
            self.values[start:stop].tolist(),
            self.violations[start:stop].tolist(),
            {i: text for i, text in enumerate(self.errors[start:stop]) if text},
        )


def load(path: str | PathLike[str]) -> Stored:
    """Read a journal without changing it. A run may be writing to it meanwhile."""
    with _reading(Path(path)) as connection:
        settings = _settings(connection, path)
        if settings is None:
            raise ValueError(f"{path} is empty, so it is not a journal.")
        return _contents(connection, settings, _space_from(settings["space"]))


def copy_journal(path: str | PathLike[str], destination: str | PathLike[str]) -> None:
    """Copy a checkpoint as one whole file, even while a run is writing to it.

    path:        the checkpoint.
    destination: the copy's name. An earlier copy there is replaced once the new one is whole.

    >>> import eda, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path, copy = f"{folder}/run.db", f"{folder}/copy.db"
    ...     keep = lambda so_far: copy_journal(path, copy)
    ...     _ = eda.maximize(sum, eda.Bits(30), budget=5, checkpoint=path, callback=keep)
    ...     len(eda.read_journal(copy))
    5
    """
    path, destination = Path(path), Path(destination)
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"cannot write {destination}: there is no such folder.")
    if destination.exists():
        with _reading(destination) as earlier:
            _settings(earlier, destination)
        if destination.samefile(path) or Path(f"{destination}-wal").exists():
            raise ValueError(
                f"{destination} is a journal in use; choose another name for the copy."
            )
    with _reading(path) as source, TemporaryDirectory(dir=destination.parent) as folder:
        _settings(source, path)
        draft = Path(folder, "copy")
        with _explained(destination, "write"), closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        draft.replace(destination)


class Journal:
    """A journal held for writing: other processes can read it, but not take it.

    `settings` are stored if the journal is new, and otherwise checked against `_IDENTITY`.
    """

    def __init__(self, path: str | PathLike[str], space: SearchSpace, settings: dict) -> None:
        self.path, self._space = Path(path), space
        settings = {"space": space.describe(), **settings}
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: there is no folder {self.path.parent}.")
        if self.path.exists():
            # Taking the file writes to it, so a wrong one is refused first.
            with _reading(self.path) as connection:
                self._check(_settings(connection, path), settings)
        # Running a notebook's cell again must work while its last run is still referred to.
        if earlier := _open_here.get(self.path.resolve()):
            earlier.close()
        self._waited_at = 0.0
        with _explained(self.path, "write"):
            self._writer = Writer(self.path)
        self._release = weakref.finalize(self, self._writer.close)
        try:
            self.stored = self._contents(settings)
        except BaseException:
            self._release()
            raise
        _open_here[self.path.resolve()] = self

    def add(self, numbers: Sequence[int], rows: np.ndarray, outcomes: Outcomes) -> None:
        points, errors = _packed(self._space, rows), outcomes.errors
        values, violations = outcomes.values, outcomes.violations
        records = [
            (
                int(number),
                points[i].tobytes(),
                float(values[i]),
                float(violations[i]),
                errors.get(i),
            )
            for i, number in enumerate(numbers)
        ]
        if records:
            change = "INSERT OR REPLACE INTO evaluations VALUES (?, ?, ?, ?, ?)", records
            self._write([change], wait=perf_counter() - self._waited_at >= WAIT_INTERVAL)

    def commit(self) -> None:
        """Wait until readers can see all that was added."""
        if self._writer.is_open:
            self._write([])

    def change(self, settings: Mapping[str, Any]) -> None:
        self._write([("INSERT OR REPLACE INTO settings VALUES (?, ?)", _as_json(settings))])

    def close(self) -> None:
        try:
            self.commit()
        finally:
            self._release()

    def _write(self, changes: Sequence[Change], *, wait: bool = True) -> None:
        if not self._writer.is_open:
            raise RuntimeError(f"{self.path} was closed, or taken over by a later run.")
        if not wait:
            self._writer.send(changes, wait=False)
            return
        with _explained(self.path, "write"):
            self._writer.send(changes, wait=True)
        self._waited_at = perf_counter()

    def _contents(self, settings: dict) -> Stored:
        with _reading(self.path) as connection:
            found = _settings(connection, self.path)
            self._check(found, settings)
            if found is None:
                marks = f"application_id = {APPLICATION_ID}", f"user_version = {VERSION}"
                layout = [*(f"PRAGMA {mark}" for mark in marks), *_TABLES]
                first = "INSERT INTO settings VALUES (?, ?)", _as_json(settings)
                self._write([*((statement, []) for statement in layout), first])
            return _contents(connection, found or settings, self._space)

    def _check(self, found: dict | None, settings: dict) -> None:
        for name, difference in _IDENTITY.items():
            if found is not None and found[name] != settings[name]:
                was = _space_from(found[name]) if name == "space" else found[name]
                raise ValueError(
                    f"{self.path} is the journal of a run with {difference} ({was}); "
                    "choose another checkpoint file."
                )


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise FileNotFoundError(f"{path} is not a file.")
    if path.stat().st_size == 1:  # SQLite takes a file of one byte for an empty database
        raise ValueError(f"{path} is not a journal.")
    if writing := _open_here.get(path.resolve()):
        with suppress(OSError):  # the run hears of it at its own next write
            writing.commit()
    # Not mode=ro: after a crash SQLite may have to roll back before it can read.
    address = f"{path.resolve().as_uri()}?mode=rw"
    with _explained(path, "read"), closing(sqlite3.connect(address, uri=True)) as connection:
        yield connection


@contextmanager
def _explained(path: Path, action: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise OSError(f"the journal {path} is in use by another process.") from None
        hint = ""
        if error.sqlite_errorname.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            hint = " If the disk is full, make room: the same call resumes from what was saved."
        raise OSError(f"cannot {action} the journal {path}: {error}.{hint}") from None
    except sqlite3.DatabaseError as error:
        raise ValueError(f"{path} is not a journal, or is damaged: {error}.") from None


def _settings(connection: sqlite3.Connection, path: str | PathLike[str]) -> dict[str, Any] | None:
    """None for a database with nothing in it yet."""
    if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
        return None
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise ValueError(f"{path} is a database, but not a depnet journal.")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
        raise ValueError(f"{path} is a journal of version {version}; upgrade depnet to open it.")
    stored = connection.execute("SELECT name, value FROM settings")
    settings = {name: json.loads(value) for name, value in stored}
    for name in sorted({*_IDENTITY, "seed", "batch", "restart"} - settings.keys()):
        raise ValueError(f"the journal {path} is damaged: it has no setting {name!r}.")
    return settings


def _contents(connection: sqlite3.Connection, settings: dict, space: SearchSpace) -> Stored:
    query = "SELECT number, point, value, violation, error FROM evaluations ORDER BY number"
    numbers, points, values, violations, errors = (
        zip(*records, strict=True)
        if (records := connection.execute(query).fetchall())
        else [()] * 5
    )
    return Stored(
        settings,
        space,
        np.array(numbers, dtype=np.int64),
        _unpacked(space, points),
        np.array([nan if value is None else value for value in values], dtype=float),
        np.array([nan if value is None else value for value in violations], dtype=float),
        errors,
    )


def _as_json(settings: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(name, json.dumps(value)) for name, value in settings.items()]


def _packed(space: SearchSpace, rows: np.ndarray) -> np.ndarray:
    if space.kind == "bits":
        return np.packbits(rows.astype(bool), axis=1)
    return rows.astype("<i2" if space.kind == "categories" else "<f8")


def _unpacked(space: SearchSpace, points: Sequence[bytes]) -> np.ndarray:
    layout = _packed(space, np.zeros((1, space.n)))
    if any(not isinstance(point, bytes) or len(point) != layout.nbytes for point in points):
        raise sqlite3.DatabaseError("a point has the wrong size")
    rows = np.frombuffer(b"".join(points), layout.dtype).reshape(-1, layout.size)
    if space.kind == "bits":
        return np.unpackbits(rows, axis=1, count=space.n).astype(np.int16)
    return rows.copy()


def _space_from(description: dict[str, Any]) -> SearchSpace:
    match description:
        case {"type": "bits", "n": n}:
            return Bits(n)
        case {"type": "categories", "sizes": sizes}:
            return Categories(sizes)
        case {"type": "reals", "low": low, "high": high}:
            return Reals(len(low), low, high)
        case {"type": "named", "names": names, "variables": variables}:
            return Space.from_description({name: variables[name] for name in names})
    raise ValueError("the journal is damaged: its space cannot be read.")
