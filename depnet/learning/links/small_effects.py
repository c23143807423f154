"""Give a logistic CPD all other variables as parents, where many matter a little.

Tests drop effects that are each too small to show, though together they predict well. So the chosen
parents are weighed against a model with every parent, in which the plain effects keep the usual
prior and the rest share a narrow one. Its width is the one with the highest marginal likelihood, by
the Laplace approximation at the fit of the chosen parents.
"""

import numpy as np

from depnet.arrays.cpds import Conditionals, Packed
from depnet.arrays.statistics import Data
from depnet.arrays.structure import Structure
from depnet.gates import logistic
from depnet.gates.families import (
    FIT_CELLS,
    SEARCH_CELLS,
    Family,
    SearchLimits,
    family,
    for_each_variable,
)
from depnet.gates.newton import Design, regress
from depnet.gates.screening import Screen

MAX_PARENTS = 500  # counting a parent of three or more states once for each
_PLAIN = 1e-6  # the p-value of an effect that needs no narrow prior
_VARIANCES = 2.0 ** -np.arange(20)
_HINT = 0.1  # a pair's p-value that hints at an effect
# The nats that each added parameter must bring. Below (1 - ln 2) / 2, the chosen parents alone
# already predict better than a plain regression on all, and make a graph that can be read.
_WORTH = 0.12


def widened(data: Data, cpds: Conditionals, screen: Screen, rules: SearchLimits) -> Conditionals:
    """`data` has each variable as a child, and may have it again, without gaps, as a parent."""
    n, sizes = len(cpds.sizes), cpds.sizes
    widths, shift = np.where(sizes == 2, 1, sizes), len(data.sizes) - n
    passed = screen.passed() if widths.sum() > MAX_PARENTS else None

    def family_of(i: int) -> tuple[np.ndarray, Packed]:
        # Picking the best of too many, unscreened, would make chance look like an effect.
        chosen, ranked = cpds.structure.parents_of(i), screen.ranked(i, passed)
        pool = np.append(chosen, ranked[~np.isin(ranked, chosen)])
        pool = pool[widths[pool].cumsum() <= MAX_PARENTS]
        if len(chosen) < len(pool) <= rules.max_parents and _has_hints(screen, i, chosen):
            added = (sizes[i] - 1) * (sizes[pool[len(chosen) :]] - 1).sum()
            margin = max(-np.log(rules.level(len(chosen) + 1, n - 1)), _WORTH * added)
            if wide := _wide_fit(data, i, pool + shift, len(chosen), cpds.of(i), margin):
                return pool, wide
        return chosen, cpds.of(i)

    parents, packed = zip(*for_each_variable(family_of, data, n), strict=True)
    return Conditionals.joined(sizes, Structure.from_lists(parents), packed)


def _has_hints(screen: Screen, i: int, chosen: np.ndarray) -> bool:
    """Whether more of the other variables go with this one than chance would give."""
    rest = np.setdiff1d(screen.possible(i), chosen, assume_unique=True)
    rest = rest[:: 1 + len(rest) // (2 * MAX_PARENTS)]  # a sample tells as much
    expected = _HINT * len(rest)
    return np.count_nonzero(screen.chances(i, rest) < _HINT) > expected + 2 * expected**0.5


def _wide_fit(
    data: Data, i: int, pool: np.ndarray, chosen: int, narrow: Packed, margin: float
) -> Packed | None:
    """The CPD with all of `pool`, if it beats that of the first few by `margin` nats."""
    size, sizes = data.sizes[i], data.sizes[pool]
    design = Design.of(rows := family(data, i, pool, SEARCH_CELLS), size)
    start = logistic.unpacked(rows, design, narrow, sizes)
    variances, gain = _best_prior(rows, design, start, chosen)
    if gain <= margin:
        return None
    if rows.weights.sum() < np.bitwise_count(data.known[i]).sum():
        design = Design.of(rows := family(data, i, pool, FIT_CELLS), size)
    return logistic.packed(rows, design, regress(design, variances, start), sizes)


def _best_prior(
    rows: Family, design: Design, start: np.ndarray, chosen: int
) -> tuple[np.ndarray, float]:
    """Each indicator's prior variance, and the log Bayes factor over the chosen parents alone."""
    from scipy.special import betaln

    chances, overlap = design.judge(start)[1], logistic.overlap(start)
    curvatures = np.array([design.curvature(p * (1 - p)) for p in chances])
    # The log-likelihood of an output is about: pull . weights - weights . curvature . weights / 2.
    pulls = design.slopes(chances)[..., None] + curvatures @ start[..., None]
    prior = np.diag(np.append(1e-8, np.ones(len(rows.owners))))
    covariances = np.linalg.inv(curvatures + prior)
    _, starts, widths = np.unique(rows.owners, return_index=True, return_counts=True)
    _, tests = logistic.wald_tests((covariances @ pulls)[..., 0], covariances, starts + 1, widths)
    is_plain = tests < _PLAIN
    plain, rest = np.append(True, is_plain[rows.owners]), np.append(False, ~is_plain[rows.owners])
    across = curvatures[:, rest][:, :, plain]
    share = across @ np.linalg.inv((curvatures + prior)[:, plain][:, :, plain])
    curvatures = curvatures[:, rest][:, :, rest] - share @ across.transpose(0, 2, 1)
    pulls = pulls[:, rest] - share @ pulls[:, plain]
    of_all, own = _evidence(curvatures, pulls), rows.owners[rest[1:]] < chosen
    of_chosen = _evidence(curvatures[:, own][:, :, own], pulls[:, own]).max()
    kept, left = np.count_nonzero(~is_plain[:chosen]), np.count_nonzero(~is_plain[chosen:])
    rival = max(overlap * of_chosen + betaln(kept + 1, left + 1), 0)  # a choice costs its odds
    gain = overlap * of_all.max() - rival
    # The plain effects were the largest of their kind, so the rest understate its width.
    variance = _VARIANCES[of_all.argmax()] * (2 if is_plain.any() else 1)
    return np.where(plain[1:], 1, min(variance, 1)), gain


def _evidence(curvatures: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """The log marginal likelihood at each of _VARIANCES, above that with these weights at zero."""
    values, vectors = np.linalg.eigh(curvatures)
    squares = ((vectors * pulls).sum(axis=1) ** 2).reshape(-1, 1)
    spreads = 1 + values.clip(0).reshape(-1, 1) * _VARIANCES
    return (squares * _VARIANCES / spreads - np.log(spreads)).sum(axis=0) / 2
