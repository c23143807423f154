"""Numeric columns as evidence, in samples and in imputation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import datasets
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import depnet

pytestmark = pytest.mark.filterwarnings("ignore:Binned")


@pytest.fixture(scope="module")
def wine():
    table = datasets.load_wine(as_frame=True).frame
    return table, depnet.learn(table)


@pytest.fixture(scope="module")
def pair():
    """Standard Gaussians, correlated by 0.8."""
    x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    return depnet.learn({"x": x, "y": 0.8 * x + 0.6 * noise}, bins={"y": [0]})


def curved():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-2, 2, (2, 600))
    return pd.DataFrame(
        np.transpose([x, x**2, y, x * y, np.sin(2 * y)]) + rng.normal(0, 0.1, (600, 5))
    )


def test_a_high_proline_means_the_first_class(wine):
    assert wine[1].query("target", {"proline": 1300})[0] > 0.95


def test_a_number_says_more_than_its_bin(pair):
    for x in (0.9, 1.8):  # both in the top bin
        assert pair.query("y", {"x": x}).iloc[1] == pytest.approx(norm.cdf(x * 4 / 3), abs=0.025)
    assert pair.predict({"x": [-1, 0.9, 1.8]}, "y").tolist() == pytest.approx(
        [-0.8, 0.72, 1.44], abs=0.08
    )
    chances = pair.predict_proba({"x": [0.3]}, "y")
    assert chances.iloc[0, 1] == pytest.approx(norm.cdf(0.4), abs=0.03)


def test_a_range_need_not_end_at_a_cut(pair):
    x = np.linspace(-0.1, 0.7, 200)
    truth, within = np.average(norm.cdf(x * 4 / 3), weights=norm.pdf(x)), pd.Interval(-0.1, 0.7)
    answer = pair.query("y", {"x": within})
    assert answer.attrs["low"][1] < truth < answer.attrs["high"][1] < answer.attrs["low"][1] + 0.12
    assert pair.sample(500, {"x": within}, numbers=True, seed=0).x.between(-0.1, 0.7).all()


def test_far_evidence_warns_and_infinite_evidence_is_refused(wine):
    table, net = wine
    with pytest.warns(UserWarning, match="far outside the data.*'proline'"):
        assert net.query("target", {"proline": 1e12}).sum() == pytest.approx(1)
    with pytest.warns(UserWarning, match="far outside"):
        net.predict(table.assign(hue=-40), "target")
    with pytest.raises(ValueError, match="infinite"):
        net.query("target", {"proline": np.inf})
    with pytest.raises(ValueError, match="infinite"):
        net.predict(table.assign(hue=np.inf), "target")
    assert net.query("target", {"proline": pd.Interval(1000, np.inf)})[0] > 0.9


def test_samples_keep_ranges_whole_numbers_and_correlations(wine):
    table, net = wine
    drawn = net.sample(4000, numbers=True, seed=0)
    assert ((drawn >= table.min()) & (drawn <= table.max())).all(axis=None)
    assert drawn.magnesium.dtype.kind == "i"
    assert drawn.alcohol.nunique() > 300 and (drawn.alcohol == drawn.alcohol.round(2)).all()
    assert (drawn.corr() - table.corr()).abs().mean(axis=None) < 0.03
    assert set(net.sample(50, seed=0).alcohol) <= set(net.nodes["alcohol"]["states"])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("load", "allowed"),
    [
        (lambda: datasets.load_wine(as_frame=True).frame, 1.03),
        (lambda: datasets.load_diabetes(as_frame=True).frame, 1.03),
        (lambda: datasets.load_breast_cancer(as_frame=True).frame, 1.03),
        (curved, 0.85),
    ],
    ids=["wine", "diabetes", "breast cancer", "curved"],
)
def test_imputation_keeps_up_with_scikit_learn(load, allowed):
    table = load()
    table = (table - table.mean()) / table.std()
    gappy = table.mask(np.random.default_rng(0).random(table.shape) < 0.2)
    numeric = gappy.isna().to_numpy() & (table.nunique() > 12).to_numpy()
    ours = depnet.Imputer().fit_transform(gappy)
    peers = [peer.fit_transform(gappy) for peer in (IterativeImputer(), KNNImputer())]
    errors = [np.sqrt(((f - table).to_numpy()[numeric] ** 2).mean()) for f in (ours, *peers)]
    assert errors[0] < allowed * min(errors[1:])


def test_wines_class_is_filled_right(wine):
    table, _ = wine
    gappy = table.mask(np.random.default_rng(0).random(table.shape) < 0.2)
    filled = depnet.learn(gappy).impute(gappy)
    assert (filled.target == table.target)[gappy.target.isna()].mean() > 0.9
    assert (filled.magnesium % 1 == 0).all()


def test_drawn_fillings_have_the_spread_that_is_left(pair):
    drawn = pair.impute({"x": np.ones(3000), "y": np.full(3000, np.nan)}, draw=True, seed=0).y
    assert (drawn.mean(), drawn.std()) == pytest.approx((0.8, 0.6), abs=0.06)


def test_the_zeros_of_an_amount_stay_apart_from_small_amounts():
    rng = np.random.default_rng(0)
    age, insured = rng.normal(50, 10, 2000), rng.random(2000) < 0.3
    claims = insured * rng.exponential(age)
    net = depnet.learn({"age": age, "insured": insured, "claims": claims})
    assert net.query("insured", {"claims": pd.Interval(0, 5)})[True] > 0.9
    assert net.query("age", {"claims": 0}).tolist() == pytest.approx(net.query("age"), abs=0.04)
    drawn = net.sample(4000, numbers=True, seed=0)
    assert (drawn.claims == 0).mean() == pytest.approx(1 - insured.mean(), abs=0.03)
    assert (drawn.claims[~drawn.insured] > 0).mean() < 0.01


@pytest.mark.parametrize("stray", [1e9, -9999, np.inf])
def test_one_slipped_number_does_not_hide_a_relation(stray):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    net = depnet.learn({"x": np.append(x[1:], stray), "y": np.append(x[1:], 0) + 0.1 * noise})
    assert net.predict({"y": [-1, 1]}, "x").tolist() == pytest.approx([-1, 1], abs=0.1)
    assert net.predict({"x": [-1, 1]}, "y").tolist() == pytest.approx([-1, 1], abs=0.1)
