"""A change of unit, in the kinds of column that hide one."""

import numpy as np
import pandas as pd
import pytest

from gpcore.evaluation.drift import ColumnCounts
from gpcore.evaluation.rescaling import FALSE_RESCALINGS, Rescaling, shared_level
from gpcore.model.encoding import fit_encoding


def mostly(atom, values, random):
    return np.where(random.random(len(values)) < 0.8, atom, values)


KINDS = {
    "mostly zero": lambda r, n: mostly(0, r.exponential(50, n), r),
    "mostly zero, of either sign": lambda r, n: mostly(0, r.normal(size=n), r),
    "mostly one value": lambda r, n: mostly(37.5, r.uniform(1, 60, n), r),
    "a long tail": lambda r, n: r.lognormal(3, 2, n),
    "no mean": lambda r, n: r.standard_cauchy(n),
    "a small count": lambda r, n: r.poisson(0.2, n),
    "three values": lambda r, n: r.choice([0, 1, 10], n, p=[0.8, 0.17, 0.03]),
    "Celsius": lambda r, n: r.normal(5, 15, n).round(1),
    "a large offset": lambda r, n: r.normal(1e6, 3, n),
}


def counted(training, values):
    (column,) = fit_encoding(training[:, None]).columns
    counts = ColumnCounts(column, column.profile)
    counts.add(pd.Series(values), 1.0 * values, np.ones(len(values)))
    return counts


def has_moved(training, values):
    counts = counted(training, values)
    is_rescaled = counts.rescaling and counts.rescaling.has_moved(FALSE_RESCALINGS)
    return bool(is_rescaled) or any(own.has_moved for own in counts.findings(15))


@pytest.mark.parametrize("kind", KINDS)
def test_a_new_unit_is_reported_and_the_old_one_is_not(kind):
    random = np.random.default_rng(0)
    pairs = [(KINDS[kind](random, 2000), KINDS[kind](random, 300)) for _ in range(20)]
    assert sum(has_moved(old, new) for old, new in pairs) <= 1
    for factor, offset in (2.2, 0), (1 / 2.2, 0), (1.8, 32), (1, 273.15):
        assert sum(has_moved(old, new * factor + offset) for old, new in pairs) >= 19


def test_the_factor_ignores_the_commonest_value_and_a_wild_one():
    values = np.r_[np.full(900, 0.1), np.linspace(1, 9, 300)]
    new = np.r_[np.full(900, np.float32(0.1)), 2.2 * values[900:], 1e30]
    assert counted(values, new).rescaling.factor == pytest.approx(2.2, rel=0.01)
    assert counted(values, 1000 * values[900:]).rescaling.is_bound


def test_only_columns_that_chance_could_rescale_share_the_level():
    def level(*lucks):
        return shared_level([None, *(Rescaling(1.0, False, 1.0, luck) for luck in lucks)])

    assert level(0.3, 0.2) == FALSE_RESCALINGS / 2
    assert level(0.3, 0.2, 0.001, 0.0) == pytest.approx((FALSE_RESCALINGS - 0.001) / 2)
