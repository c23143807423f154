"""What a study's trials show of its space, which Optuna defines only by running the objective."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan

from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from eda.adapters.optuna_parameters import Parameter, Setting
from eda.adapters.optuna_pruning import LearningCurves

#: A range has been edited if it seldom changed. It moves if it changed this often,
_MOVES_AFTER = 3
#: and in more than this share of its trials.
_MOVES_ABOVE = 0.1


@dataclass
class TrialRecord:
    """A trial as far as it has got. `values`: None while it runs, NaN if it failed, and an
    estimate if it was pruned."""

    number: int
    settings: dict[str, Setting] = field(default_factory=dict)
    distributions: dict[str, BaseDistribution] = field(default_factory=dict)
    values: list[float] | None = None
    violation: float = 0.0
    is_complete: bool = False
    #: What this sampler handed out. A storage gives back 1 where the trial was given 1.0.
    given: dict[str, Setting] = field(default_factory=dict)


class History:
    def __init__(self, directions: list[str]) -> None:
        self.directions = directions
        self.records: dict[int, TrialRecord] = {}
        self.running: dict[int, TrialRecord] = {}
        #: In the order in which they were seen to end.
        self.finished: list[TrialRecord] = []
        #: The latest range of each parameter, in the order in which they first appeared.
        self.distributions: dict[str, BaseDistribution] = {}
        #: The least number of a trial that asked for each.
        self.first_asked: dict[str, int] = {}
        self._curves = LearningCurves(directions[0]) if len(directions) == 1 else None
        self._uses: Counter[str] = Counter()
        self._changes: Counter[str] = Counter()

    def record(self, number: int) -> TrialRecord:
        if number not in self.records:
            self.records[number] = self.running[number] = TrialRecord(number)
        return self.records[number]

    def read(self, trials: Iterable[FrozenTrial]) -> None:
        for trial in trials:
            if trial.number in self.running or trial.number not in self.records:
                self._update(self.record(trial.number), trial)

    def is_of(self, trials: Sequence[FrozenTrial]) -> bool:
        """Whether these trials hold all that was recorded. A deleted study's name can come back."""
        by_number = {trial.number: trial for trial in trials}
        return all(
            (trial := by_number.get(number))
            and record.settings.items() <= trial.params.items()
            and (record.values is None or trial.state.is_finished())
            and (not record.is_complete or record.values == trial.values)
            for number, record in self.records.items()
        )

    def parameter(self, name: str, distribution: BaseDistribution) -> Parameter:
        changes = self._changes[name]
        moves = changes >= _MOVES_AFTER and changes > _MOVES_ABOVE * self._uses[name]
        return Parameter(None if moves else distribution)

    def searchable(self) -> dict[str, BaseDistribution]:
        return {
            name: distribution
            for name, distribution in self.distributions.items()
            if not distribution.single() or self.parameter(name, distribution).distribution is None
        }

    def held(self, searched: Mapping[str, object]) -> dict[str, Setting]:
        """The parameters left out of the search that the last two trials set alike."""
        if len(self.finished) < 2:
            return {}
        before, last = (record.settings for record in self.finished[-2:])
        left_out = (last.keys() & before.keys()) - searched.keys()
        return {name: last[name] for name in left_out if last[name] == before[name]}

    def _update(self, record: TrialRecord, trial: FrozenTrial) -> None:
        # Copies, since another thread's trial may be adding to them.
        settings, distributions = dict(trial.params), dict(trial.distributions)
        for name, setting in settings.items():
            if name in record.settings or name not in distributions:
                continue
            given = record.given.get(name, setting)
            record.settings[name] = given if given == setting else setting
            record.distributions[name] = distribution = distributions[name]
            self.first_asked[name] = min(self.first_asked.get(name, record.number), record.number)
            self._uses[name] += 1
            self._changes[name] += self.distributions.get(name, distribution) != distribution
            self.distributions[name] = distribution
        if trial.state.is_finished():
            record.is_complete = trial.state == TrialState.COMPLETE
            record.values = trial.values if record.is_complete else [nan] * len(self.directions)
            if self._curves and record.is_complete:
                self._curves.add(trial)
            elif self._curves and trial.state == TrialState.PRUNED:
                record.values = [self._curves.final_value(trial)]
            # From `trial.set_constraint`, which Optuna has had since version 5.
            excesses = getattr(trial, "constraints", {}).values()
            record.violation = sum(max(excess, 0.0) for excess in excesses)
            self.finished.append(self.running.pop(record.number))
