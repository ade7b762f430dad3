"""Which small changes would most improve a law, by the score test, without fitting any.

A change puts a donor expression at a site in the tree: added to the value there, or as a factor
of it. Near the parent, its effect on the scores is the site's derivative times the donor. So
thousands of changes are tested by one product of matrices, on the rows near the boundary.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gpcore.engine.evaluation import new_columns
from gpcore.engine.logistic import inner_products
from gpcore.engine.pool import new_loader
from gpcore.expression.tree import Call, Constant, Node
from gpcore.search.codes import values_of
from gpcore.search.laws import tuning
from gpcore.search.laws.fitting import FittedLaw, Fitter, Wrong
from gpcore.search.laws.shapes import ONE, tunable, with_constant

_SUMS, _PRODUCTS = ("add", "sub"), ("mul", "div", "square", "sqrt", "pow")


class Site(NamedTuple):
    position: int  # among the tree's subtrees
    branch: Node
    scales: bool  # whether a donor multiplies the value here, or is added to it


def sites(tree: Node) -> list[Site]:
    """Of a sum or a product only the whole is such a site, as its parts would act alike."""
    found, parents = [], [""]
    for position, node in enumerate(tree.walk()):
        parent, is_constant = parents.pop(), isinstance(node, Constant)
        parents += [node.symbol] * len(node.children)
        if parent not in _SUMS and not (is_constant and parent in _PRODUCTS):
            found.append(Site(position, node, False))
        if parent not in _PRODUCTS and node.symbol != "log" and not is_constant:
            found.append(Site(position, node, True))
    return found


def marked(call: Node) -> Node:
    """A donor that is known for a defined primitive, however its body ends."""
    return call * ONE


def is_marked(donor: Node) -> bool:
    return donor.symbol == "mul" and donor.children[1] is ONE


class Screen:
    def __init__(self, fitter: Fitter, random: np.random.Generator) -> None:
        self.fitter, self._random = fitter, random
        n_features, n_rows = fitter.columns.shape
        self._columns = new_columns(n_features, min(n_rows - 128, tuning.SCREENED_ROWS), np.float64)
        self._loader = new_loader(self._columns, 3 * tuning.LONGEST_LAW)

    def children(
        self, law: FittedLaw, scores: np.ndarray, donors: Sequence[Node]
    ) -> Iterator[Node]:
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
        merit = sizes * pull / 2 - self._penalties(tree, places, donors)
        merit[~(np.abs(sizes) > 0) | ~np.isfinite(merit)] = -np.inf
        # The softened scores are a multiple of the tree's values.
        gearing = law.weight * (scores.max() - scores.min()) / (np.ptp(law.scores) or 1.0) or 1.0
        for index in _best(merit.ravel()):
            place, donor = divmod(index, len(donors))
            if merit[place, donor] > -np.inf:
                reach = float(np.abs(values[donor]).max())
                size = float(sizes[place, donor] / gearing)
                yield from _changed(tree, places[place], donors[donor], size, reach)

    def _draw_rows(self, scores: np.ndarray, wrong: Wrong) -> tuple[np.ndarray, np.ndarray]:
        """Load the rows that matter most. Returns their standardised residuals, and scales."""
        fitter, count = self.fitter, self._columns.shape[1]
        _, pull, curvature = fitter.assess(scores, wrong)
        root_curvature = np.sqrt(curvature / (fitter.weights + 1e-300))
        residual = pull / (fitter.weights * root_curvature + 1e-300)
        odds = fitter.weights * root_curvature * (root_curvature + np.abs(residual) / 2) + 1e-300
        for _ in range(3):
            odds = np.minimum(odds * ((count - 1) / odds.sum()), 1.0)
        drawn = np.flatnonzero(np.diff(np.floor(odds.cumsum() + self._random.random()), prepend=0))
        rows = np.resize(drawn, count)
        self._columns[:] = fitter.columns[:, rows]
        scales = np.sqrt(fitter.weights[rows] / odds[rows])
        scales[len(drawn) :] = 0
        return residual[rows] * scales, root_curvature[rows] * scales

    def _values(self, trees: Sequence[Node]) -> np.ndarray:
        self.fitter.count(len(trees), self._columns.shape[1])
        return values_of(trees, self._loader)

    def _derivatives(self, tree: Node, places: list[Site]) -> tuple[np.ndarray, np.ndarray]:
        """Of the tree: ones, its values and one for each constant; and one for each site."""
        branches = self._values([site.branch for site in places])
        steps = (1e-7 * np.abs(branches).mean(axis=1) + 1e-140).tolist()
        constants = tree.constants
        nudged = [with_constant(tree, at, constants[at] * (1 + 1e-5)) for at in tunable(tree)]
        for (position, branch, scales), step in zip(places, steps, strict=True):
            nudged.append(tree.replace(position, branch * (1 + 1e-7) if scales else branch + step))
        values = self._values([tree, *nudged])
        differences = values[1:] - values[0]
        divisors = [1e-7 if site.scales else step for site, step in zip(places, steps, strict=True)]
        by_site = differences[-len(places) :] / np.array(divisors)[:, None]
        ones = np.ones_like(values[:1])
        return np.concatenate([ones, values[:1], differences[: -len(places)]]), by_site

    def _donor_values(self, donors: Sequence[Node]) -> np.ndarray:
        """A logarithm that is undefined on a few rows is taken as its least value there."""
        values = self._values(donors)
        for index in np.flatnonzero(values.min(axis=1) < -345).tolist():
            row = values[index]
            if donors[index].symbol == "log":
                defined = row > -345
                row[:] = (
                    np.maximum(row, row[defined].min())
                    if defined.mean() > tuning.DEFINED_SHARE
                    else 0
                )
        return values

    def _penalties(self, tree: Node, places: list[Site], donors: Sequence[Node]) -> np.ndarray:
        fitter = self.fitter
        used = set(tree.features)
        penalties = [
            fitter.node_penalty * ((2 if is_marked(donor) else donor.size) + 2)
            + fitter.column_penalty * len(set(donor.features) - used)
            for donor in donors
        ]
        is_log = np.array([donor.symbol == "log" for donor in donors])
        scales = np.array([site.scales for site in places])[:, None]
        # A power is cheap once its exponent is whole. A logarithm is never added to anything.
        extra = np.where(
            is_log, np.where(scales == bool(used), -tuning.PRODUCT_DISCOUNT, np.inf), 2 * scales
        )
        return np.array(penalties) + np.where(extra < np.inf, extra * fitter.node_penalty, extra)


def _best(merit: np.ndarray) -> list[int]:
    """The places of the highest, in order. Of equals, the first comes first on any CPU."""
    count = min(tuning.MOST_CHANGES, len(merit))
    places = np.flatnonzero(merit >= np.partition(merit, -count)[-count])
    return places[np.argsort(-merit[places], kind="stable")[:count]].tolist()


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


def _changed(tree: Node, site: Site, donor: Node, size: float, reach: float) -> Iterator[Node]:
    """The ways to write one change, which agree while it is small."""
    own = site.branch
    if not site.scales:
        changes = [own + tuning.FIRST_STEP * size * donor]
    elif donor.symbol == "log":
        changes = [own * Call("pow", *donor.children, Constant(tuning.FIRST_STEP * size))]
    else:
        change = (
            min(max(size, -tuning.LARGEST_SCALING / reach), tuning.LARGEST_SCALING / reach) * donor
        )
        is_whole_factor = donor.symbol in ("sin", "cos") or is_marked(donor)
        changes = [own * (1 + change), own * donor if is_whole_factor else own / (1 - change)]
    return (tree.replace(site.position, branch) for branch in changes)
