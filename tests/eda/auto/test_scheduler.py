import numpy as np
import pytest

import eda
import problems
from eda import Choice, Int, Real, Space

TRAP = problems.get("trap:4x6", scramble=1)
MIXED = Space({"kind": Choice(list("abc")), "depth": Int(1, 30), "rate": Real(0, 1)})
CASES = {
    "bits": (TRAP.space, TRAP, 24, 1_200),
    "reals": (eda.Reals(4, -3, 5), lambda x: -np.sum((x - 1) ** 2 * [1, 3, 9, 27]), -1e-6, 500),
    "mixed": (
        MIXED,
        lambda x: -(x["kind"] != "b") - abs(x["depth"] - 9) - (x["rate"] - 0.3) ** 2,
        -1e-3,
        160,
    ),
}


def setting(x):
    return tuple(x.values()) if isinstance(x, dict) else x.tobytes()


@pytest.mark.parametrize("name", CASES)
def test_it_proposes_whatever_is_outstanding_and_learns_in_any_order(name):
    space, f, goal, budget = CASES[name]
    rng, run = np.random.default_rng(0), eda.Run(space, sense="max", budget=budget, seed=0)
    outstanding, paid = list(run.ask(6)), []
    while outstanding:
        x = outstanding.pop(rng.integers(len(outstanding)))
        if len(paid) < budget - 20 and rng.random() < 0.03:
            run.cancel([x])
        else:
            paid.append(setting(x))
            run.tell([x], [f(x)])
        if len(paid) + len(outstanding) < budget:
            (x,) = run.ask(1)
            outstanding.append(x)
    assert run.result().value >= goal
    assert len(set(paid)) >= budget - 2  # two checks for noise


def test_a_result_that_was_never_asked_for_is_searched_from():
    weights, run = np.arange(1, 61), eda.Run(eda.Bits(60), sense="max", budget=9_999, seed=0)
    X = run.ask(3)
    run.tell(X, X @ weights)
    run.add(np.ones((1, 60), int), [weights.sum()])
    assert (run.ask(20).sum(axis=1) >= 58).sum() >= 18


def test_a_cancelled_point_is_offered_again_before_the_space_counts_as_exhausted():
    run, seen = eda.Run(eda.Bits(3), sense="max", seed=0), set()
    run.cancel(run.ask(3))
    while not run.done:
        X = run.ask()
        seen.update(map(setting, X))
        run.tell(X, X.sum(axis=1))
    assert (len(seen), run.result().stop_reason) == (8, "exhausted")


def test_the_inner_loop_makes_the_same_run_as_asking_and_telling():
    direct, asked = [], []
    eda.maximize(lambda x: direct.append(setting(x)) or TRAP(x), TRAP.space, budget=900, seed=2)
    run = eda.Run(TRAP.space, sense="max", budget=900, seed=2)
    while not run.done:
        X = run.ask()
        asked.extend(map(setting, X))
        run.tell(X, TRAP(X))
    assert direct == asked
