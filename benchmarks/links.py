"""Whether a learned network's links are true, how well it fits, and how long it takes to learn.

python benchmarks/links.py {truth,noise,fit,cost} [--seeds FIRST COUNT] [--gates GATE ...]

DEPNET_DATA names the folder with bif/alarm.bif, tables/mushrooms.csv and density/. `fit` and `cost`
use only what every release has, so that they can be run on an older one for comparison.
"""

import argparse
import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from answers import mushrooms
from data import public
from sklearn import datasets
from tables import GATES, density, full_regression

import depnet

SURE = 0.9


def learners(gates: list[str], is_binary: bool) -> Iterator[tuple[str, str]]:
    for gate in gates:
        if is_binary or gate != "noisy-or":
            yield from ((gate, "merit"), (gate, "score"))


def pairs(net: depnet.DependencyNetwork, least: float = 0) -> set[frozenset]:
    links = net.links()
    sure = links[links["confidence"] >= least] if len(links) else links
    return set(map(frozenset, zip(sure["parent"], sure["child"], strict=True)))


def truth(args: argparse.Namespace) -> None:
    """Alarm's Markov-blanket pairs. `noisy-or` takes only two states, so it learns from Asia."""
    found = []
    for name, gates in [("alarm", set(args.gates) - {"noisy-or"}), ("asia", {"noisy-or"})]:
        source = depnet.load(public(f"bif/{name}.bif"))
        true = set(map(frozenset, source.edges))
        for rows, seed in ((rows, seed) for rows in args.rows for seed in args.seeds):
            table = source.sample(rows, seed=seed)
            for gate, search in learners([g for g in args.gates if g in gates], name == "asia"):
                net = depnet.learn(table, gate, structure=search)
                linked, sure = pairs(net), pairs(net, SURE)
                counts = len(linked), len(linked & true), len(sure), len(sure & true)
                found.append((name, rows, gate, search, *counts, len(true)))
    columns = ["network", "rows", "gate", "search", "linked", "right", "sure", "sure right", "true"]
    means = pd.DataFrame(found, columns=columns).groupby(columns[:4]).mean()
    means["precision"] = means["sure right"] / means["sure"]
    print(means.round(3).to_string())


def noise(args: argparse.Namespace) -> None:
    """30 independent columns of 500 rows."""
    found = []
    for seed in args.seeds:
        rng = np.random.default_rng(seed)
        tables = {
            "bits": rng.integers(2, size=(500, 30)),
            "rare bits": (rng.random((500, 30)) < 0.03).astype(int),
            "labels": rng.integers(rng.integers(2, 7, 30), size=(500, 30)),
            "numbers": rng.lognormal(size=(500, 30)),
        }
        for kind, table in tables.items():
            for gate, search in learners(args.gates, "bits" in kind):
                net = depnet.learn(table, gate, structure=search)
                found.append((kind, gate, search, len(pairs(net)), len(pairs(net, SURE))))
    frame = pd.DataFrame(found, columns=["columns", "gate", "search", "linked", "sure"])
    print(frame.pivot_table(["linked", "sure"], ["gate", "search"], "columns").round(1).to_string())


def small_effects(kind: str, seed: int, rows: int, columns: int) -> np.ndarray:
    """Bits that all depend on each other a little: through a few hidden causes, or pair by pair."""
    rng = np.random.default_rng(seed)
    if kind == "causes":
        scores = rng.normal(size=(rows, 10)) @ rng.normal(0, 0.35, (10, columns))
        return (scores + rng.normal(-0.5, 0.5, columns) > rng.logistic(size=scores.shape)) * 1
    weights = np.triu(rng.normal(0, 0.5 / columns**0.5, (columns, columns)), 1)
    weights, spins = weights + weights.T, rng.choice([-1.0, 1.0], (columns, rows))
    for i in np.tile(np.arange(columns), 30):
        spins[i] = np.where(2 * weights[i] @ spins > rng.logistic(size=rows), 1, -1)
    return (spins.T > 0) * 1


def fit(args: argparse.Namespace) -> None:
    """Held-out pseudo-log-likelihood of the default gate, on wide tables of many small effects."""
    for kind in ("causes", "pairs"):
        for rows, columns in [(1000, 60), (5000, 60), (3000, 150)]:
            scores = []
            for seed in args.seeds:
                train, test = np.split(small_effects(kind, seed, rows + 3000, columns), [rows])
                ours = depnet.learn(train).pseudo_log_likelihood(test)
                scores.append((ours, full_regression(train, test)))
            ours, peer = np.mean(scores, axis=0)
            print(f"{kind:6} {rows:5} x {columns:3}  {ours:8.3f}  scikit-learn {peer:8.3f}")


def cost(args: argparse.Namespace) -> None:
    """CPU seconds of `learn` alone, and with the `links` that follow; the better of two."""
    tables = {
        "wine": datasets.load_wine(as_frame=True).frame,
        "mushrooms": mushrooms(),
        "alarm": depnet.load(public("bif/alarm.bif")).sample(5000, seed=0),
        "nltcs": density("nltcs", "train"),
        "plants": density("plants", "train"),
        "wide": pd.DataFrame(small_effects("causes", 0, 3000, 150)),
    }
    for gate in args.gates:
        for name, table in tables.items():
            if gate == "noisy-or" and table.nunique().max() > 2:
                continue
            times = []
            for _ in range(2):
                began = time.process_time()
                net = depnet.learn(table, gate)
                learned = time.process_time()
                net.links()
                times.append((learned - began, time.process_time() - began))
            alone, both = np.min(times, axis=0)
            print(f"{gate:9} {name:10} learn {alone:7.3f}  with links {both:7.3f}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (truth, noise, fit, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, nargs=2, default=[100, 5], metavar=("FIRST", "COUNT"))
    parser.add_argument("--gates", nargs="+", choices=GATES, default=GATES)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 5000], help="for truth")
    arguments = parser.parse_args()
    arguments.seeds = range(arguments.seeds[0], sum(arguments.seeds))
    warnings.simplefilter("ignore")
    parts[arguments.part](arguments)
