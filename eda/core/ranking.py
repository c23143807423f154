"""Order points on several objectives: by front, then spread along it (Deb and others 2002)."""

import numpy as np


def standings(table: np.ndarray, violations: np.ndarray) -> np.ndarray:
    """A number for each row of a `table` of objectives; higher is better, in both.

    Less violation wins, then the earlier non-dominated front. Within a front, every distinct
    outcome comes before any second copy of one, and the less crowded before the more.

    >>> table = np.array([[0, 9], [4, 5], [5, 4], [9, 0], [9, 0], [1, 1]])
    >>> np.argsort(-standings(table, np.zeros(6)), kind="stable").tolist()
    [0, 3, 1, 2, 4, 5]
    """
    from moocore import pareto_rank

    if not len(table):
        return np.zeros(0)
    keys = np.zeros((len(table), 4))
    keys[:, 0] = -violations
    if (is_feasible := violations == 0).any():
        distinct, which = np.unique(table[is_feasible], axis=0, return_inverse=True)
        which = which.ravel()
        # By their order alone, so that infinite values take part.
        places = np.column_stack([np.unique(c, return_inverse=True)[1] for c in distinct.T])
        fronts = pareto_rank(-places.astype(float))
        room = _room(distinct, fronts)
        keys[is_feasible, 1:] = np.column_stack(
            [-fronts[which], -_copy_numbers(which), room[which]]
        )
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel().astype(float)


def _room(points: np.ndarray, fronts: np.ndarray) -> np.ndarray:
    """The crowding distance: the gap between a point's neighbours, as shares of its front."""
    room, sizes = np.zeros(len(points)), np.bincount(fronts)
    ends = sizes.cumsum()
    for column in points.T:
        finite = column[np.isfinite(column)]
        order = np.lexsort((column, fronts))
        values = (
            column[order].clip(finite.min(), finite.max()) if len(finite) else np.zeros(len(room))
        )
        first, last = (ends - sizes)[fronts[order]], ends[fronts[order]] - 1
        span, place = values[last] - values[first], np.arange(len(points))
        gaps = (np.roll(values, -1) - np.roll(values, 1)) / np.where(span > 0, span, np.inf)
        room[order] += np.where((place == first) | (place == last), np.inf, gaps)
    return room


def _copy_numbers(which: np.ndarray) -> np.ndarray:
    """For each entry, how many equal ones come before it."""
    order = np.argsort(which, kind="stable")
    numbers = np.empty_like(which)
    numbers[order] = np.arange(len(which)) - np.searchsorted(which[order], which[order])
    return numbers
