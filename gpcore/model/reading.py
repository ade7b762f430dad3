"""How a column was written in the file that `gpcore fit` read."""

from dataclasses import dataclass
from typing import Literal

PERCENT = "%"  # 12% is read as 0.12
TRUTH = "true/false"  # read as 1 and 0
SECONDS = "seconds"  # also of a duration that a Parquet file stores


@dataclass(frozen=True)
class Reading:
    """The rules that turn a column's cells into its values, so that `predict` guesses nothing.

    header: the name as the file spells it, line breaks and all. None where that is the column's
        `name`, or where the file leaves the column unnamed or repeats the name.
    decimal, dates: how to read `1.234` and `01/02/2024`. None where the file did not show.
    unit, currency: what stood beside the numbers and was dropped, such as `kg` and `$`.
    bounds: whether `<5` and `90+` count as 5 and 90.
    verbatim: whether categories are compared exactly. Otherwise case and spacing do not count.
    spellings: pairs of a cell as written and its category, wherever the two differed.
    missing: the cells as written, other than the empty one, that counted as missing.
    codes: what the user declared to mean "no record", such as -9999. A cell is missing if it
        spells one, in any case, or if its number or day equals one.
    encoding: the one that the user named for the file. None for UTF-8.
    """

    header: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    unit: str = ""
    currency: str = ""
    bounds: bool = False
    verbatim: bool = False
    spellings: tuple[tuple[str, str], ...] = ()
    missing: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    encoding: str | None = None
