"""Each of pandas' column types, through `learn` and through the classifier's inputs."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import depnet
from depnet.data.tables import encode
from eda.neural.features import fit_features, inputs_of

pytestmark = pytest.mark.filterwarnings("ignore:Binned")

DAYS = pd.to_datetime(["2024-01-01", "2024-03-01"])
PAIRS = {
    **{
        kind: pd.Series([3, 7], dtype=kind)
        for kind in ("int8", "uint64", "Int16", "int64[pyarrow]")
    },
    **{
        kind: pd.Series([0.1, 0.7]).astype(kind)
        for kind in ("float16", "float32", "Float32", "Float64", "float[pyarrow]", "longdouble")
    },
    **{kind: pd.Series([False, True], dtype=kind) for kind in ("bool", "boolean", "bool[pyarrow]")},
    **{kind: pd.Series(["a", "b"], dtype=kind) for kind in ("object", "string", "category")},
    "versions": pd.Series(["3.1", "3.10"]),
    "codes": pd.Series(["007", "7"]),
    "large": pd.Series([2**62, 2**62 + 2**20]),
    "narrow category": pd.Series(np.float32([0.1, 0.7]), dtype="category"),
    "sparse": pd.Series([0, 0.7], dtype="Sparse[float32]"),
    "dictionary": pd.Series(
        pd.arrays.ArrowExtensionArray(pa.array(["a", "b"]).dictionary_encode())
    ),
    "decimal": pd.Series([Decimal("0.10"), Decimal("0.70")]),
    "bytes": pd.Series([b"a", b"b"]),
    "datetime": pd.Series(DAYS),
    "zoned": pd.Series(DAYS.tz_localize("Europe/Madrid")),
    "date": pd.Series(DAYS.date),
    "arrow date": pd.Series(DAYS.date, dtype="date32[pyarrow]"),
    "time": pd.Series([dt.time(8), dt.time(9)]),
    "duration": pd.Series(pd.to_timedelta([1, 2], unit="h")),
    "period": pd.Series(DAYS.to_period("M")),
    "interval": pd.Series(pd.interval_range(0, 2)),
    "complex": pd.Series([1j, 2j]),
}
STEPS = np.random.default_rng(0).permutation(100)
MOMENTS = pd.Timestamp("2024-01-01") + pd.to_timedelta(STEPS, unit="D")
QUANTITIES = {
    "body mass index": pd.Series(STEPS * 3),
    "year": pd.Series(1920 + STEPS),
    "temperature": pd.Series(20 + STEPS),
    "float32": pd.Series(STEPS / 10, dtype="float32"),
    "decimal": pd.Series([Decimal(int(step)) / 10 for step in STEPS]),
    "text": pd.Series(STEPS / 10).astype(str),
    "duration": pd.Series(pd.to_timedelta(STEPS, unit="min")),
    "datetime": pd.Series(MOMENTS),
    "zoned": pd.Series(MOMENTS.tz_localize("Europe/Madrid")),
    "date": pd.Series(MOMENTS.date),
}


def table_of(pair):
    return pd.DataFrame({"x": pair.iloc[[0, 1] * 30].reset_index(drop=True), "y": ["p", "q"] * 30})


@pytest.mark.parametrize("kind", PAIRS)
def test_two_values_are_two_states_before_and_after_saving(kind, tmp_path):
    table = table_of(PAIRS[kind])
    depnet.learn(table, "mean").save(tmp_path / "net.json")
    net = depnet.load(tmp_path / "net.json")
    assert len(net.nodes["x"]["states"]) == 2
    for cell in table["x"][1], table["x"].tolist()[1], str(table["x"][1]):
        assert net.conditional("y", {"x": cell})["q"] > 0.9
    assert net.pseudo_log_likelihood(table) > -0.1


@pytest.mark.parametrize("kind", PAIRS)
def test_two_values_are_two_inputs_of_a_classifier(kind):
    table = table_of(PAIRS[kind])[["x"]]
    inputs = inputs_of(table, fit_features(table, "range", ()))
    assert abs(inputs[0] - inputs[1]).max() == pytest.approx(1)


@pytest.mark.parametrize("name", QUANTITIES)
def test_a_quantity_is_binned_and_filled_in_its_own_terms(name, tmp_path):
    column = QUANTITIES[name]
    table = pd.DataFrame({name: column, "high": STEPS >= 60})
    depnet.learn(table, "mean").save(tmp_path / "net.json")
    net = depnet.load(tmp_path / "net.json")
    top = STEPS.argmax()
    for cell in column[top], str(column[top]):
        assert net.conditional("high", {name: cell})[True] > 0.9
    table[name] = column.mask(column.index == top)
    filled, middle = net.impute(table, seed=0)[name][top], column[np.argmax(STEPS == 50)]
    assert float(filled) > float(middle) if name == "text" else filled > middle


@pytest.mark.parametrize("name", ["row", "id", "index", "ticket"])
def test_identifiers_are_still_left_out(name):
    numbers = {"row": STEPS + 1, "ticket": STEPS + 50_000}.get(name, STEPS * 7)
    assert encode({name: numbers, "a": STEPS % 2}).notes == [f"Left out as identifiers: {name!r}."]


def test_amounts_held_as_text_are_not_called_identifiers():
    (note,) = encode({"price": [f"${step}.50" for step in STEPS], "a": STEPS % 2}).notes
    assert "numbers held as text: 'price'" in note


def test_a_float32_lies_in_the_bin_that_it_shows():
    x = np.float32([0.6, 0.7] * 20)
    encoded = encode({"x": x}, bins={"x": [0.7]})
    (variable,) = encoded.variables
    assert encoded.columns[0].tolist() == [0, 1] * 20
    assert [variable.code(cell) for cell in (x[1], float(x[1]), 0.7, 0.69999999)] == [1, 1, 1, 0]
    assert encode({"x": x}).variables[0].states == (0.6, 0.7)


def test_labels_that_look_the_same_are_one_with_a_note():
    table = pd.DataFrame(
        {"city": ["New York", "New\xa0York", "New York ", "Caf\xe9", "Cafe\u0301"] * 3}
    )
    encoded = encode(table)
    assert encoded.variables[0].states == ("Café", "New York")
    assert "count as one: 'city'" in encoded.notes[0]
    assert encoded.variables[0].codes(table["city"])[0].tolist() == [1, 1, 1, 0, 0] * 3
    assert inputs_of(table, fit_features(table, "range", ()))[:5, 1].tolist() == [1, 1, 1, 0, 0]
