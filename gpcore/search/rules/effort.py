"""How long to search: briefly, unless the labels show an edge such as only a rule has.

Across a rule's bound the labels change from one row to the next. Where they follow a smooth score,
the rows on both sides of any bound are much alike, and no amount of search will make a rule fit.
"""

import math

import numpy as np

from gpcore.expression.tree import Node
from gpcore.search.rules import tuning
from gpcore.search.rules.clauses import Inequality, Rule, conditions_of
from gpcore.search.rules.quantities import Quantities, Quantity
from gpcore.search.task import Proceed


class Effort:
    """A credit of parents to breed from, to which each quantity with a sharp edge adds."""

    def __init__(
        self,
        quantities: Quantities,
        credit: float,
        edge_credit: float,
        is_patient: bool,
        proceed: Proceed,
    ) -> None:
        """A patient search takes every rule for promising."""
        self.credit, self.is_patient, self._proceed, self._steps = credit, is_patient, proceed, 0
        self._edge_credit = edge_credit
        self._is_set = quantities.is_set
        self._sharp: set[Node] = set()

    def proceed(self) -> bool:
        """Whether there is time. The length of the search is unknown, so its progress slows."""
        self._steps += 1
        has_time = self._proceed(self._steps / (self._steps + tuning.USUAL_STEPS))
        return has_time or self._steps == 1  # so that there is one clause

    def spend(self) -> bool:
        """Pay for one parent, if there is credit and time."""
        if self.credit < 1 or not self.proceed():
            return False
        self.credit -= 1
        return True

    def renew(self) -> None:
        """Give a fresh start its own credit, if any edge has been sharp."""
        self.credit = max(self.credit, 2 * self._edge_credit * bool(self._sharp))

    def inspect(self, quantity: Quantity, condition: Inequality, gains: np.ndarray) -> None:
        """Look at the nearest rows on each side of the bound, of those that gain or lose by it."""
        if quantity.tree in self._sharp:
            return
        # Equal values are in an order that depends on the CPU, so they are all taken or all left.
        rows = quantity.order.compress(gains.take(quantity.order) != 0)
        values, is_hit = quantity.values.take(rows), gains.take(rows) > 0
        cut = int(values.searchsorted(condition.bound))
        sides = cut, len(rows) - cut
        if min(sides) < tuning.FEWEST_EDGE_ROWS:
            return
        below, above = np.clip(np.array(sides) // 3, tuning.FEWEST_EDGE_ROWS, tuning.EDGE_ROWS)
        start = values.searchsorted(values[cut - below])
        stop = values.searchsorted(values[cut + above - 1], "right")
        step = abs(is_hit[start:cut].mean() - is_hit[cut:stop].mean())
        whole = abs(is_hit[:cut].mean() - is_hit[cut:].mean())
        error = math.sqrt(1 / below + 1 / above) / 2
        if step > max(tuning.LEAST_STEP * error, tuning.SHARP_SHARE * whole):
            self._sharp.add(quantity.tree)
            self.credit += self._edge_credit

    def is_sharp(self, rule: Rule) -> bool:
        """Whether enough of its quantities are. A flag has no edge, so it only counts if it is."""
        trees = {condition.quantity for condition in conditions_of(rule)}
        judged = [tree for tree in trees if tree in self._sharp or not self._is_set(tree)]
        return len(trees & self._sharp) > tuning.SHARP_QUANTITIES * len(judged)

    def is_promising(self, rule: Rule) -> bool:
        return self.is_patient or self.is_sharp(rule)
