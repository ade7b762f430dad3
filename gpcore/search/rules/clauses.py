"""What a rule is made of: conditions, and clauses that join them."""

from typing import NamedTuple

from gpcore.expression.tree import Node


class Inequality(NamedTuple):
    """`quantity > bound` if `above`, and otherwise `quantity < bound`.

    A set of categories is the sum of their indicators, with a bound of a half.
    """

    quantity: Node
    above: bool
    bound: float
    is_closed: bool = False  # whether the bound itself meets it


class Clause(NamedTuple):
    """Met by a row whose conditions earn at least `need` points.

    That covers "all of", "at least k of" and a table of points alike. A rule is any of its clauses.
    """

    conditions: tuple[Inequality, ...] = ()
    points: tuple[int, ...] = ()
    need: int = 0

    @property
    def is_all_of(self) -> bool:
        return self.need == sum(self.points)

    def also(self, condition: Inequality) -> "Clause":
        """The clause that needs this condition too."""
        points = sum(self.points) - self.need + 1
        return Clause((*self.conditions, condition), (*self.points, points), self.need + points)

    def replacing(self, place: int, condition: Inequality) -> "Clause":
        before, after = self.conditions[:place], self.conditions[place + 1 :]
        return self._replace(conditions=(*before, condition, *after))

    def given(self, place: int, is_met: bool = True) -> "Clause":
        """What is left to ask, once one condition is known to be met, or not to be."""
        return Clause(
            self.conditions[:place] + self.conditions[place + 1 :],
            self.points[:place] + self.points[place + 1 :],
            self.need - self.points[place] * is_met,
        )

    def alternatives(self) -> list["Clause"]:
        """The same rows as clauses of their own for the conditions that suffice, and the rest."""
        for place, points in enumerate(self.points):
            if points >= self.need:
                alone = Clause((self.conditions[place],), (1,), 1)
                return [alone, *self.given(place, False).alternatives()]
        spare = sum(self.points) - self.need
        if spare < 0 or not self.points:
            return []
        if spare < min(self.points):
            return [Clause(self.conditions, (1,) * len(self.points), len(self.points))]
        return [self]


Rule = tuple[Clause, ...]


def conditions_of(rule: Rule) -> list[Inequality]:
    return [condition for clause in rule for condition in clause.conditions]


def with_clause(rule: Rule, place: int, *clauses: Clause) -> Rule:
    """The rule with these clauses, or with none, in the place of one."""
    return (*rule[:place], *clauses, *rule[place + 1 :])
