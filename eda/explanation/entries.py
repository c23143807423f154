"""An explanation as data for JSON."""

from __future__ import annotations

from math import isfinite

import numpy as np

from depnet.data.labels import plain
from eda.explanation.advice import Advice
from eda.explanation.curves import MOST_CURVES, Curve, curve
from eda.explanation.findings import Findings
from eda.explanation.parts import shown
from problems.spaces.types import Value


def effects(found: Findings, advice: Advice, most: int | None) -> list[dict[str, object]]:
    parts, shares, _ = view = found.view()
    chosen = np.argsort(-np.nan_to_num(shares.importance), kind="stable")[:most].tolist()
    curves = {part: curve(found, parts, part) for part in chosen[:MOST_CURVES]}
    row, is_clear = advice.advised, shares.is_clear
    settings = [None] * len(chosen) if row is None else parts.values(row, chosen)
    return [
        {
            "name": parts.label(part),
            **{key: number(column[part]) for key, column in shares._asdict().items()},
            "clear": bool(is_clear[part]),
            "setting": _for_json(setting),
            "advice": text or None,
            "curve": (own := curves.get(part)) and _curve(own),
        }
        for part, setting, text in zip(chosen, settings, advice.texts(view, chosen), strict=True)
    ]


def links(found: Findings, most: int | None) -> list[dict[str, object]]:
    parts, _, listed = found.view()
    keys = "strength", "confidence", "confirmed", "tests"
    return [
        {"a": parts.label(a), "b": parts.label(b), **dict(zip(keys, rest, strict=False))}
        for (a, b), *rest in zip(*(each[:most].tolist() for each in listed), strict=True)
    ]


def number(value: float) -> float | None:
    return float(value) if isfinite(value) else None


def _curve(own: Curve) -> dict[str, object]:
    is_numeric = own.is_ordered and all(type(plain(v)) in (int, float) for v in own.levels)
    return {
        "levels": [plain(level) if is_numeric else shown(level) for level in own.levels],
        "numeric": is_numeric,
        "log": own.is_log,
        **{key: list(map(number, getattr(own, key))) for key in ("mean", "low", "high")},
    }


def _for_json(value: Value) -> object:
    if isinstance(value := plain(value), list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, float):
        return number(value)
    return value if isinstance(value, str | int | None) else str(value)
