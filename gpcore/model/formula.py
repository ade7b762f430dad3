"""A fitted classifier as plain data, which knows nothing of training.

Rules and sums give margins, a scorer turns its margins into a score (a log-odds), and the model
turns scores into a class. Exports repeat these operations in this order.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import ClassVar, NamedTuple

import numpy as np

from gpcore.model.encoding import Encoding
from gpcore.model.tree import ArrayMaths, Tree, evaluate, evaluate_all

Label = str | int | float | bool


@dataclass(frozen=True)
class Rule:
    """Says yes where `sign * (tree - threshold)` is above zero."""

    tree: Tree
    threshold: float = 0.0
    sign: int = 1

    @property
    def n_nodes(self) -> int:
        return len(self.tree) + (self.threshold != 0)

    def margin(self, features: np.ndarray) -> np.ndarray:
        return self.sign * (evaluate(self.tree, features) - self.threshold)


class Term(NamedTuple):
    weight: float
    tree: Tree


@dataclass(frozen=True)
class Sum:
    """An intercept and weighted terms. It reads as a `Rule` too, and stands wherever one may."""

    intercept: float
    terms: tuple[Term, ...] = ()
    sign: ClassVar[int] = 1

    @property
    def tree(self) -> Tree:
        """The weighted terms, added from the first on; or the intercept, if there are none."""
        nodes: list[str | int | float] = []
        for weight, tree in self.terms:
            nodes += [weight, *tree, "mul", *(["add"] if nodes else [])]
        return tuple(nodes or [self.intercept])

    @property
    def threshold(self) -> float:
        return 0.0 - self.intercept if self.terms else 0.0

    @property
    def n_nodes(self) -> int:
        return len(self.tree) + (self.threshold != 0)

    def margin(self, features: np.ndarray) -> np.ndarray:
        return evaluate(self.tree, features) - self.threshold


def margins_of(rules: Sequence[Rule | Sum], features: np.ndarray) -> Iterator[np.ndarray]:
    """Each rule's `margin`, at less cost where the rules are related, as voters are."""
    for rule, output in zip(rules, evaluate_all((r.tree for r in rules), features), strict=True):
        yield rule.sign * (output - rule.threshold)


@dataclass(frozen=True)
class Link:
    """Turns a margin into a log-odds of the same sign, bounded since GP outputs have long tails."""

    slope: float
    width: float

    def __call__(self, margin: np.ndarray) -> np.ndarray:
        return self.slope * (margin / (np.abs(margin) + self.width))


@dataclass(frozen=True)
class Scorer:
    """One rule, or a vote of several. Without a link, the margin is already a log-odds."""

    rules: tuple[Rule | Sum, ...]
    link: Link | None = None

    def margin(self, features: np.ndarray) -> np.ndarray:
        """The only rule's margin, or the yes votes less half of all the votes."""
        if len(self.rules) == 1:
            return self.rules[0].margin(features)
        votes = np.zeros(len(features))
        for margin in margins_of(self.rules, features):
            votes += margin > 0
        return votes - len(self.rules) / 2

    def score(self, features: np.ndarray) -> np.ndarray:
        margin = self.margin(features)
        return margin if self.link is None else self.link(margin)

    def margin_at(self, score: float) -> float:
        """The margin that gives this score; infinite if the link never reaches it."""
        if self.link is None:
            return score
        room = self.link.slope - abs(score)
        return self.link.width * score / room if room > 0 else math.copysign(math.inf, score)

    def votes_above(self, score: float) -> int:
        """The fewest yes votes that give more than this score; one more than all, if none do."""
        margins = np.arange(len(self.rules) + 1) - len(self.rules) / 2
        return int(np.count_nonzero((self.link(margins) if self.link else margins) <= score))


@dataclass(frozen=True)
class Model:
    """Two classes have one scorer: `classes[1]` has probability sigmoid(score), and is predicted
    where that is above `threshold`.

    More classes have a scorer each: the first highest score wins, with softmax probabilities.
    """

    encoding: Encoding
    classes: tuple[Label, ...]
    scorers: tuple[Scorer, ...]
    threshold: float = 0.5

    def with_threshold(self, threshold: float) -> "Model":
        """A copy that predicts `classes[1]` where its probability is above `threshold`."""
        if len(self.classes) != 2:
            raise ValueError(
                f"A threshold needs two classes, but this model has {len(self.classes)}, "
                "and predicts the most probable."
            )
        if not (isinstance(threshold, Real) and 0 < threshold < 1):
            raise ValueError(
                f"The threshold must be a probability above 0 and below 1, not {threshold!r}."
            )
        return replace(self, threshold=float(threshold))

    def threshold_doubt(self) -> str | None:
        """What to tell a user whose threshold is past the bound of the score."""
        if self.threshold == 0.5:
            return None
        (scorer,) = self.scorers
        cut, voters = scorer.margin_at(self.boundary), len(scorer.rules)
        if math.isfinite(cut) and (voters == 1 or 0 < scorer.votes_above(self.boundary) <= voters):
            return None
        return (
            "This formula's probabilities never cross the cut-off, so every row is predicted "
            f"{self.classes[cut < 0]!r}. Choose a cut-off nearer to 0.5."
        )

    @property
    def boundary(self) -> float:
        """The log-odds of `threshold`: the highest score that does not give `classes[1]`.

        It is found by bisection, so that a row whose probability equals the threshold stays below.
        """
        if self.threshold == 0.5:
            return 0.0
        low, high = -709.0, 40.0
        while low < (middle := (low + high) / 2) < high:
            is_above = 1 / (1 + math.exp(-middle)) > self.threshold
            low, high = (low, middle) if is_above else (middle, high)
        return low

    @property
    def n_nodes(self) -> int:
        return sum(rule.n_nodes for scorer in self.scorers for rule in scorer.rules)

    def pruned(self) -> "Model":
        """The same model with only the features that its trees read, and only their columns."""
        trees = (rule.tree for scorer in self.scorers for rule in scorer.rules)
        used = sorted({node for tree in trees for node in tree if isinstance(node, int)})
        features = [self.encoding.features[index] for index in used]
        columns = sorted({feature.column for feature in features})
        slots, places = ({old: new for new, old in enumerate(kept)} for kept in (used, columns))

        def moved(tree: Tree) -> Tree:
            return tuple(slots[node] if isinstance(node, int) else node for node in tree)

        def renumbered(rule: Rule | Sum) -> Rule | Sum:
            if isinstance(rule, Rule):
                return replace(rule, tree=moved(rule.tree))
            return replace(rule, terms=tuple(t._replace(tree=moved(t.tree)) for t in rule.terms))

        encoding = Encoding(
            tuple(self.encoding.columns[index] for index in columns),
            tuple(replace(feature, column=places[feature.column]) for feature in features),
        )
        scorers = tuple(replace(s, rules=tuple(map(renumbered, s.rules))) for s in self.scorers)
        return replace(self, encoding=encoding, scorers=scorers)

    def scores(self, features: np.ndarray) -> np.ndarray:
        """One score a row for two classes; otherwise one column a class."""
        scores = [scorer.score(features) for scorer in self.scorers]
        return scores[0] if len(scores) == 1 else np.column_stack(scores)

    def predict_index(self, features: np.ndarray) -> np.ndarray:
        """Each row's position in `classes`."""
        scores = self.scores(features)
        if scores.ndim == 1:
            return (scores > self.boundary).astype(np.intp)
        return scores.argmax(axis=1)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """One column a class. The first highest in a row is what a threshold of 0.5 predicts."""
        scores = self.scores(features)
        if scores.ndim == 1:
            # A tiny positive score would round to exactly a half, which reads as a tie.
            yes = np.maximum(_sigmoid(scores), np.where(scores > 0, np.nextafter(0.5, 1), 0))
            no = np.minimum(_sigmoid(-scores), np.where(scores > 0, 1 - np.nextafter(0.5, 1), 1))
            return np.column_stack([no, yes])
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        result, winners = odds / odds.sum(axis=1, keepdims=True), scores.argmax(axis=1)
        tied = np.flatnonzero(result.argmax(axis=1) != winners)
        result[tied, winners[tied]] = np.nextafter(result[tied].max(axis=1), 1)
        return result


def _sigmoid(scores: np.ndarray) -> np.ndarray:
    """As scipy's `expit`, whose import would be a tenth of the time of a large prediction."""
    return 1 / (1 + ArrayMaths().exp(-scores))
