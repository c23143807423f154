"""The default optimiser."""

from eda.classic import EDA
from eda.presets.edna import edna_rtr
from eda.registry import register


@register("algorithm", "auto")
def auto() -> EDA:
    """The default: nothing to tune."""
    return edna_rtr(population=256)
