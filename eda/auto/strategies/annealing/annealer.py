"""Simulated annealing of a sum of terms, which costs no evaluations."""

from collections.abc import Callable, Iterator

import numpy as np

from depnet.arrays.kernels import random_key
from eda.auto import tuning
from eda.auto.strategies.annealing import loops
from problems.terms import Terms


class Annealer:
    """Maximises the sum of the weights of the terms that hold."""

    def __init__(self, terms: Terms, sizes: np.ndarray, rng: np.random.Generator) -> None:
        self.rng, self.n = rng, len(sizes)
        self.model = _indexed(terms, sizes)
        is_quadratic = (sizes == 2).all() and np.diff(terms.starts).max(initial=0) <= 2
        self.couplings = loops.couplings_of(self.model) if is_quadratic else None
        #: Roughly the machine steps that one sweep takes.
        self.sweep_work = 4 * self.n + len(terms.variables) // (8 if is_quadratic else 1)
        if len(blocks := self.model.blocks):  # a move of a term is made, weighed and undone
            changes = min(len(blocks), 1 + self.n // 4) * np.diff(terms.starts)[blocks].mean()
            self.sweep_work += int(4 * changes * len(terms.variables) / self.n)
        row = self.random_row()
        self.sweep(row, np.zeros(8), random_key(rng))
        # What it costs to leave a local optimum sets the scale, whatever the units are.
        costs = np.abs(loops.move_costs(self.model, row))
        costs = np.sort(costs[costs > 1e-9 * costs.max()]) if costs.any() else np.ones(1)
        self.hot = tuning.HOT_SHARE * costs.mean()
        self.cold = costs[len(costs) // tuning.CHEAP_MOVE_RANK] / tuning.COLD_DIVISOR
        #: Differences in value below this are rounding.
        self.resolution = 1e-6 * self.cold

    def random_row(self) -> np.ndarray:
        return self.rng.integers(self.model.sizes, dtype=np.int16)

    def schedule(self, sweeps: int) -> np.ndarray:
        """Temperatures that fall geometrically, and end with a greedy descent."""
        hot = self.hot * 2 ** self.rng.uniform(-0.5, 0.5)
        return np.append(hot * (self.cold / hot) ** np.linspace(0, 1, sweeps), np.zeros(3))

    def sweep(self, row: np.ndarray, temperatures: np.ndarray, key: int) -> None:
        """One sweep of `row`, in place, at each temperature."""
        if self.couplings is None:
            loops.anneal(self.model, row, temperatures, key)
        else:
            loops.anneal_quadratic(self.couplings, row, temperatures, key)

    def value(self, row: np.ndarray) -> float:
        return loops.value(self.model, row)

    def merge(self, best: np.ndarray, row: np.ndarray) -> float:
        """Copy into `best` each independent part in which `row` is better; returns the gain."""
        return loops.merge(self.model, best, row)

    def improvements(
        self, start: np.ndarray, work: float, out_of_time: Callable[[], bool] = lambda: False
    ) -> Iterator[np.ndarray]:
        """Ever better rows than `start`, from anneals of growing length until `work` is done."""
        best, sweeps = start.copy(), tuning.FIRST_SWEEPS
        while work >= 0 and not out_of_time():
            row = self.random_row()
            self.sweep(row, self.schedule(sweeps), random_key(self.rng))
            work -= sweeps * self.sweep_work
            if self.merge(best, row) > self.resolution:
                yield best.copy()
            else:
                sweeps += sweeps // tuning.SWEEPS_DIVISOR


def _indexed(terms: Terms, sizes: np.ndarray) -> loops.IndexedTerms:
    starts, variables, states = (
        np.ascontiguousarray(part, dtype=np.int64)
        for part in (terms.starts, terms.variables, terms.states)
    )
    orders, weights = np.diff(starts), np.array(terms.weights, dtype=float)
    first_literal = np.append(0, np.cumsum(sizes))
    literals = first_literal[variables] + states
    uses = np.repeat(np.arange(len(orders)), orders)[np.argsort(literals, kind="stable")]
    use_starts = np.append(0, np.bincount(literals, minlength=first_literal[-1]).cumsum())
    blocks = np.flatnonzero((orders > 2) & (weights > 0))
    return loops.IndexedTerms(
        sizes, starts, variables, states, weights, first_literal, use_starts, uses, blocks
    )
