"""A model in plain words and arithmetic, for people."""

from gpcore.model.encoding import Encoding
from gpcore.model.export.notation import FIRST_DAY, LAST_DAY, Notation, quoted
from gpcore.model.export.simplify import Simplifier
from gpcore.model.export.sums import Sum, pieces, spell
from gpcore.model.formula import Label, Model, Rule, Scorer

_LINE = 70


def describe(rule: Rule, encoding: Encoding) -> str:
    """The condition under which `rule` says yes, on one line."""
    return Simplifier(encoding, Notation()).condition(rule)


def write(model: Model) -> str:
    simplifier = Simplifier(model.encoding, Notation())
    if len(model.scorers) == 1:
        lines = _two_classes(model, simplifier)
    else:
        lines = []
        for label, scorer in zip(model.classes, model.scorers, strict=True):
            lines += _class_score(scorer, _label(label), simplifier)
        lines.append("predict the class with the highest score")
    notes = _notes(model, simplifier)
    return "\n".join([*lines, "", *notes] if notes else lines)


def _label(label: Label) -> str:
    return quoted(label) if isinstance(label, str) else str(label)


def _two_classes(model: Model, simplifier: Simplifier) -> list[str]:
    no, yes = map(_label, model.classes)
    rules = model.scorers[0].rules
    if len(rules) > 1:
        needed = f"at least {len(rules) // 2 + 1} of these {len(rules)}"
        return [f"predict {yes} if {needed} hold, else {no}:", *_voters(rules, simplifier)]
    if model.scorers[0].link:
        return [f"predict {yes} if {simplifier.condition(rules[0])}, else {no}"]
    return [
        *_equation("score", simplifier.margin(rules[0]), simplifier.notation),
        f"predict {yes} if score > 0, else {no}",
        f"P({yes}) = 1/(1 + exp(-score))",
    ]


def _class_score(scorer: Scorer, label: str, simplifier: Simplifier) -> list[str]:
    number, link = simplifier.notation.number, scorer.link
    name = "m" if link else f"score({label})"
    if len(scorer.rules) > 1:
        lines = [f"{name} = {-len(scorer.rules) / 2:g} + how many of these hold:"]
        lines += _voters(scorer.rules, simplifier)
    else:
        lines = _equation(name, simplifier.margin(scorer.rules[0]), simplifier.notation)
    if link is None:
        return lines
    squashed = f"{number(link.slope)}*m/(abs(m) + {number(link.width)})"
    return [f"score({label}) = {squashed}, where", *(f"  {line}" for line in lines)]


def _voters(rules: tuple[Rule, ...], simplifier: Simplifier) -> list[str]:
    return [f"  {simplifier.condition(rule)}" for rule in rules]


def _equation(name: str, total: Sum, notation: Notation) -> list[str]:
    """One line if it is short, and otherwise a term a line."""
    line = f"{name} = {spell(total, notation)}"
    if len(line) <= _LINE:
        return [line]
    (minus, first), *rest = pieces(total, notation)
    indent = " " * len(name)
    return [
        f"{name} = {'-' * minus}{first}",
        *(f"{indent} {'-' if minus else '+'} {text}" for minus, text in rest),
    ]


def _notes(model: Model, simplifier: Simplifier) -> list[str]:
    """What a reader could not guess, for just the notation that this formula uses."""
    notation, encoding = simplifier.notation, model.encoding
    nodes = {
        node
        for scorer in model.scorers
        for rule in scorer.rules
        for node in rule.tree
        if not isinstance(node, float)
    }
    features = [encoding.features[i] for i in sorted(n for n in nodes if isinstance(n, int))]
    notes, fills = [], []
    if "less" in nodes or any(feature.kind in ("indicator", "missing") for feature in features):
        notes.append("[condition] is 1 where it holds, else 0.")
    if "div" in nodes:
        notes.append("A division by zero gives 1.")
    for feature in features:
        column = encoding.columns[feature.column]
        name = notation.column(column.name)
        if feature.kind == "code":
            codes = [f"{i} for {quoted(category)}" for i, category in enumerate(column.categories)]
            notes.append(f"code({name}) is {', '.join([*codes, f'else {len(codes)}'])}.")
        elif column.kind == "date" and feature.kind == "value":
            day = min(max(round(feature.fill), FIRST_DAY), LAST_DAY)
            notes.append(f"{name} counts days since 1970.")
            fills.append(f"{name} = {notation.date(day)}")
        elif feature.kind == "value":
            fill = notation.number(feature.fill, abs(feature.fill), feature.scale)
            fills.append(f"{name} = {fill}")
    if fills:
        notes.append(f"Where a value is missing: {', '.join(fills)}.")
    return notes
