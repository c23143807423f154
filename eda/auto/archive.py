"""Every point paid for, and the unit cube in which the lines of search measure distance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from math import inf, prod

import numpy as np

from eda.core.population import Population
from problems.spaces.variables import Variable

#: Reals that differ by less than this share of their range are one point.
_GRAIN = 2.0**-40


class Cube:
    """Each variable as a place from 0 to 1 on its own scale. Rows are floats here."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables, self.n = variables, len(variables)
        self.sizes = np.array([variable.size for variable in variables], dtype=float)
        self.ordered = np.array([variable.ordered for variable in variables])
        #: The columns that have more than one value.
        self.free = np.flatnonzero(self.sizes > 1)
        self.count = prod(variable.size for variable in variables) if self.is_finite else inf
        alike = defaultdict(list)
        for i, variable in enumerate(variables):
            alike[repr(variable.describe())].append(i)
        self._groups = [(variables[group[0]], np.array(group)) for group in alike.values()]

    @property
    def is_finite(self) -> bool:
        return bool(self.sizes.max() < inf)

    def rows(self, places: np.ndarray) -> np.ndarray:
        rows = np.round(places / _GRAIN) * _GRAIN
        for variable, columns in self._groups:
            rows[..., columns] = variable.from_unit(rows[..., columns])
        return rows

    def places(self, rows: np.ndarray) -> np.ndarray:
        places = np.empty(rows.shape)
        for variable, columns in self._groups:
            places[..., columns] = variable.to_unit(rows[..., columns])
        return places


class Archive:
    """A point that was evaluated more than once holds its mean value."""

    def __init__(self, cube: Cube, rng: np.random.Generator) -> None:
        self.cube, self._rng = cube, rng
        self.index: dict[bytes, int] = {}
        self.tries: list[int] = []
        self.paid = 0
        self.best = 0
        self._store = Population(np.empty((64, cube.n)), np.empty(64), np.empty(64))
        self._enumerated = 0

    def __len__(self) -> int:
        return len(self.index)

    @property
    def points(self) -> Population:
        return self._store[: len(self)]

    @property
    def best_row(self) -> np.ndarray:
        return self._store.rows[self.best]

    def standing(self, i: int) -> tuple[float, float]:
        """Higher is better."""
        return -self._store.violations[i], self._store.values[i]

    def find(self, row: np.ndarray) -> int | None:
        return self.index.get(row.tobytes())

    def add(self, seen: Population) -> None:
        for row, value, violation in zip(
            seen.rows.astype(float), seen.values.tolist(), seen.violations.tolist(), strict=True
        ):
            i = self.index.setdefault(row.tobytes(), len(self))
            if i == len(self._store):
                self._store = Population.join(self._store, self._store)
            store = self._store
            self.paid += 1
            if i == len(self.tries):
                self.tries.append(1)
                store.rows[i], store.values[i], store.violations[i] = row, value, violation
            else:
                self._repeat(i, value)
            if self.standing(i) > self.standing(self.best):
                self.best = i

    def unseen(self, taken: Collection[bytes]) -> np.ndarray | None:
        """A row that is neither known nor `taken`; None if there is none."""
        if len(self) + len(taken) >= self.cube.count:
            return None
        row = self._random_row()
        while row.tobytes() in self.index or row.tobytes() in taken:
            row = self._next_in_order() if self.cube.is_finite else self._random_row()
        return row

    def _random_row(self) -> np.ndarray:
        return self.cube.rows(self._rng.random(self.cube.n))

    def _next_in_order(self) -> np.ndarray:
        number, row = self._enumerated, np.empty(self.cube.n)
        for i, size in enumerate(self.cube.sizes):
            number, row[i] = divmod(number, int(size))
        self._enumerated += 1
        return row

    def _repeat(self, i: int, value: float) -> None:
        points = self.points
        self.tries[i] += 1
        if abs(value) < inf and abs(points.values[i]) < inf:
            points.values[i] += (value - points.values[i]) / self.tries[i]
        if i == self.best:
            rivals = np.flatnonzero(points.violations == points.violations[i])
            self.best = int(rivals[points.values[rivals].argmax()])
