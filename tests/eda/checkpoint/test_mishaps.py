"""Whatever happens to the journal or its writer during a run, no evaluation is lost."""

import os
import shutil
import signal
import struct
import sys
import time
from multiprocessing import get_context
from pathlib import Path

import psutil
import pytest
from small_runs import small

import eda

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.*fork:DeprecationWarning")
PATH = Path("runs/run.db")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PATH.parent.mkdir()


def run(mishaps):
    """`mishaps` has what happens during some of the 40 evaluations, by their numbers."""
    numbers = iter(range(40))

    def objective(x):
        mishaps.get(next(numbers), bool)()
        return x.sum()

    return eda.maximize(
        objective, eda.Bits(30), algorithm=small("umda"), budget=40, checkpoint=PATH
    )


def kill_writer():
    for child in psutil.Process().children():
        if child.status() != psutil.STATUS_ZOMBIE and str(PATH.resolve()) in child.cmdline():
            child.kill()
            return
    pytest.fail("there is no writer")


MISHAPS = {
    "deleted": PATH.unlink,
    "folder deleted": lambda: shutil.rmtree(PATH.parent, ignore_errors=True),
    "log deleted": Path(f"{PATH}-wal").unlink,
    "renamed": lambda: PATH.rename("moved.db"),
    "moved to another disk": lambda: (shutil.copy(PATH, "copy.db"), PATH.unlink()),
    "writer killed": kill_writer,
}


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("at", [5, 39])
def test_the_journal_ends_up_whole_and_in_its_place(mishap, at):
    result = run({at: MISHAPS[mishap]})
    assert eda.read_journal(PATH).equals(result.evaluated)
    assert list(PATH.parent.iterdir()) == [PATH]


@pytest.mark.parametrize("content", [b"", b"x" * 4096 * 8], ids=["emptied", "filled"])
def test_a_journal_that_is_written_over_is_written_again_or_stops_the_run(content):
    def write_over():
        time.sleep(0.15)  # the writer folds its log in, so the file alone holds the first results
        PATH.write_bytes(content)

    try:
        result = run({20: write_over})
    except (OSError, ValueError) as error:
        assert PATH.name in str(error) and error.result.evaluations >= 20
    else:
        assert eda.read_journal(PATH).equals(result.evaluated)


def test_an_objective_may_change_the_current_folder(tmp_path):
    def elsewhere(sign):
        os.chdir(tmp_path)
        objective = lambda x: os.chdir(tmp_path / "runs") or sign * (1 + x.sum())  # noqa: E731
        return eda.maximize(objective, eda.Bits(9), algorithm="cga", budget=4, checkpoint="run.db")

    elsewhere(1)
    with pytest.warns(UserWarning, match="objective has changed"):
        assert elsewhere(-1).value < 0
    assert sorted(path.name for path in tmp_path.rglob("*.db")) == ["run.db", "run.old1.db"]
    assert not os.listdir()


def test_a_file_that_takes_its_place_is_left_alone():
    def replace():
        Path("mine").write_text("mine")
        Path("mine").replace(PATH)

    with pytest.raises(OSError, match="another file has taken its place") as raised:
        run({5: replace})
    assert PATH.read_text() == "mine"
    assert raised.value.result.evaluations >= 5
    assert len(eda.read_journal(next(PATH.parent.glob("run.rescued-*.db")))) >= 5


def test_a_rename_and_a_kill_leave_two_whole_files():
    mishaps = {5: MISHAPS["renamed"], 20: lambda: os.kill(os.getpid(), signal.SIGKILL)}
    (doomed := get_context("fork").Process(target=run, args=[mishaps])).start()
    doomed.join()
    while not PATH.exists() or len(list(PATH.parent.iterdir())) > 1:
        time.sleep(0.01)
    assert len(eda.read_journal(PATH)) == 20
    assert len(eda.read_journal("moved.db")) <= 20


def test_the_file_soon_needs_no_log():
    with eda.Run(eda.Bits(4), algorithm=small("umda"), checkpoint=PATH) as lent:
        lent.add([[0, 1, 0, 1]], [value := 1234.5678])
        deadline = time.monotonic() + 60
        while struct.pack(">d", value) not in PATH.read_bytes():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        shutil.copy(PATH, "alone.db")
    with pytest.warns(UserWarning, match="beside it as alone.db-wal"):
        assert eda.read_journal("alone.db")["value"].tolist() == [value]


@pytest.mark.parametrize("executable", [None, "host", "python-broken", "frozen"])
def test_a_journal_is_written_where_python_is_embedded(executable, monkeypatch):
    if executable:
        Path(executable).write_text(f"#!/bin/sh\ntouch {executable}.ran")
        Path(executable).chmod(0o755)
    monkeypatch.setattr(sys, "executable", executable and os.path.abspath(executable))
    monkeypatch.setattr(sys, "frozen", executable == "frozen", raising=False)
    assert run({}).evaluations == len(eda.read_journal(PATH)) == 40
    assert not Path("host.ran").exists() and not Path("frozen.ran").exists()
