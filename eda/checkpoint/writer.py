"""A small process that holds a journal's only writing connection, and the run's handle on it.

POSIX drops all of a process's locks on a file when that process closes any descriptor of it. A
callback that merely copied the journal would thus unlock it, and the next reader would delete the
log from under the run. Locks held by another process cannot be dropped that way. That process also
outlives a killed run for long enough to save what it was sent and leave one plain file.

This file is also the process's program, so it imports from the standard library alone.
"""

from __future__ import annotations

import marshal
import os
import signal
import sqlite3
import sys
import time
import weakref
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from threading import RLock

#: An SQL statement, and the parameters of each time that it is run; with none it is run once.
Change = tuple[str, Sequence[tuple]]
_LOCK_WAIT = 2.0
_writers: weakref.WeakSet[Writer] = weakref.WeakSet()


class Writer:
    """Takes the database at `path` for writing. Errors are raised as SQLite's own."""

    def __init__(self, path: os.PathLike[str]) -> None:
        import subprocess

        self._process = subprocess.Popen(
            [sys.executable, "-P", "-S", __file__, os.path.abspath(path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._ticket, self._turn = 0, RLock()
        self.is_open = True
        _writers.add(self)
        try:
            self.send([], wait=True)
        except BaseException:
            self.close()
            raise

    def send(self, changes: Sequence[Change], *, wait: bool) -> None:
        """Make the changes together. Once this returns, killing the run cannot lose them.

        With `wait` they are also in the file, and any error since the last wait is raised.
        """
        with self._turn:
            self._ticket += wait
            with suppress(BrokenPipeError):
                _send(self._requests.fileno(), (self._ticket if wait else 0, changes))
            if wait:
                self._await(self._ticket)

    def close(self) -> None:
        if self.is_open:
            # Said outright, since a process forked by a C library may hold the pipe open.
            with suppress(OSError):
                _send(self._requests.fileno(), ())
            self._let_go()
            self._process.wait()

    def _let_go(self) -> None:
        self.is_open = False
        self._requests.close()
        self._replies.close()

    def _await(self, wanted: int) -> None:
        name, text = "SQLITE_ABORT", "the process that writes it has ended"
        for answers in _messages(self._replies.fileno()):
            # An earlier ticket is one whose wait was cut short by Ctrl-C.
            if answers and answers[-1][0] == wanted:
                name, text = answers[-1][1]
                break
        if name:
            is_damage = name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            error = (sqlite3.DatabaseError if is_damage else sqlite3.OperationalError)(text)
            error.sqlite_errorname = name
            raise error


def _forget_writers() -> None:
    """A forked worker must not keep the pipe open, or the journal would stay taken after a kill."""
    for writer in _writers:
        writer._let_go()
        writer._process.poll()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_writers)


def _send(pipe: int, message: tuple) -> None:
    # A line each, with a line end before it too: one cut short by Ctrl-C cannot spoil the next.
    left = b"\n" + b2a_base64(marshal.dumps(message))
    while left:
        left = left[os.write(pipe, left) :]


def _messages(pipe: int) -> Iterator[list[tuple]]:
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
            )
            return connection
        except sqlite3.Error as error:
            # Waiting while connected would keep the last writer from tidying up.
            connection.close()
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _serve(connection: sqlite3.Connection | None, failure: tuple[str, str]) -> None:
    """Commit whatever has arrived, in one go. Nothing is written after a failure: no gaps."""
    for arrived in _messages(0):
        requests = [request for request in arrived if request]
        if connection and not failure[0]:
            try:
                with connection:
                    connection.execute("BEGIN")
                    for _, changes in requests:
                        for statement, records in changes:
                            if records:
                                connection.executemany(statement, records)
                            else:
                                connection.execute(statement)
            except sqlite3.Error as error:
                failure = _described(error)
        if ticket := max((ticket for ticket, _ in requests), default=0):
            with suppress(OSError):
                _send(1, (ticket, failure))
        if len(requests) < len(arrived):
            return


def _described(error: sqlite3.Error) -> tuple[str, str]:
    return getattr(error, "sqlite_errorname", "SQLITE_ERROR"), str(error)


def _main(path: str) -> None:
    # It ends when the run does, which may still have something to save after these signals.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    try:
        connection = _take(path)
    except sqlite3.Error as error:
        _serve(None, _described(error))
        return
    with closing(connection):
        _serve(connection, ("", ""))
        # Back to one plain file. If a reader or a full disk prevents it, the log stays valid.
        with suppress(sqlite3.Error):
            connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")


if __name__ == "__main__":
    _main(sys.argv[1])
