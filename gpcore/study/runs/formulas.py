"""Judging a gpcore estimator: its formula and every member of its front, in one pass."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from gpcore.estimators.fitted import FittedClassifier
from gpcore.model.formula import Scorer, probabilities_of, winners_of
from gpcore.study.runs.margins import compute_margins, with_margins
from gpcore.study.runs.scores import Judge, Outputs, by_class
from gpcore.study.runs.splits import ScoredSplit

MEMBER_SCORES = ("train_error", "test_errors", "test_error", "balanced_accuracy", "fresh_error")
_PREDICTING = ("predict", "predict_proba", "decision_function", "_apply")


def judge_ours(
    estimator: Any, split: ScoredSplit, judge: Judge, ask: Callable[..., Outputs]
) -> tuple[Outputs, dict[str, Any]]:
    """Its outputs on the scored rows, and the record's `front` and `models`.

    The models are the estimator's and, for a front, one whose rules are its members. A subclass
    that predicts in a way of its own is asked, and gets them only if its formula agrees with it.
    """
    if all(getattr(type(estimator), n) is getattr(FittedClassifier, n) for n in _PREDICTING):
        return _judge_formula(estimator, split, judge)
    asked = ask(estimator, split)
    with suppress(AttributeError, IndexError, KeyError, ValueError):  # it reads other columns
        outputs, columns = _judge_formula(estimator, split, judge)
        if np.array_equal(outputs.predicted, asked.predicted):
            return asked, columns
    return asked, {}


def _judge_formula(
    estimator: Any, split: ScoredSplit, judge: Judge
) -> tuple[Outputs, dict[str, Any]]:
    model = estimator.model_
    members = estimator._members if split.n_classes == 2 and hasattr(estimator, "_front") else ()
    rules = [rule for scorer in model.scorers for rule in scorer.rules]
    named, features = split.encoded(model.encoding)
    alone = [scorer.rules[0] for scorer in model.scorers if len(scorer.rules) == 1]
    margins = compute_margins(alone, [*rules, *(member.rule for member in members)], features)
    odds, classes = with_margins(model, margins).scores(features), np.array(model.classes)
    front, cut = [], model.scorers[0].margin_at(model.boundary)  # a written model may have one
    for place, (rule, risk) in enumerate(members):
        scores = judge.errors(classes.take(margins[id(rule)] > cut))
        scores = {name: scores.get(name) for name in MEMBER_SCORES}
        if (complexity := estimator._front.options[place].complexity) is not None:
            scores["complexity"] = complexity
        front.append({"size": rule.n_nodes, "risk": float(risk)} | scores)
    decisions = by_class(odds, classes, split.n_classes, -np.inf)
    probabilities = by_class(probabilities_of(odds), classes, split.n_classes, 0)
    # Of several classes, one's score may be a constant that only the others give a meaning.
    ranking = decisions if split.n_classes == 2 else probabilities
    outputs = Outputs(classes[winners_of(odds, model.boundary)], probabilities, decisions, ranking)
    models = [replace(model, encoding=named)]
    if members:
        models.append(replace(models[0], scorers=(Scorer(tuple(rule for rule, _ in members)),)))
    return outputs, {"front": front, "models": models}
