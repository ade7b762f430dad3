"""Metrics computed from the kept predictions, against the fitted estimators themselves."""

import json

import pytest
from sklearn.metrics import get_scorer

from gpcore.study.errors import StudyError
from gpcore.study.results.tables import read_table
from gpcore.study.runs.fitting import fit
from gpcore.study.runs.performing import load_prepared
from gpcore.study.runs.splits import ScoredSplit, take_rows
from tests.study.folders import OWN, TREE, left_to_do, plan_of, run_here, write_module

pytestmark = pytest.mark.usefixtures("folder")

METHODS = {
    "bayes": {"estimator": "sklearn.naive_bayes.GaussianNB"},
    "svm": {"estimator": "sklearn.svm.SVC"},
    "gp": {"estimator": "gpcore.SubsetGPClassifier", "params": {"generations": 3}},
}
MINE = """
    from sklearn.metrics import make_scorer

    def cost(y_true, y_pred):
        return 5 * (y_true > y_pred).sum() + (y_true < y_pred).sum()

    gain = make_scorer(cost, greater_is_better=False)

    def in_the_east(estimator, X, y):
        east = (X["ward"] == "east").to_numpy()
        return (estimator.predict(X[east]) == y[east]).mean()

    def doubled(estimator, X, y):
        return estimator.predict(X.assign(dose=2 * X["dose"])).mean()
"""


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("outcome", ["f1", "matthews_corrcoef", "roc_auc", "average_precision", "neg_log_loss"]),
        ("grade", ["f1_macro", "roc_auc_ovr", "neg_log_loss"]),
    ],
)
def test_scikit_learns_scorers_give_what_they_give_on_the_estimator(folder, target, names):
    header, *rows = (folder / "own.csv").read_text().splitlines()
    graded = [f"{header},grade", *(f"{row},{'abc'[n % 3]}" for n, row in enumerate(rows))]
    (folder / "own.csv").write_text("\n".join(graded))
    keys = {"datasets": [OWN | {"target": target}], "methods": METHODS, "splits": 1, "runs": 1}
    run_here(plan_of(**keys))
    plan = plan_of(metrics=names, **keys)
    assert left_to_do(plan) == 0
    for variant, (_, row) in zip(plan.variants, run_here(plan).iterrows(), strict=True):
        split = ScoredSplit(load_prepared(variant.series), variant.series, 0)
        estimator = fit(variant.series, split, (0, 0))[0]
        X, y = take_rows(split.X_scored, split.places["test"]), split.y_scored[split.places["test"]]
        for name in names:
            lacking = variant.method == "svm" and name in ("neg_log_loss", "roc_auc_ovr")
            expected = float("nan") if lacking else get_scorer(name)(estimator, X, y)
            assert row[name] == pytest.approx(expected, rel=1e-5, nan_ok=True), name


def test_a_metric_of_ones_own_is_a_scorer_or_a_function_of_the_labels():
    write_module(MINE)
    plan = plan_of(metrics=["mine.cost", "mine.gain", "mine.in_the_east"])
    runs = run_here(plan).set_index("run_id")
    rows = read_table(plan.results / "predictions.parquet")
    missed, alarms = rows["actual"] > rows["predicted"], rows["actual"] < rows["predicted"]
    costs = (5 * missed + alarms).groupby(rows["run_id"]).sum()
    assert runs["mine.cost"].to_dict() == costs.to_dict() == (-runs["mine.gain"]).to_dict()
    east = rows[load_prepared(plan.variants[0].series).X["ward"][rows["row"]].to_numpy() == "east"]
    right = (east["actual"] == east["predicted"]).groupby(east["run_id"]).mean()
    assert runs["mine.in_the_east"].to_dict() == right.to_dict()
    metrics = json.loads((plan.results / "study.json").read_text())["metrics"]
    assert [own["lower_is_better"] for own in metrics.values()] == [True, False, False]


def test_a_scorer_that_asks_about_other_rows_is_refused():
    write_module(MINE)
    with pytest.raises(StudyError, match=r"mine\.doubled failed.*Only the test rows"):
        run_here(plan_of(metrics=["mine.doubled"]))


def test_without_predictions_a_metric_is_computed_in_the_run_and_a_new_one_needs_new_runs():
    keys = {"methods": {"tree": TREE}, "predictions": False}
    plan = plan_of(metrics=["f1"], **keys)
    scores = run_here(plan)["f1"]
    assert read_table(plan.results / "predictions.parquet").empty
    assert left_to_do(plan_of(**keys)) == 0
    assert left_to_do(plan_of(metrics=["recall"], **keys)) == 4
    kept = plan_of(metrics=["f1"], predictions=True)
    assert left_to_do(kept) == 4
    assert run_here(kept)["f1"].equals(scores)
    assert scores.nunique() > 1
