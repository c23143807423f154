"""Compare gates, question a network, follow a campaign and watch EDAs run, on a local page.

depnet explore                 built-in data
depnet explore table.csv
depnet explore net.json        a saved network, or a BIF file
depnet explore run.sqlite      the journal of `depnet solve --checkpoint`
depnet explore runs.csv --space space.toml
"""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path
from secrets import token_hex

from eda.cli.options import add_earlier, add_table_options, reading_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="a table, a network or a journal")
    add("--space", type=Path, metavar="FILE", help="the space of a table of runs")
    add_earlier(add)
    add("--port", type=int, default=0, metavar="N", help="on 127.0.0.1 (default: any free one)")
    add("--no-browser", action="store_true", help="only print the address")
    add("--bins", type=int, default=5, metavar="N", help="for numeric columns (default: 5)")
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from eda.evaluation.executors import open_executor
    from eda.explorer import gate_view, server
    from eda.explorer.files import File, Files
    from eda.explorer.notes import warnings_as_notes
    from eda.explorer.session import Session
    from eda.explorer.shelf import Shelf

    given = [File(path) for path in (args.file, args.space) if path]
    earlier = [File(path) for path in args.earlier or ()]
    if earlier and not given:
        raise ValueError("--earlier needs a table of runs, a journal or a --space to go with.")
    for file in (*given, *earlier):
        if not file.path.is_file():
            raise FileNotFoundError(f"there is no file {file.path}.")
    files = Files(given, earlier, reading_from(args), args.bins)
    with (
        server.listen(args.port) as listener,
        open_executor(workers=2) as workers,
        warnings_as_notes(),
    ):
        session = Session(shelf := Shelf(files), workers)
        if shelf.refusal:
            print(f"depnet: {shelf.refusal}", file=sys.stderr)
        if shelf.latest(shelf.first).tab == "Gates":
            gate_view.warm_up()
        secret = token_hex(16)
        address = f"http://{server.HOST}:{listener.getsockname()[1]}/{secret}/"
        print(f"The explorer is at {address} (Ctrl-C stops it)", flush=True)
        with nullcontext() if args.no_browser else server.shown_in_browser(address):
            server.serve(session, listener, secret)
