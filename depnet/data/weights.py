"""A column of weights: counts of like rows, or sampling weights."""

import numpy as np
import pandas as pd

from depnet.data.columns import as_numbers
from depnet.data.labels import Label, plain

_MOST_CELLS = 20_000_000  # counts that add up to more are scaled down


def weighted_rows(frame: pd.DataFrame, name: Label) -> tuple[pd.DataFrame, np.ndarray | None]:
    """The other columns, and the sampling weights with a mean of 1.

    Counts give no weights: each row is repeated instead. A row of weight 0 is dropped.
    """
    weights = as_numbers(frame[name])
    for at in np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))[:1]:
        raise ValueError(
            f"each weight in {name!r} must be a number from 0, but row "
            f"{plain(frame.index[at])!r} has {plain(frame[name].iloc[at])!r}."
        )
    if not weights.any():
        raise ValueError(f"every weight in {name!r} is 0.")
    if frame.shape[1] == 1:
        raise ValueError(f"the table has no column but its weights, {name!r}.")
    frame, weights = frame.loc[weights > 0, frame.columns != name], weights[weights > 0]
    if not _are_counts(frame, weights):
        return frame, weights / weights.mean()
    total = int(min(weights.sum(), max(_MOST_CELLS // frame.shape[1], len(frame))))
    return frame.take(in_proportion(weights, total)), None


def _are_counts(frame: pd.DataFrame, weights: np.ndarray) -> bool:
    """Whole numbers in a frequency table: its values recur, but no row does, and it either lists
    a good share of all combinations or has a row that was seen once.

    In doubt they are sampling weights, which claim less.
    """
    sizes = frame.nunique(dropna=False).to_numpy(dtype=float)
    if (weights % 1).any() or frame.duplicated().any():
        return False
    is_full = np.log(sizes).sum() <= np.log(4 * len(frame))
    return bool(is_full or (weights.min() == 1 and sizes.max() <= len(frame) / 2))


def in_proportion(weights: np.ndarray, count: int, start: float = 0.5) -> np.ndarray:
    """`count` row numbers, each as nearly as can be in proportion to its weight.

    >>> in_proportion(np.array([1.0, 0.0, 3.0]), 4).tolist()
    [0, 2, 2, 2]
    """
    reached = weights.cumsum()
    marks = (np.arange(count) + start) / max(count, 1) * reached[-1]
    return np.searchsorted(reached[:-1], marks, side="right")
