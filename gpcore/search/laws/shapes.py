"""A law's tree up to what cannot move its boundary, and other ways to write the same sum."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, reduce
from itertools import pairwise

from gpcore.expression.algebra import Algebra
from gpcore.expression.signomials import Signomial, added, commonest_coefficient, scaled, terms_of
from gpcore.expression.tree import Call, Constant, Node

ONE = Constant(1.0)
_LARGEST_CONSTANT = 1e100

Shape = tuple[str | int, ...]


def normalise(tree: Node, algebra: Algebra) -> Node:
    """The tree in normal form, without what cannot move a boundary. A constant gives `ONE`.

    That is any scale, shift or rising function of the whole, but for the logarithm of a product.
    """
    if not all(abs(value) < _LARGEST_CONSTANT for value in tree.constants):
        return ONE
    if not (total := terms_of(algebra.expand(tree))):
        return ONE
    try:
        tree = algebra.write(scaled(total, over=commonest_coefficient(total)))
    except ArithmeticError:
        return ONE
    match core := without_log(tree):
        case Call("min" | "max", (inside, Constant())):
            return normalise(inside, algebra)
        case Call("log" | "exp" | "sqrt", (inside,)):
            return normalise(inside if core is tree else Call("log", inside), algebra)
        case Call("square", (inside,)):
            return normalise(Call("abs", inside), algebra)
        case Call("add" | "sub" | "min" | "max") if core is not tree:
            return normalise(core, algebra)
    return tree


def without_log(tree: Node) -> Node:
    """The quantity. A product is fitted under a logarithm, which makes its exponents linear."""
    return tree.children[0] if tree.symbol == "log" else tree


@lru_cache(64)  # a child is asked for it several times over
def shape(tree: Node) -> Shape:
    """The tree with its tunable constants blanked."""
    return tuple([("1" if s == 1 else "c") if isinstance(s, float) else s for s in tree.postfix])


def tunable(tree: Node) -> list[int]:
    """Places among `tree.constants`. A 1, as in `1 - v/c`, is part of the law's shape instead."""
    return [place for place, value in enumerate(tree.constants) if value != 1]


def exponents(tree: Node) -> set[int]:
    """The places among `tree.constants` of those that are the exponent of a `pow`."""
    parents = [after for symbol, after in pairwise(tree.postfix) if isinstance(symbol, float)]
    return {place for place, name in enumerate(parents) if name == "pow"}


def with_constant(tree: Node, place: int, value: float) -> Node:
    """The tree with `value` at this place among its constants."""
    positions = [at for at, node in enumerate(tree.walk()) if isinstance(node, Constant)]
    return tree.replace(positions[place], Constant(value))


def multiplied_out(total: Signomial, algebra: Algebra) -> Signomial:
    """With the brackets of each term opened, where they stand alone or squared."""
    result: Signomial = {}
    for monomial, coefficient in total.items():
        terms: Signomial = {(): coefficient}
        for base, exponent in monomial:
            opens = base.symbol in ("add", "sub") and exponent in (1, 2)
            closed = [{((base, exponent),): 1.0}]
            for factor in [algebra.expand(base)] * int(exponent) if opens else closed:
                pairs = [({m: c}, {n: d}) for m, c in terms.items() for n, d in factor.items()]
                try:
                    terms = reduce(added, (algebra.times(*pair) for pair in pairs), {})
                except ArithmeticError:
                    return total
        result = added(result, terms)
    return result


def factorings(total: Signomial, algebra: Algebra) -> Iterator[Node]:
    """For each factor that several terms share, the sum with that factor taken out of them."""
    for factor, count in Counter(factor for monomial in total for factor in monomial).items():
        if count > 1:
            sharing = {m: c for m, c in total.items() if factor in m}
            inside = {tuple(f for f in m if f != factor): c for m, c in sharing.items()}
            rest = {m: c for m, c in total.items() if m not in sharing}
            yield algebra.write(inside) * algebra.product((factor,)) + algebra.write(rest)
