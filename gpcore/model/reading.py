"""How a column was written in the file that `gpcore fit` read."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal

from gpcore.model.grammar import ascii_lower

SECONDS = "seconds"  # a column of numbers with this unit also takes stored durations
# As databases write a date or a timestamp, and a time or an interval.
ISO_MOMENT = (
    r"^\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[-+]\d\d(:\d\d)?)?)?$"
)
PLAIN_TIME = r"^(\d+ days? |\d+ days?$|-)?(\d+:[0-5]\d(:[0-5]\d(\.\d{1,6})?)?)?$"
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


@dataclass(frozen=True)
class Reading:
    """The rules that turn a column's cells into its values, so that `predict` guesses nothing.

    header: the name as the file spells it, line breaks and all. None where that is the column's
        `name`, or where the file leaves the column unnamed or repeats the name.
    decimal, dates: how to read `1.234` and `01/02/2024`. None where the file did not show.
    unit, currency: what stood beside the numbers and was dropped, such as `kg` and `$`.
    formats: how the cells were laid out, the commonest first, for the exports that cannot parse
        every layout. For numbers, `#` stands for the digits, as in `($#)`. Dates have the letters
        of strftime, as in `%d %b %Y`. `%F` is `ISO_MOMENT`, and `%X` a time
        that is no `PLAIN_TIME`. Bare numbers and plain times need no entry.
    grouping: the marks that stood between thousands.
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
    formats: tuple[str, ...] = ()
    grouping: str = ""

    @property
    def code_texts(self) -> tuple[str, ...]:
        """The codes in lower case. A program that holds whole numbers as floats writes -9999.0."""
        whole = [code for code in self.codes if code.lstrip("-").isdigit()]
        padded = [code + zeros for code in whole for zeros in (".0", ".00", ",0", ",00")]
        return tuple(dict.fromkeys(map(ascii_lower, (*self.codes, *padded))))

    @property
    def code_numbers(self) -> tuple[float, ...]:
        return tuple(dict.fromkeys(float(code) for code in self.codes if _NUMBER.fullmatch(code)))

    @property
    def code_days(self) -> tuple[float, ...]:
        """Since 1970."""
        days = []
        for code in self.codes:
            with suppress(ValueError):
                days += [date.fromisoformat(code) - date(1970, 1, 1)] if "-" in code else []
        return tuple(float(own.days) for own in days)
