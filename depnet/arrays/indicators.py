"""Counting in plain numpy, for a table that is learned once and should not wait for a compiler."""

import numpy as np

from depnet.arrays.statistics import MISSING, Associations, as_data, associations

_BLOCK_CELLS = 2_000_000
# Up to here, a matrix product takes a small part of the time that compiling the kernel would.
_PRODUCT_STATES, _PRODUCT_STEPS = 1000, 3e9


def starts_of(sizes: np.ndarray) -> np.ndarray:
    """Where each variable's states begin, and the last end, when all are laid end to end."""
    return np.append(0, np.cumsum(sizes)).astype(np.intp)


def one_hot(columns: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(states of all variables, rows) from (variables, rows); a missing cell is all zeros."""
    owners = np.repeat(np.arange(len(sizes)), sizes)
    states = (np.arange(len(owners)) - starts_of(sizes)[owners]).astype(columns.dtype)
    return (columns[owners] == states[:, None]).astype(np.float32)


def alike_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row of state numbers first occurs, and which of those each row is.

    >>> alike_rows(np.array([[1, 0], [0, 1], [1, 0]]))
    (array([1, 0]), array([1, 0, 1]))
    """
    keys, room = np.zeros(len(rows), dtype=np.int64), 1
    for column in rows.T:
        radix = int(column.max(initial=0)) - MISSING + 1
        if room * radix >= 2**63:
            keys, room = np.unique(keys, return_inverse=True)[1], len(rows)
        keys, room = keys * radix + (column - MISSING), room * radix
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row first occurs, in that order, and how often it occurs."""
    first, which = alike_rows(rows)
    order = first.argsort()
    return first[order], np.bincount(which)[order].astype(float)


def pair_counts(columns: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(states, states): the rows that hold each pair of states."""
    width = int(sizes.sum())
    counts, step = np.zeros((width, width)), max(_BLOCK_CELLS // width, 1000)
    for at in range(0, columns.shape[1], step):
        flags = one_hot(columns[:, at : at + step], sizes)
        counts += flags @ flags.T
    return counts


def table_associations(columns: np.ndarray, sizes: np.ndarray) -> Associations:
    """`statistics.associations`, for (variables, rows) that are counted only once."""
    width = int(sizes.sum())
    if width <= _PRODUCT_STATES and width**2 * columns.shape[1] <= _PRODUCT_STEPS:
        return _by_product(columns, sizes)
    return associations(as_data(columns.T, sizes))


def _by_product(columns: np.ndarray, sizes: np.ndarray) -> Associations:
    counts, starts = pair_counts(columns, sizes), starts_of(sizes)[:-1]

    def x_log_x(x: np.ndarray) -> np.ndarray:
        return x * np.log(np.maximum(x, 1))

    margins = np.add.reduceat(counts, starts, axis=1)
    support = np.add.reduceat(margins, starts)
    cells = np.add.reduceat(np.add.reduceat(x_log_x(counts), starts, axis=1), starts)
    sides = np.add.reduceat(x_log_x(margins), starts)
    nats = (cells - sides - sides.T + x_log_x(support)) / np.maximum(support, 1)
    nats = np.triu(np.maximum(np.rint(nats * 2.0**40) * 2.0**-40, 0), 1)
    np.fill_diagonal(support, 0)
    return Associations(nats + nats.T, support.astype(np.int32))
