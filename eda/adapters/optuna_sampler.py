"""Let an Optuna study draw its trials from a run."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Sequence
from math import nan
from typing import Any

import numpy as np

from eda.core.algorithm import Algorithm
from eda.runtime.run import Run
from problems.checks import whole_number
from problems.spaces.arrays import MAX_STATES
from problems.spaces.named import Choice, Int, Real, Space

try:
    from optuna import Study
    from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
    from optuna.samplers import BaseSampler, RandomSampler
    from optuna.trial import FrozenTrial, TrialState
except ImportError:
    raise ImportError('the Optuna sampler needs Optuna: pip install ".[optuna]"') from None

_Distributions = dict[str, BaseDistribution]
_NO_LIMIT = 2**62


class OptunaSampler(BaseSampler):
    """Use it as `optuna.create_study(sampler=eda.OptunaSampler())`.

    The space is every parameter that a finished trial has suggested, so conditional parameters
    work; one whose range changes between trials is drawn at random. The search starts from the
    study's past trials. A failed or pruned trial is a failed point. Set `batch` to the number of
    trials that run at once. For the arguments see `maximize`.
    """

    def __init__(
        self,
        *,
        algorithm: str | Algorithm = "auto",
        seed: int | None = None,
        noisy: bool = False,
        batch: int = 1,
    ) -> None:
        batch = whole_number("batch", batch)
        self._options: dict[str, Any] = {"algorithm": algorithm, "noisy": noisy, "batch": batch}
        self._rng = np.random.default_rng(seed)
        self._random = RandomSampler(seed=int(self._rng.integers(2**32)))
        self._search: _Search | None = None
        self._lock = threading.Lock()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> _Distributions:
        if len(study.directions) > 1:
            raise ValueError("OptunaSampler optimises one objective, but the study has several.")
        with self._lock:
            if self._search is None or self._search.is_stale(study, trial):
                self._search = _Search(study, trial, self._rng, self._options)
            return self._search.distributions

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: _Distributions
    ) -> dict[str, Any]:
        with self._lock:
            is_current = self._search is not None and self._search.distributions is search_space
            return self._search.lend(trial) if self._search and is_current else {}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, name: str, distribution: BaseDistribution
    ) -> Any:
        return self._random.sample_independent(study, trial, name, distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        with self._lock:
            if self._search:
                is_complete = state == TrialState.COMPLETE
                self._search.take_back(trial, values[0] if values and is_complete else nan)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_search": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, _lock=threading.Lock())


class _Search:
    """One run, over the parameters that were known when it began."""

    def __init__(
        self, study: Study, current: FrozenTrial, rng: np.random.Generator, options: dict
    ) -> None:
        self._study = study.study_name
        past = study.get_trials(deepcopy=False, states=[TrialState.COMPLETE, TrialState.PRUNED])
        self._seen: _Distributions = {}
        self._unsteady: set[str] = set()
        for trial in past:
            self._note_parameters(trial)
        self._has_changed = False
        self.distributions = {
            name: distribution
            for name, distribution in sorted(self._seen.items())
            if name not in self._unsteady and _is_searchable(distribution)
        }
        self._accounted_for = current.number
        self._free: deque[dict] = deque()
        self._lent: dict[int, dict] = {}
        self._run: Run | None = None
        if not self.distributions or all(trial.state != TrialState.COMPLETE for trial in past):
            return
        space = Space({name: _variable(d) for name, d in self.distributions.items()})
        # A parameter that a trial did not suggest had no effect on it, so any value will do.
        points = space.decode(space.sample(len(past), rng))
        for point, trial in zip(points, past, strict=True):
            point.update(self._point(trial))
        sense, seed = study.direction.name[:3].lower(), int(rng.integers(2**32))
        self._run = Run(space, sense=sense, budget=_NO_LIMIT, seed=seed, initial=points, **options)
        values = [trial.value if trial.state == TrialState.COMPLETE else nan for trial in past]
        self._run.tell(self._run.ask(), values, violations=[_violation(trial) for trial in past])

    def is_stale(self, study: Study, trial: FrozenTrial) -> bool:
        """Trials that came from elsewhere are taken in once they are a fifth of the rest."""
        missed = trial.number - self._accounted_for
        is_behind = missed > self._accounted_for // 5 + len(self._lent)
        return (
            self._run is None or self._has_changed or is_behind or study.study_name != self._study
        )

    def lend(self, trial: FrozenTrial) -> dict[str, Any]:
        """The trial's parameters; none if every point of the batch is out."""
        if self._run is not None and not (self._free or self._lent or self._run.done):
            self._free.extend(self._run.ask())
        if not self._free:
            return {}
        self._accounted_for += 1
        point = self._lent[trial.number] = self._free.popleft()
        return {name: _parameter(self.distributions[name], value) for name, value in point.items()}

    def take_back(self, trial: FrozenTrial, value: float) -> None:
        if value == value:
            self._note_parameters(trial)
        point = self._lent.pop(trial.number, None)
        if point is None or self._run is None or self._has_changed:
            return
        if self._point(trial).items() <= point.items():
            self._run.tell(point, value, violations=_violation(trial))
        else:  # An enqueued trial fixed some parameters itself.
            self._free.appendleft(point)
            self._accounted_for -= 1

    def _note_parameters(self, trial: FrozenTrial) -> None:
        for name, distribution in trial.distributions.items():
            if name not in self._seen:
                self._seen[name], self._has_changed = distribution, True
            elif self._seen[name] != distribution and name not in self._unsteady:
                self._unsteady.add(name)
                self._has_changed = True

    def _point(self, trial: FrozenTrial) -> dict[str, Any]:
        return {
            name: _value(distribution, trial.params[name])
            for name, distribution in self.distributions.items()
            if trial.distributions.get(name) == distribution
        }


def _is_searchable(distribution: BaseDistribution) -> bool:
    return not distribution.single() and len(getattr(distribution, "choices", ())) <= MAX_STATES


def _is_grid(distribution: Any) -> bool:
    return distribution.step is not None and not distribution.log


def _variable(distribution: Any) -> Choice | Int | Real:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(range(len(distribution.choices)))
    if _is_grid(distribution):
        return Int(0, _value(distribution, distribution.high))
    kind = Int if isinstance(distribution, IntDistribution) else Real
    return kind(distribution.low, distribution.high, log=distribution.log)


def _value(distribution: Any, parameter: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return int(distribution.to_internal_repr(parameter))
    # An enqueued trial may lie outside its range.
    inside = min(max(parameter, distribution.low), distribution.high)
    return (
        round((inside - distribution.low) / distribution.step) if _is_grid(distribution) else inside
    )


def _parameter(distribution: Any, value: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[value]
    if _is_grid(distribution):
        return min(distribution.low + value * distribution.step, distribution.high)
    return value


def _violation(trial: FrozenTrial) -> float:
    """From `trial.set_constraint`, which Optuna has had since version 5."""
    return sum(max(value, 0.0) for value in getattr(trial, "constraints", {}).values())
