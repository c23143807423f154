"""Earlier campaigns for a study, whose space is known only as its trials ask for parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.logging import get_logger

from eda.adapters.optuna_parameters import Parameter, Setting
from eda.core.earlier import Source
from eda.runtime.earlier import named, read_earlier
from problems.spaces.named import Space


class EarlierTrials:
    """`given` is as for `minimize`, and may also hold studies."""

    def __init__(self, given: Any) -> None:
        self._given: dict[str, Any] = {
            name: each.trials_dataframe() if isinstance(each, Study) else each
            for name, each in named(given).items()
        }
        self._logged: set[str] = set()

    def sources(
        self, parameters: Mapping[str, Parameter], space: Space, directions: Sequence[str]
    ) -> list[Source]:
        """In the codes of `space`, which is that of the `parameters` with its conditions."""
        if not self._given:
            return []
        found, notes = _read(self._given, parameters, directions)
        for note in notes:  # the campaigns are read again whenever the space grows
            if note not in self._logged:
                self._logged.add(note)
                get_logger("optuna.depnet").warning(note)
        is_moving = np.array([each.distribution is None for each in parameters.values()])
        return [
            replace(
                source,
                rows=space.canonical(source.rows),
                is_known=(source.is_known | ~space.active(source.rows)) & ~is_moving,
            )
            for source in found
        ]

    def setting(
        self, name: str, asked: BaseDistribution, directions: Sequence[str], place: int
    ) -> list[Setting]:
        """Its setting, if any, in the run of that rank of the first campaign that has it."""
        parameter = Parameter(asked)
        for each in self._given.items():
            with suppress(ValueError):  # such as that it lacks the parameter
                source = _read(dict([each]), {name: parameter}, directions)[0][0]
                for i in np.argsort(-source.gains[:, 0], kind="stable")[place : place + 1]:
                    return [parameter.setting(parameter.variable.value(source.rows[i, 0]), asked)]
        return []


def _read(
    given: Mapping[str, Any], parameters: Mapping[str, Parameter], directions: Sequence[str]
) -> tuple[list[Source], list[str]]:
    """Results have the names that `Study.trials_dataframe` gives them."""
    names = [f"values_{i}" for i in range(len(directions))] if len(directions) > 1 else ["value"]
    space = Space({name: each.in_own_terms for name, each in parameters.items()})
    return read_earlier(given, space, dict(zip(names, directions, strict=True)))
