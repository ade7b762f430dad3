"""`GPClassifier`'s `monotonic_cst`, `interaction_cst` and `terms`, checked against a table."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from gpcore.estimators.written.names import Names
from gpcore.expression.evaluation import evaluate
from gpcore.expression.parser import Definition
from gpcore.expression.ranges import guarded_operands, is_undefined
from gpcore.expression.tree import Node, in_primitives
from gpcore.model.encoding import Encoding, Feature
from gpcore.search.codes import to_codes
from gpcore.search.forms.levels import FeatureOrigin, Features
from gpcore.search.sums import constraints as bits
from gpcore.search.sums.constraints import Constraints, movement
from gpcore.search.sums.legibility import OVERHEAD
from gpcore.search.task import Task

MOST_SETS = 62
MAX_TERM_NODES = 200
_MOST_COLUMNS = {"no_interactions": 1, "pairwise": 2}
_FAULTS = {
    "div": "divides by zero",
    "log": "takes the logarithm of zero or less",
    "sqrt": "takes the root of a negative number",
    "pow": "raises a negative number to a power",
}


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
    terms: Sequence[str], table: Any, coded: Encoding, definitions: Mapping[str, Definition]
) -> tuple[list[FeatureOrigin], list[Node]]:
    """What the terms read, and their trees over that. `coded` holds categories as codes."""
    names, trees = Names(coded, table, definitions), []
    places = {(own.column, own.kind): place for place, own in enumerate(coded.features)}
    sources: list[FeatureOrigin] = []

    def source(feature: Feature) -> FeatureOrigin:
        column, category = coded.columns[feature.column], feature.category
        if category is None and (feature.column, feature.kind) in places:
            return FeatureOrigin(places[feature.column, feature.kind])
        if category not in column.categories:
            lacking = "missing cell" if category is None else f"category {category!r}"
            raise ValueError(f"{column.name!r} has no {lacking} in the training rows.")
        return FeatureOrigin(places[feature.column, "code"], column.categories.index(category))

    for text in terms:
        if not isinstance(text, str):
            raise ValueError(f"terms must be expressions in quotes; got {text!r}.")
        try:
            trees.append(names.parse(text))
            sources += map(source, names.features[len(sources) :])
            if (size := in_primitives(trees[-1]).size) > MAX_TERM_NODES:
                raise ValueError(f"it has {size} nodes, and the limit is {MAX_TERM_NODES}.")
        except ValueError as error:
            raise ValueError(f"The term {text[:80]!r} cannot be used: {error}") from None
    return sources, trees


def checked_terms(
    terms: Sequence[str],
    trees: Sequence[Node],
    sources: list[FeatureOrigin],
    features: Features,
    task: Task,
    constraints: Constraints,
    max_nodes: int,
) -> tuple[Node, ...]:
    """The given trees over `features`, if each can be computed and can keep to the constraints."""
    if (needed := sum(in_primitives(tree).size + OVERHEAD for tree in trees)) > max_nodes:
        raise ValueError(f"The terms need {needed} nodes, but max_nodes is {max_nodes}.")
    values, checked = features._replace(sources=sources).derive(task.features), []
    places = [features.sources.index(source) for source in sources]
    for text, own in zip(terms, trees, strict=True):
        tree = own.renumbered(places)
        forest, pool = to_codes([tree], len(features.sources))
        fault = domain_fault(own, values)
        if not fault and np.ptp(evaluate(own, values)) == 0:
            fault = "it is the same on every row."
        if not fault and tree in checked:
            fault = "it is given twice."
        stack = np.zeros(forest.sizes[0], np.int32)
        if not fault and movement(constraints, forest.codes[0], pool, stack) == bits.MOVES:
            fault = (
                "it does not move one way with the monotonic columns for every input. A factor or "
                "a divisor could be negative, unless it is written like max(income, 1)."
            )
        if fault:
            raise ValueError(f"The term {text!r} cannot be used: {fault}")
        checked.append(tree)
    return tuple(checked)


def domain_fault(tree: Node, values: np.ndarray, ignored: Sequence[str] = ()) -> str:
    """Why the term has no value on some training rows; empty if it has one on all."""
    for name, operand in guarded_operands(tree):
        count = np.count_nonzero(is_undefined(name, evaluate(operand, values)))
        if count and name not in ignored:
            return f"it {_FAULTS[name]} in {count:,} row(s). Guard it, as in max(income, 1)."
    return ""


def read_constraints(
    monotonic: Any, interactions: Any, encoding: Encoding, groups: np.ndarray, n_classes: int
) -> Constraints:
    """`encoding` has the features that the search reads, whose columns are `groups`."""
    directions = read_directions(monotonic, encoding)
    if directions.any() and n_classes > 2:
        raise ValueError(f"monotonic_cst needs two classes, but y has {n_classes}.")
    moves = np.array([0, bits.RISES, bits.FALLS])[directions[groups]]
    kinds = np.array([feature.kind for feature in encoding.features])
    moves[(kinds == "hour") & (moves != 0)] = bits.MOVES  # the hour falls back at each midnight
    is_value = np.isin(kinds, ("value", "hour"))
    traits = np.where(is_value, moves | bits.ANY_SIGN, bits.ABOVE | bits.AT_ZERO)
    memberships, most_columns = np.ones(len(encoding.columns), np.int64), len(groups)
    if isinstance(interactions, str):
        most_columns = _MOST_COLUMNS[interactions]
    elif interactions is not None:
        memberships = _memberships(interactions, encoding)
    is_active = bool(directions.any()) or interactions is not None
    return Constraints(
        traits, memberships[groups], groups.astype(np.int64), most_columns, is_active
    )


def read_directions(monotonic: Any, encoding: Encoding) -> np.ndarray:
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


def _memberships(sets: Sequence[Any], encoding: Encoding) -> np.ndarray:
    """A bit for each set that a column is in. The columns in none make one more set."""
    if len(sets) > MOST_SETS:
        raise ValueError(f"interaction_cst has {len(sets)} sets, and the limit is {MOST_SETS}.")
    memberships = np.zeros(len(encoding.columns), np.int64)
    for bit, members in enumerate(sets):
        if not isinstance(members, list | tuple | set):
            raise ValueError(f"interaction_cst holds lists of columns, not {members!r}.")
        for column in members:
            memberships[_position(column, encoding, "interaction_cst")] |= 1 << bit
    return np.where(memberships, memberships, 1 << MOST_SETS)
