"""What a point is worth, against plain references."""

from itertools import product

import numpy as np
import pytest
from moocore import hypervolume, is_nondominated
from scipy import integrate, stats

from eda import Reals
from eda.surrogate.batches import KrigingBeliever
from eda.surrogate.features import Encoder
from eda.surrogate.improvement import (
    REFERENCE_MARGIN,
    LogHypervolumeImprovement,
    _boxes,
    log_expected_improvement,
)
from eda.surrogate.outcome import Regression
from eda.surrogate.process import Observations


def test_believing_a_point_is_observing_its_mean():
    rng, encoder = np.random.default_rng(0), Encoder(Reals(3, 0, 1))
    points, targets, model = encoder(rng.random((30, 3))), rng.normal(size=20), Regression(encoder)
    model.condition(Observations(points[:20], targets), noisy=True, refit=True)
    before, believer = model.posterior, KrigingBeliever(model.posterior, points[20:25])
    believed = np.append(targets, believer.means[20:])
    model.condition(Observations(points[:25], believed), noisy=True, refit=False)
    (means, deviations, _), after = believer(points[25:]), model.posterior.at(points[25:])
    assert means == pytest.approx(after.mean)
    assert deviations**2 / before.amplitude == pytest.approx(
        after.variance / model.posterior.amplitude
    )


@pytest.mark.parametrize("z", [-25, -6, -1, 0, 2, 12])
def test_expected_improvement_is_the_integral(z):
    area = integrate.quad(lambda gain: gain * stats.norm.pdf(gain - z), 0, 30, epsabs=0)[0]
    found = log_expected_improvement(np.array([1 + 3.0 * z]), np.array([3.0]), np.array(1.0))
    assert found[0] == pytest.approx(np.log(3 * area), abs=1e-6)


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_boxes_hold_each_undominated_cell_once(objectives):
    front = np.random.default_rng(objectives).integers(1, 5, (8, objectives))
    lows, highs = _boxes(front[is_nondominated(-front)], [5] * objectives)
    cells = np.array(list(product(range(5), repeat=objectives)))[:, None]
    holders = ((lows <= cells) & (cells < highs)).all(axis=2).sum(axis=1)
    assert np.array_equal(holders, ~(cells < front).all(axis=2).any(axis=1))


@pytest.mark.parametrize("objectives", [2, 3])
def test_the_expected_gain_in_hypervolume_matches_draws(objectives):
    rng, scale = np.random.default_rng(0), np.linspace(0, 1, 11)
    points = rng.random((12, objectives))
    front, corner = points[is_nondominated(-points)], [REFERENCE_MARGIN] * objectives
    means, deviations = np.full((objectives, 1), 0.7), np.full((objectives, 1), 0.3)
    draws = rng.normal(0.7, 0.3, (3000, objectives))
    gains = [hypervolume(-np.vstack([front, draw]), ref=corner) for draw in draws]
    gains = np.array(gains) - hypervolume(-front, ref=corner)
    expected = np.exp(
        LogHypervolumeImprovement(front, [(scale, scale)] * objectives)(means, deviations)
    )
    assert abs(expected[0] - gains.mean()) < 4 * stats.sem(gains)
