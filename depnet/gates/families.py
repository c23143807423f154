"""One variable and its parents as a regression problem, for the gates that fit them jointly."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from depnet.arrays.indicators import distinct_rows
from depnet.arrays.kernels import in_threads
from depnet.arrays.statistics import MISSING, Data
from depnet.gaussian import one_blas_thread

T = TypeVar("T")

# A regression reads a random subset of the rows if its matrices would have more cells than this.
FIT_CELLS = 16_000_000
SEARCH_CELLS = 3_000_000


class SearchLimits(NamedTuple):
    """What a search for parents must respect."""

    max_parents: int
    significance: float

    def level(self, kept: int, offered: int) -> float:
        """The p-value that the weakest of `kept` parents, out of `offered`, must reach.

        It holds false discoveries near a share `significance` (Benjamini and Gavrilov 2009):
        strict in a sparse network, mild in a dense one.
        """
        return kept * self.significance / (offered + 1 - kept * (1 - self.significance))


# Given a variable and its candidate parents, returns the chosen ones.
Search = Callable[[Data, int, np.ndarray, SearchLimits], np.ndarray]


class Family(NamedTuple):
    """The distinct rows in which the child is known."""

    child: np.ndarray  # (rows,)
    parents: np.ndarray  # (parents, rows); MISSING for an empty cell
    weights: np.ndarray  # (rows,) how often each occurs
    owners: np.ndarray  # (indicators,) the parent, by position, that each indicator tests
    tested: np.ndarray  # (indicators,) and the state; a binary parent needs only state 1

    def indicators(self) -> np.ndarray:
        """(rows, indicators) of 0 and 1, with NaN where the parent is missing."""
        cells = self.parents[self.owners]
        flags = (cells == self.tested[:, None]).astype(np.float32)
        flags[cells == MISSING] = np.nan
        return flags.T


def family(data: Data, child: int, parents: np.ndarray, max_cells: int) -> Family:
    states = [np.arange(size == 2, size) for size in data.sizes[parents]]
    owners = np.repeat(np.arange(len(parents)), [len(s) for s in states])
    tested = np.concatenate([np.empty(0, dtype=np.int16), *states]).astype(np.int16)
    members, rows = np.append(parents, child), np.flatnonzero(data.columns[child] != MISSING)
    most = max_cells // (len(owners) + data.sizes[child])
    if len(rows) > most and np.log(data.sizes[members]).sum() > np.log(most):
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    cells = np.array([data.columns[member].take(rows) for member in members])
    first, weights = distinct_rows(cells.T)
    cells = cells.take(first, axis=1)
    return Family(cells[-1], cells[:-1], weights, owners, tested)


def for_each_variable(work: Callable[[int], T], data: Data, count: int | None = None) -> list[T]:
    """`work(i)` for every variable, or the first `count`, in threads. Each has one BLAS thread, so
    results repeat."""
    n, results = count or len(data.sizes), {}

    def share(part: int, parts: int) -> None:
        for i in range(part, n, parts):
            results[i] = work(i)

    with one_blas_thread():
        in_threads(share, steps=n * data.columns.size / 10)
    return [results[i] for i in range(n)]
