"""Make a law simpler where the rows allow: by giving a constant a value that removes it."""

import math
from collections.abc import Iterator

import numpy as np

from gpcore.expression.algebra import Algebra
from gpcore.expression.tree import Call, Constant, Node
from gpcore.search.laws import tuning
from gpcore.search.laws.fitting import FittedLaw, Fitter
from gpcore.search.laws.shapes import exponents, tunable, with_constant

_REMOVABLE = ("min", "max", "abs", "sqrt", "square", "log", "exp", "sin", "cos")


def simpler_trees(tree: Node, factor: np.ndarray, algebra: Algebra) -> Iterator[Node]:
    """The least harmful first. `factor` is the Cholesky factor of the fit's Hessian."""
    yield from _whole_exponents(tree, algebra)
    places, constants, powers = tunable(tree), tree.constants, exponents(tree)
    covariance = _covariance(factor[2:, 2:]).tolist()  # the factor's corner gives the inverse's
    options = []
    for i, place in enumerate(places):
        value, variance = constants[place], covariance[i][i]
        is_exponent = place in powers
        for size in tuning.USUAL_EXPONENTS if is_exponent else (0.0, 1.0):
            options.append((_rise(abs(value) - size, variance), place, math.copysign(size, value)))
        for j, other in enumerate(places[:i] if not is_exponent else ()):
            sign = math.copysign(1, value * constants[other])
            spread = variance + covariance[j][j] - 2 * sign * covariance[i][j]
            twin = sign * constants[other]
            options.append((_rise(value - twin, spread), place, twin))
    for rise, place, value in sorted(options):
        if rise < tuning.MOST_RISE:
            yield with_constant(tree, place, value)


def shorter_trees(law: FittedLaw, fitter: Fitter) -> list[Node]:
    """The tree without a branch, or without a function; those that move fewest rows first."""
    tree, row = law.tree, int(np.abs(law.scores).argmin())  # which is on the boundary
    nodes = list(enumerate(tree.walk()))
    branches = {at: node for at, node in nodes[1:] if not isinstance(node, Constant)}
    fixed = fitter.values(list(branches.values()))[:, row].tolist()
    trees = [tree.replace(at, Constant(value)) for at, value in zip(branches, fixed, strict=True)]
    trees += [
        tree.replace(at, operand)
        for at, node in nodes
        if node.symbol in _REMOVABLE
        for operand in node.children
    ]
    values = fitter.values(trees)
    agree = (values > values[:, row, None]) == (law.scores > 0)
    shares = np.abs(agree.mean(axis=1) - 0.5) + 0.5
    return [
        trees[i] for i in np.argsort(-shares, kind="stable") if shares[i] > tuning.LEAST_AGREEMENT
    ]


def _rise(change: float, variance: float) -> float:
    return change * change / (2 * variance) if variance > 0 else 0.0


def _covariance(factor: np.ndarray) -> np.ndarray:
    """A constant that does nothing has a variance of zero here."""
    inverse = np.eye(len(factor))
    with np.errstate(all="ignore"):
        factor = np.where(np.isfinite(factor), factor, 0)
        for row in range(len(factor)):
            inverse[row] = inverse[row] / factor[row, row] if factor[row, row] else 0
            inverse[row + 1 :] -= factor[row + 1 :, row, None] * inverse[row]
        return (inverse[:, :, None] * inverse[:, None]).sum(axis=0)


def _whole_exponents(tree: Node, algebra: Algebra) -> Iterator[Node]:
    """Under a logarithm only the exponents' ratios matter, so any of them may be made 1."""
    total = algebra.expand(*tree.children) if tree.symbol == "log" else {}
    if len(total) != 1:
        return
    (monomial,) = total
    for unit in sorted({abs(exponent) for _, exponent in monomial}, reverse=True):
        ratios = [exponent / unit for _, exponent in monomial]
        nearly = [
            abs(ratio - round(ratio)) < tuning.NEARLY_WHOLE
            and abs(ratio) < max(tuning.USUAL_EXPONENTS) + 0.5
            for ratio in ratios
        ]
        if sum(nearly) >= len(ratios) - 1 and sum(round(ratio) != 0 for ratio in ratios) > 1:
            factors = zip(monomial, ratios, nearly, strict=True)
            kept = [(base, float(round(r)) if whole else r) for (base, _), r, whole in factors]
            yield Call("log", algebra.product(tuple(own for own in kept if own[1])))
