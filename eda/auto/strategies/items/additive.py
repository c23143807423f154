"""Measure every weight of an ordering's value, if that value is a plain sum, and anneal the sum.

A tour of n items has about n²/2 weights, and each evaluation is one linear equation in them.
"""

from __future__ import annotations

import numpy as np

from depnet.arrays.kernels import random_key
from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategies.items import ordering_model as views
from eda.auto.strategies.items.group import GroupStrategy
from eda.auto.strategies.items.ordering_walk import OrderingWalk
from eda.core.task import Steps, Task
from eda.surrogate.orderings import View
from problems.spaces.items import Permutation
from problems.spaces.types import Row, Rows


class AdditiveOrdering(GroupStrategy):
    """Waits until the walk's model puts nearly everything down to one view, and tries it once."""

    max_searches = 1

    def __init__(
        self, archive: Archive, task: Task, span: slice, group: Permutation, walk: OrderingWalk
    ) -> None:
        super().__init__(archive, task, span, group)
        self._model, self._view = walk.model, -1
        self._is_done = group.n > tuning.MOST_MEASURED_ITEMS or group.n < task.space.n

    def is_ready(self) -> bool:
        if self._is_done or not self._model:
            return False
        shares, known = self._model.shares, len(self.archive)
        if self._view < 0 and known > 5 * self.group.n:
            view = int(shares[: View.NEARBY_POSITIONS].argmax())
            is_plain_sum = shares[view] > tuning.ADDITIVE_SHARE
            left = self.task.budget - self.archive.paid if self.task.budget else known
            if is_plain_sum and left > 1.3 * self._equations(view) and not self.archive.is_noisy:
                self._view = view
        return self._view >= 0

    def is_urgent(self) -> bool:
        return True

    def search(self) -> Steps[None]:
        yield self.task.space.sample(self._equations(self._view), self.rng)
        with self.task.phase("surrogate"):
            orders, scores = self.evidence(self.archive.kept)
            tables = self._solved(orders.astype(np.int64), scores)
        for _ in range(tuning.ANNEALINGS):
            record = self.archive.best_score
            with self.task.phase("annealing"):
                row = self._annealed(tables)
            yield row[None]
            if self.task.out_of_time() or self.score(row) < record - np.std(scores):
                break
        self._is_done = True

    def _equations(self, view: int) -> int:
        """A few more than the view has weights, for a solution that rounding does not spoil."""
        n = self.group.n
        return round(1.05 * n * (n - 1) / (2 if view in (View.TOUR, View.PATH) else 1)) + n

    def _solved(self, orders: Rows, scores: np.ndarray) -> np.ndarray:
        from scipy.sparse import csr_array
        from scipy.sparse.linalg import lsqr

        n, view = self.group.n, self._view
        # Each cell of the tables names the unknown that it holds. The last is always 0.
        square, unknowns = np.arange(n * n).reshape(n, n), np.full((3, n, n), n * n)
        if view == View.POSITIONS:
            unknowns[views.PLACE] = square
        else:
            is_directed = view in (View.DIRECTED_TOUR, View.DIRECTED_PATH)
            unknowns[views.NEXT] = square if is_directed else np.minimum(square, square.T)
            if view in (View.TOUR, View.DIRECTED_TOUR):
                unknowns[views.CLOSING] = unknowns[views.NEXT]
        # The walk's points are nearly one point, and would only slow the solver down.
        latest = slice(-self._equations(view) * 11 // 10, None)
        orders, scores = orders[latest], scores[latest]
        columns = unknowns.ravel()[views.cells(orders)]
        lines = np.nonzero(columns < n * n)[0]
        equations = csr_array(
            (np.ones(len(lines)), (lines, columns[columns < n * n])), (len(orders), n * n + 1)
        )
        return lsqr(equations, scores - scores.mean(), atol=1e-10, btol=1e-10, iter_lim=3000)[0][
            unknowns
        ]

    def _annealed(self, tables: np.ndarray) -> Row:
        n, spread = self.group.n, tables[tables != 0].std() if tables.any() else 0.0
        heat = spread * self.rng.uniform(0.1, 0.5)
        tries, any_move = tuning.ANNEALING_SWEEPS * n * n, views.Move(0, n - 1)
        found = views.searched(
            self.archive.best_row, tables, any_move, tries, random_key(self.rng), heat
        )
        return found.astype(self.task.space.dtype)
