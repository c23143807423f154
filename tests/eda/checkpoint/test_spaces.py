"""A stored value belongs to its point, whatever has become of the space."""

import enum
import json
import math
import operator
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from random_spaces import random_case

import eda
from eda import Choice, Int, Levels, Permutation, Real, Space, Subset
from eda.checkpoint.fingerprints import fingerprints

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


class Kernel:
    def __init__(self, width):
        self.width, self.lock, self.me = width, threading.Lock(), self

    def get(self):
        return self.width


class Slotted:
    __slots__ = ("width",)

    def __init__(self, width):
        self.width = width


@dataclass
class Shy:
    width: int = field(repr=False)


class Mode(enum.Enum):
    SLOW, FAST, OFF = 0, 100, 7


def closure(width):
    def get():
        return width

    return get


# For each kind of object: how to make one of a width, and how to read that back.
KINDS = {
    "object": (Kernel, operator.attrgetter("width")),
    "slots": (Slotted, operator.attrgetter("width")),
    "hidden field": (Shy, operator.attrgetter("width")),
    "enum": (Mode, operator.attrgetter("value")),
    "lambda": (lambda w: {0: lambda: 0, 100: lambda: 100, 7: lambda: 7}[w], operator.call),
    "closure": (closure, operator.call),
    "method": (lambda w: Kernel(w).get, operator.call),
    "partial": (lambda w: partial(Kernel.get, Kernel(w)), operator.call),
    "long array": (lambda w: np.eye(1, 2001, 1000) * w, np.sum),
    "table": (lambda w: pd.DataFrame(np.eye(1, 201, 100).T * w), lambda t: t[0].sum()),
    "nested": (lambda w: {"k": [Slotted(w)], "s": {"a", "b"}}, lambda d: d["k"][0].width),
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_object_is_recognised_wherever_it_is_listed_or_refused(kind, path):
    make, width = KINDS[kind]

    def objective(x):
        return width(x["kernel"]) + x["shift"]

    def run(widths, budget):
        space = Space({"kernel": Choice([make(w) for w in widths]), "shift": Int(0, 1)})
        return eda.minimize(objective, space, checkpoint=path, budget=budget, seed=0)

    run([0, 100], 4)
    assert not run([0, 100], 4).notes
    result = run([100, 7, 0], 5)
    assert result.value == objective(result.x) == 0
    assert all(objective(row) == row["value"] for row in result.evaluated.to_dict("records"))
    before = path.read_bytes()
    with pytest.raises(ValueError, match="none of the choices can be recognised"):
        run([7, 100], 9)
    assert path.read_bytes() == before


def many_fingerprints():
    others = [math.sin, np.sin, Kernel, json, re.compile("a"), Path("a"), math.nan, b"a"]
    return fingerprints(Choice([*(make(100) for make, _ in KINDS.values()), *others, 1, 1.0, True]))


def test_fingerprints_are_the_same_in_another_process():
    code = "from test_spaces import *; print(*many_fingerprints())"
    ours = Path(__file__).parent
    folders = os.pathsep.join(map(str, [ours, ours.parents[1], ours.parents[2]]))
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code],
            env=os.environ | {"PYTHONPATH": folders, "PYTHONHASHSEED": seed},
        )
        for seed in "12"
    )
    assert first == second
    assert len(set(first.split())) == len(many_fingerprints())


def test_objects_that_show_nothing_are_recognised_only_as_themselves(path):
    def run(choices):
        space = Space({"mode": Choice(choices)})
        return eda.minimize(lambda x: x["mode"] is not fast, space, checkpoint=path, budget=2)

    fast, slow = object(), object()
    for choices in ([fast, slow], [slow, fast]):
        with pytest.warns(UserWarning, match="cannot be told apart"):
            assert run(choices).x["mode"] is fast
    with pytest.raises(ValueError, match="can be recognised"):
        run([object(), object()])


def test_an_object_that_the_objective_changes_is_still_itself_and_a_label_can_stand_for_it(path):
    def objective(x):
        x["kernel"].calls = 1
        return x["kernel"].width + x["shift"]

    space = Space({"kernel": Choice([Kernel(0), Kernel(100)]), "shift": Int(0, 1)})
    for budget in (2, 4):
        eda.minimize(objective, space, checkpoint=path, budget=budget, noisy=False)
    labels = space.variables[0].labels
    named = Space({"kernel": Choice(labels[::-1]), "shift": Int(0, 1)})
    by_label = eda.minimize(
        lambda x: 100 * labels.index(x["kernel"]) + x["shift"],
        named,
        checkpoint=path,
        budget=4,
        noisy=False,
    )
    assert by_label.x["kernel"] == labels[0]


def test_a_journal_without_fingerprints_resumes_with_a_warning(path):
    space = Space({"kernel": Choice([Kernel(0), Kernel(100)]), "value": Int(1, 9)})
    shutil.copy(Path(__file__).parents[2] / "fixtures" / "journal-v1.db", path)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DELETE FROM evaluations")
        query = "UPDATE settings SET value = ? WHERE name = 'space'"
        connection.execute(query, [json.dumps(space.describe())])
    with pytest.warns(UserWarning, match="only by their order"):
        assert eda.minimize(len, space, checkpoint=path, budget=2).evaluations == 2


def score(x):
    return sum(map(ord, repr(sorted(x.items()) if isinstance(x, dict) else list(x))))


RATE = {"rate": Real(0.1, 1, log=True)}
SOME = pd.DataFrame({"load": [5, 9, 20, 30, 2, 7], "metal": list("aabbcc")})
WIDER = [
    (Space({"n": Int(4, 20, step=4)}), Space({"n": Int(0, 5000, step=2)})),
    (Space({"n": Levels([1, 5, 9, 20])}), Space({"n": Int(0, 99)})),
    (Space({"k": Choice(list("abcd"))}), Space({"k": Choice(list("xdcbayzw"))})),
    (Space(RATE | {"k": bool}), Space({"k": bool, "rate": Real(0, 10)})),
    (Space(RATE | {"k": Real(2, 2)}), Space(RATE | {"k": Real(1, 3)})),
    (
        Space(RATE | {"k": Choice(["a"])}),
        Space(RATE | {"k": Choice(["b", "a"]), "depth": Int(1, 9, when={"k": ["b"]})}),
    ),
    (Space({"n": Int(1, 9)}, limits=[{"sum": {"n": 1}, "at_most": 4}]), Space({"n": Int(1, 9)})),
    (Space({"s": Subset([1, 3, 5, 7], size=2)}), Space({"s": Subset(8, size=(1, 3))})),
    (eda.Candidates(SOME[:4]), eda.Candidates(SOME[::-1])),
    (Subset(list("abcd"), size=2), Subset(list("abcde"), size=2)),
    (eda.Reals(2, 0, 1), eda.Reals(2, -1, 1)),
    (eda.Bits(2), eda.Categories([2, 4])),
]


@pytest.mark.parametrize(("narrow", "wide"), WIDER, ids=str)
def test_a_wider_space_keeps_all_that_was_paid_for_and_a_narrower_is_refused(narrow, wide, path):
    def run(space, budget):
        options = {"budget": budget, "checkpoint": path, "seed": 0}
        return eda.minimize(lambda x: calls.append(x) or score(x), space, **options)

    calls = []
    run(narrow, 4)
    assert "holds every point" in run(wide, 5).notes[0]
    result = run(wide, 6)
    assert not result.notes
    table = eda.read_journal(path)
    assert len(calls) == len(table) == result.evaluations == 6
    np.testing.assert_allclose(wide.encode(table.iloc[:, :-3]), wide.encode(calls))
    assert table["value"].tolist() == list(map(score, calls))
    before = path.read_bytes()
    with pytest.raises(ValueError, match="may only be widened"):
        run(narrow, 9)
    assert path.read_bytes() == before


def test_outstanding_points_are_carried_to_a_wider_space(path):
    with eda.Run(Space({"n": Int(50, 99)}), checkpoint=path) as run:
        first, *others = run.ask(3)
        run.tell(first, 1)
    for _ in range(2):
        with eda.Run(Space({"n": Int(0, 99)}), checkpoint=path) as run:
            assert (run.ask(), run.result().x) == (others, first)


@pytest.mark.parametrize(
    "other",
    [
        {"p": Permutation(4)},
        {"p": Subset(3, size=3)},
        {"p": Permutation(3), "new": bool},
        {"q": Permutation(3)},
    ],
    ids=str,
)
def test_a_space_with_no_place_for_the_points_is_refused(other, path):
    eda.minimize(score, Space({"p": Permutation(3)}), checkpoint=path, budget=2)
    with pytest.raises(ValueError, match="another space"):
        eda.Run(Space(other), sense="min", checkpoint=path)


@pytest.mark.parametrize("seed", range(6))
def test_every_kind_of_variable_resumes_and_reads_back(seed, path):
    def run(**options):
        return eda.minimize(score, random_case(seed).space, seed=1, **options)

    run(budget=3, checkpoint=path)
    result = run(budget=6, checkpoint=path)
    assert not result.notes
    assert eda.read_result(path).x == result.x
    assert eda.read_journal(path).equals(result.evaluated)
