"""How long after its `seconds` a run ends, when the objective is cheap and the search is not.

python -m benchmarks deadlines [--seconds 1.5]

The runs' clock is the process's CPU time, so that other work on the machine does not count.
Compiling a kernel cannot be cut short, so from a fresh install run this twice.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np


def cases() -> dict[str, Callable[..., object]]:
    import eda
    import problems

    trap, weights = problems.get("trap:5x20", scramble=7), np.random.default_rng(0).random(1000)
    mixed = eda.Space(
        {f"r{i}": eda.Real(-1, 1) for i in range(10)}
        | {f"i{i}": eda.Int(0, 9) for i in range(10)}
        | {"extra": eda.Real(0, 1, when={"i0": [0, 1]})}
    )

    def rugged(x: np.ndarray) -> float:
        return float(np.sin(3 * x * np.roll(x, 1) + x) @ weights[: len(x)])

    def named(x: dict[str, float]) -> float:
        return rugged(np.array(list(x.values())))

    def both(x: np.ndarray) -> tuple[float, float]:
        return rugged(x), rugged(x[::-1])

    aims = {"a": "min", "b": "min"}
    found = {
        "100-bit trap": partial(eda.maximize, trap, trap.space),
        "the trap's terms stated": partial(eda.solve, trap, target=1e9),
        "1,000 bits": partial(eda.maximize, rugged, eda.Bits(1000)),
        "20 reals, budget 300": partial(eda.maximize, rugged, eda.Reals(20, -2, 2), budget=300),
        "300 reals": partial(eda.maximize, rugged, eda.Reals(300, -2, 2)),
        "21 mixed, batch 64": partial(eda.maximize, named, mixed, batch=64),
        "ordering of 50": partial(eda.maximize, rugged, eda.Permutation(50)),
        "20 of 200": partial(eda.maximize, rugged, eda.Subset(200, size=20)),
        "two objectives, bits": partial(eda.optimize, both, eda.Bits(100), objectives=aims),
        "two objectives, reals": partial(eda.optimize, both, eda.Reals(10, 0, 2), objectives=aims),
    }
    for name in ("edna", "hboa", "ecga", "ebna"):
        found[f"{name}, 100 bits"] = partial(eda.maximize, trap, trap.space, algorithm=name)
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1.5)
    seconds = parser.parse_args().seconds
    time.perf_counter = time.process_time  # before the runs' modules take it
    print(f"{'':26}{'seconds late':>13}{'evaluations':>13}")
    for name, run in cases().items():
        run(seconds=seconds / 3, seed=0)  # so that its modules and kernels are loaded
        started = time.process_time()
        result = run(seconds=seconds, seed=1)
        late = time.process_time() - started - seconds
        print(f"{name:26}{late:13.2f}{result.evaluations:13,}  {result.stop_reason}", flush=True)
