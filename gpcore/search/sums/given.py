"""The weights of the user's own terms, by maximum likelihood on the real rows.

Distillation shrinks every weight towards zero. That guards the evolved terms, which the rows chose,
from chance. A given term needs no such guard, and its weight is what the user wants to read.
"""

import numpy as np

from gpcore.expression.evaluation import evaluate
from gpcore.expression.rounding import rounded
from gpcore.expression.tree import Node
from gpcore.model.formula import Sum, Term
from gpcore.model.likelihood import fit_logistic
from gpcore.search.codes import to_codes
from gpcore.search.forms.sample import Sample
from gpcore.search.forms.settings import FormSettings
from gpcore.search.sums import tuning
from gpcore.search.sums.constraints import FALLS, RISES, movement


def with_given_weights(sums: list[Sum], training: Sample, settings: FormSettings) -> list[Sum]:
    """Each class's sum with its given terms and its intercept refitted, and the rest as it is."""
    given, is_real = list(dict.fromkeys(settings.given)), training.weights > 0
    features, weights = training.columns.T[is_real], training.weights[is_real]
    values = np.column_stack([evaluate(tree, features) for tree in given])
    rests = [Sum(0.0, tuple(term for term in own.terms if term.tree not in given)) for own in sums]
    offsets = np.zeros((len(features), len(training.targets)))
    offsets[:, training.scored_labels] = np.transpose([own.margin(features) for own in rests])
    fit = fit_logistic(
        [values if k in training.scored_labels else None for k in range(len(training.targets))],
        training.targets.argmax(axis=0)[is_real],
        counts=weights,
        signs=np.tile([0, *_signs(given, len(training.columns), settings)], len(sums)),
        offsets=offsets,
    )
    means = np.average(values, axis=0, weights=weights)
    reaches = np.abs(values - means).max(axis=0)

    def refitted(own: Sum, intercept: float, *exact: float) -> Sum:
        digits = np.where(np.abs(exact) * reaches < tuning.STRONG_EFFECT, 3, 4).tolist()
        short = dict(zip(given, map(rounded, exact, digits), strict=True))
        intercept += float(((np.array(exact) - [*short.values()]) * means).sum())
        terms = (Term(short.get(tree, weight) + 0.0, tree) for weight, tree in own.terms)
        return Sum(round(intercept, 2) + 0.0, tuple(terms))

    rows = fit.weights.reshape(len(sums), -1).tolist()
    return [refitted(own, *row) for own, row in zip(sums, rows, strict=True)]


def _signs(given: list[Node], n_features: int, settings: FormSettings) -> list[int]:
    """The sign that the monotonic directions leave each weight, or 0 for either."""
    if not settings.constraints.is_active:
        return [0] * len(given)
    (codes, sizes), pool = to_codes(given, n_features)
    stack = np.zeros(codes.shape[1], np.int32)
    moves = (
        movement(settings.constraints, own[:size], pool, stack)
        for own, size in zip(codes, sizes, strict=True)
    )
    return [(own == RISES) - (own == FALLS) for own in moves]
