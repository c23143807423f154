import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

import eda
from eda.checkpoint.reading import file_address, load

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "run.db"
    with eda.Run(eda.Reals(3, 0, 1), algorithm="es", checkpoint=path, seed=1) as run:
        X = np.random.default_rng(0).random((150, 3))
        run.add(X, X.sum(axis=1), violations=X[:, 0] - 0.5)
        run.ask(2)
    return path


@pytest.mark.parametrize("missing", [1, 8, 512, 4096])
@pytest.mark.parametrize("version", [1, 2])
def test_a_journal_without_its_end_is_refused(version, missing, whole, tmp_path):
    source = FIXTURES / "journal-v1.db" if version == 1 else whole
    (path := tmp_path / "cut.db").write_bytes(source.read_bytes()[:-missing])
    with pytest.raises(ValueError, match="damaged"):
        eda.read_journal(path)


def test_a_changed_byte_never_gives_a_changed_table(whole, tmp_path):
    true, content, rng = eda.read_journal(whole), whole.read_bytes(), np.random.default_rng(0)
    path, opened = tmp_path / "hit.db", 0
    for place in rng.choice(np.flatnonzero(np.frombuffer(content, np.uint8)), 250):
        hit = bytearray(content)
        hit[place] ^= 1 << rng.integers(8)
        path.write_bytes(hit)
        with suppress(ValueError):
            table, opened = eda.read_journal(path), opened + 1
            assert table.equals(true) and table.attrs == true.attrs
    assert opened < 50


def test_zeros_and_infinities_keep_their_checksums(tmp_path):
    values = [-0.0, np.inf, -np.inf, np.nan, -np.nan, 2.0**70, 3]
    with eda.Run(eda.Bits(7), checkpoint=tmp_path / "run.db") as run:
        run.add(np.eye(7), values)
    assert eda.read_journal(tmp_path / "run.db").value.isna().sum() == 4
    assert np.array_equal(load(tmp_path / "run.db").values, values, equal_nan=True)


@pytest.mark.parametrize(
    ("path", "address"),
    [
        ("/runs/a b?#%.db", "file:///runs/a%20b%3F%23%25.db"),
        ("C:/runs/a.db", "file:///C:/runs/a.db"),
        ("//server/share/a.db", "file:////server/share/a.db"),
    ],
)
def test_an_address_never_names_a_host(path, address):
    assert file_address(path) == address


def test_a_path_with_odd_characters_opens(whole, tmp_path):
    path = shutil.copy(whole, tmp_path / "é ?mode=ro#%41.db")
    assert len(eda.read_journal(path)) == 150
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (2,)
