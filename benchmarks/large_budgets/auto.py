"""What `auto` costs on scrambled black boxes, in evaluations and in time.

python -m benchmarks auto evaluations | generality | time | scaling | endurance
"""

import argparse
import resource
from collections.abc import Callable, Iterator
from functools import partial
from math import exp, inf, log, sqrt
from statistics import median
from time import perf_counter, process_time

import numpy as np

import eda
from benchmarks.common.peers import run_gomea
from benchmarks.common.printing import print_table
from benchmarks.large_budgets.suite import ROWS, BlackBox, Row

SLACK = 1e-7  # some goals are rounded


def calls_to_goal(row: Row, seed: int) -> float:
    f = BlackBox(row.name, seed)
    options = {"target": row.goal - SLACK, "budget": row.budget, "seed": seed}
    return f.calls if eda.maximize(f, eda.Bits(f.n), **options).stop_reason == "target" else inf


def gomea_to_goal(row: Row, seed: int) -> tuple[float, float]:
    f = BlackBox(row.name, seed)
    calls, seconds = run_gomea(f, f.n, goal=row.goal - SLACK, budget=_peer_budget(row), seed=seed)
    return calls or inf, seconds


def _peer_budget(row: Row) -> int:
    return 50_000 if "/" in row.name else 500_000


def _rows(args: argparse.Namespace) -> list[Row]:
    return [row for row in ROWS if any(part in row.name for part in args.only)]


def _seeds(args: argparse.Namespace) -> range:
    return range(args.first_seed, args.first_seed + args.seeds)


def _count(calls: float, limit: int) -> str:
    return f"{calls:,.0f}" if calls < inf else f">{limit:,}"


def evaluations(args: argparse.Namespace) -> Iterator[list[str]]:
    yield ["Problem", "auto", "gomea", "P3", "DSMGA-II"]
    for row in _rows(args):
        ours = median(calls_to_goal(row, seed) for seed in _seeds(args))
        peer = [gomea_to_goal(row, seed)[0] for seed in range(args.peer_seeds)]
        live = _count(median(peer), _peer_budget(row)) if peer else ""
        yield [row.name, _count(ours, row.budget), live, row.p3, row.dsmga2]


def time(args: argparse.Namespace) -> Iterator[list[str]]:
    yield ["Problem", "auto, s", "gomea, s", "Ratio"]
    for row in _rows(args):
        if any(kind in row.name for kind in ("trap", "mmdp", "hiff", "Ising")):
            calls_to_goal(row, 99)  # load the kernels
            ours, theirs = [], []
            for seed in range(args.peer_seeds):
                started = perf_counter()
                calls_to_goal(row, seed)
                ours.append(perf_counter() - started)
                theirs.append(gomea_to_goal(row, seed)[1])
            mine, peer = median(ours), median(theirs)
            yield [row.name, f"{mine:.3f}", f"{peer:.3f}", f"{mine / peer:.2f}"]


def generality(args: argparse.Namespace) -> Iterator[list[str]]:
    def cost(distort: Callable[[float], float], seed: int, noisy: bool = False) -> float:
        f = BlackBox("trap:5x9", seed)
        options = {"target": distort(44.5), "budget": 100_000, "noisy": noisy, "seed": seed}
        result = eda.maximize(lambda x: distort(f(x)), eda.Bits(f.n), **options)
        return f.calls - 1 if f(result.x) == 45 else inf

    def row(name: str, measure: Callable[[int], float], form: str = ",.0f") -> list[str]:
        return [name, format(median(map(measure, _seeds(args))), form)]

    noise = np.random.default_rng(0)
    distortions = {
        "f": float,
        "f × 1e-6": lambda v: v * 1e-6,
        "f × 1e6": lambda v: v * 1e6,
        "f + 1e6": lambda v: v + 1e6,
        "sqrt(f)": sqrt,
        "exp(f / 10)": lambda v: exp(v / 10),
    }
    yield ["Problem", "Median"]
    for name, distort in distortions.items():
        yield row(f"trap:5x9 as {name}: evaluations", lambda seed, d=distort: cost(d, seed))
    yield row(
        "trap:5x9 with noise 0.1, declared: evaluations",
        lambda seed: cost(lambda v: v if v == 44.5 else v + noise.normal(0, 0.1), seed, noisy=True),
    )
    for name in ("f", "sqrt(f)"):
        lopsided = partial(_lopsided_cost, distortions[name])
        yield row(f"lopsided trap:5x9 as {name}: evaluations", lopsided)
    yield row("labs:64: merit factor at 100,000", lambda s: _best("labs:64", 100_000, s), ".2f")
    for name in ("maxcut/G11.txt", "cnf/uf100-01.cnf"):
        yield row(f"{name}: value at 10,000", lambda s, n=name: _best(n, 10_000, s))


def _lopsided_cost(distort: Callable[[float], float], seed: int) -> float:
    """A control for inversion: a block's best, 11110, is not its local optimum's complement."""
    scores = np.array([5 if block == 0b11110 else 4 - block.bit_count() for block in range(32)])
    rng = np.random.default_rng(seed + 2024)
    blocks, mask = rng.permutation(45).reshape(9, 5), rng.integers(2, size=45)

    def f(x: np.ndarray) -> float:
        return distort(9 + scores[(x ^ mask)[blocks] @ 2 ** np.arange(5)].sum())

    result = eda.maximize(f, eda.Bits(45), target=distort(54), seed=seed)
    return result.evaluations if result.stop_reason == "target" else inf


def _best(name: str, budget: int, seed: int) -> float:
    f = BlackBox(name, seed)
    return eda.maximize(f, eda.Bits(f.n), budget=budget, seed=seed).value


def scaling(args: argparse.Namespace) -> Iterator[list[str]]:
    yield ["Problem", "Evaluations", "Per n ln n", "Peak memory, MB"]
    for blocks in (20, 50, 100, 200):
        row, n = Row(f"trap:5x{blocks}", 5 * blocks, 400_000, ""), 5 * blocks
        calls = median(calls_to_goal(row, seed) for seed in _seeds(args))
        yield [row.name, f"{calls:,.0f}", f"{calls / (n * log(n)):.2f}", _peak_memory()]


def endurance(args: argparse.Namespace) -> Iterator[list[str]]:
    yield ["Problem", "CPU µs per evaluation, by fifths of a million", "Peak memory, MB"]
    for name in ("trap:5x20", "labs:64"):
        f, marks = BlackBox(name, 0), [process_time()]

        def marking(x: np.ndarray, f: BlackBox = f, marks: list[float] = marks) -> float:
            if (f.calls + 1) % 200_000 == 0:
                marks.append(process_time())
            return f(x)

        eda.maximize(marking, eda.Bits(f.n), budget=1_000_000, seed=0)
        yield [name, ", ".join(f"{5 * s:.0f}" for s in np.diff(marks)), _peak_memory()]


def _peak_memory() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f}"


def main() -> None:
    tables = {f.__name__: f for f in (evaluations, generality, time, scaling, endurance)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seeds", type=int, default=11)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--peer-seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=[""], help="parts of problems' names")
    args = parser.parse_args()
    print_table(tables[args.table](args))


if __name__ == "__main__":
    main()
