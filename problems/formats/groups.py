"""A problem's factors, kept as two arrays: a large instance has millions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Groups(Sequence[list[int]]):
    """Group g is the list `variables[starts[g]:starts[g + 1]]`."""

    starts: np.ndarray
    variables: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[g] for g in chosen]
        return self.variables[self.starts[chosen] : self.starts[chosen + 1]].tolist()

    def __iter__(self) -> Iterator[list[int]]:
        variables = self.variables.tolist()
        return (variables[start:end] for start, end in pairwise(self.starts.tolist()))
