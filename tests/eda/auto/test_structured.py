"""auto on spaces with steps, conditions, rules, candidates, subsets and permutations."""

import pytest
from random_spaces import random_case, smooth

import eda
from eda.auto import tuning


def recorded(function):
    calls = []
    return calls, lambda x: calls.append(x) or function(x)


@pytest.mark.parametrize("seed", range(100, 110))
def test_no_proposal_is_forbidden_off_its_grid_or_a_repeat(seed):
    case, (calls, objective) = random_case(seed), recorded(smooth)
    options = {"budget": 35, "batch": [1, 5][seed % 2], "noisy": False, "seed": seed}
    result = eda.minimize(objective, case.space, **options)
    for x in calls:
        case.check(x)
    assert len(set(map(str, calls))) == len(calls) == min(35, case.space.count)
    assert result.value == smooth(result.x) == min(map(smooth, calls))


def test_a_forbidden_initial_point_is_refused_before_it_is_paid_for():
    space, (calls, objective) = eda.Space({"a": eda.Int(0, 9)}, forbidden=[{"a": 3}]), recorded(len)
    with pytest.raises(ValueError, match=r"initial point \{'a': 3\} is not allowed"):
        eda.minimize(objective, space, budget=5, initial=[{"a": 1}, {"a": 3}])
    assert not calls


@pytest.mark.parametrize("seed", range(110, 116))
def test_a_journal_holds_any_space_and_resumes_as_an_unbroken_run(seed, tmp_path):
    (whole, unbroken), (parts, broken) = recorded(smooth), recorded(smooth)
    eda.minimize(unbroken, random_case(seed).space, budget=12, noisy=False, seed=seed)
    for budget in (9, 12):
        space, path = random_case(seed).space, tmp_path / "run.db"
        result = eda.minimize(broken, space, budget=budget, noisy=False, seed=seed, checkpoint=path)
    assert parts == whole
    assert eda.read_result(path).x == result.x
    assert space.decode(space.encode(eda.read_journal(path))) == whole


@pytest.mark.parametrize("seed", range(200, 206))
def test_nor_is_one_of_the_searches_that_follow_the_surrogate(seed, monkeypatch):
    monkeypatch.setattr(tuning, "THINKING", 0.02)
    aims = dict.fromkeys("ab"[: 1 + seed % 2], "min")
    case, (calls, objective) = (
        random_case(seed),
        recorded(lambda x: [smooth(x), (smooth(x) - 1) ** 2]),
    )
    options = {"objectives": aims, "budget": 600, "batch": [1, 1, 5][seed % 3], "seed": seed}
    eda.optimize(lambda x: objective(x)[: len(aims)], case.space, noisy=False, **options)
    for x in calls:
        case.check(x)
    assert len(set(map(str, calls))) == len(calls) == min(600, case.space.count)
