"""List the algorithms, their parts, the test problems and the file formats."""

import argparse

from eda.cli.outputs import add_json, print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json(parser.add_argument)


def run(args: argparse.Namespace) -> None:
    import problems
    from eda.core.registry import descriptions
    from problems.formats import FORMATS

    roles = ("algorithm", "model", "sampler", "selection", "replacement", "local search")
    sections = {role + ("es" if role.endswith("ch") else "s"): descriptions(role) for role in roles}
    sections |= {"problems": problems.names(), "formats": dict(FORMATS)}
    if args.json:
        print_json(sections)
        return
    for title, entries in sections.items():
        print(title.capitalize())
        width = max(map(len, entries))
        for name, description in entries.items():
            print(f"  {name:{width}}  {description}")
