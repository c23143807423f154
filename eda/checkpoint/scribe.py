"""The program that holds a journal's only writing connection. `writer` starts it and talks to it.

It imports from the standard library alone, so that any Python runs it and it starts at once.
"""

from __future__ import annotations

import marshal
import os
import signal
import sqlite3
import sys
import time
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Thread

#: An SQL statement, and the parameters of each time that it is run; with none it is run once.
Change = tuple[str, Sequence[tuple]]
_LOCK_WAIT = 2.0
#: The log is folded into the file after this long with nothing to write, and at least this often.
_LULL_SECONDS, _FOLD_SECONDS = 0.05, 0.5
_LOGS = ("-wal", "-shm")
#: Where SQLite's header says whether a file uses a log, and what it says for one that does not.
_MODE_OFFSET, _PLAIN_MODE = 18, b"\1\1"


def send(pipe: int, message: tuple) -> None:
    # A line each, with a line end before it too: one cut short by Ctrl-C cannot spoil the next.
    left = b"\n" + b2a_base64(marshal.dumps(message))
    while left:
        left = left[os.write(pipe, left) :]


def messages(pipe: int) -> Iterator[list[tuple]]:
    """The whole messages that have arrived, each time that some do, until the pipe is closed."""
    unread = bytearray()
    while chunk := os.read(pipe, 1 << 16):
        unread += chunk
        if b"\n" in chunk:
            *lines, unread = unread.split(b"\n")
            arrived = []
            for line in filter(None, lines):
                with suppress(EOFError, ValueError, TypeError):
                    arrived.append(marshal.loads(a2b_base64(line)))
            yield arrived


class _Database:
    """The journal, kept at its path whatever happens to the file there."""

    def __init__(self, path: str) -> None:
        # A killed writer may have left a log.
        self._path, self._unfolded_since = path, time.monotonic()
        self._open()

    def write(self, changes: list[Change]) -> None:
        with self._connection as connection:
            connection.execute("BEGIN")
            for statement, records in changes:
                if records:
                    connection.executemany(statement, records)
                else:
                    connection.execute(statement)
        self._unfolded_since = self._unfolded_since or time.monotonic()

    def fold(self, *, after: float) -> None:
        """So that the file alone is whole, if it is copied or renamed, or the machine goes down."""
        if self._unfolded_since and time.monotonic() - self._unfolded_since >= after:
            _, logged, folded = self._connection.execute("PRAGMA wal_checkpoint").fetchone()
            self._unfolded_since = 0.0 if folded == logged else time.monotonic()
            self._as_left = self._state()

    def keep_in_place(self) -> None:
        """Write it again if it or its log was deleted, moved or written over.

        The connection still reads it, or in the last case whatever it has in memory.
        """
        if (found := self._identities()) == self._held and self._state() == self._as_left:
            return
        stem, suffix = os.path.splitext(self._path)
        rescued = f"{stem}.rescued-{os.urandom(3).hex()}{suffix}"
        os.makedirs(os.path.dirname(rescued), exist_ok=True)
        with closing(sqlite3.connect(rescued)) as copy:
            self._connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            if copy.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                raise OSError("something else has written over it")
        self.close()
        if found[0] not in (None, self._held[0]):
            raise OSError(f"another file has taken its place, so it is saved as {rescued}")
        for log in _LOGS:
            with suppress(FileNotFoundError):
                os.unlink(self._path + log)
        os.replace(rescued, self._path)
        self._open()

    def close(self) -> None:
        """Back to one plain file. If a reader or a full disk prevents it, the log stays valid."""
        if self._file.closed:
            return
        found = self._identities()
        with suppress(sqlite3.Error):
            self._connection.execute("PRAGMA busy_timeout = 0")
            self.fold(after=0)
            if found == self._held:
                self._connection.execute("PRAGMA journal_mode = DELETE")
        self._connection.close()
        with self._file:
            # SQLite does not tidy a file that has been renamed.
            if found[0] != self._held[0] and not self._unfolded_since:
                self._file.seek(_MODE_OFFSET)
                self._file.write(_PLAIN_MODE)

    def _open(self) -> None:
        self._connection = _take(self._path)
        self._file = open(self._path, "r+b")  # noqa: SIM115
        self._held, self._as_left = self._identities(), self._state()

    def _state(self) -> tuple[int, int]:
        """Only `fold` changes it."""
        return (facts := os.fstat(self._file.fileno())).st_size, facts.st_mtime_ns

    def _identities(self) -> list[tuple[int, int] | None]:
        return [_identity(self._path + end) for end in ("", *_LOGS)]


def _identity(path: str) -> tuple[int, int] | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return (facts := os.stat(path)).st_dev, facts.st_ino
    return None


def _take(path: str) -> sqlite3.Connection:
    deadline = time.monotonic() + _LOCK_WAIT
    while True:
        connection = sqlite3.connect(path, timeout=0)
        try:
            # With a write-ahead log a commit survives kill -9 without waiting for the disk, and a
            # connection holds a shared lock while it is open. So whoever can lock the file for a
            # moment is its only user, and keeps later writers out by staying connected.
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA user_version;"
                "PRAGMA locking_mode = EXCLUSIVE; BEGIN IMMEDIATE; COMMIT;"
                "PRAGMA locking_mode = NORMAL; PRAGMA user_version; PRAGMA busy_timeout = 5000;"
                "PRAGMA wal_autocheckpoint = 0;"
            )
            return connection
        except sqlite3.Error as error:
            # Waiting while connected would keep the last writer from tidying up.
            connection.close()
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _requests(pipe: int) -> Iterator[list[tuple]]:
    """All that have arrived, or none after a lull. An empty request is the last."""
    queue: SimpleQueue[list[tuple]] = SimpleQueue()

    def listen() -> None:
        for arrived in messages(pipe):
            queue.put(arrived)
            if () in arrived:
                break
        os.close(pipe)
        queue.put([()])

    Thread(target=listen, daemon=True).start()
    arrived: list[tuple] = []
    while () not in arrived:
        arrived = []
        with suppress(Empty):
            arrived = queue.get(timeout=_LULL_SECONDS)
            for _ in range(queue.qsize()):
                arrived += queue.get()
        yield arrived


def serve(path: str, asked: int, answers: int) -> None:
    """Commit whatever has arrived, in one go. Nothing is written after a failure: no gaps."""
    database, failure = None, ("", "")
    for arrived in _requests(asked):
        requests = [request for request in arrived if request]
        try:
            if not failure[0]:
                database = database or _Database(path)
                if changes := [change for _, changes in requests for change in changes]:
                    database.write(changes)
                database.keep_in_place()
                database.fold(after=_FOLD_SECONDS if arrived else 0)
        except (sqlite3.Error, OSError) as error:
            failure = getattr(error, "sqlite_errorname", "SQLITE_CANTOPEN"), str(error)
        if ticket := max((ticket for ticket, _ in requests), default=0):
            with suppress(OSError):
                send(answers, (ticket, failure))
    if database:
        database.close()
    os.close(answers)


if __name__ == "__main__":
    # It ends when the run does, which may still have something to save after these signals.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    serve(sys.argv[1], 0, 1)
