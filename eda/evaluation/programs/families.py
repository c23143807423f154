"""Processes with all that they started, so that none outlives the evaluation that it served."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe
from typing import IO, cast

import psutil

#: Reads a process group's id, then waits. When its pipe closes, as it does however this process
#: ends, it asks the group to end, and insists after two seconds.
_GUARD = """
read group || exit
read _
kill -s TERM -- -$group || exit
for _ in 1 2 3 4 5 6 7 8 9 10; do kill -s 0 -- -$group || exit; sleep 0.2; done
kill -s KILL -- -$group
"""
#: Leaves a process behind that waits for its input to close, and after $1 seconds kills its group.
_SENTRY = "trap '' INT TERM HUP; exec 3<&0; (read _ <&3; sleep $1; kill -s KILL 0) &"


def run_guarded(arguments: Sequence[str], output: IO[bytes], errors: IO[bytes]) -> int:
    """Returns the program's exit status. If we end first, so does it, with its children."""
    quiet = subprocess.DEVNULL
    if os.name != "posix":
        with subprocess.Popen(arguments, stdin=quiet, stdout=output, stderr=errors) as program:
            try:
                return program.wait()
            except BaseException:
                end_descendants(program.pid)
                program.kill()
                raise
    # A group, since a walk down the tree would miss the children of a shell that has died.
    with subprocess.Popen(
        ["/bin/sh", "-c", _GUARD],
        stdin=subprocess.PIPE,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    ) as guard:
        program = subprocess.Popen(
            arguments, stdin=quiet, stdout=output, stderr=errors, start_new_session=True
        )
        pipe = cast(IO[bytes], guard.stdin)
        try:
            os.write(pipe.fileno(), b"%d\n" % program.pid)
            status = program.wait()
        except BaseException:
            pipe.close()
            with suppress(subprocess.TimeoutExpired):
                program.wait(3)
            guard.wait()
            raise
        # What a finished program leaves running, such as a compiler's server, is its own affair.
        guard.kill()
        return status


def lifeline() -> Connection:
    """The end of a pipe that closes when this process ends, however it does."""
    return _own_pipe()[0]


@cache
def _own_pipe() -> tuple[Connection, Connection]:
    return Pipe(duplex=False)


def _drop_lifeline() -> None:
    """A forked child must not keep its parent's open."""
    if _own_pipe.cache_info().currsize:
        _own_pipe()[1].close()
        _own_pipe.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_drop_lifeline)


def tie_to_parent(parents_lifeline: Connection) -> None:
    """End this process with its parent, and all that it starts with it.

    A thread does that where it can. It cannot while a C call holds the interpreter, or once this
    process is killed, so two shells keep watch as well.
    """

    def watch() -> None:
        with suppress(EOFError, OSError):  # nothing is ever sent
            parents_lifeline.recv_bytes()
        end_descendants(os.getpid())
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if os.name == "posix":
        os.setsid()  # if this fails no shell is started, so they only ever kill a group of our own
        quiet = subprocess.DEVNULL
        # A bare descriptor, which stays open until the process has flushed its files and is gone.
        own_lifeline, held = os.pipe()
        os.register_at_fork(after_in_child=cache(lambda: os.close(held)))
        for line, patience in ((own_lifeline, "0"), (parents_lifeline.fileno(), "1")):
            sentry = ["/bin/sh", "-c", _SENTRY, "sh", patience]
            subprocess.run(sentry, stdin=line, stdout=quiet, stderr=quiet, check=True)


def end_descendants(pid: int) -> None:
    """Kill all that a process has started, and the groups that those lead."""
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error, OSError):
                if os.name == "posix" and os.getpgid(child.pid) == child.pid:
                    os.killpg(child.pid, signal.SIGKILL)
                child.kill()
