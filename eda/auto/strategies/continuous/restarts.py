"""`auto` on real variables: CMA-ES with restarts.

The first run leans on a quadratic model, to make the most of a small budget. Restarts then take
turns, much as in BIPOP-CMA-ES (Hansen 2009): a run with twice the population, for landscapes with
a global trend; short runs from random places, for those without; and a search along each variable.
A problem that offers its gradient gets L-BFGS before all that.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import isclose
from typing import TYPE_CHECKING

import numpy as np

from depnet.gaussian import partial_correlation_links
from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import FAILED, UNUSABLE
from eda.auto.strategies.continuous.cma import CmaRun, default_population, from_rows
from eda.auto.strategies.continuous.coordinates import Sweep
from eda.auto.strategies.continuous.distribution import SearchDistribution
from eda.auto.strategies.continuous.quadratic import QuadraticModel
from eda.auto.strategy import Strategy
from eda.core.task import Steps, Task
from eda.methods.gradients import has_gradient
from eda.methods.quasi_newton import RestartedQuasiNewton

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork


class FollowGradient(Strategy):
    """L-BFGS with restarts, until they stop paying."""

    max_searches, needs_a_point, has_generations = 1, False, True
    _is_done = False

    @staticmethod
    def suits(task: Task) -> bool:
        return has_gradient(task) and not task.noisy

    def is_ready(self) -> bool:
        return not self._is_done

    def is_urgent(self) -> bool:
        return True

    def price(self) -> float:
        return 0.0  # so that not even the surrogate goes before it

    def search(self) -> Steps[None]:
        yield from RestartedQuasiNewton().search(self.task)
        self._is_done = True


class Restarts(Strategy):
    """One stage after another, without end. All its searches work on the same stage."""

    needs_a_point, has_generations, turn = False, True, tuning.LONG_TURN

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        self._stages = self._plan()
        self._stage: CmaRun | Sweep | None = None

    def search(self) -> Steps[None]:
        while True:
            if not self._stage or self._stage.is_over:
                self._stage = next(self._stages)
            yield from self._stage.search()

    def _plan(self) -> Iterator[CmaRun | Sweep]:
        archive, rng, n = self.archive, self.task.rng, self.task.space.n
        smallest = default_population(n) * (2 if archive.is_noisy else 1)
        smallest = min(smallest, tuning.MOST_UPDATE_CELLS // n)
        has_start = archive.best_score > FAILED
        mean, step = (
            (self._best(), tuning.WIDE_STEP / 2) if has_start else (np.zeros(n), tuning.WIDE_STEP)
        )
        first = CmaRun(self, self._distribution(mean, step, smallest), model=QuadraticModel(n))
        self.task.report.network = partial(_network, first, self.task)
        yield first
        growth, cells = 1, n if n > tuning.MOST_FOR_FULL_COVARIANCE else n * n
        while True:
            if not archive.is_noisy:
                yield from self._sweep_and_polish(smallest)
            started = self.spent
            growth = min(
                2 * growth,
                tuning.MOST_GROWTH,
                max(1, tuning.MOST_UPDATE_CELLS // (smallest * cells)),
            )
            yield from self._restart(self._anywhere(), tuning.WIDE_STEP, smallest * growth)
            until = self.spent + (self.spent - started) // 2
            while self.spent < until and not archive.is_noisy:
                population = int(smallest * max(1, growth / 2) ** (rng.random() ** 2))
                step = tuning.WIDE_STEP * (tuning.NARROW_STEP / tuning.WIDE_STEP) ** rng.random()
                yield from self._restart(self._anywhere(), step, population)

    def _restart(self, mean: np.ndarray, step: float, population: int) -> Iterator[CmaRun]:
        rival = self.archive.best_score
        yield (run := CmaRun(self, self._distribution(mean, step, population), rival))
        # A run that only polishes the same optimum has seen less of the landscape.
        has_gained = not isclose(self.archive.best_score, rival, rel_tol=1e-6)
        if step == tuning.WIDE_STEP and rival > UNUSABLE and has_gained:
            self.task.report.network = partial(_network, run, self.task)

    def _sweep_and_polish(self, population: int) -> Iterator[CmaRun | Sweep]:
        while self.archive.best_score > FAILED:
            before = self._best()
            yield Sweep(self.archive, self.task)
            if np.abs(self._best() - before).max() < 2 * tuning.NARROW_STEP:  # the same valley
                return
            yield from self._restart(self._best(), tuning.NARROW_STEP, population)

    def _distribution(self, mean: np.ndarray, step: float, population: int) -> SearchDistribution:
        return SearchDistribution(mean, step, -(-population // self.width) * self.width)

    def _anywhere(self) -> np.ndarray:
        reach = 1 - tuning.WIDE_STEP / 2
        return self.task.rng.uniform(-reach, reach, self.task.space.n)

    def _best(self) -> np.ndarray:
        return from_rows(self.archive.best_row, self.task.space)


def _network(run: CmaRun, task: Task) -> DependencyNetwork:
    from depnet.network.graph import DependencyNetwork

    correlation = run.correlation
    links = (
        [] if correlation is None else partial_correlation_links(correlation, tuning.WEAKEST_LINK)
    )
    return DependencyNetwork.from_links(task.space.names, None, links, source="covariance")
