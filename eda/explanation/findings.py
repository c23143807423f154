"""A fitted model, and how far its effects and links can be believed."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.explanation import sobol
from eda.explanation.cliffs import find_cliff
from eda.explanation.models.decomposition import Z90, Decomposition, Model
from eda.explanation.models.evaluations import ROUNDING, Evaluations
from eda.explanation.models.expansion import expanded
from eda.explanation.models.fitting import fit
from eda.explanation.parts import Parts
from eda.explanation.rectangles import LEAST_REPEATS, Rectangles
from eda.explanation.sobol import LIKELY, SURE, Effects, Links
from problems.spaces.base import SearchSpace
from problems.spaces.types import Rows
from problems.terms import Terms

LEAST_POINTS = 5
#: There is no strong interaction if no pair can have this share, all of them together have little,
#: and the model explains most of the variance.
_SMALL_SHARE, _SMALL_SUM, _LITTLE_UNEXPLAINED = 0.06, 0.1, 0.3
_TESTED = 40  # the likeliest links, for which direct evidence is sought
_NEXT_TO_NOTHING = 0.005


class View(NamedTuple):
    """The findings for some `parts`, with the surest links first."""

    parts: Parts
    effects: Effects
    links: Links


class Findings:
    """`known` times `sign` is the objective, if that is known and agrees with the `values`."""

    def __init__(
        self, space: SearchSpace, rows: Rows, values: np.ndarray, known: Terms | None, sign: float
    ) -> None:
        self.space, self.seen, self.is_exact = space, Evaluations.of(rows, values), False
        self.model: Model | None = None
        self._split: Decomposition | None = None
        self._views: dict[bool, View] = {}
        if not len(rows) or not len(space.free):
            return
        with one_blas_thread():
            if known is not None and (model := expanded(known, space, self.seen, sign)):
                self.is_exact = model.residual < ROUNDING
                self.model = model if self.is_exact else None
            if not self.model and len(self.seen) >= LEAST_POINTS and self.seen.values.any():
                self.seen, self.model = fit(space, rows, values)
            self._split = self.model.decomposition() if self.model else None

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
        return float(np.clip(1 - self.skill - self.seen.noise, 0, 1))

    @cached_property
    def cliff(self) -> Evaluations | None:
        if not self.model or self.is_exact:
            return None
        with one_blas_thread():
            return find_cliff(self.model, self.seen, self.unexplained)

    @property
    def is_complete(self) -> bool:
        return self.unexplained < _NEXT_TO_NOTHING

    def predict(self, rows: Rows) -> np.ndarray:
        """The middle and the ends of a 90% interval for one more evaluation of each row."""
        if self.model and len(rows):
            with one_blas_thread():
                mean, variance = self.model.predict(rows)
            reach = Z90 * self.model.widening * np.sqrt(variance + self.model.residual) + ROUNDING
        else:
            mean, reach = np.zeros(len(rows)), np.array(0 if self.is_flat else np.inf)
        return self.seen.in_units(np.array([mean, mean - reach, mean + reach]))

    def true_means(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Of rows that were evaluated, and the standard deviation of the noise left in each.

        A row's own mean counts against the model's as the model's misfit does against the noise.
        """
        seen, places = self.seen, {row.tobytes(): i for i, row in enumerate(self.seen.rows + 0)}
        own = seen[np.array([places[row.tobytes()] for row in rows + 0])]
        if not self.model:
            return own.means, np.zeros(len(rows))
        with one_blas_thread():
            modelled = self.model.predict(rows)[0]
        noise = seen.noise or self.model.residual
        misfit, errors = max(self.model.residual - noise, 0), noise / own.counts + ROUNDING
        weights = misfit / (misfit + errors)
        means = modelled + weights * (own.values - modelled)
        found, lucky = seen.in_units(np.array([means, means + weights * np.sqrt(errors)]))
        return found, lucky - found

    def view(self, *, items: bool = False) -> View:
        parts = Parts(self.space, items=items)
        if parts.by_column not in self._views:
            self._views[parts.by_column] = self._view(parts)
        return self._views[parts.by_column]

    def _view(self, parts: Parts) -> View:
        if not self.model or not self._split:
            return View(parts, Effects.unknown(len(parts), is_flat=self.is_flat), Links.none())
        split, basis = self._split, self.model.basis
        effects = sobol.effects(split, basis, parts, self.unexplained)
        modelled = len(np.unique(parts.of_column[basis.columns]))
        least = sobol.NEGLIGIBLE * effects.importance.sum() / modelled
        links = sobol.links(split, basis, parts, least)
        confidence = links.confidence
        if not self.is_telling:
            effects.low[:] = 0
        if self.cliff:  # any variable that can change may make it, and leave the others nothing
            effects.high[parts.of_column[self.space.free]] = 1
            effects.low.clip(max=least, out=effects.low)
        if self.cliff or not self.is_telling:  # a model that cannot predict makes no link likely
            confidence /= 2
        if self.is_exact:
            confidence[:] = links.confirmed[:] = True
        elif self.seen.freedom >= LEAST_REPEATS:
            self._test(parts, links, least * split.total.mean(), self.model.residual)
        # Among doubtful links a second decimal says less than strength does.
        confidence[:] = np.where(confidence < 0.5, confidence.round(1), confidence.round(2))
        order = np.lexsort((-links.strength, -confidence))
        return View(parts, effects, Links(*(each[order] for each in links)))

    def _test(self, parts: Parts, links: Links, least: float, residual: float) -> None:
        """Enter in `links` what rectangles of evaluations say of the likeliest."""
        rectangles, level = Rectangles(self.seen, residual), (1 - SURE) / 2
        possible = len(parts) * (len(parts) - 1) / 2
        for link in np.argsort(-links.confidence * links.strength, kind="stable")[:_TESTED]:
            corners = rectangles.corners(*map(parts.columns, links.pairs[link]))
            links.tests[link], p = len(corners), rectangles.p_value(corners, least)
            # By Bonferroni's bound, a test can be enough by itself. But without noise, nearly any
            # rectangle of a real objective shows some contrast, which says little of the share.
            is_backed = self.seen.scatter or links.confidence[link] > LIKELY
            if self.is_telling and is_backed and possible * p < level:
                links.confidence[link] = max(links.confidence[link], 1 - possible * p)
            links.confirmed[link] = p < level and links.confidence[link] >= SURE

    @cached_property
    def ceiling(self) -> float:
        """A share that no pair's interaction is likely to pass."""
        if not self._split or self.cliff or not self.is_telling:
            return 1.0
        unseen = self._split.unseen / (self._split.total.mean() + 1e-300)
        return float(min(1, max(self.view().links.ceiling.max(initial=0), unseen)))

    @property
    def rules_out_strong_links(self) -> bool:
        return bool(
            self.ceiling < _SMALL_SHARE
            and self.view().links.strength.sum() < _SMALL_SUM
            and self.unexplained < _LITTLE_UNEXPLAINED
        )
