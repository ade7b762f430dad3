"""Every estimator on a small budget, and small problems to fit."""

import numpy as np
import pandas as pd
import pytest

import gpcore

SMALL = {
    "VicinalGPClassifier": {
        "sigma2": 0.01,
        "samples_per_row": 4,
        "population_size": 30,
        "max_evaluations": 600,
    },
    "CoevolutionGPClassifier": {"generations": 10, "fit_threshold": True},
    "SubsetGPClassifier": {"generations": 10, "population_size": 25, "fit_threshold": True},
    "GPClassifier": {},
}
# Settings with which a fit runs for far longer than any test waits.
ENDLESS = {
    "VicinalGPClassifier": {"max_evaluations": 10**9},
    "CoevolutionGPClassifier": {"generations": 10**7},
    "SubsetGPClassifier": {"generations": 10**7},
}

every_estimator = pytest.mark.parametrize("name", SMALL)


def small(name, **params):
    return getattr(gpcore, name)(**{"random_state": 0, **SMALL[name], **params})


def numbers(rows=80, classes=2, seed=0):
    """Four columns, of which the first two decide the class, with some noise."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    score = X[:, 0] + X[:, 1] / 2 + random.normal(scale=0.2, size=rows)
    return X, score.argsort().argsort() * classes // rows


def customers(rows=120):
    """A column of each type, most with missing cells. The plan decides the label."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.normal(40, 10, rows),
            "plan": random.choice(["basic", "plus"], rows),
            "region": pd.Categorical(random.choice([1, 2, 3], rows)),
            "paid": pd.array(random.random(rows) < 0.5, dtype="boolean"),
            "calls": pd.array(random.poisson(3, rows), dtype="Int64"),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.permutation(rows), "D"),
        }
    )
    y = np.where(X["plan"] == "basic", "leaves", "stays")
    for offset, column in enumerate(X.columns.drop("plan")):
        X.loc[offset::11, column] = None
    return X, y
