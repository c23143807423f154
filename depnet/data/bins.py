"""The bins by which a numeric column is reported."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Real

import numpy as np
import pandas as pd

from depnet.checks import whole_number
from depnet.data.columns import Unit, as_numbers, from_numbers
from depnet.data.labels import Label, plain
from depnet.data.variables import LEAST_ROWS, MAX_DECIMALS, MAX_STATES, DiscreteVariable


def binned(
    name: Label, numbers: np.ndarray, bins: int | Sequence[float], unit: Unit
) -> DiscreteVariable:
    if isinstance(bins, int | np.integer):
        cuts = _quantile_cuts(numbers, whole_number(f"bins for {name!r}", bins, least=2))
    else:
        cuts = [plain(cut) for cut in bins] if np.ndim(bins) == 1 else []
        cuts = as_numbers(pd.Series(cuts), unit).tolist() if unit else cuts
        is_valid = cuts and all(isinstance(c, Real) and np.isfinite(float(c)) for c in cuts)
        if not is_valid or any(low >= high for low, high in pairwise(cuts)):
            raise ValueError(
                f"bins for {name!r} must be a count, a rising list of cut points or None, "
                f"not {bins!r}."
            )
    if not 0 < len(cuts) < MAX_STATES:
        raise ValueError(f"{name!r} would have {len(cuts) + 1} bins; 2 to {MAX_STATES} are needed.")
    if unit:
        times = from_numbers(cuts, "time" if unit == "date" else unit)
        texts = [str(time).removesuffix(" 00:00:00") for time in times]
    else:
        texts = [repr(float(cut)).removesuffix(".0") for cut in cuts]
    states = [f"< {texts[0]}", *(f"{a} to {b}" for a, b in pairwise(texts)), f">= {texts[-1]}"]
    variable = DiscreteVariable(name, tuple(states), tuple(map(float, cuts)), unit=unit)
    found = variable.bins_of(numbers)
    stand_ins = [np.nextafter(cuts[0], -np.inf), *cuts]  # for a bin that no row falls in
    members = [numbers[found == b] for b in range(len(states))]
    medians = [
        _middle(m) if len(m) else stand_in for m, stand_in in zip(members, stand_ins, strict=True)
    ]
    return variable._replace(medians=tuple(map(float, medians)), decimals=_decimals(numbers))


def _decimals(numbers: np.ndarray) -> int | None:
    """The fewest to which the numbers are written, but for the dust of arithmetic."""
    numbers = numbers[abs(numbers) < 1e18]
    for decimals in range(MAX_DECIMALS + 1):
        if (abs(numbers.round(decimals) - numbers) <= 1e-15 * abs(numbers)).all():
            return decimals
    return None


def _middle(numbers: np.ndarray) -> float:
    """The median if several rows share it, or else a round number near it."""
    ranked, at = np.sort(numbers), (len(numbers) - 1) // 2
    low, median, high = ranked[max(at - 1, 0)], ranked[at], ranked[min(at + 1, len(ranked) - 1)]
    if median in (low, high) and (at or low == high):
        return median
    return _roundest(low, (low + high) / 2, np.nextafter(high, low)) if high < np.inf else median


def _quantile_cuts(numbers: np.ndarray, count: int) -> list[float]:
    """Cuts for bins of about equal weight. A very common value takes one bin, not several."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    below, cuts, start = np.append(0, counts.cumsum()), [], 0
    count = min(count, max(below[-1] // LEAST_ROWS, 2))
    for left in range(min(count, len(values)), 1, -1):
        if start + 1 >= len(values):
            break
        goal = below[start] + (below[-1] - below[start]) / left
        start += 1 + int(np.abs(below[start + 1 : -1] - goal).argmin())
        # Moving a cut by a twentieth of a bin is a fair price for a label that can be read.
        slack = int(below[-1] / count / 20)
        low = np.searchsorted(below, below[start] - slack) - 1
        high = np.searchsorted(below, below[start] + slack, side="right") - 1
        near = values[start] if counts[start] > 1 else values[start - 1] / 2 + values[start] / 2
        cuts.append(_roundest(values[max(low, 0)], near, values[min(high, len(values) - 1)]))
    return sorted(set(cuts))


def _roundest(above: float, near: float, most: float) -> float:
    """The number with the fewest digits in (above, most], by rounding `near`."""
    rounded = (float(f"{near:.{digits}g}") for digits in range(1, 18))
    return next((x for x in rounded if above < x <= most), most)
