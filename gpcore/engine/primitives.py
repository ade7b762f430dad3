"""The one table that defines every basic primitive, for every input.

A definition is written against `Maths`, a handful of basic operations. The vector evaluator,
`predict` and each export supply their own `Maths`, so a new row here reaches all of them.

No definition gives infinity or NaN in float64, since Python, SQL, C and spreadsheets disagree
about both. Products and quotients saturate at `LARGEST`, which leaves room for a tree of
`MAX_TREE_NODES` to add them up and multiply the sums.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

LARGEST = 1e150
SMALLEST_DIVISOR = 1e-150
LARGEST_EXPONENT = 345.0  # exp(345) < LARGEST
# Past this, the last bit of an argument moves its sine by over 1e-8 and spreadsheets give errors.
LARGEST_ANGLE = 1e8
MAX_TREE_NODES = 10_000
MAX_DEFINITIONS, MAX_OPERANDS = 64, 8  # of primitives that are defined as expressions


class Maths(Protocol):
    """Basic operations on values that also support + - * /, unary minus and `<`.

    Any operand may be a Python float. `where` may compute both branches or just the one it picks,
    so the other branch may be invalid, but must be harmless.
    """

    def where(self, condition: Any, yes: Any, no: Any) -> Any: ...
    def saturate(self, a: Any) -> Any: ...
    def minimum(self, a: Any, b: Any) -> Any: ...
    def maximum(self, a: Any, b: Any) -> Any: ...
    def abs(self, a: Any) -> Any: ...
    def sqrt(self, a: Any) -> Any: ...
    def exp(self, a: Any) -> Any: ...
    def log(self, a: Any) -> Any: ...
    def sin(self, a: Any) -> Any: ...
    def cos(self, a: Any) -> Any: ...


class Primitive(NamedTuple):
    """`define(maths, *operands)` is the primitive's value."""

    arity: int
    define: Callable[..., Any]


def _exp(m: Maths, a: Any) -> Any:
    return m.exp(m.maximum(m.minimum(a, LARGEST_EXPONENT), -LARGEST_EXPONENT))


def _log(m: Maths, a: Any) -> Any:
    """It never falls as `a` rises, so `log(a) > log(c)` says just what `a > c` does."""
    return m.log(m.maximum(a, SMALLEST_DIVISOR))


PRIMITIVES: dict[str, Primitive] = {
    "add": Primitive(2, lambda m, a, b: a + b),
    "sub": Primitive(2, lambda m, a, b: a - b),
    "mul": Primitive(2, lambda m, a, b: m.saturate(a * b)),
    "div": Primitive(
        2, lambda m, a, b: m.where(m.abs(b) < SMALLEST_DIVISOR, 1.0, m.saturate(a / b))
    ),
    "neg": Primitive(1, lambda m, a: -a),
    "sin": Primitive(1, lambda m, a: m.where(m.abs(a) < LARGEST_ANGLE, m.sin(a), 0.0)),
    "cos": Primitive(1, lambda m, a: m.where(m.abs(a) < LARGEST_ANGLE, m.cos(a), 0.0)),
    "exp": Primitive(1, _exp),
    "sqrt": Primitive(1, lambda m, a: m.sqrt(m.abs(a))),
    "abs": Primitive(1, lambda m, a: m.abs(a)),
    "min": Primitive(2, lambda m, a, b: m.minimum(a, b)),
    "max": Primitive(2, lambda m, a, b: m.maximum(a, b)),
    "less": Primitive(2, lambda m, a, b: m.where(a < b, 1.0, 0.0)),
    "square": Primitive(1, lambda m, a: m.saturate(a * a)),
    "log": Primitive(1, _log),
    "pow": Primitive(2, lambda m, a, b: _exp(m, b * _log(m, a))),
}
# The vector evaluator gives all others to the last bit in float64.
APPROXIMATED = frozenset({"sin", "cos", "exp", "log", "pow"})
