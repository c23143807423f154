"""Optimise a coupling reaction in rounds of eight, with a spreadsheet as the only state.

Each round reads runs.csv, and adds eight rows with no result. The bench then fills them in as
people do: "61%", "failed", a note, and one left blank because it is still running. From a shell:

    depnet suggest --space space.toml --data runs.csv --maximize yield -n 8 --out next.csv
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import eda

SPACE = """
ligand      = { type = "choice", choices = ["XPhos", "SPhos", "dppf", "PPh3"] }
base        = { type = "choice", choices = ["KOH", "K3PO4", "Et3N"] }
solvent     = { type = "choice", choices = ["THF", "dioxane", "DMF"] }
temperature = { type = "levels", levels = [40, 60, 80, 100] }
catalyst    = { type = "real", low = 0.5, high = 5, step = 0.5 }
water       = { type = "int", low = 0, high = 30, step = 10, when = { base = ["KOH", "K3PO4"] } }

[[forbidden]]  # THF boils at 66 degrees
solvent = ["THF"]
temperature = [80, 100]
"""
rng = np.random.default_rng(0)


def bench(run: pd.Series) -> tuple[str, str]:
    """A made-up formula that stands in for the laboratory. The best true yield is 92%."""
    if run.base == "KOH" and run.solvent == "DMF" and run.temperature == 100:
        return "failed", "black tar"
    ligand = {"XPhos": 0.85, "SPhos": 1.0, "dppf": 0.6, "PPh3": 0.35}[run.ligand]
    base = 0.4 if run.base == "Et3N" else (0.8 if run.base == "KOH" else 1.0)
    water = 1 if run.base == "Et3N" else 1 - ((run.water - 20) / 40) ** 2
    solvent = {"THF": 0.9, "dioxane": 1.0, "DMF": 0.7}[run.solvent]
    heat = np.exp(-(((run.temperature - 80) / 45) ** 2))
    true = 92 * ligand * base * water * solvent * heat * min(1, 0.4 + run.catalyst / 5)
    return f"{max(0, true + rng.normal(0, 1.5)):.0f}%", ""


with TemporaryDirectory() as folder:
    (space_file := Path(folder, "space.toml")).write_text(SPACE)
    space, sheet = eda.Space.read(space_file), Path(folder, "runs.csv")
    sheet.write_text(",".join([*space.names, "yield", "notes"]) + "\n")

    for number in range(1, 7):
        points = eda.suggest(space, sheet, count=8, maximize="yield")
        points.assign(result="", notes="").to_csv(sheet, mode="a", header=False, index=False)

        runs = pd.read_csv(sheet, dtype={"yield": object, "notes": object})
        for row in runs.index[runs["yield"].isna()][:-1]:
            runs.loc[row, ["yield", "notes"]] = bench(runs.loc[row])
        runs.to_csv(sheet, index=False)

        plan = eda.plan_round(space, sheet, count=0, maximize="yield")
        if recipe := plan.recommended:
            low, high = recipe.intervals["yield"]
            print(f"round {number}: {low:.0f} to {high:.0f}% with {recipe.settings}")

    print(plan.counts)
    print(plan.explanations["yield"])
