"""Cross-validation: how well a model predicts points left out, over the whole space.

A search crowds its points where values are good and easy to predict. So each point counts for the
share of the space that it stands for.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eda.explanation.models.evaluations import Evaluations
from eda.surrogate.anova.basis import OrthonormalBasis

_PROBES, _MOST_CELLS = 500, 2_000_000  # random points that stand for the space, and their size


class Validation(NamedTuple):
    """skill: the share of the variance that is predicted, as tried or as weighted: the lesser.

    widening: how many times as large the errors are as the intervals expect; at least 1.
    """

    skill: float
    widening: float


def validated(
    basis: OrthonormalBasis, seen: Evaluations, errors: np.ndarray, variances: np.ndarray
) -> Validation:
    """From the `errors` at points left out, and the `variances` that were expected of them."""
    even, (territories, remoteness) = np.full(len(seen), 1 / len(seen)), _weights(basis, seen)
    skills = [_skill(seen.values, errors, each) for each in (even, (even + 3 * territories) / 4)]
    excess = np.sqrt((territories + remoteness) / 2 @ (errors**2 / variances))
    return Validation(min(skills), max(1.0, float(excess)))


def _skill(values: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> float:
    return float(1 - weights @ errors**2 / (weights @ (values - weights @ values) ** 2 or 1))


def _weights(basis: OrthonormalBasis, seen: Evaluations) -> list[np.ndarray]:
    """Each point's share of random points: those nearest it, and those as far from the crowd."""
    rng, space = np.random.default_rng(0), basis.space
    count = max(50, min(_PROBES, _MOST_CELLS // space.n))
    rows = space.sample(count, rng) if space.is_plain else basis.reference[:count]
    probes, points = (basis.features(each) * basis.spectrum**0.5 for each in (rows, seen.rows))
    apart = np.sum(points**2, axis=1) - 2 * probes @ points.T
    out = [np.linalg.norm(each - points.mean(axis=0), axis=1) for each in (probes, points)]
    noise = 1e-6 * rng.random(apart.shape)  # ties fall at random
    return [
        np.bincount(np.argmin(gaps + noise, axis=1), minlength=len(seen)) / len(rows)
        for gaps in (apart, np.abs(np.subtract.outer(*out)))
    ]
