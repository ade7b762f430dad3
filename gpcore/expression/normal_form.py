"""The normal form of a tree: its arithmetic as in `algebra`, and its conditions solved.

A condition is solved as a person would write it. A function of one quantity moves into the bound,
`min` and `max` become "and" and "or", and a distance from a value becomes a band.
"""

import math
from contextlib import suppress

from gpcore.engine.primitives import LARGEST_EXPONENT
from gpcore.expression.algebra import Algebra
from gpcore.expression.signomials import (
    Monomial,
    Signomial,
    added,
    lone,
    number,
    ordered,
    scaled,
    shifted,
    terms_of,
    varies,
)
from gpcore.expression.tree import LOGIC, Call, Constant, Node, joined

ALWAYS, NEVER = Constant(1.0), Constant(0.0)
_MOST_SPLITS = 8  # deep, after which `min`, `max` and `abs` are left as they are
_LARGEST_LOG = LARGEST_EXPONENT - 1  # within this, no guard of `exp`, `log` or `pow` decides


class NormalForm(Algebra):
    def condition(self, margin: Node) -> Node:
        """The condition under which `margin` is above zero, or `ALWAYS` or `NEVER`."""
        return self._positive(self.expand(margin))

    def _function(self, name: str, *operands: Signomial) -> Signomial:
        if name == "less":
            return self._indicator(self._positive(added(operands[1], operands[0], -1.0)))
        if name in LOGIC:
            parts = [self._positive(shifted(operand, -0.5)) for operand in operands]
            return self._indicator(negation(*parts) if name == "not" else _joined(name, parts))
        return super()._function(name, *operands)

    def _indicator(self, condition: Node) -> Signomial:
        """ "not c" is held as 1 - c, so that it cancels against c."""
        if isinstance(condition, Constant):
            return number(condition.symbol)
        if condition.symbol == "not":
            return shifted(lone(condition.children[0], -1.0), 1.0)
        return lone(condition)

    def _factored(self, total: Signomial, positive: bool = False) -> tuple[float, Monomial]:
        """As a factor, 1 - c reads better as "not c"."""
        size, base = total.get((), 0.0), _lone_base(total)
        if base and self.is_flag(base) and not sum(total.values()) and (size > 0 or not positive):
            return size, ((negation(base), 1.0),)
        return super()._factored(total, positive)

    def _positive(self, gap: Signomial, splits: int = _MOST_SPLITS) -> Node:
        """The condition `gap > 0`."""
        with suppress(ArithmeticError):  # a bound past any that a model can hold stays unsolved
            while varies(gap) and (simpler := self._unwrapped(gap)) is not None:
                gap = simpler
            return self._solved(gap, splits)
        return Call("less", NEVER, self.write(gap))

    def _solved(self, gap: Signomial, splits: int) -> Node:
        values = self.always.of(self.write(gap))
        if values.low > 0 or values.high <= 0:
            return ALWAYS if values.low > 0 else NEVER
        if not (base := _lone_base(gap)):
            return self._comparison(gap)
        weight, constant = gap[((base, 1.0),)], gap.get((), 0.0)
        if self.is_flag(base):
            return base if weight > 0 else negation(base)
        operands = [self.expand(child) for child in base.children]
        if splits and base.symbol in ("min", "max"):
            sides, needs_all = operands, (base.symbol == "min") == (weight > 0)
        elif splits and base.symbol == "abs" and () in operands[0] and len(operands[0]) == 2:
            sides, needs_all = [scaled(operands[0], -1.0), operands[0]], weight < 0
        else:
            return self._comparison(gap)
        parts = [
            self._positive(shifted(scaled(side, weight), constant), splits - 1) for side in sides
        ]
        return _joined("and" if needs_all else "or", parts)

    def _comparison(self, gap: Signomial) -> Node:
        """A quantity against a bound or, if that is zero, what is added against what is not."""
        terms = terms_of(gap)
        lead, least = gap[ordered(gap)[0]], min(map(abs, terms.values()))
        ratios = [abs(own) / least for own in terms.values()]
        is_whole = all(ratio <= 100 and abs(ratio - round(ratio)) < 1e-12 for ratio in ratios)
        gap = scaled(gap, over=self.unit(terms, least if is_whole else abs(lead)))
        if () not in gap:
            more = {monomial: own for monomial, own in gap.items() if own > 0}
            return Call("less", self.write(added(more, gap, -1.0)), self.write(more))
        sign = math.copysign(1.0, lead)
        quantity = self.write(scaled(terms_of(gap), sign))
        bound = self.write(number(-sign * gap[()]))
        return Call("less", bound, quantity) if sign > 0 else Call("less", quantity, bound)

    def _unwrapped(self, gap: Signomial) -> Signomial | None:
        """A sum of the same sign with one function fewer around its term, if there is one."""
        terms = terms_of(gap)
        if len(terms) > 1:
            return self._product_of_logs(gap)
        ((monomial, weight),) = terms.items()
        bound, side = -gap.get((), 0.0) / weight, math.copysign(1.0, weight)
        base = _lone_base(gap)
        if not base:
            return self._unraised(monomial, bound, side)
        inside = self.expand(base.children[0]) if base.children else {}
        size = math.log(bound) if bound > 0 else math.inf
        match base:
            case Call("log") if abs(bound) < _LARGEST_LOG:
                bound = self._value("exp", bound)
            case Call("exp") if abs(size) < _LARGEST_LOG:
                bound = self._value("log", bound)
            case Call("sqrt") if bound >= 0:
                inside, bound = self.absolute(inside), bound * bound
            case Call("pow", (_, Constant(power))) if abs(size) < _LARGEST_LOG * min(abs(power), 1):
                bound, side = self._raised(bound, 1 / power), side * math.copysign(1, power)
            case Call("div"):
                return self._without_weight(gap, base)
            case _:
                return None
        return scaled(shifted(inside, -bound), side)

    def _unraised(self, monomial: Monomial, bound: float, side: float) -> Signomial | None:
        """x^3 > 8 is x > 2, and sqrt(a*b) > 3 is a*b > 9."""
        has_roots = {abs(power) for _, power in monomial if power % 1} == {0.5}
        power = monomial[0][1] if len(monomial) == 1 else 0.5 if has_roots else 1.0
        if power == 1 or (not bound and power < 0):
            return None
        bases = [base for base, _ in monomial]
        if (power < 0 or power % 1) and not (bound > 0 and self._is_defined(bases, ">")):
            return None
        inside = self.from_factors(1.0, [(base, own / power) for base, own in monomial])
        if not power % 2:
            if bound < 0:
                return None
            inside = self.absolute(inside)
        root = math.copysign(self._raised(abs(bound), 1 / power), bound)
        return scaled(shifted(inside, -root), side * math.copysign(1, power))

    def _without_weight(self, gap: Signomial, quotient: Node) -> Signomial | None:
        """2*a/b > 6 is a/b > 3, if the 1 that b = 0 gives is on the same side of both."""
        top, weight, constant = (
            self.expand(quotient.children[0]),
            gap[((quotient, 1.0),)],
            gap.get((), 0.0),
        )
        inner = top[ordered(top)[0]] if varies(top) else top.get((), 1.0)
        if inner == 1 or (weight + constant > 0) != (weight * inner + constant > 0):
            return None
        bare = self.write(scaled(top, over=inner)) / quotient.children[1]
        return shifted(scaled(lone(bare), weight * inner), constant)

    def _product_of_logs(self, gap: Signomial) -> Signomial | None:
        """log(a) - log(b) > c is a/b > exp(c), where both are positive."""
        terms = ordered(gap)
        lead, logs = gap[terms[0]], [_lone_base({monomial: 1.0}) for monomial in terms]
        insides = [log.children[0] for log in logs if log and log.symbol == "log"]
        bound = -gap.get((), 0.0) / lead
        if len(insides) < len(terms) or any(abs(gap[monomial]) != abs(lead) for monomial in terms):
            return None
        if abs(bound) > _LARGEST_LOG or not self._is_defined(insides, ">"):
            return None
        total = number(1.0)
        for monomial, inside in zip(terms, insides, strict=True):
            total = self._apply(
                "mul" if gap[monomial] == lead else "div", total, self.expand(inside)
            )
        return scaled(shifted(total, -self._value("exp", bound)), math.copysign(1.0, lead))


def negation(condition: Node) -> Node:
    if isinstance(condition, Constant):
        return Constant(1 - condition.symbol)
    return condition.children[0] if condition.symbol == "not" else Call("not", condition)


def _lone_base(total: Signomial) -> Node | None:
    """The base, if the total is a multiple of one base and perhaps a constant."""
    if len(total) - (() in total) == 1:
        (base, power), *others = next(monomial for monomial in total if monomial)
        if power == 1 and not others:
            return base
    return None


def _joined(word: str, conditions: list[Node]) -> Node:
    """Each condition once. Under "and", the two bounds of a quantity stand together, as a band."""
    neutral = ALWAYS if word == "and" else NEVER
    parts = dict.fromkeys(part for own in conditions for part in own.joined_by(word))
    if negation(neutral) in parts:
        return negation(neutral)
    kept = [part for part in parts if part != neutral]
    for lower in [part for part in kept if word == "and" and part.symbol == "less"]:
        uppers = (part for part in kept if is_band(lower, part))
        if lower in kept and (upper := next(uppers, None)):
            kept[kept.index(lower)] = Call("and", lower, upper)
            kept.remove(upper)
    return joined(word, kept or [neutral])


def is_band(lower: Node, upper: Node) -> bool:
    """Whether the two say that one quantity is above a number and below another."""
    match lower, upper:
        case Call("less", (Constant(), above)), Call("less", (below, Constant())):
            return above == below
    return False
