"""Earlier campaigns as the prior mean of an outcome.

Each campaign has a process of its own. The new outcome is a weighted sum of their means, plus a
process for what they miss (after Tighineanu and others 2022). No weight is negative, and each may
be exactly 0, so a campaign that the new results contradict drops out altogether. Which variables
mattered is taken over apart from that, since it often holds where the best settings do not.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import softmax

from eda.core.earlier import Source
from eda.surrogate import DESIGN_POINTS
from eda.surrogate.features import Encoder, Features
from eda.surrogate.outcome import OutcomeModel, Prior
from eda.surrogate.process import AMPLITUDE_PRIOR, Marginals, Observations, Posterior, amplitude_of
from eda.surrogate.transforms import Warp
from problems.spaces.moves import keys

#: The prior chances that no campaign is related, and that any one is if some are.
_NONE_RELATED, _EACH_RELATED = 0.2, 0.75
#: The median and the log standard deviation of the weights' sum. A weight of 1 makes a campaign's
#: outcome count as much as all that is new.
_TOTAL, _TOTAL_SD = 1.3, 0.6
#: The prior of the log relevances moves this far towards the campaigns' own.
_BORROWED = 0.5
#: So many draws from the prior stand for it.
_DRAWS = 512
#: The noise of a row that is partly unknown, or lay outside the space.
_ROUGH_NOISE = 0.3
#: So many means are remembered, for rows of up to so many columns.
_MOST_KEPT, _LONGEST_KEPT = 300_000, 64


class Guide(OutcomeModel):
    """What one campaign says of one objective, in standard deviations of its own results."""

    _most_fitted = 200

    def __init__(self, source: Source, objective: int, encoder: Encoder, prior: Prior) -> None:
        super().__init__(encoder, prior)
        has = ~np.isnan(source.gains[:, objective])
        rows, is_known, self._encoder = source.rows[has], source.is_known[has], encoder
        self._had = is_known.any(axis=0)
        self._is_rough = ~source.is_exact[has] | (is_known != self._had).any(axis=1)
        inputs, gains = encoder.masked(encoder(rows), is_known), source.gains[has, objective]
        self.update(inputs, gains, np.ones(len(rows)), noisy=None, refit=True)
        assert self._theta is not None
        self.emphasis = self._emphasis(self._theta) - self._emphasis(self._theta).mean()
        #: Its rows, the best first.
        self.ranked = rows[np.argsort(-gains, kind="stable")]
        is_whole = ~self._is_rough
        self._keys, same = np.unique(keys(rows[is_whole][:, self._had]), return_inverse=True)
        residuals = (self.warp.targets - self.posterior.fitted)[is_whole]
        self._residuals = np.bincount(same, residuals) / np.bincount(same)

    def __call__(self, X: Features) -> np.ndarray:
        """Where it measured, its result: a lone winner often wins again, and a fit smooths it."""
        known, posterior = self._encoder.masked(X, self._had[None]), self.posterior
        means = posterior.kernel(posterior.values, known, posterior.data.inputs) @ posterior.alpha
        if len(self._keys):
            asked = keys(X.rows[:, self._had].astype(self.ranked.dtype, copy=False))
            at = self._keys.searchsorted(asked) % len(self._keys)
            means += self._residuals[at] * (self._keys[at] == asked)
        return means

    def _tail_noise(self, targets: np.ndarray) -> np.ndarray:
        return super()._tail_noise(targets) + _ROUGH_NOISE * self._is_rough


_fitted: WeakKeyDictionary[Source, dict[int, Guide]] = WeakKeyDictionary()


class Guides:
    """Those of one objective. `places` says which of the sources they are."""

    def __init__(
        self, sources: Sequence[Source], objective: int, encoder: Encoder, prior: Prior
    ) -> None:
        self.places = [i for i, source in enumerate(sources) if source.informs[objective]]
        self.each: list[Guide] = []
        for source in (sources[i] for i in self.places):
            if objective not in (fitted := _fitted.setdefault(source, {})):
                fitted[objective] = Guide(source, objective, encoder, prior)
            self.each.append(fitted[objective])
        #: Weights as the prior draws them, of shape (draws, guides).
        self.draws = _prior_draws(len(self.each)) if self.each else np.zeros((1, 0))
        # A climb meets the same points step after step, unless it has reals to move.
        is_worth_keeping = not len(encoder.fine) and encoder.space.n <= _LONGEST_KEPT
        self._places: dict[bytes, int] | None = {} if is_worth_keeping else None
        self._kept = np.empty((0, len(self.each)))

    def __call__(self, X: Features) -> np.ndarray:
        """Of shape (points, guides)."""
        if (places := self._places) is None or not len(X):
            return self._means(X)
        if self._kept.size > _MOST_KEPT:
            places.clear()
        known = len(places)
        at = np.array([places.setdefault(key, len(places)) for key in keys(X.rows).tolist()])
        if len(places) > known:
            asker = np.empty(len(places), np.intp)
            asker[at] = np.arange(len(at))
            self._kept = np.vstack([self._kept[:known], self._means(X[asker[known:]])])
        return self._kept[at]

    def _means(self, X: Features) -> np.ndarray:
        return np.column_stack([guide(X) for guide in self.each])


@cache
def _prior_draws(count: int) -> np.ndarray:
    """The first has no weight at all, and stands for all such draws. The rest are equally likely.

    Among many campaigns, some draws take nearly all and others only one or two.
    """
    rng, shape = np.random.default_rng(0), (_DRAWS, count)
    chances = _EACH_RELATED * min(3 / count, 1) ** (2 * rng.random((_DRAWS, 1)))
    lots = rng.random(shape)
    is_related = (lots < chances) | (lots == lots.min(axis=1, keepdims=True))
    shares = rng.gamma(2, size=shape) * is_related
    totals = rng.lognormal(np.log(_TOTAL), _TOTAL_SD, (_DRAWS, 1))
    totals[0] = 0
    return totals * shares / shares.sum(axis=1, keepdims=True)


class GuidedOutcome(OutcomeModel):
    """An outcome's model whose process is fitted to what the earlier campaigns do not explain."""

    def __init__(self, encoder: Encoder, prior: Prior, guides: Guides) -> None:
        emphasis = _BORROWED * np.mean([guide.emphasis for guide in guides.each], axis=0)
        super().__init__(encoder, prior._replace(emphasis=emphasis))
        self.guides = guides

    def _take(self, warp: Warp, data: Observations, refit: bool) -> None:
        means = self.guides(data.inputs)
        self._centre = means.mean(axis=0)
        self._means = means - self._centre
        is_first = self._theta is None
        super()._take(warp, data, refit=False)
        if is_first:
            self._weigh()
        # The weights and the hyperparameters take turns. Fewer points cannot tell them apart.
        if refit and len(warp.targets) >= DESIGN_POINTS:
            whole, left = self._data, warp.targets - self._means @ (self._chances @ self._slopes)
            self.condition(whole._replace(targets=left), noisy=self._noisy, refit=True)
            self.condition(whole, noisy=self._noisy, refit=False)
        self._weigh()

    def _weigh(self) -> None:
        """The posterior over the draws, where targets = sd * (weighted means + process).

        Each draw takes its likeliest sd, which is the root of a quadratic.
        """
        assert self._theta is not None
        self._plain = plain = self._process.posterior(self._theta, self._data)
        draws, count = self.guides.draws, len(plain.alpha) + AMPLITUDE_PRIOR
        own, shared = count * plain.amplitude, draws @ (self._means.T @ plain.alpha)
        products = self._means.T @ plain.factor.solve(self._means)
        inverse_sd = (shared + np.sqrt(shared**2 + 4 * own * count)) / (2 * own)
        misfit = own * inverse_sd**2 - 2 * shared * inverse_sd + ((draws @ products) * draws).sum(1)
        log_chances = count * np.log(inverse_sd) - misfit / 2
        log_chances[0] += np.log(_NONE_RELATED / (1 - _NONE_RELATED) * (_DRAWS - 1))
        self._chances, self._slopes = softmax(log_chances), draws / inverse_sd[:, None]

    @cached_property
    def posterior(self) -> Posterior:
        return self._guided(self._plain, self._chances @ self._slopes)

    def drawn_posterior(self, rng: np.random.Generator) -> Posterior:
        """With the weights drawn too, so that each campaign has its say as often as it is right."""
        slopes = self._slopes[rng.choice(_DRAWS, p=self._chances)]
        return self._guided(super().drawn_posterior(rng), slopes)

    def posteriors(self, rng: np.random.Generator) -> list[Posterior]:
        return [self.drawn_posterior(rng) for _ in range(12)]

    def credits(self, X: Features) -> np.ndarray:
        """For each guide, the chance that it has any weight, and its expected share at X."""
        parts, whole = self.guides(X) * (self._chances @ self._slopes), self.posterior.at(X).mean
        whole -= whole.mean()
        shares = np.maximum(whole @ parts, 0) / max(whole @ whole, 1e-300)
        trusts = self._chances @ (self.guides.draws > 0)
        return np.column_stack([trusts, trusts * shares / max(shares.sum(), 1)])

    def _guided(self, posterior: Posterior, slopes: np.ndarray) -> Posterior:
        def trend(X: Features) -> np.ndarray | float:
            return (self.guides(X) - self._centre) @ slopes if slopes.any() else 0.0

        return _WithTrend(posterior, self._means @ slopes, trend)


class _WithTrend(Posterior):
    """The same process and data under the prior mean `trend`, which is `at_data` at the data."""

    def __init__(
        self,
        posterior: Posterior,
        at_data: np.ndarray,
        trend: Callable[[Features], np.ndarray | float],
    ) -> None:
        vars(self).update(vars(posterior))
        self._at_data, self._trend, data = at_data, trend, self.data
        self.alpha = self.factor.solve(data.targets - at_data)
        self.amplitude = amplitude_of(data.targets - at_data, self.alpha)
        self.fitted = data.targets - (self.noise / data.repeats + data.known_noise) * self.alpha

    def log_evidence(self, targets: np.ndarray | None = None) -> float:
        return super().log_evidence(None if targets is None else targets - self._at_data)

    def at(self, X: Features) -> Marginals:
        found = super().at(X)
        return found._replace(mean=found.mean + self._trend(X))
