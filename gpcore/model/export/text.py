"""A model in plain words and arithmetic, for people."""

import numpy as np

from gpcore.expression.notation import Notation
from gpcore.model.encoding import Encoding
from gpcore.model.export.clauses import on_one_line, short_chance, write_clauses
from gpcore.model.export.formulas import Formulas, lowered
from gpcore.model.export.notes import label_text, notes_on
from gpcore.model.export.points import write_points
from gpcore.model.formula import Law, Link, Model, Rule, Scorer, Sum, probabilities_of
from gpcore.model.rules import RuleList

_LINE = 70


def describe(
    rule: Rule | Sum | RuleList, encoding: Encoding, *, as_score: bool = False, cut: float = 0.0
) -> str:
    """`Formulas.describe`, in plain text."""
    return Formulas(encoding, Notation()).describe(rule, as_score, cut)


def describe_list(model: Model) -> str:
    """A model of rules, on one line."""
    return on_one_line(model, Formulas(model.encoding, Notation()))


def write(model: Model) -> str:
    lines, notes = sections(model)
    return "\n".join([*lines, "", *notes] if notes else lines)


def sections(model: Model) -> tuple[list[str], list[str]]:
    """The lines of the formula, and the notes on it."""
    formulas = Formulas(model.encoding, Notation())
    if model.scorers[0].form == "points":
        lines = write_points(model, formulas)
    elif model.lists:
        lines = write_clauses(model, formulas)
    elif len(model.scorers) == 1:
        lines = _two_classes(model, formulas)
    else:
        lines = []
        for label, scorer in zip(model.classes, model.scorers, strict=True):
            lines += _class_score(scorer, label_text(label), formulas)
        lines.append("predict the class with the highest score")
    return lines, notes_on(model, formulas, lines)


def _two_classes(model: Model, formulas: Formulas) -> list[str]:
    no, yes = map(label_text, model.classes)
    (scorer,) = model.scorers
    rules, link, cut = scorer.rules, scorer.link, scorer.margin_at(model.boundary)
    if len(rules) > 1:
        needed = f"at least {scorer.votes_above(model.boundary)} of these {sum(scorer.votes)}"
        verb = "votes are cast" if scorer.weights else "hold"
        return [f"predict {yes} if {needed} {verb}, else {no}:", *_voters(scorer, formulas)]
    if link and isinstance(rule := rules[0], Rule):
        decision = f"predict {yes} if {formulas.condition(lowered(rule, cut))}, else {no}"
        return [decision, *(_chances(rule, link, model, formulas) if isinstance(rule, Law) else [])]
    name = "margin" if link else "score"
    equation = _equation(name, rules[0], formulas)
    condition = formulas.lone_condition(lowered(rules[0], cut)) or formulas.above(name, cut)
    return [
        *equation,
        f"predict {yes} if {condition}, else {no}",
        *([f"score = {_squashed(link)}"] if link else []),
        f"P({yes}) = 1/(1 + exp(-score))",
    ]


def _chances(law: Law, link: Link, model: Model, formulas: Formulas) -> list[str]:
    """How sure a law is: by the distance from its bound, unless it is a bare condition."""
    yes = label_text(model.classes[1])
    if formulas.form.is_flag(law.tree):
        scores = link(law.sign * (np.array([1.0, 0.0]) - law.threshold))
        chances = sorted(probabilities_of(scores)[:, 1].tolist(), reverse=True)
        high, low = (Notation().number(short_chance(p, model.classes[1], model)) for p in chances)
        return [f"P({yes}) = {high} if {formulas.condition(law)}, else {low}"]
    equation = _equation("margin", law, formulas)
    return [*equation, f"score = {_squashed(link)}", f"P({yes}) = 1/(1 + exp(-score))"]


def _squashed(link: Link) -> str:
    slope, width = map(Notation().number, (link.slope, link.width))
    text = f"{slope}*margin/(abs(margin) + {width})"
    return f"{text} if margin > 0, else {_squashed(link.below)}" if link.below else text


def _class_score(scorer: Scorer, label: str, formulas: Formulas) -> list[str]:
    name = "margin" if scorer.link else f"score({label})"
    if len(scorer.rules) > 1:
        verb = "votes are cast" if scorer.weights else "hold"
        lines = [f"{name} = {-sum(scorer.votes) / 2:.15g} + how many of these {verb}:"]
        lines += _voters(scorer, formulas)
    else:
        lines = _equation(name, scorer.rules[0], formulas)
    if scorer.link is None:
        return lines
    return [f"score({label}) = {_squashed(scorer.link)}, where", *(f"  {line}" for line in lines)]


def _voters(scorer: Scorer, formulas: Formulas) -> list[str]:
    width = len(str(max(scorer.votes)))
    counts = (f"{own:{width}} if " if scorer.weights else "" for own in scorer.votes)
    return [
        f"  {n}{formulas.condition(rule)}" for n, rule in zip(counts, scorer.rules, strict=True)
    ]


def _equation(name: str, rule: Rule | Sum | RuleList, formulas: Formulas) -> list[str]:
    """One line if it is short or has one term, and otherwise a term a line."""
    margin = formulas.margin(rule)
    line = f"{name} = {formulas.spell(margin)}"
    if len(line) <= _LINE or len(margin.terms) < 2:
        return [line]
    (minus, first), *rest = formulas.signed(margin)
    indent = " " * len(name)
    return [
        f"{name} = {'-' * minus}{first}",
        *(f"{indent} {'-' if minus else '+'} {text}" for minus, text in rest),
    ]
