"""The recipe to settle for if the campaign ended now, and what going on may gain."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial
from math import nan
from typing import NamedTuple

import numpy as np

from depnet.gaussian import one_blas_thread
from eda.campaigns.campaign import Campaign
from eda.campaigns.leaders import records
from eda.campaigns.rounding import as_written
from eda.surrogate import DESIGN_POINTS, MOST_PENDING
from eda.surrogate.prospects import Prospects
from eda.surrogate.recommending import Choice, recommend
from problems.spaces import moves
from problems.spaces.types import Rows

#: The points that stand for the whole space: the recommendation's rivals, then so many drawn
#: anywhere, and so many around the rivals.
_RIVALS, _ANYWHERE, _AROUND = 20, 200, 100
#: So many of the best settings are considered for a replicate, which must teach this much more
#: than the new point that it replaces. At most this share of a round is replaced.
_REPEATABLE, _EDGE, _MOST_REPEATED = 4, 1.05, 0.25


class Recommendation(NamedTuple):
    """A complete recipe that the space allows, and what the model expects of it.

    values, intervals: for each outcome, its mean over many runs, and a 90% interval for that mean.
    chance: that those means meet all the limits; 1 if there are none.
    rows:   those of the table that ran it; none if it is new.
    """

    settings: dict[str, object]
    values: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    chance: float
    rows: list[Hashable]


class Gain(NamedTuple):
    """How much better than the recommendation the objective may get, in its own unit.

    next_round: what the suggested runs are likely to add (the median); NaN if there are none, or
                while the model predicts no better than luck.
    at_most:    9 times in 10, no recipe within the limits is better by more than this.
    """

    next_round: float
    at_most: float


def finalists(campaign: Campaign) -> Choice | None:
    """None while an outcome has too few results, or if the objectives have never varied."""
    model, given = campaign.model, campaign.conditions.slice
    if not model or campaign.counts.min() < max(min(DESIGN_POINTS, campaign.space.count), 2):
        return None
    if not any(outcome.warp.targets.any() for outcome in model.objectives):
        return None
    with one_blas_thread():
        written = partial(as_written, campaign.space, kept=given.columns)
        return recommend(model, [*campaign.beliefs.values()], given, written, campaign.stream(1))


def recommendation(campaign: Campaign, choice: Choice) -> Recommendation:
    runs, aims, row = campaign.runs, campaign.aims, choice.rows[:1]
    values, intervals = {}, {}
    for j, name in enumerate(aims.names):
        mean, low, high = campaign.expected(j, row)[0].tolist()
        values[name], intervals[name] = mean, (low, high)
    is_own = runs.exact & ~runs.pending & (runs.rows == row).all(axis=1)
    labels = runs.table.index[runs.places[is_own]].tolist()
    chance = choice.chance if aims.limits else 1.0
    settings = records(campaign.space, row)[0]
    return Recommendation(settings, values, intervals, chance, labels)


def gain(campaign: Campaign, choice: Choice, round_: Rows) -> Gain:
    space, given, rng = campaign.space.coded, campaign.conditions.slice, campaign.stream(2)
    rivals, round_ = choice.rows[:_RIVALS], round_[:MOST_PENDING]
    near = np.vstack([choice.rows[:1], round_, rivals])
    others = given.every_row(_ANYWHERE + _AROUND)
    if others is None:
        around = given.near(space.mutate(rng.choice(near, _AROUND), rng), rng)
        others = np.vstack([given.sample(_ANYWHERE, rng), around])
    with one_blas_thread():
        prospects = _prospects(campaign, np.vstack([near, others]))
        places = list(range(1, 1 + len(round_)))
        # The mean would be twice what rounds really gain, for a few draws that are far out.
        is_known = places and campaign.beliefs[0].outcome.doubt < 1
        likely = float(np.median(prospects.of_round(places, len(near)))) if is_known else nan
        return Gain(likely, prospects.at_most())


def with_check_of_noise(campaign: Campaign, round_: Rows) -> Rows:
    """The round, ending with a first replicate if limits may be held against mere noise.

    Until there is one, a run that met its limits narrowly cannot be told from a lucky one.
    """
    runs, conditions = campaign.runs, campaign.conditions
    if (
        len(round_) < 1 / _MOST_REPEATED
        or len(set(campaign.settings[runs.exact])) < runs.exact.sum()
    ):
        return round_
    shared = conditions.slice.through(round_[0], conditions.shared)
    places = np.flatnonzero(campaign.is_eligible & shared.holds(runs.rows))
    gains = campaign.aims.gains(runs.values[places])[:, 0]
    if np.isnan(gains).all():
        return round_
    return np.vstack([round_[:-1], runs.rows[places[np.nanargmax(gains)]]])


def with_replicates(campaign: Campaign, choice: Choice, round_: Rows, count: int) -> Rows:
    """The round, filled up with repeats of good settings, and with more in place of its last runs
    where they would teach more about which setting is best."""
    runs, conditions = campaign.runs, campaign.conditions
    done = np.setdiff1d(moves.keys(runs.rows[runs.exact]), moves.keys(runs.rows[runs.pending]))
    rivals = choice.rows
    best = rivals[np.isin(moves.keys(rivals), done)]
    if len(first := np.vstack([round_, best])):
        best = best[conditions.slice.through(first[0], conditions.shared).holds(best)]
    if not len(best := best[:_REPEATABLE]) or count > MOST_PENDING:
        return round_
    rows = np.vstack([rivals[:1], round_, best, rivals[1:_RIVALS]])
    places = list(range(1, 1 + len(round_)))
    repeats = range(len(places) + 1, len(places) + 1 + len(best))
    with one_blas_thread():
        prospects = _prospects(campaign, rows)

        def worth(run: list[int]) -> float:
            return float(prospects.of_round(run, len(rows)).mean())

        for i in range(count - 1, -1, -1)[: int(np.clip(_MOST_REPEATED * count, 1, len(best)))]:
            if len(round_) == count:
                others = places[:i] + places[i + 1 :]
                without = worth(others) if others else 0.0
                repeated, repeat = max((worth([*others, j]), j) for j in repeats if j not in places)
                if repeated - without > _EDGE * max(worth(places) - without, 0.01 * without):
                    places[i] = repeat
        while len(places) < count:
            places.append(max((worth([*places, j]), j) for j in repeats)[1])
    return rows[places]


def _prospects(campaign: Campaign, rows: Rows) -> Prospects:
    assert campaign.model
    match = next(iter(campaign.aims.matches.values()), None)
    return Prospects(campaign.model, campaign.beliefs, rows, match, campaign.stream(3))
