"""A fitted law, and what it costs: its loss on the rows, and the price of stating it."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import inner, log_sum_exp, sigmoid
from gpcore.engine.pool import evaluate_trees, new_loader
from gpcore.engine.primitives import SMALLEST_DIVISOR
from gpcore.engine.trees import decode, encode
from gpcore.model.digits import rounded
from gpcore.model.expressions import Definition
from gpcore.model.tree import Tree, branch_starts
from gpcore.search.laws import likelihood
from gpcore.search.laws.algebra import expand, restrict, tunable
from gpcore.search.laws.likelihood import MOST_CONSTANTS, new_workspace, tune

LONGEST_LAW = 33
NODE_PRICE, CONSTANT_PRICE = 0.9, 1.5  # in nats
SURCHARGES: dict[object, int] = {
    "sin": 3,
    "cos": 3,
    "min": 2,
    "max": 2,
    "exp": 1,
    "log": 1,
    "abs": 1,
}  # in nodes
PRIOR, ROWS_FOR_FULL_PRIOR = 2.5, 200
OPTIMISM, DEAR = 0.45, 60.0
SOFT_ROWS = 40  # that lie on a softened boundary


class Law(NamedTuple):
    """The class is where `intercept + weight * tree` is above zero, but for a share `wrong`."""

    tree: Tree
    intercept: float
    weight: float
    wrong: float
    loss: float  # summed over the rows
    price: float
    scores: np.ndarray
    factor: np.ndarray  # the Cholesky factor of the Hessian, by intercept, weight and constants

    @property
    def cost(self) -> float:
        return self.loss + self.price


class Rules(NamedTuple):
    """Which laws may be stated, and at what price."""

    primitives: Collection[str]
    max_nodes: int  # with the weight and the intercept
    parsimony: float
    column_price: float  # it grows with the number of columns that one is picked from
    definitions: Sequence[Definition] = ()


class Fitter:
    """Fits trees to one class's labels. `columns` is (features, rows), in whole blocks."""

    def __init__(
        self, columns: np.ndarray, targets: np.ndarray, weights: np.ndarray, rules: Rules
    ) -> None:
        self.columns, self.targets, self.weights, self.rules = columns, targets, weights, rules
        # The usual prices are what keeps a law true, so they never fall.
        self._markup = math.sqrt(max(rules.parsimony, 1.0))
        self.node_price = self._markup * NODE_PRICE
        self.column_price = self._markup * rules.column_price
        self.evaluations = self.rows_evaluated = 0
        self.total_weight = math.fsum(weights)
        self._loader = new_loader(columns, 4 * LONGEST_LAW)
        prior = PRIOR * min(self.total_weight / ROWS_FOR_FULL_PRIOR, 1.0)
        self._space = new_workspace(targets, weights, prior)

    def count(self, evaluations: int, rows: int) -> None:
        self.evaluations += evaluations
        self.rows_evaluated += evaluations * rows

    def expected_loss(self, law: Law) -> float:
        """On new rows. The longer a law, the more of its fit is luck that they will not repeat."""
        price = law.price / self._markup
        return law.loss + price * (OPTIMISM + price / DEAR)

    def price(self, tree: Tree) -> float:
        """Infinite for a tree past a limit, or outside the primitives."""
        spelled = restrict(tree, self.rules.primitives)
        constants = len(tunable(tree))
        features = {node for node in tree if isinstance(node, int)}
        if not features:
            return 0.0
        if (
            spelled is None
            or len(spelled) > min(self.rules.max_nodes - 3, LONGEST_LAW)
            or constants > MOST_CONSTANTS
        ):
            return math.inf
        nodes = len(tree) + sum([SURCHARGES.get(node, 0) for node in tree])
        if tree[-1] == "log":  # it is not printed, and a product of powers is the likeliest law
            nodes -= 3
        price = self.node_price * nodes + self._markup * CONSTANT_PRICE * constants
        return price + self.column_price * len(features)

    def fit(
        self,
        tree: Tree,
        scores: np.ndarray,
        wrong: float,
        bar: float = math.inf,
        fixed: Collection[int] = (),
    ) -> Law:
        """Tune the tree's constants, but for those at the positions `fixed`.

        The fit starts from `scores` and `wrong`, and may give up if it would cost over `bar`.
        """
        n_features, space, price = len(self.columns), self._space, self.price(tree)
        forest, pool = encode([tree], n_features)
        free = forest.codes[0, [at for at in tunable(tree) if at not in fixed]] - n_features
        tune(self._loader, space, forest.codes[0], pool, free, scores, wrong, bar - price)
        intercept, weight, wrong, loss, _, _, evaluations = space.numbers[0].tolist()
        self.count(int(evaluations), len(scores))
        size = len(free) + 2
        with np.errstate(invalid="ignore"):
            factor = space.factor[:size, :size] * space.scales[:size, None]
        tuned = decode(forest.codes[0], n_features, pool)
        scores = space.rows[likelihood.SCORES].copy()
        return Law(tuned, intercept, weight, wrong, loss, price, scores, factor)

    def refit(self, law: Law) -> Law:
        """A law that was fitted to other rows, on these."""
        scores = law.intercept + law.weight * self.values([law.tree])[0]
        return self.fit(law.tree, self.softened(law._replace(scores=scores)), law.wrong)

    def constant(self) -> Law:
        return self.fit((1.0,), np.zeros_like(self.weights), 1e-9)

    def loss(self, scores: np.ndarray, wrong: float) -> float:
        """What `fit` calls the loss, of scores as they are."""
        margins, zeros = scores * (2 * self.targets - 1), np.zeros_like(scores)
        odds = rounded(math.log(wrong / (1 - wrong)), 6)
        losses = log_sum_exp([zeros, -margins]) - log_sum_exp([zeros, odds - margins])
        return inner(losses + rounded(-math.log1p(-wrong), 6), self.weights)

    def values(self, trees: Sequence[Tree]) -> np.ndarray:
        self.count(len(trees), len(self.weights))
        return evaluate_trees(self._loader, trees)

    def softened(self, law: Law) -> np.ndarray:
        """The law's scores, shrunk until enough rows are in doubt to guide a change of it."""
        scores, wanted = law.scores, min(SOFT_ROWS, self.total_weight / 6) / 4
        for _ in range(4):
            chances = sigmoid(scores)
            doubt = inner(chances * (1 - chances), self.weights)
            if doubt > 0.9 * wanted:
                break
            scores = scores * max(doubt / wanted, 0.1)
        return scores

    def is_sound(self, tree: Tree) -> bool:
        """Whether it is defined but for an outer logarithm, whose guard keeps the boundary true."""
        return self.is_defined(tree[:-1] if tree[-1] == "log" else tree)

    def is_defined(self, tree: Tree) -> bool:
        """Whether the rows stay clear of poles, and of logarithms and roots that need a guard.

        An `abs` must have something to do, or it would turn the law over where no row has been.
        """
        starts, names, operands = branch_starts(tree), [], []
        for position, node in enumerate(tree):
            if node in ("log", "sqrt", "pow", "div", "abs"):
                end = starts[position - 1] if node == "pow" else position
                parts = [tree[starts[end - 1] : end]]
                if node == "div" and len(divisor := expand(parts[0])) == 1:  # b² has a pole too
                    parts += [
                        base[:-1] if base[-1] == "abs" else base for base, _ in next(iter(divisor))
                    ]
                names += [node] * len(parts)
                operands += parts
        values = self.values(operands)
        return all(map(_is_within_domain, names, values.min(axis=1), values.max(axis=1)))


def _is_within_domain(name: object, low: float, high: float) -> bool:
    if name == "abs":
        return low < 0 < high
    if name == "div":
        return low > SMALLEST_DIVISOR or high < -SMALLEST_DIVISOR
    return low > SMALLEST_DIVISOR or (name != "log" and low == 0)
