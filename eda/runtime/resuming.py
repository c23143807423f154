"""Make a run's engine, and bring it to where its journal left off without calling the objective."""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from eda.checkpoint.layout import UNHEARD, WITH_ITS_BATCH, Header, Step
from eda.checkpoint.sources import as_setting, from_setting
from eda.evaluation.outcomes import Outcomes
from eda.runtime.engine import Engine
from eda.runtime.settings import Settings
from problems.spaces.base import SearchSpace
from problems.spaces.named import Space
from problems.spaces.variables import Choice

if TYPE_CHECKING:
    from eda.checkpoint.journal import Journal
    from eda.checkpoint.reading import Stored
    from eda.runtime.rechecking import Today


def open_engine(
    settings: Settings,
    today: Today | None = None,
    *,
    workers: int = 1,
    vectorized: bool = False,
    lends: bool = False,
) -> Engine:
    """`today` is the objective, for a run that has both a journal and a function to call."""
    make = partial(Engine, settings, vectorized=vectorized, lends=lends)
    fresh_seed = int(np.random.default_rng().integers(2**32))
    seed, width = fresh_seed if settings.seed is None else settings.seed, settings.batch or workers
    if settings.checkpoint is None:
        engine = make(seed, width)
    else:
        from eda.checkpoint.journal import Journal

        # A journal that does not exist yet is one with nothing to replay.
        sizes = {"batch": width, "budget": settings.budget_hint}
        header = settings.journalled | sizes | {"seed": seed, "restart": 0, "start": sizes}
        identity = {"fingerprint": today.fingerprint} if today else {}
        header |= {"earlier": as_setting(settings.sources)} if settings.sources else {}
        header |= {"described": names} if (names := _described(settings.space)) else {}
        journal = Journal(settings.checkpoint, settings.space, header | identity)
        try:
            engine = _Resumption(journal, settings, make, today).engine
        except BaseException:
            journal.close()
            raise
    if settings.seconds is not None:
        engine.deadline = perf_counter() + settings.seconds
    return engine


class _Resumption:
    """Replays the journal, or else starts the search anew from all its evaluations."""

    def __init__(
        self,
        journal: Journal,
        settings: Settings,
        make: Callable[[int, int], Engine],
        today: Today | None,
    ) -> None:
        _require_measured(journal, settings.limited)
        verdict = today.examine(journal) if today else None
        earlier, has_others = _settle_sources(journal, settings)
        described, has_lost = _settle_descriptors(journal, settings.space)
        header, total = journal.stored.settings, len(journal.stored.numbers)
        seed = header["seed"] if settings.seed is None else settings.seed
        self._journal, self._width = journal, settings.batch or header["batch"]
        self._sizes = {"batch": self._width, "budget": settings.budget_hint}
        self._changed = settings.journalled | self._sizes | {"seed": seed} | earlier | described
        # What was added by hand may have overrun the budget that the journal was written under.
        is_cut = (settings.budget or inf) < (header["budget"] or inf)
        self._most = (settings.budget or total) if is_cut else total

        self.engine = make(seed, self._width)
        anew = f"The search starts anew from all {total:,} stored evaluations."
        if journal.stored.is_carried:
            self._restart(f"The space has changed, and holds every point of the journal. {anew}")
        elif has_others and total:
            self._restart(f"The earlier campaigns are not the journal's. {anew}")
        elif has_lost and total:
            self._restart(f"The descriptors are not the journal's. {anew}")
        elif total and header.get("aims") != self._changed["aims"]:
            self._restart(f"The limits or the values to match have changed. {anew}")
        elif verdict and verdict.retried:
            self._restart(f"A point that failed no longer does, so all are tried again. {anew}")
        elif not self._replay():
            note = (
                f"The run departed from its journal after {self.engine.paid:,} evaluations "
                f"(other settings, another version or another machine). {anew}"
            )
            warnings.warn(note, stacklevel=5)
            self.engine = make(seed, self._width)
            self._restart(note)
        engine = self.engine
        if verdict:
            verdict.apply(engine)
        if engine.paid < total and engine.stop_reason == "budget":
            engine.notes.append(
                f"The journal holds {total:,} evaluations, more than the budget; "
                "the later ones are left out of this result."
            )
        for note in journal.warnings:
            warnings.warn(note, stacklevel=5)
            engine.notes.append(note)
        journal.commit()
        engine.settle()

    def _replay(self) -> bool:
        """False if the search departs from the journal."""
        engine, stored, header = self.engine, self._journal.stored, self._journal.stored.settings
        engine.hint(header["start"]["batch"], header["start"]["budget"])
        _begin(engine, stored, header["restart"], self._most)
        if not (replay := Replay(engine, stored, self._most)).run():
            return False
        if replay.is_cut_short:
            engine.points.waiting.clear()  # the journal knows more of them than this run does
        engine.journal = self._journal
        if engine.stop_reason is None:
            engine.record(*replay.unheard())
            engine.settle(quietly=True)
            if any(header[name] != size for name, size in self._sizes.items()):
                engine.resize(self._width, engine.settings.budget_hint)
            if any(header.get(name) != value for name, value in self._changed.items()):
                self._journal.change(self._changed)
        return True

    def _restart(self, note: str) -> None:
        engine, stored = self.engine, self._journal.stored
        engine.notes.append(note)
        restart = int(stored.numbers[-1]) + 1 if len(stored.numbers) else 0
        _begin(engine, stored, restart, self._most)
        engine.journal = self._journal
        if engine.stop_reason is None:
            afresh = {"restart": restart, "start": self._sizes, "estimate": None}
            self._journal.change(self._changed | afresh, forget_steps=True)
            if len(outstanding := stored.outstanding()):
                engine.enter(outstanding)


def _settle_sources(journal: Journal, settings: Settings) -> tuple[Header, bool]:
    """Take the journal's earlier campaigns if the call names none.

    Returns the setting to store, and whether it differs from the journal's.
    """
    stored = journal.stored.settings.get("earlier", [])
    if settings.sources is None and stored and journal.stored.is_carried:
        journal.warnings.append(
            f"The journal has its earlier campaigns ({', '.join(each['name'] for each in stored)}) "
            "in the old space only, so they are not used. Give them again as `earlier`."
        )
    elif settings.sources is None:
        settings.sources = from_setting(stored, settings.space, len(settings.signs))
    wanted = as_setting(settings.sources or ())
    return {"earlier": wanted} if wanted or stored else {}, wanted != stored


def _settle_descriptors(journal: Journal, space: SearchSpace) -> tuple[Header, bool]:
    """A journal keeps only which variables had them. Returns that setting, and if any is lost."""
    stored, wanted = journal.stored.settings.get("described", []), _described(space)
    if lost := [name for name in stored if name not in wanted]:
        journal.warnings.append(
            f"The journal's run had descriptors for {', '.join(map(repr, lost))}, which a journal "
            "does not keep. To go on using them, give them again in the space."
        )
    return {"described": wanted} if wanted or stored else {}, bool(lost)


def _described(space: SearchSpace) -> list[str]:
    named = zip(space.names, space.variables, strict=True) if isinstance(space, Space) else ()
    return [name for name, each in named if isinstance(each, Choice) and each.descriptors]


def _require_measured(journal: Journal, limited: Sequence[str]) -> None:
    stored = journal.stored
    for name in limited:
        for place in np.flatnonzero(
            np.isfinite(np.atleast_2d(stored.values.T)).all(axis=0)
        ).tolist():
            if not isinstance(stored.outputs.get(place, {}).get(name), int | float):
                raise ValueError(
                    f"{journal.path} has evaluations with no number for {name!r}, so they cannot "
                    "be held to its limit; choose another checkpoint file."
                )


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
