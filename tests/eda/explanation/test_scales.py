"""Effects that multiply are explained on a log scale, and others on the scale as given."""

from functools import cache

import numpy as np
import pytest

import eda

BASES = np.array([2, 1.5, 1.2, 1])
SPACE = eda.Space(dict.fromkeys(["a", "b", "c", "idle"], eda.Int(0, 6)))
ROWS = SPACE.design(30, np.random.default_rng(0))
NOISE = 0.1 * np.random.default_rng(1).normal(size=30)


@cache
def of_a_product(sign):
    values = sign * np.prod(BASES**ROWS, axis=1) * np.exp(NOISE)
    return eda.Explanation(SPACE, ROWS, values, sense="min" if sign > 0 else "max")


@pytest.mark.parametrize("sign", [1, -1])
def test_each_factor_of_a_product_gets_its_share_of_the_logarithm(sign):
    found, shares = of_a_product(sign), np.log(BASES) ** 2 / np.sum(np.log(BASES) ** 2)
    effects = found.effects()
    assert found.scale == effects.attrs["scale"] == found.to_dict()["scale"] == "log"
    np.testing.assert_allclose(effects["importance"], shares, atol=0.03)
    assert (effects["low"] > 0).tolist() == [True, True, True, False]
    assert found.interactions_verdict.startswith("No interaction")
    curve = found.curve("c")["mean"]
    assert curve[6] / curve[0] == pytest.approx(1.2**6, rel=0.2)
    assert found.predict(dict.fromkeys(SPACE.names, 0))["mean"].item() == pytest.approx(sign, 0.2)


def test_the_summary_states_the_scale_and_gives_an_idle_variable_no_advice():
    sections = of_a_product(1).sections()
    *factors, idle = sections["matters"]
    assert all("a factor of" in line and "set it to 0" in line for line in factors)
    assert idle.startswith("idle: no clear effect")
    assert "of the logarithm" in sections["scale"][0]


def test_a_sum_keeps_its_scale_and_no_negative_time_is_predicted():
    rows = ROWS[ROWS[:, :2].sum(axis=1) > 3]
    found = eda.Explanation(SPACE, rows, rows[:, :2].sum(axis=1) - 3 + NOISE[: len(rows)])
    assert found.scale == "linear"
    assert found.predict(dict.fromkeys(SPACE.names, 0)).to_numpy().min() == 0  # the sum is -3
