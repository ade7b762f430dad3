"""A fitted classifier as plain data, which knows nothing of training.

Rules, laws and sums give margins, a scorer turns its margins into a score (a log-odds), and the
model turns scores into a class. Exports repeat these operations in this order.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from gpcore.expression.evaluation import ArrayMaths, evaluate, evaluate_all
from gpcore.expression.tree import CONDITIONS, Call, Constant, Node, joined
from gpcore.model.encoding import Encoding
from gpcore.model.rules import Points, RuleList

MAX_VOTES = 1_000_000  # of one voter

Label = str | int | float | bool
_LONGEST_UNFOLDED = 200  # nodes, so that the recursion is shallow


@dataclass(frozen=True)
class Rule:
    """A tree as it was evolved, which says yes where `sign * (tree - threshold)` is above zero."""

    tree: Node
    threshold: float = 0.0
    sign: int = 1

    @property
    def n_nodes(self) -> int:
        return self.tree.size + (self.threshold != 0)

    @property
    def condition(self) -> Node:
        """1 where it says yes, else 0."""
        return Call("less", *(Constant(self.threshold), self.tree)[:: self.sign])

    def margin(self, features: np.ndarray) -> np.ndarray:
        return self.sign * (evaluate(self.tree, features) - self.threshold)

    def with_trees(self, change: Callable[[Node], Node]) -> Self:
        return replace(self, tree=change(self.tree))


@dataclass(frozen=True)
class Law(Rule):
    """A quantity and its bound, in the table's own units, which is printed just as it is held.

    The quantity may be a condition, such as `age > 60 and pulse > 120`. Its bound is then 0.5.
    """

    @property
    def is_condition(self) -> bool:
        return self.tree.symbol in CONDITIONS and (self.threshold, self.sign) == (0.5, 1)

    @property
    def n_nodes(self) -> int:
        return self.tree.size if self.is_condition else super().n_nodes

    @property
    def condition(self) -> Node:
        if self.is_condition:
            return self.tree
        return super().condition if self.threshold else _has_sign(self.tree, self.sign)


def _has_sign(tree: Node, sign: int) -> Node:
    """That `sign * tree` is above zero, as people say it. The two agree to the last bit."""
    match tree:
        case Call("sub", sides):
            return Call("less", *sides[::-sign])
        case Call("add", (first, Constant(value))):
            return _has_sign(first - -value, sign)
        case Call("min" | "max" as name, operands) if tree.size < _LONGEST_UNFOLDED:
            word = "and" if (name == "min") == (sign > 0) else "or"
            return Call(word, *[_has_sign(operand, sign) for operand in operands])
        case Call("mul", (Constant(scale), Call("sub" | "add") as gap)) if scale > 0:
            return _has_sign(gap, sign)
    return Rule(tree, 0.0, sign).condition


class Term(NamedTuple):
    weight: float
    tree: Node


@dataclass(frozen=True)
class Sum:
    """An intercept and weighted terms. It reads as a `Rule` too, and stands wherever one may."""

    intercept: float
    terms: tuple[Term, ...] = ()
    sign: ClassVar[int] = 1

    @cached_property
    def tree(self) -> Node:
        """The weighted terms, added from the first on; or the intercept, if there are none."""
        return joined("add", [w * tree for w, tree in self.terms] or [Constant(self.intercept)])

    @property
    def threshold(self) -> float:
        return 0.0 - self.intercept if self.terms else 0.0

    @property
    def n_nodes(self) -> int:
        joints = 3 * len(self.terms) - 1  # a weight and a product each, and the additions
        return (
            sum(tree.size for _, tree in self.terms) + joints + bool(self.intercept)
            if self.terms
            else 1
        )

    @property
    def condition(self) -> Node:
        return Rule(self.tree, self.threshold).condition

    def margin(self, features: np.ndarray) -> np.ndarray:
        return evaluate(self.tree, features) - self.threshold

    def with_trees(self, change: Callable[[Node], Node]) -> Self:
        return replace(self, terms=tuple(Term(w, change(tree)) for w, tree in self.terms))

    def __reduce__(self) -> tuple[Any, ...]:
        return Sum, (self.intercept, self.terms)  # without the cached tree


_FORMS: dict[type, str] = {
    Points: "points",
    RuleList: "rules",
    Law: "law",
    Sum: "sum",
    Rule: "tree",
}


def trees_of(rule: Rule | Sum | RuleList) -> Sequence[Node]:
    """Those that it holds. Building its one `tree` from them takes much longer."""
    if isinstance(rule, Sum):
        return [tree for _, tree in rule.terms]
    return rule.conditions if isinstance(rule, RuleList) else [rule.tree]


def margins_of(
    rules: Sequence[Rule | Sum | RuleList], features: np.ndarray
) -> Iterator[np.ndarray]:
    """Each rule's `margin`, at less cost where the rules are related, as voters are."""
    for rule, output in zip(rules, evaluate_all((r.tree for r in rules), features), strict=True):
        yield rule.sign * (output - rule.threshold)


@dataclass(frozen=True)
class Link:
    """Turns a margin into a log-odds of the same sign, which nears `slope` but never passes it.

    GP outputs have long tails, and labels are sometimes wrong. Where more are wrong on one side
    than on the other, margins that are not above zero have a link of their own, `below`.
    """

    slope: float
    width: float
    below: "Link | None" = None

    def shape_at(self, margin: Any) -> tuple[Any, Any]:
        """The slope and width that apply to each margin."""
        if self.below is None:
            return self.slope, self.width
        slope = np.where(margin > 0, self.slope, self.below.slope)
        return slope, np.where(margin > 0, self.width, self.below.width)

    def __call__(self, margin: np.ndarray) -> np.ndarray:
        slope, width = self.shape_at(margin)
        return slope * (margin / (np.abs(margin) + width))


class Discount(NamedTuple):
    """A filled-in cell is only a guess, so a row that lacks it has its score scaled down."""

    flag: int  # the feature that is 1 where the cell is missing
    factor: float


class Intervals(NamedTuple):
    """The 95% interval of each term's or clause's weight, and then of the intercept."""

    ends: tuple[tuple[float, float] | None, ...]  # None for a weight that was not estimated
    is_penalised: bool  # by Firth's method, since the terms separated the classes


@dataclass(frozen=True)
class Scorer:
    """One rule, or a vote of several. Without a link, the margin is already a log-odds.

    A voter's weight is a whole number of votes, so that every export adds them up exactly.
    """

    rules: tuple[Rule | Sum | RuleList, ...]
    link: Link | None = None
    discounts: tuple[Discount, ...] = ()
    is_approximate: bool = False  # of a law or rules that are unlikely to be the true ones
    weights: tuple[int, ...] = ()  # none where each rule has one vote
    intervals: Intervals | None = field(default=None, repr=False)  # only after a refit

    @property
    def form(self) -> str:
        """One of `GPClassifier`'s forms, "points", "rules", "law" and "sum", or else "tree"."""
        return _FORMS[type(self.rules[0])]

    @property
    def votes(self) -> tuple[int, ...]:
        """How many each rule casts."""
        return self.weights or (1,) * len(self.rules)

    @property
    def n_nodes(self) -> int:
        return sum(rule.n_nodes for rule in self.rules)

    @property
    def features(self) -> set[int]:
        """Those that its score depends on."""
        read = {
            feature for rule in self.rules for tree in trees_of(rule) for feature in tree.features
        }
        return read | {flag for flag, _ in self.discounts}

    def renumbered(self, places: Mapping[int, int] | Sequence[int]) -> "Scorer":
        """The scorer that reads feature `places[i]` where this one reads feature `i`."""
        rules = tuple(rule.with_trees(lambda tree: tree.renumbered(places)) for rule in self.rules)
        discounts = tuple(Discount(places[flag], factor) for flag, factor in self.discounts)
        return replace(self, rules=rules, discounts=discounts)

    def margin(self, features: np.ndarray) -> np.ndarray:
        """The only rule's margin, or the yes votes less half of all the votes."""
        if len(self.rules) == 1:
            return self.rules[0].margin(features)
        return self.vote_margin(margins_of(self.rules, features))

    def vote_margin(self, margins: Iterable[np.ndarray]) -> np.ndarray:
        """The margin of a vote, from those of its rules."""
        pairs = zip(self.votes, margins, strict=True)
        return np.asarray(sum(own * (margin > 0) for own, margin in pairs)) - sum(self.votes) / 2

    def score(self, features: np.ndarray) -> np.ndarray:
        return self.score_of(self.margin(features), features)

    def score_of(self, margin: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The scores of rows whose margins are known."""
        return self.discounted(margin if self.link is None else self.link(margin), features)

    def discounted(self, scores: np.ndarray, features: np.ndarray) -> np.ndarray:
        for flag, factor in self.discounts:
            scores = scores * np.where(features[:, flag] > 0, factor, 1.0)
        return scores

    def margin_at(self, score: float) -> float:
        """The margin that gives this score before any discount; infinite if none does."""
        if self.link is None:
            return score
        slope, width = map(float, self.link.shape_at(score))
        room = slope - abs(score)
        return width * score / room if room > 0 else math.copysign(math.inf, score)

    def votes_above(self, score: float) -> int:
        """The fewest yes votes that give more than this score; one more than all, if none do."""
        total = sum(self.votes)

        def score_with(yes: int) -> float:
            return float(self.link(np.array(yes - total / 2))) if self.link else yes - total / 2

        return bisect_right(range(total + 1), score, key=score_with)


def lists_of(scorers: Sequence[Scorer]) -> list[RuleList]:
    lone = (scorer.rules[0] for scorer in scorers if len(scorer.rules) == 1)
    return [rule for rule in lone if isinstance(rule, RuleList)]


def form_of(scorers: Sequence[Scorer]) -> str:
    """Of a whole model. Beside laws, the class that is "otherwise" has a constant sum."""
    return min((scorer.form for scorer in scorers), key=[*_FORMS.values()].index)


def count_nodes(scorers: Sequence[Scorer]) -> int:
    """Classes that share their clauses count them once."""
    return sum(scorer.n_nodes for scorer in (scorers[:1] if lists_of(scorers) else scorers))


class TrainingCounts(NamedTuple):
    """For each class: the training rows that had it, were predicted it, and both."""

    labelled: tuple[int, ...]
    predicted: tuple[int, ...]
    right: tuple[int, ...]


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
    training: TrainingCounts | None = field(default=None, compare=False, repr=False)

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
        training = self.training if threshold == self.threshold else None
        return replace(self, threshold=float(threshold), training=training)

    def threshold_doubt(self) -> str | None:
        """What to tell a user whose threshold is past the bound of the score."""
        if self.threshold == 0.5:
            return None
        (scorer,) = self.scorers
        cut, voters = scorer.margin_at(self.boundary), sum(scorer.votes)
        if self.lists and len(sides := {score > cut for score in self.lists[0].scores}) == 1:
            cut = -math.inf if sides.pop() else math.inf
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
        return count_nodes(self.scorers)

    @property
    def lists(self) -> list[RuleList]:
        """Each scorer's `RuleList`, or none if the model has another form."""
        return lists_of(self.scorers)

    def pruned(self) -> "Model":
        """The same model with only the features that its trees read, and only their columns."""
        used = sorted(set().union(*(scorer.features for scorer in self.scorers)))
        features = [self.encoding.features[index] for index in used]
        columns = sorted({feature.column for feature in features})
        slots, places = ({old: new for new, old in enumerate(kept)} for kept in (used, columns))
        encoding = Encoding(
            tuple(self.encoding.columns[index] for index in columns),
            tuple(replace(feature, column=places[feature.column]) for feature in features),
        )
        is_same = used == list(range(len(used)))
        scorers = self.scorers if is_same else tuple(s.renumbered(slots) for s in self.scorers)
        return replace(self, encoding=encoding, scorers=scorers)

    def scores(self, features: np.ndarray) -> np.ndarray:
        """One score a row for two classes; otherwise one column a class."""
        scores = [scorer.score(features) for scorer in self.scorers]
        return scores[0] if len(scores) == 1 else np.column_stack(scores)

    def predict_index(self, features: np.ndarray) -> np.ndarray:
        """Each row's position in `classes`."""
        return winners_of(self.scores(features), self.boundary)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """One column a class. The first highest in a row is what a threshold of 0.5 predicts."""
        return probabilities_of(self.scores(features))


def winners_of(scores: np.ndarray, boundary: float) -> np.ndarray:
    return (scores > boundary).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


def probabilities_of(scores: np.ndarray) -> np.ndarray:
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
