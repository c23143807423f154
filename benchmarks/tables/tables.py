"""Dependency networks on tables: fit, speed, scale and exact queries.

python -m benchmarks tables {fit,speed,scale,queries,curve}

DEPNET_DATA names the folder with density/ and bif/. `scale` needs no data.
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd

import depnet
from benchmarks.common.data import public

GATES = ["mean", "noisy-or", "log-odds", "table", "logistic", "tree"]


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    return work(), time.perf_counter() - began


def density(name: str, part: str) -> pd.DataFrame:
    return pd.read_csv(public(f"density/{name}.{part}.data"), header=None)


def full_regression(train: np.ndarray, test: np.ndarray) -> float:
    """The peer: scikit-learn's logistic regression of each column on all the others."""
    from sklearn.linear_model import LogisticRegression

    total = 0.0
    for i in np.flatnonzero(np.ptp(train, axis=0)):
        model = LogisticRegression(solver="newton-cholesky")
        model.fit(np.delete(train, i, axis=1), train[:, i])
        logs = model.predict_log_proba(np.delete(test, i, axis=1))
        total += logs[np.arange(len(test)), test[:, i]].mean()
    return total


def fit(args: argparse.Namespace) -> None:
    for name in ("nltcs", "plants"):
        train, test = density(name, "train"), density(name, "test")
        varying = int((train.nunique() > 1).sum())
        peer = full_regression(train.to_numpy(), test.to_numpy())
        print(f"{name:7} scikit-learn  PLL {peer:8.4f}  links {varying * (varying - 1):5}")
        for gate in args.gates or GATES:
            net = depnet.learn(train, gate)
            score, links = net.pseudo_log_likelihood(test), net.number_of_edges()
            print(f"{name:7} {gate:13} PLL {score:8.4f}  links {links:5}")


def speed(args: argparse.Namespace) -> None:
    from pgmpy.estimators import TreeSearch

    train = density("plants", "train").rename(columns=str)
    search = TreeSearch(train, root_node="1")
    _, peer = timed(partial(search.estimate, "chow-liu", show_progress=False))
    print(f"pgmpy Chow-Liu {peer:7.3f} s")
    for gate in args.gates or GATES:
        depnet.learn(train.iloc[:200, :5], gate)
        _, seconds = timed(partial(depnet.learn, train, gate))
        print(f"{gate:14} {seconds:7.3f} s  {seconds / peer:.4f} of pgmpy's time")


def learn_chain(rows: int, columns: int, gate: str) -> tuple[float, float]:
    """Seconds and peak MB for an int64 table in which each column is a noisy copy of the last."""
    warnings.simplefilter("ignore")
    rng, bits = np.random.default_rng(0), np.zeros((columns, rows), dtype=np.int64)
    for i in range(columns):
        bits[i] = bits[i - 1] ^ (rng.random(rows) < (0.2 if i else 0.5))
    depnet.learn(bits[:5, :200].T, gate)
    _, seconds = timed(partial(depnet.learn, pd.DataFrame(bits.T, copy=False), gate))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def scale(args: argparse.Namespace) -> None:
    for gate in args.gates or GATES:
        for rows, columns in [(100_000, 100), (1_000_000, 100), (10_000, 2_000)]:
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                seconds, peak = fresh.submit(learn_chain, rows, columns, gate).result()
            print(f"{gate:9} {rows:9,} x {columns:<5,} {seconds:6.2f} s {peak:6.0f} MB", flush=True)


def queries(args: argparse.Namespace) -> None:
    """Random questions, with evidence on up to five variables from a sampled case."""
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    for name in ("alarm", "asia"):
        model = BIFReader(public(f"bif/{name}.bif")).get_model()
        net, peer = (
            depnet.DependencyNetwork.from_bayesian_network(model),
            VariableElimination(model),
        )
        rng, rows = np.random.default_rng(0), []
        for seed, case in net.sample(12, seed=0).iterrows():
            target, *given = rng.permutation(list(net))[: 1 + seed % 6].tolist()
            evidence = case[given].to_dict()
            truth = peer.query([target], evidence, show_progress=False).values
            for exact in (True, False):
                answer = net.query(target, evidence, exact=exact, seed=seed)
                errors, warned = np.abs(answer.to_numpy() - truth), not answer.attrs["converged"]
                within = (errors <= 3 * np.array(answer.attrs["standard_error"]) + 1e-6).all()
                rows.append((exact, errors.max(), within, warned, not within and not warned))
        columns = ["exact", "largest error", "within 3 SE", "warned", "silently wrong"]
        totals = {column: "max" if "error" in column else "sum" for column in columns[1:]}
        print(name, pd.DataFrame(rows, columns=columns).groupby("exact").agg(totals), sep="\n")


def curve(args: argparse.Namespace) -> None:
    for name in ("nltcs", "plants"):
        table = density(name, "train")
        scores = depnet.learning_curve(table, sizes=[100, 1000, 10_000], gates=args.gates, seed=0)
        scores["gap"] = scores["train_pseudo_log_likelihood"] - scores["pseudo_log_likelihood"]
        print(
            name, scores[["pseudo_log_likelihood", "gap"]].unstack().round(2).to_string(), sep="\n"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fit, speed, scale, queries, curve)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--gates", nargs="+", choices=GATES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    parts[arguments.part](arguments)
