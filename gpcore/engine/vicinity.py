"""The augmented training set of vicinal risk: samples around each row.

Samples are stored replicate by replicate, one around every row and then the next, with the rows
shuffled. Any prefix is then a fair sample of the whole, which is what early exit needs.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from gpcore.engine.bins import signed_weights
from gpcore.engine.evaluation import new_columns
from gpcore.engine.jit import entry

# A row gets fewer samples than asked, but at least one, where either limit would be passed.
MAX_SAMPLES = 500_000
MAX_CELLS = 30_000_000
FULL_SEARCHES = 5  # more searches than this, one for each class, share what so many may have
_FLOAT32_LIMIT = 1e38
_WIDEST = 1e18  # times the largest noise is still within float32
_CELLS_AT_ONCE = 16_384  # are transposed within the cache


class Vicinity(NamedTuple):
    features: np.ndarray  # (samples, features), on which returned models are scored
    columns: np.ndarray  # the same, rounded to float32 and laid out for the evaluator
    weights: np.ndarray  # signed int32, one a sample
    n_rows: int
    head: int  # the replicates stored as such; each row's other samples follow side by side


def affordable(features: np.ndarray, samples_per_row: int, n_searches: int = 1) -> int:
    """How many samples each row gets."""
    n_rows, n_features = features.shape
    most = min(MAX_SAMPLES, MAX_CELLS // n_features)
    most = most * FULL_SEARCHES // max(n_searches, FULL_SEARCHES)
    return max(1, min(samples_per_row, most // n_rows))


def draw_vicinity(
    features: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    sigma2: float,
    samples_per_row: int,
    head: int,
    seed: int,
    widths: np.ndarray | None = None,
) -> Vicinity:
    """Gaussian samples or, with `sigma2` of 0, the rows themselves.

    A `head` of 0 stands for all the replicates. `widths` multiply each row's standard deviation.
    """
    n_rows, n_features = features.shape
    replicates = affordable(features, samples_per_row) if sigma2 else 1
    head = min(head, replicates) or replicates
    rng = np.random.default_rng(seed)
    order = rng.permutation(n_rows)
    rows = _stored(np.broadcast_to(order.astype(np.uint32), (replicates, n_rows)), head)

    columns = new_columns(n_features, len(rows), np.float32)
    centres = features.T.clip(-_FLOAT32_LIMIT, _FLOAT32_LIMIT).astype(np.float32, order="C")
    noise = _normal_quantiles() * np.float32(np.sqrt(min(sigma2, _FLOAT32_LIMIT)))
    factors = (np.ones(n_rows) if widths is None else widths.clip(0, _WIDEST)).astype(np.float32)
    for centre, column in zip(centres, columns, strict=True):
        picks = rng.bit_generator.random_raw(len(rows) // 4 + 1).view(np.uint16)
        _scatter(centre, factors, rows, noise, picks, column)
    exact = columns[:, : len(rows)].T if sigma2 else np.asfortranarray(features[rows])
    return Vicinity(exact, columns, signed_weights(labels, weights)[rows], n_rows, head)


@entry
def _scatter(
    centres: np.ndarray,
    widths: np.ndarray,
    rows: np.ndarray,
    noise: np.ndarray,
    picks: np.ndarray,
    column: np.ndarray,
) -> None:
    """One feature of each sample: its row's centre, plus its row's width times the picked noise."""
    for sample in range(len(rows)):
        column[sample] = noise[picks[sample]] * widths[rows[sample]] + centres[rows[sample]]


def vicinity_from(
    samples: np.ndarray, labels: np.ndarray, weights: np.ndarray, head: int, seed: int
) -> Vicinity:
    """From finite samples of replicates x rows x features, in any order.

    Each row's samples are shuffled apart from the others'. They may come sorted, mirrored in pairs
    or with one draw for a whole replicate, and a prefix would then be no fair sample.
    """
    replicates, n_rows, n_features = samples.shape
    head = min(head, replicates) or replicates
    rng = np.random.default_rng(seed)
    order = rng.permutation(n_rows)
    places = _stored(rng.permuted(order + n_rows * np.c_[:replicates], axis=0), head)

    flat = samples.reshape(-1, n_features)
    columns = new_columns(n_features, len(places), np.float32)
    narrow = columns[:, : len(places)]
    exact = narrow if np.can_cast(samples.dtype, np.float32) else np.empty(narrow.shape)
    length = 16 + _CELLS_AT_ONCE // n_features
    for start in range(0, len(places), length):
        part = slice(start, start + length)
        exact[:, part] = flat.take(places[part], axis=0).T
        if exact is not narrow:
            exact[:, part].clip(-_FLOAT32_LIMIT, _FLOAT32_LIMIT, narrow[:, part])
    signed = signed_weights(labels, weights)[places % n_rows]
    return Vicinity(exact.T, columns, signed, n_rows, head)


def _stored(table: np.ndarray, head: int) -> np.ndarray:
    """A table of replicates x rows, in the order of `Vicinity`."""
    return np.concatenate([table[:head].ravel(), table[head:].T.ravel()])


@cache
def _normal_quantiles() -> np.ndarray:
    """Picking from these is several times as fast as drawing normal deviates afresh."""
    return ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)
