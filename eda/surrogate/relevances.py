"""The prior of how much each column matters, and of how far its descriptors tell why."""

from __future__ import annotations

import numpy as np

from eda.surrogate.features import Encoder
from eda.surrogate.kernels import Hyperparameter

#: How far the log relevances stray together. Each also strays by 1 on its own.
_COMMON_SD = 0.7
#: That of the log odds of the descriptors' share: wide, since they often say all or nothing.
_TRUST_SD = 4.0


def usual_relevances(encoder: Encoder, emphasis: np.ndarray | float = 0.0) -> Hyperparameter:
    """The prior of the log relevances. Their usual sum is the same however many columns there are.

    Two values of an ordered column are mostly nearer than two choices, so it gets more. `emphasis`
    is added to each column's mean. Theta begins with an entry for each column, in the same order.
    """
    columns = encoder.columns[~encoder.is_described]
    sizes = np.where(encoder.space.is_ordered[columns], 6.0, 3.0)
    sizes[np.isin(columns, encoder.continuous)] = 9.0
    whole = Hyperparameter(np.log(sizes / encoder.usually_active) + emphasis, 1.0, _COMMON_SD)
    return _SharedOut(whole, encoder) if encoder.is_described.any() else whole


class _SharedOut(Hyperparameter):
    """Each column's relevance, shared out between its own table and those of its descriptors.

    As the descriptors' share goes to nothing, the prior becomes exactly that without them.
    After `whole`'s theta come an entry for each of their tables, and one for all together.
    """

    def __init__(self, whole: Hyperparameter, encoder: Encoder) -> None:
        self._whole, self._usual, self._is_described = whole, encoder.shares, encoder.is_described
        self._owners = np.cumsum(~self._is_described) - 1
        super().__init__(whole.mean[self._owners] + np.log(self._usual), 1.0)
        self.size = whole.size + int(self._is_described.sum()) + 1

    def value(self, theta: np.ndarray) -> np.ndarray:
        whole = self._whole.value(theta[: self._whole.size])
        return whole[self._owners] + np.log(self._shares(theta))

    def by_theta(self, gradient: np.ndarray | float, theta: np.ndarray) -> np.ndarray:
        by_whole = np.bincount(self._owners, gradient)
        by_odds = (gradient - self._shares(theta) * by_whole[self._owners])[self._is_described]
        own = self._whole.by_theta(by_whole, theta[: self._whole.size])
        return np.concatenate([own, by_odds, [_TRUST_SD * by_odds.sum()]])

    def _shares(self, theta: np.ndarray) -> np.ndarray:
        odds = self._usual.copy()
        odds[self._is_described] *= np.exp(theta[self._whole.size : -1] + _TRUST_SD * theta[-1])
        return odds / np.bincount(self._owners, odds)[self._owners]
