"""Which small changes would most improve a law, by the score test, without fitting any.

A change puts a donor expression at a site in the tree: added to the value there, or as a factor
of it. Near the parent, its effect on the scores is the site's derivative times the donor. So
thousands of changes are tested by one product of matrices, on the rows near the boundary.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import new_columns
from gpcore.engine.logistic import inner_products, sigmoid
from gpcore.engine.pool import evaluate_trees, new_loader
from gpcore.model.tree import Tree, branch_starts
from gpcore.search.laws.algebra import tunable
from gpcore.search.laws.fitting import LONGEST_LAW, Fitter, Law

ROWS = 256
FIRST_STEP = 0.02  # of a change's estimated size; the fit then moves all constants together
WRAPPER: Tree = (1.0, "mul")  # marks a donor as a defined primitive, however its body ends
_SUMS, _PRODUCTS = ("add", "sub"), ("mul", "div", "square", "sqrt", "pow")


class Site(NamedTuple):
    start: int
    stop: int
    scales: bool  # whether a donor multiplies the value here, or is added to it


def sites(tree: Tree) -> list[Site]:
    """Of a sum or a product only the whole is such a site, as its parts would act alike."""
    starts, parents = branch_starts(tree), [""] * len(tree)
    for position, node in enumerate(tree):
        child = position - 1
        while child >= starts[position]:
            parents[child], child = str(node), starts[child] - 1
    found = []
    for position, (node, parent) in enumerate(zip(tree, parents, strict=True)):
        is_constant = isinstance(node, float)
        if parent not in _SUMS and not (is_constant and parent in _PRODUCTS):
            found.append(Site(starts[position], position + 1, False))
        if parent not in _PRODUCTS and node != "log" and not is_constant:
            found.append(Site(starts[position], position + 1, True))
    return found


class Screen:
    def __init__(self, fitter: Fitter, random: np.random.Generator) -> None:
        self.fitter, self._random = fitter, random
        n_features, n_rows = fitter.columns.shape
        self._columns = new_columns(n_features, min(n_rows - 128, ROWS), np.float64)
        self._loader = new_loader(self._columns, 3 * LONGEST_LAW)

    def children(self, law: Law, scores: np.ndarray, donors: Sequence[Tree]) -> Iterator[Tree]:
        """Changed trees, the most promising first. `scores` are the law's, softened."""
        tree, places = law.tree, sites(law.tree)
        residual, root_curvature = self._draw_rows(scores, law.wrong)
        jacobian, slopes = self._derivatives(tree, places)
        basis = _orthonormal(jacobian * root_curvature)
        residual = residual - (inner_products(basis, residual[None]) * basis).sum(axis=0)
        slopes *= root_curvature
        values = self._donor_values(donors)
        factors = np.concatenate([residual[None], basis])[:, None] * slopes
        products = inner_products(factors.reshape(-1, len(residual)), values)
        pull, *shared = products.reshape(len(factors), len(places), len(donors))
        variance = inner_products(slopes * slopes, values * values)
        novelty = np.maximum(variance - sum(part * part for part in shared), 1e-7 * variance)
        sizes = np.divide(pull, novelty, out=np.zeros_like(pull), where=novelty > 1e-290)
        merit = sizes * pull / 2 - self._prices(tree, places, donors)
        merit[~(np.abs(sizes) > 0) | ~np.isfinite(merit)] = -np.inf
        # The softened scores are a multiple of the tree's values.
        gearing = law.weight * (scores.max() - scores.min()) / (np.ptp(law.scores) or 1.0) or 1.0
        for index in np.argsort(-merit, axis=None, kind="stable")[:40].tolist():
            place, donor = divmod(index, len(donors))
            if merit[place, donor] > -np.inf:
                reach = float(np.abs(values[donor]).max())
                size = float(sizes[place, donor] / gearing)
                yield from _changed(tree, places[place], donors[donor], size, reach)

    def _draw_rows(self, scores: np.ndarray, wrong: float) -> tuple[np.ndarray, np.ndarray]:
        """Load the rows that matter most. Returns their standardised residuals, and scales."""
        fitter, count = self.fitter, self._columns.shape[1]
        agrees = sigmoid(scores)
        chance, slope = wrong + (1 - 2 * wrong) * agrees, (1 - 2 * wrong) * agrees * (1 - agrees)
        deviation = np.sqrt(chance * (1 - chance))
        root_curvature, residual = slope / deviation, (fitter.targets - chance) / deviation
        odds = fitter.weights * root_curvature * (root_curvature + np.abs(residual) / 2) + 1e-300
        for _ in range(3):
            odds = np.minimum(odds * ((count - 1) / odds.sum()), 1.0)
        drawn = np.flatnonzero(np.diff(np.floor(odds.cumsum() + self._random.random()), prepend=0))
        rows = np.resize(drawn, count)
        self._columns[:] = fitter.columns[:, rows]
        scales = np.sqrt(fitter.weights[rows] / odds[rows])
        scales[len(drawn) :] = 0
        return residual[rows] * scales, root_curvature[rows] * scales

    def _values(self, trees: Sequence[Tree]) -> np.ndarray:
        self.fitter.count(len(trees), self._columns.shape[1])
        return evaluate_trees(self._loader, trees)

    def _derivatives(self, tree: Tree, places: list[Site]) -> tuple[np.ndarray, np.ndarray]:
        """Of the tree: ones, its values and one for each constant; and one for each site."""
        branches = self._values([tree[start:stop] for start, stop, _ in places])
        steps = (1e-7 * np.abs(branches).mean(axis=1) + 1e-140).tolist()
        nudged = [
            (*tree[:at], float(tree[at]) * (1 + 1e-5), *tree[at + 1 :]) for at in tunable(tree)
        ]
        for (_, stop, scales), step in zip(places, steps, strict=True):
            change = (1 + 1e-7, "mul") if scales else (step, "add")
            nudged.append((*tree[:stop], *change, *tree[stop:]))
        values = self._values([tree, *nudged])
        differences = values[1:] - values[0]
        divisors = [1e-7 if site.scales else step for site, step in zip(places, steps, strict=True)]
        by_site = differences[-len(places) :] / np.array(divisors)[:, None]
        ones = np.ones_like(values[:1])
        return np.concatenate([ones, values[:1], differences[: -len(places)]]), by_site

    def _donor_values(self, donors: Sequence[Tree]) -> np.ndarray:
        """A logarithm that is undefined on a few rows is taken as its least value there."""
        values = self._values(donors)
        for index in np.flatnonzero(values.min(axis=1) < -345).tolist():
            row = values[index]
            if donors[index][-1] == "log":
                defined = row > -345
                row[:] = np.maximum(row, row[defined].min()) if defined.mean() > 0.9 else 0
        return values

    def _prices(self, tree: Tree, places: list[Site], donors: Sequence[Tree]) -> np.ndarray:
        fitter = self.fitter
        used = {node for node in tree if isinstance(node, int)}
        prices = [
            fitter.node_price * ((2 if donor[-2:] == WRAPPER else len(donor)) + 2)
            + fitter.column_price * len({n for n in donor if isinstance(n, int)} - used)
            for donor in donors
        ]
        is_log = np.array([donor[-1] == "log" for donor in donors])
        scales = np.array([site.scales for site in places])[:, None]
        # A power is cheap once its exponent is whole. A logarithm is never added to anything.
        extra = np.where(is_log, np.where(scales == bool(used), -3, np.inf), 2 * scales)
        return np.array(prices) + np.where(extra < np.inf, extra * fitter.node_price, extra)


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    """By Gram and Schmidt, without the rows that the earlier ones span."""
    before, kept = (rows * rows).sum(axis=1), []
    for index, row in enumerate(rows):
        length = (row * row).sum()
        if 1e-14 * before[index] < length < np.inf:
            row /= np.sqrt(length)
            rows[index + 1 :] -= (rows[index + 1 :] * row).sum(axis=1)[:, None] * row
            kept.append(index)
    return rows[kept]


def _changed(tree: Tree, site: Site, donor: Tree, size: float, reach: float) -> Iterator[Tree]:
    """The ways to write one change, which agree while it is small."""
    changes: list[Tree] = [(FIRST_STEP * size, *donor, "mul", "add")]
    if site.scales and donor[-1] == "log":
        changes = [(*donor[:-1], FIRST_STEP * size, "pow", "mul")]
    elif site.scales:
        size = min(max(size, -0.7 / reach), 0.7 / reach)
        changes = [
            (1.0, size, *donor, "mul", "add", "mul"),
            (1.0, size, *donor, "mul", "sub", "div"),
        ]
        if donor[-1] in ("sin", "cos") or donor[-2:] == WRAPPER:
            changes[1] = (*donor, "mul")
    for change in changes:
        yield (*tree[: site.stop], *change, *tree[site.stop :])
