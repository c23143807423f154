"""Chances and distances of a normal outcome, against sums over a fine grid."""

import numpy as np
import pytest

from eda.surrogate.quantities import log_chance_within, log_expected_approach, miss

SCORES = np.linspace(-9, 9, 720_001)
WEIGHTS = np.exp(-(SCORES**2) / 2) / np.exp(-(SCORES**2) / 2).sum()


@pytest.mark.parametrize(("mean", "deviation"), [(1, 1), (-3, 0.8), (1.3, 0.05), (40, 900)])
def test_formulas_agree_with_integration(mean, deviation):
    outcomes, normal = mean + deviation * SCORES, (np.array([mean]), np.array([deviation]))
    distances = np.abs(outcomes - 1)
    average = WEIGHTS @ distances
    spread = np.sqrt(WEIGHTS @ (distances - average) ** 2)
    np.testing.assert_allclose(np.ravel(miss(*normal, 1)), [average, spread], rtol=1e-4)
    approach = WEIGHTS @ np.maximum(0.5 - distances, 0)
    np.testing.assert_allclose(np.exp(log_expected_approach(*normal, 1, 0.5)), approach, rtol=0.01)
    for low, high in (-2, 2), (-np.inf, 1.2), (0.5, np.inf):
        chance = WEIGHTS @ ((low <= outcomes) & (outcomes <= high))
        np.testing.assert_allclose(np.exp(log_chance_within(*normal, low, high)), chance, rtol=0.01)
