"""What repeated evaluations of a point say of its mean, and of the noise."""

from math import nan, sqrt
from typing import NamedTuple

import numpy as np

from problems.spaces.moves import keys
from problems.spaces.types import Row, Rows

#: A mean is marked down by this many standard errors, so that a well-tried point beats a lucky
#: one: about the luck of the luckiest of some hundreds of draws.
CAUTION = 3.0


class Estimate(NamedTuple):
    """Under noise, the row believed best and its mean over `repeats`, with higher better."""

    row: Row
    value: float
    standard_error: float
    repeats: int


class Replicates:
    """A `table` of outcomes by distinct point, in the order of their codes. NaN is not measured.

    first, which: for each point its first row, and for each row its point.
    counts, means, scatters: of shape (points, outcomes). A scatter sums the squared deviations.
    squares, freedom: for each outcome, the sum of its scatters, and their degrees of freedom.

    >>> tried = Replicates(np.array([[0], [1], [0]]), np.array([[1.0], [7.0], [3.0]]))
    >>> tried.means.tolist(), tried.counts.tolist(), tried.squares.tolist()
    ([[2.0], [7.0]], [[2], [1]], [2.0])
    """

    def __init__(self, rows: Rows, table: np.ndarray) -> None:
        _, self.first, self.which = np.unique(keys(rows), return_index=True, return_inverse=True)
        self.counts = self.totals(~np.isnan(table))
        # From the highest value, so that equal values keep their last digit and show no noise.
        highest = table[self.first]
        np.fmax.at(highest, self.which, table)
        with np.errstate(all="ignore"):
            gaps = np.nan_to_num(table - highest[self.which])
            self.means = highest + self.totals(gaps / self.counts[self.which].clip(1))
            self.scatters = self.totals(np.nan_to_num(table - self.means[self.which]) ** 2)
            self.squares = self.scatters.sum(axis=0)
        self.freedom = (self.counts - 1).clip(0).sum(axis=0)

    @property
    def noise(self) -> np.ndarray:
        """For each outcome, the pooled standard deviation; NaN if no point was repeated."""
        return np.sqrt(self.squares / np.where(self.freedom, self.freedom, nan))

    def totals(self, table: np.ndarray) -> np.ndarray:
        """The sum over each point's rows."""
        totals = np.zeros((len(self.first), *table.shape[1:]), np.result_type(table, int))
        np.add.at(totals, self.which, table)
        return totals


def standard_error(squares: float, freedom: int, count: int) -> float:
    """Of a mean of `count` values, from a sum of squared deviations with `freedom` degrees.

    A few repeats often understate the noise. So it is widened by Student's t, and two standard
    errors either way make a 95% interval however few there were. With no freedom it is NaN.

    >>> round(standard_error(1000, 1000, 4), 2), round(standard_error(3, 3, 4), 2)
    (0.5, 0.83)
    """
    from scipy.special import ndtr, stdtrit

    return sqrt(squares / (freedom or nan) / count) * float(stdtrit(freedom, ndtr(2))) / 2
