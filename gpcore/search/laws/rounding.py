"""From a fitted law to what a person would write: the right way up, and in round numbers."""

import math
from collections.abc import Callable, Iterator

from gpcore.engine.logistic import inner
from gpcore.model.calibration import fit_link
from gpcore.model.digits import rounded
from gpcore.model.formula import Link, Sum, Term
from gpcore.model.tree import Tree, branch_starts
from gpcore.search.laws.algebra import (
    expand,
    normalise,
    product,
    restrict,
    tunable,
    write,
)
from gpcore.search.laws.fitting import Fitter, Law
from gpcore.search.laws.pruning import MOST_RISE, shorter_trees

TOLERANCE = 2.3  # the loss that rounding a number may add, which is what a digit costs to state
WIDEST_RATIO = 12.0  # of coefficients that are written from 1 upwards
FEWEST_WRONG = 2.5  # labels, for the probabilities to allow for them
BARING_TRIES, MOVED_SHARE = 4, 0.001
LINK_WIDTH = 2.0


def write_up(law: Law, fitter: Fitter) -> tuple[Sum, Link | None]:
    """A sum of one term. If some labels are wrong, a link keeps probabilities from 0 and 1."""
    law = _with_round_constants(_upright(_bare(law, fitter), fitter), fitter)
    if not law.weight:
        return Sum(round(law.intercept, 2) + 0.0), None
    weight, bound = rounded(law.weight), -law.intercept / law.weight
    weight, intercept = _round_bound(law, weight, bound, fitter)
    options = [(intercept, law.tree)]
    if law.tree[-1] in ("min", "max"):
        options.append((0.0, _with_round_bounds(law, bound, fitter)))
    rules = fitter.rules
    sums = [Sum(b, (Term(weight, restrict(t, rules.primitives) or t),)) for b, t in options]
    total = sums[-1] if sums[-1].n_nodes <= rules.max_nodes else sums[0]
    if law.wrong * fitter.total_weight < FEWEST_WRONG:
        return total, None
    rows = fitter.weights > 0
    margins = (total.intercept + weight * fitter.values([total.terms[0].tree])[0])[rows]
    link = fit_link(margins, fitter.targets[rows] > 0, fitter.weights[rows], LINK_WIDTH)
    return total, link


def _refitted(law: Law, tree: Tree, fitter: Fitter, fixed: tuple[int, ...] = ()) -> Law:
    return fitter.fit(tree, fitter.softened(law), law.wrong, fixed=fixed)


def _bare(law: Law, fitter: Fitter) -> Law:
    """Without the parts that only stretch the scores, which help a fit but move no label."""
    for tree in map(normalise, shorter_trees(law, fitter)[:BARING_TRIES]):
        if 0 < fitter.price(tree) < law.price and fitter.is_sound(tree):
            other = _refitted(law, tree, fitter)
            moved = inner(1.0 * ((other.scores > 0) != (law.scores > 0)), fitter.weights)
            if moved <= MOVED_SHARE * fitter.total_weight and other.loss < law.loss + MOST_RISE:
                return _bare(other, fitter)
    return law


def _upright(law: Law, fitter: Fitter) -> Law:
    """The same boundary, with whole exponents, and a difference above the line rather than below.

    A difference may pass through zero in other rows, where dividing by it would turn the law over.
    """
    is_log = law.tree[-1] == "log"
    total, trees = expand(law.tree[:-1] if is_log else law.tree), []
    if len(total) > 1:
        sizes = sorted(map(abs, total.values()))
        unit = math.copysign(sizes[0] if sizes[-1] < WIDEST_RATIO * sizes[0] else 1, law.weight)
        trees = [write({monomial: value / unit for monomial, value in total.items()})]
    elif total:
        (monomial,) = total
        sides = {power > 0 for base, power in monomial if base[-1] == "sub"}
        scale = 1 if (sides.pop() if len(sides) == 1 else law.weight > 0) else -1
        scale *= 2 if any(abs(power) == 0.5 and len(base) == 1 for base, power in monomial) else 1
        turned = product(tuple((base, power * scale) for base, power in monomial))
        trees = [(*turned, "log"), turned] if len(monomial) > 1 or scale > 0 else []
        trees = trees[::-1] if len(monomial) == 1 else trees  # a lone factor needs no logarithm
    if is_log:
        trees += [law.tree, law.tree[:-1]]
    for tree in trees:
        if fitter.price(tree) < math.inf and fitter.is_defined(tree):
            other = _refitted(law, tree, fitter)
            if other.loss < law.loss + TOLERANCE or (is_log and tree == trees[-1]):
                return other
    return law


def _roundings(value: float, is_exponent: bool = False) -> Iterator[float]:
    """The shortest first, ending with the value itself."""
    halves = [round(2 * value) / 2] if is_exponent and abs(value) > 0.25 else []
    return iter(dict.fromkeys([*halves, *(rounded(value, digits) for digits in range(1, 18))]))


def _with_round_constants(law: Law, fitter: Fitter) -> Law:
    """Exponents first. The others are refitted after each, and bounds are left for last."""
    offsets = {end - 2 for _, end in _conditions(law.tree) if law.tree[end - 1] in ("add", "sub")}
    fixed: tuple[int, ...] = ()
    for at in sorted(tunable(law.tree), key=lambda at: law.tree[at + 1] != "pow"):
        if at not in offsets:
            fixed += (at,)
            for value in _roundings(float(law.tree[at]), law.tree[at + 1] == "pow"):
                tree = (*law.tree[:at], value, *law.tree[at + 1 :])
                other = _refitted(law, tree, fitter, fixed)
                if other.loss < law.loss + TOLERANCE and fitter.is_defined(other.tree):
                    law = other
                    break
                if rounded(value, 12) == rounded(float(law.tree[at]), 12):
                    break
    return law


def _conditions(tree: Tree) -> list[tuple[int, int]]:
    """The bounds in the tree of each expression that its outer min and max join."""
    starts = branch_starts(tree)

    def inside(end: int) -> list[tuple[int, int]]:
        if tree[end - 1] not in ("min", "max"):
            return [(starts[end - 1], end)]
        return inside(starts[end - 2]) + inside(end - 1)

    return inside(len(tree))


def _roundest(bound: float, is_log: bool, loss: Callable[[float], float]) -> float:
    """The value near a bound with the least loss, when each digit adds to that.

    Where it bounds a logarithm, it is the operand's bound that is round.
    """
    exact = rounded(math.exp(min(max(bound, -340), 340)), 12) if is_log else bound
    best, least, floor = bound, math.inf, loss(bound)
    for digits in range(is_log, 18):
        if floor + TOLERANCE * (digits - 1) > least:
            break
        value = rounded(exact, digits) if digits else 0.0
        value = rounded(math.log(value), 10) if is_log else value
        if (cost := loss(value) + TOLERANCE * digits) < least:
            best, least = value, cost
    return best


def _round_bound(law: Law, weight: float, bound: float, fitter: Fitter) -> tuple[float, float]:
    """The weight and intercept that put the boundary at the roundest bound that the rows allow.

    A row exactly on the bound does not score above zero, just as the printed `>` says.
    """
    values = fitter.values([law.tree])[0]
    bound = _roundest(
        bound, law.tree[-1] == "log", lambda own: fitter.loss(weight * (values - own), law.wrong)
    )
    if law.tree[-1] == "log":
        return weight, rounded(-weight * bound - 1e-7 * abs(weight * bound), 8) + 0.0
    nearby = [rounded(weight * (1 + step / 200)) for step in range(20)]
    weight = next((own for own in nearby if own * bound == rounded(own * bound, 13)), weight)
    return weight, 0.0 - weight * bound


def _with_round_bounds(law: Law, bound: float, fitter: Fitter) -> Tree:
    """Each condition of an "and" or an "or" becomes `scale * (expression - bound)`."""
    tree = law.tree
    for _, end in _conditions(tree)[::-1]:
        tree = (*tree[:end], bound, "sub", *tree[end:])
    for start, end in _conditions(tree)[::-1]:
        tree = _with_round_condition(tree, start, end, law, fitter)
    return tree


def _with_round_condition(tree: Tree, start: int, end: int, law: Law, fitter: Fitter) -> Tree:
    total = expand(tree[start:end])
    shift, scale = total.pop((), 0.0), next(iter(total.values()), 1.0)
    own = write({monomial: rounded(value / scale, 12) for monomial, value in total.items()})
    factor = rounded(scale, 12)

    def with_bound(bound: float) -> Tree:
        gap = (*own, abs(bound), "sub" if bound > 0 else "add") if bound else own
        if factor != 1:
            gap = (bound, *own, "sub") if factor == -1 else (factor, *gap, "mul")
        return (*tree[:start], *gap, *tree[end:])

    def loss(bound: float) -> float:
        return fitter.loss(law.weight * fitter.values([with_bound(bound)])[0], law.wrong)

    return with_bound(_roundest(-shift / scale, own[-1] == "log", loss))
