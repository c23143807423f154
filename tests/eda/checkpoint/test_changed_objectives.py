"""A stored value counts only while today's objective would give it."""

import os
import sqlite3
import sys
import threading
import warnings
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from small_runs import small

import eda
from eda.checkpoint import identity
from eda.checkpoint.identity import fingerprint, matches

SPACE = eda.Space({"a": eda.Int(1, 4), "b": eda.Int(1, 4)})


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def minimize(function, **options):
    return eda.minimize(function, SPACE, checkpoint="run.db", seed=1, **options)


def total(x):
    return x["a"] + x["b"]


def test_another_functions_values_are_kept_but_do_not_count():
    assert minimize(total).value == 2
    before = eda.read_journal("run.db")
    said = f"{len(before)} earlier evaluations no longer count.*run.old1.db"
    with pytest.warns(UserWarning, match=said):
        result = minimize(lambda x: 1000 - total(x))
    assert (result.value, result.x) == (992, {"a": 4, "b": 4})
    assert eda.read_result("run.db").value == 992
    assert eda.read_journal("run.old1.db").equals(before)
    with warnings.catch_warnings(action="error"):
        assert minimize(lambda x: 1000 - total(x)).evaluations == result.evaluations


@pytest.mark.filterwarnings("ignore:The objective has changed")
@pytest.mark.parametrize(
    ("function", "limit", "best"),
    [(lambda x: total(x) - 9 * (x["a"] == 4), 0, -4), (total, 3, 4)],
)
def test_a_change_away_from_the_best_point_or_in_a_constraint_is_seen(function, limit, best):
    minimize(total, constraints=lambda x: 0 - x["a"])
    assert minimize(function, constraints=lambda x: limit - x["a"]).value == best


def test_mending_a_crash_costs_two_calls_once():
    calls = []

    def fragile(x):
        calls.append(x)
        return total(x) if len(calls) <= 5 else 1 / 0

    def mended(x):
        calls.append(x)
        return total(x)

    with pytest.raises(ZeroDivisionError):
        minimize(fragile, budget=12)
    calls.clear()
    for _ in range(3):
        assert minimize(mended, budget=12).evaluations == 12
        assert len(calls) == 2 + 7


def test_points_that_failed_are_tried_again_once_they_are_mended():
    assert minimize(lambda x: total(x) / (x["a"] > 1), on_error="skip").value == 3
    assert minimize(total, on_error="skip").value == 2


def test_a_slip_that_breaks_every_point_leaves_the_journal_alone():
    before = minimize(total).evaluated
    with pytest.raises(ValueError, match=r"now fails where the journal has values .KeyError"):
        minimize(lambda x: x["c"], on_error="skip")
    assert eda.read_journal("run.db").equals(before)


@pytest.mark.filterwarnings("ignore:The objective has changed")
@pytest.mark.parametrize(("shift", "holds"), [(0.0, True), (20.0, False)])
def test_noise_is_not_taken_for_a_change(shift, holds):
    rng = np.random.default_rng(0)
    options = {"algorithm": small("umda"), "budget": 48, "checkpoint": "run.db", "seed": 1}
    eda.minimize(lambda x: x.sum() + rng.normal(), eda.Bits(40), **options)
    eda.minimize(lambda x: x.sum() + rng.normal() + shift, eda.Bits(40), **options)
    assert Path("run.old1.db").exists() != holds


def test_workers_measure_again_too():
    minimize(total, budget=4)
    with pytest.warns(UserWarning, match="objective has changed"):
        assert minimize(lambda x: -x["a"], budget=4, timeout=600).value < 0


SOURCES = {
    "global": "K = {}\ndef f(x): return K",
    "helper": "def g(): return {}\ndef f(x): return [g() for _ in x]",
    "closure": "def make(k): return lambda x: k\nf = make({})",
    "default": "def f(x, k={}): return k",
    "partial": "f = partial(pow, exp={})",
    "cached": "@cache\ndef f(x): return {}",
    "array": "W = np.full(9, {})\ndef f(x): return W @ x",
    "frame": "T = pd.DataFrame(dict(a=['u'], b=[{}]))\ndef f(x): return T.b[0]",
    "text": "T = pd.DataFrame(dict(a=['u{}'] * 300_000))\ndef f(x): return T",
    "attribute": "class C:\n def __call__(s, x): return s.k\nf = C(); f.k = {}",
    "method": "class C:\n def g(s): return {}\n def f(s, x): return s.g()\nf = C().f",
    "property": "class C:\n @property\n def k(s): return {}\nc = C()\ndef f(x): return c.k",
    "fitted": "class M:\n def get_params(s, deep): return 0\nm = M(); m.w_ = {}\nf = lambda x: m",
    "file": "Path('k.txt').write_text('{}')\ndef f(x): return open('k.txt').read()",
    "own attribute": "def f(x): return f.k\nf.k = {}",
    "joined": "D = Path('d'); D.mkdir(exist_ok=True); (D / 'k').write_text('{}')\n"
    "def f(x): return (D / 'k').read_text()",
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_fingerprint_follows_all_that_a_function_refers_to(kind):
    def taken(number):
        names = {"__name__": "notebook", "np": np, "pd": pd, "Path": Path}
        exec(SOURCES[kind].format(number), names := names | {"cache": cache, "partial": partial})
        return fingerprint(names["f"])

    assert matches(taken(1), taken(1))
    assert not matches(taken(1), taken(2))


@pytest.mark.parametrize("text", ["~\0", "a\ud800", "x" * 5000], ids=["nul", "surrogate", "long"])
def test_an_objective_may_hold_any_text(text):
    assert minimize(lambda x: total(x) * bool(text)).value == 2


def test_a_fingerprint_sees_a_folder_of_data_grow():
    def objective(x):
        return len(os.listdir("images"))

    Path("images").mkdir()
    Path("images/1.png").touch()
    assert matches(before := fingerprint(objective), fingerprint(objective))
    Path("images/2.png").touch()
    assert not matches(before, fingerprint(objective))


@pytest.mark.parametrize(
    ("reading", "file"),
    [
        ("open(f'fold{x}.txt')", "fold1.txt"),
        ("open('fold{}.txt'.format(x))", "fold1.txt"),
        ("open(f'data/fold{x}')", "data/fold1"),
        ("open(f'{x}/train.csv')", "data/train.csv"),
        ("glob('*.dat')", "1.dat"),
        ("glob('HERE/**/*.dat')", "data/1.dat"),
        ("json.load(open('settings.json'))", "named.bin"),
        ("run('sh all.sh')", "data/1.csv"),
        ("importlib.import_module('plugin')", "plugin.py"),
    ],
)
def test_a_fingerprint_sees_files_whose_names_are_put_together(reading, file, monkeypatch):
    Path("data").mkdir()
    Path("settings.json").write_text('{"weights": "named.bin"}')
    Path("all.sh").write_text("cat data/*.csv")
    Path(file).write_text("1")
    monkeypatch.syspath_prepend(Path.cwd())
    reading = reading.replace("HERE", os.getcwd())
    exec(f"def f(x): return {reading}", names := {"__name__": "notebook"})
    before = fingerprint(names["f"])
    Path("unrelated.md").write_text("notes")
    assert matches(before, fingerprint(names["f"]))
    Path(file).write_text("22")
    assert not matches(before, fingerprint(names["f"]))


def test_an_objective_with_a_database_is_always_measured_again_but_not_one_with_a_lock():
    lock = threading.Lock()
    with closing(sqlite3.connect(":memory:")) as database:
        assert not matches(*(fingerprint(lambda x: database) for _ in range(2)))
    assert matches(*(fingerprint(lambda x: lock) for _ in range(2)))


def test_a_fingerprint_sees_a_package_installed_again(tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "_library_folders", lambda: (str(tmp_path),))
    monkeypatch.setitem(sys.modules, "plant", plant := ModuleType("plant"))
    plant.__file__, taken = str(tmp_path / "plant.py"), []
    for source in ("def cost(x): return 1", "def cost(x): return 22"):
        Path(plant.__file__).write_text(source)
        exec(source, vars(plant))
        taken.append(fingerprint(plant.cost))
    assert matches(taken[1], fingerprint(plant.cost)) and not matches(*taken)


@pytest.mark.filterwarnings("ignore:The objective has changed")
def test_a_journal_with_failures_is_checked_away_from_the_best_point_too():
    minimize(lambda x: total(x) / (x["b"] != 2), on_error="skip")
    changed = minimize(lambda x: (total(x) - 9 * (x["a"] == 4)) / (x["b"] != 2), on_error="skip")
    assert changed.value == -4


@pytest.mark.filterwarnings("ignore:The run departed")
def test_a_point_that_is_no_longer_allowed_is_not_the_best():
    minimize(total)
    stricter = eda.Space({"a": eda.Int(1, 4), "b": eda.Int(1, 4)}, allowed=lambda x: x["a"] > 2)
    assert eda.minimize(total, stricter, checkpoint="run.db").x == {"a": 3, "b": 1}
    run = eda.Run(stricter, sense="min")
    run.add([{"a": 1, "b": 1}, {"a": 4, "b": 4}], [2, 8])
    assert run.result().value == 8
