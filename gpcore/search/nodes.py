"""Trees as plain Python objects, for a variation operator to read and build."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from gpcore.engine.primitives import LARGEST, PRIMITIVES
from gpcore.engine.trees import Forest, new_forest
from gpcore.search.language import Language

Symbol = str | int | float


@dataclass(frozen=True, slots=True, init=False, eq=False, repr=False)
class Node:
    """A tree that never changes. `Node("mul", Node(0), Node(0.5))` is feature 0 times 0.5.

    `symbol` is a primitive's name, a feature's index (an int) or a constant (a float).
    """

    symbol: Symbol
    children: tuple["Node", ...]
    size: int
    depth: int  # 0 for a leaf

    def __init__(self, symbol: Symbol, *children: "Node") -> None:
        if type(symbol) not in (str, int, float):
            symbol = _plain_symbol(symbol)
        size, depth = 1, 0
        for child in children:
            if not isinstance(child, Node):
                raise TypeError(f"A child must be a Node, such as Node(0), not {child!r}.")
            size, depth = size + child.size, max(depth, child.depth + 1)
        for name, value in zip(self.__slots__, (symbol, children, size, depth), strict=True):
            object.__setattr__(self, name, value)

    def subtrees(self) -> list["Node"]:
        """All `size` of them: this tree, then those of each child in turn."""
        found, waiting = [], [self]
        while waiting:
            found.append(node := waiting.pop())
            waiting += node.children[::-1]
        return found

    def replace(self, position: int, subtree: "Node") -> "Node":
        """A tree with `subtree` in the place of `subtrees()[position]`."""
        if not 0 <= position < self.size:
            raise IndexError(f"The tree has positions 0 to {self.size - 1}, but not {position}.")
        if position == 0:
            return subtree
        children, index, position = list(self.children), 0, position - 1
        while position >= children[index].size:
            position -= children[index].size
            index += 1
        children[index] = children[index].replace(position, subtree)
        return Node(self.symbol, *children)

    def __repr__(self) -> str:
        name = f"x{self.symbol}" if isinstance(self.symbol, int) else str(self.symbol)
        return f"{name}({', '.join(map(repr, self.children))})" if self.children else name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[object, ...]:
        return type(self.symbol), self.symbol, self.children  # feature 1 is not the constant 1.0


def _plain_symbol(symbol: object) -> Symbol:
    if isinstance(symbol, bool) or not isinstance(symbol, str | Real):
        raise TypeError(f"A symbol must be a name, a feature's index or a float, not {symbol!r}.")
    if isinstance(symbol, str):
        return str(symbol)
    return int(symbol) if isinstance(symbol, Integral) else float(symbol)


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
        return sum(sizes[node] if isinstance(node, int) else 1 for node in definition.body)


def to_nodes(toolbox: Toolbox, trees: Forest) -> list[Node]:
    roots: list[Node] = []
    for codes, size in zip(*trees, strict=True):
        for symbol in toolbox._language.symbols(codes[:size]):
            first = len(roots) - (toolbox._arities[symbol] if isinstance(symbol, str) else 0)
            roots[first:] = [Node(symbol, *roots[first:])]
    return roots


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
        symbols, waiting = [], [root]
        while waiting:  # the root and then its last child, which is postfix order backwards
            node = waiting.pop()
            _check_node(node, toolbox._arities, language.n_features)
            symbols.append(node.symbol)
            waiting += node.children
        trees.codes[index, : root.size] = language.encode(symbols[::-1])
        trees.sizes[index] = root.size
    return trees


def _check_node(node: Node, arities: dict[str, int], n_features: int) -> None:
    symbol, arity = node.symbol, 0
    if isinstance(symbol, str):
        if symbol not in arities:
            raise ValueError(f"a node {symbol!r}, but the primitives are {', '.join(arities)}")
        arity = arities[symbol]
    elif isinstance(symbol, int):
        if not 0 <= symbol < n_features:
            raise ValueError(f"feature {symbol}, but the features are 0 to {n_features - 1}")
    elif not abs(symbol) <= LARGEST:
        raise ValueError(f"the constant {symbol}, which is not within ±{LARGEST:g}")
    if len(node.children) != arity:
        raise ValueError(f"a node {symbol!r} with {len(node.children)} operand(s), not {arity}")
