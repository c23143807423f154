"""Search some of the variables with the strategies that suit them, while the others stand still.

Other values of the choices get such a search too, since they may only lose because the rest is
tuned to the best point.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategy import Strategy
from eda.core.algorithm import Proposer
from eda.core.population import Population
from eda.core.task import Steps, Task
from problems.spaces.arrays import Categories, Reals


class Subspace(Strategy):
    """Starts from the best point, and again, each time later, if that has moved elsewhere.

    `start` begins a search of `columns`: as the unit cube if they are `continuous`, or else as
    categories.
    """

    max_searches = 1

    def __init__(
        self,
        archive: Archive,
        task: Task,
        columns: np.ndarray,
        start: Callable[[Task], Proposer],
        *,
        continuous: bool,
    ) -> None:
        super().__init__(archive, task)
        self._columns, self._others = columns, np.setdiff1d(task.space.free, columns)
        self._start, self._is_continuous = start, continuous
        n = len(columns)
        self._space = (
            Reals(n, 0, 1) if continuous else Categories(task.space.sizes[columns].astype(int))
        )
        links = task.known_links
        self._links = np.searchsorted(columns, links[np.isin(links, columns).all(axis=1)])
        self._effort = tuning.SEARCH_EFFORT + tuning.EFFORT_PER_COLUMN * n

    def is_ready(self) -> bool:
        return self._is_continuous or not self.archive.is_noisy

    def search(self) -> Steps[None]:
        effort: float = self._effort
        while True:
            first = yield self.archive.best_row[None]
            yield from self._search(first, effort, persist=True)
            effort *= tuning.RESTART_GROWTH

    def _search(self, first: Population, effort: float, *, persist: bool) -> Steps[None]:
        """With `persist`, go on beyond `effort` unless a better point has other fixed values."""
        archive, columns, fixed = self.archive, self._columns, first.rows[0]
        space = self.task.space
        places = space.to_unit(first.rows)
        own = (places if self._is_continuous else first.rows)[:, columns].astype(self._space.dtype)
        task = self.subtask(replace(first, rows=own), self._space)
        search = self._start(replace(task, known_links=self._links))
        best, spent = archive.score(archive.codec.pack(fixed)), 0
        while len(asked := search.propose(search.natural_count() or self.width)):
            rows = np.tile(fixed, (len(asked), 1))
            if self._is_continuous:
                moved = np.tile(places, (len(asked), 1))
                moved[:, columns] = asked
                rows[:, columns] = space.from_unit(moved)[:, columns]
            else:
                rows[:, columns] = asked
            seen = yield rows
            search.observe(replace(seen, rows=asked))
            spent += len(rows)
            leader = seen.rows[seen.best_first()[0]]
            if (score := archive.score(archive.codec.pack(leader))) > best:
                best, merged = score, archive.best_row.copy()
                merged[columns] = leader[columns]
                if archive.is_new(merged):
                    yield merged[None]
            if spent >= effort:
                is_behind = archive.best_score > best
                if not persist or (is_behind and (archive.best_row != fixed)[self._others].any()):
                    return


class OtherChoices(Subspace):
    """Gives other values of the fixed variables a search of their own.

    They may only lose to the best point because the rest has been tuned to suit it.
    """

    def search(self) -> Steps[None]:
        archive, rng, others = self.archive, self.task.rng, self._others
        space = self.task.space
        shares = np.isin(np.arange(space.n), others) * tuning.CONTEXT_CHANGE / len(others)
        visits = Counter[bytes]()
        while True:
            rows = np.tile(archive.best_row, (tuning.CONTEXTS_DRAWN, 1))
            contexts = space.mutate(rows, rng, tuning.CONTEXT_CHANGE, shares)[:, others]
            context = min(contexts, key=lambda row: visits[row.tobytes()])
            visits[context.tobytes()] += 1
            row = archive.best_row.copy()
            if visits[context.tobytes()] % 2 == 0:
                row = space.sample(1, rng)[0]
            row[others] = context
            effort = self._effort * visits[context.tobytes()]
            yield from self._search((yield space.repair(row[None], rng)), effort, persist=False)
