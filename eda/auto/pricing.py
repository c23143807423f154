"""The price of a point that takes long to choose: what its step costs beside the run.

It follows from counts alone, never from the clock, so a seed gives one run. It is continuous in the
budget, the variables and the points so far, so no run behaves unlike its neighbours.
"""

from __future__ import annotations

from abc import ABC

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategy import Strategy
from eda.core.task import Task
from eda.surrogate import DESIGN_POINTS
from problems.spaces.base import SearchSpace


class CostlyStrategy(Strategy, ABC):
    """A strategy that fits a Gaussian process for each point.

    At first its points are nearly free, so it takes them all. Their price then rises steeply, and
    it keeps a share only as far as it finds better points that much more often than the others.
    """

    gives_way = False

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        self._given, self._columns = len(archive), len(task.space.free)
        self._ample = ample_budget(task.space)

    def is_ready(self) -> bool:
        # At a higher price it could only be chosen for want of any other.
        return self._columns > 0 and self.price() <= 1 + self.archive.paid - self._given

    def price(self) -> float:
        points = len(self.archive) + len(self.archive.pending)
        steps = points - self._given + DESIGN_POINTS
        return (steps * step_seconds(points, self._columns) / self._allowance()) ** 2

    def _allowance(self) -> float:
        """The seconds of thinking that the run is worth: the smaller its budget, the more."""
        if self.task.budget is None:
            crowding = self._columns / tuning.USUAL_COLUMNS
            return tuning.THINKING_WITHOUT_BUDGET / (1 + crowding**4)
        left = max(self.task.budget - self._given, 1)
        scarcity = 1 + (tuning.SCARCE_BUDGET / left) ** 2
        return tuning.THINKING * scarcity / (1 + min(left / self._ample, 1e9) ** 4)


def step_seconds(points: int, columns: int) -> float:
    """Roughly what a step on that many points takes on one core."""
    seen = min(max(points, DESIGN_POINTS), 2_000)
    return 0.003 + 1.5e-7 * seen**2 + 2e-11 * seen**3 + 4e-7 * seen * columns


def ample_budget(space: SearchSpace) -> float:
    """About where the cheap searches have time to catch up with a model.

    They must try every change of one variable. With few variables a model leads for longer still.
    """
    changes = np.minimum(space.sizes[space.free] - 1, tuning.CHANGES_PER_RANGE).sum()
    return max(float(changes), tuning.MODELLED_CELLS / max(len(space.free), 1))
