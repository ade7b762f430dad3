"""The statements in a model's text, each with its line. Their expressions are not yet parsed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from gpcore.expression.notation import QUOTED, as_typed, masked
from gpcore.expression.parser import NAME
from gpcore.model.export.notes import APPROXIMATE, ON_NOTATION

MAX_CHARACTERS = 1_000_000
MAX_LINE = 20_000  # characters
MOST_LINES = 1000  # of one statement
SCORE_NAMES = "score", "margin", "points", "total"

_LABEL = r"""(?:"_*"|'_*'|[^\s,:<=()"']+)"""
_CHANCE = rf"p ?\( ?(?P<subject>{_LABEL}) ?\)"
_HEADER = rf"{NAME} {_CHANCE}"  # of a table of risks
_COUNT = r"\(\d[\d,]* of \d[\d,]*(?: rows?)?\)"  # of rows, which are counted anew
_ITEM = r"(?P<points>[-+]? ?\d+)(?P<unit> points?)? (?:if|for) (?P<condition>.+)"
_TOTALS = (
    r"(?P<relation>[<>]=?)? ?(?P<first>-?\d+)"
    r"(?: ?(?:to|-) ?(?P<last>-?\d+)| or (?P<open>more|less|fewer)|(?P<plus>\+))?"
)
_REMARKS = (  # notes that say nothing which the formula does not
    "|".join(map(re.escape, ON_NOTATION.values()))
    + r"|([^=<>]+ counts (days since 1970|seconds, for a clock since midnight)"
    r"|[^=<>]+ is the time of day, from 0 to 24|it is simplified for rows where .+, as in training"
    r"|predict the class with the highest score)\.?"
)
_HEADING = r"Formula, .*:"  # under which `gpcore fit` prints a model
_OF_A_MODEL = (  # the start of a line that `gpcore fit` prints nowhere else
    rf"{_HEADING}|(predict|else|or|\+) |(score|margin|points|P)(\(.*\))? ?="
    r"|The cut-off is P|Where a value is missing"
)


class FormulaError(ValueError):
    """A mistake in a model's text."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        start = f"Line {line} of the formula" if line else "The formula cannot be used"
        super().__init__(f"{start}: {cause}")
        self.cause, self.line = cause, line

    def __reduce__(self) -> tuple[type, tuple[str, int | None]]:
        return FormulaError, (self.cause, self.line)


@contextmanager
def blaming(line: int) -> Iterator[None]:
    """Give any ValueError this line, unless it has one."""
    try:
        yield
    except FormulaError:
        raise
    except ValueError as error:
        raise FormulaError(str(error), line) from None


class Piece(NamedTuple):
    """Some text, which may run over several lines."""

    lines: tuple[tuple[int, str], ...]  # each with its number

    @classmethod
    def at(cls, line: int, text: str) -> "Piece":
        return cls(((line, text.strip()),))

    @property
    def line(self) -> int:
        return self.lines[0][0]

    @property
    def text(self) -> str:
        return " ".join(text for _, text in self.lines)

    def cut(self, start: int, end: int) -> "Piece":
        """What `text[start:end]` is."""
        lines = []
        for number, text in self.lines:
            if part := text[max(start, 0) : max(end, 0)].strip():
                lines.append((number, part))
            start, end = start - len(text) - 1, end - len(text) - 1
        return Piece(tuple(lines) or ((self.line, ""),))

    def match(self, pattern: str) -> "dict[str, Piece] | None":
        """The named groups that took part, if all of the text fits. Quoted text is only _."""
        if found := re.fullmatch(pattern, masked(self.text), re.IGNORECASE):
            spans = ((name, found.span(name)) for name in found.groupdict())
            return {name: self.cut(*span) for name, span in spans if span[0] >= 0}
        return None

    def fits(self, pattern: str) -> bool:
        return self.match(pattern) is not None

    def split(self, pattern: str) -> "list[Piece]":
        ends = [end for own in re.finditer(pattern, masked(self.text), re.I) for end in own.span()]
        ends = [0, *ends, len(self.text)]
        return [self.cut(*span) for span in zip(ends[::2], ends[1::2], strict=True)]

    def number(self) -> float:
        """A percentage is its share."""
        if not (found := self.match(r"(?P<n>[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?) ?(?P<share>%)?")):
            raise FormulaError(f"{self.text!r} is not a number such as 0.25.", self.line)
        value = float(found["n"].text)
        return float(f"{value / 100:.15g}") if "share" in found else value


class Chance(NamedTuple):
    """`P(subject) = value`."""

    subject: Piece
    value: Piece


class WrittenClause(NamedTuple):
    """A clause of rules, or the decision of another form."""

    line: int
    label: Piece | None  # none in a bare condition
    condition: Piece | None  # none for "else"
    chance: Chance | None = None


class Equation(NamedTuple):
    name: str  # in lower case
    label: Piece | None  # as in score("a")
    value: Piece


class TableRow(NamedTuple):
    """Of a points table. Both ends are among its totals."""

    line: int
    first: float
    last: float
    risk: Piece | None


class Hold(NamedTuple):
    """A date is kept within two `ends`, or moves with its `anchor`."""

    column: Piece
    anchor: Piece
    ends: tuple[Piece, ...] = ()


@dataclass
class Statements:
    equations: list[Equation] = field(default_factory=list)
    branches: list[WrittenClause] = field(default_factory=list)
    grades: list[WrittenClause] = field(default_factory=list)  # which the branches may repeat
    chance: Chance | None = None  # that stands on a line of its own
    table: list[TableRow] = field(default_factory=list)
    table_subject: Piece | None = None
    cut_off: Chance | None = None
    fills: list[tuple[Piece, Piece]] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    discounts: list[tuple[Piece | None, Piece, Piece]] = field(default_factory=list)
    is_approximate: bool = False

    @property
    def subject(self) -> Piece | None:
        """Of two classes, the one whose probability the text gives or which it first predicts.

        None if it names no class, or if the order does not matter: clauses that state their
        probabilities and have no cut-off make the same model either way.
        """
        if any(branch.chance for branch in self.branches) and not self.cut_off:
            return None
        stated = [own.subject for own in (self.cut_off, self.chance) if own]
        labels = [*stated, self.table_subject, *(branch.label for branch in self.branches[:1])]
        return next(filter(None, labels), None)

    @property
    def labels(self) -> list[Piece]:
        """The classes that its scores and clauses name."""
        clauses = [own.label for own in (*self.branches, *self.grades) if own.label]
        return [own.label for own in self.equations if own.label] + clauses

    @property
    def expressions(self) -> list[Piece]:
        """The right sides of its equations, and then its conditions and its probability."""
        pieces = [own.value for own in self.equations]
        pieces += [own.condition for own in (*self.branches, *self.grades) if own.condition]
        return pieces + ([self.chance.value] if self.chance else [])


def read_statements(text: str) -> Statements:
    """Raises FormulaError for a line that is no statement."""
    if len(text) > MAX_CHARACTERS:
        raise FormulaError(f"it has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}.")
    found, lines = Statements(), _with_items_as_terms([*_lines(text)])
    pieces = [piece for piece in _joined(lines) if not _read_note(piece, found)]
    if not pieces:
        raise FormulaError("it is empty, but for any comments and notes.")
    is_one_rule = all(own.fits(r"(or|else)\b.*") for own in pieces[1:])
    for piece in pieces:
        _read_statement(piece, found, may_be_condition=is_one_rule)
    return found


def _model_lines(text: str) -> list[tuple[int, str]]:
    """All the lines with their numbers, or in the output of `gpcore fit` just the model's."""
    lines = [(n, as_typed(line).rstrip()) for n, line in enumerate(text.splitlines(), 1)]
    if not (start := next((n for n, line in lines if re.fullmatch(_HEADING, line)), 0)):
        return lines
    headings = (n for n, line in lines[start:] if re.fullmatch("[A-Z].*:", line))
    end = next((n - 1 for n in headings if not lines[n - 2][1]), len(lines))
    for number, line in *lines[: start - 1], *lines[end:]:
        if re.match(_OF_A_MODEL, line):
            cause = f"only the part under line {start} is the model. Move this there, or delete it."
            raise FormulaError(cause, number)
    return lines[start:end]


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """The model's lines, split at `;`, without comments and counts of rows."""
    for number, line in _model_lines(text):
        if len(line) > MAX_LINE:
            raise FormulaError(f"it has over {MAX_LINE:,} characters.", number)
        line = line[: (masked(line) + "#").index("#")].removeprefix("```text").removeprefix("```")
        line = re.sub(rf"({QUOTED})|(?:\s|{_COUNT})+", lambda own: own[1] or " ", line)
        yield from (part.lines[0] for part in Piece.at(number, line).split(";") if part.text)


def _with_items_as_terms(lines: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A line such as `+ 2 if age > 60` becomes the term that it stands for.

    Items may open the text without `points =`. But `1 if age > 60` predicts the class 1 if it is
    alone, or is beside a line such as `0 if age < 30`.
    """
    pattern = rf"(?!.*\belse\b)(?P<head>{NAME}(\({_LABEL}\))? ?= ?)?{_ITEM}"
    items = [Piece.at(*line).match(pattern) for line in lines]
    are_items = any(items[1:2]) and not any(own and own["points"].text == "0" for own in items)
    in_sum = False
    for at, ((number, text), item) in enumerate(zip(lines, items, strict=True)):
        opens = at == 0 and item and ("unit" in item or are_items)
        in_sum = in_sum and not text.lower().startswith("predict ")
        in_sum = in_sum or bool(opens or re.match(rf"{NAME}(\(.*?\))? ?=", masked(text)))
        if item and in_sum:
            head = item["head"].text if "head" in item else "points =" if opens else ""
            points = int(item["points"].text.replace(" ", ""))
            text = f"{head} {'-+'[points >= 0]} {abs(points)}*[{item['condition'].text}]".strip()
        yield number, text


def _joined(lines: Iterator[tuple[int, str]]) -> Iterator[Piece]:
    """A statement runs on while a bracket is open, and where an operator joins two lines."""
    gathered: list[tuple[int, str]] = []
    depth, runs_on, in_table = 0, False, False  # whose rows may start with a minus
    for number, text in lines:
        in_table = in_table or Piece.at(number, text).fits(_HEADER)
        continues = runs_on or depth > 0 or re.match(r"[-+*/<>]|(and|then)\b", text, re.I)
        if gathered and (in_table or not continues):
            yield Piece(tuple(gathered))
            gathered, depth = [], 0
        elif (
            gathered and text[0] in "-+*" and not (runs_on or depth) and _compares(gathered[-1][1])
        ):
            raise FormulaError(
                f"its {text[0]} would change the bound in line {gathered[-1][0]}. Start a "
                "condition with `and` or `or`, and put a term in the sum that it belongs to.",
                number,
            )
        gathered.append((number, text))
        if len(gathered) > MOST_LINES:
            raise FormulaError(f"it runs on for over {MOST_LINES:,} lines.", gathered[0][0])
        depth += sum((sign in "([") - (sign in ")]") for sign in masked(text))
        runs_on = bool(re.search(r"([-+*/^=<>]|\b(and|or|if))$", masked(text), re.I))
    if gathered:
        yield Piece(tuple(gathered))


def _compares(line: str) -> bool:
    """Whether it ends in a comparison that is outside all brackets."""
    bare = re.sub(r"\([^()]*\)|\[.*?\]", "", masked(line))
    return bool(re.search(r"[<>][^\])]*$", bare))


def _read_note(piece: Piece, found: Statements) -> bool:
    """Whether it is one of the notes that `export.notes` writes."""
    if parts := piece.match(rf"the cut-?off is {_CHANCE} ?> ?(?P<value>.+?)\.?"):
        _check_first(found.cut_off, "cut-off", piece)
        found.cut_off = Chance(parts["subject"], parts["value"])
    elif parts := piece.match(r"where a value is missing:(?P<fills>.*?)\.?"):
        for fill in filter(lambda own: own.text, parts["fills"].split(",")):
            sides = _expected(fill, "(?P<name>.+?)=(?P<value>.+)", "age = 40")
            found.fills.append((sides["name"], sides["value"]))
    elif parts := piece.match(
        r"(?P<name>[^=<>]+) is moved to the nearest \w+ from (?P<low>.+?) to (?P<high>[^,]+?)"
        r"(, the training range)?\.?"
    ):
        found.holds.append(Hold(parts["name"], parts["name"], (parts["low"], parts["high"])))
    elif parts := piece.match(
        r"(?P<name>[^=<>]+) moves as far as (?P<anchor>.+) is moved(, so that the gap[\w ]+)?\.?"
    ):
        found.holds.append(Hold(parts["name"], parts["anchor"]))
    elif parts := piece.match(
        rf"(score\((?P<label>{_LABEL})\)|(the|each) .+?) is multiplied (?P<cases>.+?)\.?"
    ):
        for case in parts["cases"].split(",? and (?=by )"):
            example = "by 0.5 if age is missing"
            own = _expected(case, r"by (?P<factor>\S+) if (?P<name>.+) is missing", example)
            found.discounts.append((parts.get("label"), own["name"], own["factor"]))
    elif piece.text == APPROXIMATE:
        found.is_approximate = True
    else:
        return piece.fits(_REMARKS)
    return True


def _read_statement(piece: Piece, found: Statements, may_be_condition: bool) -> None:
    """Add it to `found`. If `may_be_condition`, `sex = "F"` is a condition, not an equation."""
    if parts := piece.match(_HEADER):
        _check_first(found.table_subject, "table of risks", piece)
        found.table_subject = parts["subject"]
    elif found.table_subject and (parts := piece.match(rf"{_TOTALS}:?( (?P<risk>\S+( %)?))?")):
        found.table.append(_table_row(piece.line, parts))
    elif parts := piece.match(rf"{_CHANCE} ?=(?P<value>.+)"):
        _check_first(found.chance, "probability", piece)
        found.chance = Chance(parts["subject"], parts["value"])
    elif piece.fits(r"predict .* of these .*:"):
        raise FormulaError("a vote cannot be read. Write `at least 2 of (a, b, c)`.", piece.line)
    elif (
        parts := piece.match(
            rf"(?P<name>{NAME})(\( ?(?P<label>{_LABEL}) ?\))? ?=(?![=<>])(?P<value>.*?)(,? where)?"
        )
    ) and (not may_be_condition or parts["name"].text.lower() in SCORE_NAMES):
        name = parts["name"].text.lower()
        found.equations.append(Equation(name, parts.get("label"), parts["value"]))
    elif parts := piece.match(rf"(?P<quantity>.+?): ?(?P<grades>{_LABEL} ?<.+< ?=? ?{_LABEL})"):
        _check_first(found.grades, "line of grades", piece)
        found.grades = _grades(parts["quantity"], parts["grades"])
    else:
        for part in piece.split(r"(, ?| )(?=(else|otherwise)\b)"):
            found.branches.append(_branch(part, found.branches))
            if any(own.condition is None for own in found.branches[-2:-1]):
                cause = f"nothing can follow the else of line {found.branches[-2].line}."
                raise FormulaError(cause, part.line)


def _branch(piece: Piece, earlier: list[WrittenClause]) -> WrittenClause:
    chance, line = None, piece.line
    if parts := piece.match(rf"(?P<rest>.+?),? {_CHANCE} ?=(?P<value>.+)"):
        piece, chance = parts["rest"], Chance(parts["subject"], parts["value"])
    if parts := piece.match(r"or (?P<condition>.+?),?"):
        if not earlier:
            raise FormulaError('a first clause starts as `predict "yes" if`, not with or.', line)
        return WrittenClause(line, earlier[-1].label, parts["condition"], chance)
    label = rf"(predict )?(?P<label>{_LABEL})"
    for pattern in (
        rf"(else |otherwise )?if (?P<condition>.+?),? then {label}[,.]?",
        rf"(else |otherwise )?{label} (if|when) (?P<condition>.+?),?",
        rf"(else|otherwise):? {label}(?<!\.)\.?",
    ):
        if parts := piece.match(pattern):
            return WrittenClause(line, parts["label"], parts.get("condition"), chance)
    if earlier or piece.fits(r"(predict|else|if) [^<>=*/+-].*|.*:"):
        raise FormulaError(
            f'{piece.text[:60]!r} is no statement. Write such as `predict "yes" if age > 50`, '
            '`or age < 20`, `else "no"` or `score = 0.3*age - 5`, and start a comment with #.',
            line,
        )
    return WrittenClause(line, None, piece, chance)


def _grades(quantity: Piece, grades: Piece) -> list[WrittenClause]:
    """`"low" < 5 < "high"` as clauses. A bound is in the grade below only after `<=`."""
    parts, signs = grades.split("<=?"), re.findall("<=?", masked(grades.text))
    if len(parts) % 2 == 0 or ("<=", "<=") in zip(signs[::2], signs[1::2], strict=True):
        example = 'bmi: "under" < 18.5 < "normal" <= 25 < "over"'
        raise FormulaError(f"grades are written as in `{example}`.", grades.line)
    return [
        WrittenClause(
            label.line, label, Piece.at(label.line, f"({quantity.text}) {sign} {bound.text}")
        )
        for label, sign, bound in zip(parts[:-1:2], signs[::2], parts[1::2], strict=True)
    ] + [WrittenClause(parts[-1].line, parts[-1], None)]


def _table_row(line: int, parts: dict[str, Piece]) -> TableRow:
    first, last = float(parts["first"].text), float(parts.get("last", parts["first"]).text)
    word = next((parts[name].text for name in ("relation", "open", "plus") if name in parts), "")
    if word.lower() in ("<", "<=", "less", "fewer"):
        first, last = -float("inf"), last - (word == "<")
    elif word:
        first, last = first + (word == ">"), float("inf")
    return TableRow(line, first, last, parts.get("risk"))


def _expected(piece: Piece, pattern: str, example: str) -> dict[str, Piece]:
    if (parts := piece.match(pattern)) is None:
        raise FormulaError(f"{piece.text[:60]!r} should be like `{example}`.", piece.line)
    return parts


def _check_first(earlier: object, what: str, piece: Piece) -> None:
    if earlier:
        raise FormulaError(f"this is a second {what}. Keep one.", piece.line)
