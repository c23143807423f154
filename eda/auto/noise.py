"""Under noise, the leading points are evaluated again until their means can be trusted."""

from __future__ import annotations

import numpy as np

from eda.auto.archive import Archive

_CONTENDERS = 20


class Contest:
    def __init__(self, archive: Archive, width: int) -> None:
        self._archive, self._width = archive, width
        self._leaders = np.empty(0, dtype=int)
        self._known = self._sorted_at = 0

    def repeats(self) -> list[np.ndarray]:
        """A third of the budget goes to the leaders that have had the fewest tries."""
        archive = self._archive
        count = (archive.paid + self._width) // 3 - (archive.paid - len(archive))
        count = min(count, self._width) if len(archive) < archive.cube.count else self._width
        if count <= 0 or not len(self._leaders):
            return []
        leaders = self._leaders[: 2 + self._width]
        leaders = leaders[np.argsort([archive.tries[i] for i in leaders], kind="stable")]
        return list(archive.points.rows[np.resize(leaders, count)])

    def update(self) -> int | None:
        """The best feasible point among those tried at least half as often as any leader."""
        archive, points = self._archive, self._archive.points
        # Sorting everything each time would cost more than all the rest of a long run.
        if archive.paid > 1.02 * self._sorted_at:
            self._sorted_at, entrants = archive.paid, np.arange(len(archive))
        else:
            entrants = np.append(self._leaders, np.arange(self._known, len(archive)))
        self._known = len(archive)
        self._leaders = entrants[points[entrants].best_first()[: _CONTENDERS + self._width]]
        tries = np.array([archive.tries[i] for i in self._leaders])
        trusted = (2 * tries >= tries.max()) & (points.violations[self._leaders] == 0)
        return int(self._leaders[trusted][0]) if trusted.any() else None
