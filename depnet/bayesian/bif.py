"""BIF and XMLBIF text, through pgmpy's readers and writers."""

import re
from collections.abc import Collection

import networkx as nx
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.readwrite import BIFReader, BIFWriter, XMLBIFReader, XMLBIFWriter

from depnet.bayesian.conversion import bayesian_network
from depnet.data.labels import as_texts


def parse(text: str) -> DiscreteBayesianNetwork:
    kind = "XMLBIF" if text.lstrip().startswith("<") else "BIF"
    try:
        if kind == "XMLBIF":
            reader = XMLBIFReader(string=text.strip())
            reader.variable_property = {}  # free text, which pgmpy would split at "="
            return reader.get_model()
        # pgmpy ends a block at "}\n", whatever the file's line ends and trailing spaces.
        lines = (line.strip() for line in re.sub(r"(?m)(?<=\})\s*//.*", "", text).splitlines())
        return BIFReader(string="\n".join(filter(None, lines)) + "\n").get_model()
    except Exception as error:  # pgmpy's parsers fail with whatever a bad file runs into
        reason = f"{type(error).__name__}: {error}"
        raise ValueError(f"it is not valid {kind}, or is cut short ({reason}).") from None


class _VerbatimWriter(XMLBIFWriter):
    def _make_valid_state_name(self, state_name: str) -> str:
        """pgmpy would turn spaces, commas and accents to underscores, though XML holds them."""
        return state_name


def xmlbif_text(network: nx.DiGraph) -> str:
    def names(labels: Collection) -> list[str]:
        if "" in (texts := as_texts(labels)):
            raise ValueError("XMLBIF cannot hold an empty name or label; use save.")
        return texts

    return str(_VerbatimWriter(bayesian_network(network, names)))


def bif_text(network: nx.DiGraph) -> str:
    def names(labels: Collection) -> list[str]:
        for text in (texts := as_texts(labels)):
            if not re.fullmatch(r"[\w.\-]+", text, re.ASCII) or text in ("table", "default"):
                raise ValueError(
                    f"BIF cannot hold {text!r}: its names have only letters, digits, '_', '-' and "
                    "'.', and are not its keywords. Export to .xmlbif instead."
                )
        return texts

    model = bayesian_network(network, names)
    if len({name.lower() for name in model}) < len(model):
        raise ValueError(
            "BIF cannot hold names that differ only in case. Export to .xmlbif instead."
        )
    return str(BIFWriter(model))
