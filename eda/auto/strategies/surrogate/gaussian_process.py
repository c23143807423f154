"""A Gaussian process (Rasmussen and Williams 2006, chapters 2 and 5) with a kernel of two parts.

    k = (1 - a) Matérn(sum_i w_i d_i) + a sum_i w_i s_i / sum_i w_i + constant

d_i is the squared distance in column i, and s_i the product of its shapes. The first part lets
anything interact, but says nothing far from the data. The second is additive: what it learns of a
value holds wherever that value occurs. One weight w_i for each column serves both.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit, ndtr

from eda.auto.strategies.surrogate import tuning
from eda.auto.strategies.surrogate.features import Encoder, Features


class GaussianProcess:
    """`fit` learns the kernel, `condition` takes the data, and `predict` answers.

    `settings` are the kernel's parameters, each in widths of its normal prior: the weights' common
    scale, the additive share a, the noise, and then each column's own weight.
    """

    def __init__(self, encoder: Encoder, outlook: tuning.Outlook = tuning.SMOOTH) -> None:
        self._encoder, self.outlook = encoder, outlook
        self.settings = np.zeros(3 + encoder.columns)
        #: The middle of the prior on the logarithm of the noise's share of the variance.
        self.usual_noise = tuning.EXACT_NOISE
        self.is_fitted = False
        self._adopt()

    def fit(self, points: Features, targets: np.ndarray, repeats: np.ndarray) -> None:
        """Climb the posterior of the settings by Rprop, from where the last fit ended."""
        steps = tuning.FIT_STEPS if self.is_fitted else tuning.FIRST_FIT_STEPS
        self.is_fitted = True
        strides, last = np.full(len(self.settings), tuning.FIRST_STRIDE), 0.0
        for _ in range(steps):
            signs = np.sign(self.slope(points, targets, repeats))
            strides *= np.where(signs * last < 0, 0.5, np.where(signs * last > 0, 1.2, 1))
            self.settings = np.clip(self.settings + signs * strides, -6, 6)
            last = signs

    def condition(
        self,
        points: Features,
        targets: np.ndarray,
        repeats: np.ndarray,
        jitter: np.ndarray | float = 0.0,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take `targets` of variance 1. Returns the means at the points, and the noise in each.

        Points beyond the last target are believed to score what is predicted for them: they leave
        the means alone, and take away the doubt around them. `jitter` moves the weights' logs.
        """
        self._adopt(jitter)
        self._points = self._scaled(points)
        count, known = len(points.places), len(targets)
        noises = np.append(self.noise / repeats, np.full(count - known, self.noise))
        covariance, self._distances = self._covariance(self._points)
        blurs = np.append(self.outlook.blur * ndtr(-targets) ** 2, np.zeros(count - known))
        self._whiten = _inverse_root(covariance, noises + blurs)
        white = self._whiten[:known, :known] @ targets
        self._pulls = white @ self._whiten[:known]
        self.variance = (white @ white + tuning.VARIANCE_PRIOR) / (known + tuning.VARIANCE_PRIOR)
        return covariance @ self._pulls, noises

    def predict(self, points: Features) -> tuple[np.ndarray, np.ndarray]:
        """The means, and their standard deviations."""
        scaled = self._scaled(points)
        covariance = self._covariance(scaled)[0]
        means = covariance @ self._pulls
        white = blas.dtrmm(1.0, self._whiten, covariance.T, lower=True, overwrite_b=True)
        prior = 1 - self.share + self.outlook.constant + _squares(scaled.shapes)
        return means, np.sqrt(self.variance * np.maximum(prior - _squares(white.T), 1e-14))

    def slope(self, points: Features, targets: np.ndarray, repeats: np.ndarray) -> np.ndarray:
        """The gradient of the log posterior in the settings (eq. 5.9), at the best variance."""
        noises = self.condition(points, targets, repeats)[1]
        encoder, (places, shapes), root = self._encoder, self._points, self._distances
        pull = np.outer(self._pulls, self._pulls / self.variance) - self._whiten.T @ self._whiten
        decay = np.exp(-root)
        by_distance = pull * (1 + root) * decay * (-(1 - self.share) * _MATERN_SCALE / 6)
        by_place = by_distance.sum(axis=0) @ places**2 - _products(places, by_distance @ places)
        by_shape = _products(shapes, pull @ shapes) / 2
        additive = by_shape.sum()
        by_weight = (
            np.bincount(encoder.place_owners, by_place)
            + np.bincount(encoder.shape_owners, by_shape)
            - additive * self.weights / self.weights.sum()
        )
        matern = np.vdot(pull, (1 + root + root * root / 3) * decay) / 2
        by_share = (1 - self.share) * (additive - self.share * matern)
        by_noise = pull.diagonal() @ noises / 2 * (1 - tuning.LEAST_NOISE / self.noise)
        shared = [
            tuning.SCALE_WIDTH * by_weight.sum(),
            self.outlook.share_width * by_share,
            tuning.NOISE_WIDTH * by_noise,
        ]
        return np.append(shared, tuning.WEIGHT_WIDTH * by_weight) - self.settings

    def _adopt(self, jitter: np.ndarray | float = 0.0) -> None:
        encoder, (scale, share, noise) = self._encoder, self.settings[:3]
        logs = tuning.SCALE_WIDTH * scale + tuning.WEIGHT_WIDTH * self.settings[3:] + jitter
        usual = tuning.TOTAL_WEIGHT / encoder.active_columns * encoder.usual_weights
        self.weights = usual * np.exp(logs)
        self.share = float(expit(self.outlook.usual_share + self.outlook.share_width * share))
        self.noise = np.exp(self.usual_noise + tuning.NOISE_WIDTH * noise) + tuning.LEAST_NOISE
        self.place_weights = self.weights[encoder.place_owners]
        self._place_scales = np.sqrt(self.place_weights)
        # Shapes vary by a quarter on a bit, so this gives the additive part a variance near 1.
        shares = 4 * self.share * self.weights / self.weights.sum()
        shares *= encoder.columns / encoder.active_columns
        self._shape_scales = np.sqrt(shares)[encoder.shape_owners]

    def _scaled(self, points: Features) -> Features:
        return Features(points.places * self._place_scales, points.shapes * self._shape_scales)

    def _covariance(self, scaled: Features) -> tuple[np.ndarray, np.ndarray]:
        """With the points that it was conditioned on; and the distances, as Matérn takes them."""
        places, shapes = self._points
        root = scaled.places @ (places.T * (-2 * _MATERN_SCALE))
        root += _MATERN_SCALE * _squares(scaled.places)[:, None]
        root += _MATERN_SCALE * _squares(places)
        np.sqrt(np.abs(root, out=root), out=root)
        covariance = (root / 3 + 1) * root + 1
        covariance *= np.exp(np.log(1 - self.share) - root)
        covariance += scaled.shapes @ shapes.T + self.outlook.constant
        return covariance, root


#: Matérn 5/2 takes the root of this many squared distances.
_MATERN_SCALE = 5.0


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def _products(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", these, those)


def _inverse_root(covariance: np.ndarray, noises: np.ndarray) -> np.ndarray:
    """The inverse of the Cholesky factor, with more noise if rounding leaves it singular."""
    for extra in (0.0, 1e-7, 1e-5, 1e-3, 1.0):
        root, problem = lapack.dpotrf(covariance + np.diag(noises + extra), lower=True)
        if not problem:
            break
    return lapack.dtrtri(root, lower=True, overwrite_c=True)[0]
