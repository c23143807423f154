"""The limits of algorithms, runs, campaigns, classifiers and studies: see `capped.py`.

    python -m benchmarks run_limits [WORD ...]

An EDA runs into its second generation, so that its model is fitted and sampled.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import eda
from benchmarks.limits.capped import MIB, Case, Work, try_limits


def totals(rows: np.ndarray) -> np.ndarray:
    return rows.sum(axis=1)


def run(space: type, n: int, budget: int, **options: object) -> Work:
    bounds = (-1, 2) if space is eda.Reals else ()
    options = {"budget": budget, "vectorized": True, "seed": 0} | options
    return lambda: eda.maximize(totals, space(n, *bounds), **options)


def generations(name: str, space: type, n: int, population: int) -> Work:
    size = "offspring" if name == "es" else "population"
    return lambda: run(
        space, n, 2 * population + 1, algorithm=eda.algorithm(name, **{size: population})
    )()


def categories(n: int, states: int, budget: int, **options: object) -> Work:
    return lambda: eda.maximize(
        totals, eda.Categories([states] * n), vectorized=True, budget=budget, seed=0, **options
    )


def encoded(n: int, bits: int) -> Work:
    inner = eda.algorithm("umda", population=50)
    return lambda: run(eda.Reals, n, 101, algorithm=eda.Encoded(inner, bits=bits))()


def objectives(count: int, budget: int) -> Work:
    aims = np.random.default_rng(0).random((count, 6))
    senses = {f"f{i}": "min" for i in range(count)}
    return lambda: eda.optimize(
        lambda x: dict(zip(senses, ((x - aims) ** 2).sum(axis=1), strict=True)),
        eda.Reals(6, 0, 1),
        objectives=senses,
        budget=budget,
        seed=0,
    )


def runs_so_far(rows: int, columns: int) -> tuple[eda.Space, pd.DataFrame]:
    cells = np.random.default_rng(0).random((rows, columns - 1))
    table = pd.DataFrame(cells).add_prefix("v")
    space = eda.Space(dict.fromkeys(table, eda.Real(0, 1)))
    return space, table.assign(result=cells[:, 0] * cells[:, 1] + cells[:, 2])


def suggesting(rows: int, columns: int, count: int) -> Work:
    return partial(eda.plan_round, *runs_so_far(rows, columns), count=count, maximize="result")


def explaining(rows: int, columns: int) -> Work:
    space, table = runs_so_far(rows, columns)
    return lambda: eda.explain(space, table, "result", sense="max").effects()


def training(rows: int, inputs: int, layers: tuple[int, ...], classes: int = 2) -> Work:
    table = pd.DataFrame(np.random.default_rng(0).random((rows, inputs)), copy=False)
    model = eda.NeuralClassifier(layers=layers, budget=30)

    def work() -> object:
        model.fit(table, np.arange(rows) % classes).save("model.json")
        return eda.NeuralClassifier.load("model.json").predict(table.head())

    return work


def model_file(past: int) -> Work:
    """Nearly all text, in the names of categories."""
    names = [f"{i}x".ljust((255 + past) * MIB // 100, "x") for i in range(100)]
    table = pd.DataFrame({"a": pd.Categorical.from_codes(np.arange(400) % 100, names)})
    eda.NeuralClassifier(layers=(), budget=5).fit(table, np.arange(400) % 2).save("model.json")
    return partial(eda.NeuralClassifier.load, "model.json")


def study(runs: int, size: int = 0) -> Work:
    text = f'problems = ["onemax:4"]\nalgorithms = ["umda"]\nbudget = 2\nseeds = {runs}\n'
    Path("s.toml").write_text(text.ljust(size, "#"))
    return lambda: eda.Study.read("s.toml").run(out=f"s{runs}").report()


CASES: dict[str, Case] = {
    "1,000,000 bits": lambda past: generations("umda", eda.Bits, 10**6 + past, 20),
    "1,000,000 reals": lambda past: run(eda.Reals, 10**6 + past, 100),
    "1,000 states, auto": lambda past: categories(100, 1000 + past, 3000),
    "1,000 states, edna-rtr": lambda past: categories(100, 1000 + past, 2049, algorithm="edna-rtr"),
    "100,000 single changes": lambda past: run(eda.Bits, 100_000 + past, 20_000),
    **{
        f"Population of 1,000,000, {name}": lambda past, name=name: generations(
            name, eda.Bits, 20, 10**6 + past
        )
        for name in ("edna-rtr", "hboa", "ga")
    },
    **{
        f"Population times variables, {name}": lambda past, name=name, space=space: generations(
            name, space, 1024, (2**17 if space is eda.Bits else 2**15) + past
        )
        for name, space in (
            *((name, eda.Bits) for name in ("umda", "ga", "cga", "comit")),
            *((name, eda.Reals) for name in ("umda-c", "edna-c", "es")),
        )
    },
    **{
        f"Model of {n:,} variables, {name}": lambda past, name=name, space=space, n=n: generations(
            name, space, n + past, 200
        )
        for names, space, n in (
            (("edna-rtr", "comit", "mimic", "ecga"), eda.Bits, 10_000),
            (("ebna",), eda.Bits, 2000),
            (("mimic-c", "edna-c"), eda.Reals, 5000),
            (("egna",), eda.Reals, 2000),
        )
        for name in names
    },
    "Encoded in 48 bits": lambda past: encoded(10, 48 + past),
    "Encoded in 1,000,000 bits": lambda past: encoded(62_500 + past, 16),
    "Batch of 1,000,000": lambda past: run(eda.Bits, 100, 10**6, batch=10**6 + past),
    "20 objectives, small budget": lambda past: objectives(20 + past, 60),
    "20 objectives, large budget": lambda past: objectives(20 + past, 3000),
    "Suggest from 100,000 rows": lambda past: suggesting(100_000 + past, 20, 8),
    "Suggest from 2,000,000 cells": lambda past: suggesting(2000 + past, 1000, 8),
    "Suggest 1,000 points": lambda past: suggesting(200, 10, 1000 + past),
    "Explain 100,000 rows": lambda past: explaining(100_000 + past, 20),
    "Explain 2,000,000 cells": lambda past: explaining(2000 + past, 1000),
    "Network of 1,000,000 weights": lambda past: training(100, 997, (1001 + past,)),
    "Network of 100,000 units": lambda past: training(100, 2, (99_997 + past,)),
    "Network of 1,000 classes": lambda past: training(5000, 5, (16,), 1000 + past),
    "Network of 100,000,000 input cells": lambda past: training(10**6 + past, 100, (4,)),
    "Network file of 256 MiB": model_file,
    "Study file of 1 MB": lambda past: study(1, 10**6 + past),
    "Study of 200,000 runs": lambda past: study(200_000 + past),
}

if __name__ == "__main__":
    try_limits(CASES)
