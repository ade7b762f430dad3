"""An ordinary row of a given class, against which the rows of other classes get their reasons.

A refusal cannot be explained against a row that is refused too. So the typical row is moved
towards the wanted class, a few percentiles at a time in every column, until the model predicts it.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from gpcore.model.encoding import Column
from gpcore.model.explanation import typical_cells
from gpcore.model.formula import Model

STEPS = 20  # from a column's median to its extremes
DRAWS = 256  # random rows at each step, for formulas in which no column helps alone
MOST_CLIMBS = 8
_THRIFT = 1e-12  # the cost of each step, so that a column that changes nothing stays typical


@lru_cache(maxsize=128)  # each block of a file asks again
def contrast_row(model: Model, wanted: int) -> np.ndarray:
    """The features of the least unusual row found that gets the class `wanted`, as one row.

    If there is none within the training ranges, it is the row that comes nearest.
    """
    encoding, typical = model.encoding, np.array(typical_cells(model.encoding))
    read = {column.name for column in model.pruned().encoding.columns}
    used = [index for index, column in enumerate(encoding.columns) if column.name in read]
    options = [_options(encoding.columns[index], typical[index]) for index in used]
    boundary = model.boundary

    def features(choices: np.ndarray) -> np.ndarray:
        cells = np.repeat(typical[:, None], len(choices), axis=1)
        for index, (values, _), own in zip(used, options, choices.T, strict=True):
            cells[index] = values[own]
        return encoding.derive(cells, len(choices))

    def lead(choices: np.ndarray) -> np.ndarray:
        scores = model.scores(features(choices))
        if scores.ndim == 1:
            return scores - boundary if wanted else boundary - scores
        return scores[:, wanted] - np.delete(scores, wanted, axis=1).max(axis=1)

    best, random = np.zeros((1, len(used)), np.intp), np.random.RandomState(0)
    for step in range(1, STEPS + 1):
        if not used or model.predict_index(features(best))[0] == wanted:
            break
        sizes = np.array([np.searchsorted(steps, step, "right") for _, steps in options])
        starts = np.r_[best, random.randint(sizes, size=(DRAWS, len(used)))]
        best = _climb(lambda rows: lead(rows) - _THRIFT * rows.sum(axis=1), starts, sizes)
    return features(best)


def _options(column: Column, typical: float) -> tuple[np.ndarray, np.ndarray]:
    """The column's values from the typical one outwards, and the step at which each is reached.

    A category, or a gap, is reached as a number would be that so large a share of rows exceed.
    """
    steps: dict[float, float] = {}
    if (profile := column.profile) and profile.rows:
        shares = [*enumerate(profile.counts), (np.nan, profile.missing)]
        found = [(value, 1 - 2 * rows / profile.rows) for value, rows in shares if rows]
        places = np.linspace(-1, 1, len(profile.quantiles))
        found += zip(profile.quantiles, np.abs(places), strict=True)
        for value, distance in sorted(found, key=lambda pair: pair[1]):
            steps.setdefault(value, max(0, round(STEPS * distance)))
    return np.array([typical, *steps]), np.array([0, *steps.values()])


def _climb(
    merit: Callable[[np.ndarray], np.ndarray], starts: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """The best of the rows `starts`, improved a column at a time or in all at once.

    A row holds a choice for each column, below its entry of `sizes`.
    """
    best = starts[[merit(starts).argmax()]]
    columns = np.repeat(np.arange(len(sizes)), sizes)
    choices = np.concatenate([np.arange(size) for size in sizes])
    for _ in range(MOST_CLIMBS):
        moves = np.repeat(best, len(columns), axis=0)
        moves[np.arange(len(columns)), columns] = choices
        merits = merit(moves)
        jointly = [own.argmax() for own in np.split(merits, sizes.cumsum()[:-1])]
        rivals = np.r_[best, [jointly], moves[[merits.argmax()]]]
        if not (winner := merit(rivals).argmax()):
            break
        best = rivals[[winner]]
    return best
