"""The `depnet` command. Each module of `commands` is one subcommand."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from eda.cli import commands

USER_MISTAKES = (ValueError, TypeError, OSError, ImportError)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"depnet: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="depnet", description="Dependency networks and EDAs.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"depnet {version('depnet')}")
    subparsers = parser.add_subparsers(metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        summary = (module.__doc__ or "").split("\n")[0]
        subparser = subparsers.add_parser(
            found.name,
            help=summary,
            description=module.__doc__,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help()
        return 0
    try:
        return args.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except USER_MISTAKES as mistake:
        print(f"depnet: error: {mistake}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
