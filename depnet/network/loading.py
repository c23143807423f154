"""Open a network from any file that holds one."""

from os import PathLike
from pathlib import Path

from depnet.io.files import read_text, uncompressed_suffix
from depnet.io.network_json import BAYESIAN_SUFFIXES, EXPORTED_SUFFIXES, fill
from depnet.network.graph import DependencyNetwork


def load(path: str | PathLike[str]) -> DependencyNetwork:
    """Open a network.

    path: a file that `save` wrote, or a Bayesian network as BIF or XMLBIF. It may be compressed.

    Returns the DependencyNetwork.

    >>> import depnet
    >>> depnet.learn({"a": [0, 1] * 9, "b": [1, 0] * 9}, "mean").save("net.json")
    >>> depnet.load("net.json").cpd("a").parents
    ('b',)
    """
    path = Path(path).expanduser()
    try:
        if path.suffix.lower() in EXPORTED_SUFFIXES:
            raise ValueError(f"load reads what save wrote, BIF and XMLBIF; not {path.suffix}.")
        text = read_text(path)
        if uncompressed_suffix(path) in BAYESIAN_SUFFIXES:
            from depnet.io.bayesian_files import parse

            return DependencyNetwork._from_tables(parse(text))
        network = DependencyNetwork()
        fill(network, text)
        return network
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
