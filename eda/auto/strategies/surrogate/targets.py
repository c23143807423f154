"""What the processes are fitted to."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from eda.core.population import Population


def warped(values: np.ndarray, rank_share: float = 0.0) -> np.ndarray:
    """Standardised values in the same order, in which a few disasters cannot set the scale.

    Those below the median become their normal scores, on the scale of the better half. Those above
    it move that way by `rank_share`.
    """
    distinct, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) == 1:
        return np.zeros(len(values))
    shares = (np.cumsum(counts) - counts / 2) / len(values)
    middle = min(int(np.searchsorted(shares, 0.5)), len(distinct) - 2)
    gains = np.maximum(distinct / 2 - distinct[middle] / 2, 0)  # halved, so as not to overflow
    gains /= gains[-1]
    scores = ndtri(shares) - ndtri(shares[middle])
    gains, ranks = (
        each / np.sqrt(np.average(each[middle:] ** 2, weights=counts[middle:]))
        for each in (gains, np.maximum(scores, 0))
    )
    targets = (gains + rank_share * (ranks - gains) + np.minimum(scores, 0))[which]
    return (targets - targets.mean()) / targets.std()


def margins(points: Population) -> np.ndarray:
    """1 for a feasible point, and below 0 for the others: the lower, the worse their violation."""
    distinct, ranks = np.unique(points.violations, return_inverse=True)
    depths = ranks / max(len(distinct) - 1, 1)
    return np.where(points.violations == 0, 1.0, -0.5 - depths)
