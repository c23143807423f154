"""The discrete presets, used as a researcher would."""

from itertools import product

import networkx as nx
import numpy as np
import pytest

import eda
import problems
from eda.classic.models.parents import Crossover, Parents
from eda.core.task import Task

PRESETS = ["umda", "pbil", "cga", "mimic", "comit", "ecga", "fda", "ebna", "hboa", "ga"]


def preset(name, n, **options):
    factors = {"factors": [[i] for i in range(n)]} if name == "fda" else {}
    return eda.algorithm(name, **{"population": 200, **factors, **options})


def task_on(space):
    rng = np.random.default_rng(0)
    return Task(space, rng, rng, None)


@pytest.mark.parametrize("sizes", [[2] * 24, [3, 4, 1, 5, 2, 3, 4, 3, 2, 5]], ids=len)
@pytest.mark.parametrize("name", PRESETS)
def test_each_finds_a_hidden_point_repeatably_and_gives_a_network(name, sizes):
    space = eda.Categories(sizes)
    hidden = np.random.default_rng(0).integers(sizes)
    first, second = (
        eda.maximize(
            lambda X: (hidden == X).sum(axis=1),
            space,
            vectorized=True,
            algorithm=preset(name, space.n),
            target=space.n,
            seed=1,
        )
        for _ in range(2)
    )
    assert first.x.tolist() == hidden.tolist() and first.history.equals(second.history)
    assert len(first.network) == space.n and nx.is_directed_acyclic_graph(first.network)


@pytest.mark.parametrize(("name", "n"), list(product(PRESETS, [1, 5])))
def test_a_flat_objective_and_a_tiny_population_end_cleanly(name, n):
    algorithm = preset(name, n, population=2)
    result = eda.maximize(lambda x: 0.0, eda.Bits(n), algorithm=algorithm, budget=40, seed=1)
    assert result.value == 0 and result.stop_reason in ("budget", "converged")


def test_all_start_from_the_same_population():
    names = [*PRESETS, "edna", "edna-mean", "edna-rtr"]
    firsts = [eda.Run(eda.Bits(30), algorithm=preset(name, 30), seed=4).ask() for name in names]
    assert all(np.array_equal(first, firsts[0]) for first in firsts)


@pytest.mark.parametrize(
    ("name", "options", "problem"),
    [
        ("hboa", {}, "trap:5x5"),
        ("hboa", {"score": "bdeu"}, "trap:4x6"),
        ("hboa", {}, "htrap:3x3"),
        ("ebna", {"warm_start": False}, "hiff:6"),
        ("comit", {}, "hiff:6"),
        ("ecga", {}, "trap:4x8"),
        ("fda", {}, "trap:5x9"),
    ],
)
def test_models_with_links_solve_what_umda_cannot(name, options, problem):
    scrambled = problems.get(problem, scramble=1)
    algorithm = eda.algorithm(name, population=2048, **options)
    assert eda.solve(scrambled, algorithm=algorithm, seed=1).optimal
    assert not eda.solve(scrambled, algorithm="umda", seed=1).optimal


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["ebna", "comit"])
def test_the_model_is_a_fitted_pgmpy_network_of_the_selected_points(name):
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    problem = problems.get("hiff:4", scramble=1)
    run = eda.Run(problem, algorithm=eda.algorithm(name, population=4000), target=1e9, seed=1)
    for _ in range(2):
        points = run.ask()
        run.tell(points, problem(points))
    drawn, network = run.ask(), run.result().network
    model = network.to_bayesian_network()
    assert isinstance(model, DiscreteBayesianNetwork) and model.check_model()
    assert network.edges and set(model.edges) == set(network.edges)
    sampled = network.sample(4000, seed=0).to_numpy()
    for a, b in list(model.edges)[:5]:
        both = VariableElimination(model).query([a, b], show_progress=False).values[1, 1]
        for rows in (drawn, sampled):
            assert (rows[:, a] & rows[:, b]).mean() == pytest.approx(both, abs=4 * 0.5 / 4000**0.5)


@pytest.mark.parametrize(
    ("gate", "replacement"),
    list(
        product(
            ["table", "mean", "noisy-or", "log-odds"], ["generational", "restricted-tournament"]
        )
    ),
)
def test_any_gate_goes_with_any_replacement_and_a_warm_start(gate, replacement):
    options = {"gate": gate, "replacement": replacement, "warm_start": True, "latency": 3}
    algorithm = eda.algorithm("edna", population=300, **options)
    assert eda.solve(problems.get("onemax:20", scramble=1), algorithm=algorithm, seed=1).optimal


@pytest.mark.parametrize(("name", "score"), [("ebna", "bic"), ("hboa", "bdeu")])
def test_stock_pgmpy_can_do_the_whole_search(name, score, monkeypatch):
    monkeypatch.setattr("depnet.bayesian.search.hill_climb", pytest.fail)
    algorithm = eda.algorithm(name, population=300, score=score, stock=True)
    problem = problems.get("trap:3x2", scramble=1)
    result = eda.solve(problem, algorithm=algorithm, target=1e9, budget=900, seed=1)
    links = nx.Graph(result.network.edges)
    assert [links.subgraph(block).number_of_edges() for block in problem.factors] == [3, 3]


def test_pbil_moves_by_its_learning_rate():
    from eda.classic.models.univariate import UnivariateModel

    ones = eda.Population(np.ones((8, 1), dtype=np.int16), np.zeros(8), np.zeros(8))
    model, task = UnivariateModel(learning_rate=0.25), task_on(eda.Bits(1))
    once = model.fit(ones, None, task)
    assert once.cpds.numbers == pytest.approx([0.4, 0.6])
    assert model.fit(ones, once, task).cpds.numbers == pytest.approx([0.325, 0.675])


@pytest.mark.parametrize(("kind", "most_cuts"), [("one-point", 1), ("two-point", 2)])
def test_point_crossovers_cut_as_often_as_they_say(kind, most_cuts):
    parents = Parents(np.repeat([[0], [1]], 12, axis=1).astype(np.int16))
    rows = Crossover(crossover=kind, mutation_rate=0).sample(parents, 500, task_on(eda.Bits(12)))
    assert (np.diff(rows) != 0).sum(axis=1).max() == most_cuts


def test_mutation_moves_to_each_other_state_at_its_rate():
    parents, task = Parents(np.zeros((1, 10), dtype=np.int16)), task_on(eda.Categories([3] * 10))
    rows = Crossover(mutation_rate=0.2).sample(parents, 2000, task)
    assert np.bincount(rows.ravel()) / rows.size == pytest.approx([0.8, 0.1, 0.1], abs=0.012)


def test_fda_takes_factors_by_name():
    space = eda.Space({name: eda.Choice(["x", "y", "z"]) for name in "abc"})
    algorithm = eda.algorithm("fda", factors=[["a", "c"]], population=20)
    result = eda.maximize(lambda p: p["a"] == p["c"], space, algorithm=algorithm, budget=60, seed=1)
    assert list(result.network.edges) == [("a", "c")]


@pytest.mark.parametrize(
    ("name", "options", "n", "message"),
    [
        ("fda", {}, 4, "factors="),
        ("fda", {"factors": [[0, 4]]}, 4, "variable 4"),
        ("fda", {"factors": [0, 1]}, 4, "lists of variables"),
        ("ebna", {"score": "bde"}, 4, "Did you mean 'bdeu'"),
        ("hboa", {}, 2001, "at most 2,000"),
        ("ga", {"mutation_rate": -0.1}, 4, "mutation_rate"),
        ("ga", {"crossover": "blend"}, 4, "unknown crossover"),
        ("pbil", {"learning_rate": 0}, 4, "learning_rate"),
    ],
)
def test_mistakes_are_refused_before_any_evaluation(name, options, n, message):
    with pytest.raises((ValueError, TypeError), match=message):
        eda.maximize(pytest.fail, eda.Bits(n), algorithm=eda.algorithm(name, **options))
