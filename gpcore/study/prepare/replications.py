"""Preparing independent replications, each with training and test rows of its own.

A shared test set would pass its luck to every replication, so that two equally good methods would
differ in all of them alike. With no row in common, the replications' scores are independent.
"""

from typing import Any

import numpy as np
import pandas as pd

from gpcore.datasets.catalogue import Entry
from gpcore.datasets.generators import draw
from gpcore.datasets.laws import WRONG_SHARE
from gpcore.study.prepare.catalogued import checksum_of
from gpcore.study.prepare.file import FRESH, POOL, TEST, Prepared, prepare
from gpcore.study.runs.seeds import split_seed
from gpcore.study.settings.replications import USUAL_TEST_ROWS

FEWEST_TEST_ROWS = 20  # of a replication, where the study does not say how many

Design = dict[str, Any]


def generate(entry: Entry, design: Design) -> Prepared:
    """New draws from a generated problem, with the entry's shares of the classes."""
    sample, train = entry.sample, design["train_rows"]
    assert sample
    parts: dict[int, tuple[list[int], dict[str, Any]]] = {
        POOL: (_apportion(train, sample.rows), {"wrong": WRONG_SHARE}),
        TEST: (
            _apportion(design.get("test_rows", USUAL_TEST_ROWS), sample.test_rows or sample.rows),
            {"wide": bool(sample.test_rows)},
        ),
    }
    if "fresh_rows" in design:
        parts[FRESH] = _apportion(design["fresh_rows"], sample.rows), {}
    places = [(number, part) for number in range(design["replications"]) for part in parts]
    draws = [
        draw(sample.problem, parts[part][0], [_seed(design, number), part], **parts[part][1])
        for number, part in places
    ]
    X, y = (pd.concat(pieces) for pieces in zip(*draws, strict=True))
    numbers, part = np.repeat(places, [len(labels) for _, labels in draws], axis=0).T
    data = prepare(X, y, part, None, entry.positive, checksum_of(X))
    return _checked(data._replace(replications=numbers))


def cut(data: Prepared, design: Design) -> Prepared:
    """A table's distinct rows, dealt into parts that each have the table's shares of the classes.

    Where the table has test rows of its own, only those are tested on.
    """
    random = np.random.RandomState(_seed(design, 0))
    rows, count = _distinct(data, random), design["replications"]
    pool, tests = (_deal(rows[data.part[rows] == p], data.y, count, random) for p in (POOL, TEST))
    train, fresh = design["train_rows"], design.get("fresh_rows", 0)
    rest = pool[:, train:] if data.train_share else tests
    test = design.get("test_rows") or min(USUAL_TEST_ROWS, rest.shape[1] - fresh)
    least = design.get("test_rows", FEWEST_TEST_ROWS)
    if pool.shape[1] < train or rest.shape[1] < least + fresh:
        unit = "distinct rows" if data.groups is None else "groups"
        raise ValueError(
            f"Its {len(rows):,} {unit} are too few for {count:,} replications that each have "
            f"{train:,} training rows and {least + fresh:,} others. Ask for fewer "
            "`replications` or `train_rows`."
        )
    sets = pool[:, :train], rest[:, :test], rest[:, test : test + fresh]
    taken = np.hstack([np.sort(own) for own in sets]).ravel()
    part = np.tile(np.repeat([POOL, TEST, FRESH], [train, test, fresh]), count)
    counts = np.bincount(data.y[taken[part != FRESH]], minlength=data.n_classes).tolist()
    summary = data.summary | {
        "rows": sum(counts),
        "class_counts": dict(zip(data.summary["class_counts"], counts, strict=True)),
        "distinct_rows": len(rows),
    }
    X, numbers = data.X.iloc[taken], np.repeat(range(count), train + test + fresh)
    return _checked(
        Prepared(X.reset_index(drop=True), data.y[taken], part, None, summary, None, numbers)
    )


def _seed(design: Design, number: int) -> int:
    return split_seed(design["seed"], f"replications of {design['name']}", number)


def _apportion(total: int, weights: list[int]) -> list[int]:
    edges = np.cumsum([0, *weights]) * total // sum(weights)
    return np.diff(edges).tolist()


def _distinct(data: Prepared, random: np.random.RandomState) -> np.ndarray:
    """The first of equal rows and, since a group's rows are alike, one at random of each group."""
    labelled = pd.concat([data.X, pd.Series(data.y)], axis="columns", ignore_index=True)
    rows = np.flatnonzero(~labelled.duplicated())
    if data.groups is None:
        return rows
    rows = random.permutation(rows)
    groups = pd.Series(data.groups[rows])
    return rows[~groups.duplicated() | (groups < 0)]  # a test file has no groups


def _deal(rows: np.ndarray, y: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    """`count` equal parts, in a random order that spreads each class evenly along every part."""
    rows, places = random.permutation(rows), np.empty(len(rows))
    for label in np.unique(y[rows]):
        own = np.flatnonzero(y[rows] == label)
        places[own] = (np.arange(len(own)) + 0.5) / len(own)
    size = len(rows) // count
    return rows[np.argsort(places, kind="stable")][: count * size].reshape(count, size)


def _checked(data: Prepared) -> Prepared:
    assert data.replications is not None
    trains = data.part == POOL
    if pd.Series(data.y[trains]).groupby(data.replications[trains]).nunique().min() < 2:
        raise ValueError("A replication would train on one class only. Ask for more `train_rows`.")
    return data
