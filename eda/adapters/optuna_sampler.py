"""Let an Optuna study draw its trials from a run."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import Any
from zlib import crc32

import numpy as np

try:
    from optuna import Study
    from optuna.distributions import BaseDistribution
    from optuna.samplers import BaseSampler
    from optuna.trial import FrozenTrial
except ImportError:
    raise ImportError('the Optuna sampler needs Optuna: pip install ".[optuna]"') from None

from eda.adapters.optuna_earlier import EarlierTrials
from eda.adapters.optuna_history import History
from eda.adapters.optuna_parameters import Setting, holds, setting_at
from eda.adapters.optuna_search import Layout, StudySearch, Values
from eda.core import registry
from eda.core.algorithm import Algorithm
from eda.runtime.earlier import EarlierLike
from problems.checks import whole_number


class OptunaSampler(BaseSampler):
    """An Optuna sampler that proposes with one of this package's algorithms.

    algorithm: a name from `algorithms()`, or an algorithm.
    seed:      the same seed repeats a study whose trials run one at a time.
    noisy:     the objective may give different values for one setting.
    batch:     how many trials run at once, as a hint; any `n_jobs` works without it.
    earlier:   related campaigns, as in `minimize`, or studies. A table's results are called
               `value`, or `values_0`, `values_1`, ... as Optuna calls them. Notes on how they
               were read go to Optuna's log.

    The space is every parameter that a trial has suggested so far, and the search starts from the
    study's past trials. It learns which parameters belong to which branch. A pruned trial counts by
    its last report. A study may have several directions. While a population algorithm waits for
    the end of its generation, `auto` proposes for the free jobs.

    >>> import eda, optuna
    >>> optuna.logging.set_verbosity(optuna.logging.WARNING)
    >>> study = optuna.create_study(sampler=eda.OptunaSampler(seed=1))
    >>> study.optimize(lambda trial: (trial.suggest_int("x", 0, 20) - 7) ** 2, n_trials=21)
    >>> study.best_params
    {'x': 7}
    """

    def __init__(
        self,
        *,
        algorithm: str | Algorithm = "auto",
        seed: int | None = None,
        noisy: bool = False,
        batch: int = 1,
        earlier: EarlierLike | Study | Sequence[Study] | None = None,
    ) -> None:
        self._earlier = EarlierTrials(earlier)
        self._algorithms = [algorithm] if algorithm == "auto" else [algorithm, "auto"]
        self._noisy, self._batch = noisy, whole_number("batch", batch)
        self._entropy = int(np.random.default_rng(seed).integers(2**63))
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._owner: tuple[str, object, int] | None = None
        self._study: Study | None = None
        self._history = History([])
        self._layout = Layout({}, {})
        self._searches: dict[int, StudySearch] = {}
        self._lent: dict[int, tuple[Layout, Values]] = {}

    def reseed_rng(self) -> None:
        self._entropy = int(np.random.default_rng().integers(2**63))

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            return self._read(study).searchable()

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Setting]:
        with self._lock:
            history = self._read(study)
            parameters = {name: history.parameter(name, d) for name, d in search_space.items()}
            parameters = {
                name: parameter
                for name, parameter in parameters.items()
                if not (parameter.distribution and parameter.distribution.single())
            }
            if not parameters:
                return {}
            held, layout = history.held(parameters), self._layout
            if (parameters, held) != (layout.parameters, layout.held):
                layout = self._layout = Layout(parameters, held)
            point = self._propose(history, layout, trial.number)
            self._lent = {n: lent for n, lent in self._lent.items() if n in history.running}
            self._lent[trial.number] = layout, point
            # The range of a moving parameter is known only when the trial asks for it.
            return {
                name: self._give(trial, name, search_space[name])
                for name, parameter in parameters.items()
                if parameter.distribution
            }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Setting:
        with self._lock:
            self._follow(study)
            return self._give(trial, param_name, param_distribution)

    def _give(self, trial: FrozenTrial, name: str, asked: BaseDistribution) -> Setting:
        """From the trial's point. For a new parameter or range, by `earlier` or else at random."""
        layout, point = self._lent.get(trial.number, (None, {}))
        is_lent = layout is not None and name in point
        setting = layout.parameters[name].setting(point[name], asked) if layout and is_lent else 0
        if not is_lent or not holds(asked, setting):
            setting = setting_at(asked, self._rng(trial.number, name).random())
            if not self._history.finished:
                known = self._earlier.setting(name, asked, self._history.directions, trial.number)
                setting = next(iter(known), setting)
        self._history.record(trial.number).given[name] = setting
        return setting

    def _propose(self, history: History, layout: Layout, number: int) -> Values:
        """Empty only when every point of the space has been tried."""
        for place, chosen in enumerate(self._algorithms):
            search = self._searches.get(place)
            if search and search.suits(layout):
                if point := search.lend(number):
                    return point
                if not (search.done and search.has_lent):
                    continue
            rng = self._rng(number, str(place))
            algorithm = registry.algorithm(chosen) if isinstance(chosen, str) else chosen
            search = self._searches[place] = StudySearch(
                history,
                layout,
                rng,
                algorithm=algorithm,
                noisy=self._noisy,
                batch=self._batch,
                earlier=self._earlier,
            )
            if point := search.lend(number):
                return point
        return {}

    def _rng(self, number: int, purpose: str) -> np.random.Generator:
        """By the trial's number, so that copies of one sampler in other processes differ."""
        return np.random.default_rng([self._entropy, number, crc32(ascii(purpose).encode())])

    def _read(self, study: Study) -> History:
        self._follow(study)
        self._history.read(study.get_trials(deepcopy=False))
        return self._history

    def _follow(self, study: Study) -> None:
        # Names are unique only within a storage. A forked process must not replay its parent.
        owner = study.study_name, getattr(study, "_storage", None), os.getpid()
        if owner == self._owner and study is self._study:
            return
        directions = [way.name[:3].lower() for way in study.directions]
        is_same = owner == self._owner and directions == self._history.directions
        if not (is_same and self._history.is_of(study.get_trials(deepcopy=False))):
            self._forget()
            self._history = History(directions)
        self._owner, self._study = owner, study

    def __getstate__(self) -> dict[str, object]:
        return {
            name: vars(self)[name]
            for name in ("_algorithms", "_noisy", "_batch", "_entropy", "_earlier")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_earlier": EarlierTrials(None)} | state, _lock=threading.Lock())
        self._forget()
