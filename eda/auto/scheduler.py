"""Run several strategies side by side on one memory, sharing out the evaluations."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import count

from eda.auto.points import Moves
from eda.auto.strategy import Commons, Strategy
from eda.core.task import Steps

_TURN = 12  # evaluations between two divisions of the lanes
_LEAD_WEIGHT = 0.5  # of the latest new best point
_LOOKUPS_PER_EVALUATION = 30


class _Lane:
    __slots__ = ("moves", "point", "strategy")

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy
        self.moves: Moves[None] = strategy.lane()
        self.point = next(self.moves)


class Lanes:
    """Keeps `width` lines of search going, and only lets points through that are new."""

    def __init__(
        self, commons: Commons, width: int, pay: Callable[[list[int]], Steps[None]]
    ) -> None:
        self.commons, self.width, self._pay = commons, width, pay
        self._lookups = self._most_lookups = 10_000 + 20 * len(commons.moves)
        self._enumeration = map(commons.codec.numbered, count())

    @property
    def exhausted(self) -> bool:
        return len(self.commons.scores) >= self.commons.codec.count

    def run(self, strategies: Sequence[Strategy], until: Callable[[], bool] | None) -> Steps[None]:
        lanes: list[deque[_Lane]] = [deque() for _ in strategies]
        owed = [0.0] * len(strategies)
        while not (self.exhausted or (until and until())):
            claims = [strategy.claim() for strategy in strategies]
            owed = [o + self.width * c / sum(claims) for o, c in zip(owed, claims, strict=True)]
            active: list[_Lane] = []
            for _ in range(self.width):
                chosen = owed.index(max(owed))
                owed[chosen] -= 1
                # A strategy's lanes take turns, so that none is left holding unfinished work.
                own = lanes[chosen]
                is_free = own and own[0] not in active
                own.append(own.popleft() if is_free else _Lane(strategies[chosen]))
                active.append(own[-1])
            for _ in range(max(1, _TURN // self.width)):
                points = self._advance(active, until)
                if not points:
                    break
                record = self.commons.best_score
                yield from self._pay(points)
                if self.commons.best_score > record:
                    finders = [lane.strategy for lane in active if lane.point == self.commons.best]
                    for strategy in strategies:
                        strategy.lead += _LEAD_WEIGHT * ((strategy in finders) - strategy.lead)

    def _advance(self, active: list[_Lane], until: Callable[[], bool] | None) -> list[int]:
        """Answer each lane from memory until it wants a new point; returns those points."""
        known, key = self.commons.scores.get, self.commons.codec.key
        points: list[int] = []
        for lane in active:
            point = lane.point
            while (score := known(key(point))) is not None and self._lookups > 0:
                point = lane.point = lane.moves.send(score)
                self._lookups -= 1
                if until and until():
                    return []
            if score is not None:
                # Nearly everything that the lanes can think of is known: look elsewhere.
                if len(self.commons.scores) + len(points) >= self.commons.codec.count:
                    break
                point = self._unseen(points)
            if point not in points:
                points.append(point)
                lane.strategy.spent += 1
        self._lookups = min(self._most_lookups, self._lookups + _LOOKUPS_PER_EVALUATION)
        return points

    def _unseen(self, taken: list[int]) -> int:
        point = self.commons.random_point()
        while self.commons.knows(point) or point in taken:
            point = next(self._enumeration)
        return point
