"""A few lines on what a run's network says of the problem."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from depnet.data.labels import counted

if TYPE_CHECKING:
    from depnet.network.graph import DependencyNetwork

_SHOWN = 10


def describe(network: DependencyNetwork) -> list[str]:
    import networkx as nx

    about, place = network.graph, {name: at for at, name in enumerate(network)}
    links = len({frozenset(edge) for edge in network.edges})
    if about.get("source") == "first climb":
        return ["not examined: the run ended during its first climb"]
    source = f" (from {about['source']})" if "source" in about else ""
    lines = [f"{counted(links, 'link')} among {counted(len(network), 'variable')}{source}"]
    if about.get("source") == "explanation":
        lines += about["notes"]
    if about.get("unseen_points"):
        lines.append(
            f"the probed model predicted {about['predicted_exactly']} of the last "
            f"{about['unseen_points']} unseen points exactly"
        )
    groups = [
        sorted(group, key=place.__getitem__) for group in nx.weakly_connected_components(network)
    ]
    groups.sort(key=lambda group: (-len(group), place[group[0]]))
    if links and len(groups) > 1:
        sizes = ", ".join(f"{count} of size {n}" for n, count in Counter(map(len, groups)).items())
        lines.append(f"{len(groups)} independent groups: {sizes}")
        shown = [group for group in groups if len(group) > 1]
        lines += ["  " + _listed(group) for group in shown[:_SHOWN]]
        if len(shown) > _SHOWN:
            lines.append(f"  and {len(shown) - _SHOWN} more")
    elif links:
        lines.append("all in one connected group")
    return lines


def _listed(group: list) -> str:
    return " ".join(map(str, group[: 2 * _SHOWN])) + (" ..." if len(group) > 2 * _SHOWN else "")
