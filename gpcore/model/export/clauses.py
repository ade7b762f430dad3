"""Rules as people read them: each clause with the class that it predicts and its count of rows."""

import math
from typing import NamedTuple

import numpy as np

from gpcore.expression.rounding import rounded
from gpcore.expression.tree import Node
from gpcore.model.export.formulas import Formulas
from gpcore.model.export.notes import label_text
from gpcore.model.formula import Label, Model, probabilities_of, winners_of

LEAST_CHANCE = 1e-15  # that is printed or read, since 0 and 1 have no log-odds
_MOST_DISCOUNTS = 10  # whose every combination is tried
_WIDEST = 110  # characters of a clause, past which its count no longer lines up with the others


class Line(NamedTuple):
    condition: Node | None  # none for the rows that meet no clause
    label: Label
    rows: int  # in training
    right: int  # of those
    chance: float  # of `subject`:
    subject: Label  # of two classes the one that the clauses speak for, and otherwise `label`


def lines_of(model: Model) -> list[Line]:
    lists, lines = model.lists, []
    scores = np.array([own.scores for own in lists])
    scores = scores[0] if len(lists) == 1 else scores.T
    winners, chances = winners_of(scores, model.boundary).tolist(), probabilities_of(scores)
    for place, condition in enumerate([*lists[0].conditions, None]):
        winner = winners[place]
        _, rows, hits = lists[winner if len(lists) > 1 else 0].verdicts[place]
        right = hits if winner or len(lists) > 1 else rows - hits
        subject = winner if len(lists) > 1 else int(scores[0] >= scores[-1])
        chance = float(chances[place, subject]), model.classes[subject]
        lines.append(Line(condition, model.classes[winner], rows, right, *chance))
    return lines


def short_chance(chance: float, subject: Label, model: Model) -> float:
    """A probability of `subject` with two digits of the lesser of it and its complement.

    It has more where fewer would change a label, also of a row whose score is discounted.
    """
    factors = {1.0}
    for _, factor in model.scorers[0].discounts[:_MOST_DISCOUNTS]:
        factors |= {factor * own for own in factors}

    def sides(own: float) -> list[float]:
        if len(model.classes) > 2:
            return [own > 1 / len(model.classes)]
        own = min(max(own, LEAST_CHANCE), 1 - LEAST_CHANCE)
        score = math.log(own / (1 - own)) * (1 if subject == model.classes[1] else -1)
        return [np.sign(round(score * factor - boundary, 9)) for factor in factors]

    boundary, less = model.boundary, max(min(chance, 1 - chance), LEAST_CHANCE)
    options = (rounded(less, digits) for digits in range(2, 13))
    options = (own if chance < 0.5 else round(1 - own, 15) for own in options)
    return next((own for own in options if sides(own) == sides(chance)), chance)


def write_clauses(model: Model, formulas: Formulas) -> list[str]:
    lines = lines_of(model)
    texts = _texts(lines, formulas)
    counts = [f"({line.right:,} of {line.rows:,}{' rows' * (line is lines[0])})" for line in lines]
    width = max((len(text) for text in texts if len(text) <= _WIDEST), default=0)
    written = []
    for line, text, count in zip(lines, texts, counts, strict=True):
        label = label_text(line.subject)
        chance = formulas.notation.number(short_chance(line.chance, line.subject, model))
        written.append(f"{text:{width}}  {count:{max(map(len, counts))}}  P({label}) = {chance}")
    return [grades, "", *written] if (grades := _grades(model, formulas)) else written


def on_one_line(model: Model, formulas: Formulas) -> str:
    texts = (text.strip() for text in _texts(lines_of(model), formulas))
    return _grades(model, formulas) or " ".join(texts).removeprefix("predict ")


def _texts(lines: list[Line], formulas: Formulas) -> list[str]:
    """Neighbours that predict the same class are joined by "or"."""
    texts, start = list[str](), ""
    for before, line in zip([None, *lines], lines, strict=False):
        if line.condition is None:
            texts.append(f"else {label_text(line.label)}")
        elif before and before.label == line.label:
            texts.append(f"{'or':>{len(start)}} {formulas.clause(line.condition)}")
        else:
            start = f"{'else' if before else 'predict'} {label_text(line.label)} if"
            texts.append(f"{start} {formulas.clause(line.condition)}")
    return texts


def _grades(model: Model, formulas: Formulas) -> str | None:
    """Not of labels that are numbers, which could not be told from the bounds between them."""
    are_words = all(isinstance(label, str) for label in model.classes)
    if len(model.classes) == 2 or not are_words or not (grades := model.lists[0].grades):
        return None
    (quantity, bounds), (first, *others) = grades, lines_of(model)
    text = f"{formulas.printer.value(quantity)}:  {label_text(first.label)}"
    for (value, is_closed), line in zip(bounds, others, strict=True):
        bound = formulas.printer.bound(value, quantity)
        text += f" {'<=' if is_closed else '<'} {bound} < {label_text(line.label)}"
    return text
