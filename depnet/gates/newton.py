"""Multinomial logistic regression with a Gaussian prior, by Newton's method in plain numpy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from depnet.arrays.statistics import MISSING
from depnet.gates.families import Family

_CLOSE = 5e-3  # nats
_CLOSE_SHARE = 1e-4  # or this share of the fit, if that is more
_MANY_ROWS, _STRIDE = 2000, 8  # a fit to every eighth of many rows is a cheap start
_MAX_STEPS = 50
_FREE = 1e-8  # the precision of a bias, which has no prior


class Design(NamedTuple):
    """A family as a regression. A missing parent stands at its mean, and half a row of means for
    each state keeps that state possible. A binary child has one output, the log-odds of state 1."""

    inputs: np.ndarray  # (1 + indicators, rows): ones, then the centred indicators
    means: np.ndarray  # (indicators,)
    outcomes: np.ndarray  # (outputs, rows) of 0 and 1
    counts: np.ndarray  # (rows,)

    @staticmethod
    def of(rows: Family, size: int) -> "Design":
        inputs = np.zeros((1 + len(rows.owners), len(rows.child) + size), dtype=np.float32)
        inputs[0], body, cells = 1, inputs[1:, :-size], rows.parents[rows.owners]
        np.equal(cells, rows.tested[:, None], out=body)
        counts = np.append(rows.weights, np.full(size, 0.5)).astype(np.float32)
        known = (rows.parents != MISSING).astype(np.float32) @ counts[:-size]
        means = body @ counts[:-size] / np.maximum(known[rows.owners], 1)
        body -= means[:, None]
        body[cells == MISSING] = 0
        outcomes = np.append(rows.child, np.arange(size)) == np.arange(size == 2, size)[:, None]
        return Design(inputs, means, outcomes.astype(np.float32), counts)

    def only(self, indicators: np.ndarray) -> "Design":
        inputs = self.inputs[np.append(0, 1 + indicators)]
        return self._replace(inputs=inputs, means=self.means[indicators])

    def thinned(self, stride: int) -> "Design":
        """Every so many rows, and the half rows."""
        rows = len(self.counts) - max(len(self.outcomes), 2)
        kept = np.append(np.arange(0, rows, stride), np.arange(rows, len(self.counts)))
        inputs, outcomes = self.inputs.take(kept, 1), self.outcomes.take(kept, 1)
        return Design(inputs, self.means, outcomes, self.counts[kept])

    def judge(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The log-likelihood of (outputs, 1 + indicators) weights, and each output's chances."""
        scores = weights.astype(np.float32) @ self.inputs
        top = np.maximum(scores[0], 0) if len(scores) == 1 else scores.max(axis=0)
        odds = np.exp(np.maximum(scores - top, -30))  # no denormal numbers, which are slow
        total = odds[0] + np.exp(np.maximum(-top, -30)) if len(odds) == 1 else odds.sum(axis=0)
        logs = (scores * self.outcomes).sum(axis=0) - top - np.log(total)
        return float((logs * self.counts).sum(dtype=float)), odds / total

    def slopes(self, chances: np.ndarray) -> np.ndarray:
        return ((self.outcomes - chances) * self.counts @ self.inputs.T).astype(float)

    def curvature(self, spread: np.ndarray) -> np.ndarray:
        """Of the log-likelihood in one output's weights, from that output's variance by row."""
        scaled = self.inputs * np.sqrt(spread * self.counts)
        return (scaled @ scaled.T).astype(float)

    def null_weights(self) -> np.ndarray:
        """The fit with no parent."""
        shares = (self.outcomes @ self.counts / self.counts.sum()).astype(float)
        weights = np.zeros((len(shares), len(self.inputs)))
        weights[:, 0] = np.log(shares) - (np.log1p(-shares) if len(shares) == 1 else 0)
        return weights


def regress(
    design: Design,
    variances: np.ndarray | float = 1.0,
    start: np.ndarray | None = None,
    close: float = _CLOSE,
) -> np.ndarray:
    """The likeliest (outputs, 1 + indicators) weights, given each indicator's prior variance.

    At a variance of 1, this is scikit-learn's default `LogisticRegression`. It stops when a further
    step promises no more nats than `close`.
    """
    precisions = np.append(_FREE, np.ones(len(design.means)) / variances)

    def judged(weights: np.ndarray) -> tuple[float, np.ndarray]:
        fit, chances = design.judge(weights)
        return fit - (weights**2 @ precisions).sum() / 2, chances

    weights = design.null_weights() if start is None else start
    if len(design.counts) > _MANY_ROWS and not weights[:, 1:].any():
        weights = regress(design.thinned(_STRIDE), variances, weights, close)
    fit, chances = judged(weights)
    for _ in range(_MAX_STEPS):
        slopes = design.slopes(chances) - weights * precisions
        step = _newton_step(design, chances, precisions, slopes)
        if (step * slopes).sum() < 2 * max(close, _CLOSE_SHARE * -fit):
            return weights + step
        for share in 0.5 ** np.arange(20):
            if (found := judged(weights + share * step))[0] > fit:
                break
        else:
            break
        weights, (fit, chances) = weights + share * step, found
    return weights


def _newton_step(
    design: Design, chances: np.ndarray, precisions: np.ndarray, slopes: np.ndarray
) -> np.ndarray:
    """With several outputs, by conjugate gradients. The Hessian is nearly the Kronecker product
    of one matrix over outputs and one over inputs, which makes a good preconditioner."""
    spread = chances * (1 - chances)
    across = design.curvature(spread.sum(axis=0))
    if len(chances) == 1:
        return np.linalg.solve(across + np.diag(precisions), slopes[0])[None]
    counted = chances * design.counts
    among = -(counted @ chances.T).astype(float)
    np.fill_diagonal(among, spread @ design.counts)
    scale = np.append(1e-3, precisions[1:]) ** -0.5
    (a, left), (b, right) = np.linalg.eigh(among), np.linalg.eigh(across * np.outer(scale, scale))
    sizes, right = 1 + np.outer(a / a.sum(), b).clip(0), right * scale[:, None]

    def times_hessian(v: np.ndarray) -> np.ndarray:
        moves = v.astype(np.float32) @ design.inputs
        moves -= np.einsum("or,or->r", moves, chances)
        moves *= counted
        return (design.inputs @ moves.T).T + v * precisions

    def guess(r: np.ndarray) -> np.ndarray:
        solved = left @ (left.T @ r @ right / sizes) @ right.T
        return solved - solved.mean(axis=0)  # a shift of all outputs changes no probability

    return _conjugate_gradients(times_hessian, guess, slopes)


def _conjugate_gradients(
    times: Callable[[np.ndarray], np.ndarray],
    guess: Callable[[np.ndarray], np.ndarray],
    target: np.ndarray,
) -> np.ndarray:
    found, residual, direction = np.zeros_like(target), target, guess(target)
    size = first = (residual * direction).sum()
    for _ in range(_MAX_STEPS):
        if size <= 0.1 * first or (bend := (direction * (moved := times(direction))).sum()) <= 0:
            break
        found, residual = found + size / bend * direction, residual - size / bend * moved
        earlier, size = size, (residual * (guessed := guess(residual))).sum()
        direction = guessed + size / earlier * direction
    return found
