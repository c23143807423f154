import signal
import sys
from collections import namedtuple
from math import isnan, nan
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pytest

import eda
from eda.evaluation.outcomes import read_point, read_points

BOTH = ("time", "size")


@pytest.mark.parametrize(
    "returned",
    [
        {"size": 2, "time": 1.5},
        pd.Series({"size": 2, "time": 1.5}),
        namedtuple("Measured", "size time")(2, 1.5),
        (1.5, 2),
        np.array([1.5, 2]),
        pd.Series([1.5, 2]),
    ],
)
def test_objectives_are_read_by_name_or_else_in_order(returned):
    assert read_point(returned, BOTH) == ((1.5, 2.0), {})
    assert read_points(returned, 1, BOTH).values == [(1.5, 2.0)]
    assert read_points([returned] * 2, 2, BOTH).values == [(1.5, 2.0)] * 2


def test_other_keys_are_kept_in_a_form_that_json_holds():
    returned = {"time": 3, 7: np.int64(1), "curve": np.arange(2.0), "log": PurePosixPath("a/b")}
    assert read_point(returned, ["time"]) == (3.0, {"7": 1, "curve": [0, 1], "log": "a/b"})
    assert "time" in returned


@pytest.mark.parametrize("table", [dict, pd.DataFrame])
def test_many_points_may_come_as_columns(table):
    outcomes = read_points(table({"size": [3, 4], "note": ["a", "b"], "time": [1, 2]}), 2, BOTH)
    assert outcomes.values == [(1, 3), (2, 4)]
    assert outcomes.outputs == {0: {"note": "a"}, 1: {"note": "b"}}


def test_one_nan_fails_every_objective():
    assert all(map(isnan, read_point(nan, BOTH)[0]))


@pytest.mark.parametrize(
    ("returned", "complaint"),
    [
        ({"time": 1, "Size": 2}, "no 'size'"),
        ((1, 2, 3), "dict with time, size"),
        (1.0, "dict with time, size"),
        ({"time": 1, "size": "big"}, "real number for 'size'"),
    ],
)
def test_a_wrong_result_is_named(returned, complaint):
    with pytest.raises((TypeError, ValueError), match=complaint):
        read_point(returned, BOTH)


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_objective_that_exits_fails_its_point_or_says_why_the_run_ends(vectorized):
    def exits(x):
        return sys.exit(0) if (x == 2).any() else x[..., 0]

    options = {"initial": [[0], [1], [2]], "budget": 3, "vectorized": vectorized}
    result = eda.maximize(exits, eda.Categories([3]), on_error="skip", **options)
    assert (result.value, result.failures) == (1, 1)
    with pytest.warns(UserWarning, match=r"sys.exit\(0\)"), pytest.raises(SystemExit):
        eda.maximize(exits, eda.Categories([3]), **options)


def test_a_signal_handler_that_exits_is_not_taken_for_a_failure():
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with pytest.raises(SystemExit):
            eda.maximize(
                lambda x: signal.raise_signal(signal.SIGTERM), eda.Bits(3), on_error="skip"
            )
    finally:
        signal.signal(signal.SIGTERM, before)
