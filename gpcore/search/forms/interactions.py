"""Which features, and which pairs of them, hold what a sum has not yet explained.

Random terms seldom meet the one pair that matters among dozens of columns. So the residuals are
summed over quantile bins, for every pair, and breeding is steered to the pairs that stand out.
"""

import math

import numpy as np

from gpcore.engine.jit import entry
from gpcore.search.forms import tuning

BINS = 4
COPIES = 4  # of each cell's sum
COUNT_BITS, RESOLUTION = 20, 2.0**20  # of the integer that packs a count and a residual


def quantile_bins(columns: np.ndarray) -> np.ndarray:
    """Each cell's bin, for as many of the first rows as a screening can afford."""
    n_pairs = min(len(columns), tuning.MOST_PAIRED_FEATURES) ** 2 // 2 + 1
    columns = columns[:, : max(tuning.MOST_CELLS // n_pairs // 64 * 64, tuning.FEWEST_BINNED_ROWS)]
    ordered = np.sort(columns[:, : tuning.FEWEST_BINNED_ROWS], axis=1)
    bins = np.zeros(columns.shape, np.uint8)
    for quantile in range(1, BINS):
        cuts = ordered[:, ordered.shape[1] * quantile // BINS, None]
        bins += (columns > cuts) | ((columns == cuts) & (cuts > ordered[:, :1]))
    return bins


@entry
def _tally(bins: np.ndarray, packed: np.ndarray, tables: np.ndarray, scratch: np.ndarray) -> None:
    """Sum `packed` over the cells of the last feature with each of the others."""
    last = bins[len(bins) - 1]
    for other in range(len(tables)):
        own = bins[other]
        for cell in range(len(scratch)):
            scratch[cell] = 0
        for i in range(len(packed)):  # rows take turns among copies, so as not to wait for a sum
            scratch[np.uint8((last[i] * BINS + own[i]) * COPIES + i % COPIES)] += packed[i]
        for cell in range(len(scratch)):
            tables[other, cell // COPIES] += scratch[cell]


def _pair_tests(bins: np.ndarray, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's chi-squared beyond its two features' own bins, and its degrees of freedom.

    Pairs are as in `np.tril_indices`. A row's residual and its count share one integer.
    """
    packed = (np.rint(residual * RESOLUTION).astype(np.int64) << COUNT_BITS) + (residual != 0)
    tables = np.zeros((len(bins) * (len(bins) - 1) // 2, BINS * BINS), np.int64)
    scratch = np.zeros(BINS * BINS * COPIES, np.int64)
    for a in range(1, len(bins)):
        _tally(bins[: a + 1], packed, tables[a * (a - 1) // 2 :][:a], scratch)
    cells = np.ascontiguousarray(tables.T).reshape(BINS, BINS, -1)
    sums, counts = (cells >> COUNT_BITS) / RESOLUTION, (cells & 2**COUNT_BITS - 1) * 1.0
    margins = [counts.sum(axis, keepdims=True) for axis in (0, 1)]
    shares = [counts / np.maximum(margin, 1) for margin in margins]
    for axis in 0, 1, 0, 1:  # take out the rows' and the columns' means, by turns
        sums -= sums.sum(axis, keepdims=True) * shares[axis]
    free = 1 + (counts > 0).sum((0, 1)) - sum((margin > 0).sum((0, 1)) for margin in margins)
    return (sums * sums / np.maximum(counts, 4)).sum((0, 1)), free


def _evidence(chi: np.ndarray, dof: np.ndarray) -> np.ndarray:
    """About -log of the p-value, by Fisher's approximation."""
    z = np.maximum(np.sqrt(2 * chi) - np.sqrt(np.maximum(2 * dof - 1, 1)), 0)
    return z * z / 2


def screen(bins: np.ndarray, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's evidence, the pairs that have more than chance would give, and theirs."""
    residual = residual[: bins.shape[1]]
    present = residual != 0
    count = max(np.count_nonzero(present), 1)
    residual = (residual - residual.sum() / count) * present
    residual = residual / (math.sqrt((residual * residual).sum() / count) or 1.0)
    chi = np.zeros(len(bins))
    for position in range(BINS):
        inside = bins == position
        chi += (inside * residual).sum(axis=1) ** 2 / np.maximum((inside & present).sum(axis=1), 4)
    own = _evidence(chi, np.full(len(bins), BINS - 1))

    features = np.sort(np.argsort(-own, kind="stable")[: tuning.MOST_PAIRED_FEATURES])
    excess = (
        _evidence(*_pair_tests(bins[features], residual)) - math.log(len(features) ** 2 / 2) - 1
    )
    best = np.flatnonzero(excess > 0)
    best = best[np.argsort(-excess[best], kind="stable")[: tuning.MOST_PAIRS]]
    return own, features[np.column_stack(np.tril_indices(len(features), -1))[best]], excess[best]
