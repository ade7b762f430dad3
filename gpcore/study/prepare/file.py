"""A prepared data set: typed attributes, classes as numbers from 0, and each row's part."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

POOL, TEST, FRESH = range(3)  # POOL rows are split at random, unless there are TEST rows
_ATTRIBUTE = "x:"  # keeps a user's column names apart from ours


class Prepared(NamedTuple):
    """Of two classes, the positive one is 1. `summary` describes the data for reports."""

    X: pd.DataFrame
    y: np.ndarray
    part: np.ndarray
    train_share: float | None
    summary: dict[str, Any]
    groups: np.ndarray | None = None  # numbered; the rows of one are never split
    replications: np.ndarray | None = None  # the number of the only split that uses each row

    @property
    def n_classes(self) -> int:
        return len(self.summary["class_counts"])


def prepare(
    X: pd.DataFrame,
    labels: pd.Series,
    part: np.ndarray,
    train_share: float | None,
    positive: str | None,
    checksum: str,
    groups: np.ndarray | None = None,
) -> Prepared:
    """Number the classes in the order of their text, with `positive` last."""
    text = labels.astype(str)
    classes = sorted(text.unique(), key=lambda label: (label == positive, label))
    y = pd.Index(classes).get_indexer(text)
    counts = np.bincount(y[part != FRESH], minlength=len(classes)).tolist()
    summary = {
        "rows": sum(counts),
        "attributes": X.shape[1],
        "class_counts": dict(zip(classes, counts, strict=True)),
        "positive": classes[1] if len(classes) == 2 else None,
        "checksum": checksum,
    }
    return Prepared(X.reset_index(drop=True), y, part, train_share, summary, groups)


def write_prepared(data: Prepared, path: Path) -> None:
    frame = data.X.add_prefix(_ATTRIBUTE).assign(y=data.y, part=data.part)
    frame = frame if data.groups is None else frame.assign(group=data.groups)
    frame = frame if data.replications is None else frame.assign(replication=data.replications)
    table = pa.Table.from_pandas(frame, preserve_index=False)
    notes = {**table.schema.metadata, b"gpcore": json.dumps([data.train_share, data.summary])}
    table = table.replace_schema_metadata(notes)
    pq.write_table(table, path, compression="zstd", write_page_checksum=True)


def read_prepared(path: Path) -> Prepared:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        train_share, summary = json.loads(file.schema_arrow.metadata[b"gpcore"])
        frame = file.read(use_threads=False).to_pandas(use_threads=False)
    pa.default_memory_pool().release_unused()
    y, part = frame.pop("y").to_numpy(), frame.pop("part").to_numpy()
    groups, replications = (
        frame.pop(name).to_numpy() if name in frame else None for name in ("group", "replication")
    )
    X = frame.rename(columns=lambda name: name.removeprefix(_ATTRIBUTE))
    return Prepared(X, y, part, train_share, summary, groups, replications)


def read_summary(path: Path) -> dict[str, Any]:
    return json.loads(pq.read_schema(path).metadata[b"gpcore"])[1]
