"""XMLBIF 0.3, in which a table lists the variable's own states fastest."""

from collections.abc import Collection, Sequence
from xml.etree.ElementTree import Element, SubElement, fromstring, indent, tostring

from depnet.bayesian.blankets import OwnTable
from depnet.data.labels import as_texts
from depnet.io.bayesian_files.declarations import Declarations, probabilities


def read(text: str) -> list[OwnTable]:
    if (network := fromstring(text.strip()).find("{*}NETWORK")) is None:
        raise SyntaxError("it has no NETWORK element")
    declared, numbers = Declarations(), {}
    for variable in network.iterfind("{*}VARIABLE"):
        declared.add_variable(
            "".join(_texts(variable, "NAME")), _texts(variable, "OUTCOME", "VALUE")
        )
    for entry in (*network.iterfind("{*}DEFINITION"), *network.iterfind("{*}PROBABILITY")):
        name = declared.add_family(["".join(_texts(entry, "FOR")), *_texts(entry, "GIVEN")])
        numbers[name] = " ".join(_texts(entry, "TABLE"))
    declared.check()
    return [
        OwnTable(
            name,
            own,
            declared.parents[name],
            probabilities(name, numbers[name], declared.shape(name)),
        )
        for name, own in declared.states.items()
    ]


def _texts(element: Element, *tags: str) -> list[str]:
    """A text on a line of its own was indented by an editor; other spaces are part of the name."""
    texts = [found.text or "" for tag in tags for found in element.iterfind(f"{{*}}{tag}")]
    return [text.strip() if text.startswith("\n") else text for text in texts]


def write(tables: Sequence[OwnTable]) -> str:
    variables = [table.variable for table in tables]
    names = dict(zip(variables, _labels(variables), strict=True))
    root = Element("BIF", VERSION="0.3")
    network = SubElement(root, "NETWORK")
    _add(network, NAME=["unknown"])
    for table in tables:
        variable = SubElement(network, "VARIABLE", TYPE="nature")
        _add(variable, NAME=[names[table.variable]], OUTCOME=_labels(table.states))
    for name, _, parents, values in tables:
        given, numbers = [names[p] for p in parents], " ".join(map(repr, values.ravel().tolist()))
        _add(SubElement(network, "DEFINITION"), FOR=[names[name]], GIVEN=given, TABLE=[numbers])
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add(element: Element, **texts: list[str]) -> None:
    for tag, own in texts.items():
        for text in own:
            SubElement(element, tag).text = text


def _labels(labels: Collection) -> list[str]:
    texts = as_texts(labels)
    if any(text[:1] in "\n" for text in texts):
        raise ValueError(
            "XMLBIF cannot hold an empty name or label, or one that starts a new line; use save."
        )
    return texts
