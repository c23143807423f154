"""Shares, curves and predictions against those of the whole table."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import eda
import problems
from eda.explanation.models.evaluations import Evaluations
from eda.explanation.models.process import AveragedProcess, observations
from eda.explanation.models.regression import TermSelection
from eda.surrogate.anova.basis import OrthonormalBasis
from eda.surrogate.anova.kernel import Anova
from eda.surrogate.anova.sampling import process_of

SPACE = eda.Space(
    {"a": bool, "b": eda.Choice([*"xyz"]), "c": eda.Int(0, 4), "d": bool, "e": eda.Choice(range(4))}
)
SIZES = [2, 3, 5, 2, 4]
GRID = np.array(list(product(*map(range, SIZES))), dtype=SPACE.dtype)


def centred(table, axis):
    return table - table.mean(axis, keepdims=True)


def true_variances(table):
    """What is left when the table is centred along a variable, or along two."""
    pairs = combinations(range(table.ndim), 2)
    return (
        np.array([centred(table, i).var() for i in range(table.ndim)]),
        np.array([centred(centred(table, i), j).var() for i, j in pairs]),
    )


def objective(rows):
    a, b, c, d, e = rows.T.astype(float)
    return 2 * a + (b == 1) * c + 0.3 * (c - 1) ** 2 + 3 * a * d * (b == 2) + 0 * e


def listed_strengths(links, names):
    found = {frozenset(pair): share for *pair, share in links[["a", "b", "strength"]].to_numpy()}
    return [found.get(frozenset(pair), 0) for pair in combinations(names, 2)]


def random_draw():
    rng = np.random.default_rng(0)
    seen = Evaluations.of(GRID[rng.permutation(len(GRID))[:40]], rng.normal(size=40))
    kernel = Anova(OrthonormalBasis(SPACE, SPACE.free)).with_pairs({(1, 2): 0.5})
    return seen, kernel, rng.normal(size=process_of(kernel).size)


def test_the_gradient_of_the_anova_kernel_is_that_of_finite_differences():
    seen, kernel, theta = random_draw()
    process, data = process_of(kernel), observations(kernel.basis, seen)
    differences = [
        process.log_posterior(theta + step, data)[0] - process.log_posterior(theta - step, data)[0]
        for step in 1e-5 * np.eye(len(theta))
    ]
    gradient = process.log_posterior(theta, data)[1]
    np.testing.assert_allclose(gradient, np.divide(differences, 2e-5), atol=1e-4)


def test_a_process_splits_the_variance_of_its_own_predictions():
    seen, *draw = random_draw()
    process = AveragedProcess(seen, [draw])
    columns, pairs = true_variances(process.predict(GRID)[0].reshape(SIZES))
    split = process.decomposition()
    np.testing.assert_allclose(split.columns.estimate[0], columns, rtol=1e-6)
    np.testing.assert_allclose(split.joint.estimate[0], pairs, rtol=1e-6)

    errors = []
    for point in range(3):
        others = AveragedProcess(seen[np.arange(40) != point], [draw])
        errors.append(seen.values[point] - others.predict(seen.rows[[point]])[0][0])
    np.testing.assert_allclose(process.errors[:3], errors, rtol=1e-6)


def test_a_regression_recovers_a_table():
    seen = Evaluations.of(GRID, objective(GRID))
    selection = TermSelection(OrthonormalBasis(SPACE, SPACE.free), seen)
    selection.select()
    columns, _ = true_variances(seen.values.reshape(SIZES))
    split = selection.expansion().decomposition()
    np.testing.assert_allclose(split.columns.expected[0], columns, atol=1e-4)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (-1e-12, 0), (1e150, 0), (1, 1e9)])
def test_a_third_of_a_table_explains_it_in_any_units(scale, offset):
    rows = GRID[np.random.default_rng(1).permutation(len(GRID))[:80]]
    found = eda.Explanation(SPACE, rows, scale * objective(rows) + offset)
    table = objective(GRID).reshape(SIZES)
    columns, pairs = true_variances(table / table.std())
    links = found.interactions()
    np.testing.assert_allclose(found.effects()["importance"][list("abcde")], columns, atol=0.03)
    np.testing.assert_allclose(listed_strengths(links, "abcde"), pairs, atol=0.03)
    assert (links["confidence"] >= 0.9).sum() == np.count_nonzero(pairs > 1e-9) == 4
    curve = (found.curve("c")["mean"] - offset) / scale
    np.testing.assert_allclose(curve, table.mean(axis=(0, 1, 3, 4)), atol=0.15)
    assert set(map(frozenset, found.network().edges)) == set(
        map(frozenset, ["ab", "ad", "bd", "bc"])
    )


def test_stated_terms_are_explained_exactly(tmp_path):
    (path := tmp_path / "small.cnf").write_text("p cnf 5 4\n1 -2 3 0\n-1 4 0\n2 0\n-4 -3 0\n")
    problem = problems.read(path)
    table = problem.function(np.array(list(product([0, 1], repeat=5)))).reshape([2] * 5)
    columns, pairs = true_variances(table / table.std())
    result = eda.solve(problem, budget=20, seed=0)
    effects, names = result.effects(), problem.space.names
    assert effects.attrs["verdict"].startswith("Exact")
    np.testing.assert_allclose(effects["importance"][list(names)], columns, atol=1e-9)
    np.testing.assert_allclose(listed_strengths(result.interactions(), names), pairs, atol=1e-9)


def test_reals_get_the_shares_that_calculus_gives():
    space = eda.Space({name: eda.Real(-1, 1) for name in "abc"})
    runs = space.frame(space.design(50, np.random.default_rng(0)))
    runs["y"] = runs["a"] + 3 * runs["a"] * runs["b"]  # variances of 1/3 and 1
    found = eda.explain(space, runs, "y")
    np.testing.assert_allclose(found.effects()["importance"], [1, 0.75, 0], atol=0.01)
    points = pd.DataFrame({"a": [0.5], "b": [-1.0], "c": [0.0]}, index=["mine"])
    assert found.predict(points).loc["mine", "mean"] == pytest.approx(-1, abs=0.02)


def test_a_condition_counts_for_the_variable_that_decides_it():
    space = eda.Space(
        {
            "solver": eda.Choice(["sgd", "adam"]),
            "momentum": eda.Real(-1, 1, when={"solver": ["sgd"]}),
            "beta": eda.Real(0, 1, when={"solver": ["adam"]}),
            "rate": eda.Real(-1, 1),
        }
    )
    runs = space.frame(space.sample(50, np.random.default_rng(0)))
    runs["y"] = 2 * runs["momentum"].astype(float).fillna(0) + runs["rate"]  # 2/3 and 1/3
    found = eda.explain(space, runs, "y", sense="max")
    shares = found.effects()["importance"][list(space.names)]
    np.testing.assert_allclose(shares, [1 / 3, 2 / 3, 0, 1 / 3], atol=0.04)
    assert found.interactions_verdict.startswith("No interaction")
    assert found.advice().loc["beta", "advised"] is None
    assert set(found.interactions()["b"]) == {"rate"}
