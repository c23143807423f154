"""The examples in docstrings run in an empty folder, and draw without a screen."""

import sys
from collections.abc import Iterator

import pytest


@pytest.fixture(autouse=True)
def _examples_apart(request: pytest.FixtureRequest) -> Iterator[None]:
    is_example = isinstance(request.node, pytest.DoctestItem)
    if is_example:
        monkeypatch = request.getfixturevalue("monkeypatch")
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        monkeypatch.setenv("MPLBACKEND", "agg")
    yield
    if is_example and "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
