"""Outcomes as targets, and back."""

import numpy as np
import pytest
from scipy import stats

from eda.surrogate.transforms import Scale, Warp, learn_scale, robust_warp


@pytest.mark.parametrize("rank_share", [0, 0.5])
def test_warping_keeps_the_order_and_ignores_units_and_the_depth_of_disasters(rank_share):
    values = np.random.default_rng(0).normal(size=40).round(1)
    targets = robust_warp(values, rank_share).targets
    assert np.array_equal(stats.rankdata(targets), stats.rankdata(values))
    assert robust_warp(values, rank_share).inverse(targets) == pytest.approx(values)
    for other in (1e9 * values - 7, np.where(values == values.min(), -1e308, values)):
        assert robust_warp(other, rank_share).targets == pytest.approx(targets)
    assert not robust_warp(np.ones(5)).targets.any()


@pytest.mark.parametrize("name", ["linear", "log"])
@pytest.mark.parametrize("sign", [1, -1])
def test_no_target_stands_for_a_value_of_another_sign_than_all_those_seen(name, sign):
    values = Warp(sign * np.arange(1.0, 9), Scale(name, sign)).inverse(np.linspace(-50, 50, 99))
    assert (sign * values >= 0).all()
    assert (np.diff(values) >= 0).all()
    assert abs(values).max() > 8


@pytest.mark.parametrize("unit", [1, -1e-200, 1e200])
def test_the_scale_is_that_on_which_effects_add_up(unit):
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(30), rng.random((30, 3))])
    sums = design @ [1, 1, 2, 1] + rng.normal(0, 0.02, 30)

    def log_evidence(targets):
        return -15 * np.log(np.linalg.lstsq(design, targets)[1][0])

    assert learn_scale(unit * sums, log_evidence).name == "linear"
    assert learn_scale(unit * np.exp(sums), log_evidence).name == "log"
    assert learn_scale(unit * (np.exp(sums) - 20), log_evidence) == Scale("linear", 0)
