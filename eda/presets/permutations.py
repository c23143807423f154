"""The EDAs for permutations."""

from eda.core.registry import register
from eda.methods.histograms import EdgeHistogram, NodeHistogram


@register("algorithm", "ehbsa")
def ehbsa(
    *, population: int | None = None, cuts: int = 3, bias: float = 0.005, directed: bool = False
) -> EdgeHistogram:
    """Permutations by an edge histogram: which items are adjacent (Tsutsui 2002)."""
    return EdgeHistogram(population=population, cuts=cuts, bias=bias, directed=directed)


@register("algorithm", "nhbsa")
def nhbsa(*, population: int | None = None, cuts: int = 4, bias: float = 0.005) -> NodeHistogram:
    """Permutations by a node histogram: which item stands where (Tsutsui and others 2006)."""
    return NodeHistogram(population=population, cuts=cuts, bias=bias)
