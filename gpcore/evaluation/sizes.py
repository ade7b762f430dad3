"""Choosing a formula from a fit's front by its size."""

from typing import Any

import pandas as pd


def whole_formulas(estimator: Any) -> pd.DataFrame:
    """`front_`, or none of it where each row stands for only one of several classes."""
    front = estimator.front_
    return front.iloc[:0] if "class" in front else front


def best_within(front: pd.DataFrame, size: int) -> int:
    """The row of least risk among those of at most `size` nodes, or else among the shortest."""
    return int(front["risk"][front["size"] <= max(size, front["size"].min())].idxmin())


def nearest(front: pd.DataFrame, size: int, shortest: int) -> int:
    """The row of a fold's front that stands for the model's formula of `size` nodes.

    It may be the longer of the two, as by an intercept. A front begins with a constant, which
    stands only for the model's own `shortest`.
    """
    sizes = sorted(set(front["size"]))
    candidates = sizes[:1] if size <= shortest else sizes[1:] or sizes
    return best_within(front, min(candidates, key=lambda own: abs(own - size)))
