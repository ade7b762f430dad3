"""Each kernel of the search for rules, against a plain version."""

from itertools import pairwise, product

import numpy as np
import pytest

from gpcore.engine.evaluation import to_columns
from gpcore.engine.trees import encode
from gpcore.search.forms import tuning
from gpcore.search.forms.cuts import best_cuts, exact, joined_scans, scan_of, stakes_of
from gpcore.search.rules.evolution import GainSketch
from gpcore.search.rules.lists import _lay_bands


@pytest.mark.parametrize("commonest", [None, -1, 5, 12])
@pytest.mark.parametrize("seed", range(20))
def test_the_best_cut_is_the_best_of_all_sides(seed, commonest):
    random = np.random.default_rng(seed)
    values, gains = random.integers(0, 12, 60), exact(random.normal(seed % 3 - 1, 2, 60))
    if commonest:
        values[:40] = commonest
    curvatures = exact(random.random(60) * (seed % 2))
    gains -= exact(gains.mean()) * (seed % 2)
    order, total = np.argsort(values).astype(np.uint32), curvatures.sum()
    ends = np.append(np.diff(values[order]) > 0, False)

    def merit(side):
        spread = curvatures[side].sum() * curvatures[~side].sum() / (total + 1e-9)
        return (gains[side].sum() - min(gains.sum(), 0)) / np.sqrt(spread + tuning.CUT_RIDGE)

    cuts = np.unique(values)[:-1]
    wanted = max([*(values > cut for cut in cuts), *(values <= cut for cut in cuts)], key=merit)
    constant = scan_of(order, np.zeros(60, bool))
    scan = joined_scans([constant, scan_of(order, ends)])
    assert len(scan.rows) < (23 if commonest else 62)
    none, (above, place, *sums) = best_cuts(scan, stakes_of(gains, curvatures)).tolist()
    assert none[1] == -1
    assert ((values > values[order[int(place)]]) == above).tolist() == wanted.tolist()
    assert sums == [gains[wanted].sum(), curvatures[wanted].sum()]


def test_a_sketch_scores_each_tree_by_what_its_best_bound_gets_wrong():
    random = np.random.default_rng(0)
    a, b = rows = random.integers(1, 7, (2, 200)).astype(float)
    gains = np.where((a * b > 11) ^ (random.random(200) < 0.1), 2.0, -0.5)
    columns = to_columns(rows.T, np.float64)
    sketch = GainSketch(columns, np.pad(gains, (0, columns.shape[1] - 200)))
    found = sketch.losses(*encode([(0,), (0, 1, "mul"), (9.0, 1, "sub")], 2))
    for values, loss in zip([a, a * b, 9 - b], found, strict=True):
        sides = [(values >= cut) == up for cut in np.unique(values) for up in (True, False)]
        assert loss == min(np.abs(gains[side != (gains > 0)]).sum() for side in sides)


@pytest.mark.parametrize("seed", range(10))
def test_the_bands_are_the_cheapest_of_all(seed):
    random = np.random.default_rng(seed)
    labels, penalties, ends = random.integers(0, 3, 7), random.random(7) * 3, random.random(7) < 0.8

    def cost(bands):
        switches = [low != high for low, high in pairwise(bands)]
        is_legal = ends[:-1][switches].all()
        return penalties[labels != bands].sum() + sum(switches) if is_legal else np.inf

    bands = np.empty(7, np.int64)
    _lay_bands(labels, penalties, ends, 1.0, np.zeros(3), np.empty((7, 3), np.int64), bands)
    assert cost(bands) == pytest.approx(min(map(cost, product(range(3), repeat=7))))
