"""Cross-validation: how well a model predicts points left out, over the whole space.

A search crowds its points where values are good and easy to predict. So each point counts for the
share of the space that it stands for.
"""

from __future__ import annotations

import numpy as np

from eda.explanation.models.evaluations import Evaluations
from eda.surrogate.anova.basis import MOST_CELLS, OrthonormalBasis
from problems.spaces.types import Rows

_PROBES = 500  # random points that stand for the space


def validated(
    basis: OrthonormalBasis, seen: Evaluations, errors: np.ndarray, variances: np.ndarray
) -> tuple[float, float]:
    """A `Model`'s skill and widening, from the `errors` and expected `variances` at those points.

    The skill is the lesser of that on the points as they were tried, and as weighted.
    """
    even, (territories, remoteness) = np.full(len(seen), 1 / len(seen)), _weights(basis, seen.rows)
    skills = [_skill(seen.values, errors, each) for each in (even, _smoothed(territories))]
    excess = np.sqrt((territories + remoteness) / 2 @ (errors**2 / variances))
    return min(skills), max(1.0, float(excess))


def shares_of_space(basis: OrthonormalBasis, rows: Rows) -> np.ndarray:
    return _smoothed(_weights(basis, rows)[0])


def _smoothed(territories: np.ndarray) -> np.ndarray:
    return (1 / len(territories) + 3 * territories) / 4


def _skill(values: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> float:
    return float(1 - weights @ errors**2 / (weights @ (values - weights @ values) ** 2 or 1))


def _weights(basis: OrthonormalBasis, tried: Rows) -> list[np.ndarray]:
    """Each point's share of random points: those nearest it, and those as far from the crowd."""
    rng, space = np.random.default_rng(0), basis.space
    count = max(50, min(_PROBES, MOST_CELLS // space.n))
    rows = space.sample(count, rng) if space.is_plain else basis.reference[:count]
    probes, points = (basis.features(each) * basis.spectrum**0.5 for each in (rows, tried))
    apart = np.sum(points**2, axis=1) - 2 * probes @ points.T
    out = [np.linalg.norm(each - points.mean(axis=0), axis=1) for each in (probes, points)]
    noise = 1e-6 * rng.random(apart.shape)  # ties fall at random
    return [
        np.bincount(np.argmin(gaps + noise, axis=1), minlength=len(tried)) / len(rows)
        for gaps in (apart, np.abs(np.subtract.outer(*out)))
    ]
