import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from small_runs import outcome, small

import eda
import problems
from eda.checkpoint.reading import load
from eda.checkpoint.table import read_journal

TRAP = problems.get("trap:4x6", scramble=1)
FIXTURE = Path(__file__).parents[2] / "fixtures" / "journal-v1.db"
NAMED = eda.Space(
    {"kind": eda.Choice(["a", "b"]), "value": eda.Int(1, 9), "rate": eda.Real(0.1, 9, log=True)}
)

pytestmark = pytest.mark.filterwarnings(
    "error:The run departed", "ignore:.*fork:DeprecationWarning"
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


def maximize(calls=None, **options):
    calls = [] if calls is None else calls

    def objective(x):
        calls.append(x)
        return TRAP(x)

    options = {"algorithm": small("umda"), "budget": 60, "seed": 1, **options}
    return eda.maximize(objective, TRAP.space, **options)


def as_in_fixture(x):
    return {("a", 1, 2.0): 2.0, ("b", 7, 0.5): 0.5, ("a", 9, 9.0): np.nan}.get(
        (x["kind"], x["value"], round(x["rate"], 9)), 9
    )


def python(code, *args):
    command = [sys.executable, "-c", code, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_same_call_again_pays_nothing_and_a_larger_budget_continues(path):
    first, calls = maximize(checkpoint=path, budget=25, seed=None), []
    assert outcome(maximize(calls, checkpoint=path, budget=25, seed=None)) == outcome(first)
    assert not calls
    longer = maximize(calls, checkpoint=path, seed=None)
    assert outcome(longer) == outcome(maximize(seed=first.seed))
    assert len(calls) == longer.evaluations - 25
    assert [file.name for file in path.parent.iterdir()] == ["run.db"]


def test_a_smaller_budget_is_kept_to_and_loses_nothing(path):
    maximize(checkpoint=path)
    result = maximize(checkpoint=path, budget=20)
    assert outcome(result) == outcome(maximize(budget=20))
    assert "holds 60" in result.notes[0]
    assert len(read_journal(path)) == 60


def test_twenty_kills_at_random_moments_repeat_only_what_was_in_flight(path, tmp_path):
    log, rng = tmp_path / "calls", np.random.default_rng(0)
    log.touch()

    def slow(x):
        with log.open("ab") as file:
            file.write(b".")
        time.sleep(0.003)
        return TRAP(x)

    options = {"budget": 600, "seed": 1}
    whole = eda.maximize(TRAP, TRAP.space, **options)
    for _ in range(20):
        before = log.stat().st_size
        doomed = get_context("fork").Process(
            target=eda.maximize, args=(slow, TRAP.space), kwargs={**options, "checkpoint": path}
        )
        doomed.start()
        # Some die while opening or replaying the journal, and the rest further on.
        while rng.random() < 0.999 and log.stat().st_size == before and doomed.is_alive():
            time.sleep(0.001)
        time.sleep(0.05 * rng.random())
        doomed.kill()
        doomed.join()
    assert 0 < len(read_journal(path)) < 600
    assert outcome(eda.maximize(slow, TRAP.space, checkpoint=path, **options)) == outcome(whole)
    assert 600 <= log.stat().st_size <= 600 + 20


def test_an_error_leaves_the_journal_whole(path):
    calls = []

    def fragile(x):
        calls.append(x)
        return TRAP(x) if len(calls) <= 21 else 1 / 0

    with pytest.raises(ZeroDivisionError):
        eda.maximize(fragile, TRAP.space, algorithm=small("umda"), seed=1, checkpoint=path)
    assert np.array_equal(read_journal(path).iloc[:, :24], calls[:21])
    assert outcome(maximize(checkpoint=path)) == outcome(maximize())


def test_a_run_in_which_everything_failed_goes_on_once_the_objective_is_mended(path):
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="All 100"):
        eda.maximize(lambda x: np.nan, TRAP.space, checkpoint=path, seed=1)
    result = eda.maximize(TRAP, TRAP.space, checkpoint=path, budget=150)
    assert (result.evaluations, result.failures) == (150, 100)


def test_a_departure_is_said_once_and_keeps_every_evaluation(path):
    first, calls = maximize(checkpoint=path), []
    with pytest.warns(UserWarning, match="departed from its journal"):
        other = maximize(calls, checkpoint=path, algorithm="auto", budget=100)
    assert other.value >= first.value
    assert (other.evaluations, len(calls)) == (100, 40)
    stored = read_journal(path).iloc[:60, :24].to_numpy()
    repeated = {tuple(x) for x in calls} & {tuple(x) for x in stored}
    assert repeated <= {tuple(first.x)}  # auto tries the best point again, to check for noise
    assert outcome(maximize(checkpoint=path, algorithm="auto", budget=100)) == outcome(other)


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        (eda.Bits(25), {}, r"another space \(Bits\(24\)\)"),
        (TRAP.space, {"sense": "min"}, "opposite sense"),
        (TRAP.space, {"constraints": sum}, "number of constraints"),
        (TRAP, {}, "another problem"),
    ],
)
def test_a_journal_for_something_else_is_refused_and_untouched(space, options, message, path):
    maximize(checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        eda.Run(space, checkpoint=path, **options)
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", ["text", "letter", "database", "truncated", "future"])
def test_a_file_that_is_no_journal_is_refused_and_untouched(kind, path):
    if kind in ("text", "letter"):
        path.write_text("notes\n" * 50 if kind == "text" else "x")
    elif kind == "truncated":
        maximize(checkpoint=path)
        path.write_bytes(path.read_bytes()[:5000])
    else:
        if kind == "future":
            maximize(checkpoint=path)
        with closing(sqlite3.connect(path)) as other:
            other.executescript("CREATE TABLE mine (a); PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(ValueError, match=r"not a (depnet )?journal|version 99"):
        maximize(checkpoint=path)
    assert path.read_bytes() == before


TAKE_A_TURN = """
import sys, eda
run = eda.Run(eda.Bits(24), algorithm=eda.algorithm("umda", population=16), checkpoint=sys.argv[1])
X = run.ask()
run.tell(X[::-2], X[::-2].sum(axis=1))
"""


def test_processes_take_turns_and_one_at_a_time(path):
    with eda.Run(TRAP.space, algorithm=small("umda"), checkpoint=path) as run:
        X = run.ask()
        run.tell(X[:4], X[:4].sum(axis=1))
        assert len(read_journal(path)) == 4
        assert "in use by another process" in python(TAKE_A_TURN, path).stderr
    assert python(TAKE_A_TURN, path).returncode == 0
    with eda.Run(TRAP.space, algorithm=small("umda"), checkpoint=path) as run:
        assert np.array_equal(run.ask(), X[4::2])
        assert run.result().evaluations == 10


def test_a_later_run_in_this_process_takes_the_journal_over(path):
    first = eda.Run(TRAP.space, checkpoint=path)
    X = first.ask()
    second = eda.Run(TRAP.space, checkpoint=path)
    with pytest.raises(RuntimeError, match="taken over"):
        first.tell(X, X.sum(axis=1))
    second.tell(X, X.sum(axis=1))
    second.close()
    assert len(read_journal(path)) == len(X)


FILL_THE_DISK = """
import resource, sys, eda
class Random:
    spaces = ["bits"]
    def search(self, task):
        while True:
            yield task.space.sample(50, task.rng)
options = dict(algorithm=Random(), budget=40_000, vectorized=True, checkpoint=sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, resource.RLIM_INFINITY))
try:
    eda.maximize(lambda X: X.sum(axis=1), eda.Bits(99), **options)
except OSError as error:
    print(error, error.result.value > 0, len(eda.read_journal(sys.argv[1])) > 0)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
print(eda.maximize(lambda X: X.sum(axis=1), eda.Bits(99), **options).notes)
"""


def test_a_full_disk_is_a_clear_error_and_leaves_the_journal_readable(path):
    ended = python("import eda.checkpoint.table" + FILL_THE_DISK, path)
    error, notes = ended.stdout.splitlines()
    assert error.startswith("cannot write the journal") and "disk is full" in error
    assert error.endswith("True True")
    assert (notes, len(read_journal(path))) == ("[]", 40_000)


def test_the_table_has_every_evaluation_with_names_and_errors(path):
    seen = []

    def objective(x):
        seen.append(dict(x))
        return x["rate"] / (x["kind"] == "a")

    limit = lambda x: x["value"] - 4  # noqa: E731
    eda.minimize(
        objective, NAMED, budget=11, constraints=limit, on_error="skip", checkpoint=path, seed=1
    )
    table = read_journal(path)
    assert list(table) == ["kind", "value_", "rate", "value", "violation", "error"]
    assert table.rate.tolist() == [x["rate"] for x in seen]
    good = table.kind == "a"
    assert (table.value[good] == table.rate[good]).all()
    assert (table.violation[good] == (table.value_[good] - 4).clip(0)).all()
    assert table.value[~good].isna().all()
    assert table.error[~good].str.startswith("ZeroDivisionError").all()
    assert table.attrs["sense"] == "min"


def test_a_version_1_journal_opens_and_continues(path):
    shutil.copy(FIXTURE, path)
    table = read_journal(path)
    assert table.value.tolist()[:2] == [2.0, 0.5]
    assert table.iloc[1, :3].tolist() == ["b", 7, 0.5]
    assert table.error.iloc[2] == "ValueError: too fast"
    points = [{"kind": k, "value": v, "rate": r} for k, v, r in table.iloc[:, :3].to_numpy()]
    result = eda.minimize(as_in_fixture, NAMED, initial=points, budget=5, checkpoint=path)
    assert (result.value, result.evaluations, result.failures) == (0.5, 5, 1)


COPY_AND_DIE = """
import os, pathlib, shutil, subprocess, sys, eda
path = pathlib.Path(sys.argv[1])
READ = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('PRAGMA user_version'); "
def meddle(so_far):
    if so_far.evaluations == 32:
        for file in path.parent.glob("run.db*"):
            shutil.copy(file, file.with_name("copy-" + file.name))
        subprocess.run([sys.executable, "-c", READ + "c.close()", path], check=True)
    if so_far.evaluations == 160:
        os.kill(os.getpid(), 9)
class Random:
    spaces = ["bits"]
    def search(self, task):
        while True:
            yield task.space.sample(16, task.rng)
eda.maximize(sum, eda.Bits(99), algorithm=Random(), checkpoint=path, callback=meddle)
"""


def test_a_run_that_copies_its_own_journal_loses_nothing_to_a_reader_and_a_kill(path):
    assert not python(COPY_AND_DIE, path).stderr
    # Taking the journal waits for the killed run's writer to end.
    with eda.Run(eda.Bits(99), checkpoint=path, budget=160, algorithm=Random()) as run:
        assert run.result().evaluations == 160


class Random:
    spaces = ("bits",)

    def search(self, task):
        while True:
            yield task.space.sample(16, task.rng)


def test_a_copy_taken_during_a_run_is_whole_and_resumes(path):
    copy, counts = path.with_name("copy.db"), []

    def keep(so_far):
        eda.copy_journal(path, copy)
        counts.append((so_far.evaluations, len(read_journal(copy))))

    maximize(checkpoint=path, callback=keep)
    assert len(counts) > 2 and all(paid == copied for paid, copied in counts)
    assert outcome(maximize(checkpoint=copy, budget=90)) == outcome(maximize(budget=90))
    assert sorted(file.name for file in path.parent.iterdir()) == ["copy.db", "run.db"]


def test_a_copy_replaces_neither_its_source_nor_a_file_of_another_kind(path):
    maximize(checkpoint=path)
    (notes := path.with_name("notes.txt")).write_text("mine\n" * 50)
    for destination in (path, notes):
        before = destination.read_bytes()
        with pytest.raises(ValueError, match=r"in use|not a journal"):
            eda.copy_journal(path, destination)
        assert destination.read_bytes() == before


def test_a_copy_keeps_another_runs_journal(path):
    maximize(checkpoint=path)
    maximize(checkpoint=(other := path.with_name("other.db")), seed=2)
    before = read_journal(other)
    eda.copy_journal(path, other)
    assert read_journal(path.with_name("other.old1.db")).equals(before)


def test_a_version_1_journal_is_rewritten_only_when_there_is_something_to_add(path):
    shutil.copy(FIXTURE, path)
    before = read_journal(path)
    points = before.iloc[:, :3].rename(columns={"value_": "value"})
    with eda.Run(NAMED, sense="min", initial=points, budget=3, checkpoint=path) as run:
        assert run.result().value == 0.5
    assert load(path).version == 1
    for budget in (5, 7):
        eda.minimize(as_in_fixture, NAMED, initial=points, budget=budget, checkpoint=path)
    assert (load(path).version, len(read_journal(path))) == (2, 7)
    assert read_journal(path)[:3].equals(before)


def test_a_version_1_journal_of_another_search_keeps_all_that_was_paid_for(path):
    shutil.copy(FIXTURE, path)
    with pytest.warns(UserWarning, match="from all 3 stored"):
        result = eda.minimize(as_in_fixture, NAMED, budget=6, checkpoint=path)
    assert (result.value, read_journal(path).value.tolist()[3:]) == (0.5, [9, 9, 9])


def test_a_version_2_journal_opens_with_its_outstanding_points(path):
    shutil.copy(FIXTURE.with_name("journal-v2.db"), path)
    table = read_journal(path)
    assert table.iloc[:, :4].to_numpy().tolist() == [["a", 1, 1.0, 2.0], ["a", 9, 3.0, 0.25]]
    initial = [{"kind": "ab"[i % 2], "value": i + 1, "rate": 1.0} for i in range(3)]
    with eda.Run(NAMED, sense="min", initial=initial, checkpoint=path) as run:
        assert (run.ask(), run.result().value) == (initial[2:], 0.25)


def test_an_asynchronous_run_resumes_exactly_and_never_repeats_what_it_saved(path, tmp_path):
    log, rng = tmp_path / "calls", np.random.default_rng(0)
    log.touch()

    def uneven(x):
        time.sleep(0.002 * 10 ** np.random.default_rng().random())
        with log.open("a") as file:
            file.write("".join(map(str, x)) + "\n")
        return TRAP(x)

    def optimise():
        with ThreadPoolExecutor(4) as threads:
            options = {"budget": 400, "seed": 1, "checkpoint": path, "asynchronous": True}
            return eda.maximize(uneven, TRAP.space, executor=threads, **options)

    def calls():
        return log.read_text().split()

    eda.maximize(TRAP, TRAP.space, budget=400)  # so that no child has to load the kernels
    for _ in range(5):
        enough = len(calls()) + rng.integers(10, 50)
        (doomed := get_context("fork").Process(target=optimise)).start()
        while len(calls()) < enough and doomed.is_alive():
            time.sleep(0.002)
        doomed.kill()
        doomed.join()
        assert doomed.exitcode in (-9, 0)
    assert optimise().evaluations == len(table := read_journal(path)) == 400
    assert {"".join(map(str, x)) for x in table.iloc[:, :24].to_numpy()} <= set(calls())
    assert 400 <= len(calls()) <= 400 + 5 * 2 * 4
