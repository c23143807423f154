"""The data of the cards in `static/explanation.js`, which the report and the explorer share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from eda.core.aims import signs_of
from eda.core.statistics import Replicates
from eda.explanation.parts import Parts, shown
from problems.spaces.base import SearchSpace
from problems.spaces.moves import keys
from problems.spaces.types import Row, Rows

if TYPE_CHECKING:
    import pandas as pd

    from eda.explanation import Explanation

_MOST_EFFECTS, _MOST_SETTINGS = 200, 2000
_LEAST_CONFIDENCE = 0.25
_MOST_FRONT, _MOST_OTHERS, _LABELS_NAMED = 500, 2000, 8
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
    space: SearchSpace,
    objectives: Mapping[str, str],
    front: Rows,
    front_gains: np.ndarray,
    rows: Rows,
    gains: np.ndarray,
    labels: np.ndarray | pd.Index,
    *,
    noun: str,
    remarks: Sequence[str] = (),
) -> dict[str, object]:
    """What `frontCard` draws: the `front`, and each other setting among `rows` at its mean `gains`.

    Those have higher as better; `objectives` gives senses. A row is known as its `noun` and label.
    """
    signs = signs_of(objectives)
    tried = Replicates(rows, gains)
    which, means = tried.which, tried.means
    leaders = np.searchsorted(keys(rows[tried.first]), keys(front))
    is_modelled = not np.allclose(means[leaders], front_gains, atol=0)
    means[leaders], others = front_gains, np.setdiff1d(np.arange(len(means)), leaders)
    others = others[_evenly(len(others), _MOST_OTHERS)]
    most = min(_MOST_FRONT, _MOST_FRONT_CELLS // min(len(space), _MOST_SETTINGS))
    kept = _evenly(len(front), most)

    def mark(k: int) -> dict[str, object]:
        own = labels[which == k]
        where = ", ".join(map(str, own[:_LABELS_NAMED])) + ", ..." * (len(own) > _LABELS_NAMED)
        where = f"{noun}s {where} (the mean of {len(own):,})" if len(own) > 1 else f"{noun} {where}"
        return {"values": (means[k] * signs + 0.0).tolist(), "where": where}

    said = ["A setting that was run more than once is drawn at its mean."] * any(tried.freedom)
    said += ["The results are noisy, so the front is drawn where a model expects it."] * is_modelled
    if any((means[others] > means[k]).all(axis=1).any() for k in leaders[kept]):
        said.append("A grey point that is ahead of it rests on fewer runs, and may be luck.")
    return {
        "objectives": [{"name": name, "sense": sense} for name, sense in objectives.items()],
        "count": len(front),
        "front": [mark(int(leaders[i])) | {"settings": settings(space, front[i])} for i in kept],
        "others": [mark(int(k)) for k in others],
        "remarks": [*said, *remarks],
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
