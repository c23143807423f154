"""Which points a model is fitted to. They are bounded, so a step is quick however long the run."""

from __future__ import annotations

import numpy as np

from eda.auto.archive import Archive
from eda.auto.strategies.surrogate import tuning
from eda.auto.strategies.surrogate.ascent import Ascent
from eda.auto.strategies.surrogate.model import Model
from eda.core.population import Population
from eda.core.task import Task
from problems.spaces.types import Row


class WideView:
    """A model of the whole space."""

    _is_wide = True

    def __init__(self, archive: Archive, task: Task) -> None:
        self._archive, self._space = archive, task.space
        self._model = Model(task.space, task.objectives, task.rng)
        self._ascent = Ascent(self._model, task.rng, archive.is_new)
        self._refit_at = 0.0

    def next_row(self) -> Row | None:
        archive = self._archive
        ids = self._ids()
        if refit := len(archive) >= self._refit_at:
            self._refit_at = len(archive) + (tuning.REFIT_GROWTH - 1) * len(ids)
        pending = archive.pending_rows()[-tuning.MOST_PENDING :]
        self._model.learn(
            archive.population(ids),
            archive.repeats[ids],
            pending,
            noisy=archive.is_noisy,
            refit=refit,
        )
        return self._ascent.best(anywhere=self._is_wide)

    def _ids(self) -> np.ndarray:
        """All, or else the best, the latest, and an even spread of the rest."""
        ids = self._archive.kept
        if len(ids) <= tuning.MOST_POINTS:
            return ids
        ranked = self._best_first(ids)
        chosen = np.union1d(ranked[: tuning.MOST_POINTS // 2], ids[-tuning.MOST_POINTS // 4 :])
        rest = np.setdiff1d(ids, chosen)
        spread = np.linspace(0, len(rest) - 1, tuning.MOST_POINTS - len(chosen)).astype(int)
        return np.union1d(chosen, rest[spread])

    def _best_first(self, ids: np.ndarray) -> np.ndarray:
        values, violations = self._archive.values[ids], self._archive.violations[ids]
        if values.shape[1] == 1:
            return ids[Population(ids, values[:, 0], violations).best_first()]
        from moocore import pareto_rank

        return ids[np.lexsort((-ids, pareto_rank(-np.nan_to_num(values)), violations))]


class CloseView(WideView):
    """A model of the best point's neighbourhood, which narrows as points gather there.

    The wide model has one scale for the whole space, too coarse to place a real precisely.
    """

    _is_wide = False

    def _ids(self) -> np.ndarray:
        archive, space, encoder = self._archive, self._space, self._model.encoder
        ids, most = archive.kept, tuning.MOST_CONSIDERED
        if len(ids) > 2 * most:
            ids = np.union1d(self._best_first(ids)[:most], ids[-most:])
        rows = np.vstack([archive.best_row, archive.rows(ids)])
        units = space.to_unit(rows)
        places = encoder(units, space.active(rows)).places
        middle, units = units[0, encoder.fine], units[1:]
        distances = (places[1:] - places[0]) ** 2 @ self._model.processes[0].place_weights
        count = tuning.CLOSE_POINTS + int(tuning.CLOSE_POINTS_PER_COLUMN * encoder.active_columns)
        count = min(count, tuning.MOST_POINTS // 2, 2 * len(ids) // 3)
        nearest = np.argsort(distances, kind="stable")[:count]
        reach = 2 * np.sqrt(np.mean((units[nearest][:, encoder.fine] - middle) ** 2, axis=0))
        reach = np.clip(
            reach, np.maximum(1 / space.sizes[encoder.fine], reach.max() / 100 + 1e-9), 0.5
        )
        encoder.low, encoder.width = middle - reach, 2 * reach
        return ids[nearest]
