"""The additive model: penalised regression in which each term's penalty is learned.

Every line, curve and label has a prior variance of its own, which maximises the marginal
likelihood (MacKay 1992) and leans toward that of its like. So a few large effects and many small
ones are both fitted well.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from depnet.gates.newton import Design, regress

_FIRST_VARIANCES = np.array([0.03, 0.01])  # of a line and of a curve, as shares of the outcome's
_LEANING = 1.0  # how many well-determined weights the others' variance counts for
_CLOSE = 4e-4  # nats a row that a logistic fit may leave
_LEAST_NOISE = 1e-7
_MOST_LOG_ODDS_VARIANCE = 25.0
_LOGISTIC_CELLS = 1_500_000  # rows times labels


class AdditiveFit(NamedTuple):
    intercept: np.ndarray  # (outputs,)
    weights: np.ndarray  # (features, outputs)
    covariance: np.ndarray  # of one output's weights, as a share of the noise
    variances: np.ndarray  # (features,) a priori, likewise
    noise: float
    unseen: np.ndarray  # (judged rows, outputs) each row's prediction, had it been left out


def least_squares(
    inputs: np.ndarray,
    owners: np.ndarray,
    is_bend: np.ndarray,
    outcomes: np.ndarray,
    weights: np.ndarray,
    judged: int,
    steps: int = 8,
    folds: int = 0,
) -> AdditiveFit:
    """From (features, rows) inputs and (rows, outputs) outcomes; the first rows are `judged`.

    They are left out one by one, or else in so many `folds`. Among rows that are alike, the first
    way ranks the predictions by the outcomes, backward.
    """
    rows, outputs = weights.sum(), outcomes.shape[1]
    centre, middle = inputs @ weights / rows, weights @ outcomes / rows
    centred, roots = inputs - centre[:, None], np.sqrt(weights)
    scaled, targets = centred * roots, (outcomes - middle) * roots[:, None]
    unit = float(np.sqrt((targets**2).sum() / rows / outputs)) or 1.0
    gram, pulls = scaled @ scaled.T, scaled @ targets / unit
    _, firsts, groups = np.unique(2 * owners + is_bend, return_index=True, return_inverse=True)
    kinds = is_bend[firsts].astype(int)
    variances, noise = _FIRST_VARIANCES[kinds], 0.7
    for step in range(steps + 1):
        prior = np.minimum(variances[groups] / noise, 1e6)
        covariance = np.linalg.inv(gram + np.diag(1 / prior))
        found = covariance @ pulls
        if step == steps:
            break
        determined = 1 - covariance.diagonal() / prior
        left = rows - (found * (2 * pulls - gram @ found)).sum() / outputs
        noise = max(left / max(rows - determined.sum() - 1, 1), _LEAST_NOISE)
        typical = np.exp(np.bincount(kinds, np.log(variances))[kinds] / np.bincount(kinds)[kinds])
        variances = np.bincount(groups, (found**2).mean(axis=1)) + _LEANING * typical + 1e-12
        variances /= np.bincount(groups, determined) + _LEANING
    found, some = found * unit, centred[:, :judged]
    leverages = weights[:judged] * ((covariance @ some * some).sum(axis=0) + 1 / rows)
    misses = (outcomes[:judged] - middle - some.T @ found) / np.maximum(1 - leverages, 0.02)[
        :, None
    ]
    unseen = outcomes[:judged] - misses
    for fold in range(min(folds, judged - 1)):
        at, others = slice(fold, judged, folds), rows - weights[fold:judged:folds].sum()
        out, left_out = scaled[:, at], targets[at]
        shift, level = -out @ roots[at] / others, -roots[at] @ left_out / others
        rest = gram - out @ out.T - others * np.outer(shift, shift) + np.diag(1 / prior)
        slopes = np.linalg.solve(
            rest, pulls * unit - out @ left_out - others * np.outer(shift, level)
        )
        unseen[at] = middle + level + (centred[:, at].T - shift) @ slopes
    return AdditiveFit(middle - centre @ found, found, covariance, prior, noise * unit**2, unseen)


def logistic(
    inputs: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, linear: AdditiveFit
) -> AdditiveFit:
    """A multinomial regression, with the priors that least squares found for the same outcomes:
    a discriminant's weights are those of least squares over the noise."""
    judged, size = linear.unseen.shape
    most = max(_LOGISTIC_CELLS // size, judged)
    variances = np.minimum(linear.variances / linear.noise, _MOST_LOG_ODDS_VARIANCE)
    inputs = np.vstack([np.ones(len(weights), np.float32), inputs])[:, :most]
    flags = np.ascontiguousarray(outcomes[:most].T, np.float32)[int(size == 2) :]
    # Half a row of each label, with no parent, keeps it possible among the rows that are read.
    prior = np.zeros((len(inputs), size), np.float32)
    prior[0] = 1
    problem = Design(
        np.hstack([inputs, prior]),
        np.zeros(len(variances)),
        np.hstack([flags, np.eye(size, dtype=np.float32)[int(size == 2) :]]),
        np.append(weights[:most], np.full(size, 0.05)).astype(np.float32),
    )
    found = regress(problem, variances, close=_CLOSE * weights[:most].sum())
    chances, some = problem.judge(found)[1], inputs[:, :judged]
    scores, precisions = found @ some, np.diag(np.append(1e-3, 1 / variances))
    for score, own, truth in zip(scores, chances, flags, strict=True):
        # One Newton step away from each row (Pregibon 1981), an output at a time.
        spread = own * (1 - own)
        covariance = np.linalg.inv(problem.curvature(spread) + precisions).astype(np.float32)
        reach = (covariance @ some * some).sum(axis=0) * weights[:judged]
        score -= (
            reach * (truth - own[: len(truth)])[:judged] / (1 - reach * spread[:judged]).clip(0.05)
        )
    found, scores = (np.pad(own, [(size - len(own), 0), (0, 0)]) for own in (found, scores))
    return linear._replace(
        intercept=found[:, 0], weights=found[:, 1:].T, unseen=softmax(scores.T, axis=1)
    )
