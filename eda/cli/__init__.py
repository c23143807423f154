"""The `depnet` command. Each module of `commands` is one subcommand."""

import argparse
import os
import pkgutil
import re
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from io import TextIOWrapper
from typing import Any, NoReturn

from eda.cli import commands
from eda.cli.guard import guarded
from eda.cli.outputs import in_flags

USER_MISTAKES = (ValueError, TypeError, OSError, ImportError)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # argparse takes -1e-3 for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"depnet: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        # A name that the terminal cannot show must not cost the result.
        sys.stdout.reconfigure(errors="backslashreplace")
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
        subparser.set_defaults(run=module.run, subcommand=found.name)
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help()
        return 0
    try:
        with warnings.catch_warnings(), guarded(args):
            warnings.showwarning = _show_warning
            status = args.run(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except USER_MISTAKES as mistake:
        print(f"depnet: error: {_message(mistake)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _message(mistake: Exception) -> str:
    if isinstance(mistake, OSError) and mistake.filename and mistake.strerror:
        return f"{mistake.filename}: {mistake.strerror}."
    return in_flags(str(mistake))


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"depnet: warning: {in_flags(' '.join(str(message).split()))}", file=sys.stderr)
