"""The notes under the text of a model: what a reader could not guess, of just what was shown."""

from collections.abc import Iterator

from gpcore.engine.primitives import LARGEST, LARGEST_ANGLE, LARGEST_EXPONENT, SMALLEST_DIVISOR
from gpcore.expression.notation import Notation, masked, quoted
from gpcore.expression.rounding import denoised
from gpcore.expression.tree import Node, Variable, distinct_subtrees
from gpcore.model.encoding import Column
from gpcore.model.export.formulas import Formulas, may_overflow
from gpcore.model.formula import Label, Model

_LOW = f"a number below {SMALLEST_DIVISOR:g}, such as zero or a negative one, counts as that"
APPROXIMATE = (
    "This is an approximation, not the rule behind the labels. Use it within the training ranges."
)
ON_NOTATION = {
    "indicator": "[condition] is 1 where it holds, else 0.",
    "div": "A division by zero gives 1.",
    "sqrt": "sqrt ignores the sign of a negative number.",
    "log": f"log is the natural logarithm. In it, {_LOW}.",
    "pow": f"pow(x, p), or x^p if p is not whole, is exp(p*log(x)). As x, {_LOW}.",
    "exp": f"What is in exp stops at -{LARGEST_EXPONENT:g} and {LARGEST_EXPONENT:g}, and the size "
    f"of a product or quotient at {Notation().number(LARGEST)}.",
    "sin": f"sin and cos give 0 from a size of {Notation().number(LARGEST_ANGLE)} on.",
}


def label_text(label: Label) -> str:
    return quoted(label) if isinstance(label, str) else str(label)


def notes_on(model: Model, formulas: Formulas, lines: list[str]) -> list[str]:
    """For the `lines` that `formulas` has spelled."""
    nodes, notes = distinct_subtrees(formulas.shown), []
    if any(scorer.is_approximate for scorer in model.scorers):
        notes.append(APPROXIMATE)
    if model.threshold != 0.5:
        cut_off = formulas.notation.number(model.threshold)
        notes.append(f"The cut-off is P({label_text(model.classes[1])}) > {cut_off}.")
    used = {name for node in nodes for name in _notes_for(node, formulas)}
    used |= {"indicator" for line in lines if "[" in masked(line)}
    notes += [note for name, note in ON_NOTATION.items() if name in used]
    if assumed := " and ".join(formulas.assumptions()):
        notes.append(f"It is simplified for rows where {assumed}, as in training.")
    features = sorted(node.symbol for node in nodes if isinstance(node, Variable))
    return [*notes, *_on_columns(features, formulas), *_on_discounts(model)]


def _notes_for(node: Node, formulas: Formulas) -> Iterator[str]:
    """A guard against overflow gets a note only if it may act within the training range."""
    if node.symbol == "sqrt":
        yield from ["sqrt"] * (formulas.form.always.of(*node.children).low < 0)
    elif node.symbol in ("exp", "sin", "cos"):
        yield from [node.symbol.replace("cos", "sin")] * may_overflow(node, formulas.form.ranges)
    else:
        yield node.symbol


def _on_columns(indices: list[int], formulas: Formulas) -> Iterator[str]:
    """What each number stands for, and what fills its gaps."""
    notation, encoding, fills = formulas.notation, formulas.encoding, []
    bounds = {value for tree in formulas.shown for value in tree.constants}
    for index in sorted(indices, key=lambda index: encoding.features[index].column):
        feature, kind = encoding.features[index], formulas.references[index].kind
        column, name = encoding.columns[feature.column], formulas.printer.value(Variable(index))
        if kind == "code":
            codes = [f"{i} for {quoted(category)}" for i, category in enumerate(column.categories)]
            yield f"{name} is {', '.join([*codes, f'else {len(codes)}'])}."
        elif kind in ("date", "time"):
            unit = "days since 1970" if kind == "date" else "seconds, for a clock since midnight"
            yield f"{name} counts {unit}."
        elif kind == "hour":
            yield f"{name} is the time of day, from 0 to 24."
        if feature.kind in ("value", "hour"):  # in full, as a whole group of rows may lie on it
            fill = feature.fill if denoised(feature.fill) in bounds else denoised(feature.fill)
            fills.append(f"{name} = {formulas.printer.bound(fill, Variable(index))}")
        if feature.kind == "value" and column.held_by is not None:
            yield _on_holding(column, notation)
    if fills:
        yield f"Where a value is missing: {', '.join(fills)}."


def _on_holding(column: Column, notation: Notation) -> str:
    name, anchor = notation.column(column.name), notation.column(column.held_by or "")
    if name != anchor:
        return f"{name} moves as far as {anchor} is moved, so that the gap between them stays."
    show = column.show if column.kind == "date" else "{:.15g}".format
    first, last = show(column.low or 0.0), show(column.high or 0.0)
    return (
        f"{name} is moved to the nearest {column.kind} from {first} to {last}, the training range."
    )


def _on_discounts(model: Model) -> Iterator[str]:
    references, notation = model.encoding.references, Notation()
    names = [f"score({label_text(label)})" for label in model.classes]
    if len(model.scorers) == 1:
        names = ["The score" if model.scorers[0].form == "sum" else "The log-odds"]
    elif len({scorer.discounts for scorer in model.scorers}) == 1:
        names = ["The log-odds of any two classes" if model.lists else "Each score"]
    for score, scorer in zip(names, model.scorers, strict=False):
        cases = [
            f"by {notation.number(factor)} if {notation.column(references[flag].column)} is missing"
            for flag, factor in scorer.discounts
        ]
        if cases:
            yield f"{score} is multiplied {', and '.join(cases)}."
