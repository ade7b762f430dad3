import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gpcore.study.errors import StudyError
from gpcore.study.results.tables import SCHEMAS, read_table

VERSION_1 = Path(__file__).parent / "fixtures" / "version1"
DOCS = Path(__file__).parents[2] / "docs" / "results.md"


@pytest.mark.parametrize("name", ["runs", "fronts", "history", "tuning"])
def test_version_1_is_read_and_its_columns_are_still_written(name):
    path = VERSION_1 / f"{name}.parquet"
    assert len(read_table(path)) > 0
    assert set(read_table(path)) == set(SCHEMAS[name].names)
    assert set(pq.read_schema(path)) <= set(SCHEMAS[name])


def test_version_1_keeps_its_values():
    first = read_table(VERSION_1 / "runs.parquet").iloc[0]
    assert (first["variant"], first["n_train"], first["n_test"]) == ("vrm[sigma2=0.01]", 30, 31)
    assert first["test_error"] == first["test_errors"] / 31


@pytest.mark.parametrize(
    ("metadata", "message"), [({}, "no format version"), ({"gpcore_format": "3"}, "Upgrade gpcore")]
)
def test_a_foreign_or_newer_table_is_refused(tmp_path, metadata, message):
    pq.write_table(pa.table({"a": [1]}, metadata=metadata), tmp_path / "runs.parquet")
    with pytest.raises(StudyError, match=message):
        read_table(tmp_path / "runs.parquet")


def test_every_column_is_documented():
    documented = set(re.findall(r"`(\w+)`", DOCS.read_text(encoding="utf-8")))
    assert {name for schema in SCHEMAS.values() for name in schema.names} <= documented
