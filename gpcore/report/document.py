"""A report as plain data: sections of paragraphs, tables and figures.

Every string in it is plain text. Markup comes later, so a user's name cannot become any.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

ABSENT = "–"
_PROSE_LENGTH = 36


@dataclass(frozen=True)
class Number:
    """A table cell: CSV gets the value in full, and the other formats its text."""

    value: float
    text: str
    bold: bool = False

    def __str__(self) -> str:
        return self.text


class Code(str):
    """A table cell that is set in monospace, such as a formula."""


TableCell = str | Number


@dataclass(frozen=True)
class Tabular:
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell]]
    printed: bool = True  # or else the pages only link to its files
    caption: str = ""

    @property
    def words(self) -> int:
        """As `wc` would count them in Markdown, where each cell also has a bar."""
        rows = (self.header, *self.rows)
        return sum(len(str(cell).split()) + 1 for row in rows for cell in row) + len(rows)

    def within(self, words: int) -> "Tabular":
        """The table, which is not printed if it is longer."""
        return replace(self, printed=self.printed and self.words <= words)

    def without_empty_columns(self) -> "Tabular":
        columns = zip(*self.rows, strict=True)
        kept = [i for i, cells in enumerate(columns) if set(map(str, cells)) - {"", ABSENT}]
        rows = [[row[i] for i in kept] for row in self.rows]
        return replace(self, header=[self.header[i] for i in kept], rows=rows)

    @property
    def column_kinds(self) -> list[str]:
        """For each column: "number", "name", or "prose" where its text is long enough to wrap."""

        def kind(cells: Sequence[TableCell]) -> str:
            if any(isinstance(cell, Number) for cell in cells):
                return "number"
            return "prose" if any(len(str(cell)) > _PROSE_LENGTH for cell in cells) else "name"

        return [kind([row[index] for row in self.rows]) for index in range(len(self.header))]


@dataclass(frozen=True)
class Picture:
    name: str
    svg: str
    caption: str = ""
    alt: str = ""  # what it shows, for a reader who cannot see it
    pdf: bytes = b""  # the same, laid out for a paper


@dataclass(frozen=True)
class Heading:
    text: str


Element = str | Heading | Tabular | Picture


@dataclass(frozen=True)
class Section:
    """`summary` is a few sentences and a picture, which may be moved to the top of the report."""

    title: str
    summary: Sequence[Element] = ()
    detail: Sequence[Element] = ()

    @property
    def elements(self) -> list[Element]:
        return [*self.summary, *self.detail]

    @property
    def unprinted(self) -> list[Tabular]:
        return [each for each in self.elements if isinstance(each, Tabular) and not each.printed]

    @property
    def printed(self) -> list[Element]:
        return [
            each.without_empty_columns() if isinstance(each, Tabular) else each
            for each in self.elements
            if not isinstance(each, Tabular) or each.printed
        ]


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def clipped(text: str, width: int = 44) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _number(value: float, write: Callable[[float], str]) -> Number:
    value = float(value)
    return Number(value, ABSENT if math.isnan(value) else write(value).replace("-", "−"))


def rate(value: float, digits: int = 3) -> Number:
    return _number(value, lambda x: f"{x:.{digits}f}")


def signed(value: float, digits: int = 3) -> Number:
    """With more digits where it takes more to show that the value is not zero."""
    value = round(value, 12) + 0.0  # neither a rounding error nor a zero has a sign
    if value == 0 or math.isinf(value):
        return rate(value, digits)
    return _number(value, lambda x: f"{x:+.{max(digits, math.ceil(-math.log10(abs(x))))}f}")


def percent(value: float) -> Number:
    return _number(value, "{:.0%}".format)


def in_full(value: float) -> Number:
    return _number(value, "{:,.10g}".format)


def amount(value: float) -> Number:
    """Three significant digits, or the whole number from 100 up."""
    return _number(value, lambda x: f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}")


def any_scale(value: float) -> Number:
    """For a metric whose usual size is not known."""
    return rate(value) if value == 0 or 0.01 <= abs(value) < 10 else amount(value)


def p_value(value: float) -> Number:
    return _number(value, lambda p: "< 0.0001" if p < 0.0001 else f"{p:.2g}")


def p_is(value: float) -> str:
    text = p_value(value).text
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def bold_best(cells: Iterable[Number], losses: Iterable[float] | None = None) -> list[Number]:
    """The cells, in bold where the loss is least. By default a cell's loss is its value."""
    cells = list(cells)
    losses = [cell.value for cell in cells] if losses is None else list(losses)
    known = [loss for loss in losses if not math.isnan(loss)]
    if len(known) < 2 or math.isinf(min(known)):
        return cells
    return [
        replace(cell, bold=math.isclose(loss, min(known)))
        for cell, loss in zip(cells, losses, strict=True)
    ]


def listed(items: Iterable[object], most: int = 12) -> str:
    """The items in a sentence. Past `most` of them, the rest are only counted."""
    words = [str(item) for item in items] or ["none"]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    *others, last = words
    if len(others) > 1 and any(", " in word for word in words):
        return f"{'; '.join(others)}; and {last}"
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
