from itertools import combinations

import numpy as np
import pytest

import eda
import problems
from eda.auto.strategies.probing.recovering import measured_links


class Blocks:
    """Independent groups of variables, each with a table of random values."""

    def __init__(self, structure, values, size=4, count=10, states=2):
        self.groups = np.random.default_rng(structure).permutation(size * count).reshape(count, -1)
        self.tables = np.random.default_rng([values, 1]).random((count, *[states] * size))
        self.space = (
            eda.Categories([states] * size * count) if states > 2 else eda.Bits(size * count)
        )
        self.optimum = self.tables.reshape(count, -1).max(axis=1).sum()
        self.links = {pair for g in self.groups.tolist() for pair in combinations(sorted(g), 2)}

    def __call__(self, x):
        return self.tables[(np.arange(len(self.groups)), *x[self.groups].T)].sum()

    def solve(self, **options):
        options = {"target": self.optimum - 1e-9, "budget": 20_000, "seed": 0} | options
        result = eda.maximize(self, self.space, **options)
        assert result.stop_reason == "target"
        return result


@pytest.mark.parametrize(("size", "states", "batch"), [(4, 2, 1), (2, 4, 1), (3, 3, 1), (4, 2, 8)])
def test_right_links_cost_little_more_than_one_evaluation_for_each_unknown(size, states, batch):
    f = Blocks(0, 0, size, states=states)
    unknowns = 10 * (states**size - 1)
    slack = 1.15 if batch == 1 else 1.5
    assert f.solve(earlier=f.groups.tolist(), batch=batch).evaluations < slack * unknowns


def test_wrong_and_missing_links_cost_evaluations_but_not_the_answer():
    f, wrong = Blocks(0, 0), Blocks(1, 0).groups.tolist()
    for links in (wrong, f.groups.tolist()[:5], [*wrong, *f.groups.tolist()], [range(40)]):
        result = f.solve(earlier=links)
        assert {tuple(sorted(edge)) for edge in result.network.edges} <= f.links
        assert result.evaluations < 2 * f.solve().evaluations


def test_a_term_that_shows_in_no_pair_is_found_from_its_clique():
    f = problems.get("trap:5x12", scramble=3)
    options = {"target": 60, "budget": 20_000}
    cold = eda.maximize(f, f.space, seed=0, **options)
    assert (
        eda.maximize(f, f.space, earlier=cold, seed=1, **options).evaluations
        < 0.7 * cold.evaluations
    )


def test_a_budget_too_small_for_the_terms_still_ends_on_a_local_optimum():
    f = Blocks(0, 0, size=8, count=40)
    result = eda.maximize(f, f.space, earlier=f.groups.tolist(), budget=3_000, seed=0)
    assert result.value > 0.85 * f.optimum  # a random point has about 0.5


@pytest.mark.parametrize(("size", "states", "batch"), [(4, 2, 1), (2, 4, 1), (3, 2, 8)])
def test_the_links_are_read_back_from_the_evaluations(size, states, batch):
    f = Blocks(2, 0, size, states=states)
    table = eda.maximize(f, f.space, budget=2_000, batch=batch, seed=0).evaluated
    rows = table.iloc[:, : f.space.n].to_numpy(int)
    assert set(map(tuple, measured_links(rows, table["value"].to_numpy()).tolist())) == f.links
    assert not len(measured_links(rows, rows @ np.linspace(0.1, 7, f.space.n)))
