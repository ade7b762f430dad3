"""Rules as a fitted model holds them: a list of clauses, of which a row takes the first it meets.

Grades are such a list whose clauses are the rising upper bounds of one quantity. With more than
two classes, each class has a list of its own scores, and all the lists have the same conditions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from gpcore.expression.evaluation import evaluate_all
from gpcore.expression.normal_form import negation
from gpcore.expression.tree import Call, Constant, Node, joined

MAX_CLAUSES = 50  # a spreadsheet nests 64 levels
MAX_ITEMS, MAX_POINTS = 50, 1000  # of a points table, and of one item


class Verdict(NamedTuple):
    """The score of a clause's rows, and how many training rows it had, with those of the class."""

    score: float
    rows: int
    hits: int


class Bound(NamedTuple):
    """The upper end of a grade."""

    value: float
    is_closed: bool  # whether the value itself is in the grade


@dataclass(frozen=True)
class RuleList:
    """It stands wherever a `Sum` may. The last verdict is for the rows that meet no condition."""

    conditions: tuple[Node, ...]
    verdicts: tuple[Verdict, ...]
    threshold: ClassVar[float] = 0.0
    sign: ClassVar[int] = 1

    @property
    def scores(self) -> list[float]:
        return [verdict.score for verdict in self.verdicts]

    @cached_property
    def tree(self) -> Node:
        """The margin as arithmetic. All but one summand are zero, so it is exact."""
        tree: Node = Constant(self.scores[-1])
        for condition, score in zip(self.conditions[::-1], self.scores[-2::-1], strict=True):
            tree = score * condition + negation(condition) * tree
        return tree

    @property
    def n_nodes(self) -> int:
        """Those of the conditions, and one between each two. Grades count their quantity once."""
        if grades := self.grades:
            return grades[0].size + len(self.conditions)
        return sum(condition.size + 1 for condition in self.conditions) - 1

    @property
    def condition(self) -> Node:
        """1 where the score is above zero, else 0."""
        tree: Node = Constant(self.scores[-1] > 0)
        says = zip(self.conditions, (score > 0 for score in self.scores), strict=False)
        for condition, is_yes in reversed(list(says)):
            word, own = ("or", condition) if is_yes else ("and", negation(condition))
            if not isinstance(tree, Constant):
                tree = joined(word, [*own.joined_by(word), *tree.joined_by(word)])
            elif bool(tree.symbol) != is_yes:
                tree = own
        return tree

    @property
    def grades(self) -> tuple[Node, list[Bound]] | None:
        """The quantity and its bounds, if the clauses are two or more that rise."""
        quantities, bounds = set(), []
        for condition in self.conditions:
            match condition:
                case Call("less", (quantity, Constant(value))):
                    bounds.append(Bound(value, False))
                case Call("not", (Call("less", (Constant(value), quantity)),)):
                    bounds.append(Bound(value, True))
                case _:
                    return None
            quantities.add(quantity)
        are_rising = len(bounds) > 1 and all(low < high for low, high in pairwise(bounds))
        return (quantities.pop(), bounds) if are_rising and len(quantities) == 1 else None

    @property
    def captions(self) -> list[Node]:
        """What each clause is known by: its condition, or for a grade both of its ends."""
        if not self.grades:
            return list(self.conditions)
        ends = pairwise(self.conditions)
        return [self.conditions[0], *(Call("and", negation(low), high) for low, high in ends)]

    def reaching(self, place: int) -> Node:
        """The condition that a row takes this verdict."""
        earlier = map(negation, self.conditions[:place])
        return joined("and", [*self.conditions[place : place + 1], *earlier])

    def margin(self, features: np.ndarray) -> np.ndarray:
        return np.array(self.scores)[first_met(self.conditions, features)]

    def lowered(self, cut: float) -> Self:
        verdicts = (own._replace(score=own.score - cut) for own in self.verdicts)
        return replace(self, verdicts=tuple(verdicts))

    def counting(self, rows: np.ndarray, hits: np.ndarray) -> Self:
        """The same scores, with other counts of rows."""
        return replace(
            self, verdicts=tuple(map(Verdict, self.scores, rows.tolist(), hits.tolist()))
        )

    def with_trees(self, change: Callable[[Node], Node]) -> Self:
        return replace(self, conditions=tuple(map(change, self.conditions)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.conditions, self.verdicts)  # without the cached tree


class Item(NamedTuple):
    """A condition, and the whole points that a row gets for meeting it."""

    points: int
    condition: Node


@dataclass(frozen=True)
class Points(RuleList):
    """A points table: grades of a total of points, for two classes.

    Each verdict is a row of the table. The first is also for any lower total, and the last for any
    higher one.
    """

    @classmethod
    def of(cls, items: Sequence[Item], starts: Sequence[int], verdicts: Sequence[Verdict]) -> Self:
        """`starts` has the least total of each row but the first."""
        total = joined("add", [points * condition for points, condition in items])
        return cls(tuple(Call("less", total, Constant(own)) for own in starts), tuple(verdicts))

    @property
    def total(self) -> Node:
        return self.conditions[0].children[0]

    @property
    def items(self) -> list[Item]:
        products = (own.children for own in self.total.joined_by("add"))
        return [Item(int(points.symbol), condition) for points, condition in products]

    @property
    def starts(self) -> list[int]:
        return [int(condition.children[1].symbol) for condition in self.conditions]

    @property
    def n_nodes(self) -> int:
        return self.total.size

    @property
    def condition(self) -> Node:
        """A bound on the total, unless the table crosses zero more than once."""
        sides = [score > 0 for score in self.scores]
        turns = [
            own for own, (a, b) in zip(self.conditions, pairwise(sides), strict=True) if a != b
        ]
        if not turns:
            turns = [Call("less", self.total, Constant(totals_of(self.items)[-1] + 1))]
        if len(turns) > 1:
            return super().condition
        return turns[0] if sides[0] else negation(turns[0])

    def reaching(self, place: int) -> Node:
        lower = map(negation, self.conditions[max(place - 1, 0) : place])
        return joined("and", [*lower, *self.conditions[place : place + 1]])

    @property
    def captions(self) -> list[Node]:
        return [condition for _, condition in self.items]

    @property
    def slope(self) -> float:
        """The score that a point adds, on average over the table."""
        return (self.scores[-1] - self.scores[0]) / (self.starts[-1] - self.starts[0] + 1)


def totals_of(items: Sequence[Item]) -> list[int]:
    """Those that some of the items add up to, in rising order."""
    totals = {0}
    for points, _ in items:
        totals |= {total + points for total in totals}
    return sorted(totals)


def first_met(conditions: tuple[Node, ...], features: np.ndarray) -> np.ndarray:
    """For each row, the place of the first condition that it meets, or one past the last."""
    met = [values > 0 for values in evaluate_all(conditions, features)]
    return np.select(met, range(len(met)), len(met))


def tally(
    conditions: tuple[Node, ...],
    features: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
) -> np.ndarray:
    """The number of rows, and then their weight, each as verdicts x classes."""
    cells = first_met(conditions, features) * n_classes + labels
    sums = [np.bincount(cells, own, (len(conditions) + 1) * n_classes) for own in (None, weights)]
    return np.reshape(sums, (2, -1, n_classes))
