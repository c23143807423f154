"""Which of a search's points a model is fitted to."""

from __future__ import annotations

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.core.population import Population
from eda.core.task import Task
from eda.surrogate import DESIGN_POINTS
from eda.surrogate.model import MOST_POINTS, SurrogateModel, best_and_spread
from eda.surrogate.proposing import Proposer
from problems.spaces.types import Mask, Row


class GlobalView:
    """A model of the whole space."""

    _is_local = False

    def __init__(self, archive: Archive, task: Task) -> None:
        self._archive, self._task = archive, task
        # Near the best point, this run has results of its own.
        earlier = () if self._is_local else task.earlier
        self.model = SurrogateModel(task.space, task.objectives, earlier, task.aims)
        self._proposer = Proposer(self.model, task.rng, is_local=self._is_local)
        self._updated_at, self._refit_at = (-1, False), 0.0

    def is_ready(self) -> bool:
        return True

    def next_row(self) -> Row | None:
        archive = self._archive
        if self._updated_at != (now := (archive.paid, archive.is_noisy)):
            self._updated_at, ids = now, self._ids()
            if refit := len(archive) >= self._refit_at:
                self._refit_at = len(archive) + tuning.REFRESH_SHARE * len(ids)
            points, repeats = archive.population(ids), archive.repeats[ids]
            if archive.objectives > 1:
                points.violations[_are_penalties(points)] = np.inf
            self.model.update(points, repeats, noisy=archive.is_noisy, refit=refit)
        return self._proposer.next_row(archive.pending_rows(), archive.is_new)

    def _ids(self) -> np.ndarray:
        ids = self._archive.kept
        if len(ids) <= MOST_POINTS:
            return ids
        outcomes = self._archive.outcomes(ids, ids)  # with no rows unpacked
        return ids[best_and_spread(outcomes, MOST_POINTS)]


class LocalView(GlobalView):
    """A model of the best point's neighbourhood: a trust region, which narrows as points gather.

    The global model has one scale for the whole space, too coarse to place a real precisely.
    """

    _is_local = True

    def is_ready(self) -> bool:
        return len(self._archive) >= DESIGN_POINTS + 4 * self._task.space.n

    def _ids(self) -> np.ndarray:
        archive, space, encoder = self._archive, self._task.space, self.model.encoder
        ids, fine = super()._ids(), encoder.fine
        rows = np.vstack([archive.best_row, archive.rows(ids)])
        coordinates, places = encoder(rows).coordinates, space.to_unit(rows)[:, fine]
        relevances = self.model.objectives[0].relevances[encoder.coordinate_owners]
        distances = (coordinates[1:] - coordinates[0]) ** 2 @ relevances
        count = min(15 + int(5 * encoder.usually_active), 100, 2 * len(ids) // 3)
        nearest = np.argsort(distances, kind="stable")[:count]
        reach = 2 * np.sqrt(np.mean((places[1:][nearest] - places[0]) ** 2, axis=0))
        reach = np.clip(reach, np.maximum(1 / space.sizes[fine], reach.max() / 100 + 1e-9), 0.5)
        encoder.low[fine], encoder.width[fine] = places[0] - reach, 2 * reach
        return ids[nearest]


def _are_penalties(points: Population) -> Mask:
    """Points that tie as the worst in every objective: a program's answer to invalid settings.

    Taken as values, they would make a cliff in each model, which would hide the slopes beside it.
    """
    worst = points.table[~points.failed].min(axis=0, initial=np.inf)
    is_worst = (points.table == worst).all(axis=1)
    return is_worst & (1 < is_worst.sum() < np.count_nonzero(~points.failed))


def views(archive: Archive, task: Task) -> list[GlobalView]:
    """Those that take turns."""
    whole = GlobalView(archive, task)
    needs_precision = len(whole.model.encoder.fine) and task.objectives == 1
    return [whole, LocalView(archive, task)] if needs_precision else [whole]
