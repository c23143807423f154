"""Differential evolution (Storn and Price 1997), for landscapes with many valleys.

It starts afresh and ignores the archive's best, so it is not drawn to where the others are.
"""

from __future__ import annotations

import numpy as np

from eda.auto import tuning
from eda.auto.strategy import Strategy
from eda.core.population import Population
from eda.core.task import Steps
from problems.spaces.base import SearchSpace


class Evolution(Strategy):
    max_searches = 1

    def search(self) -> Steps[None]:
        return _evolve(self.task.space, self.task.rng)


def _evolve(space: SearchSpace, rng: np.random.Generator) -> Steps[None]:
    size = tuning.FIRST_POPULATION
    while True:
        population = yield space.sample(size, rng)
        first_spread, stalled = _spread(population), 0
        while (
            stalled < tuning.STALLED_GENERATIONS
            and not _spread(population) < tuning.SETTLED_SPREAD * first_spread
        ):
            trials = yield _trials(space, population, rng)
            both = Population.join(population, trials)
            old, new = np.split(both.fitness(), 2)
            population = both[np.arange(size) + size * (new >= old)]
            stalled = 0 if (new > old).any() else stalled + 1
        size = int(size * tuning.RESTART_GROWTH)


def _trials(space: SearchSpace, population: Population, rng: np.random.Generator) -> np.ndarray:
    """Each moves towards one of the best quarter, and by the difference of two others."""
    places, size = space.to_unit(population.rows), len(population)
    leaders = places[rng.choice(population.best_first()[: size // 4], size)]
    a, b = places[rng.permutation(size)], places[rng.permutation(size)]
    moved = places + rng.uniform(*tuning.DIFFERENCE_SCALES, (size, 1)) * (leaders - places + a - b)
    # A choice has no differences: it stays, is copied from a leader or anyone, or is drawn anew.
    copied = np.choose(rng.integers(3, size=places.shape), [places, leaders, a])
    is_fresh = rng.random(places.shape) < tuning.FRESH_CHOICES / space.n
    copied = np.where(is_fresh, rng.random(places.shape), copied)
    crossed = rng.random(places.shape) < rng.choice(tuning.CROSSOVER_RATES, (size, 1))
    crossed[np.arange(size), rng.choice(space.free, size)] = True
    places = np.where(crossed, np.where(space.is_ordered, moved.clip(0, 1), copied), places)
    return space.repair(space.from_unit(places), rng)


def _spread(population: Population) -> float:
    """NaN unless the better half is all feasible and finite."""
    half = population[population.best_first()[: len(population) // 2]]
    is_usable = not half.violations.any() and (np.abs(half.values) < tuning.LARGEST_VALUE).all()
    return float(np.ptp(half.values)) if is_usable else np.nan
