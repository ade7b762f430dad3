import numpy as np
import pytest

from gpcore.study.errors import StudyError
from gpcore.study.plan import Keeping
from gpcore.study.runs.blocks import RunBlock, find_runs, read_block, write_block

KEEPING = Keeping(None, [], "key")
RECORDS = [
    {"series": "a", "split": 0, "run": 1, "formula": "a > 1\nb > 2", "risk": 0.1 + 0.2},
    {"series": "a", "split": 2, "run": 0, "predictions": {"row": np.arange(3), "decisions": None}},
]


@pytest.fixture
def block(tmp_path):
    block = RunBlock(
        tmp_path / "method/a/splits.parquet", ["a"], [(0, 1), (2, 0)], "predictions", "", []
    )
    write_block(block, RECORDS)
    return block


def test_records_come_back_exactly(tmp_path, block):
    records = dict(read_block(block.path))
    assert records["a", (0, 1)] == RECORDS[0]
    assert records["a", (2, 0)]["predictions"]["row"].tolist() == [0, 1, 2]
    assert find_runs(tmp_path, KEEPING) == dict.fromkeys(records, block)


def test_a_block_cut_anywhere_counts_as_absent(tmp_path, block):
    whole = block.path.read_bytes()
    for length in range(0, len(whole), 37):
        block.path.write_bytes(whole[:length])
        assert find_runs(tmp_path, KEEPING) == {}


def test_a_changed_byte_is_named(block):
    whole = block.path.read_bytes()
    at = whole.index(b"a > 1")
    block.path.write_bytes(whole[:at] + b"c" + whole[at + 1 :])
    with pytest.raises(StudyError, match=r"splits\.parquet .* delete it"):
        list(read_block(block.path))
