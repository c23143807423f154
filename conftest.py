"""What the tests share with the examples in docstrings."""

import os
import sys
from collections.abc import Iterator

import pytest

# The tests start many processes. Without bytecode on disk, each compiles pandas and SciPy afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# The workers fill the cores already.
for _limit in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_limit, "1")


@pytest.fixture(autouse=True)
def _examples_apart(request: pytest.FixtureRequest) -> Iterator[None]:
    """An example runs in an empty folder, and draws without a screen."""
    is_example = isinstance(request.node, pytest.DoctestItem)
    if is_example:
        monkeypatch = request.getfixturevalue("monkeypatch")
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
        monkeypatch.setenv("MPLBACKEND", "agg")
    yield
    if is_example and "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """What has been written is noted there."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setattr("depnet.io.keeping.user_cache_path", folder.joinpath)
        yield
