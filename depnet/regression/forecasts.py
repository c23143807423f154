"""What a CPD says of one variable in many rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from depnet.data.outlines import Outline
from depnet.data.variables import DiscreteVariable
from depnet.joint.junction import choose

LEAST_TAIL = 1e-12


class Forecast(Protocol):
    """A value is a number, or else a state's number; see `DiscreteVariable.levels`."""

    def chances(self) -> np.ndarray:
        """(rows, states)."""

    def means(self) -> np.ndarray: ...

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """A value for each row."""

    def tail(self, values: np.ndarray) -> np.ndarray:
        """The chance of a value at least as odd as each row's: its mid p-value."""

    def odds(self, values: np.ndarray, marginal: np.ndarray) -> np.ndarray:
        """How much likelier each row's value is as a stray from another row than as its own.
        `marginal` has the chances of the states."""


@dataclass(frozen=True)
class StateForecast:
    """A bin stands for its median, but is drawn from the column's `outline` if there is one."""

    variable: DiscreteVariable
    table: np.ndarray
    outline: Outline | None = None

    def chances(self) -> np.ndarray:
        return self.table

    def means(self) -> np.ndarray:
        return self.table @ self.variable.levels

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        states, variable = choose(self.table.T, rng), self.variable
        if not self.outline:
            return variable.levels[states]
        edges = self.outline.bin_levels(variable.cuts)
        drawn = variable.rounded(
            self.outline.quantiles(rng.uniform(edges[states], edges[states + 1]))
        )
        return np.where(variable.bins_of(drawn) == states, drawn, variable.levels[states])

    def tail(self, values: np.ndarray) -> np.ndarray:
        own = np.take_along_axis(self.table, self.variable.states_of(values)[:, None], axis=1)
        shares = (self.table < own) + 0.5 * (self.table == own)
        return np.maximum((self.table * shares).sum(axis=1), LEAST_TAIL)

    def odds(self, values: np.ndarray, marginal: np.ndarray) -> np.ndarray:
        states = self.variable.states_of(values)
        own = self.table[np.arange(len(states)), states]
        return marginal[states] * (1 - own) / np.maximum(own, LEAST_TAIL)
