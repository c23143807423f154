"""An explanation in sentences, and as plain data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from math import isfinite
from typing import TYPE_CHECKING

import numpy as np

from depnet.data.labels import counted, plain
from eda.explanation.curves import Curve
from eda.explanation.findings import LEAST_POINTS, SURE, Findings, Links
from eda.explanation.models.observations import Observations
from eda.explanation.parts import Parts
from eda.explanation.shares import Shares
from problems.spaces.items.permutation import Permutation
from problems.spaces.types import Value

if TYPE_CHECKING:
    from eda.explanation.explanation import Explanation

_SHOWN_EFFECTS, _SHOWN_LINKS = 8, 5
#: A variable is not worth advice below this much of the average importance.
_MINOR = 0.15
#: Nor if its interval reaches below this much of it.
_DOUBTFUL = 0.04
_LIKELY = 0.5
_POOR_FIT = 0.2  # a share of the variance that is unexplained


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.{int(0 < share < 0.095)}%}"


def shown(value: Value, digits: int = 4) -> str:
    if isinstance(value, list):
        return ", ".join(shown(item, digits) for item in value) or "none"
    return f"{float(f'{value:.{digits}g}'):.12g}" if isinstance(value, float) else str(value)


def number(value: float) -> float | None:
    return float(value) if isfinite(value) else None


def verdict(found: Findings, evaluations: int, failures: int) -> str:
    basis = counted(evaluations, "evaluation")
    if failures:
        basis += f" (and {failures:,} with no value, left out)"
    if found.is_exact:
        return "Exact: a sum of terms, stated or found by probing, gives the values."
    if found.is_flat:
        return f"The value is the same in all {basis}, so nothing was seen to matter."
    if not found.model:
        return f"Too little data to tell: {basis}, and it takes {LEAST_POINTS} different points."
    share = percent(np.floor(max(found.skill, 0) * 100) / 100).replace(".0", "")
    predicts = f"a model of {basis} predicts {share} of the variance of points left out"
    if found.is_telling:
        return f"A{predicts[1:]}."
    luck = ", as luck could" * (found.skill > 0.1)
    return f"Too little data to tell: {predicts}{luck}.{_of_strays(found.seen)}"


def _of_strays(seen: Observations) -> str:
    strays, gaps = seen.strays, (seen.values - np.median(seen.values)) ** 2
    if not len(strays) or gaps[strays].sum() < gaps.sum() / 2:
        return ""
    farthest = shown(seen.centre + seen.scale * float(seen.values[strays[0]]))
    few = (
        f"one value, {farthest}" if len(strays) == 1 else f"{len(strays):,} values like {farthest}"
    )
    return f" Most of the variance is in {few}: leave out any that is a mistake or a failure."


def interactions_verdict(found: Findings, shares: Shares, links: Links) -> str:
    sure, ceiling = int(np.sum(links.confidence >= SURE)), found.ceiling(shares)
    if found.is_exact:
        return f"{counted(sure, 'link')}, and no other." if sure else "No interaction."
    if sure:
        confirmed = f", {links.confirmed.sum():,} confirmed" if links.confirmed.any() else ""
        return f"{counted(sure, 'link')} of confidence {SURE} or more{confirmed}."
    if len(shares.importance) < 2:
        return "No interaction: there is only one variable."
    if found.rules_out_strong_links(shares):
        bound = (
            f"no pair is likely to account for over {percent(max(ceiling, 0.001))} of the variance"
        )
        if ceiling < _MINOR * shares.importance.mean() and (links.confidence <= _LIKELY).all():
            return f"No interaction: {bound}."
        return f"No strong interaction: {bound}. A weaker one is not ruled out."
    could = f" A pair could account for {percent(ceiling)} of the variance." * (ceiling < 1)
    return f"Too little data to tell whether variables interact.{could}"


def _advice(explanation: Explanation, parts: Parts, shares: Shares, chosen: list[int]) -> list[str]:
    """For each chosen part, what to set it to; nothing if it hardly matters."""
    best, advised = explanation.best_row, explanation.advised_row
    if best is None or advised is None or not explanation.findings.is_telling:
        return [""] * len(chosen)
    lead = "set it to" if explanation.sense else "highest at"
    texts, least = [], _MINOR * shares.importance.mean()
    values = parts.values(advised, chosen), parts.values(best, chosen)
    for part, value, tried in zip(chosen, *values, strict=True):
        if value is None:
            text = "not used in the best setting"
        elif parts.kind(part) == "subset":
            text = "take it" if value else "leave it out"
        elif parts.kind(part) == "permutation":
            text = f"put it at index {value}"
        else:
            text = f"{lead} {shown(value)}"
        text += " (predicted to beat the best so far)" * (shown(value) != shown(tried))
        if shares.low[part] < _DOUBTFUL * shares.importance.mean():
            text = "it may not matter"
        texts.append(text if shares.importance[part] > least else "")
    return texts


def sections(
    explanation: Explanation, parts: Parts, shares: Shares, links: Links
) -> dict[str, list[str]]:
    lines = {
        "matters": _effect_lines(explanation, parts, shares),
        "interacts": [explanation.interactions_verdict, *_link_lines(parts, links)],
        "evidence": [explanation.verdict],
    }
    if not explanation.findings.is_telling and not links.confirmed.any():
        lines = {"matters": [explanation.verdict]}
    return lines | {"note": explanation.notes}


def _effect_lines(explanation: Explanation, parts: Parts, shares: Shares) -> list[str]:
    if not explanation.findings.is_telling:
        return []
    importance, low, high = shares[:3]
    ranking = np.argsort(-importance, kind="stable")
    if len(parts) > _SHOWN_EFFECTS and np.ptp(importance) < 0.01 * importance.mean():
        return [f"all {len(parts):,} variables alike, {percent(importance.mean())} each"]
    major = ranking[importance[ranking] > _MINOR * importance.mean()]
    chosen, rest = major[:_SHOWN_EFFECTS].tolist(), ranking[min(len(major), _SHOWN_EFFECTS) :]
    cells = [(parts.label(p), percent(importance[p]), _range(low[p], high[p])) for p in chosen]
    a, b, c = (max(map(len, column)) for column in zip(("", "", ""), *cells, strict=True))
    lines = [
        f"{name:{a}}  {share:>{b}}{reach:{c}}  {advice}".rstrip()
        for (name, share, reach), advice in zip(
            cells, _advice(explanation, parts, shares, chosen), strict=True
        )
    ]
    if len(rest):
        others = ", ".join(map(parts.label, rest)) if len(rest) < 5 else f"{len(rest):,} more"
        most = percent(importance[rest[0]])
        lines.append(f"{others}: {most}{' or less' * (len(rest) > 1 and '<' not in most)}")
    return lines


def _range(low: float, high: float) -> str:
    return f" ({percent(low)} to {percent(high)})" * (percent(low) != percent(high))


def caveats(found: Findings) -> list[str]:
    """Where the shape of the space makes the shares mean less than they seem to."""
    if not found.model or not found.is_telling:
        return []
    space, texts = found.space, []
    tied = [(a, b) for a, b in space.owner[found.model.basis.ties].tolist() if a != b]
    if tied := list(dict.fromkeys(tied)):
        a, b = (space.names[end] for end in tied[0])
        more = f" (and {counted(len(tied) - 1, 'more pair')})" * (len(tied) > 1)
        texts.append(
            f"Among the allowed points {a} goes with {b}{more}. The shares count each as if it "
            "could be set freely, and one may get the other's credit."
        )
    is_ordering = any(isinstance(group, Permutation) for _, group in space.groups)
    if is_ordering and found.unexplained > _POOR_FIT:
        texts.append(
            "An ordering is explained by where each item stands. That fits poorly if what counts "
            "is which items are neighbours, as in a tour."
        )
    return texts


def _link_lines(parts: Parts, links: Links) -> Iterator[str]:
    notable = np.flatnonzero(links.confidence > _LIKELY)
    for at in notable[:_SHOWN_LINKS]:
        a, b = map(parts.label, links.pairs[at])
        tested = ", not seen in a direct test" if links.tests[at] else ""
        tested = ", confirmed" if links.confirmed[at] else tested
        yield (
            f"{a} with {b}: {percent(links.strength[at])} of the variance, "
            f"confidence {links.confidence[at]:.2f}{tested}"
        )


def effect_entries(
    explanation: Explanation, parts: Parts, shares: Shares, curves: Mapping[int, Curve | None]
) -> list[dict[str, object]]:
    chosen, row = list(curves), explanation.advised_row
    best = [None] * len(chosen) if row is None else parts.values(row, chosen)
    return [
        {
            "name": parts.label(part),
            **{key: number(getattr(shares, key)[part]) for key in ("importance", "low", "high")},
            "setting": _for_json(value),
            "advice": advice or None,
            "curve": found and _curve_entry(found),
        }
        for (part, found), value, advice in zip(
            curves.items(), best, _advice(explanation, parts, shares, chosen), strict=True
        )
    ]


def _curve_entry(curve: Curve) -> dict[str, object]:
    is_numeric = curve.is_ordered and all(type(plain(v)) in (int, float) for v in curve.levels)
    return {
        "levels": [plain(level) if is_numeric else shown(level) for level in curve.levels],
        "numeric": is_numeric,
        **{key: list(map(number, getattr(curve, key))) for key in ("mean", "low", "high")},
    }


def link_entries(parts: Parts, links: Links, most: int | None) -> list[dict[str, object]]:
    return [
        {
            "a": parts.label(a),
            "b": parts.label(b),
            **dict(zip(Links._fields[1:], rest, strict=True)),
        }
        for (a, b), *rest in zip(*(array[:most].tolist() for array in links), strict=True)
    ]


def _for_json(value: Value) -> object:
    if isinstance(value := plain(value), list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, float):
        return number(value)
    return value if isinstance(value, str | int | None) else str(value)
