"""Evaluates a printed formula as a reader would, knowing only the text and its notes."""

import ast
import operator
import re
from functools import reduce

import numpy as np


def _log(a):
    return np.log(np.maximum(a, 1e-150))


def _exp(a):
    return np.exp(np.clip(a, -345, 345))


def _pow(a, b):
    return _exp(b * _log(a))


def _capped(a):
    return np.clip(a, -1e150, 1e150)


_CALLS = {
    **{"abs": np.abs, "min": np.minimum, "max": np.maximum, "exp": _exp, "log": _log, "pow": _pow},
    "sqrt": lambda a: np.sqrt(np.abs(a)),
    "sin": lambda a: np.where(abs(a) < 1e8, np.sin(a), 0.0),
    "cos": lambda a: np.where(abs(a) < 1e8, np.cos(a), 0.0),
}
_OPERATORS = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: lambda a, b: _capped(a * b)},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.And: operator.and_, ast.Or: operator.or_},
    ast.Div: lambda a, b: np.where(abs(b) < 1e-150, 1.0, _capped(np.divide(a, b))),
    ast.Pow: lambda a, b: _capped(np.power(a, b)) if float(b).is_integer() else _pow(a, b),
}


def value_of(text, columns):
    """An expression or a condition, for each row. `columns` maps plain names to arrays."""
    source = text.replace("\n", " ").replace("^", "**").replace(" = ", " == ")
    source = re.sub(r"date\((.*?)\)", lambda m: f"({np.datetime64(m[1]).astype(int)})", source)
    names = {"always": True, "never": False} | {k: np.asarray(v) for k, v in columns.items()}

    def value(node):
        match node:
            case ast.Constant(value=constant):
                return constant if isinstance(constant, str) else np.float64(constant)
            case ast.Name(id=name):
                return names[name]
            case ast.List(elts=[condition]):
                return 1.0 * value(condition)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -value(operand)
            case ast.BinOp(left=left, op=op, right=right):
                return _OPERATORS[type(op)](value(left), value(right))
            case ast.BoolOp(op=op, values=parts):
                return reduce(_OPERATORS[type(op)], map(value, parts))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [value(side) for side in (left, *others)]
                held = [_OPERATORS[type(op)](*sides[i : i + 2]) for i, op in enumerate(ops)]
                return reduce(operator.and_, held)
        return _CALLS[node.func.id](*map(value, node.args))

    with np.errstate(all="ignore"):
        return value(ast.parse(source, mode="eval").body)


def score_of(text):
    return re.search(r"score = (.*?)\npredict", text, re.S)[1]


def says_yes(text, columns):
    """Where the text export of two classes predicts the second."""
    text = text.partition("\n\n")[0]
    if vote := re.search(r"at least (\d+) of", text):
        voters = re.findall(r"^ +(?:(\d+) if )?(.*)", text, re.M)
        return sum(int(n or 1) * value_of(voter, columns) for n, voter in voters) >= int(vote[1])
    if text.startswith("score = "):
        columns = {**columns, "score": value_of(score_of(text), columns)}
    return value_of(re.search(r"predict \S+ if (.*), else", text)[1], columns)


def latex_as_text(latex):
    """The LaTeX export of one rule for two classes, in the notation of the text export."""
    condition = re.search(r"\\text\{if \} (.*?) \\\\", latex)[1]
    score = re.search(r"s &= (.*?) \\\\\n\\hat", latex, re.S)
    text = f"score = {score[1]}\n" if score else ""
    text += f"predict y if {re.sub('^s > ', 'score > ', condition)}, else n"
    text = re.sub(r"\\text\{(.*?)\}", r"\1", text.replace("\\\\\n&\\quad{}", ""))
    text = re.sub(r"\\(sqrt|operatorname)\{", r"\1 {", text).replace("operatorname {pow}", "pow")
    text = re.sub(r" \\times 10\^\{(.*?)\}", r"e\1", text)
    while fraction := re.search(
        r"\\frac\{([^{}]*)\}\{([^{}]*)\}|(?<![a-z])(?<!\})\{([^{}]*)\}", text
    ):
        plain = "(({})/({}))".format(*fraction.groups()) if fraction[1] else f"({fraction[3]})"
        text = text[: fraction.start()] + plain + text[fraction.end() :]
    for markup, plain in [
        *((r"\left|", "abs("), (r"\right|", ")"), (r"\left", ""), (r"\right", "")),
        *((r"\cdot", "*"), (r"\le", "<="), (r"\ge", ">="), ("\\", "")),
    ]:
        text = text.replace(markup, plain)
    return text
