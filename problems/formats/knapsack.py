"""The 0-1 knapsack problem."""

from dataclasses import dataclass

import numpy as np

from problems.formats.source import InstanceText
from problems.problem import Problem
from problems.spaces.arrays import Bits


def read_knapsack(source: InstanceText) -> Problem:
    """0-1 knapsack (Pisinger): maximise the profit of items that fit within the capacity."""
    source.require_plain_numbers()
    numbers = source.numbers
    if len(numbers) < 2:
        raise source.error("expected the number of items and the capacity.", source.first_line)
    n = source.variable_count("items", numbers[0], source.first_line)
    source.require(numbers >= 0, np.arange(len(numbers)), "{} is negative.")
    if source.row_widths.tolist() == [1, *[3] * n, 1]:
        # The other layout in use: `id profit weight` lines, and the capacity last.
        capacity, at = numbers[-1], np.arange(1, 1 + 3 * n).reshape(n, 3)[:, 1:]
    else:
        _require_items(source, n)
        capacity, at = numbers[1], np.arange(2, 2 + 2 * n).reshape(n, 2)
    for amounts in at.T:
        source.require_exact(amounts)
    items = numbers[at]

    sizes, scale = _whole(np.append(items[:, 1], capacity))
    sack = _Knapsack(items[:, 0].copy(), sizes[:-1], sizes[-1], scale)
    return Problem(source.path.name, Bits(n), "max", sack.values, violation=sack.excess)


@dataclass(frozen=True, eq=False)
class _Knapsack:
    profits: np.ndarray
    weights: np.ndarray
    capacity: float
    scale: float  # weights and capacity are this many times the file's

    def values(self, X: np.ndarray) -> np.ndarray:
        excess = self.excess(X)
        return np.where(excess > 0, -excess, _row_totals(X, self.profits))

    def excess(self, X: np.ndarray) -> np.ndarray:
        return np.maximum(_row_totals(X, self.weights) - self.capacity, 0) / self.scale


def _row_totals(X: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    # Not X @ amounts, whose rounding depends on the batch around a point.
    return np.multiply(X, amounts, order="C").sum(axis=1)


def _whole(sizes: np.ndarray) -> tuple[np.ndarray, float]:
    """Decimals scaled to whole numbers if they can be, so that 0.1 and 0.2 fit in 0.3."""
    for scale in 10.0 ** np.arange(13):
        scaled = np.round(sizes * scale)
        if (scaled / scale == sizes).all():
            return scaled, float(scale)
    return sizes, 1.0


def _require_items(source: InstanceText, n: int) -> None:
    """There are `n` pairs, and then nothing or a solution of `n` bits."""
    found = (len(source.numbers) - 2) // 2
    source.require_count("items", n, min(found, n), source.first_line)
    end = 2 + 2 * n
    rest = source.numbers[end:]
    if len(rest) and (len(rest) != n or not np.isin(rest, (0, 1)).all()):
        raise source.error(
            f"only a solution of {n:,} bits may follow the {n:,} 'profit weight' pairs "
            "that the header promises.",
            source.lines[end],
        )
    # Items lost from the middle would otherwise be made up from the solution's bits.
    if not len(rest) and n > 2 and source.row_widths[-1] == n and source.row_widths[-2] == 2:
        source.require_count("items", n, n // 2, source.first_line)
