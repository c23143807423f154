"""The usual test functions on real variables. Each is minimised, with a least value of 0."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from problems.checks import whole_number
from problems.problem import Problem
from problems.spaces.arrays import Reals


def sphere(n: int) -> Problem:
    """The sum of squares of N reals."""
    return Problem(f"sphere:{n}", Reals(n, -5, 5), "min", _sphere, optimum=0.0)


def ellipsoid(n: int) -> Problem:
    """A sum of squares of N reals, with weights from 1 to a million."""
    return Problem(f"ellipsoid:{n}", Reals(n, -5, 5), "min", _ellipsoid, optimum=0.0)


def rosenbrock(n: int) -> Problem:
    """A curved valley in N reals, each tied to the next."""
    whole_number("the number of variables of rosenbrock", n, least=2)
    return Problem(f"rosenbrock:{n}", Reals(n, -5, 5), "min", _rosenbrock, optimum=0.0)


def rastrigin(n: int) -> Problem:
    """A bowl in N reals, with a local minimum near every whole-numbered point."""
    return Problem(f"rastrigin:{n}", Reals(n, -5.12, 5.12), "min", _rastrigin, optimum=0.0)


def displace(problem: Problem, seed: int) -> Problem:
    """A function above with its variables permuted, and its optimum moved by up to 3 in each."""
    rng = np.random.default_rng([whole_number("scramble", seed, least=0), 0x5C4A])
    position, shift = rng.permutation(problem.space.n), rng.uniform(-3, 3, problem.space.n)
    return replace(problem, function=partial(_call_displaced, problem.function, position, shift))


def _call_displaced(
    function: Callable, position: np.ndarray, shift: np.ndarray, X: np.ndarray
) -> np.ndarray:
    return function(X.take(position, axis=1) - shift)


def _sphere(X: np.ndarray) -> np.ndarray:
    return (X * X).sum(axis=1)


def _ellipsoid(X: np.ndarray) -> np.ndarray:
    return (X * X * np.logspace(0, 6, X.shape[1])).sum(axis=1)


def _rosenbrock(X: np.ndarray) -> np.ndarray:
    return (100 * (X[:, 1:] - X[:, :-1] ** 2) ** 2 + (1 - X[:, :-1]) ** 2).sum(axis=1)


def _rastrigin(X: np.ndarray) -> np.ndarray:
    return (X * X + 10 * (1 - np.cos(2 * np.pi * X))).sum(axis=1)
