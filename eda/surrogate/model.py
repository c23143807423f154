"""All that is believed of a problem: a model of each outcome, and one of being feasible."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eda.core.aims import Aims
from eda.core.earlier import Source
from eda.core.population import Population
from eda.surrogate import DESIGN_POINTS
from eda.surrogate.features import Encoder
from eda.surrogate.outcome import RUGGED, SMOOTH, OutcomeModel, Regression
from eda.surrogate.process import Observations
from eda.surrogate.quantities import QuantityModel, bounds_of
from eda.surrogate.transfer import GuidedOutcome, Guides
from problems.spaces.base import SearchSpace

#: The most points that a model takes: a posterior costs their cube, and a prediction their square.
MOST_POINTS = 2000
_HINTS = 45


class SurrogateModel:
    """After `update`, these describe the points that it was given.

    points, inputs: as they were evaluated, and their features.
    is_measured:    of shape (points, outcomes), whether there is a value to learn from.
    is_feasible:    whether each point neither failed nor broke a constraint. Limits on outcomes
                    do not count here, since each has a model of its own.

    `outcomes` has a model for each of the `aims`' names, times its sign. The objectives come first.
    """

    def __init__(
        self,
        space: SearchSpace,
        objectives: int = 1,
        earlier: Sequence[Source] = (),
        aims: Aims | None = None,
    ) -> None:
        self.space, self.encoder, self._count = space, Encoder(space), objectives
        self._aims = aims = None if aims and aims.is_plain else aims
        # RUGGED spares itself the poor values, and a point poor in one objective may be on a front.
        prior = SMOOTH if len(self.encoder.fine) or objectives > 1 or aims else RUGGED
        #: For each objective, what the `earlier` campaigns say of it.
        self.guides = [Guides(earlier, j, self.encoder, prior) for j in range(objectives)]
        #: The same, with rows that missed a limit as the worst: for the first points.
        penalised = [source.penalised for source in earlier]
        self.first_guides = [Guides(penalised, j, self.encoder, prior) for j in range(objectives)]
        self.outcomes = [
            GuidedOutcome(self.encoder, prior, own)
            if own.each
            else OutcomeModel(self.encoder, prior)
            for own in self.guides
        ]
        if aims:
            self.outcomes[len(aims.senses) :] = [
                QuantityModel(self.encoder, (aims.signs[j] * np.array(aims.marks(name))).tolist())
                for j, name in list(enumerate(aims.names))[len(aims.senses) :]
            ]
        self.feasibility = Regression(self.encoder)
        #: Their best rows, as far as they are allowed. A climb might not come upon them.
        self.hints = np.zeros((0, space.n), space.dtype)
        if guides := [guide for own in self.first_guides for guide in own.each]:
            best = np.vstack([guide.ranked[: max(_HINTS // len(guides), 3)] for guide in guides])
            self.hints = space.repair(best, np.random.default_rng(0))

    @property
    def objectives(self) -> list[OutcomeModel]:
        return self.outcomes[: self._count]

    def update(
        self, points: Population, repeats: np.ndarray, *, noisy: bool | None, refit: bool = True
    ) -> None:
        """Each value is a mean of `repeats`, or NaN if it was not measured.

        `noisy` is None if that is not known. Without `refit` the hyperparameters stay as they are.
        """
        chosen = best_and_spread(points, MOST_POINTS)
        points, repeats = points[chosen], repeats[chosen]
        self.points, self.inputs = points, self.encoder(points.rows)
        self.may_be_noisy, self.is_noisy = noisy is not False, bool(noisy)
        table, violations = points.table, points.violations
        if aims := self._aims:
            measured = points.quantities
            if measured is None:  # all have failed
                measured = np.full((len(points), len(aims.names) + 1), np.nan)
            table, violations = measured[:, :-1] * aims.signs, measured[:, -1]
        violations = np.where(
            points.failed | (points.table == -np.inf).any(axis=1), np.inf, violations
        )
        self.is_measured = np.isfinite(table) & (violations < np.inf)[:, None]
        self.is_feasible = violations == 0
        for model, values, has in zip(self.outcomes, table.T, self.is_measured.T, strict=True):
            if has.any():
                model.update(self.inputs[has], values[has], repeats[has], noisy, refit)
        if not self.is_feasible.all():
            data = Observations(self.inputs, _margins(violations), repeats)
            self.feasibility.condition(data, noisy=noisy, refit=refit)

    def simplify(self) -> None:
        """Learn each objective's transform too, where a model is fitted only once."""
        for j in np.flatnonzero(self.is_measured.sum(axis=0) >= DESIGN_POINTS):
            self.outcomes[j] = self.outcomes[j].simplified()

    def bounds(self) -> dict[int, tuple[float, float]]:
        """The limits as targets, by the place of each limited outcome that has been measured."""
        found, aims = {}, self._aims
        for name, limit in aims.limits.items() if aims else ():
            if aims and self.is_measured[:, j := aims.names.index(name)].any():
                ends = sorted(aims.signs[j] * end for end in limit[:2])
                found[j] = bounds_of(self.outcomes[j].warp, *ends)
        return found

    def goals(self) -> dict[int, float]:
        """The values to match, likewise. One that is far out of reach is brought nearer."""
        found, aims = {}, self._aims
        for j, value in enumerate(aims.matches.values(), len(aims.senses)) if aims else ():
            if self.is_measured[:, j].any():
                found[j] = float(self.outcomes[j].warp.forward(np.array(value)).clip(-20, 20))
        return found


def best_first(points: Population) -> np.ndarray:
    """As `Population.best_first`, where a value that was not measured counts as the worst."""
    if points.objectives is None:
        return points.best_first()
    from moocore import pareto_rank

    ranks = pareto_rank(-np.nan_to_num(points.table, nan=np.finfo(float).min))
    return np.lexsort((-np.arange(len(points)), ranks, points.violations))


def best_and_spread(points: Population, most: int) -> np.ndarray:
    """The indices of all, or of `most`: half the best, a quarter the latest, and an even spread."""
    every = np.arange(len(points))
    if len(points) <= most:
        return every
    chosen = np.union1d(best_first(points)[: most // 2], every[-most // 4 :])
    rest = np.setdiff1d(every, chosen)
    return np.union1d(chosen, rest[np.linspace(0, len(rest) - 1, most - len(chosen)).astype(int)])


def _margins(violations: np.ndarray) -> np.ndarray:
    """1 for a feasible point, and below 0 for the others: the lower, the worse their violation."""
    distinct, ranks = np.unique(violations, return_inverse=True)
    return np.where(violations == 0, 1.0, -0.5 - ranks / max(len(distinct) - 1, 1))
