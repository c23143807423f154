"""Rubin's rules, which make one estimate of those from several imputations."""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

Figure: TypeAlias = float | np.ndarray | pd.Series


class Pooled(NamedTuple):
    """What `pool` returns: a number each, or one for each quantity that was estimated.

    estimate:            the mean of the estimates.
    variance:            its variance, from within the imputations and between them.
    standard_error:      the root of that.
    low, high:           a 95% interval, by Student's t.
    degrees_of_freedom:  of that t.
    missing_information: the share of the variance that is due to the gaps.

    >>> pool([1.0, 3.0], [1.0, 1.0]).missing_information
    0.75
    """

    estimate: Figure
    variance: Figure
    standard_error: Figure
    low: Figure
    high: Figure
    degrees_of_freedom: Figure
    missing_information: Figure


def pool(
    estimates: ArrayLike, variances: ArrayLike, *, degrees_of_freedom: float | None = None
) -> Pooled:
    """Combine an analysis of each imputed table by Rubin's rules (Rubin 1987, section 3.1).

    estimates:          one for each imputation: a number, or an array or Series of several.
    variances:          their squared standard errors, likewise.
    degrees_of_freedom: those of the analysis if no cell were missing, which matter for a small
                        table (Barnard and Rubin 1999).

    Returns a `Pooled`, with the `estimate`, its `standard_error`, and `low` and `high`.

    >>> found = pool([1.0, 1.2, 1.4], [0.04, 0.04, 0.04])
    >>> round(found.estimate, 2), round(found.standard_error, 2)
    (1.2, 0.31)
    """
    names = None
    if _is_named(estimates):
        estimates = frame = pd.DataFrame(estimates)
        names = frame.columns
        if _is_named(variances):
            variances = pd.DataFrame(variances).reindex(columns=names)
    found, within = np.asarray(estimates, dtype=float), np.asarray(variances, dtype=float)
    if found.shape != within.shape:
        raise ValueError(
            f"the estimates have shape {found.shape} and the variances {within.shape}; give a "
            "variance for each estimate."
        )
    if not found.ndim or (count := len(found)) < 2:
        raise ValueError("pooling needs the estimates of at least two imputations.")
    if not (np.isfinite([found, within]).all() and (within >= 0).all()):
        raise ValueError("each estimate must be a finite number, with a variance from 0.")
    if degrees_of_freedom is not None and not degrees_of_freedom > 0:
        raise ValueError(f"degrees_of_freedom must be above 0, not {degrees_of_freedom!r}.")
    between = (1 + 1 / count) * found.var(axis=0, ddof=1)
    estimate, total = found.mean(axis=0), within.mean(axis=0) + between
    share = between / np.where(total > 0, total, 1)
    with np.errstate(divide="ignore"):
        freedom = (count - 1) / share**2
        if degrees_of_freedom is not None and np.isfinite(whole := degrees_of_freedom):
            freedom = 1 / (1 / freedom + (whole + 3) / ((whole + 1) * whole * (1 - share)))
    half = stdtrit(np.clip(freedom, 0.1, 1e9), 0.975) * np.sqrt(total)
    figures = estimate, total, np.sqrt(total), estimate - half, estimate + half, freedom, share
    if names is not None:
        return Pooled(*(pd.Series(own, names) for own in figures))
    return Pooled(*(own if found.ndim > 1 else float(own) for own in figures))


def _is_named(figures: object) -> bool:
    is_list = isinstance(figures, list | tuple) and len(figures) > 0
    return isinstance(figures, pd.DataFrame) or (is_list and isinstance(figures[0], pd.Series))  # type: ignore[index]
