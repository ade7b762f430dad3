"""A model's terms as a table."""

import numpy as np
import pandas as pd

from gpcore.expression.notation import Notation
from gpcore.model.export.formulas import Formulas
from gpcore.model.formula import Model, Sum, Term


def terms_table(model: Model) -> pd.DataFrame:
    """The terms of the text export, then the intercept as the term "1".

    Weight times term adds up to the score, before any link. A vote has a term for each voter.
    Rules have one for each clause, and of those only the first that a row meets is added.
    A points table has one for each item, and they add up to the total.
    With more than two classes, a `class` column says whose score a row belongs to. A refitted
    model also has each weight's interval, and all three as odds ratios.
    """
    formulas, encoding = Formulas(model.encoding, Notation()), model.encoding
    rows = []
    for label, scorer in zip(model.classes[-len(model.scorers) :], model.scorers, strict=True):
        total = formulas.of_scorer(scorer)
        if scorer.form == "rules":
            pairs = zip(total.terms, model.lists[0].conditions, strict=True)
            total = Sum(total.intercept, tuple(Term(term.weight, own) for term, own in pairs))
        for weight, tree in total.terms:
            read = sorted({encoding.features[index].column for index in tree.features})
            names = tuple(encoding.columns[column].name for column in read)
            text = formulas.printer.term(tree)
            if len(scorer.rules) > 1:  # a voter may always say the same
                text = formulas.notation.indicator(formulas.printer.condition(tree))
            rows.append((label, text, weight, names))
        rows.append((label, "1", total.intercept, ()))
    table = pd.DataFrame(rows, columns=["class", "term", "weight", "columns"])
    if found := [ends for own in model.scorers if own.intervals for ends in own.intervals.ends]:
        table[["low", "high"]] = np.array([ends or (np.nan, np.nan) for ends in found])
        with np.errstate(over="ignore"):
            ratios = np.exp(table[["weight", "low", "high"]].to_numpy())
        table[["odds_ratio", "odds_low", "odds_high"]] = ratios
    return table if len(model.scorers) > 1 else table.drop(columns="class")
