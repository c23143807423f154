"""Every point paid for, and the unit cube in which the lines of search measure distance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product
from math import inf, prod

import numpy as np

from eda.population import Population
from problems.variables import Variable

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
        self.repeats: list[int] = []
        self.best = 0
        self._store = Population(np.empty((64, cube.n)), np.empty(64), np.empty(64))
        self._in_order = (
            product(*(range(int(s)) for s in cube.sizes)) if cube.count < 2**22 else None
        )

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
            if i == len(self.repeats):
                self.repeats.append(1)
                store.rows[i], store.values[i], store.violations[i] = row, value, violation
            elif violation < inf and abs(store.values[i]) < inf:
                self.repeats[i] += 1
                store.values[i] += (value - store.values[i]) / self.repeats[i]
                if i == self.best:
                    self.best = int(self.points.best_first()[0])
            if self.standing(i) > self.standing(self.best):
                self.best = i

    def unseen(self, taken: Collection[bytes]) -> np.ndarray | None:
        """A row that is neither known nor `taken`; None if there is none."""
        if len(self) + len(taken) >= self.cube.count:
            return None
        row = self.cube.rows(self._rng.random(self.cube.n))
        while row.tobytes() in self.index or row.tobytes() in taken:
            if self._in_order is None:
                row = self.cube.rows(self._rng.random(self.cube.n))
            else:
                row = np.array(next(self._in_order), dtype=float)
        return row
