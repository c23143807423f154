"""Group testing: check sets of changes against a model, and bisect those that it gets wrong."""

from collections import deque
from functools import lru_cache
from math import nan

import numpy as np

from eda.auto import tuning
from eda.auto.points import UNUSABLE
from eda.auto.strategies.probing.polynomial import STATES, Polynomial, Term
from eda.auto.strategy import DiscreteStrategy, Moves


class Experiments:
    """Changes to the anchor, a point whose neighbours are all in the archive."""

    def __init__(self, owner: DiscreteStrategy, anchor: int) -> None:
        self.archive, self.codec, self.random = owner.archive, owner.codec, owner.random
        self.anchor = self.codec.row(anchor)
        self._anchor_point, self._anchor_score = anchor, self.archive.score(anchor)
        self._states: list[int] = self.anchor.tolist()
        self._change = lru_cache(maxsize=8192)(self._change_of)
        self.anchor_values = self._values(anchor).copy()
        self.model, self._precisions = self._first_order_model()
        #: How many new points have been asked for.
        self.asked = 0
        #: The literals that each bisection under way has found.
        self.partial_terms: list[set[int]] = []
        self._leads: dict[Term, float] = {}
        self._disagreeing: set[Term] = set()  # with the model as it stands
        self._recent_orders = deque([2], maxlen=tuning.REMEMBERED_ORDERS)

    def point(self, literals: Term) -> int:
        return self._anchor_point ^ sum(map(self._change, literals))

    def is_usable(self, literals: Term) -> bool:
        return self.archive.score(self.point(literals)) > UNUSABLE

    def disagrees(self, literals: Term) -> Moves[bool]:
        """Evaluate a set, and keep it as a lead if the model is wrong about it."""
        if len(literals) < 2:
            return False
        if literals in self._disagreeing:
            return True
        point = self.point(literals)
        score = self.archive.score(point, nan)
        if score != score:
            self.asked += 1
            score = yield point
        gain = score - self._anchor_score
        if score <= UNUSABLE or not self.model.residual(literals, gain):
            return False
        self._leads[literals] = gain
        self._disagreeing.add(literals)
        if len(self._leads) > tuning.BACKLOG:
            del self._leads[max(self._leads, key=len)]
        return True

    def is_mirrored(self) -> Moves[bool]:
        """Whether flipping every bit of the anchor leaves its score as it is."""
        if not self.codec.is_binary or len(self.model.singles) < self.codec.n:
            return False
        score = yield self.point(Term(self.model.singles))
        return abs(score - self._anchor_score) <= self.model.precision

    def smallest_lead(self, largest: float) -> Term:
        """A known disagreement of at most that size, or an empty term."""
        while free := [lead for lead in self._leads if self._is_free(lead)]:
            lead = min(free, key=len)
            if len(lead) > largest:
                break
            if self.model.residual(lead, self._leads.pop(lead)):
                return lead
        return Term()

    def isolate(self, suspect: Term, centre: int | None = None) -> Moves[Term]:
        """Shrink a disagreeing set as far as it will go; empty if it no longer disagrees.

        `centre` is a literal that the term is expected to hold.
        """
        partial = set() if centre is None else {centre}
        self.partial_terms.append(partial)
        term = yield from self._bisect(suspect, partial)
        self.partial_terms = [other for other in self.partial_terms if other is not partial]
        return term if (yield from self.disagrees(term)) else Term()

    def add(self, term: Term) -> None:
        """Put an isolated term into the model."""
        score = self.archive.score(self.point(term))
        self.model.add(term, score - self._anchor_score)
        self._disagreeing.clear()

    def model_of(self, objective: int) -> Polynomial:
        """One objective's own model, from the same points."""
        if self.archive.objectives == 1:
            return self.model

        def gain(term: Term) -> float:
            return float(self._values(self.point(term))[objective] - self.anchor_values[objective])

        singles = {literal: gain(Term([literal])) for literal in self.model.singles}
        model = Polynomial(singles, float(self._precisions[objective]))
        for term in sorted(self.model.measured, key=len):
            model.add(term, gain(term))
        return model

    def _bisect(self, suspect: Term, term: set[int]) -> Moves[Term]:
        """Fill `term` with the literals that the disagreement needs, one search for each.

        Gives up, with an empty term, if another search is on the same trail or has explained it.
        """
        rest = sorted(suspect - term)
        self.random.shuffle(rest)
        while rest:
            # Find the shortest run of `rest` that disagrees together with `term`.
            low, high = max(0, 2 - len(term)), len(rest)
            probably_whole = low == 0 and len(term) in self._recent_orders
            missing = min(tuning.MOST_EXPECTED, max(1, self._recent_orders[-1] - len(term)))
            known = len(self.model.coefficients)
            while low < high:
                # The run ends at the last of the missing literals, so it tends to be long.
                middle = int(((max(low - 1, 0) ** missing + high**missing) / 2) ** (1 / missing))
                middle = 0 if probably_whole and low == 0 else min(max(middle, low), high - 1)
                if (yield from self.disagrees(Term([*term, *rest[:middle]]))):
                    high = middle
                else:
                    low = middle + 1
                if len(self.partial_terms) > 1 and self._is_overtaken(term, rest[:high]):
                    return Term()
                if len(self.model.coefficients) != known:
                    known = len(self.model.coefficients)
                    if not (yield from self.disagrees(Term([*term, *rest[:high]]))):
                        return Term()
            if high == 0:
                break
            term.add(rest[high - 1])
            del rest[high - 1 :]
        if len(suspect) > len(term) + 2:
            self._recent_orders.append(len(term))
        return Term(term)

    def _is_overtaken(self, term: set[int], rest: list[int]) -> bool:
        """Whether a search that is further on seems to be isolating the same term."""
        within = term.union(rest)
        return any(
            len(other) > len(term) and other <= within and (len(other) > 2 or other & term)
            for other in self.partial_terms
        )

    def _is_free(self, lead: Term) -> bool:
        return not self.partial_terms or all(
            partial and not partial <= lead for partial in self.partial_terms
        )

    def _change_of(self, literal: int) -> int:
        variable, state = divmod(literal, STATES)
        return (state ^ self._states[variable]) << variable * self.codec.width

    def _values(self, point: int) -> np.ndarray:
        return self.archive.values[self.archive.ids[self.archive.key(point)]]

    def _first_order_model(self) -> tuple[Polynomial, np.ndarray]:
        """Read the single changes from the archive: the climb or the scan has paid for them.

        Also returns each objective's precision.
        """
        codec, singles, values = self.codec, {}, [self.anchor_values]
        for variable, step in self.codec.changes:
            neighbour = codec.shifted(self._anchor_point, variable, step)
            state = (self._states[variable] + step) % codec.sizes[variable]
            if (score := self.archive.score(neighbour)) > UNUSABLE:
                singles[variable * STATES + state] = score - self._anchor_score
                values.append(self._values(neighbour))
        columns = np.array(values).T.clip(UNUSABLE, -UNUSABLE)
        precisions = np.array([precision(column) for column in columns])
        return Polynomial(singles, float(precisions @ self.archive.weights)), precisions


def precision(scores: np.ndarray) -> float:
    """The rounding error to expect in a score, at whatever scale and float width they come."""
    mantissas = np.frexp(scores)[0]
    fits_single, is_short = ((mantissas * 2**bits % 1 == 0).all() for bits in (24, 18))
    is_single = fits_single and not is_short and (scores % 1).any()
    size = np.abs(scores).max()
    return float(size * 2.0**-23 if is_single else size * 2.0**-50 + np.ptp(scores) * 1e-11)
