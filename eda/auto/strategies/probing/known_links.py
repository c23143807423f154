"""Probing's start from links that were known before the run.

They only say where to look first. Each is measured before it enters the model, so a wrong one costs
an evaluation, and a missing one is found as in any run.

Each linked pair is measured, then the larger sets that those complete, and then each clique whole,
since a trap shows in none of its pairs. If a few links show at the very first point, probing starts
there and puts off the climb. Wrong links are given up as soon as they cost more than searching.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, product
from math import inf
from random import Random

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import UNUSABLE
from eda.auto.strategies.probing.experiments import precision
from eda.auto.strategies.probing.guessing import GuessQueue
from eda.auto.strategies.probing.polynomial import STATES, Term
from eda.auto.strategy import DiscreteStrategy
from eda.core.task import Steps, Task

_ROWS_AT_ONCE = 256


class Scan(DiscreteStrategy):
    """Measures every single change of the first point, so that probing can start without a climb.

    It does so only if a few of the links show there. If they do not, they are wrong, or their terms
    hold at few points, as a trap's do; those are far cheaper to find from a local optimum.
    """

    max_searches = 1

    def __init__(self, archive: Archive, task: Task) -> None:
        super().__init__(archive, task)
        #: The point, once all its neighbours are in the archive.
        self.anchor: int | None = None
        # Beside very many links a climb is cheap, and an unfinished model is better round its end.
        links, both = len(task.known_links), (1 + tuning.CLIMB_SWEEPS) * len(self.codec.changes)
        self._is_done = links > both or (task.budget or inf) - archive.paid < links + both

    def is_ready(self) -> bool:
        return not (self._is_done or self.archive.is_noisy)

    def is_urgent(self) -> bool:
        return True

    def search(self) -> Steps[None]:
        codec, point = self.codec, self.archive.best_point
        if (yield from self._links_show(point)):
            for at in range(0, len(codec.changes), size := max(_ROWS_AT_ONCE, self.width)):
                yield codec.rows([codec.shifted(point, *c) for c in codec.changes[at : at + size]])
            self.anchor = point
        self._is_done = True

    def _links_show(self, point: int) -> Steps[bool]:
        """Whether two pairs more do interact than do not, before the reverse comes about."""
        shifted, links, lead = self.codec.shifted, self.task.known_links, 0
        for a, b in self.rng.permutation(links)[:8].tolist():
            changed = shifted(point, a, 1)
            corners = [point, changed, shifted(point, b, 1), shifted(changed, b, 1)]
            yield self.codec.rows(corners)
            scores = np.array([self.archive.score(corner) for corner in corners])
            if np.abs(scores).max() >= -UNUSABLE:
                return False
            lead += 1 if abs(scores @ [1, -1, -1, 1]) > 4 * precision(scores) else -1
            if abs(lead) == 2:
                break
        return lead > 0


def known_guesses(
    links: np.ndarray, literals: Iterable[int], random: Random
) -> tuple[GuessQueue, GuessQueue]:
    """Each linked pair, and cliques taken whole: a term may show in none of its pairs."""
    states: dict[int, list[int]] = defaultdict(list)
    for literal in literals:
        states[literal // STATES].append(literal)
    usable = [(a, b) for a, b in links.tolist() if a in states and b in states]
    pairs, cliques = GuessQueue(), GuessQueue()
    if usable:
        pairs.offer(2, (Term(pair) for a, b in usable for pair in product(states[a], states[b])))
        cliques.offer(3, (Term(random.choice(states[v]) for v in c) for c in _cliques(usable)))
    return pairs, cliques


def _cliques(links: list[tuple[int, int]]) -> Iterator[list[int]]:
    """Cliques of three or more, grown greedily from each link that none covers yet."""
    neighbours: dict[int, set[int]] = defaultdict(set)
    for a, b in links:
        neighbours[a].add(b)
        neighbours[b].add(a)
    covered: set[tuple[int, int]] = set()
    for a, b in (link for link in links if link not in covered):
        clique, common = [a, b], neighbours[a] & neighbours[b]
        while common:
            clique.append(min(common))
            common &= neighbours[clique[-1]]
        covered.update(combinations(sorted(clique), 2))
        if len(clique) > 2:
            yield clique
