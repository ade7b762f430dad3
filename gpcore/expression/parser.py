"""Read an expression, such as debt / `net income`, as a tree. It is parsed and never run."""

import ast
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple

from gpcore.engine.primitives import LARGEST, MAX_TREE_NODES, PRIMITIVES
from gpcore.expression.algebra import HIGHEST_POWER
from gpcore.expression.notation import DAY, EPOCH, QUOTED, Reference, as_typed, unquoted
from gpcore.expression.tree import CONDITIONS, Call, Constant, Node, Variable, joined, whole_power

MAX_CHARACTERS = 20_000
MAX_DEPTH = 100
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_FUNCTIONS = [name for name in PRIMITIVES if name not in (*_OPERATORS.values(), "less")]
_ALLOWED = (
    f"Use names, numbers, + - * / ^, comparisons, and, or, not, and {', '.join(_FUNCTIONS)}. "
    "Put a name with spaces or signs in `backticks`."
)
_ON_NUMBERS = "Write numbers with a decimal point, and nothing between thousands."
_LETTER = r"[^\s\x00-@\[-^`{-\x7f]"  # of any script, with its marks
NAME = rf"{_LETTER}(?:{_LETTER}|[0-9])*"
# All that Python would spell differently, or not at all.
_TOKEN = re.compile(
    rf"(?P<quoted>{QUOTED})"
    r"|date\( *(?P<date>\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?) *\)"
    r"|time\((?P<sign>-?)(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d))?\)"
    r"|(?:at +least +(?P<count>\d{1,4})|(?P<joint>any|all)) +of *\("
    r"|(?P<day>(?:\d{4}-\d\d?-\d\d?|\d{4}/\d\d/\d\d|\d\d?[-/]\d\d?[-/]\d{4}|\d\d/\d\d/\d\d)(?!\w|\.\d))"
    r"|(?P<grouped>\d{1,3},0\d\d\b)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?)"
    rf"|(?P<word>{NAME})|\^|<>|=[<>]|[<>=!]?=|&&?|\|\|?|#",
    re.IGNORECASE,
)
_SIGNS = {"^": "**", "=": "==", "<>": "!=", "=>": ">=", "=<": "<=", "#": "?"}
_SIGNS |= {"&": " and ", "&&": " and ", "|": " or ", "||": " or "}
KEYWORDS = "and", "or", "not", "is", "in"

ALWAYS, NEVER = Call("less", Constant(0), Constant(1)), Call("less", Constant(1), Constant(0))
_CONSTANT_CONDITIONS = {"always": ALWAYS, "never": NEVER}  # elsewhere these words are columns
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
_BUILT_IN["ln"] = _BUILT_IN["log"]


def parse(
    text: str,
    resolve: Resolve,
    definitions: Mapping[str, Definition] | None = None,
    named: Mapping[str, Node] | None = None,
) -> Node:
    """The tree, with any of the `definitions` that it calls written out.

    A name outside backticks stands for its tree in `named`, whose keys are in lower case. Any other
    is resolved as of the kind "value", even if it holds dates or times. Raises ValueError, which
    says what is wrong and what may be written.
    """
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    reader = _ExpressionReader(text, resolve, {**_BUILT_IN, **(definitions or {})}, named or {})
    try:
        body = ast.parse(reader.source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"it is not an expression. {_likely_cause(reader.source)}") from None
    return reader.tree(body, 0)


def _likely_cause(source: str) -> str:
    """Of a syntax error in Python's spelling, where names and quoted text are stand-ins."""
    if re.search("[\"'`]", source):
        return "A quote is not closed."
    if source.count("(") != source.count(")") or source.count("[") != source.count("]"):
        return "Its brackets do not pair up."
    if re.search(r"\b\d+[, ]\d", source):
        return _ON_NUMBERS
    if re.search(r"\d ?%", source):
        return "Write a percentage as its column holds it: 0.1 for a cell that says 10%."
    if re.search(r"(?<![\w.])[\d.]+ +_", source):
        return "Write a product with *, as in 2*age, and a number without its unit."
    return _ALLOWED


class _ExpressionReader:
    """Turns Python's syntax tree of `source`, which is the text in Python's spelling, into ours.

    There, each name and each piece of quoted text has a stand-in such as `_3`.
    """

    def __init__(
        self,
        text: str,
        resolve: Resolve,
        functions: Mapping[str, Definition],
        named: Mapping[str, Node],
    ) -> None:
        self._resolve, self._functions, self._named = resolve, functions, named
        self._written: dict[str, str] = {}  # by stand-in
        self._conditions: set[Node] = set()  # the variables that are
        self.source = " ".join(_TOKEN.sub(self._respelled, as_typed(text)).split())

    def _stand_in(self, written: str) -> str:
        self._written[name := f"_{len(self._written)}"] = written
        return f" {name} "

    def _respelled(self, token: re.Match[str]) -> str:
        if token["date"]:
            try:
                return f"({(datetime.fromisoformat(token['date']) - EPOCH).total_seconds() / DAY})"
            except ValueError:
                raise ValueError(f"{token['date']} is not in the calendar.") from None
        if token["day"]:
            raise ValueError(f"{token[0]} would be arithmetic. Write a date as date(2024-01-31).")
        if token["grouped"]:
            raise ValueError(_ON_NUMBERS)
        if token["hours"]:
            minutes = 60 * int(token["hours"]) + int(token["minutes"])
            return f"({token['sign']}{60 * minutes + int(token['seconds'] or 0)})"
        if token["count"] or token["joint"]:
            return (
                f" at_least({int(token['count'])}, "
                if token["count"]
                else token[0][:3].lower() + "("
            )
        if token["number"]:
            return re.sub(r"^0+(?=\d)", "", token[0])
        if token[0].lower() in KEYWORDS:
            return f" {token[0].lower()} "
        if token["quoted"] or token["word"]:
            return self._stand_in(token[0])
        return _SIGNS.get(token[0], token[0])

    def _spelling(self, node: ast.expr) -> str:
        """How a name or quoted text was written; empty for anything else."""
        return self._written.get(node.id, "") if isinstance(node, ast.Name) else ""

    def _is_column(self, node: ast.expr) -> bool:
        written = self._spelling(node)
        return written[:1] not in "\"'" and written.lower() not in self._named

    def _variable(self, node: ast.expr, *how: str) -> Node:
        reference = Reference(unquoted(self._spelling(node)), *how)  # type: ignore[arg-type]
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
        tree = _CONSTANT_CONDITIONS.get(self._spelling(node).lower()) or self.tree(node, depth)
        if tree.symbol not in CONDITIONS and tree not in self._conditions:
            raise ValueError(f"{self._text(node)!r} is not a condition. Compare it with < or >.")
        return tree

    def _text(self, node: ast.expr) -> str:
        text = ast.get_source_segment(self.source, node) or ""
        text = re.sub(r"_\d+( (?=[(),.\]]))?", lambda own: self._written[own[0].strip()], text)
        return text.replace("( ", "(").replace("**", "^")[:80]

    def _tree(self, node: ast.expr, depth: int) -> Node:
        match node:
            case ast.Name() if self._is_column(node):
                return self._variable(node)
            case ast.Name() if tree := self._named.get(self._spelling(node).lower()):
                return tree
            case ast.Name():
                raise ValueError(
                    f"the text {self._text(node)} is no number. Compare a column with it by = or "
                    "!=. A column's name goes in `backticks`, and a date in date(2024-01-31)."
                )
            case ast.Constant(value=int() | float() as value):
                if not abs(value) <= LARGEST:
                    raise ValueError(f"a number in it is beyond ±{LARGEST:g}.")
                return Constant(value)
            case ast.List(elts=[condition]):  # an indicator
                return self._condition(condition, depth)
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.tree(operand, depth)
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
            case ast.BinOp(op=op) if type(op) in _OPERATORS:
                return self._chain(node, depth)
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() as op], comparators=[right]):
                holds = self._equality(left, right, depth)
                return holds if isinstance(op, ast.Eq) else Call("not", holds)
            case ast.Compare(
                left=left, ops=[ast.Is() | ast.IsNot() as op], comparators=[right]
            ) if self._is_column(left) and self._spelling(right).lower() == "missing":
                holds = self._variable(left, "missing")
                return holds if isinstance(op, ast.Is) else Call("not", holds)
            case ast.Compare(
                left=left,
                ops=[ast.In() | ast.NotIn() as op],
                comparators=[ast.Tuple(elts=options) | ast.List(elts=options)],
            ) if options:
                holds = joined("or", [self._equality(left, option, depth) for option in options])
                return holds if isinstance(op, ast.In) else Call("not", holds)
            case ast.Compare(left=left, ops=ops, comparators=others) if all(
                isinstance(op, ast.Lt | ast.Gt | ast.LtE | ast.GtE) for op in ops
            ):
                sides = [self.tree(side, depth) for side in (left, *others)]
                return joined("and", map(_comparison, ops, sides, sides[1:]))
            case ast.Call(func=ast.Name(id="at_least"), args=[count, *parts]) if parts:
                total = joined("add", [self._condition(part, depth) for part in parts])
                return _comparison(ast.GtE(), total, self.tree(count, depth))
            case ast.Call(func=ast.Name(id="any" | "all" as joint), args=parts) if parts:
                word = "or" if joint == "any" else "and"
                return joined(word, [self._condition(part, depth) for part in parts])
            case ast.Call(func=function, args=operands, keywords=[]):
                name = self._spelling(function)
                if called := self._functions.get(name) or self._functions.get(name.lower()):
                    if len(operands) != called.arity:
                        raise ValueError(
                            f"{name} takes {called.arity} operand(s), not {len(operands)}."
                        )
                    return called.applied(*[self.tree(operand, depth) for operand in operands])
                match name.lower(), operands:
                    case "code" | "hour" as kind, [column] if self._is_column(column):
                        return self._variable(column, kind)
            case ast.Tuple():
                raise ValueError(f"it is not an expression. {_likely_cause(self.source)}")
        raise ValueError(f"a formula cannot hold {self._text(node)!r}. {_ALLOWED}")

    def _chain(self, node: ast.expr, depth: int) -> Node:
        """Such as a + b - c, which may be far longer than anything may nest."""
        steps = []
        while isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
            steps.append((_OPERATORS[type(node.op)], node.right))
            node = node.left
        tree = self.tree(node, depth)
        for name, operand in reversed(steps):
            tree = Call(name, tree, self.tree(operand, depth))
        return tree

    def _equality(self, left: ast.expr, right: ast.expr, depth: int) -> Node:
        """That a column holds a category or, if it holds numbers, that two numbers are equal."""
        written = self._spelling(right)
        if self._is_column(left) and (written[:1] in ('"', "'") or not self._holds_numbers(left)):
            category = unquoted(written) if written else self._text(right)
            return self._variable(left, "indicator", category)
        truth = {"true": Constant(1), "false": Constant(0)}.get(written.lower())
        sides = self.tree(left, depth), truth or self.tree(right, depth)
        return Call("and", _comparison(ast.GtE(), *sides), _comparison(ast.LtE(), *sides))

    def _holds_numbers(self, column: ast.expr) -> bool:
        try:
            self._variable(column)
        except ValueError:
            return False
        return True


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
