"""What a report reads of a run. `Result` is one, and shows itself in a notebook as its report."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from eda.core.population import Population
from eda.explanation import Explanation
from problems.spaces.base import SearchSpace
from problems.spaces.types import Point, Row

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from depnet.network.graph import DependencyNetwork


class Evaluations(Protocol):
    @property
    def outcomes(self) -> Population: ...

    @property
    def numbers(self) -> np.ndarray: ...


class FinishedRun(Protocol):
    x: Point | None
    value: float
    standard_error: float
    repeats: int
    optimal: bool
    sense: str
    objectives: dict[str, str]
    evaluations: int
    failures: int
    stop_reason: str | None
    algorithm: str | None
    problem: str | None
    seed: int
    timings: dict[str, float]
    notes: list[str]
    _space: SearchSpace
    _row: Row | None

    @property
    def feasible(self) -> bool: ...

    @property
    def history(self) -> pd.DataFrame: ...

    @property
    def earlier(self) -> pd.DataFrame: ...

    @property
    def network(self) -> DependencyNetwork | None: ...

    @property
    def _front(self) -> Population: ...

    @property
    def _kept(self) -> Evaluations: ...

    def explanation(self, objective: str | None = None) -> Explanation: ...
