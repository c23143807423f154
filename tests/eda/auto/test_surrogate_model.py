"""The surrogate's mathematics, against plain references."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from moocore import hypervolume, is_nondominated
from scipy import integrate, stats

from eda import Choice, Int, Real, Space
from eda.auto.strategies.surrogate import targets, tuning
from eda.auto.strategies.surrogate.acquisition import FrontGain, _boxes, log_improvement
from eda.auto.strategies.surrogate.features import Encoder
from eda.auto.strategies.surrogate.gaussian_process import GaussianProcess

SPACE = Space(
    {
        "on": bool,
        "kind": Choice(list("abcd")),
        "depth": Int(1, 6),
        "rate": Real(0, 1),
        "extra": Real(0, 1, when={"kind": ["a", "b"]}),
        "style": Choice(list("xyz"), when={"on": [True]}),
    }
)


def features(rows):
    return Encoder(SPACE)(SPACE.to_unit(rows), SPACE.active(rows))


@pytest.fixture(params=[tuning.SMOOTH, tuning.RUGGED])
def case(request):
    rng = np.random.default_rng(0)
    process = GaussianProcess(Encoder(SPACE), request.param)
    process.settings = rng.normal(size=len(process.settings)) / 2
    process.usual_noise = -3.0
    return process, SPACE.sample(30, rng), rng.normal(size=25), rng.integers(1, 4, 25)


def plain_kernel(process, these, those):
    (p, s), (q, t) = (process._scaled(features(rows)) for rows in (these, those))
    r = np.sqrt(5) * np.linalg.norm(p[:, None] - q, axis=2)
    return (
        (1 - process.share) * (1 + r + r**2 / 3) * np.exp(-r) + s @ t.T + process.outlook.constant
    )


def plain_noise(process, y, repeats):
    return np.diag(process.noise / repeats + process.outlook.blur * stats.norm.sf(y) ** 2)


def test_predictions_are_the_textbook_ones(case):
    process, rows, y, repeats = case
    known, new = rows[:25], rows[25:]
    process.condition(features(known), y, repeats)
    inverse = np.linalg.inv(plain_kernel(process, known, known) + plain_noise(process, y, repeats))
    across = plain_kernel(process, new, known)
    doubt = np.diag(plain_kernel(process, new, new) - across @ inverse @ across.T)
    means, deviations = process.predict(features(new))
    assert means == pytest.approx(across @ inverse @ y, abs=1e-6)
    assert deviations**2 == pytest.approx(process.variance * doubt, abs=1e-6)


def test_the_slope_is_that_of_the_log_posterior(case):
    process, rows, y, repeats = case
    known, settings = rows[:25], process.settings.copy()

    def log_posterior(at):
        process.settings = at
        process.condition(features(known), y, repeats)
        covariance = plain_kernel(process, known, known) + plain_noise(process, y, repeats)
        misfit = y @ np.linalg.solve(covariance, y) + tuning.VARIANCE_PRIOR
        volume = np.linalg.slogdet(covariance)[1]
        return -((len(y) + tuning.VARIANCE_PRIOR) * np.log(misfit) + volume + at @ at) / 2

    slope, nudges = process.slope(features(known), y, repeats), 1e-4 * np.eye(len(settings))
    rises = [log_posterior(settings + each) - log_posterior(settings - each) for each in nudges]
    assert slope == pytest.approx(np.divide(rises, 2e-4), abs=1e-3)


def test_a_pending_point_takes_away_doubt_and_leaves_the_means(case):
    process, rows, y, repeats = case
    process.condition(features(rows[:25]), y, repeats)
    means, deviations = process.predict(features(rows[25:]))
    process.condition(features(rows), y, repeats)
    believed, left = process.predict(features(rows[25:]))
    assert believed == pytest.approx(means, abs=1e-6)
    assert (left**2 <= process.variance * process.noise).all()
    assert (left < deviations).all()


def test_the_code_of_an_inactive_variable_is_not_seen():
    rows = SPACE.sample(50, np.random.default_rng(1))
    units, is_active = SPACE.to_unit(rows), SPACE.active(rows)
    assert not is_active.all()
    for moved, kept in zip(
        Encoder(SPACE)(np.where(is_active, units, 0.9), is_active), features(rows), strict=True
    ):
        assert np.array_equal(moved, kept)


@pytest.mark.parametrize("z", [-25, -6, -1, 0, 2, 12])
def test_expected_improvement_is_the_integral(z):
    area = integrate.quad(lambda gain: gain * stats.norm.pdf(gain - z), 0, 30, epsabs=0)[0]
    found = log_improvement(np.array([1 + 3.0 * z]), np.array([3.0]), np.array(1.0))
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
    front, corner = points[is_nondominated(-points)], [tuning.REFERENCE_MARGIN] * objectives
    means, deviations = np.full((objectives, 1), 0.7), np.full((objectives, 1), 0.3)
    draws = rng.normal(0.7, 0.3, (3000, objectives))
    gains = [hypervolume(-np.vstack([front, draw]), ref=corner) for draw in draws]
    gains = np.array(gains) - hypervolume(-front, ref=corner)
    expected = np.exp(FrontGain(front, [(scale, scale)] * objectives)(means, deviations))
    assert abs(expected[0] - gains.mean()) < 4 * stats.sem(gains)


@pytest.mark.parametrize("rank_share", [0, 0.5])
def test_warping_keeps_the_order_and_ignores_units_and_the_depth_of_disasters(rank_share):
    warped = partial(targets.warped, rank_share=rank_share)
    values = np.random.default_rng(0).normal(size=40).round(1)
    wanted = warped(values)
    assert np.array_equal(stats.rankdata(wanted), stats.rankdata(values))
    assert warped(1e9 * values - 7) == pytest.approx(wanted)
    assert warped(np.where(values == values.min(), -1e308, values)) == pytest.approx(wanted)
    assert not warped(np.ones(5)).any()
