"""Columns of several answers in a cell, such as `1,2`, which would pass for decimal commas."""

import re
from collections.abc import Collection

from gpcore.tables.cells import Cells, matching

MOST_ANSWERS = 30
_SAMPLE = 10_000  # cells
_ANSWERS = r"^(?:-?\d+|\d\d?(?:(?:[,;|] ?| )\d\d?)+)$"
# Fractions that are surely so: neither thousands nor, with a comma, two answers.
_WITH_POINT = r"^[-+]?\d*\.(?:\d\d?|\d{4,})$"
_WITH_COMMA = r"^[-+]?(?:\d{3,},\d\d?|0,\d\d+|\d+,(?:0\d?|\d{4,}))$"


def holds_lists(cells: Cells, table: Collection[Cells]) -> bool:
    """Whether a column of the `table` lists numbered answers, as "tick all that apply" does."""
    if not _shows(cells, r"\d[,;| ] ?\d"):
        return False
    distinct = cells.without_gaps().drop_null().unique()
    if not matching(distinct, _ANSWERS).all():
        return False
    texts = distinct.to_pylist()
    lists = [parts for text in texts if len(parts := re.findall(r"\d+", text)) > 1]
    if any(not re.fullmatch(r"-?\d+(,\d+)?", text) for text in texts):
        return True  # 1,2,4 and 1;2 are no numbers
    if not lists:
        return False
    answers = {part for parts in lists for part in parts}
    if len(answers) > MOST_ANSWERS or any(a == b or b.startswith("0") for a, b in lists):
        return False
    if any(_shows(other, _WITH_COMMA) for other in table):
        return False
    if any(_shows(other, _WITH_POINT) for other in table):
        return True
    halves = {b for _, b in lists} <= {"5", "25", "75"}
    ascending = all(int(a) < int(b) for a, b in lists)
    return ascending and not halves and 2 * len(answers & set(texts)) >= len(answers)


def _shows(cells: Cells, pattern: str) -> bool:
    return cells.is_text and bool(matching(cells.values.slice(0, _SAMPLE), pattern).any())
