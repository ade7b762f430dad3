"""Read an expression, such as debt / `net income`, as a tree. It is parsed and never run."""

import ast
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple

from gpcore.engine.primitives import LARGEST, MAX_TREE_NODES, PRIMITIVES
from gpcore.expression.algebra import HIGHEST_POWER
from gpcore.expression.notation import DAY, EPOCH, Reference, unquoted
from gpcore.expression.tree import CONDITIONS, Call, Constant, Node, Variable, joined, whole_power

MAX_CHARACTERS = 500
MAX_DEPTH = 100
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_FUNCTIONS = [name for name in PRIMITIVES if name not in (*_OPERATORS.values(), "less")]
_ALLOWED = (
    f"Use names, numbers, + - * / ^, comparisons, and, or, not, and {', '.join(_FUNCTIONS)}. "
    "Put a name with spaces or signs in `backticks`."
)
# Text in quotes, which stays as it is, and what Python spells differently or not at all.
_TOKEN = re.compile(
    r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?P<name>(?:\\.|[^`\\])+)`"""
    r"|\bdate\((?P<date>\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?)\)"
    r"|\btime\((?P<sign>-?)(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?\)"
    r"|\bat least (?P<count>\d{1,4}) of \("
    r"|(?P<power>\^)|(?<![<>=!])(?P<equals>=)(?!=)"
)

Resolve = Callable[[Reference], int]  # gives the feature's index, or raises ValueError


class Definition(NamedTuple):
    """A function given as a tree, whose features 0, 1 and so on stand for its operands."""

    arity: int
    body: Node

    def applied(self, *operands: Node) -> Node:
        """The body, with these trees as its operands."""
        return self.body.substitute(operands.__getitem__)


_BUILT_IN = {
    name: Definition(arity, Call(name, *map(Variable, range(arity))))
    for name, (arity, _) in PRIMITIVES.items()
    if name in _FUNCTIONS
}


def parse(text: str, resolve: Resolve, definitions: Mapping[str, Definition] | None = None) -> Node:
    """The tree, with any of the `definitions` that it calls written out.

    A bare name is resolved as of the kind "value", even if it holds dates or times. Raises
    ValueError, which says what is wrong and what may be written.
    """
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it has {len(text):,} characters, and the limit is {MAX_CHARACTERS}.")
    reader = _ExpressionReader(text, resolve, {**_BUILT_IN, **(definitions or {})})
    try:
        body = ast.parse(reader.source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"it is not an expression. {_ALLOWED}") from None
    return reader.tree(body, 0)


class _ExpressionReader:
    """Turns Python's syntax tree of `source`, which is the text in Python's spelling, into ours."""

    def __init__(self, text: str, resolve: Resolve, functions: Mapping[str, Definition]) -> None:
        self._resolve, self._functions = resolve, functions
        self._names: dict[str, str] = {}  # by what stands in for each name in backticks
        self._prefix = "_" * (text.count("_") + 1)  # no name in the text starts with so many
        self._conditions: set[Node] = set()  # the variables that are
        self.source = _TOKEN.sub(self._respelled, text).strip()

    def _respelled(self, token: re.Match[str]) -> str:
        if token["name"]:
            self._names[stand_in := f"{self._prefix}{len(self._names)}"] = unquoted(token["name"])
            return f" {stand_in} "
        if token["date"]:
            try:
                return f"({(datetime.fromisoformat(token['date']) - EPOCH).total_seconds() / DAY})"
            except ValueError:
                raise ValueError(f"{token['date']} is not in the calendar.") from None
        if token["count"]:
            return f"{self._prefix}({token['count']}, "
        if token["hours"]:
            minutes = 60 * int(token["hours"]) + int(token["minutes"])
            return f"({token['sign']}{60 * minutes + int(token['seconds'] or 0)})"
        return "**" if token["power"] else "==" if token["equals"] else token[0]

    def _variable(self, node: ast.Name, *how: str) -> Node:
        name = ast.get_source_segment(self.source, node) or node.id  # Python would turn µ into μ
        reference = Reference(self._names.get(name, name), *how)  # type: ignore[arg-type]
        variable = Variable(self._resolve(reference))
        self._conditions |= {variable} if reference.is_condition else set()
        return variable

    def tree(self, node: ast.expr, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests over {MAX_DEPTH} operations.")
        tree = self._tree(node, depth + 1)
        if tree.size > MAX_TREE_NODES:
            raise ValueError(f"it has over {MAX_TREE_NODES:,} nodes when it is written out.")
        return tree

    def _condition(self, node: ast.expr, depth: int) -> Node:
        tree = self.tree(node, depth)
        if tree.symbol not in CONDITIONS and tree not in self._conditions:
            raise ValueError(f"{self._text(node)!r} is not a condition. Compare it with < or >.")
        return tree

    def _text(self, node: ast.expr) -> str:
        text = ast.get_source_segment(self.source, node) or ""
        return re.sub(rf" ?({self._prefix}\d+) ?", lambda name: f"`{self._names[name[1]]}`", text)

    def _tree(self, node: ast.expr, depth: int) -> Node:
        match node:
            case ast.Name():
                return self._variable(node)
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                if not abs(value) <= LARGEST:
                    raise ValueError(f"a number in it is beyond ±{LARGEST:g}.")
                return Constant(value)
            case ast.List(elts=[condition]):  # an indicator
                return self._condition(condition, depth)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                own = self.tree(operand, depth)
                return Constant(-own.symbol) if isinstance(own, Constant) else -own
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return Call("not", self._condition(operand, depth))
            case ast.BoolOp(op=op, values=parts):
                word = "and" if isinstance(op, ast.And) else "or"
                return joined(word, [self._condition(part, depth) for part in parts])
            case ast.BinOp(op=ast.Pow(), left=left, right=right):
                return _power(self.tree(left, depth), self.tree(right, depth))
            case ast.BinOp(op=op, left=left, right=right) if type(op) in _OPERATORS:
                return Call(_OPERATORS[type(op)], self.tree(left, depth), self.tree(right, depth))
            case ast.Compare(left=ast.Name() as name, ops=[op], comparators=[other]) if (
                how := _cell_test(op, other)
            ):
                holds = self._variable(name, *how)
                return holds if isinstance(op, ast.Eq | ast.Is) else Call("not", holds)
            case ast.Compare(left=left, ops=ops, comparators=others) if all(
                isinstance(op, ast.Lt | ast.Gt | ast.LtE | ast.GtE) for op in ops
            ):
                sides = [self.tree(side, depth) for side in (left, *others)]
                return joined("and", map(_comparison, ops, sides, sides[1:]))
            case ast.Call(func=ast.Name(id=self._prefix), args=[count, *parts]) if parts:
                total = joined("add", [self._condition(part, depth) for part in parts])
                return _comparison(ast.GtE(), total, self.tree(count, depth))
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
                if function := self._functions.get(name):
                    if len(operands) != function.arity:
                        raise ValueError(
                            f"{name} takes {function.arity} operand(s), not {len(operands)}."
                        )
                    return function.applied(*[self.tree(operand, depth) for operand in operands])
                match name, operands:
                    case "code" | "hour", [ast.Name() as column]:
                        return self._variable(column, name)
        raise ValueError(f"a formula cannot hold {self._text(node)!r}. {_ALLOWED}")


def _cell_test(op: ast.cmpop, other: ast.expr) -> tuple[str, ...]:
    """The kind and category of the reference in `colour = "red"` or `age is missing`."""
    match op, other:
        case ast.Eq() | ast.NotEq(), ast.Constant(value=category):
            return "indicator", str(category)
        case ast.Is() | ast.IsNot(), ast.Name(id="missing"):
            return ("missing",)
    return ()


def _comparison(op: ast.cmpop, left: Node, right: Node) -> Node:
    less = Call("less", *((left, right) if isinstance(op, ast.Lt | ast.GtE) else (right, left)))
    return less if isinstance(op, ast.Lt | ast.Gt) else Call("not", less)


def _power(base: Node, exponent: Node) -> Node:
    """A whole exponent is spelled by products, so that it is right for a negative base."""
    match exponent:
        case Constant(value) if not value % 1 and 0 < abs(value) <= HIGHEST_POWER:
            power = whole_power(base, abs(int(value)))
            return power if value > 0 else 1 / power
    return Call("pow", base, exponent)
