"""The allowed points of a space: finding some, and keeping moves among them.

What is found here is cached, so it is found with a generator of its own: a run's random numbers
must not depend on what was asked of the space before.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from problems.spaces import moves
from problems.spaces.combinations import Combinations
from problems.spaces.layout import MOST_COUNTED
from problems.spaces.product import Product
from problems.spaces.rules.limits import LinearLimit, require_consistent
from problems.spaces.types import Mask, NamedPoint, Rows

#: Where allowed points are rare, a space of up to this many is gone through whole.
_MOST_SEARCHED = 2**21
#: The search for first points stops at this many of them, or after this many draws or codes.
_ANCHORS, _MOST_DRAWS, _MOST_DRAWN_CODES = 200, 200_000, 8_000_000
#: Below this share of allowed draws, sampling by rejection is too slow.
_RARE = 0.02
_DESCENT_STEPS, _PROJECTIONS, _WALK_STEPS, _SCATTERED = 400, 30, 12, 1000
#: How far back towards an allowed row each attempt to mend a forbidden one goes.
_RETREATS = (0, 0, 0.1, 0, 0.3, 0, 0.5, 0, 0.75, 0.9)
#: Distances to listed rows that one repair may take, times columns.
_MOST_COMPARED = 2 * 10**7


class Region:
    """`listed`, if given, are the only rows that may be allowed."""

    def __init__(
        self,
        space: Product,
        forbidden: Combinations,
        limits: Sequence[LinearLimit],
        function: Callable[[NamedPoint], object] | None,
        listed: Rows | None = None,
    ) -> None:
        self._space, self._forbidden, self._limits = space, forbidden, limits
        self._function, self._given = function, listed

    def allowed(self, rows: Rows) -> Mask:
        if self._given is None and vars(self).get("listed") is None:
            return self._passes(rows)
        wanted = moves.keys(rows.astype(self._space.dtype, copy=False))
        return self._keys[np.searchsorted(self._keys, wanted) % len(self._keys)] == wanted

    @cached_property
    def listed(self) -> Rows | None:
        """Every allowed row, if the space is small enough to go through."""
        rows = self._space.every_row(MOST_COUNTED) if self._given is None else self._given
        if rows is None and self._space.count <= _MOST_SEARCHED and self._survey[1] < _RARE:
            rows = self._space.every_row(_MOST_SEARCHED)
        if rows is None:
            return None
        parts = np.array_split(rows, len(rows) // 10_000 + 1)
        kept = rows[np.concatenate([self._passes(part) for part in parts])]
        if not len(kept):
            raise ValueError(
                f"nothing is allowed: the rules refuse all {len(rows):,} points of the space. "
                "Loosen them, or widen the variables."
            )
        return kept

    def sample(self, count: int, rng: np.random.Generator) -> Rows:
        space, listed = self._space, self.listed
        if listed is not None and (self._given is not None or len(listed) < _RARE * space.count):
            return listed[rng.choice(len(listed), count, replace=count > len(listed))]
        rows = self._anchors[rng.integers(len(self._anchors), size=count)]
        share = self._survey[1] if listed is None else len(listed) / space.count
        filled = 0
        for _ in range(round(5 / share) if share >= _RARE and count else 0):
            drawn = space.sample(max(count, 8), rng)
            kept = drawn[self.allowed(drawn)][: count - filled]
            rows[filled : filled + len(kept)], filled = kept, filled + len(kept)
            if filled == count:
                return rows
        if rest := count - filled:
            pool = self._scattered
            starts = pool[rng.choice(len(pool), rest, replace=rest > len(pool))]
            rows[filled:] = self._walked(starts, _WALK_STEPS if rest > len(pool) else 1, rng)
        return rows

    @cached_property
    def _scattered(self) -> Rows:
        """Rows that have walked far from the first ones. Walking so for each draw would be slow."""
        space, rng = self._space, np.random.default_rng(1)
        count = min(_SCATTERED, _MOST_DRAWN_CODES // 200 // space.n + 2)
        starts = self._anchors[rng.integers(len(self._anchors), size=count)]
        return self._walked(self.settle(space.sample(count, rng), starts, rng), _WALK_STEPS, rng)

    def _walked(self, rows: Rows, steps: int, rng: np.random.Generator) -> Rows:
        for _ in range(steps):
            rows = self.settle(self._space.mutate(rows, rng, steps=0.2), rows, rng)
        return rows

    def repair(self, rows: Rows, rng: np.random.Generator) -> Rows:
        rows = self._approach(rows)
        if (bad := np.flatnonzero(~self.allowed(rows))).size:
            nearest = self._nearest(rows[bad], None, rng)
            rows[bad] = self.settle(rows[bad], nearest, rng) if self.listed is None else nearest
        return rows

    def settle(self, children: Rows, parents: Rows, rng: np.random.Generator) -> Rows:
        """Allowed rows near `children`, and other than their allowed `parents` if possible."""
        space, rows = self._space, self._approach(children)
        bad = np.flatnonzero(~self.allowed(rows))
        if len(bad) and self.listed is not None:
            rows[bad] = self._nearest(rows[bad], parents[bad], rng)
            return rows
        for retreat in _RETREATS:
            if not len(bad):
                break
            # Few rows get several tries each: a call costs more than its rows do.
            at = bad.repeat(min(-(-64 // len(bad)), 8) if retreat == 0 else 1)
            tried = (
                self._between(rows[at], parents[at], retreat, rng)
                if retreat
                else space.mutate(rows[at], rng, steps=0.2, shares=0)
            )
            tried = self._approach(tried)
            good = (tried != parents[at]).any(axis=1)
            good[good] = self.allowed(tried[good])
            rows[at[good]] = tried[good]
            bad = np.setdiff1d(bad, at[good])
        rows[bad] = parents[bad]
        # A parent may be a user's own point, which the rules would not have allowed.
        if len(bad) and len(bad := bad[~self.allowed(rows[bad])]):
            rows[bad] = self._nearest(rows[bad], None, rng)
        return rows

    def _passes(self, rows: Rows) -> Mask:
        passes = self._breach(rows) == 0
        if self._function:
            passes[passes] = [self._ask(point) for point in self._space.decode(rows[passes])]
        return passes

    def _ask(self, point: NamedPoint) -> bool:
        assert self._function
        try:
            answer = self._function(point)
        except KeyError as error:
            if error.args and error.args[0] in self._space.names and error.args[0] not in point:
                cause = f"allowed= read {error}, which is inactive in {point}. Use x.get({error})."
                raise ValueError(cause) from error
            raise
        if answer is None:
            raise TypeError(f"allowed= must return True or False, but returned None for {point}.")
        return bool(answer)

    def _breach(self, rows: Rows) -> np.ndarray:
        """How badly each row breaks the rules that are data; 0 if it keeps them."""
        active = self._space.active(rows)
        excess = sum(limit.excess(rows, active) for limit in self._limits)
        return self._forbidden.count(rows, active) + excess

    def _approach(self, rows: Rows) -> Rows:
        """A copy in which the reals are moved to meet the linear limits, as far as they can."""
        rows, limits = rows.copy(), [limit for limit in self._limits if limit.has_reals]
        for _ in range(_PROJECTIONS if limits else 0):
            before, active = rows.copy(), self._space.active(rows)
            for limit in limits:
                limit.approach(rows, active)
            if np.array_equal(rows, before):
                break
        return self._space.canonical(rows) if limits else rows

    def _between(self, these: Rows, those: Rows, share: float, rng: np.random.Generator) -> Rows:
        a, b = self._space.to_unit(these), self._space.to_unit(those)
        picked = np.where(rng.random(a.shape) < share, b, a)
        return self._space.from_unit(np.where(self._space.is_ordered, a + share * (b - a), picked))

    def _nearest(self, rows: Rows, avoided: Rows | None, rng: np.random.Generator) -> Rows:
        """For each row a near allowed one, other than its `avoided` if there is another."""
        pool = self._anchors
        most = max(_ANCHORS, _MOST_COMPARED // rows.size)
        pool = pool[rng.choice(len(pool), min(most, len(pool)), replace=False)]
        distances = self._space.distance(rows, pool)
        if avoided is not None:
            distances[moves.keys(avoided.astype(pool.dtype))[:, None] == moves.keys(pool)] = np.inf
        return pool[distances.argmin(axis=1)]

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.sort(moves.keys(self._anchors))

    @cached_property
    def _anchors(self) -> Rows:
        """Allowed rows, of which there is at least one."""
        if self.listed is not None:
            return self.listed
        found, _, draws = self._survey
        if not len(found):
            raise ValueError(
                f"no allowed point was found in {draws:,} tries: the rules allow nothing, or too "
                "little to find. State them as when=, limits=, forbidden= or a Subset, narrow the "
                "variables, or list the points as Candidates."
            )
        return found

    @cached_property
    def _survey(self) -> tuple[Rows, float, int]:
        """Some allowed rows, the share of even draws that are allowed, and the draws made."""
        space, rng = self._space, np.random.default_rng(0)
        size = min(1000, max(_MOST_DRAWN_CODES // space.n // 8, 2))
        rows = space.sample(size, rng)
        passes = self._passes(rows)
        found, draws = [rows[passes]], size
        if self._limits and not passes.any():
            require_consistent(self._limits, space.n)
        if passes.mean() < _RARE:
            rows = self._descend(rows[:_ANCHORS], rng)
            found.append(rows[self._passes(rows)])
        while sum(map(len, found)) < min(_ANCHORS, size * _RARE) and draws < min(
            _MOST_DRAWS, _MOST_DRAWN_CODES // space.n
        ):
            # Half lean to the low or the high ends, where a rule such as "at most three" holds.
            leaning = rng.random((size, space.n)) ** np.exp(rng.uniform(-4, 4, (size, 1)))
            rows = self._approach(np.vstack([space.sample(size, rng), space.from_unit(leaning)]))
            found.append(rows[self._passes(rows)])
            draws += len(rows)
        return moves.distinct(np.vstack(found)), float(passes.mean()), draws

    def _descend(self, rows: Rows, rng: np.random.Generator) -> Rows:
        """Keep each change that breaks the data's rules no worse."""
        rows = self._approach(rows)
        breach = self._breach(rows)
        for _ in range(min(_DESCENT_STEPS, 4 * _MOST_DRAWN_CODES // rows.size)):
            if not (at := np.flatnonzero(breach)).size:
                break
            tried = self._approach(self._space.mutate(rows[at], rng))
            now = self._breach(tried)
            kept = now <= breach[at]
            rows[at[kept]], breach[at[kept]] = tried[kept], now[kept]
        return rows
