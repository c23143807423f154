"""Rows of a table in a network's own terms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from depnet.arrays.statistics import MISSING
from depnet.data.variables import DiscreteVariable
from depnet.joint.distribution import Cells


class Rows(NamedTuple):
    """Both are (rows, variables)."""

    states: np.ndarray  # MISSING for a gap
    values: np.ndarray  # a cell's number; NaN for a gap, or if only its state is known

    @staticmethod
    def of_states(states: np.ndarray) -> Rows:
        return Rows(states, np.full(states.shape, np.nan))

    @staticmethod
    def of_values(variables: Sequence[DiscreteVariable], values: np.ndarray) -> Rows:
        states = np.empty(values.shape, dtype=np.int16)
        for i, variable in enumerate(variables):
            states[:, i] = variable.states_of(values[:, i])
        return Rows(states, values)

    def take(self, rows: np.ndarray | slice) -> Rows:
        return Rows(self.states[rows], self.values[rows])

    def only(self, is_kept: np.ndarray) -> Rows:
        """With a gap in every other cell."""
        return Rows(np.where(is_kept, self.states, MISSING), np.where(is_kept, self.values, np.nan))

    def levelled(self, variables: Sequence[DiscreteVariable]) -> np.ndarray:
        """The values, with the level of each state that is known without its number."""
        values = self.values.copy()
        for i, variable in enumerate(variables):
            at = np.flatnonzero(np.isnan(values[:, i]) & (self.states[:, i] != MISSING))
            values[at, i] = variable.levels[self.states[at, i]] if len(at) else ()
        return values

    def cells(self, variables: Sequence[DiscreteVariable]) -> Cells:
        """As the table's distribution reads them."""
        is_binned = np.array([bool(variable.cuts) for variable in variables])
        is_measured = (~np.isnan(self.values) & is_binned).any(axis=1)
        return Cells(
            self.states, np.where(is_binned, self.levelled(variables), np.nan), is_measured
        )
