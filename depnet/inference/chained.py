"""Chained equations: Gibbs sampling of many rows at once, through CPDs that take values."""

from collections.abc import Callable, Mapping

import numpy as np

from depnet.arrays.statistics import MISSING
from depnet.inference import from_table
from depnet.network.flat_network import FlatNetwork
from depnet.network.rows import Rows
from depnet.regression.forecasts import Forecast

#: What is wanted of a forecast, as (rows, figures).
Reading = Callable[[Forecast], np.ndarray]
#: For a variable that evidence confines, whether it allows each of some values.
Limits = Mapping[int, Callable[[np.ndarray], np.ndarray]]

_SWEEPS, _COLD_SWEEPS = 2, 12  # from a draw of the table's distribution, and from none


def chances(forecast: Forecast) -> np.ndarray:
    return forecast.chances()


def means(forecast: Forecast) -> np.ndarray:
    return forecast.means()[:, None]


class Chains:
    """A chain for each row of (rows, variables) `values`, in which the `free` cells move."""

    def __init__(
        self,
        flat: FlatNetwork,
        values: np.ndarray,
        free: np.ndarray,
        rng: np.random.Generator,
        limits: Limits | None = None,
    ) -> None:
        self.flat, self.values, self._rng, self._limits = flat, values, rng, limits or {}
        moving = np.flatnonzero(free.any(axis=0) & flat.has_full_conditional).tolist()
        # A number that labels settle comes after them, so that a finished row keeps the rule.
        models = {i: own for i in moving if (own := flat.held[i].regression) and own.outline}
        self._settled = [i for i, own in models.items() if own.lookup]
        order = [i for i in moving if i not in self._settled] + self._settled
        self._gaps = {i: np.flatnonzero(free[:, i]) for i in order}

    @staticmethod
    def started(flat: FlatNetwork, rows: Rows, copies: int, rng: np.random.Generator) -> "Chains":
        """So many chains for each row in turn, past their burn-in."""
        if flat.origin:
            cases = np.arange(len(rows.states)).repeat(copies)
            values = from_table.filled(flat, rows, cases, rng).levelled(flat.variables)
            chains = Chains(flat, values, rows.states[cases] == MISSING, rng)
        else:
            chains = Chains.scattered(flat, rows, copies, rng)
        chains.burn_in(cold=not flat.origin)
        return chains

    @staticmethod
    def scattered(flat: FlatNetwork, rows: Rows, copies: int, rng: np.random.Generator) -> "Chains":
        """So many chains for each row in turn, with any state in each gap."""
        states, values = rows.take(np.arange(len(rows.states)).repeat(copies))
        free = states == MISSING
        start = Rows(np.where(free, rng.integers(flat.sizes, size=free.shape), states), values)
        return Chains(flat, start.levelled(flat.variables), free, rng)

    def burn_in(self, *, cold: bool = False) -> None:
        for i in self._settled:
            self._step(i)
        for _ in range(_COLD_SWEEPS if cold else _SWEEPS):
            self.sweep()

    def sweep(self, readings: Mapping[int, Reading] | None = None) -> dict[int, np.ndarray]:
        """Draw each free cell once. Returns the readings of the forecasts that they were drawn
        from, which vary less than the draws do; they are 0 where a cell is not free."""
        found = {}
        for i, at in self._gaps.items():
            forecast = self._step(i)
            if readings and i in readings:
                read = readings[i](forecast)
                found[i] = np.zeros((len(self.values), read.shape[1]))
                found[i][at] = read
        return found

    def average(self, readings: Mapping[int, Reading], sweeps: int) -> dict[int, np.ndarray]:
        totals = self.sweep(readings)
        for _ in range(sweeps - 1):
            for i, own in self.sweep(readings).items():
                totals[i] += own
        return {i: own / sweeps for i, own in totals.items()}

    def _step(self, i: int) -> Forecast:
        at = self._gaps[i]
        forecast = self.flat.forecast(i, self.values[np.ix_(at, self.flat.parents[i])])
        drawn = forecast.draw(self._rng)
        if i in self._limits:  # staying put on a refusal is a Metropolis step
            drawn = np.where(self._limits[i](drawn), drawn, self.values[at, i])
        self.values[at, i] = drawn
        return forecast
