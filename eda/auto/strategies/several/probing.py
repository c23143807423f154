"""One probe for all objectives, and the front that their models predict.

Probing works on the archive's score, a sum with weights that no objectives cancel under. So it
finds the terms of every objective, and the points that isolated them give each one's coefficients.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from eda.auto import tuning
from eda.auto.front import by_gain, thinned, undominated
from eda.auto.strategies.probing.enumeration import Groups
from eda.auto.strategies.probing.prober import Prober, Probing
from eda.auto.strategies.several.model_search import ModelSearch
from problems.spaces.types import Row, Rows


class FrontProber(Prober):
    """Proposes the models' front, beginning where it adds most to the known one."""

    _search: ModelSearch | None = None
    _searched_at = -1

    def _improvements(self, best: Row) -> Iterator[Row]:
        archive, experiments = self.archive, self._experiments
        if not (self._groups.are_small or self.is_exact):
            yield from super()._improvements(best)
            return
        rows, gains = self._enumerated() if self._groups.are_small else self._searched()
        for i in by_gain(gains, archive.front.values - experiments.anchor_values):
            yield rows[i]

    def _enumerated(self) -> tuple[Rows, np.ndarray]:
        """Every point of a sum's front is made of points of its parts' fronts."""
        anchor = self._experiments.anchor
        parts = [Groups(model, anchor, self.codec.sizes) for model in self.models()]
        rows, gains = anchor[None], np.zeros((1, len(parts)))
        for group in self._groups.partition():
            if self._owner.task.out_of_time():
                break
            tables = np.stack([part.table(group) for part in parts], axis=-1)
            cells = tables.reshape(-1, len(parts))
            states = np.flatnonzero(np.isfinite(cells).all(axis=1))
            states = states[_best(cells[states], tuning.GROUP_FRONT_SIZE)]
            sums = (gains[:, None] + cells[states]).reshape(-1, len(parts))
            chosen = _best(sums, tuning.FRONT_SIZE if self.is_exact else tuning.GROUP_FRONT_SIZE)
            rows, gains = rows[chosen // len(states)], sums[chosen]
            codes = np.unravel_index(states[chosen % len(states)], tables.shape[:-1])
            rows[:, list(group)] = np.column_stack(codes)
        return rows, gains

    def _searched(self) -> tuple[Rows, np.ndarray]:
        task, front = self._owner.task, self.archive.front
        if self._search is None or self._searched_at != len(self.model.measured):
            self._searched_at = len(self.model.measured)
            self._search = ModelSearch(self.models(), self._experiments.anchor, task)
        return self._search.front(self.archive.rows(front.ids), front, self._earned_work())


class FrontProbing(Probing):
    prober_kind = FrontProber


def _best(gains: np.ndarray, most: int) -> np.ndarray:
    """Rounded first, or sums in another order would make many points of one."""
    grain = tuning.LEAST_GAIN * np.maximum(np.abs(gains).max(axis=0), 1e-290)
    chosen = undominated(np.round(gains / grain))
    return chosen[thinned(gains[chosen], most)]
