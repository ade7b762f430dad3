"""Sums of products of powers, which the normal form is made of, and how one is written as a tree.

A base is a variable, a function or a sum in brackets. No signomial is changed once it is made.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from gpcore.engine.primitives import LARGEST
from gpcore.expression.rounding import denoised
from gpcore.expression.tree import Call, Constant, Node, Variable, joined, whole_power

Factor = tuple[Node, float]  # a base and its exponent
Monomial = tuple[Factor, ...]  # in the order of `rank`; () is the number 1
Signomial = dict[Monomial, float]  # with coefficients that are not zero

_ROUNDING = 1e-15  # what is left of two equal terms that were computed differently
_RANKED_NODES = 40  # of a base, so that sorting takes no longer in a deep tree


def number(value: float) -> Signomial:
    return {(): value} if value else {}


def lone(base: Node, coefficient: float = 1.0) -> Signomial:
    return {((base, 1.0),): coefficient}


def varies(total: Signomial) -> bool:
    return any(total)


def terms_of(total: Signomial) -> Signomial:
    """Without the constant."""
    return {monomial: coefficient for monomial, coefficient in total.items() if monomial}


def scaled(total: Signomial, times: float = 1.0, over: float = 1.0) -> Signomial:
    """Raises OverflowError if no model could hold a coefficient."""
    result = {}
    for monomial, coefficient in total.items():
        value = coefficient * times / over
        if times and not 1 / LARGEST <= abs(value) <= LARGEST:
            raise OverflowError
        if value:
            result[monomial] = math.copysign(1.0, value) if abs(abs(value) - 1) < 1e-14 else value
    return result


def added(first: Signomial, second: Signomial, sign: float = 1.0) -> Signomial:
    total = first.copy()
    for monomial, coefficient in second.items():
        own = total.get(monomial, 0.0) + sign * coefficient
        if abs(own) > _ROUNDING * abs(coefficient):
            total[monomial] = own
        else:
            total.pop(monomial, None)
    return total


def shifted(total: Signomial, amount: float) -> Signomial:
    return added(total, number(amount))


@lru_cache(maxsize=4096)
def rank(base: Node) -> tuple[bool, list[int], list[str], list[float]]:
    """What puts bases in one order: variables first, and then by features and the rest."""
    nodes = list(islice(base.walk(), _RANKED_NODES))
    return (
        isinstance(base, Call),
        [node.symbol for node in nodes if isinstance(node, Variable)],
        [node.symbol for node in nodes if isinstance(node, Call)],
        [node.symbol for node in nodes if isinstance(node, Constant)],
    )


def monomial_of(factors: Iterable[Factor]) -> Monomial:
    """The factors in order, without those whose exponent is zero. No base may come twice."""
    kept = [factor for factor in factors if factor[1]]
    return tuple(sorted(kept, key=lambda factor: rank(factor[0])) if len(kept) > 1 else kept)


def ordered(total: Signomial) -> list[Monomial]:
    """Those that vary, by their bases."""
    terms = [monomial for monomial in total if monomial]
    if len(terms) > 1:
        terms.sort(key=lambda monomial: [(rank(base), power) for base, power in monomial])
    return terms


def commonest_coefficient(total: Signomial) -> float:
    """The one whose size most terms share, and of those the first."""
    if len(terms := ordered(total)[:_RANKED_NODES]) == 1:
        return total[terms[0]]
    sizes = [abs(total[monomial]) for monomial in terms]
    return total[terms[sizes.index(max(sizes, key=sizes.count))]]


def write(total: Signomial, tunable: bool = False) -> Node:
    """The tree: what is added, then what is subtracted. Terms of equal size share a coefficient.

    If `tunable`, a whole power that products would make long is a `pow`, for positive bases only.
    """
    if len(total) == 1:
        ((monomial, coefficient),) = total.items()
        return product(monomial, denoised(coefficient), tunable)
    groups: dict[float, list[Monomial]] = {}
    for monomial in sorted(ordered(total), key=lambda monomial: total[monomial] < 0):
        groups.setdefault(denoised(abs(total[monomial])), []).append(monomial)
    parts: list[tuple[float, Monomial]] = []
    for size, members in groups.items():
        if size == 1 or len(members) == 1:
            parts += [(math.copysign(size, total[monomial]), monomial) for monomial in members]
        else:
            sign = math.copysign(1.0, total[members[0]])
            shared = write({m: sign * math.copysign(1.0, total[m]) for m in members}, tunable)
            parts.append((sign * size, ((shared, 1.0),)))
    if () in total or not parts:
        parts.append((denoised(total.get((), 0.0)), ()))
    (coefficient, monomial), *others = sorted(parts, key=lambda part: part[0] < 0)
    tree = product(monomial, coefficient, tunable)
    for coefficient, monomial in others:
        term = product(monomial, abs(coefficient), tunable)
        tree = tree - term if coefficient < 0 else tree + term
    return tree


def product(monomial: Monomial, coefficient: float = 1.0, tunable: bool = False) -> Node:
    """The coefficient and the factors with positive exponents, over those with negative ones."""
    top: list[Node] = []
    bottom: list[Node] = []
    for base, exponent in monomial:
        if (size := abs(exponent)) != 0.5:
            (top if exponent > 0 else bottom).append(
                base if size == 1 else _power(base, size, tunable)
            )
    if len(top) + len(bottom) < len(monomial):  # the square roots come last, under one sign
        for side, half in (top, 0.5), (bottom, -0.5):
            if roots := [base for base, exponent in monomial if exponent == half]:
                side.append(Call("sqrt", joined("mul", roots)))
    if coefficient == -1 and top:
        top[0] = -top[0]
    elif coefficient != 1 or not top:
        top.insert(0, Constant(coefficient))
    return joined("mul", top) / joined("mul", bottom) if bottom else joined("mul", top)


def _power(base: Node, exponent: float, tunable: bool) -> Node:
    if exponent == 0.25:
        return Call("sqrt", Call("sqrt", base))
    is_long = exponent > 4 or (exponent == 3 and base.size > 1)
    if exponent % 1 or (tunable and is_long):
        return Call("pow", base, Constant(denoised(exponent)))
    return whole_power(base, int(exponent))
