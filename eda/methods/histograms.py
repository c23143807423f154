"""The histogram EDAs for permutations, with templates.

After Tsutsui (2002), and Tsutsui, Pelikan and Goldberg (2006). A child replaces its template if it
is better. They make one child at a time; here each member has a child in every generation, so that
children can be evaluated together.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eda.core.population import Population
from eda.core.task import Search, Task
from problems.checks import real_number, whole_number
from problems.spaces.types import Rows

MAX_ITEMS = 1_000  # a generation takes cubic time
_MAX_POPULATION = 20_000


@dataclass(frozen=True, kw_only=True)
class _Histogram(ABC):
    population: int | None = None
    cuts: int = 3
    bias: float = 0.005
    spaces: ClassVar[tuple[str, ...]] = ("permutation",)

    def __post_init__(self) -> None:
        if self.population is not None:
            whole_number("population", self.population, 2, _MAX_POPULATION)
        whole_number("cuts", self.cuts)
        real_number("bias", self.bias, above=0)

    def search(self, task: Task) -> Search:
        n = whole_number("the number of items for a histogram", task.space.n, most=MAX_ITEMS)
        members = yield from task.first_population(int(self.population or 2 * n))
        while not (members.rows == members.rows[0]).all():
            with task.phase("parameters"):
                counts = self._counts(members.rows.astype(np.intp))
                counts += self.bias * counts.mean()
            with task.phase("sampling"):
                rows = self._children(members.rows, counts, task.rng)
            # A child that repeats its template is not worth an evaluation.
            parents = np.flatnonzero((rows != members.rows).any(axis=1))
            if not len(parents):
                rows, parents = task.space.mutate(rows, task.rng), np.arange(len(rows))
            both = Population.join(members, (yield rows[parents]))
            fitness, kept = both.fitness(), np.arange(len(members))
            wins = np.flatnonzero(fitness[len(members) :] > fitness[parents])
            kept[parents[wins]] = len(members) + wins
            members = both[kept]
        return "converged"

    def _children(self, templates: Rows, counts: np.ndarray, rng: np.random.Generator) -> Rows:
        """Each is its template with the positions between two of `cuts` cut points drawn anew."""
        (size, n), rows = templates.shape, templates.copy()
        shares = rng.beta(1, self.cuts - 1, size) if self.cuts > 1 else np.ones(size)
        lengths = np.maximum(np.ceil(n * shares), min(2, n))
        positions = self._positions(size, n, rng)
        is_open = np.zeros((size, n), dtype=bool)
        redrawn = np.arange(n) < lengths[:, None]
        np.put_along_axis(
            is_open, np.take_along_axis(rows, positions, 1).astype(np.intp), redrawn, 1
        )
        for step in range(int(lengths.max())):
            at = np.flatnonzero(redrawn[:, step])
            where = positions[at, step]
            chances = (counts[self._context(rows, at, where)] * is_open[at]).cumsum(axis=1)
            items = (chances <= rng.random((len(at), 1)) * chances[:, -1:]).sum(axis=1)
            rows[at, where], is_open[at, items] = items, False
        return rows

    @abstractmethod
    def _counts(self, rows: Rows) -> np.ndarray:
        """How often each item (a column) stands in each context (a row)."""

    @abstractmethod
    def _positions(self, size: int, n: int, rng: np.random.Generator) -> np.ndarray:
        """For each child, the positions in the order in which they would be drawn."""

    @abstractmethod
    def _context(self, rows: Rows, at: np.ndarray, where: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, kw_only=True)
class EdgeHistogram(_Histogram):
    """Each item is drawn by how often it follows the one before."""

    directed: bool = False

    def _counts(self, rows: Rows) -> np.ndarray:
        counts = _pairs(rows, np.roll(rows, -1, axis=1))
        return counts if self.directed else counts + counts.T

    def _positions(self, size: int, n: int, rng: np.random.Generator) -> np.ndarray:
        return (rng.integers(n, size=(size, 1)) + np.arange(n)) % n

    def _context(self, rows: Rows, at: np.ndarray, where: np.ndarray) -> np.ndarray:
        return rows[at, where - 1]


@dataclass(frozen=True, kw_only=True)
class NodeHistogram(_Histogram):
    """Each item is drawn by how often it stands at that position."""

    def _counts(self, rows: Rows) -> np.ndarray:
        return _pairs(np.arange(rows.shape[1])[None], rows)

    def _positions(self, size: int, n: int, rng: np.random.Generator) -> np.ndarray:
        return rng.random((size, n)).argsort(axis=1)

    def _context(self, rows: Rows, at: np.ndarray, where: np.ndarray) -> np.ndarray:
        return where


def _pairs(contexts: np.ndarray, items: np.ndarray) -> np.ndarray:
    n = items.shape[1]
    return np.bincount((contexts * n + items).ravel(), minlength=n * n).reshape(n, n).astype(float)
