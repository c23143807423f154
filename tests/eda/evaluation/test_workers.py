import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil
import pytest
from small_runs import outcome, small

import eda
from eda.checkpoint.reading import load
from eda.cli import main
from eda.evaluation.executors import open_executor

BITS = eda.Bits(24)


def pairs():
    """A closure, which plain pickle refuses."""
    weights = np.random.default_rng(0).normal(size=(24, 24))
    return lambda x: float(x @ weights @ x)


@pytest.fixture(scope="module")
def client():
    import dask
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        # Dask retires a worker that is absent 15 s after it died, even if it came back in between.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster,
        Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "auto", "budget": 120},
        {"algorithm": eda.algorithm("umda", population=150), "target": 30},
    ],
)
def test_one_seed_and_batch_give_one_result_anywhere(options, client):
    with ThreadPoolExecutor(3) as threads:
        places = [{"workers": 1}, {"workers": 2}, {"executor": threads}, {"executor": client}]
        results = [eda.maximize(pairs(), BITS, seed=1, batch=4, **options, **at) for at in places]
    assert [outcome(result) for result in results[1:]] == [outcome(results[0])] * 3
    assert results[0].stop_reason == ("target" if "target" in options else "budget")


def test_several_objectives_and_outputs_come_back_from_any_worker(client):
    def measure(x):
        if x[:3].all():
            raise ArithmeticError
        return {"ones": x.sum(), "early": x[:12].sum(), "note": f"{x[0]} first"}

    def run(**place):
        objectives, limit = {"ones": "max", "early": "min"}, lambda x: x.sum() - 16
        options = {"algorithm": small("umda"), "budget": 60, "batch": 4, "on_error": "skip"}
        result = eda.optimize(
            measure, BITS, objectives=objectives, constraints=limit, seed=1, **options, **place
        )
        assert result.failures and result.front["ones"].max() <= 16
        return result.front

    assert len(front := run()) > 1
    assert run(executor=client).equals(front)
    assert run(workers=2, asynchronous=True).equals(front)


def test_a_standard_process_pool_takes_closures_and_vectorized_objectives():
    options = {"algorithm": small("umda"), "budget": 70, "seed": 1, "vectorized": True}
    objective = lambda X: X.sum(axis=1)  # noqa: E731
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = eda.maximize(objective, BITS, executor=pool, batch=3, **options)
    assert outcome(result) == outcome(eda.maximize(objective, BITS, batch=3, **options))


def test_every_call_is_counted_and_cheap_ones_travel_in_chunks():
    calls, pieces = [], []

    class Counting(ThreadPoolExecutor):
        def submit(self, function, *args):
            pieces.append(len(args[-1]))
            return super().submit(function, *args)

    with Counting(2) as threads:
        result = eda.maximize(
            lambda x: calls.append(x) or x.sum(),
            eda.Bits(60),
            algorithm="umda",
            target=55,
            seed=0,
            executor=threads,
        )
    assert len(calls) == sum(pieces) == result.evaluations
    assert len(pieces) < len(calls) / 3


@pytest.mark.parametrize("place", ["workers", "threads", "dask"])
def test_a_slow_evaluation_after_many_cheap_ones_is_saved_as_it_ends(place, client, tmp_path):
    points = [[i] for i in range(800)]
    log, path, here, at_ctrl_c = tmp_path / "slow", tmp_path / "run.db", os.getpid(), []

    def slows_down(x):
        if x[0] >= 600:
            time.sleep(0.2)
            with log.open("a") as file:
                file.write("x")
        return x[0]

    def interrupt():
        while not log.exists() or log.stat().st_size < 7:
            time.sleep(0.01)
        finished = log.stat().st_size
        time.sleep(0.15)
        at_ctrl_c.extend([finished, (load(path).values >= 600).sum()])
        os.kill(here, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with ThreadPoolExecutor(2) as threads, pytest.raises(KeyboardInterrupt) as raised:
        at = {"workers": 2, "threads": threads, "dask": client}[place]
        options = {"workers" if place == "workers" else "executor": at, "checkpoint": path}
        eda.maximize(slows_down, eda.Categories([800]), initial=points, budget=800, **options)
    finished, saved = at_ctrl_c
    assert saved >= finished - 2  # each worker's last reply may be on its way
    assert raised.value.result.evaluations == len(load(path).values) >= 600 + saved


def test_the_batch_defaults_to_the_workers_and_is_journalled(tmp_path):
    meeting = threading.Barrier(3, timeout=60)

    def together(x):
        meeting.wait()
        return x.sum()

    options = {"seed": 1, "checkpoint": tmp_path / "run.db"}
    with ThreadPoolExecutor(3) as threads:
        eda.maximize(together, BITS, budget=3, executor=threads, **options)
    resumed = eda.maximize(sum, BITS, budget=60, **options)
    assert outcome(resumed) == outcome(eda.maximize(sum, BITS, budget=60, seed=1, batch=3))


def test_killing_a_dask_worker_loses_nothing(client, tmp_path):
    objective, mark, here = pairs(), tmp_path / "killed", os.getpid()

    def deadly(x):
        if x[:3].all() and not mark.exists() and os.getpid() != here:
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return objective(x)

    options = {"algorithm": small("umda"), "budget": 64, "seed": 1}
    result = eda.maximize(deadly, BITS, executor=client, **options)
    assert mark.exists()
    assert outcome(result) == outcome(eda.maximize(objective, BITS, **options))


def test_the_command_reaches_a_scheduler(client, capsys):
    words = ["solve", "trap:4x4", "--algorithm", "umda", "--budget", "99", "--seed", "1"]
    assert main([*words, "--scheduler", client.scheduler.address]) == 0
    remote = capsys.readouterr().out.splitlines()[:2]
    main(words)
    assert remote == capsys.readouterr().out.splitlines()[:2]


def three_points():
    return {"space": eda.Categories([3]), "initial": [[0], [1], [2]], "budget": 3}


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_hung_evaluation_is_ended_and_counts_as_failed(on_dask, client, tmp_path):
    def hangs(x):
        if x[0] == 2:
            (tmp_path / "pid").write_text(str(os.getpid()))
            time.sleep(600)
        return x[0]

    result = eda.maximize(
        hangs, timeout=1.5, executor=client if on_dask else None, **three_points()
    )
    assert (result.value, result.failures) == (1, 1)
    assert "more than 1.5 s" in " ".join(result.notes)
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_a_crash_stops_the_run_or_fails_only_its_own_point():
    def crashes(X):
        return os._exit(1) if (X == 1).any() else X[:, 0]

    options = {"vectorized": True, "workers": 2, **three_points()}
    with pytest.raises(ChildProcessError, match="died"):
        eda.minimize(crashes, **options)
    result = eda.minimize(crashes, on_error="skip", **options)
    assert (result.value, result.evaluations, result.failures) == (0, 3, 1)


def test_a_point_that_kills_dask_workers_fails_alone(client):
    def crashes(x):
        return os._exit(1) if x[0] == 1 else x[0]

    scheduler = client.cluster.scheduler
    allowed, scheduler.allowed_failures = scheduler.allowed_failures, 0  # each restart is slow
    try:
        result = eda.maximize(crashes, executor=client, on_error="skip", **three_points())
    finally:
        scheduler.allowed_failures = allowed
    assert (result.value, result.evaluations, result.failures) == (2, 3, 1)
    client.wait_for_workers(2)


def test_a_run_outlives_the_users_broken_pool_and_keeps_its_initializer():
    def crashes(x):
        return os._exit(1) if x[0] == 1 else x[0] + int(os.environ["BONUS"])

    setup = exec, ("import os; os.environ['BONUS'] = '10'",)
    with (
        ProcessPoolExecutor(1, get_context("spawn"), *setup) as pool,
        pytest.warns(UserWarning, match="breaks it for good"),
    ):
        result = eda.maximize(crashes, executor=pool, on_error="skip", **three_points())
    assert (result.value, result.evaluations, result.failures) == (12, 3, 1)


@pytest.mark.parametrize("place", ["here", "threads", "dask"])
def test_an_objective_that_exits_fails_only_its_own_point(place, client):
    with ThreadPoolExecutor(2) as threads:
        executor = {"here": None, "threads": threads, "dask": client}[place]
        result = eda.maximize(
            lambda x: x[0] or sys.exit(0), executor=executor, on_error="skip", **three_points()
        )
    assert (result.value, result.failures) == (2, 1)
    assert "SystemExit" in result.notes[-1]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_stopping_on_dask_keeps_what_is_under_way(asynchronous, client, tmp_path):
    def logged(x):
        (tmp_path / str(x[0])).touch()
        time.sleep(0.05 if x[0] == 0 else 0.5)
        return x[0]

    options = {"initial": [[i] for i in range(9)], "asynchronous": asynchronous}
    result = eda.maximize(logged, eda.Categories([9]), executor=client, seconds=0.04, **options)
    assert result.stop_reason == "time"
    assert result.evaluations == len(list(tmp_path.iterdir())) >= 2


def test_a_child_of_multiprocessing_can_send_the_scripts_own_functions(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import multiprocessing, eda\n"
        "def f(x):\n    return x.sum()\n"
        "def run():\n"
        "    print(eda.maximize(f, eda.Bits(1), initial=[1], timeout=99, budget=1).value)\n"
        "if __name__ == '__main__':\n"
        "    multiprocessing.get_context('spawn').Process(target=run).start()"
    )
    assert subprocess.check_output([sys.executable, script], text=True).strip() == "1.0"


def test_an_error_in_a_worker_arrives_as_itself_and_ends_the_others():
    class Diverged(Exception):
        pass

    def objective(x):
        if x[0] == 1:
            raise Diverged("at step 3")
        time.sleep(600)

    before = set(psutil.Process().children())
    with pytest.raises(Diverged, match="at step 3") as raised:
        eda.maximize(objective, workers=2, **three_points())
    assert "in objective" in raised.value.__notes__[0]
    assert raised.value.result.stop_reason == "error"
    left = set(psutil.Process().children()) - before
    assert not [child for child in left if "popen_loky" in " ".join(child.cmdline())]


def test_an_objective_that_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to another process"):
        eda.maximize(lambda x: lock.locked(), BITS, workers=2)


@pytest.mark.parametrize("workers", [None, 2])
def test_an_executor_is_local_or_in_process(workers):
    with open_executor(workers) as executor:
        assert (executor.submit(os.getpid).result() == os.getpid()) == (workers is None)
        assert isinstance(executor.submit(lambda: 1 / 0).exception(), ZeroDivisionError)


def test_workers_take_the_open_files_that_they_need_or_say_so():
    script = (
        "import eda, resource; resource.setrlimit(resource.RLIMIT_NOFILE, (24, 100))\n"
        "for n in 4, 5: print(eda.maximize(sum, eda.Bits(9), workers=n, budget=8).evaluations)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], text=True, capture_output=True, check=False
    )
    assert done.stdout.split() == ["8"]
    assert "5 workers need 104 open files, and this system allows 100" in done.stderr
