import numpy as np
import pandas as pd
import pytest

from eda import Bits, Categories, Choice, Int, Real, Reals, Space

FINITE = Space({"c": Choice(list("abc")), "i": Int(1, 200, log=True), "one": Int(3, 3), "b": bool})
MIXED = Space({"c": Choice([None, 1, "a"]), "i": Int(-5, 10**6), "r": Real(1e-3, 5, log=True)})
SPACES = [Bits(7), Categories([3, 1, 40]), Reals(3, -1, [1, 2, 3]), FINITE, FINITE.coded, MIXED]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_every_move_gives_points_of_the_space(space):
    rng = np.random.default_rng(0)
    rows = space.sample(50, rng)
    for made in (
        space.design(9, rng),
        space.mutate(rows, rng),
        space.neighbours(rows[0], rng),
        space.recombine(rows, rows[::-1], rng),
        space.from_unit(np.array([[0.0] * space.n, [1.0] * space.n])),
    ):
        assert made.dtype == rows.dtype == space.dtype
        np.testing.assert_allclose(space.encode(space.frame(made)), made, atol=1e-12)
    np.testing.assert_allclose(space.from_unit(space.to_unit(rows)), rows, atol=1e-10)
    assert (space.mutate(rows, rng) != rows).any(axis=1).all()


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_neighbours_are_distinct_and_one_change_away(space):
    rng = np.random.default_rng(0)
    row = space.sample(1, rng)[0]
    found = space.neighbours(row, rng)
    assert ((found != row).sum(axis=1) == 1).all()
    assert len(np.unique(found, axis=0)) == len(found)
    assert set(np.nonzero(found != row)[1]) == set(space.free)
    assert 0 < len(space.neighbours(row, rng, most=3)) <= 3


def test_a_design_has_one_point_in_each_stratum():
    places = MIXED.to_unit(MIXED.design(30, np.random.default_rng(0)))
    assert sorted((places[:, 2] * 30).astype(int)) == list(range(30))
    assert np.bincount((places[:, 0] * 3).astype(int)).tolist() == [10, 10, 10]


def test_a_small_space_lists_its_points():
    assert len(np.unique(FINITE.every_row(1200), axis=0)) == FINITE.count == 1200
    assert FINITE.every_row(1199) is None
    assert MIXED.count == Bits(2000).count == np.inf


def test_distance_adds_gaps_and_differences():
    space = Space({"c": Choice(list("abc")), "r": Real(0, 10)})
    rows = space.encode([{"c": "a", "r": 1}, {"c": "c", "r": 3}, {"c": "a", "r": 6}])
    np.testing.assert_allclose(space.distance(rows[:1], rows), [[0, 1.2, 0.5]])


def test_a_frame_is_read_by_its_column_names():
    table = pd.DataFrame({"value": [9.5], "x1": [True], "x0": [0]})
    assert Bits(2).encode(table).tolist() == [[0, 1]]
    assert Bits(2).encode(pd.DataFrame({"a": [1], "b": [0]})).tolist() == [[1, 0]]
    table = pd.DataFrame({"note": ["-"], "b": [True], "one": [3.0], "i": [7], "c": ["b"]})
    assert FINITE.decode(FINITE.encode(table)) == [{"c": "b", "i": 7, "one": 3, "b": True}]
