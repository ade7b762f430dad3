"""What is sure of a tree's values, by interval arithmetic, and where its guards would act.

`RangeMaths` is one more `Maths`, so the range of every primitive follows from its definition.
Rounding is monotone, so bounds that are computed in float64 hold for the float64 values.
"""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gpcore.engine.primitives import LARGEST, SMALLEST_DIVISOR
from gpcore.expression.tree import OPERATIONS, Constant, Node, Variable, unknown_subtrees

Ends = tuple[float, float]
ANY: Ends = -LARGEST, LARGEST
FLAG: Ends = 0.0, 1.0
_LARGEST_SAFE_EXPONENT = 700.0
_SLACK = 1e-12  # relative, since a maths library's exp and log need not be monotone in the last bit


class Range:
    """The values from `low` to `high`. One object is one quantity, so `a * a` is never negative."""

    __slots__ = "high", "low"

    def __init__(self, low: float = -math.inf, high: float = math.inf) -> None:
        self.low, self.high = low, high

    def __add__(self, other: "Range | float") -> "Range":
        return _corners(operator.add, self, _lifted(other))

    def __sub__(self, other: "Range | float") -> "Range":
        return _corners(operator.sub, self, _lifted(other))

    def __rsub__(self, other: float) -> "Range":
        return _lifted(other) - self

    def __mul__(self, other: "Range | float") -> "Range":
        product = _corners(operator.mul, self, _lifted(other))
        return Range(max(product.low, 0.0), product.high) if other is self else product

    def __truediv__(self, other: "Range | float") -> "Range":
        divisor = _lifted(other)
        if divisor.low > 0 or divisor.high < 0:
            return _corners(operator.truediv, self, divisor)
        return Range(0.0) if self.low >= 0 and divisor.low >= 0 else Range()

    def __neg__(self) -> "Range":
        return Range(-self.high, -self.low)

    def __lt__(self, other: "Range | float") -> "Range":
        """Of the condition's value, 0 or 1."""
        bound = _lifted(other)
        return Range(
            float(self.high < bound.low), float(self.low < bound.high and other is not self)
        )


def _lifted(value: Range | float) -> Range:
    return value if isinstance(value, Range) else Range(value, value)


def _corners(apply: Callable[[float, float], float], a: Range, b: Range) -> Range:
    corners = apply(a.low, b.low), apply(a.low, b.high), apply(a.high, b.low), apply(a.high, b.high)
    return Range() if any(map(math.isnan, corners)) else Range(min(corners), max(corners))


class RangeMaths:
    """`Maths` on ranges."""

    def where(self, condition: Range, yes: Range | float, no: Range | float) -> Range:
        a, b = _lifted(yes), _lifted(no)
        if condition.low == condition.high:
            return a if condition.low else b
        return Range(min(a.low, b.low), max(a.high, b.high))

    def saturate(self, a: Range) -> Range:
        return Range(min(max(a.low, -LARGEST), LARGEST), min(max(a.high, -LARGEST), LARGEST))

    def minimum(self, a: Range, other: Range | float) -> Range:
        b = _lifted(other)
        return Range(min(a.low, b.low), min(a.high, b.high))

    def maximum(self, a: Range, other: Range | float) -> Range:
        b = _lifted(other)
        return Range(max(a.low, b.low), max(a.high, b.high))

    def abs(self, a: Range) -> Range:
        return Range(max(a.low, -a.high, 0.0), max(-a.low, a.high))

    def sqrt(self, a: Range) -> Range:
        return Range(math.sqrt(max(a.low, 0.0)), math.sqrt(max(a.high, 0.0)))

    def exp(self, a: Range) -> Range:
        if a.high > _LARGEST_SAFE_EXPONENT:
            return Range(0.0)
        return _widened(math.exp(a.low), math.exp(a.high))

    def log(self, a: Range) -> Range:
        return _widened(math.log(a.low), math.log(a.high)) if a.low > 0 else Range()

    def sin(self, a: Range) -> Range:
        return Range(-1.0, 1.0)

    cos = sin


def _widened(low: float, high: float) -> Range:
    return Range(low - _SLACK * abs(low), high + _SLACK * abs(high))


class Ranges:
    """The range of any tree, while each feature stays between its `ends`."""

    def __init__(self, ends: Sequence[Ends]) -> None:
        self._ends = ends
        self._known: dict[Node, Range] = {}

    def of(self, tree: Node) -> Range:
        known, maths = self._known, RangeMaths()
        for node in unknown_subtrees(tree, known):
            if isinstance(node, Variable):
                known[node] = Range(*self._ends[node.symbol])
            elif isinstance(node, Constant):
                known[node] = _lifted(node.symbol)
            else:
                operands = [known[child] for child in node.children]
                known[node] = OPERATIONS[node.symbol].define(maths, *operands)
        return known[tree]


# For each primitive that arithmetic leaves undefined somewhere: which operand, and for what values.
DOMAINS: dict[str, tuple[int, Callable[[Any], Any]]] = {
    "div": (1, lambda value: abs(value) < SMALLEST_DIVISOR),
    "log": (0, lambda value: value < SMALLEST_DIVISOR),
    "pow": (0, lambda value: value < 0),
    "sqrt": (0, lambda value: value < 0),
}


def guarded_operands(tree: Node) -> Iterator[tuple[str, Node]]:
    """The name of each call in `DOMAINS`, with the operand that its guard looks at."""
    for node in tree.walk():
        if node.symbol in DOMAINS:
            yield node.symbol, node.children[DOMAINS[node.symbol][0]]


def is_undefined(name: str, operand: Any) -> Any:
    """For each value of a guarded operand, whether only the guard gives the call a value."""
    return DOMAINS[name][1](operand)
