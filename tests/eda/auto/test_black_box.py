from collections import Counter
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

import eda
import problems
from eda.auto.describe import describe


def plain(problem, distort=float):
    return lambda x: distort(problem.function(x[None])[0])


def links(network):
    return {frozenset(edge) for edge in network.edges}


def true_links(factors):
    return {frozenset(pair) for group in factors for pair in combinations(group, 2)}


def cost_of_trap(distort, **options):
    costs = []
    for seed in range(3):
        f = plain(problems.get("trap:5x9", scramble=seed), distort)
        result = eda.maximize(f, eda.Bits(45), target=distort(44.5), seed=seed, **options)
        assert result.stop_reason == "target"
        costs.append(result.evaluations)
    return np.median(costs)


def test_traps_cost_the_same_at_any_scale_and_float_width():
    usual = cost_of_trap(float)
    assert usual <= 950
    for distort in (
        lambda v: v * 1e-6,
        lambda v: v * 1e6,
        lambda v: v + 1e6,
        lambda v: np.float32(v * 0.37),
    ):
        assert cost_of_trap(distort) <= 1.2 * usual


def test_a_distorted_trap_falls_to_the_pyramid():
    assert cost_of_trap(np.sqrt) <= 7_500


@pytest.mark.parametrize("name", ["trap:5x6", "mmdp:4", "ising:6", "nk:24x3"])
def test_the_network_is_the_true_interaction_graph(name):
    problem = problems.get(name, scramble=2)
    network = eda.maximize(plain(problem), problem.space, budget=5_000, seed=0).network
    assert links(network) == true_links(problem.factors)
    assert network.graph["source"] == "probing"
    assert network.graph["predicted_exactly"] > 0.5 * network.graph["unseen_points"] > 5


def test_the_summary_lists_the_independent_groups():
    network = eda.maximize(
        plain(problems.get("trap:4x3")), eda.Bits(12), budget=600, seed=0
    ).network
    assert describe(network)[-4:] == [
        "3 independent groups: 3 of size 4",
        "  0 1 2 3",
        "  4 5 6 7",
        "  8 9 10 11",
    ]


def test_a_probed_networks_conditionals_follow_the_gain_of_a_flip():
    problem = problems.get("nk:10x2", scramble=1)
    network = eda.maximize(plain(problem), problem.space, budget=900, seed=0).network
    x = np.random.default_rng(0).integers(2, size=10)
    for i in range(10):
        off, on = (problem(np.where(np.arange(10) == i, bit, x)) for bit in (0, 1))
        chances = network.conditional(i, {p: x[p] for p in network.predecessors(i)})
        assert np.log(chances[1] / chances[0]) * network.graph["temperature"] == pytest.approx(
            on - off
        )


def test_hierarchy_is_solved_by_mixing_and_reported_from_the_population():
    result = eda.solve(problems.get("hiff:6", scramble=4), budget=20_000, seed=4)
    assert result.optimal
    assert result.network.graph["source"] == "population"


def test_categories_with_hidden_rewards_are_solved_and_mapped():
    rng = np.random.default_rng(0)
    groups, tables = rng.permutation(18).reshape(6, 3), rng.random((6, 4, 4, 4))

    def f(x):
        return sum(table[tuple(x[group])] for group, table in zip(groups, tables, strict=True))

    result = eda.maximize(f, eda.Categories([4] * 18), budget=4_000, seed=0)
    assert result.value == pytest.approx(tables.reshape(6, -1).max(axis=1).sum())
    assert nx.number_weakly_connected_components(result.network) == 6


@pytest.mark.parametrize("batch", [1, 8])
@pytest.mark.parametrize("algorithm", ["auto", "probe", "pyramid"])
def test_only_the_noise_checks_are_paid_twice(algorithm, batch):
    problem, calls = problems.get("labs:20"), Counter()

    def f(x):
        calls[x.tobytes()] += 1
        return problem(x)

    eda.maximize(f, problem.space, algorithm=algorithm, batch=batch, budget=3_500, seed=0)
    assert calls.total() == 3_500
    assert len(calls) >= 3_500 - 3


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize("sizes", [[2], [1, 1], [2] * 9, [3, 1, 5, 4]])
def test_a_small_space_is_exhausted(sizes, batch):
    values = {x: hash(x) % 1009 for x in product(*map(range, sizes))}
    result = eda.maximize(lambda x: values[tuple(x)], eda.Categories(sizes), batch=batch, seed=0)
    assert (result.stop_reason, result.value) == ("exhausted", max(values.values()))
    assert len(values) <= result.evaluations <= len(values) + 2


def test_batches_are_nearly_full_and_cost_little_more():
    problem, widths = problems.get("trap:5x9", scramble=1), []

    def f(X):
        widths.append(len(X))
        return problem(X)

    result = eda.maximize(f, problem.space, vectorized=True, batch=8, target=45, seed=1)
    assert np.mean(widths) > 7
    assert result.evaluations < 950


def noisy_trap(spread, seed):
    problem, rng = problems.get("trap:5x9", scramble=seed), np.random.default_rng(seed)
    return problem, lambda x: problem.function(x[None])[0] + rng.normal(0, spread)


def test_declared_noise_is_averaged_away():
    problem, f = noisy_trap(0.1, 0)
    result = eda.maximize(f, problem.space, noisy=True, budget=20_000, seed=0)
    assert problem(result.x) == 45
    assert result.value == pytest.approx(45, abs=0.05)


def test_noise_larger_than_the_steps_is_met_with_more_repeats():
    rng = np.random.default_rng(0)
    result = eda.maximize(
        lambda x: x.sum() + rng.normal(0, 2), eda.Bits(30), noisy=True, budget=20_000, seed=0
    )
    assert result.x.sum() >= 29


def test_undeclared_noise_is_reported_and_its_absence_is_not():
    problem, f = noisy_trap(0.1, 0)
    assert "noisy=True" in eda.maximize(f, problem.space, budget=50, seed=0).notes[0]
    assert eda.maximize(problem, problem.space, budget=500, seed=0).notes == []


def test_a_budget_constraint_is_solved_in_a_few_evaluations_per_bit():
    rng = np.random.default_rng(0)
    weights, profits, mask = rng.integers(1, 100, 60), rng.random(60), rng.integers(2, size=60)
    best = np.zeros(501)
    for weight, profit in zip(weights, profits, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + profit)
    result = eda.maximize(
        lambda x: profits @ (x ^ mask),
        eda.Bits(60),
        constraints=[lambda x: weights @ (x ^ mask) - 500],
        budget=400,
        seed=0,
    )
    assert result.value == pytest.approx(best[-1])


@pytest.mark.filterwarnings("ignore:All 10 evaluations failed")
def test_constraints_failures_and_infinities_do_not_derail_it():
    weights = np.random.default_rng(0).permutation(30) + 1.0

    def f(x):
        return np.nan if x[0] and x[1] else -np.inf if x[2] and x[3] else weights @ x

    result = eda.maximize(
        f, eda.Bits(30), constraints=[lambda x: x.sum() - 1], budget=2_000, seed=0
    )
    assert (result.value, result.feasible) == (30, True)
