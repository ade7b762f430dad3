"""A report as plain data: sections of paragraphs, tables and figures.

Every string in it is plain text. Only `render` knows markup, so a user's name cannot become any.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

ABSENT = "–"


@dataclass(frozen=True)
class Number:
    """A table cell: CSV gets the value in full, and the other formats its text."""

    value: float
    text: str
    bold: bool = False

    def __str__(self) -> str:
        return self.text


Cell = str | Number


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False  # long reference tables open on a click


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    svg: str


@dataclass(frozen=True)
class Heading:
    text: str


Block = str | Heading | Table | Figure


@dataclass
class Section:
    """Its findings go to the top of the report."""

    title: str
    blocks: list[Block] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)


def _number(value: float, write: Callable[[float], str]) -> Number:
    value = float(value)
    return Number(value, ABSENT if math.isnan(value) else write(value).replace("-", "−"))


def rate(value: float, digits: int = 3) -> Number:
    return _number(value, lambda x: f"{x:.{digits}f}")


def signed(value: float, digits: int = 3) -> Number:
    """With more digits where it takes more to show that the value is not zero."""
    value = round(value, 12) + 0.0  # neither a rounding error nor a zero has a sign
    if value == 0:
        return rate(value, digits)
    return _number(value, lambda x: f"{x:+.{max(digits, math.ceil(-math.log10(abs(x))))}f}")


def share(value: float) -> Number:
    return _number(value, "{:.0%}".format)


def exact(value: float) -> Number:
    return _number(value, "{:,.10g}".format)


def amount(value: float) -> Number:
    """Three significant digits, or the whole number from 100 up."""
    return _number(value, lambda x: f"{x:,.0f}" if abs(x) >= 100 else f"{x:.3g}")


def p_value(value: float) -> Number:
    return _number(value, lambda p: "< 0.0001" if p < 0.0001 else f"{p:.2g}")


def p_is(value: float) -> str:
    text = p_value(value).text
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def bold_best(cells: Iterable[Number], *, lowest: bool = True) -> list[Number]:
    cells = list(cells)
    known = [cell for cell in cells if not math.isnan(cell.value)]
    if len(known) < 2:
        return cells
    best = (min if lowest else max)(known, key=lambda cell: cell.value)
    return [replace(cell, bold=math.isclose(cell.value, best.value)) for cell in cells]


def listed(items: Iterable[object]) -> str:
    *others, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
