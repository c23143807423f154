"""Carry a coupling reaction over to a new substrate, with the old sheets and ligand descriptors.

Two earlier campaigns are given. One was on a like substrate, before the temperature was varied and
with half of today's ligands. The other was on a substrate that wants the opposite. From a shell:

    depnet suggest --space space.toml --maximize yield -n 6 --earlier bromide.csv hindered.csv
"""

import numpy as np
import pandas as pd

import eda

rng = np.random.default_rng(0)
# Made-up ligands. Real descriptors would be read from a file, and may run to thousands of columns.
ligands = pd.DataFrame(
    {"bulk": rng.normal(size=24), "donation": rng.normal(size=24), "price": rng.random(24)},
    index=[f"L{number:02}" for number in range(1, 25)],
)
shared = {
    "base": eda.Choice(["KOH", "K3PO4", "Cs2CO3", "Et3N"]),
    "solvent": eda.Choice(["THF", "dioxane", "DMF", "toluene"]),
}
space = eda.Space(
    {
        "ligand": eda.Choice(list(ligands.index), descriptors=ligands),
        **shared,
        "temperature": eda.Levels([40, 60, 80, 100]),
    }
)


def bench(run: dict, likes_bulk: float) -> float:
    """A made-up formula that stands in for the laboratory."""
    base = {"KOH": 0.2, "K3PO4": 1.0, "Cs2CO3": 0.6, "Et3N": -1.0}[run["base"]]
    solvent = {"THF": 0.1, "dioxane": 0.7, "DMF": -0.8, "toluene": 0.3}[run["solvent"]]
    heat = -(((run.get("temperature", 80) - 80) / 30) ** 2)
    odds = likes_bulk * (ligands.bulk[run["ligand"]] + base + solvent) + heat - 1.5
    return round(100 / (1 + np.exp(-odds + rng.normal(0, 0.1))), 1)


def campaign(likes_bulk: float) -> pd.DataFrame:
    then = eda.Space({"ligand": eda.Choice(list(ligands.index[:12])), **shared})
    runs = then.decode(then.sample(40, rng))
    return pd.DataFrame([run | {"yield": bench(run, likes_bulk)} for run in runs])


earlier = {"bromide": campaign(1.2), "hindered": campaign(-1.0)}
for label, known in {"from nothing": None, "from the earlier campaigns": earlier}.items():
    runs: list[dict] = []
    for _ in range(4):
        plan = eda.plan_round(space, runs, 6, maximize="yield", earlier=known)
        runs += [run | {"yield": bench(run, 1.0)} for run in plan.points.to_dict("records")]
    best = np.maximum.accumulate([run["yield"] for run in runs])[5::6]
    print(f"best yield after each round, {label}: {best.tolist()}")

plan = eda.plan_round(space, runs, 0, maximize="yield", earlier=earlier)
print(plan.earlier.round(2).to_string(index=False))
