"""Ridge logistic regression on soft targets, with the same bits on every CPU.

That rules out BLAS and the C library's exp and log, so the little that is needed of them is here.
It serves the searches' inner loops. Weights that a user reads as estimates, with their intervals,
come from `model/likelihood.py`.
"""

from typing import NamedTuple

import numpy as np

from gpcore.engine.jit import entry, kernel
from gpcore.engine.machine import aligned_zeros
from gpcore.engine.reductions import dot

NEWTON_STEPS = 30
FAST_FALL = 0.1  # a Hessian is kept while each step's gain is below this share of the last
TOLERANCE = 1e-6  # in the loss, which is summed over rows


class BinaryProblem(NamedTuple):
    """A two-class problem."""

    targets: np.ndarray  # the probability of the class, from 0 to 1
    weights: np.ndarray


class Slopes(NamedTuple):
    """Each row's loss, and its first two derivatives by the row's score, the first negated."""

    loss: np.ndarray
    residual: np.ndarray
    curvature: np.ndarray


def new_slopes(n_rows: int) -> Slopes:
    return Slopes(*aligned_zeros((3, n_rows), np.float64))


@kernel
def decay(x: float) -> float:
    """exp(-|x|) to eight digits, and no less than exp(-32)."""
    t = min(abs(x), 32.0) * (1 / 256)
    y = 1 - t * (1 - t * (1 / 2 - t * (1 / 6 - t * (1 / 24 - t * (1 / 120 - t * (1 / 720))))))
    for _ in range(8):
        y *= y
    return y


@kernel
def _log1p(x: float) -> float:
    """log(1 + x) to eight digits, for x from 0 to 1."""
    s = x / (2 + x)
    t = s * s
    tail = 1 / 9 + t * (1 / 11 + t * (1 / 13 + t * (1 / 15)))
    return 2 * s * (1 + t * (1 / 3 + t * (1 / 5 + t * (1 / 7 + t * tail))))


@kernel
def logarithm(x: float) -> float:
    """log(x) to eight digits, for a positive x."""
    bits = np.float64(x).view(np.int64)
    mantissa = np.int64(bits & (2**52 - 1) | 1023 << 52).view(np.float64)
    doublings = np.int64(bits >> 52 | 1075 << 52).view(np.float64) - (2.0**52 + 1023)
    return doublings * 0.6931471805599453 + _log1p(mantissa - 1)


@entry
def _add_logs(total: np.ndarray, scores: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] = max(total[i], scores[i]) + _log1p(decay(total[i] - scores[i]))


def log_sum_exp(scores: list[np.ndarray]) -> np.ndarray:
    total = scores[0].copy()
    for row in scores[1:]:
        _add_logs(total, row)
    return total


@entry
def differentiate(rows: BinaryProblem, scores: np.ndarray, slopes: Slopes) -> float:
    """Fill `slopes`, and return the weighted loss. The rows' own losses are left unweighted."""
    targets, weights = rows
    loss, residual, curvature = slopes
    for i in range(len(scores)):  # short loops, of which a CPU can overlap several rounds
        loss[i] = decay(scores[i])
    for i in range(len(scores)):
        lesser = loss[i] / (1 + loss[i])
        residual[i] = weights[i] * (targets[i] - (1 - lesser if scores[i] > 0 else lesser))
        curvature[i] = weights[i] * lesser * (1 - lesser)
    for i in range(len(scores)):
        loss[i] = max(scores[i], 0.0) - targets[i] * scores[i] + _log1p(loss[i])
    return dot(loss, weights)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    slopes = new_slopes(len(scores))
    differentiate(BinaryProblem(np.zeros_like(scores), np.ones_like(scores)), scores, slopes)
    return -slopes.residual


@entry
def inner(first: np.ndarray, second: np.ndarray) -> float:
    return dot(first, second)


@entry
def _fill_products(first: np.ndarray, second: np.ndarray, products: np.ndarray) -> None:
    for j in range(len(second)):
        for i in range(len(first)):
            products[i, j] = dot(first[i], second[j])


def inner_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first @ second.T`, for rows that are a whole number of blocks."""
    products = np.empty((len(first), len(second)))
    _fill_products(np.ascontiguousarray(first), np.ascontiguousarray(second), products)
    return products


@kernel
def substitute(lower: np.ndarray, columns: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Solve `lower @ out = columns @ values`."""
    for j in range(len(columns)):
        total = dot(values, columns[j])
        for k in range(j):
            total -= lower[j, k] * out[k]
        out[j] = total / lower[j, j]


@entry
def solve(
    columns: np.ndarray,
    slopes: Slopes,
    ridge: float,
    weights: np.ndarray,
    work: np.ndarray,
    known: int,
) -> float:
    """Put the Hessian's Cholesky factor in `work`, and the Newton step in the row after it.

    The factor's first `known` rows are taken as they are. Overwrites `slopes.loss`, and returns
    the fall in the loss, were it quadratic.
    """
    size, weighted = len(columns), slopes.loss
    step, gain = work[size], 0.0
    for j in range(size):
        column, row = columns[j], work[j]
        if j >= known:
            for i in range(len(column)):
                weighted[i] = slopes.curvature[i] * column[i]
            substitute(work, columns[:j], weighted[: len(column)], row)
            pivot = dot(column, weighted)
            for k in range(j):
                pivot -= row[k] * row[k]
            row[j] = np.sqrt(max(pivot, 0.0) + ridge)
        pull = dot(column, slopes.residual) - ridge * weights[j]
        for k in range(j):
            pull -= row[k] * step[k]
        step[j] = pull / row[j]
        gain += step[j] * step[j] / 2
    for j in range(size - 1, -1, -1):
        for k in range(j + 1, size):
            step[j] -= work[k, j] * step[k]
        step[j] /= work[j, j]
    return gain


class NewtonSpace(NamedTuple):
    """What `minimise` leaves behind, for the weights that it ends at."""

    scores: np.ndarray
    slopes: Slopes  # without the losses
    factor: np.ndarray  # the `work` of `solve`


def new_newton_space(n_columns: int, n_rows: int) -> NewtonSpace:
    factor = np.zeros((n_columns + 1, n_columns))
    return NewtonSpace(aligned_zeros((n_rows,), np.float64), new_slopes(n_rows), factor)


@entry
def minimise(
    rows: BinaryProblem,
    columns: np.ndarray,
    offset: np.ndarray,
    ridge: float,
    weights: np.ndarray,
    tolerance: float,
    space: NewtonSpace,
) -> float:
    """Move `weights` until a Newton step would gain less than `tolerance`.

    Returns the penalised loss of `offset + weights @ columns`.
    """
    scores, slopes, factor = space
    step, least, share, gain = factor[len(columns)], np.inf, 0.0, 0.0
    for _ in range(NEWTON_STEPS):
        loss = 0.0
        for j in range(len(columns)):
            weight = weights[j] + share * step[j] if share else weights[j]
            loss += ridge * weight * weight / 2
            column = columns[j]
            for i in range(len(scores)):
                scores[i] = (scores[i] if j else offset[i]) + weight * column[i]
        loss += differentiate(rows, scores, slopes)
        if not loss < least:
            share /= 4
            continue
        for j in range(len(columns) if share else 0):
            weights[j] += share * step[j]
        enough = max(FAST_FALL * gain, tolerance)
        gain = solve(columns, slopes, ridge, weights, factor, len(columns)) if share else np.inf
        if not gain < enough:
            gain = solve(columns, slopes, ridge, weights, factor, 0)
        least, share = loss, 1.0
        if gain < tolerance:
            break
    return least


def fit_weights(
    rows: BinaryProblem, columns: np.ndarray, offset: np.ndarray, ridge: float, weights: np.ndarray
) -> np.ndarray:
    """Minimise the penalised loss of `offset + weights @ columns`, starting from `weights`."""
    weights = weights.copy()
    minimise(rows, columns, offset, ridge, weights, TOLERANCE, new_newton_space(*columns.shape))
    return weights
