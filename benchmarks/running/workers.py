"""What workers gain and what the journal costs, each against a plain run in the same process.

python -m benchmarks workers [auto] [auto-budget] [edna-rtr] [journal] [loop]
python -m benchmarks workers [busy] [equal-time]
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zlib import crc32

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


def spinning(x: np.ndarray) -> float:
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
                kept = seconds(spinning, checkpoint=Path(folder) / "run.db", **options)[0]
            ratios.append(kept / seconds(spinning, **options)[0])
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


class Uneven:
    """A problem that sleeps for `least` to ten times that, by the point, and logs its own calls."""

    def __init__(self, problem: problems.Problem, least: float, log: Path | None = None) -> None:
        self.problem, self.least, self.log = problem, least, log

    def __call__(self, x: np.ndarray) -> float:
        started, value = time.time(), self.problem(x)
        time.sleep(self.least * 10 ** (crc32(x.tobytes()) / 2**32))
        if self.log:
            with self.log.open("a") as file:
                file.write(f"{started} {time.time()}\n")
        return value if self.problem.sense == "max" else -value

    def run(self, **options: Any) -> eda.Result:
        return eda.maximize(self, self.problem.space, **options)


def _rosenbrock(X: np.ndarray) -> np.ndarray:
    return (100 * (X[:, 1:] - X[:, :-1] ** 2) ** 2 + (1 - X[:, :-1]) ** 2).sum(axis=1)


UNEVEN = [
    TRAP,
    problems.get("nk:40x4", scramble=7),
    problems.Problem("rosenbrock:6", eda.Reals(6, -2, 3), "min", _rosenbrock),
]


def busy() -> None:
    """Four processes, from the start of the first evaluation to the end of the last."""
    for problem in UNEVEN:
        Uneven(problem, 0).run(budget=300, batch=4)  # loads the compiled code
        shares = []
        for asynchronous in (False, True):
            with TemporaryDirectory() as folder:
                objective = Uneven(problem, 0.05, Path(folder) / "calls")
                options = {"workers": 4, "checkpoint": Path(folder) / "run.db"}
                objective.run(budget=200, seed=1, asynchronous=asynchronous, **options)
                starts, ends = np.loadtxt(objective.log).T
            shares.append((ends - starts).sum() / (4 * (ends.max() - starts.min())))
        print(f"{problem.name}: busy {shares[0]:.1%} in batches, {shares[1]:.1%} asynchronously")


def equal_time(seeds: range = range(1, 9), limit: float = 5) -> None:
    """Four threads. Values are signed so that higher is better."""
    for problem in UNEVEN:
        Uneven(problem, 0).run(budget=300, batch=4)
        values, counts = np.zeros((2, 2, len(seeds)))
        for mode, i in np.ndindex(values.shape):
            with ThreadPoolExecutor(4) as threads:
                result = Uneven(problem, 0.025).run(
                    seconds=limit, seed=seeds[i], executor=threads, asynchronous=bool(mode)
                )
            values[mode, i], counts[mode, i] = result.value, result.evaluations
        value, count = np.median(values, axis=1), np.median(counts, axis=1)
        print(
            f"{problem.name}, medians after {limit} s: {value[0]:.4g} from {count[0]:.0f} "
            f"evaluations in batches, {value[1]:.4g} from {count[1]:.0f} asynchronously; better on "
            f"{(values[1] > values[0]).sum()} seeds and worse on {(values[1] < values[0]).sum()}",
            flush=True,
        )


PARTS = {
    "auto": lambda: speed_up("auto", range(1, 8), target=TRAP.optimum),
    "auto-budget": lambda: speed_up("auto", range(1, 2), budget=2000),
    "edna-rtr": lambda: speed_up("edna-rtr", range(1, 2), budget=6144),
    "journal": journal,
    "loop": loop,
    "busy": busy,
    "equal-time": equal_time,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    for part in parser.parse_args().parts or PARTS:
        PARTS[part]()
