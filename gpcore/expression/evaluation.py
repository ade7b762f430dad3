"""A tree's value in float64, the definition that the engine and every export must match."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpcore.engine.primitives import LARGEST
from gpcore.expression.tree import OPERATIONS, Node, Variable, unknown_subtrees

MAX_SHARED_CELLS = 32_000_000  # rows times distinct subtrees, of which few are alive at once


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


def _libm(name: str, a: Any) -> Any:
    """The C library's function, which Arrow calls. numpy's own differ from one CPU to the next."""
    if not np.shape(a):  # Arrow's call costs as much as a thousand of these
        return np.float64(getattr(math, "log" if name == "ln" else name)(a))
    results = pc.call_function(name, [pa.array(np.ravel(a), pa.float64())])
    return results.to_numpy().reshape(np.shape(a))


def apply(name: str, *operands: Any) -> Any:
    """The value of one operation, on arrays or numpy's numbers."""
    with np.errstate(all="ignore"):  # `where` computes the branch that it discards
        return OPERATIONS[name].define(ArrayMaths(), *operands)


def constant_value(name: str, *operands: float) -> float:
    """The value of an operation whose operands are all known."""
    return float(apply(name, *map(np.float64, operands)))


def evaluate(tree: Node, features: np.ndarray) -> np.ndarray:
    """The tree's output for each row of `features`; fastest when that is column-major."""
    return next(evaluate_all([tree], features))


def evaluate_all(trees: Iterable[Node], features: np.ndarray) -> Iterator[np.ndarray]:
    """Each tree's outputs. A subtree that neighbours share is computed once."""
    most = MAX_SHARED_CELLS // max(len(features), 1)
    slots: dict[Node, int] = {}  # each distinct subtree's place in the order of computing
    roots: list[int] = []
    for tree in trees:
        if len(slots) + tree.size > most:
            yield from _run(slots, roots, features)
            slots, roots = {}, []
        for node in unknown_subtrees(tree, slots):
            slots[node] = len(slots)
        roots.append(slots[tree])
    yield from _run(slots, roots, features)


def _run(slots: dict[Node, int], roots: list[int], features: np.ndarray) -> Iterator[np.ndarray]:
    """Compute the subtrees in order, and let go of each one's values after their last use."""
    steps = [(node, [*map(slots.__getitem__, node.children)]) for node in slots]
    last_uses = {slot: step for step, (_, operands) in enumerate(steps) for slot in operands}
    wanted, maths, done = Counter(roots), ArrayMaths(), 0
    values: dict[int, Any] = {}
    for root in roots:
        with np.errstate(all="ignore"):  # as in `apply`
            while done <= root:
                node, operands = steps[done]
                if operands:
                    values[done] = OPERATIONS[node.symbol].define(maths, *map(values.get, operands))
                elif isinstance(node, Variable):
                    values[done] = np.asarray(features[:, node.symbol], np.float64)
                else:
                    values[done] = np.float64(node.symbol)
                for slot in operands:
                    if last_uses[slot] == done and not wanted.get(slot):
                        values.pop(slot, None)
                done += 1
        wanted[root] -= 1
        is_needed = wanted[root] or last_uses.get(root, -1) >= done
        yield np.broadcast_to(values[root] if is_needed else values.pop(root), len(features))
