"""A model in plain words and arithmetic, for people."""

from gpcore.engine.primitives import LARGEST, LARGEST_ANGLE, LARGEST_EXPONENT, SMALLEST_DIVISOR
from gpcore.model.encoding import Encoding
from gpcore.model.export.expression import Atom
from gpcore.model.export.formulas import Formulas, lowered
from gpcore.model.export.notation import FIRST_DAY, LAST_DAY, Notation, quoted
from gpcore.model.export.printer import Printer, may_overflow
from gpcore.model.export.rounding import shortest, spread_of
from gpcore.model.formula import Label, Link, Model, Rule, Scorer, Sum

_LINE = 70
_FILL_TOLERANCE = 1e-6  # in spreads; tight, as every missing cell moves with the fill
_LOW = f"a number below {SMALLEST_DIVISOR:g}, such as zero or a negative one, counts as that"
_NOTES = {
    "indicator": "[condition] is 1 where it holds, else 0.",
    "div": "A division by zero gives 1.",
    "sqrt": "sqrt ignores the sign of a negative number.",
    "log": f"log is the natural logarithm. In it, {_LOW}.",
    "pow": f"pow(x, p), or x^p if p is not whole, is exp(p*log(x)). As x, {_LOW}.",
    "exp": f"What is in exp stops at -{LARGEST_EXPONENT:g} and {LARGEST_EXPONENT:g}, and the size "
    f"of a product or quotient at {Notation().number(LARGEST)}.",
    "sin": f"sin and cos give 0 from a size of {Notation().number(LARGEST_ANGLE)} on.",
}


def describe(
    rule: Rule | Sum, encoding: Encoding, *, as_score: bool = False, cut: float = 0.0
) -> str:
    """The condition under which the margin of `rule` is above `cut`, on one line.

    A sum that is not a law keeps the terms of its score, and `as_score` asks the same of a tree.
    """
    formulas = Formulas(encoding, Notation())
    if isinstance(rule, Rule) and not as_score:
        return formulas.condition(lowered(rule, cut))
    if law := formulas.law(lowered(rule, cut)):
        return law
    margin = formulas.margin(rule)
    return formulas.above(margin.spell(margin.root), cut)


def write(model: Model) -> str:
    formulas = Formulas(model.encoding, Notation())
    if len(model.scorers) == 1:
        lines = _two_classes(model, formulas)
    else:
        lines = []
        for label, scorer in zip(model.classes, model.scorers, strict=True):
            lines += _class_score(scorer, _label(label), formulas)
        lines.append("predict the class with the highest score")
    notes = _notes(formulas)
    if model.threshold != 0.5:
        cut_off = f"P({_label(model.classes[1])}) > {model.threshold:.6g}"
        notes.insert(0, f"The cut-off is {cut_off}.")
    return "\n".join([*lines, "", *notes] if notes else lines)


def _label(label: Label) -> str:
    return quoted(label) if isinstance(label, str) else str(label)


def _two_classes(model: Model, formulas: Formulas) -> list[str]:
    no, yes = map(_label, model.classes)
    (scorer,) = model.scorers
    rules, link, cut = scorer.rules, scorer.link, scorer.margin_at(model.boundary)
    if len(rules) > 1:
        needed = f"at least {scorer.votes_above(model.boundary)} of these {len(rules)}"
        return [f"predict {yes} if {needed} hold, else {no}:", *_voters(rules, formulas)]
    if link and isinstance(rules[0], Rule):
        return [f"predict {yes} if {formulas.condition(lowered(rules[0], cut))}, else {no}"]
    equation = _equation("score", rules[0], formulas)
    condition = formulas.law(lowered(rules[0], cut)) or formulas.above("score", cut)
    return [
        *equation,
        f"predict {yes} if {condition}, else {no}",
        f"P({yes}) = 1/(1 + exp(-{_squashed('score', link) if link else 'score'}))",
    ]


def _squashed(margin: str, link: Link) -> str:
    slope, width = map(Notation().number, (link.slope, link.width))
    return f"{slope}*{margin}/(abs({margin}) + {width})"


def _class_score(scorer: Scorer, label: str, formulas: Formulas) -> list[str]:
    name = "m" if scorer.link else f"score({label})"
    if len(scorer.rules) > 1:
        lines = [f"{name} = {-len(scorer.rules) / 2:g} + how many of these hold:"]
        lines += _voters(scorer.rules, formulas)
    else:
        lines = _equation(name, scorer.rules[0], formulas)
    if scorer.link is None:
        return lines
    opening = f"score({label}) = {_squashed('m', scorer.link)}, where"
    return [opening, *(f"  {line}" for line in lines)]


def _voters(rules: tuple[Rule | Sum, ...], formulas: Formulas) -> list[str]:
    return [f"  {formulas.condition(rule)}" for rule in rules]


def _equation(name: str, rule: Rule | Sum, formulas: Formulas) -> list[str]:
    """One line if it is short or has one term, and otherwise a term a line."""
    margin = formulas.margin(rule)
    line = f"{name} = {margin.spell(margin.root)}"
    if len(line) <= _LINE or margin.root.lone:
        return [line]
    (minus, first), *rest = margin.signed(margin.pieces(margin.root))
    indent = " " * len(name)
    return [
        f"{name} = {'-' * minus}{first}",
        *(f"{indent} {'-' if minus else '+'} {text}" for minus, text in rest),
    ]


def _note_for(atom: Atom, printer: Printer) -> str | None:
    """A guard against overflow gets a note only if it may act within the training range."""
    if atom.operation == "sqrt":
        return "sqrt" if printer.hides_sign(atom) else None
    if atom.operation in ("exp", "sin", "cos") and not may_overflow(atom):
        return None
    return "sin" if atom.operation == "cos" else atom.operation


def _notes(formulas: Formulas) -> list[str]:
    """What a reader could not guess, for just the notation that was shown."""
    notation, used, features = formulas.notation, set(), set()
    for printer in formulas.shown:
        for atom in printer.atoms:
            used.add(_note_for(atom, printer))
            sums = () if atom.operation in ("and", "or") else atom.operands
            if any(inner.is_condition for total in sums for inner in total.terms):
                used.add("indicator")
            if atom.feature and not atom.is_condition:
                features.add(atom.feature)
        if not printer.root.bare and any(atom.is_condition for atom in printer.root.terms):
            used.add("indicator")
    notes, fills = [note for name, note in _NOTES.items() if name in used], []
    if assumed := " and ".join(formulas.assumptions()):
        notes.append(f"It is simplified for rows where {assumed}, as in training.")
    for feature in sorted(features, key=lambda feature: (feature.column, feature.kind)):
        column = formulas.encoding.columns[feature.column]
        name = notation.column(column.name)
        if feature.kind == "code":
            codes = [f"{i} for {quoted(category)}" for i, category in enumerate(column.categories)]
            notes.append(f"code({name}) is {', '.join([*codes, f'else {len(codes)}'])}.")
        elif column.kind == "date":
            day = min(max(round(feature.fill), FIRST_DAY), LAST_DAY)
            notes.append(f"{name} counts days since 1970.")
            fills.append(f"{name} = {notation.date(day)}")
        else:
            fill = shortest(feature.fill, _FILL_TOLERANCE * (spread_of(feature, column) or 0.0))
            fills.append(f"{name} = {notation.number(fill)}")
    if fills:
        notes.append(f"Where a value is missing: {', '.join(fills)}.")
    return notes
