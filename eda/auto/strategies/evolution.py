"""Differential evolution (Storn and Price 1997), for landscapes with many valleys.

It starts afresh and ignores the archive's best, so it is not drawn to where the others are.
"""

from __future__ import annotations

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategy import Strategy
from eda.core.population import Population
from eda.core.task import Steps, Task
from problems.spaces.base import SearchSpace

_SMALLEST, _LARGEST = 24, 400
_SETTLED = 1e-3  # the spread of the better half, as a share of the first generation's


class Evolution(Strategy):
    """It joins in once the archive holds `after` points."""

    most_lanes = 1

    def __init__(self, archive: Archive, task: Task, after: int) -> None:
        super().__init__(archive, task)
        self._after = after

    def claim(self) -> float:
        return tuning.EVOLUTION_CLAIM * self.bonus * (len(self.archive) > self._after)

    def lane(self) -> Steps[None]:
        return _evolve(self.task.space, self.task.rng)


def _evolve(space: SearchSpace, rng: np.random.Generator) -> Steps[None]:
    size = _SMALLEST
    while True:
        population = yield space.sample(size, rng)
        first_spread, stalled = _spread(population), 0
        while stalled < 10 and not _spread(population) < _SETTLED * first_spread:
            trials = yield _trials(space, population, rng)
            both = Population.join(population, trials)
            old, new = np.split(both.fitness(), 2)
            population = both[np.arange(size) + size * (new >= old)]
            stalled = 0 if (new > old).any() else stalled + 1
        size = min(size + size // 2, _LARGEST)


def _trials(space: SearchSpace, population: Population, rng: np.random.Generator) -> np.ndarray:
    """Each moves towards one of the best quarter, and by the difference of two others."""
    places, size = space.to_unit(population.rows), len(population)
    leaders = places[rng.choice(population.best_first()[: size // 4], size)]
    a, b = places[rng.permutation(size)], places[rng.permutation(size)]
    moved = places + rng.uniform(0.4, 0.9, (size, 1)) * (leaders - places + a - b)
    # A choice has no differences: it is copied from a leader, from anyone, or drawn anew.
    source = rng.random(places.shape)
    copied = np.where(source < 0.3, leaders, np.where(source < 0.5, a, places))
    copied = np.where(source > 1 - 0.2 / space.n, rng.random(places.shape), copied)
    crossed = rng.random(places.shape) < rng.choice([0.2, 0.9, 1.0], (size, 1))
    crossed[np.arange(size), rng.choice(space.free, size)] = True
    places = np.where(crossed, np.where(space.is_ordered, moved.clip(0, 1), copied), places)
    return space.repair(space.from_unit(places), rng)


def _spread(population: Population) -> float:
    """NaN unless the better half is all feasible and finite."""
    half = population[population.best_first()[: len(population) // 2]]
    is_usable = not half.violations.any() and (np.abs(half.values) < 1e300).all()
    return float(np.ptp(half.values)) if is_usable else np.nan
