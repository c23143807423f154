"""Hold a table's text compactly: small codes into the distinct cells of each block of rows."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from depnet.io.tables import limits
from depnet.io.tables.layout import Layout
from depnet.io.tables.rows import BLOCK_CELLS, Row, all_tidied, is_comment, option


class Cells:
    """Every row that is not blank, with its cells trimmed."""

    def __init__(self, rows: Iterable[Row | pa.Array], layout: Layout) -> None:
        words = [pa.array([], pa.large_string())]
        codes = [np.empty((layout.width, 0), np.uint8)]
        self.rows, self.width = 0, layout.width
        for block in _blocks(rows, layout):
            encoded = block.dictionary_encode()
            words.append(all_tidied(encoded.dictionary))
            grid = encoded.indices.to_numpy().reshape(-1, layout.width)
            is_filled = pc.binary_length(words[-1]).to_numpy() > 0
            if not is_filled.all():
                grid = grid[is_filled[grid].any(axis=1)]
            codes.append(grid.T.astype(np.min_scalar_type(len(words[-1])), order="C"))
            self.rows += len(grid)
            limits.require_shape(self.rows, layout.width)
        starts = np.cumsum([0, *map(len, words[:-1])])
        self._offsets = np.repeat(starts, [block.shape[1] for block in codes])
        self._codes = np.concatenate(codes, axis=1)
        self.words = pa.concat_arrays(words)

    def places(self, j: int) -> np.ndarray:
        """For each row, where in `words` its cell of that column is."""
        return self._codes[j] + self._offsets

    def column(self, j: int) -> tuple[pa.Array, np.ndarray]:
        """The distinct texts of a column, and for each row the index of its own."""
        codes, places = pd.factorize(self.places(j))
        distinct = self.words.take(places).dictionary_encode()
        return distinct.dictionary, distinct.indices.to_numpy()[codes]


def _blocks(rows: Iterable[Row | pa.Array], layout: Layout) -> Iterator[pa.Array]:
    """The cells of a few rows at a time, in one flat array."""
    waiting: list[str] = []
    for row in rows:
        if isinstance(row, tuple):
            line, cells = row
            waiting += cells if len(cells) == layout.width else _fitted(line, cells, layout)
            if len(waiting) < BLOCK_CELLS:
                continue
        if waiting:
            yield pa.array(waiting, pa.large_string())
            waiting = []
        if not isinstance(row, tuple):
            yield row
    yield pa.array(waiting, pa.large_string())


def _fitted(line: int, cells: list[str], layout: Layout) -> list[str]:
    """A row of another length: nothing if it is blank or a comment, else it must lose no cell."""
    if not "".join(cells).strip() or is_comment(cells):
        return []
    if len(cells) < layout.least_width or "".join(cells[layout.width :]).strip():
        cause = (
            "Is it cut short, or a note below the table?"
            if len(cells) < layout.width
            else "A cell that holds the separator needs quotes."
        )
        raise ValueError(
            f"line {line} has {len(cells)} cell{'s' * (len(cells) != 1)}, but the table has "
            f"{layout.width} columns. {cause} If the separator was mistaken, give it, as in "
            f"{option('separator', ';')}."
        )
    return (cells + [""] * layout.width)[: layout.width]
