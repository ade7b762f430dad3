"""Which columns get a warning, and which are left out."""

import numpy as np
import pandas as pd
import pytest

from gpcore.cli.review import review

RANDOM = np.random.default_rng(0)
ROWS = 200
Y = pd.Series(RANDOM.choice(["no", "yes"], ROWS), name="y")
YES = (Y == "yes").to_numpy()
NOISE = RANDOM.normal(size=ROWS)


@pytest.mark.parametrize(
    ("name", "cells", "used", "warning"),
    [
        ("n", RANDOM.permutation(ROWS) + 1000.0, False, "looks like an id"),
        ("customerID", RANDOM.integers(10**9, size=ROWS) * 1.0, False, "looks like an id"),
        ("patient_id", RANDOM.integers(40, size=ROWS) * 1.0, False, "looks like an id"),
        ("ticket", [f"PC {n}" for n in RANDOM.integers(1000, 1300, ROWS)], False, "like an id"),
        ("patient_id", [f"P{n % 30}" for n in range(ROWS)], False, "looks like an id"),
        ("PatientNo", np.arange(ROWS) % 10 * 1.0, False, "looks like an id"),
        ("subject", [f"s{n % 10}" for n in range(ROWS)], False, "looks like an id"),
        ("Kunde", [f"K-{n % 30:04}" for n in range(ROWS)], False, "looks like an id"),
        ("who", [f"{(n % 30 + 9) ** 17:x}"[:12] for n in range(ROWS)], False, "looks like an id"),
        ("subject", RANDOM.choice(list("abcdefghij"), ROWS), True, None),
        ("product", [f"K-{n % 30:04}" for n in range(ROWS)], True, None),
        ("plan_id", np.arange(ROWS) % 4 * 1.0, True, None),
        ("customer age", np.arange(ROWS) % 50 * 1.0, True, None),
        ("amount", np.arange(ROWS) * 97.0, True, "looks like an id"),
        ("year", RANDOM.permutation(ROWS) + 1800.0, True, None),
        ("price index", RANDOM.integers(10**4, size=ROWS) * 1.0, True, None),
        ("exit", np.where(YES, RANDOM.integers(60, size=ROWS).astype(str), None), True, "is empty"),
        ("some", np.where(YES & (NOISE > -0.5), NOISE, np.nan), True, "is 'yes' than 'no'"),
        ("rest", np.where(YES & (NOISE > -0.5), np.nan, NOISE), True, "is 'no' than 'yes'"),
        ("gaps", np.where(NOISE + YES > 0, NOISE, np.nan), True, None),
        ("name", [f"p{row}" for row in range(ROWS)], False, "looks like an id"),
        ("refund", YES * (100 + NOISE), True, "gives the label away"),
        ("closed on", np.where(YES, NOISE, np.nan), True, "gives the label away"),
        ("status", np.where(YES, "gone", RANDOM.choice(["a", "b"], ROWS)), True, "gives the label"),
        ("paid", RANDOM.integers(10**6, size=ROWS) * 1.0, True, None),
        ("strong", 3 * YES + NOISE, True, None),
        ("town", RANDOM.integers(150, size=ROWS).astype(str), True, None),
        ("constant", np.ones(ROWS), False, None),
        ("empty", np.full(ROWS, np.nan), False, None),
    ],
)
def test_columns(name, cells, used, warning):
    (column, _), warnings = review(pd.DataFrame({name: cells, "other": NOISE}), Y)
    assert column.used == used
    assert [warning in text and repr(name) in text for text in warnings] == [True] * bool(warning)


def test_an_id_is_used_if_it_is_asked_for():
    reviewed = review(pd.DataFrame({"id": np.arange(ROWS) * 1.0, "x": NOISE}), Y, asked={"id"})
    assert (reviewed.columns[0].used, reviewed.warnings) == (True, [])


def test_a_lone_row_number_in_a_table_sorted_by_label_gets_both_warnings():
    is_id, leaks = review(pd.DataFrame({"n": np.arange(ROWS) * 1.0}), Y.sort_values()).warnings
    assert "looks like an id" in is_id
    assert "gives the label away" in leaks


def test_copies_hide_no_id_and_give_no_label_away():
    X = pd.DataFrame({"n": np.arange(ROWS) * 1.0, "town": (np.arange(ROWS) % 150).astype(str)})
    X = pd.concat([X.assign(x=NOISE)] * 4, ignore_index=True)
    (warning,) = review(X, pd.concat([Y] * 4, ignore_index=True)).warnings
    assert "'n' looks like an id" in warning
