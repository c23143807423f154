import json

import numpy as np
import pytest
from scipy.stats import chisquare

from problems import Bits, Categories, Reals


@pytest.mark.parametrize("space", [Bits(3), Categories([2, 1, 300]), Reals(3, -1, [0, 1, 2])])
def test_rows_survive_decoding_and_share_no_memory(space):
    rows = space.sample(50, np.random.default_rng(0))
    decoded = space.decode(rows)
    np.testing.assert_array_equal(space.encode(decoded), rows)
    assert not np.shares_memory(decoded, rows)
    assert json.loads(json.dumps(space.describe())) == space.describe()


def test_categories_are_sampled_uniformly():
    rows = Categories([2, 5]).sample(5000, np.random.default_rng(0))
    assert chisquare(np.bincount(rows @ [5, 1], minlength=10)).pvalue > 1e-3


def test_arithmetic_on_bits_is_safe():
    space = Bits(40_000)
    x = space.decode(space.encode(np.ones(40_000, bool)))[0]
    assert x @ x == 40_000
    assert (2 * (1 - x) - 1).min() == -1


def test_equality():
    assert {Bits(2), Categories([2, 2])} == {Bits(2)}
    assert Bits(2) not in (Bits(3), Categories([2, 3]), Reals(2, 0, 1))


@pytest.mark.parametrize("space", [Bits(2), Reals(2, 0, 1)])
@pytest.mark.parametrize(
    "point, cause",
    [
        ([0, 2], "position 1"),
        ([-1, 0], "position 0"),
        ([0, np.nan], "position 1"),
        ([0], "2 values"),
        ([[0, 1], [0]], "2 values"),
        (["0", "1"], "numbers"),
    ],
)
def test_points_outside_are_refused(space, point, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        space.encode(point)


@pytest.mark.parametrize(
    "make, cause",
    [
        (lambda: Bits(0), "at least 1"),
        (lambda: Bits(10**12), "at most"),
        (lambda: Bits(2.5), "whole number"),
        (lambda: Bits(1).encode([0.5]), "outside"),
        (lambda: Categories(3), "list"),
        (lambda: Categories([2, 0]), "at least 1"),
        (lambda: Reals(2, 1, 1), "below high"),
        (lambda: Reals(2, 0, np.inf), "finite"),
        (lambda: Reals(2, [0, 0, 0], 1), "one number or 2"),
    ],
)
def test_bad_spaces(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make()
