"""`GPClassifier`'s `monotonic_cst`, `interaction_cst` and `terms`, checked against a table."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from gpcore.engine.primitives import SMALLEST_DIVISOR
from gpcore.engine.trees import encode
from gpcore.model.encoding import Encoding
from gpcore.model.expressions import Definition, parse
from gpcore.model.tree import Tree, evaluate, fold
from gpcore.search.additive import constraints as bits
from gpcore.search.additive.breeder import LONGEST_TERM
from gpcore.search.additive.constraints import Constraints, movement
from gpcore.search.additive.evolution import OVERHEAD
from gpcore.search.additive.levels import FeatureOrigin, Features
from gpcore.search.task import Task

MOST_SETS = 62
_MOST_COLUMNS = {"no_interactions": 1, "pairwise": 2}


def _position(column: Any, encoding: Encoding, parameter: str) -> int:
    """Of a column that is given by its name or its position."""
    names = [own.name for own in encoding.columns]
    if isinstance(column, int | np.integer) and 0 <= column < len(names):
        return int(column)
    if column in names:
        return names.index(column)
    close = get_close_matches(str(column), names, 1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise ValueError(f"{parameter} names {column!r}, which is not a column.{hint}")


def given_sources(
    terms: Sequence[str], encoding: Encoding, definitions: Mapping[str, Definition]
) -> tuple[list[FeatureOrigin], list[Tree]]:
    """What the terms read, and their trees over that. `encoding` holds categories as codes."""
    sources: list[FeatureOrigin] = []

    def resolve(name: str, category: str | None) -> int:
        position = _position(name, encoding, "it")
        column = encoding.columns[position]
        if category is None and column.kind == "category":
            raise ValueError(f'{name!r} holds categories. Write `{name}` = "one of them".')
        if category is not None and column.kind != "category":
            raise ValueError(f"{name!r} does not hold categories. Compare it with < or >.")
        if category is not None and category not in column.categories:
            raise ValueError(f"{name!r} has no category {category!r} in the training rows.")
        feature = [own.column for own in encoding.features].index(position)
        level = None if category is None else column.categories.index(category)
        sources.append(FeatureOrigin(feature, level))
        return len(sources) - 1

    trees = []
    for text in terms:
        if not isinstance(text, str):
            raise ValueError(f"terms must be expressions in quotes; got {text!r}.")
        try:
            trees.append(parse(text, resolve, definitions))
            if len(trees[-1]) > LONGEST_TERM:
                raise ValueError(f"it has {len(trees[-1])} nodes, and the limit is {LONGEST_TERM}.")
        except ValueError as error:
            raise ValueError(f"The term {text[:80]!r} cannot be used: {error}") from None
    return sources, trees


def checked_terms(
    terms: Sequence[str],
    trees: Sequence[Tree],
    sources: list[FeatureOrigin],
    features: Features,
    task: Task,
    constraints: Constraints,
    max_nodes: int,
) -> tuple[Tree, ...]:
    """The given trees over `features`, if each can be computed and can keep to the constraints."""
    if (needed := sum(len(tree) + OVERHEAD for tree in trees)) > max_nodes:
        raise ValueError(f"The terms need {needed} nodes, but max_nodes is {max_nodes}.")
    values, checked = features._replace(sources=sources).derive(task.features), []
    places = [features.sources.index(source) for source in sources]
    for text, own in zip(terms, trees, strict=True):
        tree = tuple(places[node] if isinstance(node, int) else node for node in own)
        forest, pool = encode([tree], len(features.sources))
        fault = _domain_fault(own, values)
        if not fault and np.ptp(evaluate(own, values)) == 0:
            fault = "it is the same on every row."
        if not fault and tree in checked:
            fault = "it is given twice."
        stack = np.zeros(len(tree), np.int32)
        if not fault and movement(constraints, forest.codes[0], pool, stack) == bits.MOVES:
            fault = (
                "it does not move one way with the monotonic columns for every input. A factor or "
                "a divisor could be negative, unless it is written like max(income, 1)."
            )
        if fault:
            raise ValueError(f"The term {text!r} cannot be used: {fault}")
        checked.append(tree)
    return tuple(checked)


def _domain_fault(tree: Tree, values: np.ndarray) -> str:
    """Why the term has no value on some training rows; empty if it has one on all."""
    faults = []

    def check(name: str, *operands: Tree) -> Tree:
        operand = evaluate(operands[-1 if name == "div" else 0], values)
        outside, what = {
            "div": (np.abs(operand) < SMALLEST_DIVISOR, "divides by zero"),
            "log": (operand < SMALLEST_DIVISOR, "takes the logarithm of zero or less"),
            "sqrt": (operand < 0, "takes the root of a negative number"),
            "pow": (operand < 0, "raises a negative number to a power"),
        }.get(name, (False, ""))
        if count := np.count_nonzero(outside):
            faults.append(f"it {what} in {count:,} row(s). Guard it, as in max(income, 1).")
        return (*sum(operands, ()), name)

    fold(tree, lambda index: (index,), lambda value: (value,), check)
    return faults[0] if faults else ""


def read_constraints(
    monotonic: Any, interactions: Any, encoding: Encoding, groups: np.ndarray, n_classes: int
) -> Constraints:
    """`encoding` has the features that the search reads, whose columns are `groups`."""
    directions = _directions(monotonic, encoding)
    if directions.any() and n_classes > 2:
        raise ValueError(f"monotonic_cst needs two classes, but y has {n_classes}.")
    moves = np.array([0, bits.RISES, bits.FALLS])[directions[groups]]
    kinds = np.array([feature.kind for feature in encoding.features])
    moves[(kinds == "hour") & (moves != 0)] = bits.MOVES  # the hour falls back at each midnight
    is_value = np.isin(kinds, ("value", "hour"))
    traits = np.where(is_value, moves | bits.ANY_SIGN, bits.ABOVE | bits.AT_ZERO)
    circles, most_columns = np.ones(len(encoding.columns), np.int64), len(groups)
    if isinstance(interactions, str):
        most_columns = _MOST_COLUMNS[interactions]
    elif interactions is not None:
        circles = _circles(interactions, encoding)
    is_active = bool(directions.any()) or interactions is not None
    return Constraints(traits, circles[groups], groups.astype(np.int64), most_columns, is_active)


def _directions(monotonic: Any, encoding: Encoding) -> np.ndarray:
    """1, -1 or 0 for each column."""
    directions = np.zeros(len(encoding.columns), np.int64)
    if monotonic is None:
        return directions
    if not isinstance(monotonic, Mapping):
        if len(monotonic) != len(directions):
            raise ValueError(
                f"monotonic_cst has {len(monotonic)} values, but X has {len(directions)} columns."
            )
        monotonic = dict(enumerate(monotonic))
    for key, direction in monotonic.items():
        position = _position(key, encoding, "monotonic_cst")
        column = encoding.columns[position]
        if direction not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst is 1, -1 or 0, but {direction!r} for {column.name!r}.")
        if direction and column.kind == "category":
            raise ValueError(f"Column {column.name!r} cannot be monotonic: it holds categories.")
        directions[position] = direction
    return directions


def _circles(sets: Sequence[Any], encoding: Encoding) -> np.ndarray:
    """A bit for each set that a column is in. The columns in none make one more set."""
    if len(sets) > MOST_SETS:
        raise ValueError(f"interaction_cst has {len(sets)} sets, and the limit is {MOST_SETS}.")
    circles = np.zeros(len(encoding.columns), np.int64)
    for bit, members in enumerate(sets):
        if not isinstance(members, list | tuple | set):
            raise ValueError(f"interaction_cst holds lists of columns, not {members!r}.")
        for column in members:
            circles[_position(column, encoding, "interaction_cst")] |= 1 << bit
    return np.where(circles, circles, 1 << MOST_SETS)
