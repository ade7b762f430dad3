"""The estimators as scikit-learn sees them."""

import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from tests.estimators.helpers import SMALL, every_estimator, numbers, small


def expected_failures(estimator):
    reason = "a random search takes another path when rows are repeated"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


def checked(name):
    # The class-weight check wants room around the heavy class, which a narrow vicinity won't leave.
    return small(name, sigma2=1) if name == "VicinalGPClassifier" else small(name)


@parametrize_with_checks(list(map(checked, SMALL)), expected_failed_checks=expected_failures)
def test_scikit_learn_check(estimator, check):
    check(estimator)


@every_estimator
def test_column_names_follow_scikit_learn(name):
    check_dataframe_column_names_consistency(name, small(name))


def test_the_accurate_estimators_claim_no_poor_score():
    for name in ("VicinalGPClassifier", "GPClassifier"):
        assert not get_tags(small(name)).classifier_tags.poor_score


@every_estimator
def test_grid_search_over_a_pipeline_in_two_processes(name):
    pipeline = make_pipeline(StandardScaler(), small(name))
    grid = {f"{name.lower()}__max_nodes": [15, 31]}
    scoring = ["accuracy", "roc_auc", "neg_log_loss"]
    search = GridSearchCV(
        pipeline, grid, scoring=scoring, refit="roc_auc", cv=2, n_jobs=2, error_score="raise"
    )
    results = search.fit(*numbers(200)).cv_results_
    assert results["mean_test_accuracy"].min() > 0.7
    assert results["mean_test_roc_auc"].min() > 0.7
    assert -results["mean_test_neg_log_loss"].max() < np.log(2)
