"""Rewrites a tree in normal form, so that a law has one spelling and no constant is redundant.

The form is a signomial: a sum of products of powers. A base is a feature, a function or a sum in
brackets, since nothing is multiplied out. Where a base is zero or negative a rewrite can change
the value, so a caller scores the rewritten tree and never the original.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, reduce
from operator import lt

from gpcore.model.tree import Tree, fold

Monomial = tuple[tuple[Tree, float], ...]  # bases with their exponents; () is the number 1
Signomial = dict[Monomial, float]  # with their coefficients

_FUNCTIONS: dict[str, Callable[..., float]] = {"abs": abs, "min": min, "max": max, "less": lt}


def normalise(tree: Tree) -> Tree:
    """The tree in normal form, without what cannot move a boundary. A constant gives (1.0,).

    That is any scale, shift or rising function of the whole, but for the logarithm of a product.
    """
    try:
        total = expand(tree)
        total.pop((), None)
        tree = write(_scaled(total, 1 / _reference(total))) if total else (1.0,)
    except ArithmeticError:
        return (1.0,)
    core = tree[:-1] if tree[-1] == "log" else tree
    if core[-1] in ("min", "max") and isinstance(core[-2], float):
        return normalise(core[:-2])
    if core[-1] in ("log", "exp", "sqrt"):
        return normalise(tree[: len(core) - 1] + tree[len(core) :])
    if core[-1] == "square":
        return normalise((*core[:-1], "abs"))
    return (
        normalise(core) if core is not tree and core[-1] in ("add", "sub", "min", "max") else tree
    )


def multiplied_out(total: Signomial) -> Signomial:
    """With the brackets of each term opened, where they stand alone or squared."""
    try:
        return _multiplied_out(total)
    except ArithmeticError:
        return total


def _multiplied_out(total: Signomial) -> Signomial:
    result: Signomial = {}
    for monomial, coefficient in total.items():
        terms: Signomial = {(): coefficient}
        for base, exponent in monomial:
            opens = base[-1] in ("add", "sub") and exponent in (1, 2)
            for factor in [expand(base)] * int(exponent) if opens else [{((base, exponent),): 1.0}]:
                pairs = (
                    _times({m: c}, {n: d}) for m, c in terms.items() for n, d in factor.items()
                )
                terms = reduce(_added, pairs, {})
        result = _added(result, terms)
    return result


def factorings(total: Signomial) -> Iterator[Tree]:
    """For each factor that several terms share, the sum with that factor taken out of them."""
    for (base, exponent), count in Counter(f for monomial in total for f in monomial).items():
        if count > 1:
            sharing = {m: c for m, c in total.items() if (base, exponent) in m}
            inside = {tuple(f for f in m if f[0] != base): c for m, c in sharing.items()}
            rest = {m: c for m, c in total.items() if m not in sharing}
            yield (*write(inside), *product(((base, exponent),)), "mul", *write(rest), "add")


def expand(tree: Tree) -> Signomial:
    """Zero, for a tree whose constants overflow or divide by zero."""
    try:
        return fold(tree, lambda index: _lone((index,)), lambda c: _scaled({(): 1.0}, c), _apply)
    except ArithmeticError:
        return {}


def write(total: Signomial) -> Tree:
    """Terms whose coefficients are equal but for their signs share one."""
    groups: dict[float, list[Monomial]] = {}
    for monomial in sorted(filter(None, total), key=lambda m: (total[m] < 0, _order(m))):
        groups.setdefault(abs(total[monomial]), []).append(monomial)
    parts: list[tuple[bool, Tree]] = []
    for size, members in groups.items():
        signed = [(total[m] < 0, product(m)) for m in members]
        if size == 1:
            parts += signed
        elif len(members) == 1:
            parts.append((signed[0][0], product(members[0], size)))
        else:
            minus = signed[0][0]
            shared = _joined([(own != minus, tree) for own, tree in signed])
            parts.append((minus, (size, *shared, "mul")))
    if constant := total.get((), 0.0):
        parts.append((constant < 0, (abs(constant),)))
    return _joined(sorted(parts, key=lambda part: part[0])) if parts else (0.0,)


def product(monomial: Monomial, coefficient: float = 1.0) -> Tree:
    """The factors with positive exponents, over those with negative ones."""
    top = [_raised(base, exponent) for base, exponent in monomial if exponent > 0]
    bottom = [_raised(base, -exponent) for base, exponent in monomial if exponent < 0]
    if coefficient != 1 or not top:
        top.insert(0, (coefficient,))
    return (*_multiplied(top), *_multiplied(bottom), "div") if bottom else _multiplied(top)


def restrict(tree: Tree, primitives: Collection[str]) -> Tree | None:
    """The tree spelled with only `primitives`, which hold add and mul; None if it cannot be."""

    def spell(name: str, *operands: Tree) -> Tree:
        if name not in primitives:
            if name == "sub":
                return (*operands[0], -1.0, *operands[1], "mul", "add")
            if name == "square":
                return (*operands[0], *operands[0], "mul")
        return (*sum(operands, ()), name)

    if all(node in primitives for node in tree if isinstance(node, str)):
        return tree
    tree = fold(tree, lambda index: (index,), lambda value: (value,), spell)
    return tree if all(node in primitives for node in tree if isinstance(node, str)) else None


def shape(tree: Tree) -> Tree:
    """The tree with its tunable constants blanked."""
    return tuple([("1" if n == 1 else "c") if isinstance(n, float) else n for n in tree])


def tunable(tree: Tree) -> list[int]:
    """The positions of the constants. A 1, as in `1 - v/c`, is part of the law's shape instead."""
    return [at for at, node in enumerate(tree) if isinstance(node, float) and node != 1]


def _joined(parts: list[tuple[bool, Tree]]) -> Tree:
    (minus, tree), *rest = parts
    tree = (-1.0, *tree, "mul") if minus and len(tree) + isinstance(tree[0], int) > 1 else tree
    if minus and len(tree) == 1:
        tree = (-float(tree[0]),)
    for minus, other in rest:
        tree = (*tree, *other, "sub" if minus else "add")
    return tree


def _multiplied(factors: list[Tree]) -> Tree:
    tree = factors[0]
    for factor in factors[1:]:
        tree = (*tree, *factor, "mul")
    return tree


def _raised(base: Tree, exponent: float) -> Tree:
    """The usual exponents become primitives, so they are no longer tuned."""
    if exponent == 3 and len(base) == 1:
        return (*base, "square", *base, "mul")
    if exponent in (2, 4) and base[-1] == "abs":
        base = base[:-1]
    usual = {1: (), 2: ("square",), 4: ("square", "square"), 0.5: ("sqrt",)}
    return (*base, *usual.get(exponent, (exponent, "pow")))


@lru_cache(maxsize=1024)
def _base_order(base: Tree) -> tuple[list[int], list[str]]:
    return [n for n in base if isinstance(n, int)], [n for n in base if isinstance(n, str)]


def _order(monomial: Monomial) -> list[tuple[list[int], list[str]]]:
    return [_base_order(base) for base, _ in monomial]


def _lone(base: Tree, coefficient: float = 1.0) -> Signomial:
    return {((base, 1.0),): coefficient}


def _scaled(total: Signomial, factor: float) -> Signomial:
    """A coefficient that only rounding keeps from ±1 becomes ±1."""
    scaled = {}
    for monomial, coefficient in total.items():
        value = coefficient * factor
        if not abs(value) < 1e100:
            raise OverflowError
        if value:
            scaled[monomial] = math.copysign(1.0, value) if abs(abs(value) - 1) < 1e-14 else value
    return scaled


def _added(first: Signomial, second: Signomial) -> Signomial:
    total = first | {m: first.get(m, 0.0) + c for m, c in second.items()}
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _reference(total: Signomial) -> float:
    """The coefficient to take out of a sum: the one that most terms share, then the first."""
    terms = sorted(filter(None, total), key=_order)
    sizes = [abs(total[monomial]) for monomial in terms]
    return total[terms[sizes.index(max(sizes, key=sizes.count))]]


def _factored(total: Signomial, positive: bool = False) -> tuple[float, Monomial]:
    """A coefficient, above zero if it must be `positive`, and a monomial to multiply it by."""
    if len(total) == 1 and not (positive and min(total.values()) < 0):
        ((monomial, coefficient),) = total.items()
        return coefficient, monomial
    scale = abs(_reference(total))
    return scale, ((write(_scaled(total, 1 / scale)), 1.0),)


def _from_factors(coefficient: float, factors: dict[Tree, float]) -> Signomial:
    kept = sorted(((b, e) for b, e in factors.items() if e), key=lambda f: _base_order(f[0]))
    if len(kept) == 1 and kept[0][1] == 1 and kept[0][0][-1] in ("add", "sub", "mul"):
        return _scaled(expand(kept[0][0]), coefficient)  # brackets around a lone sum
    return _scaled({tuple(kept): 1.0}, coefficient)


def _times(first: Signomial, second: Signomial, sign: int = 1) -> Signomial:
    """The product or, with a `sign` of -1, the quotient."""
    if not any(second):
        value = second.get((), 0.0)
        return _scaled(first, value if sign > 0 else 1 / value)
    if not first or (sign > 0 and not any(first)):
        return _scaled(second, first.get((), 0.0))
    (a, left), (b, right) = _factored(first), _factored(second)
    factors = dict(left)
    for base, exponent in right:
        factors[base] = factors.get(base, 0.0) + sign * exponent
    return _from_factors(a * b if sign > 0 else a / b, factors)


def _power(total: Signomial, exponent: float) -> Signomial:
    if not any(total):
        return _constant("pow", abs(total.get((), 0.0)), exponent)
    coefficient, monomial = _factored(total, positive=exponent != round(exponent))
    sign = -1 if coefficient < 0 and exponent % 2 else 1
    size = _constant("pow", abs(coefficient), exponent).get((), 0.0)
    return _from_factors(sign * size, {base: own * exponent for base, own in monomial})


def _constant(name: str, *operands: float) -> Signomial:
    """To ten digits, since C libraries differ in the last bit, and a seed must not."""
    try:
        value = (_FUNCTIONS.get(name) or getattr(math, name))(*operands)
    except ValueError:
        raise ArithmeticError from None
    return _scaled({(): 1.0}, float(f"{value:.10g}"))


def _extreme(name: str, first: Signomial, second: Signomial) -> Signomial:
    """min or max, with the first operand's scale and shift taken outside."""
    if not any(first):
        first, second = second, first
    shift, scale = first.get((), 0.0), _reference(first)
    if scale < 0:
        name = "min" if name == "max" else "max"
    inside = (write(_scaled(_added(total, {(): -shift}), 1 / scale)) for total in (first, second))
    return _added(_lone((*sum(inside, ()), name), scale), {(): shift})


def _apply(name: str, *operands: Signomial) -> Signomial:
    first, last = operands[0], operands[-1]
    if name in ("add", "sub"):
        return _added(first, last if name == "add" else _scaled(last, -1))
    if name in ("mul", "div"):
        return _times(first, last, 1 if name == "mul" else -1)
    if name == "neg":
        return _scaled(first, -1)
    if name == "pow" and any(last):
        return _apply("exp", _times(last, _apply("log", first)))
    if name in ("square", "sqrt", "pow"):
        return _power(first, {"square": 2.0, "sqrt": 0.5}.get(name) or last.get((), 0.0))
    if not any(first) and not any(last):
        return _constant(name, *(operand.get((), 0.0) for operand in operands))
    if name in ("min", "max"):
        return _extreme(name, first, last)
    if name == "abs":
        if len(first) == 1 and all(exponent % 2 == 0 for _, exponent in next(iter(first))):
            return {monomial: abs(coefficient) for monomial, coefficient in first.items()}
        scale = _reference(first)
        return _lone((*write(_scaled(first, 1 / scale)), name), abs(scale))
    if name == "log":
        scale, monomial = _factored(first, positive=True)
        return _added(_lone((*product(monomial), name)), _constant(name, scale))
    if name == "exp":
        shift = first.pop((), 0.0)
        return _scaled(_lone((*write(first), name)), _constant(name, shift).get((), 0.0))
    return _lone((*sum(map(write, operands), ()), name))
