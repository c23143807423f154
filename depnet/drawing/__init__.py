"""Pictures of a network: an interactive page, or a matplotlib figure."""

from pathlib import Path

import networkx as nx

from depnet.drawing import pages
from depnet.io.files import write_text
from depnet.network.describing import headline


def export(network: nx.DiGraph, path: Path) -> None:
    """Write .html, .png, .svg or .pdf."""
    if path.suffix.lower() == ".html":
        write_text(path, network_page(network, path.stem))
    else:
        from depnet.drawing.figures import save_figure

        save_figure(network, path)


def inline_html(network: nx.DiGraph) -> str:
    """The interactive page, framed for a notebook."""
    return pages.framed(
        network_page(network, None), f"Dependency network: {headline(network)}", 680
    )


def network_page(network: nx.DiGraph, title: str | None, **filters: float) -> str:
    """It opens with the `filters` set: the least `strength` and `confidence` of a link."""
    drawn = pages.network_data(network, with_cpds=True)
    data = {"title": title, "network": drawn, "filters": filters}
    return pages.page(title or "Dependency network", data, [pages.STATIC / "export.js"])
