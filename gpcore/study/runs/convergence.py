"""How a search went: the rows of history.parquet, from `history_` and `staged_predict`."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from gpcore.study.runs.splits import ScoredSplit, take_rows

MOST_ROWS_A_PART = 2000
_ALIASES = {"generation": "step", "gen": "step", "n_evaluations": "evaluations", "size": "n_nodes"}
_SUMMED = ("evaluations", "seconds", "n_nodes")


def trace(estimator: Any, split: ScoredSplit) -> dict[str, list[Any]]:
    """Columns with a row a step. Where each class has a search, the whole gets rows too."""
    if (history := getattr(estimator, "history_", None)) is None:
        return {}
    try:
        table = _table(history)
    except (TypeError, ValueError) as error:
        warnings.warn(f"history_ is no table, and is left out: {error}", stacklevel=1)
        return {}
    if not len(table):
        return {}
    searches = [table.iloc[:0]]
    if "class" in table:
        searches, table = [table.astype({"class": str})], _whole(table)
    if hasattr(estimator, "staged_predict") and len(errors := _errors(estimator, split)):
        if len(errors) == len(table):
            table = table.assign(**errors)
        else:
            warnings.warn("staged_predict is left out: history_ has other steps.", stacklevel=1)
    table = pd.concat([*filter(len, searches), table]).replace([np.inf, -np.inf], np.nan)
    return table.astype(object).where(table.notna(), None).to_dict("list")


def _table(history: Any) -> pd.DataFrame:
    """Its numbers, from a DataFrame or what makes one. A bare list is the best risk so far."""
    table = pd.DataFrame(history).reset_index(drop=True)
    if list(table.columns) == [0]:
        table.columns = ["best_risk"]
    for alias, name in _ALIASES.items():
        table = table if name in table else table.rename(columns={alias: name})
    numbers = table.drop(columns=["class", "run_id"], errors="ignore").infer_objects()
    numbers = numbers.select_dtypes("number").rename(columns=str).astype(float)
    numbers = numbers.round({"step": 0, "evaluations": 0})
    if "step" not in numbers:
        numbers.insert(0, "step", np.arange(len(table)))
    return numbers.join(table[["class"]]) if "class" in table else numbers


def _whole(table: pd.DataFrame) -> pd.DataFrame:
    """Stage k of the classifier is each class's k-th step, or its last."""
    searches = [own.reset_index(drop=True) for _, own in table.groupby("class")]
    stages = range(max(map(len, searches)))
    by_stage = pd.concat(own.reindex(stages, method="ffill") for own in searches).groupby(level=0)
    return by_stage.agg({"step": "max"} | {name: "sum" for name in _SUMMED if name in table})


def _errors(estimator: Any, split: ScoredSplit) -> pd.DataFrame:
    random = np.random.RandomState(0)
    train, test = (
        random.permutation(split.places[part])[:MOST_ROWS_A_PART] for part in ("train", "test")
    )
    rows = np.concatenate([train, test])
    stages = estimator.staged_predict(take_rows(split.X_scored, rows))
    wrong = (np.asarray(predicted) != split.y_scored[rows] for predicted in stages)
    errors = [(own[: len(train)].mean(), own[len(train) :].mean()) for own in wrong]
    return pd.DataFrame(errors, columns=["train_error", "test_error"])
