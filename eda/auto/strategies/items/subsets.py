"""Strategies for a subset: a model of its items and their pairs, and a climb by exchanges."""

from __future__ import annotations

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategies.items.group import GroupStrategy
from eda.auto.strategies.items.kernel_mix import KernelMix
from eda.core.task import Steps, Task
from problems.spaces.items import ItemSpace
from problems.spaces.moves import distinct
from problems.spaces.types import Row, Rows

_NEIGHBOURS, _CLIMBING_STEPS = 150, 4


class PairModel(GroupStrategy):
    """Proposes the subset whose value could be highest, by a Gaussian process.

    Its kernels count the items, the pairs and the triples that two subsets share.
    """

    def __init__(self, archive: Archive, task: Task, span: slice, group: ItemSpace) -> None:
        super().__init__(archive, task, span, group)
        self._mix, self._tuned_at = KernelMix(), 0

    def claim(self) -> float:
        # A step costs a hundred times a climb's, so its share fades as the run grows.
        fading = min(1.0, tuning.SUBSETS_FITTED / (len(self.archive) + 1)) ** 2
        return (
            tuning.ITEMS_CLAIM * self.share() * fading * (self.group.n <= tuning.MOST_PAIRED_ITEMS)
        )

    def lane(self) -> Steps[None]:
        while True:
            with self.task.phase("surrogate"), one_blas_thread():
                rows = self._choose()
            yield rows

    def _choose(self) -> Rows:
        archive, most = self.archive, tuning.SUBSETS_FITTED
        ids = archive.kept
        if len(ids) > most:  # the best, and the latest
            ranked = ids[np.argsort([-archive.scores[i] for i in ids], kind="stable")]
            ids = np.union1d(ranked[: most // 2], ids[-most // 2 :])
        rows, scores = self.evidence(ids)
        if len(rows) < 4:
            return self.task.space.mutate(archive.best_row[None], self.rng)
        is_due = len(archive) > 1.05 * self._tuned_at
        self._tuned_at = len(archive) if is_due else self._tuned_at
        self._rows, self._size = rows, max(rows[:, self.span].sum(axis=1).mean(), 1.0)
        self._mix.fit(self._kernels(rows, rows), scores, steps=3 * is_due)
        leaders = rows[np.argsort(-scores, kind="stable")[:20]]
        fresh = self.placed(archive.best_row, self.group.sample(100, self.rng))
        starts = (
            leaders[0],
            leaders[self.rng.integers(len(leaders))],
            fresh[self._promise(fresh).argmax()],
        )
        found = distinct(np.vstack([self._climb(start) for start in starts]))
        found = found[self.task.space.allowed(found)]
        new = [
            i for i in np.argsort(-self._promise(found), kind="stable") if archive.is_new(found[i])
        ]
        if not new:
            return self.task.space.mutate(archive.best_row[None], self.rng)
        # Late in a run one fit serves several proposals.
        return found[new[: min(1 + len(archive) // most, 8)]]

    def _climb(self, row: Row) -> Rows:
        """The most promising rows met on a way uphill."""
        met, height = [row[None]], -np.inf
        for _ in range(_CLIMBING_STEPS):
            rows = self.placed(row, self.group.neighbours(row[self.span], self.rng, _NEIGHBOURS))
            promise = self._promise(rows)
            order = np.argsort(-promise, kind="stable")
            met.append(rows[order[: 12 + self.width]])
            if not len(rows) or promise[order[0]] <= height:
                break
            row, height = rows[order[0]], promise[order[0]]
        return np.vstack(met)

    def _promise(self, rows: Rows) -> np.ndarray:
        """An upper bound on each row's value."""
        mix = self._mix
        shared = mix.covariance(self._kernels(rows, self._rows))
        sizes = rows[:, self.span].sum(axis=1)
        own = mix.covariance(
            [*self._by_order(sizes), *[np.ones(len(rows))] * bool(self._others.size)]
        )
        doubt = np.maximum(own - ((shared @ mix.inverse) * shared).sum(axis=1), 0)
        return shared @ mix.duals + tuning.OPTIMISM * np.sqrt(doubt)

    def _kernels(self, these: Rows, those: Rows) -> list[np.ndarray]:
        common = these[:, self.span].astype(float) @ those[:, self.span].T.astype(float)
        return [*self._by_order(common), *self.likeness_elsewhere(these, those)]

    def _by_order(self, common: np.ndarray) -> list[np.ndarray]:
        """The shares of a usual subset's items, pairs and triples among so many `common` items."""
        items = common / self._size
        pairs = items * (common - 1) / max(self._size - 1, 1)
        return [items, pairs, pairs * (common - 2) / max(self._size - 2, 1)]


class Exchanges(GroupStrategy):
    """Climbs by exchanging one item, and starts again from a shaken copy of the best."""

    def claim(self) -> float:
        is_modelled = self.group.n <= tuning.MOST_PAIRED_ITEMS
        grown = min(1.0, len(self.archive) / (3 * tuning.SUBSETS_FITTED)) ** 3 if is_modelled else 1
        return tuning.ITEMS_CLAIM * self.share() * grown

    def lane(self) -> Steps[None]:
        archive, here = self.archive, self.archive.best_row
        while True:
            yield here[None]
            best, score = archive.best, self.score(here)
            rows = self.placed(here, self.group.neighbours(here[self.span], self.rng))
            for row in rows[self.task.space.allowed(rows)]:
                if archive.is_new(row):
                    yield row[None]
                if self.score(row) > score + archive.slack or archive.best != best:
                    here = row if archive.best == best else archive.best_row
                    break
            else:
                shaken = self.group.mutate(
                    archive.best_row[None, self.span], self.rng, shares=self.rng.uniform(0.05, 0.4)
                )
                here = self.placed(archive.best_row, shaken)[0]
