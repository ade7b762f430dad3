"""A last row that sums up the table, and is no row of data."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gpcore.tables.samples import is_figure

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?|summe|gesamt", re.IGNORECASE)
FEWEST_LABELS = 10
FEWEST_SUMMED = 3  # cells; a sum of fewer may well be a value like any other


def total_position(cells: Sequence[str]) -> int | None:
    """Where the word `Total` is, in a row that has it first and otherwise only figures."""
    filled = [(i, cell.strip()) for i, cell in enumerate(cells) if cell.strip()]
    if len(filled) < 2 or not _TOTAL.fullmatch(filled[0][1]):
        return None
    return filled[0][0] if all(is_figure(cell) for _, cell in filled[1:]) else None


class Sums:
    """The sum of each column of numbers, over the rows so far."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def add(self, frame: pd.DataFrame) -> None:
        for name, cells in frame.items():
            if cells.dtype.kind == "f":
                self._sums[name] += cells.sum()
                self._counts[name] += cells.count()

    def are_in(self, row: pd.DataFrame) -> bool:
        """Whether a frame of one row holds the sum of some column, but for rounding."""
        return any(
            math.isclose(row[name].iloc[0], total, rel_tol=1e-3)
            for name, total in self._sums.items()
            if total and self._counts[name] >= FEWEST_SUMMED
        )


def summary_rows(labels: pd.Categorical) -> list[int]:
    """The last rows, whatever they are called, whose label is the sum or mean of those above."""
    rows = np.flatnonzero(labels.codes >= 0)
    codes = labels.codes[rows]
    shared = np.flatnonzero(np.bincount(codes)[codes] > 1)
    if len(shared) < FEWEST_LABELS:
        return []
    end, text = shared[-1] + 1, labels.categories.str.replace(",", ".")
    values = pd.to_numeric(text.str.removesuffix("%"), errors="coerce").to_numpy(float)
    values = np.where(text.str.endswith("%"), values / 100, values)[codes]
    above, below = values[:end], values[end:]
    is_mean = (below % 1 > 0) & (np.abs(below - above.mean()) <= 0.05) & (above % 1 == 0).all()
    return rows[end:][is_mean | (below == above.sum())].tolist()
