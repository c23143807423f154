"""Search some of the variables with the `auto` that suits them, while the others stand still."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import count

import numpy as np

from eda.auto.archive import Archive, Cube
from eda.auto.strategies.mutation import mutants
from eda.core import registry
from eda.core.population import Population
from eda.core.task import Report, Steps, Task
from problems.spaces.arrays import Categories, Reals


class Subspace:
    """`columns` as the unit cube if they are `continuous`, or else as categories."""

    def __init__(
        self, archive: Archive, task: Task, columns: np.ndarray, *, continuous: bool
    ) -> None:
        self._archive, self._task, self._columns = archive, task, columns
        self._others = np.setdiff1d(archive.cube.free, columns)
        self._cube = Cube([archive.cube.variables[i] for i in columns])
        self._is_continuous = continuous
        n = len(columns)
        self._space = Reals(n, 0, 1) if continuous else Categories(self._cube.sizes.astype(int))
        self._effort = 20 + 15 * n

    def improve_best(self) -> Steps[None]:
        """Start from the best point, and again, each time later, if it has moved elsewhere."""
        for attempt in count():
            yield from self._search(
                self._archive.best, self._effort * 1.5 ** min(attempt, 30), persist=True
            )

    def try_other_choices(self) -> Steps[None]:
        """Give other values of the fixed variables a search of their own.

        They may only lose to the best point because the rest has been tuned to suit it.
        """
        archive, rng, others = self._archive, self._task.rng, self._others
        cube = Cube([archive.cube.variables[i] for i in others])
        visits = Counter[bytes]()
        while True:
            contexts = np.tile(archive.best_row[others], (8, 1))
            contexts = mutants(cube, contexts, np.array(0.3), np.array(0.3 / cube.n), rng)
            context = min(contexts, key=lambda row: visits[row.tobytes()])
            visits[context.tobytes()] += 1
            row = archive.best_row.copy()
            if visits[context.tobytes()] % 2 == 0:
                row = archive.cube.rows(rng.random(len(row)))
            row[others] = context
            yield row[None]
            effort = self._effort * visits[context.tobytes()]
            yield from self._search(archive.index[row.tobytes()], effort, persist=False)

    def _search(self, start: int, effort: float, *, persist: bool) -> Steps[None]:
        """With `persist`, go on beyond `effort` unless a better point has other fixed values."""
        archive, columns, others = self._archive, self._columns, self._others
        first, best = archive.points[[start]], start
        fixed, own = first.rows[0], first.rows[:, columns]
        initial = replace(
            first, rows=self._cube.places(own) if self._is_continuous else own.astype(np.int16)
        )
        task = replace(
            self._task, space=self._space, initial=initial, problem=None, report=Report()
        )
        search = registry.algorithm("auto").search(task)
        told, spent = None, 0
        while True:
            try:
                asked = search.send(told)  # type: ignore[arg-type]
            except StopIteration:
                yield archive.best_row[None]
                return
            rows = np.tile(fixed, (len(asked), 1))
            rows[:, columns] = self._cube.rows(asked) if self._is_continuous else asked
            seen = yield rows
            told = Population(asked, seen.values, seen.violations)
            spent += len(rows)
            leader = archive.index[rows[seen.best_first()[0]].tobytes()]
            if archive.standing(leader) > archive.standing(best):
                best = leader
                yield self._onto_best(archive.points.rows[best])
            if spent >= effort:
                is_behind = archive.standing(archive.best) > archive.standing(best)
                if not persist or (is_behind and (archive.best_row != fixed)[others].any()):
                    return

    def _onto_best(self, row: np.ndarray) -> np.ndarray:
        merged = self._archive.best_row.copy()
        merged[self._columns] = row[self._columns]
        return merged[None]
