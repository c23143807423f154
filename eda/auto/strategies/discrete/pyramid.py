"""Population search with no population size: the pyramid of Goldman and Punch (2014).

We add inversion. Where a level has nothing different to offer for a group of bits, the group is
inverted; with two levels or more, so is the whole point.
"""

from itertools import cycle

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.strategy import DiscreteStrategy, Moves
from eda.core.task import Task


class PyramidMixing(DiscreteStrategy):
    """Climb from a random point, then mix it with each level; if it gains, it joins the next.

    Beyond the paper: where a level agrees with the point on a whole group of bits, the group is
    inverted instead, which reaches building blocks that climbing almost never finds.
    """

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        self.levels: list[_Level] = []
        self._members: set[int] = set()
        given = archive.kept[archive.population().best_first()[1 : tuning.BACKLOG // 2]]
        archive.promising.extend(self.codec.points(archive.rows(given)))
        #: The gains that a climb has lately made after its first pass.
        self._second_pass_pays = 1.5 * tuning.LATE_GAINS * len(self.codec.changes)

    @property
    def _may_invert(self) -> bool:
        return self.codec.is_binary

    def search(self) -> Moves[None]:
        while True:
            promising = self.archive.promising
            yield from self._improve(promising.popleft() if promising else self.random_point())

    def _improve(self, start: int) -> Moves[None]:
        point, score = yield from self._climb(start)
        self._admit(point, 0)
        for height, level in enumerate(self.levels):
            before = score
            point, score = yield from self._mix(point, score, level)
            if score > before + self.archive.slack:
                self._admit(point, height + 1)
                self.note_progress()
        if self._may_invert and len(self.levels) > 1:
            opposite = point ^ ((1 << self.codec.n) - 1)
            if (yield opposite) > score + self.archive.slack:
                self.archive.promising.append(opposite)

    def _climb(self, point: int) -> Moves[tuple[int, float]]:
        """Take improving moves until none is left, or for one pass if more passes seldom pay."""
        score = yield point
        moves, shifted, failures, late_gains = self.shuffled_changes(), self.codec.shifted, 0, 0
        is_thorough = (
            self._second_pass_pays > tuning.LATE_GAINS * len(moves)
            or self.random.random() < tuning.THOROUGH_CHANCE
        )
        for tried, move in enumerate(cycle(moves) if is_thorough else moves):
            if failures == len(moves):
                break
            neighbour = shifted(point, *move)
            found = yield neighbour
            if found > score:
                point, score, failures = neighbour, found, 0
                late_gains += tried >= len(moves)
            else:
                failures += 1
        if is_thorough:
            self._second_pass_pays += (late_gains - self._second_pass_pays) / 2
        return point, score

    def _admit(self, point: int, height: int) -> None:
        key = self.codec.key(point)
        if key not in self._members:
            self._members.add(key)
            if height >= len(self.levels):
                self.levels.append(_Level(self))
            self.levels[min(height, len(self.levels) - 1)].add(point)

    def _mix(self, point: int, score: float, level: "_Level") -> Moves[tuple[int, float]]:
        donors, uniform = level.points, self.random.random
        slack = self.archive.slack
        may_invert = self._may_invert and len(donors) > 2
        for mask in level.masks():
            first, change = int(uniform() * len(donors)), 0
            for back in range(min(len(donors), tuning.DONOR_TRIES)):
                if change := (point ^ donors[first - back]) & mask:
                    break
            if not change and may_invert:
                change = mask
            if change:
                found = yield point ^ change
                if found >= score - slack:
                    point, score = point ^ change, found
        return point, score


class _Level:
    def __init__(self, owner: PyramidMixing) -> None:
        self._owner = owner
        self.points: list[int] = []
        self._masks: list[int] = []
        self._added = 0

    def add(self, point: int) -> None:
        if len(self.points) < tuning.LEVEL_SIZE:
            self.points.append(point)
        else:
            self.points[self._owner.random.randrange(tuning.LEVEL_SIZE)] = point
        self._added += 1

    def masks(self) -> list[int]:
        """Groups of variables to copy together, smallest first."""
        if len(self.points) > 1 and self._added > int(tuning.REFRESH_SHARE * len(self.points)):
            self._masks, self._added = _linkage_tree(self._owner, self.points), 0
        return self._masks


def _linkage_tree(owner: DiscreteStrategy, points: list[int]) -> list[int]:
    """Cluster the variables by how much they tell of each other in these points."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    from depnet.arrays.statistics import as_data, associations, entropies

    codec = owner.codec
    # A random order breaks ties fairly, and picks the variables to use if there are too many.
    order = owner.rng.permutation(codec.n)[: tuning.MOST_CLUSTERED]
    if len(order) < 2:
        return []
    data = as_data(codec.rows(points)[:, order], owner.task.space.sizes[order])
    information, entropy = associations(data).information, entropies(data)
    joint = entropy[:, None] + entropy - information
    distance = np.round((joint - information) / (joint + 1e-12), 6)
    merges = linkage(squareform(np.maximum(distance, 0), checks=False), "average")
    masks = [codec.mask(variable) for variable in order.tolist()]
    useful = [False] * len(masks) + [True] * (len(merges) - 1) + [False]
    for left, right, gap, _ in merges.tolist():
        masks.append(masks[int(left)] | masks[int(right)])
        if gap == 0:  # the halves never occur apart
            useful[int(left)] = useful[int(right)] = False
    chosen = [mask for mask, keep in zip(masks, useful, strict=True) if keep]
    owner.random.shuffle(chosen)
    return sorted(chosen, key=int.bit_count)
