"""Make a run's engine, and bring it to where its journal left off without calling the objective."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from os import PathLike
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from eda.checkpoint.layout import UNHEARD, WITH_ITS_BATCH, Step
from eda.evaluation.outcomes import Outcomes
from eda.runtime.engine import Engine
from eda.runtime.settings import Settings

if TYPE_CHECKING:
    from eda.checkpoint.journal import Journal
    from eda.checkpoint.reading import Stored


def open_engine(
    settings: Settings, *, workers: int = 1, vectorized: bool = False, lends: bool = False
) -> Engine:
    make = partial(Engine, settings, vectorized=vectorized, lends=lends)
    fresh_seed = int(np.random.default_rng().integers(2**32))
    seed, width = fresh_seed if settings.seed is None else settings.seed, settings.batch or workers
    if settings.checkpoint is None:
        engine = make(seed, width)
    else:
        journal = _open_journal(settings.checkpoint, settings, seed, width)
        try:
            engine = _resume(journal, settings, make)
        except BaseException:
            journal.close()
            raise
    if settings.seconds is not None:
        engine.deadline = perf_counter() + settings.seconds
    return engine


def _open_journal(path: str | PathLike[str], settings: Settings, seed: int, width: int) -> Journal:
    """A journal that does not exist yet is one with nothing to replay."""
    from eda.checkpoint.journal import Journal

    sizes = {"batch": width, "budget": settings.budget_hint}
    header = settings.journalled | sizes | {"seed": seed, "restart": 0, "start": sizes}
    return Journal(path, settings.space, header)


def _resume(journal: Journal, settings: Settings, make: Callable[[int, int], Engine]) -> Engine:
    stored, header = journal.stored, journal.stored.settings
    seed = header["seed"] if settings.seed is None else settings.seed
    width, total = settings.batch or header["batch"], len(stored.numbers)
    sizes = {"batch": width, "budget": settings.budget_hint}
    changed = settings.journalled | sizes | {"seed": seed}
    # What was added by hand may have overrun the budget that the journal was written under.
    is_cut = (settings.budget or inf) < (header["budget"] or inf)
    most = (settings.budget or total) if is_cut else total

    engine = make(seed, width)
    engine.hint(header["start"]["batch"], header["start"]["budget"])
    _begin(engine, stored, 0 if stored.is_carried else header["restart"], most)
    replay = Replay(engine, stored, most)
    if not stored.is_carried and replay.run():
        if replay.is_cut_short:
            engine.points.waiting.clear()  # the journal knows more of them than this run does
        engine.journal = journal
        if engine.stop_reason is None:
            engine.record(*replay.unheard())
            engine.settle(quietly=True)
            if any(header[name] != size for name, size in sizes.items()):
                engine.resize(width, settings.budget_hint)
            if any(header.get(name) != value for name, value in changed.items()):
                journal.change(changed)
    else:
        note = f"The search starts anew from all {total:,} stored evaluations."
        if stored.is_carried:
            note = f"The space has changed, and holds every point of the journal. {note}"
        else:
            note = (
                f"The run departed from its journal after {engine.paid:,} evaluations "
                f"(other settings, another version or another machine). {note}"
            )
            warnings.warn(note, stacklevel=4)
        engine = make(seed, width)
        engine.notes.append(note)
        restart = int(stored.numbers[-1]) + 1 if total else 0
        _begin(engine, stored, restart, most)
        engine.journal = journal
        if engine.stop_reason is None:
            afresh = {"restart": restart, "start": sizes, "estimate": None}
            journal.change(changed | afresh, forget_steps=True)
            if len(outstanding := stored.outstanding()):
                engine.enter(outstanding)
    if engine.paid < total and engine.stop_reason == "budget":
        engine.notes.append(
            f"The journal holds {total:,} evaluations, more than the budget; "
            "the later ones are left out of this result."
        )
    for note in journal.warnings:
        warnings.warn(note, stacklevel=4)
        engine.notes.append(note)
    journal.commit()
    engine.settle()
    return engine


def _begin(engine: Engine, stored: Stored, restart: int, most: int) -> None:
    """From the first `most` stored evaluations numbered below `restart`."""
    if restart:
        count = min(int(stored.numbers.searchsorted(restart)), most)
        engine.begin_from(stored.rows[:count], stored.outcomes(range(count)), restart)
        engine.settle(quietly=True)


class Replay:
    """Takes a journal's steps again, and answers them with at most `most` of its evaluations."""

    def __init__(self, engine: Engine, stored: Stored, most: int) -> None:
        self._engine, self._stored, self._most = engine, stored, most
        self._numbers: list[int] = stored.numbers.tolist()
        #: The places of the evaluations not yet given, by the step before which they are due.
        self._due: dict[int, list[int]] = defaultdict(list)
        first = int(stored.numbers.searchsorted(engine.points.next_number))
        for place, step in enumerate(stored.heard_at[first:].tolist(), first):
            self._due[step].append(place)
        self._of_version_1 = self._due.pop(WITH_ITS_BATCH, [])[::-1]
        self._unheard = self._due.pop(UNHEARD, [])
        self._steps = max([0, *self._due, *(index + 1 for index in stored.steps)])
        #: Whether the run met a limit that the journal goes beyond.
        self.is_cut_short = False

    def run(self) -> bool:
        """False if the search asks for something else than it did."""
        engine, old = self._engine, self._of_version_1
        while True:
            due = self._due.pop(engine.steps, [])
            while old and self._numbers[old[-1]] < engine.points.next_number:
                due.append(old.pop())
            if not self._give(sorted(due)):
                return False
            if engine.steps >= self._steps and not old:
                break
            engine.settle(quietly=True)
            if engine.stop_reason:
                return self._end_early()
            if not self._take(self._stored.steps.get(engine.steps)):
                return False
        if engine.stop_reason:
            return True
        if not self._are_outstanding(self._unheard):
            return False
        if not self._unheard and engine.paid and self._has_met_a_limit():
            engine.settle()
        return True

    def unheard(self) -> tuple[Sequence[int], Outcomes]:
        """The evaluations that were saved just before the run was killed."""
        places = self._unheard[: self._most - self._engine.paid]
        return [self._numbers[place] for place in places], self._stored.outcomes(places)

    def _has_met_a_limit(self) -> bool:
        engine = self._engine
        return bool(engine.stopping) or engine.paid >= (engine.settings.budget or inf)

    def _take(self, step: Step | None) -> bool:
        engine = self._engine
        if step is None:
            return not engine.points.waiting and len(engine.repeat(None)[0]) > 0
        if step.kind == "propose":
            numbers, rows = engine.repeat(step.count)
            is_same = step.rows is None or np.array_equal(rows, step.rows)
            return is_same and list(numbers) == step.numbers
        if step.kind == "enter":
            return step.rows is not None and list(engine.enter(step.rows)) == step.numbers
        if step.kind == "resize":
            engine.resize(step.batch, step.budget)
        elif all(number in engine.points.waiting for number in step.numbers):
            engine.cancel(step.numbers)
        else:
            return False
        return True

    def _give(self, places: list[int]) -> bool:
        if len(places) > (room := self._most - self._engine.paid):
            places, self.is_cut_short = places[:room], True
        if not self._are_outstanding(places):
            return False
        self._engine.hold([self._numbers[place] for place in places], self._stored.outcomes(places))
        return True

    def _are_outstanding(self, places: list[int]) -> bool:
        points, numbers = self._engine.points, [self._numbers[place] for place in places]
        if not all(number in points.waiting for number in numbers):
            return False
        return np.array_equal(points.rows(numbers), self._stored.rows.take(places, axis=0))

    def _end_early(self) -> bool:
        """Count what came in after the limit was met, as the run itself would have."""
        self.is_cut_short, waiting = True, self._engine.points.waiting
        late = sorted(place for places in [*self._due.values(), self._unheard] for place in places)
        late = [place for place in late if self._numbers[place] in waiting]
        return self._engine.stop_reason in ("budget", "target") and self._give(late)
