"""auto on several objectives, at budgets too large for the surrogate."""

from itertools import combinations, product

import numpy as np
import pytest
from moocore import hypervolume

import eda
import problems
from eda.auto.front import Front


def search(f, space, count=2, sense="max", **options):
    objectives = dict.fromkeys("abcde"[:count], sense)
    return eda.optimize(f, space, objectives=objectives, **{"seed": 0} | options)


def outcomes(result):
    return set(map(tuple, result.front[list(result.objectives)].to_numpy().round(9)))


def plain_front(table):
    front = np.empty((0, table.shape[1]))
    for row in table[np.argsort(-table.sum(axis=1))].round(9):
        if not (front >= row).all(axis=1).any():
            front = np.vstack([front, row])
    return set(map(tuple, front))


BLOCKS = np.random.default_rng(0).permutation(50).reshape(10, 5)
MASK, TRAP = np.random.default_rng(1).integers(2, size=50), np.array([4.0, 3, 2, 1, 0, 5])


def opposed_traps(x):
    ones = (x ^ MASK)[BLOCKS].sum(axis=1)
    return np.array([TRAP[ones].sum(), TRAP[5 - ones].sum()])


@pytest.mark.parametrize("count", [2, 4])
def test_the_front_is_what_no_other_point_dominates(count):
    front, table = Front(count), np.random.default_rng(0).integers(9, size=(400, count)) * 1.0
    table = table[table.sum(axis=1) <= 4 * count]
    for i, row in enumerate(table):
        front.offer(i, row)
    assert sorted(map(tuple, table[front.ids])) == sorted(plain_front(table))


@pytest.mark.parametrize(("factor", "batch"), [(1, 1), (1e6, 1), (1e-6, 8)])
def test_opposed_traps_give_their_whole_front_at_any_scale(factor, batch):
    result = search(
        lambda x: opposed_traps(x) * [factor, 1], eda.Bits(50), budget=1_500, batch=batch
    )
    assert outcomes(result) == {(round((40 + k) * factor, 9), 50 - k) for k in range(11)}


def test_one_probe_finds_each_objectives_own_links():
    parts = [problems.get("trap:3x6", scramble=k) for k in range(2)]
    result = search(lambda x: [part(x) for part in parts], eda.Bits(18), budget=1_000)
    links = [{frozenset(p) for f in part.factors for p in combinations(f, 2)} for part in parts]
    assert set(map(frozenset, result.network.edges)) == links[0] | links[1]
    for name, own in zip("ab", links, strict=True):
        found = result.interactions(name).query("confidence > 0.9")
        assert set(map(frozenset, zip(found.a, found.b, strict=True))) == own


@pytest.mark.parametrize("sizes", [[2] * 15, [3, 4] * 4])
@pytest.mark.usefixtures("brief_surrogate")
def test_entangled_terms_give_nearly_all_of_the_enumerated_front(sizes):
    rng, n = np.random.default_rng(0), len(sizes)
    tables, rows = rng.random((n, 4, 4, 3)), np.array(list(product(*map(range, sizes))))

    def f(x):
        return tables[np.arange(n), x, np.roll(x, 1, axis=-1)].sum(axis=-2)

    found, true = outcomes(search(f, eda.Categories(sizes), 3, budget=1_000)), plain_front(f(rows))
    assert len(found & true) > 0.95 * len(true) > 50


@pytest.mark.usefixtures("brief_surrogate")
def test_two_profits_under_a_budget_with_failures():
    rng = np.random.default_rng(0)
    weights, profits = rng.integers(1, 30, 14), rng.random((14, 2))
    rows = np.array(list(product(range(2), repeat=14)))
    rows = rows[(rows @ weights <= 90) & (rows[:, :3].sum(axis=1) < 3)]
    result = search(
        lambda x: [np.nan, 0] if x[:3].all() else x @ profits,
        eda.Bits(14),
        constraints=lambda x: weights @ x - 90,
        budget=1_500,
    )
    found, true = (hypervolume(-v, ref=[0, 0]) for v in (result.front[["a", "b"]], rows @ profits))
    assert 0.97 * true < found <= true + 1e-9


@pytest.mark.parametrize("count", [2, 5])
def test_a_hollow_front_is_covered_as_well_as_by_a_hundred_of_its_own_points(count):
    def f(x):
        direction = x[:count] + 1e-9
        return direction / np.linalg.norm(direction) * (1 + ((x[count:] - 0.3) ** 2).sum())

    result = search(f, eda.Reals(count + 4, 0, 1), count, "min", budget=1_200)
    drawn, corner = np.abs(np.random.default_rng(0).normal(size=(100, count))), [1.1] * count
    drawn /= np.linalg.norm(drawn, axis=1, keepdims=True)
    assert hypervolume(list(outcomes(result)), ref=corner) > hypervolume(drawn, ref=corner)


@pytest.mark.usefixtures("brief_surrogate")
def test_noise_in_one_objective_is_noticed_and_averaged():
    rng = np.random.default_rng(0)
    result = search(
        lambda x: [x[:4].sum() + x[4:].sum() + rng.normal(0, 0.2), -x[:4].sum()],
        eda.Bits(16),
        budget=1_500,
    )
    truth = result.front.iloc[:, :16].sum(axis=1)
    assert "noisy" in result.notes[0]
    assert set(zip(truth, result.front.b, strict=True)) == {(12 + k, -k) for k in range(5)}
    assert np.abs(result.front.a - truth).mean() < 0.15
