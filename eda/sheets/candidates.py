"""Find a run among candidates by the cells that it gives: a name says what its descriptors are."""

from __future__ import annotations

from collections import defaultdict
from decimal import Decimal
from numbers import Real

import numpy as np
import pandas as pd

from depnet.io.tables.numbers import quantity
from problems.spaces.named import Candidates
from problems.spaces.types import Mask, Rows

#: A whole number is a rounded one only if it is this close: 10 for 10.04, but not 1 for 0.6.
_WHOLE_ROUNDING = 0.01


def complete(
    space: Candidates,
    table: pd.DataFrame,
    decimal: str | None,
    rows: Rows,
    is_near: Mask,
    faults: dict[str, dict[int, str]],
) -> None:
    """Make each row the one candidate that has all its exact cells, if there is just one.

    `rows`, `is_near` and `faults` are changed in place. A cell that is filled in wrongly stays a
    fault, and one that is the candidate's number, rounded, becomes exact.
    """
    cells = table[list(space.names)].to_numpy()
    is_open = is_near.copy()
    is_wrong = np.zeros(len(rows), bool)
    for j, (name, span) in enumerate(zip(space.names, space.spans, strict=True)):
        is_blank = pd.isna(cells[:, j])
        is_open[:, span] |= is_blank.all()
        for i in faults[name]:
            is_open[i, span] = True
            is_wrong[i] |= not is_blank[i]
    alike: dict[bytes, list[int]] = defaultdict(list)
    for i in np.flatnonzero(is_open.any(axis=1) & ~is_open.all(axis=1) & ~is_wrong).tolist():
        alike[is_open[i].tobytes()].append(i)
    listed = space.every_row(int(space.count)) if alike else None
    if listed is None:
        return
    numbers = [[_number(cell, decimal) for cell in column] for column in cells.T]
    digits = [max(map(_decimals, column)) for column in numbers]
    for places in alike.values():
        given = ~is_open[places[0]]
        keys = pd.MultiIndex.from_arrays(listed[:, given].T)
        single = np.flatnonzero(~keys.duplicated(keep=False))
        found = keys[single].get_indexer(pd.MultiIndex.from_arrays(rows[places][:, given].T))
        for i, k in zip(places, found.tolist(), strict=True):
            if k < 0:
                continue
            rows[i] = listed[single[k]]
            point = space.decode(rows[i : i + 1])[0]
            for j, (name, span) in enumerate(zip(space.names, space.spans, strict=True)):
                faults[name].pop(i, None)
                if is_near[i, span.start]:
                    is_near[i, span] = not _is_rounded(numbers[j][i], point.get(name), digits[j])


def _number(cell: object, decimal: str | None) -> float:
    return read.number if (read := quantity(cell, decimal)) else np.nan


def _decimals(number: float) -> int:
    if not np.isfinite(number):
        return 0
    return max(0, -int(Decimal(repr(float(number))).normalize().as_tuple().exponent))


def _is_rounded(number: float, value: object, column_decimals: int) -> bool:
    """A whole number among decimals is taken to have as many, as 1.0 has beside 0.4."""
    decimals = _decimals(number) or column_decimals
    slack = 0.5001 * 10.0**-decimals if decimals else _WHOLE_ROUNDING * abs(number)
    return isinstance(value, Real) and abs(float(value) - number) <= slack
