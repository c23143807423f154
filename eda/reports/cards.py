"""The data of the cards in `static/explanation.js`, which the report and the explorer share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from eda.core.population import Population
from eda.explanation.parts import Parts, shown
from problems.spaces.base import SearchSpace
from problems.spaces.types import Row

if TYPE_CHECKING:
    from eda.explanation import Explanation

_MOST_EFFECTS, _MOST_SETTINGS = 200, 2000
_LEAST_CONFIDENCE = 0.25
_MOST_FRONT, _MOST_OTHERS = 500, 2000
_MOST_FRONT_CELLS = 100_000  # of settings, over all the points of a front


def explanation_card(explanation: Explanation) -> dict[str, object]:
    """What `explanationCard` draws."""
    about = explanation.to_dict(most=_MOST_EFFECTS)
    about["interactions"] = [
        link for link in about["interactions"] if link["confidence"] >= _LEAST_CONFIDENCE
    ]
    about["notes"] = [*explanation.descriptor_lines(), *about["notes"]]
    about["interactionsVerdict"] = about.pop("interactions_verdict")
    return about | {"objective": None if explanation.name == "value" else explanation.name}


def front_card(
    space: SearchSpace, objectives: Mapping[str, str], front: Population, tried: Population
) -> dict[str, object]:
    """What `frontCard` draws. Both populations have higher as better; `objectives` gives senses."""
    signs = np.array([1.0 if sense == "max" else -1.0 for sense in objectives.values()])
    most = min(_MOST_FRONT, _MOST_FRONT_CELLS // min(len(space), _MOST_SETTINGS))
    kept, others = front[_evenly(len(front), most)], tried.table[tried.violations == 0]
    return {
        "objectives": [{"name": name, "sense": sense} for name, sense in objectives.items()],
        "count": len(front),
        "front": [
            {"values": (values * signs).tolist(), "settings": settings(space, row)}
            for row, values in zip(kept.rows, kept.table, strict=True)
        ],
        "others": (others[_evenly(len(others), _MOST_OTHERS)] * signs).tolist(),
    }


def settings(space: SearchSpace, row: Row) -> list[tuple[str, str]]:
    """What `settingsTable` draws: the active variables, named as in an explanation."""
    parts = Parts(space, items=False)
    chosen = range(min(len(parts), _MOST_SETTINGS))
    values, active = parts.values(row, chosen), space.active(row[None])[0]
    listed = [
        (parts.label(part), shown(value, digits=10))
        for part, value in zip(chosen, values, strict=True)
        if active[parts.columns(part).start]
    ]
    rest = len(parts) - len(chosen)
    return [*listed, (f"and {rest:,} more", "")] if rest else listed


def _evenly(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
