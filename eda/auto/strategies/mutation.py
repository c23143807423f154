"""Small random changes to a point, of a size that suits each variable's kind."""

from __future__ import annotations

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.cube import Cube
from eda.auto.strategy import Strategy
from eda.core.task import Steps, Task

_DRAWN_AT_ONCE = 16


def mutants(
    cube: Cube, rows: np.ndarray, steps: np.ndarray, shares: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Change about `shares` of each row's variables, and at least one.

    An ordered variable moves by about `steps` of its range, and a choice becomes another.
    """
    changed = rng.random(rows.shape) < shares
    changed[np.arange(len(rows)), rng.choice(cube.free, len(rows))] = True
    moves = steps * rng.standard_normal(rows.shape)
    moved = cube.rows(np.clip(cube.places(rows) + moves, 0, 1))
    # A whole number needs a whole step, but only where little else changes: otherwise no fine
    # move of the reals would ever leave the integers alone.
    stuck = (moved == rows) & (cube.sizes < np.inf) & (changed.sum(axis=1, keepdims=True) <= 2)
    moved = np.where(stuck, np.clip(rows + np.sign(moves), 0, cube.sizes - 1), moved)
    sizes = np.where(cube.ordered, 1, cube.sizes)
    others = (rows + 1 + np.floor(rng.random(rows.shape) * (sizes - 1))) % sizes
    return np.where(changed, np.where(cube.ordered, moved, others), rows)


def near(cube: Cube, row: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Mostly one or two variables change, now and then many, by steps of any size."""
    steps = 0.5 * 0.002 ** (rng.random((count, 1)) ** 2)
    shares = np.minimum(rng.pareto(1.5, (count, 1)) / cube.n, 0.5)
    return mutants(cube, np.tile(row, (count, 1)), steps, shares, rng)


class Mutation(Strategy):
    """Follows the best point, and drifts from it across plateaus."""

    def __init__(self, archive: Archive, task: Task, cube: Cube) -> None:
        super().__init__(archive, task)
        self._cube = cube

    def claim(self) -> float:
        return tuning.MUTATION_CLAIM * self.bonus

    def lane(self) -> Steps[None]:
        archive = self.archive
        here, score = archive.best_row, archive.best_score
        while True:
            if score < archive.best_score or archive.is_noisy:
                here, score = archive.best_row, archive.best_score
            for row in near(self._cube, here, _DRAWN_AT_ONCE, self.task.rng):
                yield row[None]
                found = archive.score(archive.codec.pack(row))
                if found >= archive.best_score and (row != here).any():
                    here, score = row, found
                    break
                if score < archive.best_score:
                    break
