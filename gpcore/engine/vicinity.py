"""The augmented training set of vicinal risk: Gaussian samples around each row.

Samples are stored replicate by replicate, one around every row and then the next, with the rows
shuffled. Any prefix is then a fair sample of the whole, which is what early exit needs.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from gpcore.engine.bins import signed_weights
from gpcore.engine.evaluation import new_columns

# A row gets fewer samples than asked, but at least one, where either limit would be passed.
MAX_SAMPLES = 500_000
MAX_CELLS = 30_000_000
_FLOAT32_LIMIT = 1e38


class Vicinity(NamedTuple):
    features: np.ndarray  # (samples, features), on which returned models are scored
    columns: np.ndarray  # the same, rounded to float32 and laid out for the evaluator
    weights: np.ndarray  # signed int32, one a sample
    n_rows: int
    head: int  # the replicates stored as such; each row's other samples follow side by side


def draw_vicinity(
    features: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    sigma2: float,
    samples_per_row: int,
    head: int,
    seed: int,
) -> Vicinity:
    """With `sigma2` of 0, the rows themselves. A `head` of 0 stands for all the replicates."""
    n_rows, n_features = features.shape
    affordable = min(MAX_SAMPLES, MAX_CELLS // n_features) // n_rows
    replicates = max(1, min(samples_per_row, affordable)) if sigma2 else 1
    head = min(head, replicates) or replicates
    rng = np.random.default_rng(seed)
    order = rng.permutation(n_rows)
    rows = np.concatenate([np.tile(order, head), np.repeat(order, replicates - head)])

    columns = new_columns(n_features, len(rows), np.float32)
    samples = columns[:, : len(rows)]
    centres = features[order].clip(-_FLOAT32_LIMIT, _FLOAT32_LIMIT).astype(np.float32)
    noise = _normal_quantiles() * np.float32(np.sqrt(min(sigma2, _FLOAT32_LIMIT)))
    for centre, column in zip(centres.T, samples, strict=True):
        column[: head * n_rows].reshape(head, n_rows)[:] = centre
        column[head * n_rows :].reshape(n_rows, -1)[:] = centre[:, None]
        if sigma2:
            picks = rng.integers(len(noise), size=len(rows), dtype=np.uint16)
            column += noise.take(picks, mode="wrap")  # the mode with the cheapest check
    exact = samples.T if sigma2 else np.asfortranarray(features[rows])
    return Vicinity(exact, columns, signed_weights(labels, weights)[rows], n_rows, head)


@cache
def _normal_quantiles() -> np.ndarray:
    """Picking from these is several times as fast as drawing normal deviates afresh."""
    return ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)
