"""The probabilities of written clauses and totals: as the text gives them, and else fitted.

A clause predicts the class that the text says, even if most of its rows are of another, as with an
alarm for a rare class. Two classes get the cut-off that makes it so.
"""

import math
import warnings
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from gpcore.estimators.written.statements import FormulaError
from gpcore.expression.rounding import rounded
from gpcore.model.export.clauses import LEAST_CHANCE

DECIMALS = 3  # of a fitted score
_STEP = 0.002  # of a score: how far it is put past the point where its label would change
_CLEAR = 1e-6  # a fitted score nearer than this to the cut-off could cross it in print
_NEARLY = 1.25  # a rounder cut-off may move the scores this many times as far as the best
_NOTABLE = 2.0  # nats of log loss that the written labels may cost without a warning
_REFUTING = 8.0  # nats that a written probability may lose to its rows' share: 4 standard errors
_ROUND_CUT_OFFS = [0.5, *(n / 10 for n in range(1, 10)), *(n / 20 for n in range(1, 20))]


class Assertion(NamedTuple):
    """What a line says of its rows: their class, and perhaps a probability."""

    line: int
    label: int | None  # none if it goes by the probability
    chance: float | None = None  # of the second of two classes, and else of `label`


def logit(chance: float) -> float:
    chance = min(max(chance, LEAST_CHANCE), 1 - LEAST_CHANCE)
    return math.log(chance / (1 - chance))


def shares(weights: np.ndarray) -> np.ndarray:
    """Each class's share of each line. One more observation, split evenly, keeps it above zero."""
    weights = weights + 1 / weights.shape[1]
    return weights / weights.sum(axis=1, keepdims=True)


def two_class_scores(
    claims: Sequence[Assertion],
    fitted: np.ndarray,
    weights: np.ndarray,
    cut_off: float | None,
    fewest_rows: int = 0,
) -> tuple[list[float], float]:
    """The log-odds of each line, and the cut-off, which is chosen if none is given.

    `fitted` has the log-odds for lines without a probability, and `weights` is lines x classes.
    The chosen cut-off is the one at which the written labels move the scores least. A fitted line
    with under `fewest_rows` has no say in that.
    """
    stated = [claim for claim in claims if claim.chance is not None]
    scores = [
        round(float(own), DECIMALS) + 0.0 if claim.chance is None else logit(claim.chance)
        for claim, own in zip(claims, fitted, strict=True)
    ]

    def contradicted(cut: float) -> Assertion | None:
        wrong = (c for c in stated if c.label is not None and c.chance != cut)
        return next((c for c in wrong if (c.chance > cut) != c.label), None)  # type: ignore[operator]

    def kept(cut: float) -> list[float]:
        """The scores, each moved just past `cut` if it is on the wrong side for its label."""
        edge, kept = logit(cut), []
        for (_, label, chance), score in zip(claims, scores, strict=True):
            lead = score - edge if label else edge - score
            is_clear = lead > (_CLEAR if chance is None else 0)
            is_right = label is None or is_clear or score == edge == label == 0
            kept.append(score if is_right else edge + _STEP * (1 if label else -1))
        return kept

    def loss(own: list[float]) -> float:
        return math.fsum((weights * np.logaddexp(0, np.outer(own, [1, -1]))).flat)

    if cut_off is not None and (claim := contradicted(cut_off)):
        raise FormulaError(
            f"its probability is on the wrong side of the cut-off of {cut_off:g} for the class "
            "that it predicts. Change the class, or delete the probability or the cut-off.",
            claim.line,
        )
    if cut_off is None:
        if not (options := [own for own in _cut_offs(scores) if not contradicted(own)]):
            yes, no = ([c for c in stated if c.label == label] for label in (1, 0))
            low, high = min(yes, key=lambda c: c.chance or 0), max(no, key=lambda c: c.chance or 0)
            raise FormulaError(
                f"no cut-off gives both this line and line {high.line} the classes that they "
                "predict. Change a class, or delete a probability to have it fitted.",
                low.line,
            )
        sizes = weights.sum(axis=1)
        is_fitted = [claim.chance is None for claim in claims]
        sizes = np.where(is_fitted, sizes * (sizes >= fewest_rows), sizes + 1)
        moved = np.array([(sizes * np.abs(np.subtract(kept(o), scores))).sum() for o in options])
        cut_off = options[int((moved <= _NEARLY * moved.min() + 1e-6).argmax())]
    final = kept(cut_off)
    _warn_of_refuted(claims, weights)
    if loss(final) > loss(scores) + _NOTABLE:
        _warn(claims[int(np.abs(np.subtract(final, scores)).argmax())])
    return final, cut_off


def _cut_offs(scores: list[float]) -> list[float]:
    """The cut-offs to try, roundest first. There is one between each two scores."""
    risks = sorted({1 / (1 + math.exp(-score)) for score in scores})
    ends = [0.0, *risks, 1.0]
    middles = [(low + high) / 2 for low, high in pairwise(ends)]
    finer = [rounded(own, digits) for digits in (1, 2, 3, 6, 15) for own in (*middles, *risks)]
    return [own for own in dict.fromkeys([*_ROUND_CUT_OFFS, *finer]) if 0 < own < 1]


def many_class_scores(claims: Sequence[Assertion], weights: np.ndarray) -> np.ndarray:
    """Log-probabilities, with a row for each line, in which the line's class is the likeliest."""
    rows, count = [], weights.shape[1]
    for claim, fitted, own in zip(claims, shares(weights), weights, strict=True):
        label, others = claim.label, np.arange(count) != claim.label
        if claim.chance is not None and claim.chance < 1 / count - 1e-9:
            raise FormulaError(
                f"of {count} classes, the one that is predicted needs a probability above "
                f"1/{count}. Change it, or delete it to have it fitted.",
                claim.line,
            )
        chance = claim.chance or _pooled(fitted[label], fitted[others])
        chance = min(max(chance, (1 + _STEP) / count), 1 - LEAST_CHANCE)
        chances = np.full(count, chance)
        chances[others] = _capped(fitted[others], 1 - chance, chance * (1 - _STEP / count))
        scores = np.array([*map(math.log, chances)])
        if claim.chance is None and (own * (np.log(fitted) - scores)).sum() > _NOTABLE:
            _warn(claim)
        rows.append(scores.round(12))
    _warn_of_refuted(claims, weights)
    return np.array(rows)


def _pooled(share: float, others: np.ndarray) -> float:
    """The mean of a class's share and those above it, which isotonic regression gives them all."""
    pool = [share]
    for other in sorted(others, reverse=True):
        pool += [other] if other > math.fsum(pool) / len(pool) else []
    return math.fsum(pool) / len(pool)


def _capped(sizes: np.ndarray, total: float, most: float) -> np.ndarray:
    """`total` shared out in proportion to `sizes`, with no more than `most` for any."""
    parts, left = np.empty(len(sizes)), math.fsum(sizes)
    for place in np.argsort(-sizes, kind="stable"):
        parts[place] = max(min(total * sizes[place] / left, most), LEAST_CHANCE**2)
        total, left = total - parts[place], left - sizes[place]
    return parts


def _warn_of_refuted(claims: Sequence[Assertion], weights: np.ndarray) -> None:
    """Of the written probability that is furthest from its rows' share, as after a bound moved."""
    found = []
    for claim, own in zip(claims, weights, strict=True):
        if claim.chance is not None and (size := own.sum()):
            share = own[1 if len(own) == 2 else claim.label] / size
            chance = min(max(claim.chance, LEAST_CHANCE), 1 - LEAST_CHANCE)
            loss = size * rel_entr([share, 1 - share], [chance, 1 - chance]).sum()
            found.append((loss, claim.line, abs(share - chance)))
    if found and (worst := max(found))[0] > _REFUTING:
        warnings.warn(
            f"The probability in line {worst[1]} of the formula is kept, but the training rows "
            f"show it to be off by {worst[2]:.2g}. Delete it to have it fitted.",
            stacklevel=2,
        )


def _warn(claim: Assertion) -> None:
    warnings.warn(
        f"The training rows speak against the class that line {claim.line} of the formula "
        "predicts. It still does so, and its probability is moved as far as that needs.",
        stacklevel=2,
    )
