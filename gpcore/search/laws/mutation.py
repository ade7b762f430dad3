"""What a law's children are made from: donor expressions, and changes too large to screen."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, compress, permutations
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import log_sum_exp
from gpcore.expression.algebra import Algebra
from gpcore.expression.rounding import rounded
from gpcore.expression.signomials import varies
from gpcore.expression.tree import Call, Constant, Node, Variable, joined, spelled_with
from gpcore.search.forms.cuts import best_cuts, exact, joined_scans, scan_of, stakes_of
from gpcore.search.laws import tuning
from gpcore.search.laws.fitting import FittedLaw, Fitter
from gpcore.search.laws.screening import marked, sites
from gpcore.search.laws.shapes import ONE, factorings, multiplied_out


# The donors that each feature, each one in focus and each pair in focus give.
def _singles(a: Node) -> list[Node]:
    return [a, Call("log", a), Call("square", a)]


def _bends(a: Node) -> list[Node]:
    return [Call("sin", a), Call("cos", a), 1 / a]


def _pairs(a: Node, b: Node) -> list[Node]:
    product, ratio, inverse, gap = a * b, a / b, b / a, a - b
    sums = a + b, gap, b - a, Call("square", a) + Call("square", b)
    return [
        *(product, ratio, inverse),
        *(Call("log", inside) for inside in sums),
        *(Call("square", inside) for inside in (gap, ratio, inverse)),
        *(Call("cos", product), Call("sin", product), Call("cos", gap)),
    ]


def _operands(a: Node, b: Node) -> list[Node]:
    """Of a definition."""
    return [a * b, a / b, a + b, a - b]


A, B = Variable(0), Variable(1)  # stand for two trees
JOINTS = [A * B, A / B, A + B * 0.5]  # of random trees


class Mutator:
    def __init__(self, fitter: Fitter, relevance: np.ndarray, random: np.random.Generator) -> None:
        """A feature's `relevance` is its chance of being tried in a pair."""
        self._fitter, self._relevance, self._random = fitter, relevance, random
        self._rows = np.flatnonzero(fitter.weights)
        orders = np.argsort(fitter.columns, axis=1).astype(np.uint32)
        self._sorted = np.take_along_axis(fitter.columns, orders, axis=1)
        ends = np.diff(self._sorted, append=-np.inf) > 0  # only there can a bound lie
        self._scan = joined_scans([*map(scan_of, orders, ends)])
        self._medians = self._sorted[:, self._sorted.shape[1] // 2].tolist()
        self._definitions = [
            d for d in fitter.limits.definitions if d.body.size < tuning.LONGEST_LAW
        ]
        self._donors: dict[tuple[int, ...], list[Node]] = {}
        self._usable: dict[Callable[..., list[Node]], list[Node | None]] = {}
        self._singles = [
            donor for a in range(len(relevance)) for donor in self._filled(_singles, a)
        ]

    def _filled(self, kind: Callable[..., list[Node]], *features: int) -> list[Node]:
        """The donors of this kind that the primitives can spell."""
        trees = kind(*map(Variable, features))
        if kind not in self._usable:
            self._usable[kind] = [
                spelled_with(own, self._fitter.limits.primitives) for own in trees
            ]
        return list(compress(trees, self._usable[kind]))

    def _centred(self, feature: int) -> Node:
        return Variable(feature) - self._medians[feature]

    def _donors_of(self, *features: int) -> list[Node]:
        if features not in self._donors:
            if len(features) == 1:
                donors = self._filled(_bends, *features)
                donors += [Call(name, self._centred(features[0])) for name in ("abs", "square")]
            else:
                donors = self._filled(_pairs, *features)
                donors.append(self._centred(features[0]) * self._centred(features[1]))
            self._donors[features] = donors
        return self._donors[features]

    def donors(self, law: FittedLaw, mate: FittedLaw) -> list[Node]:
        """Every feature, the pairs among a few, and the branches of the law and of its mate."""
        odds = self._relevance.copy()
        odds[[*law.tree.features]] = 2 * odds.max()
        focus = sorted(np.argsort(-odds * self._random.random(len(odds)))[: tuning.FOCUS].tolist())
        donors = [ONE, *self._singles]
        for features in (*combinations(focus, 1), *combinations(focus, 2)):
            donors += self._donors_of(*features)
        for branch in dict.fromkeys([*law.tree.walk(), *mate.tree.walk()]):
            if 1 < branch.size <= tuning.LONGEST_DONOR and branch.symbol != "log":
                donors += [branch, Call("log", branch)]
        return donors + [marked(call) for call in self._calls(focus)]

    def _calls(self, focus: list[int]) -> Iterator[Node]:
        """Each definition, written out on the features in focus. One of one operand takes more."""
        for definition in self._definitions:
            orders = permutations(focus * -(-definition.arity // len(focus)), definition.arity)
            choices: list[list[Node]] = [[*map(Variable, order)] for order in orders]
            if definition.arity == 1:
                choices += [[self._centred(feature)] for feature in focus]
                pairs = permutations(focus, 2)
                choices += [[tree] for pair in pairs for tree in self._filled(_operands, *pair)]
            for choice in self._random.permutation(len(choices))[: tuning.MOST_CALLS]:
                if (call := definition.applied(*choices[choice])).size <= tuning.LONGEST_LAW:
                    yield call

    def conditions(self, law: FittedLaw, scores: np.ndarray) -> Iterator[Node]:
        """The law "and", and "or", the bound on one feature that would most lower its loss.

        Each tree's value is a score.
        """
        fitter, zeros = self._fitter, np.zeros_like(scores)
        margins = np.clip(
            scores * (2 * fitter.targets - 1), -tuning.LARGEST_MARGIN, tuning.LARGEST_MARGIN
        )
        losses = log_sum_exp([zeros, -margins])
        for name, label in ("min", 0), ("max", 1):
            gains = (
                losses - np.where(fitter.targets == label, tuning.RIGHT_LOSS, tuning.WRONG_LOSS)
            ) * fitter.weights
            sides = best_cuts(self._scan, stakes_of(exact(gains), 0.0)).tolist()
            feature = max(range(len(sides)), key=lambda at: sides[at][2])
            is_above, place, gain, _ = sides[feature]
            if gain > 2 * fitter.column_penalty:
                column, row = self._sorted[feature], int(place)
                cut = float(column[row] + column[row + 1]) / 2
                slope = (
                    max(float(law.scores.std()), tuning.LEAST_STEEPNESS)
                    / float(column.std())
                    * (1 if is_above == label else -1)
                )
                bound = slope * (Variable(feature) - cut)
                yield Call(name, law.weight * law.tree + law.intercept, bound)

    def plain_forms(self, law: FittedLaw) -> list[Node]:
        """A weighted sum of the law's features, and a product of their powers.

        A law often bends one of these into the shape of the other, and small changes never undo it.
        """
        features = law.tree.features
        spreads = self._fitter.columns[[*features]].std(axis=1).tolist()
        terms = [
            Variable(own) / (spread or 1.0) for own, spread in zip(features, spreads, strict=True)
        ]
        powers = [
            Call("pow", Variable(own), Constant(1 + at / 16)) for at, own in enumerate(features)
        ]
        return [joined("add", terms), Call("log", joined("mul", powers))]

    def random_tree(self, donors: list[Node]) -> Node:
        """Up to five donors, joined by random arithmetic."""
        tree, *others = (donors[i] for i in self._random.integers(len(donors), size=5))
        for donor in others[: self._random.integers(5)]:
            tree = JOINTS[self._random.integers(len(JOINTS))].substitute([tree, donor].__getitem__)
        return tree

    def mutant(self, law: FittedLaw, mate: FittedLaw, donors: list[Node]) -> Node:
        """The law with one branch changed, by a move drawn from `MUTATIONS`."""
        tree, random = law.tree, self._random
        places = sites(tree)
        position, own, _ = places[random.integers(len(places))]
        branches = mate.tree.subtrees() if random.random() < tuning.MATE_SHARE else donors
        donor = branches[random.integers(len(branches))]
        if self._definitions and random.random() < tuning.CALL_SHARE:
            definition = self._definitions[random.integers(len(self._definitions))]
            operands = [own, *[donor] * (definition.arity - 1)]
            call = definition.applied(*(operands[i] for i in random.permutation(len(operands))))
            return tree.replace(position, call)
        rows = self._rows[random.integers(len(self._rows), size=32)]
        pair = map(Branch, (own, donor), self._fitter.values([own, donor])[:, rows])
        move = MUTATIONS[
            list(tuning.MUTATION_WEIGHTS)[_WHEEL.searchsorted(random.random() * _WHEEL[-1])]
        ]
        return tree.replace(position, move(*pair))


class Branch(NamedTuple):
    tree: Node
    values: np.ndarray  # on a few random rows

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    def like(self, other: "Branch") -> Node:
        """This branch, scaled and shifted to the other's mean and spread."""
        agreement = ((self.values - self.mean) * other.values).sum()
        scale = float(np.copysign(other.values.std() / self.values.std(), agreement))
        return scale * self.tree + (other.mean - scale * self.mean)


# What each puts in place of a branch, given that and a donor.
MUTATIONS: dict[str, Callable[[Branch, Branch], Node]] = {
    "delete": lambda a, b: Constant(a.mean),
    "replace": lambda a, b: a.mean * b.tree / b.mean,
    "multiply": lambda a, b: a.tree * b.tree / b.mean,
    "divide": lambda a, b: a.tree / b.tree * b.mean,
    "shift": lambda a, b: a.tree - tuning.SHIFT_SHARE * a.values.min(),
    "band": lambda a, b: Call("abs", a.tree - a.values[:3].mean()),
    "exp": lambda a, b: Call("exp", a.tree / a.mean) * (a.mean / math.e),
    "log": lambda a, b: Call("log", a.tree),
    "sin": lambda a, b: Call("sin", a.tree),
    "cos": lambda a, b: Call("cos", a.tree),
    "wave": lambda a, b: Call("sin", a.tree * (a.values[0] / a.values.var())),
    "min": lambda a, b: Call("min", a.tree, b.like(a)),
    "max": lambda a, b: Call("max", a.tree, b.like(a)),
}
_WHEEL = np.cumsum(list(tuning.MUTATION_WEIGHTS.values()))


def restatements(law: FittedLaw, algebra: Algebra) -> Iterator[Node]:
    """Other trees with the law's boundary, from which other small changes can be made."""
    tree, bound = law.tree, -law.intercept / (law.weight or 1.0)
    if tree.symbol == "log":
        tree, bound = tree.children[0], rounded(math.exp(min(bound, 200)), 10)
        yield tree
    elif bound > 0:
        yield Call("log", tree)
    total = algebra.expand(tree)
    yield algebra.write(multiplied_out(total, algebra))
    for position, branch, scales in sites(tree):
        if not scales:
            others = factorings(algebra.expand(branch), algebra)
            yield from (tree.replace(position, other) for other in others)
    if len(total) > 1:  # a > b becomes log(a / b) > 0
        gap = total | {(): -bound}
        more, less = ({m: c * sign for m, c in gap.items() if c * sign > 0} for sign in (1, -1))
        if varies(more) and varies(less):
            yield Call("log", algebra.write(more) / algebra.write(less))
    elif total and tree.symbol == "div":  # a / b > c becomes a > c * b
        (monomial,) = total
        top = algebra.product(tuple((base, power) for base, power in monomial if power > 0))
        bottom = algebra.product(tuple((base, -power) for base, power in monomial if power < 0))
        yield top - bound * bottom
