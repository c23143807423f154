"""A network on matplotlib axes, and what every plot shares."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from depnet.drawing import palette
from depnet.drawing.lettering import drawable, short_names, text_style, width
from depnet.drawing.palette import CATEGORIES, DOUBTFUL, FAINT, INK, MUTED, RAMP, link_colour
from depnet.drawing.scene import GRAPH_NODES, Scene
from depnet.io.files import write_bytes
from depnet.network.describing import headline

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.colors import Colormap
    from numpy.typing import ArrayLike

Lettering = Callable[[Iterable[object]], list[str]]

_SIGNS = "Blue links are positive, and orange ones negative."
_FEW_LINKS = 300  # with more, the weak ones are paler, or they would hide the rest
_MOST_MATRIX_CELLS = 400  # along a side; beyond it, a cell would be thinner than a pixel


def require_matplotlib() -> None:
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise ImportError('plots need matplotlib: pip install ".[plot]"') from None


def ramp(start: int = 0, shades: tuple[str, ...] = RAMP) -> Colormap:
    """A `start` of 1 leaves out the shade that is nearly white."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("depnet", shades[start:])


def name_ticks(axis: Axis, places: ArrayLike, texts: list[str], **style: Any) -> None:
    axis.set_ticks(places, texts, **text_style(texts), **style)


def save_figure(network: nx.DiGraph, path: Path) -> None:
    require_matplotlib()
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    is_graph = len(network) <= GRAPH_NODES
    side = 7 if len(network) <= 15 else 10
    figure = Figure(figsize=(side, side * (0.72 if is_graph else 0.88)), layout="constrained")
    suffix = path.suffix.lower()
    lettering = short_names if suffix == ".svg" else drawable  # a viewer of SVG brings its fonts
    (draw_graph if is_graph else draw_matrix)(network, figure.add_subplot(), lettering=lettering)
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():  # text stays text
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # only in SVG, which needs none
        figure.savefig(picture := io.BytesIO(), format=suffix[1:], dpi=150)
    write_bytes(path, picture.getvalue())


def draw_graph(
    network: nx.DiGraph, ax: Axes, threshold: float = 0.0, *, lettering: Lettering = drawable
) -> None:
    scene = Scene.of(network)
    ax.set_axis_off()
    dashes = f"A dashed link has a confidence below {DOUBTFUL}."
    is_dashed = bool((scene.confidences < DOUBTFUL).any())
    _title(ax, network, scene.note, _SIGNS * scene.is_signed, dashes * is_dashed)
    if not scene.variables:
        return
    names, points = lettering(scene.names), scene.positions
    longest, room = max(map(width, names)), _points_across(ax)
    # Margins are in points, so that the names at the edge have room whatever the scale.
    margins = np.minimum([16 + 2.4 * longest, 24], room / 4)
    extent = np.maximum(np.ptp(points, axis=0), 1)
    units = (room - 2 * margins) / extent
    units = np.minimum(units, 1.3 * units.min())
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    low, high = middle - room / units / 2, middle + room / units / 2
    ax.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]))
    radius = float(np.clip(0.33 * units.min(), 1, 10 if longest <= 3 else 7))
    heads = _draw_links(ax, scene, threshold, units, radius)
    colours = [CATEGORIES[g % len(CATEGORIES)] if g >= 0 else FAINT for g in scene.clusters.groups]
    is_inside = longest <= 3 and radius >= 2.3 * longest
    fills = [_tint(colour) for colour in colours] if is_inside else colours
    rim = min(1.2, radius / 5)
    ax.scatter(
        points[:, 0], points[:, 1], 4 * radius**2, fills, edgecolors=colours, lw=rim, zorder=3
    )
    if is_inside:
        size = min(9, 2.6 * radius / max(longest, 2))
        style = text_style(names)
        for name, (x, y) in zip(names, points, strict=True):
            ax.text(x, y, name, style, ha="center", va="center_baseline", size=size, color=INK)
    elif radius >= 4.5:
        _draw_names(ax, scene, names, units, radius, heads)


def _tint(colour: str) -> tuple[float, ...]:
    from matplotlib.colors import to_rgb

    return tuple(0.65 + 0.35 * part for part in to_rgb(colour))


def _draw_links(
    ax: Axes, scene: Scene, threshold: float, units: np.ndarray, radius: float
) -> np.ndarray:
    """A pair linked both ways is one plain line; a link one way has an arrowhead.

    Returns each arrowhead's centre and half its size, across and down, in points.
    """
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.colors import to_rgba_array

    # Of the links between two variables, the last is the strongest.
    every = enumerate(zip(scene.parents.tolist(), scene.children.tolist(), strict=True))
    shown = {link: at for at, link in every if scene.strengths[at] >= threshold}
    drawn = {link: at for link, at in shown.items() if at > shown.get(link[::-1], -1)}
    if not drawn:
        return np.empty((0, 4))
    at = list(drawn.values())
    share, ends = scene.strengths[at] / scene.strongest, scene.positions[np.array(list(drawn))]
    boldness = np.minimum(share * scene.strongest / scene.typical, 1)
    faintest = 0.5 if len(drawn) <= _FEW_LINKS else 0.3
    hues = [link_colour(effect) for effect in scene.effects[at]]
    colours = to_rgba_array(hues, faintest + (0.9 - faintest) * boldness)
    widths = 0.7 + 2 * share * min(1, radius / 7 + 0.2)
    dashes = ["dashed" if sure < DOUBTFUL else "solid" for sure in scene.confidences[at]]
    lines = LineCollection(list(ends), colors=colours, linewidths=widths, linestyles=dashes)
    ax.add_collection(lines, autolim=False)
    along = (ends[:, 1] - ends[:, 0]) * units
    along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
    across, size = along[:, ::-1] * (1, -1), min(6, 0.8 * radius)
    corners = [0 * along, size * (0.45 * across - along), size * (-0.45 * across - along)]
    heads = ends[:, 1:] + (np.stack(corners, axis=1) - radius * along[:, None]) / units
    one_way = np.array([link[::-1] not in shown for link in drawn])
    arrows = PolyCollection(list(heads[one_way]), facecolors=colours[one_way], linewidths=0)
    ax.add_collection(arrows, autolim=False)
    centres = heads[one_way].mean(axis=1) * units
    return np.column_stack([centres, np.full(centres.shape, size / 2)])


def _draw_names(
    ax: Axes, scene: Scene, names: list[str], units: np.ndarray, radius: float, heads: np.ndarray
) -> None:
    """Best-linked first, each clear of nodes, names and arrowheads; or else left out."""
    size = 9 if len(names) <= 30 else 7
    centres = scene.positions * units
    taken = np.vstack([np.column_stack([centres, np.full(centres.shape, 0.7 * radius)]), heads])
    weights = np.bincount(scene.children, scene.strengths, minlength=len(names))
    paper = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none", "alpha": 0.8}
    style: dict[str, Any] = text_style(names) | {
        "ha": "center",
        "va": "center",
        "size": size,
        "color": INK,
        "bbox": paper,
    }
    for i in np.argsort(-weights, kind="stable"):
        half = np.array([0.28 * size * width(names[i]), 0.55 * size])
        for gap, side in product((2, 9), [(0, -1), (0, 1), (1, 0), (-1, 0)]):
            at = centres[i] + side * (radius + half + gap)
            if not (np.abs(taken[:, :2] - at) < taken[:, 2:] + half).all(axis=1).any():
                taken = np.vstack([taken, [*at, *half]])
                ax.text(at[0] / units[0], at[1] / units[1], names[i], **style)
                break


def draw_matrix(
    network: nx.DiGraph,
    ax: Axes,
    threshold: float = 0.0,
    clustered: bool = True,
    *,
    lettering: Lettering = drawable,
) -> None:
    from matplotlib.colors import to_rgba

    scene = Scene.of(network)
    _title(ax, network, scene.note, _SIGNS * scene.is_signed)
    if not (count := len(scene.variables)):
        ax.set_axis_off()
        return
    order = scene.clusters.order if clustered else np.arange(count)
    # In a large matrix a cell stands for several variables, and shows their strongest link.
    side = min(count, _MOST_MATRIX_CELLS)
    place, kept = np.argsort(order) * side // count, scene.strengths >= threshold
    style: dict[str, Any] = {"extent": (-0.5, count - 0.5, count - 0.5, -0.5)}
    ax.imshow(np.eye(side)[..., None] * to_rgba(FAINT), interpolation="none", **style)
    layers = {RAMP: kept}
    if scene.is_signed:
        signs = scene.effects > 0, scene.effects < 0
        layers = {palette.UNSIGNED_RAMP: kept, RAMP: kept & signs[0]}
        layers[palette.NEGATIVE_RAMP] = kept & signs[1]
    images = []
    for shades, own in layers.items():
        cells = np.full((side, side), np.nan)
        at = place[scene.children[own]], place[scene.parents[own]]
        np.fmax.at(cells, at, scene.strengths[own])
        style |= {"vmin": 0, "vmax": scene.strongest, "interpolation": "none"}
        images.append(ax.imshow(cells, ramp(1, shades), **style))
    key = ax.inset_axes((1.03, 0.25, 0.03, 0.5))
    bar = ax.figure.colorbar(images[0], cax=key, label="strength")
    bar.ax.spines[:].set_visible(False)
    how = "clustered" if clustered else "in the network's order"
    ax.set(xlabel=f"parent ({how})", ylabel="child")
    ax.spines[:].set_color(FAINT)
    ax.tick_params(length=0)
    size = min(9, 0.85 * _points_across(ax).min() / count)
    if size >= 4:
        names = lettering(scene.variables[i] for i in order)
        turn = 0 if max(map(width, names)) <= 2 and count <= 25 else 90
        name_ticks(ax.xaxis, range(count), names, size=size, rotation=turn)
        name_ticks(ax.yaxis, range(count), names, size=size)
    else:
        ax.set(xlabel=f"position of the parent ({how})", ylabel="position of the child")


def _title(ax: Axes, network: nx.DiGraph, *notes: str) -> None:
    title = f"{headline(network)}\n{' '.join(filter(None, notes))}".strip()
    ax.set_title(title, text_style([title]), size=10, color=MUTED)


def _points_across(ax: Axes) -> np.ndarray:
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi
