"""Rounds a printed formula's numbers as far as that changes no more than a few labels.

A model keeps no rows, so the formula is tried on probe rows, made from each column's median, range
and spread. A row's *slack* is how far a value can move before that row's label changes. It starts
as the size of the margin, and passes down to each operand through the derivative. A number may
move by a small part of what the rows with little slack allow.
"""

import math
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from gpcore.expression.evaluation import apply
from gpcore.expression.rounding import NOISE, is_short, shortest
from gpcore.expression.tree import CONDITIONS, Call, Constant, Node, Variable, unknown_subtrees
from gpcore.model.encoding import Column, Encoding, Feature

PROBES = 256
_COARSEST = 5e-4  # relative, which is about four digits
_CANCELLING = 20  # three columns can cancel in ways that no probe shows, so they get this margin
_MOST_STEPS = 10_000  # a column with a finer grid than this counts as continuous
_SUMS = "add", "sub"


def within(value: float, tolerance: float) -> float:
    """The number of fewest digits that near to `value`, with four digits at least."""
    tolerance = max(min(tolerance, _COARSEST * abs(value)), NOISE * abs(value))
    return value if is_short(value) else shortest(value, lambda own: abs(own - value) <= tolerance)


def spread_of(feature: Feature, column: Column) -> float | None:
    """Where the column's own was not recorded, a feature's scale stands in, if it has one."""
    if feature.kind == "hour":
        return 6.0
    return column.spread if column.spread is not None or feature.scale == 1 else feature.scale


def with_short_numbers(tree: Node, encoding: Encoding | None, kept: set[float]) -> Node:
    """A margin or a condition over the raw features. Without an encoding, 14 digits stay.

    The numbers that are `kept` are not rounded at all.
    """
    if not (long := {value for value in tree.constants if not is_short(value)} - kept):
        return tree
    slacks = _slacks_of(long, tree, encoding) if encoding else {}
    short = {value: within(value, _tolerance(slacks.get(value))) for value in long}
    return tree.with_constants(short.get(value, value) for value in tree.constants)


def _tolerance(slack: np.ndarray | None) -> float:
    if slack is None:
        return 0.0
    least = np.sort(slack)  # which puts NaN last
    limits = [0.005 * least[PROBES // 10], 0.03 * least[PROBES // 50]]
    # Nor may it pass a value that many rows share: a tie, or the median, which fills gaps.
    limits += [0.3 * least[1], 0.02 * slack[0]]
    return float(min(math.inf, *limits))  # no NaN is less than the first


def _slacks_of(numbers: set[float], tree: Node, encoding: Encoding) -> dict[float, np.ndarray]:
    """For those of the tree's constants. Empty if a column's spread is unknown."""
    values: dict[Node, Any] = {}
    holders: dict[Node, None] = {}  # the subtrees with one of the numbers inside, operands first
    for node in unknown_subtrees(tree, values):
        if isinstance(node, Variable):
            feature = encoding.features[node.symbol]
            values[node] = _probes(feature, encoding.columns[feature.column])
            if values[node] is None:
                return {}
        elif isinstance(node, Constant):
            values[node] = np.full(PROBES, node.symbol)
            holders |= {node: None} if node.symbol in numbers else {}
        else:
            values[node] = apply(node.symbol, *[values[child] for child in node.children])
            if not holders.keys().isdisjoint(node.children):
                holders[node] = None
    slacks: dict[Node, np.ndarray] = {}

    def pass_down(node: Node, slack: np.ndarray, is_whole_sum: bool) -> None:
        if node not in holders:
            return
        if is_whole_sum and _may_cancel(node, encoding):
            slack = slack / _CANCELLING
        slacks[node] = np.fmin(slacks[node], slack) if node in slacks else slack

    with np.errstate(all="ignore"):
        pass_down(tree, _own_slack(values[tree]), True)
        for node in filter(lambda node: node.children, reversed(holders)):
            operands = [values[child] for child in node.children]
            own = _operand_slacks(node.symbol, values[node], operands, slacks[node])
            if node.symbol == "less" and _may_cancel(node, encoding):
                own = [slack / _CANCELLING for slack in own]
            for child, slack in zip(node.children, own, strict=True):
                pass_down(child, slack, node.symbol not in (*_SUMS, "less"))
    return {node.symbol: slack for node, slack in slacks.items() if isinstance(node, Constant)}


def _may_cancel(node: Node, encoding: Encoding) -> bool:
    """Whether it adds up three quantities or more, or compares them."""
    if node.symbol not in (*_SUMS, "less"):
        return False
    parts = [part for side in node.children for _, part in side.summands()]
    return sum(map(partial(_is_quantity, encoding), parts)) > 2


def _is_quantity(encoding: Encoding, part: Node) -> bool:
    part = part.children[-1] if part.symbol == "mul" and part.size == 3 else part
    if isinstance(part, Variable):
        return encoding.features[part.symbol].kind not in ("indicator", "missing")
    return isinstance(part, Call) and part.symbol not in CONDITIONS


def _own_slack(margin: np.ndarray) -> np.ndarray:
    """At most the margin's spread, since one far from zero may still compete with other classes."""
    deviations = margin - margin.sum() / PROBES
    spread = math.sqrt((deviations * deviations).sum() / PROBES)
    return np.fmin(np.abs(margin), spread or math.inf)


def _operand_slacks(
    name: str, value: np.ndarray, operands: list[np.ndarray], slack: np.ndarray
) -> list[np.ndarray]:
    """The slack of each operand: the call's own, over the size of its derivative."""
    first, last = operands[0], operands[-1]
    match name:
        case "less":
            return [_own_slack(first - last)] * 2
        case "mul":
            return [slack / np.abs(last), slack / np.abs(first)]
        case "div":
            return [slack * np.abs(last), slack * np.abs(last / value)]
        case "square":
            return [slack / np.abs(2 * first)]
        case "pow":
            return [
                slack * np.abs(first / (last * value)),
                slack / np.abs(value * np.log(np.abs(first))),
            ]
        case "log":
            return [np.abs(first) * np.fmin(slack, 1.0)]
        case "exp":
            return [np.fmin(slack / value, 1.0)]
        case "sqrt":
            return [2 * slack * value]
    return [slack] * len(operands)


def _probes(feature: Feature, column: Column) -> np.ndarray | None:
    """A feature's raw number in each probe row. The first row holds every column's median."""
    if feature.kind not in ("value", "hour"):
        levels = len(column.categories) if feature.kind == "code" else 2
        return np.floor(np.abs(_deviates(feature.column)) * 1e6) % max(levels, 1)
    middle, spread = feature.fill, spread_of(feature, column)
    low, high = (0.0, 23.999) if feature.kind == "hour" else (column.low, column.high)
    if spread is None:
        return None
    if low is None or high is None:
        return middle + spread * _deviates(feature.column)
    return _probes_within(feature.column, middle, spread, low, high)


@lru_cache(maxsize=256)  # the formulas of a front share their columns
def _probes_within(
    column: int, middle: float, spread: float, low: float, high: float
) -> np.ndarray:
    """Each side is narrowed to its own part of the range, which follows a skewed column."""
    deviates = _deviates(column)
    below, above = (min(spread, abs(end - middle) / 2) for end in (low, high))
    values = middle + deviates * np.where(deviates < 0, below, above)
    exponents = [Decimal(repr(end)).normalize().as_tuple()[2] for end in (low, high)]
    places = -min(0, *map(int, exponents))
    if places < 15 and (high - low) * 10**places < _MOST_STEPS:
        values[1:] = values[1:].round(places)
    return values.clip(low, high)


@cache
def _deviates(column: int) -> np.ndarray:
    """Normal deviates. In half of the rows all columns move together or against each other, so
    that terms which nearly cancel in the data nearly cancel here."""
    own, half = np.random.RandomState(column + 1), PROBES // 2
    together = np.random.RandomState(0).normal(size=half) * own.choice([-1, 1], half)
    return np.concatenate([[0.0], own.normal(size=half - 1), together])
