"""Compare gates, question a network, follow a campaign and watch EDAs run, on a local page.

depnet explore                 built-in data
depnet explore table.csv
depnet explore net.json        a saved network, or a BIF file
depnet explore run.sqlite      the journal of `depnet solve --checkpoint`
depnet explore runs.csv --space space.toml
"""

import argparse
import sys
import warnings
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from secrets import token_hex

from eda.cli.table_options import add_table_options, table_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a table, a network or a journal")
    add("--space", type=Path, metavar="FILE", help="the space of a table of runs")
    add("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: any free one)")
    add("--no-browser", action="store_true", help="only print the address")
    add("--bins", type=int, default=5, metavar="N", help="for numeric columns (default: 5)")
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from eda.evaluation.executors import open_executor
    from eda.explorer import gate_view, server, sources
    from eda.explorer.session import Session
    from eda.sheets.cells import Reading

    paths = [path for path in (args.file, args.space) if path]
    for path in paths:
        if not path.is_file():
            raise FileNotFoundError(f"there is no file {path}.")
    reading = Reading(args.separator, args.decimal, args.sheet, args.encoding)
    options = sources.TableOptions(partial(table_from, args), reading, args.bins)
    with server.listen(args.port) as listener, open_executor(workers=2) as workers:
        source, mistake = sources.built_in(), None
        try:
            if paths:
                with warnings.catch_warnings(record=True) as doubts:
                    source = sources.open_together(paths, options)
                source.notes += [str(doubt.message) for doubt in doubts]
        except (ValueError, TypeError) as error:
            mistake = str(error)
            print(f"depnet: {mistake}", file=sys.stderr)
        session = Session(source, mistake, workers)
        gate_view.warm_up()
        secret = token_hex(16)
        address = f"http://{server.HOST}:{listener.getsockname()[1]}/{secret}/"
        print(f"The explorer is at {address} (Ctrl-C stops it)", flush=True)
        with nullcontext() if args.no_browser else server.shown_in_browser(address):
            server.serve(session, listener, secret)
