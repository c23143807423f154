"""Parquet files, which bring their own names and types."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from depnet.io.files import damage_reported
from depnet.io.tables import limits


def read_parquet(path: Path, missing: Collection[str]) -> pd.DataFrame:
    try:
        with damage_reported(), pq.ParquetFile(path) as file:
            about = file.metadata
            limits.require_shape(about.num_rows, about.num_columns)
            groups = map(about.row_group, range(about.num_row_groups))
            limits.require_bytes(sum(group.total_byte_size for group in groups))
            for field in file.schema_arrow:
                if pa.types.is_nested(field.type):
                    raise ValueError(
                        f"column {field.name!r} holds {field.type}, not single values."
                    )
            table = file.read()
    except pa.ArrowException as error:
        raise ValueError(f"it is not a Parquet file, or is damaged ({error}).") from None

    frame = table.to_pandas(integer_object_nulls=True)
    frame = frame.reset_index(drop=not any(frame.index.names))
    markers = [*missing, *pd.to_numeric(pd.Series(list(missing)), errors="coerce").dropna()]
    for name, column in frame.items():
        if column.dtype == object and pd.api.types.infer_dtype(column) == "integer":
            frame[name] = column = column.astype("Int64")
        is_marked = column.isin(markers)
        if is_marked.any():
            frame[name] = (column.astype("Int64") if column.dtype.kind in "iu" else column).mask(
                is_marked
            )
    return frame
