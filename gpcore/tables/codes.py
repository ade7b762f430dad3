"""Codes that mean "no record", such as -9999: those that a user declares, and likely others."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gpcore.model.reading import Reading
from gpcore.tables.cells import Cells, among, count, mask

# As surveys and instruments write them: 99, 998, -7, 777, 999.9, or the end of an integer type.
_USUAL_NUMBER = re.compile(
    r"-[1-9]|-?(9+[5-9]|([678])\2+|9{2,}\.(9+|25)|3276[78]|65535|214748364[78])|-10{2,}|-1{3,}"
)
_USUAL_DAY = re.compile(
    r"(0001|1753|1800|190[014]|1970)-01-01|1899-12-3[01]|(2099|2[1-9]\d\d|[3-9]\d{3})-.*"
)
_MOST_AT_AN_END = 9  # different codes below a column's real values, or above them


def blank_cells(cells: Cells, codes: Sequence[str]) -> Cells:
    """The cells, with those that spell a code made null, so that they cannot decide its kind."""
    if not codes:
        return cells
    values, types, rules = cells.values, pa.types, Reading(codes=tuple(codes))
    if types.is_integer(values.type) or types.is_floating(values.type):
        numbers = values.to_numpy(zero_copy_only=False)
        kind = numbers.dtype if numbers.dtype.kind == "f" else float  # -999.9 differs in float32
        coded = np.isin(numbers, np.array(rules.code_numbers, kind))
    elif cells.is_text or types.is_dictionary(values.type):
        coded = among(cells.text(), rules.code_texts)
    else:
        return cells
    return cells._replace(values=values.take(pa.array(np.arange(len(values)), mask=coded)))


def blank_values(values: Any, codes: Sequence[str]) -> Any:
    """A column as read, less the numbers or days that equal a code, as `-9,999 kg` does."""
    if not codes or isinstance(values, pd.Categorical) or values.dtype.kind == "m":
        return values
    rules = Reading(codes=tuple(codes))
    if values.dtype.kind == "M":
        coded = np.isin(values.astype("datetime64[D]").astype(np.int64), rules.code_days)
        return np.where(coded, np.datetime64("NaT", "s"), values)
    return np.where(np.isin(values, rules.code_numbers), np.nan, values)


def spellings_of(before: Cells, after: Cells) -> list[str]:
    """The texts of the cells that `blank_cells` made null."""
    if not before.is_text:
        return []
    blanked = mask(after.values.is_null()) & mask(before.values.is_valid())
    return sorted(before.text().filter(blanked).unique().to_pylist())


def undeclared_codes(X: pd.DataFrame, option: str) -> Iterator[str]:
    """A warning for each column that seems to hold a code. `option` is what declares one."""
    for name, cells in X.items():
        if cells.dtype.kind in "fM" and (found := _likely_codes(cells.dropna().to_numpy())):
            yield (
                f"Column {name!r} has {' and '.join(found)} in "
                f"{count(sum(found.values()), 'row')}, apart from its other values. If that means "
                f'"no record", declare it with {option}, or the formula takes it for a real value.'
            )


def _likely_codes(values: np.ndarray) -> dict[str, int]:
    """The values that are spelled like codes and lie apart from the rest, with their counts."""
    dated = values.dtype.kind == "M"
    distinct, sizes = np.unique(
        values.astype("datetime64[D]") if dated else values, return_counts=True
    )

    def text(at: int) -> str:
        value = distinct[at]
        return str(value) if dated else f"{value:.{10 if value % 1 == 0 else 7}g}"

    def run(places: range) -> list[int]:
        """The places at one end that are all spelled like codes."""
        usual = _USUAL_DAY if dated else _USUAL_NUMBER
        return list(takewhile(lambda at: usual.fullmatch(text(at)), places[:_MOST_AT_AN_END]))

    below, above = run(range(len(distinct))), run(range(len(distinct))[::-1])
    numbers = distinct.astype(float)
    rest = numbers[len(below) : len(numbers) - len(above)]
    if len(rest) < 2:
        return {}
    low, high = rest[0], rest[-1]

    def is_apart(at: int) -> bool:
        gap = max(low - numbers[at], numbers[at] - high) / (high - low)
        if dated or abs(numbers[at]) >= 100:
            never_negative = not dated and numbers[at] < 0 <= low
            return gap > (0.5 if sizes[at] > 1 else 1) or never_negative
        if numbers[at] > 0 or low < 0:
            return gap > 1 and sizes[at] > 1
        # A small negative number may just be the end of a scale, as in -2 to 2.
        steps = np.diff(numbers[at : len(below) + 1])
        heaped = len(below) == 1 and len(rest) > 10 and sizes[at] > 2 * sizes[1:4].max()
        return sizes[at] > 1 and len(rest) > 2 and (steps.max() > 2 or heaped)

    return {text(at): int(sizes[at]) for at in sorted(below + above) if is_apart(at)}
