"""Whether a law keeps to the user's constraints. All of it counts as one term.

A direction must hold for every input, so a positive column is guarded where its sign matters, as in
`debt/max(income, 1000)`. The kernels' check of a sum's terms cannot see that a product stays
positive, which most laws need, so this one asks the ranges.
"""

from collections.abc import Sequence

import numpy as np

from gpcore.engine.primitives import SMALLEST_DIVISOR
from gpcore.expression.ranges import ANY, FLAG, Ends, Ranges
from gpcore.expression.rounding import rounded
from gpcore.expression.tree import Call, Constant, Node, Variable, unknown_subtrees
from gpcore.search.sums.constraints import BELOW, FALLS, MOVES, RISES, Constraints, may_meet

_TURNED = {0: 0, RISES: FALLS, FALLS: RISES, MOVES: MOVES}


class LawKnowledge:
    """`constraints` and `ends` are those of the features that laws read."""

    def __init__(self, constraints: Constraints, ends: Sequence[Ends]) -> None:
        self._constraints = constraints
        self._always = Ranges([ANY if bits & BELOW else FLAG for bits in constraints.traits])
        self._floors = {i: rounded(low / 2, 1) for i, (low, _) in enumerate(ends) if low > 1e-100}

    def allows(self, tree: Node, sign: float) -> bool:
        """Whether the score `sign * tree` can be made to keep to them."""
        together = np.array(tree.features, np.int32)
        return may_meet(self._constraints, together) and self._holds(tree, sign, set(self._floors))

    def guarded(self, tree: Node, sign: float) -> Node | None:
        """With as few guards as will do; None if none will."""
        needed = set(self._floors).intersection(tree.features)
        if not self.allows(tree, sign):
            return None
        for feature in sorted(needed):
            needed -= {feature} if self._holds(tree, sign, needed - {feature}) else set()
        return self._with_guards(tree, needed)

    def _with_guards(self, tree: Node, features: set[int]) -> Node:
        def variable(index: int) -> Node:
            own = Variable(index)
            return Call("max", own, Constant(self._floors[index])) if index in features else own

        return tree.substitute(variable)

    def _holds(self, tree: Node, sign: float, guards: set[int]) -> bool:
        moves: dict[Node, int] = {}
        tree = self._with_guards(tree, guards)
        for node in unknown_subtrees(tree, moves):
            moves[node] = self._moves(node, [moves[child] for child in node.children])
        return not moves[tree] & (FALLS if sign > 0 else RISES)

    def _moves(self, node: Node, operands: list[int]) -> int:
        """RISES, FALLS, both or neither, as each monotonic column moves in its own direction."""
        if isinstance(node, Variable):
            return int(self._constraints.traits[node.symbol]) & MOVES
        if not any(operands):
            return 0
        first, last = operands[0], operands[-1]
        match node:
            case Call("add" | "min" | "max" | "and" | "or" | "log" | "exp"):
                return first | last
            case Call("sub"):
                return first | _TURNED[last]
            case Call("neg" | "not"):
                return _TURNED[first]
            case Call("less"):
                return _TURNED[first] | last
            case Call("mul", (a, b)):
                return self._times(first, b) | self._times(last, a)
            case Call("div", (a, b)) if self._always.of(Call("abs", b)).low > SMALLEST_DIVISOR:
                return self._times(first, b) | _TURNED[self._times(last, a)]
            case Call("abs" | "square" | "sqrt", (a,)):
                return self._times(first, a)
            case Call("pow", (_, Constant() as exponent)):
                return self._times(first, exponent)
        return MOVES

    def _times(self, moves: int, factor: Node) -> int:
        values = self._always.of(factor)
        return (moves if values.high > 0 else 0) | (_TURNED[moves] if values.low < 0 else 0)
