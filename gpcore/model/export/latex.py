"""A model as an `aligned` block for maths mode, which needs only amsmath."""

import re

from gpcore.expression.notation import Notation, printable
from gpcore.model.export.clauses import lines_of
from gpcore.model.export.formulas import Formulas, lowered
from gpcore.model.export.points import decision, table_rows
from gpcore.model.formula import Label, Link, Model, Rule, Scorer
from gpcore.model.trends import held_dates

_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": "{`}",
    }
)
_RELATIONS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
_LINE = 60  # visible characters
_MARKUP = re.compile(r"\\[a-z]+|[{} ]")


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES).replace("--", "-{}-")


def _text(text: str) -> str:
    return rf"\text{{{_escaped(text)}}}"


class _Latex(Notation):
    times, stacks_quotients = r" \cdot ", True
    always, never = _text("always"), _text("never")

    def number(self, value: float) -> str:
        mantissa, _, exponent = super().number(value).partition("e")
        return rf"{mantissa} \times 10^{{{exponent}}}" if exponent else mantissa

    def column(self, name: str) -> str:
        return _text(name)

    def literal(self, text: str) -> str:
        return rf"\text{{``{_escaped(text)}''}}"

    def moment(self, kind: str, text: str) -> str:
        return _text(text)

    def group(self, text: str) -> str:
        return rf"\left({text}\right)"

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def quotient(self, top: str, bottom: str) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"

    def call(self, name: str, *operands: str) -> str:
        inside = ", ".join(operands)
        if name == "abs":
            return rf"\left|{inside}\right|"
        if name == "sqrt":
            return rf"\sqrt{{{inside}}}"
        is_standard = name in ("min", "max", "sin", "cos", "exp", "log")
        operator = f"\\{name}" if is_standard else rf"\operatorname{{{_escaped(name)}}}"
        return operator + self.group(inside)

    def compare(self, left: str, relation: str, right: str) -> str:
        return f"{left} {_RELATIONS.get(relation, relation)} {right}"

    def words(self, text: str) -> str:
        return _text(text)

    def indicator(self, condition: str) -> str:
        return rf"\left[{condition}\right]"


def write(model: Model) -> str:
    formulas = Formulas(model.encoding, _Latex())
    if model.scorers[0].form == "points":
        lines = _points(model, formulas)
    elif model.lists:
        lines = [rf"\hat{{y}} &= {_clauses(model, formulas)}"]
    elif len(model.scorers) == 1:
        no, yes = map(_label, model.classes)
        lines, condition = _decision(model.scorers[0], model.boundary, formulas)
        lines.append(rf"\hat{{y}} &= {_cases(yes, condition, no)}")
    else:
        lines = []
        for label, scorer in zip(model.classes, model.scorers, strict=True):
            score, margin = (f"{letter}_{{{_label(label)}}}" for letter in "sm")
            lines += _margin(margin if scorer.link else score, scorer, formulas)
            if scorer.link:
                lines.append(f"{score} &= {_squashed(margin, scorer.link, formulas.notation)}")
        lines.append(r"\hat{y} &= \operatorname*{arg\,max}_k s_k")
    spell = formulas.printer.value
    held = [rf"{spell(a)} &\leftarrow {spell(b)}" for a, b in held_dates(model.encoding).items()]
    return "\\begin{aligned}\n" + " \\\\\n".join(held + lines) + "\n\\end{aligned}"


def _points(model: Model, formulas: Formulas) -> list[str]:
    (no, yes), notation = map(_label, model.classes), formulas.notation
    risks = [
        rf"{notation.number(float(row.risk))} & s = {_text(row.totals)}"
        for row in table_rows(model)
    ]
    condition = decision(model, "s", notation) or f"p > {notation.number(model.threshold)}"
    return [
        *_margin("s", model.scorers[0], formulas),
        rf"\hat{{y}} &= {_cases(yes, condition, no)}",
        "p &= \\begin{cases}\n" + " \\\\\n".join(risks) + "\n\\end{cases}",
    ]


def _clauses(model: Model, formulas: Formulas) -> str:
    cases: list[str] = []
    for line in lines_of(model):
        word = "else if" if cases else "if"
        when = line.condition and rf"\text{{{word} }} {formulas.clause(line.condition)}"
        cases.append(f"{_label(line.label)} & {when or _text('otherwise')}")
    return "\\begin{cases}\n" + " \\\\\n".join(cases) + "\n\\end{cases}"


def _squashed(margin: str, link: Link, notation: Notation) -> str:
    slope, width = map(notation.number, (link.slope, link.width))
    text = rf"\frac{{{slope} \cdot {margin}}}{{|{margin}| + {width}}}"
    if link.below is None:
        return text
    below = _squashed(margin, link.below, notation)
    return _cases(text, f"{margin} > 0", below)


def _cases(yes: str, condition: str, no: str) -> str:
    cases = rf"{yes} & \text{{if }} {condition} \\ {no} & \text{{otherwise}}"
    return rf"\begin{{cases}} {cases} \end{{cases}}"


def _label(label: Label) -> str:
    return _text(str(label))


def _fits(line: str) -> bool:
    return len(_MARKUP.sub("", line)) <= _LINE


def _decision(scorer: Scorer, boundary: float, formulas: Formulas) -> tuple[list[str], str]:
    """The lines before the choice between two classes, and the condition for the second."""
    rule, *others = scorer.rules
    if others:
        cut = boundary and scorer.votes_above(boundary) - 0.5 - sum(scorer.votes) / 2
        return _margin("s", scorer, formulas), formulas.above("s", cut)
    cut = scorer.margin_at(boundary)
    is_calibrated = scorer.link and isinstance(rule, Rule)
    if is_calibrated and _fits(condition := formulas.condition(lowered(rule, cut))):
        return [], condition
    lone = formulas.lone_condition(lowered(rule, cut))
    return _margin("s", scorer, formulas), lone or formulas.above("s", cut)


def _margin(name: str, scorer: Scorer, formulas: Formulas) -> list[str]:
    """An equation, broken between its terms."""
    (minus, first), *rest = formulas.signed(formulas.of_scorer(scorer))
    lines = [f"{name} &= {'-' * minus}{first}"]
    for minus, text in rest:
        if not _fits(lines[-1] + text):
            lines.append(r"&\quad{}")
        lines[-1] += f" {'-' if minus else '+'} {text}"
    return lines
