"""Ask a saved network for a variable's probabilities, given what is known.

depnet query net.json bus --given weather=rain
depnet query net.json bus weather --given minutes=30..40 day=Sat,Sun

Several variables give their joint table, and none gives every variable in turn.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from eda.cli.evidence import add_evidence_options, evidence_from, network_from
from eda.cli.options import picked
from eda.cli.outputs import add_json, print_json

if TYPE_CHECKING:
    import pandas as pd

_FIGURES = ["probability", "low", "high", "standard_error"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_evidence_options(parser)
    add = parser.add_argument
    add("variables", nargs="*", metavar="VARIABLE", help="what to ask about (default: each)")
    add("--seed", type=int, default=0, help="for an answer that has to sample (default: 0)")
    add_json(add)


def run(args: argparse.Namespace) -> None:
    import pandas as pd

    from depnet.data.labels import find_variable

    network = network_from(args.network)
    names = [find_variable(name, network) for name in args.variables]
    evidence, options = evidence_from(args.given, network), picked(args, "method", "seed")
    if names:
        answer = network.query(names if len(names) > 1 else names[0], evidence, **options)
        rows = pd.DataFrame({key: answer.attrs.get(key, answer) for key in _FIGURES}, answer.index)
        method, converged = answer.attrs["method"], answer.attrs["converged"]
    else:
        rows = network.marginals(evidence, **options)
        method, converged = rows.attrs["method"], bool(rows["converged"].all())
        rows = rows[[name not in evidence for name in rows["variable"]]]
        rows = rows.set_index(["variable", "state"])[_FIGURES]
    if args.json:
        facts = {"variables": names, "given": args.given, "method": method, "converged": converged}
        figures = {key: rows[key].tolist() for key in _FIGURES}
        print_json(facts | {"states": rows.index.tolist()} | figures, spells_infinity=True)
    else:
        print(_shown(rows))


def _shown(rows: pd.DataFrame) -> str:
    if rows.empty:
        return "Every variable is given."
    shown = rows[["probability"]].map("{:.3f}".format)
    if (rows["high"] - rows["low"]).max() > 1e-6:
        ends = zip(rows["low"], rows["high"], strict=True)
        shown["95% interval"] = [f"{low:.3f} to {high:.3f}" for low, high in ends]
    return shown.reset_index(allow_duplicates=True).to_string(index=False)
