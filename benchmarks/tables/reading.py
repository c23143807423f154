"""Time and memory to read large files, beside pandas on the same file.

Each reader runs in a fresh process, so that its peak memory is its own. Linux only.
"""

import argparse
import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np
import pandas as pd

from depnet.io.tables import read_table
from problems.formats import read


def write_binary(path: Path, rng: np.random.Generator) -> None:
    with path.open("wb") as file:
        file.write(",".join(f"c{j}" for j in range(100)).encode() + b"\n")
        for _ in range(10):
            text = np.full((100_000, 200), ord(","), np.uint8)
            text[:, ::2] = ord("0") + rng.integers(2, size=(100_000, 100), dtype=np.uint8)
            text[:, -1] = ord("\n")
            file.write(text.tobytes())


def write_mixed(path: Path, rng: np.random.Generator) -> None:
    rows = 200_000
    columns = {f"label{j}": rng.choice(["red", "green", "blue"], rows) for j in range(10)}
    columns |= {f"count{j}": rng.integers(1000, size=rows) for j in range(5)}
    columns |= {f"real{j}": rng.normal(size=rows).round(6) for j in range(5)}
    pd.DataFrame(columns).to_csv(path, index=False)


def write_cnf(path: Path, rng: np.random.Generator) -> None:
    literals = rng.integers(1, 250_001, (1_000_000, 3)) * rng.choice([-1, 1], (1_000_000, 3))
    np.savetxt(path, literals, fmt="%d %d %d 0", header="p cnf 250000 1000000", comments="")


def measure(reader: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """The median CPU seconds of five readings, and the process's peak memory in MB."""
    seconds = np.median(repeat(partial(reader, path), timer=time.process_time, number=1))
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return seconds, int(peak) * 1024 / 1e6


def main() -> None:
    cases = [
        ("1,000,000 × 100 binary CSV", write_binary, read_table, pd.read_csv),
        ("200,000 × 20 mixed CSV", write_mixed, read_table, pd.read_csv),
        ("CNF of 1,000,000 clauses", write_cnf, read, partial(pd.read_csv, sep=" ", skiprows=1)),
    ]
    print("| File | Seconds | Peak MB | pandas seconds | pandas peak MB | Time ratio |")
    print("|---|---:|---:|---:|---:|---:|")
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, spawn.Pool(1, maxtasksperchild=1) as pool:
        path = Path(folder, "file.txt")
        for name, write, *readers in cases:
            write(path, np.random.default_rng(0))
            (ours, peak), (theirs, their_peak) = (pool.apply(measure, (r, path)) for r in readers)
            print(
                f"| {name} | {ours:.2f} | {peak:,.0f} | {theirs:.2f} | {their_peak:,.0f} "
                f"| {ours / theirs:.2f} |"
            )


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
