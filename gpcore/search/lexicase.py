"""Lexicase selection, from a matrix of errors."""

import numpy as np

from gpcore.engine.jit import entry
from gpcore.engine.streams import below, new_stream


def lexicase(errors: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """The indices of `count` parents, from `errors` of trees x rows.

    For each parent the rows are taken in a new random order, and each row keeps only the trees
    that do best on it. If several trees pass every row, one of them is drawn.
    """
    errors = np.asarray(errors)
    if errors.ndim != 2 or not len(errors):
        raise ValueError(f"lexicase needs errors of trees x rows, not of shape {errors.shape}.")
    # Equal trees go as one, or they would be followed through all the rows.
    groups: dict[bytes, list[int]] = {}
    for tree, own in enumerate(errors):
        groups.setdefault(own.tobytes(), []).append(tree)
    members = list(groups.values())
    precision = np.float32 if errors.dtype == np.float32 else np.float64
    distinct = np.ascontiguousarray(errors[[own[0] for own in members]], precision)
    if np.isnan(distinct).any():
        raise ValueError("lexicase cannot compare errors that are NaN.")
    stream, winners = new_stream(int(random.integers(2**63))), np.empty(count, np.int64)
    _filter(distinct, stream, np.arange(errors.shape[1]), np.arange(len(members)), winners)
    places = random.integers([len(members[winner]) for winner in winners])
    return np.array([members[w][place] for w, place in zip(winners, places, strict=True)], np.int64)


@entry
def _filter(
    errors: np.ndarray, stream: np.ndarray, rows: np.ndarray, pool: np.ndarray, winners: np.ndarray
) -> None:
    for parent in range(len(winners)):
        left = len(pool)
        for tree in range(left):
            pool[tree] = tree
        for turn in range(len(rows)):  # shuffled only as far as they are needed
            if left == 1:
                break
            drawn = turn + below(stream, len(rows) - turn)
            row, rows[drawn] = rows[drawn], rows[turn]
            rows[turn] = row
            least, kept = np.inf, 0
            for tree in pool[:left]:
                least = min(least, errors[tree, row])
            for tree in pool[:left]:
                pool[kept] = tree
                kept += errors[tree, row] == least
            left = kept
        winners[parent] = pool[below(stream, left)]
