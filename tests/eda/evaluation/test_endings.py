"""What becomes of workers, their subprocesses and their points when something is ended."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import eda
from eda.evaluation.programs.command import Command
from eda.evaluation.programs.template import Template

THREE = {"space": eda.Categories([3]), "initial": [[0], [1], [2]], "budget": 3, "algorithm": "umda"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    return True


def test_a_worker_keeps_a_large_cache():
    cache = []

    def objective(x):
        if not cache:
            cache.append(np.ones(320 * 2**20, np.uint8))
            time.sleep(1.1)  # loky looks at its workers' memory once a second
        return os.getpid()

    assert eda.maximize(objective, timeout=600, **THREE).evaluated["value"].nunique() == 1


@pytest.mark.parametrize("victim", ["worker", "subprocess", "command"])
def test_a_point_that_was_told_to_end_is_tried_again_but_only_once(victim):
    script = "test $1 = 0 && kill $0; test $1 = 2 && mkdir once && kill $0; echo $1"

    def objective(x):
        words = ["sh", "-c", script.replace("$0", "$PPID" if victim == "worker" else "$$")]
        return float(subprocess.check_output([*words, "sh", str(x[0])]))

    if victim == "command":
        objective = Command(Template(f"sh -c '{script.replace('$0', '$$')}' sh {{x}}", None))
    timeout = 600 if victim == "worker" else None
    result = eda.maximize(objective, on_error="skip", timeout=timeout, **THREE)
    assert (result.value, result.evaluations, result.failures) == (2, 3, 1)


def test_a_handler_that_raises_when_the_job_is_ended_stores_no_failure():
    def preempted(*_):
        raise RuntimeError("preempted")

    def objective(x):
        return signal.raise_signal(signal.SIGTERM) if x[0] == 2 else 1

    usual = signal.signal(signal.SIGTERM, preempted)
    try:
        with pytest.raises(RuntimeError, match="preempted"):
            eda.maximize(objective, on_error="skip", checkpoint="run.db", **THREE)
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert eda.read_journal("run.db")["value"].tolist() == [1, 1]


STUCK = """
import ctypes, os, subprocess, sys, eda
def objective(x):
    program = subprocess.Popen(["sleep", "600"])
    os.mkdir(f"pids {os.getpid()} {program.pid}")
    ctypes.PyDLL(None).sleep(600)  # holds the interpreter
eda.maximize(
    objective, eda.Bits(9), algorithm="umda", timeout=999, on_error="skip", checkpoint="run.db"
)
"""


@pytest.mark.parametrize("whom", ["run", "all"])
def test_a_stuck_worker_and_its_subprocess_end_with_the_run_and_store_no_failure(whom):
    with subprocess.Popen([sys.executable, "-c", STUCK]) as run:
        try:
            wait_for(lambda: any(Path().glob("pids *")))
            pids = next(Path().glob("pids *")).name.split()[1:]
            for pid in pids if whom == "all" else ():  # a cluster may reach the children first
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGTERM)
            if whom == "all":
                wait_for(lambda: len(list(Path().glob("pids *"))) > 1)
        finally:
            run.kill()
    everyone = [pid for path in Path().glob("pids *") for pid in path.name.split()[1:]]
    wait_for(lambda: all(map(has_ended, everyone)))
    assert eda.read_journal("run.db").empty


def test_a_killed_worker_takes_its_subprocess_along():
    def objective(x):
        Path("pid").write_text(str(subprocess.Popen(["sleep", "600"]).pid))
        os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(ChildProcessError):
        eda.maximize(objective, timeout=600, **THREE)
    wait_for(lambda: has_ended(Path("pid").read_text()))


def test_a_worker_that_ends_as_usual_has_time_to_flush_its_files():
    class Log:
        def __del__(self, sleep=time.sleep, mkdir=os.mkdir):
            sleep(0.2)
            mkdir("flushed")

    def objective(x):
        sys.log = getattr(sys, "log", None) or Log()  # among the last things that Python lets go
        return 1

    eda.maximize(objective, timeout=600, **THREE)
    assert Path("flushed").exists()


@pytest.mark.parametrize("is_waiting", [True, False])
def test_a_lost_scheduler_is_named_and_the_best_so_far_is_kept(is_waiting):
    from distributed import Client, LocalCluster

    def lose(_):
        if is_waiting:
            cluster.scale(0)
            wait_for(lambda: not cluster.scheduler.workers)
            threading.Timer(0.3, cluster.close).start()
        else:
            cluster.close()
            wait_for(lambda: client.status == "closed")

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    options |= {"processes": False, "protocol": "tcp", "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster,
        Client(cluster.scheduler_address, set_as_default=False, timeout=60) as client,
        pytest.raises(ConnectionError, match="scheduler was lost") as raised,
    ):
        client._timeout = 0.1  # how long it tries to connect again
        eda.maximize(sum, executor=client, callback=lose, **THREE | {"initial": [[1]]})
    assert raised.value.result.value == 1
