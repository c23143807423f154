"""A newcomer's first commands, with no compiled kernel on disk, beside those of another checkout.

git worktree add ../release 7e3e9c1
python -m benchmarks first_run ../release [--only solve] [--repeats 3]
"""

import argparse
import os
import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

import problems

COMMANDS = {
    "solve": "solve trap:5x9 --scramble 7 --seed {seed}",
    "learn": "learn table.csv --out net.json",
}


def seconds(checkout: Path, command: str, folder: str) -> tuple[float, float]:
    """Wall time and CPU time. Kernels are cached in `folder`."""
    places = {"PYTHONPATH": str(checkout.resolve()), "NUMBA_CACHE_DIR": folder}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), perf_counter()
    arguments = [sys.executable, "-m", "eda", *command.split()]
    subprocess.run(arguments, cwd=folder, env=os.environ | places, capture_output=True, check=True)
    wall, after = perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cold_and_warm(checkout: Path, command: str) -> list[float]:
    with TemporaryDirectory() as folder:
        problems.table("bc").to_csv(Path(folder) / "table.csv", index=False)
        return [*seconds(checkout, command, folder), *seconds(checkout, command, folder)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the checkout to compare with")
    parser.add_argument("--only", choices=COMMANDS)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    checkouts = Path(__file__).parents[2], args.other
    print("| Command | Run | Time | This checkout, s | The other, s | Share |")
    print("|---|---|---|--:|--:|--:|")
    kinds = [f"{run} | {clock}" for run in ("first", "second") for clock in ("wall", "CPU")]
    for name in [args.only] if args.only else COMMANDS:
        commands = [COMMANDS[name].format(seed=seed) for seed in range(args.repeats)]
        rounds = np.array([[cold_and_warm(each, c) for each in checkouts] for c in commands])
        for kind, both in zip(kinds, rounds.T, strict=True):
            ours, theirs = map(median, both)
            print(f"| `{name}` | {kind} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
