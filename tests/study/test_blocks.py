from gpcore.study.blocks import read_records, survey, write_block

RECORDS = {(0, 1): {"formula": "a > 1\nb > 2", "risk": 0.1 + 0.2}, (2, 0): {"auc": None}}


def test_records_come_back_exactly(tmp_path):
    write_block(tmp_path, RECORDS)
    assert read_records(tmp_path) == RECORDS
    assert survey(tmp_path) == (set(RECORDS), [])


def test_a_block_cut_anywhere_or_with_a_changed_byte_counts_as_absent(tmp_path):
    write_block(tmp_path, RECORDS)
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    flipped = whole[:30] + bytes([whole[30] ^ 1]) + whole[31:]
    for content in (flipped, *(whole[:length] for length in range(len(whole)))):
        path.write_bytes(content)
        assert survey(tmp_path) == (set(), [path])
