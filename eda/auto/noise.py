"""The one treatment of noise: which points to evaluate again, and what to report as the best.

Unless the user has said whether there is noise, the best point is evaluated again a few times in a
run, to find out. Under noise the leading points race.

Points rank by their mean less a few standard errors. One whose mean beats the best's is repeated
until it wins or falls behind. Every value that helps to choose the best is biased by that choice,
so some repeats of the best are *measurements*: they are kept out of the archive, steer nothing,
and alone make the reported value.
"""

from __future__ import annotations

from collections import defaultdict, deque
from itertools import cycle
from math import inf, sqrt
from statistics import fmean

import numpy as np

from eda.auto import tuning
from eda.auto.archive import Archive
from eda.auto.points import UNUSABLE
from eda.core.statistics import CAUTION, Estimate, standard_error
from eda.core.task import Task
from eda.surrogate import DESIGN_POINTS


class Race:
    """Finds the best of the archive's points under noise."""

    def __init__(self, archive: Archive, task: Task) -> None:
        self._archive, self._task = archive, task
        #: How many repeats are under way.
        self.outstanding = 0
        #: For each repeat of a point that is under way, whether it is a measurement.
        self._under_way: dict[int, deque[bool]] = {}
        self._queue: deque[int] = deque()
        self._measurements: dict[int, list[float]] = defaultdict(list)
        self._reported: int | None = None
        self._last_report: tuple[int, int, int, float] | None = None
        #: The point whose latest repeat failed or broke a constraint.
        self._lost: int | None = None
        self._contenders: list[int] = []
        self._purposes = cycle(("best", "measurement", "rival"))
        self._freedom = self._scanned_at = 0
        self._owed, self._counted_at = 1.0, 0
        #: Since the last clear gain: the best score then, and the new points, all and close to it.
        self._standard, self._tried, self._close = UNUSABLE, 0, 0
        # A variable that is not a category counts as ten changes.
        self._changes = max(sum(archive.codec.sizes) - archive.codec.n, 0) or 10 * archive.codec.n
        #: The points that were known at the start, the checks made, and the last point checked.
        self._given, self._checks, self._checked = 0, 0, -1
        self._may_check = False
        self._planned_for: int | None = 0
        self._check_at: list[int] = []

    def start(self) -> None:
        """Hear that the initial points are in. A problem that states its terms is exact."""
        task = self._task
        self._given = self._archive.paid
        self._may_check = task.may_repeat and not (task.problem and task.problem.terms)

    @property
    def is_due(self) -> bool:
        """Whether `next_repeat` may have one."""
        archive = self._archive
        if archive.is_noisy:
            return self._task.may_repeat
        if (budget := self._task.budget) != self._planned_for:
            self._planned_for, self._check_at = budget, self._plan_checks(budget)
        proposed = archive.paid + len(archive.pending) + self.outstanding
        return self._checks < len(self._check_at) and proposed >= self._check_at[self._checks]

    @property
    def has_checked(self) -> bool:
        """Whether the run may end, as far as looking for noise goes."""
        return not (self.outstanding or (self._can_check() and self._checked < 0))

    def next_repeat(self) -> tuple[int, int] | None:
        """The key and point of a repeat, if one is due."""
        archive = self._archive
        if not archive.is_noisy:
            return self._check()
        if archive.best_score > UNUSABLE and self._is_measuring():
            return self._repeat(archive.best, is_measurement=True)
        while queue := self._queue or archive.nominated:
            if repeat := self._repeat(queue.popleft()):
                return repeat
        budget = self._task.budget
        is_closing = budget is not None and archive.paid > (1 - tuning.CLOSING_PART) * budget
        share = tuning.CLOSING_RACE_SHARE if is_closing else tuning.RACE_SHARE
        self._owed = min(
            self._owed + share * (archive.paid - self._counted_at), self._task.batch + 1
        )
        self._counted_at = archive.paid
        if self._owed < 1 or archive.best_score <= UNUSABLE:
            return None
        self._owed -= 1
        return self._spare_repeat()

    def last_repeat(self) -> tuple[int, int] | None:
        """A repeat for a space with no new points. Without a budget, the user expects an end."""
        archive, task = self._archive, self._task
        if not (archive.is_noisy and task.may_repeat):
            return None if self.has_checked or archive.pending else self._check()
        if task.noisy or task.budget is not None:
            return self._spare_repeat()
        measured = len(self._measurements[archive.best]) + self.outstanding
        is_short = (
            archive.is_raced and self._can_measure() and measured < tuning.FEWEST_MEASUREMENTS
        )
        return self._repeat(archive.best, is_measurement=True) if is_short else None

    def _spare_repeat(self) -> tuple[int, int] | None:
        """Of the best point or its closest rival; or of the front's least tried member."""
        archive, purpose = self._archive, next(self._purposes)
        if not len(archive):
            return None
        if len(ids := archive.front.ids):
            tries = archive.repeats[ids] + [len(self._under_way.get(i, ())) for i in ids.tolist()]
            return self._repeat(int(ids[tries.argmin()]))
        rivals = [i for i in self._contenders if i != archive.best and i not in self._under_way]
        if purpose == "rival" and rivals:
            return self._repeat(max(rivals, key=lambda i: self._bound(i, -1)))
        return self._repeat(archive.best, is_measurement=purpose == "measurement")

    def top_up(self, key: int, point: int) -> None:
        """Have a known point evaluated as often as new ones now are."""
        i = self._archive.ids[key]
        self._archive.restore(i, point)
        self._queue.append(i)

    def cancel(self, key: int) -> None:
        if (i := self._archive.ids.get(key)) is not None:
            self._arrive(i)

    def add_repeat(
        self, i: int, point: int, values: list[float], violation: float, measured: np.ndarray | None
    ) -> None:
        """Take another outcome of a known point, whoever asked for it, with any `quantities`."""
        archive = self._archive
        is_usable = not violation and max(map(abs, values)) < tuning.LARGEST_VALUE
        is_usable &= abs(archive.scores[i]) < tuning.LARGEST_VALUE
        if self._arrive(i) and not 0 < violation < inf:
            if is_usable:
                self._measurements[i].append(values[0])
            return
        before, count = archive.scores[i], int(archive.repeats[i])
        if not archive.is_noisy and max(violation, archive.violations[i]) < inf:
            self._task.report.has_repeated = True
            if change := self._change(i, values, violation, measured):
                self._notice(change)
        archive.add_repeat(i, point, values, violation)
        if not is_usable:
            self._lost = i  # asking again could go on for ever
            return
        gap = (archive.scores[i] - before) * (count + 1)
        if archive.is_noisy:
            self._freedom = min(self._freedom + 1, tuning.LONG_MEMORY)
            variance = gap * gap * count / (count + 1)
            archive.noise_variance += (variance - archive.noise_variance) / self._freedom

    def settles(self, i: int) -> bool:
        """Weigh a point's latest outcome. False if it is to be repeated before it is believed."""
        archive, score = self._archive, self._archive.scores[i]
        lost, self._lost = self._lost, None
        if self._is_measuring(arrived=1) and archive.best_score > UNUSABLE:
            return True
        if i not in self._contenders and (score >= archive.best_score or archive.repeats[i] > 1):
            self._contenders.append(i)
        if archive.repeats[i] == 1:
            self._adapt_repeats(score)
        is_usable = score > UNUSABLE and i != lost
        is_short = is_usable and archive.repeats[i] < archive.least_repeats
        if not is_short and (i in self._contenders or archive.paid > self._scanned_at):
            self._rank()
        if is_short or (is_usable and score > archive.best_score):
            if i not in self._under_way and i not in self._queue:
                self._queue.append(i)
            return False
        return True

    def report(self) -> None:
        """Tell the run the best point, or the last to have been measured."""
        archive, report = self._archive, self._task.report
        if archive.best_score <= UNUSABLE or archive.objectives > 1:
            return
        if self._measurements.get(archive.best):
            self._reported = archive.best
        i = archive.best if self._reported is None else self._reported
        if archive.scores[i] < archive.best_score - 2 * CAUTION * self._error(archive.best):
            i = archive.best  # so far ahead that luck is no part of it
        measured, variance = self._measurements.get(i, []), archive.noise_variance
        count = len(measured) or int(archive.repeats[i])
        if (state := (i, count, len(measured), variance)) == self._last_report:
            return
        self._last_report = state
        value = fmean(measured) if measured else archive.scores[i]
        pooled = min(self._freedom, tuning.POOLED_WEIGHT)
        freedom = pooled + max(len(measured) - 1, 0)
        squares = pooled * variance + sum((each - value) ** 2 for each in measured)
        error = standard_error(squares, freedom, count)
        report.estimate = Estimate(archive.rows([i])[0], value, error, count)

    def _can_measure(self) -> bool:
        return abs(self._archive.best_score) < tuning.LARGEST_VALUE and self._lost is None

    def _can_check(self) -> bool:
        return self._may_check and abs(self._archive.best_score) < tuning.LARGEST_VALUE

    def _check(self) -> tuple[int, int] | None:
        """Repeat the best point, to see if its value changes."""
        if self.outstanding or not self._can_check():
            return None
        self._checks, self._checked = self._checks + 1, self._archive.best
        return self._repeat(self._checked)

    def _plan_checks(self, budget: int | None) -> list[int]:
        """In a short run they come sooner, so that there is still time to measure the best."""
        given = self._given
        first, second, third = tuning.NOISE_CHECKS
        if not self._may_check or (budget or inf) - given <= tuning.FEWEST_MEASUREMENTS:
            return []
        if budget is None:
            first = tuning.EARLIEST_CHECK
        elif budget - len(tuning.NOISE_CHECKS) < self._task.space.count <= budget:
            return []  # the budget is for trying every point; `last_repeat` may check afterwards
        else:
            width = min(self._task.batch, (budget - given) // 3)
            second = min(second, max(self._measuring_from(budget) - width - given, 2))
            first = min(first, 2 * second // 3)
        # A very short run can spare only one.
        return [given + at for at in (first, second, third)[first < DESIGN_POINTS :]]

    def _change(
        self, i: int, values: list[float], violation: float, measured: np.ndarray | None
    ) -> float:
        """By how much a repeat differs beyond rounding, in an objective or in what has a limit."""
        archive = self._archive
        now, known = (
            np.array([*values, violation]),
            np.column_stack([archive.values, archive.violations]),
        )
        was = known[i]
        if measured is not None and i in archive.quantities:
            now, was, known = (
                measured,
                archive.quantities[i],
                np.array([*archive.quantities.values()]),
            )
        known = known[np.abs(known).max(axis=1) < tuning.LARGEST_VALUE]
        if not len(known):
            return 0.0
        gaps, spreads = np.abs(now - was), np.abs(was - np.median(known, axis=0))
        rounding = np.maximum(tuning.ROUNDING * np.abs(was), tuning.ROUNDING_OF_SPREAD * spreads)
        return float(gaps[gaps > rounding].max(initial=0))

    def _notice(self, change: float) -> None:
        self._archive.is_noisy = True
        note = f"The objective is noisy: two values of one point differed by {change:.3g}."
        if self._task.may_repeat:
            note += (
                " From then on the leading points were evaluated repeatedly."
                " Pass noisy=True (--noisy) to have that from the start."
            )
        note += " The front has each point's expected means." * (self._archive.objectives > 1)
        self._task.report.notes.append(note)

    def _repeat(self, i: int, *, is_measurement: bool = False) -> tuple[int, int] | None:
        point = self._archive.point(i)
        space = self._task.space
        # A point from earlier data may be one that the rules now forbid.
        if point is None or not (space.is_plain or space.allowed(self._archive.rows([i]))[0]):
            return None
        self._under_way.setdefault(i, deque()).append(is_measurement)
        self.outstanding += 1
        return self._archive.key(point), point

    def _arrive(self, i: int) -> bool:
        """Strike off a repeat, if one was under way; returns whether it was a measurement."""
        if i not in self._under_way:
            return False
        self.outstanding -= 1
        is_measurement = self._under_way[i].popleft()
        if not self._under_way[i]:
            del self._under_way[i]
        return is_measurement

    def _is_measuring(self, arrived: int = 0) -> bool:
        """Whether the budget's last evaluations have come, in which the best stays as it is."""
        archive, budget = self._archive, self._task.budget
        if budget is None or archive.objectives > 1:
            return False
        proposed = archive.paid - arrived + len(archive.pending) + self.outstanding
        return proposed >= self._measuring_from(budget)

    @staticmethod
    def _measuring_from(budget: int) -> int:
        wanted = max(tuning.FEWEST_MEASUREMENTS, round(tuning.MEASURING_SHARE * budget))
        return budget - min(wanted, tuning.MOST_MEASUREMENTS, budget // 3)

    def _error(self, i: int) -> float:
        return sqrt(self._archive.noise_variance / self._archive.repeats[i])

    def _bound(self, i: int, errors: float) -> float:
        return self._archive.scores[i] - errors * self._error(i)

    def _rank(self) -> None:
        archive = self._archive
        if archive.paid > self._scanned_at:
            self._scanned_at = int(tuning.RESCAN_GROWTH * archive.paid)
            ids = archive.kept
        else:
            ids = np.array([i for i in self._contenders if archive.point(i) is not None], int)
        ids = np.union1d(ids, [archive.best])
        scores = np.array([archive.scores[i] for i in ids.tolist()])
        errors = np.sqrt(archive.noise_variance / archive.repeats[ids])
        archive.crown(int(ids[np.argmax(scores - CAUTION * errors)]))
        order = np.argsort(errors - scores, kind="stable")[: tuning.CONTENDERS]
        self._contenders = [archive.best, *ids[order[scores[order] > UNUSABLE]].tolist()]

    def _adapt_repeats(self, score: float) -> None:
        archive = self._archive
        margin = CAUTION * sqrt(archive.noise_variance / archive.least_repeats)
        self._tried += 1
        self._close += score > archive.best_score - margin
        has_gained = self._bound(archive.best, CAUTION) > self._standard
        if has_gained or self._tried > tuning.NOISE_PATIENCE * self._changes:
            if not has_gained and self._close > tuning.TIED_SHARE * self._tried:
                archive.least_repeats = min(2 * archive.least_repeats, tuning.MOST_REPEATS)
            self._standard, self._tried, self._close = archive.best_score, 0, 0
