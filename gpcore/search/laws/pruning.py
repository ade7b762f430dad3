"""Make a law simpler where the rows allow: by giving a constant a value that removes it."""

import math
from collections.abc import Iterator

import numpy as np

from gpcore.model.tree import Tree, branch_starts
from gpcore.search.laws.algebra import expand, product, tunable
from gpcore.search.laws.fitting import Fitter, Law

USUAL_EXPONENTS = (0.0, 0.5, 1.0, 2.0, 3.0, 4.0)
MOST_RISE = 25.0  # in the loss, by Wald's estimate, for a simpler tree to be worth a fit
LEAST_AGREEMENT = 0.93
NEARLY_WHOLE = 0.2


def simpler_trees(tree: Tree, factor: np.ndarray) -> Iterator[Tree]:
    """The least harmful first. `factor` is the Cholesky factor of the fit's Hessian."""
    yield from _whole_exponents(tree)
    places = tunable(tree)
    covariance = _covariance(factor)[2:, 2:].tolist()
    options = []
    for i, position in enumerate(places):
        value, variance = float(tree[position]), covariance[i][i]
        is_exponent = tree[position + 1 : position + 2] == ("pow",)
        for size in USUAL_EXPONENTS if is_exponent else (0.0, 1.0):
            options.append(
                (_rise(abs(value) - size, variance), position, math.copysign(size, value))
            )
        for j, other in enumerate(places[:i] if not is_exponent else ()):
            sign = math.copysign(1, value * float(tree[other]))
            spread = variance + covariance[j][j] - 2 * sign * covariance[i][j]
            twin = sign * float(tree[other])
            options.append((_rise(value - twin, spread), position, twin))
    for rise, position, value in sorted(options):
        if rise < MOST_RISE:
            yield (*tree[:position], value, *tree[position + 1 :])


def shorter_trees(law: Law, fitter: Fitter) -> list[Tree]:
    """The tree without a branch, or without a function; those that move fewest rows first."""
    tree, starts, trees = law.tree, branch_starts(law.tree), []
    row = int(np.abs(law.scores).argmin())  # on the boundary
    ends = [end for end in range(1, len(tree)) if not isinstance(tree[end - 1], float)]
    values = fitter.values([tree[starts[end - 1] : end] for end in ends])[:, row].tolist()
    for end, value in zip(ends, values, strict=True):
        trees.append((*tree[: starts[end - 1]], value, *tree[end:]))
    for position, node in enumerate(tree):
        if node in ("min", "max"):
            first, second = starts[position], starts[position - 1]
            trees += [tree[:second] + tree[position + 1 :]]
            trees += [tree[:first] + tree[second:position] + tree[position + 1 :]]
        elif node in ("abs", "sqrt", "square", "log", "exp", "sin", "cos"):
            trees.append(tree[:position] + tree[position + 1 :])
    values = fitter.values(trees)
    agree = (values > values[:, row, None]) == (law.scores > 0)
    shares = np.abs(agree.mean(axis=1) - 0.5) + 0.5
    return [trees[i] for i in np.argsort(-shares, kind="stable") if shares[i] > LEAST_AGREEMENT]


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


def _whole_exponents(tree: Tree) -> Iterator[Tree]:
    """Under a logarithm only the exponents' ratios matter, so any of them may be made 1."""
    total = expand(tree[:-1]) if tree[-1] == "log" else {}
    if len(total) != 1:
        return
    (monomial,) = total
    for unit in sorted({abs(exponent) for _, exponent in monomial}, reverse=True):
        ratios = [exponent / unit for _, exponent in monomial]
        nearly = [abs(ratio - round(ratio)) < NEARLY_WHOLE and abs(ratio) < 4.5 for ratio in ratios]
        if sum(nearly) >= len(ratios) - 1 and sum(round(ratio) != 0 for ratio in ratios) > 1:
            factors = zip(monomial, ratios, nearly, strict=True)
            kept = [(base, float(round(r)) if whole else r) for (base, _), r, whole in factors]
            yield (*product(tuple(kept)), "log")
