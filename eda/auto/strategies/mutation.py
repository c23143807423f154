"""Small random changes to a point, of a size that suits each variable's kind."""

from __future__ import annotations

import numpy as np

from eda.auto.archive import Archive, Cube
from eda.core.task import Steps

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


def walk(archive: Archive, width: int, rng: np.random.Generator) -> Steps[None]:
    """Follow the best point, and drift from it across plateaus."""
    here = archive.best
    while True:
        start = here
        drawn = near(archive.cube, archive.points.rows[here], _DRAWN_AT_ONCE * width, rng)
        for rows in np.split(drawn, _DRAWN_AT_ONCE):
            seen = yield rows
            found = archive.index[rows[seen.best_first()[0]].tobytes()]
            if archive.standing(found) >= archive.standing(archive.best):
                here = found
            elif archive.standing(here) < archive.standing(archive.best):
                here = archive.best
            if here != start:
                break
