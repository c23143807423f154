"""Pay for points and remember their scores: once each, or repeatedly where there is noise."""

from math import inf, sqrt
from statistics import median

import numpy as np

from eda.auto.points import UNUSABLE, score_of
from eda.auto.strategy import Commons
from eda.core.population import Population
from eda.core.task import Report, Steps

_NOISE_CHECKS = (8, 150, 3_000)  # after this many points, the best is evaluated once more


class ExactMemory:
    """For an objective that should always give one point the same value."""

    def __init__(self, commons: Commons, report: Report) -> None:
        self.commons, self.report = commons, report
        self._checks = [inf, *reversed(_NOISE_CHECKS)]

    def pay(self, points: list[int]) -> Steps[None]:
        commons = self.commons
        rows = commons.codec.rows(points)
        told = yield rows
        if told.rows is rows:
            self.remember(points, told)
        else:  # a local search has moved them
            self.remember([commons.codec.pack(row) for row in told.rows], told)
            for point, score in zip(points, _scores(told), strict=True):
                commons.scores.setdefault(commons.codec.key(point), score)
            self._checks = [inf]
        if len(commons.scores) >= self._checks[-1]:
            self._checks.pop()
            yield from self._check_for_noise()

    def remember(self, points: list[int], told: Population) -> None:
        for i, score in enumerate(_scores(told)):
            self.commons.file(points[i], score)

    def _check_for_noise(self) -> Steps[None]:
        commons = self.commons
        if len(commons.scores) >= commons.codec.count:
            return
        first, (second,) = commons.best_score, _scores((yield commons.codec.rows([commons.best])))
        if min(first, second) > UNUSABLE and abs(first - second) > 1e-12 * abs(first):
            self._checks, commons.slack = [inf], abs(first - second) / 2
            self.report.notes.append(
                "The objective is noisy: two values of one point differed by "
                f"{abs(first - second):.3g}, so the best value may be luck. "
                "Pass noisy=True (--noisy) to have points re-evaluated."
            )


class NoisyMemory:
    """Scores are means. A point must hold up under more evaluations before it counts as the best.

    When the search has stalled and the noise is large beside the steps that it must tell apart,
    everything is forgotten, and each point is evaluated twice as often from then on.
    """

    def __init__(self, commons: Commons, report: Report) -> None:
        self.commons, self.report = commons, report
        self._repeats, self._paid, self._rounds, self._paid_at_last_gain = 1, 0, 0, 0
        self._best_values: list[float] = []
        self._squares, self._freedom = 0.0, 0

    @property
    def _error(self) -> float:
        """The standard error of a remembered score."""
        return sqrt(self._squares / max(self._freedom, 1) / self._repeats)

    def pay(self, points: list[int]) -> Steps[None]:
        commons = self.commons
        samples = yield from self._sample(points, self._repeats)
        for point, values in zip(points, samples, strict=True):
            if _mean(values) > commons.best_score:
                # The values that made it stand out were selected for luck, so take fresh ones.
                (values,) = yield from self._sample([point], 2 + 2 * self._repeats)
                if _mean(values) > commons.best_score + self._error:
                    self._paid_at_last_gain = self._paid
                if _mean(values) > commons.best_score:
                    self._best_values = values
            commons.file(point, _mean(values))
        self._rounds += 1
        if self._rounds % 16 == 0:
            self._best_values += (yield from self._sample([commons.best], self._repeats))[0]
            del self._best_values[:-1000]
            commons.best_score = _mean(self._best_values)
        if self._is_blurred() or len(commons.scores) >= commons.codec.count:
            commons.scores.clear()
            self._repeats, self._paid_at_last_gain = min(2 * self._repeats, 1024), self._paid
        commons.scores[commons.codec.key(commons.best)] = commons.best_score
        commons.slack = 1.5 * self._error
        if commons.best_score > UNUSABLE:
            self.report.estimate = commons.codec.rows([commons.best])[0], commons.best_score

    def remember(self, points: list[int], told: Population) -> None:
        for point, score in zip(points, _scores(told), strict=True):
            self.commons.file(point, score)

    def _sample(self, points: list[int], times: int) -> Steps[list[list[float]]]:
        told = yield np.repeat(self.commons.codec.rows(points), times, axis=0)
        scores = _scores(told)
        self._paid += len(scores)
        samples = [scores[at : at + times] for at in range(0, len(scores), times)]
        for values in samples if times > 1 else ():
            if max(map(abs, values)) < 1e150:
                self._squares += float(np.var(values)) * times
                self._freedom += times - 1
        return samples

    def _is_blurred(self) -> bool:
        commons, codec = self.commons, self.commons.codec
        if self._paid - self._paid_at_last_gain < 6 * self._repeats * len(commons.moves):
            return False
        self._paid_at_last_gain = self._paid
        near = (
            commons.scores.get(codec.key(codec.shifted(commons.best, *m))) for m in commons.moves
        )
        steps = [abs(score - commons.best_score) for score in near if score is not None]
        return bool(steps) and median(steps) < 4 * self._error


def _scores(told: Population) -> list[float]:
    scores = told.values.tolist()
    for i, violation in enumerate(told.violations.tolist()):
        if violation or not UNUSABLE < scores[i] < -UNUSABLE:
            scores[i] = score_of(scores[i], violation)
    return scores


def _mean(values: list[float]) -> float:
    """The mean of the usable values, if there are any."""
    usable = [value for value in values if value > UNUSABLE] or values[:1]
    return sum(usable) / len(usable)
