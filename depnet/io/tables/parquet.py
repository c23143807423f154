"""Parquet files, which bring their own names and types."""

from collections.abc import Collection, Iterator
from itertools import accumulate
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from depnet.io.files import damage_reported
from depnet.io.tables import limits
from depnet.io.tables.columns import MISSING, gap_words

_BATCH_ROWS, _SMALL_BATCH_ROWS = 65_536, 256


def read_parquet(path: Path, missing: Collection[str] | None, most_columns: int) -> pd.DataFrame:
    try:
        with damage_reported(), pq.ParquetFile(path) as file:
            limits.require_shape(file.metadata.num_rows, file.metadata.num_columns, most_columns)
            _require_fit(path, file)
            table = file.read(use_threads=False)
    except pa.ArrowInvalid as error:
        raise ValueError(f"it is not a Parquet file, or is damaged ({error}).") from None

    frame = table.to_pandas(integer_object_nulls=True, use_threads=False, split_blocks=True)
    frame = frame.reset_index(drop=not any(frame.index.names))
    numbers = pd.to_numeric(pd.Series(list(missing or MISSING)), errors="coerce").dropna().tolist()
    columns = [_unmarked(column, missing, numbers) for _, column in frame.items()]
    return pd.concat(columns, axis=1) if columns else frame


def _unmarked(
    column: pd.Series, missing: Collection[str] | None, numbers: list[float]
) -> pd.Series:
    """With a gap for each marker of a missing value. Integers with gaps stay integers."""
    if column.dtype == object and pd.api.types.infer_dtype(column) == "integer":
        column = pd.Series(pd.array(column.to_numpy()), name=column.name)
    texts = gap_words(
        map(str, column.dropna().unique()) if column.dtype.kind == "O" else (), missing
    )
    is_marked = column.isin(numbers if column.dtype.kind in "iuf" else [*texts, *numbers])
    if column.dtype.kind in "bmM" or not is_marked.any():
        return column
    column = (column.convert_dtypes() if column.dtype.kind in "iu" else column).mask(is_marked)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_categories(column.cat.categories.intersection([*texts, *numbers]))
    return column


def _require_fit(path: Path, file: pq.ParquetFile) -> None:
    """Refuse what would be too large once it is expanded, without expanding it."""
    about, size = file.metadata, 0
    groups = map(about.row_group, range(about.num_row_groups))
    limits.require_bytes(sum(group.total_byte_size for group in groups), limits.MAX_PARQUET_BYTES)
    texts = []
    for at, field in enumerate(file.schema_arrow):
        if pa.types.is_nested(field.type):
            raise ValueError(f"column {field.name!r} holds {field.type}, not single values.")
        try:
            size += about.num_rows * max(field.type.bit_width // 8, 1)
        except ValueError:  # it has no fixed width
            size += about.num_rows * 8
            texts += [] if pa.types.is_null(field.type) else [at]
    for total in accumulate(_text_lengths(path, about, texts), initial=size):
        limits.require_bytes(total, limits.MAX_PARQUET_BYTES)


def _text_lengths(path: Path, about: pq.FileMetaData, columns: list[int]) -> Iterator[int]:
    """A text that is stored once may stand in every row, or be the start of the next one."""
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    chained = {
        at
        for at in columns
        if any("DELTA" in name for group in groups for name in group.column(at).encodings)
    }
    for own, rows in (set(columns) - chained, _BATCH_ROWS), (chained, _SMALL_BATCH_ROWS):
        names = [about.schema.column(at).path for at in own]
        if not names:
            continue
        with pq.ParquetFile(path, read_dictionary=None if own is chained else names) as file:
            for batch in file.iter_batches(rows, columns=names, use_threads=False):
                yield sum(map(_expanded_length, batch.columns))


def _expanded_length(texts: pa.Array) -> int:
    if not isinstance(texts, pa.DictionaryArray):
        return texts.nbytes
    return pc.sum(pc.binary_length(texts.dictionary).take(texts.indices)).as_py() or 0
