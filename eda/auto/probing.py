"""Find the objective's terms by asking it, and propose the best point of the model so far."""

from bisect import insort
from collections import Counter, deque
from collections.abc import Iterator
from functools import lru_cache
from math import log2
from operator import itemgetter

import numpy as np

from eda.auto.annealing import Annealer
from eda.auto.commons import Commons, Strategy
from eda.auto.points import UNUSABLE, Moves
from eda.auto.polynomial import STATES, Polynomial, Term

_OPEN_LEADS = 64
_MAX_TERMS = 200_000
_MAX_HIGH_ORDER_TERMS = 20  # per literal; past this, the model is not sparse and only gets slow
_CONVINCING_STREAK = 6  # far-off points in a row that the model must predict to count as exact
_SETTLED_STREAK = 200
_MAX_ANNEALING = 400_000_000  # machine steps between two evaluations: about half a second


class _Source:
    """Somewhere to look for terms, with what a term has lately cost there."""

    def __init__(self) -> None:
        self.candidates: list[tuple[int, Iterator[Term]]] = []
        self.evaluations, self.terms = 2.0, 1.0

    def record(self, evaluations: int, terms: int) -> None:
        fading = 0.99**evaluations
        self.evaluations = self.evaluations * fading + evaluations
        self.terms = self.terms * fading + terms

    @property
    def cost(self) -> float:
        return self.evaluations / max(self.terms, 1e-9)


class Prober(Strategy):
    """Group testing for the terms of a `Polynomial` around the best point.

    A set of changes whose gain the model gets wrong holds an unknown term, which bisection
    isolates. Sets are drawn at random, sized so that about half hold one, or are guessed from the
    known terms while guessing is cheaper.
    """

    def __init__(self, commons: Commons) -> None:
        super().__init__(commons)
        self.codec = commons.codec
        self.anchor = self.codec.rows([commons.best])[0]
        self._anchor_point, self._anchor_score = commons.best, commons.best_score
        states, width = self.anchor.tolist(), self.codec.width

        @lru_cache(maxsize=8192)
        def change(literal: int) -> int:
            variable, state = divmod(literal, STATES)
            return (state ^ states[variable]) << variable * width

        self._change = change
        self.model = self._first_order_model()
        #: Whether each of the latest unseen far-off points was predicted exactly.
        self.checks: deque[bool] = deque(maxlen=100)
        self._literals = np.array(list(self.model.singles), dtype=np.int64)
        self._movable = len(np.unique(self._literals // STATES))
        self._leads: dict[Term, float] = {}
        self._recent_orders = deque([2], maxlen=4)
        self._disagreeing: set[Term] = set()  # known to disagree with the model as it stands
        self._parts: list[Term] = []  # of new terms, still to be checked
        self._claims: list[set[int]] = []  # the literals that each bisection under way has found
        self._at_random, self._closing, self._extending = _Source(), _Source(), _Source()
        self._size, self._draws, self._streak, self._asked = 3.0, 0, 0, 0
        self._bits = log2(len(self._literals) + 2)
        self._credit = len(self._literals) * self._bits
        self._annealer: Annealer | None = None
        self._next_proposal = 1.5 * len(commons.scores)
        self._streak_to_propose = _CONVINCING_STREAK

    @property
    def is_exact(self) -> bool:
        return self._streak >= _CONVINCING_STREAK

    @property
    def is_promising(self) -> bool:
        return self._credit > self.spent

    def claim(self) -> float:
        terms = len(self.model.coefficients)
        high_order = terms - self.model.orders[2] - self.model.orders[3]
        too_many = max(2_000, _MAX_HIGH_ORDER_TERMS * len(self._literals))
        if self.commons.slack or self._movable < 2 or terms > _MAX_TERMS or high_order > too_many:
            return 0.0
        if self._streak > _SETTLED_STREAK:
            return max(0.01, 100 / self._streak)
        return 28.0 if self.is_promising else 0.2

    def lane(self) -> Moves[None]:
        self._credit += 6 * self._bits  # each lane has a bisection under way that has yet to pay
        while True:
            yield self._anchor_point  # free, but hands back control even if all else is known too
            is_due = len(self.commons.scores) >= self._next_proposal
            if is_due or self._streak >= self._streak_to_propose:
                yield from self._propose()
            elif self._parts:
                if (yield from self._disagrees(part := self._parts.pop())):
                    yield from self._isolate(part)
            else:
                yield from self._find_term()

    def _first_order_model(self) -> Polynomial:
        """Read the single changes from memory: the climb to the anchor has paid for them."""
        commons, codec, scores = self.commons, self.codec, {}
        states = self.anchor.tolist()
        for variable, step in commons.moves:
            neighbour = codec.shifted(commons.best, variable, step)
            score = commons.scores.get(codec.key(neighbour), UNUSABLE)
            if score > UNUSABLE:
                scores[variable * STATES + (states[variable] + step) % codec.sizes[variable]] = (
                    score
                )
        singles = {literal: score - self._anchor_score for literal, score in scores.items()}
        return Polynomial(singles, _precision(np.array([self._anchor_score, *scores.values()])))

    def _point(self, literals: Term) -> int:
        return self._anchor_point ^ sum(map(self._change, literals))

    def _disagrees(self, literals: Term) -> Moves[bool]:
        """Evaluate a set, and keep it as a lead if the model is wrong about it."""
        if len(literals) < 2:
            return False
        if literals in self._disagreeing:
            return True
        point = self._point(literals)
        score = self.commons.scores.get(self.codec.key(point))
        if score is None:
            self._asked += 1
            score = yield point
        gain = score - self._anchor_score
        if score <= UNUSABLE or not self.model.residual(literals, gain):
            return False
        self._leads[literals] = gain
        self._disagreeing.add(literals)
        if len(self._leads) > _OPEN_LEADS:
            del self._leads[max(self._leads, key=len)]
        return True

    def _find_term(self) -> Moves[None]:
        asked_before = self._asked
        source = self._cheapest_source()
        if source is self._at_random:
            suspect = self._smallest_lead() or (yield from self._random_lead())
        else:
            suspect = yield from self._guessed_lead(source)
        found = bool(suspect) and (yield from self._isolate(suspect))
        source.record(self._asked - asked_before, found)

    def _cheapest_source(self) -> _Source:
        for source in (self._extending, self._closing):
            # An occasional try lets a source that has stopped paying recover.
            lucky = self.commons.random.random() < 0.03
            if source.candidates and (lucky or source.cost < max(4, self._at_random.cost)):
                return source
        return self._at_random

    def _guessed_lead(self, source: _Source) -> Moves[Term]:
        while source.candidates:
            for guess in source.candidates[-1][1]:
                is_valid = len({literal // STATES for literal in guess}) == len(guess)
                if is_valid and guess not in self.model.coefficients:
                    return guess if (yield from self._disagrees(guess)) else Term()
            source.candidates.pop()
        return Term()

    def _smallest_lead(self) -> Term:
        """A known disagreement, unless a fresh random set would be much smaller."""
        while free := [lead for lead in self._leads if self._is_unclaimed(lead)]:
            lead = min(free, key=len)
            if len(lead) > 3 * self._size and not self.is_exact:
                break
            if self.model.residual(lead, self._leads.pop(lead)):
                return lead
        return Term()

    def _is_unclaimed(self, lead: Term) -> bool:
        return not self._claims or all(claimed and not claimed <= lead for claimed in self._claims)

    def _random_lead(self) -> Moves[Term]:
        self._draws += 1
        size, half = self._size, self._movable / 2
        is_audit = self._draws % 64 == 0
        if is_audit or size >= half:
            size = self.commons.random.uniform(0.7 * half, max(size, 1.3 * half))
        shuffled = self.commons.rng.permutation(self._literals)
        if not self.codec.is_binary:
            shuffled = shuffled[np.sort(np.unique(shuffled // STATES, return_index=True)[1])]
        literals = Term(shuffled[: max(2, round(size))].tolist())
        for claimed in self._claims:  # keep clear of the terms that other lanes are isolating
            if claimed and claimed <= literals and len(literals) > 2:
                literals -= {min(claimed)}
        is_unseen = not self.commons.knows(self._point(literals))
        wrong = yield from self._disagrees(literals)
        if len(literals) >= 0.7 * half - 1 and self._is_usable(literals):
            self._streak = 0 if wrong or any(self._claims) else self._streak + 1
            if is_unseen:
                self.checks.append(not wrong)
        if is_audit:
            return Term()
        grown = self._size * (0.9 if wrong or not self._is_usable(literals) else 1.12)
        self._size = min(max(grown, 2.0), self._movable)
        return literals if wrong else Term()

    def _is_usable(self, literals: Term) -> bool:
        return self.commons.scores.get(self.codec.key(self._point(literals)), 0.0) > UNUSABLE

    def _isolate(self, suspect: Term) -> Moves[bool]:
        """Shrink a disagreeing set as far as it will go, and add that as a term."""
        claimed: set[int] = set()
        self._claims.append(claimed)
        term = yield from self._bisect(suspect, claimed)
        self._claims = [other for other in self._claims if other is not claimed]
        if not (yield from self._disagrees(term)):
            return False
        if len(term) > 2:  # terms that cancel each other can hide a smaller one from the bisection
            self._parts += [term - {literal} for literal in sorted(term)]
        self._learn(term, (yield self._point(term)) - self._anchor_score)
        return True

    def _bisect(self, suspect: Term, term: set[int]) -> Moves[Term]:
        """Fill `term` with the literals that the disagreement needs, one search for each.

        Gives up, with an empty term, if another lane is on the same trail or has explained it.
        """
        rest = sorted(suspect)
        self.commons.random.shuffle(rest)
        while rest:
            # Find the shortest run of `rest` that disagrees together with `term`.
            low, high = max(0, 2 - len(term)), len(rest)
            probably_whole = low == 0 and len(term) in self._recent_orders
            missing = min(8, max(1, self._recent_orders[-1] - len(term)))
            known = len(self.model.coefficients)
            while low < high:
                # The run ends at the last of the missing literals, so it tends to be long.
                middle = int(((max(low - 1, 0) ** missing + high**missing) / 2) ** (1 / missing))
                middle = 0 if probably_whole and low == 0 else min(max(middle, low), high - 1)
                if (yield from self._disagrees(Term([*term, *rest[:middle]]))):
                    high = middle
                else:
                    low = middle + 1
                if len(self._claims) > 1 and self._is_overtaken(term, rest[:high]):
                    return Term()
                if len(self.model.coefficients) != known:
                    known = len(self.model.coefficients)
                    if not (yield from self._disagrees(Term([*term, *rest[:high]]))):
                        return Term()
            if high == 0:
                break
            term.add(rest[high - 1])
            del rest[high - 1 :]
        if len(suspect) > len(term) + 2:
            self._recent_orders.append(len(term))
        return Term(term)

    def _is_overtaken(self, term: set[int], rest: list[int]) -> bool:
        """Whether a lane that is further on seems to be isolating the same term."""
        within = term.union(rest)
        return any(
            len(other) > len(term) and other <= within and (len(other) > 2 or other & term)
            for other in self._claims
        )

    def _learn(self, term: Term, gain: float) -> None:
        # New links and small terms are the signs of a sparse model; large dense ones, of none.
        links = self.model.new_links(term)
        if links and (len(term) <= 3 or links > len(term)):
            self._credit += 1.5 * len(term) * self._bits
        elif len(term) > 5 and len(self.model.neighbours[min(term)]) >= len(term):
            self._credit *= 0.6
        elif len(term) <= 4:
            self._credit += self._bits
        self.model.add(term, gain)
        self._annealer, self._streak, self._streak_to_propose = None, 0, _CONVINCING_STREAK
        self._disagreeing.clear()
        # Largest first: a model that is not sparse gives itself away soonest that way.
        insort(self._extending.candidates, (len(term), self._extensions(term)), key=itemgetter(0))
        if len(term) == 2:
            self._closing.candidates.append((2, self._closures(*sorted(term))))

    def _extensions(self, term: Term) -> Iterator[Term]:
        """The term with one more literal that is linked to two or more of its own."""
        links = Counter(b for a in sorted(term) for b in self.model.neighbours[a] - term)
        yield from (term | {literal} for literal, count in links.most_common() if count > 1)

    def _closures(self, a: int, b: int) -> Iterator[Term]:
        """The pairs that would close a triangle on the link between a and b."""
        neighbours = self.model.neighbours
        for near, far in ((a, b), (b, a)):
            for literal in sorted(neighbours[far] - neighbours[near] - {near}):
                yield Term((near, literal))

    def _propose(self) -> Moves[None]:
        """Anneal the model, for longer if it seems exact, and evaluate each better point."""
        commons, codec, was_exact = self.commons, self.codec, self.is_exact
        best = codec.rows([commons.best])[0]
        annealer = self._annealer or Annealer(self.model.terms(), codec.space.sizes, commons.rng)
        self._annealer = annealer
        # The longer the model has been right, the more it is worth annealing; but the work
        # grows no faster than the evaluations, so it never dominates a long run.
        paid = len(commons.scores)
        work = min(300 * codec.n * self._streak**2, 20_000 * codec.n**2) if was_exact else 0
        self._next_proposal = paid + max(self._movable // 2, paid // 8)
        self._streak_to_propose = max(_CONVINCING_STREAK, 2 * self._streak)
        if self._streak > _SETTLED_STREAK:
            work = min(work, 1_000 * paid)
        for row in annealer.improvements(best, min(work, _MAX_ANNEALING)):
            changed = np.flatnonzero(row != self.anchor)
            literals = Term((changed * STATES + row[changed]).tolist())
            if not literals <= self.model.singles.keys():
                break
            wrong = yield from self._disagrees(literals)
            if (not was_exact and codec.pack(row) == commons.best) or (wrong and was_exact):
                commons.arrivals.append(codec.pack(row))
            if wrong:
                self._streak = 0
                break


def _precision(scores: np.ndarray) -> float:
    """The rounding error to expect in a score, at whatever scale and float width they come."""
    mantissas = np.frexp(scores)[0]
    fits_single, is_short = ((mantissas * 2**bits % 1 == 0).all() for bits in (24, 18))
    is_single = fits_single and not is_short and (scores % 1).any()
    size = np.abs(scores).max()
    return float(size * 2.0**-23 if is_single else size * 2.0**-50 + np.ptp(scores) * 1e-11)
