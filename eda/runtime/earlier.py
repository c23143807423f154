"""Read what is given as `earlier`: tables, results, journals, networks and graphs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from reprlib import repr as short_repr
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from eda.core.aims import Aims, signs_of
from eda.core.earlier import Source
from eda.core.links import Groups, distinct_links, no_links, read_links
from eda.core.population import Population
from eda.core.task import DISCRETE
from eda.runtime.result import Result
from eda.runtime.reviewing import read_result
from problems.checks import whole_number
from problems.spaces.base import SearchSpace
from problems.spaces.layout import explained
from problems.spaces.types import Rows, is_frame

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

_One: TypeAlias = "pd.DataFrame | Result | nx.Graph | Groups | str | PathLike[str]"
#: One, a list of them, or a dict of them by name.
EarlierLike: TypeAlias = "_One | Sequence[_One] | Mapping[str, _One]"

MAX_CAMPAIGNS = 100
#: Of a longer campaign, the best rows and a spread of the others are used.
MOST_ROWS, _MOST_CELLS = 500, 200_000
#: Past this many columns, a few hundred rows say nothing, and only links are used.
_MOST_COLUMNS = 2_000
#: A shorter run is not explained for the sake of its links: its rows say as much.
_WORTH_EXPLAINING = MOST_ROWS
#: Probing starts after the surrogate, and needs every single change.
_FEWEST_PROBED = 50


def read_earlier(
    given: EarlierLike | None,
    space: SearchSpace,
    senses: Mapping[str, str],
    aims: Aims | None = None,
) -> tuple[list[Source], list[str]]:
    """The sources, and notes on what was taken to mean what. `senses` are those of any `aims`."""
    sources, notes = [], list[str]()
    for name, each in named(given).items():
        reader = _Reader(name, space, aims or Aims(dict(senses)))
        with explained(f"earlier campaign {name}"):
            sources.append(reader.read(each))
        notes += [f"Earlier campaign {name}: {note}" for note in reader.notes]
    return sources, notes


def named(given: EarlierLike | None) -> dict[str, object]:
    """A file is known by its name, and anything else by its place from 1."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        found = {str(name): each for name, each in given.items()}
    else:
        is_list = isinstance(given, list | tuple)
        listed: Any = (
            given if is_list and not (_is_groups(given) or _is_records(given)) else [given]
        )
        names = [Path(x).name if isinstance(x, str | PathLike) else "" for x in listed]
        found = {
            name if name and names.count(name) == 1 else f"{i} ({name})" if name else str(i): each
            for i, (name, each) in enumerate(zip(names, listed, strict=True), 1)
        }
    whole_number("the number of earlier campaigns", len(found), least=0, most=MAX_CAMPAIGNS)
    return found


def _is_records(given: object) -> bool:
    is_list = isinstance(given, list | tuple) and len(given) > 0
    return is_list and all(isinstance(row, Mapping) for row in given)  # type: ignore[attr-defined]


def _is_groups(given: object) -> bool:
    kinds = list, tuple, set, frozenset, range, np.ndarray
    if not isinstance(given, kinds) or not len(given):
        return False
    return all(
        isinstance(group, kinds) and all(isinstance(v, str | Integral) for v in group)
        for group in given
    )


class _Reader:
    def __init__(self, name: str, space: SearchSpace, aims: Aims) -> None:
        senses = aims.objectives
        self._space, self._senses, self._aims = space, senses, aims
        self._most = min(MOST_ROWS, _MOST_CELLS // space.n) * (space.n <= _MOST_COLUMNS)
        rows = np.zeros((0, space.n), space.dtype)
        self._empty = Source(
            name, rows, rows > 0, np.zeros(0, bool), np.zeros((0, len(senses))), no_links()
        )
        self.notes: list[str] = []

    def read(self, given: Any) -> Source:
        if isinstance(given, Source):
            return given
        if isinstance(given, str | PathLike):
            given = _opened(Path(given).expanduser())
        if isinstance(given, Result):
            source = replace(self._of_result(given), links=self._links_of_run(given))
        elif isinstance(given, Path) or is_frame(given) or _is_records(given):
            source = self._of_table(given)
        elif hasattr(given, "edges"):
            return replace(self._empty, links=self._links_of_graph(given, is_strict=True))
        elif _is_groups(given):
            return replace(self._empty, links=read_links(given, self._space))
        else:
            raise TypeError(
                "expected a DataFrame, a Result, a graph, lists of variables that interact, or "
                f"the path of a table, journal or network; not {short_repr(given)}."
            )
        if not source.informs.any() and not len(source.links):
            why = "has no two different results" if self._most else "has too many variables"
            self.notes.append(f"It {why}, and no links, so it is not used.")
        return source

    def _of_table(self, table: Any, senses: Mapping[str, str] | None = None) -> Source:
        """Without `senses` it has this run's outcomes, those to match as they were measured."""
        from eda.sheets.earlier import read_campaign

        aims = self._aims if senses is None else Aims(dict(senses))
        whole = read_campaign(self._empty.name, table, self._space, aims, self.notes)
        links = (
            _probed(self._space, whole.rows, whole.gains) if whole.is_known.all() else no_links()
        )
        return self._tidied(replace(whole, links=links))

    def _of_result(self, result: Result) -> Source:
        """An objective with no name keeps its own direction: a loss may stand for an accuracy."""
        theirs, ours = list(result.objectives), list(self._senses)
        if len(theirs) == len(ours) == 1 and (theirs != ours or ours == ["value"]):
            senses = {theirs[0]: result.sense}
        elif set(theirs) & set(ours):
            senses = dict(self._senses)
        else:
            raise ValueError(
                f"none of its objectives ({', '.join(theirs)}) is this run's ({', '.join(ours)}); "
                "give its `evaluated` table, with the columns renamed."
            )
        tried = result._evaluations()
        tried = tried[_shortlist(tried, self._most)]
        if not len(tried):
            return self._empty
        values = np.where(tried.failed[:, None], np.inf, result._in_own_senses(tried))
        if result._space == self._space and theirs == list(senses):
            gains = np.where(np.isinf(values), -np.inf, values * signs_of(senses))
            is_known = np.ones(tried.rows.shape, bool)
            own = Source(self._empty.name, tried.rows, is_known, is_known[:, 0], gains, no_links())
            return self._tidied(replace(own, infeasible=np.flatnonzero(tried.violations)))
        table = result._space.frame(tried.rows).assign(**dict(zip(theirs, values.T, strict=True)))
        return self._of_table(table.assign(constraint_violation=tried.violations), senses)

    def _tidied(self, source: Source) -> Source:
        """Not too long, with a failure as the worst result, and any code for an unknown setting."""
        gains, has_failed = source.gains, np.isinf(source.gains)
        worst = np.fmin.reduce(np.where(has_failed, np.nan, gains), axis=0, initial=np.nan)
        gains = np.where(has_failed, worst, gains)
        violations = np.bincount(source.infeasible, minlength=len(gains)).astype(float)
        points = Population(source.rows, gains[:, 0], violations, gains)
        kept = _shortlist(points, self._most)
        rows, is_known = source.rows[kept], source.is_known[kept]
        if not is_known.all():
            drawn = self._space.sample(len(rows), np.random.default_rng(0))
            rows = self._space.canonical(np.where(is_known, rows, drawn))
        is_exact, infeasible = source.is_exact[kept], np.flatnonzero(violations[kept])
        return Source(source.name, rows, is_known, is_exact, gains[kept], source.links, infeasible)

    def _links_of_run(self, result: Result) -> np.ndarray:
        """The search's own. A journal has none, but its points may show them."""
        import networkx as nx

        if (network := result._search_network) is None:
            tried, names = result._evaluations(), result._space.names
            probed = _probed(result._space, tried.rows, tried.table).tolist()
            network = nx.Graph()
            for place, (a, b) in enumerate(probed):
                network.add_edge(names[a], names[b], strength=-place)
            if not probed and result.evaluations > _WORTH_EXPLAINING:
                network = result.network or network
        return self._links_of_graph(network, is_strict=False)

    def _links_of_graph(self, graph: nx.Graph, *, is_strict: bool) -> np.ndarray:
        """Nodes go by name, as text, and else by position. Links to others are left out."""
        names = self._space.names
        prefixes = [""] if isinstance(names[0], str) else ["", "x"]  # as in a table of its points
        places = {f"{prefix}{i}": i for prefix in prefixes for i in range(len(names))}
        places |= {str(name): i for i, name in enumerate(names)}
        strangers = [node for node in graph if str(node) not in places]
        if is_strict and strangers:
            if len(strangers) == len(graph):
                raise ValueError(f"none of its nodes, {short_repr(strangers)}, is a variable.")
            self.notes.append(f"The space lacks {short_repr(strangers)}, whose links are left out.")
        return read_links(list(_strongest_first(graph, places)), self._space)


def _strongest_first(graph: nx.Graph, places: Mapping[str, int]) -> Iterator[Collection[int]]:
    for a, b, _ in sorted(graph.edges(data="strength", default=0), key=lambda edge: -edge[2]):
        if str(a) in places and str(b) in places:
            yield places[str(a)], places[str(b)]


def _probed(space: SearchSpace, rows: Rows, gains: np.ndarray) -> np.ndarray:
    """The links that these evaluations measured, if they were probing's."""
    if space.coded.kind not in DISCRETE or len(rows) <= _FEWEST_PROBED + space.n:
        return no_links()
    from eda.auto.strategies.probing.recovering import measured_links

    return distinct_links((a, b) for own in gains.T for a, b in measured_links(rows, own).tolist())


def _shortlist(points: Population, most: int) -> np.ndarray:
    if not most or len(points) <= most:
        return np.arange(min(len(points), most))
    from eda.surrogate.model import best_and_spread

    return best_and_spread(points, most)


def _opened(path: Path) -> Result | nx.Graph | Path:
    """A journal's result, a network, or else the path, which is then a table's."""
    from depnet.io.files import head_of, uncompressed_suffix
    from depnet.io.network_json import BAYESIAN_SUFFIXES

    if not path.is_file():
        raise FileNotFoundError(f"there is no file {path}, which is given as an earlier campaign.")
    if head_of(path).startswith(b"SQLite format 3"):
        return read_result(path)
    if uncompressed_suffix(path) in (".json", *BAYESIAN_SUFFIXES):
        from depnet.network.loading import load

        return load(path)
    if path.suffix.lower() == ".graphml":
        from xml.etree.ElementTree import ParseError

        import networkx as nx

        try:
            return nx.read_graphml(path)
        except (ParseError, nx.NetworkXError) as error:
            raise ValueError(f"this is not GraphML: {error}.") from None
    return path
