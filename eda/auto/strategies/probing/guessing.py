"""Sets that are likely to be terms, given the known ones, and what trying them has cost."""

from bisect import insort
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from operator import itemgetter
from random import Random

from eda.auto import tuning
from eda.auto.strategies.probing.polynomial import STATES, Polynomial, Term


class GuessQueue:
    """Somewhere to look for terms, with what a term has lately cost there."""

    def __init__(self) -> None:
        self.queue: list[tuple[int, Iterator[Term]]] = []
        self._evaluations, self._terms = 2.0, 1.0
        self._taken: set[Term] = set()

    def __bool__(self) -> bool:
        return bool(self.queue)

    @property
    def cost(self) -> float:
        return self._evaluations / max(self._terms, 1e-9)

    def record(self, evaluations: float, terms: int) -> None:
        fading = (1 - 1 / tuning.LONG_MEMORY) ** evaluations
        self._evaluations = self._evaluations * fading + evaluations
        self._terms = self._terms * fading + terms

    def offer(self, order: int, guesses: Iterator[Term]) -> None:
        """Large and new come first: a model that is not sparse gives itself away soonest so."""
        insort(self.queue, (order, guesses), key=itemgetter(0))

    def take(self, model: Polynomial) -> Term:
        """The next guess, or an empty term."""
        while self.queue:
            for guess in self.queue[-1][1]:
                is_valid = len({literal // STATES for literal in guess}) == len(guess)
                if is_valid and guess not in model.coefficients and guess not in self._taken:
                    self._taken.add(guess)
                    return guess
            self.queue.pop()
        return Term()


def completions(model: Polynomial, term: Term) -> Iterator[Term]:
    """The sets that hold the term and one more literal, and are terms without any one literal."""
    for literal in sorted(set.intersection(*(model.neighbours[each] for each in term))):
        guess = term | {literal}
        if all(guess - {each} in model.measured for each in term):
            yield guess


def extensions(model: Polynomial, term: Term) -> Iterator[Term]:
    """The term with one more literal that is linked to two or more of its own."""
    links = Counter(b for a in sorted(term) for b in model.neighbours[a] - term)
    yield from (term | {literal} for literal, count in links.most_common() if count > 1)


def closures(model: Polynomial, a: int, b: int) -> Iterator[Term]:
    """The pairs that would close a triangle on the link between a and b."""
    for near, far in ((a, b), (b, a)):
        for literal in sorted(model.neighbours[far] - model.neighbours[near] - {near}):
            yield Term((near, literal))


class Squares(GuessQueue):
    """Sets of one literal and some that are three links from it, as in any grid or mesh."""

    def __init__(self, random: Random) -> None:
        super().__init__()
        self._random = random
        self._centres: deque[int] = deque()
        self._tried: dict[int, set[int]] = defaultdict(set)
        #: The literal that the latest set was made for.
        self.centre = 0

    def __bool__(self) -> bool:
        return bool(self._centres)

    def watch(self, link: Term) -> None:
        self._centres.extend(sorted(link))

    def take(self, model: Polynomial) -> Term:
        links = model.neighbours
        while self._centres:
            centre = self.centre = self._centres.popleft()
            near = links[centre] | {centre}
            if len(links[centre]) > tuning.MOST_MESH_LINKS:
                continue
            second = {b for a in near for b in links[a]} | near
            third = {b for a in second for b in links[a]} - second - self._tried[centre]
            chosen = {literal // STATES: literal for literal in sorted(third)}
            chosen.pop(centre // STATES, None)
            if len(chosen) > 1:
                return Term([centre, *chosen.values()])
        return Term()

    def clear(self, centre: int, others: Term) -> None:
        """Hear that no term links these."""
        self._tried[centre] |= others
        for other in others:
            self._tried[other].add(centre)
