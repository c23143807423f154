"""Compare algorithms over problems, population sizes and seeds.

depnet study my-study.toml --workers 4
depnet study edna-2008 --quick
depnet study ann-weights

Each run is stored as it finishes: give the same command again to go on after an interruption.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING

from eda.cli.options import add_worker_options, picked
from eda.cli.outputs import add_json, add_output, print_json, running_users_code

if TYPE_CHECKING:
    from eda.studies.report import StudyReport

#: Each has a module in `published` with `reproduce`, whose keywords say what may be changed.
BUILT_IN = ("edna-2008", "ann-weights")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", help=f"a TOML file, or one of {', '.join(BUILT_IN)}")
    add_output(parser, "--out", "folder", help="where it is kept (default: NAME-results)")
    add_json(parser.add_argument)
    add = parser.add_argument_group("changing the study").add_argument
    add("--quick", action="store_true", default=None, help="a small slice of a built-in study")
    add("--seeds", type=int, metavar="N", help="run the seeds 1 to N")
    add("--populations", type=int, nargs="+", metavar="N", help="these population sizes")
    add("--problems", nargs="+", metavar="NAME", help="these problems")
    add("--algorithms", nargs="+", metavar="NAME", help="these algorithms")
    add("--kiln", metavar="FILE", help="your copy of the KILN table, for ann-weights")
    add("--scaling", help="of ann-weights' inputs: standard (the default), range or none")
    add("--per-pattern", action="store_true", default=None, help="its backpropagation, not batch")
    add_worker_options(parser)


def run(args: argparse.Namespace) -> int:
    from depnet.data.labels import counted

    changes = picked(args, "seeds", "populations", "problems", "algorithms")
    changes |= picked(args, "quick", "kiln", "scaling", "per_pattern")
    out = args.out or Path(f"{Path(args.study).stem}-results")
    running = picked(args, "workers", "scheduler") | {"progress": sys.stderr.isatty()}
    try:
        with running_users_code():
            report = _study(args.study, changes)(out=out, **running)
    except KeyboardInterrupt:
        print(f"depnet: the finished runs are in {out}; run again to go on.", file=sys.stderr)
        return 130
    report.save(out)
    runs = report.tables["runs"]
    failed = int((runs["status"] == "failed").sum())
    if args.json:
        summary = report.tables["summary"].to_dict("records")
        print_json({"out": out, "runs": len(runs), "failed": failed, "summary": summary})
    else:
        print(report.text, end="")
    done = counted(len(runs), "run")
    print(f"depnet: {done}, {failed:,} failed; the tables are in {out}", file=sys.stderr)
    return 1 if failed == len(runs) else 0


def _study(name: str, changes: dict[str, object]) -> Callable[..., StudyReport]:
    from eda.studies.study import Study
    from problems.checks import unknown

    if name not in BUILT_IN and not Path(name).suffix and not Path(name).is_file():
        raise unknown("study", name, BUILT_IN)
    module = f"eda.studies.published.{name.replace('-', '_')}"
    maker: Callable = import_module(module).reproduce if name in BUILT_IN else Study
    for option in changes.keys() - signature(maker).parameters.keys():
        raise ValueError(f"--{option.replace('_', '-')} does not apply to {name}.")
    if name in BUILT_IN:
        return partial(maker, **changes)
    study = Study.read(name, **changes)
    return lambda **running: study.run(**running).report()
