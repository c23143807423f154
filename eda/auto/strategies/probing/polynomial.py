"""A sparse model of how the score changes away from one anchor point."""

from collections import Counter, defaultdict
from itertools import chain, combinations

import numpy as np

from problems.terms import Terms

#: A literal, "this variable is in this state", is the number `variable * STATES + state`.
STATES = 1024
Term = frozenset[int]


class Polynomial:
    """gain(S) = the sum of the coefficients of the terms inside the set of literals S.

    Each term keeps the gain that was measured at exactly its literals, and its coefficient is
    whatever the terms inside it leave unexplained. So a term that was added in error cancels
    itself once the true ones are found.
    """

    def __init__(self, singles: dict[int, float], precision: float) -> None:
        self.singles, self.precision = singles, precision
        self.coefficients: dict[Term, float] = {}
        self.orders: Counter[int] = Counter()
        self.neighbours: dict[int, set[int]] = defaultdict(set)
        #: The gain at each term, whatever is left of its coefficient.
        self.measured: dict[Term, float] = {}
        self._by_head: dict[int, dict[Term, float]] = {literal: {} for literal in singles}
        self._containing: dict[int, list[Term]] = defaultdict(list)

    def residual(self, literals: Term, gain: float) -> float:
        """What the model leaves unexplained of a measured gain; 0 if it is only rounding."""
        terms = 0
        for literal in literals:
            gain -= self.singles[literal]
            for term, coefficient in self._by_head[literal].items():
                if term <= literals:
                    gain -= coefficient
                    terms += 1
        # A larger term's coefficient carries the rounding of the several values behind it.
        return gain if abs(gain) > self.precision * (len(literals) + 4 * terms) else 0.0

    def add(self, term: Term, gain: float) -> None:
        self.measured[term] = gain
        rarest = min((self._containing[literal] for literal in term), key=len)
        for affected in [term, *sorted((other for other in rarest if term < other), key=len)]:
            self._refit(affected)
        for literal in term:
            self._containing[literal].append(term)
            self.neighbours[literal] |= term - {literal}

    def _refit(self, term: Term) -> None:
        if self.coefficients.pop(term, None) is not None:
            del self._by_head[min(term)][term]
            self.orders[len(term)] -= 1
        if coefficient := self.residual(term, self.measured[term]):
            self.coefficients[term] = coefficient
            self._by_head[min(term)][term] = coefficient
            self.orders[len(term)] += 1

    def headed_by(self, literal: int) -> dict[Term, float]:
        """The terms whose least literal this is, with their coefficients."""
        return self._by_head.get(literal, {})

    def new_links(self, term: Term) -> int:
        return sum(b not in self.neighbours[a] for a, b in combinations(term, 2))

    def terms(self, *, mirrored: bool = False, among: list[Term] | None = None) -> Terms:
        """`mirrored` is for pairs of bits that score the same when all are flipped, as a cut does.

        A single change then gains only through its pairs, so the unknown ones can be left out.
        `among` lists the terms to give, so that several models can give the same.
        """
        among = list(self.coefficients) if among is None else among
        singles = dict.fromkeys(self.singles, 0.0) if mirrored else self.singles
        for term, coefficient in self.coefficients.items() if mirrored else ():
            for literal in term:
                singles[literal] -= coefficient / 2
        sizes = [1] * len(self.singles) + [len(term) for term in among]
        literals = np.fromiter(chain(self.singles, *among), dtype=np.int64)
        weights = np.array([*singles.values(), *(self.coefficients.get(t, 0.0) for t in among)])
        starts = np.cumsum([0, *sizes])
        return Terms(starts, *np.divmod(literals, STATES), weights, np.zeros(len(sizes), bool))
