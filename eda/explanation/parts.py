"""The things that an explanation speaks of: variables, or the items of subsets and orderings."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from problems.spaces.base import SearchSpace
from problems.spaces.types import Row, Value


class Parts:
    """`names` of the parts, and `of_column`: for each column of a row, its part."""

    def __init__(self, space: SearchSpace, *, items: bool) -> None:
        self.space = space
        self.by_column = items or len(space) in (1, space.n)
        self.names: Sequence[Hashable] = space.column_names if self.by_column else space.names
        self.of_column = np.arange(space.n) if self.by_column else space.owner

    def __len__(self) -> int:
        return len(self.names)

    def label(self, part: int) -> str:
        return str(self.names[part])

    def columns(self, part: int) -> slice:
        return slice(part, part + 1) if self.by_column else self.space.spans[part]

    @cached_property
    def conditions(self) -> list[tuple[int, int]]:
        """Pairs of parts, the second of which is only there for some values of the first."""
        space, found = self.space, []
        if space.is_plain or not hasattr(space, "variables"):
            return []
        reads = {
            name: _names_in(v.when) for name, v in zip(space.names, space.variables, strict=True)
        }
        places = dict(zip(space.names, space.spans, strict=True))
        for name, direct in reads.items():
            above = list(direct)
            for parent in above:
                above += [other for other in reads[parent] if other not in above]
            children = np.unique(self.of_column[places[name]]).tolist()
            found += [(int(self.of_column[places[p].start]), c) for p in above for c in children]
        return found

    def kind(self, part: int) -> str:
        """ "subset" or "permutation" for an item of one, "group" for a whole one, or "value"."""
        span = self.columns(part)
        if span.stop - span.start > 1:
            return "group"
        variables = getattr(self.space, "variables", None)
        holder = variables[self.space.owner[span.start]] if variables else self.space
        return (
            kind if (kind := getattr(holder, "kind", "")) in ("subset", "permutation") else "value"
        )

    def is_log(self, part: int) -> bool:
        variables, owner = getattr(self.space, "variables", None), self.space.owner
        return bool(variables and getattr(variables[owner[self.columns(part).start]], "log", False))

    def values(self, row: Row, parts: Iterable[int]) -> list[Value]:
        """The value of each of these `parts` at a point; None if it is inactive.

        An item of a subset is True or False, and one of an ordering has its place, from 0.
        """
        space = self.space
        point, active = space.decode(row[None])[0], space.active(row[None])[0]
        named = isinstance(point, Mapping)
        whole = point if named else np.asarray(point, dtype=object).tolist()
        places = np.zeros(0) if space.is_plain else space.to_unit(row[None])[0]
        found: list[Value] = []
        for part in parts:
            column = self.columns(part).start
            kind, owner = "value" if space.is_plain else self.kind(part), space.owner[column]
            if not active[column]:
                found.append(None)
            elif kind == "subset":
                found.append(bool(row[column]))
            elif kind == "permutation":
                found.append(int(places[column] * space.sizes[column]))
            else:
                found.append(whole[space.names[owner] if named else column])
        return found


def shown(value: Value, digits: int = 4) -> str:
    if isinstance(value, list):
        return ", ".join(shown(item, digits) for item in value) or "none"
    return f"{float(f'{value:.{digits}g}'):.12g}" if isinstance(value, float) else str(value)


def _names_in(when: Mapping[str, object] | Sequence[Mapping[str, object]] | None) -> list[str]:
    options = [when] if isinstance(when, Mapping) else when or []
    return list(dict.fromkeys(name for option in options for name in option))
