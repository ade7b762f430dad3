import numpy as np
import pandas as pd
import pytest

from gpcore.estimators.rows import training_rows

X = np.arange(4.0).reshape(4, 1)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (pd.Series(["b", "a", "a", "b"]), ["a", "b"]),
        (pd.Series(pd.Categorical(["b", "a", "a", "b"], ["z", "b", "a"])), ["a", "b"]),
        (pd.Series([4, 2, 2, 4], dtype="Int64", index=[9, 8, 7, 6]), [2, 4]),
        (pd.array([True, False, False, True]), [False, True]),
        (np.array(["a", 1, 1, "a"], dtype=object), [1, "a"]),
    ],
)
def test_labels_of_any_type(y, classes):
    rows, found, *_ = training_rows(X, y, None, None)
    assert repr(found.tolist()) == repr(classes)
    assert rows.labels.tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("sample_weight", "class_weight", "expected"),
    [
        (None, "balanced", [2 / 3, 2 / 3, 2 / 3, 2]),
        ([1, 1, 2, 7], "balanced", [0.5, 0.5, 1, 2]),
        ([1, 1, 2, 1], {1: 4}, [0.5, 0.5, 1, 2]),
        (None, {0: 1, 1: 5, "in another fold": 2}, [0.5, 0.5, 0.5, 2.5]),
        ([1e308] * 4, None, [1, 1, 1, 1]),
    ],
)
def test_weights_multiply_and_average_one(sample_weight, class_weight, expected):
    rows, *_ = training_rows(X, [0, 0, 0, 1], sample_weight, class_weight)
    assert rows.weights == pytest.approx(expected)


@pytest.mark.parametrize(
    ("y", "sample_weight", "class_weight", "message"),
    [
        (["a", None, "b", "b"], None, None, r"y is missing \(NaN\) in 1 row"),
        ([0.1, 0.2, 0.3, 0.4], None, None, "y is continuous"),
        ([0, 1], None, None, "X has 4 rows, but y has 2"),
        ([0, 0, 1, 1], [1, 1, 0, 0], None, "weight above zero have only one class, 0"),
        ([0, 0, 1, 1], [1, 1, 0, 0], "balanced", "weight above zero have only one class, 0"),
        ([0, 0, 1, 1], [1, -1, 1, 1], None, "sample_weight must be finite and not negative"),
        ([0, 0, 1, 1], None, {0: np.nan}, "class_weight must be finite"),
        ([0, 0, 1, 1], None, {"1": 2}, r"names \['1'\], but the classes are \[0, 1\]"),
    ],
)
def test_bad_labels_and_weights(y, sample_weight, class_weight, message):
    with pytest.raises(ValueError, match=message):
        training_rows(X, y, sample_weight, class_weight)


def test_an_id_as_the_target_is_refused():
    with pytest.raises(ValueError, match="1,001 classes, and the limit is 1,000"):
        training_rows(np.zeros((1001, 1)), np.arange(1001), None, None)


def test_a_sample_keeps_order_small_classes_and_class_weights():
    table = pd.DataFrame({"row": np.arange(1000)})
    rows, *_ = training_rows(table, table["row"] % 100 == 0, None, None)
    sample = rows.sample(50, seed=0)
    assert np.bincount(sample.labels).tolist() == [50, 10]
    assert sample.table["row"].is_monotonic_increasing
    assert sample.table["row"][sample.labels == 0].max() > 800
    assert (sample.labels == (sample.table["row"] % 100 == 0)).all()
    assert np.average(sample.labels, weights=sample.weights) == pytest.approx(0.01)
