import hashlib

import pytest

from gpcore.datasets.catalogue import Layout, RawFile
from gpcore.datasets.parsing import parse_files

COLUMNS = ["id", "size", "code", "class"]


def write(folder, name, text, **keys):
    (folder / name).write_text(text)
    return RawFile(name, "", hashlib.sha256(text.encode()).hexdigest(), **keys)


def test_files_are_joined_in_order_and_text_stays_text(tmp_path):
    train = write(tmp_path, "train", "a, 1.5, 01, 1\nb, ?, NA, 2\nc, 3, 01, 9\n\n")
    test = write(tmp_path, "test", "|note\nd, 4, new, 1.\n", skip_lines=1, test=True)
    classes = {"yes": [1, "1."], "no": [2]}
    layout = Layout(COLUMNS, missing="?", text=["code"], drop=["id"], classes=classes)
    X, y, is_test = parse_files((train, test), layout, tmp_path)
    assert X.fillna({"size": -1}).to_dict("list") == {
        "size": [1.5, -1, 4],
        "code": ["01", "NA", "new"],
    }
    assert [str(dtype) for dtype in X.dtypes] == ["float64", "category"]
    assert y.tolist() == ["yes", "no", "yes"]
    assert is_test.tolist() == [False, False, True]


def test_a_raw_file_damaged_after_its_download_is_refused(tmp_path):
    file = write(tmp_path, "rows", "1,2,3,a\n1,2,3,b\n")
    (tmp_path / "rows").write_text("1,2,3,a\n")
    with pytest.raises(ValueError, match=r"rows is damaged.*Delete it"):
        parse_files((file,), Layout(COLUMNS), tmp_path)


@pytest.mark.parametrize("text", ["1,2,red,a\n", "1,2,3,4,a\n2,2,3,4,a\n", "1,2,3\n"])
def test_a_layout_that_does_not_fit_the_file_is_refused(tmp_path, text):
    with pytest.raises(ValueError, match="rows does not fit its layout"):
        parse_files((write(tmp_path, "rows", text),), Layout(COLUMNS), tmp_path)
