"""A journal's evaluations as a table."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

import numpy as np

from eda.checkpoint.reading import load
from problems.spaces.named import Space

if TYPE_CHECKING:
    import pandas as pd

OUTCOME_COLUMNS = ("value", "violation", "error")


def read_journal(path: str | PathLike[str]) -> pd.DataFrame:
    """Every evaluation in a checkpoint, in the order asked. A run may still be writing to it.

    path: the checkpoint.

    Returns a DataFrame of the variables (x0, x1, ... if they have no names), then `value`,
    `violation` and `error`. A failed point has no value. `attrs` holds the run's settings.

    >>> import eda
    >>> _ = eda.maximize(sum, eda.Bits(2), budget=3, checkpoint="bits.db")
    >>> table = read_journal("bits.db")
    >>> len(table), list(table), table.attrs["sense"]
    (3, ['x0', 'x1', 'value', 'violation', 'error'], 'max')
    """
    import pandas as pd

    stored = load(path)
    space = stored.space
    points = space.decode(stored.rows)
    if isinstance(space, Space):
        frame = pd.DataFrame(points, columns=space.names)
        frame.columns = [_apart(name, space.names) for name in space.names]
    else:
        frame = pd.DataFrame(points, columns=[f"x{i}" for i in range(space.n)])
    failed = np.isnan(stored.values) | ~np.isfinite(stored.violations)
    frame["value"] = np.where(failed, np.nan, stored.values)
    frame["violation"] = np.where(failed, np.nan, stored.violations)
    frame["error"] = pd.array(list(stored.errors), dtype="string")
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="evaluation")
    frame.attrs = stored.settings
    return frame


def _apart(name: str, names: list[str]) -> str:
    """`name`, with underscores added if the table has a column of its own by that name."""
    if name in (*OUTCOME_COLUMNS, "evaluation"):
        while name in names:
            name += "_"
    return name
