"""One run over a study's parameters, whose points are lent to trials."""

from __future__ import annotations

from collections import defaultdict
from copy import copy
from typing import TypeAlias, cast

import numpy as np

from eda.adapters.optuna_conditions import Condition, Conditions, Path
from eda.adapters.optuna_earlier import EarlierTrials
from eda.adapters.optuna_history import History, TrialRecord
from eda.adapters.optuna_parameters import Parameter, Setting, is_same, setting_at
from eda.core.algorithm import Algorithm
from eda.runtime.run import Run
from problems.spaces.named import Space

Values: TypeAlias = dict[str, float]
#: A run without a budget needs some other limit.
_NO_LIMIT_SECONDS = 1e9
#: After this many proposals that would only repeat a trial, one is drawn at random.
_MOST_ANSWERED = 30


class Layout:
    """What is searched. A study's layout changes now and then, and its search starts anew.

    held: parameters that someone else keeps at one setting. Trials with another do not count.
    """

    def __init__(self, parameters: dict[str, Parameter], held: dict[str, Setting]) -> None:
        self.parameters, self.held = parameters, held
        self._conditions = Conditions({name: each.variable for name, each in parameters.items()})
        self._read = 0

    def conditions(self, history: History) -> dict[str, Condition]:
        news, self._read = history.finished[self._read :], len(history.finished)
        paths = [Path(self.values(r), r.is_complete) for r in news if self.counts(r)]
        self._conditions.learn([path for path in paths if path.values])
        return self._conditions.found

    def space(self, conditions: dict[str, Condition]) -> Space:
        variables = {name: copy(each.variable) for name, each in self.parameters.items()}
        for name, condition in conditions.items():
            variables[name].when = condition
        return Space(variables)

    def counts(self, record: TrialRecord) -> bool:
        return all(record.settings.get(name, at) == at for name, at in self.held.items())

    def values(self, record: TrialRecord) -> dict[str, float | None]:
        """Of the parameters that the trial asked for; None for one that is out of range."""
        return {
            name: self.parameters[name].value(setting, record.distributions[name])
            for name, setting in record.settings.items()
            if name in self.parameters
        }

    def follows(self, record: TrialRecord, point: Values) -> bool:
        """Whether the trial took from `point` all that it asked for."""
        for name, setting in record.settings.items():
            if parameter := self.parameters.get(name):
                if name not in point:
                    return False
                meant = parameter.setting(point[name], record.distributions[name])
                if not is_same(meant, setting):
                    return False
        return self.counts(record)


class StudySearch:
    def __init__(
        self,
        history: History,
        layout: Layout,
        rng: np.random.Generator,
        *,
        algorithm: Algorithm,
        noisy: bool,
        batch: int,
        earlier: EarlierTrials,
    ) -> None:
        self._history, self.layout, self._rng = history, layout, rng
        self._noisy, self._takes_conditions = noisy, "structured" in algorithm.spaces
        self._conditions = self._latest_conditions()
        self._space = layout.space(self._conditions)
        self._run = Run(
            self._space,
            algorithm=algorithm,
            # Names that no parameter has.
            objectives={f"\0{i}": sense for i, sense in enumerate(history.directions)},
            seconds=_NO_LIMIT_SECONDS,
            seed=int(rng.integers(2**32)),
            noisy=noisy,
            batch=batch,
            earlier=earlier.sources(layout.parameters, self._space, history.directions),
        )
        self._lent: dict[int, list[Values]] = defaultdict(list)
        self._told = 0
        #: Whether it ever had a point to give.
        self.has_lent = False

    @property
    def done(self) -> bool:
        return self._run.done

    def suits(self, layout: Layout) -> bool:
        return layout is self.layout and self._conditions == self._latest_conditions()

    def _latest_conditions(self) -> dict[str, Condition]:
        return self.layout.conditions(self._history) if self._takes_conditions else {}

    def lend(self, number: int) -> Values | None:
        """A new point for that trial; None if the algorithm has to wait, or has ended."""
        self._catch_up()
        answered = 0
        while not self.done and (asked := cast("list[Values]", self._run.ask(1))):
            point, self.has_lent = asked[0], True
            if twin := self._under_way(point):
                self._lent[twin.number].append(point)
            elif known := self._answer(point):
                self._tell(point, known)
                if (answered := answered + 1) == _MOST_ANSWERED:
                    drawn = self._space.decode(self._space.sample(_MOST_ANSWERED, self._rng))
                    return next((other for other in drawn if not self._answer(other)), point)
            else:
                self._lent[number].append(point)
                return point
        return None

    def _catch_up(self) -> None:
        news, self._told = self._history.finished[self._told :], len(self._history.finished)
        others: list[tuple[Values, TrialRecord]] = []
        for record in news:
            is_told = False
            for point in self._lent.pop(record.number, ()):
                if self.done:
                    return
                if self.layout.follows(record, point):
                    self._tell(point, record)
                    is_told = True
                else:
                    self._run.cancel([point])
            if not is_told and (own := self._point_of(record)):
                others.append((own, record))
        if others and not self.done:
            points, records = [point for point, _ in others], [record for _, record in others]
            values = np.array([record.values for record in records])
            self._run.add(points, values, violations=[r.violation for r in records])

    def _tell(self, point: Values, record: TrialRecord) -> None:
        self._run.tell([point], np.array([record.values]), violations=[record.violation])

    def _under_way(self, point: Values) -> TrialRecord | None:
        """Another process may be at this very point."""
        for record in self._history.running.values():
            is_free = record.number not in self._lent and record.settings.keys() >= point.keys()
            if is_free and self.layout.follows(record, point):
                return record
        return None

    def _answer(self, point: Values) -> TrialRecord | None:
        """A trial that `point` would repeat, as it differs in nothing that the trial asked for."""
        history = self._history
        for record in () if self._noisy else history.finished:
            if record.is_complete and self.layout.follows(record, point):
                # One from before a parameter first appeared may be of an earlier objective.
                unasked = point.keys() - record.settings.keys()
                if all(history.first_asked[name] < record.number for name in unasked):
                    return record
        return None

    def _point_of(self, record: TrialRecord) -> Values | None:
        """None if the trial lies outside this layout."""
        values = self.layout.values(record)
        if not values or None in values.values() or not self.layout.counts(record):
            return None
        for name, parameter in self.layout.parameters.items():
            if name not in values:  # It had no effect on the trial, so any value will do.
                asked = parameter.distribution or self._history.distributions[name]
                values[name] = parameter.value(setting_at(asked, self._rng.random()), asked)
        return cast(Values, values)
