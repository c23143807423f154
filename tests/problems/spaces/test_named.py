import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eda
from eda import Choice, Int, Real, Space

MIXED = Space(
    {"kind": Choice(["a", "b"]), "depth": Int(1, 9), "rate": Real(1e-4, 1, log=True), "on": bool}
)
TOML = """
kind = { type = "choice", choices = ["a", "b"] }
depth = { type = "int", low = 1, high = 9 }
rate = { type = "real", low = 1e-4, high = 1, log = true }

[on]
type = "bool"
"""

variables = st.one_of(
    st.just(bool),
    st.lists(st.text(max_size=3) | st.none() | st.integers(), min_size=1, unique=True).map(Choice),
    st.builds(lambda a, w: Int(a, a + w), st.integers(-(10**9), 10**9), st.integers(0, 10**9)),
    st.builds(lambda a, w: Int(a, a + w, log=True), st.integers(1, 99), st.integers(0, 10**4)),
    st.builds(lambda a, w: Real(a, a + w), st.floats(-1e6, 1e6), st.floats(1e-3, 1e6)),
    st.builds(lambda a, k: Real(a, a * k, log=True), st.floats(1e-30, 1e9), st.floats(1.1, 1e9)),
)


@given(st.dictionaries(st.text(max_size=4), variables, min_size=1, max_size=5))
def test_points_survive_encoding_and_spaces_survive_description(definition):
    space = Space(definition)
    points = space.decode(space.sample(20, np.random.default_rng(0)))
    for again, point in zip(space.decode(space.encode(points)), points, strict=True):
        for name, value in point.items():
            assert again[name] == (pytest.approx(value, 1e-13) if type(value) is float else value)
    assert Space.from_description(space.describe()["variables"]) == space


def test_a_point_is_a_dict_of_plain_values():
    point = {"kind": "b", "depth": 3, "rate": 0.001, "on": True}
    result = eda.maximize(lambda x: x.pop("depth"), MIXED, initial=point, budget=1)
    assert result.x == point
    assert [type(value) for value in result.x.values()] == [str, int, float, bool]


@pytest.mark.parametrize("variable", [Real(1, 1e4, log=True), Int(1, 10**4, log=True)])
def test_a_log_scale_samples_each_decade_alike(variable):
    space = Space({"v": variable, "on": bool})
    values = [x["v"] for x in space.decode(space.sample(4000, np.random.default_rng(0)))]
    last_decades = np.histogram(values, [10, 100, 1000, 10_001])[0]
    assert np.ptp(last_decades) < 5 * np.sqrt(2 * 1000)


def test_choices_may_be_any_objects():
    choices = [None, 1, True, 1.0, [64, 32], len, lambda: 0, lambda: 1]
    space = Space({"c": Choice(choices)})
    decoded = [x["c"] for x in space.decode(space.encode([{"c": c} for c in choices]))]
    assert [(type(c), c) for c in decoded] == [(type(c), c) for c in choices]
    assert len(set(space.coded.labels[0])) == len(choices)
    decoded[4].append(16)
    assert choices[4] == [64, 32]


def test_classic_presets_search_a_space_and_name_their_networks():
    finite = Space({"kind": Choice(["a", "b", "c"]), "depth": Int(1, 4), "on": bool})
    result = eda.maximize(lambda x: x["depth"] + x["on"], finite, algorithm="edna-rtr", budget=1100)
    assert result.value == 5
    assert dict(result.network.nodes(data="states"))["depth"] == (1, 2, 3, 4)
    real = Space({"a": Real(0, 1), "b": Real(1e-3, 10, log=True)})
    result = eda.minimize(lambda x: x["a"] + x["b"], real, algorithm="umda-c", budget=1100, seed=0)
    assert list(result.network) == ["a", "b"]


def test_a_wrong_pair_is_refused_naming_algorithms_that_fit():
    with pytest.raises(ValueError, match=r"edna-rtr searches .* These do: auto"):
        eda.Run(MIXED, algorithm="edna-rtr")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Space({}), "at least 1"),
        (lambda: Space({"a": (0, 1)}), "must be Choice"),
        (lambda: Choice("abc"), "list of values"),
        (lambda: Choice({1, 2}), "list of values"),
        (lambda: Choice(["a", "a"]), "twice"),
        (lambda: Choice(range(10**12)), "at most 1,000"),
        (lambda: Int(5, 1), "at least 5"),
        (lambda: Int(0.5, 3), "whole number"),
        (lambda: Real(0, 1, log=True), "above 0"),
        (lambda: Real(0, np.inf), "finite"),
        (lambda: MIXED.encode({"kind": "a"}), "no value for 'depth'"),
        (lambda: MIXED.encode({"dept": 1}), "Did you mean 'depth'"),
        (lambda: MIXED.encode({"kind": "a", "depth": 10}), "'depth': 10 is outside"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


@pytest.mark.parametrize(
    "text",
    [TOML, "\ufeff" + TOML.replace("\n", "\r\n"), TOML.replace('type = "int"', 'Type="Int"')],
)
def test_a_space_file_reads_as_people_save_it(text, tmp_path):
    (tmp_path / "space.toml").write_bytes(text.encode())
    assert Space.read(tmp_path / "space.toml") == MIXED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = { low = 0, high = 1 }", "'a': give it a type"),
        ('a = { type = "reel" }', "Did you mean 'real'"),
        ('a = { type = "int", low = 1 }', "needs high"),
        ('a = { type = "int", low = 1, hihg = 2 }', "Did you mean 'high'"),
        ('a = { type = "real", low = 1, high = 2, log = "no" }', "true or false"),
        ("\na = = 1", "line 2"),
        ("", "there is no variable"),
    ],
)
def test_a_wrong_space_file_is_named_with_its_cause(text, message, tmp_path):
    (tmp_path / "space.toml").write_text(text)
    with pytest.raises(ValueError, match=rf"space\.toml: .*{message}"):
        Space.read(tmp_path / "space.toml")


def test_the_manual_says_which_algorithm_takes_which_space():
    page = (Path(__file__).parents[3] / "docs" / "spaces.md").read_text()
    stated = {}
    for names, kinds in re.findall(r"^\| (`.*`) \| ([a-z, ]+) \|$", page, re.MULTILINE):
        stated |= dict.fromkeys(re.findall("`(.+?)`", names), frozenset(kinds.split(", ")))
    assert stated == {name: set(eda.algorithm(name).spaces) for name in eda.algorithms()}
