"""TSPLIB files, as Reinelt's "TSPLIB 95" defines them."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from problems.formats.source import InstanceText
from problems.problem import Problem
from problems.spaces.items import MAX_ITEMS, Permutation

#: A line that begins with a word: a keyword with its value, or the heading of a section.
_KEYWORD = re.compile(rb"^[ \t]*+([A-Za-z]\w{2,}+)[ \t]*+:?", re.MULTILINE)
_MOST_KEYWORDS = 10_000
FIRST_WORDS = re.compile(rb"(NAME|TYPE|DIMENSION|EDGE_WEIGHT_\w+|DISPLAY_DATA_TYPE)\b", re.I)

#: Takes the cities at the two ends of some edges, and returns their lengths.
Lengths = Callable[[np.ndarray, np.ndarray], np.ndarray]


def read_tsplib(source: InstanceText) -> Problem:
    """TSPLIB cities, symmetric or not: minimise the length of a closed tour."""
    file = _Keywords(source)
    kind = file.word("TYPE", default="TSP")
    if kind not in ("TSP", "ATSP"):
        raise file.error("TYPE", f"the type is {kind}, but only TSP and ATSP hold a tour problem.")
    claim = file.word("DIMENSION")
    n = source.count("cities", claim, file.line("DIMENSION"), least=1, most=MAX_ITEMS)
    rule = file.word("EDGE_WEIGHT_TYPE", "EXPLICIT" if "EDGE_WEIGHT_SECTION" in file else None)
    if rule == "EXPLICIT":
        lengths: Lengths = partial(_looked_up, _matrix(file, n))
    elif rule in _METRICS:
        metric, axes = _METRICS[rule]
        lengths = partial(_measured, metric, _coordinates(file, n, axes))
    else:
        known = ", ".join(["EXPLICIT", *_METRICS])
        raise file.error("EDGE_WEIGHT_TYPE", f"cannot measure {rule}. Known: {known}.")
    fixed = _fixed_edges(file, n)
    violation = partial(_missing, fixed, kind == "ATSP") if len(fixed) else None
    function = partial(_tour_lengths, lengths)
    return Problem(source.path.name, Permutation(n), "min", function, violation=violation)


class _Keywords:
    """The text after each keyword, as far as the next."""

    def __init__(self, source: InstanceText) -> None:
        self._source, self._spans = source, {}
        last = None
        for count, found in enumerate(_KEYWORD.finditer(source.text)):
            if count > _MOST_KEYWORDS:
                raise source.error("this is no TSPLIB file: most of its lines are words.")
            if last:
                self._spans[last] = self._spans[last][0], found.start()
            last = found[1].decode().upper()
            if last == "EOF":
                break
            if last in self._spans and last.endswith(("_SECTION", "DIMENSION")):
                raise source.error(f"{last} appears twice.", source.line_at(found.start()))
            self._spans[last] = found.end(), len(source.text)

    def __contains__(self, key: str) -> bool:
        return key in self._spans

    def line(self, key: str) -> int:
        return self._source.line_at(self._span(key)[0])

    def error(self, key: str, cause: str) -> ValueError:
        return self._source.error(cause, self.line(key))

    def word(self, key: str, default: str | None = None) -> str:
        if default and key not in self:
            return default
        start, end = self._span(key)
        words = self._source.text[start : min(end, start + 200)].decode(errors="replace").split()
        if not words:
            raise self.error(key, f"{key} has no value.")
        return words[0].upper()

    def section(self, key: str, count: int | None = None) -> InstanceText:
        part = self._source.part(*self._span(key))
        part.require_plain_numbers()
        if count is not None:
            part.require_count(f"numbers in {key}", count, len(part.numbers), part.first_line)
        return part

    def _span(self, key: str) -> tuple[int, int]:
        if key not in self:
            raise self._source.error(f"a TSPLIB file needs {key}, and this one has none.")
        return self._spans[key]


def _matrix(file: _Keywords, n: int) -> np.ndarray:
    layout = file.word("EDGE_WEIGHT_FORMAT")
    if layout == "FULL_MATRIX":
        return file.section("EDGE_WEIGHT_SECTION", n * n).numbers.reshape(n, n)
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


def _coordinates(file: _Keywords, n: int, axes: int) -> np.ndarray:
    part = file.section("NODE_COORD_SECTION", n * (axes + 1))
    table = part.numbers.reshape(n, axes + 1)
    cities = table[:, 0] - (table[:, 0].min() != 0)  # some writers count from 0
    is_first = np.zeros(n, dtype=bool)
    is_first[np.unique(cities, return_index=True)[1]] = True
    cause = f"the cities must be numbered 1 to {n}, each once, but here is {{}}."
    part.require(is_first & np.isin(cities, range(n)), np.arange(n) * (axes + 1), cause)
    return table[cities.argsort(), 1:]


def _fixed_edges(file: _Keywords, n: int) -> np.ndarray:
    if "FIXED_EDGES_SECTION" not in file:
        return np.empty((0, 2), dtype=int)
    part = file.section("FIXED_EDGES_SECTION")
    ends = part.numbers[:-1] if part.numbers[-1:].tolist() == [-1] else part.numbers
    part.require(np.isin(ends, range(1, n + 1)), np.arange(len(ends)), "there is no city {}.")
    if len(ends) % 2:
        raise file.error("FIXED_EDGES_SECTION", "each fixed edge needs two cities.")
    return ends.astype(int).reshape(-1, 2) - 1


def _tour_lengths(lengths: Lengths, tours: np.ndarray) -> np.ndarray:
    if tours.shape[1] == 1:
        return np.zeros(len(tours))
    return lengths(tours, np.roll(tours, -1, axis=1)).sum(axis=1)


def _missing(edges: np.ndarray, is_directed: bool, tours: np.ndarray) -> np.ndarray:
    places, n = tours.argsort(axis=1), tours.shape[1]
    ahead = (places[:, edges[:, 1]] - places[:, edges[:, 0]]) % n
    return ((ahead != 1) & (is_directed | (ahead != n - 1))).sum(axis=1).astype(float)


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
}
