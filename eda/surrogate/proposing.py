"""Maximise an acquisition function: by the space's own moves, then by gradient in fine columns."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import Protocol

import numpy as np
from scipy.optimize import minimize

from eda.surrogate.acquisition import Acquisition
from eda.surrogate.features import Features
from eda.surrogate.model import SurrogateModel
from eda.surrogate.slices import Slice
from problems.spaces.types import Row, Rows

#: Under rules, a space of up to this many points is weighed whole: they may have no neighbours.
_MOST_LISTED = 1500
#: The random points that are weighed, and the most changes that are tried from one point.
_CANDIDATES = 150
#: A climb also tries this many changes at once, and twice as many, and so on.
_SHORTEST_LEAP = 8
#: A gradient takes a whole row for each column that it follows, and at most this many cells.
_MOST_NUDGED = 80**2
#: Doubt is largest at the corners of the reals, and would draw every step for a front there. So all
#: steps but this share start from the front, and follow the gradient for this share of a range.
_FAR_STEPS, _REACH = 0.2, 0.1
#: Along a limit the acquisition is a narrow ridge, which takes this many times the steps to follow.
_AT_LIMITS = 2


class Criterion(Protocol):
    """What points are worth, and the rows to search around."""

    incumbents: Rows

    def __call__(self, X: Features) -> np.ndarray: ...


class Proposer:
    """Finds the next point for a model. A local one starts from the incumbents alone.

    given: as in `Acquisition`. It searches there, or `within` a part of that.
    """

    _acquisition: Criterion

    def __init__(
        self,
        model: SurrogateModel,
        rng: np.random.Generator,
        *,
        is_local: bool = False,
        given: Slice | None = None,
        within: Slice | None = None,
    ) -> None:
        self._model, self._rng, self._is_local = model, rng, is_local
        self._space, self._encoder = model.space, model.encoder
        self._given, self._within = given, within or given or Slice(model.space)
        self._fine = np.setdiff1d(model.encoder.fine, self._within.columns)
        self._listed = None if model.space.is_plain else self._within.every_row(_MOST_LISTED)
        self._weighed: list[tuple[Rows, np.ndarray]] = []
        self._neighbours: dict[bytes, Rows] = {}

    def next_row(self, pending: Rows, is_new: Callable[[Row], bool]) -> Row | None:
        """The best new row that it meets, if any."""
        acquisition = Acquisition(self._model, pending, self._rng, self._given)
        new = filter(is_new, self.ranked(acquisition, _AT_LIMITS if self._model.bounds() else 1))
        return next((row for row in new if self._can_tell_apart(row, acquisition.rows)), None)

    def ranked(self, criterion: Criterion, patience: int = 1) -> Rows:
        """All the rows that a search meets, the best first. Patience follows slopes further."""
        self._acquisition, self._weighed, self._patience = criterion, [], patience
        if self._listed is not None:
            self._weigh(self._listed)
        else:
            self._search()
        rows, worth = (np.concatenate(parts) for parts in zip(*self._weighed, strict=True))
        return rows[np.argsort(-worth)]

    def _weigh(self, rows: Rows) -> np.ndarray:
        worth = self._acquisition(self._encoder(rows)) if len(rows) else np.empty(0)
        self._weighed.append((rows, worth))
        return worth

    def _search(self) -> None:
        starts = self._within.near(self._acquisition.incumbents[:3], self._rng)
        has_fine = len(self._fine) > 0
        is_front = len(self._model.objectives) > 1
        stays_near = has_fine and is_front and self._rng.random() > _FAR_STEPS
        if not (self._is_local or stays_near) or not len(starts):
            drawn = self._within.sample(100, self._rng)
            if len(hints := self._model.hints):
                drawn = np.vstack([drawn, self._within.near(hints, self._rng)])
            starts = np.vstack([starts, drawn[np.argsort(-self._weigh(drawn))[:2]]])
        ends = self._climb(starts, rounds=2 if has_fine else 4)
        if has_fine and len(ends):
            self._follow_gradient(ends[:2], _REACH if stays_near else inf)

    def _can_tell_apart(self, row: Row, others: Rows) -> bool:
        """Whether it differs from each of the others by more than a sliver of a real."""
        space, encoder = self._space, self._encoder
        slivers = np.where(space.sizes < inf, 0, np.maximum(1e-4 * encoder.width, 1e-10))
        if not slivers.any():
            return True
        gaps = np.abs(space.to_unit(others) - space.to_unit(row[None]))
        return bool((gaps > slivers).any(axis=1).all())

    def _climb(self, starts: Rows, rounds: int) -> Rows:
        """Each start takes its best change, again and again. Returns their ends, the best first."""
        rows, heights = starts.copy(), np.full(len(starts), -inf)
        climbing, visited = list(range(len(rows))), set[bytes]()
        for _ in range(rounds):
            fresh = {key: i for i in climbing if (key := rows[i].tobytes()) not in visited}
            visited.update(fresh)
            climbing = list(fresh.values())
            near = (self._within.near(each, self._rng) for each in self._around(rows[climbing]))
            moves = {i: around for i, around in zip(climbing, near, strict=True) if len(around)}
            if not moves:
                break
            worth, climbing = self._weigh(np.vstack(list(moves.values()))), []
            for i, around in moves.items():
                own, worth = worth[: len(around)], worth[len(around) :]
                if len(leaps := self._leaps(rows[i], around, own - heights[i])):
                    around, own = np.vstack([around, leaps]), np.append(own, self._weigh(leaps))
                if own.max() > heights[i]:
                    rows[i], heights[i] = around[own.argmax()], own.max()
                    climbing.append(i)
        return rows[np.argsort(-heights)]

    def _leaps(self, row: Row, around: Rows, gains: np.ndarray) -> Rows:
        """Many of the best single changes made at once, for a climb over hundreds of variables."""
        is_good = (gains > 0) & (gains < inf)
        if np.count_nonzero(is_good) < _SHORTEST_LEAP:
            return around[:0]
        good = around[is_good][np.argsort(-gains[is_good])]
        good = good[(good != row).sum(axis=1) == 1]
        columns, ranks = np.unique((good != row).argmax(axis=1), return_index=True)
        columns, good = columns[np.argsort(ranks)], good[np.sort(ranks)]
        lengths = _SHORTEST_LEAP << np.arange((len(columns) // _SHORTEST_LEAP).bit_length())
        leaps = np.tile(row, (len(lengths), 1))
        for leap, length in zip(leaps, lengths, strict=True):
            leap[columns[:length]] = good[np.arange(length), columns[:length]]
        return self._repaired(leaps) if len(leaps) else leaps

    def _repaired(self, rows: Rows) -> Rows:
        return self._within.near(self._space.repair(rows, self._rng), self._rng)

    def _around(self, rows: Rows) -> list[Rows]:
        """The changes to try from each row."""
        if not (len(self._fine) and len(rows)):
            return list(map(self._single_changes, rows))
        space, rng, copies = self._space, self._rng, rows.repeat(_CANDIDATES // 4, axis=0)
        shares = rng.random((len(copies), 1)) ** 2 * np.where(space.is_ordered, 1, 1 / space.n)
        steps = np.minimum(self._encoder.width, 1) / 2 * 0.02 ** rng.random((len(copies), 1))
        return np.split(space.mutate(copies, rng, steps, shares), len(rows))

    def _single_changes(self, row: Row) -> Rows:
        if (rows := self._neighbours.get(key := row.tobytes())) is None:
            rows = self._space.neighbours(row, self._rng, _CANDIDATES)
            if self._space.is_plain and len(rows) < _CANDIDATES:  # all of them, so worth keeping
                self._neighbours[key] = rows
        return rows

    def _followed(self) -> np.ndarray:
        """The fine columns or, of very many, a draw that favours the relevant ones."""
        encoder, count = self._encoder, max(_MOST_NUDGED // self._space.n, 1)
        if len(self._fine) <= count:
            return self._fine
        relevances = np.zeros(self._space.n)
        relevances[encoder.columns] = sum(each.relevances for each in self._model.objectives)
        chances = relevances[self._fine] / relevances[self._fine].sum()
        return self._rng.choice(self._fine, count, replace=False, p=chances)

    def _follow_gradient(self, rows: Rows, reach: float) -> None:
        """All rows at once, in units of the encoder's window, by finite differences."""
        space, encoder, fine, step = self._space, self._encoder, self._followed(), 1e-5
        places, start, width = space.to_unit(rows), encoder.low[fine], encoder.width[fine]
        nudges = np.zeros((len(fine) + 1, space.n))
        nudges[np.arange(len(fine)) + 1, fine] = step * width
        here, copies = places[:, fine] / width, rows.repeat(len(nudges), axis=0)
        low = np.maximum(np.maximum(start, 0) / width, here - reach)
        high = np.minimum(np.minimum(start + width, 1) / width, here + reach)
        is_active = space.active(rows)[:, fine]
        bounds = np.transpose([np.where(is_active, end, here).ravel() for end in (low, high)])

        def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
            places[:, fine] = x.reshape(len(rows), -1) * width
            nudged = encoder(copies, (places[:, None] + nudges).reshape(-1, space.n))
            worth = self._acquisition(nudged).reshape(len(rows), -1)
            return -worth[:, 0].sum(), (worth[:, :1] - worth[:, 1:]).ravel() / step

        options = {
            "maxfun": 12 * self._patience,
            "maxls": 6 * self._patience,
            "ftol": 1e-4 / self._patience**2,
        }
        x = minimize(
            loss, here.ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
        places[:, fine] = x.reshape(len(rows), -1) * width
        found = rows.copy()
        found[:, fine] = space.codes_at(places)[:, fine]
        self._weigh(self._repaired(found))
