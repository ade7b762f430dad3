"""The arithmetic of the normal form: a tree as a signomial, with like terms and factors gathered.

Nothing is multiplied out, so the result is never much larger than the tree. Many rules need a sign,
as `a*b/b = a` needs `b != 0`. One is applied only where the ranges prove that sign. An operation
that the ranges show to do nothing, such as `min(x, 9)` of an `x` below 5, is removed.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence

from gpcore.engine.primitives import SMALLEST_DIVISOR
from gpcore.expression import signomials
from gpcore.expression.evaluation import constant_value
from gpcore.expression.ranges import ANY, FLAG, Ends, Range, Ranges
from gpcore.expression.rounding import is_short, rounded
from gpcore.expression.signomials import (
    Factor,
    Monomial,
    Signomial,
    added,
    commonest_coefficient,
    lone,
    monomial_of,
    number,
    scaled,
    shifted,
    varies,
)
from gpcore.expression.tree import CONDITIONS, Call, Constant, Node, Variable, unknown_subtrees

HIGHEST_POWER = 64
_MOST_FACTORS = 16  # a longer product counts as one base, which keeps the work linear
_SIGNS: dict[str, Callable[[Range], bool]] = {
    ">": lambda values: values.low > SMALLEST_DIVISOR,
    ">=": lambda values: values.low >= 0,
    "!=": lambda values: values.low > SMALLEST_DIVISOR or values.high < -SMALLEST_DIVISOR,
}


class Algebra:
    """Rewrites trees so that they keep their values while each feature stays between its `ends`.

    The features in `flags` are always 0 or 1. `assumed` lists each sign that a rule relied on and
    that does not hold for every input.

    `on_paper` takes every divisor, logarithm and power to be defined, as a person would. It is for
    a search that scores the rewritten tree, never the original, and checks it on the rows.
    """

    def __init__(
        self, ends: Sequence[Ends], flags: Collection[int] = (), *, on_paper: bool = False
    ) -> None:
        self.ranges = Ranges(ends)
        self.always = Ranges([FLAG if index in flags else ANY for index in range(len(ends))])
        self.assumed: dict[tuple[Node, str], None] = {}  # a tree, and its relation to zero
        self._flags, self._on_paper = flags, on_paper
        self._known: dict[Node, Signomial] = {}
        self._term_ranges: dict[Monomial, Range] = {}

    def simplify(self, tree: Node) -> Node:
        """The tree in normal form."""
        return self.write(self.expand(tree))

    def forget(self) -> None:
        """Let go of the subtrees met so far. In a long search, the garbage collector would spend
        more time on them than they save."""
        self._known.clear()

    def expand(self, tree: Node) -> Signomial:
        known = self._known
        for node in unknown_subtrees(tree, known):
            if isinstance(node, Variable):
                known[node] = lone(node)
            elif isinstance(node, Constant):
                known[node] = number(node.symbol)
            else:
                operands = [known[child] for child in node.children]
                try:
                    known[node] = self._apply(node.symbol, *operands)
                except ArithmeticError:
                    known[node] = self._call(node.symbol, *operands)
        return known[tree]

    def write(self, total: Signomial) -> Node:
        return signomials.write(total, self._on_paper)

    def product(self, monomial: Monomial) -> Node:
        return signomials.product(monomial, tunable=self._on_paper)

    def is_flag(self, base: Node) -> bool:
        """Whether its only values are 0 and 1."""
        return base.symbol in (self._flags if isinstance(base, Variable) else CONDITIONS)

    def is_sure(self, trees: Iterable[Node], relation: str) -> bool:
        """Whether each tree is ">", ">=" or "!=" zero throughout the ranges."""
        holds, trees = _SIGNS[relation], list(trees)
        if not all(holds(self.ranges.of(tree)) for tree in trees):
            return False
        self.assumed |= {
            (tree, relation): None for tree in trees if not holds(self.always.of(tree))
        }
        return True

    def _is_never_negative(self, total: Signomial) -> bool:
        """Most sums are plainly not, by the ranges of their terms, and need not be written out."""
        low = size = 0.0
        for monomial, coefficient in total.items():
            if (values := self._term_ranges.get(monomial)) is None:
                values = self._term_ranges[monomial] = self.ranges.of(self.product(monomial))
            least = coefficient * (values.low if coefficient > 0 else values.high)
            low, size = low + least, size + abs(least)
        return not low < -1e-9 * size and self.is_sure([self.write(total)], ">=")

    def _is_defined(self, bases: Iterable[Node], relation: str) -> bool:
        return self._on_paper or self.is_sure(bases, relation)

    def _call(self, name: str, *operands: Signomial) -> Signomial:
        """The operation as a base, of which nothing more is known."""
        return lone(Call(name, *map(self.write, operands)))

    def _value(self, name: str, *operands: float) -> float:
        """A search keeps ten digits: C libraries differ in the last bit, and a seed must not."""
        value = constant_value(name, *operands)
        return rounded(value, 10) if self._on_paper else value

    def _apply(self, name: str, *operands: Signomial) -> Signomial:
        first, last = operands[0], operands[-1]
        if name in ("add", "sub"):
            return added(first, last, 1.0 if name == "add" else -1.0)
        if name == "neg":
            return scaled(first, -1.0)
        if name == "mul":
            return self.times(first, last)
        if not varies(first) and not varies(last):
            return number(self._value(name, *[operand.get((), 0.0) for operand in operands]))
        line = self._through_two_points(name, operands)
        return self._function(name, *operands) if line is None else line

    def _through_two_points(self, name: str, operands: Sequence[Signomial]) -> Signomial | None:
        """Any function of one flag is a straight line through its two results."""
        flag = next(monomial for operand in operands for monomial in operand if monomial)
        if len(flag) > 1 or flag[0][1] != 1 or not self.is_flag(flag[0][0]):
            return None
        if any(operand.keys() - {(), flag} for operand in operands):
            return None
        no = self._value(name, *[operand.get((), 0.0) for operand in operands])
        yes = self._value(name, *[sum(operand.values()) for operand in operands])
        is_exact = math.isclose(no + (yes - no), yes, rel_tol=1e-12)
        return shifted(scaled({flag: 1.0}, yes - no), no) if is_exact else None

    def _function(self, name: str, *operands: Signomial) -> Signomial:
        """The rule for an operation of which some operand varies."""
        first, last = operands[0], operands[-1]
        match name:
            case "div":
                return self._quotient(first, last)
            case "square":
                return self._whole_power(first, 2.0)
            case "sqrt":
                return self._real_power(first, 0.5) or self._root(first)
            case "pow" if not varies(last):
                exponent = last.get((), 0.0)
                if self._on_paper and not exponent % 1:
                    return self._whole_power(first, exponent)
                return self._real_power(first, exponent, ">") or self._call(name, first, last)
            case "pow" if self._on_paper:
                return self._apply("exp", self.times(last, self._apply("log", first)))
            case "exp" if self._on_paper:
                size = self._value(name, first.get((), 0.0))
                return scaled(self._call(name, signomials.terms_of(first)), size)
            case "log":
                return self._logarithm(first)
            case "abs":
                return self.absolute(first)
            case "min" | "max":
                return self._extreme(name, first, last)
        return self._call(name, *operands)

    def unit(self, total: Signomial, size: float) -> float:
        """`size`, or 1 for a sum like 3*a - b: in thirds, it would not be zero where it was."""
        coefficients = total.values()
        if self._on_paper or len(total) == 1 or not all(map(is_short, coefficients)):
            return size
        return size if all(is_short(own / size) for own in coefficients) else math.copysign(1, size)

    def _factored(self, total: Signomial, positive: bool = False) -> tuple[float, Monomial]:
        """A coefficient, above zero if it must be `positive`, and what it multiplies."""
        if len(total) == 1:
            ((monomial, coefficient),) = total.items()
            if len(monomial) < _MOST_FACTORS and not (positive and coefficient < 0):
                return coefficient, monomial
        size = self.unit(total, abs(commonest_coefficient(total)))
        size = -size if max(total.values()) < 0 and not positive else size
        base = self.write(inside := scaled(total, over=size))
        self._known.setdefault(base, inside)
        return size, ((base, 1.0),)

    def from_factors(self, coefficient: float, factors: Iterable[Factor]) -> Signomial:
        """Their product, with like factors gathered and cancelled."""
        exponents: dict[Node, float] = {}
        for base, exponent in factors:
            exponents[base] = exponents.get(base, 0.0) + exponent
        for base, exponent in list(exponents.items()):
            if abs(exponent) > HIGHEST_POWER and not self._on_paper:
                raise OverflowError
            if base.symbol == "abs" and not exponent % 2:
                (inside,) = base.children
                exponents[inside] = exponents.get(inside, 0.0) + exponents.pop(base)
            elif exponent > 0 and self.is_flag(base):
                exponents[base] = 1.0
        monomial = monomial_of(exponents.items())
        if len(monomial) == 1 and monomial[0][1] == 1:
            base = monomial[0][0]
            if base.symbol in ("add", "sub", "neg", "mul", "not"):  # brackets around all of it
                return scaled(self.expand(base), coefficient)
        return scaled({monomial: 1.0}, coefficient)

    def times(self, first: Signomial, second: Signomial) -> Signomial:
        if not varies(first):
            return scaled(second, first.get((), 0.0))
        if not varies(second):
            return scaled(first, second.get((), 0.0))
        (a, left), (b, right) = self._factored(first), self._factored(second)
        return self.from_factors(a * b, left + right)

    def _quotient(self, top: Signomial, bottom: Signomial) -> Signomial:
        """A division by zero gives 1, so 2*(a/b) is 2*a/b only where `b` cannot be zero."""
        if top == bottom or (not varies(bottom) and abs(bottom.get((), 0.0)) < SMALLEST_DIVISOR):
            return number(1.0)
        if not varies(bottom):
            return scaled(top, over=bottom[()])
        size, divisors = self._factored(bottom)
        top = scaled(top, over=size)
        if not self._is_defined([base for base, _ in divisors], "!="):
            return lone(self.write(top) / self.product(divisors))
        coefficient, factors = self._factored(top) if varies(top) else (top.get((), 0.0), ())
        return self.from_factors(coefficient, [*factors, *[(b, -power) for b, power in divisors]])

    def _whole_power(self, total: Signomial, exponent: float) -> Signomial:
        coefficient, monomial = self._factored(total)
        size = self._raised(abs(coefficient), exponent)
        factors = [(base, own * exponent) for base, own in monomial]
        return self.from_factors(-size if coefficient < 0 and exponent % 2 else size, factors)

    def _real_power(self, total: Signomial, exponent: float, relation: str = ">=") -> Signomial:
        """Each factor raised on its own, if all have the sign for that; otherwise empty."""
        coefficient, monomial = self._factored(total, positive=True)
        factors: list[Factor] = []
        for base, own in monomial:
            if not own % 2:  # the root of a square is a size
                scale, sizes = self._factored(self.absolute(self.expand(base)))
                coefficient *= self._raised(scale, own)
                factors += [(size, power * own * exponent) for size, power in sizes]
            else:
                factors.append((base, own * exponent))
        is_whole = not any(power % 1 for _, power in factors)
        if not self._is_defined([base for base, _ in factors], relation if is_whole else ">"):
            return {}
        return self.from_factors(self._raised(coefficient, exponent), factors)

    def _raised(self, size: float, exponent: float) -> float:
        value = size**exponent
        return rounded(value, 10) if self._on_paper else value

    def _root(self, total: Signomial) -> Signomial:
        """The primitive takes the root of its operand's size, so it needs no `abs` inside."""
        coefficient, monomial = self._factored(total)
        inside = self.product(monomial)
        inside = inside.children[0] if inside.symbol == "abs" else inside
        return lone(Call("sqrt", inside), math.sqrt(abs(coefficient)))

    def _logarithm(self, total: Signomial) -> Signomial:
        size, monomial = self._factored(total, positive=True)
        inside = self.product(monomial)
        if size == 1 or not self._is_defined([inside], ">"):
            return self._call("log", total)
        return shifted(lone(Call("log", inside)), self._value("log", size))

    def absolute(self, total: Signomial) -> Signomial:
        scale = self.unit(total, commonest_coefficient(total))
        rising = scaled(total, over=scale)
        for sign in 1.0, -1.0:
            if self._is_never_negative(scaled(rising, sign)):
                return scaled(rising, sign * abs(scale))
        return scaled(self._call("abs", rising), abs(scale))

    def _extreme(self, name: str, first: Signomial, second: Signomial) -> Signomial:
        """min or max, with the first operand's scale and shift taken outside."""
        for larger, smaller in (first, second), (second, first):
            if self._is_never_negative(added(larger, smaller, -1.0)):
                return larger if name == "max" else smaller
        if not varies(first):
            first, second = second, first
        scale, shift = self.unit(first, commonest_coefficient(first)), first.get((), 0.0)
        if not second and not self._on_paper:  # a hinge, such as max(6 - x, 0), reads well as it is
            scale, shift = abs(scale), 0.0
        if scale < 0:
            name = "min" if name == "max" else "max"
        inside = [scaled(shifted(total, -shift), over=scale) for total in (first, second)]
        return shifted(scaled(self._call(name, *inside), scale), shift)
