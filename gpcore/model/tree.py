"""A fitted tree, and its value in float64, which is the definition that all else must match.

A tree is a tuple of nodes in postfix order. A `str` names a primitive, an `int` is a feature's
index and a `float` is a constant: `(0, 0.5, "mul")` is feature 0 times 0.5.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.engine.primitives import LARGEST, PRIMITIVES

Tree = tuple[str | int | float, ...]
Value = TypeVar("Value")


def fold(
    tree: Tree,
    feature: Callable[[int], Value],
    constant: Callable[[float], Value],
    apply: Callable[..., Value],
) -> Value:
    """Reduce a tree from the leaves up, calling `apply(name, *operands)` for each primitive."""
    stack: list[Value] = []
    for node in tree:
        if isinstance(node, str):
            arity = PRIMITIVES[node].arity
            stack[-arity:] = [apply(node, *stack[-arity:])]
        else:
            stack.append(feature(node) if isinstance(node, int) else constant(node))
    return stack[0]


def branch_starts(tree: Tree) -> list[int]:
    """For each node, where the subtree that it ends begins."""
    starts: list[int] = []
    for position, node in enumerate(tree):
        start = position
        for _ in range(PRIMITIVES[node].arity if isinstance(node, str) else 0):
            start = starts[start - 1]
        starts.append(start)
    return starts


class ArrayMaths:
    """`Maths` on numpy arrays."""

    where = staticmethod(np.where)
    minimum = staticmethod(np.minimum)
    maximum = staticmethod(np.maximum)
    abs = staticmethod(np.abs)
    sqrt = staticmethod(np.sqrt)

    def saturate(self, a: Any) -> Any:
        return a.clip(-LARGEST, LARGEST)

    def exp(self, a: Any) -> Any:
        return _libm("exp", a)

    def log(self, a: Any) -> Any:
        return _libm("ln", a)

    def sin(self, a: Any) -> Any:
        return _libm("sin", a)

    def cos(self, a: Any) -> Any:
        return _libm("cos", a)


def _libm(name: str, a: Any) -> np.ndarray:
    """The C library's function, which Arrow calls. numpy's own differ from one CPU to the next."""
    results = pc.call_function(name, [pa.array(np.ravel(a), pa.float64())])
    return results.to_numpy().reshape(np.shape(a))


def evaluate(tree: Tree, features: np.ndarray) -> np.ndarray:
    """The tree's output for each row of `features`; fastest when that is column-major."""
    maths = ArrayMaths()
    with np.errstate(all="ignore"):  # `where` computes the branch that it discards
        output: Any = fold(
            tree,
            lambda index: np.asarray(features[:, index], np.float64),
            np.float64,
            lambda name, *operands: PRIMITIVES[name].define(maths, *operands),
        )
    return np.broadcast_to(output, len(features))
