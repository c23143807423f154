"""One run of CMA-ES (Hansen 2016), on the update of the `cmaes` package.

The search moves without bounds, in coordinates where the space is the cube from -1 to 1, and
`to_rows` folds each point into the space. Only the order of points steers it.
"""

from __future__ import annotations

from itertools import count
from math import ceil, log

import numpy as np
from cmaes import CMA, SepCMA

from depnet.gaussian import one_blas_thread
from eda.auto.strategies.continuous.quadratic import QuadraticModel
from eda.core.population import Population
from eda.core.task import Steps, Task
from problems.spaces.arrays import Reals

#: Above this many variables the covariance is diagonal, so that a step takes linear time.
MAX_FULL_COVARIANCE = 100
_MARGIN = 0.1
_SMALLEST_STEP = 1e-14

_Standing = tuple[float, float]


def default_population(n: int) -> int:
    return 4 + int(3 * log(n))


def to_rows(points: np.ndarray, space: Reals) -> np.ndarray:
    """Mirror points into the space, along a parabola near each bound so that no kink appears."""
    outer = np.abs(points) > 1 - _MARGIN
    if outer.any():
        reach = 1 + _MARGIN
        mirrored = reach - np.abs((points + reach) % (4 * reach) - 2 * reach)
        bend = np.maximum(np.abs(mirrored) - (1 - _MARGIN), 0) ** 2 / (4 * _MARGIN)
        points = np.where(outer, mirrored - np.sign(mirrored) * bend, points)
    rows = (space.low + space.high) / 2 + points * ((space.high - space.low) / 2)
    return np.minimum(np.maximum(rows, space.low), space.high)


def from_rows(rows: np.ndarray, space: Reals) -> np.ndarray:
    """The inverse of `to_rows`."""
    points = (rows - (space.low + space.high) / 2) / ((space.high - space.low) / 2)
    bent = 1 + _MARGIN - np.sqrt(4 * _MARGIN * np.maximum(1 - np.abs(points), 0))
    return np.where(np.abs(points) > 1 - _MARGIN, np.sign(points) * bent, points)


class Strategy:
    """The state of one run.

    It reads the package's private `_sigma` and `_C` to draw a generation at once, because `ask`
    multiplies two matrices for every point.
    """

    def __init__(self, mean: np.ndarray, step: float, population: int) -> None:
        self.is_diagonal = len(mean) > MAX_FULL_COVARIANCE
        kind = SepCMA if self.is_diagonal else CMA
        self._cma = kind(mean.copy(), step, population_size=population)
        self._shape = (population, len(mean))
        self._best: list[_Standing] = []
        self._median: list[_Standing] = []
        #: The correlations, averaged over the run to calm their noise; None if there are none.
        self.correlation = None if self.is_diagonal else np.eye(len(mean))

    def run(
        self, task: Task, rival: Population | None = None, model: QuadraticModel | None = None
    ) -> Steps[None]:
        """Search until converged, stalled, or settling on something worse than `rival`."""
        earlier = task.report.estimate
        for age in count(1):
            with task.phase("sampling"), one_blas_thread():
                axes, lengths = self._axes()
                if self._is_degenerate(lengths):
                    return
                steps = task.rng.standard_normal(self._shape) * lengths
                points = self._cma.mean + (steps if axes is None else steps @ axes.T)
            if model and axes is not None and model.is_active:
                seen, order = yield from model.rank(points, self._cma.mean, axes / lengths, to_rows)
            else:
                seen = yield to_rows(points, task.space)
                order = seen.best_first()
            with task.phase("parameters"), one_blas_thread():
                self._cma.tell([(points[i], rank) for rank, i in enumerate(order.tolist())])
                if self.correlation is not None and age % 3 == 0:
                    scale = np.sqrt(np.maximum(self._cma._C.diagonal(), 1e-300))
                    latest = self._cma._C / scale / scale[:, None]
                    self.correlation += (latest - self.correlation) * min(1, 8 / age)
            if task.noisy and age % 3 == 0:
                yield from self._estimate(task, earlier)
            if self._has_stalled(seen, rival):
                return

    def _estimate(self, task: Task, earlier: tuple[np.ndarray, float] | None) -> Steps[None]:
        """Under noise the best single value is luck, so offer the mean point, measured afresh."""
        repeats = task.batch * ceil(self._shape[0] / 2 / task.batch)
        seen = yield to_rows(np.tile(self._cma.mean, (repeats, 1)), task.space)
        seen = seen[(seen.violations == 0) & np.isfinite(seen.values)]
        if seen:
            value = float(seen.values.mean())
            is_better = earlier is None or value > earlier[1]
            task.report.estimate = (seen.rows[0], value) if is_better else earlier

    def _axes(self) -> tuple[np.ndarray | None, np.ndarray]:
        """The principal axes of the distribution, and its standard deviation along each."""
        found = self._cma._eigen_decomposition()
        axes, lengths = (None, found) if self.is_diagonal else found
        return axes, self._cma._sigma * lengths

    def _is_degenerate(self, lengths: np.ndarray) -> bool:
        longest = lengths.max()
        resolution = _SMALLEST_STEP * max(np.abs(self._cma.mean).max(), _SMALLEST_STEP)
        return not (resolution < longest < 1e3 and longest < 1e7 * lengths.min())

    def _has_stalled(self, seen: Population, rival: Population | None) -> bool:
        standings = sorted(zip(seen.violations.tolist(), (-seen.values).tolist(), strict=True))
        self._best.append(standings[0])
        self._median.append(standings[len(standings) // 2])
        population, n = self._shape
        age, window = len(self._best), 10 + ceil(30 * n / population)
        if age < window or age % 5:
            return False
        recent = self._best[-window:] + self._median[-window // 3 :]
        high, low = min(recent), max(recent)
        if high == low:
            return True
        if low[0] == 0:
            behind = high[1] + rival.values[0] if rival and rival.violations[0] == 0 else 0
            if low[1] - high[1] <= max(1e-13 * abs(high[1]), 0.01 * behind):
                return True
        span = max(60 + window, age // 5)
        return age >= 2 * span and not (_gains(self._best, span) or _gains(self._median, span))


def _gains(history: list[_Standing], span: int) -> bool:
    """Whether the last `span` generations beat the `span` before them, by their medians."""
    return sorted(history[-span:])[span // 2] < sorted(history[-2 * span : -span])[span // 2]
