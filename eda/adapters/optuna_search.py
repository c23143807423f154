"""One run over a study's parameters, whose points are lent to trials."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TypeAlias, cast

import numpy as np

from eda.adapters.optuna_history import History, TrialRecord
from eda.adapters.optuna_parameters import Parameter, Setting, setting_at
from eda.core.algorithm import Algorithm
from eda.runtime.run import Run
from problems.spaces.named import Space

Values: TypeAlias = dict[str, float]
#: A run without a budget needs some other limit.
_NO_LIMIT_SECONDS = 1e9


@dataclass(frozen=True)
class Layout:
    """What is searched. A study's layout changes now and then, and its search starts anew."""

    parameters: dict[str, Parameter]
    #: Parameters that someone else keeps at one setting. Trials with another do not count.
    held: dict[str, Setting]


class StudySearch:
    def __init__(
        self,
        history: History,
        layout: Layout,
        rng: np.random.Generator,
        *,
        algorithm: str | Algorithm,
        noisy: bool,
        batch: int,
    ) -> None:
        self._history, self.layout, self._rng = history, layout, rng
        space = Space({name: parameter.variable for name, parameter in layout.parameters.items()})
        self._run = Run(
            space,
            algorithm=algorithm,
            sense=history.directions[0],
            seconds=_NO_LIMIT_SECONDS,
            seed=int(rng.integers(2**32)),
            noisy=noisy,
            batch=batch,
        )
        self._lent: dict[int, list[Values]] = defaultdict(list)
        self._told = 0
        #: Whether it ever had a point to give.
        self.has_lent = False

    @property
    def done(self) -> bool:
        return self._run.done

    def lend(self, number: int) -> Values | None:
        """A new point for that trial; None if the algorithm has to wait, or has ended."""
        self._catch_up()
        while not self.done and (asked := cast("list[Values]", self._run.ask(1))):
            self.has_lent = True
            # Another process may be at this very point.
            twins = (r for r in self._history.running.values() if self._is_at(r, asked[0]))
            twin = next((r.number for r in twins if r.number not in self._lent), number)
            self._lent[twin].append(asked[0])
            if twin == number:
                return asked[0]
        return None

    def _catch_up(self) -> None:
        news, self._told = self._history.finished[self._told :], len(self._history.finished)
        others: list[tuple[Values, TrialRecord]] = []
        for record in news:
            is_told = False
            for point in self._lent.pop(record.number, ()):
                if self.done:
                    return
                if self._follows(record, point):
                    self._run.tell([point], self._values([record]), violations=[record.violation])
                    is_told = True
                else:
                    self._run.cancel([point])
            if not is_told and (own := self._point_of(record)):
                others.append((own, record))
        if others and not self.done:
            points, records = [point for point, _ in others], [record for _, record in others]
            self._run.add(points, self._values(records), violations=[r.violation for r in records])

    def _values(self, records: list[TrialRecord]) -> np.ndarray:
        return np.array([record.values for record in records])[:, 0]

    def _follows(self, record: TrialRecord, point: Values) -> bool:
        """Whether the trial took from `point` all that it asked for."""
        for name, setting in record.settings.items():
            if parameter := self.layout.parameters.get(name):
                meant = parameter.setting(point[name], record.distributions[name])
                if meant is not setting and meant != setting:
                    return False
        return self._counts(record)

    def _is_at(self, record: TrialRecord, point: Values) -> bool:
        return record.settings.keys() >= point.keys() and self._follows(record, point)

    def _counts(self, record: TrialRecord) -> bool:
        return all(record.settings.get(name, at) == at for name, at in self.layout.held.items())

    def _point_of(self, record: TrialRecord) -> Values | None:
        """None if the trial lies outside this layout."""
        if not self._counts(record) or record.settings.keys().isdisjoint(self.layout.parameters):
            return None
        point = {}
        for name, parameter in self.layout.parameters.items():
            if name in record.settings:
                value = parameter.value(record.settings[name], record.distributions[name])
            else:  # It had no effect on the trial, so any value will do.
                asked = parameter.distribution or self._history.distributions[name]
                value = parameter.value(setting_at(asked, self._rng.random()), asked)
            if value is None:
                return None
            point[name] = value
        return point
