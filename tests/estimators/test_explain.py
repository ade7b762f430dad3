"""`explain`, and the reasons of the command line."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import gpcore
from gpcore.model.file import save_model
from tests.cli.commands import refusal, run
from tests.estimators.helpers import customers, every_estimator, numbers, small
from tests.model.export.databases import in_sqlite
from tests.model.test_reasons import BLUE, TRAIN, row, summed

MODEL = summed((1.0, (0,)), (2.0, (1, 2, "div")), (0.5, (BLUE,)), intercept=-4.2)


def saved(model, folder):
    save_model(model, folder / "model.json", estimator="GPClassifier", params={})
    return folder / "model.json"


@every_estimator
def test_rows_add_up_to_the_decision_function(name, tmp_path):
    X, y = customers()
    X.index = X.index[::-1]
    model = small(name).fit(X, y)
    table = model.explain(X)
    assert table.index.equals(X.index)
    assert table.columns[-1] == "baseline"
    np.testing.assert_allclose(table.sum(axis=1), model.decision_function(X), atol=1e-12)
    model.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(gpcore.load(tmp_path / "model.json").explain(X), table)


def test_each_class_has_a_table():
    X, y = numbers(classes=3)
    model = small("VicinalGPClassifier").fit(X, y)
    totals = np.column_stack([model.explain(X)[label].sum(axis=1) for label in model.classes_])
    np.testing.assert_allclose(totals, model.decision_function(X), atol=1e-12)


def test_it_speaks_of_the_second_sorted_class_whichever_is_positive(tmp_path):
    model = gpcore.load(saved(replace(MODEL, classes=("yes", "no")), tmp_path))
    table = model.explain(TRAIN)
    assert table["a"].tolist() == [1, 0, -1]
    np.testing.assert_allclose(table.sum(axis=1), model.decision_function(TRAIN))


def test_predict_and_the_query_name_the_same_reasons(tmp_path):
    columns = MODEL.encoding.columns
    encoding = replace(MODEL.encoding, columns=(replace(columns[0], name="=a"), *columns[1:]))
    path, data = saved(replace(MODEL, encoding=encoding), tmp_path), tmp_path / "rows.csv"
    rows = pd.DataFrame([row(a=3.0, colour="blue"), row(b=1.0, c=2.2), row()])
    rows.rename(columns={"a": "=a"}).to_csv(data, index=False)
    printed = pd.read_csv(io.StringIO(run("predict", path, data, "--reasons", 2).stdout))
    wanted = [["'=a", "colour"], ["b", "colour"], ["colour", ""]]  # the apostrophe keeps it text
    assert printed[["reason_1", "reason_2"]].fillna("").to_numpy().tolist() == wanted
    query = run("export", path, "--format", "sql", "--reasons", 2).stdout
    found = [own[2:4] for own in in_sqlite(query, data.read_text())[1]]
    assert found == [("=a", "colour"), ("b", "colour"), ("colour", None)]


def test_reasons_that_cannot_be_given_are_refused(tmp_path):
    path = saved(MODEL, tmp_path)
    TRAIN.to_csv(tmp_path / "rows.csv", index=False)
    assert "1 to 100 reasons" in refusal("predict", path, tmp_path / "rows.csv", "--reasons", 0)
    assert "--format sql" in refusal("export", path, "--format", "c", "--reasons", 2)
    with pytest.raises(ValueError, match="Reasons apply to the sql export, not to excel"):
        gpcore.load(path).export("excel", reasons=2)
