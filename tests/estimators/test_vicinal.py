import numpy as np
import pytest

from gpcore.estimators.vicinal import SIGMA2_GRID
from tests.estimators.helpers import numbers, small


def vicinal(**params):
    return small("VicinalGPClassifier", **params)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("weighted", [False, True])
def test_each_member_of_an_erm_front_has_the_listed_risk(seed, weighted):
    X, y = numbers(200, seed=seed)
    weights = np.arange(200) % 3 + 1 if weighted else None
    fitted = vicinal(sigma2=0, max_evaluations=2000).fit(X, y, sample_weight=weights)
    front = fitted.front_
    errors = [1 - fitted.select(row).score(X, y, weights) for row in front.index]
    assert errors == pytest.approx(front["risk"].tolist(), abs=1e-9)
    assert (np.diff(front["size"]) > 0).all()
    assert (np.diff(front["risk"]) < 0).all()
    assert fitted.select(-1).model_ == fitted.model_


@pytest.mark.parametrize("sigma2", [0, 0.1])
def test_ten_times_the_evaluations_give_no_worse_risk(sigma2):
    X, y = numbers(200)
    short, long = (vicinal(sigma2=sigma2, max_evaluations=n).fit(X, y) for n in (500, 5000))
    assert long.front_["risk"].min() <= short.front_["risk"].min()


def test_select_swaps_one_class_of_three():
    fitted = vicinal().fit(*numbers(150, classes=3))
    front = fitted.front_
    row = front.index[front["class"] == 1][0]
    before, after = fitted.model_.scorers, fitted.select(row).model_.scorers
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, True]
    assert after[1].rules[0].n_nodes == front["size"][row]


def test_features_are_scaled_but_not_centred():
    X, y = numbers()
    features = vicinal().fit(X * 100 + 5, y).model_.encoding.features
    assert [feature.scale for feature in features] == pytest.approx(100 * X.std(axis=0), rel=1e-5)
    assert {feature.offset for feature in features} == {0}


def test_cross_validation_gives_the_model_of_the_chosen_variance():
    X, y = numbers()
    tuned = vicinal(sigma2="cv").fit(X, y)
    fixed = vicinal(sigma2=tuned.sigma2_).fit(X, y)
    assert tuned.sigma2_ in SIGMA2_GRID
    assert tuned.model_ == fixed.model_ == vicinal(sigma2="cv", n_jobs=2).fit(X, y).model_
    assert tuned.n_evaluations_ == 21 * fixed.n_evaluations_


@pytest.mark.parametrize("counts", [(1, 1), (1, 9), (2, 3), (1, 2, 7)])
def test_cross_validation_copes_with_tiny_classes(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X = np.eye(len(counts))[y]
    assert vicinal(sigma2="cv").fit(X, y).predict_proba(X).shape == X.shape


def test_the_time_limit_covers_cross_validation_and_every_class():
    X, y = numbers(classes=3)
    fitted = vicinal(sigma2="cv", max_evaluations=10**9, max_time=1.2).fit(X, y)
    assert set(fitted.front_["class"]) == {0, 1, 2}


def test_without_time_to_tune_all_of_it_goes_to_one_search():
    X, y = numbers()
    fitted = vicinal(sigma2="cv", max_time=0.9).fit(X, y)
    assert fitted.sigma2_ == 0.01
    assert fitted.n_evaluations_ <= fitted.max_evaluations


def test_vicinal_samples_are_capped_on_a_large_table():
    X, y = numbers(200_000)
    fitted = vicinal(samples_per_row=200, max_evaluations=30, early_exit=False).fit(X, y)
    assert fitted.rows_evaluated_ / fitted.n_evaluations_ < 20 * len(X)


@pytest.mark.parametrize("sigma2", [-1, np.nan, np.inf, "auto"])
def test_a_bad_variance_is_refused(sigma2):
    with pytest.raises(ValueError, match="'sigma2' parameter"):
        vicinal(sigma2=sigma2).fit(*numbers())
