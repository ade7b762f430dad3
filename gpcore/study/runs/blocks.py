"""Finished runs on disk. A block is a parquet file with a row for each run of one job.

Its footer says which runs it holds and which code they ran, so planning reads nothing else.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gpcore.study.errors import reading
from gpcore.study.fingerprint import file_fingerprint
from gpcore.study.plan import Cell, Keeping
from gpcore.study.writing import writing

Run = tuple[str, Cell]  # the key of a series, and a cell of it
_MODEL_COLUMNS = "models", "encoding"  # most of a block's bytes, once it is unpacked


class RunBlock(NamedTuple):
    path: Path
    keys: list[str]  # of its series, each of which has a run for every cell
    cells: list[Cell]
    kept: str  # "predictions", "tuning", or the key of the metrics that it has in their place
    printer: str  # the release and revision that printed its formulas
    sources: Sequence[tuple[str, str | None]] = ()  # the user's files that ran, beyond its keys

    @property
    def edited(self) -> list[str]:
        """Those of its sources that have changed or gone."""
        return [
            name for name, was in self.sources if not was or file_fingerprint(Path(name)) != was
        ]

    def serves(self, keeping: Keeping) -> bool:
        if self.kept in ("predictions", "tuning"):
            return True
        return not keeping.predictions and (self.kept == keeping.key or not keeping.metrics)


def write_block(block: RunBlock, records: list[dict[str, Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = dict.fromkeys(name for record in records for name in record)
    columns = {name: [record.get(name) for record in records] for name in names}
    table = pa.table(columns, metadata={"gpcore": json.dumps(block[1:])})
    with writing(block.path) as path:
        pq.write_table(
            table,
            path,
            compression="zstd",
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        )


def read_block(path: Path, with_models: bool = True) -> Iterator[tuple[Run, dict[str, Any]]]:
    """Each run's record. The columns of its `predictions` are arrays."""
    import pyarrow.parquet as pq

    with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
        names = file.schema_arrow.names
        names = names if with_models else [name for name in names if name not in _MODEL_COLUMNS]
        table = file.read(names, use_threads=False)
    has_predictions = "predictions" in table.column_names
    rest = table.drop_columns("predictions") if has_predictions else table
    for position, record in enumerate(rest.to_pylist()):
        if has_predictions and (own := table["predictions"][position]).is_valid:
            arrays = {key: v.values.to_numpy() if v.is_valid else None for key, v in own.items()}
            record["predictions"] = arrays
        yield (record["series"], (record["split"], record["run"])), record


def find_runs(folder: Path, keeping: Keeping) -> dict[Run, RunBlock]:
    """The block that holds each finished run of a data set, whatever its method was called."""
    found: dict[Run, RunBlock] = {}
    for block in find_blocks(folder):
        if block.serves(keeping) and not block.edited:
            found = {(key, cell): block for key in block.keys for cell in block.cells} | found
    return found


def find_blocks(folder: Path) -> Iterator[RunBlock]:
    paths = sorted(folder.glob("*/*/[!.]*.parquet"))
    for path in filter(Path.exists, paths):  # a link into DVC's cache may lead nowhere
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            keys, cells, *rest = json.loads((pq.read_schema(path).metadata or {})[b"gpcore"])
        except (pa.ArrowInvalid, KeyError, OSError):
            print(f"{path} is damaged, and counts as absent.", file=sys.stderr)
        else:
            yield RunBlock(path, keys, [(split, run) for split, run in cells], *rest)
