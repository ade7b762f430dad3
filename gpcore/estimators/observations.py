"""How many observations a table holds: which rows are copies, and whether weights are counts.

Equal rows are separate observations where the columns are coarse, as with class and sex. Where
they are too fine for rows to coincide by chance, equal rows are one observation, copied by a join,
a resampling or a weight. See "Copies, counts and weights" in docs/gpclassifier.md.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

FEWEST_DISTINCT = 20  # rows or values; fewer say too little of how fine the columns are
MOST_TWINS = 0.25  # the equal rows that chance is expected to give a row, if its twins are copies
MOST_DISAGREEMENT = 0.2  # between the labels of copies, as a share of that between any two rows
MOST_COPIES = 20  # times the median in the class; a row that is commoner is a typical case
FEWEST_WITHOUT_NOISE = 50  # distinct rows; a smaller truth table may be repeated by design
SAMPLED_ROWS = 50_000  # of a larger table; if these all differ, it has too few copies to matter
SMALL_COUNT = 10  # a table of counts has cells below this, and a survey has no such weights


def originals(table: Any, labels: np.ndarray) -> np.ndarray:
    """For each row, the position of the row that it is a copy of, or else its own."""
    positions = np.arange(len(labels))
    if len(labels) > 2 * SAMPLED_ROWS:
        drawn = np.random.default_rng(0).choice(len(labels), SAMPLED_ROWS, replace=False)
        if _patterns(table.take(np.sort(drawn), axis=0)).max() + 1 == SAMPLED_ROWS:
            return positions
    patterns = _patterns(table)
    if not FEWEST_DISTINCT <= patterns.max() + 1 < len(labels):
        return positions
    cases = _paired(patterns, labels)
    sizes, firsts = np.bincount(cases), _firsts(cases)
    is_noisy = len(sizes) > patterns.max() + 1
    # Chance does not make every count a multiple of four, but a join does.
    times = np.gcd.reduce(sizes) if is_noisy or len(sizes) >= FEWEST_WITHOUT_NOISE else 1
    copied = _copied(table, patterns, labels, np.full(len(labels), 1 / times))[patterns[firsts]]
    usual = pd.Series(sizes).groupby(labels[firsts]).transform("median").to_numpy()
    kept = np.where(copied & (sizes <= MOST_COPIES * usual), 1, sizes // times)

    order = np.argsort(cases, kind="stable")
    starts = (np.cumsum(sizes) - sizes).repeat(sizes)
    found = np.empty_like(positions)
    found[order] = order[starts + (positions - starts) % kept.repeat(sizes)]
    return found


def weighting_of(table: Any, labels: np.ndarray, weights: np.ndarray) -> str | None:
    """Whether weights above zero are "counts" or "relative", or None if the table cannot tell."""
    if (weights != weights.round()).any() or not 1 < weights.max() < 2**53:
        return "relative"
    by_class, patterns = pd.Series(weights).groupby(labels), _patterns(table)
    is_class_weight = (by_class.min() == by_class.max()).all()
    if (
        is_class_weight
        or _copied(table, patterns, labels, weights)[patterns][weights > 1].mean() > 0.5
    ):
        return "relative" if len(labels) >= FEWEST_DISTINCT else None
    cases = _paired(patterns, labels)
    listings = np.bincount(cases)
    # Rows that all differ say nothing if one column, such as a timestamp, makes them differ.
    if listings.max() == 1 and not any(map(_differs_throughout, _columns(table))):
        return "counts"
    # A table of counts that has lost a column lists each case equally often with every label.
    n_classes = len(by_class)
    if np.mean(listings[cases] * n_classes == np.bincount(patterns)[patterns]) > 0.9:
        return "counts"
    is_survey = len(labels) >= FEWEST_DISTINCT and by_class.quantile(0.1).min() >= SMALL_COUNT
    return "relative" if is_survey else None


def shared_cases(table: Any, labels: np.ndarray) -> np.ndarray | None:
    """Each row's case, if the table lists cases once for each label, as with shares or totals."""
    patterns = _patterns(table)
    is_listed_once = _paired(patterns, labels).max() + 1 == len(labels)
    return (
        patterns if is_listed_once and (np.bincount(patterns)[patterns] > 1).mean() > 0.5 else None
    )


def merged(original: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the `originals`, and the weight of each together with its copies."""
    kept = np.flatnonzero(original == np.arange(len(original)))
    return kept, np.bincount(original, weights)[kept]


def repeated(
    labels: np.ndarray, counts: np.ndarray, per_class: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each position as many times as its count, and the weights of those rows.

    A class of more than `per_class` rows gets that many, evenly spread, and keeps its weight.
    """
    strides = np.maximum(np.bincount(labels, counts) / per_class, 1)
    ends = pd.Series(counts / strides[labels]).groupby(labels).cumsum().round().clip(lower=1)
    times = ends - ends.groupby(labels).shift(fill_value=0)
    positions = np.arange(len(labels)).repeat(times.to_numpy(np.intp))
    return positions, strides[labels[positions]]


def _copied(table: Any, patterns: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each pattern, whether it counts more than once, which chance would not have made it.

    None is a copy if such patterns have mixed labels, as the trials of an experiment do.
    """
    totals, firsts = np.bincount(patterns, counts), _firsts(patterns)
    suspects = np.flatnonzero(totals > 1.5)
    twins = np.full(len(suspects), float(len(totals)))
    for cells in _columns(table):
        if (twins < MOST_TWINS).all():
            break
        twins *= _chances(cells)[firsts[suspects]]
    copied = np.zeros(len(totals), bool)
    copied[suspects[twins < MOST_TWINS]] = True
    if not copied.any():
        return copied
    cases = _paired(patterns, labels)
    squares = np.bincount(patterns[_firsts(cases)], np.bincount(cases, counts) ** 2)[copied]
    totals, shares = totals[copied], np.bincount(labels, counts) / counts.sum()
    disagreement = ((totals**2 - squares) / (totals - 1)).sum() / totals.sum()
    return copied & (disagreement <= MOST_DISAGREEMENT * (1 - (shares**2).sum()))


def _differs_throughout(cells: Any) -> bool:
    return len(_factorized(cells)[1]) >= max(0.9 * len(cells), FEWEST_DISTINCT)


def _chances(cells: Any) -> np.ndarray:
    """For each row, the chance that another observation has the same value in this column."""
    codes, values = _factorized(cells)
    chances = np.bincount(codes) / len(codes)
    if values.dtype.kind in "iuf" and len(values) >= FEWEST_DISTINCT:
        numbers = pd.Series(values).astype(float).to_numpy()
        gaps = np.diff(np.unique(numbers[np.isfinite(numbers)]))
        # Measurements leave most of their possible values unused, where ages leave none.
        chances *= gaps.min() / np.median(gaps) if len(gaps) else 1
        chances[(numbers == 0) | np.isnan(numbers)] = 1  # these come together, in idle rows
    return chances[codes]


def _patterns(table: Any) -> np.ndarray:
    """A number for each row that equal rows share, counted from 0 in order of appearance."""
    first = np.arange(len(table))
    alike, codes, bound = np.arange(len(table)), np.zeros(len(table), np.int64), 1
    for cells in _columns(table):
        own, values = _factorized(cells if len(alike) == len(table) else cells.take(alike))
        codes, bound = codes * len(values) + own, bound * len(values)
        if bound >= 2**31:  # renumber before an overflow, and go on with the rows that have twins
            codes = pd.factorize(codes)[0]
            has_twin = np.bincount(codes)[codes] > 1
            alike, codes, bound = alike[has_twin], codes[has_twin], int(codes.max()) + 1
            if not len(alike):
                return first
    codes = pd.factorize(codes)[0]
    first[alike] = alike[_firsts(codes)][codes]
    return pd.factorize(first)[0]


def _columns(table: Any) -> Iterator[Any]:
    for position in range(table.shape[1]):
        yield table.iloc[:, position] if isinstance(table, pd.DataFrame) else table[:, position]


def _factorized(cells: Any) -> tuple[np.ndarray, Any]:
    try:
        return pd.factorize(cells, use_na_sentinel=False)
    except TypeError:  # a list or a dict in a cell
        return pd.factorize(pd.Series(cells).map(repr))


def _paired(patterns: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Like `patterns`, with the label as one more column."""
    return pd.factorize(patterns * (labels.max() + 1) + labels)[0]


def _firsts(codes: np.ndarray) -> np.ndarray:
    """Where each code first occurs, of codes that are counted in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))
