"""A global search along one variable at a time, which finds optima that a Gaussian steps over."""

import numpy as np

from eda.core.population import Population
from eda.core.task import Steps, Task

_GRID, _PEAKS, _HALVINGS = 40, 4, 5


def sweep(best: Population, task: Task) -> Steps[Population]:
    """Move each variable of the one point in `best` to the best place found on its whole range."""
    for variable in task.rng.permutation(task.space.n):
        low, high = task.space.low[variable], task.space.high[variable]
        places = np.minimum(
            low + (np.arange(_GRID) + task.rng.random()) / _GRID * (high - low), high
        )
        line = best
        for _ in range(1 + _HALVINGS):
            rows = np.repeat(best.rows, len(places), axis=0)
            rows[:, variable] = places
            line = Population.join(line, (yield rows))
            places = _beside_peaks(line.rows[:, variable], line.fitness())
        best = line[line.best_first()[:1]]
    return best


def _beside_peaks(places: np.ndarray, fitness: np.ndarray) -> np.ndarray:
    """The midpoints on both sides of the highest local peaks."""
    places, first = np.unique(places, return_index=True)
    heights = np.pad(fitness[first], 1, constant_values=-np.inf)
    peaks = np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:]))
    peaks = peaks[np.argsort(-heights[peaks + 1], kind="stable")[:_PEAKS]]
    gaps = np.intersect1d(np.concatenate([peaks - 1, peaks]), np.arange(len(places) - 1))
    return (places[gaps] + places[gaps + 1]) / 2
