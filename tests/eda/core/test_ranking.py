import numpy as np
import pytest

from eda import Population


def population(table, violations=None):
    table = np.array(table, dtype=float)
    violations = np.zeros(len(table)) if violations is None else np.array(violations, dtype=float)
    return Population(np.arange(len(table))[:, None], table[:, 0], violations, table)


def plain_fronts(table):
    fronts, left = np.zeros(len(table)), set(range(len(table)))
    while left:
        left = {
            i
            for i in left
            if any((table[j] >= table[i]).all() and (table[j] > table[i]).any() for j in left)
        }
        fronts[list(left)] += 1
    return fronts


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_points_come_front_by_front_whatever_the_scale(objectives):
    table = np.random.default_rng(objectives).integers(5, size=(60, objectives)).astype(float)
    table[:3, 0], table[3, 1] = -np.inf, np.inf
    order = population(table).best_first()
    assert (np.diff(plain_fronts(table)[order]) >= 0).all()
    table[:, 1] *= 2.0**20
    assert np.array_equal(order, population(table).best_first())


def test_ends_come_first_then_the_uncrowded_then_copies_then_the_infeasible():
    table = [[9, 9], [1, 9], [0, 10], [0, 10], [2, 8], [6, 4], [10, 0], [-np.inf] * 2]
    order = population(table, [0.5, 0, 0, 0, 0, 0, 0, np.inf]).best_first()
    assert order.tolist() == [2, 6, 5, 4, 1, 3, 0, 7]
