"""What the surrogate believes: a process for each objective, and one for being feasible."""

from __future__ import annotations

import numpy as np
from scipy.special import log_ndtr

from eda.auto.strategies.surrogate import targets, tuning
from eda.auto.strategies.surrogate.acquisition import FrontGain, log_improvement
from eda.auto.strategies.surrogate.features import Encoder
from eda.auto.strategies.surrogate.gaussian_process import GaussianProcess
from eda.core.population import Population
from problems.spaces.base import SearchSpace
from problems.spaces.types import Row, Rows


class Model:
    """`learn` takes the outcomes, after which `promise` says where to look next."""

    def __init__(self, space: SearchSpace, objectives: int, rng: np.random.Generator) -> None:
        self.space, self.encoder, self._rng = space, Encoder(space), rng
        outlook = tuning.SMOOTH if len(self.encoder.fine) else tuning.RUGGED
        # A point that is poor in one objective may be on the front.
        self._outlook = outlook if objectives == 1 else outlook._replace(blur=0)
        self.processes = [GaussianProcess(self.encoder, self._outlook) for _ in range(objectives)]
        self._feasibility = GaussianProcess(self.encoder)
        #: The known rows to search around, the best first.
        self.leaders: Rows = np.empty((0, space.n), space.dtype)
        self._has_value = self._has_risk = False
        self._record = np.zeros(())
        self._front_gain: FrontGain | None = None

    def learn(
        self, points: Population, repeats: np.ndarray, pending: Rows, *, noisy: bool, refit: bool
    ) -> None:
        """Pending points, and those without a value, are believed to score their predictions."""
        has_value = ~points.failed & np.isfinite(points.table).all(axis=1)
        order, known = np.argsort(~has_value, kind="stable"), int(has_value.sum())
        points, repeats = points[order], repeats[order]
        points.violations[known:][(points.table[known:] < np.inf).all(axis=1)] = np.inf
        rows = np.vstack([points.rows, pending])
        self._units = self.space.to_unit(rows)
        features = self.encoder(self._units, self.space.active(rows))
        is_feasible = np.append(points.violations == 0, np.ones(len(pending), dtype=bool))

        def fitted(process: GaussianProcess, wanted: np.ndarray) -> np.ndarray:
            process.usual_noise = tuning.NOISY_NOISE if noisy else tuning.EXACT_NOISE
            if refit or not process.is_fitted:
                process.fit(features.first(len(wanted)), wanted, repeats[: len(wanted)])
            jitter = self._rng.normal(0, process.outlook.jitter, self.encoder.columns)
            return process.condition(features, wanted, repeats[: len(wanted)], jitter)[0]

        self._has_risk, self._has_value = not is_feasible.all(), bool(is_feasible[:known].any())
        if self._has_risk:
            chances = fitted(self._feasibility, targets.margins(points))
            is_feasible[len(points) :] = chances[len(points) :] > 0
        if not self._has_value:
            self.leaders = points.rows[points.best_first()]
            return
        values = points.table[:known].T
        wanted = [targets.warped(each, self._outlook.rank_share) for each in values]
        means = np.column_stack(list(map(fitted, self.processes, wanted)))
        feasible = np.flatnonzero(is_feasible[:known])
        if len(self.processes) == 1:
            self._record = means[is_feasible].max()
            self.leaders = points.rows[feasible[np.argsort(-means[feasible, 0], kind="stable")]]
        else:
            from moocore import is_nondominated

            believed = means[is_feasible]
            scales = [_scale(*pair) for pair in zip(wanted, values, strict=True)]
            self._front_gain = FrontGain(believed[is_nondominated(-believed)], scales)
            self.leaders = points.rows[feasible[is_nondominated(-means[feasible])]]

    def can_tell_apart(self, row: Row) -> bool:
        """Whether a row differs from every point here by more than a sliver of a real."""
        encoder, slivers = self.encoder, np.zeros(self.space.n)
        slivers[encoder.fine] = np.maximum(tuning.SLIVER * encoder.width, tuning.LEAST_SLIVER)
        slivers = np.minimum(slivers, np.where(self.space.sizes < np.inf, 0, 1))
        gaps = np.abs(self._units - self.space.to_unit(row[None]))
        return bool((gaps > slivers).any(axis=1).all())

    def promise(self, units: np.ndarray, is_active: np.ndarray) -> np.ndarray:
        """The logarithm of the gain that is expected at each place, times its chance to count."""
        features, promise = self.encoder(units, is_active), np.zeros(len(units))
        if self._has_value and self._front_gain:
            predictions = np.array([process.predict(features) for process in self.processes])
            promise += self._front_gain(predictions[:, 0], predictions[:, 1])
        elif self._has_value:
            promise += log_improvement(*self.processes[0].predict(features), self._record)
        if self._has_risk:
            promise += log_ndtr(np.divide(*self._feasibility.predict(features)))
        return promise


def _scale(wanted: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct targets, and their values on a scale from 0 to 1."""
    distinct, first = np.unique(wanted, return_index=True)
    gains = values[first] / 2 - values.min() / 2
    return distinct, gains / (gains[-1] or 1.0)
