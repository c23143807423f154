"""Evaluations to the optimum, at the least population that solves 9 runs of 10.

    python -m benchmarks scaling --out scaling    # run it again to go on where it stopped

Populations rise by factors of the root of 2. Each run has an instance of its own, and fails once
40 generations have brought no better point, or at two million evaluations.
"""

import argparse
from functools import partial
from itertools import product
from typing import Any

import numpy as np

import eda
import problems
from benchmarks.classic import sums
from benchmarks.common.peers import run_gomea
from eda.studies.running import run_trials
from eda.studies.trials import Trial

PRESETS = {
    "edna-blocks": partial(eda.algorithm, "edna-blocks"),
    "hboa": partial(eda.algorithm, "hboa"),
    "hboa-graph": partial(eda.algorithm, "hboa", local_structure="graph"),
}
FAMILIES = ["traps", "overlapping traps", "spin glass", "NK"]
SEEDS, PATIENCE, BUDGET = range(1, 11), 40, 2_000_000


def run(name: str, family: str, bits: int, population: int, seed: int) -> dict:
    """The evaluations until the optimum, or None."""
    problem = sums.problem(family, bits, seed)
    goal = problem.optimum - 1e-9
    if name == "gomea":
        calls, _ = run_gomea(
            lambda x: problem.function(x[None])[0],
            problem.space.n,
            goal=goal,
            budget=min(PATIENCE * population * bits, BUDGET),
            seed=seed,
            population=population,
        )
        return {"calls": calls}
    result = until_stalled(problem, PRESETS[name](population=population), seed, PATIENCE)
    last_gain = int(result.history["evaluations"].iloc[-1])
    return {"calls": last_gain if result.value >= goal else None, "last_gain": last_gain}


def until_stalled(
    problem: problems.Problem, algorithm: eda.EDA, seed: int, patience: int, **options: Any
) -> eda.Result:
    best, last_gain = -np.inf, 0

    def has_stalled(result: eda.Result) -> bool:
        nonlocal best, last_gain
        if result.value > best:
            best, last_gain = result.value, result.evaluations
        return result.evaluations - last_gain >= patience * algorithm.population

    options |= {"callback": has_stalled, "budget": BUDGET, "seed": seed}
    return eda.solve(problem, algorithm=algorithm, **options)


def successes(out: str | None, cell: tuple[str, str, int], rung: int) -> list[int] | None:
    """Their evaluations; none at all as soon as two runs have failed.

    None if both were still improving so late that a larger population would be cut off too.
    """
    found, failures = [], []
    for seed in SEEDS:
        settings = (*cell, population_at(rung), seed)
        (record,) = run_trials([Trial({}, {"run": settings}, partial(run, *settings))], out=out)
        if record["error"]:
            raise SystemExit(record["error"])
        if 0 < (record["calls"] or 0) <= BUDGET:
            found.append(record["calls"])
        else:
            failures.append(record.get("last_gain", 0) > BUDGET / 2**0.5)
        if len(failures) == 2:
            return None if all(failures) else []
    return found


def population_at(rung: int) -> int:
    return round(2 ** (rung / 2))


def least(out: str | None, cell: tuple[str, str, int], rung: int) -> tuple[int, list[int] | None]:
    """Walk from `rung` to one that passes while the one below does not."""
    if found := successes(out, cell, rung):
        while rung > 4 and (below := successes(out, cell, rung - 1)):
            rung, found = rung - 1, below
    while found == []:
        rung += 1
        found = successes(out, cell, rung)
    return rung, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", type=int, nargs="+", default=[50, 100, 200, 400])
    parser.add_argument("--algorithms", nargs="+", default=[*PRESETS, "gomea"])
    parser.add_argument("--families", nargs="+", default=FAMILIES)
    parser.add_argument("--out", help="a folder that keeps the runs")
    given = parser.parse_args()
    rungs, means = {}, {}
    print("| Problem | Bits |", " | ".join(given.algorithms), "|")
    for bits, family in product(given.bits, given.families):
        texts, n = [], sums.problem(family, bits, SEEDS[0]).space.n
        for name in given.algorithms:
            known = rungs.setdefault((family, name), [9 if name == "gomea" else 15])
            rise = known[-1] - known[-2] if len(known) > 2 else 0  # a failing rung is the cheaper
            rung, found = least(given.out, (name, family, bits), known[-1] + max(rise - 1, 1))
            known += [rung] if found else [rung - 1] * 2  # the next size starts where this ended
            if found:
                means.setdefault((family, name), []).append((n, np.mean(found)))
            texts.append(f"{np.mean(found):,.0f} ({population_at(rung):,})" if found else "over")
        print(f"| {family} | {n} |", " | ".join(texts), "|", flush=True)
    for family in given.families:
        logs = [np.log(means.get((family, name), [])).T for name in given.algorithms]
        slopes = [f"{np.polyfit(*log, 1)[0]:.2f}" if log.size > 2 else "" for log in logs]
        print(f"| {family} | Exponent |", " | ".join(slopes), "|")


if __name__ == "__main__":
    main()
