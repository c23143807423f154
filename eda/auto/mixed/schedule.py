"""Share each batch among the lines of search, and answer from the archive what it knows."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from eda.auto.archive import Archive, Cube
from eda.auto.interactions import network
from eda.auto.noise import Contest
from eda.auto.strategies.continuous.subspaces import Subspace
from eda.auto.strategies.evolution import evolve
from eda.auto.strategies.mutation import near, walk
from eda.auto.strategies.surrogate.improvement import Surrogate
from eda.core.task import Search, Steps, Task

_MOST_FOR_SURROGATE = 60  # variables
_FEW_VALUES = 20
_FEWEST_FOR_DISCRETE = 6  # variables; mutation finds its way among fewer
_PATIENCE = 10  # proposals in a row that are all known


class _Line:
    """A line of search. `share` gives its claim on the budget, by the evaluations so far."""

    def __init__(self, steps: Steps[None], share: Callable[[int], float]) -> None:
        self._steps, self._share = steps, share
        self._rows: np.ndarray | None = None
        self._unknown: deque[np.ndarray] = deque()
        self.credit = 0.0
        #: A moving average of how often its points have been the best so far.
        self.success = 0.0
        #: How often in a row it had nothing new to propose.
        self.idle = 0

    def claim(self, spent: int) -> float:
        return self._share(spent) * (1 + 10 * self.success) / (1 + self.idle) ** 2

    def take(self, archive: Archive, taken: _Taken) -> np.ndarray | None:
        """Its next new row; None if it waits for rows in this batch or can think of nothing."""
        for _ in range(_PATIENCE):
            while self._unknown:
                row = self._unknown.popleft()
                if archive.find(row) is None and row.tobytes() not in taken:
                    self.idle //= 2
                    return row
            found = [] if self._rows is None else [archive.find(row) for row in self._rows]
            if None in found:
                return None
            told = None if self._rows is None else archive.points[found]  # type: ignore[index]
            self._rows = self._steps.send(told)  # type: ignore[arg-type]
            self._unknown.extend(self._rows)
        self.idle += 1
        return None


#: The rows of the batch being filled, as bytes, each with the line that proposed it.
_Taken = dict[bytes, _Line | None]


def search(task: Task) -> Search:
    """For a Space, or its coded form; either has `variables`."""
    archive = Archive(Cube(task.space.variables), task.rng)
    task.report.network = partial(network, archive, task.space)
    dtype = task.initial.rows.dtype
    archive.add(task.initial)
    design = deque(_latin_hypercube(archive.cube, task))
    contest = Contest(archive, task.batch)
    lines: list[_Line] = []
    while len(archive) < archive.cube.count or task.noisy:
        if not design and not lines and len(archive) < archive.cube.count:
            lines = _lines(archive, task)
        repeats = contest.repeats() if task.noisy and not design else []
        taken = _fill(task.batch - len(repeats), design, lines, archive, task.rng)
        record = archive.standing(archive.best) if lines else None
        archive.add((yield np.array([*map(np.frombuffer, taken), *repeats], dtype=dtype)))
        for key, line in taken.items():
            if line and record:
                is_best = archive.standing(archive.index[key]) > record
                line.success += 0.05 * (is_best - line.success)
        if task.noisy and (i := contest.update()) is not None:
            task.report.estimate = archive.points.rows[i].astype(dtype), archive.points.values[i]
    return "exhausted"


def _fill(
    count: int, design: deque, lines: list[_Line], archive: Archive, rng: np.random.Generator
) -> _Taken:
    """`count` new rows, or all that are left."""
    taken: _Taken = {}
    ready = [line for line in lines if line.claim(len(archive))]
    while len(taken) < count:
        line, row = (None, design.popleft()) if design else _next_row(ready, archive, taken)
        if row is None and lines:
            row = near(archive.cube, archive.best_row, 1, rng)[0]
        if row is None or archive.find(row) is not None or row.tobytes() in taken:
            row = archive.unseen(taken)
        if row is None:
            design.clear()
            break
        taken[row.tobytes()] = line
    return taken


def _next_row(
    ready: list[_Line], archive: Archive, taken: _Taken
) -> tuple[_Line | None, np.ndarray | None]:
    """From the line that is owed most. Those with nothing to give drop out of `ready`."""
    while ready:
        claims = [line.claim(len(archive)) for line in ready]
        for line, claim in zip(ready, claims, strict=True):
            line.credit += claim / sum(claims)
        line = max(ready, key=lambda line: line.credit)
        line.credit -= 1
        if (row := line.take(archive, taken)) is not None:
            return line, row
        ready.remove(line)
    return None, None


def _lines(archive: Archive, task: Task) -> list[_Line]:
    cube = archive.cube
    lines = [_Line(walk(archive, -(-task.batch // 4), task.rng), lambda _: 0.5)]
    # A surrogate's step costs a hundred times any other, so its share fades as the run grows.
    early = 150 + 10 * cube.n if cube.n <= _MOST_FOR_SURROGATE else 0

    def fading(spent: int) -> float:
        return 0.5 * (early / spent) ** 3 + 0.2 * min(1, 3 * early / spent) ** 2

    if early:
        for local in (False, True):
            lines.append(_Line(Surrogate(archive, task, local=local).proposals(), fading))

    def growing(share: float) -> Callable[[int], float]:
        return lambda spent: share * (spent > early)

    lines.append(_Line(evolve(cube, task.rng), growing(1.5)))
    fine = np.flatnonzero(cube.ordered & (cube.sizes > 4))
    if len(fine):
        subspace = Subspace(archive, task, fine, continuous=True)
        lines.append(_Line(subspace.improve_best(), growing(1.5)))
        if len(fine) < len(cube.free):
            lines.append(_Line(subspace.try_other_choices(), growing(0.7)))
    coarse = cube.free[(~cube.ordered | (cube.sizes <= _FEW_VALUES))[cube.free]]
    if len(coarse) >= _FEWEST_FOR_DISCRETE and not task.noisy:
        subspace = Subspace(archive, task, coarse, continuous=False)
        lines.append(_Line(subspace.improve_best(), growing(4 * len(coarse) / cube.n)))
        # Many small integers would slow CMA-ES down on the rest.
        if 0 < len(rest := np.setdiff1d(fine, coarse)) <= len(fine) - _FEWEST_FOR_DISCRETE:
            subspace = Subspace(archive, task, rest, continuous=True)
            lines.append(_Line(subspace.improve_best(), growing(2)))
    return lines


def _latin_hypercube(cube: Cube, task: Task) -> np.ndarray:
    size = max(0, min(8 + cube.n, 24) - len(task.initial))
    size = -(-size // task.batch) * task.batch
    strata = task.first_rng.permuted(np.tile(np.arange(size), (cube.n, 1)), axis=1).T
    return cube.rows((strata + task.first_rng.random((size, cube.n))) / max(size, 1))
