"""The standard error that a run reports with its best value."""

from math import sqrt


def standard_error(squares: float, freedom: int, count: int) -> float:
    """Of a mean of `count` values, from a sum of squared deviations with `freedom` degrees.

    A few repeats often understate the noise. So it is widened by Student's t, and two standard
    errors either way make a 95% interval however few there were.

    >>> round(standard_error(1000, 1000, 4), 2), round(standard_error(3, 3, 4), 2)
    (0.5, 0.83)
    """
    from scipy.special import ndtr, stdtrit

    return sqrt(squares / freedom / count) * float(stdtrit(freedom, ndtr(2))) / 2
