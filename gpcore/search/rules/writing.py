"""Write a rule up as a person would: each quantity the right way up, and round bounds.

`m/sqrt(kg) < 0.2` and `kg/m^2 > 25` are met by the same rows. Of all such spellings of a quantity,
the one that is kept has the roundest bounds, since a real rule's bounds are round in its own units.
"""

import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import numpy as np

from gpcore.expression.notation import DAY
from gpcore.expression.rounding import rounded, rows_on_cut
from gpcore.expression.tree import Call, Constant, Node, Variable, joined, whole_power
from gpcore.search.rules import tuning
from gpcore.search.rules.clauses import Clause, Inequality, Rule, conditions_of, with_clause
from gpcore.search.rules.lists import Labels
from gpcore.search.rules.quantities import Quantities

POWERS = {"square": 2.0, "sqrt": 0.5}


def write_up(rule: Rule, labels: Labels, label: int) -> Rule:
    """Of two classes, the rule speaks for `label`."""
    knowledge = labels.quantities.knowledge
    rule = tuple(_with_necessities(clause, labels.quantities) for clause in rule)
    for tree in dict.fromkeys(condition.quantity for condition in conditions_of(rule)):
        if labels.quantities.is_set(tree):
            continue
        options = []
        for spelling in dict.fromkeys([*spellings(tree), _tidy(tree), tree]):
            own = _respelled(rule, tree, spelling, labels)
            if own and all(knowledge.allows(clause, label == 1) for clause in own):
                own, cost = _with_round_bounds(own, spelling, labels)
                cost += sum(map(_bound_price, spelling.constants))
                options.append((round(cost + tuning.ROUNDING_PRICE * spelling.size, 6), own))
        rule = min(options, key=lambda option: option[0], default=(0.0, rule))[1]
    return rule


def _with_necessities(clause: Clause, quantities: Quantities) -> Clause:
    """A count without the conditions that all of its rows meet, which it needs outright instead.

    "At least two of early, late and large" is then "large, and early or late".
    """
    rows = quantities.covered(clause)
    for condition in () if clause.is_all_of else clause.conditions:
        if quantities.met(condition)[rows].all():
            clause = clause.given(clause.conditions.index(condition)).also(condition)
    return clause


def spellings(tree: Node) -> Iterator[Node]:
    """Quantities that may order the rows as this one does, or in reverse."""
    terms = _terms(tree)
    if len(terms) > 1:
        for unit, _ in terms:
            for scale in abs(unit), -abs(unit):
                yield _sum([(rounded(weight / scale), part) for weight, part in terms])
    elif len(powers := _powers(tree)) == 1:
        yield from map(_tidy, powers)
    else:
        for scale in 1, -1, 2, -2, 0.5, -0.5:
            own = {base: power * scale for base, power in powers.items()}
            is_plain = all(abs(power) in (0.5, 1, 2, 3, 4) for power in own.values())
            if is_plain and max(own.values(), default=0) > 0:
                yield _product(own)
    if tree.symbol in ("sub", "div") and all(isinstance(c, Variable) for c in tree.children):
        for a, b in tree.children, tree.children[::-1]:
            yield a / b if tree.symbol == "sub" else a - b


def _terms(tree: Node) -> list[tuple[float, Node]]:
    """The summands with their weights. A constant's part is 1."""
    terms = []
    for weight, part in tree.summands():
        if isinstance(part, Constant):
            weight, part = weight * part.symbol, Constant(1)
        elif part.symbol == "mul" and isinstance(part.children[0], Constant):
            weight, part = weight * part.children[0].symbol, part.children[1]
        terms += [(weight, part)] if weight else []
    return terms


def _sum(terms: list[tuple[float, Node]]) -> Node:
    """What is added comes before what is taken away, and both are in the order of the columns."""
    total = None
    for weight, part in sorted(
        terms, key=lambda term: (term[0] < 0, term[1].features or (math.inf,))
    ):
        size = abs(weight)
        term = _tidy(part) if part.features else Constant(size)
        term = size * term if part.features and size != 1 else term
        if total is None:
            total = term if weight > 0 else -term
        else:
            total = total + term if weight > 0 else total - term
    return total or Constant(0)


def _powers(tree: Node) -> dict[Node, float]:
    """The factors of a product, each with its exponent."""
    if tree.symbol not in ("mul", "div", *POWERS):
        return {tree: 1.0}
    powers: dict[Node, float] = {}
    scales = 1, -1 if tree.symbol == "div" else 1
    for child, scale in zip(tree.children, scales, strict=False):
        for base, power in _powers(child).items():
            powers[base] = powers.get(base, 0) + power * scale * POWERS.get(tree.symbol, 1)
    return {base: power for base, power in powers.items() if power}


def _product(powers: dict[Node, float]) -> Node:
    """A numerator over a denominator, with one root for the factors that have one."""
    roots = {base: 2 * power for base, power in powers.items() if abs(power) == 0.5}
    whole = {_tidy(base): power for base, power in powers.items() if base not in roots}
    if roots:
        sign = 1 if max(roots.values()) > 0 else -1
        whole[Call("sqrt", _product({base: sign * own for base, own in roots.items()}))] = sign
    ordered = sorted(whole, key=lambda base: (base.symbol == "sqrt", base.features))
    above, below = (
        [whole_power(base, int(abs(whole[base]))) for base in ordered if whole[base] * side > 0]
        for side in (1, -1)
    )
    return joined("mul", above) / joined("mul", below) if below else joined("mul", above)


def _tidy(tree: Node) -> Node:
    """The same value, with its sums and products in order."""
    if not tree.children:
        return tree
    if tree.symbol in ("add", "sub"):
        return _sum(_terms(tree))
    powers = _powers(tree)
    is_plain = all(abs(power) in (0.5, 1, 2, 3, 4) for power in powers.values())
    if tree not in powers and is_plain and max(powers.values(), default=0) > 0:
        return _product(powers)
    return Call(tree.symbol, *map(_tidy, tree.children))


def _places(rule: Rule, tree: Node) -> Iterator[tuple[int, int, Inequality]]:
    for place, clause in enumerate(rule):
        for slot, condition in enumerate(clause.conditions):
            if condition.quantity == tree:
                yield place, slot, condition


def _respelled(rule: Rule, tree: Node, spelling: Node, labels: Labels) -> Rule | None:
    """The rule with conditions on `spelling` that the same rows meet, if there are such."""
    quantities = labels.quantities
    if not spelling.features or not quantities.is_sound(spelling):
        return None
    values = quantities[spelling].values
    for place, slot, condition in _places(rule, tree):
        met = quantities.met(condition)
        if met.all() or not met.any():
            return None
        above = bool(values[met].max() > values[~met].max())
        lower, upper = (values[~met], values[met])[:: 1 if above else -1]
        # Rounded weights, and the last bits of a different calculation, may swap a few rows.
        if np.count_nonzero(lower > upper.min()) > tuning.MOST_SWAPPED * len(lower):
            return None
        own = Inequality(spelling, above, float(lower.max() + upper.min()) / 2)
        rule = with_clause(rule, place, rule[place].replacing(slot, own))
    return rule


def _with_round_bounds(rule: Rule, tree: Node, labels: Labels) -> tuple[Rule, float]:
    """The rule with the best bounds on this quantity, and its loss plus their prices."""
    prices, loss = 0.0, labels.loss(rule)
    for place, slot, condition in list(_places(rule, tree)):
        best = math.inf, 0.0, rule
        for new, price in sorted(_roundings(condition, labels), key=lambda own: own[1]):
            if loss + price - tuning.ROUNDING_PRICE > best[0]:
                break  # the search's own bound lost least, or nearly
            own = with_clause(rule, place, rule[place].replacing(slot, new))
            if (cost := round(labels.loss(own) + price, 6)) < best[0]:
                best = cost, price, own
        cost, price, rule = best
        loss, prices = cost - price, prices + price
    return rule, loss + prices


def _roundings(condition: Inequality, labels: Labels) -> Iterator[tuple[Inequality, float]]:
    """The condition with each round bound, and its price. A date holds from its day on."""
    tree, above, exact, _ = condition
    values, is_date = labels.quantities[tree].values, labels.quantities.is_date(tree)
    for bound, price in (_days_near if is_date else _round_numbers_near)(exact):
        is_fragile = rows_on_cut(values, bound) >= tuning.CROWDED_ROWS and not is_date
        price += tuning.FRAGILE_PRICE * is_fragile + tuning.BELOW_PRICE * (not above)
        usual = is_date and above
        yield Inequality(tree, above, bound, usual), price
        if bound in values:
            yield Inequality(tree, above, bound, not usual), price + tuning.BELOW_PRICE


def _round_numbers_near(bound: float) -> Iterator[tuple[float, float]]:
    """Zero, and the neighbours on each ever finer grid of fives and ones, with their prices."""
    number, near = Decimal(bound), [0.0]
    for count in range(1, tuning.MOST_DIGITS + 1):
        for unit in 10, 5:
            step = Decimal(unit).scaleb(number.adjusted() - count)
            ways = ROUND_FLOOR, ROUND_CEILING
            ends = [float((number / step).to_integral_value(way) * step) for way in ways]
            near += sorted(ends, key=lambda end: abs(end - bound))
    return ((own, _bound_price(own)) for own in dict.fromkeys([*near, bound]))


def _days_near(bound: float) -> Iterator[tuple[float, float]]:
    """The starts of the nearest years, months, days, hours, minutes and seconds, in days."""
    moment = np.datetime64(round(bound * DAY), "s")
    for count, unit in enumerate("YMDhms", 1):
        start = moment.astype(f"datetime64[{unit}]")
        for own in start, start + np.timedelta64(1, unit):  # type: ignore[call-overload]
            yield (
                int(own.astype("datetime64[s]").astype(int)) / DAY,
                tuning.ROUNDING_PRICE * count / 2,
            )


def _bound_price(bound: float) -> float:
    """By its digits. A last 5 is half of one, as are a minus sign and up to two leading zeros."""
    number = Decimal(repr(bound)).normalize()
    sign, figures, _ = number.as_tuple()
    halves = sign + min(max(-number.adjusted(), 0), 2) - (len(figures) > 1 and figures[-1] == 5)
    return tuning.ROUNDING_PRICE * (len(figures) + halves / 2)
