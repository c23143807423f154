"""What a study leaves behind: CSV tables, and Markdown that also reads well as plain text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from depnet.io.files import write_text
from depnet.io.tables.writing import write_table


@dataclass
class StudyReport:
    """A study's report, as `StudyResults.report` gives it.

    text:   Markdown.
    tables: by name; there are at least "runs" and "summary".
    """

    text: str
    tables: dict[str, pd.DataFrame]

    def save(self, folder: str | PathLike[str]) -> None:
        """Write report.md, and each table as NAME.csv, in `folder`."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        write_text(Path(folder, "report.md"), self.text)
        for name, table in self.tables.items():
            write_table(table, Path(folder, f"{name}.csv"))


def markdown_table(table: pd.DataFrame, *, labels: int = 1) -> str:
    """The first `labels` columns are set to the left, and the others to the right."""
    columns = []
    for at, name in enumerate(table):
        cells = [_escaped(cell_text(cell)) for cell in [name, *table[name]]]
        width = max(3, *map(len, cells))
        cells = [cell.ljust(width) if at < labels else cell.rjust(width) for cell in cells]
        columns.append([cells[0], "-" * (width - 1) + ("-" if at < labels else ":"), *cells[1:]])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def cross_table(labels: pd.DataFrame, columns: pd.Series, texts: Iterable[str]) -> str:
    """Each text in the row of its labels and in its column, all in their first order."""
    rows: dict[tuple, dict] = {}
    for own, column, text in zip(labels.to_dict("records"), columns, texts, strict=True):
        rows.setdefault((*own.values(),), own)[column] = text
    return markdown_table(pd.DataFrame(rows.values()), labels=labels.shape[1])


def cell_text(cell: object) -> str:
    """Numbers to three significant digits or to the unit; a missing one as a dash.

    >>> [cell_text(cell) for cell in (0.012345, 12345.6, float("nan"), 1024)]
    ['0.0123', '12,346', '-', '1024']
    """
    if pd.isna(cell):
        return "-"
    if isinstance(cell, float):
        return f"{cell:,.0f}" if 100 <= abs(cell) < 1e12 else f"{cell:.3g}"
    return str(cell)


def _escaped(text: str) -> str:
    return re.sub(r"([|<\\`*]|(?<=\])\()", r"\\\1", " ".join(text.split()))
