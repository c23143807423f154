"""The compact genetic algorithm, which keeps a distribution in place of a population."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from depnet.arrays.cpds import draw
from depnet.arrays.kernels import kernel
from depnet.arrays.statistics import as_data
from eda.classic.algorithm import MAX_POPULATION
from eda.classic.models.acyclic import FittedBayesian
from eda.classic.models.univariate import marginals
from eda.core.task import DISCRETE, Search, Task
from problems.checks import whole_number


@dataclass(frozen=True, kw_only=True)
class CompactGA:
    """Draw two points, and move 1 / `population` of each variable's probability to the winner.

    After Harik, Lobo and Goldberg (1999). The first contests are held within the first
    population, so that the run starts from the same points as any other algorithm's.
    """

    population: int
    spaces: ClassVar[tuple[str, ...]] = DISCRETE

    def __post_init__(self) -> None:
        whole_number("population", self.population, 2, MAX_POPULATION)

    def search(self, task: Task) -> Search:
        entrants = yield from task.first_population(int(self.population))
        data = as_data(entrants.rows, task.space.sizes)
        cpds = marginals(data)
        chances, starts = cpds.numbers, cpds.number_starts
        chances[:] = 1 / np.repeat(data.sizes, data.sizes)
        task.report.network = partial(FittedBayesian(cpds, data).network, task.space)
        count = 2 * max(1, task.batch // 2)
        while True:
            with task.phase("parameters"):
                _reward(chances, starts, entrants.rows, entrants.fitness(), 1 / self.population)
            if np.count_nonzero(chances) == task.space.n:
                return "converged"
            with task.phase("sampling"):
                rows = _draw(chances, starts, task.rng.random((count, task.space.n)))
            entrants = yield rows


@kernel
def _reward(
    chances: np.ndarray, starts: np.ndarray, rows: np.ndarray, fitness: np.ndarray, step: float
) -> None:
    for a in range(0, len(rows) - 1, 2):
        winner, loser = (a, a + 1) if fitness[a] >= fitness[a + 1] else (a + 1, a)
        for i in range(rows.shape[1]):
            gaining, losing = starts[i] + rows[winner, i], starts[i] + rows[loser, i]
            if gaining != losing:
                moved = step if chances[losing] > step + 1e-9 else chances[losing]
                chances[gaining] += moved
                chances[losing] -= moved


@kernel
def _draw(chances: np.ndarray, starts: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    rows = np.empty(uniforms.shape, dtype=np.int16)
    for r in range(len(rows)):
        for i in range(len(starts) - 1):
            rows[r, i] = draw(chances[starts[i] :], starts[i + 1] - starts[i], uniforms[r, i])
    return rows
