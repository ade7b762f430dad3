"""What a law's children are made from: donor expressions, and changes too large to screen."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from gpcore.engine.logistic import log_sum_exp
from gpcore.model.digits import rounded
from gpcore.model.tree import Tree, branch_starts
from gpcore.search.laws.algebra import (
    expand,
    factorings,
    multiplied_out,
    product,
    restrict,
    write,
)
from gpcore.search.laws.fitting import LONGEST_LAW, Fitter, Law
from gpcore.search.laws.screening import WRAPPER, sites

A, B = 0, 1  # stand for two features
SINGLE_DONORS: list[Tree] = [(A,), (A, "log"), (A, "square")]
FOCUS_DONORS: list[Tree] = [(A, "sin"), (A, "cos"), (1.0, A, "div")]
PAIR_DONORS: list[Tree] = [
    (A, B, "mul"),
    (A, B, "div"),
    (B, A, "div"),
    (A, B, "add", "log"),
    (A, B, "sub", "log"),
    (B, A, "sub", "log"),
    (A, B, "sub", "square"),
    (A, "square", B, "square", "add", "log"),
    (A, B, "div", "square"),
    (B, A, "div", "square"),
    (A, B, "mul", "cos"),
    (A, B, "mul", "sin"),
    (A, B, "sub", "cos"),
]
JOINTS: list[Tree] = [("mul",), ("div",), (0.5, "mul", "add")]
OPERANDS: list[Tree] = [(A, B, name) for name in ("mul", "div", "add", "sub")]  # of a definition
FOCUS = 6  # features, whose pairs are all donors
MOST_CALLS = 240  # of each definition, among the donors
CALL_SHARE = 0.3  # of the mutants put a branch into a definition, if there is one


class Mutator:
    def __init__(self, fitter: Fitter, relevance: np.ndarray, random: np.random.Generator) -> None:
        """A feature's `relevance` is its chance of being tried in a pair."""
        self._fitter, self._relevance, self._random = fitter, relevance, random
        self._rows = np.flatnonzero(fitter.weights)
        self._order = np.argsort(fitter.columns, axis=1, kind="stable")
        self._sorted = np.take_along_axis(fitter.columns, self._order, axis=1)
        self._medians = self._sorted[:, self._sorted.shape[1] // 2].tolist()
        self._definitions = [d for d in fitter.rules.definitions if len(d.body) < LONGEST_LAW]
        self._donors: dict[tuple[int, ...], list[Tree]] = {}
        self._singles = [
            donor for a in range(len(relevance)) for donor in self._filled(SINGLE_DONORS, a)
        ]

    def _filled(self, templates: list[Tree], *features: int) -> list[Tree]:
        trees = (
            tuple([features[node] if isinstance(node, int) else node for node in template])
            for template in templates
        )
        return [tree for tree in trees if restrict(tree, self._fitter.rules.primitives)]

    def _centred(self, feature: int) -> Tree:
        return feature, self._medians[feature], "sub"

    def _donors_of(self, *features: int) -> list[Tree]:
        if features not in self._donors:
            if len(features) == 1:
                donors = self._filled(FOCUS_DONORS, *features)
                donors += [(*self._centred(features[0]), name) for name in ("abs", "square")]
            else:
                donors = self._filled(PAIR_DONORS, *features)
                donors.append((*self._centred(features[0]), *self._centred(features[1]), "mul"))
            self._donors[features] = donors
        return self._donors[features]

    def donors(self, law: Law, mate: Law) -> list[Tree]:
        """Every feature, the pairs among a few, and the branches of the law and of its mate."""
        odds = self._relevance.copy()
        odds[[node for node in law.tree if isinstance(node, int)]] = 2 * odds.max()
        focus = sorted(np.argsort(-odds * self._random.random(len(odds)))[:FOCUS].tolist())
        donors = [(1.0,), *self._singles]
        for features in (*combinations(focus, 1), *combinations(focus, 2)):
            donors += self._donors_of(*features)
        for branch in dict.fromkeys([*_branches(law.tree), *_branches(mate.tree)]):
            if 1 < len(branch) < 16 and branch[-1] != "log":
                donors += [branch, (*branch, "log")]
        return donors + [(*call, *WRAPPER) for call in self._calls(focus)]

    def _calls(self, focus: list[int]) -> Iterator[Tree]:
        """Each definition, written out on the features in focus. One of one operand takes more."""
        for definition in self._definitions:
            orders = permutations(focus * -(-definition.arity // len(focus)), definition.arity)
            choices: list[list[Tree]] = [[(feature,) for feature in order] for order in orders]
            if definition.arity == 1:
                choices += [[self._centred(feature)] for feature in focus]
                pairs = permutations(focus, 2)
                choices += [[tree] for pair in pairs for tree in self._filled(OPERANDS, *pair)]
            for choice in self._random.permutation(len(choices))[:MOST_CALLS]:
                if len(call := definition.applied(*choices[choice])) <= LONGEST_LAW:
                    yield call

    def conditions(self, law: Law, scores: np.ndarray) -> Iterator[Tree]:
        """The law "and", and "or", the bound on one feature that would most lower its loss.

        Each tree's value is a score.
        """
        fitter, zeros = self._fitter, np.zeros_like(scores)
        margins = np.clip(scores * (2 * fitter.targets - 1), -4, 4)
        losses = log_sum_exp([zeros, -margins])
        for name, label in ("min", 0), ("max", 1):
            gains = (losses - np.where(fitter.targets == label, 0.03, 3.5)) * fitter.weights
            below = gains[self._order].cumsum(axis=1)
            options = np.stack([below[:, :-1], below[:, -1:] - below[:, :-1]])
            options[:, np.diff(self._sorted) == 0] = 0
            is_above, feature, row = np.unravel_index(options.argmax(), options.shape)
            if options[is_above, feature, row] > 2 * fitter.column_price:
                column = self._sorted[feature]
                cut = float(column[row] + column[row + 1]) / 2
                slope = (
                    max(float(law.scores.std()), 3.0)
                    / float(column.std())
                    * (1 if is_above == label else -1)
                )
                own = (law.weight, *law.tree, "mul", law.intercept, "add")
                yield (*own, slope, int(feature), cut, "sub", "mul", name)

    def random_tree(self, donors: list[Tree]) -> Tree:
        """Up to five donors, joined by random arithmetic."""
        tree, *others = (donors[i] for i in self._random.integers(len(donors), size=5))
        for donor in others[: self._random.integers(5)]:
            tree = (*tree, *donor, *JOINTS[self._random.integers(len(JOINTS))])
        return tree

    def mutant(self, law: Law, mate: Law, donors: list[Tree]) -> Tree:
        """The law with one branch changed, by a move drawn from `MUTATIONS`."""
        tree, random = law.tree, self._random
        places = sites(tree)
        start, stop, _ = places[random.integers(len(places))]
        branches = _branches(mate.tree) if random.random() < 0.3 else donors
        own, donor = tree[start:stop], branches[random.integers(len(branches))]
        if self._definitions and random.random() < CALL_SHARE:
            definition = self._definitions[random.integers(len(self._definitions))]
            operands = [own, *[donor] * (definition.arity - 1)]
            call = definition.applied(*(operands[i] for i in random.permutation(len(operands))))
            return (*tree[:start], *call, *tree[stop:])
        rows = self._rows[random.integers(len(self._rows), size=32)]
        pair = map(Branch, (own, donor), self._fitter.values([own, donor])[:, rows])
        _, move = list(MUTATIONS.values())[_WHEEL.searchsorted(random.random() * _WHEEL[-1])]
        return (*tree[:start], *move(*pair), *tree[stop:])


def _branches(tree: Tree) -> list[Tree]:
    return [tree[start : position + 1] for position, start in enumerate(branch_starts(tree))]


class Branch(NamedTuple):
    tree: Tree
    values: np.ndarray  # on a few random rows

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    def like(self, other: "Branch") -> Tree:
        """This branch, scaled and shifted to the other's mean and spread."""
        agreement = ((self.values - self.mean) * other.values).sum()
        scale = float(np.copysign(other.values.std() / self.values.std(), agreement))
        return scale, *self.tree, "mul", other.mean - scale * self.mean, "add"


# How often each is chosen, and what it puts in place of a branch, given that and a donor.
MUTATIONS: dict[str, tuple[float, Callable[[Branch, Branch], Tree]]] = {
    "delete": (1, lambda a, b: (a.mean,)),
    "replace": (1, lambda a, b: (a.mean, *b.tree, "mul", b.mean, "div")),
    "multiply": (1, lambda a, b: (*a.tree, *b.tree, "mul", b.mean, "div")),
    "divide": (1, lambda a, b: (*a.tree, *b.tree, "div", b.mean, "mul")),
    "shift": (1, lambda a, b: (*a.tree, 0.8 * float(a.values.min()), "sub")),
    "band": (2, lambda a, b: (*a.tree, float(a.values[:3].mean()), "sub", "abs")),
    "exp": (0.5, lambda a, b: (*a.tree, a.mean, "div", "exp", a.mean / 2.7, "mul")),
    "log": (0.5, lambda a, b: (*a.tree, "log")),
    "sin": (1, lambda a, b: (*a.tree, "sin")),
    "cos": (1, lambda a, b: (*a.tree, "cos")),
    "wave": (0.7, lambda a, b: (*a.tree, float(a.values[0] / a.values.var()), "mul", "sin")),
    "min": (0.5, lambda a, b: (*a.tree, *b.like(a), "min")),
    "max": (0.5, lambda a, b: (*a.tree, *b.like(a), "max")),
}
_WHEEL = np.cumsum([weight for weight, _ in MUTATIONS.values()])


def restatements(law: Law) -> Iterator[Tree]:
    """Other trees with the law's boundary, from which other small changes can be made."""
    tree, bound = law.tree, -law.intercept / (law.weight or 1.0)
    if tree[-1] == "log":
        tree, bound = tree[:-1], rounded(math.exp(min(bound, 200)), 10)
        yield tree
    elif bound > 0:
        yield (*tree, "log")
    total = expand(tree)
    yield write(multiplied_out(total))
    for start, stop, scales in sites(tree):
        if not scales:
            yield from (
                (*tree[:start], *own, *tree[stop:]) for own in factorings(expand(tree[start:stop]))
            )
    if len(total) > 1:  # a > b becomes log(a / b) > 0
        total[()] = -bound
        sides = [{m: c * sign for m, c in total.items() if c * sign > 0} for sign in (1, -1)]
        if all(map(any, sides)):
            yield (*write(sides[0]), *write(sides[1]), "div", "log")
    elif total and tree[-1] == "div":  # a / b > c becomes a > c * b
        ((monomial, _),) = total.items()
        top = product(tuple((base, power) for base, power in monomial if power > 0))
        bottom = product(tuple((base, -power) for base, power in monomial if power < 0))
        yield (*top, bound, *bottom, "mul", "sub")
