import importlib
import linecache
import sys

import numba
import pytest

FILES = {
    "calling": """
from depnet.arrays.kernels import kernel
from called import twice
from constants import SHIFT

@kernel
def answer(pair):
    return twice(pair.first) + SHIFT
""",
    "called": """
from depnet.arrays.kernels import inlined

@inlined
def twice(x):
    return 2 * x
""",
    "constants": """
from collections import namedtuple

SHIFT = 100
Pair = namedtuple("Pair", "first second")
""",
}


def test_other_peoples_functions_compile_beside_ours():
    importlib.import_module("depnet.arrays.kernels")
    exec("def double(x): return 2 * x", made := {})
    made["double"].__module__ = None
    assert numba.njit(made["double"])(4) == 8


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("2 * x", "30 * x", 130), ("= 100", "= 7", 9), ("first second", "second first", 102)],
)
def test_a_cached_kernel_follows_a_change_in_another_file(
    tmp_path, monkeypatch, old, new, expected
):
    def as_a_new_process():
        linecache.clearcache()
        for name in FILES:
            sys.modules.pop(name, None)
        answer = importlib.import_module("calling").answer
        found = answer(sys.modules["constants"].Pair(first=1, second=5))
        return found, sum(answer.stats.cache_hits.values())

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for name, text in FILES.items():
        (tmp_path / f"{name}.py").write_text(text)
    assert [as_a_new_process(), as_a_new_process()] == [(102, 0), (102, 1)]
    for name, text in FILES.items():
        if old in text:
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
    assert as_a_new_process() == (expected, 0)
