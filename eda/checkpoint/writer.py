"""The run's handle on the process that writes its journal.

POSIX drops all of a process's locks on a file when that process closes any descriptor of it. A
callback that merely copied the journal would thus unlock it, and the next reader would delete the
log from under the run. Locks held by another process cannot be dropped that way. That process also
outlives a killed run for long enough to save what it was sent and leave one plain file.
"""

from __future__ import annotations

import os
import sqlite3
import subprocess
import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import RLock, Thread

from eda.checkpoint import scribe
from eda.checkpoint.scribe import Change, messages, send

_writers: weakref.WeakSet[Writer] = weakref.WeakSet()


class Writer:
    """Takes the database at `path` for writing. Errors are raised as SQLite's own.

    If the process dies, another is started, and is sent all that the first had not confirmed.
    """

    def __init__(self, path: os.PathLike[str]) -> None:
        self._path = os.path.realpath(path)
        self._ticket, self._turn = 0, RLock()
        self._unconfirmed: list[Change] = []
        self._process: subprocess.Popen[bytes] | None = None
        self.is_open = False
        _writers.add(self)
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def send(self, changes: Sequence[Change], *, wait: bool) -> None:
        """Make the changes together. Once this returns, killing the run cannot lose them.

        With `wait` they are also in the file, and any error since the last wait is raised.
        """
        with self._turn:
            self._unconfirmed += changes
            if not self._exchange(changes, wait=wait or self._process is None):
                self.close()
                self._start()

    def close(self) -> None:
        if self.is_open:
            # Said outright, since a process forked by a C library may hold the pipe open.
            with suppress(OSError):
                send(self._requests, ())
            self._let_go()
            self._join()

    def _start(self) -> None:
        for python in (*_interpreters(), None):
            self._launch(python)
            if self._exchange(self._unconfirmed, wait=True):
                return
            self.close()
        raise OSError(f"cannot start a writer for the journal {self._path}.")

    def _launch(self, python: Path | None) -> None:
        """With no interpreter to start, as in a frozen application, a thread does the work."""
        (asked, self._requests), (self._replies, answers) = os.pipe(), os.pipe()
        self._process = None
        self._join: Callable[[], object] = lambda: None
        self.is_open = True
        if python is None:
            thread = Thread(target=scribe.serve, args=(self._path, asked, answers), daemon=True)
            thread.start()
            self._join = thread.join
            return
        with suppress(OSError):  # then the pipes' ends say that it is gone
            self._process = subprocess.Popen(
                [python, "-P", "-S", scribe.__file__, self._path],
                stdin=asked,
                stdout=answers,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self._join = self._process.wait
        os.close(asked)
        os.close(answers)

    def _exchange(self, changes: Sequence[Change], *, wait: bool) -> bool:
        """False if the other end is gone."""
        self._ticket += wait
        try:
            send(self._requests, (self._ticket if wait else 0, changes))
        except OSError:
            return False
        if not wait:
            return True
        for answers in messages(self._replies):
            # An earlier ticket is one whose wait was cut short by Ctrl-C.
            if answers and answers[-1][0] == self._ticket:
                self._unconfirmed = []
                _raise_if_failed(*answers[-1][1])
                return True
        return False

    def _let_go(self) -> None:
        if self.is_open:
            self.is_open = False
            os.close(self._requests)
            os.close(self._replies)


def _interpreters() -> Iterator[Path]:
    """Where Python is embedded, `sys.executable` is the host program, which must not be run."""
    if getattr(sys, "frozen", False):
        return
    home, version = Path(sys.base_exec_prefix), "{}.{}".format(*sys.version_info)
    for path in (Path(sys.executable or ""), home / f"bin/python{version}", home / "python.exe"):
        if path.name.lower().startswith("python") and path.is_file():
            yield path


def _raise_if_failed(name: str, text: str) -> None:
    if name:
        is_damage = name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
        error = (sqlite3.DatabaseError if is_damage else sqlite3.OperationalError)(text)
        error.sqlite_errorname = name
        raise error


def _forget_writers() -> None:
    """A forked worker must not keep the pipe open, or the journal would stay taken after a kill."""
    for writer in _writers:
        writer._let_go()
        if writer._process:
            writer._process.poll()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_writers)
