"""Columns of several answers in a cell, such as `1,2`, which would pass for decimal commas."""

import re
from collections.abc import Iterable

from gpcore.tables.cells import Cells, matching

MOST_ANSWERS = 30
_LIST = r"^\d\d?(?:(?:[,;|] ?| )\d\d?)*$"
_FRACTION = r"^[-+]?\d*%s(?:\d\d?|\d{4,})$"  # with three digits, the mark may group thousands


def holds_lists(cells: Cells, table: Iterable[Cells]) -> bool:
    """Whether a column of the `table` lists numbered answers, as "tick all that apply" does."""
    if not cells.is_text or not matching(cells.values.slice(0, 10_000), r"\d[,;| ] ?\d").any():
        return False
    distinct = cells.without_gaps().drop_null().unique()
    if not matching(distinct, _LIST).all():
        return False
    texts = distinct.to_pylist()
    lists = [parts for text in texts if len(parts := re.findall(r"\d+", text)) > 1]
    if any(not re.fullmatch(r"\d+(,\d+)?", text) for text in texts):
        return True  # 1,2,4 and 1;2 are no numbers
    answers = {part for parts in lists for part in parts}
    if len(answers) > MOST_ANSWERS or any(a == b or b.startswith("0") for a, b in lists):
        return False
    marks = {
        mark
        for other in table
        for mark in ("[.]", ",")
        if other.name != cells.name and _has_fractions(other, mark)
    }
    if marks == {"[.]"}:
        return True
    halves = {b for _, b in lists} <= {"5", "25", "75"}
    ascending = all(int(a) < int(b) for a, b in lists)
    return ascending and not halves and 2 * len(answers & set(texts)) >= len(answers)


def _has_fractions(cells: Cells, mark: str) -> bool:
    return cells.is_text and bool(matching(cells.values.slice(0, 10_000), _FRACTION % mark).any())
