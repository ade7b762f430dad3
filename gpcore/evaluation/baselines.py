"""Logistic regression and boosting, untuned, to show what a short formula costs or gains."""

import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from gpcore.estimators.rows import Rows, take, training_rows
from gpcore.evaluation.splits import Split
from gpcore.model.encoding import Encoding, fit_encoding

MOST_ROWS, FEWEST_ROWS = 40_000, 2000  # to train on, shared equally among the classes
MOST_CELLS = 2_000_000  # so a wide table gives fewer rows
BLOCK_ROWS = 16_384
BINS = 64
MOST_CODES = 250  # boosting takes 255 categories
FEWEST_TO_STOP_EARLY = 10  # rows of each class

Baseline = Callable[[Rows, int], tuple[Encoding, Any]]


def logistic_regression(rows: Rows, seed: int) -> tuple[Encoding, Any]:
    encoding = fit_encoding(rows.table, scaling="standard", flag_missing=True)
    return encoding, LogisticRegression(max_iter=200)


def boosting(rows: Rows, seed: int) -> tuple[Encoding, Any]:
    """With smaller trees than scikit-learn's default, which is too sure of itself on few rows."""
    encoding = fit_encoding(rows.table, categories="code", flag_missing=True, most_codes=MOST_CODES)
    return encoding, HistGradientBoostingClassifier(
        max_leaf_nodes=int(np.clip(len(rows.labels) // 200, 4, 31)),
        min_samples_leaf=int(np.clip(len(rows.labels) // 20, 1, 20)),
        max_bins=max(BINS, *(len(column.categories) + 1 for column in encoding.columns)),
        l2_regularization=1.0,
        categorical_features=[feature.kind == "code" for feature in encoding.features],
        early_stopping=bool(np.bincount(rows.labels).min() >= FEWEST_TO_STOP_EARLY)
        and len(rows.labels) > FEWEST_ROWS,
        random_state=seed,
    )


BASELINES: dict[str, Baseline] = {"logistic_regression": logistic_regression, "boosting": boosting}


def predict_held_out(
    baseline: Baseline,
    rows: Rows,
    splits: Sequence[Split],
    *,
    class_weight: str | None,
    seed: int,
    deadline: float,
) -> np.ndarray | None:
    """Probabilities for the test rows of one split after another.

    None as soon as the `deadline` (of `time.monotonic`) is out of reach: a baseline that was cut
    short would flatter the formula.
    """
    started, parts = time.monotonic(), []
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for done, split in enumerate(splits):
            now = time.monotonic()
            if now + (now - started) / max(done, 1) * (len(splits) - done) > deadline:
                return None
            parts.append(_predict(baseline, rows, split, class_weight, seed))
    return np.concatenate(parts)


def _predict(
    baseline: Baseline, rows: Rows, split: Split, class_weight: str | None, seed: int
) -> np.ndarray:
    n_classes = rows.labels.max() + 1
    per_class = int(np.clip(MOST_CELLS // rows.table.shape[1], FEWEST_ROWS, MOST_ROWS)) // n_classes
    # Positions stand in for the table, so that only the sampled rows are copied.
    given = split.train[:, None], rows.labels[split.train], rows.weights[split.train]
    positions, classes, *_ = training_rows(*given, class_weight)
    sample = positions.sample(per_class, seed)
    sample = sample._replace(table=take(rows.table, sample.table[:, 0]))

    encoding, model = baseline(sample, seed)
    # Boosting finds its bins slowly under weights, so a class's mean weight is applied afterwards.
    priors = np.bincount(sample.labels, sample.weights) / np.bincount(sample.labels)
    weights = sample.weights / priors[sample.labels]
    features = encoding.transform(sample.table)
    model.fit(features, sample.labels, sample_weight=None if np.allclose(weights, 1) else weights)
    probabilities = np.zeros((len(split.test), n_classes))
    for start in range(0, len(split.test), BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        features = encoding.transform(take(rows.table, split.test[block]))
        probabilities[block, classes] = model.predict_proba(features) * priors
    return probabilities / probabilities.sum(axis=1, keepdims=True)
