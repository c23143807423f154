"""A table that was typed once gives one result, however it is saved or spelled."""

import csv
import io
import re
from functools import cache
from pathlib import Path

import pytest

import depnet
import eda

pytestmark = pytest.mark.filterwarnings("ignore")

SCREEN = Path(__file__).parents[2] / "fixtures" / "sheets" / "screen.csv"
SPACE = eda.Space(
    {
        "solvent": eda.Choice(["THF", "DMF", "Et₂O"]),
        "dry": eda.Choice([False, True]),
        "loading": eda.Real(0.5, 4, step=0.5),
        "rpm": eda.Int(400, 1600, step=50),
    }
)
DATE, MONTHS = r"(\d\d)\.(\d\d)\.(\d{4})", {"02": "Feb", "12": "Dec"}
SPELLINGS = {
    "titles": ("Screen 4\nRoom 12,2024\n\n", ",", lambda cell: cell),
    "tabs": ("", "\t", lambda cell: cell),
    "german": ("", ";", lambda c: c if c.count(".") > 1 else c.translate({44: 46, 46: 44})),
    "bare": ("", "|", lambda cell: re.sub("[%,]", "", re.sub(DATE, r"\3-\2-\1", cell))),
    "american": ("", ",", lambda cell: re.sub(DATE, r"\2/\1/\3", cell)),
    "months": ("", ",", lambda c: re.sub(DATE, lambda m: f"{m[1]} {MONTHS[m[2]]} {m[3]}", c)),
}


@cache
def results(path):
    network = depnet.learn(table := depnet.read_table(path))
    plan = eda.plan_round(SPACE, path, 2, maximize="yield")
    expected = network.predict(table, "yield")
    return table.to_dict(), list(expected), plan.points.to_dict(), plan.best[0].values


@pytest.mark.parametrize("kind", [".xlsx", ".xls", ".ods"])
def test_as_libreoffice_saves_it(kind):
    assert results(SCREEN.with_suffix(kind)) == results(SCREEN)
    assert results(SCREEN)[-1] == {"yield": 81.1}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_as_others_would_type_it(tmp_path, kind):
    (title, separator, spelled), text = SPELLINGS[kind], io.StringIO()
    rows = csv.reader(SCREEN.read_text("utf-8").splitlines())
    csv.writer(text, delimiter=separator).writerows(map(spelled, row) for row in rows)
    (path := tmp_path / "t.csv").write_text(title + text.getvalue(), "utf-8")
    assert results(path) == results(SCREEN)
