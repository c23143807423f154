"""The searches for one objective, on one scalarisation of the objectives after another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.front import Scalarisation
from eda.auto.strategy import Strategy
from eda.core.algorithm import Proposer
from eda.core.population import Population
from eda.core.task import Steps, Task


class Scalarising(Strategy):
    """First at each objective's end. `start` begins a search for one objective."""

    max_searches = 1

    def __init__(self, archive: Archive, task: Task, start: Callable[[Task], Proposer]) -> None:
        super().__init__(archive, task)
        self._start = start

    def search(self) -> Steps[None]:
        archive, rng = self.archive, self.task.rng
        for attempt in count():
            end = attempt if attempt < archive.objectives else None
            scalarise = archive.front.scalarisation(rng, is_sum=attempt % 2 == 0, end=end)
            effort = tuning.SEARCH_EFFORT + tuning.EFFORT_PER_COLUMN * self.task.space.n
            yield from self._search(scalarise, max(effort, tuning.SCALARISED_PATIENCE * self.spent))

    def _search(self, scalarise: Scalarisation, patience: float) -> Steps[None]:
        """Until that many points in a row have brought no gain worth the name."""
        archive, front = self.archive, self.archive.front
        leader = front.ids[scalarise(front.values).argmax()] if len(front) else archive.best
        first = _scalarised(archive.population([leader]), scalarise)
        search = self._start(replace(self.subtask(first, self.task.space), budget=None))
        standard, idle = first.values[0] if len(front) else -np.inf, 0
        while idle < patience and len(rows := search.propose(search.natural_count() or self.width)):
            seen = _scalarised((yield rows), scalarise)
            search.observe(replace(seen, rows=rows))
            best = seen.values[seen.violations == 0].max(initial=-np.inf)
            idle += len(rows)
            if best > standard + tuning.SCALARISED_GAIN:
                standard, idle = best, 0


def _scalarised(outcomes: Population, scalarise: Scalarisation) -> Population:
    is_finite = (np.abs(outcomes.table) < tuning.LARGEST_VALUE).all(axis=1)
    values = scalarise(np.where(is_finite[:, None], outcomes.table, 0.0))
    return Population(outcomes.rows, np.where(is_finite, values, -np.inf), outcomes.violations)
