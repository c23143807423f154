"""The limits of spaces and instance files: see `capped.py`.

    python -m benchmarks space_limits [WORD ...]

At the limit the space is made or read, and five points are evaluated.
"""

from functools import partial
from math import isqrt
from pathlib import Path

import numpy as np
import pandas as pd

import eda
import problems
from benchmarks.limits.capped import MIB, Case, Work, try_limits


def named(count: int, variable: object) -> Work:
    return lambda: eda.Space({f"v{i}": variable for i in range(count)})


def one(kind: type, *arguments: object, **options: object) -> Work:
    return lambda: eda.Space({"v": kind(*arguments, **options)})


def candidates(rows: int, columns: int, values: int) -> Work:
    cells = np.random.default_rng(0).integers(values, size=(rows, columns))
    return partial(eda.Candidates, pd.DataFrame(cells))


def file(name: str, head: str, line: str = "", times: int = 0, tail: str = "") -> Work:
    with Path(name).open("w") as text:
        text.write(head)
        for start in range(0, times, 1000):
            text.write(line * min(1000, times - start))
        text.write(tail)
    return partial(eda.Space.read if name.endswith(".toml") else problems.read, name)


def space_file(past: int) -> Work:
    lines = "".join(f'v{i:06} = {{type = "real", low = 0, high = 1}}\n' for i in range(180_000))
    return file("a.toml", lines.ljust(8 * MIB + past, "#"))


def nested(depth: int) -> Work:
    return file(
        "a.toml", 'a = {type = "choice", choices = ', "[", depth - 2, "]" * (depth - 2) + "}"
    )


def rows(name: str, head: str, line: str, count: int) -> Work:
    """With random variables from a million in place of each {}."""
    variables = np.random.default_rng(0).integers(1, 10**6, (10_000, line.count("{}")))
    block = [line.format(*each) for each in variables.tolist()]
    return file(name, head, "".join(block), count // 10_000, "".join(block[: count % 10_000]))


def matrix(n: int) -> Work:
    head = f"DIMENSION: {n}\nEDGE_WEIGHT_FORMAT: UPPER_ROW\nEDGE_WEIGHT_SECTION\n"
    return file("a.tsp", head, "7 ", n * (n - 1) // 2)


def cities(n: int) -> Work:
    head = f"DIMENSION: {n}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
    return file("a.tsp", head + "".join(f"{i} {i % 173} {i % 199}\n" for i in range(1, n + 1)))


def assignment(n: int) -> Work:
    return file("a.qap", f"{n}\n", "3 " * n + "\n", 2 * n)


#: The work of each makes a space or a problem.
CASES: dict[str, Case] = {
    "Space of 1,000,000 reals": lambda past: named(10**6 + past, eda.Real(0, 1)),
    "Space of 1,000,000 integers": lambda past: named(10**6 + past, eda.Int(0, 9)),
    "Choice of 1,000": lambda past: one(eda.Choice, range(1000 + past)),
    "Levels of 1,000,000": lambda past: one(eda.Levels, range(10**6 + past)),
    "Int to 1e15": lambda past: one(eda.Int, -(10**15), 10**15 + past),
    "Real to 1e150": lambda past: one(eda.Real, -1e150, 1e150 * (1 + past)),
    "Real of 1e9 steps": lambda past: one(eda.Real, 0, 10**9 + past, step=1),
    "Subset of 30,000": lambda past: partial(eda.Subset, 30_000 + past, 15_000),
    "Permutation of 30,000": lambda past: partial(eda.Permutation, 30_000 + past),
    "Histogram of 1,000 items": lambda past: partial(eda.Permutation, 1000 + past),
    "Candidates, 1,000,000 rows of 33": lambda past: candidates(10**6 + past, 33, 2000),
    "Candidates, 2^25 cells in 4,096 rows": lambda past: candidates(4096 + past, 8192, 1000),
    "Candidates of 10,000,000 values": lambda past: candidates(10**5, 100 + past, 10**15),
    "Space file of 8 MiB": space_file,
    "Space file nested 32 deep; 5,000": lambda past: nested(5000 if past else 32),
    "Instance text of 256 MiB": lambda past: file(
        "a.cnf", "p cnf 1 1\n1 0\n".ljust(255, " ") + "\n", "c".ljust(255) + "\n", MIB - 1 + past
    ),
    "CNF of 30,000,000 numbers": lambda past: rows(
        "a.cnf", f"p cnf 1000000 {7_500_000 + past}\n", "{} -{} {} 0\n", 7_500_000 + past
    ),
    "Max-Cut of 30,000,000 numbers": lambda past: rows(
        "a.mc", f"1000000 {9_999_999 + past}\n", "{} {} 1\n", 9_999_999 + past
    ),
    "QUBO of 30,000,000 numbers": lambda past: rows(
        "a.qubo", f"1000000 {9_999_999 + past}\n", "{} {} -3\n", 9_999_999 + past
    ),
    "Knapsack of 1,000,000 items": lambda past: rows(
        "a.kp", f"{10**6 + past} 1e11\n", "{} {}\n", 10**6 + past
    ),
    "TSPLIB matrix of 30,000,000 numbers": lambda past: matrix(7746 + past),
    "TSPLIB of 30,000 cities": lambda past: cities(30_000 + past),
    "QAPLIB of 30,000,000 numbers": lambda past: assignment(isqrt(15 * 10**6) + past),
    "A weight of 1e100": lambda past: file("a.mc", f"3 2\n1 2 {1 + past}e100\n2 3 -1e100\n"),
}
OPTIONS = {
    # Into the second generation, so that the model is sampled.
    "Histogram of 1,000 items": {"algorithm": "ehbsa", "budget": 2005},
    # A knapsack is a black box, on which auto has a lower limit of its own.
    "Knapsack of 1,000,000 items": {"algorithm": "cga"},
}


def searching(name: str, past: int) -> Work:
    make, rng = CASES[name](past), np.random.default_rng(0)
    options = {"budget": 5, "seed": 0} | OPTIONS.get(name, {})

    def work() -> object:
        if isinstance(made := make(), problems.Problem):
            return eda.solve(made, **options)
        return eda.minimize(lambda _: rng.random(), made, **options)

    return work


if __name__ == "__main__":
    try_limits({name: partial(searching, name) for name in CASES})
