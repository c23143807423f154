"""The compiled perceptron against plain NumPy and finite differences."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

import eda
import problems
from problems.neural import network_outputs

SHAPES = [(1, [1, 1]), (7, [3, 4, 2]), (256, [9, 4, 3, 1]), (600, [5, 2, 7, 1, 8])]


def plain_outputs(weights, sizes, inputs):
    for fan, size in pairwise(sizes):
        layer, weights = np.split(weights, [(fan + 1) * size])
        layer = layer.reshape(size, fan + 1)
        inputs = expit(inputs @ layer[:, :-1].T + layer[:, -1])
    return inputs


def case(rows, sizes, penalty=0.0):
    rng = np.random.default_rng(rows)
    inputs, targets = rng.standard_normal((rows, sizes[0])), rng.random((rows, sizes[-1]))
    problem = problems.neural_network(inputs, targets, layers=sizes[1:-1], penalty=penalty)
    return problem, inputs, targets, problem.space.sample(5, rng)


@pytest.mark.parametrize(("rows", "sizes"), SHAPES)
def test_errors_match_numpy(rows, sizes):
    problem, inputs, targets, population = case(rows, sizes)
    outputs = np.array([plain_outputs(weights, sizes, inputs) for weights in population])
    expected = np.sqrt(((outputs - targets) ** 2).mean(axis=(1, 2)))
    np.testing.assert_allclose(problem(population), expected, rtol=1e-12)


def test_the_sigmoid_is_accurate_everywhere():
    x = np.append(np.linspace(-50, 50, 10_001), [-1e150, 1e150])[:, None]
    outputs = network_outputs(np.array([1.0, 0.0]), np.array([1, 1]), x)
    np.testing.assert_allclose(outputs, expit(x), rtol=1e-13, atol=1e-17)


@pytest.mark.parametrize("penalty", [0, 0.3])
@pytest.mark.parametrize(("rows", "sizes"), SHAPES)
def test_the_gradient_matches_finite_differences(rows, sizes, penalty):
    problem, *_, population = case(rows, sizes, penalty)
    weights, steps = population[0] / 5, 1e-6 * np.eye(problem.space.n)
    expected = (problem(weights + steps) - problem(weights - steps)) / 2e-6
    np.testing.assert_allclose(problem.gradient(weights), expected, atol=1e-8)


def test_values_do_not_depend_on_threads_or_batches(monkeypatch):
    problem = problems.get("ann-bc")
    population = problem.space.sample(251, np.random.default_rng(0))
    monkeypatch.setenv("DEPNET_THREADS", "3")
    assert problem(population).tolist() == [problem(weights) for weights in population]


@pytest.mark.parametrize("per_pattern", [False, True])
def test_backpropagation_follows_the_chapters_rule(per_pattern):
    sizes = [3, 4, 2]
    problem, inputs, targets, population = case(7, sizes)
    weights, move = population[0] / 5, 0
    algorithm = eda.algorithm("bp", per_pattern=per_pattern)
    run = eda.Run(problem, algorithm=algorithm, initial=[weights])

    def error(weights, rows):
        return ((plain_outputs(weights, sizes, inputs[rows]) - targets[rows]) ** 2).sum() / 2

    for _ in range(3):
        asked = run.ask()
        np.testing.assert_allclose(asked, [weights], atol=1e-7)
        run.tell(asked, problem(asked))
        for rows in np.arange(7)[:, None] if per_pattern else [np.arange(7)]:
            steps = 1e-6 * np.eye(len(weights))
            slope = [(error(weights + h, rows) - error(weights - h, rows)) / 2e-6 for h in steps]
            move = 0.5 * move - 0.1 * np.array(slope)
            weights = weights + move


@pytest.mark.parametrize(
    ("name", "bar"),
    [("es", 0.135), ("umda-c", 0.135), ("mimic-c", 0.135), ("edna-c", 0.15)],
)
def test_breast_cancer_as_a_black_box(name, bar):
    problem = replace(problems.get("ann-bc"), gradient=None)
    assert eda.solve(problem, algorithm=name, target=bar, budget=50_000, seed=1).value <= bar


def test_auto_beats_the_chapters_best_as_a_black_box():
    """A mean, as the chapter's figure is: rounding alone can send one run to a local minimum."""
    problem = replace(problems.get("ann-bc"), gradient=None)
    assert (
        np.mean([eda.solve(problem, budget=50_000, seed=seed).value for seed in (1, 2)]) <= 0.1104
    )


@pytest.mark.parametrize(
    ("inputs", "targets", "layers", "message"),
    [
        ([[1.0], [np.nan]], [0, 1], [2], "no missing cells"),
        ([[1.0], [2.0]], [0, 2], [2], "from 0 to 1"),
        ([[1.0], [2.0]], [0], [2], "one row of each"),
        ([[1.0], [2.0]], [0, 1], [0], "at least 1"),
        ([[1.0], [2.0]], [0, 1], [9_000, 9_000], "weights must be at most"),
    ],
)
def test_mistakes_are_named(inputs, targets, layers, message):
    with pytest.raises(ValueError, match=message):
        problems.neural_network(inputs, targets, layers=layers)
