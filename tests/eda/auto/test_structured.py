"""auto on spaces with steps, conditions, rules, candidates, subsets and permutations."""

import pytest
from random_spaces import random_case, smooth

import eda


def recorded(function):
    calls = []
    return calls, lambda x: calls.append(x) or function(x)


@pytest.mark.parametrize("seed", range(100, 110))
def test_no_proposal_is_forbidden_off_its_grid_or_a_repeat(seed):
    case, (calls, objective) = random_case(seed), recorded(smooth)
    result = eda.minimize(objective, case.space, budget=35, batch=[1, 5][seed % 2], seed=seed)
    for x in calls:
        case.check(x)
    assert len(set(map(str, calls))) == len(calls) == min(35, case.space.count)
    assert result.value == smooth(result.x) == min(map(smooth, calls))
