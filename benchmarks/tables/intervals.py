"""How often 95% intervals hold the truth: beside a threshold, for rare evidence, and pooled.

python -m benchmarks intervals {threshold,rare,pooled} [--seeds FIRST COUNT]
"""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import linregress

import depnet
from benchmarks.tables.real_tables import whole

RARE, DRAWS = 50, 5

# A case, whether its interval held, and the error.
Trials = Iterator[tuple[str, bool, float]]


def held(answer: pd.Series, state: object, truth: float) -> tuple[bool, float]:
    at = answer.index.get_loc(state)
    low, high = answer.attrs["low"][at], answer.attrs["high"][at]
    return low - 1e-9 <= truth <= high + 1e-9, abs(answer[state] - truth)


def threshold(seed: int) -> Trials:
    """A chance that steps at x = 61, with other columns that go with x."""
    rng, rows = np.random.default_rng(seed), (500, 2000)[seed % 2]
    x = rng.uniform(20, 100, rows)
    for case, (below, above) in {"exact": (0, 1), "noisy": (0.1, 0.8)}.items():
        y = rng.random(rows) < np.where(x > 61, above, below)
        net = depnet.learn({"x": x, "y": y, "z": rng.normal(x, 20), "w": rng.normal(size=rows)})
        for at in (40, 56, 59, 60.5, 61.5, 63, 66, 80):
            yield case, *held(net.query("y", {"x": at}), True, above if at > 61 else below)


def rare(seed: int) -> Trials:
    """Each column given a carrier with few of 2,000 flights, against the count in all flights."""
    flights = whole("flights")
    train = flights.sample(2000, random_state=seed)
    net, counts = depnet.learn(train), train.carrier.value_counts()
    for carrier in counts.index[counts < RARE]:
        others, answers = flights[flights.carrier == carrier], net.marginals({"carrier": carrier})
        for name, own in answers[answers.variable != "carrier"].groupby("variable"):
            column = others[name]
            if cuts := net.nodes[name].get("cuts"):
                column = pd.Series(own.state.to_numpy()[np.digitize(column, cuts)])
            truth = own.state.map(column.value_counts(normalize=True)).fillna(0)
            is_held = truth.between(own.low - 1e-9, own.high + 1e-9)
            for pair in zip(is_held, abs(truth - own.probability), strict=True):
                yield "bins" if cuts else name, *pair


def pooled(seed: int) -> Trials:
    """Half of an outcome is missing, more often where x is high."""
    rng, rows = np.random.default_rng(seed), 300
    x, z, noise = rng.normal(size=(3, rows))
    y = 1 + 0.6 * x + 0.15 * z + noise
    is_gap = rng.logistic(x) > 0
    table = pd.DataFrame({"x": x, "z": z, "y": np.where(is_gap, np.nan, y)})
    net, found = depnet.learn(table), []
    for draw in range(DRAWS):
        own = net.impute(table, draw=True, seed=DRAWS * seed + draw).y
        fits = [linregress(cause, own) for cause in (x, z)]
        found.append([(own.mean(), own.var() / rows), *((f.slope, f.stderr**2) for f in fits)])
    result = depnet.pool(*np.moveaxis(found, 2, 0), degrees_of_freedom=rows - 2)
    for at, (case, truth) in enumerate({"mean": 1, "slope": 0.6, "weak slope": 0.15}.items()):
        yield case, result.low[at] <= truth <= result.high[at], result.estimate[at] - truth


if __name__ == "__main__":
    parts = {part.__name__: part for part in (threshold, rare, pooled)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 3), metavar=("FIRST", "COUNT"))
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    trials = [t for seed in range(args.seeds[0], sum(args.seeds)) for t in parts[args.part](seed)]
    groups = pd.DataFrame(trials, columns=["case", "held", "error"]).groupby("case")
    print(groups.mean().assign(trials=groups.size()).round(3).to_string())
