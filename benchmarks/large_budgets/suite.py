"""The black boxes of the `auto` benchmark, with the figures recorded for other optimisers.

Each figure is a median count of objective calls until the goal, on a permuted and masked problem.
P3 (Goldman and Punch 2014) and DSMGA-II (Hsu and Yu 2015) were their authors' C++ programs, run
for 5 to 7 seeds.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import problems
from benchmarks.common.data import public


class Row(NamedTuple):
    name: str
    goal: float
    budget: int
    p3: str
    dsmga2: str = ""


ROWS = [
    Row("trap:5x9", 45, 3_800, "4,745", "5,338"),
    Row("trap:5x20", 100, 9_600, "12,171", "12,004"),
    Row("trap:5x40", 200, 19_200, "33,109", "23,920"),
    Row("trap:6x9", 54, 7_600, "9,632", "18,193"),
    Row("mmdp:9", 9, 32_000, "206,714", "13,287"),
    Row("ioh IsingRing", 100, 8_000, "19,508"),
    Row("ioh IsingTorus", 200, 12_000, "6,052", "14,251"),
    Row("ioh NKLandscapes", -0.2920666, 8_000, "3,645", "11,679"),
    Row("maxcut/g05_60.0", 536, 24_000, ">10,000"),
    Row("maxcut/pm1s_100.0", 127, 24_000, ">10,000"),
    Row("maxcut/g05_100.0", 1430, 60_000, ">10,000"),
    Row("maxcut/G11.txt", 562, 140_000, ">100,000"),
    Row("cnf/uf100-01.cnf", 430, 60_000, ">100,000"),
    Row("ioh OneMax", 100, 480, "98"),
    Row("ioh LeadingOnes", 100, 14_800, "2,701"),
    Row("ioh MIS", 50, 33_200, "5,519"),
    Row("ioh NQueens", 10, 15_200, "2,507"),
    Row("hiff:6", 448, 23_200, "3,858", "10,491"),
    Row("hiff:7", 1024, 80_000, "13,268", "16,227"),
    Row("hiff:8", 2304, 208_000, "34,870", "65,148"),
    Row("htrap:3x3", 81, 80_000, "19,566", "3,662"),
    Row("htrap:3x4", 324, 2_000_000, "unsolved", "334,124"),
]


class BlackBox:
    """A plain scrambled function of one point, which counts its calls."""

    def __init__(self, name: str, seed: int) -> None:
        self.n, self._function = _plain(name)
        rng = np.random.default_rng([seed, 2024])
        self._order, self._mask = rng.permutation(self.n), rng.integers(2, size=self.n)
        self.calls = 0

    def __call__(self, x: np.ndarray) -> float:
        self.calls += 1
        return self._function(x[self._order] ^ self._mask)


def _plain(name: str) -> tuple[int, Callable[[np.ndarray], float]]:
    if name.startswith("ioh "):
        import ioh

        function = ioh.get_problem(name[4:], 1, 100, ioh.ProblemClass.PBO)
        return 100, lambda x: function(x.tolist())
    if "/" in name:
        problem = problems.read(public(name), format=name.partition("/")[0])
    else:
        problem = problems.get(name)
    return problem.space.n, lambda x: float(problem.function(x[None])[0])
