"""A made-up yes/no effect, whose true rule is known, with rows drawn from it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from problems.checks import real_number, whole_number

EFFECT = "effect"
_MOST_ROWS = 100_000

#: P(effect) from the base rate, the causes' strengths s, and (rows, causes) x of which are present.
_Rule = Callable[[float, np.ndarray, np.ndarray], np.ndarray]
RULES: dict[str, _Rule] = {
    "any cause is enough": lambda base, s, x: 1 - (1 - base) * (1 - s * x).prod(axis=1),
    "causes add log-odds": lambda base, s, x: expit(logit(base) + 4 * (s * x).sum(axis=1)),
    "causes are averaged": lambda base, s, x: base + (1 - base) * (s * x).mean(axis=1),
    "all causes are needed": lambda base, s, x: base + (1 - base) * (1 - s * (1 - x)).prod(axis=1),
    "causes cancel in pairs": lambda base, s, x: 0.5 - (0.5 - base) * (1 - 2 * s * x).prod(axis=1),
}
#: What to notice under each rule.
LESSONS = {
    "any cause is enough": "This is the noisy-OR gate's own rule, so it needs the fewest rows.",
    "causes add log-odds": (
        "This is the logistic gate's own rule. The log-odds gate adds up what each cause says "
        "alone, so it counts evidence twice as the causes overlap."
    ),
    "causes are averaged": (
        "This is not the mean gate's rule. That gate averages the chances given each cause alone, "
        "and each of those is already an average over the other causes. So with three independent "
        "causes it moves a third as far from the overall rate as the truth does. Raise the "
        "overlap, so that each cause speaks for the others, and it catches up."
    ),
    "all causes are needed": (
        "Any missing cause can prevent the effect. But for the base rate, that is noisy-OR with "
        "yes and no swapped, so that gate comes close. The table and the tree can learn any rule, "
        "given the rows."
    ),
    "causes cancel in pairs": (
        "A cause alone says little here, so the gates that take the causes one at a time miss the "
        "rule. The table and the tree see them together."
    ),
}


class MadeUp(NamedTuple):
    rule: str
    base: float
    strengths: Sequence[float]
    overlap: float  # the chance that a cause copies a coin that all of them share
    rows: int

    @property
    def causes(self) -> list[str]:
        return [f"cause {i + 1}" for i in range(len(self.strengths))]

    def chance(self, present: np.ndarray) -> np.ndarray:
        """The true P(effect) for each row of 0s and 1s."""
        base = real_number("the base rate", self.base, above=0, most=0.99)
        return RULES[self.rule](base, np.clip(self.strengths, 0, 1), present)

    def frame(self) -> pd.DataFrame:
        """The causes, then the effect. The dice stay the same, so sliders act smoothly."""
        rows, count = whole_number("rows", self.rows, 10, _MOST_ROWS), len(self.strengths)
        own, copies, (shared, effect) = (
            np.array([np.random.default_rng([kind, i]).random(rows) for i in range(columns)])
            for kind, columns in enumerate([count, count, 2])
        )
        present = (np.where(copies < self.overlap, shared, own) < 0.5).astype(int)
        codes = [*present, (effect < self.chance(present.T)).astype(int)]
        labelled = (pd.Categorical.from_codes(column, ["no", "yes"]) for column in codes)
        return pd.DataFrame(dict(zip([*self.causes, EFFECT], labelled, strict=True)))
