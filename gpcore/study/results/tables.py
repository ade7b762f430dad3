"""The result tables: their columns, their format version, and how to read and write them.

docs/results.md explains the columns. A released column keeps its name and its meaning. The
readers here bring the files of earlier versions up to date, so no other code knows of them.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gpcore.study.errors import StudyError, reading
from gpcore.study.writing import writing

FORMAT_VERSION = 2
_VERSION_KEY = b"gpcore_format"

_TEXT, _COUNT, _NUMBER, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()


def _schema(*groups: tuple[str, Any]) -> pa.Schema:
    fields = [(name, kind) for names, kind in groups for name in names.split()]
    return pa.schema(fields, metadata={_VERSION_KEY: str(FORMAT_VERSION)})


SCHEMAS = {
    "runs": _schema(
        ("run_id dataset method variant estimator params", _TEXT),
        ("split run seed", _COUNT),
        ("chosen", _FLAG),
        ("n_train n_test", _COUNT),
        ("train_error", _NUMBER),
        ("test_errors", _COUNT),
        ("test_error balanced_accuracy detection_rate false_positive_rate", _NUMBER),
        ("auc log_loss fresh_error", _NUMBER),
        ("degenerate", _FLAG),
        ("n_nodes", _COUNT),
        ("formula", _TEXT),
        ("fit_seconds", _NUMBER),
        ("evaluations rows_evaluated", _COUNT),
        ("failure", _TEXT),
    ),
    "fronts": _schema(
        ("run_id", _TEXT),
        ("member size", _COUNT),
        ("risk", _NUMBER),
        ("formula", _TEXT),
        ("train_error", _NUMBER),
        ("test_errors", _COUNT),
        ("test_error balanced_accuracy fresh_error complexity", _NUMBER),
    ),
    "history": _schema(
        ("run_id class", _TEXT),
        ("step", _COUNT),
        ("best_risk mean_nodes learners points probe_score forgetting", _NUMBER),
        ("evaluations", _COUNT),
        ("seconds n_nodes train_error test_error", _NUMBER),
    ),
    "tuning": _schema(
        ("dataset method", _TEXT),
        ("split", _COUNT),
        ("parameter value", _TEXT),
        ("cv_error", _NUMBER),
        ("chosen", _FLAG),
    ),
    "predictions": _schema(
        ("run_id", _TEXT),
        ("row actual predicted", pa.int32()),
        ("probabilities decisions", pa.list_(pa.float32())),
    ),
}


def make_table(name: str, rows: list[dict[str, Any]], further: Sequence[str] = ()) -> pa.Table:
    """With `further` columns of numbers. Other keys are left out, and absent ones become null."""
    schema = SCHEMAS[name]
    for column in further:
        schema = schema.append(pa.field(column, _NUMBER))
    return pa.Table.from_pylist(rows, schema)


@contextmanager
def table_writer(name: str, folder: Path) -> Iterator[Callable[[pa.Table], None]]:
    """Yield a function that adds rows to a table which may be too large to hold."""
    with (
        writing(folder / f"{name}.parquet") as path,
        pq.ParquetWriter(
            path, SCHEMAS[name], compression="zstd", use_dictionary=["run_id", "row"]
        ) as writer,
    ):
        yield lambda part: writer.write_table(part) if len(part) else None


def write_table(name: str, parts: list[pa.Table], folder: Path) -> None:
    table = pa.concat_tables([make_table(name, []), *parts], promote_options="default")
    with writing(folder / f"{name}.parquet") as path:
        # runs.parquet is small enough to be worth squeezing, and is the one that goes into git.
        level = 15 if name == "runs" else 3
        pq.write_table(
            table, path, compression="zstd", compression_level=level, use_dictionary=name != "runs"
        )


def read_table(path: str | Path) -> pd.DataFrame:
    """One of a study's parquet files, of this format version or an earlier one."""
    with reading(Path(path)) as file, pq.ParquetFile(file) as parquet:
        table = parquet.read()
    version = (table.schema.metadata or {}).get(_VERSION_KEY)
    if version is None:
        raise StudyError(f"{path} is not a result table of gpcore: it has no format version.")
    _check_version(path, int(version))
    for field in SCHEMAS.get(Path(path).stem, ()):
        if field.name not in table.column_names:  # added since the table was written
            table = table.append_column(field, pa.nulls(len(table), field.type))
    return table.to_pandas()


def read_study(folder: Path) -> dict[str, Any]:
    """The study.json beside the tables, with every key of this format version."""
    with reading(folder / "study.json") as path:
        study = json.loads(path.read_text(encoding="utf-8"))
    _check_version(path, study["format"])
    study = _from_version_1(study) if study["format"] == 1 else study
    # Keys that version 2 gained later.
    paths = {name: own["estimator"] for name, own in study["config"]["methods"].items()}
    ours = {
        name: path.rpartition(".")[2] for name, path in paths.items() if path.startswith("gpcore.")
    }
    study["provenance"].setdefault("environments", {})
    return {"bases": ours} | study


def _check_version(path: str | Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise StudyError(
            f"{path} has format version {version}, and this gpcore reads up to "
            f"{FORMAT_VERSION}. Upgrade gpcore."
        )


def _from_version_1(study: dict[str, Any]) -> dict[str, Any]:
    """It had no splitters, predictions, recorded failures or further metrics."""
    config = study["config"]
    config |= {"splitter": None, "failures": "stop", "predictions": None}
    for method in config["methods"].values():
        method.setdefault("row_order", config["row_order"])
    for facts in study["datasets"].values():
        # Several splits were random draws, but a single one may have been given.
        facts["splitter"] = {"kind": "resampled", "name": "not recorded", "grouped": False}
    study["provenance"]["gpcore_commit"] = None
    inputs = {name: method["input"] for name, method in config["methods"].items()}
    return study | {"format": 2, "inputs": inputs, "metrics": {}}
