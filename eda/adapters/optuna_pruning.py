"""What a pruned trial would have ended at, judged by the trials that went the whole way."""

from __future__ import annotations

from collections import deque
from math import isfinite, nan

import numpy as np
from optuna.trial import FrozenTrial


class LearningCurves:
    """The intermediate and final values of a study's latest complete trials."""

    def __init__(self, direction: str) -> None:
        self._sign = 1 if direction == "max" else -1
        self._complete: deque[tuple[dict[int, float], float]] = deque(maxlen=100)

    def add(self, trial: FrozenTrial) -> None:
        if trial.value is not None and isfinite(trial.value):
            self._complete.append((trial.intermediate_values, trial.value))

    def final_value(self, pruned: FrozenTrial) -> float:
        """The final value that ranks as its last report did at that step; NaN if it gave none.

        It is no better than the median, since someone thought that the trial was not worth ending.
        """
        step = pruned.last_step
        if step is None or not isfinite(last := pruned.intermediate_values[step]):
            return nan
        if not self._complete:
            return last
        pairs = [(reports.get(step, nan), final) for reports, final in self._complete]
        reports, finals = self._sign * np.transpose(pairs)
        gain, median, has_report = self._sign * last, np.median(finals), np.isfinite(reports)
        if has_report.any():
            reports, finals = np.sort(reports[has_report]), np.sort(finals[has_report])
            gain = np.interp(gain, reports, finals) + min(gain - reports[0], 0)
        return self._sign * float(min(gain, median))
