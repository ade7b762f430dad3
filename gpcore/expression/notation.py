"""How the pieces of a formula are spelled: plain text here, and others by subclass."""

import ast
import keyword
import re
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import accumulate
from typing import Literal, NamedTuple

DAY = 86_400  # seconds
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # 0001-01-01 and 9999-12-31, in days since 1970
EPOCH = datetime(1970, 1, 1)
QUOTED = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])+`"""
# In any letter case these are words of a model's text, so a column of such a name gets backticks.
_RESERVED = {"and", "or", "not", "is", "in", "if", "then", "else", "always", "never"}
_RESERVED |= {"score", "margin"}
_CURLY = "[\u201c\u201d\u201e]([^\u201c\u201d]*)[\u201c\u201d]|\u2018([^\u2018\u2019]*)\u2019"
_TYPESET = str.maketrans(
    {
        **dict.fromkeys("\u2212\u2010\u2011\u2012\u2013\u2014", "-"),
        **dict.fromkeys("\u00d7\u00b7\u22c5\u2217", "*"),
        **dict.fromkeys("\u2265\u2a7e\u2267", ">="),
        **dict.fromkeys("\u2264\u2a7d\u2266", "<="),
        **dict.fromkeys("\ufeff\u200b", ""),
        **dict.fromkeys("\t\u00a0\u2009\u202f", " "),
        **{"\u2260": "!=", "\u00f7": "/", "\u00b2": "^2", "\u00b3": "^3"},
    }
)


class Reference(NamedTuple):
    """What a variable stands for: a number that a column gives, or a condition on its cell.

    A date counts days since 1970, and a time counts seconds.
    """

    column: str
    kind: Literal["value", "date", "time", "hour", "code", "indicator", "missing"] = "value"
    category: str | None = None  # of an indicator

    @property
    def is_condition(self) -> bool:
        return self.kind in ("indicator", "missing")


def iso_date(days: float) -> str:
    """2024-01-31, with the time to the second if it is not midnight."""
    text = str(EPOCH + timedelta(seconds=round(days * DAY)))
    return text.removesuffix(" 00:00:00").removesuffix(":00")


def clock(seconds: int) -> str:
    """18:30, or 100:00:05."""
    minutes, rest = divmod(abs(seconds), 60)
    return f"{'-' * (seconds < 0)}{minutes // 60}:{minutes % 60:02}:{rest:02}".removesuffix(":00")


def printable(text: str) -> str:
    """`text` on one line, with control characters shown rather than obeyed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: str, quote: str = '"') -> str:
    return quote + printable(text.replace("\\", "\\\\").replace(quote, "\\" + quote)) + quote


def unquoted(text: str) -> str:
    """What `quoted` made this of. Any other backslash stays, as does text without quotes."""
    if not re.fullmatch(QUOTED, text):
        return text
    escape = r"""\\(?:([\\`"'])|[nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})"""
    return re.sub(escape, lambda found: found[1] or ast.literal_eval(f'"{found[0]}"'), text[1:-1])


def masked(text: str) -> str:
    """As long as `text`, with _ for each character between quotes, so that a search skips those."""
    return re.sub(QUOTED, lambda own: own[0][0] + "_" * (len(own[0]) - 2) + own[0][0], text)


def as_typed(text: str) -> str:
    """With a keyboard's quotes and signs for those of a word processor, except between quotes."""

    def typed(found: re.Match[str]) -> str:
        curly = found[2] if found[3] is None else found[3]
        return found[1] or (found[0].translate(_TYPESET) if curly is None else f'"{curly}"')

    return re.sub(rf"({QUOTED})|{_CURLY}|[^ -~]", typed, text)


def deepest_bracket(text: str) -> int:
    return max(accumulate((c == "(") - (c == ")") for c in text), default=0)


class Notation:
    """Plain text."""

    shows_dates = True
    stacks_quotients = False  # so that neither side needs brackets
    times = "*"
    always, never = "always", "never"

    def number(self, value: float) -> str:
        """Every digit of `value`, with an exponent only where that saves many zeros."""
        exact = Decimal(repr(float(value) + 0.0)).normalize()
        size, digits = exact.adjusted(), len(exact.as_tuple().digits)
        return f"{exact:f}" if -5 < size < max(7, digits + 1) else f"{exact:e}".replace("e+", "e")

    def column(self, name: str) -> str:
        is_word = keyword.iskeyword(name) or name.lower() in _RESERVED
        is_plain = name.isidentifier() and name.translate(_TYPESET) == name
        return name if is_plain and not is_word else quoted(name, "`")

    def literal(self, text: str) -> str:
        return quoted(text)

    def moment(self, kind: str, text: str) -> str:
        """A "date" or a "time"."""
        return f"{kind}({text})"

    def group(self, text: str) -> str:
        return f"({text})"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{exponent}"

    def quotient(self, top: str, bottom: str) -> str:
        return f"{top}/{bottom}"

    def call(self, name: str, *operands: str) -> str:
        return f"{name}({', '.join(operands)})"

    def compare(self, left: str, relation: str, right: str) -> str:
        return f"{left} {relation} {right}"

    def between(self, low: str, quantity: str, high: str) -> str:
        return self.compare(low, "<", self.compare(quantity, "<", high))

    def join(self, word: str, first: str, second: str) -> str:
        return first + self.words(f" {word} ") + second

    def at_least(self, count: str, conditions: list[str]) -> str:
        return self.words(f"at least {count} of ") + self.group(", ".join(conditions))

    def negation(self, condition: str) -> str:
        return self.words("not ") + condition

    def words(self, text: str) -> str:
        return text

    def derived(self, kind: str, name: str) -> str:
        """A column's "code" or "hour"."""
        return self.call(kind, self.column(name))

    def matches(self, name: str, category: str | None) -> tuple[str, str]:
        """That a cell is not, and that it is, a category; or missing, if that is None."""
        column = self.column(name)
        if category is None:
            return column + self.words(" is not missing"), column + self.words(" is missing")
        literal = self.literal(category)
        return self.compare(column, "!=", literal), self.compare(column, "=", literal)

    def indicator(self, condition: str) -> str:
        return f"[{condition}]"
