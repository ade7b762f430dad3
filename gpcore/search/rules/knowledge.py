"""Which clauses the user's constraints allow. A quantity is checked and guarded as a law is."""

from functools import lru_cache

import numpy as np

from gpcore.expression.tree import Node
from gpcore.search.forms.sample import Sample
from gpcore.search.laws.knowledge import LawKnowledge
from gpcore.search.rules.clauses import Clause
from gpcore.search.sums.constraints import Constraints, may_meet


class RuleKnowledge:
    def __init__(self, constraints: Constraints, sample: Sample) -> None:
        self._constraints, self.is_active = constraints, constraints.is_active
        ends = zip(sample.lows.tolist(), sample.columns.max(axis=1).tolist(), strict=True)
        self._laws = LawKnowledge(constraints, list(ends))
        self._allows = lru_cache(None)(self._laws.allows)

    def allows_quantity(self, tree: Node) -> bool:
        return not self.is_active or self._allows(tree, 1.0) or self._allows(tree, -1.0)

    def allows(self, clause: Clause, is_second: bool) -> bool:
        """Of a clause that speaks for the second of two classes, or else for the first."""
        if not self.is_active:
            return True
        together = [feature for own in clause.conditions for feature in own.quantity.features]
        return may_meet(self._constraints, np.array(together, np.int32)) and all(
            self._allows(tree, 1.0 if above == is_second else -1.0)
            for tree, above, *_ in clause.conditions
        )

    def guarded(self, tree: Node) -> Node:
        """The same on the training rows, and keeping its direction on any others."""
        if not self.is_active:
            return tree
        return self._laws.guarded(tree, 1.0) or self._laws.guarded(tree, -1.0) or tree
