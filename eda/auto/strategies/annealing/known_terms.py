"""`auto` for a problem that states its terms: no probing, only annealing."""

from dataclasses import replace
from functools import partial

import numpy as np

from depnet.arrays.kernels import in_threads, random_key
from eda.auto import networks
from eda.auto.points import Codec
from eda.auto.strategies.annealing.annealer import Annealer
from eda.core.task import Search, Steps, Task
from problems.terms import Terms

_CHAINS = 2  # fixed, so that the run does not depend on the number of cores
_SLICE_WORK = 3_000_000  # steps between two evaluations, which is when a run can stop
_AGREEING_ANNEALS = 8
_LEAST_WORK = 8_000_000  # per variable, before the search may call itself converged


class StatedSearch:
    """Anneals of growing length, each merged into the best point so far."""

    def __init__(self, task: Task, terms: Terms, sense: str) -> None:
        self.task, self.codec = task, Codec(task.space)
        self._terms = replace(terms, weights=terms.weights * (1 if sense == "max" else -1))
        self._seen = {self.codec.key(self.codec.pack(row)) for row in task.initial.rows}
        self._penalty = 1.0

    def run(self) -> Search:
        task, initial = self.task, self.task.initial
        annealer = self._annealer()
        best = (
            initial.rows[initial.best_first()[0]].copy() if len(initial) else annealer.random_row()
        )
        sweeps, work, work_at_last_gain, agreeing = 32, 0, 0, 0
        while len(self._seen) < self.codec.count:
            rows = yield from self._anneal(annealer, sweeps)
            work += _CHAINS * sweeps * annealer.sweep_work
            for row in rows:
                agreeing += annealer.value(row) >= annealer.value(best) - annealer.resolution
                if annealer.merge(best, row) > annealer.resolution:
                    work_at_last_gain, agreeing = work, 0
            yield from self._offer(best[None])
            if self._penalty < 1e6 and self._terms.violations(best[None])[0]:
                self._penalty *= 2
                annealer = self._annealer()
            enough = max(20 * work_at_last_gain, _LEAST_WORK * min(task.space.n, 1_000))
            if work > enough * (1 if agreeing >= _AGREEING_ANNEALS else 8):
                return "converged"
            sweeps += sweeps // 6
        return "exhausted"

    def _annealer(self) -> Annealer:
        """Breaking a hard term costs a little more than its variables' other terms can gain."""
        terms, space = self._terms, self.task.space
        weights = np.where(terms.hard, 0.0, terms.weights)
        if terms.hard.any():
            at_stake = np.bincount(
                terms.variables, np.repeat(np.abs(weights), np.diff(terms.starts))
            )
            most = np.maximum.reduceat(at_stake[terms.variables], terms.starts[:-1])
            typical = np.median(np.abs(weights[weights != 0])) if weights.any() else 1.0
            weights[terms.hard] = -1.1 * self._penalty * np.maximum(most, typical)[terms.hard]
        terms = replace(terms, weights=weights)
        self.task.report.network = partial(networks.of_terms, terms, space, source="stated terms")
        return Annealer(terms, space.sizes, self.task.rng)

    def _anneal(self, annealer: Annealer, sweeps: int) -> Steps[np.ndarray]:
        rows = np.array([annealer.random_row() for _ in range(_CHAINS)])
        schedules = np.array([annealer.schedule(sweeps) for _ in range(_CHAINS)])
        step = max(1, _SLICE_WORK // annealer.sweep_work)
        for at in range(0, schedules.shape[1], step):
            keys = [random_key(self.task.rng) for _ in range(_CHAINS)]
            jobs = list(zip(rows, schedules[:, at : at + step], keys, strict=True))
            with self.task.phase("annealing"):
                in_threads(partial(_sweep_all, annealer, jobs), sweeps * annealer.sweep_work)
            # A chain that is still hot is only shown so that the run has a chance to stop.
            yield from self._offer(rows if at + step >= sweeps else rows[:1])
        return rows

    def _offer(self, rows: np.ndarray) -> Steps[None]:
        points = {self.codec.key(point): point for point in map(self.codec.pack, rows)}
        unseen = [point for key, point in points.items() if key not in self._seen]
        self._seen.update(points)
        if unseen:
            yield self.codec.rows(unseen)


def _sweep_all(annealer: Annealer, jobs: list, part: int, parts: int) -> None:
    for job in jobs[part::parts]:
        annealer.sweep(*job)
