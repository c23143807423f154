"""Find the objective's terms by asking it, and propose the best point of the model so far."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from math import inf, log, log2
from typing import TYPE_CHECKING

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import UNUSABLE
from eda.auto.strategies.discrete.climbing import Climb
from eda.auto.strategies.probing.enumeration import Groups
from eda.auto.strategies.probing.experiments import Experiments
from eda.auto.strategies.probing.guessing import (
    GuessQueue,
    Squares,
    closures,
    completions,
    extensions,
)
from eda.auto.strategies.probing.known_links import Scan, known_guesses
from eda.auto.strategies.probing.polynomial import STATES, Polynomial, Term
from eda.auto.strategy import DiscreteStrategy, Moves
from eda.core.task import Task
from problems.spaces.types import Row

if TYPE_CHECKING:
    from eda.auto.strategies.annealing.annealer import Annealer


class Prober:
    """Builds a sparse polynomial around the best point, and anneals it.

    A set of changes whose gain the model gets wrong holds an unknown term. Sets are drawn at
    random, sized so that about half hold one, or are guessed while guessing is cheaper.
    """

    def __init__(self, owner: Probing, anchor: int) -> None:
        self._owner, self.archive, self.codec = owner, owner.archive, owner.codec
        self.rng, self.random = owner.rng, owner.random
        self._experiments = Experiments(owner, anchor)
        self.model = self._experiments.model
        #: Whether each of the latest unseen far-off points was predicted exactly.
        self.checks: deque[bool] = deque(maxlen=tuning.LONG_MEMORY)
        self._literals = np.array(list(self.model.singles), dtype=np.int64)
        self._movable = len(np.unique(self._literals // STATES))
        self._parts: list[Term] = []  # of new terms, still to be checked
        self._at_random, self._closing = GuessQueue(), GuessQueue()
        #: For terms of two, three, and more literals: an objective may have one order and no next.
        self._extending = GuessQueue(), GuessQueue(), GuessQueue()
        self._squares = Squares(self.random)
        pairs, cliques = known_guesses(owner.task.known_links, self.model.singles, self.random)
        self._completing = GuessQueue(), GuessQueue()  # pairs, and larger terms
        self._surest = pairs, *self._completing, cliques
        #: Until the surest sources first fail or run dry, if links were known.
        self._follows_known = bool(pairs)
        self._finding = 0  # searches that are looking for a term
        self._size, self._draws, self._streak = tuning.FIRST_SET_SIZE, 0, 0
        self._usual_size = self._size
        self._bits = log2(len(self._literals) + 2)  # the evaluations that locate one literal
        self._credit, self._trust = len(self._literals) * self._bits, 1.0
        self._groups = Groups(self.model, self._experiments.anchor, self.codec.sizes)
        self._annealer: Annealer | None = None
        self._annealed, self._is_cut = 0.0, False
        #: The model's best points, for any search to try, and how many of them were of no use.
        self._proposals: Iterator[Row] | None = None
        self._unusable = 0
        self._next_proposal = tuning.FIRST_PROPOSAL * len(self.archive)
        self._streak_to_propose = tuning.CONVINCING_STREAK

    @property
    def is_exact(self) -> bool:
        return self._streak >= tuning.CONVINCING_STREAK

    @property
    def is_promising(self) -> bool:
        return self._credit > self._owner.spent

    def models(self) -> list[Polynomial]:
        """One for each objective."""
        return [self._experiments.model_of(k) for k in range(self.archive.objectives)]

    @property
    def is_hopeless(self) -> bool:
        terms, orders = len(self.model.coefficients), self.model.orders
        is_dense = terms - orders[2] - orders[3] > tuning.MOST_LARGE_TERMS * len(self._literals)
        return is_dense or terms > tuning.MOST_TERMS or self._movable < 2

    @property
    def is_finishing(self) -> bool:
        """Whether an exact model seems within the budget, or is there and has yet to be solved."""
        if self._proposals and self.is_exact:
            return True
        room = (self._owner.task.budget or inf) - self.archive.paid
        if self._follows_known:
            return room > tuning.CLIMB_SWEEPS * len(self._literals)
        if self._streak > tuning.SETTLED_STREAK or not self.is_promising:
            return False
        return (
            len(self.model.coefficients) < tuning.TELLING_TERMS or self._evaluations_left() < room
        )

    def _evaluations_left(self) -> float:
        """What the terms that are still unknown will cost, at the price so far."""
        # Half of the random sets hold an unknown pair, which says how many pairs there are.
        unknown = log(2) * (len(self._literals) / self._usual_size) ** 2
        return unknown * self._owner.spent / max(len(self.model.coefficients), 1)

    def search(self) -> Moves[None]:
        self._credit += tuning.SEARCH_CREDIT * self._bits  # for a bisection that has yet to pay
        while True:
            yield self.archive.best_point  # free, but hands back control if all is known
            is_due = len(self.archive) >= self._next_proposal
            if self._proposals:
                if (row := next(self._proposals, None)) is None:
                    self._proposals = None
                else:
                    yield from self._try(row)
            elif is_due or self._streak >= self._streak_to_propose:
                yield from self._think()
            elif self._parts:
                yield from self._follow(self._parts.pop())
            elif not self._follows_known or any(map(self._pays, self._surest)):
                yield from self._find_term()
            elif self._finding:
                return  # what is under way may bring more guesses
            else:
                self._follows_known, self._next_proposal = False, 0

    def _find_term(self) -> Moves[None]:
        experiments, source = self._experiments, self._cheapest_source()
        asked_before = experiments.asked
        self._finding += 1
        if source is self._at_random:
            largest = inf if self.is_exact else tuning.LEAD_SIZES * self._size
            suspect = experiments.smallest_lead(largest)
            suspect = suspect or (yield from self._random_lead())
        else:
            suspect = source.take(self.model)
        centre = self._squares.centre if source is self._squares else None
        found = yield from self._follow(suspect, centre)
        if centre is not None and not found:
            self._squares.clear(centre, suspect)
        source.record((experiments.asked - asked_before) / self._finding, found)
        self._finding -= 1

    def _cheapest_source(self) -> GuessQueue:
        for source in (*self._surest, *self._extending[::-1], self._closing, self._squares):
            # An occasional try lets a source that has stopped paying recover.
            lucky = self.random.random() < tuning.GUESS_CHANCE
            if self._pays(source) or (source and lucky):
                return source
        return self._at_random

    def _pays(self, source: GuessQueue) -> bool:
        return bool(source) and source.cost < max(tuning.CHEAP_GUESS, self._at_random.cost)

    def _random_lead(self) -> Moves[Term]:
        experiments = self._experiments
        self._draws += 1
        size, half = self._size, self._movable / 2
        near, far = (share * half for share in tuning.FAR_OFF)
        is_audit = self._draws % tuning.AUDIT_EVERY == 0
        if is_audit or size >= half:
            size = self.random.uniform(near, max(size, far))
        shuffled = self.rng.permutation(self._literals)
        if not self.codec.is_binary:
            shuffled = shuffled[np.sort(np.unique(shuffled // STATES, return_index=True)[1])]
        literals = Term(shuffled[: max(2, round(size))].tolist())
        for partial in experiments.partial_terms:  # keep clear of terms that others are isolating
            if partial and partial <= literals and len(literals) > 2:
                literals -= {min(partial)}
        is_unseen = not self.archive.knows(experiments.point(literals))
        wrong = yield from experiments.disagrees(literals)
        if len(literals) >= near - 1 and experiments.is_usable(literals):
            self._streak = 0 if wrong or any(experiments.partial_terms) else self._streak + 1
            if is_unseen:
                self.checks.append(not wrong)
        if is_audit:
            return Term()
        is_hit = wrong or not experiments.is_usable(literals)
        grown = self._size * tuning.SET_GROWTH ** (-1 if is_hit else 1)
        self._size = min(max(grown, 2.0), self._movable)
        self._usual_size += (self._size - self._usual_size) / min(
            1 + self._draws / 4, tuning.SHORT_MEMORY
        )
        return literals if wrong else Term()

    def _follow(self, suspect: Term, centre: int | None = None) -> Moves[bool]:
        """Learn a term from a set, if the model is wrong about it."""
        if not (yield from self._experiments.disagrees(suspect)):
            return False
        term = yield from self._experiments.isolate(suspect, centre)
        if term:
            self._learn(term)
        return bool(term)

    def _learn(self, term: Term) -> None:
        # New links and small terms are the signs of a sparse model; large dense ones, of none.
        links, earning = self.model.new_links(term), self._bits * self._trust
        overlaps = any(len(self.model.neighbours[literal]) >= len(term) for literal in term)
        if links and (len(term) < tuning.MIDDLING_TERM or links > len(term)):
            self._credit += tuning.LINK_CREDIT * len(term) * earning
        elif len(term) >= tuning.LARGE_TERM and overlaps:
            self._trust *= tuning.DENSE_TERM_LEAVES
            self._credit *= tuning.DENSE_TERM_LEAVES
        elif len(term) <= tuning.MIDDLING_TERM:
            self._credit += earning
        self._experiments.add(term)
        self._groups.join(term)
        self._annealer, self._streak, self._streak_to_propose = None, 0, tuning.CONVINCING_STREAK
        self._completing[len(term) > 2].offer(-len(term), completions(self.model, term))
        if len(term) > 2:  # terms that cancel each other can hide a smaller one from the bisection
            self._parts += [term - {literal} for literal in sorted(term)]
        if not self._follows_known:
            self._extending[min(len(term), 4) - 2].offer(len(term), extensions(self.model, term))
            if len(term) == 2:
                self._squares.watch(term)
                self._closing.offer(2, closures(self.model, *sorted(term)))

    def _improvements(self, best: Row) -> Iterable[Row]:
        if self._groups.are_small:
            return self._groups.improvements(best)
        from eda.auto.strategies.annealing.annealer import Annealer

        task = self._owner.task
        if not self._annealer:
            terms = self.model.terms(mirrored=self._is_cut)
            self._annealer = Annealer(terms, task.space.sizes, self.rng)
        work = self._earned_work() if self.is_exact or self._is_cut else 0.0
        return self._annealer.improvements(best, work, task.out_of_time)

    def _earned_work(self) -> float:
        """The longer the model has been right, the more machine steps it is worth.

        They grow no faster than the evaluations, so they never dominate a run. Terms that known
        links gave count for what finding them would have cost.
        """
        n, streak = self.codec.n, max(self._streak, tuning.CONVINCING_STREAK)
        worth = min(tuning.STREAK_WORK * n * streak**2, tuning.PAIR_WORK * n**2)
        spent = max(self._owner.spent, self._bits * len(self.model.coefficients))
        earned = tuning.ANNEALING_PER_EVALUATION * spent - self._annealed
        work = min(worth * self.archive.objectives**3, earned / 2, tuning.MOST_ANNEALING)
        self._annealed += work
        return work

    def _think(self) -> Moves[None]:
        """Line up the points that the model takes to be better than the best."""
        paid = len(self.archive)
        self._next_proposal = paid + max(self._movable // 2, paid // tuning.PROPOSALS_PER_DOUBLING)
        self._streak_to_propose = max(tuning.CONVINCING_STREAK, 2 * self._streak)
        if not self._groups.are_small and self.archive.objectives == 1:
            only_pairs = self.model.orders[2] == len(self.model.coefficients)
            self._is_cut = only_pairs and (yield from self._experiments.is_mirrored())
        proposals = self._improvements(self.archive.best_row)
        if self._is_cut and not self.is_exact:
            yield from self._turn_groups([self.archive.best_row, *proposals][-1])
        else:
            self._proposals, self._unusable = iter(proposals), 0

    def _turn_groups(self, row: Row) -> Moves[None]:
        """The known part of a cut does not say which way round each of its groups goes."""
        point, groups = self.codec.pack(row), sorted(self._groups.partition(), key=len)[:-1]
        score = yield point
        if len(groups) <= tuning.TURNED_SHARE * self.codec.n:
            for group in reversed(groups):
                turned = point ^ sum(map(self.codec.mask, group))
                if (found := (yield turned)) >= score:
                    point, score = turned, found

    def _try(self, row: Row) -> Moves[None]:
        point, was_exact = self.codec.pack(row), self.is_exact
        changed = np.flatnonzero(row != self._experiments.anchor)
        literals = Term((changed * STATES + row[changed]).tolist())
        if not literals <= self.model.singles.keys():
            self._proposals = None
            return
        wrong = yield from self._experiments.disagrees(literals)
        if wrong if was_exact else point == self.archive.best_point:
            self.archive.promising.append(point)
        # The model knows nothing of constraints.
        self._unusable += not self._experiments.is_usable(literals)
        if wrong or self._unusable > tuning.MOST_UNUSABLE:
            self._proposals = None
        if wrong:
            self._streak = 0
        else:
            self._credit += 1


class Probing(DiscreteStrategy):
    """Starts a `Prober` where the scan or the first climb ends."""

    prober_kind = Prober

    def __init__(self, archive: Archive, task: Task, climb: Climb) -> None:
        super().__init__(archive, task)
        self._climb = climb
        self.scan = Scan(archive, task) if len(task.known_links) else None
        self.prober: Prober | None = None

    def is_ready(self) -> bool:
        scanned = self.scan.anchor if self.scan else None
        anchor = self._climb.local_optimum if scanned is None else scanned
        may_start = not self.prober and self.archive.is_scaled
        if may_start and anchor is not None and self.archive.score(anchor) > UNUSABLE:
            self.prober = self.prober_kind(self, anchor)
        return self.prober is not None and not (self.prober.is_hopeless or self.archive.is_noisy)

    def is_urgent(self) -> bool:
        return self.prober is not None and self.prober.is_finishing

    def search(self) -> Moves[None]:
        if self.prober:
            yield from self.prober.search()
