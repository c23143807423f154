"""The lengths of edges: from a matrix in any of its layouts, or from coordinates by a rule."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from problems.formats.source import EXACT_BELOW, INEXACT
from problems.formats.tsplib.keywords import Keywords

#: Takes the cities at the two ends of some edges, and returns their lengths.
Lengths = Callable[[np.ndarray, np.ndarray], np.ndarray]


def read_lengths(file: Keywords, n: int) -> Lengths:
    rule = file.word("EDGE_WEIGHT_TYPE", "EXPLICIT" if "EDGE_WEIGHT_SECTION" in file else None)
    if rule == "EXPLICIT":
        return partial(_looked_up, read_matrix(file, n))
    if rule not in _METRICS:
        known = ", ".join(["EXPLICIT", *_METRICS])
        raise file.error("EDGE_WEIGHT_TYPE", f"cannot measure {rule}. Known: {known}.")
    metric, axes = _METRICS[rule]
    places = _coordinates(file, n, axes)
    across = metric(places.min(axis=0, keepdims=True), places.max(axis=0, keepdims=True))
    _require_exact(file, "NODE_COORD_SECTION", n * across[0])
    return partial(_measured, metric, places)


def read_matrix(file: Keywords, n: int) -> np.ndarray:
    """No tour takes the diagonal, which some files fill with a huge number."""
    matrix = _listed_matrix(file, n)
    longest = abs(matrix).max(axis=1, where=~np.eye(n, dtype=bool), initial=0).sum()
    if (matrix == matrix.round()).all():
        _require_exact(file, "EDGE_WEIGHT_SECTION", longest)
    return matrix


def _require_exact(file: Keywords, section: str, longest: float) -> None:
    if longest >= EXACT_BELOW:
        raise file.error(section, INEXACT)


def _listed_matrix(file: Keywords, n: int) -> np.ndarray:
    layout = file.word("EDGE_WEIGHT_FORMAT")
    if layout == "FULL_MATRIX":
        # TSPLIB's own SOP files say the size once more, before the matrix.
        part = file.section("EDGE_WEIGHT_SECTION")
        numbers = part.numbers
        if len(numbers) == n * n + 1 and numbers[0] == n and part.row_widths[0] == 1:
            numbers = numbers[1:]
        part.require_count("numbers in EDGE_WEIGHT_SECTION", n * n, len(numbers), part.first_line)
        return numbers.reshape(n, n)
    if not (parts := re.fullmatch("(UPPER|LOWER)(_DIAG)?_(ROW|COL)", layout)):
        known = "FULL_MATRIX, or UPPER or LOWER, then perhaps _DIAG, then _ROW or _COL"
        raise file.error("EDGE_WEIGHT_FORMAT", f"the layout must be {known}; not {layout}.")
    gap = 0 if parts[2] else 1
    numbers = file.section("EDGE_WEIGHT_SECTION", n * (n + 1) // 2 - gap * n).numbers
    # One triangle by columns is the other by rows.
    is_lower = (parts[1] == "LOWER") == (parts[3] == "ROW")
    listed = np.tri(n, k=-gap, dtype=bool)
    listed = listed if is_lower else listed.T
    matrix = np.zeros((n, n))
    matrix[listed] = matrix.T[listed] = numbers
    return matrix


def _coordinates(file: Keywords, n: int, axes: int) -> np.ndarray:
    part = file.section("NODE_COORD_SECTION", n * (axes + 1))
    table = part.numbers.reshape(n, axes + 1)
    cities = table[:, 0] - (table[:, 0].min() != 0)  # some writers count from 0
    is_first = np.zeros(n, dtype=bool)
    is_first[np.unique(cities, return_index=True)[1]] = True
    cause = f"the cities must be numbered 1 to {n}, each once, but here is {{}}."
    part.require(is_first & np.isin(cities, range(n)), np.arange(n) * (axes + 1), cause)
    return table[cities.argsort(), 1:]


def _looked_up(matrix: np.ndarray, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return matrix[these, those]


def _measured(
    metric: Lengths, places: np.ndarray, these: np.ndarray, those: np.ndarray
) -> np.ndarray:
    return metric(places[these], places[those])


def _rounded(order: float, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Halves go up, not to the even number."""
    return np.floor(np.linalg.norm(a - b, order, axis=-1) + 0.5)


def _ceiling(shrink: float, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.ceil(np.sqrt(((a - b) ** 2).sum(axis=-1) / shrink))


def _on_the_globe(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """From latitude and longitude as degrees.minutes. Published optima rest on this short pi."""
    a, b = (3.141592 * (np.trunc(x) + 5 * (x - np.trunc(x)) / 3) / 180 for x in (a, b))
    across = np.cos(a[..., 1] - b[..., 1])
    apart, together = np.cos(a[..., 0] - b[..., 0]), np.cos(a[..., 0] + b[..., 0])
    cosine = ((1 + across) * apart - (1 - across) * together) / 2
    return np.floor(6378.388 * np.arccos(cosine.clip(-1, 1)) + 1)


def _by_degrees(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Metres, from latitude and longitude in decimal degrees: the rule of the World TSP."""
    (lat, lon), (lat2, lon2) = (np.moveaxis(np.pi * x / 180, -1, 0) for x in (a, b))
    near, far = np.cos((lon - lon2) / 2) ** 2, np.sin((lon - lon2) / 2) ** 2
    east = np.cos(lat2) * np.sin(lon - lon2)
    north = np.sin(lat + lat2) * far - np.sin(lat - lat2) * near
    cosine = np.cos(lat - lat2) * near - np.cos(lat + lat2) * far
    return np.floor(6378388 * np.arctan2(np.hypot(east, north), cosine) + 1)


def _slowest_motor(speeds: tuple[float, ...], a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between two settings of a diffractometer's three angles, of which the first goes round."""
    turns = abs(a - b)
    turns[..., 0] = np.minimum(turns[..., 0], abs(turns[..., 0] - 360))
    return np.floor(100 * (turns / speeds).max(axis=-1) + 0.5)


#: Each rule's distance, and how many coordinates a city has.
_METRICS: dict[str, tuple[Lengths, int]] = {
    **{
        f"{name}_{axes}D": (partial(_rounded, order), axes)
        for name, order in [("EUC", 2), ("MAN", 1), ("MAX", np.inf)]
        for axes in (2, 3)
    },
    "CEIL_2D": (partial(_ceiling, 1), 2),
    "ATT": (partial(_ceiling, 10), 2),
    "GEO": (_on_the_globe, 2),
    "GEOM": (_by_degrees, 2),
    "XRAY1": (partial(_slowest_motor, (1, 1, 1)), 3),
    "XRAY2": (partial(_slowest_motor, (1.25, 1.5, 1.15)), 3),
}
