"""What the explorer looks at: a table, a saved network, a journal, or runs with their space."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PureWindowsPath
from typing import Any, Generic, NoReturn, TypeVar

import numpy as np
import pandas as pd

import depnet
from depnet.data.labels import counted
from depnet.io.files import uncompressed_suffix
from depnet.io.network_json import BAYESIAN_SUFFIXES
from depnet.io.tables import table_and_frame
from depnet.network.graph import DependencyNetwork
from eda.explanation.parts import shown
from eda.explorer.campaigns import JournalCampaign, OpenCampaign, SheetCampaign
from eda.explorer.fields import boxes_of
from eda.explorer.files import File, Files
from eda.explorer.gate_view import GateTable
from eda.explorer.notes import for_the_page, kept_notes
from eda.runtime.result import Result
from eda.runtime.reviewing import read_result
from eda.sheets.cells import read_cells
from eda.sheets.runs import variables_of
from problems.data import table as built_in_table
from problems.spaces.items import ItemSpace
from problems.spaces.named import Space, read_space

_SAMPLED_ROWS = 5000
_BEST_SHARE, _LEAST_BEST, _MOST_BEST = 0.2, 50, 5000
_SQLITE = b"SQLite format 3\0"
_Part = TypeVar("_Part")


class LackingFileError(FileNotFoundError):
    def __init__(self, space: Path, name: str) -> None:
        super().__init__(f"{space} names the file {name}; open that together with it, or now.")
        self.name = name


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
    `stamps` has the `stamp` of each file on the user's disk, from just before it was read.
    """

    name: str
    description: str
    tab: str
    rows: Attempt[GateTable] | None = None
    runs: Attempt[OpenCampaign] | None = None
    network: DependencyNetwork | None = None
    notes: list[str] = field(default_factory=list)
    key: str = "built-in"
    files: Files | None = None
    table_file: File | None = None
    stamps: dict[Path, object] = field(default_factory=dict)

    @property
    def is_sheet(self) -> bool:
        return bool(self.runs and isinstance(self.runs.made, SheetCampaign))

    @property
    def fits(self) -> bool:
        """Whether a table that has a space has its columns."""
        sheet = self.runs and self.runs.made
        return not isinstance(sheet, SheetCampaign) or sheet.fits

    def outline(self) -> dict[str, Any]:
        table, files, runs = self.rows and self.rows.made, self.files, self.table_file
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
            "reading": files and runs and boxes_of(files.reading),
            "earlier": [file.path.name for file in files.earlier] if files else [],
            "followed": bool(self.stamps),
            "copy": bool(files) and not any(path.name == self.name for path in self.stamps),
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
    def campaign(self) -> OpenCampaign:
        if self.runs is None:
            raise ValueError(f"{self.name} is a network. Open a journal, or a table of runs.")
        return self.runs.get()


def has_cpds(network: DependencyNetwork) -> bool:
    return len(network) > 0 and all(cpd is not None for _, cpd in network.nodes(data="cpd"))


def built_in() -> OpenedFile:
    frame = built_in_table("bc")
    runs = Attempt[OpenCampaign](lambda: _refuse("Open a journal, or a table of runs."))
    rows = Attempt(lambda: GateTable(frame))
    return OpenedFile("Wisconsin breast cancer (built in)", _size(frame), "Gates", rows, runs)


def open_files(files: Files) -> OpenedFile:
    """A space file that is a copy may name only the files that came with it."""
    spaces = [file for file in files.given if file.is_space]
    logs = [file for file in files.given if file.is_log]
    others = [file for file in files.given if file not in (*spaces, *logs)]
    stamps: dict[Path, object] = {}
    contents: list[object] = [files.reading, files.bins, len(files.earlier)]

    def watch(file: File) -> Path:
        if not file.folder:
            log = Path(f"{file.path.resolve()}-wal")  # where a running journal grows
            stamps.update({path: stamp(path) for path in (file.path, log)})
            contents.append(_digest(log))
        contents.append((file.path.name, bool(file.folder), _digest(file.path)))
        return file.path

    def locate(name: str) -> Path:
        wanted = PureWindowsPath(name).name  # with either kind of slash
        for file in files.given:
            if file.folder and file.path.name == wanted:
                others[:] = [other for other in others if other != file]
                return file.path
        if spaces[0].folder:
            raise LackingFileError(spaces[0].path, wanted)
        return watch(File(spaces[0].path.parent / name))

    for file in (*files.given, *files.earlier):  # before a journal is read, which takes its log in
        watch(file)
    with kept_notes() as notes:
        space = read_space(spaces[0].path, locate) if spaces else None
        if len(others) > 1 or len(spaces) > 1:
            raise ValueError(
                "open one file at a time; or a journal with its -wal file; or a table of runs with "
                "its space file."
            )
        if logs and logs[0].path.name[:-4] not in (file.path.name for file in others):
            name = logs[0].path.name
            raise ValueError(f"{name} is only a part of a journal; open it with {name[:-4]}.")
        if space is None:
            source = _of_file(others[0], files)
        else:
            source = _of_campaign(space, spaces[0].path.name, next(iter(others), None), files)
    source.notes = list(dict.fromkeys(map(for_the_page, source.notes + notes)))
    source.key = hashlib.sha256(repr(contents).encode()).hexdigest()[:16]
    source.files, source.stamps = files, stamps
    return source


def stamp(path: Path) -> object:
    """It differs once the file has been written, replaced or removed."""
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


def _of_file(file: File, files: Files) -> OpenedFile:
    path = file.path
    if uncompressed_suffix(path) in (".json", *BAYESIAN_SUFFIXES):
        network = depnet.load(path)
        description = f"a network of {counted(len(network), 'variable')}"
        return OpenedFile(path.name, description, "Network", network=network)
    with path.open("rb") as stream:
        is_journal = stream.read(len(_SQLITE)) == _SQLITE
    if is_journal:
        return _of_journal(path, files)
    frame = Attempt(lambda: table_and_frame(path, files.reading)[1])
    rows = Attempt(lambda: GateTable(frame.get(), files.bins))
    names = [] if frame.made is None else list(map(str, frame.made))
    runs = Attempt[OpenCampaign](
        lambda: SheetCampaign(read_cells(path, names, files.reading, []), None, files)
    )
    if isinstance(sheet := runs.made, SheetCampaign) and sheet.is_of_runs:
        description = counted(len(sheet.cells), "run")
        return OpenedFile(path.name, description, "Campaign", rows, runs, table_file=file)
    return OpenedFile(path.name, _size(rows.get().frame), "Gates", rows, runs, table_file=file)


def _of_campaign(space: Space, name: str, file: File | None, files: Files) -> OpenedFile:
    if file is None:
        rows = Attempt[GateTable](partial(_refuse, "There are no runs yet."))
        runs = Attempt[OpenCampaign](partial(SheetCampaign, pd.DataFrame(), space, files))
        return OpenedFile(name, "a space with no runs yet", "Campaign", rows, runs)
    notes: list[str] = []
    cells = read_cells(file.path, space.names, files.reading, notes)
    runs = Attempt[OpenCampaign](partial(SheetCampaign, cells, space, files))
    rows = Attempt(lambda: GateTable(table_and_frame(file.path, files.reading)[1], files.bins))
    about = f"{counted(len(cells), 'run')} in the space of {name}"
    return OpenedFile(file.path.name, about, "Campaign", rows, runs, notes=notes, table_file=file)


def _of_journal(path: Path, files: Files) -> OpenedFile:
    result = read_result(path)
    if not result.evaluations:
        raise ValueError(" ".join([f"{path}: the journal holds no evaluation yet.", *result.notes]))
    if not isinstance(space := result._space, Space | ItemSpace):
        space.names = list(variables_of(space))  # x26 in every view, as in the rows to download
    rows = Attempt(lambda: _best_points(result, files.bins))
    runs = Attempt[OpenCampaign](lambda: JournalCampaign(result, files))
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
    for name, column in best.select_dtypes(object).items():  # a subset or an ordering is a label
        best[name] = column.map(lambda cell: shown(cell) if isinstance(cell, list) else cell)
    return GateTable(
        best, bins, remark=f"These are the journal's {len(best):,} best distinct points."
    )


def _digest(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _size(frame: pd.DataFrame) -> str:
    return f"{counted(len(frame), 'row')}, {counted(frame.shape[1], 'column')}"


def _refuse(reason: str) -> NoReturn:
    raise ValueError(reason)
