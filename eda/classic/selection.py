"""Which points a model learns from."""

from dataclasses import dataclass

import numpy as np

from eda.core.population import Population
from eda.core.registry import register
from problems.checks import real_number, whole_number


@register("selection", "truncation")
@dataclass(frozen=True)
class Truncation:
    """The best `fraction` of the population.

    fraction: above 0 and at most 1.

    >>> import eda
    >>> mix = eda.EDA(selection=Truncation(fraction=0.3), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    fraction: float = 0.5

    def __post_init__(self) -> None:
        real_number("fraction", self.fraction, above=0, most=1)

    def select(self, population: Population, rng: np.random.Generator) -> Population:
        return population[population.best_first()[: _share(population, self.fraction)]]


@register("selection", "tournament")
@dataclass(frozen=True)
class Tournament:
    """The winners of contests among `size` random points, as many as `fraction` of them all.

    size:     how many points enter each contest.
    fraction: the number of contests, as a share of the population.

    >>> import eda
    >>> mix = eda.EDA(selection=Tournament(size=4), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    size: int = 2
    fraction: float = 0.5

    def __post_init__(self) -> None:
        whole_number("size", self.size)
        real_number("fraction", self.fraction, above=0, most=1)

    def select(self, population: Population, rng: np.random.Generator) -> Population:
        count = _share(population, self.fraction)
        entrants = rng.integers(len(population), size=(count, int(self.size)))
        return population[entrants[np.arange(count), population.fitness()[entrants].argmax(axis=1)]]


def _share(population: Population, fraction: float) -> int:
    return max(1, round(len(population) * fraction))
