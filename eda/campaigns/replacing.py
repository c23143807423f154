"""Whether the file of an earlier round may give way to the next round's."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from pathlib import Path

from depnet.io.files import damage_reported
from depnet.io.tables.numbers import quantity
from depnet.io.tables.workbooks.xlsx import Workbook
from eda.sheets.cells import Reading, decimal_of, read_cells
from eda.sheets.columns import match_columns
from eda.sheets.runs import NO_RESULT_YET, Runs, read_runs
from eda.sheets.settings import folded
from problems.spaces.base import SearchSpace


def require_copied(path: Path, space: SearchSpace, runs: Runs) -> None:
    """Refuse a file with anything typed beside its settings that `runs` lacks at those settings."""
    try:
        lacking = "other sheets" if _filled_sheets(path) > 1 else _uncopied(path, space, runs)
    except ValueError:
        lacking = "data"
    if lacking:
        raise FileExistsError(
            f"{path} holds {lacking} that are not in the table of runs. "
            "Copy them there, or choose another name for --out."
        )


def _filled_sheets(path: Path) -> int:
    if path.suffix.lower() != ".xlsx":
        return 1
    with damage_reported():
        return sum(any(sheet.cells()) for sheet in Workbook(path).sheets)


def _uncopied(path: Path, space: SearchSpace, runs: Runs) -> str | None:
    copies = defaultdict(list)
    for _, settings, entries in _rows(space, runs):
        copies[settings].append(entries)
    reading = Reading(encoding=runs.cells.attrs["reading"].encoding)
    cells = read_cells(path, runs.names, reading, [])
    outcomes = runs.names[space.frame(runs.rows[:0]).shape[1] :]
    earlier = read_runs(space, cells, list(match_columns(list(cells.columns), outcomes)))
    rows = [row for row in _rows(space, earlier) if row[2]]
    # Each row needs a copy of its own. Those that say most choose first.
    for line, settings, entries in sorted(rows, key=lambda row: -len(_results(row[2]))):
        fitting = [copy for copy in copies[settings] if _results(entries) <= copy.items()]
        if not fitting:
            return f"results or remarks, as in its row {line},"
        copies[settings].remove(min(fitting, key=len))
    return None


def _results(entries: dict[str, Hashable]) -> set[tuple[str, Hashable]]:
    """A mark such as "running" asks only that the table has the row."""
    return {
        (name, entry)
        for name, entry in entries.items()
        if not (isinstance(entry, str) and NO_RESULT_YET.fullmatch(entry))
    }


def _rows(space: SearchSpace, runs: Runs) -> Iterator[tuple[object, Hashable, dict[str, Hashable]]]:
    """Each row's number, its settings, and its other filled cells by column."""
    names = list(space.frame(runs.rows[:0]).columns)
    decimal = decimal_of(runs.table, runs.table.columns.unique())
    exact = dict(zip(runs.places[runs.exact], map(tuple, runs.rows[runs.exact]), strict=True))

    def meaning(cell: object) -> Hashable:
        amount = quantity(cell, decimal)
        return (amount.number, amount.unit, amount.remark) if amount else folded(cell)

    for place, (line, row) in enumerate(runs.table.iterrows()):
        settings = exact.get(place) or repr([meaning(cell) for cell in row[names]])
        others = row.drop(names).dropna()
        yield line, settings, {folded(name): meaning(cell) for name, cell in others.items()}
