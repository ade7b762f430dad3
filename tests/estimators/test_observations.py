"""Copies and weights add no evidence, while counts and rows that coincide by chance do."""

import numpy as np
import pandas as pd
import pytest

from gpcore import GPClassifier
from gpcore.estimators.observations import originals, repeated, weighting_of


def measured(rows, columns=5):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, columns)).round(3)).add_prefix("x")
    return X, (X.x0 > random.logistic(size=rows)).to_numpy(int)


def coarse(rows, columns=3, levels=3, noise=1.0):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.integers(levels, size=(rows, columns))).add_prefix("x")
    return X, (X.x0 - X.x1 > noise * random.logistic(size=rows)).to_numpy(int)


def counted(X, y):
    table = X.assign(y=y).value_counts().reset_index()
    return table[X.columns], table.y.to_numpy(), table["count"].to_numpy(float)


def observations(X, y):
    original = originals(X, y)
    assert X.iloc[original].reset_index(drop=True).equals(X.reset_index(drop=True))
    assert (y[original] == y).all()
    return len(set(original))


def whole(low, high, rows):
    return np.random.default_rng(1).integers(low, high, rows).astype(float)


@pytest.mark.parametrize("table", [measured(200), measured(200, 1), coarse(200, 24, 2)])
def test_copies_of_fine_rows_are_found_however_many_each_has(table):
    X, y = table
    rows = np.random.default_rng(1).permutation(np.arange(200).repeat(np.arange(200) % 7 + 1))
    assert observations(X.iloc[rows], y[rows]) == pytest.approx(200, abs=10)


def test_a_few_copies_in_a_large_table_are_found():
    X, y = measured(120_000)
    rows = np.r_[np.arange(120_000), np.arange(500)]
    assert observations(X.iloc[rows], y[rows]) == 120_000


def test_an_oversampled_class_is_its_few_rows():
    X, _ = measured(300)
    rows = np.r_[np.arange(300), np.arange(10).repeat(28)]
    assert observations(X.iloc[rows], (rows < 10).astype(int)) == 300


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("columns", [3, 6])
def test_rows_that_coincide_by_chance_are_observations_until_the_table_is_repeated(columns, noise):
    X, y = coarse(500, columns, noise=noise)
    assert observations(X, y) == 500
    if noise or columns > 3:
        assert observations(pd.concat([X] * 3), np.tile(y, 3)) == 500


def test_trials_at_the_same_settings_are_observations():
    X = measured(40)[0].iloc[np.arange(40).repeat(10)]
    y = (X.x0 > np.random.default_rng(1).logistic(size=400)).to_numpy(int)
    assert observations(X, y) == 400


@pytest.mark.parametrize(("value", "rows"), [(0.0, 12), (np.nan, 12), (1.5, 100)])
def test_idle_rows_and_a_typical_case_are_observations(value, rows):
    X, y = measured(300)
    X.iloc[:rows], y = value, np.where(np.arange(300) < rows, 0, y)
    assert observations(X, y) == 300


@pytest.mark.parametrize(
    ("X", "y", "weights", "expected"),
    [
        (*measured(300), whole(800, 1200, 300), "relative"),
        (*measured(300, 1), whole(1, 5, 300), "relative"),
        (*coarse(300, 20, 2), whole(800, 1200, 300), "relative"),
        (*coarse(300, 6), whole(800, 1200, 300), "relative"),
        (*coarse(300), whole(800, 1200, 300), "relative"),
        (pd.DataFrame({"day": np.arange(300)}), coarse(300)[1], whole(800, 1200, 300), "relative"),
        (*coarse(300), 1.0 + 99 * coarse(300)[1], "relative"),
        (*coarse(300), whole(1, 5, 300) + 0.5, "relative"),
        (*counted(*coarse(2000)), "counts"),
        (*counted(*coarse(2000, noise=0)), "counts"),
        (*counted(*coarse(2000, 7)), "counts"),
        (*coarse(300), whole(1, 5, 300), None),
        (*measured(6), whole(10, 50, 6), None),
    ],
)
def test_what_whole_weights_mean(X, y, weights, expected):
    assert weighting_of(X, y, weights) == expected


def test_a_table_of_counts_may_lose_a_column():
    X, y, counts = counted(*coarse(20_000))
    assert weighting_of(X[["x0", "x1"]], y, counts) == "counts"


def test_a_large_class_of_counts_is_thinned_and_keeps_its_weight():
    positions, weights = repeated(np.array([0, 1, 0, 1]), np.array([3e6, 2, 1e6, 3]), 100)
    assert np.bincount(positions).tolist() == [75, 2, 25, 3]
    assert np.bincount(positions, weights).tolist() == [3e6, 2, 1e6, 3]


def fit(X, y, weights=None, **params):
    return GPClassifier(random_state=0, **params).fit(X, y, weights).model_


def test_copies_and_whole_weights_give_the_formula_of_the_plain_table():
    X, y = measured(150)
    plain = fit(X, y)
    assert fit(pd.concat([X] * 4), np.tile(y, 4)) == plain
    assert fit(X, y, np.full(150, 1000)) == plain
    assert fit(X, y, 1 + 99 * y) == fit(X, y, class_weight={1: 100})
    assert fit(X, y, np.full(150, 4), weighting="counts").n_nodes > plain.n_nodes


def test_a_table_of_counts_fits_as_its_rows():
    X, y, counts = counted(*coarse(600))
    rows = np.arange(len(y)).repeat(counts.astype(int))
    assert fit(X, y, counts) == fit(X.iloc[rows], y[rows])


@pytest.mark.filterwarnings("error")
def test_unclear_weights_warn_until_their_meaning_is_given():
    given = *coarse(100), whole(1, 5, 100)
    with pytest.warns(UserWarning, match='weighting="relative"'):
        unclear = fit(*given)
    assert fit(*given, weighting="counts") == unclear != fit(*given, weighting="relative")
