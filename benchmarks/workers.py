"""What workers gain and what the journal costs, each against a plain run in the same process.

python benchmarks/workers.py [auto] [auto-budget] [edna-rtr] [journal] [loop]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import eda
import problems
from eda.core.task import Search, Task

TRAP = problems.get("trap:5x9", scramble=7)
SLEEP, WORKERS = 0.05, 8


def seconds(objective: Callable, **options: Any) -> tuple[float, eda.Result]:
    started = time.perf_counter()
    result = eda.maximize(objective, TRAP.space, **options)
    return time.perf_counter() - started, result


def sleepy(x: np.ndarray) -> float:
    time.sleep(SLEEP)
    return TRAP(x)


def busy(x: np.ndarray) -> float:
    until = time.perf_counter() + 0.001
    value = TRAP(x)
    while time.perf_counter() < until:
        pass
    return value


def speed_up(algorithm: str, seeds: range, **options: Any) -> None:
    """One worker's time is that of the same run without the sleep, plus 50 ms an evaluation."""
    seconds(TRAP, algorithm=algorithm, **options)  # loads the compiled code
    for seed in seeds:
        rest, alone = seconds(TRAP, algorithm=algorithm, seed=seed, **options)
        serial = rest + SLEEP * alone.evaluations
        taken, shared = seconds(sleepy, algorithm=algorithm, seed=seed, workers=WORKERS, **options)
        print(
            f"{algorithm}, seed {seed}: {serial / taken:.2f} times faster "
            f"(1 worker: {alone.evaluations:,} evaluations in {serial:.1f} s; "
            f"{WORKERS} workers: {shared.evaluations:,} in {taken:.1f} s)",
            flush=True,
        )


def journal() -> None:
    for algorithm in ("auto", "edna-rtr"):
        options = {"algorithm": algorithm, "budget": 2048, "seed": 1}
        seconds(TRAP, **options)
        ratios = []
        for _ in range(3):
            with TemporaryDirectory() as folder:
                kept = seconds(busy, checkpoint=Path(folder) / "run.db", **options)[0]
            ratios.append(kept / seconds(busy, **options)[0])
        print(f"{algorithm}: the journal adds {np.median(ratios) - 1:.1%} to a 1 ms objective")


class _OnePoint:
    spaces = ("bits",)

    def search(self, task: Task) -> Search:
        row = task.space.sample(1, task.rng)
        while True:
            yield row


def loop() -> None:
    count = 200_000
    taken = min(seconds(lambda x: 1.0, algorithm=_OnePoint(), budget=count)[0] for _ in range(3))
    print(f"the loop alone, one point at a time: {taken / count * 1e6:.2f} µs an evaluation")


PARTS = {
    "auto": lambda: speed_up("auto", range(1, 8), target=TRAP.optimum),
    "auto-budget": lambda: speed_up("auto", range(1, 2), budget=2000),
    "edna-rtr": lambda: speed_up("edna-rtr", range(1, 2), budget=6144),
    "journal": journal,
    "loop": loop,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
