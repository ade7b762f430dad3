"""Read an expression that a user wrote, such as debt / `net income`, as a tree. Nothing is run."""

import ast
import math
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from gpcore.engine.primitives import LARGEST, MAX_TREE_NODES, PRIMITIVES
from gpcore.model.tree import Tree

MAX_CHARACTERS = 500
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_FUNCTIONS = [name for name in PRIMITIVES if name not in (*_OPERATORS.values(), "neg", "less")]
_ALLOWED = (
    f"Use names, numbers, + - * / ^, comparisons, and {', '.join(_FUNCTIONS)}. "
    "Put a name with spaces or signs in `backticks`."
)
# Text in quotes, a name in backticks, or an operator that Python spells differently.
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`([^`]+)`|(\^)|(?<![<>=!])(=)(?!=)""")

# Gives the feature of a column by its name or, given a category too, of that category's indicator.
Resolve = Callable[[str, str | None], int]


class Definition(NamedTuple):
    """A function given as a tree, whose features 0, 1 and so on stand for its operands."""

    arity: int
    body: Tree

    def applied(self, *operands: Tree) -> Tree:
        """The body, with these trees as its operands."""
        parts = (operands[node] if isinstance(node, int) else (node,) for node in self.body)
        return tuple(node for part in parts for node in part)


_BUILT_IN = {
    name: Definition(PRIMITIVES[name].arity, (*range(PRIMITIVES[name].arity), name))
    for name in _FUNCTIONS
}


def parse(text: str, resolve: Resolve, definitions: Mapping[str, Definition] | None = None) -> Tree:
    """The tree, with any of the `definitions` that it calls written out.

    Raises ValueError, which says what is wrong and what may be written.
    """
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it has {len(text):,} characters, and the limit is {MAX_CHARACTERS}.")
    names: dict[str, str] = {}
    prefix = "_" * (text.count("_") + 1)  # no name in the text starts with so many

    def respell(token: re.Match[str]) -> str:
        if token[1]:
            names[stand_in := f"{prefix}{len(names)}"] = token[1]
            return f" {stand_in} "
        return "**" if token[2] else "==" if token[3] else token[0]

    source = _TOKEN.sub(respell, text).strip()
    try:
        body = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"it is not an expression. {_ALLOWED}") from None

    def feature(node: ast.Name, category: str | None) -> int:
        name = ast.get_source_segment(source, node) or node.id  # Python would turn µ into μ
        return resolve(names.get(name, name), category)

    return _tree(body, feature, {**_BUILT_IN, **(definitions or {})})


def _tree(
    node: ast.expr,
    feature: Callable[[ast.Name, str | None], int],
    functions: Mapping[str, Definition],
) -> Tree:
    def read(part: ast.expr) -> Tree:
        return _tree(part, feature, functions)

    match node:
        case ast.Name():
            return (feature(node, None),)
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            if not abs(value) <= LARGEST:
                raise ValueError(f"a number in it is beyond ±{LARGEST:g}.")
            return (float(value),)
        case ast.List(elts=[ast.Compare() as condition]):  # as a formula prints it
            return read(condition)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            own = read(operand)
            return (-own[0],) if len(own) == 1 and isinstance(own[0], float) else (*own, "neg")
        case ast.BinOp(op=ast.Pow(), left=left, right=right):
            return _power(read(left), read(right))
        case ast.BinOp(op=op, left=left, right=right) if type(op) in _OPERATORS:
            return (*read(left), *read(right), _OPERATORS[type(op)])
        case ast.Compare(
            left=ast.Name() as name, ops=[ast.Eq() | ast.NotEq() as op], comparators=[other]
        ) if isinstance(other, ast.Constant):
            indicator = feature(name, str(other.value))
            return (indicator,) if isinstance(op, ast.Eq) else (1.0, indicator, "sub")
        case ast.Compare(
            left=left, ops=[ast.Lt() | ast.Gt() | ast.LtE() | ast.GtE() as op], comparators=[right]
        ):
            low, high = (left, right) if isinstance(op, ast.Lt | ast.GtE) else (right, left)
            less = (*read(low), *read(high), "less")
            return less if isinstance(op, ast.Lt | ast.Gt) else (1.0, *less, "sub")
        case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]) if name in functions:
            if len(operands) != (arity := functions[name].arity):
                raise ValueError(f"{name} takes {arity} operand(s), not {len(operands)}.")
            if len(call := functions[name].applied(*map(read, operands))) > MAX_TREE_NODES:
                raise ValueError(f"it has over {MAX_TREE_NODES:,} nodes when it is written out.")
            return call
    raise ValueError(f"a formula cannot hold {ast.unparse(node)!r}. {_ALLOWED}")


def _power(base: Tree, exponent: Tree) -> Tree:
    """A small whole exponent is spelled by products, so that it is right for a negative base."""
    value = exponent[0] if len(exponent) == 1 else None
    if not isinstance(value, float) or value not in (-4, -3, -2, -1, 1, 2, 3, 4):
        return (*base, *exponent, "pow")
    if len(base) > MAX_CHARACTERS:  # each cube doubles it
        raise ValueError("it has too many powers.")
    rest = [(), ("square",), ("square", *base, "mul"), ("square", "square")][int(abs(value)) - 1]
    return (*base, *rest) if math.copysign(1, value) > 0 else (1.0, *base, *rest, "div")
