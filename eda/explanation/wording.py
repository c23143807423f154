"""An explanation in sentences."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from depnet.data.labels import counted
from eda.explanation.advice import Advice
from eda.explanation.curves import MOST_CURVES, curve
from eda.explanation.findings import LEAST_POINTS, Findings
from eda.explanation.parts import Parts, shown
from eda.explanation.sobol import LIKELY, SURE, Links
from problems.spaces.items.permutation import Permutation

_SHOWN_EFFECTS, _SHOWN_LINKS = 8, 5
_MINOR = 0.15  # of the average importance
#: On a log scale, a variable that changes the value by this factor always has a line.
_ABOUT_DOUBLE = 1.7
_POOR_FIT = 0.2  # a share of the variance that is unexplained


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.{int(0 < share < 0.095)}%}"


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
    if not found.is_telling:
        return f"Too little data to tell what matters, from {basis}.{_of_cliff(found)}"
    share = percent(np.floor(found.skill * 100) / 100).replace(".0", "")
    scale = ", on a log scale" * (found.seen.scale.name == "log")
    explained = f"A model of {basis} explains {share} of the variance in cross-validation{scale}."
    return explained + _of_cliff(found)


def _of_cliff(found: Findings) -> str:
    if not (cliff := found.cliff):
        return ""
    values = ", ".join(map(shown, cliff.means.tolist()))
    few = "one value" if len(cliff) == 1 else f"{len(cliff)} values"
    return (
        f" Most of the variance is in {few}, {values}. Unless that is a mistake, it is a cliff, "
        "which any variable may make: run that setting again, with one changed at a time."
    )


def interactions_verdict(found: Findings) -> str:
    _, shares, links = found.view()
    sure, ceiling = int(np.sum(links.confidence >= SURE)), found.ceiling
    if found.is_exact:
        return f"{counted(sure, 'interaction')}, and no other." if sure else "No interaction."
    if sure:
        confirmed = f", {links.confirmed.sum():,} confirmed" if links.confirmed.any() else ""
        return f"{counted(sure, 'interaction')} of confidence {SURE} or more{confirmed}."
    if len(shares.importance) < 2:
        return "No interaction: there is only one variable."
    if found.rules_out_strong_links:
        bound = (
            f"no pair is likely to account for over {percent(max(ceiling, 0.001))} of the variance"
        )
        if ceiling < _MINOR * shares.importance.mean() and (links.confidence <= LIKELY).all():
            return f"No interaction: {bound}."
        return f"No strong interaction: {bound}. A weaker one is not ruled out."
    could = f" A pair could account for {percent(ceiling)} of the variance." * (ceiling < 1)
    return f"Too little data to tell whether variables interact.{could}"


def sections(found: Findings, advice: Advice, evidence: str) -> dict[str, list[str]]:
    if not found.is_telling:
        return {"matters": [evidence]}
    parts, _, links = found.view()
    of = {"linear": "the values as given", "log": "the logarithm, since effects multiply"}
    return {
        "matters": _effect_lines(found, advice),
        "interacts": [interactions_verdict(found), *_link_lines(parts, links)],
        "scale": [f"Shares of the variance (total Sobol indices) of {of[found.seen.scale.name]}."],
        "evidence": [evidence],
    }


def _effect_lines(found: Findings, advice: Advice) -> list[str]:
    parts, effects, _ = view = found.view()
    importance, low, high = effects
    ranking = np.argsort(-importance, kind="stable")
    clear = ranking[effects.is_clear[ranking]]
    ratios = _ratios(found, clear[:MOST_CURVES].tolist())
    if len(clear) == len(parts) > _SHOWN_EFFECTS and np.ptp(importance) < 0.01 * importance.mean():
        each = f"{percent(importance.mean())}{_factor(ratios.get(clear[0]))} each"
        return [f"all {len(parts):,} variables alike, {each}"]
    is_notable = effects.is_clear | (importance > importance.mean())
    chosen = [
        part
        for place, part in enumerate(ranking[is_notable[ranking]].tolist())
        if place < _SHOWN_EFFECTS or ratios.get(part, 1) > _ABOUT_DOUBLE
    ]
    cells = [
        (parts.label(p), percent(importance[p]), _range(low[p], high[p]), _factor(ratios.get(p)))
        for p in chosen
    ]
    a, b, c, d = (max(map(len, column)) for column in zip(("",) * 4, *cells, strict=True))
    texts = np.where(effects.is_clear[chosen], advice.texts(view, chosen), "no clear effect yet")
    lines = [
        f"{name:{a}}  {share:>{b}}{reach:{c}}{factor:{d}}  {text}".rstrip()
        for (name, share, reach, factor), text in zip(cells, texts, strict=True)
    ]
    if len(rest := clear[~np.isin(clear, chosen)]):
        lines.append(f"{_names(parts, rest)}: {_at_most(importance[rest].max())}")
    if len(unclear := ranking[~np.isin(ranking, [*chosen, *clear])]):
        most = high[unclear].max()
        effect = f"no clear effect ({_at_most(most)}{' each' * (len(unclear) > 1)})"
        lines.append(f"{_names(parts, unclear)}: {effect if most else 'no effect'}")
    return lines


def _ratios(found: Findings, chosen: list[int]) -> dict[int, float]:
    """On a log scale, the factor by which each part changes the value over its range."""
    if found.seen.scale.name != "log":
        return {}
    return {part: own.ratio for part in chosen if (own := curve(found, found.view().parts, part))}


def _factor(ratio: float | None) -> str:
    return f"  a factor of {shown(ratio, 2 if ratio > 1.1 else 3)}" if ratio else ""


def _names(parts: Parts, chosen: np.ndarray) -> str:
    return ", ".join(map(parts.label, chosen)) if len(chosen) < 6 else f"{len(chosen):,} others"


def _at_most(share: float) -> str:
    return f"at most {percent(max(share, 0.001))}"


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
    notable = np.flatnonzero(links.confidence > LIKELY)
    for at in notable[:_SHOWN_LINKS]:
        a, b = map(parts.label, links.pairs[at])
        tested = ", not seen in a direct test" if links.tests[at] else ""
        tested = ", confirmed" if links.confirmed[at] else tested
        yield (
            f"{a} with {b}: {percent(links.strength[at])} of the variance, "
            f"confidence {links.confidence[at]:.2f}{tested}"
        )
