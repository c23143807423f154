"""A journal read without its objective gives the run's own answer, or says what it lacks."""

import shutil

import numpy as np
import pytest

import eda


def noisy_run(path, **options):
    rng = np.random.default_rng(0)
    options |= {"budget": 1000, "seed": 0, "noisy": True, "checkpoint": path}
    return eda.maximize(lambda x: x.sum() + rng.normal(), eda.Bits(4), **options)


def test_a_noisy_journal_gives_the_estimate_and_not_the_luckiest_value(tmp_path):
    def keep(so_far):
        if so_far.evaluations == 900:
            eda.copy_journal(path, copy)

    path, copy = tmp_path / "run.db", tmp_path / "copy.db"
    run, read = noisy_run(path, callback=keep), eda.read_result(path)
    assert (read.value, read.standard_error) == (run.value, run.standard_error)
    assert (read.x.tolist(), read.repeats) == (run.x.tolist(), run.repeats)
    unfinished = eda.read_result(copy)
    assert unfinished.x.tolist() == [1, 1, 1, 1]
    assert abs(unfinished.value - 4) < 3 * unfinished.standard_error < 1
    assert eda.read_journal(copy)["value"].max() > 5


def test_a_copy_without_its_log_says_where_the_evaluations_are(tmp_path):
    path, alone, both = (tmp_path / name for name in ("run.db", "alone.db", "both.db"))
    with eda.Run(eda.Bits(9), checkpoint=path) as run:
        shutil.copy(path, alone)
        run.add(np.eye(9)[:5], range(5))
        for ending in ("", "-wal"):
            shutil.copy(f"{path}{ending}", f"{both}{ending}")
    for _ in range(2):  # the first reading takes the log in, which is then not missed
        whole = eda.read_result(both)
        assert (whole.value, whole.notes) == (4, [])
    with pytest.raises(ValueError, match=r"alone\.db-wal"):
        eda.read_result(alone)
    with pytest.warns(UserWarning, match="put that file beside it"):
        eda.Run(eda.Bits(9), checkpoint=alone).close()

    with eda.Run(eda.Bits(9), checkpoint=path) as run:
        shutil.copy(path, alone)
        run.add(np.ones(9), 9)
    stale = eda.read_result(alone)
    assert (stale.value, "alone.db-wal" in stale.notes[0]) == (4, True)
    assert not eda.read_result(path).notes
