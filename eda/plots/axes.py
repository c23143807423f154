"""What every plot shares."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from depnet.drawing import figures
from depnet.drawing.lettering import text_style
from depnet.drawing.palette import FAINT

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.container import Container


def axes(ax: Axes | None, width: float, height: float) -> Axes:
    if ax is not None:
        return ax
    figures.require_matplotlib()
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def tidy(ax: Axes, grid: Literal["x", "y"] | None) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    if grid:
        ax.grid(axis=grid, color=FAINT, lw=0.6)
        ax.set_axisbelow(True)
    return ax


def legend(ax: Axes, handles: Mapping[str, Artist | Container], columns_above: int = 0) -> None:
    """In the emptiest corner, or above the plot in that many columns."""
    # Names go in afterwards: matplotlib would drop one that starts with an underscore.
    box = ax.legend(
        list(handles.values()),
        [" "] * len(handles),
        frameon=False,
        handlelength=1.8,
        columnspacing=1.2,
        loc="lower left" if columns_above else "best",
        bbox_to_anchor=(0, 1) if columns_above else None,
        borderaxespad=0.2 if columns_above else None,
        ncols=columns_above or 1,
    )
    for text, name in zip(box.get_texts(), handles, strict=True):
        text.set(text=name, size=9, **text_style([name]))


def set_title(ax: Axes, title: str) -> None:
    ax.set_title(title, size=10, **text_style([title]))
