import json
import re
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from gpcore.report import write_report
from gpcore.study.errors import StudyError
from gpcore.study.plan import Plan
from gpcore.study.results import rows
from gpcore.study.results.tables import SCHEMAS, read_study, read_table
from tests.study.folders import TREE, VRM, plan_of

FIXTURES = Path(__file__).parent / "fixtures"
DOCS = Path(__file__).parents[2] / "docs" / "results.md"


@pytest.mark.parametrize("version", ["version1", "version2"])
def test_the_results_of_each_release_open_whole(folder, version):
    """Each was written by its release, for the study of `today`."""
    today = plan_of(methods={"vrm": VRM, "tree": TREE})
    published = shutil.copytree(FIXTURES / version, folder / "reports" / "mini")
    for path in published.glob("*.parquet"):
        stored, table, schema = pq.read_table(path), read_table(path), SCHEMAS[path.stem]
        assert len(stored) > 0
        assert_frame_equal(table[stored.column_names], stored.to_pandas())
        assert set(table) - {"f1"} == set(schema.names)
        assert all(field in list(schema) for field in stored.schema if field.name != "f1")
    study = read_study(published)
    assert study.keys() == read_study(FIXTURES / "version2").keys()
    plan = Plan(study["name"], study["config"])
    assert [own.series for own in plan.variants] == [own.series for own in today.variants]
    write_report(published, folder / "out", recall=None)
    scores = json.loads((folder / "out" / "metrics.json").read_text())["test_error"]["own"]
    assert scores["tree"] == pytest.approx({"version1": 5 / 31, "version2": 7 / 31}[version], 1e-5)


def test_version_1_keeps_its_values():
    first = read_table(FIXTURES / "version1" / "runs.parquet").iloc[0]
    assert (first["variant"], first["n_train"], first["n_test"]) == ("vrm[sigma2=0.01]", 30, 31)
    assert first["test_error"] == first["test_errors"] / 31


@pytest.mark.parametrize(
    ("metadata", "message"), [({}, "no format version"), ({"gpcore_format": "3"}, "Upgrade gpcore")]
)
def test_a_foreign_or_newer_table_is_refused(tmp_path, metadata, message):
    pq.write_table(pa.table({"a": [1]}, metadata=metadata), tmp_path / "runs.parquet")
    with pytest.raises(StudyError, match=message):
        read_table(tmp_path / "runs.parquet")


def test_a_newer_study_file_is_refused(tmp_path):
    (tmp_path / "study.json").write_text('{"format": 3}')
    with pytest.raises(StudyError, match="Upgrade gpcore"):
        read_study(tmp_path)


def test_every_column_is_documented():
    documented = set(re.findall(r"`(\w+)`", DOCS.read_text(encoding="utf-8")))
    assert {name for schema in SCHEMAS.values() for name in schema.names} <= documented


def test_many_predictions_come_in_chunks_that_no_offset_overflows(monkeypatch):
    def run(count):
        numbers = dict.fromkeys(("row", "actual", "predicted"), np.arange(count, dtype=np.int32))
        chances = np.arange(2 * count, dtype=np.float32) if count % 2 else None
        own = numbers | {"probabilities": chances, "decisions": None}
        return {"run_id": f"r{count}", "predictions": own}

    runs = [run(count) for count in (1, 2, 3, 9)]
    whole = rows.prediction_table(runs)
    monkeypatch.setattr(rows, "CHUNK_ROWS", 4)
    table = rows.prediction_table(runs)
    assert table.equals(whole)
    assert [len(batch) for batch in table.to_batches()] == [3, 3, 9]
