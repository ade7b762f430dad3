"""Files whose columns have types: Parquet and Stata."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gpcore.tables.cells import Block, Note, TableError, block_cells
from gpcore.tables.layout import TableLayout
from gpcore.tables.source import Source, damage_reported


def open_parquet(path: Path) -> Source:
    with damage_reported("a Parquet file"):
        stored = pq.read_schema(path).names
    names = [name for name in stored if not name.startswith("__index_level_")]
    if not names:
        raise TableError("there is no table in it: it has no columns.")

    def blocks(positions: Sequence[int], note: Note) -> Iterator[Block]:
        start, wanted = 1, list(dict.fromkeys(names[i] for i in positions or [0]))
        copies = {i: names[:i].count(names[i]) for i in positions}  # a name may be repeated
        with (
            damage_reported("a Parquet file"),
            # In nanoseconds, Spark's and Hive's timestamps would wrap round after the year 2262.
            pq.ParquetFile(path, pre_buffer=False, coerce_int96_timestamp_unit="us") as file,
        ):
            rows = max(1, block_cells(len(wanted)) // len(wanted))
            for batch in file.iter_batches(rows, columns=wanted):
                found = batch.schema.get_all_field_indices
                columns = {i: _plain(batch.column(found(names[i])[copies[i]])) for i in positions}
                yield Block(np.arange(start, start + len(batch)), columns)
                start += len(batch)

    return Source(TableLayout(0, names, doubtful=False), blocks, typed=True)


def open_stata(path: Path) -> Source:
    """A value that has a label is read as the label's text, and the others as numbers."""
    with damage_reported("a Stata file"):
        frame = pd.read_stata(path)
        labelled = dict.fromkeys(frame.select_dtypes("category"), "string")
        table = pa.Table.from_pandas(frame.astype(labelled), preserve_index=False)

    def blocks(positions: Sequence[int], note: Note) -> Iterator[Block]:
        columns = {i: _plain(table.column(i).combine_chunks()) for i in positions}
        yield Block(np.arange(1, len(table) + 1), columns)

    return Source(TableLayout(0, table.column_names, doubtful=False), blocks, typed=True)


def _plain(values: pa.Array) -> pa.Array:
    """Every type of string as one type, and decimals as numbers."""
    if values.type in (pa.string(), pa.string_view()):
        return values.cast(pa.large_string())
    if pa.types.is_decimal(values.type):
        return values.cast(pa.string()).cast(pa.float64())
    return values
