"""From a fitted law to what a person would write: the right way up, and in round numbers."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from gpcore.engine.logistic import inner
from gpcore.expression.normal_form import NormalForm
from gpcore.expression.rounding import rounded, roundings
from gpcore.expression.tree import Call, Constant, Node, Variable, in_primitives, spelled_with
from gpcore.model.calibration import fit_sides
from gpcore.model.formula import Law, Scorer, Sum
from gpcore.search.laws import tuning
from gpcore.search.laws.fitting import FittedLaw, Fitter
from gpcore.search.laws.pruning import shorter_trees
from gpcore.search.laws.shapes import (
    ONE,
    exponents,
    multiplied_out,
    normalise,
    tunable,
    with_constant,
    without_log,
)

_CERTAIN = 30.0  # the score of a row that meets a condition


def write_up(fitted: FittedLaw, fitter: Fitter) -> Scorer:
    """The law that a model holds and prints, with a link that says how sure each side of it is."""
    fitted = _with_round_constants(_upright(_bare(fitted, fitter), fitter), fitter)
    if (shorter := _resimplified(fitted, fitter)) is not fitted:
        fitted = _with_round_constants(_upright(shorter, fitter), fitter)
    if _bounds(fitted.tree) and not _as_conditions(fitted, fitter):  # which would round them
        fitted = _with_round_constants(fitted, fitter, bounds=True)
    fitted = _tamed(fitted, fitter)
    if not fitted.weight or not (law := _as_held(fitted, fitter)):
        share = (inner(fitter.targets, fitter.weights) + 0.5) / (fitter.total_weight + 1)
        return Scorer((Sum(round(math.log(share / (1 - share)), 2) + 0.0),))
    rows = fitter.weights > 0
    margins = law.sign * (fitter.values([law.tree])[0][rows] - law.threshold)
    doubtful = np.argsort(np.abs(np.abs(fitted.scores[rows]) - tuning.LINK_SCORE), kind="stable")
    typical = float(np.median(np.abs(margins[doubtful[: tuning.LINK_ROWS]]))) or 1.0
    positive = fitter.targets[rows] > 0
    link = fit_sides(margins, positive, fitter.weights[rows], typical)
    return Scorer((law,), link, is_approximate=_is_approximate(fitted.tree))


def _as_held(fitted: FittedLaw, fitter: Fitter) -> Law | None:
    return _as_conditions(fitted, fitter) or _guarded(_as_quantity(fitted, fitter), fitter)


def _guarded(law: Law, fitter: Fitter) -> Law | None:
    tree = fitter.guarded(law.tree, law.sign)
    return replace(law, tree=tree) if tree else None


def _is_approximate(tree: Node) -> bool:
    """Whether it has the marks of a curve that was bent to fit, rather than of a law."""
    powers = [tree.constants[place] for place in exponents(tree)]
    quantities = [own for part in tree.joined_by("min") for own in part.joined_by("max")]
    is_tuned = any(len(tunable(own)) > tuning.MOST_TRUE_CONSTANTS for own in quantities)
    return is_tuned or any(2 * power % 1 for power in powers)


def _refitted(law: FittedLaw, tree: Node, fitter: Fitter, fixed: tuple[int, ...] = ()) -> FittedLaw:
    return fitter.fit(tree, fitter.softened(law), law.wrong, fixed=fixed)


def _may_replace(other: FittedLaw, law: FittedLaw, rise: float, fitter: Fitter) -> bool:
    return other.loss < law.loss + rise and fitter.is_allowed(other)


def _bare(law: FittedLaw, fitter: Fitter) -> FittedLaw:
    """Without the parts that only stretch the scores, which help a fit but move no label."""
    for tree in (
        normalise(own, fitter.algebra) for own in shorter_trees(law, fitter)[: tuning.BARING_TRIES]
    ):
        if 0 < fitter.penalty(tree) < law.penalty and fitter.is_sound(tree):
            other = _refitted(law, tree, fitter)
            moved = inner(1.0 * ((other.scores > 0) != (law.scores > 0)), fitter.weights)
            is_alike = moved <= tuning.MOVED_SHARE * fitter.total_weight
            if is_alike and _may_replace(other, law, tuning.MOST_RISE, fitter):
                return _bare(other, fitter)
    return law


def _resimplified(law: FittedLaw, fitter: Fitter) -> FittedLaw:
    """Round exponents may cancel: `b*(a^1/b + 2)` is `a + 2*b`."""
    algebra = fitter.algebra
    opened = algebra.write(multiplied_out(algebra.expand(without_log(law.tree)), algebra))
    tree = min((normalise(own, algebra) for own in (law.tree, opened)), key=fitter.penalty)
    if 0 < fitter.penalty(tree) < law.penalty and fitter.is_sound(tree):
        other = _refitted(law, tree, fitter)
        return other if _may_replace(other, law, tuning.MOST_RISE, fitter) else law
    return law


def _upright(law: FittedLaw, fitter: Fitter) -> FittedLaw:
    """The same boundary, with whole exponents, and a difference above the line rather than below.

    A difference may pass through zero in other rows, where dividing by it would turn the law over.
    """
    is_log, algebra = law.tree.symbol == "log", fitter.algebra
    total, trees = algebra.expand(without_log(law.tree)), []
    if len(total) > 1:
        sizes = sorted(map(abs, total.values()))
        unit = math.copysign(
            sizes[0] if sizes[-1] < tuning.WIDEST_RATIO * sizes[0] else 1, law.weight
        )
        unit *= 1 if any(value / unit > 0 for value in total.values()) else -1
        trees = [algebra.write({monomial: value / unit for monomial, value in total.items()})]
    elif total:
        (monomial,) = total
        sides = {power > 0 for base, power in monomial if base.symbol == "sub"}
        scale = 1 if (sides.pop() if len(sides) == 1 else law.weight > 0) else -1
        scale *= 2 if any(abs(power) == 0.5 and base.size == 1 for base, power in monomial) else 1
        turned = algebra.product(tuple((base, power * scale) for base, power in monomial))
        trees = [Call("log", turned), turned] if len(monomial) > 1 or scale > 0 else []
        trees = trees[::-1] if len(monomial) == 1 else trees  # a lone factor needs no logarithm
    if is_log:
        trees += [law.tree, without_log(law.tree)]
    for tree in trees:
        if fitter.penalty(tree) < math.inf and fitter.is_defined(tree):
            other = _refitted(law, tree, fitter)
            rise = math.inf if is_log and tree == trees[-1] else tuning.DIGIT_PENALTY
            if _may_replace(other, law, rise, fitter):
                return other
    return law


def _roundings(value: float, is_exponent: bool) -> Iterator[float]:
    """The shortest first. An exponent is first tried in halves."""
    halves = [round(2 * value) / 2] if is_exponent and abs(value) > 0.25 else []
    return iter(
        dict.fromkeys(
            [*halves, *(own for digits, own in roundings(value) if digits <= tuning.MOST_DIGITS)]
        )
    )


def _with_round_constants(law: FittedLaw, fitter: Fitter, bounds: bool = False) -> FittedLaw:
    """Exponents first. The others are refitted after each."""
    fixed: tuple[int, ...] = ()
    powers, free = exponents(law.tree), set() if bounds else _bounds(law.tree)
    for place in sorted(set(tunable(law.tree)) - free, key=lambda own: (own not in powers, own)):
        fixed += (place,)
        for value in _roundings(law.tree.constants[place], place in powers):
            other = _refitted(law, with_constant(law.tree, place, value), fitter, fixed)
            is_as_good = _may_replace(other, law, tuning.DIGIT_PENALTY, fitter)
            if is_as_good and fitter.is_defined(other.tree):
                law = other
                break
        else:  # every refit went astray
            value = rounded(law.tree.constants[place], tuning.MOST_DIGITS)
            law = law._replace(tree=with_constant(law.tree, place, value))
    return law


def _tamed(law: FittedLaw, fitter: Fitter) -> FittedLaw:
    """Where a flag alone settles the label, no weight is too large for it, and a fit runs away.

    So constants that are far from 1 move towards it by powers of ten, for as long as that is free.
    """
    near, most = np.abs(law.scores) < _CERTAIN, law.loss + tuning.LEAST_GAIN
    if (0, 1) not in (fitter.ends[own] for own in law.tree.features) or not near.any():
        return law

    def step(law: FittedLaw, places: Collection[int]) -> FittedLaw | None:
        """The rows that are near the boundary keep the mean and spread of their scores."""
        tree = law.tree.with_constants(
            rounded(own * (0.1 if abs(own) > 1 else 10), 15) if place in places else own
            for place, own in enumerate(law.tree.constants)
        )
        values, kept = fitter.values([tree])[0], law.scores[near]
        weight = math.copysign(kept.std() / (values[near].std() or 1.0), law.weight)
        intercept = float(kept.mean() - weight * values[near].mean())
        scores = intercept + weight * values
        other = law._replace(tree=tree, intercept=intercept, weight=weight, scores=scores)
        is_free = fitter.assess(scores, law.wrong).loss < most
        return other if is_free and fitter.is_allowed(other) and fitter.is_defined(tree) else None

    while np.abs(law.scores).max() > tuning.WILD_SCORE:
        sizes = {at: abs(math.log10(abs(own))) for at, own in enumerate(law.tree.constants) if own}
        wild = sorted((at for at in sizes if sizes[at] > 1), key=lambda at: -sizes[at])
        groups = [wild[:count] for count in range(len(wild), 1, -1)] + [[at] for at in wild]
        if not (other := next(filter(None, (step(law, own) for own in groups)), None)):
            break
        law = other
    return law


def _bounds(tree: Node) -> set[int]:
    """The places of the constants that the operands of an outer min or max end in.

    Those become the bounds of conditions, which are rounded last.
    """
    places, count, waiting = set(), 0, [tree] * (tree.symbol in ("min", "max"))
    while waiting:
        node = waiting.pop()
        if node.symbol in ("min", "max"):
            waiting += node.children[::-1]
            continue
        count += len(node.constants)
        if node.symbol in ("add", "sub") and isinstance(node.children[1], Constant):
            places.add(count - 1)
    return places


def _roundest(bound: float, loss: Callable[[float], float]) -> float:
    """The value near a bound with the least loss, when each digit adds to that."""
    best, least, floor = bound, math.inf, loss(bound)
    for digits, value in [(0, 0.0), *roundings(bound)]:
        if floor + tuning.DIGIT_PENALTY * (digits - 1) > least:
            break
        if (cost := loss(value) + tuning.DIGIT_PENALTY * digits) < least:
            best, least = value, cost
    return best


def _with_roundest(tree: Node, places: Iterable[int], loss: Callable[[Node], float]) -> Node:
    """With the constants at these places rounded in turn, and no others refitted."""

    def loss_with(place: int, value: float) -> float:
        return loss(with_constant(tree, place, value))

    for place in places:
        tree = with_constant(
            tree, place, _roundest(tree.constants[place], partial(loss_with, place))
        )
    return tree


def _as_quantity(law: FittedLaw, fitter: Fitter) -> Law:
    """The quantity, with the roundest bound that the rows allow."""
    values, bound = fitter.values([law.tree])[0], -law.intercept / law.weight
    quantity, sign = without_log(law.tree), 1 if law.weight > 0 else -1
    if isinstance(quantity, Variable) and quantity.symbol in fitter.limits.flags:
        return Law(quantity, 0.5, sign)

    def loss(cut: float) -> float:
        if quantity is not law.tree:
            if cut <= 0:
                return math.inf
            cut = rounded(math.log(cut), 10)
        return fitter.assess(law.weight * (values - cut), law.wrong).loss

    if quantity is not law.tree:
        bound = rounded(math.exp(min(max(bound, -340), 340)), 12)
    spelled = spelled_with(quantity, fitter.limits.primitives)
    return Law(spelled or quantity, _roundest(bound, loss), sign)


def _as_conditions(law: FittedLaw, fitter: Fitter) -> Law | None:
    """Bounds joined by "and" or "or", if the law is that and may be written so.

    Where the edges are soft, a bare condition could not say how near a row is to them. A band then
    stays a distance, such as `abs(ph - 7.4) < 0.05`, and other bounds keep a margin each.
    """
    if law.tree.symbol not in ("min", "max", "abs"):
        return None
    form = NormalForm(fitter.ends, fitter.limits.flags, on_paper=True)
    condition = form.condition(law.weight * law.tree + law.intercept)
    n_conditions = condition.operations.count("less")
    if condition.symbol not in ("and", "or") or n_conditions > (
        fitter.limits.max_conditions or n_conditions
    ):
        return None

    def loss(tree: Node) -> float:
        return fitter.assess(_CERTAIN * (2 * fitter.values([tree])[0] - 1), law.wrong).loss

    held = Law(_with_roundest(condition, range(len(condition.constants)), loss), 0.5)
    if loss(held.tree) > law.loss + tuning.MOST_RISE:
        if law.tree.symbol == "abs" or not (soft := _with_margins(condition, law, fitter)):
            return None
        held = Law(soft)
    spelled = spelled_with(held.tree, fitter.limits.primitives)
    if spelled is None or fitter.limits.written_size(spelled) > fitter.limits.max_nodes:
        return None
    return _guarded(replace(held, tree=spelled), fitter)


def _with_margins(condition: Node, law: FittedLaw, fitter: Fitter) -> Node | None:
    """`min(a - 60, 0.75*(b - 140))` for `a > 60 and b > 140`, with the scales fitted.

    None if that fits far worse than the law. The bounds are rounded as soft ones, since the best
    place for a hard edge may be far from theirs.
    """
    scales: list[Node] = []

    def margin(node: Node) -> Node:
        if node.symbol in ("and", "or"):
            return Call("min" if node.symbol == "and" else "max", *map(margin, node.children))
        if node.symbol == "less":
            gap = node.children[1] - node.children[0]
        else:
            gap = 0.5 - node.children[0] if node.symbol == "not" else node - 0.5
        scales.append(Constant(1 / (float(np.median(np.abs(fitter.values([gap])))) or 1.0)))
        return scales[-1] * in_primitives(gap)

    tree = margin(condition)
    constants = [node for node in tree.walk() if isinstance(node, Constant)]
    free = [at for at, node in enumerate(constants) if any(node is scale for scale in scales)]
    fixed = tuple(at for at in range(len(constants)) if at not in free[1:])
    soft = _refitted(law, tree, fitter, fixed)
    if soft.loss > law.loss + tuning.MOST_RISE:
        return None

    def loss(tree: Node) -> float:
        return fitter.assess(soft.weight * fitter.values([tree])[0], soft.wrong).loss

    tree = _with_roundest(soft.tree, (at for at in fixed if at != free[0]), loss)
    values = _refitted(soft, tree, fitter, fixed).tree.constants
    for at in reversed(free):
        values[at] = rounded(abs(values[at] / values[free[0]]), 2) or 1.0
    return tree.with_constants(values).fold(Variable, Constant, _without_ones)


def _without_ones(name: str, *operands: Node) -> Node:
    return operands[1] if name == "mul" and operands[0] == ONE else Call(name, *operands)
