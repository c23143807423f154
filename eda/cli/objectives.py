"""Turn the command line's description of what to optimise into a call."""

from __future__ import annotations

import argparse
import re
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import eda
import problems
from eda.cli.options import add_aims, limits_in, picked, values_in


class _Aim(argparse.Action):
    """Keeps each use of --maximize and --minimize, in order, as its sense and its names."""

    def __call__(
        self, parser: object, args: argparse.Namespace, names: object, flag: str | None = None
    ) -> None:
        args.aims = [*args.aims, (self.const, names)]


def add_objective_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "problem", nargs="?", help="a test problem, an instance file, or FILE.py:FUNCTION"
    )
    add = parser.add_argument_group("problems and files").add_argument
    add("--format", help="a format from `depnet list`, if the file does not tell")
    add("--instance", type=int, metavar="N", help="which instance of a file with several, from 1")
    add("--scramble", type=int, metavar="SEED", help="shuffle and mask the variables")
    add("--black-box", action="store_true", help="use only the problem's values, not its terms")

    group = parser.add_argument_group("your own function or program")
    group.add_argument("--command", help='a program to run for each point: "./simulate {depth}"')
    add = group.add_mutually_exclusive_group().add_argument
    add("--bits", type=int, metavar="N", help="it takes N bits")
    add("--categories", metavar="K,K,...", help="it takes choices, with this many states each")
    add("--reals", type=float, nargs=3, metavar=("N", "LOW", "HIGH"), help="it takes N reals")
    add("--space", metavar="FILE", help="it takes the named variables of this TOML file")
    for sense, better in (("max", "higher"), ("min", "lower")):
        group.add_argument(
            f"--{sense}imize",
            dest="aims",
            action=_Aim,
            const=sense,
            default=(),
            nargs="*",
            metavar="NAME",
            help=f"{better} is better: of its one value, or of these among several",
        )
    add_aims(group.add_argument)
    group.add_argument("--vectorized", action="store_true", help="it takes many points at once")
    group.add_argument(
        "--constraint",
        action="append",
        default=[],
        metavar="FILE.py:FUNCTION",
        help="a function that is at most 0 when satisfied; may be repeated",
    )


def settle_aims(args: argparse.Namespace) -> None:
    """Set `objectives` if they have names, and otherwise `sense` if it was given."""
    lists = [names for _, names in args.aims if names]
    if args.problem is None and args.command is None and lists:
        # In `--minimize my.py:f`, argparse has taken what is to be solved for a name.
        owner = next((names for names in lists if _is_function(names[-1])), lists[-1])
        args.problem = owner.pop()
    named = [(name, sense) for sense, names in args.aims for name in names]
    bare = {sense for sense, names in args.aims if not names}
    if len(bare) + bool(named) > 1:
        raise ValueError(
            "with several objectives, name each after its flag, as in "
            "--maximize yield --minimize cost time."
        )
    args.objectives, args.sense = dict(named), next(iter(bare), None)
    if len(args.objectives) < len(named):
        raise ValueError("an objective is named twice after --maximize and --minimize.")
    args.require, args.match = (
        limits_in(args.require) or None,
        values_in(args.match, "--match") or None,
    )
    if (args.require or args.match) and args.sense:
        raise ValueError(
            "with --require or --match, name the objective too, as in "
            '--maximize yield --require "purity>=97".'
        )


def optimiser_for(args: argparse.Namespace) -> Callable[..., eda.Result]:
    """`solve`, `optimize`, `maximize` or `minimize`, with its objective and constraints."""
    from eda.evaluation.file_function import FileFunction

    if (args.problem is None) == (args.command is None):
        raise ValueError(
            "name one thing to solve: a problem such as trap:5x9, an instance file, "
            "FILE.py:FUNCTION or --command."
        )
    if args.command is None and not _is_function(args.problem):
        own = "bits", "categories", "reals", "space", "vectorized", "require", "match"
        _refuse(args, own, "your own function or program")
        if args.objectives:
            raise ValueError(
                f"{args.problem} has one objective; names after --maximize or --minimize are "
                "only for your own function or program."
            )
        optimise = partial(eda.solve, _problem(args))
    else:
        given = "format", "instance", "scramble", "black_box"
        _refuse(args, given, "test problems and instance files")
        space = _space(args)
        if not (args.aims or args.match):
            raise ValueError("say which is better: --maximize or --minimize.")
        objective = FileFunction(args.problem) if args.problem else _command(args, space)
        runner: Callable[..., eda.Result] = eda.maximize if args.sense == "max" else eda.minimize
        if args.objectives or args.match:
            runner = partial(eda.optimize, **picked(args, "objectives", "require", "match"))
        optimise = partial(runner, objective, space, vectorized=args.vectorized)
    return partial(optimise, constraints=[FileFunction(name) for name in args.constraint])


def _is_function(problem: str) -> bool:
    return bool(re.search(r"\.py(:[^/\\]*)?$", problem))


def _refuse(args: argparse.Namespace, names: tuple[str, ...], purpose: str) -> None:
    for name in names:
        if vars(args)[name] is not None and vars(args)[name] is not False:
            raise ValueError(f"--{name.replace('_', '-')} is only for {purpose}.")


def _problem(args: argparse.Namespace) -> problems.Problem:
    if Path(args.problem).is_file() or args.format or re.search(r"[./\\]", args.problem):
        reading = picked(args, "format", "instance", "sense", "scramble")
        problem = problems.read(args.problem, **reading)
    else:
        problem = problems.get(args.problem, scramble=args.scramble)
        _refuse(args, ("instance",), "instance files")
        if args.sense not in (None, problem.sense):
            raise ValueError(f"{problem.name} is to be {problem.sense}imized.")
    return replace(problem, terms=None, factors=None, gradient=None) if args.black_box else problem


def _space(args: argparse.Namespace) -> problems.SearchSpace:
    if args.bits is not None:
        return eda.Bits(args.bits)
    if args.reals is not None:
        return eda.Reals(*args.reals)
    if args.space is not None:
        return eda.Space.read(args.space)
    if args.categories is None:
        raise ValueError("say what it takes: --bits N, --categories, --reals or --space FILE.")
    if not re.fullmatch(r"\s*\d+(\s*,\s*\d+)*\s*", args.categories):
        raise ValueError(f"--categories takes sizes such as 3,3,5, not {args.categories!r}.")
    return eda.Categories([int(size) for size in args.categories.split(",")])


def _command(args: argparse.Namespace, space: problems.SearchSpace) -> Callable[..., object]:
    from eda.evaluation.programs.command import Command
    from eda.evaluation.programs.template import Template

    _refuse(args, ("vectorized",), "a Python function")
    template = Template.for_space(args.command, space)
    program = template.words[0]
    if args.scheduler is None and "{" not in program and not shutil.which(program):
        if not Path(program).is_file():
            raise FileNotFoundError(f"there is no program {program}.")
        raise PermissionError(
            f"cannot run {program}: make it executable and give its path, as in ./simulate, "
            "or put its interpreter first."
        )
    names = [*args.objectives, *(args.match or ()), *(args.require or ())]
    return Command(template, list(dict.fromkeys(names)))
