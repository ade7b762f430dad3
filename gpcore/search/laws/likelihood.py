"""A law's likelihood, which allows for wrong labels, and the tuning of its constants.

A row is of the class with probability `a + (1 - a - b) * sigmoid(intercept + weight * tree)`. A
share `a` of the labels is wrong where the law says no, and `b` where it says yes. Those two are
fitted by expectation maximisation, and all else by Levenberg and Marquardt's method. Derivatives
are finite differences on the evaluator, so every primitive has them. A Jeffreys prior keeps the
boundary soft enough to have a gradient.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel, subroutine
from gpcore.engine.logistic import Slopes, decay, logarithm, solve
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.pool import Loader, evaluate_rows
from gpcore.engine.reductions import dot
from gpcore.engine.references import by_reference
from gpcore.search.laws import tuning

_DIFFERENCE = 1e-5  # of a constant, as a share of it

# A fit's numbers. LOSS is without the prior, and OBJECTIVE with it.
INTERCEPT, WEIGHT, WRONG_NO, WRONG_YES, LOSS, OBJECTIVE = range(6)
NEXT_NO, NEXT_YES, EVALUATIONS = range(6, 9)


@by_reference
class LawWorkspace(NamedTuple):
    """The rows, and scratch space for one fit at a time."""

    signs: np.ndarray  # 1 for the class, and -1 for the rest
    weights: np.ndarray
    signed: np.ndarray  # the weights times the signs
    prior: float  # its strength
    rows: np.ndarray  # as named below
    jacobian: np.ndarray  # ones, and a centred column of unit curvature for each parameter
    scales: np.ndarray  # what each of those was divided by
    factor: np.ndarray  # the Hessian's Cholesky factor, and the step
    numbers: np.ndarray  # the best fit's, and a trial's
    spare: np.ndarray  # zeros, and the constants before a trial


VALUES, SCORES, TRIAL_VALUES, TRIAL_SCORES, WORK, RESIDUAL, CURVATURE = range(7)
TRIAL_RESIDUAL, TRIAL_CURVATURE, DENSITY, POSTERIOR = range(7, 11)


def new_workspace(targets: np.ndarray, weights: np.ndarray, prior: float) -> LawWorkspace:
    size = tuning.MOST_CONSTANTS + 2
    rows, jacobian, labels = (
        aligned_zeros((count, len(weights)), np.float64) for count in (POSTERIOR + 1, size, 3)
    )
    jacobian[0] = 1
    small = np.ones(size), np.zeros((size + 1, size)), np.zeros((2, 9)), np.zeros((2, size))
    signs = 2 * targets - 1
    labels[:] = signs, weights, signs * weights
    return LawWorkspace(labels[0], labels[1], labels[2], prior, rows, jacobian, *small)


@entry
def assess(space: LawWorkspace, numbers: np.ndarray) -> None:
    """Fill in the rest of `numbers` and the trial's scores and slopes, from the trial's values.

    The residual is the objective's negated derivative by a row's score, and the curvature is the
    row's Fisher information. Both are weighted.
    """
    rows, signs, weights = space.rows, space.signs, space.weights
    values, scores, loss = rows[TRIAL_VALUES], rows[TRIAL_SCORES], rows[WORK]
    residual, curvature = rows[TRIAL_RESIDUAL], rows[TRIAL_CURVATURE]
    density, posterior = rows[DENSITY], rows[POSTERIOR]
    intercept, weight = numbers[INTERCEPT], numbers[WEIGHT]
    wrong_no, wrong_yes = numbers[WRONG_NO], numbers[WRONG_YES]
    right = 1 - wrong_no - wrong_yes
    for i in range(len(values)):
        scores[i] = intercept + weight * values[i]
    for i in range(len(values)):  # short loops, which LLVM can prove safe to vectorise
        odds = decay(scores[i])
        lesser = odds / (1 + odds)
        density[i] = 1 - lesser if scores[i] * signs[i] > 0 else lesser  # that the law agrees
    for i in range(len(values)):
        posterior[i] = wrong_no if signs[i] > 0 else wrong_yes  # for now, the label's least chance
    for i in range(len(values)):
        loss[i] = -logarithm(posterior[i] + right * density[i])
    for i in range(len(values)):
        agrees = density[i]
        chance, slope = posterior[i] + right * agrees, right * agrees * (1 - agrees)
        share = 1 / (chance * (1 - chance))
        posterior[i] *= (1 - agrees) * (1 - chance) * share  # that the label is wrong
        residual[i] = slope * (1 - chance) * share
        curvature[i] = slope * slope * share
    numbers[LOSS], total = dot(loss, weights), dot(space.jacobian[0], weights)
    wrong, excess = dot(posterior, weights), dot(posterior, space.signed)
    false_yes, false_no = (wrong + excess) / 2, (wrong - excess) / 2  # labels
    says_yes = (total + dot(space.jacobian[0], space.signed)) / 2 - false_yes + false_no
    numbers[NEXT_NO] = min(
        (false_yes + tuning.WRONG_PRIOR) / (total - says_yes + 1), tuning.MOST_WRONG
    )
    numbers[NEXT_YES] = min((false_no + tuning.WRONG_PRIOR) / (says_yes + 1), tuning.MOST_WRONG)
    for i in range(len(values)):
        loss[i] = density[i] * (1 - density[i])
    information = dot(loss, weights)
    numbers[OBJECTIVE] = numbers[LOSS] - space.prior * logarithm(4 * information / total)
    pull = space.prior / information
    for i in range(len(values)):
        residual[i] = (residual[i] + pull * loss[i] * (1 - 2 * density[i])) * space.signed[i]
    for i in range(len(values)):
        curvature[i] *= weights[i]


@subroutine
def _standardise(column: np.ndarray, space: LawWorkspace) -> tuple[float, float]:
    """Centre and scale a column under the curvature. Returns its former mean and scale."""
    curvature, weighted = space.rows[CURVATURE], space.rows[WORK]
    total = dot(curvature, space.jacobian[0])
    mean = dot(column, curvature) / total
    for i in range(len(column)):
        column[i] -= mean
        weighted[i] = column[i] * curvature[i]
    scale = np.sqrt(dot(column, weighted))
    if not 1e-13 * abs(mean) * np.sqrt(total) + 1e-140 < scale < 1e140:
        for i in range(len(column)):
            column[i] = 0.0
        return 0.0, np.inf
    inverse = 1 / scale
    for i in range(len(column)):
        column[i] *= inverse
    return mean, scale


@subroutine
def _try(space: LawWorkspace, target: np.ndarray) -> bool:
    """Take the intercept and weight that bring the trial's values nearest to `target`.

    Keeps the trial if it is the best so far. Refitting those two straightens the valleys that a
    change of exponent makes.
    """
    rows, best, trial = space.rows, space.numbers[0], space.numbers[1]
    unit, values, curvature = rows[DENSITY], rows[TRIAL_VALUES], rows[CURVATURE]
    for i in range(len(unit)):
        unit[i] = values[i]
    mean, scale = _standardise(unit, space)
    trial[WEIGHT] = dot(rows[WORK], target) / scale / scale if scale < np.inf else 0.0
    level = dot(target, curvature) / dot(curvature, space.jacobian[0])
    trial[INTERCEPT] = level - trial[WEIGHT] * mean
    trial[WRONG_NO], trial[WRONG_YES] = best[NEXT_NO], best[NEXT_YES]
    assess(space, trial)
    if not trial[OBJECTIVE] < best[OBJECTIVE]:
        return False
    for i in range(EVALUATIONS):
        best[i] = trial[i]
    for kept, tried in (
        (VALUES, TRIAL_VALUES),
        (SCORES, TRIAL_SCORES),
        (RESIDUAL, TRIAL_RESIDUAL),
        (CURVATURE, TRIAL_CURVATURE),
    ):
        into, source = rows[kept], rows[tried]
        for i in range(len(into)):
            into[i] = source[i]
    return True


@kernel
def _differentiate(
    loader: Loader, space: LawWorkspace, tree: np.ndarray, pool: np.ndarray, free: np.ndarray
) -> None:
    """Fill the Jacobian of the scores, by the weight and by each constant in `free`."""
    values, column = space.rows[VALUES], space.jacobian[1]
    for i in range(len(values)):
        column[i] = values[i]
    space.scales[1] = _standardise(column, space)[1]
    for j, index in enumerate(free):
        column, exact = space.jacobian[j + 2], pool[index]
        change = _DIFFERENCE * abs(exact) if exact else _DIFFERENCE
        pool[index] = exact + change
        evaluate_rows(loader, tree, pool, 0, column)
        pool[index] = exact
        rate = space.numbers[0, WEIGHT] / change
        for i in range(len(values)):
            column[i] = (column[i] - values[i]) * rate
        space.scales[j + 2] = _standardise(column, space)[1]
    space.numbers[0, EVALUATIONS] += len(free)


@entry
def tune(
    loader: Loader,
    space: LawWorkspace,
    tree: np.ndarray,
    pool: np.ndarray,
    free: np.ndarray,
    scores: np.ndarray,
    wrong: tuple[float, float],
    bar: float,
) -> None:
    """Tune the constants `pool[free]`, starting as near as the tree comes to `scores`.

    Leaves the fit in the workspace. Gives up once its loss is unlikely to get below `bar`.
    """
    rows, best, size = space.rows, space.numbers[0], len(free) + 2
    slopes = Slopes(rows[WORK], rows[RESIDUAL], rows[CURVATURE])
    target, step, before = rows[POSTERIOR], space.factor[size], space.spare[1]
    best[OBJECTIVE], best[EVALUATIONS] = np.inf, 1
    best[NEXT_NO], best[NEXT_YES] = wrong
    for i in range(len(scores)):
        odds = decay(scores[i])
        slopes.curvature[i] = space.weights[i] * odds / ((1 + odds) * (1 + odds))
    evaluate_rows(loader, tree, pool, 0, rows[TRIAL_VALUES])
    improved, damping = _try(space, scores), tuning.FIRST_DAMPING
    for count in range(tuning.TUNING_STEPS if improved else 0):
        if improved:
            _differentiate(loader, space, tree, pool, free)
        gain = solve(space.jacobian[:size], slopes, damping, space.spare[0], space.factor, 0)
        is_hopeless = count > 1 and best[LOSS] - tuning.HOPE * gain > bar
        if not gain > tuning.TUNING_TOLERANCE or is_hopeless or damping > tuning.MOST_DAMPING:
            break
        for i in range(len(target)):
            target[i] = rows[SCORES, i] + step[0]
        for j in range(1, size):
            column, change = space.jacobian[j], step[j]
            for i in range(len(target)):
                target[i] += change * column[i]
        for j, index in enumerate(free):
            before[j] = pool[index]
            pool[index] += step[j + 2] / space.scales[j + 2]
        evaluate_rows(loader, tree, pool, 0, rows[TRIAL_VALUES])
        best[EVALUATIONS] += 1
        improved = _try(space, target)
        damping = max(damping / 10, tuning.LEAST_DAMPING) if improved else max(damping * 20, 1e-3)
        for j in range(0 if improved else len(free)):
            pool[free[j]] = before[j]
