"""Find the best solution of a test problem, an instance file, or your own function or program.

depnet solve trap:5x9 --scramble 7
depnet solve G11.txt --format maxcut --seconds 10
depnet solve my.py:f --bits 100 --maximize --budget 5000
depnet solve --space space.toml --command "./simulate {depth} {kind}" --minimize --workers 8
depnet solve --space flags.toml --command "./build {*}" --minimize time size --front front.csv
"""

from __future__ import annotations

import argparse
import json
import sys
import tomllib
import warnings
from contextlib import ExitStack
from pathlib import Path

import eda
from eda.cli.objectives import add_objective_arguments, optimiser_for, settle_aims
from eda.cli.options import add_earlier, add_worker_options, picked
from eda.cli.outputs import add_json, add_output, running_users_code

#: As text, every one of these would switch an option on.
_SWITCHES = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(
    ("false", "no", "off"), False
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_objective_arguments(parser)
    add = parser.add_argument_group("search").add_argument
    add("--algorithm", default="auto", help="a name from `depnet list` (default: auto)")
    add("--option", action="append", default=[], metavar="NAME=VALUE", help="an algorithm option")
    add("--population", type=int, metavar="N", help="short for --option population=N")
    add(
        "--budget",
        type=count,
        metavar="N",
        help="most evaluations (without --seconds: 100,000, or 10,000 if the terms are known)",
    )
    add("--seconds", type=float, help="stop after this long")
    add("--target", type=float, metavar="VALUE", help="stop at a value this good")
    add("--seed", type=int, help="repeat a run")
    add("--initial", type=Path, metavar="FILE", help="start from JSON points, or --json's output")
    add_earlier(add)
    add(
        "--noisy",
        action=argparse.BooleanOptionalAction,
        help="whether one point's values vary (default: a repeat or two finds out)",
    )
    add("--confirm", type=count, metavar="N", help="N of the budget test the likeliest links")
    add("--batch", type=int, metavar="N", help="points asked at once (default: one per worker)")

    add = parser.add_argument_group("failures").add_argument
    add(
        "--checkpoint",
        type=Path,
        metavar="FILE",
        help="keep every evaluation here, and resume from it",
    )
    add(
        "--on-error",
        choices=["raise", "skip"],
        default="raise",
        help="stop at an error (default), or count a failed point and go on",
    )
    add("--timeout", type=float, metavar="SECONDS", help="fail an evaluation that takes longer")
    add_worker_options(parser).add_argument(
        "--asynchronous",
        action="store_true",
        help="give a worker a new point as soon as it is free; a seed no longer repeats the run",
    )

    group = parser.add_argument_group("output")
    add_output(group, "--front", "table", help="save the best trade-offs as a table")
    add_output(group, "--network", "network", help="save the network: .json, .graphml, .html ...")
    add_output(group, "--report", "page", help="write an HTML report of the run")
    add = group.add_argument
    add_json(add)
    add("--progress", action=argparse.BooleanOptionalAction, help="default: on a terminal")


def count(text: str) -> int:
    """A whole number, which may be written as 1e5. argparse shows this function's name."""
    if not float(text).is_integer():
        raise ValueError(text)
    return int(float(text))


def run(args: argparse.Namespace) -> None:
    settle_aims(args)
    try:
        with running_users_code():
            result = _optimise(args)
    except (Exception, KeyboardInterrupt) as error:
        so_far = getattr(error, "result", None)
        if isinstance(so_far, eda.Result) and so_far.evaluations > so_far.failures:
            _deliver(so_far, args)
        raise
    _deliver(result, args)


def _optimise(args: argparse.Namespace) -> eda.Result:
    from eda.evaluation.executors import connect

    keywords = picked(args, "budget", "seconds", "target", "seed", "noisy", "confirm", "earlier")
    keywords |= picked(args, "batch", "workers", "asynchronous")
    keywords |= picked(args, "checkpoint", "on_error", "timeout")
    keywords["progress"] = sys.stderr.isatty() if args.progress is None else args.progress
    keywords["initial"] = args.initial and _points_in(args.initial)
    options = dict(map(_option, args.option)) | picked(args, "population")
    algorithm = eda.algorithm(args.algorithm, **options) if options else args.algorithm
    optimise = optimiser_for(args)
    with ExitStack() as stack:
        if args.scheduler is not None:
            keywords["executor"] = stack.enter_context(connect(args.scheduler))
        return optimise(algorithm=algorithm, **keywords)


def _deliver(result: eda.Result, args: argparse.Namespace) -> None:
    from eda.cli.summary import print_result

    print_result(result, as_json=args.json)
    if args.front:
        from depnet.io.tables.writing import write_table

        write_table(result.front, args.front)
    if args.report:
        eda.write_report(result, args.report, title=args.problem or args.command)
    if args.network and result.network is None:
        warnings.warn(f"the run has no network, so {args.network} was not written.", stacklevel=1)
    elif args.network and result.network is not None:
        result.network.export(args.network)


def _points_in(path: Path) -> object:
    try:
        points = json.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None
    if not (isinstance(points, dict) and "stop_reason" in points):
        return points
    return [member["x"] for member in points["front"]] if "front" in points else points["x"]


def _option(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--option takes NAME=VALUE, not {text!r}.")
    try:
        return name.replace("-", "_"), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name.replace("-", "_"), _SWITCHES.get(value.lower(), value)
