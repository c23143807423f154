"""Print results as the docs show them."""

from collections.abc import Iterable, Sequence


def print_table(rows: Iterable[Sequence[str]]) -> None:
    """In Markdown, each row as soon as it is measured. The first is the header."""
    for number, cells in enumerate(rows):
        print("|", " | ".join(cells), "|", flush=True)
        if number == 0:
            print("|---" + "|---:" * (len(cells) - 1) + "|")
