"""Kill an asynchronous run 20 times at random, and count what was lost or paid for twice.

python -m benchmarks kills

It needs an idle machine: on a busy one, a result takes longer to come back from its worker.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

import eda
import problems

TRAP = problems.get("trap:5x12", scramble=7)
KILLS, WORKERS, BUDGET = 20, 4, 1200
#: An evaluation that ended less than this before a kill was on its way back from the worker.
UNDER_WAY_SECONDS = 0.02


def name_of(x: np.ndarray) -> str:
    return "".join(map(str, x))


def optimise(folder: Path) -> eda.Result:
    def objective(x: np.ndarray) -> float:
        time.sleep(0.01 * 10 ** np.random.default_rng().random())
        value = TRAP(x)
        with (folder / "ended").open("a") as log:
            log.write(f"{name_of(x)} {time.time()}\n")
        return value

    options = {"workers": WORKERS, "asynchronous": True, "budget": BUDGET, "seed": 1}
    return eda.maximize(objective, TRAP.space, checkpoint=folder / "run.db", **options)


def ended(folder: Path) -> list[tuple[str, float]]:
    *lines, _unfinished = (folder / "ended").read_text().split("\n")
    return [(name, float(when)) for name, when in map(str.split, lines)]


def saved(folder: Path) -> Counter[str]:
    points = eda.read_journal(folder / "run.db").iloc[:, : TRAP.space.n]
    return Counter(map(name_of, points.to_numpy()))


def run_and_kill(folder: Path, rng: np.random.Generator) -> float:
    """Returns when it was killed, once all of its processes have gone."""
    enough = len(ended(folder)) + rng.integers(1, 50)
    run = subprocess.Popen([sys.executable, __file__, folder], stderr=subprocess.DEVNULL)
    while len(ended(folder)) < enough and run.poll() is None:
        time.sleep(0.02)
    time.sleep(0.1 * rng.random())
    children, killed_at = psutil.Process(run.pid).children(recursive=True), time.time()
    run.kill()
    run.wait()
    psutil.wait_procs(children, timeout=3)
    return killed_at


def measure(folder: Path) -> None:
    (folder / "ended").touch()
    rng, ages, most_unsaved = np.random.default_rng(0), [0.0], 0
    for _ in range(KILLS):
        start, before = len(ended(folder)), saved(folder) if ended(folder) else Counter()
        killed_at = run_and_kill(folder, rng)
        new, these = saved(folder) - before, ended(folder)[start:]
        unsaved = Counter(name for name, _ in these) - new
        last_ended = dict(these)
        ages += [killed_at - last_ended[name] for name in unsaved.elements()]
        most_unsaved = max(most_unsaved, len(these) - new.total())
    result = optimise(folder)
    lost = sum(age > UNDER_WAY_SECONDS for age in ages)
    print(f"{KILLS} kills of {WORKERS} workers: {lost} finished evaluations lost")
    print(f"the oldest that was not saved had ended {1000 * max(ages):.0f} ms before its kill")
    print(f"{len(ended(folder)):,} calls for {result.evaluations:,} evaluations")
    print(f"at most {most_unsaved} repeated for one kill; notes: {result.notes}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="be the run that is killed, in there")
    if folder := parser.parse_args().folder:
        optimise(folder)
    else:
        with TemporaryDirectory() as scratch:
            measure(Path(scratch))
