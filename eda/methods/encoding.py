"""Search real variables with an algorithm for bits."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from eda.core import registry
from eda.core.algorithm import Algorithm
from eda.core.links import no_links
from eda.core.population import Population
from eda.core.task import Report, Search, Task
from problems.checks import unknown, whole_number
from problems.spaces.arrays import Bits
from problems.spaces.base import MAX_VARIABLES, SearchSpace

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

CODES = ("gray", "binary")


class BitCode:
    """Each real as one of 2 ** bits evenly spaced values from low to high, high bit first.

    >>> import eda
    >>> BitCode(eda.Reals(1, 0, 7), 3, "gray").to_bits(np.array([[3.0], [4.0]])).tolist()
    [[0, 1, 0], [1, 1, 0]]
    """

    def __init__(self, space: SearchSpace, bits: int, code: str) -> None:
        self._space, self._is_gray = space, code == "gray"
        self._places = 1 << np.arange(bits - 1, -1, -1)
        self._top = float(self._places.sum())
        self._spacing = (space.high - space.low) / self._top

    def to_reals(self, rows: np.ndarray) -> np.ndarray:
        digits = rows.reshape(len(rows), self._space.n, len(self._places))
        if self._is_gray:
            digits = np.bitwise_xor.accumulate(digits, axis=2)
        reals = self._space.low + (digits @ self._places) * self._spacing
        return np.minimum(reals, self._space.high)

    def to_bits(self, rows: np.ndarray) -> np.ndarray:
        levels = np.rint((rows - self._space.low) / self._spacing)
        numbers = np.minimum(levels, self._top).astype(np.int64)
        if self._is_gray:
            numbers ^= numbers >> 1
        digits = (numbers[:, :, None] & self._places) > 0
        return digits.reshape(len(rows), self._space.n * len(self._places)).astype(np.int16)


@registry.register("algorithm", "encoded")
@dataclass(frozen=True)
class Encoded:
    """Any algorithm for bits, on reals that are written as `bits` bits in Gray or binary code.

    algorithm: an algorithm for bits, or its name.
    bits:      how many stand for each real, up to 48.
    code:      "gray" or "binary".

    >>> import eda
    >>> mix = Encoded(eda.algorithm("umda", population=50), bits=3)
    >>> eda.maximize(sum, eda.Reals(3, 0, 7), algorithm=mix, target=21, seed=1).value
    21.0
    """

    algorithm: Algorithm | str = "edna-rtr"
    _: KW_ONLY
    bits: int = 16
    code: str = "gray"
    spaces: ClassVar[tuple[str, ...]] = ("reals",)

    def __post_init__(self) -> None:
        whole_number("bits", self.bits, most=48)
        if self.code not in CODES:
            raise unknown("code", self.code, CODES)
        registry.algorithm_for(Bits(int(self.bits)), self.algorithm)

    def search(self, task: Task) -> Search:
        bits, report = int(self.bits), Report(notes=task.report.notes, timings=task.report.timings)
        space = Bits(whole_number("variables times bits", task.space.n * bits, most=MAX_VARIABLES))
        code = BitCode(task.space, bits, self.code)
        task.report.network = partial(_network_of_reals, report, task.space, bits)
        # Rounding moves the starting points, so they are evaluated again.
        rows = code.to_bits(task.initial.rows)
        seen = yield code.to_reals(rows)
        initial = Population(rows, seen.values, seen.violations)
        inner = replace(task, space=space, initial=initial, problem=None, aims=None, report=report)
        inner.known_links, inner.earlier = no_links(), ()
        search, outcome = registry.algorithm_for(space, self.algorithm).search(inner), None
        while True:
            try:
                rows = search.send(outcome)  # type: ignore[arg-type]
            except StopIteration as end:
                return end.value
            if estimate := report.estimate:
                task.report.estimate = estimate._replace(row=code.to_reals(estimate.row[None])[0])
            reals = code.to_reals(rows)
            seen = yield reals
            if seen.rows is not reals:  # a local search may have moved them
                rows = code.to_bits(seen.rows)
            outcome = Population(rows, seen.values, seen.violations)


def _network_of_reals(report: Report, space: SearchSpace, bits: int) -> DependencyNetwork | None:
    """Two reals are linked as strongly as any two of their bits."""
    of_bits = report.network()
    if of_bits is None:
        return None
    ranked = sorted(of_bits.edges(data="strength", default=0.0), key=lambda edge: edge[2])
    links = [
        (a // bits, b // bits, strength) for a, b, strength in ranked if a // bits != b // bits
    ]
    return of_bits.from_links(space.names, None, links, source="encoding")
