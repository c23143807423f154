"""Two classification tables from the UCI repository. CREDITS.md says whose work they are."""

from __future__ import annotations

from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

from problems.checks import unknown

if TYPE_CHECKING:
    import pandas as pd


class _Source(NamedTuple):
    file: str
    separator: str
    features: str


TABLES = {
    "bc": _Source(
        "breast-cancer-wisconsin.data",
        ",",
        "clump_thickness size_uniformity shape_uniformity marginal_adhesion epithelial_size "
        "bare_nuclei bland_chromatin normal_nucleoli mitoses",
    ),
    "ecoli": _Source("ecoli.data", r"\s+", "mcg gvh lip chg aac alm1 alm2"),
}


def table(name: str) -> pd.DataFrame:
    """One of the two classification tables that come with the package.

    name: "bc" (breast cancer) or "ecoli".

    Returns a DataFrame of its complete rows: the features, then "class".

    >>> table("bc").shape, table("ecoli").shape
    ((683, 10), (336, 8))
    """
    import pandas as pd

    if name not in TABLES:
        raise unknown("table", name, TABLES)
    source = TABLES[name]
    names = ["id", *source.features.split(), "class"]
    with files(__name__).joinpath(source.file).open(encoding="ascii") as file:
        frame = pd.read_csv(file, sep=source.separator, names=names, na_values="?")
    frame = frame.drop(columns="id").dropna().reset_index(drop=True)
    if name == "bc":
        frame = frame.astype(int)
        frame["class"] = frame["class"].map({2: "benign", 4: "malignant"})
    return frame
