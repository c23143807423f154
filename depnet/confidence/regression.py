"""Evidence from partial correlations. It allows for many neighbours, and takes numbers by value."""

from typing import NamedTuple

import numpy as np

from depnet.confidence.conditioning import Conditioner, inverse_root
from depnet.confidence.features import EXPLAINED, Features

# The prior of a link: its squared partial correlation times the rows is small or large, and with an
# ordered column it is straight or curved.
_SIZES, _SIZE_SHARES = np.array([8.0, 200.0]), np.array([0.9, 0.1])
_STRAIGHT = 0.9
_ROWS_A_PARAMETER = 5
_HARMLESS = 9.0  # the chi-squared that a gap could make if what is drawn for it were useless


class _Partial(NamedTuple):
    """The child and some offered columns, with the given ones regressed out."""

    fixed: np.ndarray  # the features of the given columns
    root: np.ndarray  # whitens those
    explained: np.ndarray  # covariances of the whitened with all features
    response: np.ndarray  # whitens what is left of the child's features
    own: np.ndarray  # (offered, features, features): whitens what is left of each column's
    squares: np.ndarray  # (offered, features): squared partial correlations with the child
    rows: np.ndarray  # (offered,): the rows that each has with the child


class Regression:
    """Least squares of one column's features on those of others."""

    def __init__(self, features: Features) -> None:
        self.features, self._conditioner = features, Conditioner(features)

    def evidence(self, child: int, given: list[int], offered: np.ndarray) -> np.ndarray:
        """The log Bayes factor of adding each offered column to the `given` ones."""
        if (
            self._conditioner.widths[given].sum() * _ROWS_A_PARAMETER
            > self.features.rows[child, child]
        ):
            return np.zeros(len(offered))
        return self._bayes_factors(self._partial(child, given, offered), offered, 1)

    def checked(self, child: int, given: list[int], other: int) -> float:
        """`evidence`, as far as the rows themselves bear it out.

        It is divided by a design effect (Rao and Scott 1981), or a few outliers, heavy weights or
        a coincidence of rare labels would prove a link.
        """
        offered = np.array([other])
        partial = self._partial(child, given, offered)
        y, x, weights = self._residuals(partial, child, other)
        if (rows := weights.sum()) <= len(partial.fixed) + 2:
            return 0.0
        shares = weights / rows
        y, x = (_whitening((left * shares) @ left.T) @ left for left in (y, x))
        seen = (((x * shares) @ y.T) ** 2).sum(axis=1)
        squares = np.diff(np.minimum(seen.cumsum(), partial.squares[0].cumsum()), prepend=0)
        found = x**2 @ (shares * weights * (y**2).sum(axis=0))
        normal = (y**2 @ shares).sum() * (x**2 @ shares) + 2 * squares
        effect = (found.cumsum() / normal.cumsum().clip(1e-9)).clip(1)[[0, -1]]
        partial = partial._replace(squares=squares[None], rows=np.array([rows]))
        return self._bayes_factors(partial, offered, effect).item()

    def error(self, child: int, given: list[int], rows: np.ndarray) -> tuple[float, int]:
        """The squared error of the child's features in some rows, and the parameters of each."""
        features = self.features
        fixed, response = features.of(*given), features.response(child)
        root = inverse_root(features.covariance[np.ix_(fixed, fixed)])
        slopes = (root @ features.covariance[np.ix_(fixed, response)]).T @ root
        left = features.values[response] - slopes.astype(np.float32) @ features.values[fixed]
        return (left[:, rows] ** 2 @ features.weights[rows]).sum(), len(fixed) + 1

    def _residuals(self, partial: _Partial, child: int, other: int) -> tuple[np.ndarray, ...]:
        """Those of both ends' features, and the weights, in the rows that can tell of the link."""
        features, fixed, response = self.features, partial.fixed, self.features.response(child)
        ends, weights = np.append(response, features.of(other)), features.weights
        slopes = partial.explained[:, ends].T @ partial.root
        own, given = features.values[ends], features.values[fixed]
        if not (known := features.known[[child, other, *features.owners[fixed]]]).all():
            # What is drawn for a gap may be wrong. So a row is left out if it lacks a given column
            # that matters to both ends enough to make them look linked.
            y, x = np.split(slopes / np.linalg.norm(partial.root, axis=0), [len(response)])
            y, x = (
                ((w @ s) ** 2).max(axis=0) for w, s in ((partial.response, y), (partial.own[0], x))
            )
            leaks = np.sqrt(y * x) @ ~known[2:]
            rows = known[0] & known[1] & (leaks**2 * features.rows[child, other] < _HARMLESS)
            own, given, weights = (each.compress(rows, -1) for each in (own, given, weights))
            shares = (weights / weights.sum()).astype(np.float32)
            for values in (own, given):
                values -= (values @ shares)[:, None]
            scaled = given * np.sqrt(shares)
            among = scaled @ scaled.T + EXPLAINED * np.eye(len(fixed))
            slopes = np.linalg.solve(among, given @ (own * shares).T).T
        left = (own - slopes.astype(np.float32) @ given).astype(float)
        return *np.split(left, [len(response)]), weights

    def _partial(self, child: int, given: list[int], offered: np.ndarray) -> _Partial:
        left = self._conditioner.left(child, given, offered)
        response, own = _whitening(left.child), _whitening(left.own)
        squares = ((own @ left.across @ response.T) ** 2).sum(axis=2)
        rows = self.features.rows[child, offered]
        return _Partial(left.fixed, left.root, left.explained, response, own, squares, rows)

    def _bayes_factors(
        self, partial: _Partial, offered: np.ndarray, design_effect: np.ndarray | float
    ) -> np.ndarray:
        """From the likelihood ratios of the trend and of all features (Johnson 2008)."""
        responses = np.count_nonzero(partial.response.diagonal())
        fitted = (partial.own.diagonal(axis1=1, axis2=2) > 0).cumsum(axis=1)[:, [0, -1]]
        shares = partial.squares.cumsum(axis=1)[:, [0, -1]]
        rows = np.maximum(
            partial.rows[:, None] - len(partial.fixed) - (fitted + responses + 1) / 2, 1e-9
        )
        rank = np.maximum(np.minimum(fitted, responses), 1)
        ratios = -rows * rank * np.log1p(-np.minimum(shares / rank, rows / (rows + 1)))
        freedom = (fitted * responses)[..., None]
        sizes = _SIZES / np.sqrt(np.maximum(freedom, 1))
        logs = (ratios / design_effect)[..., None] * sizes / (1 + sizes) - freedom * np.log1p(sizes)
        trend, whole = np.logaddexp.reduce(logs / 2 + np.log(_SIZE_SHARES), axis=2).T
        mixed = np.logaddexp(trend + np.log(_STRAIGHT), whole + np.log1p(-_STRAIGHT))
        return np.where(self.features.is_ordered[offered], mixed, whole)


def _whitening(covariances: np.ndarray) -> np.ndarray:
    """What makes each feature uncorrelated with those before it and of unit variance, or zero if
    they explain it. Takes one covariance or a stack."""
    roots = np.linalg.cholesky(covariances + 1e-6 * np.eye(covariances.shape[-1]))
    is_left = roots.diagonal(axis1=-2, axis2=-1) ** 2 > EXPLAINED
    return np.linalg.inv(roots) * is_left[..., None]
