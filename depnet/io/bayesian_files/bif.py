"""The Bayesian Interchange Format, as JavaBayes, bnlearn and pgmpy write it."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import product

import numpy as np

from depnet.bayesian.blankets import OwnTable
from depnet.data.labels import as_texts
from depnet.io.bayesian_files.declarations import Declarations, probabilities

_QUOTED = r'"[^"\n]*+"'
_COMMENT = re.compile(
    rf"({_QUOTED})|//[^\n]*|/\*.*?(?:\*/|\Z)"
    rf'|(?<=[{{;])\s*+property\s(?:{_QUOTED}|[^;{{}}="])*+(?:=(?:{_QUOTED}|[^;])*+)?(?:;|\Z)',
    re.DOTALL,
)
_UNBRACED = rf'(?:[^{{}}"]++|{_QUOTED}|")'
_KEYWORD = re.compile(r"\b(network|variable|probability)\b")
_BLOCK = re.compile(rf"({_UNBRACED}*+)\{{((?:{_UNBRACED}|\{{{_UNBRACED}*+\}})*+)\}}")
_TYPE = re.compile(rf"\btype\s+\w+\s*\[\s*(\d{{1,9}})\s*\]\s*\{{({_UNBRACED}*+)\}}")
_ENTRY = re.compile(
    rf'\s*+(?:(?:\(((?:[^)"]++|{_QUOTED})*+)\)|(table|default)\b)([-+.,\deE\s]*+);?|property\b[^;]*;|;)'
)
_BARE = re.compile(r"[\w.\-]+")
_KEYWORDS = ("network", "variable", "probability", "property", "type", "table", "default")


def read(text: str) -> list[OwnTable]:
    text = _COMMENT.sub(lambda found: found[1] or " " + "\n" * found[0].count("\n"), text)
    declared, families, bodies, end = Declarations(), [], {}, 0
    while keyword := _KEYWORD.search(text, end):
        with _at(text, keyword.start()):
            if not (block := _BLOCK.match(text, keyword.end())):
                raise SyntaxError(f"the {keyword[0]} block is not closed")
            if keyword[0] == "variable":
                _declare(declared, block[1], block[2])
            elif keyword[0] == "probability":
                families.append(block)
        end = block.end()
    for block in families:
        with _at(text, block.start()):
            bodies[declared.add_family(_members(declared, block[1]))] = block
    declared.check()
    tables = []
    for name, states in declared.states.items():
        with _at(text, bodies[name].start()):
            values = _values(declared, name, bodies[name][2].rstrip())
        tables.append(OwnTable(name, states, declared.parents[name], values))
    return tables


@contextmanager
def _at(text: str, position: int) -> Iterator[None]:
    try:
        yield
    except SyntaxError as error:
        line = text.count("\n", 0, position) + 1
        raise SyntaxError(f"in the block at line {line}, {error}") from None


def _names(text: str, count: int | None = None) -> list[str]:
    """Quoted, or parted by commas; by spaces only if there is no comma and several are due."""
    if '"' in text:
        return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,"]+)', text)]
    parts = text.split(",") if "," in text or count == 1 else text.split()
    return [name for name in map(str.strip, parts) if name]


def _declare(declared: Declarations, header: str, body: str) -> None:
    name = " ".join(_names(header, 1))
    if not (kind := _TYPE.search(body)):
        raise SyntaxError(f"{name!r} lacks a line like 'type discrete [ 2 ] {{ yes, no }};'")
    declared.add_variable(name, _names(kind[2], int(kind[1])))


def _members(declared: Declarations, header: str) -> list[str]:
    """From ( child | parent, parent ), or from the older ( child parent parent )."""
    inside = header.strip().removeprefix("(").removesuffix(")").strip()
    parts = re.findall(rf'(?:[^|"]|{_QUOTED})+', inside)
    return [n for p in parts for n in _names(p, 1 if declared.find(p.strip()) else None)]


def _values(declared: Declarations, name: str, body: str) -> np.ndarray:
    """A row that is listed wins over `table`, and that over `default`, wherever they stand."""
    shape, parents = declared.shape(name), declared.parents[name]
    places = [{state: i for i, state in enumerate(declared.states[p])} for p in parents]
    values, rows, is_whole, at = np.full(shape, np.nan), {}, False, 0
    while at < len(body):
        if not (entry := _ENTRY.match(body, at)):
            raise SyntaxError(f"{body[at : at + 40].strip()!r} is not a row of probabilities")
        given, keyword, numbers = entry.groups()
        if keyword == "table":  # in which the variable's own state changes most slowly
            values = np.moveaxis(probabilities(name, numbers, (shape[-1], *shape[:-1])), 0, -1)
            is_whole = True
        elif keyword == "default" and not is_whole:
            values[...] = probabilities(name, numbers, shape[-1:])
        elif given is not None:
            try:
                row = tuple(map(dict.__getitem__, places, states := _names(given, len(parents))))
            except KeyError as error:
                raise SyntaxError(f"({given}) has the unknown state {error}") from None
            if len(states) != len(parents) or row in rows:
                raise SyntaxError(f"({given}) is repeated, or is not a state of each parent")
            rows[row] = probabilities(name, numbers, shape[-1:])
        at = entry.end()
    for row, chances in rows.items():
        values[row] = chances
    if (is_lacking := np.isnan(values[..., 0])).any():
        first = np.unravel_index(is_lacking.argmax(), shape[:-1])
        case = ", ".join(declared.states[p][i] for p, i in zip(parents, first, strict=True))
        raise SyntaxError(f"{name!r} has no probabilities{f' for ({case})' if case else ''}")
    return values


def write(tables: Sequence[OwnTable]) -> str:
    variables = [table.variable for table in tables]
    names = dict(zip(variables, _words(variables), strict=True))
    if len({name.lower() for name in names.values()}) < len(names):
        raise ValueError(
            "BIF cannot hold names that differ only in case. Export to .xmlbif instead."
        )
    states = {table.variable: _words(table.states) for table in tables}
    lines = ["network unknown {", "}"]
    for name, words in states.items():
        kind = f"  type discrete [ {len(words)} ] {{ {', '.join(words)} }};"
        lines += [f"variable {names[name]} {{", kind, "}"]
    for name, own, parents, values in tables:
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {names[name]}{given} ) {{")
        cases = product(*(states[parent] for parent in parents))
        for case, row in zip(cases, values.reshape(-1, len(own)).tolist(), strict=True):
            start = f"({', '.join(case)})" if parents else "table"
            lines.append(f"  {start} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _words(labels: Collection) -> list[str]:
    """In quotes, unless they are plain."""
    for text in (texts := as_texts(labels)):
        if not text or re.search(r'["\n]', text):
            raise ValueError(
                f"BIF cannot hold {text!r}: its names are never empty, and have no quotation mark "
                "or line break. Export to .xmlbif instead."
            )
    return [
        text if _BARE.fullmatch(text) and text not in _KEYWORDS else f'"{text}"' for text in texts
    ]
