"""How the pieces of a simplified formula are spelled: plain text here, and others by subclass."""

import math
from datetime import date

DIGITS = 4
_EPOCH = date(1970, 1, 1).toordinal()
FIRST_DAY, LAST_DAY = date.min.toordinal() - _EPOCH, date.max.toordinal() - _EPOCH


def iso_date(day: int) -> str:
    return date.fromordinal(_EPOCH + day).isoformat()


def printable(text: str) -> str:
    """`text` on one line, with control characters shown rather than obeyed."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: str, quote: str = '"') -> str:
    return quote + printable(text.replace("\\", "\\\\").replace(quote, "\\" + quote)) + quote


class Notation:
    """Plain text."""

    times = "*"
    always, never = "always", "never"

    def number(self, value: float, size: float = 0.0, spread: float = 1.0) -> str:
        """`value` rounded, keeping more digits the further its term's `size` exceeds the `spread`
        of the sum that it is in: 1e9 + 1 must not become 1e9."""
        digits = DIGITS
        if size > 10 * spread:
            digits += int(math.log10(size / spread)) if size < 1e13 * spread else 13
        text = f"{value:.{digits}g}"
        if "e" not in text:
            return text
        mantissa, exponent = text.split("e")
        return f"{value:.0f}" if 0 < int(exponent) < 7 else f"{mantissa}e{int(exponent)}"

    def column(self, name: str) -> str:
        return name if name.isidentifier() else quoted(name, "`")

    def literal(self, text: str) -> str:
        return quoted(text)

    def date(self, day: int) -> str:
        return f"date({iso_date(day)})"

    def group(self, text: str) -> str:
        return f"({text})"

    def power(self, base: str, exponent: int) -> str:
        return f"{base}^{exponent}"

    def quotient(self, top: str, bottom: str, top_is_sum: bool, bottom_is_atom: bool) -> str:
        top = self.group(top) if top_is_sum else top
        return f"{top}/{bottom if bottom_is_atom else self.group(bottom)}"

    def call(self, name: str, *operands: str) -> str:
        return f"{name}({', '.join(operands)})"

    def compare(self, left: str, relation: str, right: str) -> str:
        return f"{left} {relation} {right}"

    def missing(self, column: str, holds: bool) -> str:
        return f"{column} is missing" if holds else f"{column} is not missing"

    def indicator(self, condition: str) -> str:
        return f"[{condition}]"
