"""What the explorer looks at: a table, a saved network or a journal."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import depnet
from depnet.data.labels import counted
from depnet.data.tables import DEFAULT_BINS
from depnet.io.network_json import BAYESIAN_SUFFIXES
from depnet.network.graph import DependencyNetwork
from eda.checkpoint.table import OUTCOME_COLUMNS, read_journal
from eda.explorer.gate_view import GateTable
from eda.reports.page import progress_data
from problems.data import table as built_in_table

_SAMPLED_ROWS = 5000
_BEST_SHARE, _LEAST_BEST, _MOST_BEST = 0.2, 50, 5000


@dataclass(eq=False)
class OpenedFile:
    """Rows, or a finished network. Each stands in for the other: by learning, or by sampling."""

    name: str
    description: str
    rows: GateTable | None = None
    network: DependencyNetwork | None = None
    journal: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)

    key: str = "built-in"

    def outline(self):
        table = self.rows
        return {"key": self.key, "name": self.name, "stem": Path(self.name).stem, "description": self.description, "notes": self.notes,
          "tab": "Gates" if table else "Network", "learning": table and {"gates": table.gates, "gate": "logistic"}}

    @cached_property
    def table(self) -> GateTable:
        if self.rows is not None:
            return self.rows
        assert self.network is not None
        if not has_cpds(self.network):
            raise ValueError(f"{self.name} has no CPDs, so there are no rows to fit gates to.")
        remark = f"These {_SAMPLED_ROWS:,} rows are sampled from the network."
        sample = self.network.sample(_SAMPLED_ROWS, seed=0)
        return GateTable(sample, dict.fromkeys(sample), remark=remark)


def has_cpds(network: DependencyNetwork) -> bool:
    return len(network) > 0 and all(cpd is not None for _, cpd in network.nodes(data="cpd"))


def built_in() -> OpenedFile:
    return _of_table("Wisconsin breast cancer (built in)", built_in_table("bc"), DEFAULT_BINS)


def open_source(
    path: Path, read: Callable[[Path], pd.DataFrame] = depnet.read_table, bins: int = DEFAULT_BINS
) -> OpenedFile:
    """`read` is how to read the file if it is a table."""
    if path.suffix.lower() in (".json", *BAYESIAN_SUFFIXES):
        network = depnet.load(path)
        return OpenedFile(
            path.name, f"a network of {counted(len(network), 'variable')}", None, network
        )
    with path.open("rb") as file:
        is_journal = file.read(16) == b"SQLite format 3\0"
    return _of_journal(path, bins) if is_journal else _of_table(path.name, read(path), bins)


def open_together(paths):
    source = open_source(paths[0])
    source.key = paths[0].name
    return source


def _of_table(name: str, frame: pd.DataFrame, bins: int) -> OpenedFile:
    table = GateTable(frame, bins)
    size = f"{counted(len(frame), 'row')}, {counted(frame.shape[1], 'column')}"
    return OpenedFile(name, size, table, notes=list(table.encoded.notes))


def _of_journal(path: Path, bins: int) -> OpenedFile:
    """A journal holds no model, so its best distinct points are the table to learn from."""
    records = read_journal(path)
    settings, done = records.attrs, records[records["value"].notna()]
    if done.empty:
        raise ValueError(f"{path}: the journal holds no successful evaluation yet.")
    values, violations = done["value"].to_numpy(), done["violation"].to_numpy()
    ranking = np.lexsort((-values if settings["sense"] == "max" else values, violations))
    ranks = np.argsort(ranking)
    is_new_best = ranks == np.minimum.accumulate(ranks)
    steps = np.column_stack([done.index, values, violations])[is_new_best]
    points = done.iloc[ranking].drop(columns=list(OUTCOME_COLUMNS)).drop_duplicates()
    best = points.head(int(np.clip(_BEST_SHARE * len(points), _LEAST_BEST, _MOST_BEST)))
    standing = ", infeasible" if steps[-1, 2] else ""
    facts = {
        f"best value ({settings['sense']}imum{standing})": f"{steps[-1, 1]:.10g}",
        "evaluations": f"{len(records):,}",
        "failed": f"{len(records) - len(done):,}",
        **{key: str(settings[key]) for key in ("problem", "seed") if settings.get(key) is not None},
    }
    table = GateTable(best.reset_index(drop=True), bins)
    note = f"Gates and Network learn from the journal's {len(best):,} best distinct points."
    return OpenedFile(
        path.name,
        f"a journal of {counted(len(records), 'evaluation')}",
        table,
        journal={"facts": facts, "progress": progress_data(steps, len(records))},
        notes=[note, *table.encoded.notes],
    )
