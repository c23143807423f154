"""The searches for one objective, aimed at one part of the front after another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.front import Aim
from eda.auto.strategy import Strategy
from eda.core.algorithm import Proposer
from eda.core.population import Population
from eda.core.task import Report, Steps, Task


class Aiming(Strategy):
    """First at each objective's end. `start` begins a search for one objective."""

    most_lanes, success_memory = 1, tuning.FRONT_SUCCESS_MEMORY

    def __init__(self, archive: Archive, task: Task, start: Callable[[Task], Proposer]) -> None:
        super().__init__(archive, task)
        self._start = start

    def claim(self) -> float:
        return tuning.AIMING_CLAIM + tuning.FRONT_SUCCESS_CLAIM * self.success

    def lane(self) -> Steps[None]:
        archive, rng = self.archive, self.task.rng
        for attempt in count():
            end = attempt if attempt < archive.objectives else None
            aim = archive.front.aim(rng, is_sum=attempt % 2 == 0, end=end)
            effort = tuning.SEARCH_EFFORT + tuning.EFFORT_PER_COLUMN * self.task.space.n
            yield from self._search(aim, max(effort, tuning.AIM_PATIENCE * self.spent))

    def _search(self, aim: Aim, patience: float) -> Steps[None]:
        """Until that many points in a row have brought no gain worth the name."""
        archive, front = self.archive, self.archive.front
        leader = front.ids[aim(front.values).argmax()] if len(front) else archive.best
        first = _aimed(archive.population([leader]), aim)
        # The whole search deals with noise, and this one is told its means.
        task = replace(self.task, objectives=1, initial=first, noisy=False, budget=None)
        search = self._start(replace(task, report=Report(), pending=None))
        standard, idle = first.values[0] if len(front) else -np.inf, 0
        while idle < patience and len(rows := search.propose(search.natural_count() or self.width)):
            seen = _aimed((yield rows), aim)
            search.observe(replace(seen, rows=rows))
            best = seen.values[seen.violations == 0].max(initial=-np.inf)
            idle += len(rows)
            if best > standard + tuning.AIM_GAIN:
                standard, idle = best, 0


def _aimed(outcomes: Population, aim: Aim) -> Population:
    is_finite = (np.abs(outcomes.table) < tuning.LARGEST_VALUE).all(axis=1)
    values = aim(np.where(is_finite[:, None], outcomes.table, 0.0))
    return Population(outcomes.rows, np.where(is_finite, values, -np.inf), outcomes.violations)
