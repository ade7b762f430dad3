"""Whether a cell or a row belongs among the data, judged by a table's first rows."""

import re
from collections import Counter

from gpcore.model.grammar import NUMBER_MARKERS, fold
from gpcore.tables.cells import UNSAVED

FEWEST_CELLS = 5  # that say what a column holds
_FIGURE = re.compile(r"[\W_]*\d[\d\W_eETZ]*")


def is_figure(cell: str) -> bool:
    """Whether it is a number or a date, roughly."""
    return cell == UNSAVED or bool(_FIGURE.fullmatch(cell))


class ColumnSample:
    """The values of one column in some rows, each of which holds its filled cells by position."""

    def __init__(self, rows: list[dict[int, str]], position: int) -> None:
        cells = [row[position] for row in rows if _is_value(row.get(position, ""))]
        self.values = Counter(map(fold, cells))
        self.is_full = len(cells) == len(rows)
        self.has_digits = any(map(_has_digit, self.values))
        enough, once = len(cells) >= FEWEST_CELLS, list(self.values.values()).count(1)
        self.is_figures = enough and sum(map(is_figure, cells)) >= 0.9 * len(cells)
        # Good and Turing: the share of values seen once is the chance that the next one is new.
        self.is_closed = enough and once <= 0.05 * len(cells)

    def admits(self, cell: str) -> bool:
        """Whether the cell would be an ordinary value of the column."""
        if not _is_value(cell):
            return False
        if self.is_closed or fold(cell) in self.values:
            return fold(cell) in self.values
        return is_figure(cell) or not self.is_figures


def is_subheader(
    row: dict[int, str], data: list[dict[int, str]], width: int, target: int | None
) -> bool:
    """Whether a row holds units, questions or "Response", as surveys put below the names.

    None of its cells is like those of the `data` below it, and several are clearly unlike them.
    A cell that would be a class of its own, at the position `target`, counts twice.
    """
    cells = {i: cell for i, cell in row.items() if _is_value(cell)}
    if not cells or any(map(is_figure, cells.values())):
        return False
    over_figures, over_categories, under_gaps = 0, {}, []
    for position in range(width):
        column, cell = ColumnSample(data, position), cells.get(position)
        if cell is None:
            under_gaps += [column] if column.is_full else []
        elif fold(cell) in column.values:
            if len(column.values) > 1:  # a tick box's heading is also its only value
                return False
        elif column.is_figures:
            if cell[0].isdigit():  # a slip such as 1O0, or a number with its unit
                return False
            over_figures += 1
        elif column.is_closed:
            over_categories[position] = cell
        elif column.has_digits and _has_digit(cell):
            return False
    if over_figures:
        return over_figures + len(over_categories) + len(under_gaps) >= 2
    lacks_id = any(column.has_digits for column in under_gaps)
    signs = len(over_categories) + lacks_id + (target in over_categories)
    return signs >= 3 or len(set(over_categories.values())) < len(over_categories)


def _is_value(cell: str) -> bool:
    return cell.lower() not in NUMBER_MARKERS


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
