"""Any model takes several objectives, through the ranking of its population."""

import pytest

import eda
from eda.core import registry

CLASSIC = [name for name in eda.algorithms() if isinstance(registry.algorithm(name), eda.EDA)]


def on_bits(X):
    """The front is the five counts of the first four bits, with all the others set."""
    return {"ones": X.sum(axis=1), "early": 1e6 * X[:, :4].sum(axis=1)}


def on_reals(X):
    """The front runs along the first variable, with all the others at 0."""
    waste = (X[:, 1:] ** 2).sum(axis=1)
    return {"ones": X[:, 0] - waste, "early": 1e6 * (X[:, 0] + waste)}


@pytest.mark.parametrize("name", CLASSIC)
def test_each_preset_spreads_along_the_front(name):
    factors = {"factors": [[i] for i in range(20)]} if name == "fda" else {}
    algorithm = eda.algorithm(name, population=100, **factors)
    is_real = "bits" not in algorithm.spaces
    front = eda.optimize(
        *((on_reals, eda.Reals(5, -1, 1)) if is_real else (on_bits, eda.Bits(20))),
        objectives={"ones": "max", "early": "min"},
        vectorized=True,
        algorithm=algorithm,
        budget=4000,
        seed=1,
    ).front
    gaps = front["ones"] - front["early"] / 1e6
    if is_real:
        # At random, the median gap is about -0.15.
        assert gaps.median() > -0.05 and front["ones"].max() - front["ones"].min() > 1.5
    else:
        # Under 1% of random runs have a given end. pbil keeps no points, and can drift from one.
        assert set(gaps) == {16} and front["ones"].nunique() >= 5 - (name == "pbil")
