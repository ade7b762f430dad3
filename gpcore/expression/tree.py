"""An expression as an immutable tree of variables, constants and calls.

    Variable(0) / Call("square", Variable(1))       # x0/x1^2
    Call("less", Constant(30), Variable(0))         # 1 where x0 > 30, else 0

A tree may be thousands of nodes deep, so nothing here recurses.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from numbers import Integral, Real
from typing import Any, NoReturn, TypeVar

from gpcore.engine.primitives import PRIMITIVES, Primitive

# These join conditions, whose values are 0 and 1.
LOGIC = {
    "and": PRIMITIVES["min"],
    "or": PRIMITIVES["max"],
    "not": Primitive(1, lambda m, a: 1.0 - a),
}
OPERATIONS = PRIMITIVES | LOGIC
_WORDS = frozenset(LOGIC)
CONDITIONS = _WORDS | {"less"}

_SMALL = 64  # nodes; a larger tree does not copy its operands' symbols, which takes quadratic time

Symbol = str | int | float
Value = TypeVar("Value")


class _Fields:
    """A node while it is being made. Changing its class then is the fastest way to freeze it."""

    __slots__ = "_features", "_hash", "_postfix", "children", "size", "symbol"

    symbol: Any
    children: tuple["Node", ...]
    size: int
    _hash: int
    _postfix: tuple[Symbol, ...]  # empty in a large tree, until it is asked for
    _features: tuple[int, ...] | None


class Node(_Fields):
    """A tree that never changes. `Node("mul", Node(0), Node(0.5))` is feature 0 times 0.5.

    The type of `symbol` decides what it is: a name makes a `Call`, an int a `Variable` and a float
    a `Constant`. Trees are equal if they are written alike, and + - * / build new ones.
    """

    __slots__ = ()

    def __new__(cls, symbol: Symbol, *children: "Node") -> "Node":
        for child in children:
            if not isinstance(child, Node):
                raise TypeError(f"A child must be a Node, such as Node(0), not {child!r}.")
        if isinstance(symbol, str):
            return Call(str(symbol), *children)
        if isinstance(symbol, bool) or not isinstance(symbol, Real):
            raise TypeError(
                f"A symbol must be a name, a feature's index or a float, not {symbol!r}."
            )
        if children:
            raise TypeError(f"Only a primitive has children, and {symbol!r} is a leaf.")
        return Variable(int(symbol)) if isinstance(symbol, Integral) else Constant(symbol)

    @property
    def depth(self) -> int:
        """0 for a leaf."""
        depth, level = 0, {id(child): child for child in self.children}
        while level:  # by identity, since a branch may be shared many times over
            depth += 1
            level = {id(child): child for node in level.values() for child in node.children}
        return depth

    @property
    def postfix(self) -> tuple[Symbol, ...]:
        """The symbols, operands first, as kernels and files take them.

        Never compare or hash this in place of the tree: in Python, feature 1 equals the number 1.0.
        """
        if not self._postfix:
            symbols, waiting = [], [self]
            while waiting:
                symbols.append((node := waiting.pop()).symbol)
                waiting += node.children
            object.__setattr__(self, "_postfix", tuple(reversed(symbols)))
        return self._postfix

    @property
    def features(self) -> tuple[int, ...]:
        """The indices of the variables that it reads, in rising order."""
        if (features := self._features) is None:
            features = tuple(sorted({symbol for symbol in self.postfix if type(symbol) is int}))
            object.__setattr__(self, "_features", features)
        return features

    @property
    def constants(self) -> list[float]:
        """The value of each constant, from left to right."""
        return [symbol for symbol in self.postfix if type(symbol) is float]

    @property
    def operations(self) -> list[str]:
        """The name of each call, operands first."""
        return [symbol for symbol in self.postfix if type(symbol) is str]

    def walk(self) -> Iterator["Node"]:
        """The subtrees in prefix order: this tree, then those of each child in turn."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children[::-1]

    def subtrees(self) -> list["Node"]:
        """All `size` of them, in prefix order."""
        return list(self.walk())

    def replace(self, position: int, subtree: "Node") -> "Node":
        """A tree with `subtree` in the place of `subtrees()[position]`."""
        if not 0 <= position < self.size:
            raise IndexError(f"The tree has positions 0 to {self.size - 1}, but not {position}.")
        if not isinstance(subtree, Node):
            raise TypeError(f"A subtree must be a Node, such as Node(0), not {subtree!r}.")
        path, node = [], self
        while position:
            index, position = 0, position - 1
            while position >= node.children[index].size:
                position -= node.children[index].size
                index += 1
            path.append((node, index))
            node = node.children[index]
        for node, index in reversed(path):
            subtree = Call(
                node.symbol, *node.children[:index], subtree, *node.children[index + 1 :]
            )
        return subtree

    def fold(
        self,
        variable: Callable[[int], Value],
        constant: Callable[[float], Value],
        call: Callable[..., Value],
    ) -> Value:
        """Reduce the tree from the leaves up, with `call(name, *operands)` for each call."""
        nodes, waiting = [], [self]
        while waiting:
            nodes.append(node := waiting.pop())
            waiting += node.children
        stack: list[Value] = []
        for node in reversed(nodes):
            if count := len(node.children):
                stack[-count:] = [call(node.symbol, *stack[-count:])]
            else:
                stack.append((variable if type(node) is Variable else constant)(node.symbol))
        return stack[0]

    def substitute(self, variable: Callable[[int], "Node"]) -> "Node":
        """The tree with `variable(index)` in the place of each variable."""
        return self.fold(variable, Constant, Call)

    def renumbered(self, places: Mapping[int, int] | Sequence[int]) -> "Node":
        """The tree that reads feature `places[i]` where this one reads feature `i`."""
        return self.substitute(lambda index: Variable(places[index]))

    def with_constants(self, values: Iterable[float]) -> "Node":
        """The tree with these as its `constants`."""
        remaining = iter(values)
        return self.fold(Variable, lambda _: Constant(next(remaining)), Call)

    def summands(self) -> list[tuple[float, "Node"]]:
        """The parts that the outermost + and - join, from left to right, each with 1 or -1."""
        return list(_joined_by({"add": (1.0, 1.0), "sub": (1.0, -1.0), "neg": (-1.0,)}, self))

    def joined_by(self, name: str) -> list["Node"]:
        """The parts that the outermost calls of `name`, such as "and", join."""
        return [part for _, part in _joined_by({name: (1.0, 1.0)}, self)]

    def __add__(self, other: "Node | float") -> "Node":
        return Call("add", self, _lifted(other))

    def __radd__(self, other: float) -> "Node":
        return Call("add", Constant(other), self)

    def __sub__(self, other: "Node | float") -> "Node":
        return Call("sub", self, _lifted(other))

    def __rsub__(self, other: float) -> "Node":
        return Call("sub", Constant(other), self)

    def __mul__(self, other: "Node | float") -> "Node":
        return Call("mul", self, _lifted(other))

    def __rmul__(self, other: float) -> "Node":
        return Call("mul", Constant(other), self)

    def __truediv__(self, other: "Node | float") -> "Node":
        return Call("div", self, _lifted(other))

    def __rtruediv__(self, other: float) -> "Node":
        return Call("div", Constant(other), self)

    def __neg__(self) -> "Node":
        return Call("neg", self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node) or self._hash != other._hash:
            return False
        # The symbols take feature 1 for the number 1.0, but the hashes have told those apart.
        return (self._postfix or self.postfix) == (other._postfix or other.postfix)

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return self.fold("x{}".format, repr, lambda name, *parts: f"{name}({', '.join(parts)})")

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, ([(node.symbol, len(node.children)) for node in self.walk()],)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("A Node never changes. Build another, or use replace.")


class Variable(Node):
    """The feature whose index is `symbol`."""

    __slots__ = ()
    __match_args__ = ("symbol",)
    symbol: int

    def __new__(cls, index: int) -> "Variable":
        return _variable(index)


class Constant(Node):
    """The number `symbol`."""

    __slots__ = ()
    __match_args__ = ("symbol",)
    symbol: float

    def __new__(cls, value: float) -> "Constant":
        value = float(value) + 0.0  # no primitive can tell -0 from 0
        return _leaf(cls, value, hash((value,)))


class Call(Node):
    """The operation named `symbol`, applied to `children`."""

    __slots__ = ()
    __match_args__ = "symbol", "children"
    symbol: str

    def __new__(cls, name: str, *operands: Node) -> "Call":
        node: Any = _Fields()
        if len(operands) == 2:  # most calls, and searches make them by the million
            a, b = operands
            size, code = a.size + b.size + 1, hash((name, a._hash, b._hash))
            symbols = a._postfix + b._postfix + (name,) if size <= _SMALL else ()
        else:
            size, code, symbols = 1, hash(name), ()
            for operand in operands:
                size, code = size + operand.size, hash((code, operand._hash))
                symbols += operand._postfix
            symbols = (*symbols, name) if size <= _SMALL else ()
        node.symbol, node.children, node.size = name, operands, size
        node._hash, node._postfix, node._features = code, symbols, None
        node.__class__ = cls
        return node


def _leaf(kind: type, symbol: Symbol, code: int) -> Any:
    node: Any = _Fields()
    node.symbol, node.children, node.size = symbol, (), 1
    node._hash, node._postfix, node._features = code, (symbol,), None
    node.__class__ = kind
    return node


@cache  # one object for each, which a dict finds without comparing
def _variable(index: int) -> Variable:
    return _leaf(Variable, int(index), hash(index))


def _lifted(operand: Node | float) -> Node:
    return operand if isinstance(operand, Node) else Constant(operand)


def _rebuilt(prefix: list[tuple[Symbol, int]]) -> Node:
    stack: list[Node] = []
    for symbol, count in reversed(prefix):
        stack.append(Node(symbol, *[stack.pop() for _ in range(count)]))
    return stack[0]


def _joined_by(signs: Mapping[str, tuple[float, ...]], tree: Node) -> Iterator[tuple[float, Node]]:
    waiting = [(1.0, tree)]
    while waiting:
        sign, node = waiting.pop()
        if own := signs.get(node.symbol):
            waiting += [(sign * s, part) for s, part in zip(own, node.children, strict=True)][::-1]
        else:
            yield sign, node


def from_postfix(symbols: Iterable[Symbol], operations: Mapping[str, Any] = OPERATIONS) -> Node:
    """The tree whose `postfix` is `symbols`. `operations` has the `arity` of each name."""
    stack: list[Node] = []
    for symbol in symbols:
        if isinstance(symbol, str):
            count = operations[symbol].arity
            stack[-count:] = [Call(symbol, *stack[-count:])]
        else:
            stack.append(Constant(symbol) if isinstance(symbol, float) else Variable(symbol))
    (tree,) = stack
    return tree


def joined(name: str, parts: Iterable[Node]) -> Node:
    """One or more parts, joined from the left by an operation such as "add" or "and"."""
    tree, *others = parts
    for other in others:
        tree = Call(name, tree, other)
    return tree


def whole_power(base: Node, exponent: int) -> Node:
    """A positive power by squares and products, which unlike `pow` suit a negative base."""
    if exponent == 1:
        return base
    square = Call("square", whole_power(base, exponent // 2))
    return square * base if exponent % 2 else square


def in_primitives(tree: Node) -> Node:
    """The same values without "and", "or" and "not", which kernels lack."""
    return tree if _WORDS.isdisjoint(tree.postfix) else tree.fold(Variable, Constant, _primitive)


def _primitive(name: str, *operands: Node) -> Node:
    if name == "not":
        return 1 - operands[0]
    return Call({"and": "min", "or": "max"}.get(name, name), *operands)


def spelled_with(tree: Node, primitives: Collection[str]) -> Node | None:
    """The same values from only `primitives`, which hold add and mul; None if that cannot be.

    Conditions may be joined wherever they may be made.
    """
    allowed = {*primitives, *(LOGIC if "less" in primitives else ())}

    def call(name: str, *operands: Node) -> Node:
        match "" if name in allowed else name, operands:
            case "neg", (operand,):
                return -1 * operand
            case "sub", (first, second):
                return first + (-second.symbol if isinstance(second, Constant) else -1 * second)
            case "square", (base,):
                return base * base
        return Call(name, *operands)

    if not allowed.issuperset(tree.operations):
        tree = tree.fold(Variable, Constant, call)
    return tree if allowed.issuperset(tree.operations) else None


def unknown_subtrees(tree: Node, known: Mapping[Node, Any]) -> Iterator[Node]:
    """The subtrees that `known` lacks, operands first. The caller adds each before the next.

    So a pass over related trees visits a subtree once, however many of them share it.
    """
    waiting: list[Node | None] = [tree]  # None stands on a node whose operands are done
    while waiting:
        if (node := waiting.pop()) is None:
            yield waiting.pop()  # type: ignore[misc]
        elif node not in known:
            if node.children:
                waiting += node, None, *node.children[::-1]
            else:
                yield node


def distinct_subtrees(trees: Iterable[Node]) -> list[Node]:
    """Each subtree once, operands first."""
    found: dict[Node, None] = {}
    for tree in trees:
        for node in unknown_subtrees(tree, found):
            found[node] = None
    return list(found)
