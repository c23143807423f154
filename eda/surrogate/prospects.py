"""What more runs may gain over a recommended point, from joint draws of the one objective.

The worth of a round is its knowledge gradient (Frazier, Powell and Dayanik 2009): how much better
the point is that would be chosen once its results are in.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from eda.surrogate.beliefs import Belief
from eda.surrogate.model import SurrogateModel
from eda.surrogate.outcome import OutcomeModel
from eda.surrogate.process import Factor
from problems.spaces.types import Rows

_DRAWS = 400
#: The bound on what is left holds in this share of the draws.
_SURE = 0.9


class Prospects:
    """Among `rows`, of which the first is recommended. Gains are in the outcome's own unit.

    match: the value that the objective is to hit, if it is no maximum.
    """

    def __init__(
        self,
        model: SurrogateModel,
        believed: Mapping[int, Belief],
        rows: Rows,
        match: float | None,
        rng: np.random.Generator,
    ) -> None:
        self._belief, self._match = believed[0], match
        inputs, beliefs = model.encoder(rows), {}
        for j in {0, *model.bounds()}:
            mean, covariance = believed[j].joint(inputs)
            beliefs[j] = mean, covariance, mean + _deviations(model.outcomes[j], covariance, rng)
        self._means, self._covariance, self._draws = beliefs[0]
        self._is_within = np.ones(self._draws.shape, dtype=bool)
        for j, (low, high) in model.bounds().items():
            self._is_within &= (low <= beliefs[j][2]) & (beliefs[j][2] <= high)
        if not model.is_feasible.all():
            self._is_within &= model.feasibility.posterior.at(inputs).mean > 0
        self._is_within[:, 0] = True
        worth = self._worth(self._draws)
        self._gains = np.where(self._is_within, worth - worth[:, :1], -np.inf)
        self._noise = believed[0].noise + 1e-10
        self._errors = np.sqrt(self._noise) * rng.standard_normal(self._draws.shape)

    def at_most(self) -> float:
        """A bound on how much better the best of all points is."""
        return float(np.quantile(self._gains.max(axis=1), _SURE))

    def of_round(self, places: list[int], among: int) -> np.ndarray:
        """For each draw, the gain from running these rows, then choosing among the first ones."""
        across = self._covariance[places, :among]
        factor = Factor(self._covariance[np.ix_(places, places)], self._noise)
        surprises = self._draws[:, places] + self._errors[:, : len(places)] - self._means[places]
        believed = self._worth(self._means[:among] + surprises @ factor.solve(across))
        return np.where(self._is_within[:, :among], believed, -np.inf).max(axis=1) - believed[:, 0]

    def _worth(self, targets: np.ndarray) -> np.ndarray:
        values = self._belief.in_units(targets)
        return values if self._match is None else -np.abs(values - self._match)


def _deviations(
    outcome: OutcomeModel, covariance: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """In opposite pairs, with the tails of Student's t, since the amplitude is in doubt too."""
    variances, axes = np.linalg.eigh(covariance)
    half = rng.standard_normal((_DRAWS // 2, len(axes))) * np.sqrt(np.maximum(variances, 0))
    count = len(outcome.warp.targets)
    half = half @ axes.T / np.sqrt(rng.chisquare(count, (len(half), 1)) / count)
    return np.vstack([half, -half])
