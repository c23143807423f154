"""`auto` for bits and categories: climb, then probe, walk and mix on one shared memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eda.auto import networks
from eda.auto.memory import ExactMemory, NoisyMemory
from eda.auto.points import UNUSABLE, Codec
from eda.auto.scheduler import Lanes
from eda.auto.strategies.discrete.climbing import Ascent
from eda.auto.strategies.discrete.knapsack import ration
from eda.auto.strategies.discrete.pyramid import Pyramid
from eda.auto.strategies.discrete.walking import Walk
from eda.auto.strategies.probing.prober import Prober
from eda.auto.strategy import Commons, Strategy
from eda.core.task import Search, Task

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

_MAX_CHANGES = 100_000


class BlackBoxSearch:
    """One search of an objective that can only be evaluated."""

    def __init__(self, task: Task, *, probing: bool = True, mixing: bool = True) -> None:
        changes = int((task.space.sizes - 1).sum())
        if changes > _MAX_CHANGES:
            raise ValueError(
                f"{task.space} has {changes:,} single changes, and auto takes at most "
                f"{_MAX_CHANGES:,} on a black box; try algorithm='umda' or 'ga'."
            )
        self.task, self._probing, self._mixing = task, probing, mixing
        self.commons = Commons(Codec(task.space), task.rng)
        self.prober: Prober | None = None
        self.pyramid = Pyramid(self.commons)

    def run(self) -> Search:
        task, commons = self.task, self.commons
        task.report.network = self._network
        memory = (NoisyMemory if task.noisy else ExactMemory)(commons, task.report)
        initial = task.initial[task.initial.best_first()]
        points = [commons.codec.pack(row) for row in initial.rows]
        memory.remember(points, initial)
        commons.arrivals.extend(points[1:32])
        if not points:
            drawn = task.space.sample(task.batch, task.first_rng)
            yield from memory.pay(list(dict.fromkeys(map(commons.codec.pack, drawn))))

        lanes, ascent = Lanes(commons, task.batch, memory.pay), Ascent(commons)
        if not task.noisy:  # there it would need every step confirmed
            yield from lanes.run([ascent], until=lambda: ascent.finished)
        commons.arrivals.appendleft(commons.best)
        strategies: list[Strategy] = []
        if self._probing and not task.noisy and commons.best_score > UNUSABLE:
            self.prober = Prober(commons)
            strategies.append(self.prober)
            if commons.codec.is_binary:
                yield from ration(commons, memory.pay)
        strategies += [Walk(commons), self.pyramid] if self._mixing else [Walk(commons)]
        yield from lanes.run(strategies, until=None)
        return "exhausted"

    def _network(self) -> DependencyNetwork | None:
        prober, space = self.prober, self.task.space
        checks = list(prober.checks) if prober else []
        record = {"unseen_points": len(checks), "predicted_exactly": sum(checks)}
        members = [point for level in self.pyramid.levels for point in level.points]
        if prober and (prober.is_exact or prober.is_promising or len(members) < 8):
            terms = prober.model.terms()
            return networks.of_terms(terms, space, source="probing", **record)
        if len(members) < 2:
            return networks.of_nothing(space)
        return networks.of_population(self.commons.codec.rows(members), space, **record)
