"""Which conditions and clauses the user's constraints allow. A clause is checked as a term is."""

from functools import lru_cache

import numpy as np

from gpcore.engine.trees import encode
from gpcore.expression.tree import Node, joined
from gpcore.search.rules.clauses import Clause
from gpcore.search.sums.constraints import Constraints, is_against, may_meet, movement


class Knowledge:
    def __init__(self, constraints: Constraints) -> None:
        self._constraints, self.is_active = constraints, constraints.is_active
        self._check = lru_cache(None)(self._checked)

    def _checked(self, tree: Node) -> tuple[int, bool]:
        """How the tree moves with the monotonic columns, and whether its columns may meet."""
        forest, pool = encode([tree.postfix], len(self._constraints.groups))
        codes, stack = forest.codes[0], np.zeros(tree.size, np.int32)
        return movement(self._constraints, codes, pool, stack), may_meet(self._constraints, codes)

    def allows_quantity(self, tree: Node) -> bool:
        if not self.is_active:
            return True
        moves, meets = self._check(tree)
        return meets and not is_against(moves, 0.0)

    def allows(self, clause: Clause, is_second: bool) -> bool:
        """Of a clause that speaks for the second of two classes, or else for the first."""
        if not self.is_active or not clause.conditions:
            return True
        together = joined("add", [condition.quantity for condition in clause.conditions])
        return self._check(together)[1] and not any(
            is_against(self._check(tree)[0], 1.0 if above == is_second else -1.0)
            for tree, above, *_ in clause.conditions
        )
