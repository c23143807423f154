"""Tests of a pair of columns within the strata that other columns make."""

from collections.abc import Mapping

import numpy as np

from depnet.arrays.statistics import MISSING

_ROWS_A_STRATUM = 8
_MOST_STATES = 12  # the commonest; the others count as one
_MOST_CELLS = 2_000_000
_MOST_REFUSALS = 4  # variables that found no room, after which the strata count as full


def stratified_test(
    columns: np.ndarray,
    sizes: np.ndarray,
    scores: Mapping[int, np.ndarray],
    a: int,
    b: int,
    given: list[int],
) -> tuple[float, int]:
    """The p-value, and how many of the `given` variables the strata had room for.

    It is the best of a few tests, times their number: of an association that the strata share, of
    a trend if an end has `scores`, and of any association in any stratum.
    """
    rows = (columns[a] != MISSING) & (columns[b] != MISSING)
    least, strata, count, used = np.count_nonzero(rows) / 4, rows * 0, 1, 0
    (first, x), (second, y) = (_lumped(columns[i], sizes[i], scores.get(i)) for i in (a, b))
    height, width = len(x), len(y)
    for tried, z in enumerate(given):
        if tried - used > _MOST_REFUSALS:
            break
        fewer = rows & (columns[z] != MISSING)
        keys = (strata * sizes[z] + columns[z] + 1) * fewer
        is_seen = np.bincount(keys) > 0
        left, split = np.count_nonzero(fewer), np.count_nonzero(is_seen[1:])
        if least <= left >= _ROWS_A_STRATUM * split and split * height * width <= _MOST_CELLS:
            numbers = np.append(0, is_seen[1:].cumsum() - 1)
            rows, strata, count, used = fewer, numbers[keys], max(int(split), 1), used + 1
    cells = ((strata * height + first) * width + second)[rows]
    counts = np.bincount(cells, minlength=count * height * width).reshape(count, height, width)
    freedom = ((counts.any(axis=2).sum(axis=1) - 1) * (counts.any(axis=1).sum(axis=1) - 1)).clip(0)
    if not len(counts := counts[(freedom > 0) & counts.any(axis=(1, 2))].astype(float)):
        return 1.0, used
    chances = [_shared(counts, np.eye(height), np.eye(width))]
    if x.shape[1] < height or y.shape[1] < width:
        chances.append(_shared(counts, x, y))
    if len(counts) > 1:
        chances.append(_anywhere(counts))
    return min(1.0, len(chances) * min(chances)), used


def _lumped(
    column: np.ndarray, size: int, scores: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """At most _MOST_STATES states, and for each its score or else its indicators."""
    if size > _MOST_STATES:
        if scores is None:
            counts = np.bincount(column - MISSING, minlength=size + 1)[1:]
            groups = np.argsort(np.argsort(-counts, kind="stable")).clip(0, _MOST_STATES - 1)
        else:
            groups = np.argsort(np.argsort(scores)) * _MOST_STATES // size
            scores = np.bincount(groups, scores) / np.bincount(groups)
        column, size = groups[column], _MOST_STATES
    return column, np.eye(size) if scores is None else scores[:, None]


def _shared(counts: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
    """Cochran, Mantel and Haenszel's test, on the features x and y of the states.

    One coincidence of two rare states would make its statistic huge. So it is scaled down as much
    as Bennett's inequality lowers the cells' own.
    """
    from scipy.special import chdtrc

    totals = counts.sum(axis=(1, 2))
    down, across = counts.sum(axis=2) / totals[:, None], counts.sum(axis=1) / totals[:, None]
    weights = totals**2 / (totals - 1)
    excess = counts.sum(axis=0) - (down.T * totals) @ across

    def covariances(shares: np.ndarray, of: np.ndarray) -> np.ndarray:
        means, squares = shares @ of, (of[:, :, None] * of[:, None]).reshape(len(of), -1)
        return shares @ squares - (means[:, :, None] * means[:, None]).reshape(len(shares), -1)

    p, q = x.shape[1], y.shape[1]
    spread = ((covariances(down, x).T * weights) @ covariances(across, y)).reshape(p, p, q, q)
    values, vectors = np.linalg.eigh(spread.transpose(0, 2, 1, 3).reshape(p * q, p * q))
    if not (is_free := values > 1e-9 * max(values[-1], 1)).any():
        return 1.0
    statistic = (((x.T @ excess @ y).ravel() @ vectors[:, is_free]) ** 2 / values[is_free]).sum()
    variances = ((down * (1 - down)).T * weights) @ (across * (1 - across)) + 1e-12
    u = abs(excess) / variances
    tamed = 2 * variances * ((1 + u) * np.log1p(u) - u)
    return float(
        chdtrc(is_free.sum(), statistic * tamed.sum() / ((variances * u**2).sum() + 1e-12))
    )


def _anywhere(counts: np.ndarray) -> float:
    """The strata's G-tests added up, each with Williams' correction."""
    from scipy.special import chdtrc, xlogy

    totals, down, across = counts.sum(axis=(1, 2)), counts.sum(axis=2), counts.sum(axis=1)
    halves = xlogy(counts, counts).sum(axis=(1, 2)) + xlogy(totals, totals)
    freedom, sparseness = 1, 1
    for margin in (down, across):
        halves -= xlogy(margin, margin).sum(axis=1)
        freedom = freedom * (np.count_nonzero(margin, axis=1) - 1)
        sparseness = sparseness * (totals * ((margin > 0) / margin.clip(1)).sum(axis=1) - 1)
    corrections = 1 + sparseness / (6 * totals * freedom)
    return float(chdtrc(np.sum(freedom), (2 * halves / corrections).sum().clip(0)))
