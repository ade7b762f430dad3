"""What a user's own search or variation builds on: evaluation, random trees and breeding.

`crossover`, `mutate` and `Toolbox.ramped` do on `Node`s what the kernels of the generational
searches do on codes, with the same chances.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from gpcore.engine.evaluation import to_columns
from gpcore.engine.pool import new_loader
from gpcore.engine.primitives import LARGEST, MAX_TREE_NODES, PRIMITIVES
from gpcore.engine.variation import INITIAL_DEPTHS, INTERNAL_POINT_SHARE
from gpcore.expression.definitions import read_primitives, written_out
from gpcore.expression.parser import Definition
from gpcore.expression.tree import Call, Node, Variable
from gpcore.search.codes import values_of
from gpcore.search.generational import MAX_DEPTH, MUTATION_DEPTH, GenerationalSettings

_COMPOSITES = read_primitives(["aq"]).definitions


class Toolbox:
    """What trees may be built of: `primitives`, `n_features`, `max_nodes` and `max_depth`.

    The argument `primitives` is that of the estimators. The attribute gives each name's number of
    operands.
    """

    def __init__(
        self,
        n_features: int,
        primitives: Sequence[str] = GenerationalSettings.primitives,
        max_nodes: int = 1000,
        max_depth: int = MAX_DEPTH,
    ) -> None:
        if n_features < 1 or max_nodes < 1 or max_depth < 0:
            raise ValueError("A toolbox needs a feature, and limits that leave room for a leaf.")
        self._names, self._definitions = read_primitives(primitives)
        known = _arities(self._definitions)
        self._arities = {name: known[name] for name in self._names}
        self._limits = max_nodes, max_depth  # an operator may change the attributes, but not these
        self._leaves = [Variable(index) for index in range(n_features)]
        self._branching = len(self._names) / (len(self._names) + n_features)
        self.primitives, self.n_features = dict(self._arities), n_features
        self.max_nodes, self.max_depth = self._limits
        self.n_evaluations = self.rows_evaluated = 0

    def evaluate(self, trees: Iterable[Node], X: Any) -> np.ndarray:
        """As `evaluate`, but it knows the primitives that you defined, and counts the work."""
        outputs = _evaluate(trees, X, self._definitions)
        self.n_evaluations += len(outputs)
        self.rows_evaluated += outputs.size
        return outputs

    def grow(self, random: np.random.Generator, depth: int) -> Node:
        """A random tree of at most this depth, in which a node is a leaf one time in two."""
        return self._grow(random, 0, depth, 0.5)

    def ramped(self, random: np.random.Generator, count: int) -> list[Node]:
        """A first population: full and grown trees in turn, at depths 2 to 6 or as far as fit."""
        trees = []
        for index in range(count):
            depth = INITIAL_DEPTHS[index // 2 % len(INITIAL_DEPTHS)]
            while not self.fits(
                tree := self._grow(random, depth if index % 2 else 1, depth, self._branching)
            ):
                depth -= 1
            trees.append(tree)
        return trees

    def _grow(self, random: np.random.Generator, least: int, most: int, branching: float) -> Node:
        if most <= 0 or (least <= 0 and random.random() < 1 - branching):
            return self._leaves[random.integers(len(self._leaves))]
        name = self._names[random.integers(len(self._names))]
        operands = range(self._arities[name])
        return Call(name, *[self._grow(random, least - 1, most - 1, branching) for _ in operands])

    def fits(self, tree: Node) -> bool:
        """Whether the tree is within `max_depth` and, with definitions written out, `max_nodes`."""
        max_nodes, max_depth = self._limits
        if tree.depth > max_depth or tree.size > max_nodes:
            return False
        return not self._definitions or _written_size(tree, self._definitions) <= max_nodes


def evaluate(trees: Iterable[Node], X: Any) -> np.ndarray:
    """Each tree's value on each row of `X`, as trees x rows in float64, from the engine."""
    return _evaluate(trees, X, {})


def crossover(
    mother: Node, father: Node, toolbox: Toolbox, random: np.random.Generator
) -> tuple[Node, Node]:
    """Two children, by swapping a subtree of each parent. One that does not fit is its parent."""
    (hers, given), (his, taken) = _pick(mother, random), _pick(father, random)
    return _graft(mother, hers, taken, toolbox), _graft(father, his, given, toolbox)


def mutate(tree: Node, toolbox: Toolbox, random: np.random.Generator) -> Node:
    """The tree with a random subtree of depth 0 to 4 in one place, if that fits."""
    depth, is_full = int(random.integers(MUTATION_DEPTH + 1)), random.random() < 0.5
    scion = toolbox._grow(random, depth * is_full, depth, toolbox._branching)
    return _graft(tree, _pick(tree, random)[0], scion, toolbox)


def _pick(tree: Node, random: np.random.Generator) -> tuple[int, Node]:
    """Koza's choice of a node, an internal one nine times in ten: its position, and its subtree."""
    is_internal = tree.size > 1 and random.random() < INTERNAL_POINT_SHARE
    while True:
        position = left = int(random.random() * tree.size)
        node = tree
        while left:
            left -= 1
            for node in node.children:  # noqa: B020
                if left < node.size:
                    break
                left -= node.size
        if bool(node.children) == is_internal:
            return position, node


def _graft(parent: Node, position: int, scion: Node, toolbox: Toolbox) -> Node:
    child = parent.replace(position, scion)
    return child if toolbox.fits(child) else parent


def _evaluate(trees: Iterable[Node], X: Any, definitions: Mapping[str, Definition]) -> np.ndarray:
    if isinstance(trees, Node):
        raise TypeError("evaluate takes a list of trees. For one, use evaluate([tree], X)[0].")
    features = np.asarray(X)
    if features.ndim != 2 or features.dtype.kind not in "biuf":
        raise ValueError(
            f"evaluate needs numbers for rows x features, not {features.dtype} of shape "
            f"{features.shape}."
        )
    columns = to_columns(features, np.float64)
    if not -LARGEST <= columns.min(initial=0) <= columns.max(initial=0) <= LARGEST:
        feature, row = np.argwhere(~(np.abs(columns) <= LARGEST))[0]
        raise ValueError(
            f"evaluate needs numbers within ±{LARGEST:g}, but feature {feature} of row {row} is "
            f"{features[row, feature]}."
        )
    try:
        plain = plain_trees(trees, len(columns), definitions)
    except ValueError as error:
        raise ValueError(f"evaluate was given {error}.") from None
    loader = new_loader(columns, max((tree.size for tree in plain), default=1))
    return values_of(plain, loader)[:, : len(features)]


def plain_trees(
    trees: Iterable[Any], n_features: int, definitions: Mapping[str, Definition]
) -> list[Node]:
    """With definitions written out. Raises ValueError for one that no kernel may be given."""
    definitions = {**_COMPOSITES, **definitions}
    arities, plain = _arities(definitions), []
    for tree in trees:
        _check_type(tree)
        if tree.size <= MAX_TREE_NODES:
            _check_nodes(tree, arities, n_features)
            if not definitions.keys().isdisjoint(tree.postfix):
                tree = written_out(tree, definitions)
        if tree.size > MAX_TREE_NODES:
            raise ValueError(
                f"a tree of {tree.size:,} nodes, where the limit is {MAX_TREE_NODES:,}"
            )
        plain.append(tree)
    return plain


def check_bred(trees: Iterable[Any], toolbox: Toolbox) -> None:
    """Raises ValueError for a tree that is not of the toolbox's primitives, or past its limits."""
    max_nodes, max_depth = toolbox._limits
    for tree in trees:
        _check_type(tree)
        if not toolbox.fits(tree):
            is_small = tree.depth <= max_depth and tree.size <= max_nodes
            size = _written_size(tree, toolbox._definitions) if is_small else tree.size
            raise ValueError(
                f"a tree of {size:,} nodes and depth {tree.depth:,}, where the limits are "
                f"{max_nodes:,} and {max_depth}; check it with toolbox.fits"
            )
        _check_nodes(tree, toolbox._arities, len(toolbox._leaves))


def _arities(definitions: Mapping[str, Definition]) -> dict[str, int]:
    known: dict[str, Any] = {**PRIMITIVES, **definitions}
    return {name: own.arity for name, own in known.items()}


def _written_size(tree: Node, definitions: Mapping[str, Definition]) -> int:
    def size(name: str, *sizes: int) -> int:
        definition = definitions.get(name)
        if definition is None or definition.arity != len(sizes):
            return 1 + sum(sizes)
        return definition.body.fold(sizes.__getitem__, lambda _: 1, lambda _, *own: 1 + sum(own))

    return tree.fold(lambda _: 1, lambda _: 1, size)


def _check_type(tree: Any) -> None:
    if not isinstance(tree, Node):
        raise ValueError(f"a {type(tree).__name__} among its trees, which must be Nodes")


def _check_nodes(tree: Node, arities: dict[str, int], n_features: int) -> None:
    waiting = [tree]
    for node in waiting:
        symbol = node.symbol
        if type(node) is Call:
            if arities.get(symbol) != len(node.children):
                raise ValueError(
                    f"a node {symbol!r} with {len(node.children)} operand(s), not {arities[symbol]}"
                    if symbol in arities
                    else f"a node {symbol!r}, but the primitives are {', '.join(arities)}"
                )
            waiting += node.children
        elif type(node) is Variable:
            if not 0 <= symbol < n_features:
                raise ValueError(f"feature {symbol}, but the features are 0 to {n_features - 1}")
        elif not abs(symbol) <= LARGEST:
            raise ValueError(f"the constant {symbol}, which is not within ±{LARGEST:g}")
