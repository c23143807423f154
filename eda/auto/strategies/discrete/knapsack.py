"""A shortcut for bits under a constraint that acts like a budget, as most do.

Local moves are poor at trading one costly choice for several cheap ones. So measure what each bit
costs and what it gains, as if both added up, and try the best purchase. If they do not add up, the
price is two evaluations for each bit.
"""

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategies.discrete.climbing import Climb
from eda.auto.strategy import Strategy
from eda.core.population import Population
from eda.core.task import Steps, Task
from problems.spaces.types import Row

_ROWS_AT_ONCE = 256


class Knapsack(Strategy):
    """Runs once, if the first climb ends against a constraint."""

    max_searches = 1

    def __init__(self, archive: Archive, task: Task, climb: Climb) -> None:
        super().__init__(archive, task)
        self._climb, self._is_done = climb, False

    @staticmethod
    def suits(task: Task) -> bool:
        return task.space.kind == "bits"

    def is_ready(self) -> bool:
        return not self._is_done and self._climb.local_optimum is not None

    def is_urgent(self) -> bool:
        return True

    def search(self) -> Steps[None]:
        violations = self.archive.violations
        if self._climb.local_optimum is not None and (violations[violations < np.inf] > 0).any():
            yield from self._purchase(self.archive.codec.row(self._climb.local_optimum))
        self._is_done = True

    def _purchase(self, anchor: Row) -> Steps[None]:
        centre, _, nearby = yield from _around(anchor)
        blocked = (nearby > 0) & np.isfinite(nearby)
        if centre.violations[0] or not blocked.any():
            return
        # Every change that breaks the constraint, at once: far enough out to show costs in full.
        lavish = anchor ^ blocked
        centre, _, violations = yield from _around(lavish)
        if not (np.isfinite(violations).all() and 0 < centre.violations[0] < np.inf):
            return
        changes = violations - centre.violations[0]
        frugal, costs = lavish ^ (changes < 0), np.abs(changes)
        allowance = costs[changes < 0].sum() - centre.violations[0]
        if allowance < 0 or (yield frugal[None]).violations[0]:
            return
        centre, values, violations = yield from _around(frugal)
        if not np.isfinite(centre.table).all():
            return
        is_usable = (violations == 0) & np.isfinite(values).all(axis=1)
        each_gain = np.where(is_usable[:, None], values - centre.table, 0.0)
        for scalarise in self.archive.front.weighted_sums(self.task.rng):
            gains = np.maximum(each_gain @ scalarise.weights, 0)
            if gains.any() and not self.task.out_of_time():
                purchase = frugal ^ _best_purchase(gains, costs, allowance)
                yield purchase[None]
                self.archive.promising.append(self.archive.codec.pack(purchase))


def _around(row: Row) -> Steps[tuple[Population, np.ndarray, np.ndarray]]:
    """The row's outcome, and the values and violation with each bit flipped."""
    centre, n = (yield row[None]), len(row)
    values, violations = np.empty((n, centre.table.shape[1])), np.empty(n)
    for at in range(0, n, _ROWS_AT_ONCE):
        seen = yield row ^ np.eye(min(_ROWS_AT_ONCE, n - at), n, at, dtype=row.dtype)
        values[at : at + len(seen)], violations[at : at + len(seen)] = seen.table, seen.violations
    return centre, values, violations


def _best_purchase(gains: np.ndarray, costs: np.ndarray, allowance: float) -> np.ndarray:
    from scipy.optimize import LinearConstraint, milp

    unit = costs.max() / 1e3
    solved = milp(
        -gains / gains.max() * 1e3,
        constraints=LinearConstraint(costs / unit, ub=allowance / unit),
        integrality=1,
        bounds=(0, gains > 0),
        options={"node_limit": tuning.MOST_NODES, "mip_rel_gap": 1e-9},
    )
    return np.zeros(len(gains), dtype=bool) if solved.x is None else solved.x > 0.5
