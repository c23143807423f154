"""What the strategies of one discrete search share."""

from abc import ABC, abstractmethod
from collections import deque
from math import inf
from random import Random

import numpy as np

from eda.auto.points import Codec, Moves


class Commons:
    def __init__(self, codec: Codec, rng: np.random.Generator) -> None:
        self.codec, self.rng = codec, rng
        # The standard library draws single numbers ten times faster than numpy.
        self.random = Random(int(rng.integers(2**63)))
        self.scores: dict[int, float] = {}
        self.best, self.best_score = 0, -inf
        #: How many points were known when the best was found.
        self.improved_at = 0
        #: Good points from anywhere, for the pyramid to mix.
        self.arrivals: deque[int] = deque(maxlen=64)
        #: Differences in score up to this are put down to noise.
        self.slack = 0.0
        #: Every single-variable move, as (variable, step).
        self.moves = [(i, step) for i, size in enumerate(codec.sizes) for step in range(1, size)]

    def random_point(self) -> int:
        return self.codec.pack(self.codec.space.sample(1, self.rng)[0])

    def shuffled_moves(self) -> list[tuple[int, int]]:
        return [self.moves[i] for i in self.rng.permutation(len(self.moves)).tolist()]

    def file(self, point: int, score: float) -> None:
        if score > self.best_score or not self.scores:
            self.best, self.best_score, self.improved_at = point, score, len(self.scores)
        self.scores[self.codec.key(point)] = score

    def knows(self, point: int) -> bool:
        return self.codec.key(point) in self.scores


class Strategy(ABC):
    """A way of searching that competes with others for evaluations."""

    def __init__(self, commons: Commons) -> None:
        self.commons = commons
        #: The evaluations that it has been charged.
        self.spent = 0
        #: Its share of the latest new best points, from 0 to 1.
        self.lead = 0.3

    @abstractmethod
    def lane(self) -> Moves[None]:
        """An endless line of search. With `batch` above 1, several run side by side."""

    def claim(self) -> float:
        """How large a share of the evaluations it deserves now, relative to the others."""
        return 1.0
