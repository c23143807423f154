"""Bayesian networks as BIF and XMLBIF text.

pgmpy's readers refuse valid files and its XMLBIF writer takes quadratic time, so these are our own.
"""

from depnet.bayesian.blankets import OwnTable
from depnet.io.bayesian_files import bif, xmlbif


def parse(text: str) -> list[OwnTable]:
    kind, read = ("XMLBIF", xmlbif.read) if text.lstrip().startswith("<") else ("BIF", bif.read)
    try:
        return read(text)
    except SyntaxError as error:
        raise ValueError(f"it is not valid {kind}, or is cut short: {error}.") from None
