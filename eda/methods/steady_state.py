"""A steady-state genetic algorithm with roulette selection and biased uniform crossover."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from depnet.arrays.kernels import RANDOM_RANGE, kernel, random_at, random_key
from eda.classic.algorithm import MAX_POPULATION
from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import DISCRETE, Search, Task
from eda.methods.encoding import Encoded
from problems.checks import real_number, whole_number


@register("algorithm", "steady-ga")
@dataclass(frozen=True, kw_only=True)
class SteadyStateGA:
    """A steady-state GA: roulette selection, uniform crossover biased to the better parent.

    Each child takes the place of the worst member. A member's share of the wheel is its lead over
    the worst. `mutation_rate` defaults to one variable per child. Reals are searched as `bits`
    bits each, in the given `code`.
    """

    population: int = 100
    bias: float = 0.8
    mutation_rate: float | None = None
    bits: int = 16
    code: str = "binary"
    spaces: ClassVar[tuple[str, ...]] = (*DISCRETE, "reals")

    def __post_init__(self) -> None:
        whole_number("population", self.population, 2, MAX_POPULATION)
        real_number("bias", self.bias, above=0, most=1)
        if self.mutation_rate is not None:
            real_number("mutation_rate", self.mutation_rate, above=0, most=1)
        self._encoded()

    def _encoded(self) -> Encoded:
        return Encoded(self, bits=self.bits, code=self.code)

    def search(self, task: Task) -> Search:
        if task.space.kind == "reals":
            return (yield from self._encoded().search(task))
        first = yield from task.first_population(int(self.population))
        members = Population.join(first)  # a copy, since it is changed in place
        rates = float(self.bias), float(self.mutation_rate or 1 / task.space.n)
        key, born = random_key(task.rng), 0
        while True:
            fitness, rows = members.fitness(), np.empty((task.batch, task.space.n), np.int16)
            _breed(members.rows, fitness, task.space.sizes, *rates, key, born, rows)
            children, born = (yield rows), born + len(rows)
            worst = fitness.argsort(kind="stable")[: min(len(rows), len(members) - 1)]
            if len(worst) < len(children):
                children = children[children.best_first()[: len(worst)]]
            members.rows[worst], members.values[worst] = children.rows, children.values
            members.violations[worst] = children.violations


@kernel
def _breed(
    rows: np.ndarray,
    fitness: np.ndarray,
    sizes: np.ndarray,
    bias: float,
    mutation_rate: float,
    key: int,
    born: int,
    children: np.ndarray,
) -> None:
    n, bounded = len(sizes), np.minimum(np.maximum(fitness, -1e300), 1e300)
    wheel = np.cumsum(bounded - bounded.min())
    for child in range(len(children)):
        at = (born + child) * (3 * n + 2)
        better, other = _spin(wheel, key, at + 3 * n), _spin(wheel, key, at + 3 * n + 1)
        if fitness[other] > fitness[better]:
            better, other = other, better
        for i in range(n):
            is_better = random_at(key, at + i) < bias * RANDOM_RANGE
            children[child, i] = rows[better if is_better else other, i]
        for i in range(n):
            if random_at(key, at + n + i) < mutation_rate * RANDOM_RANGE:
                turn = 1 + random_at(key, at + 2 * n + i) * (sizes[i] - 1) // RANDOM_RANGE
                children[child, i] = (children[child, i] + turn) % sizes[i]


@kernel
def _spin(wheel: np.ndarray, key: int, position: int) -> int:
    place = random_at(key, position) / RANDOM_RANGE
    if not wheel[-1] > 0:
        return int(place * len(wheel))
    return min(int(np.searchsorted(wheel, place * wheel[-1], side="right")), len(wheel) - 1)
