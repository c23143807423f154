"""Tell a file's format from its header, its name or its layout."""

import numpy as np

from problems.formats.qaplib import fits_qaplib
from problems.formats.source import InstanceText
from problems.formats.tsplib import FIRST_WORDS

_EXTENSIONS = {
    ".cnf": "cnf",
    ".wcnf": "wcnf",
    ".mc": "maxcut",
    ".maxcut": "maxcut",
    ".qubo": "qubo",
    ".sparse": "qubo",
    ".kp": "knapsack",
    ".knapsack": "knapsack",
    ".tsp": "tsplib",
    ".atsp": "tsplib",
    ".sop": "tsplib",
    ".hcp": "tsplib",
    ".qap": "qaplib",
}


def candidates(source: InstanceText) -> list[str]:
    """The formats that a file without a `p` line may be in; none if nothing points to any."""
    suffixes = [s for s in map(str.lower, source.path.suffixes) if s not in (".gz", ".bz2", ".xz")]
    if suffixes and suffixes[-1] in _EXTENSIONS:
        return [_EXTENSIONS[suffixes[-1]]]
    if source.begins_with(FIRST_WORDS):
        return ["tsplib"]
    by_rows = _by_rows(source)
    if fits_qaplib(source) and not (by_rows and source.row_widths[0] > 1) and by_rows != ["qubo"]:
        return ["qaplib"]
    return by_rows


def _by_rows(source: InstanceText) -> list[str]:
    numbers = source.numbers
    if np.isnan(numbers).any():
        return ["wcnf"]
    if len(numbers) and not numbers[source.row_starts + source.row_widths - 1].any():
        return []  # clauses without a header, or a graph without edges
    match source.row_widths[:3].tolist():
        case [1, 2, 3]:
            return ["qubo"]
        case [1, 1, *_] | [1, 3, *_]:
            return ["knapsack"]
        case [2, 3, *_]:
            return ["maxcut", "qubo"]
        case [2, 2, *_]:
            could_be_edges = (source.row_widths == 2).all() and numbers[2:].max() <= numbers[0]
            return ["maxcut", "knapsack"] if could_be_edges else ["knapsack"]
    return []
