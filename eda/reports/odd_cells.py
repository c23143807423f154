"""A table's oddest cells, as `depnet surprise` and the explorer list them."""

import numpy as np
import pandas as pd

from depnet.data.labels import find_variable, plain
from depnet.network.graph import DependencyNetwork


def oddest(
    network: DependencyNetwork, table: pd.DataFrame, scores: pd.DataFrame, top: int
) -> list[dict]:
    """Each cell's `row`, from 1, its `column`, `value`, `expected` value and `surprise`."""
    flat, cells = scores.to_numpy().ravel(), list[dict]()
    for at in np.argsort(-flat, kind="stable")[: min(top, np.isfinite(flat).sum())].tolist():
        row, place = divmod(at, table.shape[1])
        name = table.columns[place]
        cell = {"row": row + 1, "column": plain(name), "value": plain(table.iloc[row, place])}
        cells.append(cell | {"expected": None, "surprise": float(flat[at])})
    for name in dict.fromkeys(cell["column"] for cell in cells):
        own = [cell for cell in cells if cell["column"] == name]
        rows = table.iloc[[cell["row"] - 1 for cell in own]].replace([np.inf, -np.inf], np.nan)
        guesses = network.predict(rows, find_variable(name, network))
        for cell, guess in zip(own, guesses, strict=True):
            cell["expected"] = plain(guess)
    return cells
