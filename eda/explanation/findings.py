"""A fitted model, and how far its shares and links can be believed."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.explanation.models.expansion import expanded
from eda.explanation.models.fitting import fit
from eda.explanation.models.observations import Observations
from eda.explanation.models.variance import Decomposition, FittedObjective
from eda.explanation.parts import Parts
from eda.explanation.rectangles import LEAST_REPEATS, Rectangles
from eda.explanation.shares import Shares, shares
from problems.spaces.base import SearchSpace
from problems.terms import Terms

LEAST_POINTS = 5
#: The confidence from which a link is reported as found.
SURE = 0.9
#: There is no strong interaction if no pair can have this share, all of them together have little,
#: and the model explains most of the variance.
_SMALL_SHARE, _SMALL_SUM, _LITTLE_UNEXPLAINED = 0.06, 0.1, 0.3
_TESTED = 40  # the likeliest links, for which direct evidence is sought
_NEXT_TO_NOTHING = 0.005
_EXACT = 1e-9  # the variance that a known sum may leave unexplained


class Links(NamedTuple):
    """Pairs of parts, surest first. `tests` counts the rectangles that were evaluated."""

    pairs: np.ndarray
    strength: np.ndarray
    confidence: np.ndarray
    confirmed: np.ndarray
    tests: np.ndarray


class Findings:
    """`known` times `sign` is the objective, if that is known and agrees with what was `seen`."""

    def __init__(
        self, space: SearchSpace, seen: Observations, known: Terms | None, sign: float
    ) -> None:
        self.space, self.seen, self.is_exact = space, seen, False
        self.model: FittedObjective | None = None
        self.split: Decomposition | None = None
        if not len(seen) or not len(space.free):
            return
        with one_blas_thread():
            if known is not None and (model := expanded(known, space, seen, sign)):
                self.is_exact = model.residual < _EXACT
                self.model = model if self.is_exact else None
            if not self.model and len(seen) >= LEAST_POINTS and seen.values.any():
                self.model = fit(space, seen)
            self.split = self.model.decomposition() if self.model else None

    @property
    def is_flat(self) -> bool:
        return not self.model and len(self.seen) >= LEAST_POINTS

    @property
    def skill(self) -> float:
        return self.model.skill if self.model else np.nan

    @property
    def is_telling(self) -> bool:
        """Whether the model predicts better than luck would let it, with so many points."""
        return bool(self.skill > np.clip(2.5 / np.sqrt(len(self.seen) + 1), 0.1, 0.8))

    @property
    def unexplained(self) -> float:
        """The share of the variance that the model does not predict, less the measured noise."""
        noise = self.seen.scatter / max(self.seen.freedom, 1)
        return float(np.clip(1 - self.skill - noise, 0, 1))

    @property
    def is_complete(self) -> bool:
        return self.unexplained < _NEXT_TO_NOTHING

    def shares(self, parts: Parts) -> Shares:
        if not self.model or not self.split:
            return Shares.unknown(len(parts), is_flat=self.is_flat)
        return shares(self.split, self.model.basis, parts, self.unexplained)

    def links(self, parts: Parts, found: Shares) -> Links:
        # A model that cannot predict makes no link likelier than not.
        confidence = found.confidence * (1 if self.is_telling else 0.5)
        confirmed = np.full(len(confidence), self.is_exact)
        tests = np.zeros(len(confidence), dtype=int)
        if self.model and not self.is_exact and self.seen.freedom >= LEAST_REPEATS:
            # A few repeats may understate noise, and the model's misfit includes it.
            noise = self.seen.scatter / self.seen.freedom
            noise = max(noise, self.model.residual) if noise else 0.0
            possible = len(parts) * (len(parts) - 1) / 2
            for link in np.argsort(-confidence * found.strength, kind="stable")[:_TESTED]:
                corners = self.rectangles.corners(*map(parts.columns, found.pairs[link]))
                doubt = self.rectangles.doubt(corners, found.least, noise)
                if possible * doubt < (1 - SURE) / 2:  # enough by itself, among all the pairs
                    confidence[link] = max(confidence[link], 1 - possible * doubt)
                confirmed[link] = doubt < (1 - SURE) / 2 and confidence[link] >= SURE
                tests[link] = len(corners)
        # Among doubtful links a second decimal says less than strength does.
        confidence = np.where(confidence < 0.5, confidence.round(1), confidence.round(2))
        confidence = np.where(self.is_exact, 1.0, confidence)
        order = np.lexsort((-found.strength, -confidence))
        return Links(
            *(a[order] for a in (found.pairs, found.strength, confidence, confirmed, tests))
        )

    def ceiling(self, found: Shares) -> float:
        """A share that no pair's interaction is likely to pass."""
        if not self.split or not self.is_telling:
            return 1.0
        unseen = self.split.unseen / (self.split.total.mean() + 1e-300)
        return float(min(1, max(found.ceiling.max(initial=0), unseen)))

    def rules_out_strong_links(self, found: Shares) -> bool:
        return bool(
            self.ceiling(found) < _SMALL_SHARE
            and found.strength.sum() < _SMALL_SUM
            and self.unexplained < _LITTLE_UNEXPLAINED
        )

    @cached_property
    def rectangles(self) -> Rectangles:
        return Rectangles(self.seen)
