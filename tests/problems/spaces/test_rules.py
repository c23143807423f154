import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from random_spaces import random_case

from eda import Candidates, Choice, Int, Levels, Permutation, Real, Space, Subset
from problems.spaces.reading import from_description


def points(space, count=200):
    return space.decode(space.sample(count, np.random.default_rng(0)))


@pytest.mark.parametrize("seed", range(40))
def test_every_move_keeps_the_rules_of_a_random_space(seed):
    case, rng = random_case(seed), np.random.default_rng(seed)
    space = case.space
    rows = space.sample(12, rng)
    made = np.vstack(
        [
            rows,
            space.design(5, rng),
            space.mutate(rows, rng),
            space.neighbours(rows[0], rng, 12),
            space.recombine(rows, rows[::-1], rng),
            space.repair(space.codes_at(rng.random((12, space.n))), rng),
        ]
    )
    assert made.dtype == space.dtype and space.allowed(made).all()
    decoded = space.decode(made)
    for x in decoded:
        case.check(x)
    np.testing.assert_allclose(space.encode(decoded), made, atol=1e-12)
    np.testing.assert_allclose(space.encode(space.frame(made)), made, atol=1e-12)
    assert from_description(json.loads(json.dumps(space.describe()))) == space
    if space.count < np.inf:
        assert len(set(map(str, decoded))) == len(np.unique(made, axis=0))


def test_nested_conditions_are_counted_exactly():
    space = Space(
        {
            "degree": Int(2, 4, when={"kernel": "poly"}),
            "kernel": Choice(["rbf", "poly"], when={"model": ["svm"]}),
            "model": Choice(["svm", "tree", "mean"]),
            "depth": Int(1, 9, when=[{"model": "tree"}, {"degree": {"low": 4}}]),
        }
    )
    listed = space.decode(space.every_row(100))
    assert space.count == len(listed) == len(set(map(str, listed))) == 1 + 9 + 1 + 2 + 9
    assert space.decode(space.encode({"model": "mean", "kernel": "poly", "degree": 99})) == [
        {"model": "mean"}
    ]
    with pytest.raises(ValueError, match="no value for 'degree'"):
        space.encode({"model": "svm", "kernel": "poly"})


def test_the_listed_points_are_those_that_brute_force_allows():
    space = Space(
        {"a": Int(0, 5), "b": Real(0, 0.5, step=0.1), "c": Choice(list("xy"))},
        forbidden=[{"a": [1, 2], "c": "y"}],
        limits=[{"sum": {"a": 0.1, "b": 1}, "at_least": 0.3, "at_most": 0.6}],
        allowed=lambda x: x["a"] != 4,
    )
    expected = {
        (a, b / 10, c)
        for a, b, c in product(range(6), range(6), "xy")
        if 3 <= a + b <= 6 and a != 4 and not (a in (1, 2) and c == "y")
    }
    assert {tuple(x.values()) for x in space.decode(space.every_row(72))} == expected


def test_a_mixture_adds_up_to_one_and_still_varies():
    shares = {name: Real(0, 1) for name in "abcd"}
    space = Space(shares, limits=[{"sum": list(shares), "equals": 1}])
    rng = np.random.default_rng(0)
    rows = space.sample(100, rng)
    children = space.mutate(rows, rng)
    np.testing.assert_allclose(np.vstack([rows, children]).sum(axis=1), 1, atol=1e-11)
    assert (rows.std(axis=0) > 0.1).all() and (children != rows).any(axis=1).mean() > 0.9


@pytest.mark.parametrize(
    "rule",
    [
        {"allowed": lambda x: sum(x.values()) == 3},
        {"limits": [{"sum": [f"b{i}" for i in range(60)], "equals": 3}]},
    ],
)
def test_rare_points_of_a_large_space_are_found(rule):
    found = points(Space({f"b{i}": bool for i in range(60)}, **rule), 40)
    assert {sum(x.values()) for x in found} == {3}
    assert len(set(map(str, found))) > 35


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (Space({"a": Int(1, 9)}, allowed=lambda x: False), "refuse all 9 points"),
        (Space({"a": Real(0, 1)}, allowed=lambda x: x["a"] == 0.123), "too little to find"),
        (Candidates([{"a": 1}, {"a": 2}], forbidden=[{"a": [1, 2]}]), "refuse all 2 points"),
        (Space({"a": bool}, allowed=lambda x: None), "must return True or False"),
        (Space({"a": bool, "b": Int(1, 2, when={"a": True})}, allowed=lambda x: x["b"]), "x.get"),
    ],
)
def test_a_space_with_nothing_to_find_says_so(space, message):
    with pytest.raises((ValueError, TypeError), match=message):
        points(space, 0)


def test_candidates_keep_their_cells_and_their_order():
    size = pd.Categorical(["big", "small", "mid", "big"], ["small", "mid", "big"], ordered=True)
    table = pd.DataFrame(
        {"size": size, "n": [3, 1, 2, 3], "salt": ["K", None, "Na", "K"], 7: [1, True, [2], 1]}
    )
    space = Candidates(table)
    assert str(space.decode(space.every_row(3))) == str(
        [
            {"size": "big", "n": 3, "salt": "K", "7": 1},
            {"size": "small", "n": 1, "salt": None, "7": True},
            {"size": "mid", "n": 2, "salt": "Na", "7": [2]},
        ]
    )
    assert space.is_ordered.tolist() == [True, True, False, False]
    assert space.to_unit(space.every_row(3))[:, 0].argsort().tolist() == [1, 2, 0]
    assert not space.allowed(space.encode({"size": "big", "n": 1, "salt": "K", "7": 1}))


def test_steps_give_the_numbers_that_one_would_type():
    assert Real(0, 1, step=0.05).labels == [i / 20 for i in range(21)]
    assert Real(0, 1, step=1 / 3).labels[-1] == 1
    assert Real(0, 1, step=0.05).code(np.float32(0.35)) == 7
    assert list(Int(-4, 5, step=4).labels) == [-4, 0, 4]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Int(0, 8, step=4).code(3), "not on the steps"),
        (lambda: Real(0, 1, step=0.25).code(0.3), "not on the steps"),
        (lambda: Real(0, 1, step=2), "longer than the range"),
        (lambda: Real(0, 1, step=1e-12), "at most 1,000,000,000"),
        (lambda: Real(1, 0), "at least 1"),
        (lambda: Levels([1, 2, 1]), "twice"),
        (lambda: Space({"a": Int(1, 2, when={"b": 1})}), "'a': when: unknown variable 'b'"),
        (lambda: Space({"a": bool, "b": Int(1, 2, when={"a": "yes"})}), "'yes' is not one of"),
        (lambda: Space({"a": Real(0, 1), "b": Int(1, 2, when={"a": 1})}), "takes a range"),
        (lambda: Space({"a": Int(1, 2, when={"a": 1})}), "circle"),
        (lambda: Space({"a": Int(1, 5)}, forbidden=[{"a": {"low": 7}}]), "no value of"),
        (lambda: Space({"a": Choice(["x"])}, limits=[{"sum": ["a"], "equals": 1}]), "added up"),
        (lambda: Space({"a": bool}, limits=[{"sum": ["a"], "atmost": 1}]), "mean 'at_most'"),
        (lambda: Space({"a": bool}, allowed="a > 0"), "must be a function"),
        (lambda: Candidates(pd.DataFrame({"a": []})), "at least 1"),
        (lambda: Subset(4, size=5), "at most 4"),
        (lambda: Subset(4, size=2).encode([0, 1, 2]), "cannot have 3 items"),
        (lambda: Permutation(3).encode([1, 2, 3]), "3 is not one of"),
        (lambda: Permutation(3).encode([1, 1, 0]), "twice"),
        (lambda: Permutation(10**9), "at most 30,000"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
