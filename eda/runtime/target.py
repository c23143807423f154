"""Whether a point that once gave the target does so on average."""

from __future__ import annotations

from math import isclose
from statistics import fmean

import numpy as np

from eda.core.population import Population
from eda.core.statistics import Estimate, standard_error
from problems.spaces.types import Row

#: The repeats that a point must pass, and how many more for each point that failed before it:
#: if all had the same chance, one would pass by luck in the end.
_REPEATS, _MORE_REPEATS = 4, 2


class Target:
    """One `row` at a time is on trial, for as long as the mean of its repeats meets the `goal`.

    The value that put it there was chosen for being high, so it is no part of that mean.
    """

    def __init__(self, goal: float, *, is_noisy: bool) -> None:
        self._goal, self._is_noisy = goal, is_noisy
        self.row: Row | None = None
        self._values: list[float] = []
        self._needed = _REPEATS
        #: Whether the row has passed, and then its mean, unless it proved to be exact.
        self.is_met = False
        self.estimate: Estimate | None = None

    @property
    def repeats_wanted(self) -> int:
        if self.row is None or self.is_met:
            return 0
        return self._needed + 1 - len(self._values) if self._is_noisy else 1

    def observe(self, outcomes: Population) -> None:
        values = np.where(outcomes.violations == 0, outcomes.values, -np.inf)
        if self.row is not None and not self.is_met:
            is_repeat = (outcomes.rows == self.row).all(axis=1)
            if is_repeat.any():
                self._judge(self.row, values[is_repeat].tolist())
            values[is_repeat] = -np.inf
        if self.row is None and values.max() >= self._goal:
            self.row, self._values = outcomes.rows[values.argmax()].copy(), [float(values.max())]

    def _judge(self, row: Row, more: list[float]) -> None:
        self._values += more
        self._is_noisy |= not all(isclose(value, self._values[0]) for value in more)
        mean, count = fmean(self._values[1:]), len(self._values) - 1
        if not self._is_noisy:
            self.is_met = True
        elif mean < self._goal:
            self.row, self._needed = None, self._needed + _MORE_REPEATS
        elif count >= self._needed:
            squares = float(np.sum((np.array(self._values) - mean) ** 2))
            self.is_met = True
            self.estimate = Estimate(row, mean, standard_error(squares, count, count), count)
