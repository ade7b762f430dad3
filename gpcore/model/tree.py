"""A fitted tree, and its value in float64, which is the definition that all else must match.

A tree is a tuple of nodes in postfix order. A `str` names a primitive, an `int` is a feature's
index and a `float` is a constant: `(0, 0.5, "mul")` is feature 0 times 0.5.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.engine.primitives import LARGEST, PRIMITIVES

Tree = tuple[str | int | float, ...]
Value = TypeVar("Value")
MAX_SHARED_CELLS = 32_000_000  # rows times distinct subtrees, of which few are alive at once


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

    minimum = staticmethod(np.minimum)
    maximum = staticmethod(np.maximum)
    abs = staticmethod(np.abs)
    sqrt = staticmethod(np.sqrt)

    def where(self, condition: Any, yes: Any, no: Any) -> Any:
        """A guard usually says the same of every row, which is far cheaper to see than to apply."""
        count, shape = np.count_nonzero(condition), np.shape(condition)
        chosen = yes if count else no
        if shape and count in (0, condition.size) and np.shape(chosen) == shape:
            return chosen
        return np.where(condition, yes, no)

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


def evaluate_all(trees: Iterable[Tree], features: np.ndarray) -> Iterator[np.ndarray]:
    """What `evaluate` gives for each tree. Neighbours compute the subtrees that they share once."""
    most = MAX_SHARED_CELLS // max(len(features), 1)
    subtrees: dict[tuple[Any, ...], int] = {}  # a leaf, or a primitive and its operands' numbers
    roots: list[int] = []

    def number(*key: Any) -> int:
        return subtrees.setdefault(key, len(subtrees))

    for tree in trees:
        if len(subtrees) + len(tree) > most:
            yield from _evaluate_shared(list(subtrees), roots, features)
            subtrees, roots = {}, []
        if len(tree) > most:
            yield evaluate(tree, features)
        else:
            roots.append(fold(tree, number, lambda value: number(None, value.hex()), number))
    yield from _evaluate_shared(list(subtrees), roots, features)


def _evaluate_shared(
    subtrees: list[tuple[Any, ...]], roots: list[int], features: np.ndarray
) -> Iterator[np.ndarray]:
    uses = Counter(roots + [part for name, *parts in subtrees if name for part in parts])
    maths, done = ArrayMaths(), 0
    values: dict[int, Any] = {}

    def use(number: int) -> Any:
        uses[number] -= 1
        return values[number] if uses[number] else values.pop(number)

    for root in roots:
        with np.errstate(all="ignore"):
            while done <= root:
                head, *parts = subtrees[done]
                if isinstance(head, str):
                    values[done] = PRIMITIVES[head].define(maths, *map(use, parts))
                elif head is None:
                    values[done] = np.float64(float.fromhex(parts[0]))
                else:
                    values[done] = np.asarray(features[:, head], np.float64)
                done += 1
        yield np.broadcast_to(use(root), len(features))
