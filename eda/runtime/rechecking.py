"""When an objective's fingerprint has changed, find out whether its stored values still hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eda.checkpoint.identity import Fingerprint, fingerprint, in_both_states, matches
from eda.core.statistics import Replicates
from eda.evaluation.dispatch import Dispatcher
from eda.evaluation.judging import measured
from eda.evaluation.outcomes import Outcomes
from problems.spaces.types import Rows

if TYPE_CHECKING:
    from eda.checkpoint.journal import Journal
    from eda.checkpoint.reading import Stored
    from eda.evaluation.objective import Objective
    from eda.evaluation.workers import Workers
    from eda.runtime.engine import Engine
    from eda.runtime.settings import Settings

#: Evaluates an array of one row with today's objective.
Measure = Callable[[Rows], Outcomes]

_ROUNDING = 1e-9
#: Noise is estimated from this many repeats, and values may differ by this many times its size. A
#: stored best is the luckiest of many, which alone puts it about three above its mean.
_LEAST_REPEATS, _MOST_DEVIATIONS = 4, 6.0
#: These failures can only be tried again in a worker, where they cannot take the run down.
_FATAL = ("TimeoutError", "ChildProcessError: the worker")


class Comparison:
    """Holds stored evaluations against today's. `table` has them as `measured` gives them."""

    def __init__(
        self,
        rows: Rows,
        table: np.ndarray,
        measure: Measure,
        *,
        noisy: bool,
        limited: Sequence[str] = (),
    ) -> None:
        self._rows, self._table, self._measure = rows, table, measure
        self._noisy, self._limited = noisy, limited
        #: What was measured today, and at which places among the stored.
        self.outcomes, self.places = Outcomes(), list[int]()

    def again(self, place: int) -> np.ndarray:
        """Today's values and violation of a stored point."""
        self.outcomes.extend(outcome := self._measure(self._rows[place : place + 1]))
        self.places.append(place)
        return measured(outcome, self._limited)[0]

    def agrees(self, place: int) -> bool:
        """Up to rounding, or else up to the noise that repeats show, stored or made now."""
        stored = Replicates(self._rows, self._table)
        was, today = stored.means[stored.which[place]], [self.again(place)]
        if not np.isfinite(today[0]).all():
            return False
        if np.allclose(today[0], was, rtol=_ROUNDING, atol=0):
            return True
        squares, repeats = stored.squares, int(stored.freedom[0])
        while repeats + len(today) <= _LEAST_REPEATS:
            if repeats + len(today) > 1 and not (self._noisy or (squares + _scatter(today)).any()):
                return False
            today.append(self.again(place))
        noise = np.sqrt((squares + _scatter(today)) / (repeats + len(today) - 1))
        slack = _MOST_DEVIATIONS * noise + _ROUNDING * abs(was)
        return bool((abs(np.mean(today, axis=0) - was) <= slack).all())


def _scatter(samples: Sequence[np.ndarray]) -> np.ndarray:
    return len(samples) * (np.array(samples) - samples[0]).var(axis=0)


@dataclass
class Verdict:
    """What a run must do before it goes on: evaluate `rows`, unless `outcomes` has them."""

    rows: Rows
    outcomes: Outcomes = field(default_factory=Outcomes)

    @property
    def retried(self) -> bool:
        """Whether the rows are stored failures."""
        return len(self.rows) > len(self.outcomes.values)

    def apply(self, engine: Engine) -> None:
        if len(self.rows) and not engine.stop_reason:
            numbers = engine.enter(self.rows)
            engine.record(numbers[: len(self.outcomes.values)], self.outcomes)


class Today:
    """A run's objective as it is now, beside the one that wrote the journal."""

    def __init__(self, job: Objective, pool: Workers | None, settings: Settings) -> None:
        self._job, self._pool, self._settings = job, pool, settings
        self.fingerprint = self._fingerprint()

    def examine(self, journal: Journal) -> Verdict:
        """Set the journal's evaluations aside if they no longer hold, and say what was found."""
        stored, verdict = journal.stored, Verdict(self._settings.no_rows)
        if matches(stored.settings.get("fingerprint"), self.fingerprint):
            return verdict
        good, table, failed = self._sorted(stored)
        noisy, limited = self._settings.noisy, self._settings.limited
        comparison = Comparison(good, table, self._measure, noisy=noisy, limited=limited)
        if len(good) and not self._holds(comparison, good, table):
            journal.warnings.append(
                "The objective has changed: it gives other values than the journal has. The "
                f"{len(stored.rows):,} earlier evaluations no longer count, and are kept in "
                f"{journal.set_aside()}."
            )
            return Verdict(good[comparison.places], comparison.outcomes)
        if len(failed) and self._succeeds(failed[:1]):
            # The old fingerprint stays, in case this run ends before it has tried them all.
            return Verdict(failed)
        journal.change({"fingerprint": self.fingerprint})
        return verdict

    def note_state(self, journal: Journal) -> None:
        """As the run ends, since the objective may have changed what it holds."""
        kept, now = journal.stored.settings.get("fingerprint"), self._fingerprint()
        if kept and matches(kept, self.fingerprint) and now["code"][0] not in kept["code"]:
            journal.change({"fingerprint": in_both_states(kept, now)})

    def _fingerprint(self) -> Fingerprint:
        rules, timeout = self._job.rules, self._pool and self._pool.parcel.timeout
        parts = self._job.function, rules.constraints, rules.violation, timeout
        return fingerprint(*parts, besides=Path(self._settings.checkpoint or ""))

    def _sorted(self, stored: Stored) -> tuple[Rows, np.ndarray, Rows]:
        """Of the points that may be evaluated: those with values, their table, and the others."""
        table = measured(stored.outcomes(range(len(stored.rows))), self._settings.limited)
        is_allowed, is_good = stored.space.allowed(stored.rows), np.isfinite(table).all(axis=1)
        good = stored.rows[is_good & is_allowed]
        known, failed = {row.tobytes() for row in (*good, *stored.outstanding())}, []
        for place in np.flatnonzero(~is_good & is_allowed).tolist():
            is_safe = self._pool or not (stored.errors[place] or "").startswith(_FATAL)
            if is_safe and (key := stored.rows[place].tobytes()) not in known:
                known.add(key)
                failed.append(place)
        return good, table[is_good & is_allowed], stored.rows[failed]

    def _holds(self, comparison: Comparison, rows: Rows, table: np.ndarray) -> bool:
        """At the best point, and at the one least like it."""
        best = int(np.lexsort([-self._settings.sign * table[:, 0], table[:, -1]])[0])
        spans = np.ptp(rows, axis=0).astype(float)
        other = int((abs(rows - rows[best].astype(float)) @ (1 / (spans + (spans == 0)))).argmax())
        holds, errors = comparison.agrees(best), comparison.outcomes.errors
        # An error at the best point may be a slip that breaks every point.
        if other != best and (errors or holds):
            holds &= comparison.agrees(other)
        if len(errors) == len(comparison.places):
            raise ValueError(
                f"the objective now fails where the journal has values ({errors[0]}). Mend it, "
                "or choose another checkpoint file."
            )
        return holds

    def _succeeds(self, row: Rows) -> bool:
        try:
            outcome = self._measure(row)
        except Exception:  # as it did before, when errors may have been skipped
            return False
        return bool(np.isfinite(measured(outcome, self._settings.limited)).all())

    def _measure(self, row: Rows) -> Outcomes:
        outcomes = Outcomes()
        if self._pool is None:
            self._job.evaluate(row, outcomes)
            return outcomes
        dispatcher = Dispatcher(self._pool, 1, lambda _, more: outcomes.extend(more))
        dispatcher.send([0], row)
        while dispatcher.is_busy:
            dispatcher.collect()
        return outcomes
