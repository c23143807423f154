import numpy as np
import pytest
from scipy.stats import binom

import eda
from eda import Choice, Int, Real, Space
from eda.auto import tuning

SPACES = {
    "bits": eda.Bits(12),
    "grid": Space(dict.fromkeys("abcd", Int(0, 6))),
    "reals": eda.Reals(3, 0, 1),
    "conditions": Space({"a": bool, "b": Real(0, 1, when={"a": [True]}), "c": Int(0, 40)}),
    "rules": Space(dict.fromkeys("abc", Int(0, 9)), allowed=lambda x: x["a"] <= x["b"]),
    "subset": eda.Subset(12, size=4),
    "permutation": eda.Permutation(6),
    "tiny": Space({"a": Choice(list("xyz")), "b": bool}),
}


@pytest.fixture
def without_surrogate(monkeypatch):
    monkeypatch.setattr(tuning, "THINKING", 1e-9)


def pure_noise(seed):
    rng = np.random.default_rng([seed, 1])
    return lambda _: rng.normal(10, 1)


@pytest.mark.parametrize("name", SPACES)
def test_undeclared_noise_is_noticed_and_measured_on_every_space(name):
    result = eda.minimize(pure_noise(0), SPACES[name], budget=16, seed=0)
    assert "noisy" in result.notes[0]
    assert result.repeats >= 3
    assert abs(result.value - 10) < 4 / 3**0.5


@pytest.mark.parametrize("spare", [0, 1])
@pytest.mark.parametrize(
    ("space", "count"),
    [(eda.Bits(2), 4), (eda.Permutation(3), 6), (eda.Candidates([{"a": k} for k in range(5)]), 5)],
)
def test_a_budget_that_covers_the_space_tries_every_point(space, count, spare):
    tried = set()
    eda.minimize(lambda x: tried.add(str(x)) or len(str(x)), space, budget=count + spare, seed=0)
    assert len(tried) == count


@pytest.mark.usefixtures("without_surrogate")
@pytest.mark.parametrize(("budget", "batch"), [(25, 1), (25, 8), (60, 4)])
def test_two_standard_errors_hold_as_often_as_they_should(budget, batch):
    runs, options = 60, {"budget": budget, "batch": batch}
    results = [eda.minimize(pure_noise(s), SPACES["bits"], seed=s, **options) for s in range(runs)]
    errors = np.array([result.value - 10 for result in results])
    held = (abs(errors) <= [2 * result.standard_error for result in results]).sum()
    assert held >= binom.ppf(0.001, runs, 0.95)
    assert abs(errors.mean()) < 3.3 / (3 * runs) ** 0.5  # the luckiest draw is about 2 off


@pytest.mark.usefixtures("without_surrogate")
@pytest.mark.parametrize("name", ["bits", "grid", "reals", "rules", "subset", "permutation"])
@pytest.mark.parametrize(("noisy", "repeats"), [(None, 2), (False, 0)])
def test_an_exact_objective_is_repeated_twice_unless_it_is_declared(name, noisy, repeats):
    seen = []
    result = eda.minimize(
        lambda x: seen.append(point := SPACES[name].encode([x]).tobytes()) or sum(point),
        SPACES[name],
        budget=25,
        noisy=noisy,
        seed=0,
    )
    assert len(seen) - len(set(seen)) == repeats
    assert (result.notes, result.standard_error) == ([], 0)


def test_a_small_space_with_no_budget_is_checked_before_it_ends():
    result = eda.minimize(pure_noise(0), SPACES["tiny"], seed=0)
    assert (result.stop_reason, result.repeats) == ("exhausted", 3)
    assert result.standard_error > 0
