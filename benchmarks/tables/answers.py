"""How near a learned network's answers come to the truth, and how long they take.

python -m benchmarks answers {accuracy,numbers,impute,samples,cost} [--seeds FIRST COUNT]

DEPNET_DATA names the folder with bif/alarm.bif, tables/mushrooms.csv and density/. `cost` uses
only what every release has, so that it can be run on an older one for comparison.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer

import depnet
from benchmarks.common.data import public

QUESTIONS = 25  # for each table and each amount of evidence
HIDDEN = 0.2


def mushrooms() -> pd.DataFrame:
    return depnet.read_table(public("tables/mushrooms.csv"))


def questions(cases: pd.DataFrame, given: int, seed: int) -> Iterator[dict]:
    """Evidence on random columns of random rows."""
    rng = np.random.default_rng([seed, given])
    for _ in range(QUESTIONS if given else 1):
        case = cases.iloc[rng.integers(len(cases))].dropna()
        yield case.iloc[rng.choice(len(case), given, replace=False)].to_dict()


def counted(table: pd.DataFrame, evidence: dict) -> dict[tuple, float]:
    """Each state's share of the rows that match, for the columns that any of them has."""
    rows = table[np.all([np.ones(len(table)), *(table[c] == v for c, v in evidence.items())], 0)]
    shares = {c: rows[c].value_counts(normalize=True) for c in table if rows[c].count()}
    return {(c, state): p for c, own in shares.items() for state, p in own.items()}


def judged(answer: pd.DataFrame, counts: dict, truth: dict, given: dict) -> pd.DataFrame:
    """For each variable asked about, the worst error over its states, and the share covered."""
    keys = [key for key in truth if key[0] not in given]
    answers = by_state(answer, ["probability", "low", "high"])
    found, low, high = np.transpose([answers.get(key, [0, np.nan, np.nan]) for key in keys])
    true, names = np.array([truth[key] for key in keys]), np.array([name for name, _ in keys])
    errors = {
        "network": abs(found - true),
        "counting": abs([counts.get(k, 0) for k in keys] - true),
    }
    is_covered = pd.Series((low - 1e-9 <= true) & (true <= high + 1e-9))
    return (
        pd.DataFrame(errors).groupby(names).max().assign(covered=is_covered.groupby(names).mean())
    )


def by_state(answer: pd.DataFrame, columns: str | list[str]) -> dict:
    keys = zip(answer.variable, answer.state, strict=True)
    return dict(zip(keys, answer[columns].to_numpy(), strict=True))


def accuracy(args: argparse.Namespace) -> None:
    found, table = {}, mushrooms().astype("category")
    net = depnet.learn(table, args.gate)
    for given in (0, 1, 3):
        for seed in args.seeds:
            for at, evidence in enumerate(questions(table, given, seed)):
                counts, answer = counted(table, evidence), net.marginals(evidence)
                found["mushrooms", given, seed, at] = judged(answer, counts, counts, evidence)
    alarm = depnet.load(public("bif/alarm.bif"))
    for rows in (500, 5000):
        for seed in args.seeds:
            table, cases = alarm.sample(rows, seed=seed), alarm.sample(1000, seed=seed + 10**6)
            net, overall = depnet.learn(table, args.gate), counted(table, {})
            for given in (0, 1, 3, 8):
                for at, evidence in enumerate(questions(cases, given, seed)):
                    if all(state in net.nodes[name]["states"] for name, state in evidence.items()):
                        truth = by_state(alarm.marginals(evidence), "probability")
                        counts = counted(table, evidence) or overall
                        found[f"alarm {rows}", given, seed, at] = judged(
                            net.marginals(evidence), counts, truth, evidence
                        )
    report(found)


def report(found: dict[tuple, pd.DataFrame]) -> None:
    groups = pd.concat(found).groupby(level=[0, 1], sort=False)
    print(groups.mean().assign(largest=groups.network.max()).round(4).to_string())


def curved(seed: int, rows: int = 1000) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    x, y, turn = rng.uniform(-2, 2, rows), rng.normal(size=rows), rng.uniform(0, 2 * np.pi, rows)
    exact = [x, x**2, np.sin(2 * x), y, x * y, np.exp(y / 2), np.cos(turn), np.sin(turn)]
    noisy = np.transpose(exact) + rng.normal(0, 0.1, (rows, len(exact)))
    return pd.DataFrame(noisy, columns=list("abcdefgh")).assign(
        side=np.where(abs(x) + rng.normal(0, 0.1, rows) > 1, "o", "i")
    )


def customers(seed: int, rows: int) -> pd.DataFrame:
    """Whole numbers, a skewed column, one that is mostly zero, and one with wild tails."""
    rng = np.random.default_rng(seed)
    age, job = rng.integers(18, 80, rows), rng.choice(list("abcd"), rows, p=[0.5, 0.3, 0.15, 0.05])
    income = rng.lognormal(9 + age / 20 - age**2 / 2000 + 0.8 * (job == "c"), 0.5)
    insured = rng.logistic(age, 10) > 50
    claims = (insured & (rng.random(rows) < 0.4)) * rng.exponential(income / 20)
    drawn = {"visits": rng.poisson(age / 8), "balance": rng.standard_t(1.5, rows) + age / 20}
    return pd.DataFrame(
        {"age": age, "job": job, "income": income, "insured": insured, "claims": claims} | drawn
    )


def numbers(args: argparse.Namespace) -> None:
    """Evidence of a number, or of ranges on one or two columns. The truth is counted in 300,000
    other rows; for a number, in the 1% of them that lie nearest."""
    found = {}
    for make, rows, seed in product((curved, customers), (500, 5000), args.seeds):
        table, others = make(seed, rows), make(seed + 10**6, 300_000)
        net, rng = depnet.learn(table, args.gate), np.random.default_rng(seed)
        cuts = {name: own for name, own in net.nodes(data="cuts") if own}
        ranks = others[list(cuts)].rank(pct=True)
        for at, kind in enumerate(["number", "range", "two ranges"] * 8):
            case, evidence, near = rng.integers(len(others)), {}, np.ones(len(others), dtype=bool)
            for name in rng.choice(list(cuts), 1 + (kind == "two ranges"), replace=False).tolist():
                width = 0.005 if kind == "number" else rng.uniform(0.02, 0.3)
                close = others[name][abs(ranks[name] - ranks[name][case]) <= width]
                span = pd.Interval(close.min(), close.max(), "both")
                evidence[name] = others[name][case] if kind == "number" else span
                near &= others[name].between(span.left, span.right)
            truth = {}
            for name, own in others[near].items():
                if name in cuts:
                    own = pd.cut(own, [-np.inf, *cuts[name], np.inf], right=False)
                    own = own.cat.rename_categories(net.nodes[name]["states"])
                truth |= {(name, k): p for k, p in own.value_counts(normalize=True).items()}
            answer = net.marginals(evidence)
            counts = by_state(answer.fillna(0), "frequency")
            found[f"{make.__name__} {rows}", kind, seed, at] = judged(
                answer, counts, truth, evidence
            )
    report(found)


def numeric_tables() -> dict[str, pd.DataFrame]:
    """Columns of text are the labels."""
    return {
        "wine": datasets.load_wine(as_frame=True).frame.astype({"target": str}),
        "diabetes": datasets.load_diabetes(as_frame=True, scaled=False).frame.astype({"sex": str}),
        "breast cancer": datasets.load_breast_cancer(as_frame=True).frame.astype({"target": str}),
        "curved": curved(0),
    }


def by_peer(imputer: IterativeImputer | KNNImputer, gappy: pd.DataFrame) -> pd.DataFrame:
    """On standardised columns. A label is its rank, which serves IterativeImputer far better
    than 0/1 columns, as those predict only each other."""
    labels = {c: pd.Categorical(gappy[c]) for c in gappy.select_dtypes(exclude="number")}
    coded = gappy.assign(**{c: own.codes for c, own in labels.items()}).mask(gappy.isna())
    scaled = (coded - coded.mean()) / coded.std()
    filled = (
        imputer.set_output(transform="pandas").fit_transform(scaled) * coded.std() + coded.mean()
    )
    for name, own in labels.items():
        filled[name] = own.categories[filled[name].round().clip(0, own.codes.max()).astype(int)]
    return filled


def impute(args: argparse.Namespace) -> None:
    fillers = {
        "depnet": lambda gappy: depnet.learn(gappy, args.gate).impute(gappy),
        "IterativeImputer": lambda gappy: by_peer(IterativeImputer(random_state=0), gappy),
        "KNNImputer": lambda gappy: by_peer(KNNImputer(), gappy),
    }
    found, fillers = {}, {who: fillers[who] for who in args.who or fillers}
    for name, table in numeric_tables().items():
        numbers, labels = (table.select_dtypes(**{k: "number"}) for k in ("include", "exclude"))
        for seed in args.seeds:
            gappy = table.mask(np.random.default_rng(seed).random(table.shape) < HIDDEN)
            for who, fill in fillers.items():
                filled, hidden = fill(gappy), gappy.isna()
                misses = (filled[numbers.columns] - numbers) / numbers.std()
                found[name, who, seed] = {
                    "RMSE": np.sqrt((misses**2).where(hidden).mean(axis=None)),
                    "labels right": (filled[labels.columns] == labels)
                    .where(hidden)
                    .mean(axis=None),
                }
    means = pd.DataFrame(found).T.groupby(level=[0, 1], sort=False).mean()
    print(means.round(3).to_string())
    table = mushrooms()
    hidden = (np.random.default_rng(0).random(table.shape) < 0.1) & table.notna().to_numpy()
    gappy = table.mask(hidden)
    fills = {"depnet": fillers["depnet"](gappy), "mode": gappy.fillna(gappy.mode().iloc[0])}
    for who, filled in fills.items():
        print(f"mushrooms, {who}: {(filled == table).to_numpy()[hidden].mean():.1%} right")


def samples(args: argparse.Namespace) -> None:
    for name, table in numeric_tables().items():
        numbers = table.select_dtypes("number")
        drawn = depnet.learn(table, args.gate).sample(5000, numbers=True, seed=args.seeds[0])
        apart = (drawn[numbers.columns].corr() - numbers.corr()).abs().to_numpy()
        pairs = apart[np.triu_indices_from(apart, 1)]
        print(f"{name:14} correlations: mean error {pairs.mean():.3f}, largest {pairs.max():.3f}")


def seconds(work: Callable[..., object], *args: object) -> float:
    began = time.process_time()
    work(*args)
    return time.process_time() - began


def cost(args: argparse.Namespace) -> None:
    """CPU seconds. The first query also fits the table's distribution."""
    alarm = depnet.load(public("bif/alarm.bif")).sample(50_000, seed=0)
    tables = {
        "mushrooms": mushrooms(),
        "alarm 5,000": alarm[:5000],
        "alarm 50,000": alarm,
        "nltcs": pd.read_csv(public("density/nltcs.train.data"), header=None),
        "breast cancer": numeric_tables()["breast cancer"],
    }
    depnet.learn(tables["mushrooms"][:300], args.gate).query("odor", seed=0)
    for name, table in tables.items():
        began = time.process_time()
        net = depnet.learn(table, args.gate)
        learning, first = time.process_time() - began, seconds(net.query, table.columns[0])
        asked = [next(questions(table, 3, seed)) for seed in range(5)]
        each = [seconds(net.query, *[c for c in net if c not in own][:1], own) for own in asked]
        print(
            f"{name:14} learn {learning:6.2f}  first query {first:6.2f}  later {np.mean(each):.3f}"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, numbers, impute, samples, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 5), metavar=("FIRST", "COUNT"))
    parser.add_argument("--who", nargs="+", help="for impute: depnet, and any peers")
    parser.add_argument("--gate", default="regression")
    arguments = parser.parse_args()
    arguments.seeds = range(arguments.seeds[0], sum(arguments.seeds))
    warnings.simplefilter("ignore")
    parts[arguments.part](arguments)
