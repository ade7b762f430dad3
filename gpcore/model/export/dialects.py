"""How each database spells what a query needs, and SQL's literals."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, NoReturn

from gpcore.engine.primitives import LARGEST
from gpcore.model.export.spellings import Folding, odd_characters, odd_pattern

LINE = "\n      "
_LONGEST_LIST = 4  # DuckDB makes a join of a longer IN, which loses the order of the rows


class Dialect(NamedTuple):
    """Each text is a template. The defaults run in both SQLite and DuckDB."""

    name: str | None = None
    calls: Mapping[str, str] = {}  # for the graph's operations
    text: str = "{0} || ''"
    double: str = "CAST({0} AS DOUBLE)"
    number: str = "CAST({0} AS DOUBLE)"  # of a cell of any type
    casts_strictly: bool = False  # SQLite reads '1,234' as 1, and 'many' as 0
    is_text: str = "substr(lower(typeof({0})), 1, 4) IN ('text', 'varc', 'enum')"
    exactly: str = "ifnull({0} || '', '') COLLATE \"binary\""  # whatever the column's collation
    lower: str = "lower({0})"
    position: str = "instr({0}, {1})"
    search: str = ""  # whether a regular expression is found; without them, a query uses GLOB
    moment: str = "{0} || ''"  # the text of a date, whatever the session's style
    has_zone: str = "typeof({0}) LIKE '%TIME ZONE'"
    # Stops the query with a message. In SQLite, a bad JSON path is the one error that shows text.
    # DuckDB lets that pass, and fails at the cast.
    fail: str = "CAST(coalesce(json_extract('0', {0}) || '', {0}) AS DOUBLE)"
    days: str = ""  # since 1970, of text like 2024-01-31
    seconds: str = ""  # of a `PLAIN_TIME`
    # Limits nothing, but without it a column's expression is pasted into each of its uses. Unlike
    # MATERIALIZED it streams, and unlike a join back to the table it leaves no slow choice.
    fence: str = " LIMIT 1e18 OFFSET 0"

    def string(self, text: str) -> str:
        if self.name == "postgres" and "\\" in text:  # right whatever the server's settings
            return "E" + _quoted(text.replace("\\", "\\\\"), "'")
        return _quoted(text, "'")

    def find(self, text: str, part: str) -> str:
        return self.position.format(text, part)

    def is_among(self, value: str, texts: list[str]) -> str:
        literals = list(map(self.string, texts))
        if len(literals) == 1:
            return f"{value} = {literals[0]}"
        if len(literals) <= _LONGEST_LIST or self.name in ("sqlite", "postgres"):
            return f"{value} IN ({', '.join(literals)})"
        if "|" not in "".join(texts):
            return self.is_listed(value, texts)
        choices = " ".join(f"WHEN {literal} THEN 1" for literal in literals)
        return f"CASE {value} {choices} ELSE 0 END = 1"

    def is_listed(self, value: str, texts: Sequence[str]) -> str:
        """A shorter `is_among`, for texts without a bar."""
        return self.find(self.string(f"|{'|'.join(texts)}|"), f"'|' || {value} || '|'") + " > 0"

    def joined(self, values: list[str]) -> str:
        """The texts of some cells, each between two bars."""
        if self.search:
            return f"concat_ws('|', '', {', '.join(values)}, '')"
        return "".join(f"'|' || ifnull({self.text.format(own)}, '') || " for own in values) + "'|'"

    def matches(self, text: str, *globs: str) -> str:
        """Whether the text fits any of these patterns, whose only signs are `*` and classes."""
        if not self.search:
            return " OR ".join(f"{text} GLOB '{glob}'" for glob in globs)
        pattern = "|".join(globs).replace(".", "[.]").replace("*", ".*")
        return self.search.format(text, f"'^({pattern})$'")

    def is_irregular(self, cells: str, folding: Folding) -> str:
        """Whether any of the `joined` cells is."""
        if self.search:
            pattern = odd_pattern(folding.ranges, folding.has_spaces)
            return self.search.format(cells, self.string(pattern))
        # SQLite and DuckDB differ in how a class of GLOB is negated.
        negation = "^" if self.name else "' || CASE WHEN 'a' GLOB '[^b]' THEN '^' ELSE '!' END || '"
        tests = [f"{cells} GLOB '*[{negation}{odd_characters(folding.ranges)}]*'"]
        tests += [f"replace({cells}, ' ', '') GLOB '*{own}|*'" for own in ("[.|].", "|#[A-Z]*[?!]")]
        return f"{LINE}  OR ".join(tests + [f"{cells} LIKE '%   %'"] * folding.has_spaces)


def case(*clauses: tuple[str, str], otherwise: str = "") -> str:
    """The value of the first clause whose test holds; on several lines if it is long."""
    if not clauses:
        return otherwise
    parts = [f"WHEN {test} THEN {value}" for test, value in clauses]
    parts += [f"ELSE {otherwise}"] * bool(otherwise)
    return f"CASE {(' ' if len(''.join(parts)) < 90 else LINE).join(parts)} END"


def refuse(reason: str) -> NoReturn:
    raise ValueError(f"This model cannot be written as SQL: {reason}.")


def identifier(name: str) -> str:
    if not name:
        refuse("a table or column has an empty name")
    return _quoted(name, '"')


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        refuse(f"{text!r} holds a NUL character")
    return quote + text.replace(quote, quote * 2) + quote


def number(value: float) -> str:
    """A literal that each database reads back to the last bit, and none as an integer.

    DuckDB reads digits without an exponent as a DECIMAL, which converts exactly only while short.
    SQLite can misread a decimal that lies almost halfway between two floats, or is tiny.
    """
    if 0 < abs(value) < 1e-250:
        return f"({number(value * 2.0**500)} * {number(2.0**-500)})"
    text = repr(float(value))
    if abs(Fraction(text) - Fraction(value)) > 0.4 * math.ulp(math.nextafter(value, 0)):
        text = text if len(text) < 10 and "e" not in text else f"{value:.18g}"
    return text.replace("e+", "e") if "e" in text or len(text) < 14 else f"{text}e0"


def _calls(least: str, greatest: str, **others: str) -> dict[str, str]:
    return {
        **_COMMON_CALLS,
        "minimum": f"{least}({{0}}, {{1}})",
        "maximum": f"{greatest}({{0}}, {{1}})",
        "saturate": f"{greatest}({least}({{0}}, {_TOP}), -{_TOP})",
        **others,
    }


_COMMON_CALLS = {
    "where": "CASE WHEN {0} THEN {1} ELSE {2} END",
    "cases": "CAST(CASE{0}\n      ELSE {1} END AS DOUBLE)",
    "when": "\n      WHEN {0} THEN {1}",
    "and": "({0} AND {1})",
    "or": "({0} OR {1})",
    "not": "(NOT {0})",
    "log": "ln({0})",
    # Without a cast, a choice between two literals would be added up in decimal arithmetic.
    "choice": "CAST(CASE WHEN {0} THEN {1} ELSE {2} END AS DOUBLE)",
    "indicator": "CAST({0} AS DOUBLE)",
}
_TOP = number(LARGEST)
# PostgreSQL stops at a result that is too small for a float. Here it becomes zero, as elsewhere.
_FLUSHED = (
    "CASE WHEN {{0}} = 0 OR {{1}} = 0 THEN 0 WHEN ln(abs({{0}})) {} ln(abs({{1}})) < -745 THEN 0"
    " ELSE ({{0}}) {} ({{1}}) END"
)

PORTABLE = Dialect(
    calls={
        **_COMMON_CALLS,
        # SQLite has min(a, b) and DuckDB has least(a, b).
        "minimum": "CASE WHEN {0} < {1} THEN {0} ELSE {1} END",
        "maximum": "CASE WHEN {0} > {1} THEN {0} ELSE {1} END",
        "saturate": f"CASE WHEN abs({{0}}) < {_TOP} THEN {{0}} ELSE sign({{0}}) * {_TOP} END",
    }
)
DIALECTS = {
    "sqlite": Dialect(
        "sqlite",
        _calls("min", "max", indicator="CAST({0} AS REAL)"),
        text="{0}",
        is_text="typeof({0}) = 'text'",
        exactly="ifnull({0} || '', '')",
        moment="{0}",
        has_zone="",
        fail="json_extract(0, {0})",
        days="julianday({0}) - 2440587.5",
    ),
    "duckdb": Dialect(
        "duckdb",
        _calls("least", "greatest", indicator="({0})::DOUBLE"),
        text="{0}::TEXT",
        exactly='concat({0}) COLLATE "binary"',
        number="{0}::DOUBLE",
        casts_strictly=True,
        is_text="typeof({0})[:4] IN ('VARC', 'ENUM')",
        search="regexp_matches({0}, {1})",
        moment="{0}::TEXT",
        fail="error({0})::DOUBLE",
        days="(CAST({0} AS DATE) - DATE '1970-01-01')::DOUBLE",
        seconds="epoch({0}::INTERVAL)",
        fence="",
    ),
    "postgres": Dialect(
        "postgres",
        _calls(
            "least",
            "greatest",
            choice="CASE WHEN {0} THEN {1} ELSE {2} END::float8",
            cases="CASE{0}\n      ELSE {1} END::float8",
            indicator="({0})::int::float8",
            small_mul=_FLUSHED.format("+", "*"),
            small_truediv=_FLUSHED.format("-", "/"),
        ),
        text="{0}::text",
        double="CAST({0} AS float8)",
        number="{0}::text::float8",  # through text, a `real` has the digits that were loaded
        casts_strictly=True,
        is_text="pg_typeof({0})::text ~ 'text|char'",
        exactly="coalesce({0}::text, '') COLLATE \"C\"",
        position="strpos({0}, {1})",
        lower='lower({0} COLLATE "C")',
        search="{0} ~ {1}",
        moment="to_json({0}) #>> '{{}}'",
        has_zone="pg_typeof({0})::text LIKE '%with time zone'",
        fail="({0})::float8",
        days="(CAST({0} AS date) - DATE '1970-01-01')::float8",
        seconds="extract(epoch FROM {0}::interval)::float8",
        fence=" OFFSET 0",
    ),
}
