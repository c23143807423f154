import itertools

import numpy as np
import pytest

import eda
import problems
from eda import Choice, Int, Real, Space
from eda.auto.archive import Archive
from eda.auto.scheduler import Scheduler
from eda.auto.strategies.surrogate.strategy import Surrogate
from eda.auto.strategy import Strategy
from eda.core.population import Population
from eda.core.task import Task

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


class Guesser(Strategy):
    """Every `every`-th of its points is a new best, if the objective is the first variable."""

    max_searches, needs_a_point = 1, False

    def __init__(self, archive, task, every):
        super().__init__(archive, task)
        self.every = every

    def search(self):
        for count in itertools.count(1):
            value = len(self.archive) * (count % self.every == 0)
            yield np.array([[value, self.task.rng.random()]])


@pytest.mark.parametrize(
    ("periods", "spent"), [((1e9, 1e9, 1e9), (200, 200, 200)), ((1e9, 5, 1e9), (71, 458, 71))]
)
def test_the_turn_goes_to_whoever_owes_least(periods, spent):
    space, rng = eda.Reals(2, 0, 1_000), np.random.default_rng(0)
    nothing = Population.of_failures(np.zeros((0, 2)), 1)
    task = Task(space, rng, rng, nothing, 1, False, None, may_repeat=False)
    scheduler = Scheduler(task, lambda *given: [Guesser(*given, every) for every in periods])
    for _ in range(600):
        rows = scheduler.propose(1)
        scheduler.observe(Population(rows, rows[:, 0], np.zeros(1)))
    assert [each.spent for each in scheduler.strategies] == pytest.approx(spent, abs=3)


def surrogate_lead(space, budget):
    """How many points the surrogate takes before one of them costs as much as any other's."""
    rng, nothing = np.random.default_rng(0), Population.of_failures(np.zeros((0, space.n)), 1)
    task = Task(space, rng, rng, nothing, 1, False, None, budget=budget)
    surrogate = Surrogate(archive := Archive(task), task)
    while len(archive) < budget and surrogate.price() <= 1:
        archive.scores.append(0.0)
    return len(archive)


@pytest.mark.parametrize("make", [eda.Bits, lambda n: eda.Reals(n, 0, 1)])
def test_the_surrogates_lead_has_no_jump_at_any_budget_or_size(make):
    sizes, budgets = [10, 11, 40, 41, 45, 200, 201], np.geomspace(100, 3_000, 120).astype(int)
    leads = np.array([[surrogate_lead(make(n), budget) for budget in budgets] for n in sizes])
    assert (leads[:, 0] == 100).all()
    assert abs(np.diff(leads)).max() <= 15  # for 3% more budget
    assert abs(leads[[3, 6]] - leads[[2, 5]]).max() <= 15
