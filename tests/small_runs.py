"""A small problem and a small version of every preset, for tests that hold for all of them."""

from dataclasses import replace
from inspect import signature

import numpy as np

import eda
import problems
from eda.core.registry import makers

SMALL = {"population": 16, "epochs": 2}


def small(name):
    accepted = signature(makers("algorithm")[name]).parameters
    return eda.algorithm(name, **{key: SMALL[key] for key in SMALL if key in accepted})


def problem_for(name):
    """With no known optimum, so that the run goes on to its budget."""
    if "bits" in eda.algorithm(name).spaces:
        return replace(problems.get("trap:4x5", scramble=3), optimum=None, terms=None)
    if "permutation" in eda.algorithm(name).spaces:
        return problems.Problem("sorting", eda.Permutation(8), "max", lambda X: X @ np.arange(8.0))
    if "bp" in name:
        return problems.get("ann-bc")
    return problems.Problem("quartic", eda.Reals(3, -2, 3), "min", _quartic, gradient=_slope)


def watched(problem, on_points):
    def function(X):
        on_points(X)
        return problem.function(X)

    return replace(problem, function=function)


def outcome(result):
    return (
        np.asarray(result.x).tolist(),
        result.value,
        result.evaluations,
        result.stop_reason,
        result.history.to_numpy().tolist(),
    )


def _quartic(X):
    return ((X - 1) ** 4).sum(axis=1)


def _slope(x):
    return 4 * (x - 1) ** 3
