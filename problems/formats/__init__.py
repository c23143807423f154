"""Read instance files."""

from collections.abc import Callable
from dataclasses import replace
from inspect import getdoc
from os import PathLike
from pathlib import Path

from problems import scrambling
from problems.checks import unknown, whole_number
from problems.formats.clauses import read_cnf, read_wcnf
from problems.formats.detection import candidates
from problems.formats.knapsack import read_knapsack
from problems.formats.qaplib import read_qaplib
from problems.formats.quadratic import read_maxcut, read_qubo
from problems.formats.source import InstanceText
from problems.formats.tsplib import read_tsplib
from problems.problem import Problem

__all__ = ["FORMATS", "read"]

_READERS: dict[str, Callable[[InstanceText], Problem]] = {
    "cnf": read_cnf,
    "wcnf": read_wcnf,
    "maxcut": read_maxcut,
    "qubo": read_qubo,
    "knapsack": read_knapsack,
    "tsplib": read_tsplib,
    "qaplib": read_qaplib,
}

#: Each format's name, with a line on what it is.
FORMATS = {name: getdoc(reader) or "" for name, reader in _READERS.items()}


def read(
    path: str | PathLike[str],
    format: str | None = None,
    *,
    instance: int | None = None,
    sense: str | None = None,
    scramble: int | None = None,
) -> Problem:
    """The problem in an instance file, plain or compressed, in its format's own units and sense.

    path:     the file.
    format:   cnf, wcnf, maxcut, qubo, knapsack, tsplib or qaplib, if the file does not tell.
    instance: which one to take from an OR-Library QUBO file, counting from 1.
    sense:    "max" or "min", for a QUBO that is meant the other way than its convention says.
    scramble: a seed with which to shuffle and mask the variables.

    Returns a `Problem`.

    >>> _ = Path("two.cnf").write_text("p cnf 2 2\\n1 2 0\\n-1 0\\n")
    >>> read("two.cnf")([0, 1])
    2.0
    """
    if format is not None:
        format = str(format).lower()
        if format not in FORMATS:
            raise unknown("format", format, FORMATS)
    if instance is not None:
        instance = whole_number("instance", instance)
    source = InstanceText(Path(path).expanduser())
    format = _settle_format(source, format)

    if format == "qubo":
        problem = read_qubo(source, instance)
    elif instance in (None, 1):
        problem = _READERS[format](source)
    else:
        raise source.error(f"there is no instance {instance}: a {format} file holds one.")

    if sense not in (None, problem.sense):
        problem = replace(problem, sense=sense)
        if format != "qubo":
            raise source.error(
                f"a {format} problem cannot take the sense {sense!r}; only qubo can."
            )
    return problem if scramble is None else scrambling.scramble(problem, scramble)


def _settle_format(source: InstanceText, given: str | None) -> str:
    if source.header:
        stated = source.header[0]
        if stated not in ("cnf", "wcnf", "qubo"):
            cause = f"expected 'p cnf', 'p wcnf' or 'p qubo', not {'p ' + stated!r}."
            raise source.error(cause, source.first_line)
        if given not in (None, stated):
            raise source.error(f"the header says {stated}, not {given}.", source.first_line)
        return stated
    possible = [given] if given else candidates(source) or list(FORMATS)
    if len(possible) > 1:
        raise source.error(
            f"cannot tell whether the format is {', '.join(possible[:-1])} or {possible[-1]}. "
            f"Name it, as in format={possible[0]!r} (--format {possible[0]})."
        )
    return possible[0]
