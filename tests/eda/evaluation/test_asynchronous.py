import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from small_runs import small

import eda
from eda.cli import main
from eda.evaluation.workload import Workload

BITS = eda.Bits(24)
PATIENCE = 60


class Counting(eda.Proposer):
    """Proposes 0, 1, 2 ... and calls `think` before each."""

    spaces = ("categories",)
    search = eda.ProposingAlgorithm.search

    def __init__(self, think=lambda number: None):
        self.think, self.next = think, 0

    def start(self, task):
        return self

    def propose(self, count):
        self.think(self.next)
        self.next += 1
        return np.array([[self.next - 1]], dtype=np.int16)

    def observe(self, outcomes):
        pass


def run(objective, space=BITS, *, threads=3, **options):
    with ThreadPoolExecutor(threads) as pool:
        return eda.maximize(objective, space, executor=pool, asynchronous=True, seed=1, **options)


def test_auto_goes_on_while_one_evaluation_is_stuck():
    calls, released = [], threading.Event()

    def objective(x):
        calls.append(x.tobytes())
        if calls[0] == x.tobytes():
            assert released.wait(PATIENCE)
        elif len(calls) >= 50:
            released.set()
        return x.sum()

    result = run(objective, budget=60, noisy=False)
    assert result.evaluations == len(calls) == len(set(calls)) == 60
    assert (result.stop_reason, result.notes) == ("budget", [])


def test_a_result_is_saved_while_the_algorithm_thinks(tmp_path):
    path, thinking, seen = tmp_path / "run.db", threading.Event(), []

    def think(number):
        if number == 1:
            thinking.set()
            until = time.monotonic() + PATIENCE
            while not len(eda.read_journal(path)) and time.monotonic() < until:
                time.sleep(0.01)
            seen.append(len(eda.read_journal(path)))

    objective = lambda x: thinking.wait(PATIENCE) + x[0]  # noqa: E731
    run(objective, eda.Categories([9]), algorithm=Counting(think), budget=4, checkpoint=path)
    assert seen == [1]
    assert len(eda.read_journal(path)) == 4


@pytest.mark.parametrize(
    ("limit", "reason"),
    [({"target": 1}, "target"), ({"callback": lambda result: True}, "callback")],
)
def test_evaluations_under_way_at_the_stop_are_finished_and_count(limit, reason):
    calls, together = [], threading.Barrier(3, timeout=PATIENCE)

    def objective(x):
        calls.append(x[0])
        if x[0] < 3:
            together.wait()
        time.sleep(0.1 * (x[0] != 1))
        return x[0]

    result = run(objective, eda.Categories([99]), algorithm=Counting(), **limit)
    assert (result.evaluations, result.value) == (len(calls), max(calls))
    assert result.stop_reason == reason


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("name", ["umda", "cga"])
def test_a_generator_algorithm_runs_as_it_does_in_batches(name, vectorized):
    options = {"algorithm": small(name), "budget": 70, "vectorized": vectorized, "batch": 3}
    objective = lambda x: x @ np.arange(24)  # noqa: E731
    result, plain = run(objective, **options), eda.maximize(objective, BITS, seed=1, **options)
    assert (result.value, result.evaluations) == (plain.value, plain.evaluations)


def test_an_interrupted_run_resumes_without_paying_twice(tmp_path):
    calls, options = [], {"budget": 80, "checkpoint": tmp_path / "run.db"}

    def objective(x):
        calls.append(x.tobytes())
        if len(calls) == 40:
            raise OSError("the licence server is down")
        time.sleep(0.001 * (len(calls) % 5))
        return x.sum()

    with pytest.raises(OSError, match="licence") as raised:
        run(objective, **options)
    saved = len(eda.read_journal(options["checkpoint"]))
    assert saved >= raised.value.result.evaluations
    calls[:] = [None] * 40  # a change in what it holds, so two stored points are measured again
    assert run(objective, **options).evaluations == 80
    assert len(calls) - 40 == 80 - saved + 2


def test_the_command_runs_a_program_asynchronously(capsys):
    program = f'"{sys.executable}" -S -c "import sys; print(sys.argv.count(chr(49)))" {{x}}'
    words = ["--bits", "3", "--maximize", "--workers", "2", "--asynchronous", "--json"]
    assert main(["solve", "--command", program, *words]) == 0
    assert '"value": 3.0' in capsys.readouterr().out


@pytest.mark.parametrize(("quick", "idle"), [(1.0, "68%"), (6.0, None)])
def test_idle_time_is_noted_above_a_third(quick, idle):
    load = Workload(4)
    for seconds in (quick, quick, quick, 10.0):
        load.add(seconds, ended=seconds)
    assert idle in load.note() if idle else load.note() is None


def test_a_run_in_batches_says_that_its_workers_idled():
    def objective(x):
        time.sleep(0.3 * (x[0] == 0))
        return x[0]

    with ThreadPoolExecutor(4) as pool:
        result = eda.maximize(objective, eda.Categories([4]), executor=pool, budget=4)
    (note,) = [note for note in result.notes if "idle" in note]
    assert "asynchronous=True" in note
