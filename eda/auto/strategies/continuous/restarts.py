"""`auto` on real variables: CMA-ES with restarts.

The first run leans on a quadratic model, to make the most of a small budget. Restarts then take
turns, much as in BIPOP-CMA-ES (Hansen 2009): a run with twice the population, for landscapes with
a global trend; short runs from random places, for those without; and a search along each variable.
A problem that offers its gradient gets L-BFGS before all that.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from depnet.gaussian import partial_correlation_links
from eda.auto.strategies.continuous.cma import (
    MAX_FULL_COVARIANCE,
    Strategy,
    default_population,
    from_rows,
)
from eda.auto.strategies.continuous.coordinates import sweep
from eda.auto.strategies.continuous.quadratic import QuadraticModel
from eda.core.population import Population
from eda.core.task import Search, Steps, Task
from eda.methods.gradients import has_gradient
from eda.methods.quasi_newton import RestartedQuasiNewton

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

_WIDE_STEP = 0.4  # a fifth of each variable's range
_MAX_GROWTH = 512
_MAX_CELLS = 20_000_000  # in the arrays of one update
# Chance alone leaves partial correlations of up to about this size in CMA-ES's covariance.
_WEAKEST_LINK = 0.25


def search(task: Task) -> Search:
    """Never returns: there is always another restart."""
    restarts, rng, n = _Restarts(task), task.rng, task.space.n
    smallest = default_population(n) * (2 if task.noisy else 1)
    model = None if task.noisy else QuadraticModel(task)
    if has_gradient(task) and not task.noisy:
        yield from restarts.watch(RestartedQuasiNewton().search(task))
    if restarts.best:
        yield from restarts.run(restarts.best_point(), _WIDE_STEP / 2, smallest, model)
    else:
        yield from restarts.run(np.zeros(n), _WIDE_STEP, smallest, model)
    growth, cells = 1, n if n > MAX_FULL_COVARIANCE else n * n
    while True:
        if not task.noisy:
            yield from restarts.sweep_and_polish(smallest)
        started = restarts.spent
        growth = min(2 * growth, _MAX_GROWTH, max(1, _MAX_CELLS // (smallest * cells)))
        yield from restarts.run(rng.uniform(-0.8, 0.8, n), _WIDE_STEP, smallest * growth)
        until = restarts.spent + (restarts.spent - started) // 2
        while restarts.spent < until and not task.noisy:
            population = int(smallest * max(1, growth / 2) ** (rng.random() ** 2))
            step = _WIDE_STEP * 0.01 ** rng.random()
            yield from restarts.run(rng.uniform(-0.8, 0.8, n), step, population)


class _Restarts:
    """What outlives a run: the best point, the cost so far, and the best run's covariance."""

    def __init__(self, task: Task) -> None:
        self.task, self.spent, self._has_run = task, 0, False
        usable = task.initial[~task.initial.failed]
        self.best = usable[usable.best_first()[:1]]

    def best_point(self) -> np.ndarray:
        return from_rows(self.best.rows[0], self.task.space)

    def run(
        self, mean: np.ndarray, step: float, population: int, model: QuadraticModel | None = None
    ) -> Steps[None]:
        task, rival, is_first = self.task, self.best, not self._has_run
        self._has_run = True
        strategy = Strategy(mean, step, -(-population // task.batch) * task.batch)
        if is_first:
            task.report.network = partial(_network, strategy, task)
        yield from self.watch(strategy.run(task, None if is_first else rival, model))
        # A run that only polishes the same optimum has seen less of the landscape.
        if (
            rival
            and step == _WIDE_STEP
            and not np.allclose(self.best.values, rival.values, 1e-6, 0)
        ):
            task.report.network = partial(_network, strategy, task)

    def sweep_and_polish(self, population: int) -> Steps[None]:
        while before := self.best:
            yield from self.watch(sweep(before, self.task))
            if np.abs(self.best_point() - from_rows(before.rows[0], self.task.space)).max() < 0.01:
                return
            yield from self.run(self.best_point(), 0.002, population)

    def watch(self, steps: Steps) -> Steps[None]:
        """Pass a sub-search through, noting its cost and its best point."""
        seen = None
        while True:
            try:
                rows = steps.send(seen)  # type: ignore[arg-type]
            except StopIteration:
                return
            seen = yield rows
            self.spent += len(seen)
            both = Population.join(self.best, seen)
            leader = both.best_first()[:1]
            if leader[0] >= len(self.best) and not both.failed[leader[0]]:
                self.best = both[leader]


def _network(strategy: Strategy, task: Task) -> DependencyNetwork:
    from depnet.network.graph import DependencyNetwork

    correlation = strategy.correlation
    links = [] if correlation is None else partial_correlation_links(correlation, _WEAKEST_LINK)
    return DependencyNetwork.from_links(task.space.names, None, links, source="covariance")
