"""Is what a run says about its variables true?

python -m benchmarks explanations [PART ...]

landscapes  importances, links and intervals after 100 evaluations, against each table's own
additive    how often a sum of single effects is given a link
planted     how often one pair among 20 noisy bits, or among 7 reals, is the surest link
products    whether effects that multiply are all reported, with intervals that hold
zstd        the same of real timings, and whether flags with no effect get advice
confirm     how often confirm= reports anything in pure noise
noise       how often, under pure noise, the reported best is within 2 standard errors of the truth
cost        CPU seconds of an explanation, against those of Optuna's fANOVA
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import reduce
from itertools import combinations, product
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage
from time import process_time

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import eda
import problems
from benchmarks.common import measured

SURE = 0.9


def centred(table: np.ndarray, axis: int) -> np.ndarray:
    return table - table.mean(axis=axis, keepdims=True)


def true_shares(table: np.ndarray) -> tuple[np.ndarray, dict[tuple[int, int], float]]:
    """The variance that is left when the table is centred along a variable, or along two."""
    along = [centred(table, axis) / table.std() for axis in range(table.ndim)]
    pairs = combinations(range(table.ndim), 2)
    return np.array([t.var() for t in along]), {
        (i, j): centred(along[i], j).var() for i, j in pairs
    }


def on_scale(table: np.ndarray, scale: str) -> np.ndarray:
    """A cell of 0, which a run on a log scale did not see, counts as the next least."""
    sizes = np.abs(table)
    return np.log(sizes.clip(sizes[sizes > 0].min())) if scale == "log" else table


def marks(explanation: eda.Explanation, box: measured.BlackBox, seed: int) -> dict[str, float]:
    table = box.gains[..., 0]
    totals, pairs = true_shares(on_scale(table, explanation.scale))
    effects, links = explanation.effects().loc[box.names], explanation.interactions()
    ends = [tuple(sorted(map(box.names.index, pair))) for pair in links[["a", "b"]].to_numpy()]
    is_top = np.array([pairs[pair] for pair in ends]) >= np.quantile(list(pairs.values()), 0.75)
    cells = np.random.default_rng(seed).integers(box.sizes, size=(500, table.ndim))
    predicted = explanation.predict(pd.DataFrame(cells, columns=box.names))
    values = table[tuple(cells.T)]
    return {
        "correlation": spearmanr(effects["importance"], totals)[0],
        "top three": is_top[:3].sum() / 3,
        "coverage": np.mean((predicted["low"] <= values) & (values <= predicted["high"])),
        "importance coverage": np.mean((effects["low"] <= totals) & (totals <= effects["high"])),
        "log scale": explanation.scale == "log",
        "skill": max(explanation.skill, 0),
        "too little data": explanation.verdict.startswith("Too little"),
        "sure links": np.sum(links["confidence"] >= SURE),
        "sure and top": np.sum(is_top & (links["confidence"] >= SURE)),
    }


def fanova(result: eda.Result, box: measured.BlackBox) -> np.ndarray:
    import optuna
    from optuna.distributions import CategoricalDistribution, IntDistribution

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    kinds = {
        name: IntDistribution(0, size - 1) if is_ordered else CategoricalDistribution(range(size))
        for name, size, is_ordered in zip(box.names, box.sizes, box.is_ordered, strict=True)
    }
    study = optuna.create_study()
    for row in result.evaluated.to_dict("records"):
        point = {name: int(row[name]) for name in box.names}
        study.add_trial(optuna.create_trial(params=point, distributions=kinds, value=row["value"]))
    found = optuna.importance.FanovaImportanceEvaluator(seed=0).evaluate(study)
    return np.array([found[name] for name in box.names])


def landscapes(seeds: range, peer_seeds: int) -> None:
    rows = []
    for name in measured.suite():
        if len((landscape := measured.load(name)).is_ordered) < 5:
            continue
        for seed in seeds:
            box = measured.BlackBox(landscape, seed)
            result = eda.maximize(box, box.space(), budget=100, seed=seed)
            started = process_time()
            result.effects()
            row = {"landscape": name, "seconds": process_time() - started}
            row |= marks(result.explanation(), box, seed)
            if seed in seeds[:peer_seeds]:
                started = process_time()
                found = fanova(result, box)
                row["fANOVA seconds"] = process_time() - started
                row["fANOVA"] = spearmanr(found, true_shares(box.gains[..., 0])[0])[0]
            rows.append(row)
    table = pd.DataFrame(rows).groupby("landscape", sort=False).mean()
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string())


def sum_of_effects(kind: str, rng: np.random.Generator) -> tuple[eda.Space, Callable]:
    """A space, and a sum of one random effect for each variable, with a variance of about 1."""
    variables = {
        "bits": [bool] * 20,
        "choices": [eda.Choice(range(5))] * 6,
        "reals": [eda.Real(0, 1)] * 7,
        "mixed": [bool, eda.Choice(range(4)), eda.Int(0, 9), eda.Real(0, 1)] * 2,
    }[kind]
    space = eda.Space({f"v{i}": variable for i, variable in enumerate(variables)})
    weights, turns, shifts = rng.normal(size=space.n), *rng.uniform(1, 6, (2, space.n))
    turns = np.where(space.is_ordered, turns, 100 * turns)

    def raw(rows: np.ndarray) -> np.ndarray:
        return np.sin(turns * space.to_unit(rows) + shifts) @ weights

    scale = raw(space.sample(1000, rng)).std()
    return space, lambda x: raw(space.encode(x))[0] / scale


def additive(seeds: range, _: int) -> None:
    print("runs with a link of confidence 0.9, and runs that say 'No interaction'")
    for kind in ("bits", "choices", "reals", "mixed"):
        for budget in (40, 150):
            for deviation in (0, 0.3):
                linked = cleared = 0
                for seed in seeds:
                    rng = np.random.default_rng([seed, 1])
                    space, f = sum_of_effects(kind, rng)
                    result = eda.maximize(
                        with_noise(f, deviation, rng), space, budget=budget, seed=seed
                    )
                    links = result.interactions()
                    linked += (links["confidence"] >= SURE).any()
                    cleared += links.attrs["verdict"].startswith("No interaction")
                case = f"{kind:8} {budget:3}, noise {deviation:3}"
                print(f"{case}: {linked}, {cleared} of {len(seeds)}")


def with_noise(f: Callable, deviation: float, rng: np.random.Generator) -> Callable:
    return lambda x: f(x) + deviation * rng.standard_normal()


def planted_bits(rng: np.random.Generator) -> tuple[eda.Bits, Callable, set]:
    """Each bit adds or takes 1, as does the product of two of them; the noise is half of that."""
    signs, pair = rng.choice([-1, 1], 21), rng.choice(20, 2, replace=False)
    mask = rng.integers(2, size=20)

    def f(x: np.ndarray) -> float:
        bits = x ^ mask
        return signs[:20] @ bits + signs[20] * bits[pair].prod()

    return eda.Bits(20), with_noise(f, 0.5, rng), set(pair.tolist())


def planted_reals(rng: np.random.Generator) -> tuple[eda.Space, Callable, set]:
    names = rng.permutation(list("abcdefg")).tolist()
    space = eda.Space({name: eda.Real(0, 1) for name in names})
    return space, lambda x: 10 * (x["a"] - 0.5) * (x["b"] - 0.5), {"a", "b"}


def planted(seeds: range, _: int) -> None:
    print("runs in which the pair is the surest link; is sure; is confirmed; others are sure")
    cases = {
        "20 bits, noise not declared": (planted_bits, {"budget": 300}),
        "20 bits, noisy=True": (planted_bits, {"budget": 300, "noisy": True}),
        "20 bits, noisy=True, confirm=60": (
            planted_bits,
            {"budget": 300, "noisy": True, "confirm": 60},
        ),
        "10(a - 0.5)(b - 0.5) among 7": (planted_reals, {"budget": 60}),
    }
    for title, (make, options) in cases.items():
        counts = np.zeros(4, dtype=int)
        for seed in seeds:
            space, f, pair = make(np.random.default_rng([seed, 2]))
            links = eda.maximize(f, space, seed=seed, **options).interactions()
            is_it = np.array([set(ends) == pair for ends in links[["a", "b"]].to_numpy().tolist()])
            is_sure = links["confidence"].to_numpy() >= SURE
            found = is_it[:1], is_it & is_sure, is_it & links["confirmed"], ~is_it & is_sure
            counts += [each.any() for each in found]
        print(f"{title:32} {', '.join(map(str, counts))} of {len(seeds)}")


def products(seeds: range, _: int) -> None:
    """Each of five factors at least doubles the value over its range, and two do nothing."""
    bases = {"a": 2, "b": 1.5, "c": 1.2, "d": 1.13}
    space = eda.Space(dict.fromkeys([*bases, "idle"], eda.Int(0, 6)) | {"e": bool, "quiet": bool})
    grid = np.ix_(*(base ** np.arange(7.0) for base in bases.values()), [1, 2])
    table, factors, rows = reduce(np.multiply, grid), [*bases, "e"], []
    for (budget, deviation), seed in product([(30, 0), (30, 0.1), (60, 0.1), (60, 0.3)], seeds):
        rng = np.random.default_rng([seed, 4])
        f = with_noise(lambda x: np.log(table[*(int(x[name]) for name in factors)]), deviation, rng)
        result = eda.minimize(lambda x, f=f: np.exp(f(x)), space, budget=budget, seed=seed)
        found = result.explanation()
        effects, shares = found.effects().loc[factors], true_shares(on_scale(table, found.scale))[0]
        rows.append(
            {
                "case": f"{budget} evaluations, noise {deviation:.0%}",
                "log scale": found.scale == "log",
                "reported": np.mean(effects["low"] > 0),
                "held": np.mean(
                    (effects["low"] - 1e-3 <= shares) & (shares <= effects["high"] + 1e-3)
                ),
                "idle advised": np.mean(found.effects().loc[["idle", "quiet"], "low"] > 0),
                "sure links": np.sum(found.interactions()["confidence"] >= SURE),
                "least low": found.at(space.sample(500, rng))[1].min(),
            }
        )
    print(pd.DataFrame(rows).groupby("case", sort=False).mean().round(2).to_string())


def zstd(seeds: range, _: int) -> None:
    """CPU time, to compress 400 kB of the standard library. The last two flags only print."""
    flags = {"check": "--no-check", "quiet": "--quiet", "progress": "--no-progress"}
    sizes = {"level": eda.Int(1, 15), "wlog": eda.Int(10, 22), "slog": eda.Int(1, 6)}
    space = eda.Space(sizes | dict.fromkeys(flags, bool))
    sources = sorted(Path(os.__file__).parent.glob("*.py"))
    with tempfile.NamedTemporaryFile() as text:
        text.write(b"".join(map(Path.read_bytes, sources))[:400_000])
        text.flush()

        def milliseconds(x: dict) -> float:
            options = [f"-{x['level']}", f"--zstd=wlog={x['wlog']},slog={x['slog']}"]
            options += [flag for name, flag in flags.items() if x[name]]
            before = sum(getrusage(RUSAGE_CHILDREN)[:2])
            subprocess.run(["zstd", "-c", *options, text.name], capture_output=True, check=True)
            return 1000 * (sum(getrusage(RUSAGE_CHILDREN)[:2]) - before)

        for seed in seeds:
            found = eda.minimize(milliseconds, space, budget=50, seed=seed).explanation()
            advised = found.effects().query("low > 0").index.tolist()
            least = found.at(space.sample(500, np.random.default_rng(seed)))[1].min()
            print(f"{found.scale:6} skill {found.skill:5.2f}, least low {least:.1f} ms, {advised}")


def confirm(seeds: range, _: int) -> None:
    print("runs in pure noise with a clear effect; a sure link; a confirmed one")
    noises = {"normal": lambda z: 10 + z, "log-normal": np.exp, "rounded": np.round}
    for kind, (name, shape) in product(("bits", "mixed"), noises.items()):
        counts = np.zeros(3, dtype=int)
        for seed in seeds:
            rng = np.random.default_rng([seed, 5])
            space = eda.Bits(6) if kind == "bits" else sum_of_effects(kind, rng)[0]
            draws = iter(shape(rng.standard_normal(50)))
            result = eda.minimize(
                lambda _, d=draws: next(d), space, budget=50, confirm=15, seed=seed
            )
            links = result.interactions()
            found = result.effects()["low"] > 0, links["confidence"] >= SURE, links["confirmed"]
            counts += [each.any() for each in found]
        print(f"{kind:6} {name:11} {', '.join(map(str, counts))} of {len(seeds)}")


def noise(seeds: range, _: int) -> None:
    print("runs that notice the noise, and whose best is within 2 standard errors of 0")
    for kind in ("bits", "choices", "reals", "mixed"):
        for noisy in (True, False):
            counts = np.zeros(2, dtype=int)
            for seed in seeds:
                rng = np.random.default_rng([seed, 3])
                space, f = sum_of_effects(kind, rng)[0], with_noise(lambda _: 0, 1, rng)
                result = eda.maximize(f, space, budget=100, noisy=noisy, seed=seed)
                counts += [result.repeats > 1, abs(result.value) <= 2 * result.standard_error]
            print(f"{kind:8} noisy={noisy!s:5} {counts[0]}, {counts[1]} of {len(seeds)}")


def cost(seeds: range, _: int) -> None:
    for name, algorithm, budget in [
        ("nk:30x2", "auto", 300),
        ("trap:5x20", "ga", 50_000),
        ("onemax:2000", "umda", 10_000),
        ("rosenbrock:20", "auto", 20_000),
    ]:
        is_real = name.startswith("rosenbrock")
        problem = problems.get(name) if is_real else problems.get(name, scramble=seeds[0])
        run = eda.maximize if problem.sense == "max" else eda.minimize
        options = {"algorithm": algorithm, "budget": budget, "seed": seeds[0], "vectorized": True}
        result = run(problem.function, problem.space, **options)
        started = process_time()
        links = result.interactions()
        seconds = process_time() - started
        sure = set(
            map(frozenset, links.query("confidence >= @SURE")[["a", "b"]].to_numpy().tolist())
        )
        groups = problem.factors or [(i, i + 1) for i in range(problem.space.n - 1) if is_real]
        true = {frozenset(pair) for group in groups for pair in combinations(group, 2)}
        print(
            f"{name:14} {algorithm:5} {result.evaluations:7,} evaluations {seconds:5.1f} s, "
            f"skill {links.attrs['skill']:.2f}, {len(sure & true)} of {len(true)} true links, "
            f"{len(sure - true)} false"
        )


if __name__ == "__main__":
    every = landscapes, additive, planted, products, zstd, confirm, noise, cost
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--peer-seeds", type=int, default=3)
    args = parser.parse_args()
    for part in args.parts:
        parts[part](range(args.first_seed, args.first_seed + args.seeds), args.peer_seeds)
