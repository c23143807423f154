"""`auto` for a problem that states its terms: no probing, only annealing."""

from dataclasses import replace
from functools import partial

import numpy as np

from depnet.arrays.kernels import in_threads, random_key
from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategies.annealing.annealer import Annealer
from eda.auto.strategy import Strategy
from eda.core.task import Steps, Task
from eda.core.term_networks import of_terms
from problems.terms import Terms


class KnownTerms(Strategy):
    """Anneals of growing length, each merged into the best point so far."""

    max_searches, needs_a_point, has_generations = 1, False, True

    def __init__(self, archive: Archive, task: Task, terms: Terms, sense: str) -> None:
        super().__init__(archive, task)
        self._terms = replace(terms, weights=terms.weights * (1 if sense == "max" else -1))
        self._penalty = 1.0

    def search(self) -> Steps[None]:
        task, annealer = self.task, self._annealer()
        best = self.archive.best_row.copy() if len(self.archive) else annealer.random_row()
        sweeps, work, work_at_last_gain, agreeing = tuning.FIRST_SWEEPS, 0, 0, 0
        while not self.stop_reason:
            rows = yield from self._anneal(annealer, sweeps)
            work += tuning.CHAINS * sweeps * annealer.sweep_work
            for row in rows:
                agreeing += annealer.value(row) >= annealer.value(best) - annealer.resolution
                if annealer.merge(best, row) > annealer.resolution:
                    work_at_last_gain, agreeing = work, 0
            yield from self._offer(best[None])
            if self._penalty < tuning.MOST_PENALTY and self._terms.violations(best[None])[0]:
                self._penalty *= 2
                annealer = self._annealer()
            least = min(tuning.LEAST_WORK * task.space.n, tuning.AMPLE_WORK)
            enough = max(tuning.CONVERGED_AFTER * work_at_last_gain, least)
            if work > enough * (
                1 if agreeing >= tuning.AGREEING_ANNEALS else tuning.DOUBTFUL_FACTOR
            ):
                self.stop_reason = "converged"
            sweeps += sweeps // tuning.SWEEPS_DIVISOR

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
            weights[terms.hard] = (
                -tuning.HARD_MARGIN * self._penalty * np.maximum(most, typical)[terms.hard]
            )
        terms = replace(terms, weights=weights)
        self.task.report.network = partial(of_terms, terms, space, source="stated terms")
        return Annealer(terms, space.sizes, self.task.rng)

    def _anneal(self, annealer: Annealer, sweeps: int) -> Steps[np.ndarray]:
        rows = np.array([annealer.random_row() for _ in range(tuning.CHAINS)])
        schedules = np.array([annealer.schedule(sweeps) for _ in range(tuning.CHAINS)])
        step = max(1, tuning.SLICE_WORK // annealer.sweep_work)
        for at in range(0, schedules.shape[1], step):
            keys = [random_key(self.task.rng) for _ in range(tuning.CHAINS)]
            jobs = list(zip(rows, schedules[:, at : at + step], keys, strict=True))
            with self.task.phase("annealing"):
                in_threads(partial(_sweep_all, annealer, jobs), sweeps * annealer.sweep_work)
            # A chain that is still hot is only shown so that the run has a chance to stop.
            yield from self._offer(rows if at + step >= sweeps else rows[:1])
        return rows

    def _offer(self, rows: np.ndarray) -> Steps[None]:
        is_new = [self.archive.is_new(row) for row in rows]
        if any(is_new):
            yield rows[is_new]


def _sweep_all(annealer: Annealer, jobs: list, part: int, parts: int) -> None:
    for job in jobs[part::parts]:
        annealer.sweep(*job)
