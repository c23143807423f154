"""Bayesian optimisation by expected improvement (Jones, Schonlau and Welch 1998).

The model sees a bounded number of points, so that a step takes milliseconds however long the run:
either a spread of the whole archive, or the neighbours of the best point.
"""

from __future__ import annotations

from math import inf

import numpy as np
from scipy.special import ndtr

from depnet.gaussian import one_blas_thread
from eda.auto.archive import Archive
from eda.auto.strategies.surrogate.gaussian_process import GaussianProcess
from eda.auto.strategy import Strategy
from eda.core.population import Population
from eda.core.task import Steps, Task
from problems.spaces.base import SearchSpace

_WIDE_POINTS = 120
_CANDIDATES = 200
_MOST_CONSIDERED = 1500  # of the archive's points, the best and the latest
_MOST_AT_ONCE = 64
_MOST_VARIABLES = 60


class Surrogate(Strategy):
    most_lanes = 2

    def __init__(self, archive: Archive, task: Task, *, local: bool) -> None:
        super().__init__(archive, task)
        self._is_local, self._space, self._rng = local, task.space, task.rng
        self._process = GaussianProcess(task.space, noisy=task.noisy)

    @staticmethod
    def early_evaluations(space: SearchSpace) -> int:
        """For how many evaluations it should lead."""
        return 150 + 10 * space.n if space.n <= _MOST_VARIABLES else 0

    def claim(self) -> float:
        """Its step costs a hundred times any other, so its share fades as the run grows."""
        earliness = self.early_evaluations(self._space) / len(self.archive)
        return (0.5 * earliness**3 + 0.2 * min(1, 3 * earliness) ** 2) * self.bonus

    def lane(self) -> Steps[None]:
        steps = 10
        while True:
            with self.task.phase("surrogate"), one_blas_thread():
                points = self._training_points()
                targets = _targets(points)
                self._process.fit(self._space.to_unit(points.rows), targets, steps)
                rows = self._choose(points, min(-(-self.width // 2), _MOST_AT_ONCE))
            yield rows
            steps = min(1 + len(rows), 6)

    def _training_points(self) -> Population:
        """Best first."""
        points = self.archive.population()
        order = points.best_first()
        if len(order) > _MOST_CONSIDERED:
            half = _MOST_CONSIDERED // 2
            later = order[half:][order[half:] >= len(order) - half]
            order = np.concatenate([order[:half], later])
        places = self._space.to_unit(points.rows[order])
        if self._is_local:
            size = min(20 + 6 * self._space.n, _WIDE_POINTS)
            distances = self._process.squared_distances(places, places[:1])[:, 0]
            return points[order[np.sort(np.argsort(distances, kind="stable")[:size])]]
        if len(order) > _WIDE_POINTS:
            order = order[self._spread_out(places)]
        return points[order]

    def _spread_out(self, places: np.ndarray) -> np.ndarray:
        """The best few, and then whichever is farthest from those chosen, favouring the better."""
        chosen = list(range(_WIDE_POINTS // 8))
        distances = self._process.squared_distances(places, places[chosen]).min(axis=1)
        preference = 1 / (0.2 + np.arange(len(places)) / len(places))
        scaled = np.where(self._space.is_ordered, places, 0) / self._process.lengths
        choices = places[:, ~self._space.is_ordered]
        choice_weights = self._process.lengths[~self._space.is_ordered] ** -2
        while len(chosen) < _WIDE_POINTS:
            distances[chosen] = -1
            chosen.append(i := int(np.argmax(distances * preference)))
            to_new = ((scaled - scaled[i]) ** 2).sum(axis=1) + (
                choices != choices[i]
            ) @ choice_weights
            distances = np.minimum(distances, to_new)
        return np.sort(chosen)

    def _choose(self, points: Population, count: int) -> np.ndarray:
        process, space, rng = self._process, self._space, self._rng
        record = process.predict(space.to_unit(points.rows))[0].max()
        if self._is_local:
            rows = self._around(points.rows[:1], _CANDIDATES, 1.0)
        else:
            parents = points.rows[(len(points) * rng.random(_CANDIDATES) ** 4).astype(int)]
            anywhere = space.sample(_CANDIDATES // 2, rng)
            rows = np.vstack([self._around(parents, _CANDIDATES, 1.0), anywhere])
        means, explained = process.predict(space.to_unit(rows))
        for reach in (0.5, 0.2):
            leaders = np.argsort(-self._promise(means, explained, record), kind="stable")[:5]
            more = self._around(rows[leaders], _CANDIDATES // 2, reach)
            more_means, more_explained = process.predict(space.to_unit(more))
            rows, means = np.vstack([rows, more]), np.append(means, more_means)
            explained = np.vstack([explained, more_explained])

        is_open = np.array([self.archive.is_new(row) for row in rows])
        places, picks = space.to_unit(rows), []
        for _ in range(count):
            promise = np.where(is_open, self._promise(means, explained, record), -inf)
            picks.append(i := int(np.argmax(promise)))
            # Believe the model about this point, so that the next pick looks elsewhere.
            left = process.correlations(places, places[i : i + 1])[:, 0] - explained @ explained[i]
            explained = np.column_stack([explained, left / np.sqrt(max(left[i], 0) + 1e-8)])
            record = max(record, means[i])
            is_open &= (rows != rows[i]).any(axis=1)
        return rows[picks]

    def _around(self, parents: np.ndarray, count: int, reach: float) -> np.ndarray:
        rng, space = self._rng, self._space
        widths = np.minimum(self._process.lengths, 0.5)
        steps = reach * widths * 0.01 ** rng.random((count, 1))
        shares = np.where(space.is_ordered, rng.random((count, 1)) ** 0.7, 0.5 / space.n)
        shares *= rng.random((count, 1)) < 0.7
        return space.mutate(parents[np.arange(count) % len(parents)], rng, steps, shares)

    def _promise(self, means: np.ndarray, explained: np.ndarray, record: float) -> np.ndarray:
        unexplained = np.maximum(1 - (explained**2).sum(axis=1), 1e-14)
        deviations = np.sqrt(self._process.variance * unexplained)
        z = (means - record) / deviations
        near = np.maximum(z, -5)
        gain = near * ndtr(near) + np.exp(-(near**2) / 2) / np.sqrt(2 * np.pi)
        # As a logarithm, continued below -5, so that hopeless points still have an order.
        return np.log(deviations * gain) - (z**2 - near**2) / 2


def _targets(points: Population) -> np.ndarray:
    """Standardised values of points that come best first, with the bad end drawn in.

    Below the median the scale is logarithmic, so that a few terrible values do not flatten
    the rest. Infeasible and failed points go below the feasible ones, in their order.
    """
    usable = (points.violations == 0) & (np.abs(points.values) < 1e300)
    fitness = points.fitness()
    ranks = np.unique(fitness, return_inverse=True)[1] / len(points)
    targets = ranks
    if usable.sum() >= 4 and np.ptp(points.values[usable]) > 0:
        gaps = points.values[usable].max() - points.values[usable]
        with np.errstate(over="ignore"):
            shrunk = np.log1p(np.minimum(gaps / np.median(gaps[gaps > 0]), 1e12))
        targets = -shrunk.max() - (ranks[usable].min() - ranks)
        targets[usable] = -shrunk
    return (targets - targets.mean()) / (targets.std() or 1)
