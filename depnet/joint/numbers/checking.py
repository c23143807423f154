"""Hold a block's own draws against the table: for each column's shape, and for what it misses."""

from dataclasses import replace

import numpy as np

from depnet.arrays.indicators import alike_rows, one_hot, starts_of
from depnet.arrays.statistics import MISSING
from depnet.joint.numbers.block import Block
from depnet.joint.numbers.drawing import Draws
from depnet.joint.states.model import StateModel

_DRAWS = (3000, 20_000)  # between these, ten for each row of the table
_COMPARED_CELLS = 400_000
# The shares of a column at which it is divided when it is given, and when it is asked about.
_GIVEN, _ASKED = np.array([0.02, *np.arange(1, 10) / 10, 0.98]), np.arange(1, 5) / 5


def checked(
    block: Block,
    model: StateModel,
    numbers: np.ndarray,
    states: np.ndarray,
    rng: np.random.Generator,
) -> Block:
    """The block with its marks and misfit, from the table's (rows, columns) numbers and states."""
    count, width = int(np.clip(10 * model.rows, *_DRAWS)), len(block.columns)
    labels = model.draw({}, np.zeros(count, dtype=int), rng)
    first, which = alike_rows(labels[:, block.labels])
    blank, limits = np.full((len(first), width), np.nan), np.full((2, width), [[-np.inf], [np.inf]])
    drawn, _ = Draws(block, blank, block.flags(labels[first], model.sizes), limits).draw(which, rng)
    tail, places = 0.5 / min(model.rows + 1, count), (np.arange(count) + 0.5) / count
    pairs = zip(np.sort(drawn.T), block.outlines, strict=True)
    marks = [np.interp(o.levels.clip(tail, 1 - tail), places, x) for x, o in pairs]
    block, most = replace(block, marks=marks), _COMPARED_CELLS // width
    sizes = np.append(np.full(width, len(_ASKED) + 1), model.sizes[block.labels])
    by_model = _crossed(block, block.unmarked(drawn[:most]), labels[:most], sizes)
    by_table = _crossed(block, numbers[:most], states[:most], sizes)
    return replace(block, misfit=_excess(by_model, by_table, sizes))


def _crossed(
    block: Block, numbers: np.ndarray, states: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Counts, as (columns, their stretches, states of the columns and then of the labels)."""

    def stretches(levels: np.ndarray) -> np.ndarray:
        pairs = zip(block.outlines, numbers.T, strict=True)
        found = [np.searchsorted(np.interp(levels, o.levels, o.values), x) for o, x in pairs]
        return np.where(np.isnan(numbers.T), MISSING, found)

    given = one_hot(stretches(_GIVEN), np.full(len(block.columns), len(_GIVEN) + 1))
    asked = one_hot(np.vstack([stretches(_ASKED), states[:, block.labels].T]), sizes)
    return (given @ asked.T).reshape(len(block.columns), len(_GIVEN) + 1, -1).astype(float)


def _excess(first: np.ndarray, second: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each pair, the squared distance between two sets of counts beyond what chance gives."""

    def by_variable(cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(cells, starts_of(sizes)[:-1], axis=-1)

    m, n = (by_variable(counts).repeat(sizes, axis=-1) for counts in (first, second))
    total = np.maximum(m + n, 1)
    spread = (first + second) / total * (1 - (first + second) / total)
    # Each stretch counts by m n / (m + n), the rows that its comparison is worth.
    squares = (first * n - second * m) ** 2 / np.maximum(m * n * total, 1)
    excess = by_variable(squares - spread * (m * n > 0)).sum(axis=1)
    scale = by_variable(spread * m * n / total).sum(axis=1)
    return (excess / np.maximum(scale, 1)).clip(0, 1).round(5)
