"""One run of CMA-ES (Hansen 2016).

The search moves without bounds, in coordinates where the space is the cube from -1 to 1, and
`to_rows` folds each point into the space. Only the order of points steers it.
"""

from __future__ import annotations

from dataclasses import replace
from math import ceil, log

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.auto import tuning
from eda.auto.points import UNUSABLE
from eda.auto.strategies.continuous.distribution import SearchDistribution
from eda.auto.strategies.continuous.quadratic import QuadraticModel
from eda.auto.strategy import Strategy
from eda.core.population import Population
from eda.core.task import Steps
from problems.spaces.base import SearchSpace

_Standing = tuple[float, float]


def default_population(n: int) -> int:
    return 4 + int(3 * log(n))


def to_rows(points: np.ndarray, space: SearchSpace) -> np.ndarray:
    """Mirror points into the space, along a parabola near each bound so that no kink appears."""
    outer, rows = np.abs(points) > 1 - tuning.BOUND_MARGIN, points.copy()
    if outer.any():
        reach = 1 + tuning.BOUND_MARGIN
        mirrored = reach - np.abs((points[outer] + reach) % (4 * reach) - 2 * reach)
        bend = np.maximum(np.abs(mirrored) - (1 - tuning.BOUND_MARGIN), 0) ** 2 / (
            4 * tuning.BOUND_MARGIN
        )
        rows[outer] = mirrored - np.sign(mirrored) * bend
    rows *= (space.high - space.low) / 2
    rows += (space.low + space.high) / 2
    return np.minimum(np.maximum(rows, space.low, out=rows), space.high, out=rows)


def from_rows(rows: np.ndarray, space: SearchSpace) -> np.ndarray:
    """The inverse of `to_rows`."""
    points = (rows - (space.low + space.high) / 2) / ((space.high - space.low) / 2)
    bent = (
        1
        + tuning.BOUND_MARGIN
        - np.sqrt(4 * tuning.BOUND_MARGIN * np.maximum(1 - np.abs(points), 0))
    )
    return np.where(np.abs(points) > 1 - tuning.BOUND_MARGIN, np.sign(points) * bent, points)


class CmaRun:
    """Searches until converged, stalled, or settling on something worse than the score `rival`.

    Any number of searches may share it. Once a generation is handed out, further points are drawn
    from the same distribution, and one that comes in late counts in the generation of that time.
    """

    def __init__(
        self,
        owner: Strategy,
        distribution: SearchDistribution,
        rival: float = UNUSABLE,
        model: QuadraticModel | None = None,
    ) -> None:
        self._owner, self._task, self._distribution = owner, owner.task, distribution
        self._rival, self._model = rival, model if distribution.axes is not None else None
        self.is_over = False
        #: The correlations, averaged over the run to calm their noise; None if there are none.
        self.correlation = None if distribution.axes is None else np.eye(len(distribution.mean))
        self._best: list[_Standing] = []
        self._median: list[_Standing] = []
        self._begin_generation()

    def search(self) -> Steps[None]:
        distribution, space = self._distribution, self._task.space
        while not self.is_over:
            generation, points = distribution.generation, self._take()
            seen = yield to_rows(points, space)
            if self.is_over:
                return
            with self._task.phase("parameters"), one_blas_thread():
                if self._model:
                    self._model.remember(points, seen)
                is_late = generation != distribution.generation
                self._told.append(
                    replace(seen, rows=distribution.within_reach(points) if is_late else points)
                )
                has_moved = self._learn()
            is_due = has_moved and distribution.generation % tuning.SAMPLED_GENERATIONS == 0
            if is_due and self._owner.archive.is_noisy:
                # Under noise the mean is better than any one point that was drawn round it.
                middle = to_rows(distribution.mean[None], space)
                yield middle
                self._owner.archive.nominate(middle[0])

    def _begin_generation(self) -> None:
        distribution, model = self._distribution, self._model
        self._told: list[Population] = []
        self._drawn = distribution.draw(distribution.population, self._task.rng)
        self._untried = np.arange(distribution.population)
        if model and (not model.is_active or self._owner.archive.is_noisy):
            self._model = None
        elif model and model.proposal is not None:
            self._drawn[:1] = distribution.within_reach(model.proposal[None])
        self._predicted = self._predict()[0]

    def _predict(self) -> tuple[np.ndarray | None, bool]:
        distribution = self._distribution
        if not self._model or distribution.axes is None:
            return None, False
        whitening = distribution.axes / (distribution.step * distribution.lengths)
        return self._model.fit(self._drawn, distribution.mean, whitening)

    def _take(self) -> np.ndarray:
        """All of the generation; or, with a model, its most promising few points."""
        untried, width = self._untried, self._owner.width
        if not len(untried):
            return self._distribution.draw(width, self._task.rng)
        count = len(untried)
        if self._predicted is not None:
            untried = untried[np.argsort(-self._predicted[untried], kind="stable")]
            count = width * max(1, ceil((len(self._drawn) - count) / 2 / width))
        self._untried = untried[count:]
        return self._drawn[untried[:count]]

    def _learn(self) -> bool:
        """End the generation if it is all in, or if the model can be trusted with the rest."""
        distribution, size = self._distribution, self._distribution.population
        told = Population.join(*self._told)
        self._predicted, is_trusted = self._predict()
        if len(told) >= size:
            ranked = told.rows[
                np.delete(told.best_first(), np.arange(len(told) - size) + size // 2)
            ]
        elif self._predicted is not None and is_trusted:
            ranked = self._drawn[np.argsort(-self._predicted, kind="stable")]
        else:
            return False
        distribution.update(ranked)
        age = distribution.generation
        if self.correlation is not None and age % tuning.SAMPLED_GENERATIONS == 0:
            scale = np.sqrt(np.maximum(distribution.covariance.diagonal(), 1e-300))
            latest = distribution.covariance / scale / scale[:, None]
            self.correlation += (latest - self.correlation) * min(
                1, tuning.CORRELATION_WEIGHT / age
            )
        self.is_over = self._has_stalled(told) or self._is_degenerate()
        if not self.is_over:
            self._begin_generation()
        return True

    def _is_degenerate(self) -> bool:
        lengths = self._distribution.step * self._distribution.lengths
        longest = lengths.max()
        resolution = tuning.SMALLEST_STEP * max(
            np.abs(self._distribution.mean).max(), tuning.SMALLEST_STEP
        )
        is_flat = lengths.min() ** 2 <= tuning.SMALLEST_STEP * longest**2
        return is_flat or not resolution < longest < tuning.LONGEST_STEP

    def _has_stalled(self, seen: Population) -> bool:
        standings = sorted(zip(seen.violations.tolist(), (-seen.values).tolist(), strict=True))
        self._best.append(standings[0])
        self._median.append(standings[len(standings) // 2])
        population, n = self._drawn.shape
        age, window = len(self._best), 10 + ceil(30 * n / population)  # Hansen's TolFun
        if age < window or age % tuning.SAMPLED_GENERATIONS:
            return False
        recent = self._best[-window:] + self._median[-window // 3 :]
        high, low = min(recent), max(recent)
        if high == low:
            return True
        if low[0] == 0:
            behind = high[1] + self._rival if self._rival > UNUSABLE else 0
            if low[1] - high[1] <= max(
                tuning.FLAT_SHARE * abs(high[1]), tuning.HOPELESS_SHARE * behind
            ):
                return True
        span = max(tuning.STAGNANT_GENERATIONS + window, age // tuning.STAGNANT_DIVISOR)
        return age >= 2 * span and not (_gains(self._best, span) or _gains(self._median, span))


def _gains(history: list[_Standing], span: int) -> bool:
    """Whether the last `span` generations beat the `span` before them, by their medians."""
    return sorted(history[-span:])[span // 2] < sorted(history[-2 * span : -span])[span // 2]
