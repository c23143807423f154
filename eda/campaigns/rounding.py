"""Settings with few enough digits to be typed."""

from __future__ import annotations

from collections.abc import Collection
from math import floor, inf, log10

import numpy as np

from problems.spaces.base import SearchSpace
from problems.spaces.named import Space
from problems.spaces.types import Rows
from problems.spaces.variables import Real

#: A real keeps this many digits after the first of its range's width.
_DIGITS = 4


def as_written(space: SearchSpace, rows: Rows, kept: Collection[int] = ()) -> Rows:
    """As the table will give them back, with reals cut to a few digits where the rules allow.

    The columns that are `kept` stay as they are.
    """
    if not isinstance(space, Space) or not len(rows):
        return rows.astype(space.dtype)
    points, named = space.decode(rows), zip(space.names, space.variables, strict=True)
    reals = {name: v for name, v in named if isinstance(v, Real) and v.size == inf}
    rounded = [x | {k: _rounded(x[k], v) for k, v in reals.items() if k in x} for x in points]
    short, whole = space.encode(rounded), space.encode(points)
    short[:, list(kept)] = whole[:, list(kept)] = rows[:, list(kept)]
    return np.where(space.allowed(short)[:, None], short, whole) + 0


def _rounded(number: float, variable: Real) -> float:
    low, high = variable.low, variable.high
    scale = min(number, high - low) if variable.log else high - low
    short = round(number, _DIGITS - floor(log10(scale)))
    return short if low < number < high and low <= short <= high else number
