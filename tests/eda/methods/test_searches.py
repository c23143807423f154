"""The algorithms for reals, on functions whose optima are known."""

from dataclasses import replace

import numpy as np
import pytest
from cmaes import CMA
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize, rosen, rosen_der

import eda
import problems
from eda.auto.strategies.continuous.cma import from_rows, to_rows
from eda.auto.strategies.continuous.distribution import SearchDistribution
from eda.methods.encoding import BitCode

EDAS = ["umda-c", "mimic-c", "egna", "edna-c"]
ALL = [*EDAS, "auto", "es", "steady-ga", "encoded", "bp", "lbfgs", "es+bp", "umda-c+bp"]


def test_the_test_functions():
    x = np.array([0.5, -1.0, 2.0])
    assert problems.get("sphere:3")(x) == 5.25
    assert problems.get("ellipsoid:3")(x) == pytest.approx(0.25 + 1e3 + 4e6)
    assert problems.get("rosenbrock:3")(x) == pytest.approx(rosen(x))
    assert problems.get("rastrigin:3")(x) == pytest.approx(25.25)
    assert problems.get("sphere:3", scramble=1)([0, 0, 0]) > 0


@pytest.mark.parametrize("name", [*EDAS, "es", "lbfgs", "bp"])
def test_each_solves_a_shifted_sphere(name):
    problem = problems.get("sphere:6", scramble=1)
    assert eda.solve(problem, algorithm=name, target=1e-8, budget=30_000, seed=1).value <= 1e-8


def test_es_does_not_stall_in_many_variables():
    problem = problems.get("sphere:30", scramble=1)
    assert eda.solve(problem, algorithm="es", target=1e-4, budget=40_000, seed=1).value <= 1e-4


@pytest.mark.parametrize(
    ("name", "budget"),
    [("sphere:10", 300), ("ellipsoid:10", 1_000), ("rosenbrock:6", 5_000), ("rastrigin:8", 20_000)],
)
def test_auto_reaches_the_optimum(name, budget):
    assert (
        eda.solve(problems.get(name, scramble=2), target=1e-8, budget=budget, seed=1).value < 1e-8
    )


@pytest.mark.usefixtures("brief_surrogate")
def test_auto_in_high_dimension_is_diagonal():
    result = eda.solve(problems.get("sphere:300", scramble=1), target=1e-3, budget=40_000, seed=1)
    assert result.value <= 1e-3
    assert (len(result._search_network), result._search_network.number_of_edges()) == (300, 0)


def test_auto_finds_an_optimum_on_a_constraint():
    space = eda.Reals(4, -5, 5)
    result = eda.minimize(
        lambda x: x @ x, space, constraints=lambda x: 1 - x.sum(), budget=3_000, seed=1
    )
    assert result.feasible
    assert result.value == pytest.approx(0.25, abs=1e-4)


def test_auto_works_round_failures():
    def objective(x):
        return np.nan if x[0] < 1 else ((x - 2) ** 2).sum()

    assert eda.minimize(objective, eda.Reals(3, -5, 5), budget=1_500, seed=1).value < 1e-8


def test_auto_starts_from_the_initial_point():
    def narrow_well(x):
        return min(1.0, ((x - 85) ** 2).sum() / 2500)

    space = eda.Reals(8, -100, 100)
    assert eda.minimize(narrow_well, space, budget=1_000, seed=1).value == 1
    assert eda.minimize(narrow_well, space, budget=1_000, seed=1, initial=[[80] * 8]).value < 1e-3


def test_auto_under_noise_reports_a_measured_point():
    rng = np.random.default_rng(0)
    result = eda.minimize(
        lambda x: ((x - 1) ** 2).sum() + rng.normal(),
        eda.Reals(4, -5, 5),
        noisy=True,
        budget=5_000,
        seed=1,
    )
    assert ((result.x - 1) ** 2).sum() < 0.3
    assert result.value > -1.5  # the luckiest single value is near -3.5


@pytest.mark.usefixtures("brief_surrogate")
def test_auto_fills_its_batches():
    run, widths = eda.Run(eda.Reals(3, -1, 2), sense="min", batch=4, budget=200, seed=1), set()
    while not run.done:
        X = run.ask()
        widths.add(len(X) % 4)
        run.tell(X, (X**4).sum(axis=1))
    assert widths == {0}


@pytest.mark.parametrize("name", ["auto", "mimic-c", "egna", "edna-c"])
@pytest.mark.usefixtures("brief_surrogate")
def test_the_network_links_the_variables_that_interact(name):
    def objective(X):
        return 100 * (X[:, 1] - X[:, 4]) ** 2 + (np.abs(X) ** 2.5).sum(axis=1)

    space = eda.Reals(6, -5, 5)
    result = eda.minimize(objective, space, vectorized=True, algorithm=name, budget=1_500, seed=1)
    strongest = max(result.network.edges(data="strength"), key=lambda edge: edge[2])
    assert set(strongest[:2]) == {1, 4}


def test_a_networks_regression_is_in_the_users_units():
    space = eda.Reals(2, [-1, -30], [1, 30])
    result = eda.minimize(
        lambda x: abs(x[1] - 10 * x[0] - 3), space, algorithm="edna-c", budget=3_000, seed=1
    )
    assert result.network.edges[0, 1]["weight"] == pytest.approx(10, rel=0.05)
    assert result.network.nodes[1]["intercept"] == pytest.approx(3, rel=0.05)


OBJECTIVES = {
    "a corner": lambda X: X.sum(axis=1),
    "constant": lambda X: np.ones(len(X)),
    "failing": lambda X: np.where(X[:, 0] > X[:, 0].mean(), np.nan, X[:, 0]),
    "infinite": lambda X: np.where(X[:, 0] > X[:, 0].mean(), -np.inf, X[:, 0]),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", OBJECTIVES)
@pytest.mark.parametrize("name", ALL)
@pytest.mark.usefixtures("brief_surrogate")
def test_points_stay_inside_awkward_bounds(name, case):
    space = eda.Reals(3, [-1e140, 0.1, 1e-200], [1e140, 0.1 + 1e-15, 3e-200])

    def objective(X):
        assert ((space.low <= X) & (space.high >= X)).all()
        return OBJECTIVES[case](X)

    result = eda.maximize(objective, space, vectorized=True, algorithm=name, budget=1_200, seed=1)
    assert result.stop_reason in ("budget", "converged")


@pytest.mark.parametrize("name", EDAS)
def test_a_collapsed_population_ends_the_run(name):
    algorithm = eda.algorithm(name, population=6)
    result = eda.solve(problems.get("sphere:4", scramble=1), algorithm=algorithm, seed=1)
    assert result.stop_reason == "converged"
    assert np.isfinite(result.x).all()
    regressions = [list(node.values()) for node in result.network.nodes.values()]
    assert np.isfinite(regressions).all()


@given(st.lists(st.floats(-50, 50), min_size=2, max_size=2))
def test_folding_stays_inside_and_can_be_undone(point):
    space = eda.Reals(2, [-3, 0.1], [7, 0.3])
    rows = space.encode(to_rows(np.array([point]), space))
    np.testing.assert_allclose(to_rows(from_rows(rows, space), space), rows, atol=1e-12)


def test_the_distribution_is_updated_as_the_cmaes_package_would():
    rng, ours = np.random.default_rng(0), SearchDistribution(np.ones(4), 0.5, 9)
    theirs = CMA(np.ones(4), 0.5, population_size=9, seed=0)
    for _ in range(25):
        points = ours.draw(9, rng)
        points = points[np.argsort([rosen(point) for point in points])]
        ours.update(points)
        theirs.tell([(point, rank) for rank, point in enumerate(points)])
    np.testing.assert_allclose(ours.mean, theirs.mean)
    asked = np.array([theirs.ask() for _ in range(5_000)])
    whitened = (asked - ours.mean) @ ours.axes / (ours.step * ours.lengths)
    np.testing.assert_allclose(np.cov(whitened.T), np.eye(4), atol=0.08)


def test_lbfgs_matches_scipy_at_a_bound():
    space = eda.Reals(8, -2, 0.8)
    problem = replace(problems.get("rosenbrock:8"), space=space, gradient=rosen_der, optimum=None)
    expected = minimize(rosen, np.zeros(8), jac=rosen_der, bounds=[(-2, 0.8)] * 8, tol=1e-14)
    for name in ("lbfgs", "auto"):
        result = eda.solve(problem, algorithm=name, budget=150, seed=1)
        assert result.value == pytest.approx(expected.fun, rel=1e-6)


@pytest.mark.parametrize("code", ["gray", "binary"])
def test_a_code_covers_the_range_evenly(code):
    levels = np.linspace(-1, 2, 32)[:, None]
    bit_code = BitCode(eda.Reals(1, -1, 2), 5, code)
    bits = bit_code.to_bits(levels)
    np.testing.assert_allclose(bit_code.to_reals(bits), levels, atol=1e-15)
    assert (np.abs(np.diff(bits, axis=0)).sum(axis=1) == 1).all() == (code == "gray")


@pytest.mark.parametrize("name", ["umda", "edna-rtr", "auto", "steady-ga"])
def test_a_discrete_algorithm_searches_reals(name):
    problem, algorithm = problems.get("sphere:3", scramble=1), eda.Encoded(name, bits=10)
    result = eda.solve(problem, algorithm=algorithm, target=0.01, budget=30_000, seed=1)
    assert result.value <= 0.01
    if name == "steady-ga":  # it has no model
        assert result.network is None
    else:
        assert list(result.network) == [0, 1, 2]


def test_the_ga_favours_the_better_parent():
    initial, algorithm = [[0] * 2000, [1] * 2000], eda.algorithm("steady-ga", population=2)
    run = eda.Run(eda.Bits(2000), algorithm=algorithm, initial=initial, batch=40, seed=1)
    run.tell(run.ask(), [1, 1])  # a tie, so that both are picked
    shares = run.ask().mean(axis=1)
    assert set(np.round(shares * 5) / 5) == {0, 0.2, 0.8, 1}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: eda.Reals(2, 1, -1), "low must be below high"),
        (lambda: eda.Encoded("es"), "searches reals"),
        (lambda: eda.Encoded(code="grey"), "Did you mean 'gray'"),
        (lambda: eda.algorithm("bp", momentum=1), "below 1"),
        (lambda: eda.Run(eda.Reals(6_000, 0, 1), algorithm="edna-c"), "at most 5,000"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()
