"""How new points enter the population."""

from dataclasses import dataclass

import numpy as np

from depnet.arrays.kernels import (
    RANDOM_RANGE,
    inlined,
    kernel,
    pack,
    popcount,
    random_at,
    random_key,
    uncounted,
)
from eda.core.population import Population
from eda.core.registry import register
from eda.core.task import Task
from problems.checks import whole_number

_MOST_STATES_AS_BITS = 16
#: Drawing a window costs as much as searching it, so one above the default is redrawn in parts.
_WIDE_WINDOW_PARTS = 8


@register("replacement", "truncation")
@dataclass(frozen=True)
class KeepBest:
    """The best of old and new together; new points win ties.

    >>> import eda
    >>> mix = eda.EDA(replacement=KeepBest(), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    def replace(self, old: Population, new: Population, task: Task) -> Population:
        both = Population.join(new, old)
        return both[both.best_first()[: len(old)]]


@register("replacement", "generational")
@dataclass(frozen=True)
class ReplaceAll:
    """The new points, with the `elite` best old ones, and more if the new are too few.

    elite: how many of the best old points always stay.

    >>> import eda
    >>> mix = eda.EDA(replacement=ReplaceAll(elite=2), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    elite: int = 0

    def __post_init__(self) -> None:
        whole_number("elite", self.elite, least=0)

    def replace(self, old: Population, new: Population, task: Task) -> Population:
        kept = old[old.best_first()[: max(int(self.elite), len(old) - len(new))]]
        return Population.join(kept, new[np.sort(new.best_first()[: len(old) - len(kept)])])


@register("replacement", "restricted-tournament")
@dataclass(frozen=True)
class RestrictedTournament:
    """Each new point ousts the nearest of `window` random old ones, if it is better.

    This keeps rival solutions alive (Harik 1995).

    window: by default the number of variables, and never more than the population.

    >>> import eda
    >>> mix = eda.EDA(replacement=RestrictedTournament(window=5), population=100)
    >>> eda.maximize(sum, eda.Bits(12), algorithm=mix, target=12, seed=1).value
    12.0
    """

    window: int | None = None

    def __post_init__(self) -> None:
        if self.window is not None:
            whole_number("window", self.window)

    def replace(self, old: Population, new: Population, task: Task) -> Population:
        both, space = Population.join(old, new), task.space
        window = min(int(self.window or space.n), len(old))
        parts = _WIDE_WINDOW_PARTS if window > space.n else 1
        contest = (both.fitness(), len(old), window, parts, random_key(task.rng))
        if space.kind == "bits":
            return both[_compete_bits(pack(both.rows != 0), *contest)]
        is_real = space.kind == "reals"
        if not is_real and space.sizes.mean() <= _MOST_STATES_AS_BITS:
            # With a bit for each state, every distance is doubled.
            flags = np.zeros((len(both), space.sizes.sum()), dtype=bool)
            np.put_along_axis(flags, both.rows + space.sizes.cumsum() - space.sizes, True, axis=1)
            return both[_compete_bits(pack(flags), *contest)]
        rows = both.rows / (space.high - space.low) if is_real else both.rows.astype(float)
        return both[_compete(rows, is_real, *contest)]


@inlined
def _random_slot(key: int, position: int, size: int) -> np.uint32:
    return np.uint32(np.uint64(random_at(key, position) * size) // np.uint64(RANDOM_RANGE))


@uncounted
def _draw_window(slots: np.ndarray, turn: int, parts: int, size: int, key: int) -> None:
    """Draw one of its `parts` again, each in its turn, or all of them for the first entrant."""
    window, part = len(slots), turn % parts
    first = 0 if turn == size else window * part // parts
    last = window if turn == size else window * (part + 1) // parts
    for t in range(first, last):
        slots[np.uint64(t)] = _random_slot(key, turn * window + t, size)


@kernel
def _compete_bits(
    words: np.ndarray, fitness: np.ndarray, size: int, window: int, parts: int, key: int
) -> np.ndarray:
    """Which row ends up in each of the first `size` slots. Overwrites `words`."""
    holders, slots = np.arange(size), np.empty(window, dtype=np.uint32)
    width, last = words.shape[1], words.shape[1] - 1
    for entrant in range(size, len(words)):
        _draw_window(slots, entrant, parts, size, key)
        # Comparisons and not `min`, which the compiler turns into vector code three times slower.
        slot, least, low, high = slots[0], 1 << 62, words[entrant, 0], words[entrant, last]
        if width == 1:  # short rows do not repay an inner loop
            for other in slots:
                distance = popcount(words[other, 0] ^ low)
                if distance < least:
                    slot, least = other, distance
        elif width == 2:
            for other in slots:
                distance = popcount(words[other, 0] ^ low) + popcount(words[other, last] ^ high)
                if distance < least:
                    slot, least = other, distance
        else:
            for other in slots:
                distance = 0
                for w in range(width):
                    distance += popcount(words[other, w] ^ words[entrant, w])
                if distance < least:
                    slot, least = other, distance
        if fitness[entrant] > fitness[holders[slot]]:
            holders[slot] = entrant
            for w in range(width):
                words[slot, w] = words[entrant, w]
    return holders


@kernel
def _compete(
    rows: np.ndarray,
    is_real: bool,
    fitness: np.ndarray,
    size: int,
    window: int,
    parts: int,
    key: int,
) -> np.ndarray:
    """As `_compete_bits`, by Euclidean distance for reals and Hamming distance for categories."""
    holders, slots = np.arange(size), np.empty(window, dtype=np.uint32)
    for entrant in range(size, len(rows)):
        _draw_window(slots, entrant, parts, size, key)
        nearest, least = slots[0], np.inf
        for slot in slots:
            distance = 0.0
            for i in range(rows.shape[1]):
                gap = rows[holders[slot], i] - rows[entrant, i]
                distance += gap * gap if is_real else gap != 0
            if distance < least:
                nearest, least = slot, distance
        if fitness[entrant] > fitness[holders[nearest]]:
            holders[nearest] = entrant
    return holders
