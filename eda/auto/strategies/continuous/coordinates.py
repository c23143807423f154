"""A global search along one variable at a time, which finds optima that a Gaussian steps over."""

from dataclasses import replace

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.core.population import Population
from eda.core.task import Steps, Task


class Sweep:
    """Moves each variable of the best point to the best place found on its whole range.

    Searches that share it take different variables.
    """

    def __init__(self, archive: Archive, task: Task) -> None:
        self._archive, self._task = archive, task
        self._variables = task.rng.permutation(task.space.n).tolist()

    @property
    def is_over(self) -> bool:
        return not self._variables

    def search(self) -> Steps[None]:
        archive, task = self._archive, self._task
        while self._variables:
            variable, start = self._variables.pop(), archive.population([archive.best])
            low, high = task.space.low[variable], task.space.high[variable]
            places = np.minimum(
                low
                + (np.arange(tuning.LINE_POINTS) + task.rng.random())
                / tuning.LINE_POINTS
                * (high - low),
                high,
            )
            line = replace(start, rows=start.rows[:, [variable]])
            for _ in range(1 + tuning.LINE_HALVINGS):
                rows = np.repeat(start.rows, len(places), axis=0)
                rows[:, variable] = places
                line = Population.join(line, replace((yield rows), rows=places[:, None]))
                places = _beside_peaks(line.rows[:, 0], line.fitness())
            # Another search may have moved the best point meanwhile.
            merged = archive.best_row
            merged[variable] = line.rows[line.best_first()[0], 0]
            if archive.is_new(merged):
                yield merged[None]


def _beside_peaks(places: np.ndarray, fitness: np.ndarray) -> np.ndarray:
    """The midpoints on both sides of the highest local peaks."""
    places, first = np.unique(places, return_index=True)
    heights = np.pad(fitness[first], 1, constant_values=-np.inf)
    peaks = np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] >= heights[2:]))
    peaks = peaks[np.argsort(-heights[peaks + 1], kind="stable")[: tuning.LINE_PEAKS]]
    gaps = np.intersect1d(np.concatenate([peaks - 1, peaks]), np.arange(len(places) - 1))
    return (places[gaps] + places[gaps + 1]) / 2
