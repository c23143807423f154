"""Terms in flat arrays, so that compiled code can sum those inside a set of literals."""

import numpy as np

from depnet.arrays.kernels import uncounted

#: A literal, "this variable is in this state", is the number `variable * STATES + state`.
STATES = 1024
Term = frozenset[int]


class TermIndex:
    """Each variable heads a chain of records: the next record's place, a size, and the literals."""

    def __init__(self, variables: int) -> None:
        self._places: dict[Term, int] = {}
        self._heads = np.zeros(variables, dtype=np.int64)
        self._chosen = np.full(variables, -1, dtype=np.int64)
        self._records, self._weights = np.zeros(256, dtype=np.int64), np.zeros(256)
        self._end = 1  # place 0 ends a chain

    def put(self, term: Term, weight: float) -> None:
        place = self._places.get(term) or self._append(term)
        self._weights[place] = weight

    def inside(self, literals: Term) -> tuple[float, int]:
        """The sum of the non-zero weights of the terms inside the set, and their number."""
        members = np.fromiter(literals, np.int64, len(literals))
        return _sum_inside(members, self._heads, self._records, self._weights, self._chosen)

    def _append(self, term: Term) -> int:
        place, variable = self._end, min(term) // STATES
        self._end += 2 + len(term)
        if self._end > len(self._records):
            self._records = np.pad(self._records, (0, self._end))
            self._weights = np.pad(self._weights, (0, self._end))
        self._records[place : self._end] = [self._heads[variable], len(term), *sorted(term)]
        self._heads[variable] = self._places[term] = place
        return place


@uncounted
def _sum_inside(
    literals: np.ndarray,
    heads: np.ndarray,
    records: np.ndarray,
    weights: np.ndarray,
    chosen: np.ndarray,
) -> tuple[float, int]:
    for literal in literals:
        chosen[literal // STATES] = literal
    total, count = 0.0, 0
    for literal in literals:
        place = heads[literal // STATES]
        while place:
            is_inside = weights[place] != 0
            for at in range(place + 2, place + 2 + records[place + 1]):
                is_inside &= chosen[records[at] // STATES] == records[at]
            total += is_inside * weights[place]
            count += is_inside
            place = records[place]
    for literal in literals:
        chosen[literal // STATES] = -1
    return total, count
