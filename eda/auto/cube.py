"""The unit cube in which strategies measure distance."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import inf, prod

import numpy as np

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
