"""auto on spaces with steps, conditions, rules, candidates, subsets and permutations."""

import zlib

import pytest
from random_spaces import random_case

import eda


def recorded(function):
    calls = []
    return calls, lambda x: calls.append(x) or function(x)


def rough(x):
    """With ties, so that no repeat is spent on looking for noise."""
    return zlib.crc32(str(x).encode()) % 11


@pytest.mark.parametrize("seed", range(100, 116))
def test_no_proposal_is_forbidden_off_its_grid_or_a_repeat(seed):
    case, (calls, objective) = random_case(seed), recorded(rough)
    result = eda.minimize(objective, case.space, budget=28, batch=[1, 5][seed % 2], seed=seed)
    for x in calls:
        case.check(x)
    assert len(set(map(str, calls))) == len(calls) == min(28, case.space.count)
    assert result.value == rough(result.x) == min(map(rough, calls))
