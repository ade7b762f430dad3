"""A fitted law, and what it costs: its loss on the rows, and the penalty of stating it."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import inner, sigmoid
from gpcore.engine.pool import new_loader
from gpcore.engine.trees import encode
from gpcore.expression.algebra import Algebra
from gpcore.expression.parser import Definition
from gpcore.expression.ranges import guarded_operands, is_undefined
from gpcore.expression.tree import Constant, Node, Variable, spelled_with
from gpcore.search.codes import values_of
from gpcore.search.laws import likelihood, tuning
from gpcore.search.laws.knowledge import LawKnowledge
from gpcore.search.laws.likelihood import assess, new_workspace, tune
from gpcore.search.laws.shapes import ONE, Shape, shape, tunable, without_log
from gpcore.search.sums.constraints import Constraints

Wrong = tuple[float, float]  # the shares of wrong labels where a law says no, and where it says yes


class FittedLaw(NamedTuple):
    """The class is where `intercept + weight * tree` is above zero, but for some wrong labels."""

    tree: Node
    intercept: float
    weight: float
    wrong: Wrong
    loss: float  # summed over the rows
    penalty: float
    scores: np.ndarray
    factor: np.ndarray  # the Cholesky factor of the Hessian, by intercept, weight and constants

    @property
    def cost(self) -> float:
        return self.loss + self.penalty


class LawLimits(NamedTuple):
    """Which laws may be stated, and with what penalty."""

    primitives: Collection[str]
    max_nodes: int  # with the bound
    parsimony: float
    column_penalty: float  # it grows with the number of columns that one is picked from
    definitions: Sequence[Definition] = ()
    flags: Collection[int] = ()  # the features that are always 0 or 1
    dates: Collection[int] = ()
    max_conditions: int | None = None
    constraints: Constraints | None = None
    ratios: Collection[int] = ()  # the features that are written as a ratio of two others
    approximates: bool = False

    def written_size(self, tree: Node) -> int:
        return tree.size + 2 * sum(type(own) is int and own in self.ratios for own in tree.postfix)


class Assessment(NamedTuple):
    """Of some scores, as `likelihood.assess` defines these."""

    loss: float
    residual: np.ndarray
    curvature: np.ndarray


class Fitter:
    """Fits trees to one class's labels. `columns` is (features, rows), in whole blocks."""

    def __init__(
        self, columns: np.ndarray, targets: np.ndarray, weights: np.ndarray, limits: LawLimits
    ) -> None:
        self.columns, self.targets, self.weights, self.limits = columns, targets, weights, limits
        # The usual penalties are what keeps a law true, so `parsimony` never lowers them.
        self._markup = math.sqrt(max(limits.parsimony, 1.0))
        # Where none is true, a node need only pay for the luck that it adds to the fit.
        share = tuning.OPTIMISM if limits.approximates else 1.0
        self.node_penalty = self._markup * share * tuning.NODE_PENALTY
        self._constant_penalty = self._markup * share * tuning.CONSTANT_PENALTY
        self.column_penalty = self._markup * limits.column_penalty
        self.evaluations = self.rows_evaluated = 0
        self.total_weight = math.fsum(weights)
        self.ends = list(
            zip(columns.min(axis=1).tolist(), columns.max(axis=1).tolist(), strict=True)
        )
        self.algebra = Algebra(self.ends, limits.flags, on_paper=True)
        self.knowledge = limits.constraints and LawKnowledge(limits.constraints, self.ends)
        self._penalties: dict[Shape, float] = {}
        self._loader = new_loader(columns, 4 * tuning.LONGEST_LAW)
        prior = tuning.PRIOR * min(self.total_weight / tuning.ROWS_FOR_FULL_PRIOR, 1.0)
        self._space = new_workspace(targets, weights, prior)

    def count(self, evaluations: int, rows: int) -> None:
        self.evaluations += evaluations
        self.rows_evaluated += evaluations * rows

    def expected_loss(self, law: FittedLaw) -> float:
        """On new rows. The longer a law, the more of its fit is luck that they will not repeat."""
        penalty = law.penalty / self._markup
        return law.loss + penalty * (tuning.OPTIMISM + penalty / tuning.DOUBLING_PENALTY)

    def penalty(self, tree: Node) -> float:
        """Infinite for a tree past a limit, or outside the primitives."""
        if (key := shape(tree)) not in self._penalties:
            self._penalties[key] = self._penalty(tree)
        return self._penalties[key]

    def _penalty(self, tree: Node) -> float:
        if not (features := tree.features):
            return 0.0
        spelled, constants = spelled_with(tree, self.limits.primitives), len(tunable(tree))
        if spelled is None or constants > tuning.MOST_CONSTANTS:
            return math.inf
        size = self.limits.written_size(spelled)
        if self.limits.approximates and tree.symbol in ("min", "max"):
            size += 2 * len(tree.joined_by(tree.symbol)) - 2  # room to write it as conditions
        if size > min(self.limits.max_nodes - 1, tuning.LONGEST_LAW):
            return math.inf
        joints = sum(name in ("min", "max") for name in tree.operations)
        if joints >= (self.limits.max_conditions or math.inf):
            return math.inf
        nodes = tree.size + sum([tuning.SURCHARGES.get(name, 0) for name in tree.operations])
        nodes -= tuning.PRODUCT_DISCOUNT * (tree.symbol == "log")
        penalty = self.node_penalty * nodes + self._constant_penalty * constants
        return penalty + self.column_penalty * len(features)

    def fit(
        self,
        tree: Node,
        scores: np.ndarray,
        wrong: Wrong,
        bar: float = math.inf,
        fixed: Collection[int] = (),
    ) -> FittedLaw:
        """Tune the tree's constants, but for those at the places `fixed`.

        The fit starts from `scores` and `wrong`, and may give up if it would cost over `bar`.
        A law that costs that much keeps the tree as it was. The tree must be of primitives only.
        """
        space, penalty = self._space, self.penalty(tree)
        forest, pool = encode([tree.postfix], len(self.columns))
        free = np.array([place for place in tunable(tree) if place not in fixed], np.int32)
        tune(self._loader, space, forest.codes[0], pool, free, scores, wrong, bar - penalty)
        intercept, weight, wrong_no, wrong_yes, loss, *_, evaluations = space.numbers[0].tolist()
        self.count(int(evaluations), len(scores))
        size = len(free) + 2
        with np.errstate(invalid="ignore"):
            factor = space.factor[:size, :size] * space.scales[:size, None]
        tuned = tree.with_constants(pool.tolist()) if len(free) and loss + penalty < bar else tree
        scores = space.rows[likelihood.SCORES].copy()
        return FittedLaw(
            tuned, intercept, weight, (wrong_no, wrong_yes), loss, penalty, scores, factor
        )

    def refit(self, law: FittedLaw) -> FittedLaw:
        """A law that was fitted to other rows, on these."""
        scores = law.intercept + law.weight * self.values([law.tree])[0]
        return self.fit(law.tree, self.softened(law._replace(scores=scores)), law.wrong)

    def constant(self) -> FittedLaw:
        return self.fit(ONE, np.zeros_like(self.weights), (1e-9, 1e-9))

    def assess(self, scores: np.ndarray, wrong: Wrong) -> Assessment:
        """The likelihood of scores as they are."""
        rows, numbers = self._space.rows, self._space.numbers[1]
        rows[likelihood.TRIAL_VALUES], numbers[: likelihood.LOSS] = scores, (0.0, 1.0, *wrong)
        assess(self._space, numbers)
        slopes = rows[[likelihood.TRIAL_RESIDUAL, likelihood.TRIAL_CURVATURE]]
        return Assessment(float(numbers[likelihood.LOSS]), *slopes)

    def values(self, trees: Sequence[Node]) -> np.ndarray:
        self.count(len(trees), len(self.weights))
        return values_of(trees, self._loader)

    def softened(self, law: FittedLaw) -> np.ndarray:
        """The law's scores, shrunk until enough rows are in doubt to guide a change of it."""
        scores, wanted = (
            law.scores,
            min(tuning.SOFT_ROWS, self.total_weight * tuning.SOFT_SHARE) / 4,
        )
        for _ in range(4):
            chances = sigmoid(scores)
            doubt = inner(chances * (1 - chances), self.weights)
            if doubt > 0.9 * wanted:
                break
            scores = scores * max(doubt / wanted, 0.1)
        return scores

    def is_sound(self, tree: Node) -> bool:
        """Whether it is defined but for an outer logarithm, whose guard keeps the boundary true."""
        return (
            self.is_defined(without_log(tree))
            and self._keeps_dates_apart(tree)
            and self._waves_swing(tree)
        )

    def is_allowed(self, law: FittedLaw) -> bool:
        """Whether it keeps to the constraints, with room for the guards that those need."""
        if not self.knowledge:
            return True
        spelled = spelled_with(without_log(law.tree), self.limits.primitives)
        return bool(spelled and self.guarded(spelled, law.weight))

    def guarded(self, tree: Node, sign: float) -> Node | None:
        """None if the guards that the constraints need do not fit, or do not help."""
        guarded = self.knowledge.guarded(tree, sign) if self.knowledge else tree
        if guarded is None or guarded == tree:
            return guarded
        fits = guarded.size < self.limits.max_nodes and "max" in self.limits.primitives
        return guarded if fits else None

    def _waves_swing(self, tree: Node) -> bool:
        """Whether each sine and cosine meets many values. On a few, one can mimic any band."""
        if "sin" not in tree.postfix and "cos" not in tree.postfix:
            return True
        angles = [node.children[0] for node in tree.walk() if node.symbol in ("sin", "cos")]
        least = tuning.FEWEST_ANGLES  # which the first rows mostly show
        return all(
            len(set(row[: 2 * least].tolist())) >= least or len(np.unique(row)) >= least
            for row in self.values(angles)
        )

    def _keeps_dates_apart(self, tree: Node) -> bool:
        """Whether dates only ever stand in sums. Their zero is arbitrary, so no ratio is true."""
        if not (dates := {Variable(own) for own in tree.features if own in self.limits.dates}):
            return True
        calls = [node for node in tree.walk() if not dates.isdisjoint(node.children)]
        unweighted = (
            c for c in calls if not (c.symbol == "mul" and isinstance(c.children[0], Constant))
        )
        return all(call.symbol in ("add", "sub", "neg", "min", "max") for call in unweighted)

    def is_defined(self, tree: Node) -> bool:
        """Whether the rows stay clear of poles, and of logarithms and roots that need a guard.

        An `abs` must have something to do, or it would turn the law over where no row has been.
        """
        checks = [("abs", node.children[0]) for node in tree.walk() if node.symbol == "abs"]
        for name, operand in guarded_operands(tree):
            checks.append((name, operand))
            if name == "div" and len(divisor := self.algebra.expand(operand)) == 1:
                bases = (base for monomial in divisor for base, _ in monomial)  # b² has a pole too
                checks += [(name, b.children[0] if b.symbol == "abs" else b) for b in bases]
        checks = [check for check in checks if not self._is_sure(*check)]
        if not checks:
            return True
        values = self.values([operand for _, operand in checks])
        names = [name for name, _ in checks]
        return all(map(_is_within_domain, names, values.min(axis=1), values.max(axis=1)))

    def _is_sure(self, name: str, operand: Node) -> bool:
        """Whether a lone feature passes its check, which needs no evaluation."""
        return isinstance(operand, Variable) and _is_within_domain(name, *self.ends[operand.symbol])


def _is_within_domain(name: str, low: float, high: float) -> bool:
    if name == "abs":
        return low < 0 < high
    return not is_undefined(name, min(max(low, 0.0), high) if name == "div" else low)
