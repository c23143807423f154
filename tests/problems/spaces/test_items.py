from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chisquare

from eda import Permutation, Space, Subset
from problems.spaces.items import orderings
from problems.spaces.reading import from_description

SPACES = [
    Permutation(4),
    Permutation([(0, 1), "b", None]),
    Permutation(1),
    Subset(6, size=2),
    Subset(list("abcd")),
    Subset(5, size=(1, 2)),
    Subset(3, size=3),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_moves_stay_among_the_listed_points(space):
    rng, every = np.random.default_rng(0), space.every_row(100)
    known = set(map(bytes, every))
    assert len(known) == space.count
    rows = every.repeat(5, axis=0)
    children = space.mutate(rows, rng, shares=0)
    assert (children != rows).any(axis=1).all() or space.count == 1
    for made in (
        children,
        space.mutate(rows, rng, shares=0.9),
        space.design(7, rng),
        space.recombine(rows, rng.permutation(rows), rng),
        space.repair(rng.integers(2, size=(9, space.n)), rng),
        *(space.neighbours(row, rng) for row in every),
    ):
        assert set(map(bytes, made)) <= known
    for again in (space.decode(every), space.frame(every)):
        np.testing.assert_array_equal(space.encode(again), every)
    np.testing.assert_array_equal(space.encode(space.decode(every)[0]), every[:1])
    np.testing.assert_array_equal(space.from_unit(space.to_unit(every)), every)
    assert from_description(space.describe()) == space


@pytest.mark.parametrize("space", [Permutation(4), Subset(6, size=2)], ids=str)
def test_samples_are_even(space):
    counts = np.unique(space.sample(5000, np.random.default_rng(0)), axis=0, return_counts=True)[1]
    assert len(counts) == space.count and chisquare(counts).pvalue > 1e-3


def test_moves_on_an_ordering_match_plain_lists():
    for first, second in permutations(range(6), 2):
        low, high = sorted((first, second))
        reverse, swap, shift = (list(range(6)) for _ in range(3))
        reverse[low : high + 1] = reversed(reverse[low : high + 1])
        swap[first], swap[second] = second, first
        shift.insert(second, shift.pop(first))
        move = np.arange(3), np.full(3, first), np.full(3, second)
        assert orderings.moved(np.arange(6)[None], *move).tolist() == [reverse, swap, shift]


def test_a_subset_has_every_exchange_as_a_neighbour():
    space, rng = Subset(30, size=5), np.random.default_rng(0)
    assert len(np.unique(space.neighbours(space.sample(1, rng)[0], rng), axis=0)) == 5 * 25


@pytest.mark.parametrize("text", ["b, c d, a", "['b', 'c d', 'a']", "b;c d;a"])
def test_a_spreadsheet_cell_is_read_as_a_list(text):
    space = Space({"order": Permutation(["a", "b", "c d"])})
    assert space.decode(space.encode({"order": text})) == [{"order": ["b", "c d", "a"]}]
