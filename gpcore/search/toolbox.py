"""What a variation operator may build, and the way between its trees and the engine's."""

import numpy as np

from gpcore.engine.primitives import LARGEST, PRIMITIVES
from gpcore.engine.trees import Forest, new_forest
from gpcore.expression.tree import Node, Variable
from gpcore.search.language import Language


class Toolbox:
    """What a variation operator may build: `primitives`, `n_features`, `max_nodes`, `max_depth`.

    `primitives` gives each name's number of operands.
    """

    def __init__(self, language: Language) -> None:
        self._language = language
        self._arities = {
            name: (language.definitions.get(name) or PRIMITIVES[name]).arity
            for name in language.names
        }
        self.primitives, self.n_features = dict(self._arities), language.n_features
        self.max_nodes, self.max_depth = language.grammar.max_nodes, language.grammar.max_depth

    def grow(self, random: np.random.Generator, depth: int) -> Node:
        """A random tree of at most this depth, in which a node is a leaf one time in two."""
        if depth <= 0 or random.random() < 0.5:
            return Node(int(random.integers(self.n_features)))
        name = self._language.names[random.integers(len(self._language.names))]
        return Node(name, *(self.grow(random, depth - 1) for _ in range(self._arities[name])))

    def fits(self, tree: Node) -> bool:
        """Whether the tree is within `max_depth` and, with definitions written out, `max_nodes`."""
        limits = self._language.grammar
        if tree.depth > limits.max_depth or tree.size > limits.max_nodes:
            return False
        return not self._language.definitions or self._written_size(tree) <= limits.max_nodes

    def _written_size(self, tree: Node) -> int:
        sizes = [self._written_size(child) for child in tree.children]
        definition = self._language.definitions.get(str(tree.symbol))
        if definition is None or definition.arity != len(sizes):
            return 1 + sum(sizes)
        return definition.body.fold(
            sizes.__getitem__, lambda _: 1, lambda _, *parts: 1 + sum(parts)
        )


def to_nodes(toolbox: Toolbox, trees: Forest) -> list[Node]:
    return [toolbox._language.bred_tree(codes[:size]) for codes, size in zip(*trees, strict=True)]


def to_forest(toolbox: Toolbox, roots: list[Node]) -> Forest:
    """Raises ValueError for a tree that no kernel may be given, with what is wrong with it."""
    language, limits = toolbox._language, toolbox._language.grammar
    trees = new_forest(len(roots), limits.max_nodes)
    for index, root in enumerate(roots):
        if not isinstance(root, Node):
            raise ValueError(f"a {type(root).__name__} among its trees, which must be Nodes")
        if not toolbox.fits(root):
            is_small = root.depth <= limits.max_depth and root.size <= limits.max_nodes
            size = toolbox._written_size(root) if is_small else root.size
            raise ValueError(
                f"a tree of {size:,} nodes and depth {root.depth:,}, where the limits are "
                f"{limits.max_nodes:,} and {limits.max_depth}; check it with toolbox.fits"
            )
        for node in root.walk():
            _check_node(node, toolbox._arities, language.n_features)
        trees.codes[index, : root.size] = language.encode(root.postfix)
        trees.sizes[index] = root.size
    return trees


def _check_node(node: Node, arities: dict[str, int], n_features: int) -> None:
    symbol, arity = node.symbol, 0
    if isinstance(symbol, str):
        if symbol not in arities:
            raise ValueError(f"a node {symbol!r}, but the primitives are {', '.join(arities)}")
        arity = arities[symbol]
    elif isinstance(node, Variable):
        if not 0 <= symbol < n_features:
            raise ValueError(f"feature {symbol}, but the features are 0 to {n_features - 1}")
    elif not abs(symbol) <= LARGEST:
        raise ValueError(f"the constant {symbol}, which is not within ±{LARGEST:g}")
    if len(node.children) != arity:
        raise ValueError(f"a node {symbol!r} with {len(node.children)} operand(s), not {arity}")
