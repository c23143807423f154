"""What `depnet query` and `depnet sample` share: a saved network, and evidence typed as text."""

from __future__ import annotations

import argparse
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

import depnet

if TYPE_CHECKING:
    import pandas as pd

    from depnet.data.labels import Label
    from depnet.data.variables import DiscreteVariable

_RELATION = re.compile(r"[<>]=?|=")


def add_evidence_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("network", type=Path, metavar="NET", help="from `depnet learn --out`; or BIF or XMLBIF")
    add(
        "--given",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=VALUE",
        help="evidence: a label or number, a set a,b or a range 30..40; or NAME>=30, with <, <=, >",
    )
    add("--method", choices=["table", "network", "gibbs"], help="default: table, if it was learned")


def network_from(path: Path) -> depnet.DependencyNetwork:
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet"):
        raise ValueError(
            f"{path} is a table, not a network; first run: depnet learn {path} --out net.json"
        )
    return depnet.load(path)


def evidence_from(texts: list[str], network: depnet.DependencyNetwork) -> dict[Label, object]:
    from depnet.data.variables import DiscreteVariable

    evidence: dict[Label, object] = {}
    for text in texts:
        name, relation, value = _parts(text, network)
        if name in evidence:
            raise ValueError(
                f"--given names {name!r} twice; write a set as a,b and a range as 30..40."
            )
        evidence[name] = _value(
            DiscreteVariable.of_node(name, network.nodes[name]), relation, value
        )
    return evidence


def _parts(text: str, network: depnet.DependencyNetwork) -> tuple[Label, str, str]:
    """A name may itself hold = or <, so the split is the first that leaves a variable's name."""
    from depnet.data.labels import find_variable, position

    splits = list(_RELATION.finditer(text))
    if not splits:
        raise ValueError(f"--given takes NAME=VALUE, not {text!r}; quote it if it has spaces.")
    named = (at for at in splits if position(text[: at.start()], network) is not None)
    at = next(named, splits[0])
    return find_variable(text[: at.start()], network), at[0], text[at.end() :].strip()


def _value(variable: DiscreteVariable, relation: str, text: str) -> object:
    """A label wins over any other reading of the same text."""
    if relation != "=":
        ends = (text, "") if relation[0] == ">" else ("", text)
        return _range(variable, *ends, is_closed=relation[-1] == "=")
    if variable.has(text):
        return text
    if text.count("..") == 1:
        return _range(variable, *text.split(".."), is_closed=True)
    if "," not in text:
        return text
    members = [member.strip() for member in text.split(",")]
    if variable.cuts and not all(map(variable.has, members)):
        raise ValueError(
            f"{text!r} is no value of {variable.name!r}. Write a number with a decimal point and "
            "no commas, or a range as 30..40."
        )
    if re.fullmatch(r"\d+,\d+", text) and any(map(variable.has, _as_one_number(text))):
        raise ValueError(
            f"{text!r} may be one value of {variable.name!r} or two. Write one with a decimal "
            "point and no commas, or two with a space after the comma."
        )
    return members


def _as_one_number(text: str) -> tuple[str, str]:
    return text.replace(",", "."), text.replace(",", "")


def _range(variable: DiscreteVariable, low: str, high: str, *, is_closed: bool) -> pd.Interval:
    import pandas as pd

    ends = [
        variable.number(end) if end else sign * math.inf for sign, end in [(-1, low), (1, high)]
    ]
    if not ends[0] <= ends[1] or not (low or high):
        raise ValueError(
            f"a range of {variable.name!r} runs from a number to a higher one, as in 30..40; "
            f"not from {low!r} to {high!r}."
        )
    return pd.Interval(ends[0], ends[1], "both" if is_closed else "neither")
