"""Find the new point that a model thinks most promising."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

import numpy as np
from scipy.optimize import minimize

from eda.auto.strategies.surrogate import tuning
from eda.auto.strategies.surrogate.model import Model
from problems.spaces.types import Row, Rows

_NUDGE = 1e-5  # of the window, for slopes by finite differences


class Ascent:
    """Climbs by the space's own moves, and then follows the gradient in the fine columns."""

    def __init__(
        self, model: Model, rng: np.random.Generator, is_new: Callable[[Row], bool]
    ) -> None:
        self._model, self._space, self._rng, self._is_new = model, model.space, rng, is_new
        space = model.space
        self._listed = None if space.is_plain else space.every_row(tuning.MOST_LISTED)
        self._tried: list[tuple[Rows, np.ndarray]] = []

    def best(self, *, anywhere: bool) -> Row | None:
        """None if it meets no new point. Unless `anywhere`, it starts from the leaders alone."""
        self._tried = []
        if self._listed is not None:
            self._weigh(self._listed)
        else:
            self._search(anywhere)
        rows, promises = (np.concatenate(parts) for parts in zip(*self._tried, strict=True))
        new = filter(self._is_new, rows[np.argsort(-promises)])
        return next(filter(self._model.can_tell_apart, new), None)

    def _search(self, anywhere: bool) -> None:
        model, space, rng = self._model, self._space, self._rng
        leaders = model.leaders if len(model.processes) == 1 else rng.permutation(model.leaders)
        starts, has_fine = leaders[: tuning.KNOWN_STARTS], len(model.encoder.fine) > 0
        is_near = has_fine and len(model.processes) > 1 and rng.random() > tuning.FAR_STEPS
        if anywhere and not is_near:
            drawn = space.sample(tuning.RANDOM_CANDIDATES, rng)
            best = np.argsort(-self._weigh(drawn))[: tuning.RANDOM_STARTS]
            starts = np.vstack([starts, drawn[best]])
        ends = self._climb(starts, 2 if has_fine else tuning.CLIMB_ROUNDS)
        if has_fine:
            self._polish(ends, tuning.REACH if is_near else inf)

    def _climb(self, starts: Rows, rounds: int) -> Rows:
        """Each start takes its best change, again and again. Returns where they end."""
        rows, heights = starts.copy(), np.full(len(starts), -inf)
        climbing, visited = list(range(len(rows))), set()
        for _ in range(rounds):
            moves = {}
            for i in climbing:
                if (key := rows[i].tobytes()) not in visited:
                    visited.add(key)
                    if len(around := self._around(rows[i])):
                        moves[i] = around
            if not moves:
                break
            promises, climbing = self._weigh(np.vstack(list(moves.values()))), []
            for i, around in moves.items():
                own, promises = promises[: len(around)], promises[len(around) :]
                if own.max() > heights[i]:
                    rows[i], heights[i] = around[own.argmax()], own.max()
                    climbing.append(i)
        return rows[np.argsort(-heights)]

    def _around(self, row: Row) -> Rows:
        space, encoder, rng = self._space, self._model.encoder, self._rng
        if not len(encoder.fine):
            return space.neighbours(row, rng, tuning.MOST_NEIGHBOURS)
        count = tuning.MOST_NEIGHBOURS // 4
        steps = np.full(space.n, 0.5)
        steps[encoder.fine] *= np.minimum(encoder.width, 1)
        shares = np.where(steps > 0, rng.random((count, 1)) ** 2, 0) * np.where(
            space.is_ordered, 1, 1 / space.n
        )
        steps = steps * 0.02 ** rng.random((count, 1))
        return space.mutate(np.tile(row, (count, 1)), rng, steps, shares)

    def _polish(self, rows: Rows, reach: float) -> None:
        model, space, encoder = self._model, self._space, self._model.encoder
        rows = rows[:2]
        units, fine, width = space.to_unit(rows), encoder.fine, encoder.width
        nudges = np.zeros((len(fine) + 1, space.n))
        nudges[np.arange(len(fine)) + 1, fine] = _NUDGE * width
        low = np.maximum(encoder.low, 0) / width
        high = np.minimum(encoder.low + width, 1) / width
        is_active, here = space.active(rows), units[:, fine] / width
        low, high = np.maximum(low, here - reach), np.minimum(high, here + reach)
        bounds = [np.where(is_active[:, fine], end, here).ravel() for end in (low, high)]
        is_active = is_active.repeat(len(nudges), axis=0)

        def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
            units[:, fine] = x.reshape(len(rows), -1) * width
            promises = model.promise((units[:, None] + nudges).reshape(-1, space.n), is_active)
            promises = promises.reshape(len(rows), -1)
            return -promises[:, 0].sum(), (promises[:, :1] - promises[:, 1:]).ravel() / _NUDGE

        options = {"maxfun": tuning.POLISH_STEPS, "maxls": 6, "ftol": 1e-4}
        found = minimize(
            loss,
            here.ravel(),
            jac=True,
            method="L-BFGS-B",
            bounds=np.transpose(bounds),
            options=options,
        )
        units[:, fine] = found.x.reshape(len(rows), -1) * width
        self._weigh(space.repair(space.from_unit(units), self._rng))

    def _weigh(self, rows: Rows) -> np.ndarray:
        promises = self._model.promise(self._space.to_unit(rows), self._space.active(rows))
        self._tried.append((rows, promises))
        return promises
