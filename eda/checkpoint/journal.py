"""Write the checkpoint: an SQLite file with a run's settings, its steps and its evaluations."""

from __future__ import annotations

import sqlite3
import weakref
from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from time import perf_counter

from depnet.io.keeping import name_for_earlier
from eda.checkpoint import layout
from eda.checkpoint.fingerprints import object_fingerprints
from eda.checkpoint.layout import Header, Record, Step
from eda.checkpoint.matching import contents_for, doubts
from eda.checkpoint.reading import Stored, explained, held_here, missing_log, read_header, reading
from eda.checkpoint.scribe import Change
from eda.checkpoint.writer import Writer
from eda.evaluation.outcomes import Outcomes
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows

#: A run waits for the writer, and hears of its errors, if it has not for this many seconds.
WAIT_INTERVAL = 0.1
_ADD_EVALUATIONS = "INSERT OR REPLACE INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
_ADD_NEW_EVALUATIONS = _ADD_EVALUATIONS.replace("REPLACE", "IGNORE")
_RESULTS = "SELECT number, point, value FROM evaluations"
_ADD_STEPS = "INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?)"


class Journal:
    """A journal held for writing: other processes can read it, but not take it.

    `header` is stored if the journal is new, and otherwise must be that of the same run, in the
    same space or a wider one. Any thread may write.
    """

    def __init__(self, path: str | PathLike[str], space: SearchSpace, header: Header) -> None:
        # An objective may change the current folder.
        self.path, self._space = Path(path).absolute(), space
        self._header = header = {
            "space": space.describe(),
            "objects": object_fingerprints(space),
            **header,
        }
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"cannot write {path}: there is no folder {self.path.parent}.")
        #: What the user should hear about the file.
        self.warnings = missing_log(self.path)
        if self.path.exists():
            # Taking the file writes to it, so a wrong one is refused first.
            self._read(header)
        # Running a notebook's cell again must work while its last run is still referred to.
        if earlier := held_here.get(self.path.resolve()):
            earlier.close()
        self._waited_at, self._turn = 0.0, RLock()
        #: What goes with the next write.
        self._unsent: list[Change] = []
        #: Whether evaluations were added since it was opened.
        self._is_outdated = self.has_grown = False
        with explained(self.path, "write"):
            self._writer = Writer(self.path)
        self._release = weakref.finalize(self, self._writer.close)
        try:
            self.stored = self._read(header) or self._create(header)
        except BaseException:
            self._release()
            raise
        self._is_outdated = self.stored.version < layout.VERSION or self.stored.is_carried
        self.warnings += doubts(self.stored, header)
        self.stored.settings["objects"] = header["objects"]
        held_here[self.path.resolve()] = self

    def note(self, index: int, step: Step) -> None:
        """Keep a step. It is written with the next evaluation or commit."""
        self.require_open()
        with self._turn:
            self._unsent.append((_ADD_STEPS, [layout.step_record(index, step, self._space)]))

    def add(self, numbers: Sequence[int], rows: Rows, outcomes: Outcomes, step: int) -> None:
        """Keep evaluations that the run heard of after that many steps, or has yet to hear of."""
        points = layout.packed(self._space, rows)
        if records := layout.evaluation_records(numbers, [step] * len(rows), points, outcomes):
            statement = _ADD_NEW_EVALUATIONS if step == layout.UNHEARD else _ADD_EVALUATIONS
            wait = perf_counter() - self._waited_at >= WAIT_INTERVAL
            self._write([(statement, records)], wait=wait)
            self.has_grown = True

    def change(self, changed: Header, *, forget_steps: bool = False) -> None:
        """Store other settings, with the next evaluation or commit."""
        self.stored.settings |= changed
        with self._turn:
            self._unsent += [("DELETE FROM steps", [])] * forget_steps
            self._unsent += _header_changes(self.stored.settings)

    def set_aside(self) -> Path:
        """Move what it holds to a journal beside it, whose path is returned, and begin anew."""
        copy_journal(self.path, earlier := name_for_earlier(self.path))
        self._is_outdated, self._unsent = False, []
        self.stored = self._create(self._header)
        return earlier

    def commit(self) -> None:
        """Wait until readers can see all that was added."""
        if self._writer.is_open:
            self._write([])

    def close(self) -> None:
        try:
            self.commit()
        finally:
            self._release()

    def require_open(self) -> None:
        if not self._writer.is_open:
            raise RuntimeError(f"{self.path} was closed, or taken over by a later run.")

    def _write(self, changes: list[Change], *, wait: bool = True) -> None:
        self.require_open()
        with self._turn:
            changes = self._unsent + changes
            if changes and self._is_outdated:
                changes = self._rewritten() + changes
            # Ctrl-C may have a change sent twice, which does no harm, but never not at all.
            with explained(self.path, "write"):
                self._writer.send(changes, wait=wait)
            self._unsent, self._is_outdated = [], self._is_outdated and not changes
            if wait:
                self._waited_at = perf_counter()

    def _read(self, header: Header) -> Stored | None:
        with reading(self.path) as connection:
            if (found := read_header(connection, self.path)) is None:
                return None
            return contents_for(connection, self.path, found, header, self._space)

    def _create(self, header: Header) -> Stored:
        marks: list[Change] = [
            (f"PRAGMA application_id = {layout.APPLICATION_ID}", []),
            (layout.SETTINGS_TABLE, []),
        ]
        self._write([*marks, *_empty_tables(), *_header_changes(header)])
        stored = self._read(header)
        assert stored
        return stored

    def _rewritten(self) -> list[Change]:
        """The changes that store what was read in today's version and space, all or none."""
        stored = self.stored
        records: list[Record] = layout.evaluation_records(
            stored.numbers.tolist(),
            stored.heard_at.tolist(),
            layout.packed(self._space, stored.rows),
            stored.outcomes(range(len(stored.numbers))),
        )
        evaluations = [(_ADD_EVALUATIONS, records)] if records else []
        return [*_empty_tables(), *evaluations, *_header_changes(stored.settings)]


def copy_journal(path: str | PathLike[str], destination: str | PathLike[str]) -> None:
    """Copy a checkpoint as one whole file, even while a run is writing to it.

    path:        the checkpoint.
    destination: the copy's name. An earlier copy there is replaced once the new one is whole.
                 A journal with other evaluations is kept as NAME.old1.db.

    Returns nothing.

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
    replaced: set[Record] = set()
    if destination.exists():
        with reading(destination) as earlier:
            if read_header(earlier, destination):
                replaced = set(earlier.execute(_RESULTS))
        if destination.samefile(path) or Path(f"{destination}-wal").exists():
            raise ValueError(
                f"{destination} is a journal in use; choose another name for the copy."
            )
    with reading(path) as source, TemporaryDirectory(dir=destination.parent) as folder:
        read_header(source, path)
        draft = Path(folder, "copy")
        with explained(destination, "write"), closing(sqlite3.connect(draft)) as copy:
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        if replaced and replaced.difference(source.execute(_RESULTS)):
            destination.replace(name_for_earlier(destination))
        draft.replace(destination)


def _empty_tables() -> list[Change]:
    statements = (
        f"PRAGMA user_version = {layout.VERSION}",
        "DROP TABLE IF EXISTS evaluations",
        "DROP TABLE IF EXISTS steps",
        layout.EVALUATIONS_TABLE,
        layout.STEPS_TABLE,
    )
    return [(statement, []) for statement in statements]


def _header_changes(header: Header) -> list[Change]:
    records = layout.setting_records(header)
    return [("DELETE FROM settings", []), ("INSERT INTO settings VALUES (?, ?)", records)]
