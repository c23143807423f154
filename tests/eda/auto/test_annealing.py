from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import eda
import problems
from eda.auto.strategies.annealing.annealer import Annealer


def random_terms(sizes, order, seed, hard=0.0):
    rng = np.random.default_rng(seed)
    groups = [rng.permutation(len(sizes))[: rng.integers(1, order + 1)] for _ in range(40)]
    variables = np.concatenate(groups)
    starts = np.cumsum([0, *map(len, groups)])
    is_hard = (rng.random(40) < hard) & (np.diff(starts) > 1)
    return problems.Terms(
        starts, variables, rng.integers(sizes[variables]), rng.normal(size=40), is_hard
    )


def plain_values(terms, X):
    holds = X[:, terms.variables] == terms.states
    return np.logical_and.reduceat(holds, terms.starts[:-1], axis=1) @ terms.weights


@pytest.mark.parametrize(
    ("sizes", "order"), [([2] * 12, 2), ([2] * 12, 5), ([3, 4, 1, 2, 5, 3, 3], 3)]
)
@pytest.mark.parametrize("seed", range(3))
def test_annealing_finds_the_enumerated_optimum(sizes, order, seed):
    sizes = np.array(sizes)
    terms = random_terms(sizes, order, seed)
    annealer = Annealer(terms, sizes, np.random.default_rng(seed))
    rows = np.array([start := annealer.random_row(), *annealer.improvements(start, 1e6)])
    values = plain_values(terms, rows)
    assert [annealer.value(row) for row in rows] == pytest.approx(values)
    assert (np.diff(values) > 0).all()
    everything = np.array(list(product(*map(range, sizes))))
    assert values[-1] == pytest.approx(plain_values(terms, everything).max())


@pytest.mark.parametrize("sense", ["max", "min"])
def test_stated_hard_terms_are_kept(sense):
    terms = random_terms(np.full(12, 2), 4, seed=1, hard=0.3)
    everything = np.array(list(product((0, 1), repeat=12)))
    allowed = terms.values(everything)[terms.violations(everything) == 0]
    problem = problems.Problem(
        "p", eda.Bits(12), sense, terms.values, violation=terms.violations, terms=terms
    )
    result = eda.solve(problem, budget=40, seed=0)
    assert result.feasible
    assert result.value == pytest.approx(getattr(allowed, sense)())
    assert not result.optimal  # nobody told it the optimum


@pytest.mark.parametrize(
    ("name", "optimum"),
    [
        ("cnf/uf050-01.cnf", 218),
        ("maxcut/g05_60.0", 536),
        ("qubo/bqp50-1.sparse", -2098),
        ("wcnf/auctions_wt-cat_sched_60_70_0003.txt.wcnf", 61169),
        ("knapsack/knapPI_1_100_1000_1", 9147),
    ],
)
def test_published_optima_are_found(shared, name, optimum):
    problem = problems.read(shared / name, format=name.partition("/")[0], scramble=1)
    assert eda.solve(problem, target=optimum, seed=0).value == optimum


def test_without_its_terms_a_problem_is_probed(shared):
    problem = problems.read(shared / "cnf/uf020-01.cnf")
    stated, probed = (eda.solve(p, seed=0) for p in (problem, replace(problem, terms=None)))
    assert stated.network.graph["source"] == "stated terms"
    assert stated.evaluations < 20 < probed.evaluations
