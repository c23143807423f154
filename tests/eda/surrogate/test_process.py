"""Features, kernels and the posterior, against plain references."""

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist
from scipy.special import expit

from eda import Choice, Int, Real, Space
from eda.surrogate.features import Encoder
from eda.surrogate.kernels import Additive, Hyperparameter, Matern, Scaled, Sum, mixture
from eda.surrogate.process import GaussianProcess, Observations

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
ENCODER = Encoder(SPACE)
RELEVANCES, VARIANCES = Hyperparameter(np.zeros(6), 1, 0.7), Hyperparameter(np.zeros(6), 0.5)
ODDS, SIZE, NOISE = Hyperparameter(0.5, 1.5), Hyperparameter(-1, 1), Hyperparameter(-3, 2)
PROCESS = GaussianProcess(
    Sum(
        *mixture(
            Additive(ENCODER.basis_owners, RELEVANCES, total=4),
            Matern(ENCODER.coordinate_owners, RELEVANCES),
            ODDS,
        ),
        Scaled(Additive(ENCODER.basis_owners, VARIANCES), SIZE),
        constant=0.25,
    ),
    NOISE,
)


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    points = ENCODER(SPACE.sample(30, rng))
    data = Observations(points[:25], rng.normal(size=25), rng.integers(1, 4, 25), rng.random(25))
    return rng.normal(size=PROCESS.size) / 2, data, points[25:]


def plain_kernel(theta, X, Z):
    values = PROCESS.values(theta)
    relevances, share = np.exp(values[RELEVANCES]), expit(values[ODDS])
    gaps = X.coordinates[:, None] - Z.coordinates
    r = np.sqrt(5 * gaps**2 @ relevances[ENCODER.coordinate_owners])
    variances = share * 4 * relevances / relevances.sum() + np.exp(values[VARIANCES] + values[SIZE])
    additive = (X.basis[:, None] * Z.basis) @ variances[ENCODER.basis_owners]
    return (1 - share) * (1 + r + r**2 / 3) * np.exp(-r) + additive + 0.25


def plain_covariance(theta, data):
    noise = np.exp(PROCESS.values(theta)[NOISE]) / data.repeats + data.known_noise
    return plain_kernel(theta, data.inputs, data.inputs) + np.diag(noise)


def test_the_posterior_is_the_textbook_one(case):
    theta, data, new = case
    posterior, across = PROCESS.posterior(theta, data), plain_kernel(theta, new, data.inputs)
    inverse, found = np.linalg.inv(plain_covariance(theta, data)), posterior.at(new)
    covariance = posterior.amplitude * (plain_kernel(theta, new, new) - across @ inverse @ across.T)
    assert found.mean == pytest.approx(across @ inverse @ data.targets, abs=1e-6)
    assert found.variance == pytest.approx(covariance.diagonal(), abs=1e-6)
    assert posterior.covariance(found, found) == pytest.approx(covariance, abs=1e-6)


def test_leaving_one_out_is_predicting_it_from_the_others(case):
    theta, data, _ = case
    without = PROCESS.posterior(theta, data.subset(np.arange(1, 25))).at(data.inputs[:1])
    errors = PROCESS.posterior(theta, data).leave_one_out()[0]
    assert errors[0] == pytest.approx(data.targets[0] - without.mean[0])


def test_the_density_has_the_amplitude_integrated_out(case):
    theta, data, _ = case

    def plain(at):
        covariance = plain_covariance(at, data)

        def joint(amplitude):
            likelihood = stats.multivariate_normal.pdf(data.targets, cov=amplitude * covariance)
            return likelihood * stats.invgamma.pdf(amplitude, 1)

        return np.log(integrate.quad(joint, 0.02, 30, epsabs=0)[0]) - at @ at / 2

    rise = PROCESS.log_posterior(theta, data)[0] - PROCESS.log_posterior(-theta / 2, data)[0]
    assert rise == pytest.approx(plain(theta) - plain(-theta / 2), abs=1e-4)


def test_the_gradient_is_the_slope_and_fitting_flattens_it(case):
    theta, data, _ = case
    slope = approx_fprime(theta, lambda at: PROCESS.log_posterior(at, data)[0], 1e-5)
    assert PROCESS.log_posterior(theta, data)[1] == pytest.approx(slope, abs=1e-3)
    assert abs(PROCESS.log_posterior(PROCESS.fit(data), data)[1]).max() < abs(slope).max() / 10


def test_the_code_of_an_inactive_variable_is_not_seen():
    rows = SPACE.sample(50, np.random.default_rng(1))
    moved = np.where(SPACE.active(rows), rows, 1)
    assert (moved != rows).any()
    assert np.array_equal(ENCODER(moved).coordinates, ENCODER(rows).coordinates)
    assert np.array_equal(ENCODER(moved).basis, ENCODER(rows).basis)


@pytest.mark.parametrize(
    ("variable", "squares"),
    [
        (bool, [1]),
        (Choice(list("abc")), [1, 1, 1]),
        (Int(1, 3), [3 / 8, 1, 3 / 8]),
        (Int(1, 3, log=True), [(0.631 + 0.631**2) / 2, 1, (0.369 + 0.369**2) / 2]),
    ],
)
def test_a_variable_says_how_far_apart_its_values_are(variable, squares):
    space = Space({"x": variable}).coded
    coordinates = Encoder(space)(space.every_row(3)).coordinates
    assert pdist(coordinates, "sqeuclidean") == pytest.approx(squares, abs=1e-3)
