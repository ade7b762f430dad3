import pandas as pd
import pytest

from gpcore.study.prepare.file import read_prepared, write_prepared
from gpcore.study.prepare.own import prepare_file

FILE = {"path": "own.csv", "target": "outcome"}

pytestmark = pytest.mark.usefixtures("folder")


@pytest.mark.parametrize(("keys", "positive"), [({}, "well"), ({"positive": "Ill"}, "ill")])
def test_the_positive_class_is_class_1(keys, positive):
    data = prepare_file(FILE | keys, "")
    assert data.summary["positive"] == positive
    assert data.y.tolist() == (pd.read_csv("own.csv")["outcome"] == positive).tolist()


def test_an_unknown_positive_class_lists_the_classes():
    with pytest.raises(ValueError, match="holds ill, well"):
        prepare_file(FILE | {"positive": "sick"}, "")


def test_any_column_survives_the_prepared_file(folder):
    rows = [f"{n},{'ab'[n % 2]},2024-01-{n + 1:02},{n or ''},{n % 3}" for n in range(20)]
    (folder / "own.csv").write_text("\n".join(["y,part,day,x:gap,outcome", *rows]))
    data = prepare_file(FILE, "")
    write_prepared(data, folder / "own.parquet")
    again = read_prepared(folder / "own.parquet")
    pd.testing.assert_frame_equal(again.X, data.X, check_dtype=False, check_categorical=False)
    assert (again.summary, again.y.tolist()) == (data.summary, data.y.tolist())


def test_verbatim_columns_and_ids(folder):
    rows = [f"{n},{['AA', 'Aa'][n % 2]},{n % 3}" for n in range(30)]
    (folder / "own.csv").write_text("\n".join(["id,gene,outcome", *rows]))
    assert prepare_file(FILE, "").X.nunique().to_dict() == {"gene": 1}
    asked = prepare_file(FILE | {"verbatim": ["gene"], "use": ["id"]}, "")
    assert asked.X.nunique().to_dict() == {"id": 30, "gene": 2}


@pytest.mark.parametrize("missing", [-99, ["x=-99", "none"]])
def test_codes_and_an_encoding_hold_for_the_test_file_too(folder, missing):
    rows = [f"{n % 4 or -99},{'éa'[n % 2]}" for n in range(8)]
    for name in ("own.csv", "later.csv"):
        (folder / name).write_text("\n".join(["x,outcome", *rows]), "cp1252")
    data = prepare_file(FILE | {"missing": missing, "encoding": "cp1252", "test": "later.csv"}, "")
    assert data.X.x.isna().tolist() == [True, False, False, False] * 4
    assert data.summary["positive"] == "é"
