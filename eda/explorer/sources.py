"""What the explorer looks at: a table, a saved network, a journal, or runs with their space."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

import numpy as np
import pandas as pd

import depnet
from depnet.data.labels import counted
from depnet.data.tables import DEFAULT_BINS
from depnet.io.files import uncompressed_suffix
from depnet.io.network_json import BAYESIAN_SUFFIXES
from depnet.network.graph import DependencyNetwork
from eda.explorer.campaign_view import Campaign, JournalCampaign, SheetCampaign
from eda.explorer.gate_view import GateTable
from eda.runtime.result import Result
from eda.runtime.reviewing import read_result
from eda.sheets.cells import Reading, read_cells
from problems.data import table as built_in_table
from problems.spaces.named import Space, read_space

_SAMPLED_ROWS = 5000
_BEST_SHARE, _LEAST_BEST, _MOST_BEST = 0.2, 50, 5000
_SQLITE = b"SQLite format 3\0"
_Part = TypeVar("_Part")


class TableOptions(NamedTuple):
    """`read` gives a file as a table to learn from, and `reading` is for a table of runs."""

    read: Callable[[Path], pd.DataFrame] = depnet.read_table
    reading: Reading = Reading()
    bins: int = DEFAULT_BINS


class Attempt(Generic[_Part]):
    """A part of a file that only one view needs. If it cannot be made, that view says why."""

    def __init__(self, make: Callable[[], _Part]) -> None:
        self.made: _Part | None = None
        try:
            self.made = make()
        except ValueError as error:
            self._reason = str(error)

    def get(self) -> _Part:
        if self.made is None:
            raise ValueError(self._reason)
        return self.made


@dataclass(eq=False)
class OpenedFile:
    """Rows, or a finished network. Each stands in for the other: by learning, or by sampling.

    The `key` follows from the content, so a page never takes another file's answers for its own.
    """

    name: str
    description: str
    tab: str
    rows: Attempt[GateTable] | None = None
    runs: Attempt[Campaign] | None = None
    network: DependencyNetwork | None = None
    notes: list[str] = field(default_factory=list)
    key: str = "built-in"

    def outline(self) -> dict[str, Any]:
        table = self.rows and self.rows.made
        return {
            "key": self.key,
            "name": self.name,
            "stem": self.name.partition(".")[0] or "network",
            "description": self.description,
            "notes": self.notes,
            "tableNotes": table.encoded.notes if table else [],
            "tab": self.tab,
            "learning": table
            and {"gates": table.gates, "gate": "regression", "remark": table.remark},
            "bayesian": self.bayesian is not None,
        }

    @cached_property
    def bayesian(self) -> DependencyNetwork | None:
        return None if self.network is None else self.network.bayesian_form()

    @cached_property
    def table(self) -> GateTable:
        if self.rows is not None:
            return self.rows.get()
        assert self.network is not None
        if not has_cpds(self.network):
            raise ValueError(f"{self.name} has no CPDs, so there are no rows to fit gates to.")
        remark = f"These {_SAMPLED_ROWS:,} rows are sampled from the network."
        sample = self.network.sample(_SAMPLED_ROWS, seed=0)
        return GateTable(sample, dict.fromkeys(sample), remark=remark)

    @property
    def campaign(self) -> Campaign:
        if self.runs is None:
            raise ValueError(f"{self.name} is a network. Open a journal, or a table of runs.")
        return self.runs.get()


def has_cpds(network: DependencyNetwork) -> bool:
    return len(network) > 0 and all(cpd is not None for _, cpd in network.nodes(data="cpd"))


def built_in() -> OpenedFile:
    frame = built_in_table("bc")
    runs = Attempt[Campaign](lambda: _refuse("Open a journal, or a table of runs."))
    rows = Attempt(lambda: GateTable(frame))
    return OpenedFile("Wisconsin breast cancer (built in)", _size(frame), "Gates", rows, runs)


def open_together(
    paths: Sequence[Path], options: TableOptions | None = None, *, uploaded: bool = False
) -> OpenedFile:
    """One file; or a journal and its log; or a table of runs and its space file.

    A space file that was `uploaded` may name only the files that came with it.
    """
    options = options or TableOptions()
    spaces = [path for path in paths if uncompressed_suffix(path) == ".toml"]
    logs = [path for path in paths if path.name.endswith(("-wal", "-shm"))]
    others = [path for path in paths if path not in (*spaces, *logs)]

    def locate(name: str) -> Path:
        if not uploaded:
            return spaces[0].parent / name
        wanted = PureWindowsPath(name).name  # with either kind of slash
        for path in paths:
            if path.name == wanted:
                others[:] = [other for other in others if other != path]
                return path
        raise ValueError(f"it names the file {wanted}; open that together with it.")

    space = read_space(spaces[0], locate) if spaces else None
    if len(others) > 1 or len(spaces) > 1:
        raise ValueError(
            "open one file at a time; or a journal with its -wal file; or a table of runs with "
            "its space file."
        )
    contents = _contents(paths)  # before a journal is read, which takes its log in
    if space is not None:
        source = _of_campaign(space, spaces[0], next(iter(others), None), options)
    elif others:
        source = _of_file(others[0], options)
    else:
        raise ValueError(
            f"{logs[0].name} is only a part of a journal; open it with {logs[0].name[:-4]}."
        )
    source.key = _key(contents, source)
    return source


def _of_file(path: Path, options: TableOptions) -> OpenedFile:
    if uncompressed_suffix(path) in (".json", *BAYESIAN_SUFFIXES):
        network = depnet.load(path)
        description = f"a network of {counted(len(network), 'variable')}"
        return OpenedFile(path.name, description, "Network", network=network)
    with path.open("rb") as file:
        if file.read(len(_SQLITE)) == _SQLITE:
            return _of_journal(path, options.bins)
    frame = options.read(path)
    rows = Attempt(lambda: GateTable(frame, options.bins))
    rows.get()
    reading = options.reading
    runs = Attempt[Campaign](
        lambda: SheetCampaign(read_cells(path, list(frame), reading, []), None, reading.decimal)
    )
    return OpenedFile(path.name, _size(frame), "Gates", rows, runs)


def _of_campaign(
    space: Space, space_path: Path, path: Path | None, options: TableOptions
) -> OpenedFile:
    notes: list[str] = []
    cells = read_cells(path, space.names, options.reading, notes)
    if not cells.shape[1]:
        cells = pd.DataFrame(
            columns=[*space.names, "result_" if "result" in space.names else "result"]
        )
    runs = Attempt[Campaign](lambda: SheetCampaign(cells, space, options.reading.decimal))
    rows = Attempt(
        lambda: (
            GateTable(options.read(path), options.bins)
            if path
            else _refuse("There are no runs yet.")
        )
    )
    description = f"{counted(len(cells), 'run')} in the space of {space_path.name}"
    return OpenedFile((path or space_path).name, description, "Campaign", rows, runs, notes=notes)


def _of_journal(path: Path, bins: int) -> OpenedFile:
    result = read_result(path)
    if not result.evaluations:
        raise ValueError(f"{path}: the journal holds no evaluation yet.")
    rows = Attempt(lambda: _best_points(result, bins))
    runs = Attempt[Campaign](lambda: JournalCampaign(result))
    description = f"a journal of {counted(result.evaluations, 'evaluation')}"
    return OpenedFile(path.name, description, "Campaign", rows, runs)


def _best_points(result: Result, bins: int) -> GateTable:
    """A journal holds no model, so its best distinct points are the table to learn from."""
    tried = result._evaluations()
    tried = tried[np.isfinite(tried.violations)]
    ranked = tried.rows[tried.best_first()]
    distinct = ranked[np.sort(np.unique(ranked, axis=0, return_index=True)[1])]
    count = int(np.clip(_BEST_SHARE * len(distinct), _LEAST_BEST, _MOST_BEST))
    best = result._space.frame(distinct[:count])
    return GateTable(
        best, bins, remark=f"These are the journal's {len(best):,} best distinct points."
    )


def _contents(paths: Sequence[Path]) -> dict[str, str]:
    digests = {}
    for path in sorted(paths):
        with path.open("rb") as file:
            digests[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests


def _key(contents: dict[str, str], source: OpenedFile) -> str:
    """Of the files and, since options change what is read from them, of the table's variables."""
    table = source.rows and source.rows.made
    identity = [contents, source.description, table and table.encoded.variables]
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def _size(frame: pd.DataFrame) -> str:
    return f"{counted(len(frame), 'row')}, {counted(frame.shape[1], 'column')}"


def _refuse(reason: str) -> NoReturn:
    raise ValueError(reason)
