"""From a user's columns to the numeric features that trees read.

An `Encoding` lists the table's columns, and the features derived from them. Each feature takes
a raw number from one column and gives `(raw - offset) / scale`.
"""

from dataclasses import dataclass
from typing import Literal

LARGEST_INPUT = 1e50  # larger numbers are refused, so that no feature can exceed `LARGEST`
SMALLEST_SCALE = 1e-100


@dataclass(frozen=True)
class Column:
    """A date counts as whole days since 1970. A category is compared as text."""

    name: str
    kind: Literal["number", "category", "date"]
    categories: tuple[str, ...] = ()  # in order of first appearance in the training rows


@dataclass(frozen=True)
class Feature:
    """The raw number depends on `kind`.

    value: the number or date itself, or `fill` where it is missing.
    indicator: 1 where the cell equals `category`, else 0.
    code: the category's position; `len(categories)` where it is missing or was never seen.
    missing: 1 where the cell is missing, else 0.
    """

    column: int
    kind: Literal["value", "indicator", "code", "missing"]
    category: str | None = None
    fill: float = 0.0
    offset: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True)
class Encoding:
    columns: tuple[Column, ...]
    features: tuple[Feature, ...]
