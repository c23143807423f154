import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

import depnet

pytestmark = pytest.mark.filterwarnings("ignore:Binned")


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("gate", ["regression", "table"])
def test_each_seed_draws_the_model_too(gate, is_saved, tmp_path):
    """From 40 known cells, the mean of 2,000 drawn ones is as unsure as the mean of 40."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.random(40) < 0.5, "y": rng.permutation(40) % 2})
    net = depnet.learn(table, gate)
    if is_saved:
        net.save(tmp_path / "net.json")
        net = depnet.load(tmp_path / "net.json")
    gappy = pd.DataFrame({"x": np.arange(2000) % 2 == 0, "y": np.nan})
    means = [net.impute(gappy, draw=True, seed=seed).y.mean() for seed in range(16)]
    assert 0.5 < np.std(means, ddof=1) / (0.5 / np.sqrt(40)) < 1.6
    assert net.impute(gappy, draw=True, seed=0).y.mean() == means[0]


def test_pool_follows_rubins_rules():
    found = depnet.pool([1, 2, 3], [0.5, 1, 1.5])
    variance, freedom = 1 + 4 / 3, 2 * (1 + 3 / 4) ** 2
    assert (found.estimate, found.variance) == pytest.approx((2, variance))
    assert (found.low, found.high) == pytest.approx(t.interval(0.95, freedom, 2, variance**0.5))
    observed = 11 / 13 * 10 * (1 - 4 / 7)
    small = depnet.pool([1, 2, 3], [0.5, 1, 1.5], degrees_of_freedom=10)
    assert small.degrees_of_freedom == pytest.approx(freedom * observed / (freedom + observed))
    assert depnet.pool([1, 1], [4, 4]).high == pytest.approx(1 + 2 * 1.96, abs=1e-3)


def test_pool_keeps_the_names_of_several_estimates():
    estimates = [pd.Series({"a": 1.0, "b": 5.0}), pd.Series({"b": 7.0, "a": 1.0})]
    found = depnet.pool(estimates, [pd.Series({"b": 1.0, "a": 0.0})] * 2)
    assert found.estimate.to_dict() == {"a": 1, "b": 6}
    assert found.variance.to_dict() == {"a": 0, "b": 4}


@pytest.mark.parametrize(
    ("estimates", "variances", "message"),
    [([1], [1], "at least two"), ([1, 2], [1], "shape"), ([1, 2], [1, -1], "variance from 0")],
)
def test_pool_refuses_what_cannot_be_pooled(estimates, variances, message):
    with pytest.raises(ValueError, match=message):
        depnet.pool(estimates, variances)
