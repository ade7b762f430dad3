"""Slow, plain versions of the engine's kernels, which the fast ones must equal."""

import math

import numpy as np

from gpcore.engine.primitives import APPROXIMATED
from gpcore.engine.trees import NAMES, new_forest
from gpcore.expression.tree import from_postfix


def postfix(*symbols):
    """A tree, written briefly."""
    return from_postfix(symbols)


def _saturated(value):
    return max(-1e150, min(1e150, value))


def _exp(power):
    return math.exp(max(-345, min(345, power)))


def _log(value):
    return math.log(max(value, 1e-150))


UNARY = {
    "neg": lambda a: -a,
    "abs": abs,
    "sqrt": lambda a: math.sqrt(abs(a)),
    "exp": _exp,
    "log": _log,
    "square": lambda a: _saturated(a * a),
    "sin": lambda a: math.sin(a) if abs(a) < 1e8 else 0.0,
    "cos": lambda a: math.cos(a) if abs(a) < 1e8 else 0.0,
}
BINARY = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: _saturated(a * b),
    "div": lambda a, b: 1.0 if abs(b) < 1e-150 else _saturated(a / b),
    "min": min,
    "max": max,
    "less": lambda a, b: float(a < b),
    "pow": lambda a, b: _exp(b * _log(a)),
}
EXACT = [name for name in (*UNARY, *BINARY) if name not in APPROXIMATED]


def interpret(tree, row, number=float):
    """One row through a stack machine, rounding each result with `number`."""
    stack = []
    for node in tree:
        if node in UNARY:
            value = UNARY[node](stack.pop())
        elif node in BINARY:
            second = stack.pop()
            value = BINARY[node](stack.pop(), second)
        else:
            value = row[node] if isinstance(node, int) else node
        stack.append(float(number(value)))
    (result,) = stack
    return result


def depth(tree):
    heights = []
    for node in tree:
        operands = 1 if node in UNARY else 2 if node in BINARY else 0
        heights.append(max([heights.pop() + 1 for _ in range(operands)], default=0))
    (height,) = heights
    return height


def random_tree(rng, names, n_features, constants, max_depth):
    if max_depth == 0 or rng.random() < 0.15:
        if len(constants) and rng.random() < 0.2:
            return (float(rng.choice(constants)),)
        return (int(rng.integers(n_features)),)
    name = str(rng.choice(names))
    operands = [
        random_tree(rng, names, n_features, constants, max_depth - 1)
        for _ in range(1 if name in UNARY else 2)
    ]
    return (*sum(operands, ()), name)


def plant(trees, n_features, constants=()):
    """Model trees as the engine's forest."""
    forest = new_forest(len(trees), max(map(len, trees)))
    for index, tree in enumerate(trees):
        forest.sizes[index] = len(tree)
        for position, node in enumerate(tree):
            if isinstance(node, str):
                node = -1 - NAMES.index(node)
            elif isinstance(node, float):
                node = n_features + list(constants).index(node)
            forest.codes[index, position] = node
    return forest


def least_error(outputs, signed_weights):
    """The weight of the wrong rows under the best of all thresholds, in either direction."""
    positive, weights = signed_weights > 0, np.abs(signed_weights)
    places = np.unique(outputs, return_inverse=True)[1]
    errors = weights[~positive].sum() + np.bincount(places, signed_weights).cumsum()
    return min(min(errors), weights.sum() - max(errors))


def pareto_ranks(risks, sizes):
    """How many points dominate each one; an earlier point dominates its repeats."""
    points = list(zip(risks, sizes, strict=True))
    return [
        sum(
            other[0] <= point[0] and other[1] <= point[1] and (other != point or j < i)
            for j, other in enumerate(points)
        )
        for i, point in enumerate(points)
    ]
