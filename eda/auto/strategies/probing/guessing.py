"""Sets that are likely to be terms, given the known ones, and what trying them has cost."""

from bisect import insort
from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

from eda.auto.strategies.probing.polynomial import STATES, Polynomial, Term


class GuessQueue:
    """Somewhere to look for terms, with what a term has lately cost there."""

    def __init__(self) -> None:
        self.queue: list[tuple[int, Iterator[Term]]] = []
        self._evaluations, self._terms = 2.0, 1.0

    @property
    def cost(self) -> float:
        return self._evaluations / max(self._terms, 1e-9)

    def record(self, evaluations: int, terms: int) -> None:
        fading = 0.99**evaluations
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
                if is_valid and guess not in model.coefficients:
                    return guess
            self.queue.pop()
        return Term()


def extensions(model: Polynomial, term: Term) -> Iterator[Term]:
    """The term with one more literal that is linked to two or more of its own."""
    links = Counter(b for a in sorted(term) for b in model.neighbours[a] - term)
    yield from (term | {literal} for literal, count in links.most_common() if count > 1)


def closures(model: Polynomial, a: int, b: int) -> Iterator[Term]:
    """The pairs that would close a triangle on the link between a and b."""
    for near, far in ((a, b), (b, a)):
        for literal in sorted(model.neighbours[far] - model.neighbours[near] - {near}):
            yield Term((near, literal))
